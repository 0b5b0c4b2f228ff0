"""The results of `advise`: suggestions, and the clauses that summarize their changes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal, NamedTuple

from rules.findings import join_names
from rules.messages import Message
from rules.party import Party


class ClauseTemplate(NamedTuple):
    verb: str
    complement: str
    # In "add A and B with C", A would seem to get C too, so such a template repeats its verb.
    shares_verb: bool = False


CLAUSE_TEMPLATES = {
    "add": ClauseTemplate("add", "{name}", shares_verb=True),
    "add-equipped": ClauseTemplate("add", "{name}"),
    "add-leader": ClauseTemplate("add", "{name} as Leader"),
    "buy": ClauseTemplate("buy", "{upgrades}"),
    "choose": ClauseTemplate("choose", "{option} for {name}", shares_verb=True),
    "choose-for-upgrade": ClauseTemplate("choose", "{option} for {upgrade} on {place}"),
    "clear": ClauseTemplate("clear", "the choice of {name}", shares_verb=True),
    "clear-for-upgrade": ClauseTemplate("clear", "the choice of {upgrade} on {place}"),
    "correct": ClauseTemplate("read", "“{wrong}” as {name}"),
    "dismount": ClauseTemplate("take", "{mount} from {name}"),
    "drop": ClauseTemplate("drop", "{name}", shares_verb=True),
    "faction": ClauseTemplate("play", "as {side}"),
    "give": ClauseTemplate("give", "{upgrades} to {name}", shares_verb=True),
    "give-several": ClauseTemplate("give", "{upgrades} to {name}"),
    "lead": ClauseTemplate("make", "{name} the Leader"),
    "lead-alone": ClauseTemplate("make", "{name} the only Leader"),
    "mount": ClauseTemplate("mount", "{name} on {mount}"),
    "move": ClauseTemplate("move", "{upgrade} from {place} to {name}"),
    "sell": ClauseTemplate("drop", "{upgrade} from {place}"),
    "swap": ClauseTemplate("swap", "{name} for {new}", shares_verb=True),
    "swap-keeping": ClauseTemplate("swap", "{name} for {new} with the same upgrades"),
    "swap-losing": ClauseTemplate("swap", "{name} for {new} with no upgrades"),
}


@dataclass(frozen=True)
class Clause:
    template_key: str  # a key of CLAUSE_TEMPLATES
    names: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def verb(self) -> str:
        return CLAUSE_TEMPLATES[self.template_key].verb


def make_clause(template_key: str, **names: str) -> Clause:
    return Clause(template_key, names)


def format_sentence(clauses: Iterable[Clause]) -> str:
    """Join `clauses` into one sentence. "drop A" and "drop B" become "Drop A and B."."""
    *leading_parts, last_part = parts = list(_merge_clauses(clauses))
    # Many names contain a comma.
    separator = ";" if any("," in part for part in parts) else ","
    text = (
        f"{f'{separator} '.join(leading_parts)}{separator} and {last_part}"
        if leading_parts
        else last_part
    )
    return f"{text[0].upper()}{text[1:]}."


def _merge_clauses(clauses: Iterable[Clause]) -> Iterator[str]:
    for verb, group in groupby(clauses, lambda clause: clause.verb):
        same_verb_clauses = list(group)
        complements = [
            CLAUSE_TEMPLATES[clause.template_key].complement.format_map(clause.names)
            for clause in same_verb_clauses
        ]
        may_share = all(
            CLAUSE_TEMPLATES[clause.template_key].shares_verb for clause in same_verb_clauses
        )
        if may_share and not any("," in complement for complement in complements):
            yield f"{verb} {join_names(complements, 'and')}"
        else:
            yield from (f"{verb} {complement}" for complement in complements)


@dataclass(frozen=True)
class Suggestion:
    changes: tuple[Clause, ...]
    party: Party
    total: int
    reasons: tuple[Message, ...] = ()  # what each upgrade that a fill gives does for its bearer

    @property
    def summary(self) -> str:
        return format_sentence(self.changes)


@dataclass(frozen=True)
class Advice:
    kind: Literal["repair", "fill"]
    suggestions: tuple[Suggestion, ...]  # best first
    bound_reached: bool  # the step budget ran out, so better suggestions may exist
    questions_first: bool = False  # the party has open questions, so nothing is suggested
