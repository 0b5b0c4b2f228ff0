"""A message as a code and named parameters, which becomes text only when it is shown."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True, slots=True)
class Message:
    """A message that is stored and compared by `code` and `params`. `str(message)` renders it.

    `str(template)` has a `{name}` placeholder for each parameter. It is evaluated on each render,
    so a layer that has Django can supply a lazy translation.
    """

    code: str
    params: Mapping[str, "MessageParam"] = field(hash=False)
    template: object = field(compare=False, repr=False)

    def __str__(self) -> str:
        return str(self.template).format_map(self.params)


MessageParam = Message | str | int
# A `str` is literal text: a record's name, or text that was written or stored without a code.
MessageContent = Message | str

# Codes and parameter names are stored, so a released one is never changed or removed.
RULES_TEMPLATES = {
    "keep-party": "Keep the party as shown",
    "judge-list-alone": "Judge the list alone",
    "more-questions": (
        "From here on, {count} more things were not understood. "
        "Compare the party with the list, or correct the list and check it again."
    ),
    "list-or": "{leading} or {last}",
    "list-and": "{leading} and {last}",
    # Phrases that are values of findings.
    "number-0": "none",
    "number-1": "one",
    "number-2": "two",
    "number-3": "three",
    "one-upgrade": "1 upgrade",
    "several-upgrades": "{count} upgrades",
    "noun-party": "party",
    "noun-roster": "roster",
    "noun-class": "class",
    "noun-trait": "trait",
    "noun-skill": "skill",
    "noun-combat_art": "combat art",
    "noun-state": "state",
    "no-faction": "no faction",
    "any-companion": "a model that allows it",
    "upgrade-on-model": "{upgrade} on {model}",
    "one-ability": "a {name}",
    "two-abilities": "a {name} or a {last}",
    "more-abilities": "a {name}, {others}",
    # Why advice suggests an upgrade.
    "benefit": "{upgrade} on {model}: {reason}",
    "benefit-melee": "Wounds in melee {before}% → {after}%.",
    "benefit-ranged": "Wounds at range {before}% → {after}%.",
    "benefit-defence": "Is wounded {before}% → {after}%.",
    "benefit-casting": "Casts with {stat} {value}.",
    "benefit-gains": "Gains {names}.",
    "benefit-spells": "Learns {spells}.",
}


def make_rules_message(code: str, /, **params: MessageParam) -> Message:
    return Message(code, params, RULES_TEMPLATES[code])


def make_name_list(names: Iterable[str], conjunction: str = "or") -> MessageContent:
    """Return `names` as "A, B or C", or the only name, or "". `conjunction` is "or" or "and"."""
    *leading_names, last_name = list(names) or [""]
    if not leading_names:
        return last_name
    leading = ", ".join(leading_names)
    return make_rules_message(f"list-{conjunction}", leading=leading, last=last_name)


def clip_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def truncate_content(content: MessageContent, max_length: int) -> MessageContent:
    """Return `content`, shortened if necessary to render as at most `max_length` characters.

    A `Message` keeps its code if it is enough to shorten its longest text parameter.
    """
    excess_length = len(str(content)) - max_length
    if excess_length <= 0:
        return content
    if isinstance(content, Message):
        texts = {name: value for name, value in content.params.items() if isinstance(value, str)}
        name = max(texts, key=lambda name: len(texts[name]), default="")
        if name and len(texts[name]) > excess_length:
            shortened_text = clip_text(texts[name], len(texts[name]) - excess_length)
            return replace(content, params={**content.params, name: shortened_text})
    return clip_text(str(content), max_length)
