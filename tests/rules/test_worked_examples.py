import pytest

from rules import validate
from tests.support.parties import (
    HELIAN,
    ONI,
    SAND,
    SOGA,
    THENION,
    make_leader,
    make_model,
    make_party,
)

PAIMON, PROTECTION = "devotion-paimon", "additional-protection"

EXAMPLES = [
    (
        make_party(
            HELIAN, make_leader("expeditionary-hierophant"), "flameshaper", "citadel-guard", size=60
        ),
        56,
        [],
    ),
    (
        make_party(SOGA, make_leader("clan-champion"), "onitaoshi", "bushi-attendant", size=60),
        57,
        [],
    ),
    (
        make_party(
            THENION,
            make_leader("nightshade"),
            "rangers-guild-hunter",
            "thenrin-swashbuckler",
            size=60,
        ),
        57,
        [],
    ),
    (
        make_party(
            SAND,
            make_leader("vizier-of-conjurations"),
            "taskmage-explorer",
            "academy-expeditioner",
            size=60,
        ),
        59,
        [],
    ),
    (make_party(HELIAN, make_leader("flameshaper"), *["flameshaper"] * 3), 60, ["over-limit"]),
    (make_party(SOGA, make_leader("clan-champion", "kassen-buki-yari-tsukai", "pouch")), 25, []),
    (
        make_party(SOGA, make_leader("bushi-attendant", PROTECTION, "utility-tool")),
        16,
        ["too-many-upgrades"],
    ),
    (make_party(SOGA, make_leader("bushi-attendant", PROTECTION, "pouch")), 16, []),
    (make_party(SOGA, make_leader("seigen", PROTECTION)), 30, ["upgrade-on-character"]),
    (
        make_party(SOGA, make_leader("bushi-attendant"), "slayer-dragoon", "slayer-dragoon"),
        47,
        ["over-limit"],
    ),
    (
        make_party(
            THENION, make_leader("slayer-dragoon"), make_model("slayer-dragoon", mount="lupus-rex")
        ),
        39,
        [],
    ),
    (
        make_party(
            THENION,
            make_leader("nightshade", PAIMON),
            make_model("rangers-guild-hunter", PAIMON),
            make_model("thenrin-swashbuckler", "imported-crossbow"),
        ),
        65,
        [],
    ),
    (make_party(SAND, make_leader("hired-blade")), 17, ["no-faction-model"]),
    (
        make_party(ONI, make_leader("red-rasetsu"), "renegade-rasetsu"),
        62,
        ["monster-neutral-model"],
    ),
    (make_party(ONI, make_leader("red-rasetsu"), "bonewalker"), 45, ["needs-companion"]),
    (make_party(None, make_leader("clan-champion"), "nightshade", "goblin-brawlers"), 53, []),
    (make_party(None, make_leader("goblin-brawlers"), "goblin-brawlers"), 16, ["over-limit"]),
]


@pytest.mark.parametrize(("example", "get_total", "errors"), EXAMPLES)
def test_worked_example(catalogue, example, get_total, errors):
    verdict = validate(example, catalogue)
    assert verdict.points.total == get_total
    assert [finding.code for finding in verdict.errors] == errors
    assert verdict.legal == (not errors)
