import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest
from django.db import connection, transaction
from django.test import Client

from builder.accounts.guests import GUEST_COOKIE_NAME
from builder.accounts.models import Owner
from builder.accounts.services import adopt_guest
from builder.parties.models import Receipt, SavedParty
from builder.transactions import MAX_BATCH_ROWS
from tests.support.accounts import log_in, sign_up
from tests.support.parties import SOGA, make_party
from tests.support.saved_parties import save_party_for
from tests.support.transactions import count_rows_by_transaction

pytestmark = pytest.mark.django_db


def test_signing_up_adopts_this_browser_s_parties_and_no_other(client):
    own_party = save_party_for(client, make_party(SOGA))
    other_party = save_party_for(Client(), make_party(SOGA))
    response = sign_up(client)
    owners = dict(SavedParty.objects.values_list("key", "owner__user__username"))
    assert owners == {own_party.key: "Player2", other_party.key: None}
    assert response.cookies[GUEST_COOKIE_NAME]["max-age"] == 0
    assert not Owner.objects.filter(pk=own_party.owner_id).exists()


def test_logging_in_joins_parties_and_keeps_the_larger_count_of_each_miniature(client, player):
    laptop = Client()
    laptop.force_login(player)
    save_party_for(laptop, make_party(SOGA))
    Owner.objects.update(collection={"a": 3, "b": 1})
    guest = save_party_for(client, make_party(SOGA)).owner
    Owner.objects.filter(pk=guest.pk).update(collection={"a": 1, "b": 2, "c": 1})
    log_in(client)
    owner = Owner.objects.get()
    assert (owner.user, owner.parties.count()) == (player, 2)
    assert owner.collection == {"a": 3, "b": 2, "c": 1}


def test_large_guest_is_adopted_in_short_transactions(client, player, transactional_db):
    guest = save_party_for(client, make_party(SOGA)).owner
    Receipt.objects.bulk_create(Receipt(owner=guest, change=str(number)) for number in range(450))
    with count_rows_by_transaction() as row_counts:
        adopt_guest(guest.pk, player)
    assert Receipt.objects.filter(owner__user=player).count() == 450
    assert Owner.objects.get().user == SavedParty.objects.get().owner.user == player
    assert max(row_counts) <= MAX_BATCH_ROWS


def test_a_failed_log_in_adopts_nothing(client, player):
    save_party_for(client, make_party(SOGA))
    log_in(client, password="wrong")
    assert SavedParty.objects.get().owner.user is None


def test_a_guests_parties_stay_in_the_browser_if_declined(client, player):
    save_party_for(client, make_party(SOGA))
    log_in(client, adopt="no")
    assert SavedParty.objects.get().owner.user is None


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has no row locks")
def test_login_during_editor_change_does_not_deadlock(client, player, transactional_db):
    saved_party, party_is_locked = save_party_for(client, make_party(SOGA)), Event()

    def count_blocked_sessions():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT count(*) FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
            )
            return cursor.fetchone()[0]

    def simulate_editor_change():
        with closing(connection), transaction.atomic():
            SavedParty.objects.select_for_update().get(pk=saved_party.pk)
            party_is_locked.set()
            while not count_blocked_sessions():
                time.sleep(0.01)
            Receipt.objects.create(owner_id=saved_party.owner_id, change="tap", outcome_json="{}")

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(simulate_editor_change)
        party_is_locked.wait()
        adopt_guest(saved_party.owner_id, player)
        future.result()
    assert SavedParty.objects.get().owner.user == Receipt.objects.get().owner.user == player
