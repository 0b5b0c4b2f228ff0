"""A verdict depends on an edition, an event and a roster. Every display must use the right ones."""

import re
from dataclasses import replace
from datetime import date, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from builder.catalogue.services import set_current_edition
from builder.events.models import Entry, Version
from builder.events.services.revalidation import apply_corrections_to_events
from builder.lists.formats.code import build_code_path
from builder.lists.formats.document import write_json
from builder.parties.models import SavedParty
from builder.parties.services.parties import save_party
from builder.printing import sheets
from rules import validate
from tests.support.markup import flatten_html
from tests.support.packs import load_test_pack, make_pack
from tests.support.parties import HELIAN, list_finding_codes, make_leader, make_party
from tests.support.pdfs import extract_pdf_text
from tests.support.saved_parties import save_party_for
from tests.support.tournament import (
    LEADERLESS_PARTY,
    STARTER,
    enter_player,
    expire_deadline,
    get_hidden_fields,
    issue_and_redeem_link,
    list_version_codes,
    make_event,
    post_entry_list,
    post_ruling,
    reverse_event_url,
    update_event_fields,
)

pytestmark = pytest.mark.django_db

# A Flameshaper costs 15 and has Limit 3. A Citadel Guard costs 18, and a Hierophant 23.
ROSTER = make_party(
    HELIAN,
    *["flameshaper"] * 3,
    "citadel-guard",
    "expeditionary-hierophant",
    kind="roster",
    size=125,
    name="Season",
)
OVER_LIMIT_ROSTER = replace(ROSTER, models=(*ROSTER.models, ROSTER.models[0]))
ROUND_PARTY = make_party(HELIAN, make_leader("flameshaper"), "citadel-guard")
GREEN_VERDICT = re.compile(r'class="badge success"><svg.*?</svg>Legal')


def reload_party(saved_party):
    return SavedParty.objects.get(pk=saved_party.pk)


def edit_party(saved_party, **fields):
    saved_party = reload_party(saved_party)
    save_party(saved_party, replace(saved_party.party, **fields), saved_party.revision)


def submit_saved_party(client, event, saved_party, **fields):
    preview = client.get(reverse_event_url("join", event.invitation), {"party": saved_party.key})
    post_data = get_hidden_fields(preview) | {"player": "Ana"} | fields
    return client.post(reverse_event_url("join_submit", event.invitation), post_data)


def pick_from_roster(client, roster, *indexes):
    keys = [reload_party(roster).party.models[index].key for index in indexes]
    response = client.post(f"/parties/{roster.key}/pick", {"model": keys})
    return SavedParty.objects.get(key=response.url.rpartition("/")[2])


def share_party(client, saved_party):
    client.post(f"/parties/{saved_party.key}/share")
    return f"/s/{reload_party(saved_party).share_token}"


def check_file(client, content):
    return client.post("/check", {"file": SimpleUploadedFile("list", content)}, follow=True)


def get_sheet_text(client, path):
    return " ".join(extract_pdf_text(client.get(f"{path}/sheet.pdf").content).split())


def test_list_from_earlier_edition_shows_current_verdict_first(client, tmp_path, capsys):
    old_list = replace(STARTER, size=56)
    load_test_pack(make_pack("errata", profiles=[{"id": "flameshaper", "cost": 18}]))
    set_current_edition("errata")
    pages = [
        check_file(client, write_json(old_list).encode()),
        client.get(build_code_path(old_list)),
    ]
    for page in map(flatten_html, pages):
        assert page.index(">59<") < page.index("Not legal") < page.index("Rules of errata")
        assert "Legal in 2026-08" in page
        assert not GREEN_VERDICT.search(page)
    assert GREEN_VERDICT.search(
        flatten_html(client.get(build_code_path(replace(STARTER, edition="errata"))))
    )

    (tmp_path / "old.json").write_text(write_json(old_list))
    call_command("validate", tmp_path / "old.json")
    output = capsys.readouterr().out
    assert "56/56 RP, edition 2026-08" in output
    assert "LEGAL in 2026-08, but NOT LEGAL in errata" in output

    verdict = client.post("/api/v1/validate", write_json(old_list), "application/json").json()
    expected = {"legal": False, "status": "not-legal", "edition": "errata", "total": 59}
    assert (verdict["legal"], verdict["current"]) == (True, expected)
    assert not GREEN_VERDICT.search(flatten_html(client.get(f"{build_code_path(old_list)}/print")))
    assert "NOT LEGAL IN THE CURRENT EDITION" in get_sheet_text(client, build_code_path(old_list))
    opponent = client.post("/table/opponent", {"text": write_json(old_list)}).json()["opponent"]
    assert "earlier edition" in opponent["cautions"][0][0]


