"""Bulk deletes run as short transactions, with pauses for other writers."""

from types import SimpleNamespace

import pytest
from django.utils import timezone

from builder import transactions
from builder.accounts.models import Owner, User
from builder.events.models import Entry, Event, Version
from builder.parties.models import FinishedGame, SavedParty, Step
from builder.transactions import delete_in_batches, iterate_with_pauses
from tests.support.accounts import PASSWORD
from tests.support.saved_parties import save_party_for
from tests.support.tournament import STARTER, enter_player, make_event, make_logged_in_client
from tests.support.transactions import count_rows_by_transaction

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(transactions, "MAX_BATCH_ROWS", 5)


def test_pause_is_twice_the_last_transaction_and_at_most_120_ms(monkeypatch):
    clock, pauses = SimpleNamespace(now=0), []
    fake_time = SimpleNamespace(monotonic=lambda: clock.now, sleep=pauses.append)
    monkeypatch.setattr(transactions, "time", fake_time)
    for seconds in iterate_with_pauses([0.01, 1, 0.01]):
        clock.now += seconds
    assert pauses == [0.02, 0.12]


def test_account_is_deleted_in_short_transactions_and_others_keep_their_data(client):
    other_party, user_client = save_party_for(client, STARTER), make_logged_in_client("judge")
    saved_parties = [save_party_for(user_client, STARTER) for _ in range(4)]
    FinishedGame.objects.bulk_create(
        FinishedGame(
            saved=saved_parties[0], key=key, revision=1, finished=timezone.now(), vp=1, vp_against=0
        )
        for key in "0123456789ab"
    )
    event, user = make_event(), User.objects.get(username="judge")
    for number in range(7):
        enter_player(event, f"Player {number}")
    Version.objects.update(ruled_by=user)
    user.set_password(PASSWORD), user.save(), user_client.force_login(user)
    with count_rows_by_transaction() as row_counts:
        user_client.post("/account/delete", {"password": PASSWORD})
    assert max(row_counts) <= 5
    assert (Owner.objects.get(), SavedParty.objects.get()) == (other_party.owner, other_party)
    assert (Version.objects.filter(ruled_by=None).count(), FinishedGame.objects.count()) == (7, 0)


def test_event_is_deleted_in_short_transactions():
    event, other_entry = make_event(), enter_player(make_event())
    for number in range(7):
        enter_player(event, f"Player {number}")
    organiser = make_logged_in_client("organiser")
    with count_rows_by_transaction() as row_counts:
        organiser.post(f"/events/{event.key}/delete", {"confirm": event.name})
    assert max(row_counts) <= 5
    assert (Event.objects.get(), Entry.objects.get()) == (other_entry.event, other_entry)


def test_batch_is_limited_by_its_bytes_and_a_row_goes_with_its_dependents(client, monkeypatch):
    saved_parties = [save_party_for(client, STARTER) for _ in range(3)]
    # One party and its step fit, and two parties do not.
    monkeypatch.setattr(transactions, "MAX_BATCH_BYTES", 3 * len(saved_parties[0].document))
    with count_rows_by_transaction() as row_counts:
        delete_in_batches(SavedParty.objects.all())
    assert ([count for count in row_counts if count], Step.objects.count()) == ([2, 2, 2], 0)
