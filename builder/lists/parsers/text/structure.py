"""Divide a list's statements into a head, a body and a tail, and find the irregular entries.

The body runs from the first entry to the last. It is regular if its entries have the same shape.
These functions judge by position and shape, so that an unknown word needs no meaning.
"""

import re
import unicodedata
from collections import Counter
from itertools import pairwise, takewhile, zip_longest

from builder.lists.limits import MAX_COPIES, MIN_PARTY_COST
from builder.lists.matching import NameIndex, make_name_key
from builder.lists.messages import make_message
from builder.lists.parsers.text.annotations import parse_annotations
from builder.lists.parsers.text.lexer import ENTRY_KINDS, UNPARSED_KINDS
from builder.lists.parsers.text.phrases import group_phrases, resembles_name, starts_as_remark
from builder.lists.parsers.text.statement import Irregularity, Statement, find_outliers

_EMOJI, _BOLD = "emoji", "**"
_BULLET_VARIANTS = str.maketrans(
    dict.fromkeys("–—−", "-")
    | dict.fromkeys("☐⬜", "[ ]")
    | dict.fromkeys("☑✅✔✓", "[x]")
    | {"\ufe0f": ""}
)
_MINUS_BULLETS = ("-", "[ ]")
_HEADING_KINDS = {"job", "title", "models", "sep", "filler", "and", "prose"}
_MIN_ENTRY_SIMILARITY = 68  # percent
_MAX_SIGNATURE_WORDS = 3
_SIGNATURE_DASH = re.compile(r"[-–—~]")


def analyze_structure(statements: list[Statement], names: NameIndex, header_line: int) -> None:
    """Set the `zone`, the final `kind` and the `irregularity` of each of `statements`.

    `header_line` is the line number of a table's header, above which all is head, or 0.
    """
    head_length = _measure_head(statements, header_line)
    for statement in statements[:head_length]:
        _classify_head_statement(statement)
    rest = statements[head_length:]
    for statement in rest:
        if _is_faction_used_as_model(statement, names, is_first=statement is statements[0]):
            statement.kind = "entry"
    indexes = [index for index, statement in enumerate(rest) if statement.kind == "entry"]
    entries = [rest[index] for index in indexes]
    parse_annotations(entries, names)
    layout = _Layout(entries, names)
    start, end = (indexes[0], indexes[-1] + 1) if indexes else (0, 0)
    start = layout.extend_upwards(rest, start, is_below_faction=head_length > 0)
    end = layout.extend_downwards(rest, end)
    for statement, following in zip_longest(rest[start:end], rest[start + 1 : end]):
        layout.classify_body_statement(statement, following)
    _classify_tail(rest[end:], layout)
    _mark_possible_titles(rest[start:end], layout, is_below_faction=head_length > 0)
    _mark_irregular_positions(rest[start:end])
    _mark_irregular_shapes([s for s in rest[start:end] if s.kind == "entry"])


def _measure_head(statements: list[Statement], header_line: int) -> int:
    """Return the number of statements through the faction's, unless most entries are above it."""
    if header_line:
        return sum(statement.line.number < header_line for statement in statements)
    indexes = [index for index, s in enumerate(statements) if _declares_faction(s)]
    index = min(indexes, key=lambda i: statements[i].kind == "text", default=-1)
    is_entry = [statement.kind == "entry" for statement in statements]
    if indexes and sum(is_entry[:index]) >= max(1, sum(is_entry[index:])):
        index = indexes[0] if not any(is_entry[: indexes[0]]) else -1
    return index + 1


def _declares_faction(statement: Statement) -> bool:
    if statement.kind == "label":
        return statement.line.label == "faction"
    has_faction = statement.has_name_of("faction") or "guildsworn" in statement.kinds
    return has_faction and statement.kind in ("keywords", "text") and not statement.has_count


def _classify_head_statement(statement: Statement) -> None:
    """A name in the head is the Leader, part of a title, or an irregular entry."""
    if statement.kind != "entry" or statement.irregularity:
        return
    if "leader" in statement.kinds or "literal" in statement.kinds:
        return
    is_partial = not statement.has_name_of(*ENTRY_KINDS, in_full=True) and not statement.max_number
    is_band_name = is_partial and (_is_title(statement) or statement.lexemes[-1].text[-1] in "sS")
    if statement.kinds & UNPARSED_KINDS or is_band_name:  # "The Scholars"
        statement.kind = "text"
    else:
        is_title = not (statement.line.bullet or statement.max_number or statement.is_sentence)
        statement.irregularity = Irregularity(make_message("entry-in-head"), is_excluded=is_title)


