"""Compare a parsed party with a row of a sample directory's `expected.json`."""

from dataclasses import replace

from rules import validate
from rules.questions import get_available_answers, resolve_question


def describe_outcome(party, catalogue):
    verdict = validate(replace(party, questions=()), catalogue)
    return {
        "total": verdict.points.total,
        "size": party.size,
        "errors": sorted({finding.code for finding in verdict.errors}),
        "leader": next((model.profile for model in party.models if model.leader), None),
    }


def matches_expected(party, expected, catalogue):
    expected = expected | {"errors": sorted(set(expected["errors"]))}
    outcome = describe_outcome(party, catalogue)
    return all(expected.get(key, value) == value for key, value in outcome.items())


def is_reachable(party, expected, catalogue, max_depth=4):
    """Return whether answers to the first `max_depth` questions of `party` give `expected`."""
    if matches_expected(party, expected, catalogue):
        return True
    return any(
        is_reachable(
            resolve_question(party, question.id, index), expected, catalogue, max_depth - 1
        )
        for question in party.questions[: min(1, max_depth)]
        for index in get_available_answers(party, question)
    )
