"""An edition that shares nothing with Eldfall."""

from rules import Catalogue, Model, Party
from rules.catalogue import Edition
from rules.records import Faction, Profile

SCOUT = Profile(
    id="scout", name="Scout", factions=("red",), cost=5, stats={"Move": '6"', "HP": "d6"}
)
OTHER_GAME_CATALOGUE = Catalogue(
    edition=Edition(id="other", name="Other game", stats=("Move", "HP", "Luck"), leader=False),
    factions={"red": Faction(id="red", name="Red")},
    profiles={"scout": SCOUT},
)
SCOUT_PARTY = Party(
    edition="other", size=10, faction="red", models=(Model("scout"), Model("scout"))
)
