"""Create an event, and act as its staff and players."""

import html
import re
from datetime import date, timedelta
from uuid import uuid4

from django.test import Client
from django.urls import reverse
from django.utils import timezone

from builder.accounts.models import User
from builder.events.models import Entry, Event
from builder.events.services.submissions import submit_list
from builder.lists.formats.document import write_json
from tests.support.parties import HELIAN, SOGA, make_leader, make_party
from tests.support.pdfs import iter_pdf_pages

# The rulebook's starters cost 56 and 57. Four Flameshapers cost 60, and their Limit is 3.
STARTER = make_party(
    HELIAN, make_leader("expeditionary-hierophant"), "flameshaper", "citadel-guard"
)
SOGA_STARTER = make_party(SOGA, make_leader("clan-champion"), "onitaoshi", "bushi-attendant")
OVER_LIMIT_PARTY = make_party(
    HELIAN, make_leader("flameshaper"), "flameshaper", "flameshaper", "flameshaper"
)
LEADERLESS_PARTY = make_party(HELIAN, "flameshaper", "citadel-guard")


def reverse_event_url(name, *arguments):
    return reverse(f"events:{name}", args=arguments)


def get_or_create_user(name):
    return User.objects.get_or_create(username=name)[0]


def make_logged_in_client(name):
    client = Client()
    client.force_login(get_or_create_user(name), "django.contrib.auth.backends.ModelBackend")
    return client


def make_event(**settings):
    """Create an event with the users "organiser" and "judge" as its staff."""
    defaults = {
        "name": "Winter Open",
        "date": date(2040, 2, 4),
        "deadline": timezone.now() + timedelta(days=1),
        "edition": "2026-08",
        "organiser": get_or_create_user("organiser"),
    }
    event = Event.objects.create(**defaults | settings)
    event.judges.add(get_or_create_user("judge"))
    return event


def update_event_fields(event, **settings):
    Event.objects.filter(pk=event.pk).update(**settings)
    event.refresh_from_db()


def expire_deadline(event):
    update_event_fields(event, deadline=timezone.now() - timedelta(seconds=1))


def enter_player(event, player="Player 1", party=STARTER):
    return submit_list(event, player, party, timezone.now(), uuid4().hex)


def reload_entry(entry):
    return Entry.objects.get(pk=entry.pk)


def make_submission_data(party, **fields):
    return {"document": write_json(party), "nonce": uuid4().hex} | fields


def post_entry_list(entry, party, round_number=0):
    """Submit `party` through the entry's link, from a new client."""
    return Client().post(
        reverse_event_url("bring_submit", entry.receipt, round_number), make_submission_data(party)
    )


def post_ruling(client, entry, ruling, reason="", number=None):
    fields = {
        "number": number or entry.get_current_version().number,
        "ruling": ruling,
        "reason": reason,
    }
    return client.post(reverse_event_url("rule", entry.event.key, entry.key), fields)


def post_entry_action(client, entry, action, **fields):
    return client.post(
        reverse_event_url("change", entry.event.key, entry.key), {"action": action, **fields}
    )


def issue_entry_link(client, entry, action="issue"):
    """Return the path of the single-use link that the dashboard shows to `client`."""
    html_text = client.get(post_entry_action(client, entry, action).url).text
    return re.search(r"/entry/\w+", html_text)[0]


def issue_and_redeem_link(client, entry, action="issue"):
    """Issue a link as `client`, redeem it in a new client, and return that client."""
    player_client = Client()
    assert player_client.post(issue_entry_link(client, entry, action)).status_code == 302
    entry.refresh_from_db()
    return player_client


def make_settings_data(event, **changes):
    names = "name date rounds time_zone edition play kind party_size roster_size banned"
    fields = {name: getattr(event, name) for name in names.split()}
    fields["deadline"] = f"{event.deadline.astimezone(event.zone):%Y-%m-%dT%H:%M}"
    return fields | {"blind": "on" if event.blind else ""} | changes


def get_hidden_fields(response):
    matches = re.findall(r'type="hidden" name="([\w-]+)" value="([^"]*)"', response.text)
    return {name: html.unescape(value) for name, value in matches}


def list_version_codes(version):
    return sorted(finding.code for finding in version.snapshot.findings)


def list_raw_page_texts(data):
    return [page.get_textpage().get_text_range() for page in iter_pdf_pages(data)]
