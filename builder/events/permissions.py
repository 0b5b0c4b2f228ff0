"""Check who may manage an event and who may view a submitted list.

Users who are not staff get a 404 for an event's dashboard, so they cannot tell that it exists.
"""

from enum import Enum, auto

from django.contrib.auth.models import AnonymousUser
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from builder.accounts.models import User
from builder.events.models import Event, Version

RequestUser = User | AnonymousUser


class Viewer(Enum):
    """The role in which somebody looks at a submitted list. See `can_view_list`."""

    # A judge, or an organiser who does not play. Get it only from `get_staff_viewer`.
    STAFF = auto()
    # An organiser who plays too, and so sees only the verdict of a list until it is revealed.
    BLIND_ORGANISER = auto()
    # Anyone, including an opponent.
    PUBLIC = auto()
    # The holder of the private link of the list's own entry.
    LINK_HOLDER = auto()
    # That link's holder, when starting a game with the list or picking a party from it.
    PLAYER = auto()


def list_managed_events(user: RequestUser) -> QuerySet[Event]:
    """Return the events of which `user` is the organiser or a judge, latest first."""
    if not user.is_authenticated:
        return Event.objects.none()
    judged_event_ids = Event.judges.through.objects.filter(user=user).values("event")
    return Event.objects.filter(Q(organiser=user) | Q(pk__in=judged_event_ids)).order_by(
        "-date", "-pk"
    )


def get_managed_event_or_404(request: HttpRequest, key: str) -> Event:
    # PostgreSQL rejects a NUL character, even in a query parameter.
    return get_object_or_404(list_managed_events(request.user), key=key.replace("\0", " "))


def is_staff(event: Event, user: RequestUser | None) -> bool:
    return user is not None and list_managed_events(user).filter(pk=event.pk).exists()


def has_organiser_rights(event: Event, staff_user: RequestUser) -> bool:
    """Return whether `staff_user` is the organiser, or the event has none.

    The caller must already have checked that `staff_user` is staff of `event`.
    """
    return event.organiser_id in (staff_user.pk, None)


def is_blind(event: Event, staff_user: RequestUser) -> bool:
    """Return whether `staff_user` is the organiser and `event.blind` is set.

    Such an organiser also plays, and so sees only the verdict of a list until it is revealed.
    """
    return event.blind and event.organiser_id == staff_user.pk


def get_staff_viewer(event: Event, staff_user: RequestUser) -> Viewer:
    """Return the role of `staff_user`, who the caller must have checked is staff of `event`."""
    return Viewer.BLIND_ORGANISER if is_blind(event, staff_user) else Viewer.STAFF


def can_view_list(viewer: Viewer, version: Version) -> bool:
    """Return whether `viewer` may see the content of `version`, and not only its verdict.

    Pages and exports do not ask this: they get their lists from `visibility.py`, which does.
    """
    entry = version.entry
    match viewer:
        case Viewer.STAFF:
            return True
        case Viewer.BLIND_ORGANISER:
            return version.is_revealed
        case Viewer.PUBLIC:
            return version.is_revealed and version.current and entry.is_active
        case Viewer.LINK_HOLDER:
            # A blind organiser could otherwise read a sealed list through a link that they issued.
            is_sealed = entry.is_link_blind and not version.is_revealed
            return not (is_sealed or needs_link_verification(version))
        case Viewer.PLAYER:
            is_public = entry.has_seat and can_view_list(Viewer.PUBLIC, version)
            return is_public or can_view_list(Viewer.LINK_HOLDER, version)


def can_view_main_lists(viewer: Viewer, event: Event) -> bool:
    """Return whether the staff member `viewer` may see every fixed party or roster of `event`.

    If not, they must not be told that some input matches a list, which would confirm a guess at it,
    nor read a parser's notes, which quote it.
    """
    return viewer is Viewer.STAFF or event.revealed is not None


def needs_link_verification(version: Version) -> bool:
    """Return whether staff entered `version` and the entry's private link is still unverified.

    Anybody can sign up under any name, so the link must not show such a list until staff have
    verified that the real player holds it.
    """
    return version.staff_entered and version.entry.link_verified is None
