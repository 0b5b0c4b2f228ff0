from dataclasses import replace

import pytest

from builder.lists.limits import MAX_MODELS
from builder.reviews.prompts import resolve_prompts
from rules import Model, Question
from rules.constraints import NO_CONSTRAINTS, PartyConstraints
from rules.party import AddModels, Answer
from rules.questions import add_questions, make_constraint_failure
from tests.support.open_questions import PARTY_WITH_QUESTIONS, PARTY_WITHOUT_QUESTIONS
from tests.support.parties import SAND, SOGA, make_leader, make_party


@pytest.fixture
def resolve(catalogue):
    def resolve_party(party, form_data=(), constraints=NO_CONSTRAINTS, **options):
        return resolve_prompts(party, catalogue, constraints, dict(form_data), **options)

    return resolve_party


def test_answer_that_changes_nothing_is_first_and_is_applied_only_for_display(resolve):
    resolution = resolve(PARTY_WITH_QUESTIONS, use_defaults=True)
    first_options = [prompt.options[0] for prompt in resolution.prompts]
    assert [option.label for option in first_options] == ["Leave it out", "Not bought"]
    assert resolution.party == PARTY_WITHOUT_QUESTIONS
    assert resolve(PARTY_WITH_QUESTIONS).party == PARTY_WITH_QUESTIONS


def test_constraint_failure_is_not_dismissed_by_default(resolve):
    party = add_questions(PARTY_WITHOUT_QUESTIONS, [make_constraint_failure("Banned.")])
    assert resolve(party, use_defaults=True).party == party


def test_answer_that_adds_a_model_raises_a_prompt_for_its_choice(resolve):
    answer = Answer("Add", (AddModels((Model("djinnborn-marzban"),)),))
    party = add_questions(make_party(SAND), [Question(1, "Marz", "Is it in?", (answer,))])
    (question,) = resolve(party).prompts
    form_data = {question.field_name: question.options[0].value, "shown": question.field_name}
    resolution = resolve(party, form_data)
    assert resolution.has_unseen_prompts
    _, leader, choice = resolution.prompts
    form_data |= {"leader": leader.options[0].value, choice.field_name: "elder"}
    assert resolve(party, form_data).party.models == (
        make_leader("djinnborn-marzban", choices=("elder",)),
    )


def test_leader_answer_follows_its_model_when_another_is_removed(resolve):
    party = make_party(SOGA, "great-guard", "onitaoshi", "clan-champion")
    form_data = {"leader": "1", "corrections": "remove:0 copy:2", "add": "add:bushi-attendant"}
    assert resolve(party, form_data).party == make_party(
        SOGA, make_leader("onitaoshi"), "clan-champion", "clan-champion", "bushi-attendant"
    )
    assert resolve(party, {"corrections": "remove:0", "reset": ""}).party == party


@pytest.mark.parametrize("correction", ["remove:100", "copy:", "add:nobody", "copy:0", "x"])
def test_invalid_or_excessive_correction_is_ignored(resolve, correction):
    party = make_party(SOGA, *["onitaoshi"] * MAX_MODELS)
    assert resolve(party, {"correct": correction}).party == party


def test_guildsworn_is_not_offered_at_a_rivalry_event(resolve):
    party = replace(PARTY_WITHOUT_QUESTIONS, faction="")
    (prompt,) = resolve(party, constraints=PartyConstraints(play="rivalry")).prompts
    assert [option.value for option in prompt.options] == [SOGA]


def test_missing_leader_element_and_misspelt_name_have_defaults(resolve):
    party = make_party(SAND, "Faris Outride", "djinnborn-marzban")
    leader, marzban = resolve(party, use_defaults=True).party.models
    assert (leader, len(marzban.choices)) == (make_leader("faris-outrider"), 1)
    assert resolve(party).party == party


def test_name_without_candidates_is_not_left_out_by_default(resolve):
    party = make_party(SOGA, make_leader("great-guard"), "Zzyzx")
    assert resolve(party, use_defaults=True).party == party
