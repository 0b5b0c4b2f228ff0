"""Lists with open questions, from submission to staff review."""

import json
from dataclasses import replace

import pytest
from django.test import Client

from builder.events.models import Version
from builder.events.services.revalidation import revalidate_event
from builder.lists.formats.document import write_json
from builder.lists.types import ParseDefaults
from rules import Question
from rules.party import Answer, SetGame
from rules.questions import add_questions
from tests.support.open_questions import (
    PARTY_WITH_QUESTIONS,
    PARTY_WITHOUT_QUESTIONS,
)
from tests.support.parties import SOGA
from tests.support.reviews import fill_review_form
from tests.support.tournament import (
    OVER_LIMIT_PARTY,
    STARTER,
    enter_player,
    make_event,
    post_entry_list,
    post_ruling,
    reverse_event_url,
    update_event_fields,
)

pytestmark = pytest.mark.django_db


def test_player_answers_questions_before_submitting(event):
    client, preview_path = Client(), reverse_event_url("join_read", event.invitation)
    page = client.post(preview_path, {"text": write_json(PARTY_WITH_QUESTIONS)})
    assert "Needs checking" in page.text
    fields = fill_review_form(page, "Add Great Guard", player="P")
    client.post(reverse_event_url("join_submit", event.invitation), fields)
    snapshot = Version.objects.get().snapshot
    assert (snapshot.status, snapshot.total) == ("legal", 67)


def test_needs_checking_is_separate_status_in_dashboard_and_exports(event, judge):
    ambiguous_entry = enter_player(event, "Unsure", PARTY_WITH_QUESTIONS)
    enter_player(event, "Wrong", OVER_LIMIT_PARTY)
    for filter_name, players in (("checking", ["Unsure"]), ("illegal", ["Wrong"]), ("legal", [])):
        rows = judge.get(reverse_event_url("dashboard", event.key), {"show": filter_name}).context[
            "rows"
        ]
        assert [row.entry.player for row in rows] == players
    assert (
        "Unsure,Empire of Soga,44,Needs checking"
        in judge.get(reverse_event_url("export", event.key, "csv")).text
    )
    exported = judge.get(reverse_event_url("export", event.key, "json")).json()["entries"][0][
        "list"
    ]
    assert (exported["legal"], exported["needs_checking"]) == (False, True)
    judge.post(
        reverse_event_url("accept", event.key), {"lists": ambiguous_entry.get_current_version().pk}
    )
    assert "Answer its questions" in post_ruling(judge, ambiguous_entry, "accepted").text
    assert ambiguous_entry.get_current_version().ruling == ""


def test_private_page_links_to_open_questions(event):
    entry = enter_player(event, party=PARTY_WITH_QUESTIONS)
    path = f"{reverse_event_url('bring', entry.receipt, 0)}?version=1"
    assert path in Client().get(entry.private_path).text
    assert "Add Great Guard" in Client().get(path).text


def open_confirm_page(client, entry):
    path = reverse_event_url("confirm", entry.event.key, entry.key)
    return path, client.get(path, {"number": entry.get_current_version().number})


def test_judge_answers_add_one_version_and_are_idempotent(event, judge):
    entry = enter_player(event, party=PARTY_WITH_QUESTIONS)
    path, page = open_confirm_page(judge, entry)
    assert f"{path}?number=1" in judge.get(entry.get_absolute_url()).text
    for _ in range(2):
        judge.post(path, fill_review_form(page, "Add Lucky Charm"))
    snapshots = [version.snapshot for version in entry.versions.order_by("number")]
    assert [(snapshot.status, snapshot.total) for snapshot in snapshots] == [
        ("needs-checking", 44),
        ("legal", 47),
    ]


def test_blind_organiser_cannot_view_or_answer_questions(event, organiser, judge):
    update_event_fields(event, blind=True)
    entry = enter_player(event, party=PARTY_WITH_QUESTIONS)
    path, judge_page = open_confirm_page(judge, entry)
    page = organiser.post(path, fill_review_form(judge_page))
    assert (page.status_code, entry.versions.count()) == (400, 1)
    assert "Needs checking" in page.text and "charm for the oni" not in page.text


def test_event_size_resolves_size_question(event):
    size_question = Question(1, "60?", "Which size?", (Answer("60", (SetGame(size=60),)),))
    assert (
        enter_player(event, party=add_questions(PARTY_WITHOUT_QUESTIONS, [size_question]))
        .get_current_version()
        .snapshot.legal
    )


def test_a_rounds_party_is_read_with_the_rosters_faction():
    event = make_event(kind="roster", party_size=60)
    roster = replace(PARTY_WITHOUT_QUESTIONS, kind="roster")
    defaults = ParseDefaults.from_constraints(replace(event.build_constraints(1), roster=roster))
    assert (defaults.size, defaults.play, defaults.kind, defaults.faction) == (
        60,
        "rivalry",
        "party",
        SOGA,
    )


def test_revalidating_snapshot_without_status_adds_no_version(event):
    entry = enter_player(event, party=PARTY_WITHOUT_QUESTIONS)
    stored = json.loads(entry.get_current_version().verdict)
    stored["version"] = 1
    del stored["verdict"]["status"]
    entry.versions.update(verdict=json.dumps(stored))
    revalidate_event(event)
    assert [version.snapshot.status for version in entry.versions.all()] == ["legal"]


def test_player_can_change_answer_before_submitting(event):
    client, preview_path = Client(), reverse_event_url("join_read", event.invitation)
    page = client.post(preview_path, {"text": write_json(PARTY_WITH_QUESTIONS)})
    totals = []
    for label in ("Add Great Guard", "Leave it out"):
        page = client.post(preview_path, fill_review_form(page, label))
        totals.append(page.context["verdict"].points.total)
    assert totals == [67, 44]


def test_judge_can_undo_answer_once(event, judge):
    entry = enter_player(event, party=PARTY_WITH_QUESTIONS)
    assert "Undo the last answer" not in judge.get(entry.get_absolute_url()).text
    path, page = open_confirm_page(judge, entry)
    page = judge.post(path, fill_review_form(page, "Add Great Guard"), follow=True)
    assert "Undo the last answer" in page.text
    undo_path = reverse_event_url("undo", event.key, entry.key)
    responses = [judge.post(undo_path, {"number": number}) for number in (2, 3)]
    assert [response.status_code for response in responses] == [302, 400]
    assert entry.get_current_version().party == PARTY_WITH_QUESTIONS


def test_event_size_does_not_resolve_ambiguous_total(event, parse_input):
    parsed_party = parse_input(
        b"Soga\nClan Champion (Leader)\nOnitaoshi\n\n65 points"
    ).party  # 44 RP
    assert "Game Size 65" in [answer.label for answer in parsed_party.questions[0].answers]
    assert (
        enter_player(event, party=parsed_party).get_current_version().snapshot.status
        == "needs-checking"
    )


def test_a_round_party_needs_checking_until_its_roster_is_answered(judge):
    ambiguous_roster = replace(STARTER, questions=(Question(4, "a kitsune?", "What is this?"),))
    entry = enter_player(make_event(kind="roster"), party=ambiguous_roster)
    post_entry_list(entry, STARTER, 1)
    assert entry.versions.get(round=1, current=True).snapshot.status == "needs-checking"
    assert (
        "is picked from has open"
        in judge.get(reverse_event_url("entry", entry.event.key, entry.key)).text
    )
    path, page = open_confirm_page(judge, entry)
    judge.post(path, fill_review_form(page))
    assert entry.versions.get(round=1, current=True).snapshot.status == "legal"
