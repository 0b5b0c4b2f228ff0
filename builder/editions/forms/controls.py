"""Represent a record as a tree of form controls, with labels, help texts and options.

The review page renders the same tree as text.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from builder.catalogue.heraldry import EMBLEMS, PALETTES
from builder.catalogue.validators.base import ContentError
from builder.catalogue.validators.references import REFERENCED_KINDS
from builder.editions.forms.fields import FieldSpec, join_field_path
from rules.records import format_name_with_level

_FIELD_LABELS = {
    "limit_as_neutral": "Limit as Neutral",
    "effect": "Text on the card",
    "special": "Special rules",
    "special_timing": "When the special rules matter",
    "timing": "When it matters",
    "replaces_lower": "Its reminder includes the lower levels",
    "requires": "Requirements",
    "qty": "How many",
    "when": "Only when",
    "has": "It has one of these abilities",
    "casts": "It has a spellcraft",
    "summons": "It summons",
    "of": "In brackets",
    "takes": "What its brackets name",
    "locked": "Its models need a companion that unlocks it",
    "raises": "A bearer that has it goes up a level",
    "max_tier": "Highest tier",
    "down": "The model is not Alive",
    "no_ap": "It gets no AP in Upkeep",
    "strategic": "Listed in its Strategic Phase",
    "lapses": "Ends as its Strategic Phase starts",
    "all_states": "Every State that leaves it Alive",
    "ignores_broken_morale": "Broken Morale does not apply",
    "floor": "Lowest price",
    "guild_hall_code": "Guild Hall code",
    **{key: key.upper() for key in ("pw", "rch", "stk", "wgt")},
}
_FIELD_HELP_TEXTS = {
    "limit": "Blank for no Limit.",
    "limit_as_neutral": "Where it differs for a model hired as Neutral.",
    "tier": "Of a summon.",
    "stats": "On a mount, +1 adds to the rider’s stat and a plain number replaces it.",
    "traits": "As cards print them: Resistance II (Poison, Burn).",
    "items": "The first weapon is the primary one.",
    "effect": "Words only. They change no number.",
    "effects": "What the builder applies.",
    "by": "Such as 1, or -1.",
    "guild_hall_code": "Only for importing lists from Guild Hall.",
}

OptionLabels = dict[str, str]  # The label of each value.
RecordRows = list[dict[str, Any]]
_ABILITY_KINDS = {
    "classes": "class",
    "traits": "trait",
    "skills": "skill",
    "combat_arts": "combat_art",
}


MAX_CHECKBOX_OPTIONS = 12
# Each widget holds a different type of value, and has its own template.
Widget = Literal["input", "checkbox", "checkboxes", "texts", "stats", "entries", "group"]


def get_field_label(key: str) -> str:
    return _FIELD_LABELS.get(key) or _format_key_label(key)


def _format_key_label(key: str) -> str:
    return key.replace("_", " ").replace("-", " ").capitalize()


def build_field_options(
    settings: dict[str, Any], records: dict[str, RecordRows]
) -> dict[str, OptionLabels]:
    """Return the options of each select field in a record form, as {field key: {value: label}}.

    A field key, such as "mount", has the same options in every record kind and at every depth.
    """
    profiles = records["profiles"]
    states = [row for row in records["abilities"] if row["kind"] == "state"]
    options_by_noun = {
        "stat": {stat: stat for stat in settings["stats"]},
        "size": {size["id"]: size["name"] for size in settings["sizes"]},
        "element": {element: element.capitalize() for element in settings["elements"]},
        "profile": _build_name_options(profiles),
        "item": _build_name_options(records["items"]),
        "ability": _build_name_options(records["abilities"]),
    }
    return {
        key: options_by_noun[noun]
        for key, noun in REFERENCED_KINDS.items()
        if noun in options_by_noun
    } | {
        "element": options_by_noun["element"],
        "factions": _build_name_options(records["factions"]),
        **dict.fromkeys(("states", "brings", "ends"), _build_name_options(states)),
        "mount": _build_name_options([row for row in profiles if row["kind"] == "mount"]),
        "summons": _build_name_options([row for row in profiles if row["kind"] != "mount"]),
        "colour": {colour: colour.capitalize() for colour in PALETTES},
        "emblem": {name: name.replace("-", " ").capitalize() for name in sorted(EMBLEMS)},
    }


def build_field_suggestions(records: dict[str, RecordRows]) -> dict[str, list[str]]:
    """Return the autocomplete suggestions for a record form's text inputs, by field key.

    They are the names of the abilities and spellcrafts (groups of spells) in `records`, with their
    levels. The fields are not selects, since a value may have arguments: "Resistance II (Burn)".
    """

    def list_ability_labels(*kinds: str) -> list[str]:
        return [
            format_name_with_level(ability["name"], step.get("level"))
            for ability in records["abilities"]
            if ability["kind"] in kinds
            for step in ability["levels"]
        ]

    spells = records["spells"]
    return {key: list_ability_labels(kind) for key, kind in _ABILITY_KINDS.items()} | {
        "keywords": list_ability_labels("trait", "skill", "state"),
        "spellcraft": sorted({spell["spellcraft"] for spell in spells}),
        "spellcrafts": sorted(
            {format_name_with_level(spell["spellcraft"], spell["level"]) for spell in spells}
        ),
    }


def _build_name_options(rows: RecordRows) -> OptionLabels:
    name_counts = Counter(row["name"] for row in rows)
    return {
        row["id"]: row["name"] if name_counts[row["name"]] == 1 else f"{row['name']} ({row['id']})"
        for row in sorted(rows, key=lambda row: row["name"].casefold())
    }


@dataclass
class FormControl:
    widget: Widget
    name: str
    label: str
    value: Any = None
    help: str = ""
    options: OptionLabels | None = None
    key: str = ""
    is_multiline: bool = False
    is_numeric: bool = False
    children: list["FormControl"] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def template(self) -> str:
        return f"editions/controls/{self.widget}.html"

    @property
    def option_list(self) -> list[tuple[str, str]]:
        """The options as (value, label) pairs, for templates.

        In a template, `options.items` would return the label of an option whose value is "items".
        """
        return list((self.options or {}).items())

    @property
    def text(self) -> str:
        """The value as display text, or an empty string if there is none."""
        labels = self.options or {}
        match self.widget:
            case "input":
                return "" if self.value is None else str(labels.get(self.value, self.value))
            case "checkbox":
                return "yes" if self.value else ""
            case "checkboxes" | "texts":
                return ", ".join(str(labels.get(value, value)) for value in self.value)
            case "entries":
                return "\n".join(entry.titled_text for entry in self.children)
        return ", ".join(f"{part.label}: {part.text}" for part in self.children if part.text)

    @property
    def titled_text(self) -> str:
        if self.widget != "group" or not self.value:
            return self.text
        return f"{self.label} ({self.text})" if self.text else self.label

    @property
    def invalid_controls(self) -> list["FormControl"]:
        return [control for control in self.iter_controls() if control.errors]

    def iter_controls(self) -> Iterator["FormControl"]:
        yield self
        for child in self.children:
            yield from child.iter_controls()

    def add_error(self, error: ContentError) -> None:
        """Append `error.message` to the `errors` of the innermost control containing its path.

        Call it on a record's root control: the path's first two elements (kind and id) are ignored.
        """
        path = ".".join(map(str, error.path[2:]))
        enclosing_controls = (
            control
            for control in self.iter_controls()
            if not control.name or f"{path}.".startswith(f"{control.name}.")
        )
        nearest = max(enclosing_controls, key=lambda control: len(control.name))
        nearest.errors.append(error.message[0].upper() + error.message[1:])


def build_control(
    spec: FieldSpec,
    value: Any,
    options_by_key: dict[str, OptionLabels],
    key: str = "",
    name: str = "",
) -> FormControl:
    value = spec.default if value is None else value
    control = FormControl(
        "input", name, get_field_label(key), value, _FIELD_HELP_TEXTS.get(key, ""), key=key
    )
    match spec.kind:
        case "checkbox":
            control.widget = "checkbox"
        case "number":
            control.is_numeric = key != "by"  # A phone's numeric keypad has no minus sign.
        case "text":
            control.is_multiline = spec.is_multiline or key == "effect" or "\n" in (value or "")
            control.options = _get_control_options(
                spec, key, options_by_key, [value] if value else []
            )
            if control.options is not None and not spec.default:
                control.options = {"": "Choose…" if spec.required else "None"} | control.options
        case "stats":
            control.widget = "stats"
            control.children = [
                FormControl("input", join_field_path(name, stat), stat, (value or {}).get(stat))
                for stat in options_by_key["stat"] | (value or {})
            ]
        case "list":
            _fill_list_control(control, spec.entry, list(value or ()), options_by_key)
        case "variant":
            variant = spec.parts[value["type"]]
            control = build_control(variant, value, options_by_key, key, name)
            control.label, control.help = variant.title, variant.description
            control.value = value["type"]
        case "group":
            control.widget, control.value, control.help = "group", None, ""
            control.children = [
                build_control(
                    part,
                    (value or {}).get(child_key),
                    options_by_key,
                    child_key,
                    join_field_path(name, child_key),
                )
                for child_key, part in spec.parts.items()
            ]
    return control


def _fill_list_control(
    control: FormControl,
    spec: FieldSpec,
    values: list[Any],
    options_by_key: dict[str, OptionLabels],
) -> None:
    control.value = values
    if spec.kind == "text":
        options = control.options = _get_control_options(spec, control.key, options_by_key, values)
        control.is_multiline = spec.is_multiline or any("\n" in value for value in values)
        control.widget = "texts"
        if control.key == "stats":
            control.help = ""
        if options and len(options) <= MAX_CHECKBOX_OPTIONS:
            # A browser posts checkboxes in page order, so list the record's values first to keep
            # their order.
            control.options = {value: options[value] for value in values} | options
            control.widget = "checkboxes"
        return
    control.widget = "entries"
    if spec.kind == "variant":
        control.options = {variant_type: group.title for variant_type, group in spec.parts.items()}
    for index, value in enumerate(values):
        entry = build_control(
            spec, value, options_by_key, control.key, join_field_path(control.name, index)
        )
        if spec.kind == "group":
            entry.label = f"{control.label.removesuffix('s')} {index + 1}"
        control.children.append(entry)


def _get_control_options(
    spec: FieldSpec, key: str, options_by_key: dict[str, OptionLabels], current_values: list[str]
) -> OptionLabels | None:
    """Return a field's select options as {value: label}, or None if it has no options.

    They come from `spec`, or else from `options_by_key[key]`. `current_values` are added, so that
    an invalid value is still displayed beside its error.
    """
    literal_options = {option: _format_key_label(option) for option in spec.options}
    options = literal_options or options_by_key.get(key)
    if options is None:
        return None
    return options | {value: value for value in current_values if value not in options}
