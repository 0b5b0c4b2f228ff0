"""Store and revalidate the versions of a list.

Functions that add a version expect the caller to hold the event's row lock.
"""

from datetime import datetime

from django.db.models import Max, Sum
from django.db.models.functions import Length
from django.utils.translation import gettext_lazy as _

from builder.events.models import Entry, Event, Version
from builder.events.permissions import (
    Viewer,
    can_view_list,
    needs_link_verification,
)
from builder.events.services.originals import store_original
from builder.events.services.validation import ValidationInput, build_validated_versions
from builder.exceptions import OperationRejectedError
from builder.guards.storage import charge_storage, measure_text
from builder.lists.exceptions import QuotaExceededError
from builder.lists.formats.document import write_compact_json
from builder.parties import quotas as party_quotas
from builder.parties.constraints import NamedConstraints
from builder.reviews.types import ListReview
from rules import Party

MAX_ENTRY_BYTES = 4 * 2**20


class EventActionError(OperationRejectedError):
    """An action on an event was rejected. The message tells the user why, and what to do."""


def lock_event(event: Event) -> Event:
    """Lock the event's row until the transaction ends, and return a freshly loaded instance.

    Raise EventActionError if the event has been deleted.
    """
    locked_event = Event.objects.select_for_update(no_key=True).filter(pk=event.pk).first()
    if locked_event is None:
        raise EventActionError(_("This event has been deleted."), code="event-deleted")
    return locked_event


def lock_entry(entry: Entry) -> Entry:
    return lock_event(entry.event).entries.get(pk=entry.pk)


def get_entry_constraints(entry: Entry, round_number: int = 0) -> NamedConstraints:
    if not round_number:
        return entry.event.build_constraints()
    roster = entry.get_current_version()
    if roster is None or not entry.is_active:
        raise EventActionError(
            _("A round’s party is picked from a roster, and none is in."), code="no-roster"
        )
    return entry.event.build_constraints(round_number, roster)


def add_version(
    entry: Entry,
    constraints: NamedConstraints,
    party: Party,
    now: datetime,
    source: str,
    request_id: str = "",
    review: ListReview | None = None,
) -> Version:
    """Store `party` as the current version of `entry`, with the original that `review` holds."""
    version = _build_validated_version(constraints, party)
    version.original = store_original(entry, review)
    version.handed_in, version.source, version.request_id = now, source, request_id
    version.staff_entered = source == Version.Source.DESK
    version.after_deadline = not constraints.round and now > entry.event.deadline
    version.after_reveal = _is_after_reveal(entry, constraints.round, now)
    return _store_version(entry, constraints, version)


def amend_version(entry: Entry, old_version: Version, party: Party, now: datetime) -> Version:
    """Validate `party`, a judge's edit of `old_version`, and store it as the current version.

    Return the new version. It keeps the submission time and reveal state of `old_version`, but not
    its ruling. Amending a roster revalidates the rounds' parties.
    """
    constraints = get_entry_constraints(entry, old_version.round)
    new_version = _build_validated_version(constraints, party)
    _copy_provenance(old_version, new_version)
    new_version.source, new_version.amended = Version.Source.AMENDED, now
    if new_version.checksum != old_version.checksum:
        new_version.after_reveal |= _is_after_reveal(entry, old_version.round, now)
    return _store_version(entry, constraints, new_version)


def _store_version(entry: Entry, constraints: NamedConstraints, version: Version) -> Version:
    _check_entry_quota(entry, version)
    _make_current(entry, version)
    if constraints.kind == "roster" and version.number > 1:
        revalidate_round_parties(entry)
    return version


def _is_after_reveal(entry: Entry, round_number: int, now: datetime) -> bool:
    """Return whether the list of `entry` for `round_number` has been revealed.

    The main list (0) is revealed with the event. A round's party is revealed separately, and counts
    as revealed if any of its versions was.
    """
    if round_number:
        return entry.versions.filter(round=round_number, shown=True).exists()
    return entry.event.is_revealed_at(now)


