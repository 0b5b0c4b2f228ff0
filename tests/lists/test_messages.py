"""Notes, questions and answers are codes with parameters, and become text only on output."""

import pickle
from dataclasses import replace

import pytest

from builder.catalogue.cache import get_catalogue
from builder.lists.formats.code import build_code_path, read_code
from builder.lists.formats.document import read_document, write_document
from builder.lists.messages import TEMPLATES, make_message
from builder.lists.presenters import serialize_notes
from rules import Question, validate
from rules.party import Answer
from rules.questions import MAX_ANSWER_LABEL_LENGTH, add_questions
from tests.support.open_questions import PARTY_WITHOUT_QUESTIONS

pytestmark = pytest.mark.django_db
BEARER_QUESTION = Question(
    2, "pouch", make_message("which-bearer", upgrade="Pouch"), (Answer(make_message("leave-out")),)
)
PARTY = add_questions(PARTY_WITHOUT_QUESTIONS, [BEARER_QUESTION])


def read_questions(*questions):
    document = write_document(PARTY_WITHOUT_QUESTIONS) | {"questions": list(questions)}
    return read_document(document, get_catalogue)


def test_document_has_text_code_and_params():
    (question,) = write_document(PARTY)["questions"]
    assert question == {
        "line": 2,
        "text": "pouch",
        "message": "Who has Pouch?",
        "code": "which-bearer",
        "params": {"upgrade": "Pouch"},
        "offered_answers": [
            {"label": "Leave it out", "code": "leave-out", "params": {}, "amendments": []}
        ],
    }
    assert read_questions(question) == pickle.loads(pickle.dumps(PARTY)) == PARTY


def test_reworded_template_changes_only_the_text_of_a_stored_question(catalogue, monkeypatch):
    document = write_document(PARTY)
    monkeypatch.setitem(TEMPLATES, "which-bearer", "Qui a {upgrade} ?")
    party = read_document(document, get_catalogue)
    assert party == add_questions(party, [BEARER_QUESTION]) == PARTY
    assert validate(party, catalogue).errors[0].message.endswith("Qui a Pouch ?")


@pytest.mark.parametrize(
    "fields",
    [
        {"code": "from-another-tool", "params": {}},
        {"code": ["which-bearer"], "params": 5},
        {"code": None},
        {"code": "which-bearer", "params": {}},
        {"code": "which-bearer", "params": {"upgrade": [1]}},
        {"code": "which-bearer", "params": {"upgrade": {"code": "which-bearer"}}},
        {"code": "which-bearer", "params": {"upgrade": "x" * 6000}},
    ],
)
def test_question_with_unusable_code_keeps_its_text_and_keys(fields):
    question = {"line": 1, "text": "a", "message": "Is {it}?", **fields}
    party = read_questions(question)
    assert party.questions[0].message == "Is {it}?"
    assert write_document(party)["questions"] == [question]


def test_truncated_label_keeps_its_code():
    answer = Answer(make_message("row-has-upgrade", upgrade="x" * 999))
    party = add_questions(PARTY_WITHOUT_QUESTIONS, [replace(BEARER_QUESTION, answers=(answer,))])
    (answer,) = party.questions[0].answers
    assert (answer.content.code, len(answer.label)) == ("row-has-upgrade", MAX_ANSWER_LABEL_LENGTH)


def test_link_that_is_too_long_loses_its_codes_before_its_answers():
    path = build_code_path(PARTY, max_length=len(build_code_path(PARTY)) - 1)
    (question,) = read_code(path.removeprefix("/l/"), get_catalogue).questions
    assert (question.content, question.answers) == ("Who has Pouch?", (Answer("Leave it out"),))


def test_serialized_note_has_text_code_and_params(parse_input):
    note = serialize_notes(parse_input(b"Helian League\n0x Flameshaper\nCitadel Guard"))[0]
    assert note["message"] == "Flameshaper was left out, as its quantity is 0."
    assert (note["code"], note["params"]) == ("skipped-zero-quantity", {"name": "Flameshaper"})
