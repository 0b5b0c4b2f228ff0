"""Check every route under a private link against every role that must not see a party."""

import html
import re
from urllib.parse import unquote

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from builder.catalogue.cache import get_catalogue
from builder.events.models import Entry
from builder.events.rounds.models import Deployment
from builder.events.rounds.urls import player_patterns
from builder.events.services import events as event_services
from builder.lists.formats.code import read_code
from tests.support.parties import HELIAN, SOGA, make_leader, make_party
from tests.support.round_players import (
    create_published_round,
    get_entry_page,
    get_entry_stage,
    post_deployment,
)
from tests.support.tournament import (
    STARTER,
    enter_player,
    get_hidden_fields,
    make_event,
    make_logged_in_client,
    post_entry_list,
)

ROSTER = make_party(
    SOGA, "onitaoshi", "seigen", "clan-champion", pool=["smokescreen"], notes="Plotted"
)
SECRET_PARTY = make_party(
    SOGA, make_leader("onitaoshi", nickname="Veiled"), pool=["smokescreen"], notes="Schemed"
)
OTHER_PARTY = make_party(HELIAN, make_leader("flameshaper"))
SCORE = {"vp": 1, "vp_against": 2, "shown-vp": 1, "shown-vp_against": 2}
ROUTES = {
    "player_stamp": None,
    "player_drop": {},
    "player_take_back": {},
    "player_deploy": {},
    "player_confirm": SCORE,
    "player_report": SCORE,
}


class DeploymentSecrecyScenario:
    """A roster event whose organiser plays. Ana has picked and deployed, and Bo has only picked."""

    def __init__(self, revealed=True):
        self.event = event = make_event(kind="roster", blind=True)
        self.ana = enter_player(event, "Ana", ROSTER)
        self.bo, self.cy, self.di = (
            enter_player(event, name, STARTER) for name in ("Bo", "Cy", "Di")
        )
        if revealed:
            event_services.reveal_event(event, timezone.now())
        self.game = create_published_round(event, (self.ana, self.bo), (self.cy, self.di))
        post_entry_list(self.ana, SECRET_PARTY, 1)
        post_entry_list(self.bo, OTHER_PARTY, 1)
        post_entry_list(self.cy, OTHER_PARTY, 1)
        post_deployment(self.ana, self.game)
        assert get_entry_stage(self.ana) == "deployed"

    def fetch_all_routes(self, client, entry, skipped_routes=()):
        """Return the text of every route under the link of `entry`, posting the id of Ana's
        game.
        """
        page = client.get(entry.private_path)
        responses, game_fields = [page], get_hidden_fields(page) | {"game": self.game.pk}
        for name, fields in ROUTES.items():
            request_url = reverse(f"rounds:{name}", args=[entry.receipt])
            if fields is None:
                responses.append(client.get(request_url))
            elif name not in skipped_routes:
                responses.append(client.post(request_url, game_fields | fields, follow=True))
        assert all("no-store" in response["Cache-Control"] for response in responses)
        return " ".join(response.text for response in responses)


def find_secrets(text):
    """Return the secrets in `text`, including those inside the party code of a link."""
    text = unquote(html.unescape(text))
    # `\b` avoids a match inside a random CSRF token.
    codes = set(re.findall(r"\bEF1\w{12,}", text))
    decoded_parties = [read_code(code, get_catalogue) for code in codes]
    text += repr(decoded_parties)
    has_secret_leader = any(
        model.leader and model.profile == "onitaoshi"
        for decoded_party in decoded_parties
        for model in decoded_party.models
    )
    words = {word for word in ("Veiled", "Plotted", "Schemed") if word in text}
    return words | ({"Leader"} if has_secret_leader else set())


def make_client(role):
    return Client() if role == "guest" else make_logged_in_client(role)


def test_every_route_is_listed():
    assert {pattern.name for pattern in player_patterns} == set(ROUTES)


