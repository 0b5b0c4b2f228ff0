"""Run the stages of the parser for typed lists. The package's docstring describes them."""

from collections.abc import Iterable
from dataclasses import replace

from django.utils.translation import gettext_lazy

from builder.lists.escaping import unquote_text
from builder.lists.exceptions import ParseError
from builder.lists.formats.document import GetCatalogue
from builder.lists.guesses import apply_best_guesses
from builder.lists.parsed_party import NOT_A_LIST_MESSAGE, ParsedEntry, ParsedParty
from builder.lists.parsers.text.ambiguities import add_questions
from builder.lists.parsers.text.chat import find_list_sender
from builder.lists.parsers.text.lexer import Lexer, Line, make_lines, parse_label
from builder.lists.parsers.text.resolution.state import ParserState
from builder.lists.parsers.text.resolution.statements import resolve_statements
from builder.lists.parsers.text.splitting import iter_statements
from builder.lists.parsers.text.statement import Statement
from builder.lists.parsers.text.structure import analyze_structure
from rules import Catalogue, Party


def parse_lines(
    numbered_lines: Iterable[tuple[int, str]], get_catalogue: GetCatalogue, header_line: int = 0
) -> ParsedParty:
    """Parse `numbered_lines`, the (line number, text) pairs of one list.

    `header_line` is the number of a table's header row, above which all lines are the list's head.
    Raise `MultipleListsError` for a chat with several players' lists, and `ParseError` if the text
    is no list or exceeds a limit.
    """
    lines = make_lines(numbered_lines)
    party = ParsedParty(_get_declared_catalogue(lines, get_catalogue))
    labels = {parse_label(line.text)[0] for line in lines}
    lexer = Lexer(party.catalogue, is_export={"edition", "checksum"} <= labels)
    party.is_handwritten = "edition" not in labels
    party.lines = {line.number: line.text for line in lines}
    for line in lines:
        lexer.scan_line(line)
    party.sender = find_list_sender(lines, lexer)
    statements = list(iter_statements(lines, party.sender, lexer))
    analyze_structure(statements, lexer.names, header_line)
    state = ParserState(party, lexer, labels)
    resolve_statements(statements, state)
    add_questions(state)
    party.is_standalone = bool(party.checksum) or any(
        statement.kind == "entry"
        and statement.has_name_of("profile")
        and (party.faction or not statement.is_sentence)
        for statement in statements
    )
    if not party.is_recognised:
        raise ParseError(NOT_A_LIST_MESSAGE, code="not-a-list", edition=party.catalogue.edition.id)
    return party


def add_remark_questions(party: Party, texts: Iterable[str], catalogue: Catalogue) -> Party:
    """Return `party`, from a link or a file, with questions on the `texts` that may alter it."""
    parsed_party = ParsedParty(catalogue, faction=party.faction, size=party.size)
    for model in party.models:
        upgrades = [ParsedEntry(purchase.upgrade) for purchase in model.upgrades]
        mount = ParsedEntry(model.mount) if model.mount else None
        entry = parsed_party.add_model(ParsedEntry(model.profile, mount=mount, upgrades=upgrades))
        entry.leader = model.leader
        entry.tag = model.tag or f"+{entry.tag}"  # its own questions may refer to it already
    state = ParserState(parsed_party, Lexer(catalogue))
    for line in make_lines(enumerate(texts, 1)):
        state.add_remark(Statement(line, state.lexer.scan(line.text), line.text, "comment", "tail"))
    add_questions(state)
    if not parsed_party.questions:
        return party
    pairs = zip(party.models, parsed_party.models, strict=True)
    models = tuple(replace(model, tag=entry.tag) for model, entry in pairs)
    return apply_best_guesses(replace(party, models=models), parsed_party)


def _get_declared_catalogue(lines: list[Line], get_catalogue: GetCatalogue) -> Catalogue:
    labels = ((line, *parse_label(line.text)) for line in lines)
    editions = ((line, value) for line, label, value in labels if label == "edition" and value)
    line, edition = next(editions, (None, ""))
    try:
        return get_catalogue(unquote_text(edition) if line else None)
    except LookupError as error:
        if line is None:
            raise ParseError("%(cause)s", code="unknown-edition", cause=error) from None
        message = gettext_lazy("Line %(line)s: %(cause)s")
        raise ParseError(message, code="unknown-edition", line=line.number, cause=error) from None
