from dataclasses import replace
from itertools import permutations

import pytest

from rules import Model, Party, Purchase, Question
from rules.amendments import apply_amendment
from rules.party import (
    AddModels,
    AddUpgrade,
    Answer,
    OutdatedAnswerError,
    RemoveUpgrade,
    SetChoices,
    SetCount,
    SetGame,
    SetLeader,
    SetMount,
    SetProfile,
)
from rules.questions import (
    KEEP_PARTY_ANSWER,
    add_questions,
    get_available_answers,
    remove_resolved_questions,
    resolve_question,
    withdraw_redundant_answers,
)

CHIEF, GUARD = Model("chief", leader=True, tag="a"), Model("guard", tag="b")
PARTY = Party(edition="e", size=85, faction="f", models=(CHIEF, GUARD, GUARD))
POUCHED = replace(GUARD, upgrades=(Purchase("pouch"),))


def make_question(line, *amendments):
    return Question(line, "text", "Is it so?", (Answer("Yes", amendments),))


@pytest.mark.parametrize(
    ("amendments", "models"),
    [
        ([AddModels((Model("fox"),))], [CHIEF, GUARD, GUARD, Model("fox")]),
        ([SetCount("a", 2)], [CHIEF, Model("chief"), GUARD, GUARD]),
        ([SetCount("b", 1)], [CHIEF, GUARD]),
        ([SetCount("b", 0)], [CHIEF]),
        ([SetProfile("b", "fox")], [CHIEF, Model("fox"), Model("fox")]),
        ([SetChoices("b", ("air",))], [CHIEF, *[Model("guard", choices=("air",))] * 2]),
        (
            [AddUpgrade("b", "pouch"), SetChoices("b", ("air",), "pouch")],
            [CHIEF, Model("guard", upgrades=(Purchase("pouch", ("air",)),)), GUARD],
        ),
        ([SetMount("b", "wolf")], [CHIEF, Model("guard", "wolf"), GUARD]),
        ([SetMount("b", "wolf", each=True)], [CHIEF, *[Model("guard", "wolf")] * 2]),
        ([SetLeader("b")], [Model("chief"), Model("guard", leader=True), GUARD]),
        ([AddUpgrade("b", "pouch")], [CHIEF, POUCHED, GUARD]),
        ([AddUpgrade("b", "pouch")] * 2, [CHIEF, POUCHED, POUCHED]),
        (
            [AddUpgrade("b", "pouch", each=True), RemoveUpgrade("b", "pouch")],
            [CHIEF, POUCHED, GUARD],
        ),
    ],
)
def test_an_answer_amends_the_party_and_closes_its_question(amendments, models):
    question = make_question(2, *amendments)
    assert resolve_question(add_questions(PARTY, [question]), question.id, 0) == replace(
        PARTY, models=tuple(models)
    )


def test_guildsworn_has_no_faction_and_a_faction_means_rivalry():
    guildsworn_party = apply_amendment(PARTY, SetGame(size=60, play="guildsworn"))
    assert (guildsworn_party.size, guildsworn_party.play, guildsworn_party.faction) == (
        60,
        "guildsworn",
        None,
    )
    assert apply_amendment(guildsworn_party, SetGame(faction="f", size=85)) == PARTY


def test_the_order_of_answering_does_not_matter():
    questions = [
        make_question(1, SetCount("a", 0)),
        make_question(2, SetCount("b", 3)),
        make_question(3, AddUpgrade("b", "pouch", each=True)),
    ]
    for order in permutations(questions):
        party = add_questions(PARTY, questions)
        for question in order:
            party = resolve_question(party, question.id, 0)
        assert party == replace(PARTY, models=(POUCHED,) * 3)


def test_answer_about_removed_model_is_unavailable():
    question = make_question(2, AddUpgrade("b", "pouch"))
    party = replace(add_questions(PARTY, [question]), models=(CHIEF, Model("guard")))
    assert get_available_answers(party, question) == {1: KEEP_PARTY_ANSWER}
    with pytest.raises(OutdatedAnswerError):
        resolve_question(party, question.id, 0)


def test_a_question_is_answered_only_once():
    question = make_question(2, AddModels((GUARD,)))
    answered_party = resolve_question(add_questions(PARTY, [question]), question.id, 0)
    with pytest.raises(OutdatedAnswerError):
        resolve_question(answered_party, question.id, 0)


def test_a_question_with_no_answers_can_be_closed():
    question = Question(None, "???", "What is this?")
    assert resolve_question(add_questions(PARTY, [question]), question.id, 0) == PARTY


def test_questions_past_the_limit_become_one():
    questions = add_questions(
        PARTY, [Question(line, "x" * 999, "What?") for line in range(100, 0, -1)]
    ).questions
    assert [question.line for question in questions] == list(range(1, 41))
    assert "61 more" in questions[-1].message
    assert len(questions[0].text) == 300


def test_answer_that_repeats_an_edit_is_withdrawn():
    party = add_questions(
        PARTY,
        [make_question(1, AddModels((Model("fox"),))), make_question(2, AddUpgrade("b", "pouch"))],
    )
    edited = withdraw_redundant_answers(party, replace(party, models=(*party.models, Model("fox"))))
    assert [len(question.answers) for question in edited.questions] == [0, 1]


def test_question_is_removed_only_if_all_its_fields_are_resolved():
    questions = [
        make_question(1, SetGame(size=60)),
        make_question(2, SetGame(size=60, faction="g")),
        make_question(3, SetGame(size=60), SetCount("b", 1)),
        make_question(4),
        make_question(5, SetGame()),
    ]
    remaining_questions = remove_resolved_questions(
        add_questions(PARTY, questions), ["size"]
    ).questions
    assert [question.line for question in remaining_questions] == [2, 3, 4, 5]
