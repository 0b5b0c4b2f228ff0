"""A statement: a line of a typed list, or one sentence of a line."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from builder.lists.parsers.text.lexer import COUNT_KINDS, Lexeme, Line, get_kinds
from rules.messages import Message

StatementKind = Literal[
    "label",  # "Player: Anna"
    "entry",  # models or upgrades, known or not
    "keywords",  # only keywords, numbers and a faction
    "heading",  # an unknown heading
    "comment",  # after "//", or from another sender
    "signature",
    "footer",  # of another program
    "text",  # anything else
]


@dataclass(frozen=True)
class Irregularity:
    """The reason why an entry may not belong to the party."""

    message: Message
    is_excluded: bool  # the best guess


@dataclass(eq=False)
class Statement:
    line: Line
    lexemes: list[Lexeme]
    text: str
    kind: StatementKind = "text"
    zone: Literal["head", "body", "tail"] = "head"
    irregularity: Irregularity | None = None
    struck_texts: list[str] = field(default_factory=list)  # removed from `lexemes`
    may_be_model: bool = False  # a title or a signature that is next to the entries

    @property
    def kinds(self) -> set[str]:
        return get_kinds(self.lexemes)

    @property
    def max_number(self) -> int:
        return max((number for lexeme in self.lexemes for number in lexeme.numbers), default=0)

    @property
    def has_count(self) -> bool:
        """Whether it has a count in digits, such as "2x"."""
        counts = (lexeme for lexeme in self.lexemes if lexeme.kind in COUNT_KINDS)
        return any(character.isdigit() for lexeme in counts for character in lexeme.text)

    @property
    def is_sentence(self) -> bool:
        return bool(self.kinds & {"prose", "talk", "greeting", "is", "has"})

    def has_name_of(self, *kinds: str, in_full: bool = False) -> bool:
        return any(lexeme.is_name_of(*kinds, in_full=in_full) for lexeme in self.lexemes)


def find_outliers(values: dict[Statement, str]) -> set[Statement]:
    """Return the statements that lack the value that most share, as one "out" among "in" does.

    Repeated statements count once, since copies of a model have the same value for no such reason.
    """
    counts = Counter({statement.text: value for statement, value in values.items()}.values())
    for usual_value, count in counts.most_common(1):
        if 2 * count > counts.total():
            return {statement for statement, value in values.items() if value != usual_value}
    return set()
