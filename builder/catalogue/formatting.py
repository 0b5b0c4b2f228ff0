"""Format the scoring rules of Quests and Schemes as text."""

from collections.abc import Sequence

from django.utils.text import get_text_list

from rules.game.scoring import DRAW_STAT, EXTRA_CARD_THRESHOLDS, count_scheme_draws
from rules.records import Objective, Quest, Scheme

SCHEME_REVEAL_LABELS = {
    None: "By the end of the game",
    "start-of-your-strategic-phase": "As your Strategic Phase starts",
    "your-strategic-phase": "In your Strategic Phase",
    "when-first-scored": "When it first scores",
}
SCHEME_SCORING_LABELS = {
    "on-reveal": "When you show it",
    "on-event": "As it happens",
    "end-of-that-turn": "As that turn ends",
    "your-next-strategic-phase": "In your next Strategic Phase",
    "end-of-game": "When the game ends",
}


def format_objective_timing(objective: Objective) -> str:
    """Return when and how often `objective` scores: “End of rounds 2–5, up to 4 times a round”."""
    rounds = f"round{'s' * (len(objective.rounds) > 1)} {format_number_ranges(objective.rounds)}"
    is_per_round = objective.when == "end-of-round"
    if is_per_round:
        when = f"End of {rounds}" if objective.rounds else "End of each round"
    elif objective.when == "on-event":
        when = f"As it happens in {rounds}" if objective.rounds else "As it happens"
    else:
        when = "End of the game"
    if objective.times is None:
        return f"{when}, each time"
    frequency = {1: "once", 2: "up to twice"}.get(objective.times, f"up to {objective.times} times")
    return f"{when}, {frequency} a round" if is_per_round else f"{when}, {frequency}"


def format_number_ranges(numbers: Sequence[int]) -> str:
    """Return the distinct `numbers`, sorted, with consecutive ones as a range: “2–5, 7 and 19”."""
    runs: list[list[int]] = []
    for number in sorted(set(numbers)):
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    parts = [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return str(get_text_list(list(parts), "and"))


def format_scheme_draw_rule(quest: Quest | None = None) -> str:
    if not count_scheme_draws(None, quest):
        return "It is played without Schemes."
    extra_draws = ", or ".join(
        f"{count_scheme_draws(threshold, quest)} with {DRAW_STAT} {threshold}+"
        for threshold in EXTRA_CARD_THRESHOLDS
    )
    return f"Your Leader draws {count_scheme_draws(None, quest)} ({extra_draws}), and you keep one."


def format_scheme_timings(scheme: Scheme) -> tuple[tuple[str, str], ...]:
    round_suffix = f", from round {scheme.from_round}" if scheme.from_round > 1 else ""
    return ("Shown", SCHEME_REVEAL_LABELS[scheme.reveal] + round_suffix), (
        "Scored",
        SCHEME_SCORING_LABELS[scheme.scored],
    )
