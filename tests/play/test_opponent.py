from dataclasses import replace

import pytest
from django.test import Client

from builder.lists.formats.code import build_code_path, write_code
from rules import Question
from tests.support.markup import flatten_html
from tests.support.parties import HELIAN, THENION, make_leader, make_model, make_party

pytestmark = pytest.mark.django_db

RIDERS = make_party(
    THENION, make_leader("nightshade"), make_model("slayer-dragoon", mount="lupus-rex")
)
LEGION = make_party(HELIAN, make_leader("citadel-guard"))


def post_opponent(text):
    return Client(enforce_csrf_checks=True).post("/table/opponent", {"text": text})


@pytest.mark.parametrize(
    "text",
    [
        write_code(RIDERS),
        f"https://example.org{build_code_path(RIDERS)}",
        "Nightshade (Leader)\nSlayer Dragoon on Lupus Rex",
    ],
)
def test_a_code_a_link_and_a_list_give_the_same_models(text):
    opponent = post_opponent(text).json()["opponent"]
    assert opponent["faction"] == THENION
    assert [(game_model["name"], game_model["mount"]) for game_model in opponent["pieces"]] == [
        ("Nightshade", None),
        ("Slayer Dragoon", "Lupus Rex"),
    ]


@pytest.mark.parametrize(
    "text", ["", "EF1cutoff", write_code(make_party(THENION, make_model("nobody")))]
)
def test_list_without_models_is_rejected_with_a_message(text):
    response = post_opponent(text)
    assert response.status_code == 400 and response.json()["error"]


def test_open_questions_and_rosters_give_cautions():
    ambiguous_roster = replace(
        RIDERS, kind="roster", questions=(Question(None, "", "Which wolf?", ()),)
    )
    cautions = str(post_opponent(write_code(ambiguous_roster)).json()["opponent"]["cautions"])
    assert "an open question" in cautions and "Which wolf?" in cautions and "roster" in cautions


def test_opponent_payload_omits_notes():
    response = post_opponent(write_code(replace(RIDERS, notes="Rush the left", player="Ann")))
    assert response.json() == post_opponent(write_code(RIDERS)).json()


def test_the_odds_open_with_mine_attacking_theirs(client):
    codes = {"mine": write_code(RIDERS), "theirs": write_code(LEGION)}
    page = client.get("/odds", codes)
    assert (page.context["attacker"]["name"], page.context["defender"]["name"]) == (
        "Nightshade",
        "Citadel Guard",
    )
    assert f'name="theirs" value="{codes["theirs"]}"' in flatten_html(page)
    swapped = client.get(f"/odds?{page.context['swapped_query']}&{page.context['codes_query']}")
    assert swapped.context["attacker"]["name"] == "Citadel Guard"


def test_the_odds_say_when_a_party_is_left_out(client):
    page = client.get("/odds", {"mine": write_code(RIDERS), "theirs": "EF1cutoff"})
    assert page.status_code == 200 and "Their party is left out" in page.text


def test_a_model_that_is_left_out_is_named():
    response = post_opponent(
        write_code(make_party(THENION, make_leader("nightshade"), make_model("nobody")))
    ).json()
    assert "Left out: nobody." in dict(response["opponent"]["cautions"]).values()
