"""Choose replacements for the models that a repair drops, so that the fewest points are lost.

A vacancy is an index in `RepairPlan.models` whose model was dropped, or is yet to be added.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from rules.advice.budget import (
    COMBINATION_STEPS,
    RECORDS_PER_STEP,
    REPLACEMENTS_PER_STEP,
    BudgetExhaustedError,
    estimate_validation_steps,
)
from rules.advice.constraints import AdviceConstraints, has_required_models
from rules.advice.descriptions import describe_profile
from rules.advice.loadouts import (
    LoadoutEvaluator,
    adjust_for_party_kind,
    is_harmful_change,
    make_recruit,
)
from rules.advice.repair.moves import RepairChange, RepairPlan
from rules.advice.types import make_clause
from rules.mustering.muster import Loadout, make_loadout
from rules.party import Model
from rules.prices import compute_upgrade_cost, get_active_discounts
from rules.records import Profile, Upgrade

# Only a rule that the search does not know rejects a replacement. Stop after this many rejections.
MAX_REJECTIONS = 12


class _Replacement(NamedTuple):
    cost: int
    profile: Profile | None
    inherited_upgrades: tuple[Upgrade, ...] = ()


class SwapSearch:
    """Chooses the models that replace those that a repair plan dropped.

    `target_total` is the party's cost before the repair, capped at its points limit. The search
    prefers the lowest party total that reaches it, or else the highest below it.
    """

    def __init__(
        self,
        plan: RepairPlan,
        constraints: AdviceConstraints,
        evaluator: LoadoutEvaluator,
        target_total: int,
    ) -> None:
        self.plan, self.party = plan, plan.party
        self.evaluator = evaluator
        self.target_total = target_total
        self.constraints, self.rejection_count = constraints, 0
        self.catalogue = catalogue = constraints.catalogue
        self.vacancies = plan.vacancies
        self.free_model_count = constraints.count_free_models(self.party)
        self.existing_profiles = [catalogue.profiles[model.profile] for model in self.party.models]
        needs_leader = catalogue.edition.leader and self.party.kind == "party"
        self.needs_new_leader = needs_leader and not any(
            model.leader for model in self.party.models
        )
        self.stock = constraints.get_profile_stock(self.party)
        had_upgrades = any(
            dropped_model and dropped_model.upgrades for _, dropped_model in self.vacancies
        )
        self.upgrades = Counter(constraints.get_upgrade_stock(self.party) if had_upgrades else ())
        evaluator.budget.spend_steps(
            (len(catalogue.profiles) + len(self.upgrades)) // RECORDS_PER_STEP
        )
        self.best: list[_Replacement] | None = None
        self.total = 0

    def resolve_vacancies(self, total: int, max_swaps: int | None = None) -> list[RepairPlan]:
        """Return up to two legal plans: `plan` with the best new models, then `plan` with none.

        New models fill the vacancies, the None entries of `plan.models`. The second plan is omitted
        if it equals the first, or if a vacancy was appended for an additional model. `total` is the
        cost of `plan` without new models. If `max_swaps` is given, at most that many vacancies are
        filled, the appended ones and the Leader's first. If the step budget runs out while
        comparing combinations, use the best so far; at any other time, raise
        `BudgetExhaustedError`.
        """
        if self.needs_new_leader and not any(
            self._is_leader_vacancy(dropped_model) for _, dropped_model in self.vacancies
        ):
            return []
        sorted_vacancies = sorted(
            self.vacancies, key=lambda entry: bool(entry[1] and not entry[1].leader)
        )
        self.candidates = [
            self._list_replacements(index, dropped_model, self.party.size - total)
            if (index, dropped_model) in sorted_vacancies[:max_swaps]
            else [_Replacement(0, None)]
            for index, dropped_model in self.vacancies
        ]
        with suppress(BudgetExhaustedError):  # the best so far is still a repair
            self._search_replacements([], total)
        plans = [self._build_plan(self.best)] if self.best is not None else []
        no_replacements = [_Replacement(0, None)] * len(self.vacancies)
        if (
            no_replacements != self.best
            and all(dropped_model for _, dropped_model in self.vacancies)
            and self._is_legal(no_replacements)
        ):
            plans.append(self.plan)
        return plans

    def _list_replacements(
        self, index: int, dropped_model: Model | None, points_left: int
    ) -> list[_Replacement]:
        replacements = [_Replacement(0, None)] if dropped_model else []
        is_edited = any(
            change.model_index == index and change.kind != "drop" for change in self.plan.changes
        )
        upgrade_ids = (
            [purchase.upgrade for purchase in dropped_model.upgrades]
            if dropped_model and not is_edited
            else []
        )
        inherited_upgrades = tuple(
            upgrade
            for record_id in dict.fromkeys(upgrade_ids)
            if (upgrade := self.catalogue.upgrades.get(record_id))
        )
        is_roster = self.party.kind == "roster"
        discounts = (
            {}
            if is_roster or not inherited_upgrades
            else get_active_discounts(self.party, self.catalogue)
        )
        can_inherit = (
            inherited_upgrades
            and len(inherited_upgrades) == len(upgrade_ids)
            and all(self.upgrades[upgrade] for upgrade in inherited_upgrades)
        )
        for profile in self.stock:
            cost = profile.cost or 0
            if (
                profile.kind != "model"
                or cost > points_left
                or (dropped_model and dropped_model.profile == profile.id)
            ):
                continue
            replacements.append(_Replacement(cost, profile))
            if can_inherit and not profile.character:
                cost += sum(
                    compute_upgrade_cost(upgrade, None if is_roster else profile, discounts)
                    for upgrade in inherited_upgrades
                )
                replacements.append(_Replacement(cost, profile, inherited_upgrades))
        self.evaluator.budget.spend_steps(len(replacements))
        faction = self.party.faction
        return sorted(
            replacements,
            key=lambda replacement: (
                -replacement.cost,
                not replacement.inherited_upgrades,
                not (replacement.profile and faction in replacement.profile.factions),
            ),
        )

    def _search_replacements(self, selection: list[_Replacement], total: int) -> None:
        self.evaluator.budget.spend_steps()
        if len(selection) == len(self.candidates):
            self.evaluator.budget.spend_steps(COMBINATION_STEPS)
            is_better = self.best is None or self._get_distance_key(total) < self._get_distance_key(
                self.total
            )
            if is_better and self._is_legal(selection):
                self.best, self.total = selection, total
            elif self.rejection_count >= MAX_REJECTIONS:
                self.evaluator.budget.abort_search()
            return
        max_remaining_cost = sum(
            replacements[0].cost
            for replacements in self.candidates[len(selection) + 1 :]
            if replacements
        )
        selected_profiles = [
            replacement.profile for replacement in selection if replacement.profile
        ]
        self.evaluator.budget.spend_steps(
            len(self.candidates[len(selection)]) // REPLACEMENTS_PER_STEP
        )
        for replacement in self.candidates[len(selection)]:
            max_total = total + replacement.cost + max_remaining_cost
            if self.best is not None and (
                self.total == self.target_total
                or max_total <= min(self.total, self.target_total - 1)
            ):
                return
            # Once the best total is above the target, only a lower one can improve on it.
            total_limit = self.total - 1 if self.total > self.target_total else self.party.size
            if total + replacement.cost > total_limit:
                continue
            profile = replacement.profile
            if not profile or (
                len(selected_profiles) < self.free_model_count
                and selected_profiles.count(profile) < self.stock[profile]
            ):
                self._search_replacements([*selection, replacement], total + replacement.cost)

    def _get_distance_key(self, total: int) -> tuple[int, int]:
        return max(0, self.target_total - total), total

    def _is_legal(self, replacements: Sequence[_Replacement]) -> bool:
        if not self._is_worth_validating(replacements):
            return False
        party = self._build_plan(replacements).party
        self.evaluator.budget.spend_without_abort(estimate_validation_steps(party))
        is_legal = self.constraints.is_legal(party)
        self.rejection_count += not is_legal
        return is_legal

    def _is_worth_validating(self, replacements: Sequence[_Replacement]) -> bool:
        """Return whether adding `replacements` passes checks that are cheaper than `validate`.

        The party must satisfy `has_required_models` and have a Leader if it needs one. Upgrades
        inherited from dropped models must be within their copy limits and, except in a roster, be
        legal and effective on their new bearers.
        """
        new_profiles = [replacement.profile for replacement in replacements if replacement.profile]
        if not has_required_models([*self.existing_profiles, *new_profiles], self.party):
            return False
        if self.needs_new_leader and self._find_new_leader_index(replacements) is None:
            return False
        if not any(replacement.inherited_upgrades for replacement in replacements):
            return True
        inherited_counts = Counter(
            upgrade for replacement in replacements for upgrade in replacement.inherited_upgrades
        )
        if not inherited_counts <= self.upgrades:
            return False
        muster_loadout = self.evaluator.muster_loadout
        return self.party.kind == "roster" or not any(
            is_harmful_change(
                muster_loadout(Loadout(new_model.profile)),
                muster_loadout(make_loadout(new_model, self.party.play != "rivalry")),
            )
            for index, replacement in enumerate(replacements)
            if replacement.inherited_upgrades
            and (new_model := self._make_model(index, replacements))
        )

    def _find_new_leader_index(self, replacements: Sequence[_Replacement]) -> int | None:
        """Return the index in `replacements` of the model that becomes the Leader, or None.

        That is the replacement of the dropped Leader, or a model added to an otherwise empty party.
        """
        for index, (replacement, (_, dropped_model)) in enumerate(
            zip(replacements, self.vacancies, strict=True)
        ):
            if replacement.profile and self._is_leader_vacancy(dropped_model):
                return index
        return None

    def _is_leader_vacancy(self, dropped_model: Model | None) -> bool:
        return dropped_model.leader if dropped_model else not self.existing_profiles

    def _make_model(self, index: int, replacements: Sequence[_Replacement]) -> Model | None:
        replacement, dropped_model = replacements[index], self.vacancies[index][1]
        if replacement.profile is None:
            return None
        new_model = adjust_for_party_kind(
            make_recruit(replacement.profile, self.catalogue), self.party.kind
        )
        return replace(
            dropped_model or new_model,
            profile=new_model.profile,
            choices=new_model.choices,
            mount=None,
            leader=self.needs_new_leader and index == self._find_new_leader_index(replacements),
            upgrades=dropped_model.upgrades
            if dropped_model and replacement.inherited_upgrades
            else (),
        )

    def _build_plan(self, replacements: Sequence[_Replacement]) -> RepairPlan:
        plan = self.plan
        for index, (model_index, dropped_model) in enumerate(self.vacancies):
            if new_model := self._make_model(index, replacements):
                changes = tuple(
                    self._update_change(change, model_index, dropped_model, new_model)
                    for change in plan.changes
                )
                plan = replace(plan.set_model(model_index, new_model), changes=changes)
        return plan

    def _update_change(
        self, change: RepairChange, index: int, dropped_model: Model | None, new_model: Model
    ) -> RepairChange:
        """Return `change` rewritten for `new_model` taking the index `index` in the party.

        Dropping `dropped_model` becomes a swap; an addition or a Leader change gets the new model's
        name. Any other change, or one to another index, is returned unchanged.
        """
        if change.model_index != index or change.kind not in ("drop", "recruit", "lead"):
            return change
        name = describe_profile(new_model, self.catalogue)
        if change.kind == "lead":
            return replace(change, clause=make_clause("lead", name=name))
        if dropped_model is None:
            description = make_clause("add-leader" if new_model.leader else "add", name=name)
        else:
            template_key = "swap"
            if dropped_model.upgrades:
                template_key = "swap-keeping" if new_model.upgrades else "swap-losing"
            description = make_clause(template_key, name=change.clause.names["name"], new=name)
        return replace(
            change, clause=description, edit=lambda plan: plan.set_model(index, new_model)
        )
