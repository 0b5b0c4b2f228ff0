"""Summarize the data of the browser's guest, and move it to the account that logs in."""

from dataclasses import dataclass

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest

from builder.accounts.guests import clear_guest_cookie, get_guest
from builder.accounts.models import Owner, User
from builder.accounts.services import adopt_guest
from builder.events.models import Entry, SubmissionSource
from builder.events.saved_parties import list_linked_entry_ids
from builder.parties.models import IS_UNTOUCHED

ADOPTION_DECLINED = "no"


@dataclass(frozen=True)
class GuestData:
    guest: Owner
    party_count: int
    photo_count: int
    entries: list[Entry]

    @property
    def is_empty(self) -> bool:
        return not (self.party_count or self.photo_count or self.entries or self.guest.collection)

    @property
    def consent_value(self) -> str:
        """The value of the `adopt` field that consents to moving the guest's data.

        It includes the entries' keys, so a new entry invalidates an earlier consent.
        """
        return " ".join(["yes", *(entry.key for entry in self.entries)])


def get_guest_data(request: HttpRequest) -> GuestData | None:
    guest = get_guest(request)
    if guest is None:
        return None
    return GuestData(
        guest,
        party_count=guest.parties.filter(deleted=None).exclude(IS_UNTOUCHED).count(),
        photo_count=guest.photos.filter(removed=None).count(),
        entries=_list_reachable_entries(guest),
    )


def _list_reachable_entries(guest: Owner) -> list[Entry]:
    """Return the event entries that `guest` has access to, oldest first.

    These are the entries that it owns, that one of its saved parties was submitted to, or whose
    private link opened one of its parties.
    """
    is_reachable = (
        Q(owner=guest)
        | Q(pk__in=SubmissionSource.objects.filter(saved_party__owner=guest).values("entry"))
        | Q(pk__in=list_linked_entry_ids(guest))
    )
    return list(Entry.objects.filter(is_reachable).select_related("event").order_by("pk"))


def adopt_at_login(request: HttpRequest | None, user: User) -> None:
    if request and (data := get_guest_data(request)):
        adopt_if_consented(request, user, data)


def adopt_if_consented(request: HttpRequest, user: User, data: GuestData) -> None:
    """Move the guest's data to `user` and delete the guest and its cookie, if the user consents.

    The answer is the POST field `adopt`. Event entries contain sealed lists, so if the guest has
    entries, `adopt` must equal `data.consent_value`. Otherwise any value but `ADOPTION_DECLINED`,
    or a missing field, is consent. A flash message says whether the data moved, unless the guest
    has no data.
    """
    answer = request.POST.get("adopt")
    has_consent = answer == data.consent_value if data.entries else answer != ADOPTION_DECLINED
    if has_consent:
        adopt_guest(data.guest.pk, user)
        clear_guest_cookie(request)
        message = "The data saved in this browser is now in your account."
    else:
        message = (
            "The data saved in this browser has not moved to your account. "
            "It is back when you log out, or you can move it under Account."
        )
    if not data.is_empty:
        messages.info(request, message, fail_silently=True)
