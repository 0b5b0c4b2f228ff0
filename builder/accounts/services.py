"""Move a guest's data to an account, create the first staff user, and manage login lockout."""

import secrets
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from axes.utils import reset
from django.db import transaction
from django.db.models import ForeignObjectRel, Q, QuerySet
from django.dispatch import Signal
from django.http import HttpRequest
from django.utils import timezone

from builder.accounts.case_folding import fold_case
from builder.accounts.guests import hash_token, select_owners_for_update
from builder.accounts.models import FirstStaffLink, Owner, User
from builder.transactions import iterate_with_pauses, list_first_batch

MAX_OWNED_COUNT = 99

# Sent with `guest` and `owner` before the rows move, for apps whose rows could conflict.
pre_adoption = Signal()

FIRST_STAFF_LINK_LIFETIME = timedelta(hours=24)


def merge_collection(owner: Owner, collection: dict[str, int], keep_to_collection: bool) -> None:
    """Merge `collection`, miniature counts by profile id, into that of `owner`, and save it.

    Each count becomes the larger of the two, not their sum, because both count the same miniatures.
    A true `keep_to_collection` turns on the owner's preference of that name, to build parties only
    from owned miniatures. A false one leaves it unchanged.
    """
    for profile, count in collection.items():
        owner.collection[profile] = max(count, owner.collection.get(profile, 0))
    owner.keep_to_collection |= keep_to_collection
    owner.save(update_fields=["collection", "keep_to_collection"])


def adopt_guest(guest_id: int, user: User) -> None:
    """Move all data of the guest Owner `guest_id` to the Owner of `user`, and delete the guest.

    The two miniature collections are merged. `pre_adoption` is sent before rows move, so that apps
    can resolve rows that would conflict. Do nothing if the guest no longer exists. If the guest has
    too many rows for one transaction, the oldest move first, and a repeated call moves the rest.
    """
    for field_name, rows in _list_owned_rows(guest_id):
        for primary_keys in iterate_with_pauses(_iterate_excess_batches(rows)):
            with transaction.atomic():
                if owners := _begin_adoption(guest_id, user):
                    _, owner = owners
                    rows.filter(pk__in=primary_keys).update(**{field_name: owner})
    _finish_adoption(guest_id, user)


def _iterate_excess_batches(rows: QuerySet[Any]) -> Iterator[list[Any]]:
    """Yield the primary keys of the oldest `rows` to move, until the rest fit one transaction."""
    while True:
        primary_keys, is_complete = list_first_batch(rows)
        if is_complete:
            return
        # The newest rows stay to the end, such as the idempotency records that a retry needs.
        yield primary_keys[: len(primary_keys) // 2 + 1]


def _list_owned_rows(owner_id: int) -> list[tuple[str, QuerySet[Any]]]:
    """Return the name of each foreign key to Owner, and its rows that refer to `owner_id`."""
    return [
        (field.name, field.model._base_manager.filter(**{field.name: owner_id}))
        for relation in Owner._meta.get_fields(include_hidden=True)
        if isinstance(relation, ForeignObjectRel) and (field := relation.field)
    ]


def _begin_adoption(guest_id: int, user: User) -> tuple[Owner, Owner] | None:
    """Lock and return (the guest, the Owner of `user`), or return None if the guest is gone."""
    guest = select_owners_for_update().filter(pk=guest_id).first()
    if guest is None:
        return None
    owner, _ = select_owners_for_update().get_or_create(user=user)
    pre_adoption.send(Owner, guest=guest, owner=owner)
    return guest, owner


@transaction.atomic
def _finish_adoption(guest_id: int, user: User) -> None:
    owners = _begin_adoption(guest_id, user)
    if owners is None:
        return
    guest, owner = owners
    merge_collection(owner, guest.collection, guest.keep_to_collection)
    owned_rows = _list_owned_rows(guest_id)
    # Wait for writes in progress first, so that the rows which they add are moved too.
    for _, rows in owned_rows:
        list(rows.select_for_update(no_key=True).values_list("pk"))
    for field_name, rows in owned_rows:
        rows.update(**{field_name: owner})
    guest.delete()


def create_first_staff_token() -> str | None:
    """Return a new token for the sign-up link that creates the site's first staff user.

    Its hash is stored, and expired tokens are deleted. Other tokens stay valid, since another
    server may have printed one. If the site has staff, delete all tokens and return None.
    """
    if _has_staff():
        FirstStaffLink.objects.all().delete()
        return None
    FirstStaffLink.objects.filter(made__lt=timezone.now() - FIRST_STAFF_LINK_LIFETIME).delete()
    token = secrets.token_urlsafe(24)
    FirstStaffLink.objects.create(digest=hash_token(token))
    return token


def is_first_staff_token_valid(token: str) -> bool:
    return _get_unexpired_links(token).exists() and not _has_staff()


@transaction.atomic
def redeem_first_staff_token(token: str, user: User) -> bool:
    """Save `user` as staff and superuser, delete every `FirstStaffLink`, and return True.

    Return False and change nothing if `token` is unknown or expired, or the site already has staff.
    """
    # Lock every link, so that two different tokens cannot both be redeemed.
    list(FirstStaffLink.objects.select_for_update().order_by("pk"))
    if not is_first_staff_token_valid(token):
        return False
    FirstStaffLink.objects.all().delete()
    user.is_staff = user.is_superuser = True
    user.save()
    return True


def _has_staff() -> bool:
    return User.objects.filter(Q(is_staff=True) | Q(is_superuser=True)).exists()


def _get_unexpired_links(token: str) -> QuerySet[FirstStaffLink]:
    return FirstStaffLink.objects.filter(
        digest=hash_token(token), made__gte=timezone.now() - FIRST_STAFF_LINK_LIFETIME
    )


def get_attempted_username(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Return the username of a login attempt, normalized as django-axes' key for counting failures.

    It comes from `credentials`, or else from the POST data, and is normally case-folded.
    """
    name = (credentials or {}).get("username") or request.POST.get("username", "")
    return _get_lockout_key(str(name).replace("\0", ""))


def reset_lockout(user: User) -> None:
    reset(username=_get_lockout_key(user.username))


def _get_lockout_key(username: str) -> str:
    """Return the key, of at most 150 characters, that counts failed logins for `username`.

    It is case-folded, because login ignores case. If several accounts differ only in case, it is
    not: otherwise a login to one would reset the other's count.
    """
    if len(User.objects.list_case_variants(username)) > 1:
        return username[:150]
    return fold_case(username).casefold()[:150]
