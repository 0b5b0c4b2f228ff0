"""Apply each change exactly once, however often it is sent.

A change is a form's fields plus an `id`. A script posts its queued changes as the JSON list
`changes`.
"""

import hashlib
import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict, cast

from django.core.exceptions import BadRequest
from django.db.models import Q
from django.http import QueryDict

from builder.exceptions import OperationRejectedError
from builder.guards.storage import charge_storage, get_owner_reserve_key, measure_text
from builder.lists.exceptions import ParseError
from builder.parties.models import Receipt
from builder.parties.rejections import (
    ChangeConflictError,
    ChangeRejectedError,
    deserialize_rejection,
    serialize_rejection,
)
from builder.transactions import iterate_with_pauses

ClientChange = dict[str, str]
MAX_CHANGES_PER_REQUEST = 100  # static/parties/queue.js has the same limit
RECEIPT_RETENTION_DAYS = 90
_RECEIPT_BYTES = 200
_CHANGE_ID_PATTERN = re.compile(r"[\w-]{1,64}", re.ASCII)


class ChangeOutcome(TypedDict):
    changed: bool
    refusal: NotRequired[str]
    code: NotRequired[str]
    clash: NotRequired[bool]


def make_rejected_outcome(error: OperationRejectedError) -> ChangeOutcome:
    is_conflict = isinstance(error, ChangeConflictError)
    return ChangeOutcome(changed=False, refusal=str(error), code=error.code, clash=is_conflict)


def parse_changes(post_data: QueryDict) -> list[ClientChange]:
    if "changes" not in post_data:
        # A form posted without JavaScript: the same button on the same page render gets the same
        # id.
        fields = {name: str(post_data[name]) for name in post_data if name != "undoes"}
        return [fields | {"id": hashlib.sha256(post_data.urlencode().encode()).hexdigest()}]
    try:
        changes = json.loads(str(post_data["changes"]))
    except (ValueError, RecursionError):
        changes = None
    if not isinstance(changes, list) or not all(map(_is_valid_change, changes)):
        raise BadRequest("“changes” must be a JSON list of objects of text, each with an id.")
    if len(changes) > MAX_CHANGES_PER_REQUEST:
        raise BadRequest(f"Send at most {MAX_CHANGES_PER_REQUEST} changes at once.")
    return changes


@dataclass
class ChangeResults:
    """The outcomes of changes by change id, and which of them have no idempotency record yet."""

    owner_id: int
    outcomes: dict[str, ChangeOutcome] = field(default_factory=dict)
    new_ids: list[str] = field(default_factory=list)
    errors: dict[str, OperationRejectedError] = field(default_factory=dict)  # of the new changes

    def charge_storage(self) -> None:
        """Raise StorageLimitExceededError if the network may not store the new records."""
        if count := len(self.new_ids):
            reserve_key = get_owner_reserve_key(self.owner_id)
            rejection_bytes = measure_text(*map(serialize_rejection, self.errors.values()))
            charge_storage(
                count * _RECEIPT_BYTES + rejection_bytes, row_count=count, reserve_key=reserve_key
            )

    def store_receipts(self) -> None:
        """Store the new records. Call it in the transaction that stores the changes' effects."""
        Receipt.objects.bulk_create(
            Receipt(owner_id=self.owner_id, change=id_, outcome_json=self._serialize_outcome(id_))
            for id_ in self.new_ids
        )

    def reject_new_changes(self, error: OperationRejectedError) -> None:
        """Replace each new outcome with a rejection for `error`, which gets no record."""
        self.outcomes |= dict.fromkeys(self.new_ids, make_rejected_outcome(error))
        self.new_ids = []

    def apply_new_change(
        self, change: ClientChange, apply: Callable[[ClientChange], bool]
    ) -> ChangeOutcome:
        """Return the outcome of calling `apply` on `change`, and keep its error for the record."""
        try:
            _check_change_age(change)
            return ChangeOutcome(changed=apply(change))
        except (ChangeRejectedError, ParseError) as error:
            self.errors[change["id"]] = error
            return make_rejected_outcome(error)

    def _serialize_outcome(self, change_id: str) -> str:
        """Return an outcome as JSON, with a rejection's code and parameters for its sentence."""
        record: dict[str, Any] = dict(self.outcomes[change_id])
        if error := self.errors.get(change_id):
            del record["refusal"]
            record |= serialize_rejection(error)
        return json.dumps(record)


