"""Present names, titles, verdicts, advice and notes for pages, PDFs, the API and commands."""

import re
import unicodedata
from typing import Any

from builder.lists.formats.document import write_document
from builder.lists.messages import serialize_message
from builder.lists.types import ParseResult
from rules import Catalogue, Finding, Party, Verdict
from rules.advice import Advice

STATUS_NAMES = {"legal": "Legal", "needs-checking": "Needs checking", "not-legal": "Not legal"}

# Embeddings, overrides and isolates. Each lasts to the end of its paragraph unless it is closed.
_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")
# Letters and symbols that fonts draw as nothing: the Hangul fillers and the empty Braille cell.
_BLANK_GLYPHS = frozenset("\u115f\u1160\u3164\uffa0\u2800")
_VISIBLE_CATEGORIES = ("L", "N", "P", "S")


def get_faction_name(party: Party, catalogue: Catalogue) -> str:
    """Return the name of the party's faction, or "" if it has none.

    Return "Guildsworn" instead if that is the party's format of play.
    """
    if party.play == "guildsworn":
        return "Guildsworn"
    return catalogue.get_faction_name(party.faction or "")


def format_faction_label(faction_name: str) -> str:
    return faction_name or "No faction"


def get_faction_label(party: Party, catalogue: Catalogue) -> str:
    return format_faction_label(get_faction_name(party, catalogue))


def get_party_title(party: Party, catalogue: Catalogue) -> str:
    return clean_display_name(party.name) or f"{get_faction_label(party, catalogue)} {party.kind}"


def serialize_verdict(party: Party, verdict: Verdict) -> dict[str, Any]:
    breakdown = verdict.points
    return {
        "legal": verdict.legal,
        "status": verdict.status,
        "edition": verdict.edition,
        "points": {
            "models": breakdown.models,
            "upgrades": breakdown.upgrades,
            "total": breakdown.total,
            "size": breakdown.size,
            "left": breakdown.left,
        },
        "models": [
            {
                "profile": model.profile,
                "cost": line.total,
                "base_cost": line.base,
                "stats": mustered.stats if mustered else None,
            }
            for model, line, mustered in zip(
                party.models, breakdown.lines, verdict.models, strict=True
            )
        ],
        "findings": [serialize_finding(finding) for finding in verdict.findings],
    }


def serialize_finding(finding: Finding) -> dict[str, Any]:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "model": finding.model,
        "subject": finding.subject,
        "message": finding.message,
        "rule": finding.rule,
        "ruling": finding.ruling,
    }


def serialize_advice(advice: Advice) -> dict[str, Any]:
    return {
        "kind": advice.kind,
        "suggestions": [
            {
                "summary": suggestion.summary,
                "reasons": list(map(str, suggestion.reasons)),
                "party": write_document(suggestion.party),
            }
            for suggestion in advice.suggestions
        ],
        "bound_reached": advice.bound_reached,
        "questions_first": advice.questions_first,
    }


def serialize_notes(parse_result: ParseResult) -> list[dict[str, object]]:
    return [
        {
            "kind": note.kind,
            "line": note.line,
            "message": note.message,
            **serialize_message(note.content),
            "candidates": list(note.candidates),
        }
        for note in parse_result.notes
    ]


def remove_direction_controls(text: str) -> str:
    return _DIRECTION_CONTROLS.sub("", text)


def clean_display_name(name: str) -> str:
    """Return `name` without surrounding whitespace and Unicode bidirectional control characters.

    Return an empty string if it has no visible character.
    """
    return remove_direction_controls(name).strip() if any(map(_is_visible, name)) else ""


def _is_visible(character: str) -> bool:
    category = unicodedata.category(character)
    return category.startswith(_VISIBLE_CATEGORIES) and character not in _BLANK_GLYPHS
