"""Compare a printed sheet with the lists that were submitted to an event."""

import re
from dataclasses import dataclass
from operator import attrgetter

from rapidfuzz.distance import OSA

from builder.events.models import Entry, Version
from builder.events.names import normalize_player_name
from builder.lists.diff import ListDiff, compute_list_diff
from rules import Party
from rules.checksum import VERSION, normalize_checksum

_CHECKSUM = re.compile(r"\w-\w{4}-\w{4}", re.ASCII)
MAX_CHECKSUM_TYPOS = 2


@dataclass(frozen=True)
class SheetComparison:
    """The result of comparing a printed sheet with one entry.

    `version` is the entry's version that has the sheet's checksum, if there is one, and may have
    been replaced since. `current` is the current version that `differences` is relative to.
    """

    entry: Entry
    current: Version
    version: Version | None
    # The sheet is the first list. None if only a checksum was typed and no version has it.
    differences: ListDiff | None
    is_guess: bool = False  # The entry was chosen by similarity alone.

    @property
    def is_match(self) -> bool:
        return self.version is not None and self.version.current


def parse_checksum(text: str) -> str | None:
    """Return typed `text` as a list checksum such as "1-4KQ7-M2XD", or None if it is not one.

    The first digit, the checksum format's version, may be omitted from `text`, because it is the
    same on every printed sheet.
    """
    candidates = (normalize_checksum(text), normalize_checksum(VERSION + text))
    return next(filter(_CHECKSUM.fullmatch, candidates), None)


def _has_checksum(version: Version, checksum: str) -> bool:
    return checksum in (version.checksum, version.raw_checksum)


def compare_sheet(
    versions: list[Version], checksum: str, printed_party: Party | None, entry: Entry | None
) -> list[SheetComparison]:
    """Compare a printed sheet with the submitted `versions`, and return a result per candidate.

    The sheet is given by its `checksum` and, if known, its content `printed_party`. The only
    candidate is `entry`, if given. Otherwise the candidates are the entries with the sheet's player
    name, or else those with `checksum`, or else, if `printed_party` is known, the one with the most
    similar list. Results in which a current version has `checksum` come first.
    """
    by_entry: dict[int, list[Version]] = {}
    for version in sorted(versions, key=attrgetter("number"), reverse=True):
        by_entry.setdefault(version.entry_id, []).append(version)
    histories = list(by_entry.values())
    if entry:
        candidate_histories = [by_entry[entry.pk]] if entry.pk in by_entry else []
    else:
        normalized_name = normalize_player_name(printed_party.player) if printed_party else None
        candidate_histories = [
            history
            for history in histories
            if normalize_player_name(history[0].entry.player) == normalized_name
        ]
        candidate_histories = candidate_histories or [
            history
            for history in histories
            if any(_has_checksum(version, checksum) for version in history)
        ]
    if candidate_histories or entry:
        results = [
            _compare_with_entry(history, checksum, printed_party) for history in candidate_histories
        ]
        return sorted(results, key=lambda result: not result.is_match)
    if printed_party is None:
        return []
    guesses = [
        _compare_with_entry(history, checksum, printed_party, is_guess=True)
        for history in histories
    ]
    guesses.sort(key=lambda guess: guess.differences.count if guess.differences else 0)
    return guesses[:1]


def may_match_sealed_party(result: SheetComparison, sealed_entry_ids: set[int]) -> bool:
    """Return whether `result` must be hidden from blind staff to protect a round's sealed party.

    `sealed_entry_ids` are the entries with an unrevealed party for a round, which the printed sheet
    might show. Return False if the sheet's checksum matched a current version or any round 0
    version. Otherwise return whether `result.entry` is in `sealed_entry_ids` or, if
    `result.is_guess`, whether that set is non-empty. The sealed parties themselves are not
    compared, because a match would confirm a guess at their content.
    """
    if result.is_match or (result.version and not result.version.round):
        return False
    return bool(sealed_entry_ids) if result.is_guess else result.entry.pk in sealed_entry_ids


def find_similar_checksums(versions: list[Version], checksum: str) -> list[Version]:
    """Return the current `versions` whose checksum is 1 to `MAX_CHECKSUM_TYPOS` edits away.

    An edit inserts, deletes or replaces a character of `checksum`, or swaps two adjacent ones.
    Exact matches are excluded.
    """
    current_versions = [version for version in versions if version.current]
    return [
        version
        for version in current_versions
        if 0 < OSA.distance(version.checksum, checksum) <= MAX_CHECKSUM_TYPOS
    ]


def _compare_with_entry(
    history: list[Version], checksum: str, printed_party: Party | None, is_guess: bool = False
) -> SheetComparison:
    """Compare a printed sheet with `history`, which is one entry's versions, newest first.

    The result's `version` is the one with the sheet's `checksum`, if any. Its `differences` compare
    the sheet's content (`printed_party`, or else that version's party) with a current version: the
    one for that version's round, or else the most similar one. They are None if the content is
    unknown. `is_guess` means that the entry was chosen only by similarity.
    """
    entry = history[0].entry
    matching_versions = [version for version in history if _has_checksum(version, checksum)]
    version = next(
        (candidate for candidate in matching_versions if candidate.current),
        matching_versions[0] if matching_versions else None,
    )
    printed_party = printed_party or (version.party if version else None)
    current_versions = sorted(
        (version for version in history if version.current), key=lambda version: version.round
    )
    if printed_party is None:
        return SheetComparison(entry, current_versions[0], None, None)
    if version:
        same_round_versions = [other for other in current_versions if other.round == version.round]
        current_versions = same_round_versions or current_versions
    # In a roster event, the sheet may show the roster or any round's party.
    pairs = [
        (version, compute_list_diff(printed_party, version.party, entry.event.catalogue))
        for version in current_versions
    ]
    current, list_diff = min(pairs, key=lambda pair: pair[1].count)
    return SheetComparison(entry, current, version, list_diff, is_guess)
