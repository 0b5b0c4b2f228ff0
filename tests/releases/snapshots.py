"""The contents of each release's snapshot directory."""

from pathlib import Path

from tests.support.parties import THENION, make_leader, make_model, make_party

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/party.json"))
SINCE_1_1 = [release for release in RELEASES if release.name != "1.0.0"]

# Models 22 + 17 + 16, the mount 5, Paimon 2, the crossbow 5 - 1, the lineage 4 - 1, the pool 2.
TOTAL = 71
PARTY = make_party(
    THENION,
    make_leader("nightshade", "devotion-paimon", nickname="Тень"),
    make_model("slayer-dragoon", mount="lupus-rex"),
    make_model("helrin-expatriate", "imported-crossbow", ("elemental-lineage", "air")),
    pool=["first-aid"],
    name="Night Hunt",
    player="Player 1",
    notes="Go left.\nThen right.",
    extra=(("x-tool", {"id": 7}),),
)
PACK = {
    "format": "eldfall-pack",
    "version": 1,
    "edition": "kept-club",
    "name": "Club house rules",
    "extends": "2026-08",
    "profiles": [{"id": "nightshade", "cost": 20}],
    "upgrades": [
        {
            "id": "swift-boots",
            "name": "Swift Boots",
            "factions": ["neutral"],
            "cost": 2,
            "effects": [{"type": "stat", "stat": "SPD", "by": 1}],
        }
    ],
    "remove": {"profiles": ["hired-blade"]},
}
CLUB_PARTY = make_party(THENION, make_leader("nightshade", "swift-boots"), edition="kept-club")
GUEST_COOKIE, USER, PASSWORD = "a-kept-guest", "organiser", "a kept password"

# From 1.1.0 on. The Flameshaper costs 15, and the Citadel Guard that the answer adds 18.
AMBIGUOUS_LIST = "Helian League, 60 RP\nFlameshaper (Leader)\nmaybe a Citadel Guard?\n"
QUESTS = ("awaiting-reinforcements",)
