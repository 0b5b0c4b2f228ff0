"""Pair, publish and score an event's rounds in tests."""

from django.urls import reverse
from django.utils import timezone

from builder.events.rounds import selectors
from builder.events.rounds.selectors import compute_event_standings
from builder.events.rounds.services import pairings as pairing_services
from builder.events.rounds.services import results as result_services
from builder.events.rounds.services.results import GameOutcome
from tests.support.tournament import get_or_create_user


def get_round_url(name, event, *arguments):
    return reverse(f"rounds:{name}", args=[event.key, *arguments])


def create_entries(event, names):
    """Create an entry for each of `names`, without lists, which pairing does not need."""
    return {name: event.entries.create(player=name, created=timezone.now()) for name in names}


def list_pairings(round_):
    return [
        "".join(entry.player for entry in game.players)
        for game in selectors.list_round_games(round_)
    ]


def create_draft_round(event, number, order=""):
    """Pair round `number`. `order` seats one-letter players: "ABC" is A v B, with a bye for C."""
    round_ = pairing_services.pair_round(event, number)
    for seat, name in enumerate(order):
        seated_entries = [
            entry for game in selectors.list_round_games(round_) for entry in game.players
        ]
        pairing_services.swap_entries(
            round_, round_.stamp, seated_entries[seat], event.entries.get(player=name)
        )
        round_.refresh_from_db()
    return round_


def pair_and_publish(event, number, order=""):
    round_ = create_draft_round(event, number, order)
    pairing_services.publish_round(round_, round_.stamp, timezone.now())
    round_.refresh_from_db()
    return round_


def set_table_result(round_, table, *vp, forfeiter=""):
    game = round_.games.get(table=table)
    outcome = GameOutcome(*vp, forfeiter=forfeiter)
    return result_services.decide_result(
        game, outcome, game.revision, get_or_create_user("judge"), timezone.now()
    )


def list_standing_rows(event):
    return [
        (row.standing.rank, row.entry.player, row.standing.points)
        for row in compute_event_standings(event)
    ]
