"""Split text into lines, and each line into tokens and then lexemes.

A lexeme's kind is `name`, `unknown`, `nickname`, the kind of its token, or the role of its keyword.
`keywords/words.toml` describes the roles.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from django.utils.translation import gettext_lazy

from builder.lists.escaping import QUOTED_STRING_PATTERN, unquote_text
from builder.lists.exceptions import InputTooLargeError
from builder.lists.keywords import LABELS, NUMBER_WORDS, ROLES, STAMPS
from builder.lists.limits import MAX_COPIES, MAX_LINES, MAX_WORDS
from builder.lists.matching import (
    NamedRecord,
    NameKind,
    NameMatch,
    get_all_printed_name_keys,
    get_choice_ids,
    get_name_index,
    make_name_key,
    split_words,
)
from rules import Catalogue

_INDENT = re.compile("[ \t\u00a0\u2000-\u200f\u202a-\u202f\u2060\u3000\ufeff]*")
_BULLET = re.compile(
    r"(?:(?:\[\*\]|<li>|[-–—•·●○◦▪▫■□‣⁃►▸▶➤→↳└├─+\uf0b7\uf0a7]+|[*.](?=\s)|o(?=\t)|\[[ xX]\]"
    r"|[☐⬜☑✅✔✓]\ufe0f?"
    r"|[*_]{0,2}(?:\(?\d{1,3}(?:\)|\.(?!\d)|:(?=\s))|#\d{1,3}\b[.:]?)"
    r"|[a-k][.)](?=\s))\s*){1,3}"
)
_QUOTE_PREFIX = re.compile(r"(?:[ \t]{0,3}>+ ?){1,9}")
_RULE = re.compile(r"[=_*+~─═—–-]{3}")
_LABEL = re.compile(r"([^\d:=\t;,|]{1,40}?)([:=\t;,|]|[-–—] )")
_STRIKE_TAG = re.compile(r"\[/?s\]|</?(?:s|del|strike)>", re.IGNORECASE)
_STRUCK_LETTERS = re.compile(r"[^\u0336]\u0336(?:[^\u0336]{1,2}\u0336)*+")
# A line's only run of bars. Two bars between words are a separator.
_TALLY_LINE = re.compile(r"[^|]*+(?:\|{3,}[^|]*|\|\|)|\|\|[^|]*")
_EXPORT_TEXT_PREFIXES = ("Name: ", "Player: ", "Notes: ", "- ")
_CHILD_BULLETS = tuple("+↳└├◦○.")

_LETTER = r"[^\W\d_]"
_TIMES = "[xх×✕✖]\ufe0f?"  # the second is Cyrillic
_DIGITS = r"\d{1,9}(?:\ufe0f?\u20e3)?"  # perhaps a keycap
_TOKEN = re.compile(
    "|".join(
        f"(?P<{kind}>{pattern})"
        for kind, pattern in {
            "literal": rf"\b(?:model|mount|upgrade|choice|nickname|extra)={QUOTED_STRING_PATTERN}",
            "quote": rf"(?<![\d\\]){QUOTED_STRING_PATTERN}|[“„«][^“”„«»]{{0,200}}[”“»]"
            r"|(?<!\w)['‘][^'‘’]{1,200}['’](?!\w)",
            "struck": r"~~[^~]{1,400}~~|(?<![\w~])~[^~\s][^~]{0,400}~",
            "aside": r"(?:https?://|www\.)[^\s\]]+"
            r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,64}\.[\w.]+"
            r"|^(?:model|unit) #?\d\d?(?=:)",  # a form's field
            "leader": r":crown:|[👑♛♕♔♚★☆⭐]",
            "mark": r"¦+|[~?❌❎✗✘🚫⛔❓❔➖➕🔟%〃☐]|:(?:x|no_entry\w{0,9}|question"
            r"|two|three|four|five|six|seven|eight|nine|keycap_ten):",
            "markup": r"\[/?(?:b|i|u|list|code|quote|size|color|center|url)(?:=[^\]]{0,200})?\]"
            r"|</?(?:b|i|u|p|ul|ol|li|em|strong|code|pre)>|<a?:\w{1,32}:\d+>"
            r"|(?<!\w):[a-z_]{2,32}:(?!\w)|&nbsp;",
            "copy": r"(?<=\s)#\d\d?\b",
            "date": r"\d{1,4}[-./]\d\d?[-./]\d{1,4}|\d\d?:\d\d|\d+\.0*[1-9]\d*|\d{10,}"
            r"|\d{1,3}%|\b[345]G\b|(?:\+\d|\b0)\d[\d ()-]{7,16}\d"  # the last is a phone number
            r"|\d\d?(?:st|nd|rd|th|am|pm)\b|\b20[2-9]\d(?:-\d\d)?\b(?! ?(?:rp|p))",
            "share": r"\d{1,7} ?/ ?\d{2,7}(?!\d)",
            "product": rf"\d{{1,9}}(?:\*| \* |{_TIMES}| {_TIMES} ?)\d{{1,9}}",
            "times": rf"{_DIGITS}(?:{_TIMES}| {_TIMES}(?!{_LETTER}))",
            "by": rf"(?:(?<!{_LETTER})[xх]|[×✕✖]\ufe0f?) ?{_DIGITS}",
            "number": rf"{_DIGITS}(?:\.0+|,00?(?!\d))?",
            "word": rf"\bw/o\b|\bc/u\b|{_LETTER}(?:(?![xх]\d){_LETTER}|[\u0300-\u036f\u00ad]"
            rf"|['’‘ʼ](?={_LETTER}))*+",
            "sep": r"<br ?/?>|&amp;|//|[-=]>|[,;:|/\\+&()\[\]{}<>=@\t–—•·→⇒⟶➡➔➜↔.!]"
            r"|(?<![\w\u0300-\u036f])-|-(?!\w)",
        }.items()
    ),
    re.IGNORECASE,
)

ENTRY_KINDS: tuple[NameKind, ...] = ("profile", "upgrade")
COUNT_KINDS = ("times", "by")  # "2x" and "x2"
CONVERSATION_KINDS = frozenset({"talk", "greeting", "hedge", "removal", "swap", "ditto"})
UNPARSED_KINDS = CONVERSATION_KINDS | {"unknown", "none", "realm", "mark", "job"}
_MAX_NAME_TOKENS = 8
# A line is segmented into the lexemes with the least total weight.
_WEIGHTS = {"exact": 1.0, "plural": 1.1, "typo": 1.2, "short": 1.6}
_KEYWORD_WEIGHT, _TYPO_WEIGHT, _UNKNOWN_WEIGHT = 1.05, 0.9, 6.0
# Adjacent lexemes that merge into one: "23 pts", "cost 23", "3 times", "round 2", "70 out of 85".
_KINDS_BY_PAIR = {
    ("number", "points"): "cost",
    ("share", "points"): "share",
    ("product", "points"): "product",
    ("points", "number"): "cost",
    ("number", "count"): "by",
    ("times", "count"): "by",
    ("count", "number"): "by",
    ("count", "times"): "by",
    ("ordinal", "number"): "date",
    ("ordinal", "times"): "date",
    ("ordinal", "copy"): "date",
    ("upgrades", "none"): "aside",
    ("pool", "none"): "aside",
    ("mounted", "none"): "foot",
    ("ordinal", "date"): "date",
    ("number", "out_of"): "numerator",
    ("cost", "out_of"): "numerator",
    ("numerator", "number"): "share",
}


@dataclass(slots=True, eq=False)
class Line:
    number: int
    text: str
    indent: int = 0
    bullet: str = ""
    opening: str = ""  # its bullet as typed, with any space after it
    source: str = ""  # as typed, less any chat timestamp
    has_gap: bool = False  # a blank or ruled line is above it
    has_rule: bool = False  # a ruled line is above it
    is_quoted: bool = False
    sender: str = ""
    # `Lexer.scan_line` sets one of these.
    label: str = ""
    lexemes: list["Lexeme"] = field(default_factory=list)

    @property
    def is_heading(self) -> bool:
        """Whether it is punctuated like "Troops:", "# Troops" or "+ Troops +"."""
        return self.text.startswith(("#", "=")) or self.text.rstrip("*_").endswith(
            (":", " +", "++")
        )

    def is_child_of(self, above: "Line") -> bool:
        if self.indent != above.indent:
            return self.indent > above.indent
        return (
            self.bullet[:1] in _CHILD_BULLETS
            and self.bullet != above.bullet
            and not self.is_heading
        )


def _make_line_limit_error() -> InputTooLargeError:
    message = gettext_lazy("The text has more than the limit of %(limit)s lines.")
    return InputTooLargeError(message, code="too-many-lines", limit=f"{MAX_LINES:,}")


def split_lines(text: str) -> list[str]:
    max_count = 4 * MAX_LINES  # with the blank ones, which the parsers do not count
    lines = re.split("\r\r\n|\r\n|[\n\r\v\f\x85\u2028\u2029]", text.rstrip(), maxsplit=max_count)
    if len(lines) > max_count:
        raise _make_line_limit_error()
    return lines


def make_lines(numbered_lines: Iterable[tuple[int, str]]) -> list[Line]:
    """Return a `Line` for each (number, text) pair that is not blank, a rule or a timestamp."""
    lines: list[Line] = []
    numbered_lines = list(numbered_lines)
    is_export = any(text.startswith("Checksum: ") for _, text in numbered_lines)
    has_gap, has_rule, sender = False, False, ""
    for number, text in numbered_lines:
        quote_prefix = _QUOTE_PREFIX.match(text)
        text = text[quote_prefix.end() :] if quote_prefix else text
        # In our own export, what looks like markup is part of a name or a note.
        if not (is_export and text.startswith(_EXPORT_TEXT_PREFIXES)):
            text, stamp_sender = _strip_stamps(_normalize_strike_markup(text))
            sender = stamp_sender or sender
        line = _make_line(number, text)
        if line.text.strip(" \t,;|=_*+~─═-"):
            line.has_gap, line.has_rule, line.sender = has_gap, has_rule, sender
            line.is_quoted, line.source = bool(quote_prefix), "> " * bool(quote_prefix) + text
            has_gap = has_rule = False
            lines.append(line)
        else:
            has_gap, has_rule = True, has_rule or bool(_RULE.search(text))
        if len(lines) > MAX_LINES:
            raise _make_line_limit_error()
    return lines


def _normalize_strike_markup(text: str) -> str:
    text = _STRUCK_LETTERS.sub(lambda run: f"~~{run[0]}~~".replace("\u0336", ""), text)
    return _STRIKE_TAG.sub("~~", text)


def remove_strike_markup(text: str) -> str:
    return text.replace("~", "").strip()


def _strip_stamps(text: str) -> tuple[str, str]:
    """Return (`text` without chat timestamps, the sender that one of them names or "")."""
    text, sender = re.sub("[\u00a0\u202f]", " ", text), ""
    for stamp in STAMPS:
        if match := stamp.search(text):
            sender = (match.groupdict().get("sender") or sender).strip("~ \u200e\u202a\u202c")
            text = stamp.sub("", text)
    return text, sender


def _make_line(number: int, text: str) -> Line:
    indent = _INDENT.match(text)
    assert indent
    text = text[indent.end() :].rstrip()
    depth = len(indent[0].replace("\ufeff", "").expandtabs(4))
    if bullet := _BULLET.match(text):
        return Line(number, text[bullet.end() :], depth, bullet[0].strip(), opening=bullet[0])
    return Line(number, text, depth)


def parse_label(text: str) -> tuple[str, str]:
    """Return (label, value as typed) for a line like "Player: Anna", or else ("", "")."""
    match = _LABEL.match(text)
    label = LABELS.get(make_name_key(match[1])) if match else None
    if not match or not label or text.startswith('extra="'):
        return "", ""
    return label, text[match.end() :].strip(" " + match[2] if match[2] in ";," else None)


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def iter_tokens(text: str) -> Iterator[Token]:
    """Yield the tokens of `text`, skipping markup and any symbol that has no meaning."""
    scanned = text
    if text.count("*") == 1:  # emphasis comes in pairs
        scanned = re.sub(r"\*(?= ?\d)|(?<=^\d)\*|(?<=^\d )\*", "×", text)
    if _TALLY_LINE.fullmatch(text):
        scanned = scanned.replace("|", "¦")
    for match in _TOKEN.finditer(scanned):
        if match.lastgroup in ("literal", "quote", "mark"):  # these keep their source text
            yield Token(match.lastgroup, text[match.start() : match.end()], *match.span())
        elif match.lastgroup != "markup":
            yield Token(match.lastgroup or "", match[0], match.start(), match.end())


@dataclass(slots=True, eq=False)
class Lexeme:
    kind: str
    text: str
    start: int = 0
    end: int = 0
    match: NameMatch | None = None
    choice: str | None = None  # what a name would be as a choice
    numbers: tuple[int, ...] = ()

    @property
    def record(self) -> NamedRecord | None:
        """The record that it names, or None unless there is exactly one."""
        return self.match.records[0] if self.match and len(self.match.records) == 1 else None

    @property
    def match_type(self) -> str | None:
        return self.match.match_type if self.match else None

    def is_name_of(self, *kinds: str, in_full: bool = False) -> bool:
        if self.match is None or (in_full and self.match.match_type == "short"):
            return False
        return any(named_record.kind in kinds for named_record in self.match.records)


def get_kinds(lexemes: list[Lexeme]) -> set[str]:
    return {lexeme.kind for lexeme in lexemes}


class Lexer:
    """Scans the lines of one list, which share the limit of `MAX_WORDS` words."""

    def __init__(self, catalogue: Catalogue, *, is_export: bool = False) -> None:
        self.names, self.choices = get_name_index(catalogue), get_choice_ids(catalogue)
        self.printed_keys = get_all_printed_name_keys(catalogue)
        self.roles = ROLES | {make_name_key(catalogue.edition.points_name): "points"}
        self.is_export = is_export  # in our own export, quotes always hold a nickname
        self.word_count = 0.0

    def scan_line(self, line: Line) -> None:
        """Set the `label` or the `lexemes` of `line`.

        A label is removed from `line.text` if its value parses like any other line.
        """
        line.label, value = parse_label(line.text)
        if not line.label:
            line.lexemes = self.scan(line.text)
        elif line.label in ("faction", "aside"):
            lexemes = self.scan(value)
            if line.label == "faction":
                is_parsable = not value.startswith("id=") and any(
                    x.is_name_of("faction", in_full=True) or x.kind == "guildsworn" for x in lexemes
                )
            else:
                is_parsable = any(x.is_name_of("profile", in_full=True) for x in lexemes[:1])
            if is_parsable:
                line.label, line.text, line.lexemes = "", value, lexemes

    def scan(self, text: str) -> list[Lexeme]:
        tokens: list[Token] = []
        for token in iter_tokens(text):
            self.word_count += 0.2 if token.kind == "sep" else 1
            if self.word_count > MAX_WORDS:
                raise InputTooLargeError(
                    gettext_lazy("The text has more than the limit of %(limit)s words."),
                    code="too-many-words",
                    limit=f"{MAX_WORDS:,}",
                )
            token_text = token.text[:80] if token.kind == "word" else token.text
            tokens.append(Token(token.kind, token_text, token.start, token.end))
        lexemes = _merge_pairs(self._find_best_segmentation(tokens, text), text)
        return [
            lexeme for index in range(len(lexemes)) for lexeme in self._expand_quote(lexemes, index)
        ]

    def _expand_quote(self, lexemes: list[Lexeme], index: int) -> list[Lexeme]:
        """Quotes beside a name are a nickname, unless they hold a name or a count."""
        lexeme = lexemes[index]
        if lexeme.kind != "quote":
            return [lexeme]
        text = unquote_text(lexeme.text) if lexeme.text[0] == '"' else lexeme.text[1:-1]
        inside = self.scan(re.sub("[\"“”„«»]|(?<!\\w)['‘]", " ", lexeme.text[1:-1]))
        before = [other for other in lexemes[max(0, index - 2) : index] if other.text != "("]
        beside = get_kinds(before[-1:] + lexemes[index + 1 : index + 2]) & {"name", "literal"}
        named = any(
            part.is_name_of(*ENTRY_KINDS, in_full=True) or part.kind == "by" for part in inside
        )
        if (beside and not named) or (self.is_export and index):
            return [replace(lexeme, kind="nickname", text=text)]
        shift = lexeme.start + 1
        return [replace(part, start=part.start + shift, end=part.end + shift) for part in inside]

    def _find_best_segmentation(self, tokens: list[Token], text: str) -> list[Lexeme]:
        words = [split_words(t.text) if t.kind in ("word", "number") else () for t in tokens]
        best: list[tuple[float, int, Lexeme | None]] = [(0.0, 0, None)] * (len(tokens) + 1)
        for start in reversed(range(len(tokens))):
            candidates = [(*self._classify_token(tokens[start], "".join(words[start])), start + 1)]
            spanned: tuple[str, ...] = ()
            has_separator = False
            for end in range(start, min(start + _MAX_NAME_TOKENS, len(tokens))):
                if not words[end]:
                    if tokens[end].kind != "sep" or not spanned:
                        break
                    is_abbreviation = tokens[end].text == "." and len(spanned) == 1
                    has_separator |= not is_abbreviation or spanned[0] in self.names.by_word
                    continue
                spanned += words[end]
                if candidate := self._classify_span(spanned, has_separator):
                    candidate[1].start, candidate[1].end = tokens[start].start, tokens[end].end
                    candidates.append((*candidate, end + 1))
            weight, first, end = min(
                candidates, key=lambda candidate: candidate[0] + best[candidate[2]][0]
            )
            best[start] = (weight + best[end][0], end, first)
        lexemes, start = [], 0
        while lexeme := best[start][2]:
            lexeme.text = lexeme.text or text[lexeme.start : lexeme.end]
            lexemes.append(lexeme)
            start = best[start][1]
        return lexemes

    def _classify_token(self, token: Token, word: str) -> tuple[float, Lexeme]:
        lexeme = Lexeme(*token)
        if token.kind in ("number", "share", "product", "copy", *COUNT_KINDS):
            digits = re.findall(r"\d+", token.text)
            lexeme.numbers = tuple(map(int, digits[: 1 if token.kind == "number" else 2]))
        elif token.kind == "word" and word in NUMBER_WORDS:
            lexeme.kind, lexeme.numbers = _classify_number_word(word)
        elif token.kind == "word":
            # The small letter is Polish for "and".
            role = "prose" if token.text == "I" else self.roles.get(word)
            lexeme.kind = "unknown" if role in (None, "ordinary") else role or ""
            return _UNKNOWN_WEIGHT if lexeme.kind == "unknown" else _KEYWORD_WEIGHT, lexeme
        return _KEYWORD_WEIGHT if word else 0.0, lexeme

    def _classify_span(
        self, words: tuple[str, ...], has_separator: bool
    ) -> tuple[float, Lexeme] | None:
        """Return (weight, lexeme) if `words` are one name, number or keyword, or else None."""
        key = "".join(words)
        is_full_name = key in self.names.by_full_name
        if not is_full_name and (len(key) > 80 or any(map(str.isdigit, key))):
            return None
        if self.names.find_removed(key):
            return _WEIGHTS["exact"], Lexeme("unknown", "")
        if len(words) > 1 and key in NUMBER_WORDS and not has_separator:
            kind, numbers = _classify_number_word(key)
            return _KEYWORD_WEIGHT, Lexeme(kind, "", numbers=numbers)
        role, choice = self.roles.get(key), None if has_separator else self.choices.get(key)
        if role and not is_full_name and not choice:
            return None if has_separator or len(words) == 1 else (_KEYWORD_WEIGHT, Lexeme(role, ""))
        match = self.names.match(words)
        if (
            match
            and match.edit_distance
            and all(w in self.roles or w in self.names.by_word for w in words)
        ):
            match = None  # words that we know are no typo: "first Raid" is not First Aid
        # Only a name with a comma or colon of its own is sought loosely across a separator.
        if match and has_separator and match.match_type in ("typo", "short"):
            records = tuple(
                named_record
                for named_record in match.records
                if re.search("[,:]", named_record.name)
            )
            match = NameMatch(records, match.match_type, match.edit_distance) if records else None
        if choice or (key in self.printed_keys and not has_separator):
            return 1.0, Lexeme(
                "name", "", match=None if match and match.edit_distance else match, choice=choice
            )
        if match is None:
            return None
        return _WEIGHTS[match.match_type] + _TYPO_WEIGHT * match.edit_distance, Lexeme(
            "name", "", match=match
        )


def _classify_number_word(key: str) -> tuple[str, tuple[int, ...]]:
    number = NUMBER_WORDS[key]
    return "times" if number <= MAX_COPIES else "number", (number,)


def _merge_pairs(lexemes: list[Lexeme], text: str) -> list[Lexeme]:
    paired: list[Lexeme] = []
    for lexeme in lexemes:
        back = 2 if len(paired) > 1 and paired[-1].text == ":" and lexeme.kind != "points" else 1
        first = paired[-back] if paired else lexeme
        if paired and (kind := _KINDS_BY_PAIR.get((first.kind, lexeme.kind))):
            numbers = () if kind == "date" else first.numbers or lexeme.numbers
            numbers += lexeme.numbers if first.kind == "numerator" else ()
            source = text[first.start : lexeme.end]
            paired[-back:] = [Lexeme(kind, source, first.start, lexeme.end, numbers=numbers)]
        else:
            paired.append(lexeme)
    return paired
