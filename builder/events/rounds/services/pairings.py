"""Pair, adjust and publish a round, and set its Quest, its clock and the event's scoring.

Each write holds the event's lock.
"""

from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime
from functools import partial
from typing import NamedTuple, TypeVar

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext_lazy

from builder.events.models import Entry, Event
from builder.events.rounds.models import Deployment, Game, Round, Tournament
from builder.events.rounds.selectors import (
    get_published_games,
    get_scoring,
    list_pairings,
    list_published_games,
    list_round_games,
    rank_entries,
)
from builder.events.services.attendance import list_entries_to_pair
from builder.events.services.versions import EventActionError, lock_event
from builder.guards.storage import charge_storage
from builder.jobs.queue import run_job
from builder.rounds.models import new_seed
from rules.tournament.pairing import (
    Pairing,
    add_player_to_pairings,
    generate_pairings,
    remove_player_from_pairings,
    swap_players,
)
from rules.tournament.standings import Scoring

T = TypeVar("T")

MAX_PAIRING_ATTEMPTS = 5
# The matching has an edge for each pair of players.
MAX_PLAYERS_IN_DEFAULT_MEMORY = 500
STALE_PAIRINGS_MESSAGE = gettext_lazy(
    "The pairings have changed since you opened the page. Look at them again."
)


def pair_round(event: Event, number: int) -> Round:
    """Create and return the draft of round `number`, with Swiss pairings.

    It inherits the previous round's `minutes`. If the round exists, as after a double click, return
    it unchanged. Raise EventActionError if the previous round is unpublished, a published game has
    no result, `number` exceeds `event.rounds`, or fewer than two players can be paired.
    """

    def store_round(pairings: list[Pairing]) -> Round:
        locked_event = lock_event(event)
        if existing_round := _find_or_check_new_round(locked_event, number):
            return existing_round
        last_round = locked_event.paired_rounds.order_by("number").last()
        round_ = locked_event.paired_rounds.create(
            number=number, minutes=last_round.minutes if last_round else None
        )
        _replace_games(round_, pairings)
        return round_

    with transaction.atomic():
        existing_round = _find_or_check_new_round(lock_event(event), number)
    return existing_round or _compute_and_store_pairings(event, number, store_round)


def _find_or_check_new_round(event: Event, number: int) -> Round | None:
    """Return round `number` if it exists, or else raise EventActionError unless it may be added."""
    last_round = event.paired_rounds.order_by("number").last()
    if last_round and 1 <= number <= last_round.number:
        return event.paired_rounds.get(number=number)
    if number != (last_round.number if last_round else 0) + 1 or (
        last_round and not last_round.published
    ):
        raise EventActionError(
            gettext_lazy("Publish the round before this one first."),
            code="previous-round-unpublished",
        )
    if number > event.rounds:
        raise EventActionError(
            gettext_lazy("That was the last round. To play another, add it in the settings."),
            code="last-round",
        )
    return None


def recompute_pairings(round_: Round, expected_stamp: str) -> None:
    """Pair the draft again from the current players and results, discarding manual adjustments.

    Raise EventActionError if `round_` is published or cannot be paired, or if `expected_stamp`, the
    `Round.stamp` that the page was loaded with, is stale.
    """
    with transaction.atomic():
        _lock_draft(round_, expected_stamp)
    _compute_and_store_pairings(
        round_.event,
        round_.number,
        lambda pairings: _replace_games(_lock_draft(round_, expected_stamp), pairings),
    )


def swap_entries(round_: Round, expected_stamp: str, entry: Entry, other_entry: Entry) -> None:
    _adjust_draft(
        round_, expected_stamp, lambda pairings: swap_players(pairings, entry.key, other_entry.key)
    )


def remove_from_draft(round_: Round, expected_stamp: str, entry: Entry) -> None:
    _adjust_draft(
        round_, expected_stamp, lambda pairings: remove_player_from_pairings(pairings, entry.key)
    )


def can_add_player(round_: Round) -> bool:
    """Return whether `round_` is a draft or still has a game without a result.

    Adding a player to a finished round would change points that are final.
    """
    return round_.published is None or round_.games.filter(result="").exists()


@transaction.atomic
def add_late_player(round_: Round, expected_stamp: str, entry: Entry) -> None:
    """Add `entry` to `round_`: pair it with the player who has the bye, or else give it the bye.

    Other games keep their tables. Do nothing if `entry` is already paired. Raise EventActionError
    if `expected_stamp` is not the current `Round.stamp` (the pairings changed after the page was
    loaded), the round is finished or not the latest, or `entry` or the holder of a published bye is
    not in `list_entries_to_pair`, for example after dropping out.
    """
    round_ = _lock_round(round_, expected_stamp)
    eligible_entries = list_entries_to_pair(round_.event)
    if entry not in eligible_entries:
        raise EventActionError(
            gettext_lazy("%(player)s cannot be paired. Check them in first."),
            code="player-ineligible",
            player=entry.player,
        )
    if round_.event.paired_rounds.filter(number__gt=round_.number).exists():
        raise EventActionError(
            gettext_lazy("The next round is paired, so add them to that one."),
            code="next-round-paired",
        )
    old_pairings = list_pairings(list_round_games(round_))
    new_pairings = add_player_to_pairings(old_pairings, entry.key)
    if new_pairings == old_pairings:
        return
    if not can_add_player(round_):
        raise EventActionError(
            gettext_lazy("Round %(round)s is over. %(player)s can start in the next one."),
            code="round-over",
            round=round_.number,
            player=entry.player,
        )
    if bye := round_.games.filter(second=None).first():
        if round_.published and bye.first not in eligible_entries:
            raise EventActionError(
                gettext_lazy(
                    "%(bye_player)s has the bye and no longer plays, so %(player)s has nobody to "
                    "meet. They can start in the next round."
                ),
                code="bye-unavailable",
                bye_player=bye.first.player,
                player=entry.player,
            )
        bye.delete()
    _add_games(round_, new_pairings, existing_pairings=old_pairings)


