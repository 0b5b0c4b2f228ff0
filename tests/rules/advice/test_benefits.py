from dataclasses import replace

import pytest

from rules.advice import advise
from rules.advice.benefits import assess_upgrade
from rules.constraints import PartyConstraints
from rules.mustering.muster import Loadout
from tests.support.parties import HELIAN, make_leader, make_party


def list_reasons(catalogue, profile, allowed_upgrades, points_left):
    party = make_party(
        HELIAN, make_leader(profile), size=catalogue.profiles[profile].cost + points_left
    )
    constraints = PartyConstraints(banned=set(catalogue.upgrades) - set(allowed_upgrades))
    suggestions = advise(party, catalogue, constraints).suggestions
    return [[str(reason) for reason in suggestion.reasons] for suggestion in suggestions]


@pytest.mark.parametrize(
    ("profile", "upgrade"),
    [
        ("citadel-guard", "gift-of-longevity"),  # +1 INT, and it casts nothing
        ("citadel-guard", "utility-tool"),  # a Dagger, beside two better weapons
        ("citadel-guard", "kyujutsu-expertise"),  # Archery, with no bow
        ("flameshaper", "kyujutsu-expertise"),  # a spell does not roll ACC
    ],
)
def test_upgrade_that_does_nothing_for_the_model_has_no_benefit(catalogue, profile, upgrade):
    assert assess_upgrade(Loadout(profile), catalogue.upgrades[upgrade], (), catalogue) is None


def test_intellect_is_suggested_only_to_a_caster(catalogue):
    assert list_reasons(catalogue, "citadel-guard", ["gift-of-longevity"], 1) == []
    assert list_reasons(catalogue, "flameshaper", ["gift-of-longevity"], 1) == [
        ["Gift of Longevity on Flameshaper: Casts with INT 13."]
    ]


def test_most_useful_of_equally_priced_upgrades_comes_first(catalogue):
    reasons = list_reasons(catalogue, "flameshaper", ["tactical-expertise", "adept-shaper"], 3)
    assert reasons[0] == ["Adept Shaper on Flameshaper: Learns Fireball."]


def test_slot_that_would_stay_empty_is_not_suggested(catalogue):
    assert list_reasons(catalogue, "citadel-guard", ["pouch"], 1) == []


def test_every_upgrade_is_suggested_in_an_edition_without_odds(catalogue):
    edition = replace(catalogue.edition, stats=("INT", "HP"))
    upgrade = catalogue.upgrades["gift-of-longevity"]
    benefit = assess_upgrade(
        Loadout("citadel-guard"), upgrade, (), replace(catalogue, edition=edition)
    )
    assert benefit.reason == "+1 INT."


@pytest.mark.parametrize(
    ("upgrade", "expected_reason"),
    [
        ("concealed-approach", "May start the game Shrouded."),
        ("raid-leader", "Gains Formation Spearhead and Rallying Command."),
        ("first-aid", "Once a game: it or a model in Awareness passes a Recovery Check with…"),
    ],
)
def test_reason_without_odds_is_short(catalogue, upgrade, expected_reason):
    benefit = assess_upgrade(Loadout("citadel-guard"), catalogue.upgrades[upgrade], (), catalogue)
    assert str(benefit.reason) == expected_reason


def test_reason_names_the_stats_that_the_choice_raises(catalogue):
    upgrade = catalogue.upgrades["glyphscribe-reduce-weight"]
    benefit = assess_upgrade(Loadout("citadel-guard"), upgrade, ("armor",), catalogue)
    assert str(benefit.reason) == "Gains +1 SPD and +1 AG."
