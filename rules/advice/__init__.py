"""Suggest repairs for an illegal party, and fills that spend a legal party's spare points."""

from collections.abc import Mapping

from rules.advice.budget import DEFAULT_STEP_BUDGET, StepBudget
from rules.advice.constraints import AdviceConstraints
from rules.advice.fill import suggest_fills
from rules.advice.repair.search import suggest_repairs
from rules.advice.types import Advice, Suggestion
from rules.catalogue import Catalogue
from rules.constraints import NO_CONSTRAINTS, PartyConstraints
from rules.party import Party

__all__ = ["Advice", "Suggestion", "advise"]


def advise(
    party: Party,
    catalogue: Catalogue,
    constraints: PartyConstraints = NO_CONSTRAINTS,
    *,
    owned: Mapping[str, int] | None = None,
    steps: int = DEFAULT_STEP_BUDGET,
) -> Advice:
    """Return repairs for an illegal `party`, or fills for a legal or empty one.

    Every suggestion is legal under the roster and bans of `constraints`, and adds no miniature
    beyond `owned`, a count by profile id. `steps` is the search budget. If `party` or the roster
    has open questions, return no suggestions and set `questions_first`.
    """
    advice_constraints, budget = AdviceConstraints(catalogue, constraints, owned), StepBudget(steps)
    codes = {error.code for error in advice_constraints.validate_party(party).errors}
    # Only the player can answer open questions.
    if party.questions or "unconfirmed-reading" in codes:
        return Advice("repair", (), bound_reached=False, questions_first=True)
    if codes <= {"empty-party"}:
        fills = suggest_fills(party, advice_constraints, budget)
        return Advice("fill", fills, budget.is_bound_reached)
    repairs = suggest_repairs(party, advice_constraints, budget)
    return Advice("repair", repairs, budget.is_bound_reached)
