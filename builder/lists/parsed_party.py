"""The mutable party that parsers build, with the source line of each entry."""

from dataclasses import dataclass, field
from typing import Any, Literal

from django.utils.translation import gettext_lazy as _

from builder.lists.escaping import make_excerpt, quote_excerpt, replace_unprintable
from builder.lists.exceptions import ParseError
from builder.lists.limits import MAX_MODELS, MAX_NAME, MAX_UPGRADES
from builder.lists.matching import NamedRecord, NameKind, get_name_index, make_name_key
from builder.lists.messages import make_message
from builder.lists.types import NoteKind, ParseNote
from rules import Catalogue, Model, Party, Purchase
from rules.amendments import apply_amendment
from rules.messages import Message, make_name_list
from rules.party import Amendment, Answer, PartyKind, PlayFormat, Question, SetGame
from rules.records import Profile, Upgrade

MAX_PARSE_NOTES = 300
# The last three have no label, and are named after their position in the list.
DeclaredValueKind = Literal["size", "total", "subtotal", "left", "models", "head", "title", "foot"]


@dataclass(frozen=True)
class DeclaredValue:
    """A number that the list declares about itself, such as its total or Game Size."""

    kind: DeclaredValueKind
    number: int
    line: int


@dataclass(eq=False)
class ParsedEntry:
    """One item of a list, such as "2x Flameshaper": a model, mount or upgrade, with its count."""

    id: str
    line: int | None = None
    count: int | None = None  # None if the list gives no count
    costs: list[int] = field(default_factory=list)  # as declared in the list
    has_printed_costs: bool = False  # `costs` are the card's, before any discount
    choices: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)
    # For an upgrade or mount on only some copies of a model: the first index and the count.
    first_bearer_index: int | None = None
    bearer_count: int = 0
    # Only a model has these.
    tag: str = ""  # the identifier that answers refer to
    leader: bool = False
    nickname: str = ""
    on_foot: bool = False
    mount: "ParsedEntry | None" = None
    upgrades: list["ParsedEntry"] = field(default_factory=list)

    @property
    def copy_count(self) -> int:
        return 1 if self.count is None else self.count

    @property
    def is_model(self) -> bool:
        return bool(self.tag)

    def expand_copies(self) -> list["ModelCopy"]:
        """Return a `ModelCopy` for each copy of this model, with its mount and upgrades.

        An upgrade or mount that has its own count is distributed among the copies. One without a
        count is given to every copy. Only the first copy can be the Leader.
        """
        copies = [
            ModelCopy(self, self.leader and index == 0, None, [])
            for index in range(self.copy_count)
        ]
        next_index = 0
        for part in [*self.upgrades, *filter(None, [self.mount])] if copies else ():
            count = len(copies) if part.count is None else min(part.count, MAX_UPGRADES + 1)
            if part.first_bearer_index is not None:
                indexes = [
                    part.first_bearer_index + index % part.bearer_count for index in range(count)
                ]
            elif part is self.mount:
                indexes = list(range(count))
            else:
                indexes, next_index = (
                    list(range(next_index, next_index + count)),
                    next_index + count,
                )
            for model_copy in (copies[index % len(copies)] for index in indexes):
                if part is self.mount:
                    model_copy.mount = part
                else:
                    model_copy.upgrades.append(part)
        return copies

    def as_purchase(self) -> Purchase:
        return Purchase(self.id, tuple(self.choices), tuple(self.extra.items()))


@dataclass
class ModelCopy:
    """One copy of the model `entry`, with the mount and upgrade entries that this copy gets."""

    entry: ParsedEntry
    leader: bool
    mount: ParsedEntry | None
    upgrades: list[ParsedEntry]

    def as_model(self) -> Model:
        entry = self.entry
        return Model(
            entry.id,
            self.mount.id if self.mount else None,
            self.leader,
            entry.nickname,
            tuple(entry.choices),
            tuple(upgrade.as_purchase() for upgrade in self.upgrades),
            tuple(entry.extra.items()),
            tag=entry.tag,
        )


