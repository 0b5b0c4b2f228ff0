from pathlib import Path

import pytest

from builder.catalogue.fixtures import list_example_packs
from rules import validate
from tests.support.packs import load_example_pack
from tests.support.parties import list_finding_codes, make_model, make_party

pytestmark = pytest.mark.django_db
OTHER_GAME_ID = "chronicles-of-blood"


@pytest.mark.parametrize(
    ("name", "cards"),
    [
        (OTHER_GAME_ID, 1),
        ("skirmish-locations", 7),
        ("first-blood-terrain", 3),
        ("godbreakers-advanced-rules", 2),
    ],
)
def test_each_example_loads_under_its_own_name_with_credit(name, cards):
    catalogue = load_example_pack(name)
    example_cards = [card for card in catalogue.field_cards.values() if card.id != "field-set-up"]
    assert (catalogue.edition.id, len(example_cards)) == (name, cards)
    assert catalogue.edition.credits and all(card.credits for card in example_cards)


def test_other_game_has_no_leader_or_model_cap_and_requires_one_faction():
    catalogue = load_example_pack(OTHER_GAME_ID)
    assert [
        sum(side in p.factions for p in catalogue.profiles.values()) for side in ("dark", "light")
    ] == [8, 9]
    giant = make_model("stone-giant", "army-banner")

    def validate_army(*models):
        return validate(
            make_party("dark", giant, *models, size=60, edition=OTHER_GAME_ID), catalogue
        )

    horde = validate_army(*["goblin-spearmen"] * 14)
    assert (list_finding_codes(horde), horde.points.total) == ([], 14 + 4 + 14 * 3)
    assert horde.models[0].stats == {"S": "15cm", "F": "d10", "D": "d8", "A": 4, "M": "d6", "W": 8}
    assert list_finding_codes(validate_army(make_model("cave-trolls", "army-banner"))) == [
        "upgrade-over-limit"
    ]
    assert list_finding_codes(validate_army("gondor-knights")) == ["wrong-affiliation"]


def test_no_other_game_is_named_in_the_code():
    root = Path(__file__).parents[2]
    names = ("chronicles of blood", "first blood", "godbreakers", *list_example_packs())
    for directory in ("rules", "builder", "eldfall", "templates"):
        for path in (root / directory).rglob("*"):
            if path.suffix in (".py", ".html", ".js", ".css"):
                text = path.read_text().lower()
                assert not [name for name in names if name in text], path
