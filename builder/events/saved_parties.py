"""Link saved parties to events: their current constraints and where they were submitted.

The parties app cannot import this one, so it calls methods of `Event` and `SubmissionSource`,
the models that `SavedParty` is related to.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from django.db.models import Prefetch, Q
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from builder.accounts.guests import hash_token
from builder.accounts.models import Owner
from builder.events.models import Entry, Event, SubmissionSource, Version
from builder.events.permissions import (
    Viewer,
    can_view_list,
)
from builder.events.services.submissions import get_entry_closed_error
from builder.lists.constraints import get_earliest_open_date
from builder.parties.constraints import NamedConstraints, PartySubmission, deserialize_constraints
from builder.parties.models import SavedParty
from rules.checksum import compute_checksum


def list_current_constraints(saved_parties: Sequence[SavedParty]) -> list[NamedConstraints]:
    """Return the constraints that its event now puts on each of `saved_parties`, in order.

    Each party must have a snapshot in `conditions_json`. If its event is deleted, it gets that
    snapshot with `is_outdated` set. This takes at most three queries, and saves nothing.
    """
    event_ids = {saved_party.event_id for saved_party in saved_parties if saved_party.event_id}
    entry_ids = {saved_party.entry_id for saved_party in saved_parties if saved_party.entry_id}
    rosters = Prefetch("versions", Version.objects.filter(round=0, current=True))
    events = Event.objects.in_bulk(event_ids)
    entries = Entry.objects.select_related("event").prefetch_related(rosters).in_bulk(entry_ids)
    return [
        _refresh_constraints(
            saved_party, events.get(saved_party.event_id), entries.get(saved_party.entry_id)
        )
        for saved_party in saved_parties
    ]


def _refresh_constraints(
    saved_party: SavedParty, event: Event | None, entry: Entry | None
) -> NamedConstraints:
    """Return the current constraints of `saved_party`, whose `event` and `entry` are given.

    The only version in `entry.versions` must be the prefetched current main list.
    """
    snapshot = deserialize_constraints(saved_party.conditions_json)
    if event is None:
        return replace(snapshot, is_outdated=True)
    constraints = replace(
        event.build_constraints(snapshot.round),
        roster=snapshot.roster,
        roster_ruling=snapshot.roster_ruling,
    )
    # A revoked link must disclose neither the new token nor a roster that was submitted since.
    if not _matches_digest(get_link_token(event, entry), saved_party.link_digest):
        return replace(constraints, is_outdated=bool(snapshot.round))
    roster = next(iter(entry.versions.all()), None) if entry else None
    if roster and can_view_list(Viewer.PLAYER, roster):
        constraints = event.build_constraints(snapshot.round, roster)
    query = {"party": saved_party.key}
    if entry:
        return_path = reverse("events:bring", args=[entry.receipt, snapshot.round], query=query)
    else:
        return_path = reverse("events:join", args=[event.invitation], query=query)
    return replace(constraints, return_path=return_path)


def get_link_token(event: Event, entry: Entry | None) -> str:
    """Return the secret in the private link of `entry`, or else in the invitation to `event`."""
    return entry.receipt if entry else event.invitation


def _matches_digest(token: str, link_digest: str) -> bool:
    return constant_time_compare(hash_token(token), link_digest)


def list_linked_entry_ids(owner: Owner) -> set[int]:
    """Return the ids of the entries whose unrevoked private link opened a party of `owner`."""
    rows = owner.parties.exclude(entry=None).values_list("entry", "entry__receipt", "link_digest")
    return {entry_id for entry_id, token, digest in rows if _matches_digest(token, digest)}


def _find_source_party(version: Version, candidates: Iterable[SavedParty]) -> SavedParty | None:
    """Return the first of `candidates` that has the checksum of `version`, or None.

    The event's settings are applied to each candidate first. This identifies the saved party behind
    a list that was submitted by pasting its text.
    """
    constraints = version.entry.event.build_constraints(version.round)
    for saved_party in candidates:
        if compute_checksum(constraints.apply_to(saved_party.party)) == version.checksum:
            return saved_party
    return None


def save_submission_source(
    entry: Entry,
    round_number: int,
    saved_party: SavedParty | None,
    candidates: Iterable[SavedParty],
) -> None:
    """Record which saved party the current list of `entry` for `round_number` came from.

    That is `saved_party`, or else the first of `candidates` with the list's checksum. Do nothing if
    there is none, or if staff entered the list.
    """
    version = entry.get_current_version(round_number)
    # A repeated request, after staff replaced the list.
    if version is None or version.staff_entered:
        return
    if saved_party := saved_party or _find_source_party(version, candidates):
        entry.sources.update_or_create(round=round_number, defaults={"saved_party": saved_party})


def find_submissions(party_ids: Collection[int]) -> dict[int, list[PartySubmission]]:
    """Return, by saved party id, the submissions of `party_ids` to events that are not over.

    An event is over once its date is before `get_earliest_open_date()` and its deadline is before
    today. Withdrawn and removed entries are ignored, and a party with no submission has no key. If
    a party was submitted for several rounds of one entry, only the highest round is included.

    Each list has the events dated today or later, by ascending date, or else only the most recent
    event. Callers validate the party against the first item.
    """
    sources = SubmissionSource.objects.filter(saved_party__in=party_ids)
    # Every tap calls this, and building the full query would take a tenth of its time.
    if not sources.exists():
        return {}
    earliest_date, today = get_earliest_open_date(), timezone.now().date()
    sources = sources.filter(
        Q(entry__event__date__gte=earliest_date) | Q(entry__event__deadline__date__gte=today),
        entry__withdrawn=None,
        entry__removed=None,
    )
    current_versions = Prefetch("entry__versions", Version.objects.filter(current=True))
    sources = sources.select_related("entry__event", "saved_party").defer("saved_party__document")
    ordered = sources.prefetch_related(current_versions).order_by("entry__event__date", "round")
    by_party: dict[int, dict[int, SubmissionSource]] = defaultdict(dict)
    for source in ordered:
        by_party[source.saved_party_id][source.entry_id] = source
    submissions = {}
    for party_id, by_entry in by_party.items():
        party_sources = list(by_entry.values())
        upcoming = [source for source in party_sources if source.entry.event.date >= today]
        submissions[party_id] = list(map(_build_submission, upcoming or party_sources[-1:]))
    return submissions


def _build_submission(source: SubmissionSource) -> PartySubmission:
    entry, event = source.entry, source.entry.event
    versions = {version.round: version for version in entry.versions.all()}
    version, roster = versions[source.round], None
    if event.kind == "roster" and can_view_list(Viewer.PLAYER, versions[0]):
        roster = versions[0]
    pick_constraints = None
    if roster and not source.round:
        round_constraints = event.build_constraints(1, roster)
        pick_constraints = replace(round_constraints, round=0)
    event_constraints = event.build_constraints(source.round, roster)
    return PartySubmission(
        constraints=event_constraints,
        entry_path=entry.private_path,
        resubmit_path=_get_resubmit_path(entry, source),
        checksum=version.checksum if can_view_list(Viewer.LINK_HOLDER, version) else "",
        status=version.ruling or version.snapshot.status,
        is_from_dashboard=version.staff_entered or version.amended is not None,
        pick_constraints=pick_constraints,
        is_sealed=not version.is_revealed,
    )


def _get_resubmit_path(entry: Entry, source: SubmissionSource) -> str:
    if get_entry_closed_error(entry, source.round, timezone.now()):
        return ""
    query = {"party": source.saved_party.key}
    return reverse("events:bring", args=[entry.receipt, source.round], query=query)
