"""Error responses, and the detection of a full disk.

An error response is an HTML page, or `application/problem+json` under /api/. A full disk is
distinguished from other database errors, so that read-only requests can skip their incidental
writes and still succeed.
"""

import errno
import logging
import shutil
import sqlite3
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core import exceptions
from django.db import Error, InterfaceError, OperationalError, connection, transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.template.loader import render_to_string
from django.utils.crypto import get_random_string
from django.utils.translation import gettext

from builder.exceptions import OperationRejectedError
from builder.guards.models import SentForm
from builder.jobs.exceptions import JobPendingError
from builder.jobs.progress import describe_pending_job

log = logging.getLogger(__name__)

PROBLEM_CONTENT_TYPE = "application/problem+json"
DATABASE_UNAVAILABLE_ERRORS = (OperationalError, InterfaceError)
# Set in `request.META` by `render_database_unavailable`.
DATABASE_FAILED_KEY = "eldfall.database_failed"
_RETRY_LATER_KEY = "eldfall.retry_later"
RETRY_SECONDS = 10

_MIN_FREE_BYTES = 256 * 2**10
_PROBE_BYTES = 64 * 2**10
_POSTGRESQL_DISK_FULL = "53100"
# SQLite reports these codes when it cannot create its WAL or shared-memory file.
_SQLITE_FILE_ERROR_CODES = (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
_disk_full_detected = threading.Event()


def is_disk_full_error(error: BaseException | None) -> bool:
    """Return whether a full disk caused `error`, an OSError or a database error.

    Such a database error also sets the process-wide flag `_disk_full_detected`. `is_disk_full` then
    returns True until one of its test writes succeeds.
    """
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    cause = error.__cause__ if error else None
    sqlite_code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
    is_full = (
        sqlite_code == sqlite3.SQLITE_FULL
        or getattr(cause, "sqlstate", "") == _POSTGRESQL_DISK_FULL
        or (sqlite_code in _SQLITE_FILE_ERROR_CODES and is_sqlite_disk_full())
    )
    if is_full and not _disk_full_detected.is_set():
        log.error("The database’s disk is full. Nothing can be saved until there is room.")
        _disk_full_detected.set()
    return is_full


@contextmanager
def suppress_disk_full() -> Iterator[None]:
    """Suppress a database error in the block if a full disk caused it."""
    try:
        yield
    except OperationalError as error:
        if not is_disk_full_error(error):
            raise


def is_disk_full() -> bool:
    if is_sqlite_disk_full():
        return True
    # The database may be remote, so only a write can detect free space.
    if _disk_full_detected.is_set():
        with suppress_disk_full():
            with transaction.atomic():
                padding = [get_random_string(_PROBE_BYTES)]
                SentForm.objects.create(digest=get_random_string(64), browsers=padding).delete()
            _disk_full_detected.clear()
    return _disk_full_detected.is_set()


def is_sqlite_disk_full() -> bool:
    try:
        free_bytes = shutil.disk_usage(settings.DATA_DIR).free
    except OSError:
        return False
    return connection.vendor == "sqlite" and free_bytes < _MIN_FREE_BYTES


def make_problem_response(status: int, detail: str) -> JsonResponse:
    body = {"title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return JsonResponse(body, status=status, content_type=PROBLEM_CONTENT_TYPE)


def render_error(
    request: HttpRequest, status: int, title: str, detail: str, **context: Any
) -> HttpResponse:
    """Return an uncacheable error response: problem JSON for /api/ and /healthz, else HTML.

    The JSON is `application/problem+json` with `status` and `detail`. Only the HTML uses `title`
    and the template variables in `context`.
    """
    response: HttpResponse
    if request.path_info.startswith("/api/") or request.path_info == "/healthz":
        response = make_problem_response(status, detail)
    else:
        context |= {"status": status, "title": title, "detail": detail}
        context |= {
            "is_post": request.method == "POST",
            "user": _get_authenticated_user(request, status),
        }
        # Rendered without the request, so that it needs no database and consumes no flash message.
        html = render_to_string("guards/page.html", context)
        response = HttpResponse(html, status=status)
    response["Cache-Control"] = "no-store"
    return response


def render_retry_later(
    request: HttpRequest, title: str, detail: str, seconds: int, **context: Any
) -> HttpResponse:
    """Return a 503 with `Retry-After: seconds`. For a GET, the browser retries automatically."""
    should_refresh = request.method == "GET"
    response = render_error(
        request, 503, title, detail, should_refresh=should_refresh, retry_seconds=seconds, **context
    )
    response["Retry-After"] = seconds
    if should_refresh:
        response["Refresh"] = seconds
    request.META[_RETRY_LATER_KEY] = True
    return response


def _should_log_response(record: logging.LogRecord) -> bool:
    """Return False for the 503 of `render_retry_later`, which Django would log as an error."""
    request = getattr(record, "request", None)
    is_retry_later = request is not None and _RETRY_LATER_KEY in request.META
    return not is_retry_later or record.exc_info is not None


logging.getLogger("django.request").addFilter(_should_log_response)


def render_rejection(request: HttpRequest, error: OperationRejectedError) -> HttpResponse:
    if error.status == 503 and error.retry_seconds:
        return render_retry_later(request, str(error.title), str(error), error.retry_seconds)
    response = render_error(request, error.status, str(error.title), str(error))
    if error.retry_seconds:
        response["Retry-After"] = error.retry_seconds
    return response


@contextmanager
def flash_rejection(request: HttpRequest) -> Iterator[None]:
    """Suppress a rejection in the block, and show it as a flash message on the next page.

    A rejection that sets its own `status`, such as an exceeded limit, propagates to its error page.
    """
    try:
        yield
    except OperationRejectedError as error:
        if error.status != OperationRejectedError.status:
            raise
        messages.error(request, str(error))


def render_job_progress(request: HttpRequest, pending: JobPendingError) -> HttpResponse:
    """Return a 503 that shows the progress of a job, and makes a browser repeat `request`."""
    title, progress, seconds = describe_pending_job(pending)
    resend_fields = None
    if request.method == "POST" and not request.path_info.startswith("/api/") and not request.FILES:
        resend_fields = [(name, value) for name, values in request.POST.lists() for value in values]
    response = render_retry_later(
        request, title, progress.message, seconds, progress=progress, resend_fields=resend_fields
    )
    if request.method == "GET" and "HX-Request" in request.headers:
        # Only a full page can show the progress.
        response["HX-Redirect"] = request.get_full_path()
    return response


def handle_bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    match exception:
        case exceptions.RequestDataTooBig():
            return render_too_large(request, f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20} MB")
        case exceptions.TooManyFilesSent():
            return render_too_large(request, f"{settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files")
        case exceptions.TooManyFieldsSent():
            return render_too_large(request, f"{settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields")
        case exceptions.DisallowedHost():
            detail = (
                "This site does not answer to the name in the address. "
                "If you run it, put its address in ELDFALL_URL or the name in ELDFALL_HOSTS."
            )
        case MultiPartParserError():
            detail = gettext("The upload was incomplete or damaged. Send it again.")
        case exceptions.BadRequest() if str(exception):
            detail = str(exception)
        case _:
            detail = gettext("The address or the form is not valid. Reload the page and try again.")
    return render_error(request, 400, "That request cannot be read", detail)


def render_too_large(request: HttpRequest, limit_label: str) -> HttpResponse:
    detail = f"The request is over the limit of {limit_label}. One list may be up to 1 MB."
    return render_error(request, 413, "That is too much to send at once", detail)


def handle_forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = str(exception) or gettext("Your account does not have permission to do this.")
    return render_error(request, 403, gettext("You do not have access"), detail)


def handle_csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    detail = (
        "Nothing was changed. The form was opened before you last logged in, came from another "
        "site, or your browser blocks this site's cookies. Reload its page and send it again."
    )
    return render_error(request, 403, "That form has expired", detail)


def handle_not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    if request.path_info.startswith("/api/"):
        detail = f"There is nothing at {request.path_info[:200]}. /api/docs lists the routes."
    else:
        detail = gettext(
            "The link may be incomplete, or the page was deleted or belongs to someone else."
        )
    return render_error(request, 404, gettext("Page not found"), detail)


def render_disk_full(request: HttpRequest) -> HttpResponse:
    detail = (
        "Nothing can be saved until the site’s host makes room. What you saved before is safe, "
        "and you can still open it, check lists and print."
    )
    return render_error(request, 507, "The site’s disk is full", detail)


def render_database_unavailable(request: HttpRequest) -> HttpResponse:
    """Return a 503, or a 507 if a full disk caused the exception that is being handled.

    The 503 has `Retry-After`, and sets `DATABASE_FAILED_KEY` in `request.META` for
    `BacklogMiddleware`.
    """
    if is_disk_full_error(sys.exception()):
        return render_disk_full(request)
    request.META[DATABASE_FAILED_KEY] = True
    detail = "The site cannot reach its database just now. What you saved before is safe."
    return render_retry_later(request, "The database is not answering", detail, RETRY_SECONDS)


def handle_server_error(request: HttpRequest) -> HttpResponse:
    if is_disk_full_error(sys.exception()):
        return render_disk_full(request)
    if isinstance(sys.exception(), DATABASE_UNAVAILABLE_ERRORS):
        return render_database_unavailable(request)
    detail = gettext(
        "The site had an error, which is logged for its host. What you saved before is safe."
    )
    return render_error(request, 500, "Something went wrong", detail)


def _get_authenticated_user(request: HttpRequest, status: int) -> Any:
    user = getattr(request, "user", None) if status < 500 else None
    try:
        return user if user and user.is_authenticated else None
    except Error:
        return None