@pytest.mark.parametrize(("year", "is_green"), [(2040, True), (2020, False)])
def test_sheet_uses_event_edition_until_event_is_over(client, judge, year, is_green):
    event = make_event(party_size=56, date=date(year, 2, 4))
    pdf = judge.get(reverse_event_url("entry_pdf", event.key, enter_player(event).key, 0)).content
    load_test_pack(make_pack("errata", profiles=[{"id": "flameshaper", "cost": 18}]))
    set_current_edition("errata")
    page = flatten_html(check_file(client, pdf))
    assert bool(GREEN_VERDICT.search(page)) == is_green
    assert "Rules of errata" in page


def test_current_edition_verdict_applies_roster_constraint(client):
    picked_party = pick_from_roster(client, save_party_for(client, ROSTER), 0, 3)
    # The roster has only one Citadel Guard.
    edit_party(picked_party, models=(*ROUND_PARTY.models, ROUND_PARTY.models[1]))
    load_test_pack(make_pack("errata", profiles=[{"id": "flameshaper", "cost": 18}]))
    set_current_edition("errata")
    assert not GREEN_VERDICT.search(flatten_html(client.get(share_party(client, picked_party))))


@pytest.mark.parametrize("cause", ["banned", "returned"])
def test_a_sheet_that_an_event_rejects_is_not_legal_when_it_is_read(
    client, judge, parse_input, catalogue, monkeypatch, cause
):
    event = make_event(banned=["flameshaper"] if cause == "banned" else [])
    entry, links, make_qr_code = enter_player(event), [], sheets.build_qr_code
    if cause == "returned":
        post_ruling(judge, entry, "returned", "Unpainted")
    monkeypatch.setattr(sheets, "get_or_render_pdf", lambda content, make: make())
    monkeypatch.setattr(
        sheets, "build_qr_code", lambda link: links.append(link) or make_qr_code(link)
    )
    pdf = judge.get(reverse_event_url("entry_pdf", event.key, entry.key, 0)).content
    path = links[0].removeprefix("http://testserver")

    for page in (client.get(path), check_file(client, pdf)):
        assert page.context["verdict"].status == "not-legal"
        assert "not legal at Winter Open" in page.text
        assert "Unpainted" not in page.text
    assert "Verdict: NOT LEGAL" in get_sheet_text(client, path)
    scanned = parse_input(pdf).party
    assert list_finding_codes(validate(scanned, catalogue)) == ["constraint-failure"]
    assert enter_player(make_event(), party=scanned).get_current_version().status == "legal"


def test_staff_see_their_events_verdict_on_any_scanned_list(judge):
    make_event(banned=["flameshaper"])
    assert "Not legal there" in judge.get(build_code_path(STARTER)).text


def test_a_party_from_an_illegal_saved_roster_is_not_legal(client):
    roster = save_party_for(client, OVER_LIMIT_ROSTER)
    picked_party = pick_from_roster(client, roster, 0, 3)
    assert list_finding_codes(picked_party.verdict) == ["roster-not-legal"]
    edit_party(roster, models=ROSTER.models)
    assert reload_party(picked_party).verdict.legal


def test_a_rounds_party_follows_the_verdict_and_ruling_on_its_roster(judge):
    entry = enter_player(make_event(kind="roster"), party=OVER_LIMIT_ROSTER)
    post_entry_list(entry, ROUND_PARTY, 1)
    assert list_version_codes(entry.get_current_version(1)) == ["roster-not-legal"]
    post_ruling(judge, entry, "accepted", "Four are fine here")
    assert list_version_codes(entry.get_current_version(1)) == []
    post_ruling(judge, entry, "returned", "On second thought")
    assert list_version_codes(entry.get_current_version(1)) == ["roster-not-legal"]


