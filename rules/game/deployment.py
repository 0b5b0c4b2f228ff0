"""Assign a party's purchases to its models at Deployment."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rules import edits
from rules.catalogue import Catalogue
from rules.mustering.muster import muster
from rules.mustering.types import Decision, Mustered
from rules.party import Party, Purchase
from rules.validation import validate


@dataclass(frozen=True)
class UpgradeAssignment:
    """The assignment of one purchase to a model or to the pool."""

    purchase: Purchase
    bearer: edits.Bearer


def list_assignments(party: Party) -> tuple[UpgradeAssignment, ...]:
    """Return the current assignment of each purchase, with the pool's first."""
    model_assignments = (
        UpgradeAssignment(purchase, index)
        for index, model in enumerate(party.models)
        for purchase in model.upgrades
    )
    return (*(UpgradeAssignment(purchase, None) for purchase in party.pool), *model_assignments)


def apply_assignments(party: Party, assignments: Sequence[UpgradeAssignment]) -> Party:
    for bearer in (edits.POOL, *range(len(party.models))):
        purchases = (item.purchase for item in assignments if item.bearer == bearer)
        party = edits.set_purchases(party, bearer, purchases)
    return party


def clear_invalid_choices(
    party: Party, assignments: Sequence[UpgradeAssignment], catalogue: Catalogue
) -> tuple[UpgradeAssignment, ...]:
    """Return `assignments` with `purchase.choices` emptied where it is not valid for the bearer.

    That happens after an upgrade moves to another model. Pool assignments are returned unchanged.
    """
    mustered_models = muster(apply_assignments(party, assignments), catalogue)
    cleaned_assignments = []
    for assignment in assignments:
        decision = get_assignment_decision(assignment, mustered_models)
        valid_choices = [option.choices for option in decision.options] if decision else []
        if decision and assignment.purchase.choices not in valid_choices:
            assignment = replace(assignment, purchase=replace(assignment.purchase, choices=()))
        cleaned_assignments.append(assignment)
    return tuple(cleaned_assignments)


def get_assignment_decision(
    assignment: UpgradeAssignment, mustered_models: Sequence[Mustered | None]
) -> Decision | None:
    """Return the options and state of the choice that the assigned upgrade has on its bearer.

    Return None if the upgrade is in the pool or has no choice. The first copy on the bearer that
    has a choice is used, since all copies on one model have the same options.
    """
    mustered = None if assignment.bearer is None else mustered_models[assignment.bearer]
    copies = (
        applied_upgrade
        for applied_upgrade in (mustered.upgrades if mustered else ())
        if applied_upgrade.upgrade.id == assignment.purchase.upgrade
    )
    return next(
        (applied_upgrade.decision for applied_upgrade in copies if applied_upgrade.decision), None
    )


def list_display_names(party: Party, catalogue: Catalogue) -> tuple[str, ...]:
    """Return each model's nickname or profile name, with duplicate names numbered."""
    names = [
        model.nickname.strip() or catalogue.get_profile_name(model.profile)
        for model in party.models
    ]
    name_counts, seen_counts = Counter(names), Counter[str]()
    for index, name in enumerate(names):
        if name_counts[name] > 1:
            seen_counts[name] += 1
            names[index] = f"{name} {seen_counts[name]}"
    return tuple(names)


def assign_pool_automatically(party: Party, catalogue: Catalogue) -> Party:
    """Return `party` with each pool upgrade moved to the first model where it adds no error.

    A move must not make the rest of the pool unassignable. An upgrade that fits no model stays in
    the pool. Choices are not made, and a missing one does not count as an error.
    """
    assignments = list(list_assignments(party))
    initial_errors = _count_assignment_errors(party, catalogue)
    for index in range(len(party.pool)):
        for bearer_index in range(len(party.models)):
            candidate_assignments = [
                *assignments[:index],
                replace(assignments[index], bearer=bearer_index),
                *assignments[index + 1 :],
            ]
            if (
                _count_assignment_errors(apply_assignments(party, candidate_assignments), catalogue)
                <= initial_errors
            ):
                assignments = candidate_assignments
                break
    return apply_assignments(party, assignments)


def _count_assignment_errors(party: Party, catalogue: Catalogue) -> Counter[str]:
    """Count the errors of `party` by code, including the `pool-unassignable` warning.

    `choice-missing` is excluded, since the player makes the choices after assigning the upgrades.
    """
    verdict = validate(party, catalogue)
    return Counter(
        finding.code
        for finding in verdict.findings
        if finding.code == "pool-unassignable"
        or (finding.severity == "error" and finding.code != "choice-missing")
    )
