"""No smaller repair keeps as many models. The brute force tries every change."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from rules import Model, Purchase, validate
from rules.advice import advise
from tests.support.parties import make_party
from tests.support.small_catalogues import CATALOGUE_SUBSETS, make_small_catalogue

MAX_DEPTH = 3


def replace_model(initial_party, index, *models):
    return replace(
        initial_party,
        models=(*initial_party.models[:index], *models, *initial_party.models[index + 1 :]),
    )


def remove_at(purchases, index):
    return (*purchases[:index], *purchases[index + 1 :])


def iter_single_changes(initial_party, catalogue):
    recruits = [
        candidate.id for candidate in catalogue.profiles.values() if candidate.kind == "model"
    ]
    detached_purchases = [
        (replace(initial_party, pool=remove_at(initial_party.pool, i)), purchase)
        for i, purchase in enumerate(initial_party.pool)
    ]
    for profile in recruits:
        yield replace_model(
            initial_party,
            len(initial_party.models),
            Model(profile, leader=not initial_party.models),
        )
    for index, model in enumerate(initial_party.models):
        yield replace_model(initial_party, index)
        yield replace_model(initial_party, index, replace(model, mount=None))
        marked = (
            replace(candidate, leader=i == index)
            for i, candidate in enumerate(initial_party.models)
        )
        yield replace(initial_party, models=tuple(marked))
        for profile in set(recruits) - {model.profile}:
            for is_leader in {model.leader, False}:
                yield replace_model(initial_party, index, Model(profile, leader=is_leader))
        for i, purchase in enumerate(model.upgrades):
            detached_purchases.append(
                (
                    replace_model(
                        initial_party, index, replace(model, upgrades=remove_at(model.upgrades, i))
                    ),
                    purchase,
                )
            )
    for rest, purchase in detached_purchases:
        yield rest
        for index, model in enumerate(rest.models):
            yield replace_model(rest, index, replace(model, upgrades=(*model.upgrades, purchase)))


def count_retained_models(initial_party, repaired):
    """Count by nickname, so that a replacement is never mistaken for a dropped model."""
    before, after = ({(m.nickname, m.profile) for m in p.models} for p in (initial_party, repaired))
    return len(before & after)


def has_legal_structure(party, catalogue):
    """Return whether `party` has one Leader and at most `max_models`, as a legal party must.

    This rejects most candidates much faster than `validate` does.
    """
    leader_count = sum(model.leader for model in party.models)
    return leader_count == 1 and len(party.models) <= catalogue.edition.max_models


def find_smallest_repair(initial_party, catalogue):
    """Return the fewest changes, then the most retained models, then the highest total."""
    level = [initial_party]
    for depth in range(1, MAX_DEPTH + 1):
        reached = (
            candidate for before in level for candidate in iter_single_changes(before, catalogue)
        )
        if depth == MAX_DEPTH:  # At a lower depth, the next change may correct the structure.
            reached = (party for party in reached if has_legal_structure(party, catalogue))
        level = {(frozenset(Counter(p.models).items()), p.pool): p for p in reached}.values()
        verdicts = ((candidate, validate(candidate, catalogue)) for candidate in level)
        if legal := [
            (count_retained_models(initial_party, candidate), v.points.total)
            for candidate, v in verdicts
            if v.legal
        ]:
            return depth, *max(legal)
    return None, None, None


def make_random_party(faction, catalogue, generator):
    upgrades = [Purchase(candidate) for candidate in catalogue.upgrades]
    models = [
        Model(
            generator.choice(list(catalogue.profiles)),
            mount="lupus-rex"
            if "lupus-rex" in catalogue.profiles and generator.random() < 0.2
            else None,
            nickname=str(index),
            leader=generator.random() < (0.1 if index else 0.8),
            upgrades=tuple(generator.choices(upgrades, k=generator.choice([0, 0, 0, 1, 1, 2]))),
        )
        for index in range(generator.randint(1, 4))
    ]
    pool = tuple(generator.choices(upgrades, k=generator.choice([0, 0, 1])))
    return replace(make_party(faction, *models, size=generator.randint(35, 85)), pool=pool)


@pytest.mark.parametrize("name", CATALOGUE_SUBSETS)
@pytest.mark.slow
def test_best_repair_is_optimal_or_retains_more_models(catalogue, name):
    faction, small_catalogue = make_small_catalogue(catalogue, name)
    generator, depths = random.Random(name), Counter()
    while depths.total() < 20:
        initial_party = make_random_party(faction, small_catalogue, generator)
        verdict = validate(initial_party, small_catalogue)
        if verdict.legal:
            continue
        advice = advise(initial_party, small_catalogue, steps=10**8)
        depth, models, total = find_smallest_repair(initial_party, small_catalogue)
        depths[depth] += 1
        best = advice.suggestions[0]
        assert all(
            validate(candidate.party, small_catalogue).legal for candidate in advice.suggestions
        )
        # Keeping a mount has priority over keeping points.
        mounted = any(model.mount for model in initial_party.models)
        # Only the model-preserving search, which has its own budget, may have ended early.
        assert not advice.bound_reached or initial_party.purchases or mounted
        if depth is None:
            assert len(best.changes) > MAX_DEPTH or "same upgrades" in best.summary, initial_party
            continue
        assert count_retained_models(initial_party, best.party) >= models + (
            len(best.changes) > depth
        ), initial_party
        if len(best.changes) == depth and not mounted:
            assert best.total >= min(total, verdict.points.total), initial_party
    assert {1, 2, 3} <= depths.keys()
