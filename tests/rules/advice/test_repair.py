import random
from dataclasses import replace

import pytest

from rules import Purchase, validate
from rules.advice import advise
from rules.advice.budget import DEFAULT_STEP_BUDGET, StepBudget
from rules.advice.constraints import AdviceConstraints
from rules.advice.repair.search import RepairSearch
from rules.advice.types import format_sentence, make_clause
from rules.constraints import PartyConstraints
from rules.effects import Unlock
from rules.records import AbilityRef
from tests.support.parties import HELIAN, ONI, SAND, SOGA, make_leader, make_model, make_party
from tests.support.random_parties import make_random_party
from tests.support.small_catalogues import count_added_profiles

BUSHI, AID = "bushi-attendant", "first-aid"
SHAPERS = make_party(HELIAN, make_leader("flameshaper"), *["flameshaper"] * 3)


@pytest.mark.parametrize(
    ("invalid_party", "expected_summary"),
    [
        (make_party(SOGA, BUSHI, "clan-champion"), "Make Clan Champion the Leader."),
        (make_party(SAND, make_leader("djinnborn-marzban")), "Choose Fire for Djinnborn Marzban."),
        (
            make_party(SOGA, make_leader(BUSHI, choices=("air",))),
            "Clear the choice of Bushi Attendant.",
        ),
        (
            make_party(SOGA, make_leader("seigen", AID), BUSHI),
            "Move First Aid from Seigen, of the Keshobarai to Bushi Attendant.",
        ),
        (
            make_party(SOGA, make_leader(BUSHI, AID), pool=["pouch"], size=15),
            "Drop Pouch from the pool.",
        ),
        (make_party(HELIAN, make_leader("flameshapr", AID)), "Read “flameshapr” as Flameshaper."),
        (make_party("soga", make_leader(BUSHI)), "Play as Empire of Soga."),
        (make_party(ONI, make_leader("red-rasetsu"), "bonewalker"), "Add Blue Rasetsu."),
        (SHAPERS, "Swap Flameshaper 4 for Helrin Expatriate."),  # 16 is the nearest to 15
        (
            make_party(SOGA, make_leader("clan-champion", AID), size=15),  # only the Bushi costs 13
            "Swap Clan Champion for Bushi Attendant with the same upgrades.",
        ),
        (
            make_party(SOGA, make_model(BUSHI, AID, "pouch"), kind="roster", size=15),
            "Drop Pouch from Bushi Attendant.",
        ),
    ],
)
def test_the_best_repair(catalogue, invalid_party, expected_summary):
    advice = advise(invalid_party, catalogue)
    assert (advice.kind, advice.suggestions[0].summary) == ("repair", expected_summary)


@pytest.mark.parametrize(
    ("invalid_party", "expected_upgrade_count"),
    [
        (make_party(SOGA, make_leader("clan-champion", AID, AID)), 1),
        (
            make_party(SOGA, make_leader("clan-champion", AID, AID, AID)),
            1,
        ),  # a swap would be one change
        (make_party(SOGA, make_leader(BUSHI), BUSHI, pool=["pouch", AID], size=26), 0),  # 2 × 13
    ],
)
def test_repair_removes_upgrades_before_models(catalogue, invalid_party, expected_upgrade_count):
    best = advise(invalid_party, catalogue).suggestions[0].party
    assert [remaining_model.profile for remaining_model in best.models] == [
        original_model.profile for original_model in invalid_party.models
    ]
    assert len(best.purchases) == expected_upgrade_count


def test_repair_drops_no_second_model_to_fix_its_upgrades(catalogue):
    guard = make_model("citadel-guard", AID, AID, AID)
    invalid_party = replace(SHAPERS, models=(*SHAPERS.models, guard), size=100)
    best = advise(invalid_party, catalogue).suggestions[0].party
    assert best.models[-1].profile == "citadel-guard"


def test_a_plain_drop_is_offered_after_the_swap(catalogue):
    assert [suggestion.total for suggestion in advise(SHAPERS, catalogue).suggestions] == [61, 45]


def test_nicknames_and_x_keys_are_kept(catalogue):
    extra = (("x-paint", {"red": 1}),)
    carrier = make_leader("seigen", nickname="Ace", extra=extra)
    carrier = replace(carrier, upgrades=(Purchase(AID, extra=extra),))
    invalid_party = make_party(SOGA, carrier, BUSHI, name="Night", extra=extra)
    suggestions = advise(invalid_party, catalogue).suggestions
    assert len(suggestions) == 3
    for suggestion in suggestions:
        assert (suggestion.party.name, suggestion.party.extra) == ("Night", extra)
        assert (suggestion.party.models[0].nickname, suggestion.party.models[0].extra) == (
            "Ace",
            extra,
        )
        assert all(purchase.extra == extra for purchase in suggestion.party.purchases)


@pytest.mark.parametrize(
    "options",
    [
        {"owned": {"citadel-guard": 1}},
        {
            "constraints": PartyConstraints(
                roster=make_party(HELIAN, *["flameshaper"] * 3, "citadel-guard", kind="roster")
            )
        },
    ],
)
def test_swap_respects_collection_and_roster(catalogue, options):
    best = advise(SHAPERS, catalogue, **options).suggestions[0]
    assert count_added_profiles(SHAPERS, best.party) == {"citadel-guard": 1}


