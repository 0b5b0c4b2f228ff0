"""Pages and exports get a list only from `visibility.py`, which redacts it for its viewer."""

import ast
import re
from dataclasses import replace
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from builder.events.models import Entry
from builder.events.permissions import Viewer
from builder.events.visibility import (
    get_visible_submission,
    list_current_submissions,
    list_entry_submissions,
    list_visible_submissions,
)
from tests.support.tournament import (
    LEADERLESS_PARTY,
    OVER_LIMIT_PARTY,
    SOGA_STARTER,
    STARTER,
    enter_player,
    make_event,
    post_entry_list,
    post_ruling,
    reload_entry,
    reverse_event_url,
    update_event_fields,
)

ROOT = Path(__file__).parents[2]
# These read `Version` rows to define, store, validate or print them, and return no page.
MODULES_WITH_RAW_ACCESS = re.compile(
    r"builder/events/(rounds/)?(migrations/|models|services/)"
    r"|builder/events/(visibility|permissions|constraints|saved_parties|tasks)\.py"
    r"|builder/editions/selectors\.py"  # It counts the events that use an edition.
)
RAW_ACCESS = re.compile(
    r"Version\.objects|\.versions$|\.get_current_version$"
    r"|Viewer\.STAFF$|^VisibleSubmission\(|^can_view_list\("
)


def list_raw_accesses(source):
    nodes = (
        node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute | ast.Call)
    )
    return [text for text in map(ast.unparse, nodes) if RAW_ACCESS.search(text)]


def test_no_page_or_export_reads_versions_itself():
    assert list_raw_accesses("entry.versions.all()") == ["entry.versions"]  # Positive control.
    sources = {
        path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
        for path in (ROOT / "builder").rglob("*.py")
    }
    accesses = [
        (name, access)
        for name, source in sources.items()
        if "builder.events" in source and not MODULES_WITH_RAW_ACCESS.match(name)
        for access in list_raw_accesses(source)
    ]
    assert accesses == []


def test_no_template_reads_versions_itself():
    pattern = re.compile(r"get_current_version|\.versions\b|(upload|deployment)\.version\b")
    templates = (ROOT / "templates").rglob("*.html")
    assert [path for path in templates if pattern.search(path.read_text(encoding="utf-8"))] == []


def test_redacted_lists_with_the_same_legality_cannot_be_told_apart(event, judge):
    def get_attributes(party, reason):
        entry = enter_player(event, reason, party)
        post_ruling(judge, entry, "accepted", reason)
        submission = get_visible_submission(Viewer.BLIND_ORGANISER, entry)
        names = {name for name in dir(submission) if not name.startswith("_")}
        return {name: getattr(submission, name) for name in names}

    first = get_attributes(LEADERLESS_PARTY, "Anyone may lead")
    second = get_attributes(replace(OVER_LIMIT_PARTY, faction=SOGA_STARTER.faction), "Four is fine")
    differing_names = {name for name in first if first[name] != second[name]}
    assert differing_names <= {"pk", "entry", "handed_in", "ruled"}
    assert first["status"] == "not-legal"


EVERYONE = set(Viewer)
STAFF_AND_LINK = {Viewer.STAFF, Viewer.LINK_HOLDER, Viewer.PLAYER}


@pytest.mark.parametrize(
    ("conditions", "round_number", "expected_viewers"),
    [
        ("", 0, STAFF_AND_LINK),
        ("revealed", 0, EVERYONE),
        ("revealed", 1, STAFF_AND_LINK),
        ("shown", 1, STAFF_AND_LINK),
        ("revealed shown", 1, EVERYONE),
        ("revealed withdrawn", 0, EVERYONE - {Viewer.PUBLIC}),
        ("blind-link", 0, {Viewer.STAFF}),
        ("blind-link revealed", 0, EVERYONE),
        ("blind-link revealed", 1, {Viewer.STAFF}),
        ("staff-entered", 0, {Viewer.STAFF}),
        ("staff-entered verified", 0, STAFF_AND_LINK),
        ("staff-entered revealed", 0, EVERYONE - {Viewer.LINK_HOLDER}),
        ("staff-entered revealed withdrawn", 0, {Viewer.STAFF, Viewer.BLIND_ORGANISER}),
    ],
)
def test_every_selector_shows_a_list_to_the_same_viewers(
    db, conditions, round_number, expected_viewers
):
    event, flags = make_event(kind="roster", blind=True), conditions.split()
    entry = enter_player(event)
    post_entry_list(entry, STARTER, 1)
    times = dict.fromkeys(flags, timezone.now())
    update_event_fields(event, revealed=times.get("revealed"))
    entry.versions.update(shown="shown" in flags, staff_entered="staff-entered" in flags)
    Entry.objects.update(
        receipt_blind="blind-link" in flags,
        link_verified=times.get("verified"),
        withdrawn=times.get("withdrawn"),
    )
    entry = reload_entry(entry)
    for viewer in Viewer:
        submissions = [
            get_visible_submission(viewer, entry, round_number),
            *list_current_submissions(viewer, entry),
            *list_entry_submissions(viewer, entry),
            *list_visible_submissions(viewer, entry.event, [entry]),
        ]
        has_party = [hasattr(item, "party") for item in submissions if item.round == round_number]
        assert has_party == [viewer in expected_viewers] * 4, viewer


def test_the_public_sees_no_replaced_version_and_no_reason_for_a_return(event, judge):
    entry = enter_player(event)
    post_entry_list(entry, SOGA_STARTER)
    post_ruling(judge, entry, "returned", "Bring painted models")
    update_event_fields(event, revealed=timezone.now())
    replaced, current = list_entry_submissions(Viewer.PUBLIC, reload_entry(entry))
    assert (replaced.is_visible, current.is_visible, current.reason) == (False, True, "")


def test_list_entered_by_blind_organiser_does_not_take_the_sealed_rosters_faction(db, organiser):
    event = make_event(kind="roster", blind=True)
    entry = enter_player(event, party=SOGA_STARTER)
    post_entry_list(entry, SOGA_STARTER, 1)
    fields = {"round": 1, "file": SimpleUploadedFile("a.txt", b"Flameshaper\n")}
    page = organiser.post(reverse_event_url("entry_read", event.key, entry.key), fields)
    assert page.status_code == 409
    assert SOGA_STARTER.faction not in page.text