def _copy_provenance(old_version: Version, new_version: Version) -> None:
    new_version.handed_in = old_version.handed_in
    new_version.amended = old_version.amended
    new_version.original_id = old_version.original_id
    new_version.shown = old_version.shown
    new_version.after_deadline = old_version.after_deadline
    new_version.after_reveal = old_version.after_reveal
    new_version.staff_entered = old_version.staff_entered


def revalidate_round_parties(entry: Entry) -> None:
    versions_by_round = {version.round: version for version in entry.versions.filter(current=True)}
    roster = versions_by_round.pop(0)
    old_versions = list(versions_by_round.values())
    inputs = [
        ValidationInput(version.document, entry.event.build_constraints(version.round, roster))
        for version in old_versions
    ]
    for old_version, new_version in zip(
        old_versions, build_validated_versions(inputs), strict=True
    ):
        if not _is_same_list_and_verdict(old_version, new_version):
            store_revalidated_version(old_version, new_version, roster)


def build_revalidated_version(
    old_version: Version, constraints: NamedConstraints
) -> Version | None:
    """Validate `old_version` under `constraints`, and return the result as an unsaved version.

    Return None if the document and the verdict are the same.
    """
    (new_version,) = build_validated_versions([ValidationInput(old_version.document, constraints)])
    return None if _is_same_list_and_verdict(old_version, new_version) else new_version


def _is_same_list_and_verdict(first: Version, second: Version) -> bool:
    return first.document == second.document and first.snapshot == second.snapshot


def store_revalidated_version(
    old_version: Version, new_version: Version, roster: Version | None
) -> bool:
    """Make `new_version` current instead of `old_version`, and return whether the errors changed.

    It inherits a "returned" ruling always, and an "accepted" one unless there is a new error.

    A round's party has the `roster` that it was validated against. If the private link may not show
    that roster, the new version is marked `staff_entered`, which hides it from an unverified link
    too, because its findings would disclose the roster.
    """
    _copy_provenance(old_version, new_version)
    new_version.source = Version.Source.AGAIN
    if roster and needs_link_verification(roster) and not can_view_list(Viewer.PLAYER, roster):
        new_version.staff_entered = True
    errors, old_errors = new_version.snapshot.error_keys, old_version.snapshot.error_keys
    if old_version.ruling == Version.Ruling.RETURNED or errors <= old_errors:
        new_version.ruling = old_version.ruling
        new_version.reason = old_version.reason
        new_version.ruled = old_version.ruled
        new_version.ruled_by_id = old_version.ruled_by_id
        new_version.reason_unsealed = old_version.reason_unsealed
    _make_current(old_version.entry, new_version)
    return errors != old_errors


def _build_validated_version(constraints: NamedConstraints, party: Party) -> Version:
    document = write_compact_json(constraints.apply_to(party))
    return build_validated_versions([ValidationInput(document, constraints)])[0]


def _check_entry_quota(entry: Entry, version: Version) -> None:
    """Raise EventActionError if `version` is too large, alone or with the versions of `entry`.

    A document of at most `SMALL_DOCUMENT_BYTES` is always allowed, however much `entry` stores.
    """
    if len(version.document) <= party_quotas.SMALL_DOCUMENT_BYTES:
        return
    current = entry.get_current_version(version.round)
    try:
        party_quotas.check_document_size(version.document, current.document if current else "")
    except QuotaExceededError as error:
        raise EventActionError.from_rejection(error) from error
    usage = entry.versions.aggregate(size=Sum(Length("document") + Length("verdict"), default=0))
    if usage["size"] + len(version.document) + len(version.verdict) > MAX_ENTRY_BYTES:
        raise EventActionError(
            _(
                "An entry keeps up to %(megabytes)s MB of lists, and this one is too large for "
                "what is left. Bring it as plain text."
            ),
            code="entry-size-quota",
            megabytes=MAX_ENTRY_BYTES // 2**20,
        )


def _make_current(entry: Entry, version: Version) -> None:
    size = measure_text(version.document, version.verdict)
    charge_storage(size, reserve_key=f"entry {entry.key}")
    last_number = entry.versions.aggregate(last=Max("number"))["last"] or 0
    if last_number:
        entry.versions.filter(round=version.round, current=True).update(current=False)
    version.entry, version.number = entry, last_number + 1
    version.save()