def test_a_swap_avoids_what_is_banned(catalogue):
    at_16 = ["helrin-expatriate", "thenrin-swashbuckler"]
    assert (
        advise(SHAPERS, catalogue, PartyConstraints(banned=at_16)).suggestions[0].total == 45 + 17
    )


def test_with_no_legal_party_there_is_no_repair(catalogue):
    advice = advise(make_party(SOGA, make_leader(BUSHI), size=12), catalogue)
    assert (advice.suggestions, advice.bound_reached) == ((), False)


def test_repair_reports_exhausted_budget_and_falls_back(catalogue):
    advice = advise(replace(SHAPERS, models=SHAPERS.models * 5), catalogue, steps=50)
    assert advice.bound_reached
    assert validate(advice.suggestions[0].party, catalogue).legal


def test_repair_reports_exhausted_model_preserving_budget(catalogue, monkeypatch):
    invalid_party = make_party(SOGA, make_leader("clan-champion", AID, AID, AID))
    assert not advise(invalid_party, catalogue).bound_reached
    monkeypatch.setattr("rules.advice.repair.search.MODEL_PRESERVING_STEPS", 1)
    assert advise(invalid_party, catalogue).bound_reached


def test_any_party_gets_legal_suggestions(catalogue):
    generator = random.Random(3)
    for _ in range(120):
        random_party = make_random_party(catalogue, generator, max_models=generator.choice([3, 12]))
        advice = advise(random_party, catalogue, PartyConstraints(banned=("pouch",)))
        assert 1 <= len(advice.suggestions) <= (3 if advice.kind == "repair" else 5), random_party
        for suggestion in advice.suggestions:
            verdict = validate(suggestion.party, catalogue, banned=["pouch"])
            assert verdict.legal
            assert verdict.points.total == suggestion.total
            assert suggestion.summary.endswith(".")


def list_summaries(invalid_party, catalogue):
    return [suggestion.summary for suggestion in advise(invalid_party, catalogue).suggestions]


def test_a_party_that_lacks_only_a_decision_keeps_its_models(catalogue):
    assert list_summaries(
        make_party(SAND, make_leader("djinnborn-marzban"), "faris-outrider"), catalogue
    ) == [f"Choose {element} for Djinnborn Marzban." for element in ("Fire", "Air", "Earth")]
    two_leaders = make_party(SOGA, make_leader("great-guard"), make_leader("clan-champion"), BUSHI)
    assert list_summaries(two_leaders, catalogue) == [
        "Make Great Guard the only Leader.",
        "Make Clan Champion the only Leader.",
        "Make Bushi Attendant the Leader.",
    ]


def test_changes_of_one_kind_share_a_verb_in_party_order(catalogue):
    """23 + 4 × 15 is 23 over, so two Flameshapers go."""
    invalid_party = make_party(HELIAN, "expeditionary-hierophant", *["flameshaper"] * 4, size=60)
    assert list_summaries(invalid_party, catalogue)[0] == (
        "Drop Flameshaper 3 and Flameshaper 4, and make Expeditionary Hierophant the Leader."
    )


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        (
            [
                make_clause("give", upgrades=upgrade, name=name)
                for upgrade, name in ("AB", "CD", "EF")
            ],
            "Give A to B, C to D and E to F.",
        ),
        (
            [make_clause("add", name="A"), make_clause("add-leader", name="B")],
            "Add A, and add B as Leader.",
        ),
        (
            [make_clause("drop", name="A"), make_clause("sell", upgrade="B", place="C")],
            "Drop A, and drop B from C.",
        ),
        (
            [
                make_clause("drop", name="A, of B"),
                make_clause("drop", name="C"),
                make_clause("add", name="D"),
            ],
            "Drop A, of B; drop C; and add D.",
        ),
    ],
)
def test_format_sentence_is_unambiguous(clauses, expected):
    assert format_sentence(clauses) == expected


def test_repair_adds_a_companion_for_each_of_three_locked_abilities(catalogue):
    locked = [replace(catalogue.abilities["undead"], id=f"locked-{index}") for index in range(3)]
    base = replace(catalogue.profiles[BUSHI], cost=1)
    companions = [
        replace(base, id=f"companion-{index}", effects=(Unlock(ability=ability.id),))
        for index, ability in enumerate(locked)
    ]
    hero = replace(base, id="hero", abilities=tuple(map(AbilityRef, locked)))
    custom_catalogue = replace(
        catalogue,
        profiles={profile.id: profile for profile in (hero, *companions)},
        abilities={ability.id: ability for ability in locked},
        upgrades={},
    )
    initial_party = make_party(SOGA, make_leader("hero"))
    search = RepairSearch(
        initial_party,
        AdviceConstraints(custom_catalogue),
        StepBudget(DEFAULT_STEP_BUDGET),
        max_drops=0,
    )
    search.run_iterative_deepening()
    (repair, _), *_ = search.solutions
    assert count_added_profiles(initial_party, repair.party) == {
        companion.id: 1 for companion in companions
    }
