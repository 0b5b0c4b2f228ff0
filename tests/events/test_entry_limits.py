from dataclasses import replace

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from builder.accounts.models import Owner
from builder.events.services import attendance as attendance_services
from builder.events.services import submissions as submission_services
from builder.events.services import versions as version_services
from builder.lists.formats.document import write_json
from tests.support.tournament import (
    STARTER,
    enter_player,
    make_submission_data,
    post_entry_list,
    reverse_event_url,
    update_event_fields,
)

OVERSIZED = replace(STARTER, extra=(("x-pad", "a" * 300_000),))


def post_sign_up(client, event, player, **extra):
    return client.post(reverse_event_url("sign_up", event.invitation), {"player": player}, **extra)


def test_browser_is_limited_to_twenty_entries_and_staff_are_unlimited(event, client, judge):
    for number in range(20):
        assert post_sign_up(client, event, f"Player {number}").status_code == 302
    assert "up to 20 entries" in post_sign_up(client, event, "More").text
    rejected_response = client.post(
        reverse_event_url("join_submit", event.invitation),
        make_submission_data(STARTER, player="More"),
    )
    assert rejected_response.status_code == 409
    existing_entry_response = client.post(
        reverse_event_url("join_submit", event.invitation),
        make_submission_data(STARTER, player="Player 3"),
    )
    assert existing_entry_response.status_code == 302
    for number in range(21):
        post_sign_up(judge, event, f"Walk-in {number}")
    assert event.entries.count() == 41


def test_ip_address_is_limited_to_512_entries_per_period(event, rate_limit_clock):
    for number in range(512):
        owner = Owner.objects.create(guest=str(number))
        submission_services.register_player(
            event, f"Player {number}", timezone.now(), "", owner, "127.0.0.1"
        )
    assert "from this network" in post_sign_up(Client(), event, "More").text
    assert post_sign_up(Client(), event, "Elsewhere", REMOTE_ADDR="192.0.2.1").status_code == 302
    rate_limit_clock["seconds"] += 600
    assert post_sign_up(Client(), event, "More").status_code == 302


def test_undoing_bulk_removal_keeps_seats_assigned_meanwhile(event, judge):
    update_event_fields(event, player_cap=2)
    first, second, third, fourth = (enter_player(event, f"Player {number}") for number in range(4))
    fields = {"chosen": [f"{first.key} {second.key}", fourth.key]}
    page = judge.post(reverse_event_url("remove", event.key), fields, follow=True)
    assert "Removed 3 entries" in page.text
    assert list(attendance_services.list_seated_entries(event)) == [third]
    for _ in range(2):
        judge.post(
            reverse_event_url("remove", event.key),
            {"removed": page.context["removed_at"].isoformat()},
        )
    assert set(attendance_services.list_seated_entries(event)) == {first, third}
    assert list(attendance_services.list_waitlisted_entries(event)) == [second, fourth]


def test_oversized_list_is_rejected_without_creating_entry(event, client, organiser):
    response = client.post(
        reverse_event_url("join_submit", event.invitation),
        make_submission_data(OVERSIZED, player="Ann"),
    )
    assert (response.status_code, "up to 256 KB" in response.text) == (409, True)
    file = SimpleUploadedFile("Ann.json", write_json(OVERSIZED).encode())
    progress_path = organiser.post(reverse_event_url("drop_read", event.key), {"files": file})[
        "Location"
    ]
    organiser.post(f"{progress_path}/step")
    assert "up to 256 KB" in organiser.get(progress_path).text
    assert not event.entries.exists()


def test_entry_over_quota_accepts_normal_size_list(event, monkeypatch):
    monkeypatch.setattr(version_services, "MAX_ENTRY_BYTES", 250_000)
    large = replace(STARTER, extra=(("x-pad", "a" * 100_000),))
    entry = enter_player(event, party=large)
    assert [post_entry_list(entry, party).status_code for party in (large, large, STARTER)] == [
        302,
        409,
        302,
    ]
