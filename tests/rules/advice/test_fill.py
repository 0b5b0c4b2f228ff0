from collections import Counter
from dataclasses import replace
from itertools import combinations

import pytest

from rules import validate
from rules.advice import advise
from rules.advice.descriptions import describe_additions
from rules.advice.types import format_sentence
from rules.constraints import PartyConstraints
from tests.support.parties import (
    GOBLINS,
    HELIAN,
    ONI,
    SAND,
    SOGA,
    THENION,
    list_finding_codes,
    make_leader,
    make_model,
    make_party,
)
from tests.support.small_catalogues import count_added_profiles

BUSHI = "bushi-attendant"


@pytest.mark.parametrize("kind", ["party", "roster"])
@pytest.mark.parametrize("faction", [SOGA, HELIAN, SAND, THENION, ONI, GOBLINS, "neutral", None])
def test_empty_party_gets_five_full_distinct_fills(catalogue, faction, kind):
    advice = advise(make_party(faction, size=125, kind=kind), catalogue)
    assert (advice.kind, advice.bound_reached) == ("fill", False)
    assert [suggestion.total for suggestion in advice.suggestions] == [125] * 5
    costs = {
        record.id: record.cost
        for record in (*catalogue.profiles.values(), *catalogue.upgrades.values())
    }
    selections = []
    for suggestion in advice.suggestions:
        assert set(list_finding_codes(validate(suggestion.party, catalogue))) <= {
            "authority-excluded"
        }
        upgrade_counts = Counter(purchase.upgrade for purchase in suggestion.party.purchases)
        selections.append(
            count_added_profiles(make_party(faction), suggestion.party) + upgrade_counts
        )
    for first, later in combinations(selections, 2):
        assert (
            sum(costs[record_id] * count for record_id, count in (first & later).items())
            <= 125 * 2 / 3
        )


def test_fill_preserves_existing_models_and_pool(catalogue):
    first = make_leader("seigen", nickname="Ace", extra=(("x-paint", [1]),))
    initial_party = make_party(
        SOGA, first, make_model(BUSHI, "pouch"), pool=["first-aid"], notes="Mine"
    )
    suggestions = advise(initial_party, catalogue).suggestions
    assert len(suggestions) == 5
    for suggestion in suggestions:
        assert (suggestion.party.models[0], suggestion.party.pool, suggestion.party.notes) == (
            first,
            initial_party.pool,
            "Mine",
        )
        assert suggestion.party.models[1].upgrades[0].upgrade == "pouch"


def test_no_affinity_is_offered_that_brings_no_spell(catalogue):
    """Only the 4 RP Elemental Lineage is not banned. A Shieldbearer has no spellcraft."""
    others = set(catalogue.upgrades) - {"elemental-lineage"}
    for profile, expected_count in (("shieldbearer", 0), ("academy-expeditioner", 1)):
        initial_party = make_party(SAND, make_leader(profile), size=18 + 4)
        assert (
            len(advise(initial_party, catalogue, PartyConstraints(banned=others)).suggestions)
            == expected_count
        )


def test_fill_keeps_pool_assignable(catalogue):
    """First Aid needs the only slot, so Pouch is the only 1 RP upgrade that fits."""
    initial_party = make_party(SOGA, make_leader(BUSHI), pool=["first-aid"], size=16)
    assert [suggestion.summary for suggestion in advise(initial_party, catalogue).suggestions] == [
        "Give Pouch to Bushi Attendant."
    ]


def test_a_rider_is_offered_its_mount(catalogue):
    initial_party = make_party(THENION, make_leader("slayer-dragoon"), size=22)
    best = advise(initial_party, catalogue).suggestions[0]
    assert best.summary == "Mount Slayer Dragoon on Lupus Rex."


@pytest.mark.parametrize("size", [28, 32])
def test_a_full_party_or_a_lone_character_gets_nothing(catalogue, size):
    advice = advise(make_party(SOGA, make_leader("seigen"), size=size), catalogue)
    assert (advice.kind, advice.suggestions, advice.bound_reached) == ("fill", (), False)


def test_fill_respects_roster_bans_and_collection(catalogue):
    initial_party = make_party(SOGA, make_leader("seigen"))
    roster = make_party(
        SOGA, "seigen", BUSHI, BUSHI, "onitaoshi", "great-guard", pool=["first-aid"], kind="roster"
    )
    owned = {BUSHI: 1, "onitaoshi": 1, "great-guard": 1}
    best = advise(
        initial_party,
        catalogue,
        PartyConstraints(roster=roster, banned=("great-guard",)),
        owned=owned,
    ).suggestions[0]
    assert count_added_profiles(initial_party, best.party) == {BUSHI: 1, "onitaoshi": 1}
    assert best.total == 28 + 13 + 21 + 2


def test_fill_reports_exhausted_budget_and_is_deterministic(catalogue):
    initial_party = make_party(SOGA, make_leader(BUSHI), size=1_000_000)
    advice = advise(initial_party, catalogue)
    assert advice.bound_reached
    assert advice.suggestions
    assert advice == advise(initial_party, catalogue)


def test_an_edition_with_no_leader_cap_limits_or_upgrades(catalogue):
    unlimited_profile = replace(catalogue.profiles[BUSHI], limit=None)
    edition = replace(catalogue.edition, leader=False, max_models=None)
    custom_catalogue = replace(
        catalogue, edition=edition, profiles={BUSHI: unlimited_profile}, upgrades={}
    )
    best = advise(make_party(SOGA, size=160), custom_catalogue).suggestions[0]
    assert (best.summary, best.total) == ("Add 12 × Bushi Attendant.", 156)


def test_summary_numbers_existing_model_when_a_copy_is_added(catalogue):
    old = make_party(SOGA, make_leader(BUSHI))
    new = make_party(SOGA, make_leader(BUSHI, "pouch"), BUSHI)
    assert format_sentence(describe_additions(old, new, catalogue)) == (
        "Add Bushi Attendant, and give Pouch to Bushi Attendant 1."
    )


@pytest.mark.parametrize(("discount_count", "is_bound_reached"), [(2, False), (3, True)])
def test_fill_reports_untried_combinations_of_discounts(
    catalogue, discount_count, is_bound_reached
):
    paimon = replace(catalogue.upgrades["devotion-paimon"], factions=("neutral",))
    upgrades = [replace(paimon, id=f"discount-{index}") for index in range(discount_count)]
    custom_catalogue = replace(catalogue, upgrades={upgrade.id: upgrade for upgrade in upgrades})
    initial_party = make_party(SOGA, make_leader("bushi-attendant"), size=15)
    assert advise(initial_party, custom_catalogue).bound_reached == is_bound_reached
