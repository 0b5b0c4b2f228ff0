import pytest
from django.utils import timezone

from builder.events.rounds.services import results as result_services
from builder.events.services.versions import EventActionError
from tests.support.rounds import (
    create_entries,
    get_round_url,
    list_pairings,
    list_standing_rows,
    pair_and_publish,
    set_table_result,
)
from tests.support.tournament import make_event, make_logged_in_client

NOW = timezone.now()


@pytest.fixture
def game(db):
    event = make_event()
    create_entries(event, "ABCD")
    return pair_and_publish(event, 1, "ABCD").games.get(table=1)


def list_log_lines(game):
    return list(game.log.order_by("pk").values_list("action", "first_vp", "second_vp"))


def post_judge_result(game, **fields):
    request_url = get_round_url("game", game.round.event, game.pk)
    return make_logged_in_client("judge").post(request_url, {"revision": game.revision} | fields)


def test_a_report_counts_once_it_is_confirmed(game):
    for _ in range(2):
        assert not result_services.submit_score(game, game.second, 4, 7, NOW).result
    with pytest.raises(EventActionError):
        result_services.confirm_score(game, game.second, 4, 7, NOW)
    for _ in range(2):
        assert result_services.confirm_score(game, game.first, 7, 4, NOW).result == "played"
    assert list_log_lines(game) == [("reported", 7, 4), ("confirmed", 7, 4)]
    assert list_standing_rows(game.round.event)[0] == (1, "A", 3)
    with pytest.raises(EventActionError, match="already has a result"):
        result_services.submit_score(game, game.second, 9, 7, NOW)


def test_confirmation_is_rejected_if_report_has_changed(game):
    result_services.submit_score(game, game.first, 7, 4, NOW)
    result_services.submit_score(game, game.first, 9, 4, NOW)
    with pytest.raises(EventActionError, match="has changed"):
        result_services.confirm_score(game, game.second, 4, 7, NOW)


def test_two_reports_that_differ_go_to_the_judges(game):
    result_services.submit_score(game, game.first, 7, 4, NOW)
    assert result_services.submit_score(game, game.second, 7, 4, NOW).disputed
    event = game.round.event
    assert (
        "Reports differ" in make_logged_in_client("judge").get(get_round_url("latest", event)).text
    )
    assert {points for _, _, points in list_standing_rows(event)} == {0}
    for _ in range(2):
        assert (
            post_judge_result(game, first_vp=-1, second_vp=4, note="Recounted").status_code == 302
        )
    assert list_log_lines(game) == [("reported", 7, 4), ("disputed", 4, 7), ("entered", -1, 4)]
    assert (
        "Recounted"
        in make_logged_in_client("organiser").get(get_round_url("game", event, game.pk)).text
    )
    assert list_standing_rows(event)[0] == (1, "B", 3)


def test_stale_revision_shows_current_result_and_preserves_input(game):
    set_table_result(game.round, 1, 7, 4)
    page = post_judge_result(game, first_vp=2, second_vp=3)
    assert (page.status_code, page.context["vp"]) == (400, [7, 4])
    assert list_log_lines(game) == [("entered", 7, 4)]
    post_judge_result(game, **page.context["form"].data)
    assert list_log_lines(game)[1:] == [("corrected", 2, 3)]


def test_a_correction_after_the_next_pairing_changes_only_the_standings(game):
    event = game.round.event
    set_table_result(game.round, 1, 7, 4)
    set_table_result(game.round, 2, 6, 0)
    second = pair_and_publish(event, 2)
    assert list_pairings(second) == ["CA", "BD"]
    set_table_result(game.round, 1, 4, 7)
    assert list_pairings(second) == ["CA", "BD"]
    assert list_standing_rows(event) == [(1, "C", 3), (2, "B", 3), (3, "A", 0), (4, "D", 0)]


def test_a_forfeit_and_clearing_it(game):
    post_judge_result(game, instead="first")
    assert list_standing_rows(game.round.event)[::3] == [(1, "B", 3), (4, "A", 0)]
    game.refresh_from_db()
    post_judge_result(game, instead="clear")
    assert not result_services.submit_score(game, game.first, 1, 0, NOW).result


@pytest.mark.parametrize("vp", ["", "seven", "100", "1.5", "9" * 40])
def test_invalid_score_is_rejected(game, vp):
    assert post_judge_result(game, first_vp=vp, second_vp=1).status_code == 400
    assert list_log_lines(game) == []


def test_only_its_players_and_judges_can_change_a_game(game):
    with pytest.raises(EventActionError, match="do not play"):
        result_services.submit_score(game, game.round.games.get(table=2).first, 1, 0, NOW)
    fields = {"revision": 0, "first_vp": 1, "second_vp": 0}
    make_logged_in_client("judge").post(get_round_url("game", make_event(), game.pk), fields)
    assert list_log_lines(game) == []
