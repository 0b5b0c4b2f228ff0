"""Identify the Owner of a request. A guest gets a row and a cookie on the first write."""

import hashlib
import secrets
from collections.abc import Callable

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse

from builder.accounts.models import Owner

GUEST_COOKIE_NAME = "eldfall_guest"
# The maximum that browsers allow. Each write renews it.
GUEST_COOKIE_MAX_AGE = 400 * 24 * 60 * 60
_PENDING_TOKEN_KEY = "eldfall.guest"
_PROPOSED_TOKEN_KEY = "eldfall.proposed_guest"

View = Callable[[HttpRequest], HttpResponse]


def build_owner_filter(request: HttpRequest, field: str = "owner") -> Q:
    """Return a filter for the rows whose Owner foreign key `field` is the client of `request`.

    The client is the logged-in user, or else the guest cookie's guest. With neither, the filter
    matches nothing. It runs no query and creates nothing.
    """
    if request.user.is_authenticated:
        return Q(**{f"{field}__user": request.user})
    token = _get_guest_token(request)
    return Q(**{f"{field}__guest": hash_token(token)}) if token else Q(pk__in=[])


def build_browser_owner_filter(request: HttpRequest) -> Q:
    """Return a filter for rows whose `owner` is the logged-in user or the guest cookie's guest.

    Unlike `build_owner_filter`, it matches the guest's rows even while a user is logged in. That
    guest still exists if its data was not moved to the account at login. Use this filter for
    changes that the browser queued earlier, which may belong to that guest.
    """
    token = _get_guest_token(request)
    return (
        build_owner_filter(request) | Q(owner__guest=hash_token(token))
        if token
        else build_owner_filter(request)
    )


def get_or_create_owner(request: HttpRequest) -> Owner:
    if request.user.is_authenticated:
        return Owner.objects.get_or_create(user=request.user)[0]
    token = (
        _get_guest_token(request)
        or request.META.get(_PROPOSED_TOKEN_KEY)
        or secrets.token_urlsafe(32)
    )
    request.META[_PENDING_TOKEN_KEY] = token
    return Owner.objects.get_or_create(guest=hash_token(token))[0]


def get_guest(request: HttpRequest) -> Owner | None:
    """Return the guest of this browser's cookie, whether or not a user is logged in."""
    token = _get_guest_token(request)
    return Owner.objects.filter(guest=hash_token(token)).first() if token else None


def select_owners_for_update() -> QuerySet[Owner]:
    """Return a queryset of all Owners that locks the rows it fetches until the transaction ends.

    The lock is `FOR NO KEY UPDATE`, so other transactions can still insert rows with a foreign key
    to a locked Owner. On PostgreSQL, `FOR UPDATE` would deadlock with an editor change, which locks
    its party and then inserts such a row: its idempotency record.
    """
    return Owner.objects.select_for_update(no_key=True)


def propose_guest_token(request: HttpRequest, token: str) -> None:
    """Use `token` as the cookie value if `request` creates a new guest."""
    request.META[_PROPOSED_TOKEN_KEY] = token


def clear_guest_cookie(request: HttpRequest) -> None:
    """Remove the guest cookie from `request`, and make its response delete it in the browser."""
    request.META[_PENDING_TOKEN_KEY] = ""
    request.COOKIES.pop(GUEST_COOKIE_NAME, None)


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _get_guest_token(request: HttpRequest) -> str | None:
    return request.META.get(_PENDING_TOKEN_KEY) or request.COOKIES.get(GUEST_COOKIE_NAME)


def guest_cookie_middleware(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if request.META.get(_PENDING_TOKEN_KEY) == "":
            response.delete_cookie(GUEST_COOKIE_NAME, samesite="Lax")
        elif (
            request.method == "POST"
            and GUEST_COOKIE_NAME not in response.cookies
            and (token := _get_guest_token(request))
        ):
            response.set_cookie(
                GUEST_COOKIE_NAME,
                token,
                max_age=GUEST_COOKIE_MAX_AGE,
                httponly=True,
                samesite="Lax",
                secure=request.is_secure(),
            )
        return response

    return middleware
