"""What each upgrade changes on a card, and that it changes nothing else."""

import pytest

from tests.support.parties import make_leader

BUSHI, SHAPER, GUARD = "bushi-attendant", "flameshaper", "citadel-guard"
GLYPH, VIZIER = "glyphscribe-reduce-weight", "vizier-of-conjurations"

# The upgrade, its bearer, and the lines that the card gains (+) and loses (-).
EFFECTS = [
    ("additional-protection", BUSHI, "+ARM 6, -ARM 4, +AG 8, -AG 10"),
    ("adept-shaper", SHAPER, "+Art of Sorcery III, -Art of Sorcery II"),
    (("arcane-tome", "wizardry"), VIZIER, "+Wizardry II, -Wizardry I"),
    ("bujutsu-expertise", BUSHI, "+Armsmaster, +Fencing I"),
    ("bujutsu-expertise", "clan-champion", "+Fencing V, -Fencing IV"),
    ("casting-amplifier", SHAPER, "+casting-amplifier"),
    ("climbing-expertise", BUSHI, "+Climbing"),
    ("companion-of-hairon", SHAPER, ""),
    ("concealed-approach", BUSHI, ""),
    ("conjured-retinue", VIZIER, ""),
    ("devotion-anras", BUSHI, "+DEF 11, -DEF 10"),
    ("devotion-anras", "musha-bowmaster", "+DEF 14, -DEF 12"),
    ("devotion-paimon", BUSHI, "+INT 11, -INT 10"),
    ("devotion-tiamat", SHAPER, "+T 9, -T 8"),
    ("devotion-tiamat", BUSHI, "+T 14, -T 13, +OFF 13, -OFF 12"),
    ("devotion-tiamat", "nightshade", "+T 11, -T 10, +OFF 18, -OFF 17"),
    (("elemental-lineage", "water"), BUSHI, "+Affinity (Water)"),
    ("expedition-leader", BUSHI, "+authority Advance!, +authority Back to Back"),
    ("expeditionary-tactics-double-time", BUSHI, ""),
    ("expeditionary-tactics-surge-order", BUSHI, ""),
    ("fangs-of-tiamat", BUSHI, "+war-darts"),
    ("first-aid", BUSHI, ""),
    ("flying-carpet", BUSHI, "+flying-carpet, +Flight"),
    ("gift-of-longevity", SHAPER, "+INT 13, -INT 12"),
    ("glyphscribe-hyperias-providence", GUARD, ""),
    ((GLYPH, "armor"), GUARD, "+AG 11, -AG 10, +SPD 5, -SPD 4, +Inventory 8, -Inventory 7"),
    ("imported-casting-amplifier", SHAPER, "+casting-amplifier"),
    ("imported-crossbow", BUSHI, "+crossbow"),
    ("journeyman-adventurer", BUSHI, "+Resourceful II, +Survival (Difficult), +slots 3, -slots 1"),
    (
        "journeyman-adventurer",
        "clan-champion",
        "+Resourceful II, -Resourceful I, +Survival (Difficult), +slots 3, -slots 2",
    ),
    ("kassen-buki-daikyuu-tsukai", BUSHI, "+war-bow, -short-bow"),
    ("kassen-buki-kanabou-tsukai", "great-guard", "+heavy-bludgeon, -polearm"),
    ("kassen-buki-nagamaki-tsukai", "onitaoshi", "+longhilted-sword, -greatsword"),
    ("kassen-buki-yari-tsukai", "clan-champion", "+lance, -spear"),
    ("king-of-the-battlefield", BUSHI, "+spear"),
    ("kyujutsu-expertise", BUSHI, "+Marksman, +Archery I"),
    ("kyujutsu-expertise", "musha-bowmaster", "+Archery IV, -Archery III"),
    ("lucky-charm", BUSHI, ""),
    (("mana-catalyst", "fire", "water"), SHAPER, "+Affinity (Water), -Affinity (Fire)"),
    ("muffled-movement", BUSHI, "+Stealth I"),
    ("personal-guard", VIZIER, ""),
    ("poisoned-weapons", BUSHI, "+Poison I"),
    ("pouch", BUSHI, "+Inventory 8, -Inventory 6, +slots 2, -slots 1"),
    ("raid-leader", BUSHI, "+authority Formation Spearhead, +authority Rallying Command"),
    ("seasoned-combatant", BUSHI, "+Fearless"),
    ("smokescreen", BUSHI, "+haze-bomb"),
    ("tactical-expertise", BUSHI, "+Tactician"),
    ("traveling-duelist", BUSHI, "+Duelist"),
    ("utility-tool", SHAPER, "+dagger"),
]


