"""Storage quotas for a party, its undo history, its versions and its owner.

They limit only writes: a stored party that exceeds a quota can still be opened.
"""

import math
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import Coalesce, Length
from django.utils.translation import gettext_lazy as _

from builder.guards.storage import charge_storage
from builder.lists.exceptions import QuotaExceededError
from builder.parties.models import (
    IS_UNTOUCHED,
    MAX_HISTORY_STEPS,
    FinishedGame,
    PartyVersion,
    SavedParty,
    Step,
)
from builder.transactions import MAX_BATCH_ROWS, delete_in_batches, iterate_with_pauses

_MB = 2**20
MAX_PARTY_BYTES = 256 * 2**10
MAX_HISTORY_BYTES = _MB
# A full history of documents up to this size fits the quota, so they need no size accounting.
SMALL_DOCUMENT_BYTES = MAX_HISTORY_BYTES // MAX_HISTORY_STEPS
MAX_PARTY_VERSIONS = 50
MAX_VERSIONS_BYTES = _MB
MAX_OWNER_PARTIES = 2000
MAX_OWNER_GAMES = 5000
MAX_OWNER_BYTES = 16 * _MB
MAX_OWNER_HISTORY_BYTES = 64 * _MB

# The editor's idempotency records store these codes and parameters, so neither may be renamed.
QUOTA_MESSAGES = {
    "party-too-large": _(
        "This list takes %(kilobytes)s KB, and the site keeps lists of up to %(limit)s KB. Take "
        "out what another program added under “x-” keys, or the lines that are not part of the "
        "list."
    ),
    "version-quota": _(
        "A list can have up to %(limit)s versions, of %(megabytes)s MB in all. Delete one first."
    ),
    "owner-party-quota": _(
        "The site keeps up to %(limit)s parties for each player. Delete some in My parties first."
    ),
    "owner-size-quota": _(
        "The site keeps up to %(limit)s MB of parties for each player. "
        "Delete some in My parties first."
    ),
    "owner-game-quota": _(
        "The site keeps up to %(limit)s finished games for each player. "
        "Remove some from a party’s record to make room."
    ),
}

IS_UNLISTED = Q(deleted__isnull=False) | IS_UNTOUCHED
STORED_SIZE = Length("document") + Length("conditions_json")  # both are ASCII


def check_document_size(document: str, previous_document: str = "") -> None:
    """Raise QuotaExceededError if `document` exceeds `MAX_PARTY_BYTES`.

    The check is skipped if `previous_document` exceeds it too, so that an oversized party from an
    earlier release stays editable.
    """
    if len(document) > MAX_PARTY_BYTES >= len(previous_document):
        kilobytes = math.ceil(len(document) / 2**10)
        raise _make_quota_error(
            "party-too-large", kilobytes=f"{kilobytes:,}", limit=MAX_PARTY_BYTES // 2**10
        )


def is_large_document(document: str) -> bool:
    return len(document) > SMALL_DOCUMENT_BYTES


