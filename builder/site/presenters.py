"""Template data for the home page, the faction pages and New here."""

from dataclasses import dataclass

from django.utils.functional import Promise

from builder.catalogue.summaries import ROLE_LABELS, summarize_profile
from builder.parties.services.parties import build_starter_party
from builder.printing.cards.content import CardCell
from builder.printing.cards.sections import build_stat_cells
from rules import Catalogue
from rules.mustering.muster import muster_profile
from rules.prices import compute_party_cost
from rules.records import Faction, Profile, ReferenceEntry


@dataclass(frozen=True)
class StarterSummary:
    index: int  # In `Edition.starters`.
    profile_counts: list[tuple[Profile, int]]
    total: int
    size: int
    is_unofficial: bool


@dataclass(frozen=True)
class FactionSummary:
    faction: Faction
    description: ReferenceEntry | None
    starters: list[StarterSummary]


@dataclass(frozen=True)
class ProfileSummary:
    profile: Profile
    role_label: Promise | None
    attack_name: str
    stat_cells: tuple[CardCell, ...]


def list_faction_summaries(catalogue: Catalogue) -> list[FactionSummary]:
    """Return all factions, the Monster Factions and then Neutral last.

    Within each kind they are in the order of their starters, which is the publisher's.
    """
    starter_factions = [starter.faction for starter in catalogue.edition.starters]
    ordered_ids = dict.fromkeys([*starter_factions, *catalogue.factions])
    factions = [catalogue.factions[faction_id] for faction_id in ordered_ids]
    factions.sort(key=lambda faction: (faction.neutral, faction.monster))
    return [summarize_faction(faction, catalogue) for faction in factions]


def summarize_faction(faction: Faction, catalogue: Catalogue) -> FactionSummary:
    starters = [
        _summarize_starter(index, catalogue)
        for index, starter in enumerate(catalogue.edition.starters)
        if starter.faction == faction.id
    ]
    description = catalogue.get_reference_entries("faction").get(faction.id)
    return FactionSummary(faction, description, starters)


def _summarize_starter(index: int, catalogue: Catalogue) -> StarterSummary:
    starter = catalogue.edition.starters[index]
    profile_counts = [
        (catalogue.profiles[profile_id], starter.models.count(profile_id))
        for profile_id in dict.fromkeys(starter.models)
    ]
    total = compute_party_cost(build_starter_party(starter, catalogue), catalogue).total
    return StarterSummary(index, profile_counts, total, starter.size, starter.ours)


def list_faction_profiles(faction: Faction, catalogue: Catalogue) -> list[ProfileSummary]:
    """Return the recruitable profiles of `faction`, cheapest first."""
    profiles = [
        profile
        for profile in catalogue.profiles.values()
        if profile.kind == "model" and faction.id in profile.factions
    ]
    profiles.sort(key=lambda profile: (profile.cost or 0, profile.name))
    return [_summarize_profile(profile, catalogue) for profile in profiles]


def _summarize_profile(profile: Profile, catalogue: Catalogue) -> ProfileSummary:
    summary = summarize_profile(profile.id, catalogue)
    return ProfileSummary(
        profile,
        ROLE_LABELS[summary.role] if summary.role else None,
        summary.attack.name if summary.attack else "",
        build_stat_cells(muster_profile(profile.id, catalogue)),
    )
