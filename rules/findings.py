"""A validation error or warning, and helpers that format its message."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from rules.messages import Message, make_name_list, make_rules_message
from rules.rulebook import RULES, RULINGS, Severity


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    model: int | None = None  # an index into the party's models
    subject: str | None = None  # the id of the offending profile, upgrade or faction
    # Numbers, records' names, or a `Message` for a phrase. They are stored and compared.
    values: Mapping[str, object] = field(default_factory=dict, hash=False)
    variant: str = ""  # a key of the rule's `message_templates`
    ruling: str | None = None  # a key of RULINGS, if the finding depends on one
    dispute: str = ""  # the edition's note, appended if the publisher's documents disagree

    def copy_for_model(self, model: int) -> "Finding":
        """Return a copy of this finding whose `model` field is the given index.

        `dataclasses.replace` is several times slower.
        """
        return Finding(
            self.code, model, self.subject, self.values, self.variant, self.ruling, self.dispute
        )

    @property
    def severity(self) -> Severity:
        return RULES[self.code].severity

    @property
    def rule(self) -> str:
        return RULES[self.code].heading

    def format_template(self) -> str:
        """Return `values` in the rule's current template, without the dispute and ruling notes."""
        return RULES[self.code].message_templates[self.variant].format_map(self.values)

    @property
    def message(self) -> str:
        sentence = self.format_template()
        if self.dispute:
            sentence = f"{sentence} {self.dispute}"
        return f"{sentence} (Our ruling: {RULINGS[self.ruling].text})" if self.ruling else sentence


def make_count_word(count: int) -> Message | int:
    return make_rules_message(f"number-{count}") if 1 <= count <= 3 else count


def join_names(names: Iterable[str], conjunction: str = "or") -> str:
    return str(make_name_list(names, conjunction))


def make_excess_values(count: int, limit: int) -> dict[str, object]:
    return {"count": count, "limit": limit, "excess": make_count_word(count - limit)}
