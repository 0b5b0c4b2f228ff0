"""Properties that hold for every party."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from rules import validate
from rules.checksum import compute_checksum
from rules.mustering.muster import list_party_summons
from rules.rulebook import RULES
from tests.support.random_parties import make_random_party


@pytest.fixture
def parties(catalogue):
    generator = random.Random(1)
    return [make_random_party(catalogue, generator) for _ in range(500)]


def test_order_never_matters(catalogue, parties):
    generator = random.Random(2)

    def shuffle_items(items):
        return tuple(generator.sample(items, len(items)))

    def summarize_verdict(party):
        verdict = validate(party, catalogue)
        mustered_models = Counter(
            (
                line.total,
                mustered
                and (
                    mustered.profile,
                    *mustered.stats.values(),
                    mustered.abilities,
                    mustered.items,
                ),
            )
            for line, mustered in zip(verdict.points.lines, verdict.models, strict=True)
        )
        return (
            sorted(f.message for f in verdict.findings),
            verdict.points.total,
            mustered_models,
            compute_checksum(party),
        )

    for party in parties:
        models = shuffle_items(
            [replace(model, upgrades=shuffle_items(model.upgrades)) for model in party.models]
        )
        assert summarize_verdict(
            replace(party, models=models, pool=shuffle_items(party.pool))
        ) == summarize_verdict(party)


def test_validate_never_raises(catalogue, parties):
    seen = set()
    for party, roster in zip(parties, reversed(parties), strict=True):
        list_party_summons(party, catalogue)
        for finding in validate(party, catalogue, roster=roster, banned=["pouch", ""]).findings:
            assert finding.message.endswith((".", "?", ")"))
            assert finding.model is None or 0 <= finding.model < len(party.models)
            seen.add(finding.code)
    assert seen == RULES.keys() - {"unconfirmed-reading", "constraint-failure"}


def test_lines_add_up_to_the_total(catalogue, parties):
    for party in parties:
        breakdown = validate(party, catalogue).points
        for line in breakdown.lines:
            assert line.total == line.base + line.mount + sum(u.paid for u in line.upgrades)
        assert breakdown.total == sum(line.total for line in breakdown.lines) + sum(
            u.paid for u in breakdown.pool
        )
        assert breakdown.models == sum(line.base + line.mount for line in breakdown.lines)
