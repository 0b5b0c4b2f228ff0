"""No suggestion adds a `no-effect` warning, and no repair has an unnecessary change."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from rules import Model, Purchase, validate
from rules.advice import advise
from tests.support.parties import GOBLINS, HELIAN, SAND, SOGA, make_leader, make_party
from tests.support.random_parties import make_random_party

BUSHI = "bushi-attendant"


def add_labels(initial_party):
    """Nicknames and `x-` keys survive advice, so they identify each model and purchase."""

    def add_purchase_labels(purchases, owner):
        return tuple(
            replace(purchase, extra=(("x-id", f"{owner}.{index}"),))
            for index, purchase in enumerate(purchases)
        )

    models = tuple(
        replace(entry, nickname=str(index), upgrades=add_purchase_labels(entry.upgrades, index))
        for index, entry in enumerate(initial_party.models)
    )
    return replace(
        initial_party, models=models, pool=add_purchase_labels(initial_party.pool, "pool")
    )


def find_ineffective(candidate, catalogue):
    return {
        (candidate.models[warning.model].nickname, warning.subject)
        for warning in validate(candidate, catalogue).warnings
        if warning.code == "no-effect"
    }


def locate_purchases(candidate):
    """Map each purchase's label to its bearer's nickname, or None for the pool, and itself."""
    located = {purchase.extra: (None, purchase) for purchase in candidate.pool}
    for entry in candidate.models:
        located |= {purchase.extra: (entry.nickname, purchase) for purchase in entry.upgrades}
    return located


def remove_purchases(candidate, labels):
    def keep(purchases):
        return tuple(purchase for purchase in purchases if purchase.extra not in labels)

    models = tuple(replace(entry, upgrades=keep(entry.upgrades)) for entry in candidate.models)
    return replace(candidate, models=models, pool=keep(candidate.pool))


def update_model(candidate, nickname, **fields):
    models = (
        replace(entry, **fields) if entry.nickname == nickname else entry
        for entry in candidate.models
    )
    return replace(candidate, models=tuple(models))


def list_reversions(initial_party, repaired):
    """Yield `repaired` with each of its differences from `initial_party` reverted."""
    survivors = {entry.nickname: entry for entry in repaired.models}
    located = locate_purchases(repaired)
    for original in initial_party.models:
        survivor = survivors.get(original.nickname)
        if survivor is None or survivor.profile != original.profile:
            others = tuple(entry for entry in repaired.models if entry is not survivor)
            labels = {purchase.extra for purchase in original.upgrades}
            rest = remove_purchases(replace(repaired, models=others), labels)
            yield replace(rest, models=(*rest.models, original))
            continue
        for name in ("mount", "choices"):
            if getattr(survivor, name) != getattr(original, name):
                yield update_model(repaired, original.nickname, **{name: getattr(original, name)})
    for label, (bearer, purchase) in locate_purchases(initial_party).items():
        if located.get(label) == (bearer, purchase):
            continue
        rest = remove_purchases(repaired, {label})
        if bearer is None:
            yield replace(rest, pool=(*rest.pool, purchase))
        elif (
            bearer in survivors
            and survivors[bearer].profile == initial_party.models[int(bearer)].profile
        ):
            bearer_upgrades = next(
                entry.upgrades for entry in rest.models if entry.nickname == bearer
            )
            yield update_model(rest, bearer, upgrades=(*bearer_upgrades, purchase))
        # moved off a model that was then dropped
        elif label in located and located[label][0] != bearer:
            yield rest
    for added_model in (entry for entry in repaired.models if not entry.nickname):
        yield replace(
            repaired, models=tuple(entry for entry in repaired.models if entry is not added_model)
        )
    leaders = {entry.nickname for entry in initial_party.models if entry.leader}
    original_leader_models = tuple(
        replace(entry, leader=entry.nickname in leaders) if entry.nickname else entry
        for entry in repaired.models
    )
    if initial_party.kind == "party" and original_leader_models != repaired.models:
        yield replace(repaired, models=original_leader_models)
    if (initial_party.faction, initial_party.play) != (repaired.faction, repaired.play):
        yield replace(repaired, faction=initial_party.faction, play=initial_party.play)


def count_differences(initial_party, repaired):
    """An upper bound on the visible steps: a mistyped id may be corrected and then changed."""
    corrections = sum(
        purchase.upgrade != locate_purchases(repaired).get(label, (None, purchase))[1].upgrade
        for label, (_, purchase) in locate_purchases(initial_party).items()
    )
    corrected_models = [
        (original, survivor)
        for original in initial_party.models
        for survivor in repaired.models
        if survivor.nickname == original.nickname and survivor.profile != original.profile
    ]
    further_changes = sum(
        (original.mount != survivor.mount)
        + (original.choices != survivor.choices)
        + len(set(original.upgrades) - set(survivor.upgrades))
        for original, survivor in corrected_models
    )
    return len(list(list_reversions(initial_party, repaired))) + corrections + further_changes


def assert_no_waste(initial_party, catalogue, **options):
    initial_party = add_labels(initial_party)
    advice, tolerated = (
        advise(initial_party, catalogue, **options),
        find_ineffective(initial_party, catalogue),
    )
    for suggestion in advice.suggestions:
        context = suggestion.summary, initial_party
        assert validate(suggestion.party, catalogue).legal, context
        assert find_ineffective(suggestion.party, catalogue) <= tolerated, context
        if advice.kind == "repair":
            assert len(suggestion.changes) <= count_differences(initial_party, suggestion.party), (
                context
            )
            for reverted in list_reversions(initial_party, suggestion.party):
                is_legal = validate(reverted, catalogue).legal
                assert not (is_legal and find_ineffective(reverted, catalogue) <= tolerated), (
                    context
                )
    return advice


def make_single_faction_party(catalogue, generator):
    """Known ids of one faction, so that most errors can be repaired by a move."""
    faction = generator.choice(list(catalogue.factions))
    faction_ids = {faction, catalogue.neutral}
    profiles = [
        profile.id
        for profile in catalogue.profiles.values()
        if profile.kind == "model" and faction in profile.factions
    ]
    upgrades = [
        upgrade.id for upgrade in catalogue.upgrades.values() if faction_ids & set(upgrade.factions)
    ]
    models = [
        Model(
            generator.choice(profiles),
            leader=generator.random() < (0.15 if index else 0.8),
            upgrades=tuple(
                map(Purchase, generator.choices(upgrades, k=generator.choice([0, 0, 1, 1, 2])))
            ),
        )
        for index in range(generator.randint(1, 5))
    ]
    return make_party(faction, *models)


def make_arbitrary_party(catalogue, generator):
    return make_random_party(catalogue, generator, max_models=4)


@pytest.mark.parametrize("steps", [24_000, 200], ids=["search", "fallback"])
@pytest.mark.parametrize("make_party", [make_single_faction_party, make_arbitrary_party])
def test_no_suggestion_is_wasteful(catalogue, make_party, steps):
    generator, kind_counts = random.Random(24), Counter()
    for _ in range(60):
        advice = assert_no_waste(make_party(catalogue, generator), catalogue, steps=steps)
        kind_counts[advice.kind] += len(advice.suggestions)
    assert kind_counts["repair"] >= 30 and kind_counts["fill"] >= 1


@pytest.mark.parametrize(
    ("initial_party", "expected"),
    [
        (
            make_party(
                GOBLINS, make_leader("chanra", "imported-casting-amplifier"), "troll-prowler"
            ),
            "Drop Imported Casting Amplifier from",
        ),
        (make_party(SOGA, make_leader("seigen", "raid-leader"), BUSHI), "Drop Raid Leader from"),
        # An Affinity brings no spell to a model with no spellcraft.
        (
            make_party(SAND, make_leader("nara", ("elemental-lineage", "air")), "shieldbearer"),
            "Drop Elemental Lineage from",
        ),
        (
            make_party(SAND, make_leader("shieldbearer", "casting-amplifer")),
            "Drop casting-amplifer from",
        ),
    ],
)
def test_upgrade_that_no_model_can_use_is_dropped(catalogue, initial_party, expected):
    assert assert_no_waste(initial_party, catalogue).suggestions[0].summary.startswith(expected)


def test_upgrade_moves_to_the_model_that_can_use_it(catalogue):
    initial_party = make_party(
        HELIAN, make_leader("anari", "imported-casting-amplifier"), "citadel-guard", "flameshaper"
    )
    assert advise(initial_party, catalogue).suggestions[0].summary.endswith("to Flameshaper.")


def test_demoted_leader_does_not_keep_a_leaders_upgrade(catalogue):
    initial_party = make_party(
        SOGA, make_leader(BUSHI, "raid-leader"), make_leader(BUSHI, "expedition-leader")
    )
    best = assert_no_waste(initial_party, catalogue).suggestions[0].party
    assert (len(best.models), len(best.purchases)) == (2, 1)


def test_fallback_makes_no_choice_for_a_model_that_it_drops(catalogue):
    initial_party = make_party(
        SAND, make_leader("faris-outrider"), "shieldbearer", "djinnborn-marzban", size=40
    )
    (suggestion, *_) = assert_no_waste(initial_party, catalogue, steps=1).suggestions
    assert [change.verb for change in suggestion.changes] in (["drop"], ["swap"])
