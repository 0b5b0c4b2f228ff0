"""Search for the smallest sets of changes that make a party legal, and rank them.

A repair must fix every error, so the search takes one error and branches on its possible fixes. It
uses iterative deepening on the number of changes, with a greedy fallback.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum, auto
from itertools import count, groupby
from operator import itemgetter
from typing import cast

from rules.advice.budget import (
    PLAN_MODEL_STEPS,
    PLAN_STEPS,
    RANKED_MODEL_STEPS,
    BudgetExhaustedError,
    StepBudget,
    estimate_validation_steps,
)
from rules.advice.constraints import ERRORS_FIXED_BY_RECRUITING, AdviceConstraints
from rules.advice.loadouts import LoadoutEvaluator, may_enable_others
from rules.advice.repair.moves import (
    CHANGE_KINDS,
    SINGLE_MODEL_ERRORS,
    InapplicableChangeError,
    PlanEditor,
    RepairPlan,
    iter_cost_reductions,
    iter_fixes,
)
from rules.advice.repair.swaps import SwapSearch
from rules.advice.types import Clause, Suggestion
from rules.checks.context import PartyContext
from rules.findings import Finding
from rules.party import Party, count_profiles
from rules.prices import compute_party_cost
from rules.validation import find_errors, find_ineffective_upgrades

MAX_REPAIRS = 3

# The step budget of each change in the greedy fallback.
FALLBACK_STEPS = 8000
# The step budget of the search for repairs that keep more models.
MODEL_PRESERVING_STEPS = 8000
# If the total exceeds the Game Size by more than this, the fallback drops a model, not an upgrade.
FALLBACK_DROP_THRESHOLD = 5
FALLBACK_SWAPS = 2
# The number of best plan signatures that are fully validated, to count their warnings.
MAX_RANKED_SIGNATURES = 3 * MAX_REPAIRS
# The change kinds that guarantee that the fallback makes progress.
_PROGRESS_KINDS = ("lead", "drop", "recruit")
_DECISION_KINDS = ("lead", "choose", "move")


def _estimate_min_changes(errors: list[Finding], context: PartyContext) -> int:
    """Return a lower bound on the number of changes that fix `errors`, for pruning the search.

    `context` is that of the party with the errors. The result is 0 if `errors` is empty, otherwise
    at least 1.
    """
    models, upgrades = context.party.models, context.catalogue.upgrades
    invalid_indexes = {
        error.model
        for error in errors
        if error.code in SINGLE_MODEL_ERRORS and error.model is not None
    }
    changes_by_profile = Counter(models[index].profile for index in invalid_indexes)
    codes = {error.code for error in errors}
    for error in errors:
        copy_count = sum(model.profile == error.subject for model in models)
        if error.code == "over-limit" and copy_count == error.values["count"]:
            changes_by_profile[error.subject or ""] = max(
                changes_by_profile[error.subject or ""], _get_excess_count(error)
            )
    # One move can fix two models, by transferring a slot or an ability.
    enabler_count = sum(
        may_enable_others(upgrades[purchase.upgrade], context.catalogue)
        for index in invalid_indexes
        for purchase in models[index].upgrades
        if purchase.upgrade in upgrades
    )
    unmet_indexes = {
        error.model
        for error in errors
        if error.code in ("too-many-upgrades", "upgrade-requirement")
    }
    model_change_count = changes_by_profile.total() - min(
        enabler_count, len(unmet_indexes), len(invalid_indexes) // 2
    )
    excess_model_count = sum(
        _get_excess_count(error) for error in errors if error.code == "too-many-models"
    )
    independent_count = len(codes & {"no-leader", "unknown-faction"})
    lower_bound = (
        max(model_change_count, excess_model_count, _count_min_removals(context))
        + independent_count
    )
    return max(lower_bound, 1) if errors else 0


def _get_excess_count(error: Finding) -> int:
    return cast(int, error.values["count"]) - cast(int, error.values["limit"])


def _count_min_removals(context: PartyContext) -> int:
    """Return a lower bound on the number of changes that bring the party within its Game Size.

    Count removals of models and pool upgrades, most expensive first. Return 0 if the party is not
    over its Game Size, and 1 if its pool has an upgrade that grants a discount, since assigning
    that one may suffice.
    """
    excess_points = -context.breakdown.left
    if excess_points <= 0:
        return 0
    if any(upgrade in context.catalogue.discounts for upgrade in context.pool_ids):
        return 1
    costs = [line.total for line in context.breakdown.lines]
    costs += [line.paid for line in context.breakdown.pool]
    # A roster prices a model's upgrades in the pool, but dropping the model drops them too.
    if context.party.kind == "roster":
        excess_points -= context.breakdown.upgrades
    count = 0
    for cost in sorted(costs, reverse=True):
        if excess_points <= 0:
            break
        excess_points, count = excess_points - cost, count + 1
    return count


class ErrorPriority(IntEnum):
    """The order in which errors are fixed: those with the fewest possible fixes first."""

    FACTION = auto()  # most other checks depend on it
    ONE_MODEL = auto()
    OTHER = auto()
    MODEL_COUNT = auto()
    POINTS = auto()
    LEADER = auto()


_ERROR_PRIORITIES = {
    "unknown-faction": ErrorPriority.FACTION,
    **dict.fromkeys(SINGLE_MODEL_ERRORS, ErrorPriority.ONE_MODEL),
    "too-many-models": ErrorPriority.MODEL_COUNT,
    "over-points": ErrorPriority.POINTS,
    "no-leader": ErrorPriority.LEADER,
    "many-leaders": ErrorPriority.LEADER,
}


class RepairSearch:
    def __init__(
        self,
        party: Party,
        constraints: AdviceConstraints,
        budget: StepBudget,
        max_drops: int | None = None,
    ) -> None:
        """`max_drops` limits the number of models that a repair may drop or swap."""
        self.max_drops = max_drops
        self.party, self.constraints, self.budget = party, constraints, budget
        self.initial_plan = RepairPlan(party, party.models, party.pool)
        self.evaluator = LoadoutEvaluator(constraints.catalogue, budget)
        self.editor = PlanEditor(party, self.evaluator)
        self.target_total = min(compute_party_cost(party, constraints.catalogue).total, party.size)
        self.solutions: list[tuple[RepairPlan, int]] = []
        self.validation_cache: dict[object, tuple[list[Finding], int, int]] = {}
        self.visited: set[object] = set()
        self.is_depth_limited = False
        self.available_counts = count_profiles(party) | Counter(constraints.owned or ())
        # Signatures of multi-change repairs that reach `target_total`. `MAX_REPAIRS` of them end
        # the search.
        self.optimal_signatures: set[object] = set()
        # A party may lack a model of its faction, and a companion for each locked ability.
        locked_count = sum(ability.locked for ability in constraints.catalogue.abilities.values())
        self.max_added_models = 1 + locked_count
        warnings = find_ineffective_upgrades(PartyContext(party, constraints.catalogue, None, ()))
        self.ineffective_at_start = {(warning.model, warning.subject) for warning in warnings}

    def run_iterative_deepening(self) -> None:
        """Search with 1, 2, 3... changes until repairs are found, and append them to `solutions`.

        Stop also if a deeper search cannot find any. Raise `BudgetExhaustedError` if the step
        budget runs out; `solutions` keeps the repairs found until then.
        """
        for depth in count(1):
            self.visited, self.is_depth_limited = set(), False
            self._explore_plan(self.initial_plan, depth)
            if self.solutions or not self.is_depth_limited:
                return

    def _explore_plan(self, plan: RepairPlan, depth: int) -> None:
        # Identical models in another order are the same party.
        state = frozenset(Counter(plan.models).items()), plan.pool, plan.original_party.faction
        dropped_models = frozenset(
            Counter(dropped_model for _, dropped_model in plan.vacancies).items()
        )
        self.budget.spend_steps(PLAN_STEPS + PLAN_MODEL_STEPS * len(plan.models))
        key = state, dropped_models, depth
        if key in self.visited or len(self.optimal_signatures) >= MAX_REPAIRS:
            return
        self.visited.add(key)
        errors, total, min_changes = self.validate_plan(plan)
        if not errors and depth == 0 and self.complete_plan(plan, total):
            return
        if max(min_changes, 1) > depth:
            self.is_depth_limited = True
            return
        options = (
            iter_fixes(errors[0], plan, self.editor, self.constraints)
            if errors
            else self.iter_last_resorts(plan)
        )
        for option in options:
            if self.max_drops is None or option.count_changes("drop") <= self.max_drops:
                self._explore_plan(option, depth - 1)

    def validate_plan(self, plan: RepairPlan) -> tuple[list[Finding], int, int]:
        """Return (errors by priority, points total, lower bound on further changes) for `plan`.

        Errors that adding a model may fix are omitted, since models are added last. If no error
        remains, the warnings about upgrades that `plan` makes ineffective count as errors. Results
        are cached. A cache miss charges the step budget, and may raise `BudgetExhaustedError`.
        """
        key = plan.models, plan.pool, plan.original_party.faction, plan.original_party.play
        if key not in self.validation_cache:
            party, constraints = plan.party, self.constraints
            self.budget.spend_steps(estimate_validation_steps(party))
            context = constraints.build_context(party)
            deferred_codes = ERRORS_FIXED_BY_RECRUITING  # until the vacancies are filled
            if any(dropped_model and dropped_model.leader for _, dropped_model in plan.vacancies):
                deferred_codes |= {"no-leader"}
            errors = [error for error in find_errors(context) if error.code not in deferred_codes]
            errors.sort(key=_get_error_priority)
            errors = errors or self.find_added_warnings(plan, context)
            self.validation_cache[key] = (
                errors,
                context.breakdown.total,
                _estimate_min_changes(errors, context),
            )
        return self.validation_cache[key]

    def find_added_warnings(self, plan: RepairPlan, context: PartyContext) -> list[Finding]:
        """Return the warnings about ineffective upgrades that `plan` has and the original lacked.

        `context` is that of `plan.party`. A repair must fix these `no-effect` warnings too.
        """
        warnings = list(find_ineffective_upgrades(context))
        indexed_models = plan.indexed_models if warnings else []
        return [
            warning
            for warning in warnings
            if (indexed_models[warning.model or 0][0], warning.subject)
            not in self.ineffective_at_start
        ]

    def is_complete_repair(self, plan: RepairPlan) -> bool:
        """Return whether `plan.party` is legal as it is, and has no newly ineffective upgrade."""
        context = self.constraints.build_context(plan.party)
        return not any(find_errors(context)) and not self.find_added_warnings(plan, context)

    def iter_last_resorts(self, plan: RepairPlan) -> Iterator[RepairPlan]:
        """Yield copies of `plan` with one more change, for a plan that `complete_plan` rejects.

        Such a plan stays illegal whichever models replace its dropped ones. The changes are:
        appointing each model as Leader if a required one is missing, each way to lower the points
        total, and appending a None to `plan.models` for an additional model, up to
        `max_added_models`.
        """
        party = plan.party
        needs_leader = party.kind == "party" and self.constraints.catalogue.edition.leader
        if needs_leader and not any(model.leader for model in party.models):
            yield from (self.editor.set_leader(plan, index) for index, _ in plan.indexed_models)
        yield from iter_cost_reductions(plan, self.editor)
        if len(plan.models) - len(self.party.models) < self.max_added_models:
            yield self.editor.add_vacancy(plan)

    def complete_plan(self, plan: RepairPlan, total: int, max_swaps: int | None = None) -> bool:
        """Choose replacements for the models that `plan` dropped, and store the legal results.

        `plan` must have no errors from `validate_plan`, and costs `total` points. A dropped model
        may stay unreplaced; at most `max_swaps` models are added, if given. Skip results that add a
        miniature beyond `constraints.owned`. Append the others to `solutions`, and return whether
        there were any. Those with several changes that cost at least `target_total` also count
        towards ending the search early, in `optimal_signatures`.
        """
        previous_count = len(self.solutions)
        swap_search = SwapSearch(plan, self.constraints, self.evaluator, self.target_total)
        for completed_plan in swap_search.resolve_vacancies(total, max_swaps):
            party = completed_plan.party
            # A correction may have named a miniature that is not owned.
            if self.constraints.owned is None or count_profiles(party) <= self.available_counts:
                completed_total = compute_party_cost(party, self.constraints.catalogue).total
                self.solutions.append((completed_plan, completed_total))
                if completed_total >= self.target_total and len(completed_plan.changes) > 1:
                    self.optimal_signatures.add(completed_plan.signature)
        added_count = len(self.solutions) - previous_count
        self.budget.spend_without_abort(RANKED_MODEL_STEPS * len(plan.models) * added_count)
        return added_count > 0


def _get_error_priority(error: Finding) -> ErrorPriority:
    if (error.code, error.variant) == ("not-in-roster", "play"):
        return ErrorPriority.FACTION
    return _ERROR_PRIORITIES.get(error.code, ErrorPriority.OTHER)


def _remove_needless_changes(plan: RepairPlan, search: RepairSearch) -> tuple[RepairPlan, int]:
    """Return `plan` without the changes that the repair does not need, and its points total.

    `plan` comes from the greedy fallback, which never backtracks, so it may have edited a model or
    a purchase that it dropped later.
    """
    previous_count = None
    while previous_count != len(plan.changes):
        previous_count = len(plan.changes)
        # Last first, since a later change may depend on an earlier one.
        for index in reversed(range(previous_count)):
            with suppress(InapplicableChangeError):
                shorter_plan = _replay_without(plan, index, search)
                if search.is_complete_repair(shorter_plan):
                    plan = shorter_plan
    return plan, compute_party_cost(plan.party, search.constraints.catalogue).total


def _replay_without(plan: RepairPlan, skipped_index: int, search: RepairSearch) -> RepairPlan:
    skipped, replayed = plan.changes[skipped_index], search.initial_plan
    for change in plan.changes[:skipped_index]:
        replayed = replayed.apply_change(change)
    unedited = skipped.source if skipped.target else None
    for change in plan.changes[skipped_index + 1 :]:
        if unedited and change.kind == "sell" and change.source == skipped.target:
            replayed, unedited = search.editor.remove_purchase(replayed, *unedited), None
        else:
            replayed = replayed.apply_change(change)
    return _restore_leader_mark(replayed)


def _restore_leader_mark(plan: RepairPlan) -> RepairPlan:
    """Return `plan` with a Leader: if it lacks one, the model at the original Leader's index.

    A replacement inherits the role of the Leader that it replaces. Return `plan` unchanged if it is
    a roster, already has a Leader, or has no model at that index.
    """
    if plan.original_party.kind == "roster" or any(
        model.leader for _, model in plan.indexed_models
    ):
        return plan
    for index, original in enumerate(plan.original_party.models):
        if original.leader and plan.models[index]:
            return plan.update_model(index, leader=True)
    return plan


def suggest_repairs(
    party: Party, constraints: AdviceConstraints, budget: StepBudget
) -> tuple[Suggestion, ...]:
    search = RepairSearch(party, constraints, budget)
    with suppress(BudgetExhaustedError):
        search.run_iterative_deepening()
    if budget.is_bound_reached and not search.solutions:
        with suppress(BudgetExhaustedError):
            _run_greedy_fallback(search)
        search.solutions = [_remove_needless_changes(plan, search) for plan, _ in search.solutions]
    _add_model_preserving_repairs(search)
    return _select_best_repairs(search)


def _add_model_preserving_repairs(search: RepairSearch) -> None:
    """Append to `search.solutions` repairs that drop fewer models than any found so far.

    They need more changes, since they remove upgrades or mounts instead of a model. The extra
    searches share a separate budget: the steps left in `search.budget`, up to
    `MODEL_PRESERVING_STEPS`. Exhausting it sets `search.budget.is_bound_reached` and does not
    raise.
    """
    party = search.party
    if not party.purchases and not any(model.mount for model in party.models):
        return
    budget = StepBudget(min(search.budget.remaining_steps, MODEL_PRESERVING_STEPS))
    solutions = search.solutions
    while solutions and (drop_count := min(plan.count_changes("drop") for plan, _ in solutions)):
        preserving_search = RepairSearch(
            party, search.constraints, budget, max_drops=drop_count - 1
        )
        with suppress(BudgetExhaustedError):
            preserving_search.run_iterative_deepening()
        solutions = preserving_search.solutions
        search.solutions += solutions
    search.budget.is_bound_reached |= budget.is_bound_reached


def _run_greedy_fallback(search: RepairSearch) -> None:
    """Find a repair by applying one fix for each error in turn, without backtracking.

    It is used when the full search runs out of steps with no result. Any repair is appended to
    `search.solutions`. The budget is reset to `FALLBACK_STEPS` before each change; raise
    `BudgetExhaustedError` if one change needs more.
    """
    plan: RepairPlan | None = search.initial_plan
    for _ in range(3 * len(search.party.models) + 2 * len(search.party.purchases) + 4):
        if plan is None:
            return
        search.budget.remaining_steps = FALLBACK_STEPS
        errors, total, _ = search.validate_plan(plan)
        if errors:
            plan = _apply_greedy_fix(errors[0], plan, total, search)
        elif search.complete_plan(plan, total, max_swaps=FALLBACK_SWAPS):
            return
        else:
            search.budget.remaining_steps = FALLBACK_STEPS
            plan = next(
                (
                    option
                    for option in search.iter_last_resorts(plan)
                    if option.changes[-1].kind in _PROGRESS_KINDS
                ),
                None,
            )


def _apply_greedy_fix(
    error: Finding, plan: RepairPlan, total: int, search: RepairSearch
) -> RepairPlan | None:
    if (
        error.code == "over-points"
        and total - plan.original_party.size > FALLBACK_DROP_THRESHOLD
        and plan.indexed_models
    ):
        index, _ = min(reversed(plan.indexed_models), key=lambda entry: entry[1].leader)
        return search.editor.drop_model(plan, index)
    options = iter_fixes(error, plan, search.editor, search.constraints, allow_moves=False)
    return next(
        (
            option
            for option in options
            if (option.models, option.pool, option.original_party)
            != (plan.models, plan.pool, plan.original_party)
        ),
        None,
    )


def _select_best_repairs(search: RepairSearch) -> tuple[Suggestion, ...]:
    """Return up to `MAX_REPAIRS` legal plans of `search.solutions` as suggestions, best first.

    Prefer the fewest models, mounts and points lost, then the fewest warnings, the least disruptive
    changes (by their order in `CHANGE_KINDS`) and the lowest total. A plan that differs from a
    better one only in Leader or choices is selected last, unless the party needs no other change.
    """

    def get_sort_key(plan: RepairPlan, total: int, warning_count: int = 0) -> tuple[int, ...]:
        disruption = sum(CHANGE_KINDS.index(change.kind) for change in plan.changes)
        losses = (
            plan.count_changes("drop"),
            plan.count_changes("dismount"),
            max(0, search.target_total - total),
        )
        return *losses, warning_count, disruption, total

    plans_by_signature: dict[object, list[tuple[tuple[int, ...], RepairPlan, int]]] = {}
    for plan, total in sorted(search.solutions, key=lambda entry: get_sort_key(*entry)):
        if (
            plan.signature not in plans_by_signature
            and len(plans_by_signature) == MAX_RANKED_SIGNATURES
        ):
            break
        variants = plans_by_signature.setdefault(plan.signature, [])
        if len(variants) < MAX_REPAIRS and all(
            _has_different_decisions(plan, other) for _, other, _ in variants
        ):
            verdict = search.constraints.validate_party(plan.party)
            if verdict.legal:
                warnings = sum(warning.code != "authority-excluded" for warning in verdict.warnings)
                variants.append((get_sort_key(plan, total, warnings), plan, total))
    # One plan of each signature precedes a variant with another Leader or choice, unless that is
    # all that the party lacks.
    ranked = [
        (0 if signature == search.initial_plan.signature else variant_index, *entry)
        for signature, variants in plans_by_signature.items()
        for variant_index, entry in enumerate(sorted(variants, key=itemgetter(0)))
    ]
    selected_entries = sorted(sorted(ranked, key=itemgetter(0, 1))[:MAX_REPAIRS], key=itemgetter(1))
    return tuple(
        Suggestion(_list_clauses(plan), plan.party, total) for _, _, plan, total in selected_entries
    )


def _list_clauses(plan: RepairPlan) -> tuple[Clause, ...]:
    """Return a phrase for each change in `plan`.

    Consecutive phrases with the same verb are sorted by model index.
    """
    runs = groupby(plan.changes, lambda change: change.clause.verb)
    return tuple(
        change.clause
        for _, run in runs
        for change in sorted(run, key=lambda change: change.model_index or 0)
    )


def _has_different_decisions(plan: RepairPlan, other: RepairPlan) -> bool:
    """Return whether `plan` and `other` differ in their "lead", "choose" or "move" changes.

    Those appoint a Leader, select an option and move an upgrade to another model. Return False
    regardless if the resulting models are equal apart from order.
    """
    decisions, other_decisions = (
        {change for change in each_plan.changes if change.kind in _DECISION_KINDS}
        for each_plan in (plan, other)
    )
    if decisions == other_decisions:
        return False
    return Counter(plan.party.models) != Counter(other.party.models)