def _is_faction_used_as_model(statement: Statement, names: NameIndex, *, is_first: bool) -> bool:
    """Return whether `statement` is like "2x Goblins", or like "Oni 24" among the entries."""
    words = [x for x in statement.lexemes if x.kind != "sep" and not x.numbers]
    if len(words) != 1 or not words[0].is_name_of("faction") or statement.line.is_heading:
        return False
    if statement.kind != "keywords" or statement.max_number >= MIN_PARTY_COST:
        return False
    key = make_name_key(words[0].text).removesuffix("s")
    return key in names.by_partial_name and (not is_first or statement.has_count)


class _Layout:
    """The shape that the entries share, with which a line of unknown words is compared."""

    def __init__(self, entries: list[Statement], names: NameIndex) -> None:
        models = [entry for entry in entries if entry.has_name_of("profile")] or entries
        shapes = [_get_shape(model) for model in models] or [set()]
        self.names = names
        self.required_features = set.intersection(*shapes)
        self.allowed_features = set.union(*shapes) | {"number"}
        self.is_spaced = len(models) > 1 and all(model.line.has_gap for model in models[1:])
        self.is_lowercase = all(model.text.islower() for model in models)

    def has_entry_shape(self, statement: Statement) -> bool:
        return self.required_features <= _get_shape(statement) <= self.allowed_features

    def may_be_name(self, statement: Statement) -> bool:
        """Return whether `statement` starts with words that could be an unknown name."""
        if statement.kind != "text" or statement.line.is_heading:
            return False
        first_words = next(
            (
                p
                for p in group_phrases(statement.lexemes)
                if {"unknown", "name"} & {x.kind for x in p}
            ),
            [],
        )
        kinds = {lexeme.kind for lexeme in first_words}
        is_title = kinds & {"title", "starter", "event", "realm", "size"}
        return bool(kinds) and not is_title and not starts_as_remark(statement.lexemes)

    def is_cased_as_name(self, statement: Statement) -> bool:
        """Return whether the first unknown words of `statement` are capitalized like names."""
        words = takewhile(lambda lexeme: lexeme.kind != "sep", statement.lexemes)
        is_capitalized = not any(x.text[0].islower() for x in words if x.kind == "unknown")
        return is_capitalized or self.is_lowercase or self.has_entry_details(statement)

    def has_entry_details(self, statement: Statement) -> bool:
        """Return whether `statement` has a count, a model's cost, a Leader mark or the bullet."""
        has_bullet = bool(statement.line.bullet) and self.has_entry_shape(statement)
        has_number = 0 < statement.max_number < MIN_PARTY_COST and not statement.is_sentence
        return has_bullet or has_number or statement.has_count or "leader" in statement.kinds

    def extend_upwards(
        self, statements: list[Statement], start: int, *, is_below_faction: bool
    ) -> int:
        """Return the body's start, after moving it over the lines that may be unknown models."""
        for index in reversed(range(start)):
            statement, below = statements[index], statements[index + 1]
            if not self.may_be_name(statement):
                continue
            is_adjacent = index + 1 == start and (self.is_spaced or not below.line.has_gap)
            is_similar = resembles_name(
                statement.lexemes, statement.line.text, self.names, _MIN_ENTRY_SIMILARITY
            )
            has_shape = self.has_entry_shape(statement)
            is_title = statement.max_number >= MIN_PARTY_COST or statement.kinds & {"date", "event"}
            if is_title or statement.line.number == below.line.number:
                start = index if is_below_faction and has_shape and is_adjacent else start
            elif self.has_entry_details(statement) or (is_adjacent and (has_shape or is_similar)):
                statement.kind, start = "entry", index
            elif is_below_faction and has_shape and not _is_title(statement):
                start = index
            elif (is_below_faction or is_adjacent) and self.is_cased_as_name(statement):
                statement.may_be_model = not _is_title(statement)
        return start

    def extend_downwards(self, statements: list[Statement], end: int) -> int:
        """Return the body's end: before the sign-off, or before text that is set apart."""
        is_adjacent = True
        for index in range(end, len(statements)):
            statement = statements[index]
            may_be_name = self.may_be_name(statement)
            if _is_sign_off(statement) and not (may_be_name and is_adjacent):
                break
            is_adjacent &= not statement.line.has_gap or (self.is_spaced and may_be_name)
            if statement.kind == "keywords" and not statement.kinds & {"total", "share"}:
                is_adjacent |= statement.line.is_heading or not statement.max_number
            if may_be_name and (self.has_entry_details(statement) or statement.line.indent):
                is_adjacent = True
            if is_adjacent and (may_be_name or not statement.is_sentence):
                end = index + 1
        return end

    def classify_body_statement(self, statement: Statement, following: Statement | None) -> None:
        statement.zone, line = "body", statement.line
        is_above_entry = following is not None and following.kind == "entry"
        if statement.kind == "comment":
            is_heading = is_above_entry and line.has_gap and line.text.startswith("//")
            statement.kind = "heading" if is_heading else "comment"
            return
        if statement.kind == "keywords":
            is_round = statement.lexemes[0].kind == "date" and statement.text[0].isalpha()
            statement.kind = "heading" if is_above_entry and is_round else "keywords"
        if statement.kind != "text":
            return
        may_be_name = self.may_be_name(statement) and self.is_cased_as_name(statement)
        is_set_apart = line.has_gap and not (may_be_name and self.has_entry_shape(statement))
        is_short = (
            "unknown" not in statement.kinds
            and len(statement.lexemes) <= 2
            and not (may_be_name or line.bullet)
            and "ditto" not in statement.kinds
        )
        if statement.kinds & {"job", "title"} and statement.kinds <= _HEADING_KINDS:
            statement.kind = "keywords"
        elif (statement.has_name_of(*ENTRY_KINDS) or _is_sign_off(statement)) and not may_be_name:
            return
        elif is_above_entry and (line.is_heading or is_set_apart or is_short):
            statement.kind = "heading"
        elif (
            may_be_name and statement.max_number < MIN_PARTY_COST and "date" not in statement.kinds
        ):
            statement.kind = "entry"


