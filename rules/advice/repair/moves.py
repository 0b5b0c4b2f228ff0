"""Define the repair search's partly repaired parties, and the changes that may fix each error."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from rules.advice.constraints import AdviceConstraints
from rules.advice.descriptions import describe_purchase, list_unique_model_names
from rules.advice.loadouts import LoadoutEvaluator, may_enable_others
from rules.advice.types import Clause, make_clause
from rules.checks.models import find_similar_records
from rules.effects import Discount, TradeIn
from rules.findings import Finding
from rules.mustering.muster import make_loadout, muster_model
from rules.mustering.types import ChoiceOption, Decision
from rules.party import Model, Party, Purchase

# Ordered least disruptive first, which breaks ties between repairs that lose the same.
ChangeKind = Literal[
    "faction", "correct", "choose", "lead", "move", "sell", "dismount", "recruit", "drop"
]
CHANGE_KINDS: tuple[ChangeKind, ...] = get_args(ChangeKind)


# (bearer index, purchase). The index is None in the pool.
LocatedPurchase = tuple[int | None, Purchase]

_COPY_COUNT_ERRORS = ("over-limit", "upgrade-over-limit", "not-in-roster")
_LOADOUT_ERRORS = (
    "upgrade-on-character",
    "too-many-upgrades",
    "duplicate-upgrade",
    "upgrade-requirement",
)
_FORBIDDEN_RECORD_ERRORS = (
    "wrong-affiliation",
    "monster-neutral-model",
    "wrong-mount",
    "not-recruitable",
    "banned",
    "upgrade-affiliation",
)
_UNKNOWN_KINDS = {"unknown-profile": "profile", "unknown-upgrade": "upgrade"}
_CHOICE_ERRORS = ("choice-missing", "choice-invalid")
# Errors that only a change to the model at `Finding.model` can fix.
SINGLE_MODEL_ERRORS = frozenset(
    {*_LOADOUT_ERRORS, *_FORBIDDEN_RECORD_ERRORS, *_UNKNOWN_KINDS, *_CHOICE_ERRORS}
)


class InapplicableChangeError(Exception):
    """The plan lacks the model or the purchase that a change edits."""


@dataclass(frozen=True)
class RepairChange:
    kind: ChangeKind
    clause: Clause
    model_index: int | None  # in the original party
    edit: Callable[["RepairPlan"], "RepairPlan"] = field(compare=False)
    # For a change to a purchase: that purchase before and after.
    source: LocatedPurchase | None = field(default=None, compare=False)
    target: LocatedPurchase | None = field(default=None, compare=False)


@dataclass(frozen=True)
class RepairPlan:
    """A party partway through a repair, with the `changes` applied to it so far.

    A dropped model leaves a vacancy: a None in `models`. Whether to put another model there is
    decided last, for all vacancies together, so that the search never branches on every profile.
    """

    original_party: Party
    models: tuple[Model | None, ...]
    pool: tuple[Purchase, ...]
    changes: tuple[RepairChange, ...] = ()

    @property
    def party(self) -> Party:
        return replace(self.original_party, models=tuple(filter(None, self.models)), pool=self.pool)

    @property
    def indexed_models(self) -> list[tuple[int, Model]]:
        return [(index, model) for index, model in enumerate(self.models) if model]

    @property
    def vacancies(self) -> list[tuple[int, Model | None]]:
        """The (index, original model) of each None in `models`, which a new model may fill.

        The original model is the one that was dropped, or None if the index was appended to the
        party in order to add a model.
        """
        original_models = self.original_party.models
        return [
            (index, original_models[index] if index < len(original_models) else None)
            for index, model in enumerate(self.models)
            if model is None
        ]

    @property
    def purchases(self) -> Iterator[tuple[int | None, Purchase]]:
        yield from (
            (index, purchase) for index, model in self.indexed_models for purchase in model.upgrades
        )
        yield from ((None, purchase) for purchase in self.pool)

    @property
    def signature(self) -> object:
        """A hashable key of the faction, the pool, and each model's profile, mount and upgrade ids.

        It is equal for plans that differ only in model order, Leader and the models' choices.
        """
        models = Counter(
            (model.profile, model.mount, *sorted(purchase.upgrade for purchase in model.upgrades))
            for _, model in self.indexed_models
        )
        return self.original_party.faction, frozenset(models.items()), self.pool

    def count_changes(self, kind: ChangeKind) -> int:
        return sum(change.kind == kind for change in self.changes)

    def set_model(self, index: int, model: Model | None) -> "RepairPlan":
        models = (*self.models[:index], model, *self.models[index + 1 :])
        return RepairPlan(self.original_party, models, self.pool, self.changes)

    def replace_purchase(
        self, model_index: int | None, old: Purchase, *new: Purchase
    ) -> "RepairPlan":
        """Return a plan with one copy of `old` replaced by `new`, or removed if `new` is empty.

        The purchase is on the model at `model_index`, or in the pool if that is None. Raise
        `InapplicableChangeError` if the model was dropped or `old` is not there.
        """
        model = None if model_index is None else self.models[model_index]
        purchases = model.upgrades if model else self.pool
        if old not in purchases or (model_index is not None and model is None):
            raise InapplicableChangeError
        index = purchases.index(old)
        purchases = (*purchases[:index], *new, *purchases[index + 1 :])
        if model_index is None or model is None:
            return RepairPlan(self.original_party, self.models, purchases, self.changes)
        return self.set_model(model_index, replace(model, upgrades=purchases))

    def get_model(self, index: int) -> Model:
        model = self.models[index]
        if model is None:
            raise InapplicableChangeError
        return model

    def update_model(self, index: int, **fields: Any) -> "RepairPlan":
        return self.set_model(index, replace(self.get_model(index), **fields))

    def apply_change(self, change: RepairChange) -> "RepairPlan":
        edited = change.edit(self)
        return RepairPlan(
            edited.original_party, edited.models, edited.pool, (*self.changes, change)
        )


class PlanEditor:
    """Derives new repair plans by applying one change, such as dropping a model.

    Each change is recorded in the new plan with the clause that describes it to the player.
    """

    def __init__(self, party: Party, evaluator: LoadoutEvaluator) -> None:
        self.evaluator, self.catalogue = evaluator, evaluator.catalogue
        self.names = list_unique_model_names(party, self.catalogue)

    def drop_model(self, plan: RepairPlan, index: int) -> RepairPlan:
        description = make_clause("drop", name=self.names[index])
        return plan.apply_change(
            RepairChange("drop", description, index, lambda plan: plan.set_model(index, None))
        )

    def add_vacancy(self, plan: RepairPlan) -> RepairPlan:
        """Return `plan` with a None appended to its `models`, to be replaced by a new model.

        The change's description gets the model's name later, when `SwapSearch` chooses it.
        """
        index = len(plan.models)
        return plan.apply_change(
            RepairChange(
                "recruit", make_clause("add"), index, lambda plan: plan.set_model(index, None)
            )
        )

    def remove_mount(self, plan: RepairPlan, index: int, model: Model) -> RepairPlan:
        mount = self.catalogue.get_profile_name(model.mount or "")
        description = make_clause("dismount", mount=mount, name=self.names[index])
        return plan.apply_change(_make_model_change("dismount", description, index, mount=None))

    def remove_purchase(
        self, plan: RepairPlan, index: int | None, purchase: Purchase
    ) -> RepairPlan:
        upgrade = self.catalogue.get_upgrade_name(purchase.upgrade)
        description = make_clause("sell", upgrade=upgrade, place=self._get_location_name(index))
        return plan.apply_change(
            RepairChange(
                "sell",
                description,
                index,
                lambda plan: plan.replace_purchase(index, purchase),
                (index, purchase),
            )
        )

    def set_leader(self, plan: RepairPlan, leader_index: int) -> RepairPlan:
        def mark_leader(plan: RepairPlan) -> RepairPlan:
            for index, model in plan.indexed_models:
                if model.leader != (index == leader_index):
                    plan = plan.update_model(index, leader=index == leader_index)
            return plan

        template_key = "lead-alone" if plan.original_party.models[leader_index].leader else "lead"
        return plan.apply_change(
            RepairChange(
                "lead",
                make_clause(template_key, name=self.names[leader_index]),
                leader_index,
                mark_leader,
            )
        )

    def copy_faction(self, plan: RepairPlan, source_party: Party) -> RepairPlan:
        def set_faction(plan: RepairPlan) -> RepairPlan:
            return replace(
                plan,
                original_party=replace(
                    plan.original_party, play=source_party.play, faction=source_party.faction
                ),
            )

        is_rivalry = source_party.play == "rivalry"
        faction_label = (
            self.catalogue.get_faction_name(source_party.faction or "")
            if is_rivalry
            else "Guildsworn"
        )
        return plan.apply_change(
            RepairChange("faction", make_clause("faction", side=faction_label), None, set_faction)
        )

    def iter_moves(
        self,
        plan: RepairPlan,
        source_index: int | None,
        purchase: Purchase,
        only_target_index: int | None = None,
    ) -> Iterator[RepairPlan]:
        upgrade = self.catalogue.upgrades.get(purchase.upgrade)
        if upgrade is None or plan.original_party.kind == "roster":
            return
        for target_index, model in plan.indexed_models:
            profile = self.catalogue.profiles.get(model.profile)
            if (
                target_index == source_index
                or only_target_index not in (None, target_index)
                or not profile
                or profile.character
            ):
                continue
            if any(other.upgrade == upgrade.id for other in model.upgrades):
                continue
            options = self.evaluator.list_useful_options(make_loadout(model), upgrade)
            for choices in [purchase.choices] if purchase.choices in options else options:
                moved_purchase = replace(purchase, choices=choices)
                name = describe_purchase(moved_purchase, model, self.catalogue)
                description = make_clause(
                    "move",
                    upgrade=name,
                    place=self._get_location_name(source_index),
                    name=self.names[target_index],
                )
                yield plan.apply_change(
                    _make_move(description, source_index, purchase, target_index, moved_purchase)
                )

    def iter_choice_changes(
        self, plan: RepairPlan, index: int | None, subject: str | None
    ) -> Iterator[RepairPlan]:
        model = None if index is None else plan.models[index]
        mustered = muster_model(make_loadout(model), self.catalogue) if model else None
        if index is not None and model and mustered and subject == model.profile:
            for option in _get_options_or_blank(mustered.decision):
                template_key = "choose" if option.choices else "clear"
                description = make_clause(template_key, option=option.label, name=self.names[index])
                yield plan.apply_change(
                    _make_model_change("choose", description, index, choices=option.choices)
                )
        applied_upgrades = mustered.upgrades if mustered else ()
        decision = next(
            (
                applied_upgrade.decision
                for applied_upgrade in applied_upgrades
                if applied_upgrade.upgrade.id == subject
            ),
            None,
        )
        for bearer_index, purchase in plan.purchases:
            if bearer_index == index and purchase.upgrade == subject:
                names = {
                    "upgrade": self.catalogue.get_upgrade_name(purchase.upgrade),
                    "place": self._get_location_name(index),
                }
                for option in _get_options_or_blank(decision):
                    template_key = "choose-for-upgrade" if option.choices else "clear-for-upgrade"
                    description = make_clause(template_key, option=option.label, **names)
                    updated_purchase = replace(purchase, choices=option.choices)
                    yield plan.apply_change(
                        _make_replacement("choose", description, index, purchase, updated_purchase)
                    )

    def iter_id_corrections(
        self, plan: RepairPlan, index: int | None, kind: str, unknown_id: str
    ) -> Iterator[RepairPlan]:
        """Yield copies of `plan` with `unknown_id` replaced by each similar id in the catalogue.

        `kind` is "profile" (a model or its mount) or "upgrade". `index` is that of the model with
        the unknown id, or None for the pool.
        """
        model = None if index is None else plan.models[index]
        for record in find_similar_records(kind, unknown_id, self.catalogue):
            description = make_clause("correct", wrong=unknown_id, name=record.name)
            if kind == "upgrade":
                old = next(
                    purchase
                    for bearer_index, purchase in plan.purchases
                    if (bearer_index, purchase.upgrade) == (index, unknown_id)
                )
                corrected = replace(old, upgrade=record.id)
                change = _make_replacement("correct", description, index, old, corrected)
            elif index is None or model is None:
                return
            elif model.profile == unknown_id:
                change = _make_model_change("correct", description, index, profile=record.id)
            else:
                change = _make_model_change("correct", description, index, mount=record.id)
            yield plan.apply_change(change)

    def _get_location_name(self, index: int | None) -> str:
        return "the pool" if index is None else self.names[index]


def _make_model_change(
    kind: ChangeKind, description: Clause, index: int, **fields: object
) -> RepairChange:
    return RepairChange(kind, description, index, lambda plan: plan.update_model(index, **fields))


def _make_replacement(
    kind: ChangeKind, description: Clause, index: int | None, old: Purchase, new: Purchase
) -> RepairChange:
    return RepairChange(
        kind,
        description,
        index,
        lambda plan: plan.replace_purchase(index, old, new),
        (index, old),
        (index, new),
    )


def _make_move(
    description: Clause, index: int | None, old: Purchase, target_index: int, new: Purchase
) -> RepairChange:
    def move_purchase(plan: RepairPlan) -> RepairPlan:
        upgrades = (*plan.get_model(target_index).upgrades, new)
        return plan.update_model(target_index, upgrades=upgrades).replace_purchase(index, old)

    return RepairChange(
        "move", description, index, move_purchase, (index, old), (target_index, new)
    )


def _get_options_or_blank(decision: Decision | None) -> tuple[ChoiceOption, ...]:
    return (decision.options if decision else ()) or (ChoiceOption((), ""),)


def iter_fixes(
    error: Finding,
    plan: RepairPlan,
    editor: PlanEditor,
    constraints: AdviceConstraints,
    allow_moves: bool = True,
) -> Iterator[RepairPlan]:
    """Yield a copy of `plan` for each change that could help to fix `error`.

    The least disruptive change comes first. If `allow_moves` is False, omit the changes that move
    an upgrade to another model.
    """
    code, subject = error.code, error.subject
    index = None if error.model is None else plan.indexed_models[error.model][0]
    # A roster's upgrades are all validated as pool upgrades, so find the bearer here.
    if index is None and plan.original_party.kind == "roster":
        index = next(
            (
                other_index
                for other_index, purchase in plan.purchases
                if purchase.upgrade == subject
            ),
            None,
        )
    if code == "unknown-faction":
        for faction in constraints.catalogue.factions:
            yield editor.copy_faction(plan, replace(plan.original_party, faction=faction))
    elif code == "not-in-roster" and constraints.roster and error.variant == "play":
        yield editor.copy_faction(plan, constraints.roster)
    elif code in ("no-leader", "many-leaders"):
        yield from (
            editor.set_leader(plan, other_index)
            for other_index in _rank_leader_candidates(plan, constraints)
        )
        yield from (
            editor.drop_model(plan, other_index)
            for other_index, model in plan.indexed_models
            if model.leader
        )
    elif code == "over-points":
        yield from iter_cost_reductions(plan, editor, allow_moves)
    elif code == "too-many-models":
        yield from (
            editor.drop_model(plan, other_index) for other_index, _ in reversed(plan.indexed_models)
        )
    elif code in _COPY_COUNT_ERRORS:
        yield from _iter_removals(
            plan, editor, subject, [None, *(other_index for other_index, _ in plan.indexed_models)]
        )
    elif code in _LOADOUT_ERRORS and index is not None:
        yield from _iter_loadout_changes(plan, editor, index, allow_moves)
    elif code in _UNKNOWN_KINDS:
        yield from editor.iter_id_corrections(plan, index, _UNKNOWN_KINDS[code], subject or "")
        yield from _iter_removals(plan, editor, subject, [index])
    elif code in _CHOICE_ERRORS:
        yield from editor.iter_choice_changes(plan, index, subject)
        if index is not None:
            yield from _iter_loadout_changes(plan, editor, index, allow_moves)
        yield from _iter_removals(plan, editor, subject, [index])
    elif code == "no-effect" and index is not None:
        yield from _iter_removals(plan, editor, subject, [index])
        yield from _iter_loadout_changes(plan, editor, index, allow_moves)
        if error.variant == "not-leading" and constraints.catalogue.edition.leader:
            yield editor.set_leader(plan, index)
    elif code in SINGLE_MODEL_ERRORS:
        yield from _iter_removals(plan, editor, subject, [index])
    else:  # an unknown error code: try every change, and let the validator decide
        if index is not None:
            yield from _iter_loadout_changes(plan, editor, index, allow_moves)
        yield from iter_cost_reductions(plan, editor, allow_moves)
        if any(model.leader for _, model in plan.indexed_models):
            yield from (
                editor.set_leader(plan, other_index)
                for other_index in _rank_leader_candidates(plan, constraints)
            )


def iter_cost_reductions(
    plan: RepairPlan, editor: PlanEditor, allow_moves: bool = True
) -> Iterator[RepairPlan]:
    """Yield a copy of `plan` for each single change that can lower its points total.

    In order: moving an upgrade to a model where it may cost less (only if `allow_moves`), removing
    an upgrade, removing a mount, and dropping a model.
    """
    effect_types_by_id = {
        purchase.upgrade: {type(effect) for effect in upgrade.effects}
        for _, purchase in plan.purchases
        if (upgrade := editor.catalogue.upgrades.get(purchase.upgrade))
    }
    has_discount = any(Discount in effect_types for effect_types in effect_types_by_id.values())
    for index, purchase in plan.purchases if allow_moves else ():
        is_trade_in = TradeIn in effect_types_by_id.get(purchase.upgrade, ())
        if is_trade_in or (has_discount and index is None):
            yield from editor.iter_moves(plan, index, purchase)
    yield from (editor.remove_purchase(plan, index, purchase) for index, purchase in plan.purchases)
    yield from (
        editor.remove_mount(plan, index, model)
        for index, model in plan.indexed_models
        if model.mount is not None
    )
    yield from (editor.drop_model(plan, index) for index, _ in reversed(plan.indexed_models))


def _iter_removals(
    plan: RepairPlan, editor: PlanEditor, subject: str | None, indexes: list[int | None]
) -> Iterator[RepairPlan]:
    """Yield a copy of `plan` for each way to remove one copy of the profile or upgrade `subject`.

    A model is dropped. An upgrade or a mount is removed alone, or by dropping its model. Only the
    models at `indexes` are considered; None in `indexes` stands for the pool.
    """
    bearers = set()
    for index, purchase in plan.purchases:
        if index in indexes and purchase.upgrade == subject:
            bearers.add(index)
            yield editor.remove_purchase(plan, index, purchase)
    # Among copies, drop non-Leaders first, then the one with the fewest upgrades, then the last.
    for index, model in sorted(
        plan.indexed_models, key=lambda entry: (entry[1].leader, len(entry[1].upgrades), -entry[0])
    ):
        if index in indexes and model.mount == subject:
            yield editor.remove_mount(plan, index, model)
        if index in bearers or (index in indexes and subject in (model.profile, model.mount)):
            yield editor.drop_model(plan, index)


def _iter_loadout_changes(
    plan: RepairPlan, editor: PlanEditor, index: int, allow_moves: bool
) -> Iterator[RepairPlan]:
    catalogue, model = editor.catalogue, plan.models[index]
    for other_index, purchase in plan.purchases if allow_moves else ():
        upgrade = catalogue.upgrades.get(purchase.upgrade)
        if other_index == index:
            yield from editor.iter_moves(plan, index, purchase)
        elif upgrade and may_enable_others(upgrade, catalogue):
            yield from editor.iter_moves(plan, other_index, purchase, only_target_index=index)
    yield from (
        editor.remove_purchase(plan, index, purchase)
        for other_index, purchase in plan.purchases
        if other_index == index
    )
    if model and model.mount:
        yield editor.remove_mount(plan, index, model)
    yield editor.drop_model(plan, index)


def _rank_leader_candidates(plan: RepairPlan, constraints: AdviceConstraints) -> list[int]:
    def get_sort_key(index: int) -> tuple[bool, int]:
        model = plan.models[index]
        profile = constraints.catalogue.profiles.get(model.profile) if model else None
        return bool(model and model.leader), len(profile.stratagems) if profile else 0

    return sorted((index for index, _ in plan.indexed_models), key=get_sort_key, reverse=True)
