"""Process a form once, however many times a browser submits it.

Each rendering of a page has its own CSRF token, so identical fields mean a duplicate submission.
The duplicate waits for the first request and gets the same redirect. It gets the same cookies too,
because a browser discards the first response when it resubmits. A form that was rejected is
validated again.
"""

import hashlib
import json
import time
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from builder.accounts import guests
from builder.guards import errors
from builder.guards.models import SentForm
from builder.jobs.request_executor import release_request_thread

FORM_RETENTION = timedelta(minutes=2)
DUPLICATE_TIMEOUT_SECONDS = 20
# Requests with these headers come from scripts that handle their own retries.
_SCRIPT_HEADERS = ("X-Builder", "HX-Request")
_GUEST_TOKEN_PLACEHOLDER = "NEW-GUEST"


def idempotency_middleware(get_response: guests.View) -> guests.View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not _is_browser_form_post(request):
            return get_response(request)
        try:
            with errors.suppress_disk_full():
                return _respond_once(request, get_response)
            # The disk is full. Skip deduplication, since the form may be read-only.
            return get_response(request)
        except errors.DATABASE_UNAVAILABLE_ERRORS:
            return errors.render_database_unavailable(request)

    return middleware


def purge_expired_forms() -> None:
    SentForm.objects.filter(received__lt=timezone.now() - FORM_RETENTION).delete()


def _is_browser_form_post(request: HttpRequest) -> bool:
    return (
        request.method == "POST"
        and not request.path_info.startswith("/api/")
        and not any(header in request.headers for header in _SCRIPT_HEADERS)
        and settings.CSRF_COOKIE_NAME in request.COOKIES
        and "csrfmiddlewaretoken" in request.POST
    )


def _respond_once(request: HttpRequest, get_response: guests.View) -> HttpResponse:
    fingerprint = _compute_fingerprint(request)
    csrf_cookie_hash = _compute_hmac(request.COOKIES[settings.CSRF_COOKIE_NAME])
    purge_expired_forms()
    deadline = time.monotonic() + DUPLICATE_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        sent_form, is_first = SentForm.objects.get_or_create(
            digest=_compute_hmac(fingerprint), defaults={"browsers": [csrf_cookie_hash]}
        )
        # Derived from the form, so that the database never stores a guest's cookie.
        guest_token = _compute_hmac(f"{fingerprint} {sent_form.received.isoformat()}")
        if is_first:
            guests.propose_guest_token(request, guest_token)
            response = get_response(request)
            # The form is already processed, and must not be processed again.
            with errors.suppress_disk_full():
                _store_response(sent_form, response, guest_token)
            return response
        # Replaying to another browser would let another site log a visitor in as its own user.
        if csrf_cookie_hash not in sent_form.browsers:
            return get_response(request)
        if sent_form.reply:
            return _replay_response(sent_form, guest_token)
        # The first request may need an active thread to finish.
        with release_request_thread():
            time.sleep(0.1)
    detail = "This form was sent twice, and the first is still being worked on. Look again shortly."
    return errors.render_error(request, 409, "That is already under way", detail)


def _compute_fingerprint(request: HttpRequest) -> str:
    """Return a string that identifies the URL, fields and uploaded files of `request`."""
    files_hash = hashlib.sha256()
    for _, uploads in request.FILES.lists():
        for upload in uploads:
            files_hash.update(f"{upload.name} {upload.size}".encode(errors="replace"))
            for chunk in upload.chunks():
                files_hash.update(chunk)
            upload.seek(0)
    return json.dumps([request.get_full_path(), list(request.POST.lists()), files_hash.hexdigest()])


def _compute_hmac(text: str) -> str:
    return salted_hmac("sent form", text, algorithm="sha256").hexdigest()


def _store_response(sent_form: SentForm, response: HttpResponse, guest_token: str) -> None:
    """Save a redirect `response` in `sent_form`, to be replayed to duplicate submissions.

    No guest's secret is stored: `guest_token`, the cookie value for a guest that this request
    creates, is replaced by a placeholder, and an existing guest's cookie is omitted. If `response`
    sets a new CSRF cookie, its hash is added to `sent_form.browsers`, the clients that may get the
    replay. If `response` is not a 302 or 303, delete `sent_form` instead, so that a resubmission is
    processed again.
    """
    queryset = SentForm.objects.filter(pk=sent_form.pk)
    if response.status_code not in (302, 303):
        queryset.delete()
        return
    cookies = [
        cookie.OutputString().replace(guest_token, _GUEST_TOKEN_PLACEHOLDER)
        for name, cookie in response.cookies.items()
        if name != guests.GUEST_COOKIE_NAME or cookie.value in ("", guest_token)
    ]
    # Logging in rotates the CSRF cookie.
    if new_csrf_cookie := response.cookies.get(settings.CSRF_COOKIE_NAME):
        sent_form.browsers.append(_compute_hmac(new_csrf_cookie.value))
    stored_response = {
        "status": response.status_code,
        "headers": dict(response.headers),
        "cookies": cookies,
    }
    queryset.update(reply=stored_response, browsers=sent_form.browsers)


def _replay_response(sent_form: SentForm, guest_token: str) -> HttpResponse:
    headers = sent_form.reply["headers"]
    response = HttpResponseRedirect(
        headers["Location"], status=sent_form.reply["status"], headers=headers
    )
    for cookie in sent_form.reply["cookies"]:
        response.cookies.load(cookie.replace(_GUEST_TOKEN_PLACEHOLDER, guest_token))
    return response