def get_card_lines(mustered):
    return {
        *(f"{stat} {value}" for stat, value in mustered.stats.items()),
        *(entry.label for entry in (*mustered.abilities, *mustered.spellcrafts)),
        *(inventory_item.item.id for inventory_item in mustered.items),
        *(f"{entry.type} {entry.name}" for entry in mustered.stratagems),
        f"Inventory {mustered.inventory}",
        f"slots {mustered.slots}",
    }


@pytest.mark.parametrize(("upgrade", "bearer", "expected"), EFFECTS)
def test_effect(muster_first_model, upgrade, bearer, expected):
    upgraded = muster_first_model(make_leader(bearer, upgrade))
    before, after = (
        get_card_lines(muster_first_model(make_leader(bearer))),
        get_card_lines(upgraded),
    )
    changes = {f"+{line}" for line in after - before} | {f"-{line}" for line in before - after}
    assert changes == set(expected.split(", ")) - {""}
    assert upgraded.upgrades[0].applied


def test_every_upgrade_has_an_effect_case(catalogue):
    tested_ids = {upgrade if isinstance(upgrade, str) else upgrade[0] for upgrade, _, _ in EFFECTS}
    # Camaraderie changes no line. test_warnings.py covers the warning that it suppresses.
    assert tested_ids | {"camaraderie"} == catalogue.upgrades.keys()
    assert len(catalogue.upgrades) == 44


@pytest.mark.parametrize(
    ("item", "wgt", "stk"), [("shield", 1, "2"), ("glyphscribe-dagger", 0, "3")]
)
def test_an_inscribed_item_is_lighter_and_strikes_more(muster_first_model, item, wgt, stk):
    items = muster_first_model(make_leader("guildsworn-knight", (GLYPH, item))).items
    assert [(entry.wgt, entry.stk) for entry in items if entry.item.id == item] == [(wgt, stk)]


def test_a_swap_takes_one_of_a_pair(muster_first_model):
    items = muster_first_model(make_leader("thenrin-swashbuckler", "kassen-buki-yari-tsukai")).items
    assert [(entry.item.id, entry.qty) for entry in items] == [("lance", 1), ("short-sword", 1)]


def test_conditions_see_what_other_upgrades_grant(muster_first_model):
    assert (
        muster_first_model(
            make_leader("clan-champion", "devotion-anras", "traveling-duelist")
        ).stats["DEF"]
        == 14
    )


def test_a_duplicate_counts_once(muster_first_model):
    assert (
        muster_first_model(make_leader("clan-champion", *["additional-protection"] * 2)).stats[
            "ARM"
        ]
        == 7
    )


@pytest.mark.parametrize(
    ("bearer", "upgrade"),
    [("seigen", "pouch"), ("red-yaksha", "devotion-anras"), (SHAPER, "kassen-buki-yari-tsukai")],
)
def test_an_upgrade_that_may_not_be_carried_changes_nothing(muster_first_model, bearer, upgrade):
    assert get_card_lines(muster_first_model(make_leader(bearer, upgrade))) == get_card_lines(
        muster_first_model(make_leader(bearer))
    )
