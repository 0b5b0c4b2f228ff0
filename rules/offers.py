"""List the models and upgrades that a party could add, with the obstacle to each."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from rules.caching import memoize_by_model
from rules.catalogue import Catalogue, get_party_faction
from rules.checks.models import can_buy_upgrade, get_affiliation_error, get_unlocked_ability_ids
from rules.checks.party import get_profile_limit
from rules.constraints import NO_CONSTRAINTS, PartyConstraints
from rules.effects import Bars, Needs
from rules.findings import join_names
from rules.mustering.muster import Loadout, make_loadout, muster_model
from rules.party import Model, Party, Purchase, count_profiles, count_upgrades
from rules.prices import compute_party_cost, compute_upgrade_cost, get_active_discounts
from rules.records import Profile, Upgrade


class Offer(NamedTuple):
    record: Profile | Upgrade
    cost: int
    used_count: int  # copies in the party now
    obstacle: str = ""  # a short reason why adding it would be illegal or have no effect
    is_never_available: bool = False  # no change to this party makes it available
    exceeds_points: bool = False  # it is available, but costs more than the points left
    is_outside_roster: bool = False  # it is never available only because the roster lacks it


class OptionEvaluator:
    """Lists what `party` could add, with each cost and any reason why it cannot be added.

    It calls the validator's predicates directly, instead of validating a party for each offer.
    `owned` is a count of miniatures by profile id.
    """

    def __init__(
        self,
        party: Party,
        catalogue: Catalogue,
        constraints: PartyConstraints = NO_CONSTRAINTS,
        *,
        owned: Mapping[str, int] | None = None,
    ) -> None:
        self.party, self.catalogue = party, catalogue
        self.roster, self.banned, self.owned = constraints.roster, constraints.banned, owned
        self.faction = get_party_faction(party, catalogue)
        self.points_left = compute_party_cost(party, catalogue).left
        self.profile_counts = count_profiles(party)

    def list_model_offers(self) -> list[Offer]:
        roster_counts = count_profiles(self.roster) if self.roster else None
        models = (self.catalogue.profiles.get(model.profile) for model in self.party.models)
        unlocked = {
            ability for model in models if model for ability in get_unlocked_ability_ids(model)
        }
        offers = []
        for profile in self.catalogue.profiles.values():
            if profile.kind == "model":
                cost, used_count = profile.cost or 0, self.profile_counts.get(profile.id, 0)
                event_obstacle = self._get_event_obstacle(profile.id, roster_counts)
                profile_obstacle = self._get_permanent_profile_obstacle(profile)
                permanent_obstacle = profile_obstacle or event_obstacle
                obstacle = (
                    permanent_obstacle
                    or self._get_temporary_profile_obstacle(
                        profile, used_count, roster_counts, unlocked
                    )
                    or self._get_points_obstacle(cost)
                )
                is_never_available = bool(permanent_obstacle)
                exceeds_points = cost > self.points_left and not is_never_available
                is_outside_roster = (
                    is_never_available and not profile_obstacle and profile.id not in self.banned
                )
                offers.append(
                    Offer(
                        profile,
                        cost,
                        used_count,
                        obstacle,
                        is_never_available,
                        exceeds_points,
                        is_outside_roster,
                    )
                )
        return offers

    def list_upgrade_offers(self, bearer: Model | None) -> list[Offer]:
        """Return an `Offer` of every catalogue upgrade for `bearer`, or for the pool if None.

        An upgrade that cannot be added, or would have no effect, is included with the reason in
        `obstacle`. The cost is the discounted one on a bearer, and the printed one in the pool.
        """
        roster_counts = count_upgrades(self.roster) if self.roster else None
        upgrade_counts = count_upgrades(self.party)
        discounts = get_active_discounts(self.party, self.catalogue)
        profile = self.catalogue.profiles.get(bearer.profile) if bearer else None
        loadout = (
            make_loadout(bearer, self.party.play == "guildsworn") if bearer and profile else None
        )
        bearer_obstacles = dict(_list_bearer_obstacles(loadout, self.catalogue)) if loadout else {}
        offers = []
        for upgrade in self.catalogue.upgrades.values():
            cost = compute_upgrade_cost(upgrade, profile, discounts) if bearer else upgrade.cost
            used_count = upgrade_counts.get(upgrade.id, 0)
            event_obstacle = self._get_event_obstacle(upgrade.id, roster_counts)
            permanent_obstacle = self._get_permanent_upgrade_obstacle(upgrade) or event_obstacle
            rule_obstacle = (
                permanent_obstacle
                or bearer_obstacles.get(upgrade.id)
                or _get_limit_obstacle(upgrade.id, used_count, upgrade.limit, roster_counts)
            )
            obstacle = rule_obstacle or self._get_points_obstacle(
                self._compute_total_increase(upgrade, bearer, cost)
            )
            exceeds_points = obstacle != rule_obstacle
            offers.append(
                Offer(upgrade, cost, used_count, obstacle, bool(permanent_obstacle), exceeds_points)
            )
        return offers

    def get_mount_obstacle(self, mount: Profile) -> str:
        """Return a short message on why one more `mount` cannot be added, or an empty string.

        Check bans, the roster, the mount's Limit, the miniatures owned and the points, but neither
        its faction nor its rider.
        """
        roster_counts = count_profiles(self.roster) if self.roster else None
        used_count = self.profile_counts.get(mount.id, 0)
        limit = get_profile_limit(mount, self.party, self.catalogue)
        return (
            self._get_event_obstacle(mount.id, roster_counts)
            or _get_limit_obstacle(mount.id, used_count, limit, roster_counts)
            or self._get_collection_obstacle(mount.id, used_count)
            or self._get_points_obstacle(mount.cost or 0)
        )

    def _get_collection_obstacle(self, record_id: str, used_count: int) -> str:
        if self.owned is None or used_count < self.owned.get(record_id, 0):
            return ""
        return (
            f"You own only {self.owned[record_id]}"
            if self.owned.get(record_id)
            else "Not in your collection"
        )

    def _get_permanent_profile_obstacle(self, profile: Profile) -> str:
        error_code = (
            get_affiliation_error(profile, self.faction, self.catalogue) if self.faction else None
        )
        if error_code == "monster-neutral-model":
            return "Monster Factions hire no Neutrals"
        if error_code:
            return self._format_faction_obstacle(profile.factions)
        return self._get_collection_obstacle(profile.id, used_count=0)

    def _get_permanent_upgrade_obstacle(self, upgrade: Upgrade) -> str:
        if self.faction is None or can_buy_upgrade(upgrade, self.faction, self.catalogue):
            return ""
        return self._format_faction_obstacle(upgrade.factions)

    def _format_faction_obstacle(self, factions: tuple[str, ...]) -> str:
        return f"Only for {join_names(map(self.catalogue.get_faction_name, factions))}"

    def _get_event_obstacle(self, record_id: str, roster_counts: Mapping[str, int] | None) -> str:
        if record_id in self.banned:
            return "Banned at this event"
        if roster_counts is not None and record_id not in roster_counts:
            return "Not in your roster"
        return ""

    def _get_temporary_profile_obstacle(
        self,
        profile: Profile,
        used_count: int,
        roster_counts: Mapping[str, int] | None,
        unlocked: set[str],
    ) -> str:
        limit = get_profile_limit(profile, self.party, self.catalogue)
        if limit_obstacle := _get_limit_obstacle(profile.id, used_count, limit, roster_counts):
            return limit_obstacle
        if collection_obstacle := self._get_collection_obstacle(profile.id, used_count):
            return collection_obstacle
        max_models = self.catalogue.edition.max_models
        if (
            self.party.kind == "party"
            and max_models is not None
            and len(self.party.models) >= max_models
        ):
            return f"The party is full at {max_models}"
        for ability_ref in profile.abilities:
            if (
                ability_ref.ability.locked
                and ability_ref.ability.id not in unlocked | get_unlocked_ability_ids(profile)
            ):
                return f"Needs a model that allows {ability_ref.ability.name}"
        return ""

    def _compute_total_increase(self, upgrade: Upgrade, bearer: Model | None, cost: int) -> int:
        """Return the points needed to add `upgrade` to `bearer`, to compare with `points_left`.

        This is normally `cost`, the upgrade's price. If `cost` exceeds `points_left` and `upgrade`
        gives the party a new discount, return the net change in the party's total instead, since
        the savings on its other upgrades may make `upgrade` affordable.
        """
        if bearer is None or cost <= self.points_left:
            return cost
        upgraded_bearer = replace(bearer, upgrades=(*bearer.upgrades, Purchase(upgrade.id)))
        models = tuple(upgraded_bearer if model is bearer else model for model in self.party.models)
        upgraded_party = replace(self.party, models=models)
        current_discounts = get_active_discounts(self.party, self.catalogue)
        if get_active_discounts(upgraded_party, self.catalogue) == current_discounts:
            return cost
        return self.points_left - compute_party_cost(upgraded_party, self.catalogue).left

    def _get_points_obstacle(self, cost: int) -> str:
        if cost <= self.points_left:
            return ""
        return f"Not enough {self.catalogue.edition.points_name} left"


def _get_limit_obstacle(
    record_id: str, used_count: int, limit: int | None, roster_counts: Mapping[str, int] | None
) -> str:
    if limit is not None and used_count >= limit:
        return f"At its Limit of {limit}"
    if roster_counts and used_count >= roster_counts[record_id]:
        return f"Your roster holds only {roster_counts[record_id]}"
    return ""


@memoize_by_model(256, Loadout.count_ids)
def _list_bearer_obstacles(loadout: Loadout, catalogue: Catalogue) -> tuple[tuple[str, str], ...]:
    return tuple(
        (record_id, get_bearer_obstacle(loadout, record_id, catalogue))
        for record_id in catalogue.upgrades
    )


def get_bearer_obstacle(loadout: Loadout, upgrade_id: str, catalogue: Catalogue) -> str:
    """Return why the model of `loadout` cannot use `upgrade_id`, whatever its party, or ""."""
    if catalogue.profiles[loadout.profile].character:
        return "A Character carries no upgrades"
    if any(record_id == upgrade_id for record_id, _ in loadout.upgrades):
        return "Carried already"
    loadout = loadout.add_upgrade(upgrade_id)
    mustered = muster_model(loadout, catalogue)
    applied_upgrade = next(
        candidate for candidate in mustered.upgrades if candidate.upgrade.id == upgrade_id
    )
    requirement = applied_upgrade.unmet_requirement
    if isinstance(requirement, Needs | Bars):
        name = catalogue.abilities[requirement.ability].name
        return f"Needs a {name}" if isinstance(requirement, Needs) else f"Barred to a {name}"
    if requirement:
        return f"Needs size {requirement.size} or smaller"
    if len(loadout.upgrades) > mustered.slots:
        return "No free slot"
    # An optional choice has no effect until it is made, which happens after the purchase.
    awaits_choice = (
        applied_upgrade.decision is not None and len(applied_upgrade.decision.options) > 1
    )
    return (
        "No effect on this model" if applied_upgrade.no_effect_reason and not awaits_choice else ""
    )
