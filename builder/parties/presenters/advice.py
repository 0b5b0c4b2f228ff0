"""Headings and notes for suggestions, shared by the advice panel and the `advise` command."""

from django.utils.translation import gettext

from rules.advice import Advice

BOUND_REACHED_MESSAGE = "There were too many ways to try them all, so there may be better ones."


def get_advice_heading(advice: Advice, points_left: int, points_name: str) -> str:
    if advice.questions_first:
        return "The questions come first"
    if advice.kind == "repair":
        return "Ways to make it legal"
    return f"Ways to spend {points_left} {points_name}" if points_left else "Nothing left to spend"


def get_advice_note(advice: Advice, points_left: int) -> str:
    if advice.questions_first:
        return "Only you know what your list meant. Answer its questions, then ask for advice."
    if advice.kind == "repair":
        order_note = "The one that keeps most of your party comes first."
        return (
            order_note if advice.suggestions else "No repair was found with what may be recruited."
        )
    if advice.suggestions:
        return gettext("Upgrades are ranked by their use to each model, against a typical enemy.")
    return (
        "Nothing of use can be added."
        if points_left
        else "The party is legal and uses every point."
    )
