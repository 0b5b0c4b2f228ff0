"""Rulings and revalidated verdicts appear wherever the list is displayed."""

import csv
import io

import pytest
from django.utils import timezone

from builder.events import tasks as event_tasks
from builder.events.models import Entry
from builder.events.services import events as event_services
from builder.lists.formats.document import write_json
from tests.support.markup import flatten_html
from tests.support.pdfs import extract_pdf_text
from tests.support.tournament import (
    OVER_LIMIT_PARTY,
    SOGA_STARTER,
    STARTER,
    enter_player,
    issue_and_redeem_link,
    make_event,
    make_settings_data,
    post_entry_list,
    post_ruling,
    reload_entry,
    reverse_event_url,
)


@pytest.mark.parametrize("round_number", [0, 1])
def test_returned_list_is_never_displayed_as_legal(db, judge, client, round_number):
    event = make_event(kind="roster")
    entry = enter_player(event)
    if round_number:
        post_entry_list(entry, STARTER, 1)
        event_services.reveal_round(event, 1)
    post_ruling(
        judge, entry, "returned", "Unpainted", entry.get_current_version(round_number).number
    )
    event_services.reveal_event(event, timezone.now())
    public_paths = [
        reverse_event_url("public", event.key),
        reverse_event_url("public_entry", event.key, entry.key),
    ]
    for path in (
        reverse_event_url("dashboard", event.key),
        entry.get_absolute_url(),
        entry.private_path,
        *public_paths,
    ):
        page = flatten_html(judge.get(path))
        assert "returned" in page.lower(), path
        # The roster is still legal.
        assert page.count("</svg>Legal") <= round_number, path
    assert not any("Unpainted" in client.get(path).text for path in public_paths)
    sheet = extract_pdf_text(
        judge.get(reverse_event_url("entry_pdf", event.key, entry.key, round_number)).content
    )
    assert "Verdict: RETURNED" in sheet
    assert "Unpainted" not in sheet


def test_sheet_is_rendered_again_with_ruling(event, judge):
    entry = enter_player(event, party=OVER_LIMIT_PARTY)
    bundle = event_tasks.create_bundle(event, [entry.get_current_version()], "a4")
    event_tasks.render_bundle_step(bundle, event_tasks.list_bundle_versions(bundle), "")
    event_tasks.merge_bundle(bundle, event_tasks.list_bundle_versions(bundle))
    post_ruling(judge, entry, "accepted", "Agreed by all")
    assert not entry.get_current_version().printed
    event_tasks.render_bundle_step(bundle, event_tasks.list_bundle_versions(bundle), "")
    sheet = extract_pdf_text(
        event_tasks.merge_bundle(bundle, event_tasks.list_bundle_versions(bundle))
    )
    assert "Accepted by judge, overruling the verdict: “Agreed by all”" in sheet


@pytest.mark.parametrize("blind", [False, True])
def test_the_csv_gives_each_rounds_verdict(db, organiser, blind):
    event = make_event(kind="roster", blind=blind)
    entry = enter_player(event)
    post_entry_list(entry, STARTER, 1)
    post_entry_list(entry, OVER_LIMIT_PARTY, 2)
    text = organiser.get(reverse_event_url("export", event.key, "csv")).content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["Round 1 party"], row["Round 3 party"]) == ("Legal", "")
    assert row["Round 2 party"].startswith("Not legal")
    assert ("Flameshaper" in row["Round 2 party"]) != blind


@pytest.mark.parametrize("role", ["organiser", "judge"])
def test_return_reason_is_visible_through_link_from_blind_organiser(
    db, organiser, client, request, role
):
    event = make_event(blind=True)
    organiser.post(
        reverse_event_url("walk_in_read", event.key), {"player": "A", "text": write_json(STARTER)}
    )
    entry, staff = Entry.objects.get(), request.getfixturevalue(role)
    issue_and_redeem_link(organiser, entry)
    has_warning = "so can the organiser" in flatten_html(staff.get(entry.get_absolute_url()))
    assert has_warning == (role == "judge")
    post_ruling(staff, entry, "returned", "Unpainted")
    page = client.get(entry.private_path).text
    assert "Unpainted" in page
    assert "Flameshaper" not in page


def test_a_new_link_does_not_unseal_a_reason(db, organiser, judge, client):
    entry = enter_player(make_event(blind=True))
    post_ruling(judge, entry, "returned", "Unpainted")
    issue_and_redeem_link(organiser, entry)
    page = flatten_html(client.get(reload_entry(entry).private_path))
    assert "Unpainted" not in page
    assert "A judge can tell it" in page


def test_private_page_reports_revalidation(event, organiser, client):
    entry = enter_player(event)
    organiser.post(
        reverse_event_url("settings", event.key), make_settings_data(event, banned=["flameshaper"])
    )
    page = flatten_html(client.get(entry.private_path))
    assert "Your party was judged again" in page
    assert "Its verdict is now: Not legal" in page
    post_entry_list(entry, SOGA_STARTER)
    assert "was judged again" not in flatten_html(client.get(entry.private_path))


def test_csv_reports_return_in_status_column_and_keeps_verdict(event, judge):
    post_ruling(judge, enter_player(event), "returned", "Unpainted")
    text = judge.get(reverse_event_url("export", event.key, "csv")).content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["Verdict"], row["Status"]) == ("Legal", "returned")


def test_an_unnamed_party_prints_under_its_round(db, judge):
    entry = enter_player(make_event(kind="roster"))
    post_entry_list(entry, STARTER, 2)
    text = extract_pdf_text(
        judge.get(reverse_event_url("entry_pdf", entry.event.key, entry.key, 2)).content
    )
    assert "Round 2 party" in text
    assert "Helian League party" not in text
