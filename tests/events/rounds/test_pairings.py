import pytest
from django.utils import timezone

from builder.events.rounds.models import Game, Round, Tournament
from builder.events.rounds.services import pairings as pairing_services
from builder.events.rounds.services import results as result_services
from builder.events.services.versions import EventActionError
from tests.support.rounds import (
    create_draft_round,
    create_entries,
    get_round_url,
    list_pairings,
    list_standing_rows,
    pair_and_publish,
    set_table_result,
)
from tests.support.tournament import (
    get_hidden_fields,
    make_event,
    make_logged_in_client,
    make_settings_data,
    reverse_event_url,
)


@pytest.fixture
def event(db):
    event = make_event()
    create_entries(event, "ABCDE")
    return event


@pytest.fixture
def organiser(db):
    return make_logged_in_client("organiser")


def post_adjustment(client, round_, action, **names):
    event = round_.event
    fields = {field: event.entries.get(player=name).key for field, name in names.items()}
    request_url = get_round_url("adjust", event, round_.number)
    return client.post(
        request_url, {"stamp": round_.stamp, "action": action, **fields}, follow=True
    )


def test_viewing_rounds_tab_creates_no_records(event, organiser):
    assert "Pair the first round" in organiser.get(get_round_url("latest", event)).text
    assert not Tournament.objects.exists()
    assert not Round.objects.exists()


def test_pair_adjust_publish_and_start_the_clock(event, organiser, client):
    for _ in range(2):
        organiser.post(get_round_url("pair", event, 1))
    round_ = create_draft_round(event, 1, "ABCDE")
    for _ in range(2):
        post_adjustment(organiser, round_, "swap", player="A", other="E")
    assert list_pairings(round_) == ["EB", "CD", "A"]
    quest = next(iter(event.catalogue.quests.values()))
    fields = {"publish": "only", "quest": quest.id, "minutes": 90}
    stale_response = organiser.post(
        get_round_url("set", event, 1), fields | {"stamp": round_.stamp}, follow=True
    )
    assert str(pairing_services.STALE_PAIRINGS_MESSAGE) in stale_response.text
    assert client.get(get_round_url("public_display", event)).context["summary"] is None
    organiser.post(get_round_url("set", event, 1), fields | {"stamp": Round.objects.get().stamp})
    organiser.post(get_round_url("clock", event, 1))
    started_round = Round.objects.get()
    organiser.post(get_round_url("clock", event, 1))
    assert Round.objects.get().end_time == started_round.end_time
    assert (started_round.end_time - started_round.clock_started).seconds == 5400
    assert started_round.event.revealed is None
    assert (
        client.get(get_round_url("public_display", event)).context["summary"].quest_name
        == quest.name
    )


def test_lists_are_revealed_only_if_publishing_succeeds(event, organiser):
    round_ = create_draft_round(event, 1)
    for stamp, revealed in (("stale", False), (round_.stamp, True)):
        fields = {"stamp": stamp, "publish": "and-reveal"}
        page = organiser.post(get_round_url("set", event, 1), fields, follow=True)
        event.refresh_from_db()
        assert "cannot be undone" in page.text
        assert not event.revealed
        organiser.post(get_round_url("reveal", event, 1), get_hidden_fields(page))
        event.refresh_from_db()
        round_.refresh_from_db()
        assert (bool(event.revealed), bool(round_.published)) == (revealed, revealed)


def test_the_stored_seed_gives_the_same_first_round(event, organiser):
    first = list_pairings(round_ := create_draft_round(event, 1))
    post_adjustment(organiser, round_, "discard")
    assert list_pairings(create_draft_round(event, 1)) == first


def test_the_next_round_waits_for_every_result(event):
    first = pair_and_publish(event, 1, "ABCDE")
    set_table_result(first, 1, 7, 4)
    with pytest.raises(EventActionError, match="Tables without one: 2"):
        create_draft_round(event, 2)
    set_table_result(first, 2, 3, 3)
    # E and A have 3 points, and B, who is last, gets the bye. C and D have already played.
    assert list_pairings(create_draft_round(event, 2)) in (["EC", "AD", "B"], ["ED", "AC", "B"])
    with pytest.raises(EventActionError, match="Publish"):
        create_draft_round(event, 3)


def test_a_player_who_drops_from_a_draft_stops_it_being_published(event, organiser):
    round_ = create_draft_round(event, 1, "ABCDE")
    event.entries.filter(player="A").update(dropped=timezone.now())
    with pytest.raises(EventActionError, match="No longer playing: A"):
        pairing_services.publish_round(round_, round_.stamp, timezone.now())
    post_adjustment(organiser, round_, "leave-out", player="A")
    assert list_pairings(pair_and_publish(event, 1)) == ["CD", "EB"]


