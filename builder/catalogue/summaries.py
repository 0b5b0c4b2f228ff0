"""Profiles as lists show them: the summary of each, and the search that finds them."""

from collections.abc import Iterator
from functools import lru_cache

from django.utils.functional import Promise
from django.utils.translation import pgettext_lazy

from builder.search_text import SearchQuery
from rules import Catalogue
from rules.mustering.muster import muster_profile
from rules.records import Profile
from rules.summary import CombatTag, ModelSummary, Role, summarize_model

ROLE_LABELS: dict[Role, Promise] = {
    "melee": pgettext_lazy("role", "Melee"),
    "ranged": pgettext_lazy("role", "Ranged"),
    "caster": pgettext_lazy("role", "Caster"),
    "guard": pgettext_lazy("role", "Guard"),
    "fast": pgettext_lazy("role", "Fast"),
    "rider": pgettext_lazy("role", "Rider"),
}
TAG_LABELS: dict[CombatTag, Promise] = {
    "melee": pgettext_lazy("filter", "Melee"),
    "ranged": pgettext_lazy("filter", "Ranged"),
    "magic": pgettext_lazy("filter", "Magic"),
}


@lru_cache(maxsize=2048)
def summarize_profile(profile_id: str, catalogue: Catalogue) -> ModelSummary:
    return summarize_model(muster_profile(profile_id, catalogue), catalogue)


def search_profiles(text: str, catalogue: Catalogue) -> list[Profile]:
    """Return the profiles that the search `text` finds, or all if it is empty."""
    texts_by_profile = {
        profile: build_profile_search_text(profile, catalogue)
        for profile in catalogue.profiles.values()
    }
    query = SearchQuery(text, texts_by_profile.values())
    return [profile for profile, text in texts_by_profile.items() if query.matches_text(text)]


@lru_cache(maxsize=2048)
def build_profile_search_text(profile: Profile, catalogue: Catalogue) -> str:
    return " ".join(_iter_profile_terms(profile, catalogue))


def _iter_profile_terms(profile: Profile, catalogue: Catalogue) -> Iterator[str]:
    card, summary = muster_profile(profile.id, catalogue), summarize_profile(profile.id, catalogue)
    yield from (profile.name, summary.role or "", *summary.tags, *profile.special)
    yield from map(catalogue.get_faction_name, profile.factions)
    yield catalogue.get_profile_name(profile.mount or "")
    yield from (ref.label for ref in card.abilities)
    yield from (ref.label for ref in card.spellcrafts)
    yield from (stratagem.name for stratagem in card.stratagems)
    for entry in card.items:
        yield from (entry.item.name, *(keyword.label for keyword in entry.item.keywords))
    for castable in card.spells:
        yield from (castable.spell.name, *(keyword.label for keyword in castable.spell.keywords))
