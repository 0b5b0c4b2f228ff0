"""Upgrade a stored verdict to the current schema of `snapshots.py`.

Schema 1, of releases up to 1.1.0, stored each finding's English message instead of its values.
"""

import re
from functools import cache
from itertools import product
from typing import Any

from rules.messages import RULES_TEMPLATES
from rules.rulebook import RULES, RULINGS

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
# The placeholders for a number. A few hold a word instead in some findings, such as a Size.
_NUMBER_NAMES = {
    "count",
    "excess",
    "held",
    "inventory",
    "limit",
    "line",
    "over",
    "size",
    "total",
    "weight",
}
_ABILITY_CODES = ("more-abilities", "two-abilities", "one-ability")
# The phrases of `RULES_TEMPLATES` that each placeholder may hold, the most specific first.
_PHRASE_CODES = {
    "abilities": _ABILITY_CODES,
    "banner": ("no-faction", "list-and"),
    "companions": ("any-companion", "list-or"),
    "excess": ("number-1", "number-2", "number-3"),
    "held": ("number-0",),
    "kind": tuple(code for code in RULES_TEMPLATES if code.startswith("noun-")),
    "nearest": ("list-or",),
    "options": ("list-or",),
    "others": _ABILITY_CODES,
    "room": ("one-upgrade", "several-upgrades"),
    "upgrades": ("list-and",),
}


def list_placeholders(template: str) -> list[str]:
    return _PLACEHOLDER.findall(template)


def upgrade_snapshot(data: dict[str, Any]) -> dict[str, Any]:
    if data["version"] > 1:
        return data
    verdict = dict(data["verdict"])
    # Release 1.0.0 stored no status, and had no questions.
    verdict.setdefault("status", "legal" if verdict["legal"] else "not-legal")
    verdict["findings"] = list(map(_upgrade_finding, verdict["findings"]))
    faction_name = "" if data["side"] == "No faction" else data["side"]
    return data | {"version": 2, "verdict": verdict, "side": faction_name}


def _upgrade_finding(finding: dict[str, Any]) -> dict[str, Any]:
    """Recover the variant, values and dispute note of a schema 1 `finding` from its message.

    If no template of its rule matches, as after a rewording, keep it as `verbatim_message`.
    """
    fields = {key: finding[key] for key in ("code", "severity", "model", "subject", "ruling")}
    unparsed = {"variant": "", "values": {}, "dispute": "", "verbatim_message": finding["message"]}
    ruling = finding["ruling"]
    if ruling and ruling not in RULINGS:  # Release 1.0.0 had rulings that were later withdrawn.
        return fields | unparsed
    suffix = f" (Our ruling: {RULINGS[ruling].text})" if ruling else ""
    templates = RULES[finding["code"]].message_templates
    # A short template, such as "{message}", also matches the messages of a longer one.
    variants = sorted(templates, key=lambda variant: -len(templates[variant]))
    for has_dispute, variant in product((False, True), variants):
        pattern = _compile_template(templates[variant], has_dispute, suffix)
        if match := pattern.fullmatch(finding["message"]):
            values = _parse_values(match)
            if finding["code"] in ("choice-missing", "choice-invalid"):
                values["name"] = _parse_phrase(match["name"], ("upgrade-on-model",))
            dispute = values.pop("dispute", "")
            return fields | {"variant": variant, "values": values, "dispute": dispute}
    return fields | unparsed


@cache
def _compile_template(template: str, has_dispute: bool, suffix: str) -> re.Pattern[str]:
    """Return a pattern for the messages of `template`, with a group for each placeholder."""
    first_literal, *parts = _PLACEHOLDER.split(template)
    pattern = re.escape(first_literal)
    for name, literal in zip(parts[::2], parts[1::2], strict=True):
        if f"(?P<{name}>" in pattern:
            pattern += f"(?P={name})"
        elif name == "excess":  # It ends a sentence, and must not take in the dispute note.
            pattern += r"(?P<excess>\w+)"
        else:
            pattern += f"(?P<{name}>.*?)"
        pattern += re.escape(literal)
    if has_dispute:
        pattern += " (?P<dispute>.+)"
    return re.compile(pattern + re.escape(suffix), re.DOTALL)


def _parse_values(match: re.Match[str]) -> dict[str, Any]:
    return {name: _parse_value(name, text) for name, text in match.groupdict().items()}


def _parse_value(name: str, text: str) -> object:
    if name in _NUMBER_NAMES and text.isdecimal():
        return int(text)
    return _parse_phrase(text, _PHRASE_CODES.get(name, ()))


def _parse_phrase(text: str, codes: tuple[str, ...]) -> object:
    """Return the serialized message of the first of `codes` that renders `text`, or else `text`."""
    for code in codes:
        if match := _compile_template(RULES_TEMPLATES[code], False, "").fullmatch(text):
            return {"code": code, "params": _parse_values(match)}
    return text
