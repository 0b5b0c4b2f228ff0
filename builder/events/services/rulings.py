"""Staff actions on an entry's list: enter, amend, accept or return it for correction.

The submission deadline does not apply to them.
"""

from collections.abc import Iterable
from datetime import datetime

from django.db import transaction
from django.utils.translation import gettext_lazy as _

from builder.accounts.models import User
from builder.events.models import Entry, Event, Version
from builder.events.permissions import Viewer, can_view_list, is_blind
from builder.events.services import attendance as attendance_services
from builder.events.services.submissions import add_entry, compute_request_id
from builder.events.services.validation import validate_outside_lock
from builder.events.services.versions import (
    EventActionError,
    add_version,
    amend_version,
    get_entry_constraints,
    lock_entry,
    lock_event,
    revalidate_round_parties,
)
from builder.lists.formats.document import write_compact_json
from builder.reviews.types import ListReview
from builder.transactions import MAX_BATCH_ROWS, iterate_with_pauses
from rules import Party

# By the kind of list, and whether it is revealed.
_REPLACEMENT_MESSAGES = {
    ("party", False): _("Nothing is entered yet: this would replace their party."),
    ("party", True): _("Nothing is entered yet: this would replace their revealed party."),
    ("roster", False): _("Nothing is entered yet: this would replace their roster."),
    ("roster", True): _("Nothing is entered yet: this would replace their revealed roster."),
    ("round", False): _(
        "Nothing is entered yet: this would replace their party for round %(round)s."
    ),
    ("round", True): _(
        "Nothing is entered yet: this would replace their revealed party for round %(round)s."
    ),
}


class UnconfirmedReplacementError(EventActionError):
    """The new list would replace `version`, and the judge has not confirmed that."""

    def __init__(self, version: Version) -> None:
        kind = "round" if version.round else version.entry.event.kind
        message = _REPLACEMENT_MESSAGES[kind, bool(version.is_revealed)]
        super().__init__(message, code="unconfirmed-replacement", round=version.round)
        self.version_number = version.number


@validate_outside_lock
@transaction.atomic
def create_walk_in_entry(
    event: Event,
    player: str,
    party: Party | None,
    now: datetime,
    nonce: str,
    review: ListReview | None = None,
) -> Entry:
    """Create and return an entry that staff make for `player`, with `party` as its list.

    If `party` is None, the player may submit a list later, regardless of the deadline. The entry is
    waitlisted if the event is full, and checked in if any other entry is. A repeated request with
    the same `nonce`, `player` and `party` returns the same entry.
    """
    event = lock_event(event)
    # Must differ from a player's request id, because repeating that one returns the entry's link.
    request_id = compute_request_id(
        event.key, "desk", nonce, player, write_compact_json(party) if party else ""
    )
    if entry := event.entries.filter(request_id=request_id).first():
        return entry
    entry = add_entry(event, player, now, request_id=request_id, reopened=party is None)
    if attendance_services.is_checking_in(event):  # A walk-in is present in person.
        attendance_services.check_in_entries(event, [entry.key], now)
    if party:
        add_version(
            entry, event.build_constraints(), party, now, Version.Source.DESK, review=review
        )
    return entry


@validate_outside_lock
@transaction.atomic
def add_staff_version(
    entry: Entry,
    round_number: int,
    party: Party,
    now: datetime,
    nonce: str,
    confirmed_number: int | None = None,
    review: ListReview | None = None,
) -> None:
    """Store `party` as the current version of `entry` for `round_number`, entered by staff.

    Round 0 is the fixed party or roster. Storing it clears the entry's `reopened` and `withdrawn`,
    and revalidates any rounds' parties. A repeated request with the same `nonce`, round and `party`
    does nothing.

    In a revealed event or a roster event, replacing a list raises UnconfirmedReplacementError
    unless `confirmed_number` is its `Version.number`, which shows that the judge has agreed to
    replace it. Raise EventActionError if a round has no roster to pick from or the list exceeds a
    size limit.
    """
    entry = lock_entry(entry)
    request_id = compute_request_id(nonce, str(round_number), write_compact_json(party))
    if entry.versions.filter(request_id=request_id).exists():
        return
    current_version = entry.get_current_version(round_number)
    if (
        current_version
        and current_version.number != confirmed_number
        and (entry.event.revealed or entry.event.kind == "roster")
    ):
        raise UnconfirmedReplacementError(current_version)
    add_version(
        entry,
        get_entry_constraints(entry, round_number),
        party,
        now,
        Version.Source.DESK,
        request_id,
        review,
    )
    if not round_number:
        attendance_services.update_entry(entry, reopened=False, withdrawn=None)


@validate_outside_lock
@transaction.atomic
def amend_list(
    entry: Entry, version_number: int, party: Party, now: datetime, viewer: Viewer
) -> None:
    """Store `party`, which staff made by confirming version `version_number`, as a new version.

    The old version stays in the history, and its ruling does not carry over. Do nothing if `party`
    equals it. Raise EventActionError if that version is outdated, the entry is withdrawn or
    removed, or `viewer` may not view the list.
    """
    entry = lock_entry(entry)
    version = _require_current_version(entry, version_number)
    if not can_view_list(viewer, version):
        raise make_sealed_list_error()
    if party != version.stored_party:
        _apply_amendment(entry, version, party, now)


def make_sealed_list_error() -> EventActionError:
    return EventActionError(
        _("You see only this list’s verdict. Its player or a judge can confirm it."),
        code="blind-cannot-answer",
    )


