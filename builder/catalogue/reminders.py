"""Build the reminders (rules summaries) of a model, and group them by when they matter."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Generic, Protocol, TypeVar, get_args

from django.utils.text import get_text_list
from django.utils.translation import gettext, gettext_lazy

from rules.mustering.draft import CHOICE_PLACEHOLDER
from rules.mustering.types import Mustered
from rules.records import AbilityLevel, AbilityRef, ReminderTiming, format_name_with_level

TIMING_HEADINGS = {
    "turn": gettext_lazy("On its turn"),
    "attack": gettext_lazy("When it attacks"),
    "reaction": gettext_lazy("When it reacts"),
    "always": gettext_lazy("Always"),
}


@dataclass(frozen=True)
class Reminder:
    label: str
    lines: tuple[tuple[str, str], ...]  # Pairs of a level's name (or "") and its text.
    source: str = ""  # The upgrade, mount or choice that granted or changed the ability.
    timing: ReminderTiming | None = None


class _HasTiming(Protocol):
    @property
    def timing(self) -> ReminderTiming | None: ...


_Entry = TypeVar("_Entry", bound=_HasTiming)


@dataclass(frozen=True)
class TimingGroup(Generic[_Entry]):
    timing: ReminderTiming | None
    heading: str
    entries: tuple[_Entry, ...]


MOUNTED_REMINDER = Reminder(
    "Mounted",
    (
        (
            "",
            "Bonus HP is lost first, and remounting does not restore it. "
            "No RCH 0 items but Natural ones. Abilities add no STK. "
            "Stagger and Knockdown use the rider's own Size. "
            "A Knockdown hit, Incapacitated or Dead dismounts it.",
        ),
        ("Mount", "In its Strategic Phase if no enemy has LoS, or by Assist; not while Engaged."),
        ("Dismount", "In its Strategic Phase or Movement Step, or by Dodge, which never moves it."),
    ),
)
# These reminders only repeat the ability's name, so they are omitted. If a pack words one
# differently, it is printed.
REDUNDANT_REMINDERS = {
    "Can cast (X) spells.",
    "Costs X Mana to cast.",
    "Has the unique ability (X).",
    "No ability unless a Quest gives one.",
}


def group_by_timing(entries: Iterable[_Entry]) -> tuple[TimingGroup[_Entry], ...]:
    """Return the non-empty groups of `entries` by `timing`, in the order of `ReminderTiming`.

    Entries keep their order. Those with no timing form the last group, or the only one.
    """
    entries = tuple(entries)
    has_timings = any(entry.timing for entry in entries)
    untimed_heading = gettext("Other rules") if has_timings else gettext("Rules")
    groups = (
        TimingGroup(
            timing,
            str(TIMING_HEADINGS[timing]) if timing else untimed_heading,
            tuple(entry for entry in entries if entry.timing == timing),
        )
        for timing in (*get_args(ReminderTiming), None)
    )
    return tuple(group for group in groups if group.entries)


def build_ability_reminder(ability_ref: AbilityRef) -> Reminder:
    """Return the reminder of `ability_ref` for its level, with its arguments in the text.

    It has a line for each of `ability_ref.described_levels`, so a Combat Art has several.
    """
    levels = ability_ref.described_levels
    lines = tuple(
        (
            _format_level_label(level) if len(levels) > 1 else "",
            _substitute_arguments(level.reminder, ability_ref),
        )
        for level in levels
    )
    arguments = tuple(
        gettext("your choice") if argument == CHOICE_PLACEHOLDER else argument
        for argument in ability_ref.of
    )
    label = replace(ability_ref, of=arguments).label
    return Reminder(label, lines, ability_ref.source, ability_ref.ability.timing)


def list_reminders(
    mustered_models: Iterable[Mustered], extra_abilities: Iterable[AbilityRef] = ()
) -> tuple[Reminder, ...]:
    """Return the reminders of `mustered_models` and `extra_abilities`, sorted by label.

    There is one for each distinct ability, including the keywords of items and spells, plus
    "Mounted" if a model has a mount. Burn (1) and Burn (2) share one, "Burn (1 or 2)". Different
    levels share that of the highest, unless it has `replaces_lower`. An ability is omitted if it
    has no text outside `REDUNDANT_REMINDERS`.
    """
    mustered_models = tuple(mustered_models)
    refs_by_key: dict[tuple[object, ...], list[AbilityRef]] = {}
    for ability_ref in (*extra_abilities, *_iter_ability_refs(mustered_models)):
        levels = ability_ref.described_levels
        if any(level.reminder not in REDUNDANT_REMINDERS for level in levels):
            arguments = None if _has_number_argument(ability_ref) else ability_ref.of
            key = (ability_ref.ability.id, arguments, levels[0].level)
            refs_by_key.setdefault(key, []).append(ability_ref)
    reminders = [_merge_ability_refs(duplicates) for duplicates in refs_by_key.values()]
    if any(mustered.mount for mustered in mustered_models):
        has_timings = any(reminder.timing for reminder in reminders)
        reminders.append(replace(MOUNTED_REMINDER, timing="always" if has_timings else None))
    return tuple(sorted(reminders, key=lambda reminder: reminder.label))


def _iter_ability_refs(mustered_models: Iterable[Mustered]) -> Iterator[AbilityRef]:
    for mustered in mustered_models:
        yield from mustered.abilities
        for inventory_item in mustered.items:
            yield from inventory_item.item.keywords
        for castable in mustered.spells:
            yield from castable.spell.keywords


def _has_number_argument(ability_ref: AbilityRef) -> bool:
    return len(ability_ref.of) == 1 and ability_ref.of[0].isdecimal()


def _merge_ability_refs(ability_refs: list[AbilityRef]) -> Reminder:
    highest = max(ability_refs, key=lambda ability_ref: ability_ref.level or 0)
    if _has_number_argument(highest):
        numbers = sorted({ability_ref.of[0] for ability_ref in ability_refs}, key=float)
        highest = replace(highest, of=(get_text_list(numbers),))
    reminder = replace(build_ability_reminder(highest), source="")
    if all(ability_ref.level == highest.level for ability_ref in ability_refs):
        return reminder
    return replace(reminder, label=build_ability_reminder(replace(highest, level=None)).label)


def _format_level_label(ability_level: AbilityLevel) -> str:
    numeral = format_name_with_level("", ability_level.level).strip()
    return ". ".join(filter(None, (numeral, ability_level.title)))


def _substitute_arguments(reminder: str, ability_ref: AbilityRef) -> str:
    """Return the rules text `reminder` with its placeholder X replaced by the ability's arguments.

    The arguments are `ability_ref.of`: X becomes 2 for Burn (2). An argument of 1 also makes the
    wording singular ("X times" becomes "once"). If the ability takes an argument and it is absent
    or yet to be chosen, X becomes a phrase such as "the listed distance" or "the chosen distance".
    """
    if ability_ref.of == ("1",):
        reminder = re.sub(r"(?:up to )?\bX times\b", "once", reminder)
        reminder = re.sub(r"(\bX more (?:[A-Z]\w+ )?\w+)s\b", r"\1", reminder)
    if ability_ref.of not in ((), (CHOICE_PLACEHOLDER,)):
        *leading, last = ability_ref.of
        arguments = f"{', '.join(leading)} and {last}" if leading else last
        return re.sub(r"\(X\)|\bX\b", lambda match: arguments, reminder)
    if not ability_ref.ability.takes:
        return reminder
    qualifier = "chosen" if ability_ref.of else "listed"
    reminder = re.sub(r"^\(X\)", f"{qualifier.capitalize()}-type", reminder)
    reminder = reminder.replace("(X)", f"{qualifier}-type")
    reminder = re.sub(r'\bX"', f"the {qualifier} distance", reminder)
    return re.sub(r"\bX\b", f"the {qualifier} number of", reminder)
