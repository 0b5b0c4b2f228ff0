"""An edition's reference entries for stats and factions, and its starter parties."""

from builder.catalogue import cache
from builder.catalogue.diff import compare_editions
from builder.catalogue.models import ReferenceEntry
from builder.parties.services.parties import build_starter_party
from rules import validate
from tests.support.packs import load_test_pack, make_pack


def test_every_stat_and_faction_is_explained(catalogue):
    assert catalogue.get_reference_entries("stat").keys() == set(catalogue.edition.stats)
    assert catalogue.get_reference_entries("faction").keys() == catalogue.factions.keys()


def test_unofficial_starters_are_flagged_and_legal_at_60(catalogue):
    verdicts = {
        starter.faction: validate(build_starter_party(starter, catalogue), catalogue)
        for starter in catalogue.edition.starters
        if starter.ours
    }
    assert {
        faction_id: (verdict.legal, verdict.points.total, verdict.points.size)
        for faction_id, verdict in verdicts.items()
    } == {
        "oni-clans": (True, 37 + 10 + 10, 60),
        "goblin-wartribes": (True, 22 + 2 * 8 + 2 * 9, 60),
    }


def test_edition_without_reference_entries_inherits_those_of_its_base(db):
    load_test_pack(make_pack("club"))
    load_test_pack(make_pack("club-2", "club"))
    ReferenceEntry.objects.exclude(edition="2026-08").delete()
    cache.clear_catalogue_cache()
    assert cache.get_catalogue("club-2").get_reference_entries("stat")["SPD"].name == "Speed"
    assert not compare_editions("2026-08", "club-2")


def test_an_edition_with_no_entries_at_all_still_has_its_pages(client, db):
    ReferenceEntry.objects.all().delete()
    cache.clear_catalogue_cache()
    try:
        assert client.get("/").status_code == client.get("/profiles").status_code == 200
        assert client.post("/parties/new", {"starter": 0}, follow=True).status_code == 200
    finally:
        cache.clear_catalogue_cache()
