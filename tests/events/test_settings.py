from datetime import UTC, datetime

import pytest

from builder.events.models import Event
from tests.support.tournament import (
    SOGA_STARTER,
    enter_player,
    get_hidden_fields,
    list_version_codes,
    make_logged_in_client,
    make_settings_data,
    post_ruling,
    reverse_event_url,
    update_event_fields,
)

FORM_DATA = {
    "name": "Spring Open",
    "date": "2040-07-07",
    "rounds": "4",
    "deadline": "2040-07-01T20:00",
    "time_zone": "Europe/Ljubljana",
    "edition": "2026-08",
    "play": "rivalry",
    "kind": "roster",
    "party_size": "85",
    "roster_size": "125",
    "banned": ["flameshaper", "pouch"],
}


def test_form_defaults_to_roster_size_125_and_party_size_85(organiser):
    form = organiser.get(reverse_event_url("new")).context["form"]
    assert (form["roster_size"].value(), form["party_size"].value()) == (125, 85)


def test_the_deadline_is_read_in_its_zone_and_a_double_click_makes_one_event(organiser):
    first, second = (
        organiser.post(reverse_event_url("new"), FORM_DATA),
        organiser.post(reverse_event_url("new"), FORM_DATA),
    )
    event = Event.objects.get()
    assert first.url == second.url == event.get_absolute_url()
    assert event.deadline == datetime(2040, 7, 1, 18, tzinfo=UTC)
    assert event.banned == ["flameshaper", "pouch"]
    assert "20:00" in organiser.get(reverse_event_url("join", event.invitation)).text
    assert (
        'value="2040-07-01T20:00"' in organiser.get(reverse_event_url("settings", event.key)).text
    )


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("name", " "),
        ("name", "x" * 201),
        ("rounds", "0"),
        ("deadline", "2040-03-25T02:30"),  # Skipped by the start of daylight saving time.
        ("deadline", "2040-10-28T02:30"),  # Repeated by the end of daylight saving time.
        ("deadline", "0001-01-01T00:00"),
        ("date", "9999-12-31"),
        ("time_zone", "../etc"),
        ("edition", "nul\0"),
        ("party_size", "9" * 30),
        ("roster_size", "84"),
        ("banned", ["no-such-thing"]),
    ],
)
def test_invalid_setting_shows_error_and_preserves_other_input(organiser, field, value):
    response = organiser.post(reverse_event_url("new"), FORM_DATA | {field: value})
    assert response.status_code == 400
    assert list(response.context["form"].errors) == [field]
    assert field == "name" or 'value="Spring Open"' in response.text
    assert not Event.objects.exists()


def test_new_ban_adds_version_and_clears_only_affected_acceptances(event, organiser):
    helian, soga = enter_player(event), enter_player(event, "Player 2", SOGA_STARTER)
    for entry in (helian, soga):
        post_ruling(organiser, entry, "accepted")
    organiser.post(
        reverse_event_url("settings", event.key), make_settings_data(event, banned=["flameshaper"])
    )
    before, after = helian.versions.order_by("number")
    assert (list_version_codes(before), before.ruling) == ([], "accepted")
    assert (list_version_codes(after), after.ruling, after.current) == (["banned"], "", True)
    assert (after.handed_in, after.checksum) == (before.handed_in, before.checksum)
    assert (soga.versions.count(), soga.get_current_version().ruling) == (1, "accepted")


def test_a_smaller_size_keeps_the_acceptance_of_a_list_that_still_fits(event, organiser):
    helian, soga = enter_player(event), enter_player(event, "Player 2", SOGA_STARTER)
    for entry in (helian, soga):
        post_ruling(organiser, entry, "accepted")
    organiser.post(
        reverse_event_url("settings", event.key), make_settings_data(event, party_size=56)
    )
    assert (
        list_version_codes(helian.get_current_version()),
        helian.get_current_version().ruling,
    ) == ([], "accepted")
    assert (list_version_codes(soga.get_current_version()), soga.get_current_version().ruling) == (
        ["over-points"],
        "",
    )


