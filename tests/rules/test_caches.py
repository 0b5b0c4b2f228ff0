"""The validator's caches never leak findings between parties, and stay small."""

import gc
import weakref
from dataclasses import replace

from rules import validate
from rules.mustering.muster import Loadout, muster_model
from tests.support.parties import HELIAN, SOGA, make_leader, make_model, make_party


def list_errors(tested_party, catalogue):
    return [(finding.code, finding.model) for finding in validate(tested_party, catalogue).errors]


def test_model_cache_is_keyed_by_faction_and_catalogue(catalogue):
    guard = make_model("citadel-guard", "first-aid")
    helian = make_party(HELIAN, make_leader("flameshaper"), guard)
    no_slots = replace(catalogue, edition=replace(catalogue.edition, slots=0))
    assert list_errors(helian, catalogue) == []
    assert list_errors(helian, no_slots) == [("too-many-upgrades", 1)]
    soga = make_party(SOGA, guard, make_leader("bushi-attendant"))
    assert list_errors(soga, catalogue) == [("wrong-affiliation", 0)]


def test_cache_retains_few_models_with_many_upgrades(catalogue):
    references = []
    for number in range(100):
        large_party = make_party(
            HELIAN, make_leader("citadel-guard", *["first-aid"] * 20, f"hat-{number}")
        )
        verdict = validate(large_party, catalogue)
        assert "too-many-upgrades" in [finding.code for finding in verdict.errors]
        references.append(weakref.ref(verdict.models[0]))
    gc.collect()
    assert sum(reference() is not None for reference in references) < 50


def test_model_with_many_choices_is_not_cached(catalogue):
    ordinary = Loadout("citadel-guard", upgrades=(("first-aid", ()),))
    assert muster_model(ordinary, catalogue) is muster_model(ordinary, catalogue)
    oversized = Loadout("citadel-guard", upgrades=(("first-aid", ("fire",) * 10),) * 2)
    assert muster_model(oversized, catalogue) is not muster_model(oversized, catalogue)
