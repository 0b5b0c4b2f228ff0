"""Apply a request's batch of editor changes without delaying other players' requests.

The changes are computed with no lock held, in the job pool if they are many or large, and stored in
one short transaction. If the party changed meanwhile, they are computed again from its new state.
"""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn, TypeVar

from django.db.models import Q
from django.utils.translation import gettext_lazy

from builder.exceptions import OperationRejectedError
from builder.guards.storage import StorageLimitExceededError
from builder.jobs.exceptions import JobAbortedError
from builder.jobs.queue import run_job
from builder.lists.tasks import MAX_INLINE_PARTY_ENTRIES
from builder.parties.idempotency import (
    ChangeOutcome,
    ChangeResults,
    ClientChange,
    apply_changes_once,
    apply_in_slices,
)
from builder.parties.models import Receipt, SavedParty
from builder.parties.rejections import ChangeRejectedError
from builder.parties.services.changes import apply_change, measure_undo
from builder.parties.services.history import (
    PartyHistory,
    PartyUpdate,
    StaleRevisionError,
    set_party_fields,
    store_update,
)

T = TypeVar("T")

# Parsing and comparing this much JSON takes a few milliseconds. More would delay the process's
# other threads, which share the GIL.
MAX_IN_THREAD_BYTES = 16 * 2**10
# A longer batch is split, so that other clients' jobs run between its slices.
SLICE_SECONDS = 0.25
# Each conflict means that another request succeeded.
MAX_ATTEMPTS = 100


class PartyBusyError(OperationRejectedError):
    status = 503

    def __init__(self) -> None:
        message = gettext_lazy("This party is being changed too often at once. Try again.")
        super().__init__(message, code="party-busy")


def run_party_task(
    function: Callable[..., T], saved_party: SavedParty, *args: Any, input_size: int = 0
) -> T:
    """Return `function(saved_party, *args)`, computed in the job pool if that is much work.

    The work is estimated from `input_size`, by default the size of the party's documents, and from
    its number of models. In the pool, `function` gets a copy of `saved_party`.
    """
    has_few_models = len(saved_party.model_keys.split()) <= MAX_INLINE_PARTY_ENTRIES
    if has_few_models and (input_size or _measure_party(saved_party)) <= MAX_IN_THREAD_BYTES:
        return function(saved_party, *args)
    # Without its cached properties, which refer to a catalogue and cannot be pickled.
    names = [field.attname for field in SavedParty._meta.concrete_fields]
    row = SavedParty.from_db("default", names, [getattr(saved_party, name) for name in names])
    row.owner = saved_party.owner  # A guest's row is deleted if it is adopted during the job.
    return run_job(partial(function, row, *args))


def apply_party_changes(
    saved_party: SavedParty,
    changes: list[ClientChange],
    reload_party: Callable[[], SavedParty],
    browser_owner_filter: Q,
) -> tuple[SavedParty, dict[str, ChangeOutcome]]:
    """Apply and store each of `changes` at most once. Return the updated party and the outcomes.

    `saved_party` is not modified. `reload_party` reads its newest state, after a conflict.
    `browser_owner_filter` is passed to `apply_changes_once`. Once a job is aborted, the remaining
    changes are computed one at a time, and only one whose own job is aborted is rejected.
    """
    max_slice_length = len(changes)

    def apply_slice(pending_changes: list[ClientChange]) -> ChangeResults:
        nonlocal saved_party, max_slice_length
        for _ in range(MAX_ATTEMPTS):
            try:
                saved_party, results = _apply_and_store(
                    saved_party, pending_changes[:max_slice_length], browser_owner_filter
                )
            except JobAbortedError:
                max_slice_length = 1
            except StaleRevisionError:
                saved_party = reload_party()
            else:
                return results
        raise PartyBusyError

    outcomes = apply_in_slices(changes, apply_slice)
    return saved_party, outcomes


def _apply_and_store(
    saved_party: SavedParty, changes: list[ClientChange], browser_owner_filter: Q
) -> tuple[SavedParty, ChangeResults]:
    """Store as many of `changes` as fit `SLICE_SECONDS`, and return the party as it then is.

    If their job is aborted, reject a single change, and raise JobAbortedError for several.
    """
    input_size = _measure_changes(saved_party, changes)
    updated_party = copy.copy(saved_party)
    try:
        update, results = run_party_task(
            _compute_update, updated_party, changes, browser_owner_filter, input_size=input_size
        )
    except JobAbortedError as error:
        if len(changes) > 1:
            raise
        reject_change = partial(_reject_change, error.code)
        update, results = _compute_update(
            updated_party, changes, browser_owner_filter, reject_change
        )
    try:
        results.charge_storage()
        update.charge_storage()
    except StorageLimitExceededError as error:
        results.reject_new_changes(error)
        return saved_party, results
    store_update(update, also_write=partial(_store_receipts, results, update))
    if updated_party.revision == saved_party.revision and update.party_fields:
        set_party_fields(updated_party, update.party_fields)  # a job edited its own copy
    return updated_party, results


def _compute_update(
    saved_party: SavedParty,
    changes: list[ClientChange],
    browser_owner_filter: Q,
    apply: Callable[[PartyHistory, ClientChange], bool] = apply_change,
) -> tuple[PartyUpdate, ChangeResults]:
    history = PartyHistory(saved_party)
    results = apply_changes_once(
        saved_party.owner_id,
        changes,
        partial(apply, history),
        SLICE_SECONDS,
        browser_owner_filter,
    )
    return history.build_update(), results


def _reject_change(code: str, history: PartyHistory, change: ClientChange) -> NoReturn:
    raise ChangeRejectedError(code)


def _store_receipts(results: ChangeResults, update: PartyUpdate) -> None:
    # Changes without an effect leave the revision as it was, so it cannot reveal a duplicate.
    if not update.party_fields:
        duplicates = Receipt.objects.filter(owner=results.owner_id, change__in=results.new_ids)
        if duplicates.exists():
            raise StaleRevisionError
    results.store_receipts()


def _measure_changes(saved_party: SavedParty, changes: list[ClientChange]) -> int:
    """Return the length of the JSON that applying `changes` parses, or enough of it for a job."""
    total_size = 0
    for change in changes:
        total_size += _measure_party(saved_party) + sum(map(len, change.values()))
        total_size += measure_undo(saved_party, change)
        if total_size > MAX_IN_THREAD_BYTES:
            break
    return total_size


def _measure_party(saved_party: SavedParty) -> int:
    """Return the length of the JSON that is parsed to validate `saved_party`."""
    rows = [saved_party, saved_party.roster] if saved_party.roster else [saved_party]
    return sum(len(row.document) + len(row.conditions_json) for row in rows)
