"""Sign up, submit lists, withdraw, and manage the private link to an entry.

`now` is always server time, and a repeated request changes nothing. Staff never read the entry
token (`Entry.receipt`), because they would keep that access after their role ends.
"""

import hashlib
from datetime import datetime, timedelta

from django.db import transaction
from django.utils.translation import gettext_lazy as _

from builder.accounts.models import Owner, User
from builder.events.models import Entry, Event, SingleUseLink, Version
from builder.events.models.event import new_token
from builder.events.names import normalize_player_name
from builder.events.permissions import (
    Viewer,
    can_view_list,
    is_blind,
    is_staff,
    needs_link_verification,
)
from builder.events.services import attendance as attendance_services
from builder.events.services.validation import validate_outside_lock
from builder.events.services.versions import (
    EventActionError,
    add_version,
    get_entry_constraints,
    lock_entry,
    lock_event,
)
from builder.guards import ratelimit
from builder.guards.ratelimit import ENTRIES
from builder.guards.storage import charge_storage, measure_text
from builder.lists.formats.document import write_compact_json
from builder.reviews.types import ListReview
from rules import Party
from rules.checksum import compute_checksum

MAX_ENTRIES = 1000
MAX_ENTRIES_PER_OWNER = 20  # A team captain may enter a whole team.
MAX_VERSIONS = 200
# For how long after its arrival a list that was in time may still be confirmed.
CONFIRMATION_GRACE_PERIOD = timedelta(minutes=15)


def get_submission_time(event: Event, review: ListReview | None, now: datetime) -> datetime:
    """Return the time to record for the list of `review`, which its player confirms at `now`.

    If the deadline passed while the list was parsed and confirmed, that is when the list arrived.
    After the reveal it is always `now`, since the player could have seen other lists.
    """
    if review is None or review.arrival_time is None or review.event_key != event.key:
        return now
    is_in_grace_period = now <= review.arrival_time + CONFIRMATION_GRACE_PERIOD
    if review.arrival_time <= event.deadline < now and is_in_grace_period and not event.revealed:
        return review.arrival_time
    return now


@validate_outside_lock
@transaction.atomic
def submit_list(
    event: Event,
    player: str,
    party: Party,
    now: datetime,
    nonce: str,
    owner: Owner | None = None,
    ip_address: str = "",
    review: ListReview | None = None,
) -> Entry:
    """Store `party`, legal or not, as the main list of `player`, and return the entry.

    This handles submissions through the event's invitation link. An entry of `owner` with that name
    and no list is reused. Otherwise a new one is created, and waitlisted if the event is full.

    A repeated request returns the existing entry, even after the deadline. It is recognized by the
    form's `nonce`, or by the same `owner`, name and list. Raise EventActionError if submissions are
    closed or a limit on entries or list size is exceeded.
    """
    event = lock_event(event)
    request_id = compute_request_id(event.key, nonce, player, write_compact_json(party))
    entry = event.entries.filter(request_id=request_id).first()
    if entry := entry or _find_entry_with_same_list(owner, event, player, party):
        return entry
    if error := get_closed_error(event, now):
        raise error
    entry = _find_owned_entry(owner, event, player)
    if entry is None or entry.get_current_version():
        _check_entry_limits(event, owner, ip_address)
        entry = add_entry(event, player, now, owner=owner, request_id=request_id)
    add_version(entry, event.build_constraints(), party, now, Version.Source.PLAYER, review=review)
    return entry


@transaction.atomic
def register_player(
    event: Event,
    player: str,
    now: datetime,
    nonce: str,
    owner: Owner | None = None,
    ip_address: str = "",
) -> Entry:
    """Create and return an entry for `player` with no list, waitlisted if the event is full.

    The list is submitted later, through the private link. If the request repeats `nonce`, or
    `owner` already has an active entry with that name, return the existing entry. Raise
    EventActionError if sign-up is closed or a limit on entries is exceeded.
    """
    event = lock_event(event)
    request_id = compute_request_id(event.key, "sign-up", nonce, player)
    entry = event.entries.filter(request_id=request_id).first()
    if entry := entry or _find_owned_entry(owner, event, player):
        return entry
    if error := get_closed_error(event, now, is_sign_up=True):
        raise error
    _check_entry_limits(event, owner, ip_address)
    return add_entry(event, player, now, owner=owner, request_id=request_id)


@validate_outside_lock
@transaction.atomic
def submit_version(
    entry: Entry,
    round_number: int,
    party: Party,
    now: datetime,
    nonce: str,
    review: ListReview | None = None,
) -> Version:
    """Store the player's `party` as a new current version of `entry`, and return that version.

    `round_number` 0 is the main list. Submitting it clears the entry's `reopened` and `withdrawn`,
    and a new roster revalidates the rounds' parties. A repeated request with the same `nonce`
    returns the existing version. Raise EventActionError if submission is closed, a round has no
    roster, or the entry's limit on versions or size is exceeded.
    """
    entry = lock_entry(entry)
    request_id = compute_request_id(nonce, str(round_number), write_compact_json(party))
    if existing_version := entry.versions.filter(request_id=request_id).first():
        return existing_version
    if error := get_entry_closed_error(entry, round_number, now):
        raise error
    if entry.versions.count() >= MAX_VERSIONS:
        raise EventActionError(
            _("An entry keeps up to %(limit)s versions. Ask at the desk."),
            code="version-quota",
            limit=MAX_VERSIONS,
        )
    constraints = get_entry_constraints(entry, round_number)
    if not round_number:
        attendance_services.update_entry(entry, reopened=False, withdrawn=None)
    return add_version(entry, constraints, party, now, Version.Source.PLAYER, request_id, review)


