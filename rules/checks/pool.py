"""Checks of the pool, including whether all of it can be assigned at Deployment.

Most upgrades only occupy a slot, which makes assignment a matching problem. The few enablers, which
add slots or an ability that another upgrade requires, are tried in every assignment, and the
matching runs on the rest.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

from rules.catalogue import Catalogue
from rules.checks.context import PartyContext
from rules.checks.models import (
    find_choice_errors,
    find_unknown_upgrades,
    find_upgrade_affiliation_errors,
)
from rules.effects import AddSlot, Grant, MaxSize
from rules.findings import Finding
from rules.mustering.draft import find_choice_effect, find_unmet_requirement
from rules.mustering.muster import make_loadout, muster_model
from rules.mustering.types import Decision, Mustered
from rules.party import Model, Purchase
from rules.records import Upgrade

# The number of assignments tried is bounded by this divided by the square of the model count. Ten
# models get 1,000, and one upgrade has at most 252 assignments on them. Beyond the bound the result
# is undecided.
POOL_SEARCH_BUDGET = 100_000


def check_pool_ids(context: PartyContext) -> Iterator[Finding]:
    if context.pool_ids:
        yield from find_unknown_upgrades(context.pool_ids, context.catalogue)


def check_pool_affiliation(context: PartyContext) -> Iterator[Finding]:
    if context.pool_ids:
        yield from find_upgrade_affiliation_errors(
            context.pool_ids, context.faction, context.catalogue
        )


def check_pool_choices(context: PartyContext) -> Iterator[Finding]:
    """Yield `choice-invalid` for each pool purchase with `choices` whose upgrade has no options.

    An upgrade that does ask for a choice, such as an element, is not checked in the pool, since its
    options depend on the bearer.
    """
    for purchase in context.party.pool:
        upgrade = context.catalogue.upgrades.get(purchase.upgrade)
        if upgrade and purchase.choices and find_choice_effect(upgrade.effects) is None:
            yield from find_choice_errors(
                Decision("invalid", invalid_choices=purchase.choices), upgrade.id, upgrade.name
            )


def check_pool_assignable(context: PartyContext) -> Iterator[Finding]:
    catalogue = context.catalogue
    if not context.party.pool:
        return
    pool = Counter(
        upgrade
        for purchase in context.party.pool
        if (upgrade := catalogue.upgrades.get(purchase.upgrade))
    )
    bearers = [
        context.party.models[index]
        for index, mustered in context.recruits
        if not mustered.profile.character
    ]
    is_assignable = _is_assignable(pool, bearers, catalogue) if pool else True
    if is_assignable:
        return
    # A model with an unknown profile might be able to carry the remaining upgrades.
    if None in context.mustered:
        yield Finding("pool-undecided", variant="unknown-profile")
    elif is_assignable is None:
        yield Finding("pool-undecided")
    else:
        yield Finding("pool-unassignable")


def _is_assignable(
    pool: Counter[Upgrade], bearers: list[Model], catalogue: Catalogue
) -> bool | None:
    """Return whether every upgrade in `pool` can be legally given to one of `bearers` at once.

    Return None if `POOL_SEARCH_BUDGET` is exhausted before the answer is known.
    """
    if max(pool.values()) > len(bearers):
        return False
    carried_upgrades = (
        catalogue.upgrades.get(purchase.upgrade) for model in bearers for purchase in model.upgrades
    )
    required_ability_ids = {
        requirement.ability
        for upgrade in (*pool, *filter(None, carried_upgrades))
        for requirement in upgrade.requires
        if not isinstance(requirement, MaxSize)
    }
    sorted_pool = sorted(pool.items(), key=lambda entry: entry[0].id)
    enablers = [
        entry for entry in sorted_pool if _is_enabler(entry[0], required_ability_ids, catalogue)
    ]
    other_upgrades = [entry for entry in sorted_pool if entry not in enablers]
    assignments = _iter_assignments(enablers, bearers)
    for equipped_bearers in islice(assignments, max(1, POOL_SEARCH_BUDGET // len(bearers) ** 2)):
        if _can_assign_remaining(bearers, equipped_bearers, other_upgrades, catalogue):
            return True
    is_exhaustive = next(assignments, None) is None
    return False if is_exhaustive else None


def _is_enabler(upgrade: Upgrade, required_ability_ids: set[str], catalogue: Catalogue) -> bool:
    for effect in upgrade.effects:
        if isinstance(effect, Grant):
            ability_levels = catalogue.abilities[effect.ability].levels
            if effect.ability in required_ability_ids or any(
                _count_added_slots(ability_level.effects) for ability_level in ability_levels
            ):
                return True
    return _count_added_slots(upgrade.effects) not in (0, 1)


def _count_added_slots(effects: Sequence[object]) -> int:
    return sum(effect.by for effect in effects if isinstance(effect, AddSlot))


def _iter_assignments(
    enablers: list[tuple[Upgrade, int]], bearers: list[Model]
) -> Iterator[list[Model]]:
    if not enablers:
        yield bearers
        return
    (upgrade, count), *other_enablers = enablers
    eligible_indexes = [
        index for index, model in enumerate(bearers) if not _has_upgrade(model, upgrade)
    ]
    for selected_indexes in combinations(eligible_indexes, count):
        equipped_bearers = list(bearers)
        for index in selected_indexes:
            upgrades = (*equipped_bearers[index].upgrades, Purchase(upgrade.id))
            equipped_bearers[index] = replace(equipped_bearers[index], upgrades=upgrades)
        yield from _iter_assignments(other_enablers, equipped_bearers)


def _can_assign_remaining(
    original_bearers: list[Model],
    equipped_bearers: list[Model],
    other_upgrades: list[tuple[Upgrade, int]],
    catalogue: Catalogue,
) -> bool:
    mustered_models = [muster_model(make_loadout(model), catalogue) for model in equipped_bearers]
    free_slots = [
        mustered.slots - len(model.upgrades)
        for model, mustered in zip(equipped_bearers, mustered_models, strict=True)
    ]
    for old, new, mustered, free_count in zip(
        original_bearers, equipped_bearers, mustered_models, free_slots, strict=True
    ):
        if new is not old:
            newly_unmet_ids = _get_unmet_upgrade_ids(mustered) - _get_unmet_upgrade_ids(
                muster_model(make_loadout(old), catalogue)
            )
            if free_count < 0 or newly_unmet_ids:
                return False

    abilities = [
        {ability_ref.ability.id for ability_ref in mustered.abilities}
        for mustered in mustered_models
    ]
    demands: list[tuple[list[int], int]] = []
    for upgrade, count in other_upgrades:
        eligible_indexes = [
            index
            for index, mustered in enumerate(mustered_models)
            if free_slots[index] >= 0
            and not _has_upgrade(equipped_bearers[index], upgrade)
            and not find_unmet_requirement(upgrade, abilities[index], mustered.size, catalogue)
        ]
        if count > len(eligible_indexes):
            return False
        if not _count_added_slots(upgrade.effects):  # otherwise it adds the slot that it occupies
            demands.append((eligible_indexes, count))
    return _has_matching(demands, free_slots)


def _has_matching(demands: list[tuple[list[int], int]], free_slots: list[int]) -> bool:
    """Return whether all upgrades in `demands` can be assigned within the bearers' `free_slots`.

    Each demand is (eligible bearer indexes, copy count) for one upgrade, whose copies need distinct
    bearers. This is a bipartite matching by augmenting paths.
    """
    upgrades_by_bearer: list[set[int]] = [set() for _ in free_slots]

    def assign_upgrade(upgrade_index: int, visited: set[int]) -> bool:
        for bearer_index in demands[upgrade_index][0]:
            if bearer_index in visited or upgrade_index in upgrades_by_bearer[bearer_index]:
                continue
            visited.add(bearer_index)
            if len(upgrades_by_bearer[bearer_index]) >= free_slots[bearer_index]:
                reassigned_index = next(
                    (
                        assigned_index
                        for assigned_index in list(upgrades_by_bearer[bearer_index])
                        if assign_upgrade(assigned_index, visited)
                    ),
                    None,
                )
                if reassigned_index is None:
                    continue
                upgrades_by_bearer[bearer_index].remove(reassigned_index)
            upgrades_by_bearer[bearer_index].add(upgrade_index)
            return True
        return False

    if sum(count for _, count in demands) > sum(max(0, free_count) for free_count in free_slots):
        return False
    return all(
        assign_upgrade(index, set())
        for index, (_, count) in enumerate(demands)
        for _ in range(count)
    )


def _has_upgrade(model: Model, upgrade: Upgrade) -> bool:
    return any(purchase.upgrade == upgrade.id for purchase in model.upgrades)


def _get_unmet_upgrade_ids(mustered: Mustered) -> set[str]:
    return {
        applied_upgrade.upgrade.id
        for applied_upgrade in mustered.upgrades
        if applied_upgrade.unmet_requirement
    }
