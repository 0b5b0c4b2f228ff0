"""The base view, request parsing and error handling. Every error is `application/problem+json`."""

from collections.abc import Iterable
from http import HTTPStatus
from typing import Any

from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import OpenApiResponse
from pydantic import BaseModel
from rest_framework.exceptions import APIException
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from builder.catalogue.cache import get_catalogue
from builder.exceptions import OperationRejectedError
from builder.guards.errors import PROBLEM_CONTENT_TYPE, make_problem_response, render_rejection
from builder.lists.exceptions import InputTooLargeError
from builder.lists.limits import MAX_BYTES
from builder.lists.tasks import read_posted_document
from rules import Catalogue, Party


class SingleFormatNegotiation(DefaultContentNegotiation):
    """Ignores the `Accept` header, since each route has one format."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> Any:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


class BaseApiView(APIView):
    content_negotiation_class = SingleFormatNegotiation


def read_request_body(request: Request, max_bytes: int = MAX_BYTES) -> bytes:
    """Return the raw body of `request`, whatever its content type.

    Raise `InputTooLargeError` if it is longer than `max_bytes`.
    """
    body: bytes = request.read(max_bytes + 1)
    if len(body) > max_bytes:
        raise InputTooLargeError(
            _("The request's body is larger than the limit of %(megabytes)s MB."),
            code="body-too-large",
            megabytes=max_bytes // 2**20,
        )
    return body


def parse_posted_party(request: Request) -> tuple[Party, Catalogue]:
    party = read_posted_document(read_request_body(request), get_catalogue)
    return party, get_catalogue(party.edition)


class Problem(BaseModel):
    title: str
    status: int
    detail: str


def describe_problem_responses(*statuses: int) -> dict[tuple[int, str], OpenApiResponse]:
    """Return the OpenAPI `responses` entries for the error `statuses`."""
    return {
        (status, PROBLEM_CONTENT_TYPE): OpenApiResponse(Problem, HTTPStatus(status).phrase)
        for status in statuses
    }


def handle_api_exception(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    if isinstance(error, OperationRejectedError):
        return render_rejection(context["request"], error)
    if isinstance(error, APIException):
        return make_problem_response(error.status_code, _format_error_detail(error.detail))
    return None


def _format_error_detail(detail: object) -> str:
    if isinstance(detail, dict):
        return " ".join(
            f"{field_name}: {_format_error_detail(cause)}" for field_name, cause in detail.items()
        )
    if isinstance(detail, list):
        return " ".join(map(_format_error_detail, detail))
    return str(detail)
