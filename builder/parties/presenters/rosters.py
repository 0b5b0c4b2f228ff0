"""Template data for rosters: the grid, the swap of an outside model, and an upgrade's preview."""

from collections.abc import Sequence
from typing import NamedTuple

from builder.parties.models import SavedParty
from builder.parties.presenters.party import ModelLine, build_party_lines
from builder.parties.services.rosters import swap_roster_model
from rules import Catalogue, Model, Mustered, Party
from rules.mustering.muster import Loadout, muster_model
from rules.mustering.types import Decision
from rules.offers import get_bearer_obstacle
from rules.party import count_profiles
from rules.prices import compute_party_cost
from rules.records import Upgrade


class QuestRow(NamedTuple):
    name: str
    tag_flags: list[bool]  # for each party, whether it is meant for the Quest


def list_quest_rows(parties: Sequence[Party], catalogue: Catalogue) -> list[QuestRow]:
    """Return a row for each Quest that any of `parties` is meant for, in the edition's order."""
    tagged_ids = {id_ for party in parties for id_ in party.quests}
    return [
        QuestRow(quest.name, [quest.id in party.quests for party in parties])
        for quest in catalogue.quests.values()
        if quest.id in tagged_ids
    ]


def find_outside_model(saved_party: SavedParty) -> Model | None:
    """Return the last model of `saved_party` for which its source roster has no copy, or None."""
    roster = saved_party.source_roster
    if roster is None:
        return None
    excess_counts = count_profiles(saved_party.party) - count_profiles(roster.party)
    outside_models = (
        model
        for model in reversed(saved_party.party.models)
        if excess_counts[model.profile] and model.profile in saved_party.catalogue.profiles
    )
    return next(outside_models, None)


class SwapOption(NamedTuple):
    line: ModelLine  # the outgoing model
    roster_total: int  # after the swap
    dependent_titles: list[str]  # of the parties that the roster would no longer cover


def compute_total_with_model(roster: SavedParty, incoming: Model) -> int:
    return compute_party_cost(swap_roster_model(roster.party, incoming, ""), roster.catalogue).total


def list_swap_options(
    roster: SavedParty, incoming: Model, picked_parties: Sequence[SavedParty]
) -> list[SwapOption]:
    """Return the distinct models that `incoming` could replace, the least disruptive first."""
    catalogue, roster_counts = roster.catalogue, count_profiles(roster.party)
    total_with_model = compute_total_with_model(roster, incoming)
    party_counts = [(picked.title, count_profiles(picked.party)) for picked in picked_parties]
    distinct_lines = {
        (line.model.profile, line.mount, line.nickname): line
        for line in build_party_lines(roster.party, catalogue, roster.verdict).models
        if line.model.profile != incoming.profile
    }
    options = [
        SwapOption(
            line,
            total_with_model - line.total,
            [
                title
                for title, counts in party_counts
                if counts[profile_id] >= roster_counts[profile_id]
            ],
        )
        for (profile_id, _, _), line in distinct_lines.items()
    ]
    return sorted(
        options,
        key=lambda option: (len(option.dependent_titles), option.roster_total > roster.party.size),
    )


class UpgradePreview(NamedTuple):
    upgrade: Upgrade
    card: Mustered
    decision: Decision | None
    obstacle: str


def list_pool_upgrades(roster: Party, catalogue: Catalogue) -> list[Upgrade]:
    upgrade_ids = dict.fromkeys(purchase.upgrade for purchase in roster.purchases)
    return [catalogue.upgrades[id_] for id_ in upgrade_ids if id_ in catalogue.upgrades]


def build_upgrade_preview(
    model: Model, selection: str, roster: Party, catalogue: Catalogue
) -> UpgradePreview | None:
    """Return the card of the roster's `model` with one upgrade, or None if that is unknown.

    `selection` is the upgrade's id, then optionally a space and its comma-separated choices. If
    `model` cannot take the upgrade, the card is without it.
    """
    upgrade_id, _, choice_text = selection.partition(" ")
    upgrade = catalogue.upgrades.get(upgrade_id)
    if upgrade is None:
        return None
    loadout = Loadout(model.profile, model.mount, guildsworn=roster.play == "guildsworn")
    if obstacle := get_bearer_obstacle(loadout, upgrade_id, catalogue):
        return UpgradePreview(upgrade, muster_model(loadout, catalogue), None, obstacle)
    choices = tuple(choice_text.split(",")) if choice_text else ()
    card = muster_model(loadout.add_upgrade(upgrade_id, choices), catalogue)
    return UpgradePreview(upgrade, card, card.upgrades[0].decision, "")
