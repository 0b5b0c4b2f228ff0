"""A saved party's undo history: edit it in memory, then store the result in one short transaction.

No lock is held while documents are parsed and compared. The transaction fails with
`StaleRevisionError` if the party changed meanwhile.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db import transaction
from django.db.models.functions import Length
from django.utils import timezone

from builder.catalogue.cache import get_catalogue
from builder.catalogue.shortcuts import lock_edition_or_404
from builder.guards.storage import charge_storage, get_owner_reserve_key
from builder.lists.formats.document import read_document, write_compact_json
from builder.parties import quotas as party_quotas
from builder.parties.models import MAX_HISTORY_STEPS, SavedParty, Step, new_key
from builder.parties.services.origins import FactOrigin, update_origins
from rules import Party

# An update is stored only if these fields of the party's row are as they were when it was read.
_PRECONDITION_FIELDS = ("pk", "owner_id", "revision", "first_step", "last_step", "deleted")
_STEP_FIELDS = ["document", "model_keys", "revision", "tab"]
_REVISIONS_BETWEEN_TRIMS = 50


class StaleRevisionError(Exception):
    """The party has changed since the revision that a write started from."""


@dataclass(frozen=True)
class PartyUpdate:
    """The writes that store the edits of a `PartyHistory`. It can be pickled."""

    precondition: dict[str, Any]
    party_fields: dict[str, Any]
    steps: dict[int, dict[str, Any]]  # field values by `Step.number`
    retained_numbers: list[int] | None  # if set, all other steps are deleted
    new_editions: set[str]
    added_bytes: int
    trims_other_histories: bool

    def charge_storage(self) -> None:
        """Count `added_bytes` against the network's daily storage limit, or the owner's reserve.

        Raise `StorageLimitExceededError` if neither has enough left.
        """
        if self.added_bytes:
            reserve_key = get_owner_reserve_key(self.precondition["owner_id"])
            charge_storage(self.added_bytes, row_count=len(self.steps), reserve_key=reserve_key)


def store_update(update: PartyUpdate, also_write: Callable[[], None] | None = None) -> None:
    """Store `update`, and call `also_write` in the same transaction, under the party's row lock.

    Raise StaleRevisionError if the party has changed since it was read, even if `update` is empty,
    and Http404 if an edition that it moves to is gone.
    """
    party_id = update.precondition["pk"]
    steps = [
        Step(saved_id=party_id, number=number, **fields) for number, fields in update.steps.items()
    ]
    unchanged_party = SavedParty.objects.filter(**update.precondition)
    with transaction.atomic():
        # An UPDATE takes the row lock too.
        if update.party_fields:
            matched_count = unchanged_party.update(**update.party_fields)
        else:
            matched_count = len(unchanged_party.select_for_update().values_list("pk"))
        if not matched_count:
            raise StaleRevisionError
        for edition_id in sorted(update.new_editions):
            lock_edition_or_404(edition_id)
        if update.retained_numbers is not None:
            Step.objects.filter(saved=party_id).exclude(number__in=update.retained_numbers).delete()
        # Steps form a ring buffer, so that one upsert adds the new step and drops the oldest.
        Step.objects.bulk_create(
            steps,
            update_conflicts=True,
            update_fields=_STEP_FIELDS,
            unique_fields=["saved", "number"],
        )
        if also_write:
            also_write()
    if update.trims_other_histories:
        party_quotas.trim_other_histories(update.precondition["owner_id"], party_id)


def set_party_fields(saved_party: SavedParty, fields: dict[str, Any]) -> None:
    """Set `fields` on the instance, and evict what it has cached from its previous document."""
    vars(saved_party).update(fields)
    for property_name in ("stored_party", "constraints", "party", "verdict"):
        vars(saved_party).pop(property_name, None)


def can_step(saved_party: SavedParty, offset: int) -> bool:
    return saved_party.first_step <= saved_party.step + offset <= saved_party.last_step


def build_step(party: Party, revision: int = 0, tab: str = "") -> Step:
    """Return an unsaved step that holds `party`, with a distinct key for each model.

    Raise ParseError if its document could not be parsed again.
    """
    keys: list[str] = []
    for model in party.models:
        keys.append(model.key if model.key and model.key not in keys else new_key())
    step = Step(
        document=write_compact_json(party), model_keys=" ".join(keys), revision=revision, tab=tab
    )
    step.stored_party = step.assign_model_keys(read_document(step.document, get_catalogue))
    return step


class PartyHistory:
    """Edits of `saved_party` and its undo steps, which change the instance but not the database.

    A step is addressed by its position in the history, such as `saved_party.step`.
    """

    def __init__(self, saved_party: SavedParty, *, enforces_quotas: bool = True) -> None:
        self.saved_party = saved_party
        self._enforces_quotas = enforces_quotas
        self._precondition = {name: getattr(saved_party, name) for name in _PRECONDITION_FIELDS}
        self._original_size = len(saved_party.document)
        self._party_fields: dict[str, Any] = {}
        self._changed_steps: dict[int, Step] = {}  # by `Step.number`
        self._new_editions: set[str] = set()
        self._added_bytes = 0
        self._is_trimmed = self._is_trim_due = False

    def get_step(self, position: int) -> Step:
        number = position % MAX_HISTORY_STEPS
        step = self._changed_steps.get(number)
        if step is None:
            step = self.saved_party.steps.filter(number=number).first()
        if step is None:  # another request has trimmed the history
            raise StaleRevisionError
        return step

    def put_step(self, position: int, step: Step) -> None:
        """Overwrite the step at `position`. The party's current state is unchanged."""
        self._changed_steps[position % MAX_HISTORY_STEPS] = step

    def list_step_origins(self) -> list[FactOrigin]:
        """Return the revision and tab that last created, undid or redid each step."""
        rows = self.saved_party.steps.exclude(number__in=list(self._changed_steps))
        return [
            *(FactOrigin(*row) for row in rows.values_list("revision", "tab")),
            *(FactOrigin(step.revision, step.tab) for step in self._changed_steps.values()),
        ]

    def add_step(self, party: Party, tab: str = "") -> None:
        """Make `party` the current state, as a step by the browser tab `tab`, discarding any redo.

        Raise QuotaExceededError if `party` or the owner's parties together are too large, and
        ParseError if `party` is not a valid document. Nothing is changed then.
        """
        saved_party = self.saved_party
        step = build_step(party, saved_party.revision + 1, tab)
        if self._enforces_quotas:
            party_quotas.check_change_quota(saved_party, step.document, self._original_size)
        if party.edition != saved_party.party.edition:
            self._new_editions.add(party.edition)
        self._added_bytes += self._measure_growth(step)
        position = saved_party.step + 1
        self.put_step(position, step)
        first_step = max(saved_party.first_step, position - MAX_HISTORY_STEPS + 1)
        if party_quotas.is_large_document(step.document):
            first_step = self._find_first_retained_step(first_step, position)
            self._is_trimmed = True
        self._set_state(step, tab, step=position, first_step=first_step, last_step=position)
        self._is_trim_due |= saved_party.revision % _REVISIONS_BETWEEN_TRIMS == 0

    def move(self, offset: int, tab: str = "") -> None:
        """Undo (`offset` -1) or redo (`offset` +1) one step, if there is one.

        The new revision and the browser tab `tab` are recorded on the step that is crossed.
        """
        if not can_step(self.saved_party, offset):
            return
        position = self.saved_party.step + offset
        crossed_position = max(self.saved_party.step, position)
        crossed_step = self.get_step(crossed_position)
        self._set_state(self.get_step(position), tab, step=position)
        crossed_step.revision, crossed_step.tab = self.saved_party.revision, tab
        self.put_step(crossed_position, crossed_step)

    def build_update(self) -> PartyUpdate:
        retained_numbers = None
        if self._is_trimmed:
            positions = range(self.saved_party.first_step, self.saved_party.last_step + 1)
            retained_numbers = [position % MAX_HISTORY_STEPS for position in positions]
        steps = {
            number: {name: getattr(step, name) for name in _STEP_FIELDS}
            for number, step in self._changed_steps.items()
            if retained_numbers is None or number in retained_numbers
        }
        return PartyUpdate(
            self._precondition,
            self._party_fields,
            steps,
            retained_numbers,
            self._new_editions,
            self._added_bytes,
            trims_other_histories=self._is_trimmed or self._is_trim_due,
        )

    def _set_state(self, state: Step, tab: str, /, **fields: object) -> None:
        saved_party = self.saved_party
        origin = FactOrigin(saved_party.revision + 1, tab)
        fields |= {
            "document": state.document,
            "model_keys": state.model_keys,
            "origins_json": update_origins(
                saved_party.origins_json, saved_party.stored_party, state.party, origin
            ),
            "revision": origin.revision,
            "updated": timezone.now(),
        }
        self._party_fields |= fields
        set_party_fields(saved_party, fields)
        saved_party.stored_party = state.party

    def _measure_growth(self, step: Step) -> int:
        """Return how many more bytes are stored once `step` is added and becomes the current state.

        A large party's step displaces older ones once its history is full, which costs nothing.
        """
        step_size = len(step.document) + len(step.model_keys)
        if party_quotas.is_large_document(step.document):
            free_bytes = party_quotas.MAX_HISTORY_BYTES - sum(self._get_step_sizes().values())
            step_size = min(step_size, max(0, free_bytes))
        return step_size + max(0, len(step.document) - len(self.saved_party.document))

    def _find_first_retained_step(self, first_step: int, last_step: int) -> int:
        """Return the first position from which the steps up to `last_step` fit the history's quota.

        The last change can always be undone.
        """
        sizes, total_size = self._get_step_sizes(), 0
        for position in range(last_step, first_step - 1, -1):
            total_size += sizes.get(position % MAX_HISTORY_STEPS, 0)
            if total_size > party_quotas.MAX_HISTORY_BYTES and position < last_step - 1:
                return position + 1
        return first_step

    def _get_step_sizes(self) -> dict[int, int]:
        changed_sizes = {number: len(step.document) for number, step in self._changed_steps.items()}
        return self._stored_step_sizes | changed_sizes

    @cached_property
    def _stored_step_sizes(self) -> dict[int, int]:
        return dict(self.saved_party.steps.values_list("number", Length("document")))
