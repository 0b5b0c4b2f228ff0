from dataclasses import replace

import pytest

from rules import Purchase, validate
from rules.constraints import PartyConstraints
from rules.offers import OptionEvaluator
from tests.support.parties import (
    GOBLINS,
    HELIAN,
    ONI,
    SAND,
    SOGA,
    THENION,
    make_leader,
    make_model,
    make_party,
)

LEGAL_PARTIES = [
    make_party(HELIAN, make_leader("flameshaper", "pouch"), "flameshaper", "flameshaper", "anari"),
    make_party(SOGA, make_leader("clan-champion", "lucky-charm"), "slayer-dragoon", size=42 + 20),
    make_party(
        THENION,
        make_leader("night-temple-priestess"),
        make_model("slayer-dragoon", mount="lupus-rex"),
    ),
    make_party(
        THENION, make_leader("nightshade"), make_model("hired-blade", "imported-crossbow"), size=45
    ),
    make_party(SAND, make_leader("vizier-of-conjurations"), "shieldbearer", pool=["flying-carpet"]),
    make_party(ONI, make_leader("red-rasetsu")),
    make_party(ONI, make_leader("blue-rasetsu")),
    make_party(GOBLINS, make_leader("goblin-brawlers"), *["goblin-skirmishers"] * 9, size=200),
    make_party(None, make_leader("nightshade"), "night-temple-priestess"),
]


def has_blocking_error(changed_party, catalogue):
    """Ignore `choice-missing`, since a choice is made after the purchase."""
    return any(
        finding.code != "choice-missing" for finding in validate(changed_party, catalogue).errors
    )


@pytest.mark.parametrize("legal_party", LEGAL_PARTIES)
def test_model_offer_has_obstacle_iff_validation_fails(catalogue, legal_party):
    assert validate(legal_party, catalogue).legal
    for offer in OptionEvaluator(legal_party, catalogue).list_model_offers():
        changed_party = replace(
            legal_party, models=(*legal_party.models, make_model(offer.record.id))
        )
        assert bool(offer.obstacle) == has_blocking_error(changed_party, catalogue), offer


@pytest.mark.parametrize("legal_party", LEGAL_PARTIES)
def test_upgrade_offer_has_obstacle_iff_validation_fails(catalogue, legal_party):
    for index, bearer in enumerate(legal_party.models):
        for offer in OptionEvaluator(legal_party, catalogue).list_upgrade_offers(bearer):
            models = list(legal_party.models)
            models[index] = replace(bearer, upgrades=(*bearer.upgrades, Purchase(offer.record.id)))
            if offer.obstacle != "No effect on this model":
                changed_party = replace(legal_party, models=tuple(models))
                assert bool(offer.obstacle) == has_blocking_error(changed_party, catalogue), offer


def test_offers_respect_roster_bans_and_collection(catalogue):
    evaluator = OptionEvaluator(
        make_party(HELIAN, make_leader("flameshaper"), "eonian-runner", size=200),
        catalogue,
        PartyConstraints(
            roster=make_party(
                HELIAN, "flameshaper", "anari", *["eonian-runner", "citadel-guard"] * 2
            ),
            banned=("anari",),
        ),
        owned={"flameshaper": 3, "anari": 1, "eonian-runner": 1, "tomoe": 1},
    )
    obstacles = {offer.record.id: offer.obstacle for offer in evaluator.list_model_offers()}
    assert obstacles["flameshaper"] == "Your roster holds only 1"
    assert obstacles["anari"] == "Banned at this event"
    assert obstacles["eonian-runner"] == "You own only 1"
    assert obstacles["citadel-guard"] == "Not in your collection"
    assert obstacles["tomoe"] == "Not in your roster"


def test_an_offer_shows_the_price_on_its_bearer(catalogue):
    champion = make_leader("clan-champion")
    offers = OptionEvaluator(make_party(SOGA, champion), catalogue).list_upgrade_offers(champion)
    by_id = {offer.record.id: offer for offer in offers}
    assert by_id["kassen-buki-yari-tsukai"].cost == 1
    assert by_id["expedition-leader"].obstacle == "No effect on this model"
