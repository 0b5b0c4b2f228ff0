"""Access-control decorators and rendering helpers for event views.

The decorators resolve the keys in the URL to model instances, or respond with 404.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.cache import add_never_cache_headers

from builder.accounts.models import User
from builder.events.models import Entry, Event
from builder.events.permissions import get_managed_event_or_404, has_organiser_rights, is_blind
from builder.events.services.events import claim_organiser_role
from builder.events.services.versions import EventActionError
from builder.form_errors import list_labelled_errors
from builder.reviews.prompts import UNSEEN_PROMPTS_MESSAGE, Resolution
from builder.site_address import get_request_site_url, get_shareable_site_url

View = Callable[..., HttpResponse]


def mark_private(view: View) -> View:
    """Decorate `view` to disable caching, search indexing and cross-site Referer headers."""

    @wraps(view)
    def call_view(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        response = view(request, **kwargs)
        del response["Cache-Control"]
        add_never_cache_headers(response)
        # Not no-referrer: with it, a browser posts "Origin: null", which fails the CSRF check.
        response["Referrer-Policy"] = "same-origin"
        response["X-Robots-Tag"] = "noindex"
        return response

    return call_view


def require_event_staff(view: View) -> View:
    @wraps(view)
    def call_view(request: HttpRequest, key: str, **kwargs: Any) -> HttpResponse:
        # Checked before any lookup, so the response does not disclose whether the event exists.
        if not request.user.is_authenticated:
            return redirect_to_login(
                request.get_full_path() if request.method == "GET" else "/events"
            )
        event = get_managed_event_or_404(request, key)
        if "entry" in kwargs:
            kwargs["entry"] = get_object_or_404(event.entries, key=kwargs["entry"])
        return view(request, event, **kwargs)

    return mark_private(call_view)


def require_organiser(view: View) -> View:
    @wraps(view)
    def call_view(request: HttpRequest, event: Event, **kwargs: Any) -> HttpResponse:
        if event.organiser_id is None and request.method == "POST":
            claim_organiser_role(event, get_request_user(request))
        if not has_organiser_rights(event, request.user):
            raise PermissionDenied("Only the organiser can do that.")
        return view(request, event, **kwargs)

    return require_event_staff(call_view)


def require_entry_token(view: View) -> View:
    @wraps(view)
    def call_view(request: HttpRequest, receipt: str, **kwargs: Any) -> HttpResponse:
        return view(request, _get_entry_by_token(receipt), **kwargs)

    return mark_private(call_view)


def _get_entry_by_token(token: str) -> Entry:
    return get_object_or_404(Entry.objects.select_related("event"), receipt=token)


def get_request_user(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


def render_event_page(
    request: HttpRequest, event: Event, template_name: str, status: int = 200, /, **context: Any
) -> HttpResponse:
    """Render a page of `event`, with times in the event's time zone.

    `template_name` is a full path that ends in ".html", or else NAME for "events/NAME.html".
    `context` gains `event`, `catalogue`, `site` (the base URL for links) and `site_is_local_only`
    (whether other devices cannot open that URL).
    """
    site_url = get_shareable_site_url(request)
    context |= {
        "event": event,
        "catalogue": event.catalogue,
        "site": site_url or get_request_site_url(request),
        "site_is_local_only": not site_url,
    }
    with timezone.override(event.zone):
        template = (
            template_name if template_name.endswith(".html") else f"events/{template_name}.html"
        )
        return render(request, template, context, status=status)


def render_staff_page(
    request: HttpRequest, event: Event, template_name: str, status: int = 200, /, **context: Any
) -> HttpResponse:
    context |= {
        "viewer_is_blind": is_blind(event, request.user),
        "has_organiser_rights": has_organiser_rights(event, request.user),
        "is_open": event.is_open(timezone.now()),
    }
    return render_event_page(request, event, template_name, status, **context)


def check_form(form: Form) -> None:
    """Raise EventActionError, which lists the errors of `form`, unless `form` is valid."""
    if not form.is_valid():
        raise EventActionError("%(errors)s", code="invalid-form", errors=format_form_errors(form))


def reject_unseen_prompts(resolution: Resolution) -> None:
    """Raise EventActionError if the posted answers have raised a prompt that the page lacked."""
    if resolution.has_unseen_prompts:
        raise EventActionError(UNSEEN_PROMPTS_MESSAGE, code="unseen-prompts")


def format_form_errors(form: Form) -> str:
    return " ".join(list_labelled_errors(form))
