import pytest

from tests.support.parties import make_leader, make_party

MARZBAN, NOBLE, GUARD = "djinnborn-marzban", "flameweaver-noble", "citadel-guard"
GLYPH, CATALYST, LINEAGE = "glyphscribe-reduce-weight", "mana-catalyst", "elemental-lineage"
MISSING, INVALID = ["choice-missing"], ["choice-invalid"]


@pytest.mark.parametrize(
    ("tested_model", "expected"),
    [
        *(
            (make_leader(MARZBAN, choices=(e,)), [])
            for e in ("fire", "air", "earth", "water", "elder")
        ),
        (make_leader(MARZBAN), MISSING),
        (make_leader(MARZBAN, choices=("divine",)), INVALID),
        (make_leader(MARZBAN, choices=("fire", "air")), INVALID),
        *(
            case
            for tome in ("adept-shaper", "arcane-tome")
            for case in [
                (make_leader(NOBLE, (tome, "art-of-sorcery")), []),
                (make_leader(NOBLE, tome), MISSING),
                (make_leader(NOBLE, (tome, "wizardry")), INVALID),
                (make_leader("flameshaper", tome), []),  # its one spellcraft
                (make_leader(GUARD, tome), ["no-effect"]),
                (make_leader(GUARD, (tome, "wizardry")), INVALID),
            ]
        ),
        *((make_leader(GUARD, (LINEAGE, e)), []) for e in ("fire", "air", "earth", "water")),
        (make_leader(GUARD, LINEAGE), MISSING),
        (make_leader(GUARD, (LINEAGE, "elder")), INVALID),
        (make_leader(NOBLE, (CATALYST, "fire", "water")), []),
        (make_leader(NOBLE, (CATALYST, "fire")), INVALID),
        (make_leader(NOBLE, (CATALYST, "air", "water")), INVALID),
        (make_leader(NOBLE, (CATALYST, "fire", "elder")), INVALID),
        (make_leader(GUARD, CATALYST), ["no-effect"]),
        (make_leader(MARZBAN, (CATALYST, "elder", "water"), choices=("elder",)), []),
        (make_leader("taskmage-explorer", (LINEAGE, "air"), (CATALYST, "air", "fire")), INVALID),
        *((make_leader(GUARD, (GLYPH, part)), []) for part in ("armor", "short-sword", "shield")),
        (make_leader(GUARD, GLYPH), MISSING),
        (make_leader("flameshaper", GLYPH), []),  # armor is all that it has
        (make_leader(GUARD, (GLYPH, "sword")), INVALID),
        (make_leader(NOBLE, (GLYPH, "scepter-of-sorceries")), INVALID),
        (make_leader("helrin-expatriate", "king-of-the-battlefield", (GLYPH, "spear")), INVALID),
        (make_leader(GUARD, ("pouch", "fire")), INVALID),
        (make_leader(GUARD, choices=("fire",)), INVALID),
    ],
)
def test_choice(get_finding_codes, tested_model, expected):
    assert get_finding_codes(make_party(None, tested_model)) == expected


def test_character_with_upgrade_still_has_its_own_choice_checked(get_finding_codes):
    character = make_leader("tharos", LINEAGE, choices=("fire",))  # Tharos has no choice to make
    assert sorted(get_finding_codes(make_party(None, character))) == [
        "choice-invalid",
        "upgrade-on-character",
    ]


def test_pool_upgrade_needs_no_choice(get_finding_codes):
    assert get_finding_codes(make_party(None, make_leader(GUARD), pool=[LINEAGE])) == []
    assert (
        get_finding_codes(make_party(None, make_leader(GUARD), pool=[("pouch", "fire")])) == INVALID
    )


def test_the_marzbans_element_gives_affinity_resistance_and_spells(muster_first_model):
    mustered = muster_first_model(make_leader(MARZBAN, choices=("air",)))
    labels = {ability_ref.label for ability_ref in mustered.abilities}
    assert {"Affinity (Air)", "Resistance I (Air)"} <= labels
    assert not any("(X)" in label for label in labels)
    assert [castable.spell.id for castable in mustered.spells] == [
        "art-of-enchanting-formless-edge"
    ]
