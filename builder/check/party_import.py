"""Store the parties, games and versions of an account export, a few in each transaction.

Each transaction locks the owner and first reads the parties that were added since the last one. So
an import that is sent twice at once, or repeated after an interruption, stores each party once.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import chain
from typing import TypeVar

from django.db import transaction
from django.utils.translation import gettext, gettext_lazy

from builder.accounts.guests import select_owners_for_update
from builder.accounts.models import Owner
from builder.catalogue.shortcuts import lock_edition_or_404
from builder.check.account_export import PreparedParty
from builder.exceptions import OperationRejectedError
from builder.guards.storage import StorageLimitExceededError
from builder.lists.escaping import quote_excerpt
from builder.lists.exceptions import ParseError, QuotaExceededError
from builder.parties import quotas as party_quotas
from builder.parties.models import FinishedGame, PartyVersion, SavedParty
from builder.parties.services.games import GameResult, add_new_games, save_game_result
from builder.parties.services.parties import RESTORED_FIELDS, insert_parties
from builder.parties.services.versions import store_version
from builder.transactions import iterate_with_pauses

T = TypeVar("T")

PARTIES_PER_TRANSACTION = 10
BYTES_PER_TRANSACTION = 256 * 2**10
GAMES_PER_TRANSACTION = 40
_EXPORTED_PRECISION = timedelta(milliseconds=1)


class OwnerChangedError(OperationRejectedError):
    status = 409

    def __init__(self) -> None:
        message = gettext_lazy("You logged in or out during the import. Import the file again.")
        super().__init__(message, code="owner-changed")


@dataclass
class AccountImportSummary:
    added_count: int = 0
    existing_count: int = 0
    photo_count: int = 0
    errors: list[str] = field(default_factory=list)


def lock_importing_owner(owner_id: int) -> Owner:
    owner = select_owners_for_update().filter(pk=owner_id).first()
    if owner is None:
        raise OwnerChangedError
    return owner


def import_parties(
    owner_id: int, parties: list[PreparedParty], reserve_key: str
) -> AccountImportSummary:
    """Store those of `parties` that the owner lacks, with their games, versions and rosters.

    `reserve_key` is passed to `charge_storage`. A party that cannot be stored is reported in the
    summary's `errors`, and does not stop the others.
    """
    importer = _PartyImporter(owner_id, reserve_key)
    for batch in iterate_with_pauses(_split_by_size(parties)):
        importer.store_batch(batch)
    _import_games(owner_id, parties, importer.party_ids, importer.summary)
    _import_versions(owner_id, parties, importer.party_ids, importer.summary)
    _link_to_rosters(parties, importer.party_ids)
    party_quotas.purge_unlisted_parties(owner_id)
    return importer.summary


@dataclass(frozen=True)
class _StoredParty:
    pk: int
    size: int
    created: datetime
    updated: datetime
    is_deleted: bool

    def is_created_at(self, time: datetime) -> bool:
        return abs(self.created - time) < _EXPORTED_PRECISION


class _PartyMatcher:
    """An owner's stored parties that no exported party has matched yet.

    Each matches at most one, so that identical exported parties are all restored.
    """

    def __init__(self, owner_id: int) -> None:
        self._owner_id, self._last_pk = owner_id, 0
        self._unmatched: dict[int, _StoredParty] = {}
        self._pks_by_digest: dict[bytes, list[int]] = defaultdict(list)
        self._edited_pks: list[int] = []

    def read_new_parties(self) -> list[_StoredParty]:
        """Index and return the parties that are newer than all that were read or skipped."""
        rows = SavedParty.objects.filter(owner=self._owner_id, pk__gt=self._last_pk).order_by("pk")
        names = ("pk", "document", "revision", "created", "updated", "deleted")
        new_parties = []
        for pk, document, revision, created, updated, deleted in rows.values_list(*names).iterator(
            chunk_size=PARTIES_PER_TRANSACTION
        ):
            stored = _StoredParty(pk, len(document), created, updated, bool(deleted))
            self._unmatched[pk], self._last_pk = stored, pk
            self._pks_by_digest[_compute_digest(document)].append(pk)
            if revision > 1:
                self._edited_pks.append(pk)
            new_parties.append(stored)
        return new_parties

    def skip_parties(self, saved_parties: Iterable[SavedParty]) -> None:
        """Exclude `saved_parties`, which were just inserted, from matching."""
        self._last_pk = max([self._last_pk, *(saved_party.pk for saved_party in saved_parties)])

    def pop_match(self, exported: PreparedParty) -> _StoredParty | None:
        """Remove and return the stored party that `exported` corresponds to, or None.

        In order of preference, a match has the same content and creation time, has the same
        creation time and was edited after the export, or has only the same content.
        """
        same_content_pks = self._pks_by_digest.get(_compute_digest(exported.document), ())
        exact_matches = (
            stored
            for stored in self._get_unmatched(same_content_pks)
            if stored.is_created_at(exported.created)
        )
        edited_since_export = (
            stored
            for stored in self._get_unmatched(self._edited_pks)
            if stored.is_created_at(exported.created) and stored.updated > exported.updated
        )
        candidates = chain(
            exact_matches, edited_since_export, self._get_unmatched(same_content_pks)
        )
        match = next(candidates, None)
        return self._unmatched.pop(match.pk) if match else None

    def _get_unmatched(self, pks: Iterable[int]) -> Iterator[_StoredParty]:
        return (self._unmatched[pk] for pk in pks if pk in self._unmatched)


class _PartyImporter:
    def __init__(self, owner_id: int, reserve_key: str) -> None:
        self.summary = AccountImportSummary()
        self.party_ids: dict[int, int] = {}  # primary keys by index in the export
        self._owner_id, self._reserve_key = owner_id, reserve_key
        # Read before the first transaction, which then reads only what is new.
        self._usage = party_quotas.measure_owner_usage(owner_id)
        self._matcher = _PartyMatcher(owner_id)
        self._matcher.read_new_parties()

    @transaction.atomic
    def store_batch(self, batch: dict[int, PreparedParty]) -> None:
        """Match, restore or insert each of `batch`, exported parties by their index."""
        lock_importing_owner(self._owner_id)
        for stored in self._matcher.read_new_parties():
            if not stored.is_deleted:
                self._usage.add_party(stored.size)
        new_parties: dict[int, SavedParty] = {}
        for index, exported in batch.items():
            try:
                if exported.error:
                    raise exported.error
                if match := self._matcher.pop_match(exported):
                    self._reuse_party(match, exported)
                    self.party_ids[index] = match.pk
                else:
                    new_parties[index] = self._build_party(exported)
            except (ParseError, StorageLimitExceededError) as error:
                self.summary.errors.append(f"{exported.label} could not be restored. {error}")
        for edition_id in sorted({batch[index].edition for index in new_parties}):
            lock_edition_or_404(edition_id)
        insert_parties(list(new_parties.values()))
        self._matcher.skip_parties(new_parties.values())
        for index, saved_party in new_parties.items():
            # An insert sets `created` to the current time.
            SavedParty.objects.filter(pk=saved_party.pk).update(created=batch[index].created)
            self.party_ids[index] = saved_party.pk

    def _reuse_party(self, match: _StoredParty, exported: PreparedParty) -> None:
        if exported.deleted:
            return
        if not match.is_deleted:
            self.summary.existing_count += 1
            return
        self._usage.check_room(1, match.size)
        deleted_party = SavedParty.objects.filter(pk=match.pk).exclude(deleted=None)
        deleted_party.update(created=exported.created, **RESTORED_FIELDS)
        self._count_added_party(match.size)

    def _build_party(self, exported: PreparedParty) -> SavedParty:
        saved_party = SavedParty(
            owner_id=self._owner_id,
            document=exported.document,
            model_keys=exported.model_keys,
            deleted=exported.deleted,
        )
        party_quotas.check_document_size(exported.document)
        if not exported.deleted:
            self._usage.check_room(1, len(exported.document))
        party_quotas.charge_new_party(saved_party, self._reserve_key)
        if not exported.deleted:
            self._count_added_party(len(exported.document))
        return saved_party

    def _count_added_party(self, size: int) -> None:
        self._usage.add_party(size)
        self.summary.added_count += 1


def _import_games(
    owner_id: int,
    parties: list[PreparedParty],
    party_ids: dict[int, int],
    summary: AccountImportSummary,
) -> None:
    """Store the games of `parties`, whose primary keys by index are `party_ids`."""
    rows = FinishedGame.objects.filter(saved__owner=owner_id).values_list(
        "saved", "key", "revision"
    )
    revisions = {(party_id, key): revision for party_id, key, revision in rows}
    new_games: list[tuple[int, GameResult]] = []
    newer_games: list[tuple[int, GameResult]] = []
    for index, party_id in party_ids.items():
        for game in parties[index].games:
            if (party_id, game.key) not in revisions:
                new_games.append((party_id, game))
            elif game.revision > revisions[party_id, game.key]:
                newer_games.append((party_id, game))
    errors: dict[int, Exception] = {}
    for party_id, game in iterate_with_pauses(newer_games):
        try:
            for saved_party in SavedParty.objects.filter(pk=party_id).only("owner"):
                save_game_result(saved_party, game)
        except (QuotaExceededError, StorageLimitExceededError) as error:
            errors[party_id] = error
    stored_count = 0
    try:
        for batch in iterate_with_pauses(_split(new_games, GAMES_PER_TRANSACTION)):
            batch_count = add_new_games(owner_id, batch)
            stored_count += batch_count
            if batch_count < len(batch):
                raise party_quotas.make_game_quota_error()
    except (QuotaExceededError, StorageLimitExceededError) as error:
        errors |= dict.fromkeys((party_id for party_id, _ in new_games[stored_count:]), error)
    summary.errors += [
        f"Some games of {parties[index].label} could not be restored. {errors[party_id]}"
        for index, party_id in sorted(party_ids.items())
        if party_id in errors
    ]


def _import_versions(
    owner_id: int,
    parties: list[PreparedParty],
    party_ids: dict[int, int],
    summary: AccountImportSummary,
) -> None:
    """Store the versions of `parties`, except those whose name their party already has."""
    rows = PartyVersion.objects.filter(saved__owner=owner_id).values_list("saved", "name")
    stored_names = set(rows)
    new_versions = [
        (index, exported)
        for index, party_id in party_ids.items()
        for exported in parties[index].versions
        if (party_id, exported.name) not in stored_names
    ]
    usage = party_quotas.measure_owner_usage(owner_id)
    for index, exported in iterate_with_pauses(new_versions):
        version = PartyVersion(
            saved_id=party_ids[index],
            name=exported.name,
            created=exported.created,
            document=exported.document,
            model_keys=exported.model_keys,
        )
        try:
            if exported.error:
                raise exported.error
            store_version(version, exported.edition, usage)
        except OperationRejectedError as error:
            message = gettext("Version %(name)s of %(party)s could not be restored. %(cause)s")
            names = {"name": quote_excerpt(exported.name), "party": parties[index].label}
            summary.errors.append(message % (names | {"cause": error}))


def _link_to_rosters(parties: list[PreparedParty], party_ids: dict[int, int]) -> None:
    links = [
        (party_id, party_ids[roster_index])
        for index, party_id in party_ids.items()
        if (roster_index := parties[index].roster_index) is not None
        and roster_index in party_ids
        and parties[roster_index].is_roster
    ]
    for batch in iterate_with_pauses(_split(links, PARTIES_PER_TRANSACTION)):
        with transaction.atomic():
            for party_id, roster_id in batch:
                # The subquery is NULL if the roster has been purged meanwhile.
                roster = SavedParty.objects.filter(pk=roster_id).values("pk")
                unlinked = SavedParty.objects.filter(pk=party_id, roster=None, conditions_json="")
                unlinked.update(roster=roster)


def _split_by_size(parties: list[PreparedParty]) -> Iterator[dict[int, PreparedParty]]:
    batch: dict[int, PreparedParty] = {}
    for index, exported in enumerate(parties):
        batch[index] = exported
        size = sum(len(member.document) for member in batch.values())
        if len(batch) == PARTIES_PER_TRANSACTION or size >= BYTES_PER_TRANSACTION:
            yield batch
            batch = {}
    if batch:
        yield batch


def _split(items: list[T], size: int) -> list[list[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _compute_digest(document: str) -> bytes:
    return hashlib.sha256(document.encode()).digest()
