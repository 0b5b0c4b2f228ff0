"""Every format either preserves open questions or rejects the party."""

import json
from dataclasses import replace
from random import Random

import pytest

from builder.catalogue.cache import get_catalogue
from builder.lists.answers import apply_posted_answer, list_question_prompts
from builder.lists.exceptions import ParseError, SerializationError
from builder.lists.formats.code import build_code_path, read_code
from builder.lists.formats.document import read_document, write_document
from builder.lists.formats.writers import WRITERS
from rules import Model, Question, validate
from rules import party as rules_party
from rules.checksum import compute_checksum
from rules.party import Answer, OutdatedAnswerError
from rules.questions import add_questions
from tests.support.open_questions import PARTY_WITH_QUESTIONS, PARTY_WITHOUT_QUESTIONS
from tests.support.parties import SOGA, list_finding_codes

pytestmark = pytest.mark.django_db
ALL_AMENDMENT_TYPES = (
    rules_party.AddModels((Model("onitaoshi", tag="new"),)),
    rules_party.SetCount("new", 2),
    rules_party.SetCount("new", 0),
    rules_party.SetProfile("1", "great-guard"),
    rules_party.SetChoices("1", ("air",)),
    rules_party.SetChoices("1", (), "elemental-lineage"),
    rules_party.SetMount("1", None, each=True),
    rules_party.SetLeader("1"),
    rules_party.AddUpgrade("1", "elemental-lineage", ("air",)),
    rules_party.AddUpgrade(None, "pouch"),
    rules_party.RemoveUpgrade(None, "pouch"),
    rules_party.SetGame(size=60, kind="party", faction=SOGA),
)


def test_each_question_is_an_error_and_leaves_the_checksum_alone(catalogue):
    assert validate(PARTY_WITHOUT_QUESTIONS, catalogue).status == "legal"
    for party in (PARTY_WITH_QUESTIONS, replace(PARTY_WITH_QUESTIONS, kind="roster")):
        verdict = validate(party, catalogue)
        assert list_finding_codes(verdict) == ["unconfirmed-reading"] * 2
        assert (verdict.legal, verdict.status) == (False, "needs-checking")
    assert compute_checksum(PARTY_WITH_QUESTIONS) == compute_checksum(PARTY_WITHOUT_QUESTIONS)


def test_a_party_without_questions_is_written_without_them_or_tags():
    document = write_document(PARTY_WITHOUT_QUESTIONS)
    assert "questions" not in document
    assert "tag" not in json.dumps(document)


@pytest.mark.parametrize("format", ["json", "code"])
def test_answers_still_work_after_a_round_trip(parse_input, catalogue, format):
    party = add_questions(
        PARTY_WITHOUT_QUESTIONS, [Question(3, "?", "Is it?", (Answer("Yes", ALL_AMENDMENT_TYPES),))]
    )
    parsed_party = parse_input(WRITERS[format].write(party, catalogue).encode()).party
    assert parsed_party == party
    answered_party, _ = apply_posted_answer(
        parsed_party, catalogue, list_question_prompts(parsed_party, catalogue)[0].buttons[0].value
    )
    assert (
        answered_party.size,
        answered_party.questions,
        answered_party.pool,
        len(answered_party.models),
    ) == (60, (), (), 2)
    assert (answered_party.models[1].profile, answered_party.models[1].leader) == (
        "great-guard",
        True,
    )


@pytest.mark.parametrize("format", ["text", "csv"])
def test_text_and_csv_reject_open_questions(catalogue, format):
    with pytest.raises(SerializationError, match="open questions"):
        WRITERS[format].write(PARTY_WITH_QUESTIONS, catalogue)


def test_third_party_question_round_trips_and_can_be_answered(catalogue):
    question = {"line": None, "text": "{x}", "message": "Eh", "answers": ["a"], "kind": 1}
    party = read_document(
        write_document(PARTY_WITHOUT_QUESTIONS) | {"questions": [question]}, get_catalogue
    )
    assert write_document(party)["questions"] == [question]
    assert validate(party, catalogue).errors[0].message == "The list says “{x}”. Eh."
    (button,) = list_question_prompts(party, catalogue)[0].buttons
    assert apply_posted_answer(party, catalogue, button.value)[0] == PARTY_WITHOUT_QUESTIONS


