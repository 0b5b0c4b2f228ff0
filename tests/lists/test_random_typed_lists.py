"""No random list validates as a different party, and simple lists rarely produce a question."""

from random import Random

import pytest

from builder.lists.parsing import parse_list
from rules import validate
from tests.support.typed_lists import TypedListGenerator, make_party_key

LIST_COUNT = 150


def iter_parsed_lists(catalogue, style):
    for seed in range(LIST_COUNT):
        typist = TypedListGenerator(Random(seed), catalogue)
        text = style(typist)
        yield text, typist.party, parse_list(text, lambda _: catalogue).party


def is_fully_parsed(party, catalogue):
    """Return whether `party` has no finding that is caused by parsing."""
    parse_finding_codes = (
        "unconfirmed-reading",
        "unknown-profile",
        "unknown-upgrade",
        "unknown-faction",
    )
    return not any(
        finding.code in parse_finding_codes for finding in validate(party, catalogue).findings
    )


@pytest.mark.parametrize(
    "style", [TypedListGenerator.generate_ambiguous_text, TypedListGenerator.generate_noisy_text]
)
def test_no_list_validates_as_different_party(catalogue, style):
    misread = [
        text
        for text, expected, actual in iter_parsed_lists(catalogue, style)
        if is_fully_parsed(actual, catalogue) and make_party_key(actual) != make_party_key(expected)
    ]
    assert misread == []


def test_simple_lists_parse_correctly_and_rarely_produce_questions(catalogue):
    results = list(iter_parsed_lists(catalogue, TypedListGenerator.generate_plain_text))
    texts_with_questions = [
        text for text, _, actual in results if not is_fully_parsed(actual, catalogue)
    ]
    misread = [
        text
        for text, expected, actual in results
        if make_party_key(actual) != make_party_key(expected)
    ]
    assert set(misread) <= set(texts_with_questions)
    assert len(texts_with_questions) <= 0.02 * LIST_COUNT, texts_with_questions