@pytest.mark.parametrize("role", ["guest", "organiser"])
@pytest.mark.parametrize("revealed", [False, True])
def test_an_opponent_who_has_not_deployed_sees_the_public_roster_at_most(db, role, revealed):
    scenario = DeploymentSecrecyScenario(revealed)
    text = scenario.fetch_all_routes(
        make_client(role), scenario.bo, skipped_routes=["player_deploy"]
    )
    assert find_secrets(text) == set()
    assert ("Seigen" in text) == revealed
    assert scenario.ana.receipt not in text


@pytest.mark.parametrize("role", ["guest", "organiser"])
def test_an_opponent_who_has_deployed_sees_the_party_without_its_notes(db, role):
    scenario = DeploymentSecrecyScenario()
    text = scenario.fetch_all_routes(make_client(role), scenario.bo)
    assert find_secrets(text) == {"Veiled", "Leader"}
    assert scenario.ana.receipt not in text


@pytest.mark.parametrize("role", ["guest", "stranger", "judge", "organiser"])
def test_player_at_another_table_cannot_read_or_change_a_game(db, role):
    scenario = DeploymentSecrecyScenario()
    post_deployment(scenario.bo, scenario.game)
    before = list(Deployment.objects.values())
    assert find_secrets(scenario.fetch_all_routes(make_client(role), scenario.cy)) == set()
    assert list(Deployment.objects.values()) == before
    assert not scenario.game.reports.exists()


@pytest.mark.parametrize("player_name", ["ana", "bo"])
@pytest.mark.parametrize("both_deployed", [False, True])
def test_a_link_that_the_blind_organiser_issued_opens_no_deployment(db, player_name, both_deployed):
    scenario = DeploymentSecrecyScenario()
    if both_deployed:
        post_deployment(scenario.bo, scenario.game)
    entry, before = getattr(scenario, player_name), list(Deployment.objects.values())
    Entry.objects.filter(pk=entry.pk).update(receipt_blind=True)
    # A player's own notes on a public roster are part of My entry.
    assert (
        find_secrets(scenario.fetch_all_routes(make_logged_in_client("organiser"), entry))
        - {"Plotted"}
        == set()
    )
    assert list(Deployment.objects.values()) == before


def test_mutual_reveal_makes_nothing_public(db):
    scenario = DeploymentSecrecyScenario()
    post_deployment(scenario.bo, scenario.game)
    key = scenario.event.key
    for request_url in (
        reverse("events:public", args=[key]),
        reverse("events:public_entry", args=[key, scenario.ana.key]),
        reverse("rounds:public_display", args=[key]),
        scenario.ana.get_absolute_url(),
    ):
        response = make_logged_in_client("organiser").get(request_url)
        assert response.status_code == 200
        assert find_secrets(response.text) - {"Plotted"} == set()


def test_a_fixed_partys_bearers_are_sealed_although_its_list_is_public(db):
    event = make_event()
    ana, bo = enter_player(event, "Ana", SECRET_PARTY), enter_player(event, "Bo", OTHER_PARTY)
    event_services.reveal_event(event, timezone.now())
    game = create_published_round(event, (ana, bo))

    def get_opponent_page():
        return re.sub(r'name="csrfmiddlewaretoken"\s+value="\w+"', "", get_entry_page(bo).text)

    before = get_opponent_page()
    post_deployment(ana, game)
    assert (get_entry_stage(ana), get_opponent_page()) == ("deployed", before)


@pytest.mark.parametrize("role", ["guest", "judge", "organiser"])
def test_player_routes_return_404_without_the_entry_token(db, role):
    scenario, client = DeploymentSecrecyScenario(), make_client(role)
    for name, fields in ROUTES.items():
        request_url = reverse(f"rounds:{name}", args=[scenario.ana.key])
        response = client.get(request_url) if fields is None else client.post(request_url, fields)
        assert response.status_code == 404