def _get_shape(statement: Statement) -> set[str]:
    features = {
        _get_bullet(statement): True,
        "number": bool(statement.max_number),
        "emphasis": statement.line.text[0] in '*_=#"“',
        "uppercase": statement.text.isupper(),
    }
    return {feature for feature, is_present in features.items() if feature and is_present}


def _get_bullet(statement: Statement) -> str:
    bullet = statement.line.bullet.lower().translate(_BULLET_VARIANTS)
    return re.sub(r"^[*_]{0,2}\W?(?:\d+|[a-k])\W?$", "1.", bullet)


def _is_title(statement: Statement) -> bool:
    """Return whether `statement` has an article or a possessive, which no model's name has."""
    return statement.lexemes[0].kind == "filler" or bool(re.search(r"['’]s\b", statement.text))


def _is_sign_off(statement: Statement) -> bool:
    return statement.kind == "text" and "greeting" in statement.kinds


def _classify_tail(statements: list[Statement], layout: _Layout) -> None:
    """Decide whether each possible name in the tail is a signature or may be an unknown model."""
    sign_off: Statement | None = None
    is_set_apart = False
    for statement in statements:
        statement.zone = "tail"
        is_set_apart |= statement.line.has_gap
        words = re.findall(r"[^\W\d_]+", statement.text)
        is_capitalized = all(word[0].isupper() for word in words)
        is_name = layout.may_be_name(statement) and len(words) <= _MAX_SIGNATURE_WORDS
        is_name &= (is_capitalized or layout.is_lowercase) and statement.text[-1:] not in "!?"
        if is_name and not layout.has_entry_details(statement):
            is_signed = sign_off and (is_set_apart or not sign_off.text.endswith(("!", ".")))
            is_dashed = _SIGNATURE_DASH.match(statement.line.opening + statement.text)
            if is_signed or is_dashed or len(words) == 1 or not layout.has_entry_shape(statement):
                statement.kind = "signature"
                statement.may_be_model = not sign_off and not (is_dashed and len(words) == 1)
            else:
                statement.zone = "body"
        elif is_name:
            statement.zone = "body"
        if _is_sign_off(statement):
            sign_off = statement


def _mark_possible_titles(
    body: list[Statement], layout: _Layout, *, is_below_faction: bool
) -> None:
    """Mark the unknown names that open the body, whose best guess is a title or a player's name.

    Between the faction and an entry, a name is a model unless a blank line sets it apart.
    """
    for statement, below in pairwise(body):
        is_known = statement.kinds & {"name", "literal"} or statement.irregularity
        if is_known or layout.has_entry_details(statement):
            return
        is_set_apart = not is_below_faction or (below.line.has_gap and not layout.is_spaced)
        is_similar = resembles_name(statement.lexemes, statement.line.text, layout.names)
        if statement.kind == "entry" and is_set_apart and not is_similar:
            statement.irregularity = Irregularity(make_message("entry-in-head"), is_excluded=True)


def _mark_irregular_positions(body: list[Statement]) -> None:
    """Mark the entries after the sign-off, below a ruled line, or in a sentence below a column."""
    entries = [statement for statement in body if statement.kind == "entry"]
    is_prose = bool(entries) and (entries[0].is_sentence or entries[0].text.endswith("."))
    is_prose |= bool(entries) and entries[0].line.text != entries[0].text
    is_all_ruled = len(entries) > 2 and all(entry.line.has_rule for entry in entries[1:])
    is_signed_off = is_ruled_off = False
    model_count = 0
    for statement in body:
        is_signed_off |= model_count > 0 and _is_sign_off(statement)
        if statement.kind == "keywords":
            is_ruled_off = False  # a known heading explains the rule
        elif statement.line.has_rule and model_count and not is_all_ruled:
            is_ruled_off = True
        if statement.kind != "entry" or statement.irregularity:
            continue
        if is_signed_off:
            is_signature = not statement.has_name_of(*ENTRY_KINDS, in_full=True)
            is_signature &= len(statement.lexemes) == 1
            statement.irregularity = Irregularity(make_message("entry-in-tail"), is_signature)
        elif is_ruled_off:
            statement.irregularity = Irregularity(make_message("entry-below-rule"), model_count > 1)
        elif not is_prose and statement.kinds & {"prose", "addition"}:
            statement.irregularity = Irregularity(make_message("entry-in-remark"), False)
        model_count += statement.has_name_of("profile")


