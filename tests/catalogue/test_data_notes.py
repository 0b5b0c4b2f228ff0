"""Data notes belong to an edition, and are carried into packs."""

import gzip
from pathlib import Path

import pytest

from builder.catalogue import cache
from builder.catalogue.models import DataNote, Edition, ReferenceEntry
from builder.catalogue.packs.exporter import write_pack
from rules import validate
from rules.mustering.muster import muster_profile
from tests.support.packs import get_pack_errors, load_test_pack, make_pack
from tests.support.parties import SOGA, make_leader, make_model, make_party

pytestmark = pytest.mark.django_db
EXPORT = Path(__file__).parents[1] / "releases" / "1.0.0" / "exported-pack.json.gz"
NOTE = {"id": "ours", "name": "Our note", "kind": "doubt", "text": "We are unsure."}


def list_dispute_notes(catalogue, *models, pool=()):
    test_party = make_party(SOGA, make_leader("clan-champion"), *models, pool=pool)
    return [finding.dispute for finding in validate(test_party, catalogue).errors]


def test_pack_can_define_a_dispute(client):
    dispute = {"kind": "dispute", "disputed": "limit", "aside": "The FAQ says 2."}
    club = load_test_pack(make_pack(data_notes=[NOTE | dispute | {"about": ["profiles/seigen"]}]))
    assert list_dispute_notes(club, make_model("seigen"), make_model("seigen")) == [
        "The FAQ says 2."
    ]
    assert "We are unsure." in client.get("/data?edition=club").text
    assert "We are unsure." not in client.get("/data").text


def test_house_rule_limit_has_no_dispute():
    club = load_test_pack(make_pack(upgrades=[{"id": "additional-protection", "limit": 2}]))
    assert list_dispute_notes(club, pool=["additional-protection"] * 3) == [""]


def test_note_about_removed_record_is_hidden_and_export_still_imports(client):
    load_test_pack(make_pack(remove={"profiles": ["oni-marauder"], "upgrades": ["arcane-tome"]}))
    assert "prices it at 25" not in client.get("/data?edition=club").text
    reimported = load_test_pack(write_pack(Edition.objects.get(pk="club"), "again").encode())
    assert len(reimported.data_notes["upgrades-with-limit-3"].about) == 11


@pytest.mark.parametrize(
    ("fields", "location"),
    [
        ({"about": ["upgrades/puch"]}, "about[0]"),
        ({"about": ["pouch"]}, "about[0]"),
        ({"about": ["items/sword"], "disputed": "limit", "aside": "Ask."}, "about[0]"),
        ({"about": ["upgrades/pouch"], "disputed": "limit"}, "aside"),
        ({"aside": "Ask."}, "disputed"),
        ({"link": "javascript:alert(1)"}, "link"),
    ],
)
def test_invalid_note_is_rejected_with_its_path(fields, location):
    assert list(get_pack_errors(make_pack(data_notes=[NOTE | fields]))) == [
        f"data_notes[0].{location}"
    ]


def test_edition_without_notes_inherits_those_of_its_base(client):
    load_test_pack(make_pack())
    DataNote.objects.filter(edition="club").delete()
    cache.clear_catalogue_cache()
    (aside,) = list_dispute_notes(cache.get_catalogue("club"), pool=["additional-protection"] * 4)
    assert "ask your organiser" in aside
    text = client.get("/data?edition=club").text
    assert "Carried over" in text


def test_official_edition_inherits_no_notes(client):
    load_test_pack(make_pack())
    Edition.objects.filter(pk="club").update(official=True, extends="")
    for table in (DataNote, ReferenceEntry):
        table.objects.filter(edition="club").delete()
    cache.clear_catalogue_cache()
    try:
        assert "no sources or doubts" in client.get("/data?edition=club").text
    finally:
        cache.clear_catalogue_cache()


def test_an_export_of_the_first_release_gains_corrections_and_the_reference(catalogue):
    old = load_test_pack(gzip.decompress(EXPORT.read_bytes()))
    assert old.spells["necromancy-soul-leech"].rch == "10"
    assert (old.reference, old.data_notes) == (catalogue.reference, catalogue.data_notes)
    # No correction moved a price or a Limit, so no stored total or legality changed.
    for key, expected_ids in (("profiles", ["nightshade"]), ("upgrades", [])):
        current_records, old_records = getattr(catalogue, key), getattr(old, key)
        pairs = [
            (current_records[record_id], old_records[record_id])
            for record_id in current_records
            if record_id in old_records
        ]
        assert [
            current_record.id
            for current_record, old_record in pairs
            if (current_record.cost, current_record.limit) != (old_record.cost, old_record.limit)
        ] == expected_ids


def test_every_official_note_is_about_records_that_exist(catalogue):
    for note in catalogue.data_notes.values():
        assert tuple(catalogue.get_note_subjects(note)) == note.about


def test_a_pack_may_remove_a_profile_that_an_item_summons():
    club = load_test_pack(make_pack(remove={"profiles": ["blighted-riftspawn"]}))
    assert len(muster_profile("chiyohime", club).summonings) == 3


def test_weightless_items_count_toward_the_inventory():
    items = [{"item": "parrying-dagger", "qty": 3}, {"item": "bite"}]
    for inventory, variants in ((3, []), (2, ["count"])):
        champion = {"id": "clan-champion", "items": items, "inventory": inventory}
        club = load_test_pack(make_pack(f"room-{inventory}", profiles=[champion]))
        findings = validate(make_party(SOGA, make_leader("clan-champion")), club).findings
        assert [finding.variant for finding in findings] == variants


def test_a_pack_may_still_remove_the_amplifier_and_keep_the_imported_one():
    club = load_test_pack(
        make_pack(remove={"items": ["casting-amplifier"], "upgrades": ["casting-amplifier"]})
    )
    (effect,) = club.upgrades["imported-casting-amplifier"].effects
    assert (effect.type, effect.by) == ("spell-reach", 4)
