"""Match the text of the site's search boxes, ignoring case, accents and misspellings."""

import re
from collections.abc import Iterable
from functools import lru_cache
from unicodedata import normalize

from rapidfuzz import process
from rapidfuzz.distance import OSA

MAX_QUERY_LENGTH = 200
# A shorter word is within one edit of too many others.
MIN_CORRECTED_LENGTH = 4
MIN_LENGTH_FOR_TWO_EDITS = 8
MIN_INITIALISM_LENGTH = 3

# Other combining marks, such as the Japanese voicing marks, make a different letter.
_ACCENTS_AND_APOSTROPHES = dict.fromkeys([*range(0x300, 0x370), ord("'"), ord("’")])


def normalize_search_text(text: str) -> str:
    """Return `text` casefolded, without accents or apostrophes, as words separated by one space."""
    unaccented_text = normalize("NFKD", text).casefold().translate(_ACCENTS_AND_APOSTROPHES)
    return re.sub(r"\W+", " ", normalize("NFC", unaccented_text)).strip()


def compact_search_text(text: str) -> str:
    """Return the normalized `text` without spaces, so that "R.I.P." equals "rip"."""
    return normalize_search_text(text).replace(" ", "")


# Cached, because each search reads the text of every record of an edition.
_normalize_record_text = lru_cache(maxsize=4096)(normalize_search_text)


class SearchQuery:
    """What a user typed as `text`, to search `record_texts`.

    If it matches none of them, each unknown word is replaced by the closest of their words.
    """

    def __init__(self, text: str, record_texts: Iterable[str]) -> None:
        self.words = normalize_search_text(text[:MAX_QUERY_LENGTH]).split()
        texts = list(record_texts) if self.words else []
        if not any(map(self.matches_text, texts)):
            vocabulary = sorted(set(" ".join(map(_normalize_record_text, texts)).split()))
            self.words = [_correct_word(word, vocabulary) for word in self.words]

    @property
    def initialism(self) -> str:
        """The first letters of the words, as "los" for "line of sight", or "" for few words."""
        has_enough_words = len(self.words) >= MIN_INITIALISM_LENGTH
        return "".join(word[0] for word in self.words) if has_enough_words else ""

    def matches_text(self, record_text: str) -> bool:
        """Return whether each word of the query starts a word of `record_text`.

        Two adjacent words may instead start one together, as "knock back" does "Knockback". The
        query's `initialism` also matches, as a whole word. An empty query matches any text.
        """
        padded_text = f" {_normalize_record_text(record_text)} "
        if self.initialism and f" {self.initialism} " in padded_text:
            return True
        index = 0
        while index < len(self.words):
            if " " + "".join(self.words[index : index + 2]) in padded_text:
                index += 2
            elif " " + self.words[index] in padded_text:
                index += 1
            else:
                return False
        return True


def _correct_word(word: str, vocabulary: list[str]) -> str:
    """Return the word of `vocabulary`, or else the prefix of one, that is closest to `word`.

    Return `word` if it is short, starts a known word, or is too many edits from all of them.
    """
    if len(word) < MIN_CORRECTED_LENGTH or any(known.startswith(word) for known in vocabulary):
        return word
    max_edits = 2 if len(word) >= MIN_LENGTH_FOR_TWO_EDITS else 1
    prefixes = [known[: len(word)] for known in vocabulary]
    closest = process.extractOne(
        word, vocabulary + prefixes, scorer=OSA.distance, score_cutoff=max_edits
    )
    return closest[0] if closest else word
