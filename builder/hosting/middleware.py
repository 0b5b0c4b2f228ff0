"""Middleware that compresses text responses and serves static files."""

import gzip
import re
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from whitenoise.middleware import WhiteNoiseMiddleware

from builder.accounts.guests import View
from builder.hosting.storage import get_static_version

_TEXT_CONTENT_TYPE = re.compile(r"text/|[^;]*(json|javascript|svg|openapi)")
_PAGE_THRESHOLD_BYTES = 1000
_API_THRESHOLD_BYTES = 16_000

_IMMUTABLE_CACHE_CONTROL = "public, max-age=31536000, immutable"
_gzip_cache: dict[tuple[str, str], bytes] = {}


def _is_text_response(response: HttpResponseBase) -> bool:
    return bool(_TEXT_CONTENT_TYPE.match(response.get("Content-Type", "")))


def compression_middleware(get_response: View) -> View:
    """Gzip text responses that are large enough to benefit."""
    django_gzip = GZipMiddleware(get_response)

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        threshold = (
            _API_THRESHOLD_BYTES if request.path_info.startswith("/api/") else _PAGE_THRESHOLD_BYTES
        )
        if (
            not response.streaming
            and len(response.content) > threshold
            and _is_text_response(response)
        ):
            django_gzip.process_response(request, response)
        return response

    return middleware


class StaticFilesMiddleware(WhiteNoiseMiddleware):  # type: ignore[misc]
    """Serve static files from where they are installed, so that `collectstatic` is not needed.

    Text files are gzipped. A response is cacheable for a year if the URL's `v` parameter is the
    file's current hash, and must otherwise be revalidated.
    """

    def serve(self, static_file: Any, request: HttpRequest) -> Any:
        response = super().serve(static_file, request)
        name = request.path_info.removeprefix(self.static_prefix)
        version = get_static_version(name)
        # A file that another file imports has no version in its URL, so it is always revalidated.
        has_current_version = request.GET.get("v") == version != ""
        response["Cache-Control"] = _IMMUTABLE_CACHE_CONTROL if has_current_version else "no-cache"
        response["Vary"] = "Accept-Encoding"
        has_full_body = request.method == "GET" and response.status_code == 200
        if (
            has_full_body
            and _is_text_response(response)
            and "gzip" in request.headers.get("Accept-Encoding", "")
        ):
            key = (name, response["ETag"])
            if key not in _gzip_cache:
                _gzip_cache[key] = gzip.compress(b"".join(response.streaming_content), mtime=0)
            response.streaming_content = [_gzip_cache[key]]
            response["Content-Encoding"] = "gzip"
            response["Content-Length"] = len(_gzip_cache[key])
        return response
