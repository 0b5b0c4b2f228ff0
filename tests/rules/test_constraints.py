from dataclasses import replace

import pytest

from rules.constraints import NO_CONSTRAINTS, PartyConstraints, get_event_date, set_event_date
from rules.party import Answer, Question, SetGame
from rules.questions import add_questions, make_constraint_failure
from tests.support.parties import HELIAN, SOGA, list_finding_codes, make_leader, make_party

PARTY = make_party(SOGA, make_leader("clan-champion"), pool=["pouch"])
SIZE_QUESTION = Question(1, "60", "Is that the size?", (Answer("Yes", (SetGame(size=60),)),))


def test_no_constraints_leave_party_unchanged():
    party = add_questions(PARTY, [SIZE_QUESTION])
    assert NO_CONSTRAINTS.apply_to(party) == party


def test_setting_replaces_value_and_removes_only_its_own_questions():
    party = add_questions(PARTY, [SIZE_QUESTION])
    assert PartyConstraints(size=50).apply_to(party) == replace(PARTY, size=50)
    assert PartyConstraints(kind="roster").apply_to(party) == replace(party, kind="roster")


@pytest.mark.parametrize(
    ("play", "faction", "roster", "expected_faction"),
    [
        ("rivalry", None, None, ""),
        ("rivalry", None, make_party(HELIAN), ""),
        ("rivalry", SOGA, make_party(HELIAN), SOGA),
        ("guildsworn", None, make_party(HELIAN), None),
        (None, "", make_party(HELIAN), ""),
    ],
)
def test_roster_does_not_supply_a_missing_faction(play, faction, roster, expected_faction):
    constraints = PartyConstraints(play=play, roster=roster)
    assert constraints.apply_to(replace(PARTY, faction=faction)).faction == expected_faction


def test_only_an_event_removes_data_recorded_under_an_earlier_event():
    party = set_event_date(add_questions(PARTY, [make_constraint_failure("Banned.")]), "2026-09-01")
    assert PartyConstraints(is_from_event=True).apply_to(party) == PARTY
    resized_party = PartyConstraints(size=50).apply_to(party)
    assert (len(resized_party.questions), get_event_date(resized_party)) == (1, "2026-09-01")


def test_validation_uses_bans_and_roster_ruling(catalogue):
    roster = replace(PARTY, kind="roster")
    constraints = PartyConstraints(roster=roster, roster_ruling="accepted", banned=("pouch",))
    assert list_finding_codes(constraints.validate_party(PARTY, catalogue)) == ["banned"]
