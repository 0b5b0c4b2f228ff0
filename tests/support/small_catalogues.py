"""Subsets of the real catalogue, small enough to search by brute force."""

from dataclasses import replace

from rules.party import count_profiles
from tests.support.parties import ONI, SOGA, THENION

CATALOGUE_SUBSETS = {
    "thenion": (
        THENION,
        ["nightshade", "slayer-dragoon", "lupus-rex", "tharos", "flameshaper"],
        ["devotion-paimon", "pouch", "imported-crossbow", "muffled-movement"],
    ),
    "soga": (
        SOGA,
        ["bushi-attendant", "clan-champion", "kitsune-spellmaiden", "seigen", "nightshade"],
        ["kassen-buki-yari-tsukai", "journeyman-adventurer", "raid-leader", "lucky-charm"],
    ),
    "oni": (
        ONI,
        ["blue-rasetsu", "oni-marauder", "bonewalker", "renegade-rasetsu"],
        ["pouch", "king-of-the-battlefield", "camaraderie"],
    ),
    "guildsworn": (
        None,
        ["goblin-brawlers", "flameshaper", "musha-blademaster", "tomoe"],
        ["adept-shaper", "traveling-duelist", "kassen-buki-kanabou-tsukai", "pouch"],
    ),
}


def make_small_catalogue(catalogue, name, max_models=3):
    faction, profiles, upgrades = CATALOGUE_SUBSETS[name]
    return faction, replace(
        catalogue,
        edition=replace(catalogue.edition, max_models=max_models),
        profiles={record_id: catalogue.profiles[record_id] for record_id in profiles},
        upgrades={record_id: catalogue.upgrades[record_id] for record_id in upgrades},
    )


def count_added_profiles(before, after):
    return count_profiles(after) - count_profiles(before)
