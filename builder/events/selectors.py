"""Query the data that event pages display: entries, version history and charts."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from builder.catalogue.cache import get_catalogue
from builder.catalogue.selectors import AvailableFieldCard
from builder.events.constraints import is_probably_party
from builder.events.models import Entry, Event, Version
from builder.events.names import find_missing_players, make_sort_key, normalize_player_name
from builder.events.permissions import (
    Viewer,
)
from builder.events.snapshots import VerdictSnapshot
from builder.events.visibility import (
    STATUS_LABELS,
    Submission,
    list_entry_submissions,
    list_visible_submissions,
)
from builder.lists.presenters import get_faction_label
from builder.parties.constraints import NamedConstraints
from builder.parties.models import SavedParty
from rules import Catalogue, Party, Verdict
from rules.party import count_profiles, count_upgrades
from rules.records import Faction

PartyCandidate = tuple[SavedParty, Verdict]

MAX_CHART_BARS = 10
MAX_LISTED_PARTIES = 100


@dataclass
class EntryRow:
    """An entry with its current lists, as one row of the dashboard or of an export."""

    entry: Entry
    main_list: Submission | None = None  # The fixed party or roster.
    rounds: dict[int, Submission] = field(default_factory=dict)
    has_duplicate_name: bool = False
    waitlist_position: int = 0  # Starts at 1; 0 if the entry is not on the waiting list.

    @cached_property
    def visible_snapshot(self) -> VerdictSnapshot | None:
        """The stored verdict of `main_list`, or None if that is missing or redacted."""
        return self.main_list.snapshot if self.main_list and self.main_list.is_visible else None

    @property
    def faction(self) -> Faction | None:
        snapshot = self.visible_snapshot
        return self.entry.event.catalogue.factions.get(snapshot.faction) if snapshot else None

    @property
    def legal(self) -> bool | None:
        return self.main_list.status == "legal" if self.main_list else None

    @cached_property
    def status(self) -> str:
        return self.main_list.status if self.main_list else "no-list"

    @property
    def verdict(self) -> str:
        return STATUS_LABELS[self.status]

    @cached_property
    def state(self) -> str:
        if not self.entry.is_active:
            return "removed" if self.entry.removed else "withdrawn"
        if self.main_list is None:
            return "awaited"
        return "overruled" if self.main_list.is_overruled else self.main_list.ruling or "waiting"

    @property
    def looks_like_party(self) -> bool:
        """Whether this is a roster within the event's party size, so perhaps submitted by mistake.

        False if a judge has ruled on it, the viewer may not see it, the entry is withdrawn or
        removed, or the event's rosters are no larger than its parties.
        """
        if not (self.visible_snapshot and self.state == "waiting"):
            return False
        return is_probably_party(self.entry.event, "roster", self.visible_snapshot.total)

    @property
    def has_unverified_link(self) -> bool:
        """Whether the entry has an owner, an unverified private link and a list entered by staff.

        The link does not show that list until staff verify that the real player holds it.
        """
        submissions = filter(None, (self.main_list, *self.rounds.values()))
        return self.entry.owner_id is not None and any(
            submission.needs_link_verification for submission in submissions
        )

    @property
    def has_round_to_review(self) -> bool:
        """Whether a round's party is not legal and no judge has ruled on it."""
        return any(
            not submission.ruling and not submission.is_legal for submission in self.rounds.values()
        )

    @property
    def round_parties(self) -> list[tuple[int, Submission | None]]:
        return [(number, self.rounds.get(number)) for number in self.entry.event.round_numbers]


