"""Generate Swiss pairings, and adjust them manually."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import combinations

from rules.tournament.standings import Standing

Pairing = tuple[str, ...]  # two players, or one who has a bye


def generate_pairings(
    standings: Sequence[Standing], previous_pairings: Sequence[Pairing], seed: str
) -> list[Pairing]:
    """Return a Swiss round: pairs of players, top-ranked first, and any bye last as a 1-tuple.

    If `previous_pairings` is empty, pair and order the players pseudorandomly by `seed`. Otherwise
    `seed` breaks ties, and the objectives, in strict priority order, are: minimize rematches and
    repeated byes; give the bye to the lowest-ranked player without one; minimize the sum of squared
    differences in points.
    """
    shuffled = sorted(standings, key=lambda row: sha256(f"{seed} {row.player}".encode()).digest())
    if not previous_pairings:
        players = [standing.player for standing in shuffled]
        return [tuple(players[index : index + 2]) for index in range(0, len(players), 2)]
    ranked = sorted(shuffled, key=lambda standing: standing.rank)
    rank_indexes = {standing.player: index for index, standing in enumerate(ranked)}
    matched = _find_min_cost_matching(shuffled, rank_indexes, count_pairings(previous_pairings))
    pairings = [tuple(sorted(players, key=rank_indexes.__getitem__)) for players in matched]
    return sorted(pairings, key=lambda players: (len(players) == 1, rank_indexes[players[0]]))


def count_pairings(previous_pairings: Iterable[Pairing]) -> Counter[frozenset[str]]:
    """Return how often each set of players is in `previous_pairings`. A set of one is a bye."""
    return Counter(frozenset(players) for players in previous_pairings)


def swap_players(pairings: Iterable[Pairing], player: str, other: str) -> list[Pairing]:
    """Return a copy of `pairings` with `player` and `other` exchanged.

    If only one of them is in `pairings`, the absent one replaces it.
    """
    replacements = {player: other, other: player}
    return [
        tuple(replacements.get(paired_player, paired_player) for paired_player in players)
        for players in pairings
    ]


def add_player_to_pairings(pairings: Sequence[Pairing], player: str) -> list[Pairing]:
    """Return a copy of `pairings` that includes `player`, unchanged if it already does.

    If the last pairing is a bye (a 1-tuple), `player` becomes that player's opponent. Otherwise
    append a bye for `player`.
    """
    if any(player in players for players in pairings):
        return list(pairings)
    if pairings and len(pairings[-1]) == 1:
        return [*pairings[:-1], (*pairings[-1], player)]
    return [*pairings, (player,)]


def remove_player_from_pairings(pairings: Sequence[Pairing], player: str) -> list[Pairing]:
    """Return `pairings` without `player`.

    Their opponent, if any, is paired with the player who has the bye, or else gets the bye.
    """
    other_pairings = [players for players in pairings if player not in players]
    unpaired_players = [
        paired_player for players in pairings if player in players for paired_player in players
    ]
    opponents = [paired_player for paired_player in unpaired_players if paired_player != player]
    return add_player_to_pairings(other_pairings, opponents[0]) if opponents else other_pairings


def _find_min_cost_matching(
    standings: Sequence[Standing],
    rank_indexes: dict[str, int],
    pairing_counts: Counter[frozenset[str]],
) -> list[Pairing]:
    # Slow to import, and few requests need it.
    import rustworkx

    player_count, points = len(standings), [standing.points for standing in standings]
    node_by_player = {standing.player: index for index, standing in enumerate(standings)}
    bye_node = player_count  # an extra node; the player matched with it has the bye
    # One unit of each cost exceeds the sum of all lower-priority costs in a round.
    rank_cost = player_count * (max(points, default=0) - min(points, default=0)) ** 2 + 1
    repeat_cost = 2 * (player_count + 1) * rank_cost

    costs = {(a, b): (points[a] - points[b]) ** 2 for a, b in combinations(range(player_count), 2)}
    for players, game_count in pairing_counts.items():
        if len(players) == 2 and all(player in node_by_player for player in players):
            a, b = sorted(node_by_player[player] for player in players)
            costs[a, b] += game_count * repeat_cost
    if player_count % 2:
        for player, index in node_by_player.items():
            bye_count = pairing_counts[frozenset([player])]
            bye_priority = player_count - rank_indexes[player] + (player_count if bye_count else 0)
            costs[index, bye_node] = bye_count * repeat_cost + bye_priority * rank_cost

    cost_bound = max(costs.values(), default=0) + 1
    graph: rustworkx.PyGraph[int, int] = rustworkx.PyGraph()
    graph.add_nodes_from(range(player_count + player_count % 2))
    graph.add_edges_from([(a, b, cost_bound - cost) for (a, b), cost in costs.items()])
    matching = rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=int)
    return [
        tuple(standings[index].player for index in nodes if index != bye_node) for nodes in matching
    ]
