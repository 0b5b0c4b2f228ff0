import io
import re
from dataclasses import replace

from django.core.management import call_command

from builder.accounts.models import User
from builder.events.models import Entry, Event
from tests.support.parties import SOGA, make_leader, make_model, make_party
from tests.support.tournament import (
    OVER_LIMIT_PARTY,
    SOGA_STARTER,
    STARTER,
    enter_player,
    make_submission_data,
    post_entry_action,
    post_entry_list,
    reverse_event_url,
)


def test_charts_count_only_active_entries(event, organiser, client):
    enter_player(event)
    enter_player(event, "Player 2", replace(OVER_LIMIT_PARTY, notes="Rush the left flank"))
    enter_player(
        event,
        "Player 3",
        make_party(SOGA, make_leader("onitaoshi", "pouch"), make_model("onitaoshi", "pouch")),
    )
    client.post(
        reverse_event_url("withdraw", (withdrawn_entry := enter_player(event, "Player 4")).receipt)
    )
    organiser.post(reverse_event_url("reveal", event.key))
    page = client.get(reverse_event_url("public", event.key))
    factions, profiles, upgrades = (
        [(bar.name, bar.list_count, bar.copy_count) for bar in bars]
        for _, bars in page.context["charts"]
    )
    assert factions == [("Helian League", 2, 0), ("Empire of Soga", 1, 0)]
    assert profiles[:2] == [("Flameshaper", 2, 5), ("Onitaoshi", 1, 2)]
    assert upgrades == [("Pouch", 1, 2)]
    assert "Player 4" not in page.text
    assert (
        client.get(reverse_event_url("public_entry", event.key, withdrawn_entry.key)).status_code
        == 404
    )
    entry_with_notes = Entry.objects.get(player="Player 2")
    assert (
        "flank"
        not in page.text
        + client.get(reverse_event_url("public_entry", event.key, entry_with_notes.key)).text
    )


def test_reveal_closes_submissions_including_reopened_entries(event, organiser, client):
    entry = enter_player(event)
    post_entry_action(organiser, entry, "reopen")
    organiser.post(reverse_event_url("reveal", event.key))
    late = client.post(
        reverse_event_url("join_submit", event.invitation),
        make_submission_data(STARTER, player="Player 2"),
    )
    assert (late.status_code, post_entry_list(entry, SOGA_STARTER).status_code) == (409, 409)


def run_demo_command():
    output = io.StringIO()
    call_command("demo", stdout=output)
    return re.search(r"Name +(\S+)\s+Password +(\S+)", output.getvalue()).groups()


def test_the_demo_is_labelled_and_safe_to_run_twice(db, client):
    run_demo_command()
    name, password = run_demo_command()
    assert User.objects.get(username=name).check_password(password)
    assert (Event.objects.count(), Entry.objects.count()) == (3, 53)
    assert all(entry.player.startswith("Sample player ") for entry in Entry.objects.all())
    page = client.get(reverse_event_url("public", Event.objects.get(kind="roster").key))
    assert "lists are generated" in page.text
    assert {row.legal for row in page.context["rows"]} == {True, False}


def test_demo_does_not_modify_existing_account_with_same_name(db):
    User.objects.create_user("sample-organiser", password="their own")
    assert run_demo_command()[0] == run_demo_command()[0] != "sample-organiser"
    assert User.objects.get(username="sample-organiser").check_password("their own")
