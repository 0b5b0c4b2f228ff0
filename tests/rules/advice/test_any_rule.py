"""Advice satisfies every validation rule, including one that the search does not know."""

from dataclasses import replace

import pytest

from builder.parties.presenters import advice as advice_presenters
from rules import Finding, validate, validation
from rules.advice import advise
from rules.constraints import PartyConstraints
from rules.party import Question
from rules.rulebook import RULES
from tests.rules.test_errors import BOUNDARY_CASES
from tests.support.parties import GOBLINS, HELIAN, ONI, SOGA, make_leader, make_model, make_party

BUSHI = "bushi-attendant"
TWO_MODEL_PARTY = make_party(SOGA, make_leader(BUSHI), "clan-champion")
INVALID_CASES = [
    *((code, invalid_party, {}) for code, _, invalid_party in BOUNDARY_CASES),
    ("banned", TWO_MODEL_PARTY, {"banned": ["clan-champion"]}),
    ("not-in-roster", TWO_MODEL_PARTY, {"roster": make_party(SOGA, BUSHI, kind="roster")}),
]
ERRORS = [code for code, rule in RULES.items() if rule.severity == "error"]
# No change to the party's models or upgrades removes these.
UNREPAIRABLE = ("unconfirmed-reading", "constraint-failure", "roster-not-legal")


@pytest.mark.parametrize("code", [code for code in ERRORS if code not in UNREPAIRABLE])
def test_each_error_has_a_repair(catalogue, code):
    verdicts = [
        validate(suggestion.party, catalogue, **options)
        for error_code, invalid_party, options in INVALID_CASES
        if error_code == code
        for suggestion in advise(invalid_party, catalogue, PartyConstraints(**options)).suggestions
    ]
    assert verdicts and all(verdict.legal for verdict in verdicts)


def test_open_question_suppresses_suggestions(catalogue):
    questioned_party = replace(
        TWO_MODEL_PARTY, questions=(Question(line=2, text="champ", content="Who is this?"),)
    )
    advice = advise(questioned_party, catalogue)
    assert (advice.suggestions, advice.questions_first) == ((), True)
    assert advice_presenters.get_advice_heading(advice, 0, "RP") == "The questions come first"


def check_max_three_models(context):
    if len(context.party.models) > 3:
        yield Finding("trial")


def check_leader_has_no_upgrades(context):
    for index, entry in enumerate(context.party.models):
        if entry.leader and entry.upgrades:
            yield Finding("trial", index)


@pytest.fixture
def add_rule(monkeypatch):
    def add_check(check):
        monkeypatch.setitem(RULES, "trial", RULES["empty-party"])
        for name in ("PARTY_ERROR_CHECKS", "PARTY_CHECKS"):
            monkeypatch.setattr(validation, name, (*getattr(validation, name), check))

    return add_check


@pytest.mark.parametrize("check", [check_max_three_models, check_leader_has_no_upgrades])
@pytest.mark.parametrize(
    "initial_party",
    [
        make_party(HELIAN),
        make_party(GOBLINS),
        make_party(ONI),
        TWO_MODEL_PARTY,
        make_party(SOGA, make_leader(BUSHI), BUSHI, BUSHI),
    ],
)
def test_fills_satisfy_unknown_rule(catalogue, add_rule, check, initial_party):
    add_rule(check)
    suggestions = advise(initial_party, catalogue).suggestions
    assert suggestions
    for suggestion in suggestions:
        assert validate(suggestion.party, catalogue).legal


@pytest.mark.parametrize("count", [4, 5, 8])
def test_repair_of_unknown_rule_drops_fewest_models(catalogue, add_rule, count):
    add_rule(check_max_three_models)
    large_party = make_party(
        GOBLINS, make_leader("goblin-skirmishers"), *["goblin-brawlers"] * (count - 1)
    )
    suggestions = advise(large_party, catalogue).suggestions
    assert suggestions
    for suggestion in suggestions:
        assert (len(suggestion.party.models), len(suggestion.changes)) == (3, count - 3)


def test_repair_of_unknown_model_rule_keeps_total(catalogue, add_rule):
    add_rule(check_leader_has_no_upgrades)
    invalid_party = make_party(SOGA, make_leader(BUSHI, "first-aid"), make_model("clan-champion"))
    best = advise(invalid_party, catalogue).suggestions[0]
    assert (len(best.changes), best.total) == (1, validate(invalid_party, catalogue).points.total)
