"""The emblems in `emblems.svg`, and which one a faction or a profile has."""

from collections import Counter, defaultdict
from functools import lru_cache
from pathlib import Path
from xml.etree import ElementTree

from rules import Catalogue
from rules.records import Faction, Profile

# SVG path data by name, for a 24 by 24 view box and the even-odd fill rule. Packs store the names.
EMBLEMS = {
    element.attrib["id"]: element.attrib["d"]
    for element in ElementTree.parse(Path(__file__).with_name("emblems.svg")).getroot()
}

# The candidates for a profile that names no emblem, by ability id. The classes that say least about
# a model come last.
_EMBLEMS_BY_CLASS = {
    "mount": ("horseshoe", "wolf", "dragon"),
    "alchemist": ("flask", "hourglass"),
    "armsmaster": ("crossed-swords", "three-swords", "glaive"),
    "artificer": ("anvil", "hammer", "lantern"),
    "assassin": ("hood", "dagger"),
    "berserker": ("axe", "club", "broken-chain"),
    "druid": ("leaf", "mountain"),
    "enchanter": ("sparkles", "lamp"),
    "marksman": ("target", "arrows"),
    "mystic": ("eye", "whirl", "scroll"),
    "ranger": ("bow", "raven", "winged-boot"),
    "rider": ("horseshoe", "banner"),
    "rogue": ("mask", "plumed-hat", "dagger"),
    "sentinel": ("tower", "great-helm"),
    "sorcerer": ("flame", "lightning", "chaos"),
    "summoner": ("sigil", "rift"),
    "vitalist": ("heart", "chalice"),
    "wizard": ("book", "scroll"),
    "mage": ("hat", "sparkles", "book"),
    "creature": ("claws", "maw", "talon", "fangs", "wolf", "dragon"),
    "warrior": ("sword", "crested-helm", "scimitar", "katanas"),
    "soldier": ("chevrons", "banner", "great-helm"),
}
_GENERIC_EMBLEMS = ("shield", "sword", "banner", "fist", "crown", "compass", "tower", "raven")


def get_emblem_path(name: str) -> str:
    return EMBLEMS.get(name, EMBLEMS["shield"])


def get_faction_emblem(faction: Faction | None) -> str:
    return faction.emblem if faction else "compass"


def get_profile_emblem(profile: Profile, catalogue: Catalogue) -> str:
    """Return the name of the emblem of `profile`, one of the profiles of `catalogue`."""
    return profile.emblem or _derive_emblems(catalogue).get(profile.id, "shield")


@lru_cache(maxsize=32)
def _derive_emblems(catalogue: Catalogue) -> dict[str, str]:
    """Return an emblem name by profile id, for each profile of `catalogue` that names none.

    Each gets the first of its candidates that is least used in its factions.
    """
    use_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    derived_emblems = {}
    for profile in sorted(catalogue.profiles.values(), key=lambda profile: not profile.emblem):
        faction_counts = [use_counts[faction] for faction in profile.factions or ("",)]
        name = profile.emblem
        if not name:
            combined_counts = sum(faction_counts, Counter[str]())
            name = min(_list_candidates(profile), key=combined_counts.__getitem__)
            derived_emblems[profile.id] = name
        for counts in faction_counts:
            counts[name] += 1
    return derived_emblems


def _list_candidates(profile: Profile) -> list[str]:
    """Return every emblem name, starting with those that suit the classes of `profile`."""
    ability_ids = {ability_ref.ability.id for ability_ref in profile.abilities}
    class_emblems = [
        name for id_, names in _EMBLEMS_BY_CLASS.items() if id_ in ability_ids for name in names
    ]
    return [*class_emblems, *_GENERIC_EMBLEMS, *EMBLEMS]


def get_banner_faction(factions: tuple[str, ...], catalogue: Catalogue) -> Faction | None:
    """Return the faction whose heraldry a record uses, from the ids in `factions`.

    It is the first that is not Neutral, or else Neutral. Return None if `catalogue` has none of
    them.
    """
    known_factions = [
        catalogue.factions[faction] for faction in factions if faction in catalogue.factions
    ]
    return min(known_factions, key=lambda faction: faction.neutral, default=None)
