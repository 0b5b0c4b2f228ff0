"""Score games, and rank players by their scores."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

MAX_VP = 99  # also bounds negative scores, since a Quest can deduct VP


@dataclass(frozen=True)
class Scoring:
    """An event's scoring settings: the tournament points for each outcome, and the tie-break.

    The game's publisher defines no such points, so the defaults are this site's.
    """

    win: int = 3
    draw: int = 1
    loss: int = 0
    bye_vp: int = 5  # VP awarded for a bye or a forfeit, against 0
    opponents_points: bool = False  # as the first tie-break


@dataclass(frozen=True)
class PlayerScore:
    """One player's result in one game."""

    player: str
    opponent: str | None
    points: int
    vp: int
    vp_against: int
    outcome: str  # "win", "draw" or "loss"


def compute_played_scores(
    scoring: Scoring, first: str, second: str, first_vp: int, second_vp: int
) -> list[PlayerScore]:
    def make_score(player: str, opponent: str, player_vp: int, opponent_vp: int) -> PlayerScore:
        outcome = (
            "win" if player_vp > opponent_vp else "loss" if player_vp < opponent_vp else "draw"
        )
        return PlayerScore(
            player, opponent, getattr(scoring, outcome), player_vp, opponent_vp, outcome
        )

    return [
        make_score(first, second, first_vp, second_vp),
        make_score(second, first, second_vp, first_vp),
    ]


def compute_bye_scores(scoring: Scoring, player: str) -> list[PlayerScore]:
    return [PlayerScore(player, None, scoring.win, scoring.bye_vp, 0, "win")]


def compute_forfeit_scores(
    scoring: Scoring, first: str, second: str, winner: str | None
) -> list[PlayerScore]:
    """Return the scores of `first` and `second` for a game that one or both forfeited.

    `winner` wins by `scoring.bye_vp` VP to 0. If `winner` is None, both lose 0 to 0.
    """

    def make_score(player: str, opponent: str) -> PlayerScore:
        if player == winner:
            return PlayerScore(player, opponent, scoring.win, scoring.bye_vp, 0, "win")
        return PlayerScore(
            player, opponent, scoring.loss, 0, scoring.bye_vp if winner else 0, "loss"
        )

    return [make_score(first, second), make_score(second, first)]


@dataclass(frozen=True)
class Standing:
    player: str
    rank: int
    points: int
    vp: int
    vp_against: int
    opponents_points: int
    wins: int
    draws: int
    losses: int

    @property
    def vp_difference(self) -> int:
        return self.vp - self.vp_against


def compute_standings(
    players: Iterable[str], scores: Iterable[PlayerScore], scoring: Scoring
) -> list[Standing]:
    """Return a `Standing` for each of `players`, summed from `scores`, best first.

    Rank by points, then opponents' points (only if `scoring.opponents_points`), VP difference and
    VP. Tied players share a rank (1, 1, 3) and keep their input order.
    """
    games: defaultdict[str, list[PlayerScore]] = defaultdict(list)
    points: Counter[str] = Counter()
    for score in scores:
        games[score.player].append(score)
        points[score.player] += score.points

    def get_sort_key(standing: Standing) -> tuple[int, ...]:
        opponents_points = standing.opponents_points if scoring.opponents_points else 0
        return standing.points, opponents_points, standing.vp_difference, standing.vp

    totals = [_sum_scores(player, games[player], points) for player in players]
    ranked: list[Standing] = []
    for position, standing in enumerate(sorted(totals, key=get_sort_key, reverse=True), 1):
        is_tied = ranked and get_sort_key(ranked[-1]) == get_sort_key(standing)
        ranked.append(replace(standing, rank=ranked[-1].rank if is_tied else position))
    return ranked


def _sum_scores(player: str, games: list[PlayerScore], points: Counter[str]) -> Standing:
    outcomes = Counter(game.outcome for game in games)
    return Standing(
        player=player,
        rank=0,
        points=points[player],
        vp=sum(game.vp for game in games),
        vp_against=sum(game.vp_against for game in games),
        opponents_points=sum(points[game.opponent] for game in games if game.opponent is not None),
        wins=outcomes["win"],
        draws=outcomes["draw"],
        losses=outcomes["loss"],
    )
