from concurrent.futures import ThreadPoolExecutor
from datetime import time
from uuid import uuid4

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from builder.events.models import Entry
from builder.events.services import attendance as attendance_services
from tests.support.markup import flatten_html
from tests.support.pdfs import list_page_texts
from tests.support.tournament import (
    STARTER,
    enter_player,
    expire_deadline,
    make_event,
    make_settings_data,
    make_submission_data,
    post_entry_action,
    post_entry_list,
    reload_entry,
    reverse_event_url,
    update_event_fields,
)

DETAILS = {
    "venue": "The <Old> Mill",
    "start_time": "09:30",
    "description": "Bring dice.",
    "contact": "cup@club.example",
    "player_cap": 12,
}


def post_sign_up(event, player, client=None):
    fields = {"player": player, "nonce": uuid4().hex}
    return (client or Client()).post(reverse_event_url("sign_up", event.invitation), fields)


def press_attendance_button(client, entry, button):
    return client.post(
        reverse_event_url("attendance", entry.event.key), {button: entry.key}, follow=True
    )


def get_pairable_names(event):
    return "".join(entry.player for entry in attendance_services.list_entries_to_pair(event))


def get_waitlisted_names(event):
    return "".join(entry.player for entry in attendance_services.list_waitlisted_entries(event))


@pytest.fixture
def full_event(db):
    """Return an event with two seats and its entries: A and B are seated, C and D waitlisted."""
    event = make_event(player_cap=2)
    return event, *(enter_player(event, name) for name in "ABCD")


def test_the_details_are_on_the_invitation_and_the_poster(event, organiser, client):
    organiser.post(reverse_event_url("settings", event.key), make_settings_data(event, **DETAILS))
    page = flatten_html(client.get(reverse_event_url("join", event.invitation)))
    (poster,) = list_page_texts(organiser.get(reverse_event_url("poster_pdf", event.key)).content)
    for expected_text in ("09:30", "Bring dice.", "cup@club.example"):
        assert expected_text in page
        assert expected_text in poster
    assert "The &lt;Old&gt; Mill" in page
    assert "12 of 12 free" in page
    assert "12 places" in poster


@pytest.mark.parametrize("name", ["Winter Open", "Winter Open " * 4, "Winter Open " * 8])
@pytest.mark.parametrize("bans", [False, True])
def test_poster_with_longest_content_fits_one_page(db, organiser, name, bans):
    event = make_event(name=name, player_cap=64, start_time=time(9))
    long_details = {
        "venue": "Old Mill " * 11,
        "contact": "Ask Ada " * 12,
        "description": "Dice. " * 300,
    }
    update_event_fields(
        event, banned=list(event.catalogue.profiles) if bans else [], **long_details
    )
    poster = organiser.get(reverse_event_url("poster_pdf", event.key), {"paper": "letter"})
    assert len(list_page_texts(poster.content)) == 1


def test_player_signs_up_without_list_and_submits_later(event, client):
    assert "still to come" in flatten_html(client.get(post_sign_up(event, "Ada").url))
    entry = Entry.objects.get()
    post_entry_list(entry, STARTER)
    assert entry.get_current_version().party == STARTER


def test_same_browser_and_name_reuse_one_entry(event, client):
    private_path = post_sign_up(event, "Ada", client).url
    assert post_sign_up(event, "ada", client).url == private_path
    response = client.post(
        reverse_event_url("join_submit", event.invitation),
        make_submission_data(STARTER, player="Ada"),
    )
    assert response.url == private_path
    assert Entry.objects.get().get_current_version().party == STARTER


def test_blank_or_late_sign_up_is_rejected(event):
    assert post_sign_up(event, " ").status_code == 400
    expire_deadline(event)
    assert "Signing up has closed" in post_sign_up(event, "Ada").text
    assert not Entry.objects.exists()


def test_entries_over_cap_are_waitlisted_in_order(full_event, client, judge):
    event, *_, d = full_event
    page = judge.post(reverse_event_url("walk_in_read", event.key), {"player": "E"}, follow=True)
    assert "E is number 3 on the waiting list" in page.text
    assert (get_pairable_names(event), get_waitlisted_names(event)) == ("AB", "CDE")
    assert "number 2 on the waiting list" in flatten_html(client.get(d.private_path))


@pytest.mark.parametrize(
    ("leave", "rejoin"),
    [
        (
            lambda _, a: Client().post(reverse_event_url("withdraw", a.receipt)),
            lambda _, a: post_entry_list(a, STARTER),
        ),
        (
            lambda staff_client, a: post_entry_action(staff_client, a, "remove"),
            lambda staff_client, a: post_entry_action(staff_client, a, "restore"),
        ),
        (
            lambda staff_client, a: press_attendance_button(staff_client, a, "drop"),
            lambda staff_client, a: press_attendance_button(staff_client, a, "bring_back"),
        ),
    ],
    ids=["withdrawn", "removed", "dropped"],
)
def test_freed_seat_goes_to_first_waitlisted_entry(full_event, judge, leave, rejoin):
    event, a, *_ = full_event
    for _ in "12":
        leave(judge, a)
        assert (get_pairable_names(event), get_waitlisted_names(event)) == ("BC", "D")
    for _ in "12":
        rejoin(judge, a)
        assert (get_pairable_names(event), get_waitlisted_names(event)) == ("BC", "DA")