def test_a_draft_names_those_who_are_not_checked_in(event, organiser):
    event.entries.exclude(player__in="DE").update(checked_in=timezone.now())
    assert sorted("".join(list_pairings(create_draft_round(event, 1)))) == ["A", "B", "C"]
    assert "D, E" in organiser.get(get_round_url("latest", event)).text


def test_late_player_is_paired_with_the_bye_and_other_games_are_unchanged(event, organiser):
    round_ = pair_and_publish(event, 1, "ABCDE")
    set_table_result(round_, 1, 7, 4)
    create_entries(event, "F")
    post_adjustment(organiser, round_, "add", player="F")
    assert list_pairings(round_) == ["AB", "CD", "EF"]
    assert [row for row in list_standing_rows(event) if row[2]] == [(1, "A", 3)]


def test_a_latecomer_does_not_take_the_bye_of_a_player_who_has_left(event, organiser):
    round_ = pair_and_publish(event, 1, "ABCDE")
    event.entries.filter(player="E").update(dropped=timezone.now())
    create_entries(event, "F")
    assert "nobody to meet" in post_adjustment(organiser, round_, "add", player="F").text
    assert list_pairings(round_) == ["AB", "CD", "E"]


def test_round_can_be_unpublished_only_before_any_report(event, organiser):
    round_ = pair_and_publish(event, 1, "ABCDE")
    game = round_.games.get(table=1)
    post_adjustment(organiser, round_, "take-back")
    round_ = pair_and_publish(event, 1)
    with pytest.raises(EventActionError, match="was cancelled"):
        result_services.submit_score(game, game.first, 1, 0, timezone.now())
    game = round_.games.get(table=1)
    result_services.submit_score(game, game.first, 1, 0, timezone.now())
    for action in ("take-back", "discard", "again"):
        post_adjustment(organiser, round_, action)
    assert Game.objects.get(pk=game.pk).round.published


def test_round_count_limits_pairing_and_cannot_drop_below_paired_rounds(db, organiser):
    event = make_event(rounds=2)
    create_entries(event, "AB")
    for number in (1, 2):
        set_table_result(pair_and_publish(event, number), 1, 1, 0)
    with pytest.raises(EventActionError, match="last round"):
        create_draft_round(event, 3)
    page = organiser.get(get_round_url("latest", event))
    assert page.context["summary"].is_event_finished
    assert page.context["summary"].game_rows[0].is_repeat
    page = organiser.post(
        reverse_event_url("settings", event.key), make_settings_data(event, rounds=1)
    )
    assert "rounds" in page.context["form"].errors


def test_new_scoring_counts_for_games_already_played(event, organiser):
    set_table_result(pair_and_publish(event, 1, "ABCDE"), 1, 7, 4)
    fields = {"win": 5, "draw": 2, "loss": 1, "bye_vp": 2}
    assert organiser.post(get_round_url("scoring", event), fields | {"draw": 6}).status_code == 400
    organiser.post(get_round_url("scoring", event), fields)
    assert list_standing_rows(event)[:3] == [(1, "A", 5), (2, "E", 5), (3, "B", 1)]


@pytest.mark.parametrize("fields", [{"minutes": "0"}, {"minutes": "9" * 30}, {"quest": "a\0"}])
def test_invalid_quest_or_duration_is_rejected(event, organiser, fields):
    fields = fields | {"stamp": create_draft_round(event, 1).stamp, "publish": "only"}
    assert organiser.post(get_round_url("set", event, 1), fields).status_code == 400
    assert Round.objects.get().published is None


@pytest.mark.parametrize(("names", "bye_count"), [("ABCDE", 1), ("ABCD", 0)])
def test_a_latecomer_cannot_join_a_finished_round(db, organiser, names, bye_count):
    event = make_event()
    create_entries(event, names)
    round_ = pair_and_publish(event, 1, names)
    set_table_result(round_, 1, 5, 0)
    create_entries(event, "Z")
    assert "Z</b> is not in this round" in organiser.get(get_round_url("latest", event)).text
    set_table_result(round_, 2, 5, 0)
    standings = list_standing_rows(event)
    assert "is not in this round" not in organiser.get(get_round_url("latest", event)).text
    assert "is over" in post_adjustment(organiser, round_, "add", player="Z").text
    assert (list_standing_rows(event), round_.games.filter(second=None).count()) == (
        standings,
        bye_count,
    )
