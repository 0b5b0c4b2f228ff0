from dataclasses import replace

import pytest
from django.test import Client

from builder.parties import quotas
from builder.parties.models import SavedParty
from builder.parties.presenters.editor import build_editor_context
from builder.parties.services.parties import save_party
from tests.parties.test_rosters import ROSTER, pick_party, reload_party
from tests.support.parties import HELIAN, make_party
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db
OUTSIDER = "helrin-expatriate"


@pytest.fixture
def roster(client):
    return save_party_for(client, ROSTER)


@pytest.fixture
def outside_party(client, roster):
    picked_party = pick_party(client, roster, 2)
    assert 'id="roster-swap"' not in client.get(picked_party.get_absolute_url()).text
    client.post(f"/parties/{picked_party.key}/change", {"action": f"add {OUTSIDER}"})
    return reload_party(picked_party)


def post_swap(client, saved_party, outgoing_key, revision=1):
    incoming_key = saved_party.party.models[-1].key
    fields = {"incoming": incoming_key, "outgoing": outgoing_key, "revision": revision}
    return client.post(f"/parties/{saved_party.key}/swap", fields)


def list_profile_ids(saved_party):
    return [model.profile for model in reload_party(saved_party).party.models]


def test_copy_of_roster_has_copies_of_its_parties(client, roster):
    picked_parties = [pick_party(client, roster, 0), pick_party(client, roster, 1, 2)]
    client.post(f"/parties/{roster.key}/copy")
    roster_copy = SavedParty.objects.filter(roster=None).latest("pk")
    assert roster_copy != roster
    for owning_roster in (roster, roster_copy):
        parties = [picked.party for picked in owning_roster.picks.order_by("pk")]
        assert parties == [picked.party for picked in picked_parties]


def test_roster_is_not_copied_unless_its_parties_fit_the_quota(client, roster, monkeypatch):
    pick_party(client, roster, 0)
    monkeypatch.setattr(quotas, "MAX_OWNER_PARTIES", 3)
    client.post(f"/parties/{roster.key}/copy")
    assert SavedParty.objects.count() == 2


def test_outside_model_is_swapped_into_the_roster_once(client, roster, outside_party):
    assert 'id="roster-swap"' in client.get(outside_party.get_absolute_url()).text
    options = client.get(f"/parties/{outside_party.key}/swap").context["options"]
    # The roster costs 15 + 15 + 18 + 1, and the outside model 16.
    assert [(o.line.name, o.roster_total, o.dependent_titles) for o in options] == [
        ("Flameshaper", 50, []),
        ("Citadel Guard", 47, ["Party 1"]),
    ]
    for _ in range(2):
        post_swap(client, outside_party, options[0].line.key)
        assert list_profile_ids(roster) == ["flameshaper", "citadel-guard", OUTSIDER]
    assert reload_party(outside_party).verdict.legal


def test_swap_rejects_stale_page_and_stranger_and_can_only_add(client, roster, outside_party):
    assert post_swap(client, outside_party, "", revision=0).status_code == 409
    assert post_swap(client, outside_party, "missing").status_code == 409
    assert post_swap(Client(), outside_party, "").status_code == 404
    post_swap(client, outside_party, "")
    assert list_profile_ids(roster) == ["flameshaper", "flameshaper", "citadel-guard", OUTSIDER]


def test_roster_card_previews_a_pool_upgrade(client):
    party = make_party(HELIAN, "citadel-guard", pool=["additional-protection"], kind="roster")
    roster = save_party_for(client, party)
    key = roster.party.models[0].key
    assert f'data-show="{key} additional-protection"' in client.get(roster.get_absolute_url()).text
    context = build_editor_context(roster, f"{key} additional-protection")
    assert context["upgrade_preview"].card.stats["ARM"] == 6 + 2
    assert "Additional Protection" in context["card"]
    assert "Additional Protection" not in build_editor_context(roster, f"{key} unknown")["card"]


def test_grid_shows_the_quests_of_each_party(client, roster, catalogue):
    quest = next(iter(catalogue.quests.values()))
    pick_party(client, roster, 0)
    tagged_party = pick_party(client, roster, 2)
    save_party(tagged_party, replace(tagged_party.party, quests=(quest.id,)), 1)
    response = client.get(f"/parties/{roster.key}/parties")
    assert response.context["quest_rows"] == [(quest.name, [False, True])]
    assert response.text.count("Meant for this Quest") == 1


def test_models_that_only_the_roster_lacks_are_listed_apart(outside_party):
    rows_by_group = {
        group.id: group.rows for group in build_editor_context(outside_party, "")["recruits"]
    }
    assert f'id="r-{OUTSIDER}"' in rows_by_group["-roster"]
    assert 'id="r-goblin-shaman"' in rows_by_group["-"]
