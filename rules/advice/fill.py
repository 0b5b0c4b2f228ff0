"""Search for fills: additions that spend a legal party's remaining points."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations

from rules.advice.benefits import assess_upgrade
from rules.advice.budget import (
    FILL_COMPARISON_STEPS,
    MODEL_SET_STEPS,
    MUSTER_STEPS,
    NEW_MODEL_STEPS,
    RECRUITS_PER_STEP,
    UPGRADE_STEPS,
    BudgetExhaustedError,
    StepBudget,
    estimate_validation_steps,
)
from rules.advice.constraints import (
    ERRORS_FIXED_BY_RECRUITING,
    MAX_SUGGESTED_UPGRADES,
    AdviceConstraints,
    has_required_models,
)
from rules.advice.descriptions import describe_additions, describe_benefits
from rules.advice.loadouts import (
    LoadoutEvaluator,
    UpgradeRank,
    adjust_for_party_kind,
    get_upgrade_rank,
    is_harmful_change,
    make_recruit,
)
from rules.advice.selection import FillSelection, Purchasable
from rules.advice.types import Suggestion
from rules.effects import Discount
from rules.mustering.muster import Loadout, make_loadout
from rules.party import Model, Party, Purchase, count_upgrades, normalize_party
from rules.prices import compute_party_cost, compute_upgrade_cost, get_active_discounts
from rules.records import Profile, Upgrade
from rules.validation import Verdict

MAX_NEW_DISCOUNTS = 2
MAX_DISCOUNT_CANDIDATES = 8

# Above this many spare points per model, one upgrade each cannot spend them.
SINGLE_UPGRADE_MAX_POINTS = 4

# Model sets with at most this many spare points are tried first, since a few upgrades spend them.
NEAR_FULL_POINTS = 5

MAX_FILLS = 5


class OptimalFillFoundError(Exception):
    """Ends the search, because no fill with a higher total can exist."""


@dataclass
class BestFill:
    """The most expensive fill found so far; `party` is None until one is found.

    A fill replaces it only if the filled party costs more than `total` and at most `ceiling`.
    """

    total: int
    ceiling: int
    party: Party | None = None
    selected_counts: Counter[Purchasable] = field(default_factory=Counter)


@dataclass(frozen=True)
class PriceTable:
    """The discounts, available upgrades and party total if a fill buys `discount_upgrades`.

    Those upgrades lower the cost of others, so the search runs once for each combination of them.
    """

    discounts: dict[str, Discount]
    discount_upgrades: tuple[Upgrade, ...]
    upgrades: list[Upgrade]  # the available upgrades, in `UpgradeRank` order
    total: int  # the unfilled party's total under these discounts


class FillSearch:
    """The state that all fill searches for one party share.

    It holds the copies of each record that may be added (`stock`), the prices under each
    combination of discounts, and which sets of added models cannot become legal (`dead_ends`).
    """

    def __init__(
        self,
        party: Party,
        constraints: AdviceConstraints,
        evaluator: LoadoutEvaluator,
        budget: StepBudget,
    ) -> None:
        self.party = party
        self.constraints = constraints
        self.evaluator = evaluator
        self.budget = budget
        self.catalogue = constraints.catalogue
        self.is_roster = party.kind == "roster"
        self.total = compute_party_cost(party, self.catalogue).total
        self.profiles = constraints.get_profile_stock(party)
        upgrades = constraints.get_upgrade_stock(party)
        self.stock: dict[Purchasable, int] = dict([*self.profiles.items(), *upgrades.items()])
        self.ranks = {upgrade: get_upgrade_rank(upgrade, self.catalogue) for upgrade in upgrades}
        self.slot_upgrade_ids = {
            upgrade.id for upgrade, rank in self.ranks.items() if rank is UpgradeRank.ADDS_SLOT
        }
        self.price_tables = self._build_price_tables()
        self.has_pool = bool(party.pool) and not self.is_roster
        self.is_pool_assignable = self.has_pool and not _has_pool_warning(
            constraints.validate_party(party)
        )
        self.has_rejected_fill = False  # by the validator
        self.dead_ends: dict[tuple[str, ...], bool] = {}  # by the ids of the models added

    def get_upgrade_cost(self, upgrade: Upgrade, bearer: str, price_table: PriceTable) -> int:
        profile = None if self.is_roster else self.catalogue.profiles[bearer]
        return compute_upgrade_cost(upgrade, profile, price_table.discounts)

    def build_party(self, loadouts: Sequence[Loadout]) -> Party:
        party, models, pool = self.party, [], list(self.party.pool)
        for index, loadout in enumerate(loadouts):
            if index < len(party.models):
                model = party.models[index]
            else:
                new_model = Model(loadout.profile, None, loadout.leader, choices=loadout.choices)
                model = adjust_for_party_kind(
                    replace(new_model, leader=False) if self.is_roster else new_model, party.kind
                )
            if self.is_roster:
                pool += [Purchase(upgrade) for upgrade, _ in loadout.upgrades]
                added_purchases = []
            else:
                existing_ids = {purchase.upgrade for purchase in model.upgrades}
                added_purchases = [
                    Purchase(record_id, choices)
                    for record_id, choices in loadout.upgrades
                    if record_id not in existing_ids
                ]
            models.append(
                replace(model, mount=loadout.mount, upgrades=(*model.upgrades, *added_purchases))
            )
        return replace(party, models=tuple(models), pool=tuple(pool))

    def is_valid_fill(self, filled_party: Party) -> bool:
        """Return whether `filled_party` is legal and has at most `MAX_SUGGESTED_UPGRADES` upgrades.

        If every pool upgrade of the original party could be given a bearer, that must remain true.
        Charge the step budget, and set `has_rejected_fill` if the validator finds an error.
        """
        if len(filled_party.purchases) > MAX_SUGGESTED_UPGRADES:
            return False
        self.budget.spend_without_abort(estimate_validation_steps(filled_party))
        if self.has_pool:
            self.budget.spend_steps(
                MUSTER_STEPS * len(filled_party.models) * len(filled_party.pool)
            )
        verdict = self.constraints.validate_party(filled_party)
        self.has_rejected_fill |= not verdict.legal
        return verdict.legal and not (self.is_pool_assignable and _has_pool_warning(verdict))

    def _build_price_tables(self) -> list[PriceTable]:
        available_upgrades = sorted(self.ranks, key=self.ranks.__getitem__)
        if self.is_roster:
            return [PriceTable({}, (), available_upgrades, self.total)]
        active_discounts = get_active_discounts(self.party, self.catalogue)
        new_discounts = {
            upgrade: self.catalogue.discounts[upgrade.id]
            for upgrade in available_upgrades
            if upgrade.id in self.catalogue.discounts and upgrade.id not in active_discounts
        }
        if len(new_discounts) > MAX_NEW_DISCOUNTS:  # some combinations of discounts are not tried
            self.budget.is_bound_reached = True
        base_total = self.total - sum(self._list_upgrade_costs(active_discounts))
        price_tables = []
        candidates = list(new_discounts)[:MAX_DISCOUNT_CANDIDATES]
        for count in range(MAX_NEW_DISCOUNTS + 1):
            for discount_upgrades in combinations(candidates, count):
                discounts = active_discounts | {
                    upgrade.id: new_discounts[upgrade] for upgrade in discount_upgrades
                }
                upgrades = [
                    upgrade
                    for upgrade in available_upgrades
                    if upgrade in discount_upgrades or upgrade not in new_discounts
                ]
                total = base_total + sum(self._list_upgrade_costs(discounts))
                price_tables.append(PriceTable(discounts, discount_upgrades, upgrades, total))
        return price_tables

    def _list_upgrade_costs(self, discounts: dict[str, Discount]) -> list[int]:
        upgrades, profiles = self.catalogue.upgrades, self.catalogue.profiles
        return [
            compute_upgrade_cost(upgrades[purchase.upgrade], profiles[model.profile], discounts)
            for model in self.party.models
            for purchase in model.upgrades
        ]


def _has_pool_warning(verdict: Verdict) -> bool:
    codes = {warning.code for warning in verdict.warnings}
    return not codes.isdisjoint({"pool-unassignable", "pool-undecided"})


class EquipmentSearch:
    """The second phase of a fill: choose mounts and upgrades for a fixed set of models."""

    def __init__(
        self,
        fill_search: FillSearch,
        selection: FillSelection,
        best: BestFill,
        price_table: PriceTable,
        loadouts: list[Loadout],
    ) -> None:
        self.fill_search = fill_search
        self.selection = selection
        self.best = best
        self.price_table = price_table
        self.loadouts = loadouts
        self.initial_loadouts = tuple(loadouts)
        self.profiles = [fill_search.catalogue.profiles[loadout.profile] for loadout in loadouts]

    def search(self, total: int) -> None:
        self._search_model(0, total)

    def _search_model(self, index: int, total: int) -> None:
        if index and self._has_needless_slot(index - 1):
            return
        if index == len(self.loadouts):
            self.update_best_fill(total)
            return
        self.fill_search.budget.spend_steps()
        loadout = self.loadouts[index]
        mount = self.fill_search.catalogue.profiles.get(self.profiles[index].mount or "")
        if mount and mount in self.fill_search.stock and not loadout.mount:
            mounted_total = total + (mount.cost or 0)
            mounted_loadout = (
                mounted_total <= self.best.ceiling
                and self.fill_search.evaluator.try_mount(loadout, mount)
            )
            if mounted_loadout and self.selection.try_add(mount):
                self.loadouts[index] = mounted_loadout
                self._search_upgrades(index, 0, mounted_total)
                self.loadouts[index] = loadout
                self.selection.remove_record(mount)
        self._search_upgrades(index, 0, total)

    def _search_upgrades(self, model_index: int, start: int, total: int) -> None:
        """Search the upgrade combinations of the model at `model_index`, then the later models.

        Only `price_table.upgrades[start:]` are tried, as is adding none. `total` is the party's
        cost so far. Any better fill is stored in `best`.
        """
        loadout, points_left = self.loadouts[model_index], self.best.ceiling - total
        candidates, points_per_model = [], 0.0
        if points_left and not self.profiles[model_index].character:
            points_per_model = points_left / sum(
                not profile.character for profile in self.profiles[model_index:]
            )
            candidates = self._list_candidates(model_index, start, points_left, points_per_model)
        # After a model's first upgrade, try the next models first, unless many points remain.
        should_advance_first = start > 0 and points_per_model <= SINGLE_UPGRADE_MAX_POINTS
        if should_advance_first:
            self._search_model(model_index + 1, total)
        for index, cost in candidates:
            upgrade = self.price_table.upgrades[index]
            self.fill_search.budget.spend_steps(UPGRADE_STEPS)
            if not self.selection.try_add(upgrade):
                continue
            if upgraded_loadout := self.fill_search.evaluator.try_upgrade(loadout, upgrade):
                self.loadouts[model_index] = upgraded_loadout
                self._search_upgrades(model_index, index + 1, total + cost)
                self.loadouts[model_index] = loadout
            self.selection.remove_record(upgrade)
        if not should_advance_first:
            self._search_model(model_index + 1, total)

    def _list_candidates(
        self, model_index: int, start: int, points_left: int, points_per_model: float
    ) -> list[tuple[int, int]]:
        """Return the upgrades to try on the model at `model_index`, most promising first.

        Each is (index in `price_table.upgrades`, cost), with an index of at least `start` and a
        cost of at most `points_left`. Upgrades that add a slot (capacity for one more upgrade) are
        the only candidates if the model has no free slot. They come first if `points_per_model`,
        the unspent points per remaining model, exceeds `SINGLE_UPGRADE_MAX_POINTS`, otherwise last.
        Ties go to the upgrade least used in this and previous fills, then to the most useful one,
        then to the cost nearest to `points_per_model`. Useless upgrades are omitted. Charge the
        step budget.
        """
        fill_search, loadout = self.fill_search, self.loadouts[model_index]
        previous_counts = self.selection.previous_counts
        target_cost = min(points_left, max(points_per_model, 2))
        is_full = len(loadout.upgrades) >= fill_search.evaluator.muster_loadout(loadout).slots
        bare_loadout, ranked_candidates = loadout.remove_upgrades(), []
        for index in range(start, len(self.price_table.upgrades)):
            upgrade = self.price_table.upgrades[index]
            adds_slot = fill_search.ranks[upgrade] is UpgradeRank.ADDS_SLOT
            if is_full and not adds_slot:
                break
            cost = fill_search.get_upgrade_cost(upgrade, loadout.profile, self.price_table)
            if cost <= points_left and (
                benefit := assess_upgrade(bare_loadout, upgrade, (), fill_search.catalogue)
            ):
                is_deferred = adds_slot != (points_per_model > SINGLE_UPGRADE_MAX_POINTS)
                use_count = previous_counts[upgrade] + self.selection.counts[upgrade]
                cost_distance = abs(cost - target_cost)
                ranked_candidates.append(
                    (is_deferred, use_count, -benefit.score, cost_distance, index, cost)
                )
        fill_search.budget.spend_steps(1 + len(ranked_candidates))
        return [(index, cost) for *_, index, cost in sorted(ranked_candidates)]

    def update_best_fill(self, total: int) -> None:
        """Store the party with the current `loadouts` in `best`, if it is a better valid fill.

        Its cost `total` must exceed `best.total`. It must also buy all of
        `price_table.discount_upgrades`, not be a subset of a previous fill and, in a roster, add no
        more copies of an upgrade than its models could carry. After storing, raise
        `OptimalFillFoundError` if `total` equals `best.ceiling`.
        """
        best, selected_counts = self.best, self.selection.counts
        if total <= best.total or not all(
            selected_counts[upgrade] for upgrade in self.price_table.discount_upgrades
        ):
            return
        self.fill_search.budget.spend_steps(FILL_COMPARISON_STEPS)
        if not (self.selection.is_new() and self._are_upgrades_usable()):
            return
        if self.fill_search.is_valid_fill(party := self.fill_search.build_party(self.loadouts)):
            best.total, best.party, best.selected_counts = total, party, +selected_counts
            if total == best.ceiling:
                raise OptimalFillFoundError

    def _has_needless_slot(self, model_index: int) -> bool:
        """Return whether the fill adds a slot to a model whose other upgrades fit without it.

        Return False in a party with a pool, whose upgrades may need the slot.
        """
        fill_search, loadout = self.fill_search, self.loadouts[model_index]
        initial_upgrades = self.initial_loadouts[model_index].upgrades
        required_upgrades = tuple(
            entry
            for entry in loadout.upgrades
            if entry[0] not in fill_search.slot_upgrade_ids or entry in initial_upgrades
        )
        if fill_search.has_pool or required_upgrades == loadout.upgrades:
            return False
        return not is_harmful_change(
            fill_search.evaluator.muster_loadout(loadout),
            fill_search.evaluator.muster_loadout(loadout._replace(upgrades=required_upgrades)),
        )

    def _are_upgrades_usable(self) -> bool:
        """Return False if the fill gives a roster more copies of an upgrade than it has models.

        A model can carry only one copy. Always return True if the party is not a roster.
        """
        if not self.fill_search.is_roster:
            return True
        existing_counts = count_upgrades(self.fill_search.party)
        added_counts = Counter(
            upgrade for loadout in self.loadouts for upgrade, _ in loadout.upgrades
        )
        return all(
            existing_counts[upgrade] + count <= len(self.loadouts)
            for upgrade, count in added_counts.items()
        )


class RecruitSearch:
    """The first phase of a fill: choose the models to add."""

    def __init__(self, fill_search: FillSearch, selection: FillSelection, best: BestFill) -> None:
        self.fill_search, self.selection, self.best = fill_search, selection, best
        party, catalogue = fill_search.party, fill_search.catalogue
        self.guildsworn = party.play == "guildsworn"
        self.existing_profiles = [catalogue.profiles[model.profile] for model in party.models]
        models = normalize_party(party).models
        # In a roster any model may become the Leader, and its choice will be made by then.
        if fill_search.is_roster:
            models = tuple(make_recruit(profile, catalogue) for profile in self.existing_profiles)
        self.loadouts = [
            make_loadout(model, self.guildsworn).set_mount(original_model.mount)
            for model, original_model in zip(models, party.models, strict=True)
        ]
        self.free_model_count = fill_search.constraints.count_free_models(party)
        # Sort profiles that previous fills omitted first, then those of the party's faction.
        self.recruits = sorted(
            (profile for profile in fill_search.profiles if profile.kind == "model"),
            key=lambda profile: (
                selection.previous_counts[profile],
                party.faction not in profile.factions,
                -(profile.cost or 0),
            ),
        )
        self.highest_cost = max((profile.cost or 0 for profile in self.recruits), default=0)

    def search(self) -> None:
        for is_near_pass in (True, False):
            for price_table in self.fill_search.price_tables:
                self._search_profiles([], 0, price_table.total, price_table, is_near_pass)

    def _search_profiles(
        self,
        added_profiles: list[Profile],
        start: int,
        total: int,
        price_table: PriceTable,
        is_near_pass: bool,
    ) -> None:
        points_left = self.best.ceiling - total
        self.fill_search.budget.spend_steps(
            MODEL_SET_STEPS + (len(self.recruits) - start) // RECRUITS_PER_STEP
        )
        free_count = self.free_model_count - len(added_profiles)
        if is_near_pass and points_left - free_count * self.highest_cost > NEAR_FULL_POINTS:
            return
        for index in range(start, len(self.recruits) if free_count > 0 else 0):
            if self._is_dead_end(added_profiles):
                return
            profile = self.recruits[index]
            if (cost := profile.cost or 0) <= points_left and self.selection.try_add(profile):
                self._search_profiles(
                    [*added_profiles, profile], index, total + cost, price_table, is_near_pass
                )
                self.selection.remove_record(profile)
        is_in_pass = (points_left <= NEAR_FULL_POINTS) == is_near_pass
        is_candidate = is_in_pass or total > self.best.total
        should_try = is_candidate and not self._is_dead_end(added_profiles)
        if should_try and has_required_models(
            [*self.existing_profiles, *added_profiles], self.fill_search.party
        ):
            for loadouts in self._iter_loadout_sets(added_profiles):
                equipment_search = EquipmentSearch(
                    self.fill_search, self.selection, self.best, price_table, loadouts
                )
                # Store the unequipped models first, in case the budget runs out.
                equipment_search.update_best_fill(total)
                if is_in_pass and not self._is_dead_end(added_profiles):
                    equipment_search.search(total)

    def _is_dead_end(self, added_profiles: list[Profile]) -> bool:
        """Return whether adding `added_profiles` causes an error that no further addition fixes.

        The error must occur with every possible Leader. Results are cached in
        `fill_search.dead_ends`. While `fill_search.has_rejected_fill` is False, return False
        without validating, since the search itself avoids the usual errors.
        """
        if not (self.fill_search.has_rejected_fill and added_profiles):
            return False
        key = tuple(sorted(profile.id for profile in added_profiles))
        if key not in self.fill_search.dead_ends:
            self.fill_search.dead_ends[key] = all(
                map(self._has_permanent_error, self._iter_loadout_sets(added_profiles))
            )
        return self.fill_search.dead_ends[key]

    def _has_permanent_error(self, loadouts: list[Loadout]) -> bool:
        party = self.fill_search.build_party(loadouts)
        self.fill_search.budget.spend_steps(estimate_validation_steps(party))
        # A discount that is bought later may still reduce the total.
        fixable_codes = ERRORS_FIXED_BY_RECRUITING | {"over-points"}
        return any(
            error.code not in fixable_codes
            for error in self.fill_search.constraints.find_party_errors(party)
        )

    def _iter_loadout_sets(self, added_profiles: list[Profile]) -> Iterator[list[Loadout]]:
        """Yield lists with a loadout for each existing model and each of `added_profiles`.

        If the party is empty and needs a Leader, yield one list for each distinct profile as the
        Leader. Otherwise yield one list. In a roster every loadout is marked as the Leader, since
        any model may become it.
        """
        catalogue = self.fill_search.catalogue
        new = [
            make_loadout(make_recruit(profile, catalogue), self.guildsworn)
            for profile in added_profiles
        ]
        self.fill_search.budget.spend_steps(NEW_MODEL_STEPS * len(new))
        if not catalogue.edition.leader or (
            self.existing_profiles and not self.fill_search.is_roster
        ):
            yield [*self.loadouts, *new]
        elif self.fill_search.is_roster:
            yield [loadout.make_leader() for loadout in (*self.loadouts, *new)]
        else:
            for profile in sorted(
                dict.fromkeys(added_profiles), key=lambda added: -len(added.stratagems)
            ):
                index = added_profiles.index(profile)
                yield [new[index].make_leader(), *new[:index], *new[index + 1 :]]


def suggest_fills(
    party: Party, constraints: AdviceConstraints, budget: StepBudget
) -> tuple[Suggestion, ...]:
    """Return up to `MAX_FILLS` ways to spend the remaining points of `party`, costliest first.

    Each only adds models, mounts and upgrades. It is the most expensive legal party found within
    `budget` that repeats at most two thirds, by points, of the additions of each fill found before
    it. Fills that add less than half as many points as the first one found are omitted. The result
    is empty if nothing can be added. The search deducts from `budget`; exhausting it sets
    `budget.is_bound_reached` and does not raise.
    """
    fill_search = FillSearch(
        party, constraints, LoadoutEvaluator(constraints.catalogue, budget), budget
    )
    suggestions: list[Suggestion] = []
    previous_fills: list[Counter[Purchasable]] = []
    floor, ceiling = fill_search.total, party.size
    while len(suggestions) < MAX_FILLS and floor < ceiling:
        # Reserve half of the remaining steps, so that one hard search cannot starve the rest.
        reserved_steps = budget.remaining_steps // 2 if len(suggestions) < MAX_FILLS - 1 else 0
        budget.remaining_steps -= reserved_steps
        best = BestFill(floor, ceiling)
        selection = FillSelection(fill_search.stock, previous_fills)
        with suppress(OptimalFillFoundError, BudgetExhaustedError):
            RecruitSearch(fill_search, selection, best).search()
        budget.remaining_steps += reserved_steps
        if best.party is None:
            break
        clauses = describe_additions(party, best.party, constraints.catalogue)
        reasons = describe_benefits(party, best.party, constraints.catalogue)
        suggestions.append(Suggestion(clauses, best.party, best.total, reasons))
        previous_fills.append(best.selected_counts)
        if not budget.is_bound_reached:
            ceiling = best.total
        # Omit fills that add less than half of the points that the best one adds.
        if len(suggestions) == 1:
            floor = max(floor, (fill_search.total + best.total - 1) // 2)
    return tuple(sorted(suggestions, key=lambda suggestion: -suggestion.total))