@transaction.atomic
def discard_draft(round_: Round, expected_stamp: str) -> None:
    _lock_draft(round_, expected_stamp).delete()


@transaction.atomic
def publish_round(round_: Round, expected_stamp: str, now: datetime) -> None:
    round_ = _lock_round(round_, expected_stamp)
    if round_.published:
        return
    if round_.number > round_.event.rounds:
        raise EventActionError(
            gettext_lazy(
                "The event no longer has this round. Add it in the settings, or discard it."
            ),
            code="round-removed",
        )
    paired_entries = {entry for game in list_round_games(round_) for entry in game.players}
    if len(paired_entries) < 2:
        raise EventActionError(
            gettext_lazy("A round needs at least two players."), code="too-few-players"
        )
    if ineligible_names := sorted(
        entry.player for entry in paired_entries - set(list_entries_to_pair(round_.event))
    ):
        raise EventActionError(
            gettext_lazy("No longer playing: %(players)s. Leave them out, or pair again."),
            code="paired-players-ineligible",
            players=", ".join(ineligible_names),
        )
    round_.published = now
    round_.save()


def can_revert_to_draft(round_: Round) -> bool:
    is_started = Q(result__in=[Game.Result.PLAYED, Game.Result.FORFEIT]) | Q(reports__isnull=False)
    later_rounds = round_.event.paired_rounds.filter(number__gt=round_.number)
    return not later_rounds.exists() and not round_.games.filter(is_started).exists()


@transaction.atomic
def revert_to_draft(round_: Round, expected_stamp: str) -> None:
    """Turn a published round back into a draft with the same pairings, and reset its clock.

    Its games are recreated, which deletes their Deployments, except for games whose Deployments are
    revealed. Raise EventActionError if a later round exists, a game has a score report or a result
    other than a bye, or `expected_stamp` is not the current `Round.stamp`.
    """
    round_ = _lock_round(round_, expected_stamp)
    if not can_revert_to_draft(round_):
        raise EventActionError(
            gettext_lazy("This round has a result, a report or a round after it, so it stays."),
            code="round-in-use",
        )
    round_.published = round_.clock_started = None
    _replace_games(round_, list_pairings(list_round_games(round_)))


def _compute_and_store_pairings(
    event: Event, number: int, store: Callable[[list[Pairing]], T]
) -> T:
    """Compute the pairings of round `number` with no lock held, and return `store(pairings)`.

    `store` runs under the event's lock, and only if the players and results are still the same.
    Otherwise they are paired again. Raise EventActionError if they keep changing.
    """
    for _ in range(MAX_PAIRING_ATTEMPTS):
        inputs = _read_pairing_inputs(event)
        is_large = len(inputs.entry_ids) > MAX_PLAYERS_IN_DEFAULT_MEMORY
        pairings = run_job(
            partial(_compute_pairings, event.pk, number), needs_extra_memory=is_large
        )
        with transaction.atomic():
            if _read_pairing_inputs(lock_event(event)) == inputs:
                return store(pairings)
    raise EventActionError(
        gettext_lazy("The players or results keep changing. Pair the round again."),
        code="pairing-input-changing",
    )


class _PairingInputs(NamedTuple):
    """What a round's pairings depend on, in a form that is quick to read and compare."""

    entry_ids: list[int]
    game_revisions: list[tuple[int, int]]
    scoring: Scoring


def _read_pairing_inputs(event: Event) -> _PairingInputs:
    return _PairingInputs(
        [entry.pk for entry in list_entries_to_pair(event)],
        list(get_published_games(event).order_by("pk").values_list("pk", "revision")),
        get_scoring(event),
    )


def _compute_pairings(event_id: int, round_number: int) -> list[Pairing]:
    event = Event.objects.filter(pk=event_id).first()
    if event is None:
        return []  # `lock_event` then reports it
    games, entries = list_published_games(event), list_entries_to_pair(event)
    if unfinished_games := [game for game in games if not game.result]:
        number = unfinished_games[0].round.number
        tables = ", ".join(
            str(game.table) for game in unfinished_games if game.round.number == number
        )
        raise EventActionError(
            gettext_lazy("Round %(round)s still needs results. Tables without one: %(tables)s."),
            code="results-missing",
            round=number,
            tables=tables,
        )
    if len(entries) < 2:
        raise EventActionError(
            gettext_lazy("A round needs at least two players."), code="too-few-players"
        )
    tournament, _ = Tournament.objects.get_or_create(event=event)
    standings = [
        ranked_entry.standing for ranked_entry in rank_entries(entries, games, tournament.scoring)
    ]
    return generate_pairings(standings, list_pairings(games), f"{tournament.seed} {round_number}")


