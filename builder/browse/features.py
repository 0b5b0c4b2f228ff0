"""Detect the game features that an edition uses, and omit text about the others."""

import re
from functools import lru_cache

from builder.catalogue.cache import get_catalogue, get_newest_official_edition_id
from rules import Catalogue
from rules.effects import AddSlot, Discount, TradeIn
from rules.mustering.draft import find_choice_effect


@lru_cache(maxsize=16)
def detect_edition_features(catalogue: Catalogue) -> frozenset[str]:
    """Return the names of the optional game features that `catalogue` uses, such as "mounts".

    Pages omit their text about any other feature.
    """
    edition, abilities = catalogue.edition, catalogue.abilities.values()
    profiles, upgrades = catalogue.profiles.values(), catalogue.upgrades.values()
    levels = [level for ability in abilities for level in ability.levels]
    effect_types: set[type] = {type(effect) for upgrade in upgrades for effect in upgrade.effects}
    effect_types |= {type(effect) for level in levels for effect in level.effects}
    official = get_catalogue(get_newest_official_edition_id())
    features = {
        # An exported edition has no base, so a shared profile identifies it as the official game.
        "official": edition.official or catalogue.profiles.keys() & official.profiles.keys(),
        "leader": edition.leader,
        "cap": edition.max_models is not None,
        "guildsworn": "guildsworn" in edition.plays,
        "neutral": catalogue.neutral,
        "authority": edition.leader and catalogue.neutral,
        "monsters": catalogue.neutral
        and any(faction.monster for faction in catalogue.factions.values()),
        "mounts": any(profile.kind == "mount" for profile in profiles),
        "followers": any(profile.kind != "model" for profile in profiles),
        "companions": any(ability.locked for ability in abilities),
        "characters": any(profile.character for profile in profiles),
        "inventory": any(profile.inventory is not None for profile in profiles),
        "spells": catalogue.spells,
        "upgrades": upgrades,
        "requirements": any(upgrade.requires for upgrade in upgrades),
        "room": AddSlot in effect_types,
        "discounts": Discount in effect_types,
        "trade_ins": TradeIn in effect_types,
        "choices": any(find_choice_effect(profile.effects) for profile in profiles)
        or any(find_choice_effect(upgrade.effects) for upgrade in upgrades),
    }
    return frozenset(name for name, is_present in features.items() if is_present)


def resolve_feature_markup(text: str, features: frozenset[str]) -> str:
    """Replace each `[name:words]` in `text` with `words` if `name` is in `features`, else with "".

    The first letter of the result is capitalized.
    """
    resolved = re.sub(
        r"\[(\w+):(.*?)\]", lambda match: match[2] if match[1] in features else "", text
    )
    return resolved[0].upper() + resolved[1:]