@pytest.mark.parametrize(
    ("question", "expected_error"),
    [
        ("why", r"questions\[0\]: must be an object"),
        ({"line": 1, "text": "a"}, r"questions\[0\].message: is missing"),
        ({"line": "1", "text": "a", "message": "b"}, "line: must be a whole number"),
        (
            {
                "text": "a",
                "message": "b",
                "offered_answers": [{"label": "c", "amendments": [{"do": "dance"}]}],
            },
            "needs a “do”",
        ),
    ],
)
def test_invalid_question_error_names_path(question, expected_error):
    with pytest.raises(ParseError, match=expected_error):
        read_document(
            write_document(PARTY_WITHOUT_QUESTIONS) | {"questions": [question]}, get_catalogue
        )


def list_button_values(party, catalogue):
    prompts = list_question_prompts(party, catalogue)
    return [button.value for prompt in prompts for button in prompt.buttons]


def test_button_values_do_not_depend_on_messages_or_labels(catalogue):
    translated_questions = tuple(
        replace(
            question,
            content="Vraiment ?",
            answers=tuple(replace(answer, content="Oui") for answer in question.answers),
        )
        for question in PARTY_WITH_QUESTIONS.questions
    )
    translated_party = replace(PARTY_WITH_QUESTIONS, questions=translated_questions)
    values = list_button_values(PARTY_WITH_QUESTIONS, catalogue)
    assert list_button_values(translated_party, catalogue) == values
    assert len(set(values)) == 4


@pytest.mark.parametrize("format", ["json", "code"])
def test_repeated_answer_does_not_close_another_question_about_the_same_line(
    parse_input, catalogue, format
):
    questions = [{"line": 2, "text": "a, b", "message": message} for message in ("A?", "B?")]
    party = read_document(
        write_document(PARTY_WITHOUT_QUESTIONS) | {"questions": questions}, get_catalogue
    )
    first_value, second_value = list_button_values(party, catalogue)
    party, _ = apply_posted_answer(party, catalogue, first_value)
    party = parse_input(WRITERS[format].write(party, catalogue).encode()).party
    assert [question.message for question in party.questions] == ["B?"]
    with pytest.raises(OutdatedAnswerError):
        apply_posted_answer(party, catalogue, first_value)
    assert apply_posted_answer(party, catalogue, second_value)[0].questions == ()


def test_button_value_of_release_1_1_still_answers_its_question(catalogue):
    add_charm_value = "aad50e253c583b06c635"
    party, _ = apply_posted_answer(PARTY_WITH_QUESTIONS, catalogue, add_charm_value)
    assert [purchase.upgrade for purchase in party.purchases] == ["lucky-charm"]
    assert [question.line for question in party.questions] == [4]


def test_answer_exceeding_document_limits_is_not_offered(catalogue):
    party = add_questions(
        PARTY_WITHOUT_QUESTIONS,
        [Question(1, "a", "b", (Answer("Lots", (rules_party.SetCount("1", 100),)),))],
    )
    labels = [button.label for button in list_question_prompts(party, catalogue)[0].buttons]
    assert labels == ["Keep the party as shown"]


def test_a_link_that_would_be_too_long_keeps_the_questions_without_their_answers():
    rng = Random(1)
    questions = [
        Question(line, "a", "b", (Answer(rng.randbytes(50).hex()),)) for line in range(1, 30)
    ]
    path = build_code_path(add_questions(PARTY_WITHOUT_QUESTIONS, questions), max_length=1000)
    assert len(path) <= 1000
    assert len(read_code(path.removeprefix("/l/"), get_catalogue).questions) == 29


def test_integral_float_is_accepted_as_integer():
    text = json.dumps(write_document(PARTY_WITHOUT_QUESTIONS) | {"size": 60.0, "version": 1.0})
    assert read_document(text, get_catalogue).size == 60
    with pytest.raises(ParseError, match="size: must be a whole number"):
        read_document(text.replace("60.0", "60.5"), get_catalogue)
