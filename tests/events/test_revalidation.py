"""A change of settings revalidates an event's lists one transaction at a time."""

import pickle
from dataclasses import replace

import pytest
from django.db import connection
from django.utils import timezone

from builder.events.models import Event, Version
from builder.events.services import revalidation, validation
from builder.events.services.events import update_event_settings
from builder.events.services.rulings import apply_ruling
from builder.events.services.submissions import submit_version
from tests.support.tournament import STARTER, enter_player, make_event, update_event_fields
from tests.support.transactions import count_rows_by_transaction

pytestmark = pytest.mark.django_db

LARGE_PARTY = replace(STARTER, extra=(("x-pad", "a" * 10_000),))


@pytest.fixture
def event():
    event = make_event()
    for number in range(3):
        enter_player(event, f"Player {number}")
    return event


def set_party_size(event, size):
    return update_event_settings(event, {"party_size": size}, {}, timezone.now())


def list_legality():
    versions = Version.objects.filter(current=True).order_by("entry")
    return [version.snapshot.legal for version in versions]


@pytest.mark.django_db(transaction=True)
def test_each_list_is_stored_in_its_own_transaction(event, monkeypatch):
    monkeypatch.setattr(revalidation, "SLICE_SECONDS", 0)
    with count_rows_by_transaction() as row_counts:
        assert set_party_size(event, 1) == 3
    # The old version and the new one.
    assert (max(row_counts), list_legality()) == (2, [False] * 3)


@pytest.mark.parametrize("is_restart", [True, False])
def test_interrupted_revalidation_is_resumed(event, monkeypatch, is_restart):
    def fail_job(step):
        raise TimeoutError

    with monkeypatch.context() as patch, pytest.raises(TimeoutError):
        patch.setattr(revalidation, "run_job", fail_job)
        set_party_size(event, 1)
    if is_restart:
        revalidation.apply_corrections_to_events()
    else:
        set_party_size(event, 1)
    assert list_legality() == [False] * 3


def test_verdict_for_settings_that_changed_meanwhile_is_not_stored(event, monkeypatch):
    store_if_current = revalidation.store_if_current

    def change_settings_and_store(*args):
        monkeypatch.setattr(revalidation, "store_if_current", store_if_current)
        set_party_size(event, 85)
        return store_if_current(*args)

    monkeypatch.setattr(revalidation, "store_if_current", change_settings_and_store)
    set_party_size(event, 1)
    assert (list_legality(), Version.objects.count()) == ([True] * 3, 3)


def test_party_that_is_picked_during_revalidation_is_revalidated_too(monkeypatch):
    event, store_if_current = make_event(kind="roster"), revalidation.store_if_current
    entry = enter_player(event)

    def pick_party_and_store(*args):
        monkeypatch.setattr(revalidation, "store_if_current", store_if_current)
        assert submit_version(entry, 1, STARTER, timezone.now(), "pick").snapshot.legal
        return store_if_current(*args)

    monkeypatch.setattr(revalidation, "store_if_current", pick_party_and_store)
    update_event_settings(event, {"roster_size": 1}, {}, timezone.now())
    assert list_legality() == [False, False]


def test_earlier_revalidation_does_not_mark_an_interrupted_one_as_done(event, monkeypatch):
    def run_job_and_change_settings(step):
        result = step()
        update_event_fields(Event.objects.get(), party_size=1, judged_revision=0)
        return result

    with monkeypatch.context() as patch:
        patch.setattr(revalidation, "run_job", run_job_and_change_settings)
        set_party_size(event, 80)
    revalidation.apply_corrections_to_events()
    assert list_legality() == [False] * 3


@pytest.mark.django_db(transaction=True)
def test_large_lists_are_validated_as_jobs_outside_the_transaction(monkeypatch):
    atomic_flags = []

    def run_job(step):
        atomic_flags.append(connection.in_atomic_block)
        return pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(step))()))

    monkeypatch.setattr(validation, "run_job", run_job)
    event, now = make_event(kind="roster"), timezone.now()
    entry = enter_player(event, party=LARGE_PARTY)
    submit_version(entry, 1, LARGE_PARTY, now, "pick")
    submit_version(entry, 0, replace(LARGE_PARTY, name="Second"), now, "replace")
    assert (list_legality(), event.entries.count()) == ([True, True], 1)
    apply_ruling(entry, entry.get_current_version().number, "returned", "No", event.organiser, now)
    assert not entry.get_current_version(1).snapshot.legal
    # The roster, the party, both after the replacement, and the party after the ruling.
    assert atomic_flags == [False] * 5


def test_large_list_is_validated_again_if_the_settings_change_meanwhile(monkeypatch):
    event = make_event()

    def change_settings_and_run_job(step):
        update_event_fields(event, party_size=1)
        return step()

    monkeypatch.setattr(validation, "run_job", change_settings_and_run_job)
    enter_player(event, party=LARGE_PARTY)
    assert list_legality() == [False]