@dataclass
class OwnerUsage:
    """The number and total size of an owner's listed parties. The size includes versions."""

    party_count: int
    size: int

    def check_room(self, added_count: int, added_size: int) -> None:
        """Raise QuotaExceededError unless `added_count` parties and `added_size` more bytes fit."""
        if added_count and self.party_count + added_count > MAX_OWNER_PARTIES:
            raise _make_quota_error("owner-party-quota", limit=f"{MAX_OWNER_PARTIES:,}")
        if self.size + added_size > MAX_OWNER_BYTES:
            raise _make_quota_error("owner-size-quota", limit=MAX_OWNER_BYTES // _MB)

    def add_party(self, size: int) -> None:
        self.party_count, self.size = self.party_count + 1, self.size + size


def measure_owner_usage(owner_id: int) -> OwnerUsage:
    """Return the owner's usage. This reads all their documents, so hold no lock."""
    listed_parties = SavedParty.objects.filter(owner=owner_id).exclude(IS_UNLISTED)
    totals = listed_parties.aggregate(count=Count("pk"), size=Sum(STORED_SIZE, default=0))
    versions_size = measure_versions(PartyVersion.objects.filter(saved__in=listed_parties))
    return OwnerUsage(totals["count"], totals["size"] + versions_size)


def measure_versions(versions: QuerySet[PartyVersion]) -> int:
    return int(versions.aggregate(size=Sum(Length("document"), default=0))["size"])


def check_version_quota(version: PartyVersion) -> None:
    """Raise QuotaExceededError if the unsaved `version` does not fit beside its party's others."""
    versions = PartyVersion.objects.filter(saved=version.saved_id)
    total_size = measure_versions(versions) + len(version.document)
    if versions.count() >= MAX_PARTY_VERSIONS or total_size > MAX_VERSIONS_BYTES:
        raise _make_quota_error(
            "version-quota", limit=MAX_PARTY_VERSIONS, megabytes=MAX_VERSIONS_BYTES // _MB
        )


def charge_new_party(saved_party: SavedParty, reserve_key: str) -> None:
    """Count the unsaved `saved_party` and its first step against the network's storage limit."""
    snapshot_size = len(saved_party.document) + len(saved_party.model_keys)
    size = 2 * snapshot_size + len(saved_party.conditions_json)
    charge_storage(size, row_count=2, reserve_key=reserve_key)


def check_change_quota(saved_party: SavedParty, document: str, stored_size: int) -> None:
    """Raise QuotaExceededError if `saved_party` may not change to `document`.

    `stored_size` is the length of its document in the database, which the instance may be ahead of.
    """
    check_document_size(document, saved_party.document)
    if is_large_document(document) and len(document) > len(saved_party.document):
        measure_owner_usage(saved_party.owner_id).check_room(0, len(document) - stored_size)


def count_free_games(owner_id: int) -> int:
    games = FinishedGame.objects.filter(saved__owner=owner_id, removed=False)
    return max(0, MAX_OWNER_GAMES - games.count())


def make_game_quota_error() -> QuotaExceededError:
    return _make_quota_error("owner-game-quota", limit=f"{MAX_OWNER_GAMES:,}")


def _make_quota_error(code: str, **params: object) -> QuotaExceededError:
    return QuotaExceededError(QUOTA_MESSAGES[code], code, **params)


def enforce_game_quota(owner_id: int) -> None:
    """Raise QuotaExceededError if the owner has over `MAX_OWNER_GAMES` finished games.

    Call it after adding a game, in the same transaction. Soft-deleted (`removed`) games do not
    count: the newest `MAX_OWNER_GAMES` of those are kept, and a batch of the rest is deleted.
    """
    games = FinishedGame.objects.filter(saved__owner=owner_id)
    if games.count() <= MAX_OWNER_GAMES:
        return
    if games.filter(removed=False).count() > MAX_OWNER_GAMES:
        raise make_game_quota_error()
    oldest_removed = games.filter(removed=True).order_by("-pk")[MAX_OWNER_GAMES:][:MAX_BATCH_ROWS]
    games.filter(pk__in=list(oldest_removed.values_list("pk", flat=True))).delete()


def purge_unlisted_parties(owner_id: int) -> None:
    """Permanently delete the owner's oldest unlisted parties that exceed the quota.

    A party is unlisted if it is soft-deleted, or was created empty and never edited or shared.
    These are counted against `MAX_OWNER_PARTIES` and `MAX_OWNER_BYTES` separately from the listed
    ones. The newest is always kept.
    """
    unlisted = SavedParty.objects.filter(IS_UNLISTED, owner=owner_id)
    newest_first = unlisted.order_by(Coalesce("deleted", "updated").desc(), "-pk")
    versions = PartyVersion.objects.filter(saved__in=unlisted).order_by()
    version_sizes = dict(versions.values_list("saved").annotate(size=Sum(Length("document"))))
    total_size, excess_ids = 0, []
    for index, (pk, size) in enumerate(newest_first.values_list("pk", STORED_SIZE)):
        total_size += size + version_sizes.get(pk, 0)
        if index and (index >= MAX_OWNER_PARTIES or total_size > MAX_OWNER_BYTES):
            excess_ids.append(pk)
    if excess_ids:
        delete_in_batches(unlisted.filter(pk__in=excess_ids))


def trim_other_histories(owner_id: int, edited_party_id: int) -> None:
    """Clear undo histories of the owner's parties to fit `MAX_OWNER_HISTORY_BYTES` in total.

    History sizes are summed from the most recently changed party to the least, and each party past
    the quota loses its history, in a transaction of its own. The party `edited_party_id` and rows
    locked by another transaction are skipped.
    """
    steps = Step.objects.filter(saved__owner=owner_id).values("saved")
    sizes = steps.annotate(size=Sum(Length("document")), count=Count("pk"))
    total_size, excess_ids = 0, []
    for history in sizes.order_by("-saved__updated"):
        total_size += history["size"]
        is_excess = total_size > MAX_OWNER_HISTORY_BYTES and history["count"] > 1
        if is_excess and history["saved"] != edited_party_id:
            excess_ids.append(history["saved"])
    for party_id in iterate_with_pauses(excess_ids):
        _clear_history(party_id)


@transaction.atomic
def _clear_history(party_id: int) -> None:
    unlocked_party = SavedParty.objects.select_for_update(skip_locked=True).filter(pk=party_id)
    for position in unlocked_party.values_list("step", flat=True):
        Step.objects.filter(saved=party_id).exclude(number=position % MAX_HISTORY_STEPS).delete()
        SavedParty.objects.filter(pk=party_id).update(first_step=position, last_step=position)
