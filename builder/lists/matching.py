"""Match typed names to catalogue records, to choices, and to the items and abilities on cards."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, cast

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from rules import Catalogue
from rules.effects import ChoiceEffect, Inscribe, RaiseSpellcraft
from rules.mustering.draft import ARMOR_CHOICE
from rules.records import Profile

NameKind = Literal["profile", "upgrade", "faction"]
MAX_CANDIDATES = 6
_MIN_NEAR_MATCH_LENGTH = 7  # one typo in a shorter name gives a common word
_WORD, _APOSTROPHE = re.compile(r"[^\W_]+"), re.compile("['’‘ʼ]")
_STOP_WORDS = frozenset({"of", "the", "a", "and"})

_LEVEL_SUFFIXES = ("", "i", "ii", "iii", "iv", "v")


@dataclass(frozen=True, slots=True)
class NamedRecord:
    kind: NameKind
    id: str
    name: str


@dataclass(frozen=True, slots=True)
class NameMatch:
    records: tuple[NamedRecord, ...]  # more than one if the words are ambiguous
    match_type: Literal["exact", "plural", "typo", "short"]
    edit_distance: int = 0


def remove_accents(text: str) -> str:
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFKD", text)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def split_words(text: str) -> tuple[str, ...]:
    """Return the words of `text`, case-folded and without accents.

    Apostrophes are deleted, and any other character that is no letter or digit separates words.
    """
    return tuple(_WORD.findall(_APOSTROPHE.sub("", remove_accents(text).casefold())))


def make_name_key(text: str) -> str:
    return "".join(split_words(text))


def extract_head_nouns(name: str) -> set[str]:
    """Return the words of `name` before its first comma or " of ", without a plural "s".

    Words are normalized, and those of fewer than three characters are omitted.
    """
    words = split_words(re.split(",| of ", name[:200])[0])
    return {word.removesuffix("s") for word in words if len(word) > 2}


class NameIndex:
    """Looks up the profiles, upgrades and factions of a catalogue by a name that a person typed.

    `match(words)` accepts a full name, a plural, a name with typos, or some of a name's words.
    """

    def __init__(self, catalogue: Catalogue) -> None:
        self.by_full_name: dict[str, list[NamedRecord]] = defaultdict(list)
        # by each run of consecutive words
        self.by_partial_name: dict[str, list[NamedRecord]] = defaultdict(list)
        self.by_word: dict[str, list[tuple[NamedRecord, tuple[str, ...]]]] = defaultdict(list)
        self.records: list[NamedRecord] = []
        for profile in catalogue.profiles.values():
            self._add_record(NamedRecord("profile", profile.id, profile.name))
        for upgrade in catalogue.upgrades.values():
            self._add_record(NamedRecord("upgrade", upgrade.id, upgrade.name))
        for faction in catalogue.factions.values():
            self._add_record(NamedRecord("faction", faction.id, faction.name), faction.aliases)
        self._removed = {
            make_name_key(spelling): NamedRecord(cast(NameKind, kind), id_, name)
            for (kind, id_), name in catalogue.removed.items()
            for spelling in (id_, name)
            if kind != "faction"
        }
        self._full_name_keys = list(self.by_full_name)
        # One typo in a shorter part can give a common word: "dragon" must not match Dragoon.
        self._partial_name_keys = [key for key in self.by_partial_name if len(key) >= 8]
        self._near_match_keys = [
            key
            for key, records in self.by_partial_name.items()
            if (len(key) >= _MIN_NEAR_MATCH_LENGTH and records[0].kind == "profile")
            or key in self.by_full_name
        ]
        self._spellings = [" ".join(split_words(record.name)) for record in self.records]
        self.match = lru_cache(maxsize=4096)(self._match_words)

    def _add_record(self, record: NamedRecord, aliases: Iterable[str] = ()) -> None:
        self.records.append(record)
        for key in {"".join(split_words(name)) for name in (record.name, record.id, *aliases)} - {
            ""
        }:
            self.by_full_name[key].append(record)
        if record.kind == "faction":
            return  # a part of a faction's name is more often a part of a title
        words = split_words(record.name)[:8]
        head_word_count = len(split_words(record.name.partition(",")[0]))
        for start, word in enumerate(words):
            self.by_word[word].append((record, words[start + 1 :]))
            for end in range(start + 1, len(words) + 1):
                # A single word of an epithet, such as "Wolf", is not a name.
                if set(words[start:end]) - _STOP_WORDS and (
                    start < head_word_count or end > start + 1
                ):
                    self.by_partial_name["".join(words[start:end])].append(record)

    def find_removed(self, key: str) -> NamedRecord | None:
        """Return the profile or upgrade that was removed from this edition and is named `key`.

        `key` is a name or id from `make_name_key`, optionally with a plural "s". Return None if
        there is no such record or a current record has that name. Callers use this so that a
        removed name is not taken for a typo of another.
        """
        for spelling in (key, key.removesuffix("s")):
            if spelling in self.by_full_name:
                return None
            if spelling in self._removed:
                return self._removed[spelling]
        return None

    def _match_words(self, words: tuple[str, ...]) -> NameMatch | None:
        key = "".join(words)
        if key in self.by_full_name:
            return _make_match(self.by_full_name[key], "exact")
        if self.find_removed(key):
            return None
        stems = (key.removesuffix("s"), key.removesuffix("es"), f"{key}s")
        if stem := next((stem for stem in stems if stem in self.by_full_name), None):
            records = self.by_full_name[stem]
            # "Goblin" is a part of several names before it is the singular of a faction.
            if records[0].kind != "faction" or key not in self.by_partial_name:
                return _make_match(records, "exact" if stem == f"{key}s" else "plural")
        typo_match = self._match_with_typos(words, self._full_name_keys, self.by_full_name, "typo")
        short_match = self._match_abbreviation(words, stems)
        if typo_match and short_match and short_match.records != typo_match.records:
            return _make_match([*typo_match.records, *short_match.records], "short")
        return (
            typo_match
            or short_match
            or self._match_with_typos(words, self._partial_name_keys, self.by_partial_name, "short")
            or self._match_first_word_prefix(words)
        )

    def _match_first_word_prefix(self, words: tuple[str, ...]) -> NameMatch | None:
        """Return a "short" match for a name whose first word is cut short: "Gob Warchief"."""
        if len(words) < 2 or len(words[0]) < 3 or words[0] in self.by_word:
            return None
        rest = "".join(words[1:])
        keys = [
            key
            for word in self.by_word
            if word.startswith(words[0])
            for key in (word + rest, word + rest.removesuffix("s"), f"{word}{rest}s")
        ]
        for index in (self.by_full_name, self.by_partial_name):
            if records := [record for key in keys for record in index.get(key, ())]:
                return _make_match(records, "short")
        return None

    def list_near_matches(self, text: str) -> tuple[NamedRecord, ...]:
        """Return the profiles and upgrades whose name, or part of it, `text` may misspell.

        This tolerates more typos than `match` does, so the result needs confirming.
        """
        key = make_name_key(text[:80])
        if len(key) < _MIN_NEAR_MATCH_LENGTH or self.find_removed(key):
            return ()
        max_distance = 1 if len(key) < 9 else 2
        nearest = process.extractOne(
            key, self._near_match_keys, scorer=OSA.distance, score_cutoff=max_distance
        )
        return tuple(self.by_partial_name[nearest[0]]) if nearest and nearest[1] else ()

    def _match_abbreviation(
        self, words: tuple[str, ...], stems: tuple[str, ...]
    ) -> NameMatch | None:
        """Return a "short" match of the profiles and upgrades whose name `words` shortens, or None.

        The first of these rules that finds any record applies:
        - `words` joined, or one of `stems`, equals a run of consecutive words of the name. `stems`
          are the joined `words` with a plural ending removed or added.
        - Several `words` occur in the name in order, possibly with gaps. Each after the first may
          be a prefix of three or more letters.
        - A single word of five or more letters is a prefix of a word of the name, and is not itself
          a whole word of any name.

        Return None if `words` starts or ends with a stop word such as "of".
        """
        if words[0] in _STOP_WORDS or words[-1] in _STOP_WORDS:
            return None
        records = [
            record
            for key in ("".join(words), *stems)
            for record in self.by_partial_name.get(key, ())
        ]
        if len(words) > 1 and not records:
            for record, following_words in self.by_word.get(words[0], ()):
                remaining_words = iter(following_words)
                if all(
                    any(_is_abbreviation(name, word) for name in remaining_words)
                    for word in words[1:]
                ):
                    records.append(record)
        if len(words) == 1 and len(words[0]) >= 5 and not records:
            prefix_matches = (
                word_entries
                for word, word_entries in self.by_word.items()
                if word.startswith(words[0])
            )
            records = [
                record
                for word_entries in prefix_matches
                for record, _ in word_entries
                if words[0] not in self.by_word
            ]
        return _make_match(records, "short") if records else None

    def _match_with_typos(
        self,
        words: tuple[str, ...],
        keys: list[str],
        index: dict[str, list[NamedRecord]],
        match_type: Literal["typo", "short"],
    ) -> NameMatch | None:
        key = "".join(words)
        max_distance = sum(len(key) >= length for length in (5, 10, 18))
        nearest = process.extract(
            key, keys, scorer=OSA.distance, score_cutoff=max_distance, limit=8
        )
        if not nearest:
            return None
        min_distance = int(nearest[0][1])
        # A name with a short word beside it, such as "L" or "no", is not a typo.
        trimmed_keys = ("".join(words[1:]), "".join(words[:-1]))
        if any(
            OSA.distance(trimmed_key, nearest[0][0]) < min_distance for trimmed_key in trimmed_keys
        ):
            return None
        records = [
            record
            for spelling, distance, _ in nearest
            if distance == min_distance
            for record in index[spelling]
        ]
        return NameMatch(tuple(dict.fromkeys(records)), match_type, min_distance)

    def is_similar_to_name(self, text: str, min_score: int = 68) -> bool:
        """Return whether `text` resembles the name of a profile or upgrade. Factions are ignored.

        It does if its fuzzy similarity to such a name is at least `min_score` percent, if each of
        its words occurs in some such name, or if it has no words.
        """
        if all(word in self.by_word for word in split_words(text[:80])):
            return True
        nearest = process.extract(
            " ".join(split_words(text[:80])),
            self._spellings,
            scorer=fuzz.ratio,
            score_cutoff=min_score,
        )
        return any(self.records[index].kind != "faction" for _, _, index in nearest)

    def list_candidates(self, text: str, kinds: tuple[NameKind, ...]) -> tuple[NamedRecord, ...]:
        """Return up to `MAX_CANDIDATES` records of `kinds` that `text` may mean, most likely first.

        Return none if `text` names a record that was removed from the edition.
        """
        words = split_words(text[:80])
        if self.find_removed("".join(words)):
            return ()
        match = self.match(words) if words else None
        if matching_records := [
            record for record in (match.records if match else ()) if record.kind in kinds
        ]:
            return tuple(matching_records[:MAX_CANDIDATES])
        nearest = process.extract(
            " ".join(words), self._spellings, scorer=fuzz.ratio, score_cutoff=62, limit=8
        )
        long_words = (word for word in words if len(word) > 3)
        word_matches = [record for word in long_words for record, _ in self.by_word.get(word, ())]
        records = dict.fromkeys([*(self.records[index] for _, _, index in nearest), *word_matches])
        return tuple(record for record in records if record.kind in kinds)[:MAX_CANDIDATES]


@lru_cache(maxsize=16)
def get_name_index(catalogue: Catalogue) -> NameIndex:
    return NameIndex(catalogue)


def _make_match(
    records: Iterable[NamedRecord], match_type: Literal["exact", "plural", "short"]
) -> NameMatch:
    return NameMatch(tuple(dict.fromkeys(records)), match_type)


def _is_abbreviation(name: str, word: str) -> bool:
    return name == word or (len(word) >= 3 and name.startswith(word))


@lru_cache(maxsize=16)
def get_choice_names(catalogue: Catalogue) -> dict[str, str]:
    """Return {id: display name} for every option that a model or upgrade could choose.

    The options are the weapons, shields, spellcrafts and elements of `catalogue`, and "Armor".
    """
    weapons_and_shields = (
        item for item in catalogue.items.values() if item.category in ("weapon", "shield")
    )
    return {
        **{item.id: item.name for item in weapons_and_shields},
        **{spellcraft.id: spellcraft.name for spellcraft in catalogue.spellcrafts.values()},
        **{element: element.title() for element in catalogue.edition.elements},
        ARMOR_CHOICE: "Armor",
    }


@lru_cache(maxsize=16)
def get_choice_ids(catalogue: Catalogue) -> dict[str, str]:
    """Return {normalized name or id: id} for every option that a model or upgrade can choose.

    The keys come from `make_name_key`. A spellcraft is also listed under the last word of its name,
    if no other spellcraft's name ends with that word.
    """
    names = get_choice_names(catalogue)
    last_word_pairs = [
        ("".join(split_words(names[spellcraft_id])[-1:]), spellcraft_id)
        for spellcraft_id in catalogue.spellcrafts
    ]
    last_words = [word for word, _ in last_word_pairs]
    return {
        "armour": ARMOR_CHOICE,
        **{
            word: spellcraft_id
            for word, spellcraft_id in last_word_pairs
            if last_words.count(word) == 1
        },
        **{make_name_key(name): id_ for id_, name in names.items()},
        **{make_name_key(id_): id_ for id_ in names},
    }


def get_printed_name_keys(profile: Profile) -> set[str]:
    """Return the names of the items, abilities and spellcrafts on `profile`, as lookup keys.

    The keys come from `make_name_key`. They include each item's plural, each ability and spellcraft
    with the levels I to V, spellcraft ids, and ability parameters such as "poison".
    """
    skill_names = [ability_ref.ability.name for ability_ref in profile.abilities]
    skill_names += [spellcraft_ref.spellcraft.name for spellcraft_ref in profile.spellcrafts]
    return {
        *(make_name_key(item.name) + plural for item, _ in profile.items for plural in ("", "s")),
        *(key + level for key in map(make_name_key, skill_names) for level in _LEVEL_SUFFIXES),
        *(spellcraft_ref.spellcraft.id.replace("-", "") for spellcraft_ref in profile.spellcrafts),
        *(make_name_key(word) for ability_ref in profile.abilities for word in ability_ref.of),
    }


@lru_cache(maxsize=16)
def get_all_printed_name_keys(catalogue: Catalogue) -> frozenset[str]:
    return frozenset().union(*map(get_printed_name_keys, catalogue.profiles.values()))


def matches_choice_type(
    choice: str, choice_effect: ChoiceEffect | None, catalogue: Catalogue
) -> bool:
    """Return whether `choice` is the type of id that `choice_effect` takes, ignoring legality.

    `choice_effect` is an effect for which the player picks an option. `RaiseSpellcraft` takes a
    spellcraft id, `Inscribe` an item id or `ARMOR_CHOICE`, and any other effect an element such as
    "fire". Return False if `choice_effect` is None.
    """
    if isinstance(choice_effect, RaiseSpellcraft):
        return choice in catalogue.spellcrafts
    if isinstance(choice_effect, Inscribe):
        return choice == ARMOR_CHOICE or choice in catalogue.items
    return choice_effect is not None and choice in catalogue.edition.elements