def get_closed_error(
    event: Event, now: datetime, *, is_sign_up: bool = False
) -> EventActionError | None:
    """Return why `event` accepts no new entry at `now`, or None if it does.

    It accepts none without staff, or after the deadline or the reveal. `is_sign_up` means that the
    entry comes without a list.
    """
    if event.is_abandoned:
        return _make_abandoned_error()
    if event.is_open(now):
        return None
    if is_sign_up:
        return EventActionError(
            _("Signing up has closed. Ask the organiser to enter you."), code="sign-up-closed"
        )
    return _make_closed_error()


def get_entry_closed_error(
    entry: Entry, round_number: int, now: datetime
) -> EventActionError | None:
    """Return why the player cannot submit a list at `now`, or None if they can.

    The main list (`round_number` 0) closes at the deadline or reveal, unless the entry is reopened.
    A round's party has no deadline, but is locked once submitted, unless a judge returns it. Both
    are closed if the entry is removed, the event has no staff, or staff entered the current list
    and the private link is unverified.
    """
    if entry.removed:
        return EventActionError(
            _("This entry was removed at the desk. Ask the organiser."), code="entry-removed"
        )
    if entry.event.is_abandoned:
        return _make_abandoned_error()
    current = entry.get_current_version(round_number)
    if not (round_number or entry.is_open(now)):
        return _make_closed_error()
    if current and needs_link_verification(current):
        return EventActionError(
            _("The desk entered this list. To change it, check in or ask the desk for a link."),
            code="link-unverified",
        )
    if round_number and current and not current.is_returned:
        return EventActionError(
            _("Your party for round %(round)s is locked. A judge can return it to you."),
            code="party-locked",
            round=round_number,
        )
    return None


def _make_abandoned_error() -> EventActionError:
    return EventActionError(
        _("Nobody runs this event any more, so it takes no lists and no judge will answer."),
        code="event-abandoned",
    )


def _make_closed_error() -> EventActionError:
    return EventActionError(
        _("Handing in has closed. Ask the organiser to reopen it for you."),
        code="submissions-closed",
    )


@transaction.atomic
def withdraw_entry(entry: Entry, now: datetime) -> None:
    entry = lock_entry(entry)
    if entry.withdrawn:
        return
    if not entry.event.is_abandoned and (error := get_entry_closed_error(entry, 0, now)):
        raise error
    attendance_services.update_entry(entry, withdrawn=now, checked_in=None)


def add_entry(event: Event, player: str, now: datetime, **fields: object) -> Entry:
    if event.entries.filter(removed=None).count() >= MAX_ENTRIES:
        raise EventActionError(
            _("The event is full: it holds up to %(limit)s entries."),
            code="event-full",
            limit=f"{MAX_ENTRIES:,}",
        )
    charge_storage(measure_text(player), reserve_key=f"entries of {event.key}")
    waitlisted = attendance_services.get_waitlist_time(event)
    return event.entries.create(player=player, created=now, waitlisted=waitlisted, **fields)


