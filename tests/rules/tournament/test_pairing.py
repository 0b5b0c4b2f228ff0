from collections import Counter
from itertools import combinations
from random import Random

import pytest

from rules.tournament.pairing import (
    add_player_to_pairings,
    generate_pairings,
    remove_player_from_pairings,
    swap_players,
)
from rules.tournament.standings import (
    Scoring,
    Standing,
    compute_bye_scores,
    compute_played_scores,
    compute_standings,
)

DEFAULT_SCORING = Scoring()


def make_standings(points):
    """Return standings with distinct ranks, in the order of `points`."""
    return [
        Standing(player, rank, score, 0, 0, 0, 0, 0, 0)
        for rank, (player, score) in enumerate(points.items(), 1)
    ]


def iter_possible_rounds(players):
    if not players:
        yield []
    elif len(players) % 2:
        for bye_player in players:
            yield from (
                [*rest, (bye_player,)]
                for rest in iter_possible_rounds([p for p in players if p != bye_player])
            )
    else:
        first, *others = players
        for second in others:
            remaining_players = [player for player in others if player != second]
            yield from (
                [(first, second), *rest] for rest in iter_possible_rounds(remaining_players)
            )


def compute_costs(pairings, ranked_players, previous_pairings):
    """Return the costs of `pairings`, highest priority first."""
    pairing_counts, row = (
        Counter(map(frozenset, previous_pairings)),
        {standing.player: standing for standing in ranked_players},
    )
    byes = [players[0] for players in pairings if len(players) == 1]
    return (
        sum(pairing_counts[frozenset(players)] for players in pairings),
        [(pairing_counts[frozenset([player])] > 0, -row[player].rank) for player in byes],
        sum((row[players[0]].points - row[players[-1]].points) ** 2 for players in pairings),
    )


def assert_best(pairings, ranked_players, previous_pairings):
    rounds = iter_possible_rounds([standing.player for standing in ranked_players])
    assert compute_costs(pairings, ranked_players, previous_pairings) == min(
        compute_costs(r, ranked_players, previous_pairings) for r in rounds
    )


@pytest.mark.parametrize("size", range(2, 10))
def test_no_pairing_of_a_small_field_is_better(size):
    generator, players = Random(size), "abcdefghi"[:size]
    for trial in range(25):
        points = sorted((generator.randint(0, 12) for _ in players), reverse=True)
        ranked_players, density = (
            make_standings(dict(zip(players, points, strict=True))),
            generator.random(),
        )
        possible = [*combinations(players, 2), *combinations(players, 1), ("a", "b")]
        previous_pairings = [
            ("a", "gone"),
            *(game for game in possible if generator.random() < density),
        ]
        pairings = generate_pairings(ranked_players, previous_pairings, str(trial))
        assert sorted("".join(map("".join, pairings))) == list(players)
        assert_best(pairings, ranked_players, previous_pairings)


def test_bye_goes_to_lowest_rank_unless_that_causes_a_repeat():
    ranked_players = make_standings({"a": 6, "b": 3, "c": 0})
    assert generate_pairings(ranked_players, [("a", "c")], "seed") == [("a", "b"), ("c",)]
    assert generate_pairings(ranked_players, [("c",)], "seed") == [("a", "c"), ("b",)]
    assert generate_pairings(ranked_players, [("a", "b")], "seed") == [("a", "c"), ("b",)]


def test_top_two_are_split_to_avoid_a_rematch_of_the_last_two():
    ranked_players = make_standings({"a": 6, "b": 4, "c": 3, "d": 0})
    assert generate_pairings(ranked_players, [("c", "d")], "seed") == [("a", "c"), ("b", "d")]


def test_round_one_follows_the_seed_alone_and_is_fair():
    ranked_players = compute_standings("abcde", [], DEFAULT_SCORING)
    assert generate_pairings(ranked_players, [], "seed") == generate_pairings(
        ranked_players[::-1], [], "seed"
    )
    byes = Counter(generate_pairings(ranked_players, [], str(seed))[-1] for seed in range(1000))
    assert len(byes) == 5
    assert all(150 < count < 250 for count in byes.values())


@pytest.mark.parametrize("seed", range(30))
def test_an_event_with_drops_and_late_entries(seed):
    generator = Random(seed)
    playing = [f"p{number}" for number in range(generator.choice([4, 5, 7, 8, 21, 40]))]
    previous_pairings, scores = [], []
    for number in range(6):
        ranked_players = compute_standings(playing, scores, DEFAULT_SCORING)
        pairings = generate_pairings(ranked_players, previous_pairings, f"{seed} {number}")
        assert sorted(player for players in pairings for player in players) == sorted(playing)
        assert all(len(players) == 2 for players in pairings[:-1])
        if len(playing) <= 9:
            assert_best(pairings, ranked_players, previous_pairings)
        elif len(playing) > 2 * number + 2:  # each has met under half, so a clean round exists
            assert compute_costs(pairings, ranked_players, previous_pairings)[0] == 0
        previous_pairings += pairings
        for players in pairings:
            vp = generator.randint(0, 6), generator.randint(0, 6)
            scores += (
                compute_played_scores(DEFAULT_SCORING, *players, *vp)
                if players[1:]
                else compute_bye_scores(DEFAULT_SCORING, *players)
            )
        if generator.random() < 0.5 and len(playing) > 2:
            playing.remove(generator.choice(playing))
        if generator.random() < 0.3:
            playing.append(f"late{number}")


def test_adjusting_never_makes_two_byes():
    odd = [("a", "b"), ("c", "d"), ("e",)]
    assert swap_players(odd, "a", "e") == [("e", "b"), ("c", "d"), ("a",)]
    assert swap_players(odd, "a", "z") == [("z", "b"), ("c", "d"), ("e",)]
    assert add_player_to_pairings(odd, "z") == [("a", "b"), ("c", "d"), ("e", "z")]
    assert (
        add_player_to_pairings(odd[:2], "e")
        == add_player_to_pairings(odd, "a")
        == remove_player_from_pairings(odd, "z")
        == odd
    )
    assert remove_player_from_pairings(odd, "e") == odd[:2]
    assert remove_player_from_pairings(odd, "a") == [("c", "d"), ("e", "b")]
    assert remove_player_from_pairings(odd[:2], "a") == [("c", "d"), ("b",)]
