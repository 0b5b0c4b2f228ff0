"""Fills have the highest possible total, compared with a brute force over `validate`."""

from dataclasses import replace
from itertools import combinations, combinations_with_replacement, product

import pytest

from rules import Model, Purchase, validate
from rules.advice import advise
from rules.advice.benefits import assess_upgrade
from rules.mustering.muster import make_loadout
from tests.support.parties import make_party
from tests.support.small_catalogues import CATALOGUE_SUBSETS, make_small_catalogue

UNLIMITED_STEPS = 10**8
SLOT_UPGRADES = {"pouch", "journeyman-adventurer"}


def is_acceptable(verdict):
    return all(finding.code == "authority-excluded" for finding in verdict.findings)


def is_legal_alone(model, catalogue):
    findings = validate(make_party(None, model, size=999), catalogue).findings
    return all(finding.code in ("no-leader", "needs-companion") for finding in findings)


def is_worth_buying(model, catalogue):
    """Return whether each upgrade of `model` has a benefit, and any added slots are needed."""
    loadout = make_loadout(model, False).remove_upgrades()
    upgrades = [catalogue.upgrades[purchase.upgrade] for purchase in model.upgrades]
    others = tuple(Purchase(upgrade.id) for upgrade in upgrades if upgrade.id not in SLOT_UPGRADES)
    if others != model.upgrades and is_legal_alone(replace(model, upgrades=others), catalogue):
        return False
    return all(assess_upgrade(loadout, upgrade, (), catalogue) for upgrade in upgrades)


def iter_equipped_variants(model, catalogue):
    """Yield `model` with each mount and set of further upgrades that is legal on it alone."""
    mounts = {model.mount, catalogue.profiles[model.profile].mount}
    for count, mount in product(range(len(catalogue.upgrades) + 1), mounts):
        for ids in combinations(catalogue.upgrades, count):
            candidate = replace(model, mount=mount, upgrades=(*model.upgrades, *map(Purchase, ids)))
            if is_legal_alone(candidate, catalogue) and is_worth_buying(candidate, catalogue):
                yield candidate


def list_reachable_totals(initial_party, catalogue):
    recruits = [
        Model(candidate.id)
        for candidate in catalogue.profiles.values()
        if candidate.kind == "model"
    ]
    followers = [
        candidate for model in recruits for candidate in iter_equipped_variants(model, catalogue)
    ]
    leaders = initial_party.models or [replace(model, leader=True) for model in recruits]
    totals = set()
    for first in (
        candidate for model in leaders for candidate in iter_equipped_variants(model, catalogue)
    ):
        for count in range(catalogue.edition.max_models):
            for rest in combinations_with_replacement(followers, count):
                verdict = validate(
                    replace(initial_party, models=(first, *rest), size=999), catalogue
                )
                if is_acceptable(verdict):
                    totals.add(verdict.points.total)
    return totals


@pytest.mark.parametrize("name", CATALOGUE_SUBSETS)
@pytest.mark.parametrize("is_empty", [False, True])
def test_the_first_fill_is_the_fullest_at_every_game_size(catalogue, name, is_empty):
    faction, small_catalogue = make_small_catalogue(
        catalogue, name, max_models=2 if is_empty else 3
    )
    if name in ("oni", "guildsworn"):  # Most of their upgrades are of no use to their models.
        upgrades = {**small_catalogue.upgrades, "first-aid": catalogue.upgrades["first-aid"]}
        small_catalogue = replace(small_catalogue, upgrades=upgrades)
    first = () if is_empty else (Model(next(iter(small_catalogue.profiles)), leader=True),)
    initial_party = make_party(faction, *first)
    totals, initial_total = (
        list_reachable_totals(initial_party, small_catalogue),
        validate(initial_party, small_catalogue).points.total,
    )
    assert len(totals) > 10
    for size in range(max(initial_total, 1), max(totals) + 3):
        advice = advise(replace(initial_party, size=size), small_catalogue, steps=UNLIMITED_STEPS)
        expected_total = max(
            (total for total in totals if initial_total < total <= size), default=None
        )
        suggested_totals = [suggestion.total for suggestion in advice.suggestions]
        assert suggested_totals[:1] == ([expected_total] if expected_total else []), size
        assert suggested_totals == sorted(suggested_totals, reverse=True)
        assert not advice.bound_reached
        for suggestion in advice.suggestions:
            verdict = validate(suggestion.party, small_catalogue)
            assert is_acceptable(verdict)
            assert verdict.points.total == suggestion.total