def test_replacing_list_keeps_seat_and_waitlist_position(full_event):
    event, a, _, c, _ = full_event
    post_entry_list(a, STARTER)
    post_entry_list(c, STARTER)
    assert (get_pairable_names(event), get_waitlisted_names(event)) == ("AB", "CD")


@pytest.mark.parametrize(("cap", "expected_names"), [(1, "AB"), (3, "ABC"), ("", "ABCD")])
def test_changing_cap_adds_seats_and_never_removes_them(full_event, organiser, cap, expected_names):
    event = full_event[0]
    organiser.post(
        reverse_event_url("settings", event.key), make_settings_data(event, player_cap=cap)
    )
    assert get_pairable_names(event) == expected_names


def test_seat_admitted_over_cap_is_not_refilled(full_event, judge):
    event, a, *_, d = full_event
    press_attendance_button(judge, d, "admit")
    press_attendance_button(judge, a, "drop")
    assert (get_pairable_names(event), get_waitlisted_names(event)) == ("BD", "C")


def test_promotion_after_deadline_allows_submission(db, judge):
    event = make_event(player_cap=1)
    first = enter_player(event, "A")
    post_sign_up(event, "B")
    expire_deadline(event)
    assert "with a place now: B" in press_attendance_button(judge, first, "drop").text
    late = Entry.objects.get(player="B")
    post_entry_list(late, STARTER)
    assert late.get_current_version().party == STARTER


def test_once_anyone_is_checked_in_only_those_are_paired(event, judge):
    a, b = enter_player(event, "A"), enter_player(event, "B")
    assert get_pairable_names(event) == "AB"
    assert "left out of the next pairing: 1" in flatten_html(
        press_attendance_button(judge, b, "check_in")
    )
    judge.post(reverse_event_url("walk_in_read", event.key), {"player": "C"})
    assert get_pairable_names(event) == "BC"
    judge.post(reverse_event_url("attendance", event.key), {"check_in_all": f"{a.key} {b.key}"})
    press_attendance_button(judge, b, "check_out")
    assert (get_pairable_names(event), reload_entry(b).checked_in) == ("AC", None)


@pytest.mark.parametrize("name", ["dashboard", "attendance"])
def test_query_count_is_independent_of_player_count(full_event, judge, name):
    event = full_event[0]
    judge.get(reverse_event_url(name, event.key))
    with CaptureQueriesContext(connection) as initial_queries:
        judge.get(reverse_event_url(name, event.key))
    count = len(initial_queries)
    for player in "EFG":
        post_sign_up(event, player)
    with CaptureQueriesContext(connection) as final_queries:
        judge.get(reverse_event_url(name, event.key))
    assert len(final_queries) == count


@pytest.mark.django_db(transaction=True)
def test_cap_is_enforced_under_concurrent_sign_ups():
    event = make_event(player_cap=3)

    def click(number):
        try:
            return post_sign_up(event, f"Player {number}").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(click, range(12))) == {302}
    arrivals = list(Entry.objects.order_by("pk"))
    assert attendance_services.list_entries_to_pair(event) == arrivals[:3]
    assert list(attendance_services.list_waitlisted_entries(event)) == arrivals[3:]
    assert len(arrivals) == 12


def test_the_check_in_sheet_has_everyone(full_event, judge):
    event = full_event[0]
    update_event_fields(event, expected="A\nAda")
    (sheet,) = list_page_texts(judge.get(reverse_event_url("check_in_pdf", event.key)).content)
    assert sheet.count("No entry") == 1
    assert "Ada No entry" in sheet
    assert "D (waiting list: 2)" in sheet


def test_waitlisted_entries_are_marked_in_export_and_hidden_from_public(full_event, organiser):
    event = full_event[0]
    entries = organiser.get(reverse_event_url("export", event.key, "json")).json()["entries"]
    assert [entry["attendance"] for entry in entries] == ["signed-up"] * 2 + ["waitlisted"] * 2
    page = organiser.post(reverse_event_url("reveal", event.key), follow=True)
    assert [row.entry.player for row in page.context["rows"]] == ["A", "B"]


def test_check_in_tab_appears_only_when_attendance_is_tracked(event, judge):
    def has_tab(path):
        return (
            f'href="{reverse_event_url("attendance", event.key)}"'
            in judge.get(path, follow=True).text
        )

    entry, dashboard_path = enter_player(event), event.get_absolute_url()
    assert not has_tab(dashboard_path)
    assert has_tab(reverse("rounds:latest", args=[event.key]))
    update_event_fields(event, player_cap=8)
    assert has_tab(dashboard_path)
    update_event_fields(event, player_cap=None)
    judge.post(reverse_event_url("attendance", event.key), {"check_in": entry.key})
    assert has_tab(dashboard_path)


def test_player_without_list_is_referred_to_staff_after_deadline(event, client):
    private_path = post_sign_up(event, "Ada").url
    assert "still to come" in flatten_html(client.get(private_path))
    expire_deadline(event)
    assert "bring your party to the desk" in flatten_html(client.get(private_path))
