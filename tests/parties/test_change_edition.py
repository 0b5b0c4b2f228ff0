from itertools import chain

import pytest
from django.test import Client

from builder.catalogue.diff import RecordValueFormatter
from builder.catalogue.models import Edition
from builder.catalogue.repository import load_edition_content, serialize_content
from builder.parties.constraints import NamedConstraints
from builder.parties.models import SavedParty
from tests.support.packs import load_test_pack, make_pack
from tests.support.parties import HELIAN, list_finding_codes, make_leader, make_party
from tests.support.saved_parties import save_party_for, undo_last_step

pytestmark = pytest.mark.django_db
PAIR = make_party(HELIAN, make_leader("flameshaper"), "flameshaper", size=30)
REPRICED_PACK = make_pack(
    profiles=[{"id": "flameshaper", "cost": 16}, {"id": "nightshade", "cost": 1}]
)


def post_edition_change(client, saved_party, revision=1):
    return client.post(f"/parties/{saved_party.key}/move", {"to": "club", "revision": revision})


def get_saved_party():
    return SavedParty.objects.get()


def test_get_previews_edition_change_without_saving(client):
    saved_party = save_party_for(client, PAIR)
    assert "There is no newer edition" in client.get(f"/parties/{saved_party.key}/move").text
    load_test_pack(REPRICED_PACK)
    response = client.get(f"/parties/{saved_party.key}/move")
    assert "2 × Flameshaper 15 → 16; now 2 over" in response.text
    assert "Nightshade" not in response.text
    assert get_saved_party().party == PAIR


def test_removed_profile_becomes_finding_and_undo_restores_edition(client):
    load_test_pack(make_pack(remove={"profiles": ["flameshaper"]}))
    saved_party = save_party_for(client, PAIR)
    assert "Flameshaper is gone" in client.get(f"/parties/{saved_party.key}/move").text
    assert post_edition_change(client, saved_party).status_code == 302
    assert (get_saved_party().party.edition, get_saved_party().party.models) == (
        "club",
        PAIR.models,
    )
    assert "unknown-profile" in list_finding_codes(get_saved_party().verdict)
    undo_last_step(get_saved_party())
    assert get_saved_party().party == PAIR


def test_edition_change_is_rejected_for_stale_revision_or_other_owner(client):
    load_test_pack(REPRICED_PACK)
    saved_party = save_party_for(client, PAIR)
    assert post_edition_change(client, saved_party, revision=7).status_code == 409
    assert post_edition_change(Client(), saved_party).status_code == 404
    assert get_saved_party().party == PAIR


def test_edition_change_is_rejected_under_constraints(client):
    load_test_pack(REPRICED_PACK)
    saved_party = save_party_for(client, PAIR, NamedConstraints(name="Winter Open"))
    assert "Winter Open, which fixes its edition" in post_edition_change(client, saved_party).text
    assert get_saved_party().party == PAIR


def test_edition_change_is_rejected_if_target_lacks_play_format(client):
    load_test_pack(make_pack(plays=["rivalry"]))
    assert (
        "has no Guildsworn"
        in post_edition_change(client, save_party_for(client, make_party(None, "flameshaper"))).text
    )
    assert get_saved_party().party.edition == "2026-08"


def test_edition_diff_shows_labels_instead_of_ids(client):
    flameshaper = {
        "id": "flameshaper",
        "factions": [HELIAN, "sand-kingdoms"],
        "items": [{"item": "dagger", "qty": 2}],
        "effects": [{"type": "allies-stat", "stat": "SPD", "by": 1}],
        "guild_hall_code": "RAW",
    }
    load_test_pack(make_pack(profiles=[flameshaper], starters=[]))
    page = client.get(f"/parties/{save_party_for(client, PAIR).key}/move").text
    for label in ("<ins>Sand Kingdoms", "2 × Dagger", "SPD +1 for its allies"):
        assert label in page
    for raw in ("sand-kingdoms", "allies-stat", "qty", "Starters", "RAW"):
        assert raw not in page


def test_every_edition_value_has_readable_format():
    content = load_edition_content(Edition.objects.get())
    formatter = RecordValueFormatter([content])
    for record in (content.edition, *chain(*content.records.values())):
        for key, value in serialize_content(record).items():
            assert "{" not in formatter.format_value(key, value)