def compute_request_id(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()


def check_staff_entry_limit(event: Event, owner: Owner, entry: Entry | None = None) -> None:
    """Raise EventActionError if `owner` is staff of `event` and owns an entry other than `entry`.

    Withdrawn and removed entries do not count. Nor do those that `owner` created as a judge,
    perhaps for someone else (`owned_through_role`).
    """
    owned_entries = event.entries.filter(
        owner=owner, owned_through_role=False, withdrawn=None, removed=None
    )
    if is_staff(event, owner.user) and any(other != entry for other in owned_entries):
        raise EventActionError(
            _("You have your own entry in this event already. Enter other players at the desk."),
            code="staff-already-entered",
        )


def _check_entry_limits(event: Event, owner: Owner | None, ip_address: str) -> None:
    """Raise EventActionError if `owner` or the network of `ip_address` may not add another entry.

    Staff may own one entry in `event` (`check_staff_entry_limit`), and anyone at most
    `MAX_ENTRIES_PER_OWNER`, including withdrawn and removed ones. The network has its own rate
    limit, because a guest can become a new owner by discarding a cookie, and this call counts
    towards it. Nothing is checked if `owner` is None.
    """
    if owner is None:
        return
    check_staff_entry_limit(event, owner)
    if event.entries.filter(owner=owner).count() >= MAX_ENTRIES_PER_OWNER:
        raise EventActionError(
            _(
                "One browser can make up to %(limit)s entries in an event. Use the player’s own "
                "device, or ask the organiser to enter them."
            ),
            code="owner-entry-quota",
            limit=MAX_ENTRIES_PER_OWNER,
        )
    if ratelimit.count_usage(ENTRIES, f"{event.key} {ratelimit.get_network_key(ip_address)}"):
        raise EventActionError(
            _(
                "Too many entries have come from this network. Try again in ten minutes, or ask "
                "the organiser to enter you."
            ),
            code="network-entry-quota",
        )


def _find_owned_entry(owner: Owner | None, event: Event, player: str) -> Entry | None:
    """Return the entry of `owner` in `event` named `player`, or None. `owner` None matches nothing.

    Names are compared by `normalize_player_name`, and withdrawn and removed entries are ignored.
    Callers reuse the entry, so that a player who signs up twice does not count twice towards the
    player cap.
    """
    owned_entries = event.entries.filter(owner=owner, withdrawn=None, removed=None) if owner else ()
    return next(
        (
            entry
            for entry in owned_entries
            if normalize_player_name(entry.player) == normalize_player_name(player)
        ),
        None,
    )


def _find_entry_with_same_list(
    owner: Owner | None, event: Event, player: str, party: Party
) -> Entry | None:
    """Return the entry of `owner` named exactly `player` whose round 0 list is `party`, or None.

    Current lists are compared by checksum. Withdrawn and removed entries are ignored, as are lists
    that the private link hides. This prevents a duplicate entry when a player misses the
    response and submits again from a new form, whose idempotency nonce differs.
    """
    if owner is None:
        return None
    matching_versions = Version.objects.filter(
        entry__in=event.entries.filter(owner=owner, player=player, withdrawn=None, removed=None),
        current=True,
        round=0,
        checksum=compute_checksum(event.build_constraints().apply_to(party)),
    )
    # Matching a list that the link cannot view would confirm a guess at that list.
    for version in matching_versions:
        if can_view_list(Viewer.LINK_HOLDER, version):
            return version.entry
    return None


@transaction.atomic
def issue_link(entry: Entry, issuer: User) -> SingleUseLink:
    """Return an unused one-time link with which a player can become the owner of `entry`.

    If the entry already has an unused link from `issuer`, return that. Otherwise delete any earlier
    link and create a new one.
    """
    entry = lock_entry(entry)
    SingleUseLink.objects.filter(entry=entry).exclude(issuer=issuer, used=None).delete()
    return SingleUseLink.objects.get_or_create(entry=entry, defaults={"issuer": issuer})[0]


def is_link_usable(link: SingleUseLink) -> bool:
    return link.used is None and is_staff(link.entry.event, link.issuer)


@transaction.atomic
def redeem_link(link: SingleUseLink, owner: Owner, now: datetime) -> Entry:
    """Consume the single-use `link`, make `owner` the owner of its entry, and return the entry.

    The entry's secret token is replaced, so its previous private link stops working. The player
    therefore notices if the issuer redeems `link` instead. `link_verified` is set to `now`, so the
    new private link shows lists that staff entered. If a blind organiser issued `link`,
    `receipt_blind` is set, so it hides sealed lists. Other owners' saved parties are unlinked from
    the entry.

    If `owner` has already redeemed `link`, return the entry unchanged. Raise EventActionError if
    `link` is otherwise used or deleted, its issuer is no longer staff, or `owner` is staff with
    another entry.
    """
    entry = lock_entry(link.entry)
    stored_link = SingleUseLink.objects.filter(pk=link.pk).first()
    if stored_link and stored_link.used and entry.owner == owner:
        return entry
    if stored_link is None or stored_link.issuer is None or not is_link_usable(stored_link):
        raise EventActionError(
            _("This link has been used or cancelled. Ask the desk for a new one."), code="link-used"
        )
    check_staff_entry_limit(entry.event, owner, entry)
    stored_link.used = now
    stored_link.save(update_fields=["used"])
    _rotate_entry_token(
        entry, owner, verified_at=now, is_link_blind=is_blind(entry.event, stored_link.issuer)
    )
    return entry


@transaction.atomic
def revoke_links(entry: Entry) -> None:
    """Revoke all players' access to `entry`, including that of the browser that created it.

    Its single-use link is deleted and its secret token replaced. It loses its owner, its link
    verification and its links to saved parties.
    """
    entry = lock_entry(entry)
    SingleUseLink.objects.filter(entry=entry).delete()
    _rotate_entry_token(entry, owner=None, verified_at=None, is_link_blind=False)


def _rotate_entry_token(
    entry: Entry, owner: Owner | None, verified_at: datetime | None, is_link_blind: bool
) -> None:
    entry.receipt, entry.link_verified = new_token(), verified_at
    entry.receipt_blind = is_link_blind
    entry.owner, entry.owned_through_role = owner, False
    # Otherwise, repeating the request that created the entry would return the new token.
    entry.request_id = None
    entry.save()
    # A saved party's pages link to the entry that it was submitted to, which would leak the token.
    entry.sources.exclude(saved_party__owner=owner).delete()
