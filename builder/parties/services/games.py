"""Store and export the results of a party's finished games."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

from django.db import transaction
from pydantic import AwareDatetime, BaseModel, Field

from builder.guards.storage import charge_storage, get_owner_reserve_key, measure_text
from builder.parties.models import FinishedGame, SavedParty
from builder.parties.quotas import count_free_games, enforce_game_quota

GameText = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]
GameScore = Annotated[int, Field(ge=-9999, le=9999)]


class GameResult(BaseModel):
    """A finished game, as sent by a device and as stored in an account export."""

    key: Annotated[str, Field(pattern=r"^[0-9a-f]{1,32}$")]
    revision: Annotated[int, Field(ge=0, lt=2**53)]
    finished: Annotated[
        AwareDatetime,
        Field(gt=datetime(1969, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC)),
    ]
    quest: GameText = ""
    opponent: GameText = ""
    vp: GameScore
    vp_against: GameScore
    removed: bool = False


@transaction.atomic
def save_game_result(saved_party: SavedParty, result: GameResult) -> None:
    """Create or update the finished game of `saved_party` that has the key `result.key`.

    A stored game is updated only if `result.revision` is higher than its own, so a repeated or
    delayed request changes nothing. An update keeps the stored `finished` time unless the game was
    soft-deleted (`removed`). It never undeletes a game that the owner deleted on the site
    (`removed_by_owner`). Raise QuotaExceededError if the owner would exceed `MAX_OWNER_GAMES`,
    and StorageLimitExceededError if the network has stored too much.
    """
    charge_storage(
        measure_text(result.quest, result.opponent),
        reserve_key=get_owner_reserve_key(saved_party.owner_id),
    )
    fields = result.model_dump()
    game, is_new = saved_party.games.get_or_create(key=result.key, defaults=fields)
    if not is_new:
        if not game.removed:
            del fields["finished"]  # a corrected score does not move the game to another day
        outdated = saved_party.games.filter(pk=game.pk, revision__lt=result.revision)
        outdated.update(**fields | {"removed": result.removed or game.removed_by_owner})
    if is_new or game.removed:
        enforce_game_quota(saved_party.owner_id)


@transaction.atomic
def add_new_games(owner_id: int, games: Sequence[tuple[int, GameResult]]) -> int:
    """Store as many of the first `games` as the owner's quota allows, and return their number.

    Each is paired with the primary key of its party. One that is already stored, or whose party is
    gone, is skipped but counted. Raise StorageLimitExceededError at the network's limit.
    """
    party_ids = {party_id for party_id, _ in games}
    parties = SavedParty.objects.filter(pk__in=party_ids).order_by("pk")
    existing_ids = set(parties.select_for_update(no_key=True).values_list("pk", flat=True))
    games = games[: count_free_games(owner_id)]
    rows = [
        FinishedGame(saved_id=party_id, **result.model_dump())
        for party_id, result in games
        if party_id in existing_ids
    ]
    size = sum(measure_text(row.quest, row.opponent) for row in rows)
    charge_storage(size, row_count=len(rows), reserve_key=get_owner_reserve_key(owner_id))
    FinishedGame.objects.bulk_create(rows, ignore_conflicts=True)
    return len(games)


@transaction.atomic
def set_game_removed(parties: Sequence[SavedParty], key: str, is_removed: bool) -> None:
    """Soft-delete or restore the game with `key` of any of `parties`, which have one owner.

    Raise QuotaExceededError if restoring it would exceed `MAX_OWNER_GAMES`.
    """
    games = FinishedGame.objects.filter(saved__in=parties, key=key)
    is_restoring = not is_removed and games.filter(removed=True).exists()
    games.update(removed=is_removed, removed_by_owner=is_removed)
    if is_restoring:
        enforce_game_quota(parties[0].owner_id)


def export_games(saved_party: SavedParty) -> list[dict[str, Any]]:
    field_names = [name for name in GameResult.model_fields if name != "removed"]
    games = sorted(saved_party.games.all(), key=lambda game: game.finished)
    return [
        {name: getattr(game, name) for name in field_names} for game in games if not game.removed
    ]
