"""Validate submitted lists without holding the event's lock for long.

A service learns only under the lock which lists to validate, and under which constraints. Small
lists are validated there. For large ones, `validate_outside_lock` rolls the transaction back,
validates them in the job pool, and calls the service again.
"""

import copy
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial, wraps
from typing import NamedTuple, ParamSpec, TypeVar

from django.utils.translation import gettext_lazy

from builder.catalogue.cache import get_catalogue
from builder.events.models import Version
from builder.events.snapshots import serialize_snapshot
from builder.exceptions import OperationRejectedError
from builder.guards.storage import refund_storage_on_error
from builder.jobs.queue import run_job
from builder.lists.formats.document import read_document, write_compact_json
from builder.lists.tasks import MAX_INLINE_DOCUMENT_LENGTH
from builder.parties.constraints import NamedConstraints
from rules.checksum import compute_checksum, compute_raw_checksum

P = ParamSpec("P")
T = TypeVar("T")

# A large roster with large parties takes three calls, and each concurrent change at most two more.
MAX_ATTEMPTS = 7


class ValidationInput(NamedTuple):
    document: str
    constraints: NamedConstraints


class ListBusyError(OperationRejectedError):
    status = 409

    def __init__(self) -> None:
        message = gettext_lazy("The list or the event’s settings keep changing. Try again.")
        super().__init__(message, code="list-busy")


class _ValidationRequiredError(Exception):
    def __init__(self, inputs: Sequence[ValidationInput]) -> None:
        self.inputs = inputs


# What the job pool has computed for the current call of a `validate_outside_lock` function.
_job_results: ContextVar[dict[ValidationInput, Version] | None] = ContextVar(
    "validation_results", default=None
)


def validate_outside_lock(service: Callable[P, T]) -> Callable[P, T]:
    """Decorate the atomic function `service`, so that its large lists are validated with no lock.

    `service` may be called several times, and all calls but the last are rolled back, with
    their storage charges. Raise ListBusyError if each of `MAX_ATTEMPTS` calls needs other lists or
    constraints.
    """

    @wraps(service)
    def call_service(*args: P.args, **kwargs: P.kwargs) -> T:
        results: dict[ValidationInput, Version] = {}
        for _ in range(MAX_ATTEMPTS):
            token = _job_results.set(results)
            try:
                with refund_storage_on_error():
                    return service(*args, **kwargs)
            except _ValidationRequiredError as required:
                inputs = required.inputs
            finally:
                _job_results.reset(token)
            for input_ in inputs:
                results[input_] = run_job(partial(_build_version, *input_))
        raise ListBusyError

    return call_service


def build_validated_versions(inputs: Sequence[ValidationInput]) -> list[Version]:
    """Return an unsaved version for each of `inputs`, with its constraints applied and its verdict.

    Raise ParseError if a resulting document is invalid.
    """
    results = _job_results.get()
    total_length = sum(len(input_.document) for input_ in inputs)
    if results is None or total_length <= MAX_INLINE_DOCUMENT_LENGTH:
        return [_build_version(*input_) for input_ in inputs]
    if missing_inputs := [input_ for input_ in inputs if input_ not in results]:
        raise _ValidationRequiredError(missing_inputs)
    # A copy, because a call that is rolled back leaves a primary key on the instance.
    return [copy.copy(results[input_]) for input_ in inputs]


def _build_version(source_document: str, constraints: NamedConstraints) -> Version:
    party = read_document(source_document, get_catalogue)
    document = write_compact_json(constraints.apply_to(party))
    # Round-trip the document, so that one that cannot be parsed again is never stored.
    if document != source_document:
        party = read_document(document, get_catalogue)
    catalogue = get_catalogue(party.edition)
    return Version(
        round=constraints.round,
        document=document,
        verdict=serialize_snapshot(party, constraints.validate_party(party, catalogue), catalogue),
        checksum=compute_checksum(party),
        raw_checksum=compute_raw_checksum(party),
    )
