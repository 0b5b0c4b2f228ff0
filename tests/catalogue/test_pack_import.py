"""Importing and exporting packs."""

import json
from dataclasses import replace

import pytest

from builder.catalogue import cache
from builder.catalogue.models import Edition, Profile, Upgrade
from builder.catalogue.packs.exporter import write_pack
from builder.catalogue.packs.importer import add_pack, read_pack
from builder.catalogue.selectors import list_newer_editions
from builder.catalogue.validators.base import InvalidContentError
from builder.lists.presenters import serialize_verdict
from rules import validate
from tests.support.packs import get_pack_errors, load_test_pack, make_pack
from tests.support.parties import SAND, list_finding_codes, make_leader, make_party

pytestmark = pytest.mark.django_db
CLUB = make_pack(
    profiles=[{"id": "taskmage-explorer", "cost": 21, "stats": {"SPD": 9}}],
    upgrades=[{"id": "lucky-charm", "limit": 2}],
    remove={"profiles": ["hired-blade"]},
)


def test_pack_changes_only_the_fields_it_provides(catalogue):
    club = load_test_pack(CLUB)
    old, new = catalogue.profiles["taskmage-explorer"], club.profiles["taskmage-explorer"]
    assert (new.cost, new.name, new.limit) == (21, old.name, old.limit)
    assert new.stats == {**old.stats, "SPD": 9}
    assert catalogue.profiles.keys() - club.profiles.keys() == {"hired-blade"}
    assert not club.edition.official
    cache.clear_catalogue_cache()
    assert cache.get_catalogue().edition.id == "2026-08"
    assert cache.get_catalogue().profiles["taskmage-explorer"].cost == old.cost != 21


def test_new_upgrade_needs_no_code_change():
    boots = {"id": "boots", "name": "Boots", "factions": [SAND], "cost": 2, "x-note": 1}
    club = load_test_pack(
        make_pack(upgrades=[boots | {"effects": [{"type": "stat", "stat": "SPD", "by": 2}]}])
    )
    taskmage = club.profiles["taskmage-explorer"]
    verdict = validate(make_party(SAND, make_leader(taskmage.id, "boots"), edition="club"), club)
    assert (list_finding_codes(verdict), verdict.points.upgrades) == ([], 2)
    assert verdict.models[0].stats["SPD"] == taskmage.stats["SPD"] + 2


def test_removing_a_starters_model_drops_that_starter():
    club = load_test_pack(make_pack(remove={"profiles": ["taskmage-explorer"]}))
    assert len(club.edition.starters) == 5
    assert SAND not in [starter.faction for starter in club.edition.starters]


def test_an_export_gives_the_same_verdicts_with_no_base():
    # Only its base has the names of the removed records.
    club = replace(load_test_pack(CLUB), removed={})
    exported = write_pack(Edition.objects.get(pk="club"))
    assert "extends" not in json.loads(exported)
    Edition.objects.all().delete()
    cache.clear_catalogue_cache()
    reimported = load_test_pack(exported.encode())
    assert write_pack(Edition.objects.get(pk="club")) == exported
    upgrades = list(club.upgrades)
    for index, profile in enumerate([*club.profiles, "hired-blade"]):
        test_party = make_party(
            SAND, make_leader(profile, upgrades[index % len(upgrades)]), edition="club"
        )
        for candidate in (test_party, replace(test_party, play="guildsworn")):
            assert serialize_verdict(
                candidate, validate(candidate, reimported)
            ) == serialize_verdict(candidate, validate(candidate, club))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "windows-1252"])
def test_other_encodings_are_read_and_named(encoding):
    text = '{"edition": "club", "extends": "2026-08", "name": "Château"}'
    imported = read_pack(text.encode(encoding))
    assert imported.content.edition.name == "Château"
    # Windows-1250 also has “â”.
    assert (encoding[:-1] in imported.note) == (encoding != "utf-8-sig")


def test_failed_import_is_rolled_back(monkeypatch):
    validated_pack = read_pack(CLUB)
    monkeypatch.setattr(Upgrade.objects, "bulk_create", lambda rows: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        add_pack(validated_pack)
    assert not Edition.objects.filter(pk="club").exists()
    assert not Profile.objects.filter(edition="club").exists()


def test_concurrent_imports_cannot_share_an_id():
    first, second = read_pack(CLUB), read_pack(make_pack())
    add_pack(first)
    with pytest.raises(InvalidContentError, match="already taken"):
        add_pack(second)
    assert "already taken" in get_pack_errors(make_pack())["edition"]
    assert cache.get_catalogue("club").profiles["taskmage-explorer"].cost == 21


def test_newer_editions_lists_descendants_except_cards_only_ones():
    load_test_pack(CLUB)
    load_test_pack(make_pack("cards", field_cards=[{"id": "bog", "name": "Bog"}]))
    load_test_pack(make_pack("club-2", "club", max_models=8))
    assert [row.id for row in list_newer_editions("2026-08")] == ["club-2", "club"]
    assert [row.id for row in list_newer_editions("club")] == ["club-2"]
    assert list_newer_editions("club-2") == []