@transaction.atomic
def _adjust_draft(
    round_: Round, expected_stamp: str, transform: Callable[[list[Pairing]], list[Pairing]]
) -> None:
    round_ = _lock_draft(round_, expected_stamp)
    _replace_games(round_, transform(list_pairings(list_round_games(round_))))


def _lock_round(round_: Round, expected_stamp: str) -> Round:
    """Lock the event's row, and return `round_` reloaded from the database.

    Raise EventActionError if the round is deleted or its `stamp` is not `expected_stamp`, which
    means that the pairings changed after the page was loaded.
    """
    current_round = lock_event(round_.event).paired_rounds.filter(pk=round_.pk).first()
    if current_round is None or current_round.stamp != expected_stamp:
        raise EventActionError(STALE_PAIRINGS_MESSAGE, code="stale-pairings")
    return current_round


def _lock_draft(round_: Round, expected_stamp: str) -> Round:
    round_ = _lock_round(round_, expected_stamp)
    if round_.published:
        raise EventActionError(
            gettext_lazy("This round is published. Unpublish it to change its pairings."),
            code="round-published",
        )
    return round_


def _replace_games(round_: Round, pairings: list[Pairing]) -> None:
    """Replace the games of `round_` with `pairings`, and save `round_` with a new `stamp`.

    Tables are numbered in the order of `pairings`. A game with revealed Deployments is kept if its
    players are still paired. Recreating it would let them deploy again after seeing each other's
    party.
    """
    tables = {frozenset(players): table for table, players in enumerate(pairings, 1)}
    revealed_games = list(
        round_.games.filter(deployments__state=Deployment.State.REVEALED).distinct()
    )
    tables_by_retained_game = {
        game: table
        for game, players in zip(revealed_games, list_pairings(revealed_games), strict=True)
        if (table := tables.get(frozenset(players)))
    }
    round_.games.exclude(pk__in=[game.pk for game in tables_by_retained_game]).delete()
    # Two retained games may exchange tables, which must stay unique.
    round_.games.update(table=None)
    for game, table in tables_by_retained_game.items():
        round_.games.filter(pk=game.pk).update(table=table)
    _add_games(
        round_,
        pairings,
        existing_pairings=[pairings[table - 1] for table in tables_by_retained_game.values()],
    )


def _add_games(round_: Round, pairings: list[Pairing], existing_pairings: list[Pairing]) -> None:
    """Create a game in `round_` for each of `pairings` that is not in `existing_pairings`.

    Its table is its 1-based position in `pairings`; a single player gets a bye and no table.
    `round_` is saved with a new `stamp`, so that requests from pages with the old pairings are
    rejected.
    """
    entry_ids = dict(round_.event.entries.values_list("key", "pk"))
    games = [
        Game(
            round=round_,
            table=table,
            first_id=entry_ids[players[0]],
            second_id=entry_ids[players[1]],
        )
        if len(players) == 2
        else Game(round=round_, first_id=entry_ids[players[0]], result=Game.Result.BYE)
        for table, players in enumerate(pairings, 1)
        if players not in existing_pairings
    ]
    charge_storage(0, row_count=len(games), reserve_key=f"rounds of {round_.event_id}")
    Game.objects.bulk_create(games)
    round_.stamp = new_seed()
    round_.save()


@transaction.atomic
def update_round_settings(round_: Round, quest: str, minutes: int | None) -> None:
    """Store the Quest id and duration of `round_` in the database, but not on the instance.

    A running countdown keeps its start time, so a larger `minutes` extends it. If `minutes` is
    None, the round has no time limit and `clock_started` is cleared.
    """
    rounds = lock_event(round_.event).paired_rounds.filter(pk=round_.pk)
    rounds.update(quest=quest, minutes=minutes)
    rounds.filter(minutes=None).update(clock_started=None)


@transaction.atomic
def start_clock(round_: Round, now: datetime) -> None:
    rounds = lock_event(round_.event).paired_rounds.filter(pk=round_.pk)
    if not rounds.filter(published__isnull=False, minutes__isnull=False).exists():
        raise EventActionError(
            gettext_lazy("Only a published round with a length in minutes has a clock."),
            code="no-clock",
        )
    rounds.filter(clock_started=None).update(clock_started=now)


@transaction.atomic
def reset_clock(round_: Round) -> None:
    lock_event(round_.event).paired_rounds.filter(pk=round_.pk).update(clock_started=None)


@transaction.atomic
def set_scoring(event: Event, scoring: Scoring) -> None:
    Tournament.objects.update_or_create(event=lock_event(event), defaults=asdict(scoring))
