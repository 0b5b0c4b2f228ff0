"""The typed lists and tables in `samples/` parse to the party that their writer meant.

Each directory's `expected.json` is model-labelled. `must` is "read" (with no question), "ask" (at
worst through answers) or "refuse" (it has several players' lists).
"""

import json
from pathlib import Path

import pytest

from builder.lists.exceptions import MultipleListsError
from builder.lists.parsing import parse_list
from tests.support.official import load_catalogue_from_fixtures
from tests.support.sample_outcomes import is_reachable, matches_expected

SAMPLES = Path(__file__).parent / "samples"


def list_samples(requirement):
    return [
        pytest.param(index.parent / name, expected, id=f"{index.parent.name}/{name}")
        for index in (SAMPLES / "typed/expected.json", SAMPLES / "misread/expected.json")
        for name, expected in json.loads(index.read_bytes()).items()
        if expected["must"] == requirement
    ]


@pytest.fixture
def catalogue():
    return load_catalogue_from_fixtures("2026-08")


@pytest.mark.parametrize(("path", "expected"), list_samples("read"))
def test_plain_sample_parses_without_question(catalogue, path, expected):
    party = parse_list(path.read_bytes(), lambda _: catalogue).party
    assert party.questions == ()
    assert matches_expected(party, expected, catalogue)


@pytest.mark.parametrize(("path", "expected"), list_samples("ask"))
def test_irregular_sample_is_correct_or_has_answers_that_correct_it(catalogue, path, expected):
    party = parse_list(path.read_bytes(), lambda _: catalogue).party
    assert is_reachable(party, expected, catalogue)
    assert not any(question.answers[0].amendments for question in party.questions)


@pytest.mark.parametrize(("path", "expected"), list_samples("refuse"))
def test_sample_with_several_lists_is_rejected(catalogue, path, expected):
    with pytest.raises(MultipleListsError):
        parse_list(path.read_bytes(), lambda _: catalogue)
