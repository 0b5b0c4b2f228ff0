"""Corrections to an official edition reach the editions, drafts and packs made from it.

`tests/releases/test_stored_data.py` checks the same for whole databases and backups.
"""

import gzip
import json
from pathlib import Path

import pytest
from django.utils import timezone

from builder.catalogue import cache
from builder.catalogue.diff import compare_contents
from builder.catalogue.models import DeletedEdition, Edition, Upgrade
from builder.catalogue.packs.exporter import write_pack
from builder.catalogue.packs.importer import read_pack
from builder.catalogue.registry import parse_content
from builder.catalogue.repository import load_edition_content, store_edition
from builder.catalogue.schemas import SettingsSchema
from builder.catalogue.services import (
    compute_draft_diff,
    copy_to_draft,
    delete_unused_edition,
    publish_draft,
    validate_draft,
)
from builder.catalogue.startup import ensure_database_ready
from rules import validate
from tests.releases import snapshots
from tests.support.packs import (
    find_record,
    get_pack_errors,
    load_example_pack,
    load_test_pack,
    make_pack,
)
from tests.support.parties import make_leader, make_party
from tests.support.tournament import enter_player, make_event

pytestmark = pytest.mark.django_db
RELEASES_DIRECTORY = Path(snapshots.__file__).parent
RELEASE_NAMES = [release.name for release in snapshots.RELEASES]
# The records that the release fixtures' pack changes. No others may differ from the official
# edition.
HOUSE_RULES = {("profiles", "nightshade"), ("profiles", "hired-blade"), ("upgrades", "swift-boots")}
# The rules digest that release 1.1.0 stores on deleting that pack, as each release added it.
STORED_DIGESTS = {
    "1.0.0": "dcb972cd6544e130756e5f9582b3f3124c864c29c6be9bde9fdd9e2009ef4fbc",
    "1.1.0": "d237164cfbed84fe0a2e4587323eef8628d40b647d6111c300fe0852066f82d0",
}
SOUL_LEECH = "necromancy-soul-leech"
# The Taskmage is not a Soldier. It costs 19, and the upgrade costs 2.
WRONG_BEARER = make_party(
    None, make_leader("taskmage-explorer", "companion-of-hairon"), edition="club"
)


def read_export(release_name):
    path = RELEASES_DIRECTORY / release_name / "exported-pack.json.gz"
    return json.loads(gzip.decompress(path.read_bytes()))


def store_as_released(export, *, is_draft=False, extends="2026-08"):
    """Write the rows as an earlier release did: uncorrected, and with no revision."""
    settings = {name: export[name] for name in SettingsSchema.model_fields}
    content = parse_content(export | {"edition": settings | {"id": "club"}})
    return store_edition(content, extends=extends, published=None if is_draft else timezone.now())


def simulate_upgrade(export):
    store_as_released(export)
    ensure_database_ready()
    return cache.get_catalogue("club")


def list_differing_records(content):
    differences = compare_contents(load_edition_content(Edition.objects.get(pk="2026-08")), content)
    assert [change.label for change in differences.settings if change.label != "Name"] == []
    return {
        (section.key, entry.id) for section in differences.sections for entry in section.entries
    }


def list_error_codes(catalogue):
    return [error.code for error in validate(WRONG_BEARER, catalogue).errors]


@pytest.mark.parametrize("extends", ["2026-08", ""])
@pytest.mark.parametrize("release_name", RELEASE_NAMES)
def test_stored_edition_differs_from_official_only_by_house_rules(release_name, extends):
    """This fails if the fixtures change without an entry in `fixtures/history/`."""
    store_as_released(read_export(release_name), extends=extends)
    ensure_database_ready()
    assert (
        list_differing_records(load_edition_content(Edition.objects.get(pk="club"))) == HOUSE_RULES
    )
    catalogue = cache.get_catalogue("club")
    assert catalogue.profiles["nightshade"].cost == 20
    assert list_error_codes(catalogue) == ["upgrade-requirement"]


@pytest.mark.parametrize("release_name", RELEASE_NAMES)
def test_draft_review_lists_only_house_rules(release_name):
    store_as_released(read_export(release_name), is_draft=True)
    ensure_database_ready()
    draft = Edition.objects.get(pk="club")
    assert validate_draft(draft) == []
    sections = compute_draft_diff(draft).sections
    assert {(part.key, entry.id) for part in sections for entry in part.entries} == HOUSE_RULES


@pytest.mark.parametrize("release_name", RELEASE_NAMES)
def test_earlier_export_is_corrected_on_import(release_name):
    imported = read_pack(json.dumps(read_export(release_name)).encode())
    assert "Records corrected" in imported.note
    load_test_pack(json.dumps(read_export(release_name)).encode())
    assert (
        list_differing_records(load_edition_content(Edition.objects.get(pk="kept-export")))
        == HOUSE_RULES
    )


def test_host_price_and_correction_of_other_fields_both_hold():
    export = read_export("1.1.0")
    find_record(export, "upgrades", "companion-of-hairon")["cost"] = 9
    catalogue = simulate_upgrade(export)
    assert catalogue.upgrades["companion-of-hairon"].cost == 9
    assert list_error_codes(catalogue) == ["upgrade-requirement"]


