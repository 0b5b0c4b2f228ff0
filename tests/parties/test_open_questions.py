"""Open questions in the editor."""

from dataclasses import replace

from builder.lists.answers import list_question_prompts
from builder.parties.constraints import NamedConstraints
from builder.parties.selectors import summarize_party
from rules import Question, validate
from rules.party import Answer, SetGame
from rules.questions import add_questions, make_constraint_failure
from tests.support.open_questions import PARTY_WITH_QUESTIONS, PARTY_WITHOUT_QUESTIONS

GAME_SIZE_QUESTION = Question(
    1, "60?", "Which game?", (Answer("Small", (SetGame(60, "guildsworn"),)),)
)


def get_answer_actions(tab):
    questions = list_question_prompts(tab.party, tab.saved_party.catalogue)
    return {button.label: f"answer {button.value}" for item in questions for button in item.buttons}


def test_party_needs_checking_until_last_answer_and_answer_can_be_undone(open_editor):
    tab = open_editor(PARTY_WITH_QUESTIONS)
    answer_actions = get_answer_actions(tab)
    page = tab.apply_action(answer_actions["Leave it out"])
    assert "Needs checking" in page and f'value="{answer_actions["Add Lucky Charm"]}"' in page
    assert "Needs checking" not in tab.apply_action(answer_actions["Add Lucky Charm"])
    assert (tab.saved_party.verdict.legal, tab.saved_party.verdict.points.total) == (True, 47)
    tab.apply_action("undo")
    tab.apply_action(answer_actions["Add Lucky Charm"])
    assert tab.saved_party.verdict.points.total == 47


def test_an_answer_follows_its_model(open_editor):
    tab = open_editor(PARTY_WITH_QUESTIONS)
    action = get_answer_actions(tab)["Add Lucky Charm"]
    tab.apply_action("add bushi-attendant")
    tab.apply_action(f"remove {tab.keys[0]}")
    tab.apply_action(action)
    assert [(m.profile, len(m.upgrades)) for m in tab.party.models] == [
        ("onitaoshi", 1),
        ("bushi-attendant", 0),
    ]


def test_answers_outdated_by_edits_are_rejected(open_editor):
    tab = open_editor(PARTY_WITH_QUESTIONS)
    answer_actions = get_answer_actions(tab)
    tab.apply_action("add great-guard")
    tab.apply_action(f"remove {tab.keys[1]}")
    assert list(get_answer_actions(tab)) == ["Keep the party as shown", "Not bought"]
    for label in ("Add Great Guard", "Add Lucky Charm"):
        assert "no longer fits" in tab.send_and_get_error(answer_actions[label])
    assert len(tab.party.questions) == 2


def test_a_second_device_cannot_answer_again(open_editor):
    tab = open_editor(PARTY_WITH_QUESTIONS)
    other, action = tab.open_other_tab(), get_answer_actions(tab)["Add Great Guard"]
    tab.apply_action(action)
    assert "has been answered" in other.send_and_get_error(action)
    assert tab.profiles.count("great-guard") == 1


def test_answer_does_not_change_constrained_settings(open_editor):
    unconstrained_tab = open_editor(add_questions(PARTY_WITHOUT_QUESTIONS, [GAME_SIZE_QUESTION]))
    constrained_tab = open_editor(
        add_questions(PARTY_WITHOUT_QUESTIONS, [GAME_SIZE_QUESTION]),
        NamedConstraints(name="Cup"),
    )
    for tab in (unconstrained_tab, constrained_tab):
        tab.apply_action(get_answer_actions(tab)["Small"])
    assert unconstrained_tab.party == replace(
        PARTY_WITHOUT_QUESTIONS, size=60, play="guildsworn", faction=None
    )
    assert constrained_tab.party == PARTY_WITHOUT_QUESTIONS


def test_summary_of_a_party_keeps_its_constraint_failure(catalogue):
    party = add_questions(PARTY_WITHOUT_QUESTIONS, [make_constraint_failure("It is banned.")])
    verdict = validate(summarize_party(party), catalogue)
    assert [finding.code for finding in verdict.errors] == ["constraint-failure"]