@dataclass
class ParsedParty:
    catalogue: Catalogue
    name: str = ""
    player: str = ""
    sender: str = ""
    remarks: list[str] = field(default_factory=list)
    faction: str | None = None
    hinted_factions: set[str] = field(default_factory=set)  # factions that a title mentions
    play: PlayFormat | None = None
    kind: PartyKind | None = None
    roster_title_line: int | None = None  # the line of a title that says "roster"
    size: int | None = None
    declared_values: list[DeclaredValue] = field(default_factory=list)
    # The line number of each title, and whether it may be a translated faction name.
    titles: list[tuple[int, bool]] = field(default_factory=list)
    lines: dict[int, str] = field(default_factory=dict)  # as typed, for questions to quote
    checksum: tuple[str, int] | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    models: list[ParsedEntry] = field(default_factory=list)
    pool: list[ParsedEntry] = field(default_factory=list)
    notes: list[ParseNote] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    # a declared total may answer these
    count_questions: list[Question] = field(default_factory=list)
    # these do not apply to a roster
    bearer_questions: list[Question] = field(default_factory=list)
    is_recognised: bool = False  # the input certainly refers to this game
    is_handwritten: bool = False  # no program wrote it, so it may omit a choice that was made
    is_standalone: bool = False  # it is a list in itself, rather than remarks about another
    _upgrade_count: int = 0

    def add_note(
        self, kind: NoteKind, message: Message, line: int | None, *candidates: str
    ) -> None:
        if len(self.notes) >= MAX_PARSE_NOTES + MAX_MODELS + MAX_UPGRADES:
            raise ParseError(
                _("Line %(line)s: too much of this is not a list. Give the list alone."),
                code="too-many-notes",
                line=line or 1,
            )
        self.notes.append(ParseNote(kind, message, line, candidates))

    def add_question(
        self,
        line: int | None,
        text: str,
        message: Message,
        *answers: Answer,
        leave_out: tuple[Amendment, ...] = (),
        is_left_out: bool = False,
        may_lack_models: bool = False,
    ) -> Question:
        """Create a question about the list's `text`, append it to `self.questions` and return it.

        `message` is what the user is asked, and `line` is the line number of `text`. The user
        chooses from `answers` and "Leave it out", which applies the amendments `leave_out`. The
        first answer is the best guess. "Leave it out" is first if `is_left_out`, and else last.

        Set `may_lack_models` if the parser may have missed models. Such a question is not dropped
        when an event or a judge sets the Game Size or another setting that it asks about.
        """
        omission = Answer(make_message("leave-out"), leave_out)
        answers = (omission, *answers) if is_left_out else (*answers, omission)
        question = Question(line, text, message, answers, may_lack_models=may_lack_models)
        self.questions.append(question)
        return question

    def add_line_question(
        self,
        line: int | None,
        message: Message,
        *answers: Answer,
        leave_out: tuple[Amendment, ...] = (),
        by_total: bool = False,
        may_lack_models: bool = False,
    ) -> Question:
        """Return the result of `add_question` for the full text of the line numbered `line`.

        If `by_total` is set, the question is also appended to `self.count_questions`. It is then
        answered automatically if exactly one of `answers` gives the total cost that the list
        declares.
        """
        text = self.lines.get(line or 0, "")
        question = self.add_question(
            line, text, message, *answers, leave_out=leave_out, may_lack_models=may_lack_models
        )
        if by_total:
            self.count_questions.append(question)
        return question

    def take_questions(self, party: Party) -> list[Question]:
        """Empty `self.questions`, and return those that are not redundant for `party`.

        A question is redundant if every amendment of its answers sets a game setting, such as the
        Game Size, to the value that `party` already has. One with no amendments, or with
        `may_lack_models` set, is kept. If `party` is a roster, `self.bearer_questions`, which ask
        which model has an upgrade, are omitted too.
        """

        def is_relevant(question: Question) -> bool:
            if party.kind == "roster" and question in self.bearer_questions:
                return False
            changes = [change for answer in question.answers for change in answer.amendments]
            no_op_flags = (
                isinstance(c, SetGame) and apply_amendment(party, c) == party for c in changes
            )
            return question.may_lack_models or not changes or not all(no_op_flags)

        questions, self.questions = self.questions, []
        return list(filter(is_relevant, questions))

    def get_entry_name(self, entry: ParsedEntry) -> str:
        record = self.get_record(entry)
        return record.name if record else quote_excerpt(entry.id)

    def list_entries_with_profile(self, profile: str) -> list[ParsedEntry]:
        return [entry for entry in self.models if entry.id == profile]

    def add_model(self, entry: ParsedEntry) -> ParsedEntry:
        entry.tag = str(len(self.models) + 1)
        self.models.append(entry)
        self.enforce_limit(len(self.models), MAX_MODELS, "models", entry.line)
        return entry

    def add_upgrade(self, entry: ParsedEntry, bearer: ParsedEntry | None) -> ParsedEntry:
        (bearer.upgrades if bearer else self.pool).append(entry)
        self._upgrade_count += 1
        self.enforce_limit(self._upgrade_count, MAX_UPGRADES, "upgrades", entry.line)
        return entry

    def enforce_limit(
        self,
        count: int,
        limit: int,
        subject: Literal["models", "upgrades", "totals"],
        line: int | None,
    ) -> None:
        if count <= limit:
            return
        if not self.is_recognised:
            edition = self.catalogue.edition.id
            raise ParseError(NOT_A_LIST_MESSAGE, code="not-a-list", edition=edition)
        messages = _LIMIT_MESSAGES_WITH_LINE if line else _LIMIT_MESSAGES
        raise ParseError(messages[subject], code=f"too-many-{subject}", limit=limit, line=line)

    def accept_match(
        self, record: NamedRecord, text: str, line: int | None, *, is_inexact: bool
    ) -> str:
        self.is_recognised = True
        if is_inexact:
            self.add_note(
                "loose",
                make_message("inexact-name", text=make_excerpt(text), name=record.name),
                line,
            )
        return record.id

    def add_unknown_name(
        self, kind: NameKind, text: str, line: int | None, *, is_ambiguous: bool = False
    ) -> str:
        """Add a note that `text` matches no single record of `kind`, and return a placeholder id.

        The note suggests similar names. The id is `text` itself, sanitized and never in the
        catalogue, so validation reports it. If `text` names a record that was removed from the
        edition, that record's id is returned. In that case, or if `is_ambiguous` (`text` fits
        several names), this also sets `is_recognised`, which marks the input as a list of this
        game.
        """
        names = get_name_index(self.catalogue)
        if (
            removed_record := names.find_removed(make_name_key(text[:80]))
        ) and removed_record.kind == kind:
            edition = self.catalogue.edition.id
            self.add_note(
                "unknown",
                make_message("removed-record", name=removed_record.name, edition=edition),
                line,
            )
            self.is_recognised = True
            return removed_record.id
        candidates = names.list_candidates(text, (kind,))
        code = "ambiguous-name" if is_ambiguous else f"unknown-{kind}"
        message = make_message(code, text=make_excerpt(text))
        if candidates:
            candidate_names = make_name_list(candidate.name for candidate in candidates)
            message = make_message("did-you-mean", reason=message, names=candidate_names)
        self.add_note("unknown", message, line, *(candidate.id for candidate in candidates))
        self.is_recognised |= is_ambiguous
        placeholder_id = " ".join(replace_unprintable(text[:MAX_NAME]).split())
        while placeholder_id in getattr(self.catalogue, f"{kind}s") or not placeholder_id:
            placeholder_id += "?"
        return placeholder_id

    def get_record(self, entry: ParsedEntry | None) -> Profile | Upgrade | None:
        if entry is None:
            return None
        return self.catalogue.profiles.get(entry.id) or self.catalogue.upgrades.get(entry.id)

    def find_available_rider(self, mount: str) -> ParsedEntry | None:
        """Return the first model whose profile rides the mount with the id `mount`, or None.

        Models that already have a mount, or that the list declares to be on foot, are skipped.
        """
        for entry in self.models:
            profile = self.catalogue.profiles.get(entry.id)
            if profile and profile.mount == mount and entry.mount is None and not entry.on_foot:
                return entry
        return None


NOT_A_LIST_MESSAGE = _("This does not look like a list: it names no model of edition %(edition)s.")
_LIMIT_MESSAGES = {
    "models": _("The list has more than the limit of %(limit)s models."),
    "upgrades": _("The list has more than the limit of %(limit)s upgrades."),
    "totals": _("The list has more than the limit of %(limit)s totals."),
}
_LIMIT_MESSAGES_WITH_LINE = {
    "models": _("Line %(line)s: the list has more than the limit of %(limit)s models."),
    "upgrades": _("Line %(line)s: the list has more than the limit of %(limit)s upgrades."),
    "totals": _("Line %(line)s: the list has more than the limit of %(limit)s totals."),
}
