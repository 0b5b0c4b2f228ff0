"""The parser's state between statements, and its cursor within one."""

from dataclasses import dataclass, field

from builder.lists.escaping import make_excerpt
from builder.lists.messages import make_message
from builder.lists.parsed_party import ParsedEntry, ParsedParty
from builder.lists.parsers.text.lexer import Lexeme, Lexer, Line
from builder.lists.parsers.text.phrases import merge_unparsed_words
from builder.lists.parsers.text.statement import Statement
from builder.lists.types import NoteKind
from rules.messages import Message
from rules.party import Amendment, Answer, Question

OPENING_BRACKETS, CLOSING_BRACKETS = ("(", "[", "{"), (")", "]", "}")
ATTACHING_SEPARATORS = ("+", ":", "-", "–", "—", *OPENING_BRACKETS)
ARROWS = ("->", "=>", *">→⇒⟶➡➔➜↔")
END_OF_LINE = Lexeme("edge", "")  # past either end of the line


@dataclass
class Ambiguity:
    """Text that was not parsed. Its question is built last, when all the models are known."""

    line: Line
    text: str
    previous_model: ParsedEntry | None
    undo: tuple[Amendment, ...] = ()  # removes the entries that its statement added
    is_struck: bool = False


@dataclass
class ParserState:
    party: ParsedParty
    lexer: Lexer
    labels: set[str] = field(default_factory=set)  # all that the list has
    model: ParsedEntry | None = None  # the last one
    model_line: Line | None = None
    last: ParsedEntry | None = None  # model, mount or upgrade
    section: str = ""  # the role of the current heading: pool, upgrades or summons
    is_leader_next: bool = False
    # The input of `references`.
    described: list[ParsedEntry] = field(default_factory=list)  # first listed as "X has …"
    # From "Leader: X", and whether the wording ("Leader is the X") refers to a listed model.
    declared_leaders: dict[ParsedEntry, bool] = field(default_factory=dict)
    possible_references: list[ParsedEntry] = field(default_factory=list)  # "X: Pouch", or prose
    ambiguous_names: dict[ParsedEntry, Lexeme] = field(default_factory=dict)
    # The input of `counts`.
    plurals: list[ParsedEntry] = field(default_factory=list)  # they need a count
    leading_numbers: dict[ParsedEntry, int] = field(default_factory=dict)  # counts or numbering
    trailing_numbers: dict[ParsedEntry, int] = field(default_factory=dict)  # counts or costs
    large_numbers: dict[ParsedEntry, int] = field(default_factory=dict)  # as in "11 Goblins"
    # The input of `ambiguities`.
    ambiguities: list[Ambiguity] = field(default_factory=list)
    remarks: list[tuple[Statement, ParsedEntry | None]] = field(default_factory=list)
    faction_line: Line | None = None  # the last one
    headings: list[Statement] = field(default_factory=list)  # unknown ones
    irregular_entries: dict[Statement, tuple[Amendment, ...]] = field(default_factory=dict)  # undo

    def is_child_line(self, line: Line) -> bool:
        """Return whether the indent or bullet of `line` puts it under the last model."""
        return self.model_line is not None and line.is_child_of(self.model_line)

    def add_ambiguity(self, line: Line, text: str | None = None) -> None:
        self.ambiguities.append(Ambiguity(line, line.text if text is None else text, self.model))

    def add_remark(self, statement: Statement) -> None:
        self.remarks.append((statement, self.model))

    def add_note(self, kind: NoteKind, message: Message, line: Line) -> None:
        self.party.add_note(kind, message, line.number)

    def add_skipped_note(self, code: str, text: str, line: Line) -> None:
        self.add_note("skipped", make_message(code, text=make_excerpt(text)), line)

    def add_question(
        self, line: Line, message: Message, *answers: Answer, leave_out: tuple[Amendment, ...] = ()
    ) -> Question:
        return self.party.add_question(
            line.number, line.text, message, *answers, leave_out=leave_out
        )


class Cursor:
    """The position in an entry statement, and what the statement has added so far."""

    def __init__(self, statement: Statement, state: ParserState) -> None:
        self.statement, self.line, self.state = statement, statement.line, state
        self.lexemes = merge_unparsed_words(statement.lexemes, self.line.text)
        self.kinds, self.has_upgrade = statement.kinds, statement.has_name_of("upgrade")
        self.party, self.catalogue = state.party, state.party.catalogue
        self.index = 0
        self.models: list[ParsedEntry] = []
        self.upgrades: list[ParsedEntry] = []
        self.last: ParsedEntry | None = None
        self.referenced: list[ParsedEntry] = []  # the earlier models that it refers to
        self.unparsed: list[Lexeme] = []
        # These apply to the next entry.
        self.pending: list[Lexeme] = []  # numbers and a nickname
        self.copy_range: range | None = None  # the copies meant by "one with …"
        self.each: Lexeme | None = None
        self.riding = self.attached = self.pool = self.placed = False
        self.linked = False  # it has given upgrades to a model that is named after them
        self.may_equip_leader = False  # its upgrades may be those of the Leader, further up
        self.paired = False  # "A and B with …" may equip one or both
        self.brackets: list[bool] = []  # the value of `attached` before each open bracket

    def peek_lexeme(self, offset: int) -> Lexeme:
        index = self.index + offset
        return self.lexemes[index] if 0 <= index < len(self.lexemes) else END_OF_LINE

    @property
    def model(self) -> ParsedEntry | None:
        """The model that the statement describes."""
        is_attached = not self.line.has_gap or self.state.is_child_line(self.line)
        return self.state.model if self.models or self.referenced or is_attached else None

    def is_mount(self, id_: str) -> bool:
        return id_ in self.catalogue.profiles and self.catalogue.profiles[id_].kind == "mount"