def _deserialize_outcome(outcome_json: str) -> ChangeOutcome:
    record = json.loads(outcome_json)
    # A record of release 1.1.0 has no code, and has its sentence in `refusal`.
    if "code" in record:
        record["refusal"] = str(deserialize_rejection(record))
        del record["params"]
    return cast(ChangeOutcome, record)


def apply_changes_once(
    owner_id: int,
    changes: list[ClientChange],
    apply: Callable[[ClientChange], bool],
    time_budget_seconds: float,
    browser_owner_filter: Q | None = None,
) -> ChangeResults:
    """Call `apply` on each of `changes` that has no idempotency record (`Receipt`) of the owner.

    `apply` returns whether it changed anything, or raises ChangeRejectedError or ParseError, whose
    message becomes the outcome's `refusal`. A repeated change gets its recorded outcome. A change
    is rejected if it was queued for `RECEIPT_RETENTION_DAYS` or longer, and skipped if its `undoes`
    names a change that had no effect. Records that match `browser_owner_filter` count too, because
    the adoption of a large guest moves a party and its records in different transactions.

    Once `time_budget_seconds` have passed, the remaining changes are left without an outcome. The
    first always has one. Nothing is written: the caller stores the effects and the records in one
    transaction, provided that the state that `apply` read is still current.
    """
    deadline = time.monotonic() + time_budget_seconds
    ids = [change["id"] for change in changes]
    undone_ids = [change["undoes"] for change in changes if "undoes" in change]
    owner_filter = Q(owner=owner_id) | (browser_owner_filter or Q())
    receipts = Receipt.objects.filter(owner_filter, change__in=ids + undone_ids)
    known_outcomes = {
        receipt.change: _deserialize_outcome(receipt.outcome_json) for receipt in receipts
    }
    results = ChangeResults(owner_id)
    for change in changes:
        if change["id"] not in known_outcomes:
            if results.new_ids and time.monotonic() >= deadline:
                break
            # Undoing a change that had no effect must not revert the change before it.
            is_needed = known_outcomes.get(change.get("undoes", ""), {"changed": True})["changed"]
            outcome = (
                results.apply_new_change(change, apply)
                if is_needed
                else ChangeOutcome(changed=False)
            )
            known_outcomes[change["id"]] = outcome
            results.new_ids.append(change["id"])
        results.outcomes[change["id"]] = known_outcomes[change["id"]]
    return results


def apply_in_slices(
    changes: list[ClientChange], apply_slice: Callable[[list[ClientChange]], ChangeResults]
) -> dict[str, ChangeOutcome]:
    """Call `apply_slice` on the `changes` that have no outcome, until all have. Return them by id.

    Other writers get a turn between the calls.
    """
    outcomes: dict[str, ChangeOutcome] = {}

    def list_pending_changes() -> list[ClientChange]:
        return [change for change in changes if change["id"] not in outcomes]

    for pending_changes in iterate_with_pauses(iter(list_pending_changes, [])):
        outcomes |= apply_slice(pending_changes).outcomes
    return outcomes


def _check_change_age(change: ClientChange) -> None:
    """Raise ChangeRejectedError if `change["days_waited"]` is `RECEIPT_RETENTION_DAYS` or more.

    That field is how long the browser has had the change queued. Its idempotency record may have
    been purged by then, so it could be applied twice.
    """
    days = change.get("days_waited", "")[:9]
    if days.isdecimal() and int(days) >= RECEIPT_RETENTION_DAYS:
        raise ChangeRejectedError("too-old")


def _is_valid_change(change: object) -> bool:
    return (
        isinstance(change, dict)
        and all(isinstance(value, str) for value in change.values())
        and bool(_CHANGE_ID_PATTERN.fullmatch(change.get("id", "")))
        and bool(_CHANGE_ID_PATTERN.fullmatch(change.get("undoes", "none")))
    )
