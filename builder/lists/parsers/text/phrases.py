"""Group lexemes into phrases. Part of a name is no evidence if the adjacent word is unknown."""

from itertools import groupby

from builder.lists.matching import NamedRecord, NameIndex, extract_head_nouns
from builder.lists.parsers.text.lexer import (
    CONVERSATION_KINDS,
    ENTRY_KINDS,
    UNPARSED_KINDS,
    Lexeme,
    get_kinds,
)

WORD_KINDS = (UNPARSED_KINDS - {"mark"}) | {
    *("name", "filler", "as", "title", "starter", "event", "models", "size", "ordinal")
}
_MAX_UNKNOWN_NAME_WORDS = 3
_MIN_SIMILARITY = 80  # percent


def group_phrases(lexemes: list[Lexeme]) -> list[list[Lexeme]]:
    """Return each run of words as a list, and each other lexeme as a list of one."""
    phrases: list[list[Lexeme]] = []
    for is_word, run in groupby(lexemes, key=lambda lexeme: lexeme.kind in WORD_KINDS):
        words = list(run)
        phrases += [words] if is_word else [[lexeme] for lexeme in words]
    return phrases


def get_source_text(lexemes: list[Lexeme], text: str) -> str:
    return text[lexemes[0].start : lexemes[-1].end] if lexemes else ""


def join_lexemes(kind: str, lexemes: list[Lexeme], text: str) -> Lexeme:
    return Lexeme(kind, get_source_text(lexemes, text), lexemes[0].start, lexemes[-1].end)


def starts_as_remark(lexemes: list[Lexeme]) -> bool:
    """Return whether `lexemes` start with conversation, rather than with a name, known or not."""
    is_sentence = False
    for phrase in group_phrases(lexemes):
        if phrase[0].is_name_of(*ENTRY_KINDS, in_full=True) or phrase[0].kind == "literal":
            return False
        if kinds := get_kinds(phrase) & (UNPARSED_KINDS | {"name"}):
            unknown_count = sum(lexeme.kind == "unknown" for lexeme in phrase)
            max_count = 0 if is_sentence else _MAX_UNKNOWN_NAME_WORDS
            return bool(kinds & CONVERSATION_KINDS) or unknown_count > max_count
        is_sentence |= phrase[0].kind in ("prose", "addition", "has", "is", "and", "with")
    return False


def is_mention(lexeme: Lexeme) -> bool:
    """Return whether `lexeme` names a model or an upgrade in full, or by a head noun."""
    if lexeme.is_name_of(*ENTRY_KINDS, in_full=True) or lexeme.kind == "literal":
        return True
    records = lexeme.match.records if lexeme.match else ()
    nouns = extract_head_nouns(lexeme.text) if records else set()
    return any(nouns & extract_head_nouns(r.name) for r in records if r.kind in ENTRY_KINDS)


def list_misspelt_records(lexemes: list[Lexeme], names: NameIndex) -> list[NamedRecord]:
    """Return the profiles and upgrades that an unknown word of `lexemes` may misspell."""
    words = (lexeme.text for lexeme in lexemes if lexeme.kind == "unknown")
    return [record for word in words for record in names.list_near_matches(word)]


def resembles_name(
    lexemes: list[Lexeme], text: str, names: NameIndex, min_score: int = _MIN_SIMILARITY
) -> bool:
    """Return whether a phrase with an unknown word is similar to a profile's or upgrade's name."""
    phrases = (phrase for phrase in group_phrases(lexemes) if "unknown" in get_kinds(phrase))
    return any(
        names.list_near_matches(source := get_source_text(phrase, text))
        or names.is_similar_to_name(source, min_score)
        for phrase in phrases
    )


def merge_unparsed_words(lexemes: list[Lexeme], text: str) -> list[Lexeme]:
    """Return `lexemes` with the unparsed words of each phrase as one lexeme.

    Its kind is "unknown" if it may be a name, and otherwise "unparsed".
    """

    def is_full_name(lexeme: Lexeme) -> bool:
        return lexeme.is_name_of(*ENTRY_KINDS, in_full=True)

    merged: list[Lexeme] = []
    for phrase in group_phrases(lexemes):
        kinds = get_kinds(phrase)
        if phrase[0].kind == "mark" or not (kinds & UNPARSED_KINDS or _is_spliced(phrase)):
            merged += phrase
        elif not kinds & CONVERSATION_KINDS and not any(map(is_full_name, phrase)):
            merged.append(join_lexemes("unknown", phrase, text))
        else:
            for is_name, run in groupby(phrase, key=is_full_name):
                words = list(run)
                is_polite = get_kinds(words) - {"talk", "filler", "as", "event"} == {"greeting"}
                kind = "aside" if is_polite else "unparsed"
                merged += words if is_name else [join_lexemes(kind, words, text)]
    return merged


def _is_spliced(phrase: list[Lexeme]) -> bool:
    """Return whether `phrase` joins parts of several names, as "Citadel Knight" does."""
    names = [lexeme for lexeme in phrase if lexeme.kind == "name"]
    if len(names) > 1 and not any(lexeme.match for lexeme in names):
        return not get_kinds(phrase) & {"filler", "as"}
    names = [lexeme for lexeme in names if lexeme.match and not lexeme.choice]
    partial_names = [lexeme for lexeme in names if lexeme.match_type == "short"]
    if len(names) < 2 or not partial_names:
        return False
    profile_count = sum(lexeme.is_name_of("profile", "faction") for lexeme in names)
    return len(partial_names) > 1 or profile_count > 1 or not partial_names[0].record
