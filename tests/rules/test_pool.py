"""The pool assignability check, on examples and against brute force."""

import random
from collections import Counter
from dataclasses import replace
from itertools import product

import pytest

from rules import validate
from tests.support.parties import SOGA, make_leader, make_model, make_party

BUSHI, AID, TOOL = "bushi-attendant", "first-aid", "utility-tool"
YARI, JOURNEYMAN = "kassen-buki-yari-tsukai", "journeyman-adventurer"


@pytest.mark.parametrize(
    ("models", "pool", "is_assignable"),
    [
        ([BUSHI], [AID], True),
        ([BUSHI], [AID, TOOL], False),
        ([BUSHI], [AID, "pouch"], True),
        ([make_model(BUSHI, TOOL)], ["pouch"], True),
        ([BUSHI], [AID, TOOL, JOURNEYMAN], True),
        ([BUSHI], [AID, TOOL, YARI, JOURNEYMAN], False),
        ([BUSHI], [AID, TOOL, JOURNEYMAN, "pouch"], True),
        (["seigen"], [AID], False),
        (["clan-champion"], [TOOL, TOOL], False),
        ([make_model("clan-champion", TOOL)], [TOOL], False),
        (["flameshaper"], [YARI], False),
        ([BUSHI, "flameshaper"], [AID, YARI], True),  # only with First Aid on the Flameshaper
        (["slayer-dragoon"], ["flying-carpet"], True),
        ([make_model("slayer-dragoon", mount="lupus-rex")], ["flying-carpet"], False),
    ],
)
def test_pool_assignability_examples(get_finding_codes, models, pool, is_assignable):
    assert (
        "pool-unassignable" not in get_finding_codes(make_party(None, *models, pool=pool))
    ) == is_assignable


PROFILES = [BUSHI, "clan-champion", "flameshaper", "helrin-expatriate", "seigen", "red-yaksha"]
UPGRADES = [
    TOOL,
    "seasoned-combatant",
    "pouch",
    JOURNEYMAN,
    YARI,
    "devotion-anras",
    "flying-carpet",
]


def can_assign_pool(initial_party, catalogue):
    for bearer_indexes in product(range(len(initial_party.models)), repeat=len(initial_party.pool)):
        models = list(initial_party.models)
        for index, purchase in zip(bearer_indexes, initial_party.pool, strict=True):
            models[index] = replace(models[index], upgrades=(*models[index].upgrades, purchase))
        if validate(replace(initial_party, models=tuple(models), pool=()), catalogue).legal:
            return True
    return False


def test_against_brute_force(catalogue):
    generator, outcomes = random.Random(1), Counter()
    while outcomes.total() < 250:
        models = [
            (make_model if index else make_leader)(
                profile, *generator.sample(UPGRADES, generator.choice([0, 0, 1, 2]))
            )
            for index, profile in enumerate(generator.sample(PROFILES, generator.randint(1, 3)))
        ]
        initial_party = make_party(
            None, *models, pool=generator.choices(UPGRADES, k=generator.randint(1, 5)), size=200
        )
        verdict = validate(initial_party, catalogue)
        if verdict.legal:
            is_assignable = can_assign_pool(initial_party, catalogue)
            assert is_assignable == all(
                finding.code != "pool-unassignable" for finding in verdict.findings
            ), initial_party
            outcomes[is_assignable] += 1
    assert min(outcomes[True], outcomes[False]) > 50


def make_large_catalogue(catalogue):
    """Return `catalogue` with no `max_models`, and no Limit on the Bushi or the Journeyman."""
    journeyman = replace(catalogue.upgrades[JOURNEYMAN], limit=None)
    return replace(
        catalogue,
        edition=replace(catalogue.edition, max_models=None),
        profiles={**catalogue.profiles, BUSHI: replace(catalogue.profiles[BUSHI], limit=None)},
        upgrades={**catalogue.upgrades, JOURNEYMAN: journeyman},
    )


@pytest.mark.parametrize(
    ("copy_count", "expected_code"), [(1, "pool-unassignable"), (10, "pool-undecided")]
)
def test_search_past_its_bound_reports_undecided(catalogue, copy_count, expected_code):
    """No Bushi is a Soldier. 20 models get 250 assignments, and 10 copies have 184,756."""
    pool = [JOURNEYMAN] * copy_count + ["companion-of-hairon"]
    large_catalogue = make_large_catalogue(catalogue)
    hairon = replace(catalogue.upgrades["companion-of-hairon"], factions=("neutral",))
    large_catalogue.upgrades[hairon.id] = hairon
    initial_party = make_party(SOGA, make_leader(BUSHI), *[BUSHI] * 19, pool=pool, size=1000)
    verdict = validate(initial_party, large_catalogue)
    assert [finding.code for finding in verdict.findings] == [expected_code]
    assert verdict.status == "legal"  # as it is with either answer


@pytest.mark.parametrize(
    ("pool", "expected_codes"),
    [([AID], ["unknown-profile"]), ([AID, TOOL], ["pool-undecided", "unknown-profile"])],
)
def test_pool_is_undecided_if_it_depends_on_an_unknown_profile(
    get_finding_codes, pool, expected_codes
):
    assert (
        get_finding_codes(make_party(None, make_leader(BUSHI), "nobody", pool=pool))
        == expected_codes
    )
