"""Query an event's games, and compute its standings from them. Standings are never stored."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypedDict

from django.db.models import Q, QuerySet

from builder.events.models import Entry, Event
from builder.events.names import make_sort_key
from builder.events.rounds.models import Game, Round, Tournament
from rules.tournament.pairing import Pairing
from rules.tournament.standings import (
    PlayerScore,
    Scoring,
    Standing,
    compute_bye_scores,
    compute_forfeit_scores,
    compute_played_scores,
    compute_standings,
)


@dataclass(frozen=True)
class RankedEntry:
    entry: Entry
    standing: Standing


class SerializedGame(TypedDict):
    round: int
    table: int | None
    players: list[str]  # Entry keys.
    vp: list[int] | None
    result: str | None


class SerializedStanding(TypedDict):
    place: int
    player: str
    points: int
    vp: int
    vp_against: int
    opponents_points: int


@dataclass(frozen=True)
class EventResults:
    """An event's games and standings, in the schema of its JSON export."""

    games: list[SerializedGame]
    standings: list[SerializedStanding]

    @property
    def players(self) -> set[str]:
        return {player for game in self.games for player in game["players"]}

    @property
    def last_round(self) -> int:
        return max((game["round"] for game in self.games), default=0)


def get_scoring(event: Event) -> Scoring:
    tournament = Tournament.objects.filter(event=event).first()
    return tournament.scoring if tournament else Scoring()


def get_published_games(event: Event) -> QuerySet[Game]:
    return Game.objects.filter(round__event=event, round__published__isnull=False)


def list_published_games(event: Event) -> list[Game]:
    """Return the published games by round and table, with each round's bye last."""
    return _sort_games(get_published_games(event).prefetch_related("round", "first", "second"))


def _sort_games(games: Iterable[Game]) -> list[Game]:
    return sorted(games, key=lambda game: (game.round.number, game.table is None, game.table))


def list_round_games(round_: Round) -> list[Game]:
    return _sort_games(round_.games.prefetch_related("first", "second"))


def list_pairings(games: Iterable[Game]) -> list[Pairing]:
    return [tuple(entry.key for entry in game.players) for game in games]


def get_entry_games(entry: Entry) -> QuerySet[Game]:
    """Return the games of `entry` in published rounds, latest first."""
    games = Game.objects.filter(Q(first=entry) | Q(second=entry), round__published__isnull=False)
    return games.select_related("round__event", "first", "second").order_by("-round__number")


def _list_game_scores(game: Game, scoring: Scoring) -> list[PlayerScore]:
    """Return one score per player, or an empty list if `game` has no result.

    A bye or forfeit is scored from `scoring`.
    """
    if game.second is None:
        return compute_bye_scores(scoring, game.first.key)
    first, second = game.first.key, game.second.key
    if game.forfeiter:
        winner = {"first": second, "second": first}.get(game.forfeiter)
        return compute_forfeit_scores(scoring, first, second, winner)
    if game.first_vp is None or game.second_vp is None:
        return []
    return compute_played_scores(scoring, first, second, game.first_vp, game.second_vp)


def compute_game_vp(game: Game, scoring: Scoring) -> list[int] | None:
    return [score.vp for score in _list_game_scores(game, scoring)] or None


def compute_event_standings(event: Event) -> list[RankedEntry]:
    return compute_standings_from_games(list_published_games(event), get_scoring(event))


def compute_standings_from_games(games: list[Game], scoring: Scoring) -> list[RankedEntry]:
    """Return the entries that play in `games`, each with its standing, best first.

    Entries that staff removed from the event are omitted, but their games still count for their
    opponents.
    """
    paired_entries = {entry for game in games for entry in game.players if not entry.removed}
    return rank_entries(paired_entries, games, scoring)


def rank_entries(
    entries: Iterable[Entry], games: list[Game], scoring: Scoring
) -> list[RankedEntry]:
    sorted_entries = sorted(entries, key=lambda entry: (make_sort_key(entry.player), entry.pk))
    entries_by_key = {entry.key: entry for entry in sorted_entries}
    scores = [score for game in games for score in _list_game_scores(game, scoring)]
    return [
        RankedEntry(entries_by_key[standing.player], standing)
        for standing in compute_standings(entries_by_key, scores, scoring)
    ]


def get_event_results(event: Event) -> EventResults:
    """Return the games of the published rounds of `event` and its standings, as JSON values.

    Players are identified by entry key.
    """
    games, scoring = list_published_games(event), get_scoring(event)
    standings = [
        ranked_entry.standing for ranked_entry in compute_standings_from_games(games, scoring)
    ]
    return EventResults(
        [
            SerializedGame(
                round=game.round.number,
                table=game.table,
                players=[entry.key for entry in game.players],
                vp=compute_game_vp(game, scoring),
                result=game.result or None,
            )
            for game in games
        ],
        [
            SerializedStanding(
                place=standing.rank,
                player=standing.player,
                points=standing.points,
                vp=standing.vp,
                vp_against=standing.vp_against,
                opponents_points=standing.opponents_points,
            )
            for standing in standings
        ],
    )
