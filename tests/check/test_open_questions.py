"""Answering questions on the review page, and how other pages show an unanswered party."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from builder.lists.formats.code import build_code_path
from builder.lists.formats.document import write_json
from builder.parties.models import SavedParty
from builder.reviews.models import StoredReview
from rules import Question
from rules.party import Answer, SetGame
from rules.questions import add_questions
from tests.check.test_pages import post_answer, post_list
from tests.support.open_questions import (
    PARTY_WITH_QUESTIONS,
    PARTY_WITHOUT_QUESTIONS,
)
from tests.support.pdfs import extract_pdf_text
from tests.support.reviews import fill_review_form, list_prompted_fields
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db


def test_likeliest_answers_are_confirmed_with_one_tap_which_can_be_undone(client):
    first = post_list(client, text=write_json(PARTY_WITH_QUESTIONS))
    assert "Needs checking" in first.text and "Not legal" not in first.text
    assert "maybe &lt;b&gt;a guard" in first.text
    last = post_answer(client, first, **fill_review_form(first))
    assert (last.context["party"], "Needs checking" in last.text) == (
        PARTY_WITHOUT_QUESTIONS,
        False,
    )
    assert f'href="{first.redirect_chain[0][0]}"' in last.text
    assert len(list_prompted_fields(client.get(first.redirect_chain[0][0]))) == 2


def test_repeated_answer_is_applied_once(client):
    first = post_list(client, text=write_json(PARTY_WITH_QUESTIONS))
    fields = fill_review_form(first, "Add Great Guard")
    post_answer(client, first, **fields)
    repeated_page = post_answer(client, first, **fields)
    stale_page = post_answer(
        client, repeated_page, **fields | {"review": repeated_page.context["key"]}
    )
    assert stale_page.context["verdict"].points.total == 67


def test_saving_keeps_the_questions(client):
    post_answer(client, post_list(client, text=write_json(PARTY_WITH_QUESTIONS)), save="")
    assert SavedParty.objects.get().party == PARTY_WITH_QUESTIONS


def test_setting_the_size_answers_the_question_about_it(client):
    size_question = Question(1, "60?", "Which size?", (Answer("60", (SetGame(size=60),)),))
    page = post_list(
        client, text=write_json(add_questions(PARTY_WITHOUT_QUESTIONS, [size_question]))
    )
    page = post_answer(client, page, size=40, play="rivalry", kind="party")
    assert page.context["party"] == replace(PARTY_WITHOUT_QUESTIONS, size=40)
    assert post_answer(client, page, size=0, play="rivalry", kind="party").status_code == 400


def test_a_guildsworn_party_moved_to_a_rivalry_roster_is_asked_for_its_faction(client):
    page = post_list(
        client, text=write_json(replace(PARTY_WITHOUT_QUESTIONS, play="guildsworn", faction=None))
    )
    page = post_answer(client, page, size=85, play="rivalry", kind="roster")
    assert (list_prompted_fields(page), page.context["party"].size) == (["faction"], 125)


def test_review_expires_after_one_day(client):
    path = post_list(client, text=write_json(PARTY_WITHOUT_QUESTIONS)).redirect_chain[0][0]
    row = StoredReview.objects.get()
    assert timedelta(hours=23) < row.expire_date - timezone.now() <= timedelta(days=1)
    StoredReview.objects.update(expire_date=timezone.now())
    page = client.get(path)
    assert (page.status_code, "out of date" in page.text) == (404, True)


def test_the_export_page_says_why_there_is_no_text(client):
    path = f"/parties/{save_party_for(client, PARTY_WITH_QUESTIONS).key}/export"
    pages = [client.get(path), client.get(f"{path}/csv")]
    assert [page.status_code for page in pages] == [200, 409]
    assert all("cannot carry the open questions" in page.text for page in pages)


@pytest.mark.slow
def test_link_page_and_pdfs_show_needs_checking(client, parse_input):
    path = build_code_path(PARTY_WITH_QUESTIONS)
    assert "Needs checking" in client.get(path).text
    sheet = client.get(f"{path}/sheet.pdf").content
    assert "NEEDS CHECKING" in extract_pdf_text(sheet) and "LEGAL" not in extract_pdf_text(sheet)
    assert parse_input(sheet).party == PARTY_WITH_QUESTIONS
    assert "needs checking" in extract_pdf_text(client.get(f"{path}/cards.pdf").content).lower()
