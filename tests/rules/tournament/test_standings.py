from rules.tournament.standings import (
    Scoring,
    compute_bye_scores,
    compute_forfeit_scores,
    compute_played_scores,
    compute_standings,
)

DEFAULT_SCORING = Scoring()


def list_standing_rows(players, scores, scoring=DEFAULT_SCORING):
    return [
        (row.rank, row.player, row.points, row.vp, row.vp_against)
        for row in compute_standings(players, scores, scoring)
    ]


def test_a_win_a_draw_a_bye_and_a_forfeit():
    scores = (
        compute_played_scores(DEFAULT_SCORING, "a", "b", 7, 4)
        + compute_played_scores(DEFAULT_SCORING, "c", "d", 2, 2)
        + compute_bye_scores(DEFAULT_SCORING, "e")
    )
    scores += compute_forfeit_scores(DEFAULT_SCORING, "f", "g", "g") + compute_forfeit_scores(
        DEFAULT_SCORING, "h", "i", None
    )
    assert list_standing_rows("abcdefghi", scores) == [
        (1, "e", 3, 5, 0),
        (1, "g", 3, 5, 0),
        (3, "a", 3, 7, 4),
        (4, "c", 1, 2, 2),
        (4, "d", 1, 2, 2),
        (6, "h", 0, 0, 0),
        (6, "i", 0, 0, 0),
        (8, "b", 0, 4, 7),
        (9, "f", 0, 0, 5),
    ]


def test_vp_scored_breaks_a_tie_in_difference_and_vp_may_be_negative():
    scores = compute_played_scores(DEFAULT_SCORING, "a", "b", 1, -2) + compute_played_scores(
        DEFAULT_SCORING, "c", "d", 9, 6
    )
    assert [row[:2] for row in list_standing_rows("abcd", scores)] == [
        (1, "c"),
        (2, "a"),
        (3, "d"),
        (4, "b"),
    ]


def test_opponents_points_come_first_only_when_chosen():
    # a and c have a win each. a's opponents have 3 + 6 points, and c's have 0 + 6.
    games = [("a", "b", 1, 0), ("c", "d", 9, 0), ("e", "a", 1, 0), ("e", "c", 1, 0)]
    scores = [
        score for game in games for score in compute_played_scores(DEFAULT_SCORING, *game)
    ] + compute_bye_scores(DEFAULT_SCORING, "b")
    assert [row[1] for row in list_standing_rows("ac", scores)] == ["c", "a"]
    rows = compute_standings("ac", scores, Scoring(opponents_points=True))
    assert [(row.player, row.opponents_points) for row in rows] == [("a", 9), ("c", 6)]


def test_standings_use_custom_scoring():
    custom_scoring = Scoring(win=5, draw=2, loss=1, bye_vp=8)
    scores = compute_played_scores(custom_scoring, "a", "b", 3, 1) + compute_bye_scores(
        custom_scoring, "c"
    )
    assert list_standing_rows("abc", scores, custom_scoring) == [
        (1, "c", 5, 8, 0),
        (2, "a", 5, 3, 1),
        (3, "b", 1, 1, 3),
    ]
