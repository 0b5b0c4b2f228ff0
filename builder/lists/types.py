"""Types that all list parsers share: formats, defaults, notes and results."""

from dataclasses import dataclass, field
from typing import Literal

from builder.lists.messages import make_message
from rules import Party
from rules.constraints import PartyConstraints
from rules.messages import MessageContent
from rules.party import PartyKind, PlayFormat

ListFormat = Literal[
    "json",
    "code",
    "link",
    "text",
    "csv",
    "xlsx",
    "ods",
    "xls",
    "xlsb",
    "picture",
    "pdf",
    "docx",
    "odt",
    "rtf",
    "html",
    "email",
    "guild-hall",
    "oni-quest-advisor",
    "calad-guild",
]
# "unknown" and "missing" need an answer. The others report what the parser did.
NoteKind = Literal["unknown", "missing", "loose", "assumed", "differs", "skipped"]

ZIP_SIGNATURE, OLE_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
WORKBOOK_SIGNATURES = (ZIP_SIGNATURE, OLE_SIGNATURE)


@dataclass(frozen=True, slots=True)
class ParseNote:
    """A report of something that the parser assumed, skipped or could not identify."""

    kind: NoteKind
    content: MessageContent
    line: int | None = None  # 1-based, in the original text
    candidates: tuple[str, ...] = ()  # ids
    # the field whose later value makes the note obsolete
    topic: Literal["", "faction", "size", "leader"] = ""

    @property
    def message(self) -> str:
        return str(self.content)

    @property
    def content_with_line(self) -> MessageContent:
        if not self.line:
            return self.content
        return make_message("on-line", line=self.line, message=self.content)

    def __str__(self) -> str:
        return str(self.content_with_line)


@dataclass(frozen=True, slots=True)
class ParseResult:
    party: Party
    format: ListFormat
    notes: tuple[ParseNote, ...] = ()
    original: str = ""  # the text that the notes' line numbers refer to
    sender: str = ""  # from a chat, an e-mail or a signature; it only suggests the player
    is_from_qr_code: bool = False
    # The picture or PDF that held the list, if that was inside an e-mail or a document.
    embedded_file: bytes = field(default=b"", repr=False)


@dataclass(frozen=True)
class PlayerList:
    """One of several lists in a file."""

    location: str  # in the source file
    content: bytes = b""  # a standalone file
    error: MessageContent = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class ParseDefaults:
    """Game settings, from an event or a judge, for a list that does not declare its own.

    A field that is None has no default, so the parser infers it. The parser asks no question about
    a field that is set.
    """

    size: int | None = None
    play: PlayFormat | None = None
    kind: PartyKind | None = None
    faction: str | None = None  # the roster's

    @classmethod
    def from_constraints(cls, constraints: PartyConstraints) -> "ParseDefaults":
        return cls(
            size=constraints.size,
            play=constraints.play,
            kind=constraints.kind,
            faction=constraints.default_faction,
        )


NO_PARSE_DEFAULTS = ParseDefaults()