# Maps a filter's name to its label and predicate. Only the last filter selects withdrawn or removed
# entries.
ROW_FILTERS: dict[str, tuple[str, Callable[[EntryRow], bool]]] = {
    "all": ("All", lambda row: True),
    "waiting": ("To review", lambda row: row.state == "waiting"),
    "rounds": ("Round to review", lambda row: row.has_round_to_review),
    "legal": ("Legal", lambda row: row.legal is True),
    "checking": ("Needs checking", lambda row: row.status == "needs-checking"),
    "illegal": ("Not legal", lambda row: row.status in ("not-legal", "needs-leader")),
    "accepted": ("Accepted", lambda row: row.state in ("accepted", "overruled")),
    "returned": ("Returned", lambda row: row.state == "returned"),
    "awaited": ("No list", lambda row: row.main_list is None),
    "waitlisted": ("Waiting list", lambda row: row.waitlist_position > 0),
    "dropped": ("Dropped", lambda row: row.entry.dropped is not None),
    "doubled": ("Duplicate name", lambda row: row.has_duplicate_name),
    "gone": ("Withdrawn or removed", lambda row: True),
}
ROW_SORT_KEYS: dict[str, Callable[[EntryRow], tuple[object, ...]]] = {
    "player": lambda row: (),
    "faction": lambda row: (row.visible_snapshot.faction_label if row.visible_snapshot else "",),
    "points": lambda row: (-row.visible_snapshot.total if row.visible_snapshot else 0,),
    "verdict": lambda row: (bool(row.legal), row.verdict),
    "time": lambda row: (-row.main_list.handed_in.timestamp() if row.main_list else 0,),
}


def list_entry_rows(
    viewer: Viewer, event: Event, *, with_documents: bool = False, with_outlines: bool = False
) -> list[EntryRow]:
    """Return a row for each entry of `event`, even if withdrawn or removed, sorted by player name.

    Its lists are as `viewer` may see them. The options are those of `list_visible_submissions`.
    This takes two queries.
    """
    entries = list(event.entries.all())
    rows = {entry.pk: EntryRow(entry) for entry in entries}
    for submission in list_visible_submissions(
        viewer, event, entries, with_documents=with_documents, with_outlines=with_outlines
    ):
        row = rows[submission.entry.pk]
        if submission.round:
            row.rounds[submission.round] = submission
        else:
            row.main_list = submission
    names = {
        pk: normalize_player_name(row.entry.player)
        for pk, row in rows.items()
        if row.entry.is_active
    }
    name_counts = Counter(names.values())
    for pk, name in names.items():
        rows[pk].has_duplicate_name = name_counts[name] > 1
    waitlist = [
        (row.entry.waitlisted, pk)
        for pk, row in rows.items()
        if row.entry.waitlisted and row.entry.is_active and not row.entry.dropped
    ]
    for position, (_, pk) in enumerate(sorted(waitlist), 1):
        rows[pk].waitlist_position = position
    return sorted(rows.values(), key=lambda row: (make_sort_key(row.entry.player), row.entry.pk))


def filter_rows(rows: list[EntryRow], filter_name: str) -> list[EntryRow]:
    predicate = ROW_FILTERS[filter_name][1]
    selects_active = filter_name != "gone"
    return [row for row in rows if row.entry.is_active == selects_active and predicate(row)]


def list_names_without_entry(event: Event, rows: list[EntryRow]) -> list[str]:
    """Return the sorted names in `event.expected` that match no entry in `rows`.

    `event.expected` is the staff's list of the players who are due to enter.
    """
    missing = find_missing_players(event.expected.splitlines(), (row.entry.player for row in rows))
    return sorted((player.name for player in missing), key=make_sort_key)


@dataclass(frozen=True)
class EntryHistory:
    main_list: Submission | None
    rounds: list[tuple[int, Submission | None]]
    earlier_versions: list[Submission]  # Newest first.

    @property
    def revalidated_lists(self) -> list[Submission]:
        current = (self.main_list, *(submission for _, submission in self.rounds))
        return [
            submission
            for submission in current
            if submission and submission.source == Version.Source.AGAIN
        ]


def get_entry_history(viewer: Viewer, entry: Entry) -> EntryHistory:
    submissions = list_entry_submissions(viewer, entry)
    current = {submission.round: submission for submission in submissions if submission.current}
    return EntryHistory(
        current.get(0),
        [(number, current.get(number)) for number in entry.event.round_numbers],
        [submission for submission in reversed(submissions) if not submission.current],
    )