def test_party_from_saved_roster_is_validated_against_submitted_roster(client, judge):
    event, roster = make_event(kind="roster", party_size=40), save_party_for(client, ROSTER)
    submit_saved_party(client, event, roster)
    edit_party(roster, models=(*ROSTER.models, ROSTER.models[3]))
    # Two Citadel Guards, but the submitted roster has one.
    picked_party = pick_from_roster(client, roster, 3, 5)
    assert list_finding_codes(picked_party.verdict) == ["not-in-roster"]
    assert list_finding_codes(pick_from_roster(client, roster, 0, 1, 2).verdict) == [
        "over-points"
    ]  # 45 of 40

    legal = pick_from_roster(client, roster, 0, 3)
    assert legal.verdict.legal
    post_ruling(judge, Entry.objects.get(), "returned", "Unpainted")
    assert list_finding_codes(reload_party(legal).verdict) == ["roster-not-legal"]


def test_a_roster_that_becomes_rivalry_gives_its_parties_its_faction(client):
    roster = save_party_for(client, replace(ROSTER, play="guildsworn", faction=None))
    picked_party = pick_from_roster(client, roster, 0, 3)
    edit_party(roster, play="rivalry", faction=HELIAN)
    assert (reload_party(picked_party).party.faction, reload_party(picked_party).verdict.legal) == (
        HELIAN,
        True,
    )


def test_pdfs_mark_constraints_of_deleted_event_as_outdated(client):
    event = make_event(kind="roster")
    path = client.post(reverse_event_url("join_build", event.invitation), {"faction": HELIAN}).url
    assert "OUT OF DATE" not in get_sheet_text(client, path)
    event.delete()
    assert "SETTINGS MAY BE OUT OF DATE" in get_sheet_text(client, path)
    assert "once set" in " ".join(
        extract_pdf_text(client.get(f"{path}/parties.pdf").content).split()
    )


def test_saved_party_shows_its_submission_and_whether_it_changed(client):
    event, roster = make_event(kind="roster"), save_party_for(client, ROSTER)
    path = roster.get_absolute_url()
    submit_saved_party(client, event, roster)
    entry, pages = Entry.objects.get(), (path, "/parties", f"{path}/print")
    resubmit_path = f"{reverse_event_url('bring', entry.receipt, 0)}?party={roster.key}"
    for page in (flatten_html(client.get(page_path)) for page_path in pages):
        assert "Winter Open" in page and "It is unchanged" in page and resubmit_path not in page

    edit_party(roster, models=ROSTER.models[1:], name="Renamed")
    for page in (flatten_html(client.get(page_path)) for page_path in pages):
        assert "Changed since it was handed in" in page and resubmit_path in page
    sheet = get_sheet_text(client, path)
    assert "NOT THE LIST THAT WAS HANDED IN" in sheet and "Winter Open holds another" in sheet

    fields = get_hidden_fields(client.get(resubmit_path)) | {"is_roster": "yes"}
    client.post(reverse_event_url("bring_submit", entry.receipt, 0), fields)
    assert "It is unchanged" in flatten_html(client.get(path))


def test_closed_event_offers_no_resubmission_and_past_event_is_hidden(client):
    event, saved_party = make_event(), save_party_for(client, STARTER)
    submit_saved_party(client, event, saved_party)
    edit_party(saved_party, models=STARTER.models[:2])
    expire_deadline(event)
    page = flatten_html(client.get("/parties"))
    assert "handing in has closed" in page and "Hand it in again" not in page
    update_event_fields(event, date=date(2020, 1, 1), deadline=event.deadline.replace(year=2020))
    assert "Winter Open" not in client.get("/parties").text


@pytest.mark.parametrize("cause", ["banned", "returned", "banned after an edit"])
def test_saved_party_rejected_by_event_is_never_displayed_as_legal(
    client, judge, parse_input, catalogue, cause
):
    saved_party = save_party_for(client, ROUND_PARTY)
    banned = {"banned": ["flameshaper"], "returned": []}.get(cause, ["expeditionary-hierophant"])
    submit_saved_party(client, make_event(banned=banned), saved_party)
    if cause == "returned":
        post_ruling(judge, Entry.objects.get(), "returned", "Unpainted")
    elif cause == "banned after an edit":
        assert reload_party(saved_party).verdict.legal
        edit_party(saved_party, models=STARTER.models)
    assert list_finding_codes(reload_party(saved_party).verdict) == ["constraint-failure"]

    path, shared_path = saved_party.get_absolute_url(), share_party(client, saved_party)
    exported_link = (
        client.get(f"{path}/share").context["code_link"].removeprefix("http://testserver")
    )
    for page in ("/", "/parties", path, f"{path}/print", shared_path, exported_link):
        assert not GREEN_VERDICT.search(flatten_html(client.get(page))), page
    assert "Winter Open" in flatten_html(client.get(shared_path))
    for sheet_path in (path, shared_path):
        assert "Verdict: NOT LEGAL" in get_sheet_text(client, sheet_path)
    assert not validate(parse_input(client.get(f"{path}/sheet.pdf").content).party, catalogue).legal


