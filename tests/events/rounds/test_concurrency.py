"""Concurrent writes from real threads, on whichever database the tests use."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from builder.events.rounds import selectors
from builder.events.rounds.models import Game, Round
from builder.events.rounds.services import pairings as pairing_services
from builder.events.rounds.services import results as result_services
from builder.events.rounds.services.results import GameOutcome
from builder.events.services.versions import EventActionError
from tests.support.rounds import create_draft_round, create_entries, list_pairings, pair_and_publish
from tests.support.tournament import get_or_create_user, make_event

NOW = timezone.now()


@pytest.fixture
def event(transactional_db):
    event = make_event()
    create_entries(event, "ABCDEF")
    return event


def run_concurrently(*operations):
    barrier = Barrier(len(operations))

    def run_operation(operation):
        barrier.wait()
        with suppress(EventActionError):
            operation()
        connection.close()

    with ThreadPoolExecutor(len(operations)) as pool:
        list(pool.map(run_operation, operations))


def list_log_actions(game):
    return list(game.log.order_by("pk").values_list("action", flat=True))


def test_a_round_is_paired_once_and_adjusted_once(event):
    run_concurrently(*[partial(pairing_services.pair_round, event, 1)] * 4)
    assert (Round.objects.count(), Game.objects.count()) == (1, 3)
    round_, (a, *_, f) = create_draft_round(event, 1, "ABCDEF"), event.entries.order_by("player")
    run_concurrently(*[partial(pairing_services.swap_entries, round_, round_.stamp, a, f)] * 4)
    assert list_pairings(round_) == ["FB", "CD", "EA"]


def test_concurrent_reports_and_rulings_give_each_game_one_result(event):
    agreed, disputed, decided = selectors.list_round_games(pair_and_publish(event, 1))
    reports = [
        partial(result_services.submit_score, agreed, agreed.first, 7, 4, NOW),
        partial(result_services.submit_score, agreed, agreed.second, 4, 7, NOW),
        partial(result_services.submit_score, disputed, disputed.first, 7, 4, NOW),
        partial(result_services.submit_score, disputed, disputed.second, 7, 4, NOW),
    ]
    rulings = [
        partial(
            result_services.decide_result,
            decided,
            GameOutcome(vp, 0),
            0,
            get_or_create_user("judge"),
            NOW,
        )
        for vp in (1, 2)
    ]
    run_concurrently(*(reports + rulings) * 2)
    assert list_log_actions(agreed) == ["reported", "confirmed"]
    assert list_log_actions(disputed) == ["reported", "disputed"]
    assert list_log_actions(decided) == ["entered"]
    assert Game.objects.get(pk=decided.pk).first_vp == decided.log.get().first_vp