def _mark_irregular_shapes(entries: list[Statement]) -> None:
    """Mark each entry that has a bullet, a symbol or brackets that its neighbours lack."""
    entries = [entry for entry in entries if not entry.irregularity]
    lines = [entry for entry in entries if entry.line.text.strip() == entry.text.strip()]
    marks = {entry: _list_marks(entry) for entry in lines}
    models = [entry for entry in lines if _has_model(entry)]
    mark_counts = Counter(mark for model in models for mark in marks[model])
    odd_bullets = _find_odd_bullets(models)
    odd_emojis = find_outliers({m: marks[m][_EMOJI] for m in models if _EMOJI in marks[m]})
    for entry in lines:
        is_model = _has_model(entry)
        for mark in marks[entry]:
            is_decoration = mark in (_EMOJI, _BOLD)
            min_count = len(models) / 2 if is_decoration else len(models)
            may_mark_leader = "leader" in entry.kinds and mark not in ("#", ">")
            is_usual_for_upgrade = not is_model and (is_decoration or mark in ("(", ">"))
            is_rare = mark_counts[mark] < min_count or (mark == _EMOJI and entry in odd_emojis)
            if is_rare and not (may_mark_leader or is_usual_for_upgrade):
                is_excluded = not is_decoration and mark != "/"
                entry.irregularity = _make_mark_irregularity(marks[entry][mark], is_excluded)
        if entry in odd_bullets:
            is_excluded = _get_bullet(entry).endswith(_MINUS_BULLETS)
            entry.irregularity = _make_mark_irregularity(entry.line.bullet, is_excluded)


def _has_model(entry: Statement) -> bool:
    """Return whether `entry` names a profile by more than a choice, such as an element."""
    return any(lexeme.is_name_of("profile") and not lexeme.choice for lexeme in entry.lexemes)


def _make_mark_irregularity(mark: str, is_excluded: bool) -> Irregularity:
    return Irregularity(make_message("marked-line", mark=mark), is_excluded)


def _find_odd_bullets(models: list[Statement]) -> set[Statement]:
    ticked = {model for model in models if _get_bullet(model).endswith("[x]")}
    unticked = {model for model in models if _get_bullet(model).endswith("[ ]")}
    if len(ticked) > 1 or (ticked and unticked):
        return unticked | {model for model in set(models) - ticked if "leader" not in model.kinds}
    peers = [
        model
        for above, model in pairwise([None, *models])
        if model
        and (model.line.bullet or (above and "leader" not in model.kinds))
        and not (above and model.line.bullet[:1] != "+" and model.line.is_child_of(above.line))
    ]
    bullets = Counter(map(_get_bullet, peers))
    usual_bullet = max(bullets, key=lambda bullet: bullets[bullet], default="")
    return {
        model
        for model in peers
        if _get_bullet(model) not in ("", usual_bullet) and "leader" not in model.kinds
    }


def _list_marks(entry: Statement) -> dict[str, str]:
    """Return {class of mark: the mark as typed} for the symbols that no lexeme explains."""
    text, lexemes = entry.line.text, entry.lexemes
    starts = [*(lexeme.start for lexeme in lexemes), len(text)]
    ends = [0, *(lexeme.end for lexeme in lexemes)]
    symbols = " ".join(text[end:start] for end, start in zip(ends, starts, strict=True))
    marks = {_BOLD: _BOLD} if _BOLD in symbols else {}
    for symbol in symbols.replace(_BOLD, ""):
        if symbol in "*#_^†‡−":
            marks[symbol] = symbol
        elif unicodedata.category(symbol) == "So":
            marks[_EMOJI] = symbol
    if entry.line.is_quoted:
        marks[">"] = ">"
    is_counted = len(lexemes) > 1 and lexemes[1].numbers and lexemes[1].numbers[0] <= MAX_COPIES
    if text[0] in "([{" and not (is_counted and len(lexemes) > 2 and lexemes[2].kind == "sep"):
        marks["("] = text[0]
    if comment_mark := re.search("^[/;!]|^<!--|/$", text):
        marks["/"] = comment_mark[0]
    return marks
