"""A stored party keeps its questions, their answers and its Quests."""

import pytest

from builder.parties.links import parse_any_list
from rules import validate
from rules.questions import get_available_answers, resolve_question
from tests.releases import snapshots


@pytest.mark.parametrize("release", snapshots.SINCE_1_1, ids=lambda directory: directory.name)
@pytest.mark.parametrize("suffix", ["json", "code"])
def test_a_question_can_still_be_answered(release, suffix, catalogue):
    party = parse_any_list((release / f"unsure.{suffix}").read_bytes()).party
    (question,) = party.questions
    assert (question.line, party.quests) == (3, snapshots.QUESTS)
    assert validate(party, catalogue).status == "needs-checking"
    answers = (
        resolve_question(party, question.id, number)
        for number in get_available_answers(party, question)
    )
    assert {validate(answered_party, catalogue).points.total for answered_party in answers} == {
        15,
        15 + 18,
    }
