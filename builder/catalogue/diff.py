"""Compare two editions, and format the differences with names in place of ids."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from builder.catalogue.models import Edition
from builder.catalogue.registry import RECORD_KINDS, EditionContent
from builder.catalogue.repository import load_edition_content, serialize_content
from builder.catalogue.schemas import RecordSchema
from rules.records import NUMERALS

# The record kind that each key refers to by id.
_RECORD_KINDS_BY_KEY = {
    "faction": "factions",
    "factions": "factions",
    "profile": "profiles",
    "models": "profiles",
    "mount": "profiles",
    "summons": "profiles",
    "item": "items",
    "ability": "abilities",
    "abilities": "abilities",
    "affinity": "abilities",
    "has": "abilities",
    "states": "abilities",
    "brings": "abilities",
    "ends": "abilities",
}
_EFFECT_TEMPLATES = {
    "stat": "{stat} {by}",
    "inventory": "Inventory {by}",
    "grant": "{ability}",
    "add-item": "carries {item}",
    "swap-weapon": "{item} as its primary weapon",
    "slot": "room for more upgrades",
    "stratagem": "the Stratagem {name} ({kind}): {effect}",
    "spell-reach": "reach of spells {by}",
    "share-authority": "shares any Leader’s Authority",
    "grant-summons": "{ability} for its summons up to tier {max_tier}",
    "pass-to-summon": "{ability} for one summon at a time",
    "summon-discount": "summoning spells cost less under {stratagem}",
    "state": "a State at the table",
    "immunity": "an immunity",
    "summon": "summons {profile}",
    "reminder": "a rule for the table",
    "trade-in": "costs {cost} in place of {item}",
    "discount": "other upgrades cost {by} less, down to {floor}",
    "choose-element": "{abilities} for one of {options}",
    "swap-affinity": "may swap an Affinity for one of {options}",
    "raise-spellcraft": "raises a spellcraft a level",
    "inscribe": "inscribes armour ({armor}) or a weapon or shield (WGT {wgt}, STK {stk})",
    "allies-stat": "{stat} {by} for its allies",
    "unlock": "lets the party recruit models with {ability}",
    "deputy": "may stand in for the Leader",
    "needs": "needs {ability}",
    "bars": "not with {ability}",
    "max-size": "at most {size} in size",
}
_EFFECT_LIST_KEYS = ("effects", "requires", "armor")

_FIELD_LABELS = {
    "limit_as_neutral": "Limit as Neutral",
    "max_models": "Most models",
    "effect": "Text",
    "requires": "Requirements",
    "pw": "PW",
    "rch": "RCH",
    "stk": "STK",
    "wgt": "WGT",
}


class RecordValueFormatter:
    """Formats a record's field values as text, with record names in place of ids."""

    def __init__(self, contents: Iterable[EditionContent]) -> None:
        self.names = {
            (key, record.id): record.name
            for content in contents
            for key, records in content.records.items()
            for record in records
        }

    def format_value(self, key: str, value: Any) -> str:
        if isinstance(value, list):
            separator = "; " if value and isinstance(value[0], dict) else ", "
            return separator.join(self.format_value(key, entry) for entry in value)
        if isinstance(value, dict):
            return (
                self._format_effect(value)
                if key in _EFFECT_LIST_KEYS
                else self._format_object(key, value)
            )
        if isinstance(value, bool):
            return "yes" if value else "no"
        if value in (None, ""):
            return "none"
        return str(self.names.get((_RECORD_KINDS_BY_KEY.get(key, ""), value), value))

    def _format_object(self, key: str, part: dict[str, Any]) -> str:
        formatted = {name: self.format_value(name, value) for name, value in part.items()}
        match key:
            case "items":
                return (
                    formatted["item"]
                    if part["qty"] == 1
                    else "{qty} × {item}".format_map(formatted)
                )
            case "stratagems":
                return "{name} ({type}): {effect}".format_map(formatted)
            case "starters":
                return "{faction} at {size} ({models})".format_map(formatted)
            case "sizes":
                return "{name} ({base} mm across, {height} mm high)".format_map(formatted)
            case "levels":
                level = f"Level {NUMERALS[part['level'] - 1]}" if part["level"] else ""
                scope = "replaces the lower levels’ text" if part["replaces_lower"] else ""
                pieces = (level, part["title"], part["reminder"], scope, formatted["effects"])
                return " · ".join(filter(None, pieces))
        return self._format_fields(part)

    def _format_effect(self, effect: dict[str, Any]) -> str:
        template = _EFFECT_TEMPLATES.get(effect["type"], "a rule for the odds")
        formatted = {name: self.format_value(name, value) for name, value in effect.items()}
        if "{by}" in template and effect["type"] != "discount":
            formatted["by"] = f"{effect['by']:+}"
        text = template.format_map(formatted)
        if level := effect["type"] == "grant" and effect.get("level"):
            text += f" {NUMERALS[level - 1]}"
        remaining_fields = {
            name: value
            for name, value in effect.items()
            if name not in ("type", "level") and f"{{{name}}}" not in template
        }
        details = self._format_fields(remaining_fields)
        return f"{text} ({details})" if details else text

    def _format_fields(self, part: dict[str, Any]) -> str:
        return ", ".join(
            name.replace("_", " ") + ("" if value is True else f" {self.format_value(name, value)}")
            for name, value in part.items()
            if value not in (None, "", []) and value is not False
        )


