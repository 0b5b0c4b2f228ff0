"""Check every staff and public route against every role. None may show data from a list."""

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse
from django.utils import timezone

from builder.events.rounds.models import Game, LogLine, Round, Tournament
from builder.events.rounds.services import results as result_services
from tests.support.parties import SOGA, make_leader, make_party
from tests.support.rounds import (
    create_draft_round,
    create_entries,
    pair_and_publish,
    set_table_result,
)
from tests.support.tournament import (
    enter_player,
    get_or_create_user,
    list_raw_page_texts,
    make_event,
    make_logged_in_client,
)

SECRET_PARTY = make_party(
    SOGA, make_leader("onitaoshi", nickname="Hushed"), "seigen", name="Whisper"
)

ANYONE, STAFF, ORGANISER = "anyone", "staff", "organiser"
# Each route's audience and POST data. A route with None gets only a GET.
ROUTES = {
    "public_display": (ANYONE, None),
    "latest": (STAFF, None),
    "round": (STAFF, None),
    "game": (STAFF, {"revision": 1, "first_vp": 1, "second_vp": 2}),
    "clock": (STAFF, {"reset": "yes"}),
    "pairings_pdf": (STAFF, None),
    "slips_pdf": (STAFF, None),
    "standings_pdf": (STAFF, None),
    "pair": (ORGANISER, {}),
    "adjust": (ORGANISER, {"action": "discard"}),
    "set": (ORGANISER, {"minutes": 5}),
    "reveal": (ORGANISER, {"stamp": "stale"}),
    "scoring": (ORGANISER, {"win": 9, "draw": 1, "loss": 0, "bye_vp": 1}),
}
REJECTION_STATUSES = {
    "guest": {STAFF: 302, ORGANISER: 302},
    "rival": {STAFF: 404, ORGANISER: 404},  # Organises another event.
    "judge": {ORGANISER: 403},
    "organiser": {},  # Also plays, and so sees only verdicts.
}


def get_url_patterns():
    return get_resolver().namespace_dict["rounds"][1].reverse_dict


def dump_round_tables():
    return [
        list(model.objects.order_by("pk").values()) for model in (Tournament, Round, Game, LogLine)
    ]


def test_every_route_is_in_the_table():
    names = {name for name in get_url_patterns() if isinstance(name, str)}
    assert {name for name in names if not name.startswith("player_")} == set(ROUTES)


@pytest.mark.parametrize("role", REJECTION_STATUSES)
def test_every_route_enforces_its_audience_and_leaks_no_secret(db, role):
    event = make_event(blind=True)
    make_event(organiser=get_or_create_user("rival"))
    entries = [enter_player(event, name, SECRET_PARTY) for name in ("Player 1", "Player 2")]
    game = set_table_result(pair_and_publish(event, 1), 1, 7, 4)
    result_services.decide_result(
        game,
        result_services.GameOutcome(7, 5),
        1,
        get_or_create_user("judge"),
        timezone.now(),
        "Private note",
    )
    create_entries(event, ["Only in the draft"])
    stamp = create_draft_round(event, 2).stamp
    secrets = ["Hushed", "Whisper", "Onitaoshi", "Soga", entries[0].get_current_version().checksum]
    secrets += [entry.receipt for entry in entries]
    staff_secrets = ["Private note", "Only in the draft", event.tournament.seed, event.invitation]
    client, before = (
        Client() if role == "guest" else make_logged_in_client(role),
        dump_round_tables(),
    )
    for name, (audience, post_data) in ROUTES.items():
        ((_, parameter_names),) = get_url_patterns()[name][0]
        rejection_status, status_codes = REJECTION_STATUSES[role].get(audience), set()
        for number in (1, 2) if "number" in parameter_names or name == "public_display" else (1,):
            keys = {"key": event.key, "number": number, "game": game.pk}
            request_url = reverse(
                f"rounds:{name}", kwargs={key: keys[key] for key in parameter_names}
            )
            requests = [(client.get, {"round": number})]
            requests += [] if post_data is None else [(client.post, post_data | {"stamp": stamp})]
            for send_request, data in requests:
                with transaction.atomic():
                    response = send_request(request_url, data, follow=not rejection_status)
                    status_codes.add(response.status_code)
                    assert not rejection_status or dump_round_tables() == before, request_url
                    transaction.set_rollback(True)
                is_pdf = response.content.startswith(b"%PDF")
                text = " ".join(list_raw_page_texts(response.content)) if is_pdf else response.text
                forbidden_texts = secrets + (
                    staff_secrets if rejection_status or audience == ANYONE else []
                )
                assert [secret for secret in forbidden_texts if secret in text] == [], request_url
        assert (
            status_codes == {rejection_status} if rejection_status else status_codes & {200, 400}
        ), name
