import pytest

from rules import validate
from tests.support.parties import SOGA, make_leader, make_model, make_party

BUSHI, PAIMON, BOW = "bushi-attendant", "devotion-paimon", "imported-crossbow"
YARI, DAIKYUU = "kassen-buki-yari-tsukai", "kassen-buki-daikyuu-tsukai"


@pytest.mark.parametrize(
    ("models", "pool", "expected"),
    [
        ([make_model("slayer-dragoon", BOW, mount="lupus-rex")], ["pouch"], 17 + 5 + 5 + 1),
        ([make_model(BUSHI, mount="lupus-rex")], [], 13 + 5),
        ([make_model("clan-champion", YARI)], [], 23 + 1),
        ([make_model(BUSHI, YARI)], [], 13 + 2),
        ([make_model(BUSHI, DAIKYUU)], [], 13 + 2),
        ([make_model("musha-bowmaster", DAIKYUU)], [], 19 + 3),  # a Bow is no Short Bow
        ([make_model("helrin-expatriate", "king-of-the-battlefield", YARI)], [], 16 + 2 + 2),
        (
            [make_model("night-temple-priestess", YARI)],
            [],
            21 + 1,
        ),  # no Warrior, but it has a Spear
        ([make_model("clan-champion", YARI, DAIKYUU)], [], 23 + 1 + 3),
        (["clan-champion"], [YARI], 23 + 2),
        ([make_model("nightshade", PAIMON), make_model(BUSHI, BOW)], [], 22 + 2 + 13 + 4),
        ([make_model("nightshade", PAIMON), make_model(BUSHI, "pouch")], [], 22 + 2 + 13 + 1),
        ([make_model("nightshade", PAIMON), make_model(BUSHI, DAIKYUU)], [], 22 + 2 + 13 + 1),
        (
            [make_model("nightshade", PAIMON), make_model(BUSHI, PAIMON, BOW)],
            [],
            22 + 2 + 13 + 2 + 4,
        ),
        (
            [make_model("red-yaksha", PAIMON), make_model(BUSHI, BOW)],
            [],
            30 + 2 + 13 + 4,
        ),  # a Demon
        ([make_model("seigen", PAIMON, BOW)], [], 28 + 2 + 4),  # a Character
        ([make_model("nightshade", PAIMON)], [BOW], 22 + 2 + 5),
        ([make_model(BUSHI, BOW)], [PAIMON], 13 + 5 + 2),
        ([make_model("nobody", BOW, "nothing", mount="nag")], ["nothing"], 5),
        (["golem", "lupus-rex"], [], 5),
    ],
)
def test_total(get_total, models, pool, expected):
    assert get_total(make_party(None, *models, pool=pool)) == expected


def test_a_roster_pays_printed_prices(get_total):
    models = make_model("clan-champion", YARI), make_model("nightshade", PAIMON, BOW)
    assert get_total(make_party(None, *models, kind="roster")) == 23 + 2 + 22 + 2 + 5


def test_breakdown_separates_base_mount_and_upgrade_costs(catalogue):
    rider = make_leader("slayer-dragoon", "first-aid", mount="lupus-rex")
    breakdown = validate(make_party(SOGA, rider, pool=["pouch"]), catalogue).points
    [line] = breakdown.lines
    assert (line.base, line.mount, line.upgrades[0].paid, line.total) == (17, 5, 2, 24)
    assert (breakdown.models, breakdown.upgrades, breakdown.total, breakdown.left) == (
        22,
        3,
        25,
        60,
    )
