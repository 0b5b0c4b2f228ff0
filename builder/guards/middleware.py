"""Middleware that normalizes or rejects requests, in the order of `settings.MIDDLEWARE`."""

import logging
import math
import time
from contextlib import suppress
from datetime import UTC, datetime
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.db import DataError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.request import split_domain_port
from django.urls import is_valid_path, reverse
from django.utils import timezone
from django.utils.encoding import escape_uri_path, iri_to_uri

from builder.accounts.guests import GUEST_COOKIE_NAME, View
from builder.exceptions import OperationRejectedError
from builder.guards import errors, ratelimit
from builder.guards.ratelimit import PRINTS, RateLimit, get_rate_limit
from builder.jobs import queue
from builder.jobs.exceptions import JobPendingError
from builder.jobs.scheduler import JobClient
from builder.lists.limits import MAX_FILE_BYTES

log = logging.getLogger(__name__)

# A Unix time that the server puts in the WSGI environment. No header can produce this key.
ARRIVAL_TIME_KEY = "eldfall.arrival_time"

# A faster database failure, such as a deadlock, causes no backlog.
MIN_TIMEOUT_SECONDS = 4

MB = 2**20
# Django streams files over 2.5 MB to disk, so this limit does not affect memory use.
MAX_UPLOAD_BYTES = 32 * MB
_MULTIPART_OVERHEAD_BYTES = MB


def get_arrival_time(request: HttpRequest) -> datetime:
    """Return when the server received the last byte of `request`.

    Only `eldfall serve` records that time; under any other server, return the current time.
    Deadlines are compared with this time, because a request may wait in a queue.
    """
    timestamp = request.META.get(ARRIVAL_TIME_KEY)
    return datetime.fromtimestamp(timestamp, UTC) if timestamp else timezone.now()


def address_middleware(get_response: View) -> View:
    """Set `REMOTE_ADDR` from `X-Forwarded-For`, and accept any IP address as the `Host`.

    The first applies only if `settings.PROXIES` is set, and the second only if `settings.SITE_URL`
    is not.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        if settings.PROXIES:
            _apply_forwarded_address(request)
        if not settings.SITE_URL:
            _allow_ip_address_host(request)
        return get_response(request)

    return middleware


def _apply_forwarded_address(request: HttpRequest) -> None:
    # Each proxy appends one address. Anything before those is supplied by the client.
    forwarded_addresses = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
    if len(forwarded_addresses) < settings.PROXIES:
        return
    client_address = forwarded_addresses[-settings.PROXIES].strip()
    if _is_ip_address(client_address):
        request.META["REMOTE_ADDR"] = client_address


def _allow_ip_address_host(request: HttpRequest) -> None:
    """Allow a `Host` that is an IP address, so that a phone can reach a laptop on any Wi-Fi.

    ALLOWED_HOSTS cannot express "any IP address". It protects against DNS rebinding, which needs a
    host name.
    """
    host = request.META.get("HTTP_HOST", "")
    if _is_ip_address(split_domain_port(host)[0].strip("[]")):
        request.get_host = lambda: host  # type: ignore[method-assign]


def _is_ip_address(text: str) -> bool:
    try:
        ip_address(text)
    except ValueError:
        return False
    return "%" not in text  # PostgreSQL cannot store an IPv6 zone


def trailing_slash_middleware(get_response: View) -> View:
    """Redirect a URL that differs from a route only by a trailing slash.

    Django's APPEND_SLASH only adds a slash, and most of these routes have none.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.status_code != 404 or request.resolver_match:
            return response
        path = request.path_info
        corrected_path = path.rstrip("/") if path.endswith("/") else f"{path}/"
        if not is_valid_path(corrected_path):
            return response
        url = escape_uri_path(corrected_path)
        if query := request.META.get("QUERY_STRING"):
            url += f"?{iri_to_uri(query)}"
        return HttpResponseRedirect(url, preserve_request=True)

    return middleware


class BacklogMiddleware:
    """Return a 503 for requests that were already queued when another hit a database timeout.

    Otherwise each queued request would block a thread until it timed out too, and the wait would
    grow with the queue. A database failure counts as a timeout if its request took at least
    `MIN_TIMEOUT_SECONDS`. Each process tracks only its own timeouts.
    """

    def __init__(self, get_response: View) -> None:
        self.get_response = get_response
        self.last_timeout_at = 0.0

    def __call__(self, request: HttpRequest) -> HttpResponse:
        started_at = time.time()
        # The second comparison keeps a clock that was set back from rejecting new requests.
        if request.META.get(ARRIVAL_TIME_KEY, started_at) < self.last_timeout_at <= started_at:
            return errors.render_database_unavailable(request)
        response = self.get_response(request)
        finished_at = time.time()
        has_failed = errors.DATABASE_FAILED_KEY in request.META
        if has_failed and finished_at - started_at >= MIN_TIMEOUT_SECONDS:
            self.last_timeout_at = finished_at
        return response