@validate_outside_lock
@transaction.atomic
def undo_answer(entry: Entry, version_number: int, now: datetime, viewer: Viewer) -> None:
    entry = lock_entry(entry)
    version = _require_current_version(entry, version_number)
    answered_version = find_answered_version(version)
    if answered_version is None or not can_view_list(viewer, version):
        raise EventActionError(_("There is no answer to undo."), code="no-answer-to-undo")
    _apply_amendment(entry, version, answered_version.stored_party, now)


def find_answered_version(version: Version) -> Version | None:
    """Return the version before `version`, if staff made `version` by answering its question."""
    if version.source != Version.Source.AMENDED:
        return None
    earlier_versions = version.entry.versions.filter(round=version.round, number__lt=version.number)
    previous_version = earlier_versions.order_by("number").last()
    if previous_version is None or previous_version.snapshot.status != "needs-checking":
        return None
    has_fewer_questions = len(version.party.questions) < len(previous_version.party.questions)
    return previous_version if has_fewer_questions else None


def _apply_amendment(entry: Entry, version: Version, party: Party, now: datetime) -> None:
    amend_version(entry, version, party, now)
    # The new version has no ruling, so accepting it would not close the entry that the return
    # reopened. Close it here.
    if not version.round and version.ruling == Version.Ruling.RETURNED:
        Entry.objects.filter(pk=entry.pk).update(reopened=False)


@validate_outside_lock
@transaction.atomic
def apply_ruling(
    entry: Entry, number: int, ruling: str, reason: str, staff_user: User, now: datetime
) -> None:
    """Record `ruling`, "accepted" or "returned" for correction, on version `number` of `entry`.

    Returning the round 0 list sets `entry.reopened`, which allows one more submission, and
    accepting a returned one clears it. A ruling on a roster revalidates the entry's round parties.
    The PDF sheet states a return or the acceptance of a list that is not legal, so making or
    replacing such a ruling clears `Version.printed`.

    Raise EventActionError if the entry is withdrawn or removed, if that version is no longer
    current, or if `reason` is empty when returning a list or accepting one that is not legal.
    """
    entry = lock_entry(entry)
    version = _require_current_version(entry, number)
    is_return = ruling == Version.Ruling.RETURNED
    if is_return and not reason:
        raise EventActionError(
            _("Give the player a reason for returning the list."), code="return-needs-reason"
        )
    if not reason and version.snapshot.status == "needs-checking":
        raise EventActionError(
            _("This list needs checking. Answer its questions, or give a reason."),
            code="questions-need-reason",
        )
    if not reason and not version.snapshot.legal:
        raise EventActionError(
            _("This list is not legal. Give a reason for overruling the verdict."),
            code="overruling-needs-reason",
        )
    # Accepting closes an entry that a return reopened, but not one that staff reopened separately.
    if not version.round and Version.Ruling.RETURNED in (ruling, version.ruling):
        Entry.objects.filter(pk=entry.pk).update(reopened=is_return)
    if is_return or version.is_returned or not version.snapshot.legal:
        version.printed = False  # The sheet states the ruling, so it must be printed again.
    version.reason_unsealed = is_return and (
        entry.is_link_blind or is_blind(entry.event, staff_user)
    )
    version.ruling, version.reason, version.ruled_by, version.ruled = (
        ruling,
        reason,
        staff_user,
        now,
    )
    version.save(
        update_fields=["ruling", "reason", "reason_unsealed", "ruled_by", "ruled", "printed"]
    )
    if not version.round and entry.event.kind == "roster":
        # A round's party is legal only if its roster is legal or accepted.
        revalidate_round_parties(entry)


def accept_legal_versions(
    event: Event, version_ids: Iterable[int], staff_user: User, now: datetime
) -> int:
    """Accept those of `version_ids` that are legal, current and not ruled on. Return the count.

    Versions of other events, and of withdrawn or removed entries, are skipped.
    """
    unreviewed_versions = Version.objects.filter(
        entry__event=event,
        entry__withdrawn=None,
        entry__removed=None,
        current=True,
        ruling="",
    )
    # A version's verdict never changes, so it is parsed with no lock held.
    legal_ids = [
        version.pk
        for version in unreviewed_versions.filter(pk__in=version_ids).iterator(chunk_size=20)
        if version.snapshot.legal
    ]
    ruling_fields = {"ruling": Version.Ruling.ACCEPTED, "ruled_by": staff_user, "ruled": now}
    accepted_count = 0
    for start in iterate_with_pauses(range(0, len(legal_ids), MAX_BATCH_ROWS)):
        with transaction.atomic():
            lock_event(event)
            batch = unreviewed_versions.filter(pk__in=legal_ids[start : start + MAX_BATCH_ROWS])
            accepted_count += batch.update(**ruling_fields)
    return accepted_count


@transaction.atomic
def rename_entry(entry: Entry, player: str) -> None:
    lock_event(entry.event).entries.filter(pk=entry.pk).update(player=player)
    entry.versions.update(printed=False)


def _require_current_version(entry: Entry, version_number: int) -> Version:
    if not entry.is_active:
        raise EventActionError(
            _("This entry was withdrawn or removed, so nothing was done. Restore it first."),
            code="entry-inactive",
        )
    version = entry.versions.filter(number=version_number, current=True).first()
    if version is None:
        raise EventActionError(
            _("That list was replaced while you were reading it. Look at the new one first."),
            code="version-replaced",
        )
    return version
