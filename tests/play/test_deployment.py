import pytest
from django.utils.html import strip_tags

from builder.parties.constraints import NamedConstraints
from builder.parties.models import SavedParty
from tests.support.parties import (
    HELIAN,
    SAND,
    SOGA,
    THENION,
    list_finding_codes,
    make_leader,
    make_model,
    make_party,
)
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db


def post_deployment(client, saved_party, **fields):
    data = {name.replace("_", "-"): value for name, value in fields.items()}
    return client.post(
        f"/parties/{saved_party.key}/play", {"revision": saved_party.revision} | data
    )


def test_assigning_pool_upgrade_changes_price_but_not_saved_party(client):
    # Clan Champion 23; Yari-tsukai is 2 in the pool and 1 on a model with a Spear.
    saved_party = save_party_for(
        client, make_party(SOGA, make_leader("clan-champion"), pool=["kassen-buki-yari-tsukai"])
    )
    before = SavedParty.objects.values().get()
    assert client.get(f"/parties/{saved_party.key}/play").context["verdict"].points.total == 25
    assert post_deployment(client, saved_party, bearer_0="0").context["verdict"].points.total == 24
    assert post_deployment(client, saved_party, bearer_0="0", start="1").status_code == 200
    assert SavedParty.objects.values().get() == before


def test_reassigned_upgrade_is_validated_again(client):
    models = make_leader("seigen"), make_model("bushi-attendant", "additional-protection")
    saved_party = save_party_for(client, make_party(SOGA, *models))
    response = post_deployment(client, saved_party, bearer_0="0")
    assert list_finding_codes(response.context["verdict"]) == ["upgrade-on-character"]
    assert b"Start anyway" in response.content
    assert post_deployment(client, saved_party, bearer_0="pool").context["verdict"].legal


def test_an_upgrade_asks_for_its_choice_once_it_has_a_bearer(client):
    saved_party = save_party_for(
        client, make_party(HELIAN, make_leader("flameshaper"), pool=["elemental-lineage"])
    )
    assert b'name="choice-0"' not in client.get(f"/parties/{saved_party.key}/play").content
    response = post_deployment(client, saved_party, bearer_0="0")
    assert b'name="choice-0"' in response.content
    assert "choice-missing" in list_finding_codes(response.context["verdict"])
    deployed_party = (
        post_deployment(client, saved_party, bearer_0="0", choice_0="water").context["form"].party
    )
    assert deployed_party.models[0].upgrades[0].choices == ("water",)


def test_a_choice_that_the_new_bearer_is_not_offered_is_dropped(client):
    vizier = make_leader("vizier-of-conjurations", ("arcane-tome", "wizardry"))
    saved_party = save_party_for(client, make_party(SAND, vizier, "academy-expeditioner"))
    verdict = post_deployment(client, saved_party, bearer_0="1", choice_0="wizardry").context[
        "verdict"
    ]
    assert verdict.legal
    assert verdict.models[1].spellcrafts[0].label == "Art of Sorcery IV"


def test_a_profile_makes_its_own_choice(client):
    saved_party = save_party_for(client, make_party(SAND, make_leader("djinnborn-marzban")))
    assert list_finding_codes(post_deployment(client, saved_party).context["verdict"]) == [
        "choice-missing"
    ]
    assert (
        list_finding_codes(post_deployment(client, saved_party, model_0="air").context["verdict"])
        == []
    )
    assert list_finding_codes(
        post_deployment(client, saved_party, model_0="cheese").context["verdict"]
    ) == ["choice-invalid"]


def test_event_constraints_apply_to_deployment(client):
    constraints = NamedConstraints(name="Winter Open", banned=("pouch",))
    saved_party = save_party_for(
        client, make_party(SOGA, make_leader("clan-champion"), pool=["pouch"]), constraints
    )
    assert list_finding_codes(
        post_deployment(client, saved_party, bearer_0="0").context["verdict"]
    ) == ["banned"]


@pytest.mark.parametrize("bearer", ["7", "-1", "x", "\0", "9" * 5000])
def test_invalid_bearer_is_reported_and_other_input_is_preserved(client, bearer):
    saved_party = save_party_for(
        client, make_party(SOGA, make_leader("clan-champion"), pool=["pouch", "first-aid"])
    )
    response = post_deployment(client, saved_party, bearer_0=bearer, bearer_1="0", start="1")
    assert b"Pouch was given to a model that is not in this party" in response.content
    assert [placing.bearer for placing in response.context["form"].placings] == [None, 0]


def test_stale_form_does_not_start_game(client):
    saved_party = save_party_for(
        client, make_party(SOGA, make_leader("clan-champion"), pool=["pouch"])
    )
    response = post_deployment(client, saved_party, revision=0, bearer_0="0", start="1")
    assert b"was changed after you opened this page" in response.content
    assert len(response.context["form"].party.pool) == 1


@pytest.mark.parametrize(
    ("unplayable", "expected_message"),
    [
        (make_party(SOGA), b"no model to put on the table"),
        (make_party(SOGA, make_leader("nobody", "nothing")), b"no model to put on the table"),
        (make_party(SOGA, "clan-champion", kind="roster"), b"A roster does not go on the table"),
    ],
)
def test_unplayable_party_shows_the_reason(client, unplayable, expected_message):
    assert (
        expected_message
        in post_deployment(client, save_party_for(client, unplayable), start="1").content
    )


def test_only_the_owner_deploys(client):
    saved_party = save_party_for(client, make_party(SOGA, make_leader("clan-champion")))
    client.cookies.clear()
    assert client.get(f"/parties/{saved_party.key}/play").status_code == 404
    assert post_deployment(client, saved_party, start="1").status_code == 404


def test_each_finding_is_shown_once_beside_its_field(client):
    models = make_model("djinnborn-marzban"), make_model("vizier-of-conjurations", "mana-catalyst")
    response = post_deployment(client, save_party_for(client, make_party(SAND, *models)))
    context = response.context
    assert [finding.code for finding in context["models"][0]["findings"]] == ["choice-missing"]
    assert [finding.subject for finding in context["upgrades"][0]["findings"]] == ["mana-catalyst"]
    assert [finding.model for finding in context["findings"]] == [None]  # no Leader
    assert response.text.count("data-code=") == 3
    assert response.text.count('id="findings"') == 1


def test_a_card_at_the_table_has_the_name_and_the_price_of_its_model(client):
    rider = make_leader("slayer-dragoon", "pouch", mount="lupus-rex", nickname="Boots")
    saved_party = save_party_for(client, make_party(THENION, rider, "hired-blade", "hired-blade"))
    rider, _, second_copy = post_deployment(client, saved_party, start="1").context["game"][
        "pieces"
    ]
    for stance in ("mounted", "on_foot"):
        words = strip_tags(rider[stance]["card"]["html"].replace("<", " <")).split()
        assert "Boots" in words
        assert words[words.index("RP") - 1] == "23"  # 17 + 5 + 1
    assert "Hired Blade 2" in second_copy["on_foot"]["card"]["html"]


@pytest.mark.parametrize(("play", "coloured"), [("rivalry", True), ("guildsworn", False)])
def test_only_a_rivalry_party_uses_its_factions_colour(client, play, coloured):
    saved_party = save_party_for(client, make_party(THENION, make_leader("onitaoshi"), play=play))
    pages = [client.get(f"/parties/{saved_party.key}/{page}") for page in ("play", "advice")]
    assert ["colour-violet" in page.text for page in pages] == [coloured, coloured]
    assert (
        '"colour": "violet"' in post_deployment(client, saved_party, start="1").text
    ) == coloured
