from dataclasses import replace

import pytest

from builder.lists.formats.code import write_code
from builder.parties.models import SavedParty
from tests.support.parties import HELIAN, SOGA, make_leader, make_party
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db

CHAMPION = make_party(SOGA, make_leader("clan-champion"))


def get_start_page(client, played_party=CHAMPION, **fields):
    return client.get("/table/start", {"party": write_code(played_party)} | fields)


def test_every_step_can_be_skipped(client):
    game = get_start_page(client, start=1).context["game"]
    assert (game["quest"], game["scheme"], game["me_first"]) == (None, None, True)
    assert (game["record_url"], game["return_url"]) == (None, None)
    assert not SavedParty.objects.exists()


def get_scheme_alias(scheme_id, page):
    plan = page.context["plan"]
    choices = plan.drawn_choices + plan.undrawn_choices
    return next(alias for alias, scheme in choices if scheme.id == scheme_id)


def test_a_schemes_alias_differs_from_game_to_game(client):
    first, second = (get_start_page(client, seed=seed) for seed in "ab")
    assert "head-hunt" not in first.text
    assert get_scheme_alias("head-hunt", first) != get_scheme_alias("head-hunt", second)


def test_query_parameters_populate_game_payload(client):
    saved_party = save_party_for(client, CHAMPION)
    fields = {"quest": "clue-trail", "saved": saved_party.key, "return": "/e/1?round=2"}
    page = get_start_page(
        client, opponent=write_code(make_party(HELIAN, make_leader("flameshaper"))), **fields
    )
    scheme_alias = get_scheme_alias("head-hunt", page)
    query = page.context["hidden_fields"] | {
        "quest": "clue-trail",
        "scheme": scheme_alias,
        "first": "them",
    }
    game = client.get("/table/start", query | {"revision": 1, "start": 1}).context["game"]
    assert game["quest"]["name"] == "Clue Trail"
    assert (game["scheme"], game["me_first"]) == ("head-hunt", False)
    assert game["opponent"]["faction"] == HELIAN
    assert game["record_url"] == f"/parties/{saved_party.key}/games"
    assert game["return_url"] == "/e/1?round=2"


def test_payload_includes_quest_roll_table(client):
    sigils = get_start_page(client, quest="treasure-hunt", start=1).context["game"]["quest"][
        "rules"
    ][-1]
    assert sigils["heading"] == "Sigil spell (D20, Spell)"
    assert sigils["text"].startswith("1–4: Inferno; 5–8: Glacier Circle;")


def test_fixed_game_ignores_assignment_and_quest_changes(client):
    upgraded_party = make_party(SOGA, make_leader("clan-champion", "pouch"))
    page = get_start_page(
        client, upgraded_party, fixed=1, quest="clue-trail", revision=1, **{"bearer-0": "pool"}
    )
    assert page.context["form"].party.pool == ()
    assert "A random one" not in page.text


def test_the_quest_is_by_default_the_one_that_the_party_is_tagged_for(client):
    tagged = replace(CHAMPION, quests=("gone", "snail-chase"))
    assert get_start_page(client, tagged).context["plan"].selected_quest.id == "snail-chase"
    assert get_start_page(client, tagged, quest="").context["plan"].selected_quest is None


def test_a_coded_party_is_not_called_legal(client):
    """Its event may ban one of its models or upgrades."""
    assert "Legal" in client.get(f"/parties/{save_party_for(client, CHAMPION).key}/play").text
    assert "Legal" not in get_start_page(client).text


def test_game_is_not_recorded_on_another_owners_party(client):
    saved_party = save_party_for(client, CHAMPION)
    client.cookies.clear()
    assert (
        get_start_page(client, saved=saved_party.key, start=1).context["game"]["record_url"] is None
    )


def test_a_reload_draws_the_same_quest_and_schemes(client):
    first = get_start_page(client, quest="*").context["plan"]
    second = get_start_page(client, quest="*", seed=first.random_seed).context["plan"]
    assert (second.selected_quest, second.drawn_schemes) == (
        first.selected_quest,
        first.drawn_schemes,
    )
    assert first.selected_quest.season == 2


def test_scheme_from_another_deck_is_not_selected(client):
    helian = get_start_page(client, make_party(HELIAN, make_leader("flameshaper")), seed="a")
    assert (
        get_start_page(client, seed="a", scheme=get_scheme_alias("last-warning", helian))
        .context["plan"]
        .selected_scheme
        is None
    )


@pytest.mark.parametrize(
    ("field", "value", "expected_message"),
    [
        ("quest", "picnic", "no such Quest"),
        ("opponent", "EF1x", "party cannot be read"),
        ("return", "//example.com/", "only to a page of this site"),
        ("return", "javascript:alert(1)", "only to a page of this site"),
    ],
)
def test_invalid_field_is_reported_and_game_does_not_start(client, field, value, expected_message):
    page = get_start_page(client, start=1, **{field: value})
    assert expected_message in page.text
    assert "game" not in page.context


def test_invalid_code_is_rejected(client):
    assert client.get("/table/start", {"party": "EF1x"}).status_code == 400