@dataclass(frozen=True)
class FieldChange:
    """A field's old and new value, as display text.

    For a list, `before` has only the removed entries and `after` only the added ones. If the list
    was only reordered, each has the whole list.
    """

    label: str
    before: str
    after: str
    key: str = ""  # The field's key in a pack.

    def __str__(self) -> str:
        if self.before and self.after:
            return f"{self.label} {self.before} → {self.after}"
        return f"{self.label} {'gains' if self.after else 'loses'} {self.after or self.before}"


@dataclass(frozen=True)
class RecordDiff:
    id: str
    name: str
    state: Literal["added", "removed", "changed"]
    changes: tuple[FieldChange, ...] = ()


@dataclass(frozen=True)
class DiffSection:
    key: str
    entries: tuple[RecordDiff, ...]

    @property
    def title(self) -> str:
        return _get_diff_label(self.key)


@dataclass(frozen=True)
class EditionDiff:
    settings: tuple[FieldChange, ...]
    sections: tuple[DiffSection, ...]  # Only non-empty sections.

    def __bool__(self) -> bool:
        return bool(self.settings or self.sections)

    @property
    def cards_only(self) -> bool:
        """Whether the editions differ, but only in records that party validation does not read.

        Those are the kinds whose `affects_parties` is False: field cards, reference entries, data
        notes, Quests and Schemes. Any changed setting makes it False.
        """
        affects_parties = any(
            RECORD_KINDS[section.key].affects_parties for section in self.sections
        )
        return bool(self.sections) and not self.settings and not affects_parties


def compare_editions(old_id: str, new_id: str) -> EditionDiff:
    return compare_contents(
        load_edition_content(Edition.objects.get(pk=old_id)),
        load_edition_content(Edition.objects.get(pk=new_id)),
    )


def compare_contents(old: EditionContent | None, new: EditionContent) -> EditionDiff:
    """Return the differences in settings and records from `old` to `new`.

    The edition's id, name, credits and `official` flag are not compared. If `old` is None, every
    record is reported as added, and no setting as changed.
    """
    formatter = RecordValueFormatter(filter(None, (old, new)))
    sections = (
        DiffSection(
            key, tuple(_compare_records(old.records[key] if old else (), records, formatter))
        )
        for key, records in new.records.items()
    )
    settings: Iterator[FieldChange] = iter(())
    if old:
        ignored_fields = {
            key: getattr(new.edition, key) for key in ("id", "name", "official", "credits")
        }
        settings = _compare_fields(
            serialize_content(old.edition) | ignored_fields,
            serialize_content(new.edition),
            formatter,
        )
    return EditionDiff(tuple(settings), tuple(section for section in sections if section.entries))


def _compare_records(
    old: tuple[RecordSchema, ...], new: tuple[RecordSchema, ...], formatter: RecordValueFormatter
) -> Iterator[RecordDiff]:
    before, after = ({record.id: record for record in records} for records in (old, new))
    for record_id, record in sorted(
        (before | after).items(), key=lambda pair: pair[1].name.casefold()
    ):
        if record_id not in before or record_id not in after:
            yield RecordDiff(record_id, record.name, "added" if record_id in after else "removed")
        elif vars(before[record_id]) == vars(record):
            continue
        elif changes := tuple(
            _compare_fields(
                serialize_content(before[record_id]), serialize_content(record), formatter
            )
        ):
            yield RecordDiff(record_id, record.name, "changed", changes)


def _compare_fields(
    old: dict[str, Any], new: dict[str, Any], formatter: RecordValueFormatter
) -> Iterator[FieldChange]:
    for key, after in new.items():
        before = old[key]
        if before == after:
            continue
        if isinstance(after, dict):  # The only dict field is `stats`.
            for stat in before | after:
                if before.get(stat) != after.get(stat):
                    old_text, new_text = (
                        formatter.format_value(key, before.get(stat)),
                        formatter.format_value(key, after.get(stat)),
                    )
                    yield FieldChange(stat, old_text, new_text, key)
        elif isinstance(after, list):
            removed_entries = [entry for entry in before if entry not in after]
            added_entries = [entry for entry in after if entry not in before]
            if (
                not removed_entries and not added_entries
            ):  # Order matters: the first weapon is the primary one.
                removed_entries, added_entries = before, after
            yield FieldChange(
                _get_diff_label(key),
                formatter.format_value(key, removed_entries),
                formatter.format_value(key, added_entries),
                key,
            )
        else:
            yield FieldChange(
                _get_diff_label(key),
                formatter.format_value(key, before),
                formatter.format_value(key, after),
                key,
            )


def _get_diff_label(key: str) -> str:
    return _FIELD_LABELS.get(key) or key.replace("_", " ").capitalize()
