import json

from builder.events.exports import export_user_event_data
from builder.events.models import Entry
from tests.support.tournament import (
    SOGA_STARTER,
    STARTER,
    enter_player,
    get_or_create_user,
    make_logged_in_client,
    make_submission_data,
    post_entry_list,
    post_ruling,
    reload_entry,
    reverse_event_url,
    update_event_fields,
)


def test_a_judge_takes_over_from_a_deleted_organiser(event, organiser, judge):
    update_event_fields(event, blind=True)
    entry = enter_player(event)
    post_ruling(organiser, entry, "accepted")
    get_or_create_user("organiser").delete()
    assert "Flameshaper" in judge.get(entry.get_absolute_url()).text
    judge.post(reverse_event_url("reveal", event.key))
    event.refresh_from_db()
    assert (event.organiser, event.blind, bool(event.revealed)) == (
        get_or_create_user("judge"),
        False,
        True,
    )
    assert entry.get_current_version().ruling == "accepted"


def test_abandoned_event_keeps_private_links_and_denies_dashboard(event, client):
    entry = enter_player(event)
    get_or_create_user("organiser").delete()
    get_or_create_user("judge").delete()
    assert client.get(entry.private_path).status_code == 200
    assert (
        make_logged_in_client("stranger").get(reverse_event_url("dashboard", event.key)).status_code
        == 404
    )
    assert client.get(reverse_event_url("dashboard", event.key)).status_code == 302


def test_user_export_has_only_own_lists_and_entry_survives_account_deletion(event):
    enter_player(event, "Player 2", SOGA_STARTER)
    make_logged_in_client("player").post(
        reverse_event_url("join_submit", event.invitation),
        make_submission_data(STARTER, player="P"),
    )
    (entry,) = export_user_event_data(get_or_create_user("player"))["entries"]
    assert entry["versions"][0]["verdict"]["points"]["total"] == 56
    organiser_export = json.dumps(export_user_event_data(get_or_create_user("organiser")))
    assert "Winter Open" in organiser_export
    assert "flameshaper" not in organiser_export
    get_or_create_user("player").delete()
    assert Entry.objects.count() == 2


def test_abandoned_event_rejects_submissions_and_allows_withdrawal(event, client):
    entry = enter_player(event)
    get_or_create_user("organiser").delete()
    assert (
        post_entry_list(entry, SOGA_STARTER).status_code == 302
    )  # The judge's account still exists.
    get_or_create_user("judge").delete()

    submission = client.post(
        reverse_event_url("join_submit", event.invitation),
        make_submission_data(STARTER, player="B"),
    )
    sign_up = client.post(reverse_event_url("sign_up", event.invitation), {"player": "C"})
    replacement = post_entry_list(entry, STARTER)
    assert (submission.status_code, sign_up.status_code, replacement.status_code) == (409, 400, 409)
    assert (event.entries.count(), entry.versions.count()) == (1, 2)
    page = client.get(entry.private_path).text
    assert "Nobody runs this event" in page
    assert "will show here" not in page
    client.post(reverse_event_url("withdraw", entry.receipt))
    assert reload_entry(entry).withdrawn
