"""The search budget. It counts steps, not time, so that every machine gives the same advice."""

from rules.party import Party

DEFAULT_STEP_BUDGET = 24_000

# One step is the time to examine one candidate. Each cost approximates a duration in steps.
MUSTER_STEPS = 35  # mustering a model
MUSTER_ENTRY_STEPS = 5  # plus this per spell and upgrade
VERDICT_STEPS = 25  # validating a party
VERDICT_ENTRY_STEPS = 7  # plus this per model and upgrade
PLAN_STEPS = 6  # checking whether a repair plan was visited
PLAN_MODEL_STEPS = 2  # plus this per model
RANKED_MODEL_STEPS = 6  # ranking a finished repair, per model
COMBINATION_STEPS = 3  # a complete set of replacements
MODEL_SET_STEPS = 2  # a set of models in a fill
NEW_MODEL_STEPS = 4  # each model that a fill adds
UPGRADE_STEPS = 2  # trying an upgrade on a model
FILL_COMPARISON_STEPS = 8  # comparing a fill with the previous ones
# Operations that are faster than one step.
RECORDS_PER_STEP = 2  # counting the stock
REPLACEMENTS_PER_STEP = 8  # scanning a vacancy's replacements
RECRUITS_PER_STEP = 16  # scanning the profiles that a fill could add


class BudgetExhaustedError(Exception):
    """The search has used all of its steps."""


class StepBudget:
    def __init__(self, steps: int) -> None:
        self.remaining_steps = steps
        self.is_bound_reached = False

    def spend_steps(self, steps: int = 1) -> None:
        self.remaining_steps -= steps
        if self.remaining_steps < 0:
            self.abort_search()

    def abort_search(self) -> None:
        self.is_bound_reached = True
        raise BudgetExhaustedError

    def spend_without_abort(self, steps: int) -> None:
        """Deduct `steps` from `remaining_steps`, but never raise `BudgetExhaustedError`.

        This lets the caller keep a result that it has computed. The next `spend_steps` may raise.
        """
        self.remaining_steps -= steps


def estimate_validation_steps(party: Party) -> int:
    return VERDICT_STEPS + VERDICT_ENTRY_STEPS * (len(party.models) + len(party.purchases))