def test_record_is_unchanged_if_host_changed_a_corrected_field():
    export = read_export("1.1.0")
    find_record(export, "upgrades", "companion-of-hairon")["effects"] = [{"type": "reminder"}]
    find_record(export, "quests", "awaiting-reinforcements")["markers"][0]["radius"] = 8
    catalogue = simulate_upgrade(export)
    assert list_error_codes(catalogue) == []
    quest = catalogue.quests["awaiting-reinforcements"]
    assert (quest.markers[0].radius, quest.ignores_broken_morale) == (8, False)
    assert catalogue.upgrades["traveling-duelist"].requires


def test_host_who_made_part_of_a_correction_gets_the_rest():
    export = read_export("1.1.0")
    find_record(export, "quests", "awaiting-reinforcements")["ignores_broken_morale"] = True
    quest = simulate_upgrade(export).quests["awaiting-reinforcements"]
    assert (quest.markers[0].radius, quest.ignores_broken_morale) == (6, True)


def test_house_rule_that_undid_an_earlier_correction_holds():
    export = read_export("1.1.0")
    find_record(export, "spells", SOUL_LEECH)["rch"] = "16"  # its value in 1.0.0
    assert simulate_upgrade(export).spells[SOUL_LEECH].rch == "16"


def test_house_rule_that_undoes_the_latest_correction_survives_restart_copy_and_export():
    original = find_record(read_export("1.1.0"), "upgrades", "companion-of-hairon")
    load_test_pack(make_pack(upgrades=[original]))
    publish_draft(copy_to_draft(Edition.objects.get(pk="club"), "copy", "Copy").id)
    load_test_pack(write_pack(Edition.objects.get(pk="club"), "imported").encode())
    ensure_database_ready()
    for edition_id in ("club", "copy", "imported"):
        assert list_error_codes(cache.get_catalogue(edition_id)) == []


def test_removed_record_stays_removed():
    export = read_export("1.1.0")
    export["upgrades"].remove(find_record(export, "upgrades", "traveling-duelist"))
    assert "traveling-duelist" not in simulate_upgrade(export).upgrades


def test_correction_that_names_a_removed_record_is_skipped():
    """In 1.0.0 the imported amplifier gave its reach directly, and now it gives the item."""
    export = read_export("1.0.0")
    for kind in ("items", "upgrades"):
        export[kind].remove(find_record(export, kind, "casting-amplifier"))
    catalogue = simulate_upgrade(export)
    (effect,) = catalogue.upgrades["imported-casting-amplifier"].effects
    assert (effect.type, effect.by) == ("spell-reach", 4)
    assert catalogue.spells[SOUL_LEECH].rch == "10"


def test_invalid_draft_is_corrected_and_keeps_its_error():
    draft = store_as_released(read_export("1.1.0"), is_draft=True)
    Upgrade.objects.filter(edition=draft, slug="pouch").update(factions=[])
    ensure_database_ready()
    assert [error.location for error in validate_draft(draft)] == ["upgrades[pouch].factions"]
    assert Upgrade.objects.get(edition=draft, slug="traveling-duelist").requires


def test_other_game_is_unchanged():
    edition_id = load_example_pack("chronicles-of-blood").edition.id
    original = load_edition_content(Edition.objects.get(pk=edition_id))
    Edition.objects.update(revision=None)
    ensure_database_ready()
    assert load_edition_content(Edition.objects.get(pk=edition_id)) == original


def test_earlier_pack_may_name_a_withdrawn_record():
    catalogue = load_test_pack(
        make_pack(
            data_notes=[{"id": "how-long-to-stand-your-ground", "text": "We use the turn."}],
            remove={"data_notes": ["scorching-and-arm"]},
        )
    )
    assert catalogue.data_notes["how-long-to-stand-your-ground"].text == "We use the turn."
    assert "scorching-and-arm" not in catalogue.data_notes


@pytest.mark.parametrize("is_export", [False, True])
@pytest.mark.parametrize("release_name", STORED_DIGESTS)
def test_id_deleted_before_a_correction_accepts_only_its_own_pack(release_name, is_export):
    DeletedEdition.objects.create(id="kept-club", rules_digest=STORED_DIGESTS[release_name])
    assert list(get_pack_errors(make_pack("kept-club"))) == ["edition"]
    own_pack = read_export(release_name) | {"edition": "kept-club"} if is_export else snapshots.PACK
    catalogue = load_test_pack(json.dumps(own_pack).encode())
    assert list_error_codes(catalogue) == ["upgrade-requirement"]


def test_id_deleted_after_a_correction_accepts_its_earlier_export():
    export = read_export("1.1.0") | {"edition": "club"}
    simulate_upgrade(export)
    delete_unused_edition("club", lambda edition_id: False)
    assert load_test_pack(json.dumps(export).encode()).profiles["nightshade"].cost == 20


def test_id_of_edition_that_undid_a_correction_rejects_corrected_rules():
    export = read_export("1.1.0")
    load_test_pack(make_pack(abilities=export["abilities"], upgrades=export["upgrades"]))
    delete_unused_edition("club", lambda edition_id: False)
    swift_boots = find_record(export, "upgrades", "swift-boots")
    assert list(get_pack_errors(make_pack(upgrades=[swift_boots]))) == ["edition"]


def test_submitted_list_keeps_its_verdict_and_reports_the_new_one(client):
    store_as_released(read_export("1.1.0"))
    entry = enter_player(make_event(edition="club", play="guildsworn"), party=WRONG_BEARER)
    ensure_database_ready()
    assert entry.get_current_version().snapshot.legal
    assert "today this list would be not legal at 21 RP" in client.get(entry.private_path).text