def test_saving_settings_preserves_table_plan(event, organiser):
    update_event_fields(event, tables={"count": 4})
    organiser.post(
        reverse_event_url("settings", event.key), make_settings_data(event, name="Renamed")
    )
    event.refresh_from_db()
    assert (event.name, event.tables) == ("Renamed", {"count": 4})


def load_settings_form(client, event):
    """Return the fields that the settings page of `event` posts if nothing is edited."""
    page = client.get(reverse_event_url("settings", event.key))
    hidden_fields = get_hidden_fields(page)
    del hidden_fields["csrfmiddlewaretoken"]
    return make_settings_data(event) | hidden_fields


def test_stale_form_is_rejected_and_redisplayed_with_both_edits(event, organiser):
    update_event_fields(event, deadline=datetime(2040, 2, 1, 20, tzinfo=UTC))
    path, fields = reverse_event_url("settings", event.key), load_settings_form(organiser, event)
    assert organiser.post(path, fields | {"banned": ["pouch"]}).status_code == 302
    page = organiser.post(path, fields | {"name": "Renamed"})
    event.refresh_from_db()
    assert (page.status_code, event.name, event.banned) == (409, "Winter Open", ["pouch"])
    assert page.context["conflict"].setting_names == ["banned"]
    form = page.context["form"]
    assert (form["name"].value(), form["banned"].value()) == ("Renamed", ["pouch"])
    organiser.post(path, fields | get_hidden_fields(page) | {"name": "Renamed", "banned": "pouch"})
    event.refresh_from_db()
    assert (event.name, event.banned) == ("Renamed", ["pouch"])


def test_stale_form_stays_stale_after_an_invalid_attempt(event, organiser):
    path, fields = reverse_event_url("settings", event.key), load_settings_form(organiser, event)
    update_event_fields(event, party_size=60)
    page = organiser.post(path, fields | {"name": ""})
    assert page.status_code == 400
    assert organiser.post(path, fields | get_hidden_fields(page)).status_code == 409


def test_settings_sent_twice_are_no_conflict(event, organiser):
    path, fields = reverse_event_url("settings", event.key), load_settings_form(organiser, event)
    responses = [organiser.post(path, fields | {"party_size": 60}) for _ in range(2)]
    assert [response.status_code for response in responses] == [302, 302]


def test_judges_are_added_by_name_and_removed(event, organiser):
    other = make_logged_in_client("other")
    assert (
        organiser.post(reverse_event_url("judges", event.key), {"judge": "nobody"}).status_code
        == 400
    )
    organiser.post(reverse_event_url("judges", event.key), {"judge": "OTHER"})
    assert other.get(reverse_event_url("dashboard", event.key)).status_code == 200
    page = organiser.post(reverse_event_url("judges", event.key), {"remove": "other"}, follow=True)
    assert "other is no longer a judge" in page.text and "Undo" in page.text
    assert other.get(reverse_event_url("dashboard", event.key)).status_code == 404


def test_new_invitation_revokes_old_one_and_keeps_private_links(event, organiser, client):
    entry = enter_player(event)
    organiser.post(reverse_event_url("new_invitation", event.key))
    assert client.get(reverse_event_url("join", event.invitation)).status_code == 404
    assert client.get(entry.private_path).status_code == 200


def test_deleting_event_requires_typing_its_name(event, organiser):
    enter_player(event)
    organiser.post(reverse_event_url("delete", event.key), {"confirm": "Summer Open"})
    assert Event.objects.exists()
    organiser.post(reverse_event_url("delete", event.key), {"confirm": "winter open"})
    assert not Event.objects.exists()


def test_past_deadline_shows_warning(event, organiser):
    for path in (reverse_event_url("new"), reverse_event_url("settings", event.key)):
        for year, expects_warning in ((2100, False), (2001, True)):
            form = make_settings_data(event, deadline=f"{year}-01-01T10:00")
            page = organiser.post(path, form, follow=True)
            assert ("That deadline has passed" in page.text) == expects_warning