class ErrorResponseMiddleware:
    """Convert rejections, pending jobs, and database and disk errors into error responses.

    It also returns a 404 for a path that contains NUL, and gives Django's empty 405 a body.
    """

    def __init__(self, get_response: View) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if "\0" in request.path_info:
            return errors.handle_not_found(request)
        response = self.get_response(request)
        # Django's 405 response has an empty body.
        if response.status_code == 405 and not response.content:
            allowed_methods = response["Allow"]
            detail = (
                f"This address takes {allowed_methods}, not {request.method}. "
                "Use the site's buttons."
            )
            response = errors.render_error(request, 405, "That cannot be opened this way", detail)
            response["Allow"] = allowed_methods
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationRejectedError):
            return errors.render_rejection(request, error)
        if isinstance(error, JobPendingError):
            return errors.render_job_progress(request, error)
        if errors.is_disk_full_error(error):
            return errors.render_disk_full(request)
        if isinstance(error, errors.DATABASE_UNAVAILABLE_ERRORS):
            log.error("The database is unavailable: %s", " ".join(str(error).split()))
            return errors.render_database_unavailable(request)
        if isinstance(error, DataError | OverflowError):
            # Forms reject such values with a better message. This handles any that a form misses.
            detail = (
                "Something in the address or the form cannot be stored: "
                "it is too long or too large, or holds a NUL character."
            )
            return errors.render_error(request, 400, "That request cannot be read", detail)
        return None


def body_size_middleware(get_response: View) -> View:
    """Return a 413 for a request body that exceeds the size limit, without calling the view.

    The limit is `MAX_UPLOAD_BYTES` for a multipart form, `MAX_FILE_BYTES` for the API route whose
    body is a file, and else `DATA_UPLOAD_MAX_MEMORY_SIZE`.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        max_bytes, overhead_bytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE, 0
        if request.content_type == "multipart/form-data":
            max_bytes, overhead_bytes = MAX_UPLOAD_BYTES, _MULTIPART_OVERHEAD_BYTES
        elif request.method == "POST" and request.path == reverse("api:read"):
            max_bytes = MAX_FILE_BYTES
        length_header = str(request.META.get("CONTENT_LENGTH", ""))
        content_length = int(length_header[:20]) if length_header.isdecimal() else 0
        if content_length > max_bytes + overhead_bytes:
            return errors.render_too_large(request, f"{max_bytes // MB} MB")
        return get_response(request)

    return middleware


class _RateLimitExceededError(Exception):
    def __init__(self, response: HttpResponse) -> None:
        self.response = response


class RateLimitMiddleware:
    """Enforce the rate limit that `apply_rate_limit` set on a view, with a 429 response.

    It also sets `queue.current_client` during the request, so that its jobs get a fair share of the
    pool and the `PRINTS` limit counts only new rendering. After any status but 503, the request's
    finished jobs are evicted.
    """

    def __init__(self, get_response: View) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            response = self.get_response(request)
            if (client := queue.current_client.get()) and response.status_code != 503:
                queue.release_results(client)
            return response
        finally:
            queue.current_client.set(None)

    def process_view(self, request: HttpRequest, view: View, *args: Any) -> HttpResponse | None:
        limit = get_rate_limit(view)
        queue.current_client.set(_make_job_client(request, is_print=limit is PRINTS))
        if limit is None or limit is PRINTS or not (limit.counts_gets or request.method == "POST"):
            return None
        try:
            return _enforce_rate_limit(request, limit)
        except errors.DATABASE_UNAVAILABLE_ERRORS:
            return errors.render_database_unavailable(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return error.response if isinstance(error, _RateLimitExceededError) else None


def _make_job_client(request: HttpRequest, *, is_print: bool) -> JobClient:
    """Return the `JobClient` of `request`. If `is_print`, it applies the `PRINTS` rate limit.

    Only new rendering counts against the limit, not a cached PDF or polling a job in progress.
    """
    network = ratelimit.get_network_key(request.META.get("REMOTE_ADDR", ""))
    browser = _get_browser_key(request)
    if not is_print:
        return JobClient(address=network, browser=browser)

    def check_limit() -> None:
        if error_response := _enforce_rate_limit(request, PRINTS):
            raise _RateLimitExceededError(error_response)

    def charge_pages(page_count: int) -> None:
        # The PDF is already rendered, so a failure to count it must not fail the request.
        with suppress(*errors.DATABASE_UNAVAILABLE_ERRORS):
            ratelimit.count_usage(PRINTS, network, page_count)

    is_browser_request = (
        "text/html" in request.headers.get("Accept", "") or "HX-Request" in request.headers
    )
    return JobClient(
        address=network,
        browser=browser,
        check_limit=check_limit,
        charge_pages=charge_pages,
        can_poll=is_browser_request and request.method == "GET",
    )


def _get_browser_key(request: HttpRequest) -> str:
    """Return a string that tells the browser of `request` from others at the same address."""
    for name in (settings.SESSION_COOKIE_NAME, GUEST_COOKIE_NAME, settings.CSRF_COOKIE_NAME):
        if cookie := request.COOKIES.get(name):
            return cookie
    return str(request.META.get("HTTP_USER_AGENT", ""))


def _enforce_rate_limit(request: HttpRequest, limit: RateLimit) -> HttpResponse | None:
    """Count one request against `limit`. Return a 429 if the limit is exceeded, else None.

    The count is kept for each client IPv4 address or IPv6 /64 network.
    """
    retry_seconds = ratelimit.count_usage(
        limit, ratelimit.get_network_key(request.META.get("REMOTE_ADDR", ""))
    )
    if not retry_seconds:
        return None
    minutes = math.ceil(retry_seconds / 60)
    detail = (
        f"Too many {limit.name} have come from your network. "
        f"Try again in {minutes} minute{'s' * (minutes > 1)}. The rest of the site still works."
    )
    response = errors.render_error(request, 429, "Wait a little", detail)
    response["Retry-After"] = retry_seconds
    return response
