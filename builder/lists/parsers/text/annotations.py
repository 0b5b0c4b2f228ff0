"""Find the free text on a model's line: a nickname before the name, or a remark after it.

Such text is certain if most entries have it, or if it describes the model's job. Any other stays
unparsed, and so produces a question.
"""

import re
from dataclasses import dataclass, replace

from builder.lists.matching import NameIndex
from builder.lists.parsers.text.lexer import ENTRY_KINDS, Lexeme, get_kinds
from builder.lists.parsers.text.phrases import (
    WORD_KINDS,
    is_mention,
    join_lexemes,
    list_misspelt_records,
    resembles_name,
)
from builder.lists.parsers.text.statement import Statement, find_outliers

_DELIMITERS = ("-", "–", "—", ":", "(", "[", "|", "\t", "·", "=", "->", "→")
_NICKNAME_ENDS = (*_DELIMITERS, ",", "the", "as", "aka")
_REMARK_ENDS = (*_DELIMITERS, ")", "]", ",", ";", "+", ".")
_EDIT_KINDS = {"hedge", "removal", "swap", "ditto", "none", "mark"}
_REMARK_KINDS = (WORD_KINDS - _EDIT_KINDS) | {
    *("prose", "aside", "and", "for", "is", "on", "with", "has", "each", "leader", "left")
}
_MAX_NICKNAME_WORDS = 4
_PAST_PARTICIPLE = re.compile(r"\w{2,}[^\We]ed", re.IGNORECASE)


@dataclass(frozen=True)
class _Annotation:
    statement: Statement
    start: int  # index into `statement.lexemes`
    end: int

    @property
    def lexemes(self) -> list[Lexeme]:
        return self.statement.lexemes[self.start : self.end]


def parse_annotations(entries: list[Statement], names: NameIndex) -> None:
    """Replace each nickname and each harmless remark in `entries` with a single lexeme."""
    models = [entry for entry in entries if _find_model_index(entry) is not None]
    listed_ids = {
        record.id
        for entry in models
        if (record := entry.lexemes[_find_model_index(entry) or 0].record)
    }

    remarks = [remark for entry in models for remark in _list_remarks(entry, listed_ids, names)]
    usual_remarks = _list_usual(list(filter(_is_delimited, remarks)), len(models))
    usual_remarks -= _find_statuses(usual_remarks)
    for remark in reversed(remarks):
        if "job" in get_kinds(remark.lexemes) or remark in usual_remarks:
            aside = join_lexemes("aside", remark.lexemes, remark.statement.line.text)
            remark.statement.lexemes[remark.start : remark.end] = [aside]
    nicknames = [nickname for entry in models if (nickname := _find_nickname(entry, names))]
    usual_nicknames = _list_usual(nicknames, len(models))
    for nickname in nicknames:
        _parse_nickname(nickname, is_usual=nickname in usual_nicknames)


def _list_usual(annotations: list[_Annotation], model_count: int) -> set[_Annotation]:
    """Return `annotations` if most models have one, except any that differs from a shared text."""
    texts = {
        annotation.statement: " ".join(lexeme.text.lower() for lexeme in annotation.lexemes)
        for annotation in annotations
    }
    if len(texts) < 2 or 2 * len(texts) < model_count:
        return set()
    outliers = find_outliers(texts)
    return {annotation for annotation in annotations if annotation.statement not in outliers}


def _find_statuses(remarks: set[_Annotation]) -> set[_Annotation]:
    """Return the `remarks` that may be a status, such as "cancelled", unless all are the same.

    A status starts or ends with a past participle, or is the only remark of one word.
    """
    if len({remark.lexemes[-1].text.lower() for remark in remarks}) < 2:
        return set()
    single_words = {remark for remark in remarks if len(remark.lexemes) == 1}
    participles = {
        remark
        for remark in remarks
        for word in (remark.lexemes[0], remark.lexemes[-1])
        if word.kind == "unknown" and _PAST_PARTICIPLE.fullmatch(word.text)
    }
    return participles | (single_words if len(single_words) == 1 else set())


def _find_model_index(entry: Statement) -> int | None:
    """Return the index of the first profile that is named in full, or else in part."""
    indexes = [i for i, lexeme in enumerate(entry.lexemes) if lexeme.is_name_of("profile")]
    return min(indexes, key=lambda i: entry.lexemes[i].match_type == "short", default=None)


