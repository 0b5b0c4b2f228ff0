"""Submission times, and the labels on late lists."""

import csv
import io
from datetime import timedelta

import pytest
from django.utils import timezone

from builder.events.services import events as event_services
from builder.guards.middleware import ARRIVAL_TIME_KEY
from tests.support.tournament import (
    LEADERLESS_PARTY,
    SOGA_STARTER,
    STARTER,
    enter_player,
    expire_deadline,
    make_submission_data,
    post_entry_action,
    post_entry_list,
    post_ruling,
    reload_entry,
    reverse_event_url,
    update_event_fields,
)


def post_leader(judge, entry):
    judge.post(reverse_event_url("confirm", entry.event.key, entry.key), {"number": 1, "leader": 0})


def get_timing_marks(judge, event):
    """Return the one entry's marks in the CSV, and its two flags in the JSON."""
    table = judge.get(reverse_event_url("export", event.key, "csv")).content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(table))
    (entry,) = judge.get(reverse_event_url("export", event.key, "json")).json()["entries"]
    return row.get("Timing", ""), entry["list"]["late"], entry["list"]["after_reveal"]


@pytest.mark.parametrize("route", ["join_submit", "sign_up"])
@pytest.mark.parametrize(("seconds_early", "entry_count"), [(1, 1), (-0.5, 0)])
def test_the_deadline_is_compared_with_the_time_of_arrival(
    event, client, route, seconds_early, entry_count
):
    expire_deadline(event)
    arrival = {ARRIVAL_TIME_KEY: event.deadline.timestamp() - seconds_early}
    client.post(
        reverse_event_url(route, event.invitation),
        make_submission_data(STARTER, player="Ana"),
        **arrival,
    )
    assert event.entries.count() == entry_count


def test_amendment_after_deadline_keeps_submission_time(event, judge):
    entry = enter_player(event, party=LEADERLESS_PARTY)
    submitted_at = entry.get_current_version().handed_in
    update_event_fields(event, deadline=timezone.now())
    post_leader(judge, entry)
    assert (entry.get_current_version().number, entry.get_current_version().handed_in) == (
        2,
        submitted_at,
    )
    assert get_timing_marks(judge, event) == ("", False, False)


def test_a_late_list_is_marked_until_the_deadline_is_extended(event, judge, client):
    entry = enter_player(event)
    expire_deadline(event)
    post_entry_action(judge, entry, "reopen")
    post_entry_list(entry, SOGA_STARTER)
    event_services.reveal_event(event, timezone.now())
    assert get_timing_marks(judge, event) == ("Late", True, False)
    assert ">Late<" in judge.get(reverse_event_url("dashboard", event.key)).text
    assert ">Late<" in client.get(reverse_event_url("public", event.key)).text
    update_event_fields(event, deadline=timezone.now() + timedelta(hours=1))
    assert get_timing_marks(judge, event) == ("", False, False)


def test_moving_the_deadline_back_makes_no_list_late(event, judge):
    enter_player(event)
    update_event_fields(event, deadline=timezone.now() - timedelta(days=1))
    assert get_timing_marks(judge, event) == ("", False, False)


def test_a_returned_list_can_be_replaced_after_the_reveal_and_is_marked(event, judge, client):
    entry = enter_player(event)
    post_ruling(judge, entry, "returned", "Unpainted")
    event_services.reveal_event(event, timezone.now())
    assert post_entry_list(entry, SOGA_STARTER).status_code == 302
    assert get_timing_marks(judge, event) == ("Changed after the reveal", False, True)
    for path in (
        reverse_event_url("public", event.key),
        reverse_event_url("public_entry", event.key, entry.key),
    ):
        assert "Changed after the reveal" in client.get(path).text


def test_a_leader_that_is_named_after_the_reveal_is_marked(event, judge):
    entry = enter_player(event, party=LEADERLESS_PARTY)
    event_services.reveal_event(event, timezone.now())
    post_leader(judge, entry)
    assert get_timing_marks(judge, event) == ("Changed after the reveal", False, True)


def test_a_withdrawn_entry_cannot_be_accepted(event, judge, client):
    entry = enter_player(event)
    client.post(reverse_event_url("withdraw", entry.receipt))
    assert post_ruling(judge, entry, "accepted").status_code == 400
    assert reload_entry(entry).get_current_version().ruling == ""