def test_a_judges_acceptance_reaches_the_saved_list_and_the_scanned_sheet(
    client, judge, parse_input
):
    event, saved_party = make_event(banned=["flameshaper"]), save_party_for(client, STARTER)
    submit_saved_party(client, event, saved_party)
    entry = Entry.objects.get()
    post_ruling(judge, entry, "accepted", "A proxy")
    assert reload_party(saved_party).verdict.legal
    (question,) = parse_input(
        judge.get(reverse_event_url("entry_pdf", event.key, entry.key, 0)).content
    ).party.questions
    assert "overruling the verdict" in question.message


def test_a_judges_amendment_is_not_reported_as_the_players_change(client, judge):
    event, saved_party = make_event(), save_party_for(client, LEADERLESS_PARTY)
    submit_saved_party(client, event, saved_party)
    judge.post(
        reverse_event_url("confirm", event.key, Entry.objects.get().key), {"number": 1, "leader": 0}
    )
    page = flatten_html(client.get("/parties"))
    assert "A judge has changed the list" in page and "Hand it in again" not in page


def test_upcoming_event_takes_precedence_over_started_event(client):
    today, roster = timezone.now().date(), save_party_for(client, ROSTER)
    submit_saved_party(
        client, make_event(kind="roster", party_size=40, date=today - timedelta(5)), roster
    )
    edit_party(roster, models=(*ROSTER.models, ROSTER.models[3]))
    submit_saved_party(client, make_event(kind="roster", date=today + timedelta(7)), roster)
    assert pick_from_roster(client, roster, 0, 3, 5).verdict.legal  # 15 + 18 + 18
    assert "NOT THE LIST" not in get_sheet_text(client, roster.get_absolute_url())


def test_party_can_be_submitted_to_original_event_after_another(client):
    original_event, other = make_event(name="Spring Cup"), make_event()
    path = client.post(
        reverse_event_url("join_build", original_event.invitation),
        {"document": write_json(STARTER)},
    ).url
    saved_party = SavedParty.objects.get()
    submit_saved_party(client, other, saved_party)
    assert ">Hand it in<" in client.get(path).text
    submit_saved_party(client, original_event, saved_party)
    assert ">Hand it in<" not in client.get(path).text


def test_a_saved_list_gives_no_link_to_readers_or_after_the_link_is_replaced(client, judge):
    saved_party = save_party_for(client, STARTER)
    submit_saved_party(client, make_event(), saved_party)
    entry = Entry.objects.get()
    shared_path = share_party(client, saved_party)
    for path in (shared_path, f"{shared_path}/print"):
        assert entry.receipt not in Client().get(path).text
    issue_and_redeem_link(judge, entry)
    assert entry.receipt not in client.get(saved_party.get_absolute_url()).text


def test_rosters_are_offered_first_and_a_party_must_be_confirmed_as_one(client, judge):
    event = make_event(kind="roster")
    roster, newer_party = save_party_for(client, ROSTER), save_party_for(client, STARTER)
    page = client.get(reverse_event_url("join", event.invitation)).text
    assert page.index(roster.key) < page.index("Parties, not rosters") < page.index(newer_party.key)
    assert submit_saved_party(client, event, newer_party).status_code == 409
    assert not Entry.objects.exists()
    assert submit_saved_party(client, event, newer_party, is_roster="yes").status_code == 302
    assert "Looks like a party" in judge.get(reverse_event_url("dashboard", event.key)).text


@pytest.mark.parametrize(("year", "expected"), [(2040, "not-legal"), (2020, "legal")])
def test_correction_revalidates_only_upcoming_events(year, expected):
    entry = enter_player(make_event(date=date(year, 2, 4), judged_revision=1))
    # Simulate a verdict from an older catalogue: the stored list now exceeds the Flameshaper Limit.
    over_limit = replace(STARTER, models=(*STARTER.models[:1], *[STARTER.models[1]] * 4))
    Version.objects.update(document=write_json(over_limit))
    apply_corrections_to_events()
    assert entry.get_current_version().status == expected