def partition_saved_parties(
    constraints: NamedConstraints, parties: Iterable[SavedParty]
) -> tuple[list[PartyCandidate], list[PartyCandidate]]:
    """Split `parties` into (suitable, unsuitable) lists of (saved party, verdict) pairs.

    Each is validated under `constraints`. If `constraints.round` is 0, the suitable ones are those
    of the kind that the event requires, party or roster, legal or not. For a later round they are
    the legal ones; rosters are then omitted from both lists, and parties that were picked from a
    roster come first in each.
    """
    catalogue = get_catalogue(constraints.edition)
    candidates = [
        (
            saved_party,
            constraints.validate_party(constraints.apply_to(saved_party.party), catalogue),
        )
        for saved_party in parties
    ]
    if not constraints.round:
        same_kind_candidates = [
            candidate for candidate in candidates if candidate[0].party.kind == constraints.kind
        ]
        return same_kind_candidates, [
            candidate for candidate in candidates if candidate[0].party.kind != constraints.kind
        ]
    candidates = [candidate for candidate in candidates if candidate[0].party.kind == "party"]
    candidates.sort(
        key=lambda candidate: not (candidate[0].constraints and candidate[0].constraints.roster)
    )
    legal_candidates = [candidate for candidate in candidates if candidate[1].legal]
    return legal_candidates, [candidate for candidate in candidates if not candidate[1].legal]


@dataclass(frozen=True)
class ChartBar:
    name: str
    list_count: int  # The number of lists that include it.
    copy_count: int = 0
    faction: Faction | None = None


def build_faction_chart(parties: Sequence[Party], catalogue: Catalogue) -> list[ChartBar]:
    counts = Counter(get_faction_label(party, catalogue) for party in parties)
    factions = {faction.name: faction for faction in catalogue.factions.values()}
    bars = [ChartBar(label, count, faction=factions.get(label)) for label, count in counts.items()]
    return sorted(bars, key=_make_bar_sort_key)


def build_profile_chart(parties: Sequence[Party], catalogue: Catalogue) -> list[ChartBar]:
    return _build_popularity_chart(
        [count_profiles(party) for party in parties], catalogue.get_profile_name
    )


def build_upgrade_chart(parties: Sequence[Party], catalogue: Catalogue) -> list[ChartBar]:
    return _build_popularity_chart(
        [count_upgrades(party) for party in parties], catalogue.get_upgrade_name
    )


def _build_popularity_chart(
    counts_per_party: list[Counter[str]], get_name: Callable[[str], str]
) -> list[ChartBar]:
    list_counts = Counter(id_ for counts in counts_per_party for id_ in counts)
    copy_counts = Counter(id_ for counts in counts_per_party for id_ in counts.elements())
    bars = [ChartBar(get_name(id_), list_counts[id_], copy_counts[id_]) for id_ in list_counts]
    return sorted(bars, key=_make_bar_sort_key)[:MAX_CHART_BARS]


def _make_bar_sort_key(bar: ChartBar) -> tuple[int, int, str]:
    return -bar.list_count, -bar.copy_count, bar.name


def list_table_cards(plan: Mapping[str, Any], table_number: int) -> list[AvailableFieldCard]:
    """Return the field cards (rule references) that `plan` assigns to table `table_number`.

    `plan` is a value of `Event.tables`, described in `TablePlanForm`. A card that is no longer in
    its edition is skipped.
    """
    keys = sorted(key for key, tables in plan.get("cards", {}).items() if table_number in tables)
    card_references = (
        (get_catalogue(edition), id_) for edition, id_ in (key.split("/") for key in keys)
    )
    return [
        AvailableFieldCard(catalogue.field_cards[id_], catalogue.edition)
        for catalogue, id_ in card_references
        if id_ in catalogue.field_cards
    ]


def get_plan_editions(plan: Mapping[str, Any]) -> set[str]:
    return {key.partition("/")[0] for key in plan.get("cards", ())}