def _find_nickname(entry: Statement, names: NameIndex) -> _Annotation | None:
    lexemes, end = entry.lexemes, _find_model_index(entry) or 0
    has_label = lexemes[0].kind == "leader" and end > 2
    start = 1 + (lexemes[1].kind == "sep") if has_label else 0
    delimiter_index = end
    while delimiter_index > start and lexemes[delimiter_index - 1].text.lower() in _NICKNAME_ENDS:
        delimiter_index -= 1
    words = lexemes[start:delimiter_index]
    if delimiter_index == end or not 0 < len(words) <= _MAX_NICKNAME_WORDS:
        return None
    kinds = get_kinds(words)
    if not kinds <= WORD_KINDS - _EDIT_KINDS or not kinds & {"unknown", "job"}:
        return None
    if any(word.is_name_of(*ENTRY_KINDS, in_full=True) for word in words):
        return None
    is_misspelt = resembles_name(words, entry.line.text, names)
    return None if is_misspelt else _Annotation(entry, start, delimiter_index)


def _parse_nickname(nickname: _Annotation, *, is_usual: bool) -> None:
    entry = nickname.statement
    lexeme = join_lexemes("nickname", nickname.lexemes, entry.line.text)
    delimiter = entry.lexemes[nickname.end].text.lower()
    if "unknown" not in get_kinds(nickname.lexemes):  # "Healer: Flameshaper"
        lexeme = replace(lexeme, kind="aside")
    elif not is_usual and delimiter == ",":
        return  # it may as well be an unknown model
    elif not is_usual and "leader" not in entry.kinds:
        lexeme = replace(lexeme, kind="unparsed")
    entry.lexemes[nickname.start : _find_model_index(entry)] = [lexeme]


def _list_remarks(entry: Statement, listed_ids: set[str], names: NameIndex) -> list[_Annotation]:
    """Return each run of words after the model's name that has nothing to add to the party."""
    remarks, lexemes = [], entry.lexemes
    start = (_find_model_index(entry) or 0) + 1
    for end in range(start, len(lexemes) + 1):
        if end < len(lexemes) and lexemes[end].text not in _REMARK_ENDS:
            continue
        # A remark without a delimiter starts at its preposition: "Shieldbearer to hold the flank".
        if lexemes[start - 1].text not in _REMARK_ENDS:
            start = next((i for i in range(start, end) if lexemes[i].kind in ("for", "as")), end)
        remark = _Annotation(entry, start, end)
        if start < end and lexemes[start - 1].text != "+" and _is_inert(remark, listed_ids, names):
            remarks.append(remark)
        start = end + 1
    return remarks


def _is_inert(remark: _Annotation, listed_ids: set[str], names: NameIndex) -> bool:
    words, kinds = remark.lexemes, get_kinds(remark.lexemes)
    if not kinds <= _REMARK_KINDS or not kinds & {"unknown", "job", "talk"}:
        return False
    if words[0].kind in ("with", "has", "and", "on", "each"):
        return False
    for index, word in enumerate(words):
        # Only the object of a job may be another model: "protects the Vizier".
        is_object = "job" in get_kinds(words[max(0, index - 3) : index])
        is_object &= words[index - 1].kind == "filler" and words[index - 2].kind != "and"
        is_listed = word.kind == "leader" or (word.record and word.record.id in listed_ids)
        is_significant = word.kind == "leader" or word.choice or is_mention(word)
        if (is_significant or word.is_name_of("upgrade")) and not (is_object and is_listed):
            return False
    text = remark.statement.line.text
    return not (list_misspelt_records(words, names) or resembles_name(words, text, names))


def _is_delimited(remark: _Annotation) -> bool:
    """Return whether `remark` follows a dash, colon or bracket. A comma may introduce a model."""
    preceding = remark.statement.lexemes[remark.start - 1].text
    earlier = remark.statement.lexemes[max(0, remark.start - 12) : remark.start - 1]
    continues_remark = preceding == "," and bool(get_kinds(earlier) & {"unknown", "job"})
    return preceding in _DELIMITERS or continues_remark
