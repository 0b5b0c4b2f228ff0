import gzip
import json
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from builder.lists.formats.code import write_code
from builder.parties.models import FinishedGame, SavedParty
from tests.releases import snapshots
from tests.support.page_checks import assert_accessible
from tests.support.parties import HELIAN, SOGA, make_leader, make_party
from tests.support.play_page import get_counter, get_tile, start_game_by_url, tap_buttons

CHAMPION = make_party(SOGA, make_leader("clan-champion"))
RELEASE_1_0_GAME_PATH = Path(__file__).parents[1] / "play" / "game_from_1.0.0.json"


@pytest.fixture
def page(open_page):
    return open_page(390, service_workers="block")


def get_stepper(page, name, side=None):
    group = page.get_by_role("group", name=name)
    return group.get_by_role("group", name=side) if side else group


def click_stepper(group, name, click_count=1):
    script = "(button, times) => { for (let n = 0; n < times; n++) button.click(); }"
    group.get_by_label(name).evaluate(script, click_count)


def skip_turns(page, turn_count):
    """Advance the stored game by `turn_count` directly, since a turn may take more than one tap."""
    page.evaluate(
        """async (times) => {
            const { updateGame } = await import("/static/play/storage.js");
            await updateGame(({ history }) => [
                ...history, { ...history.at(-1), turn: history.at(-1).turn + times },
            ]);
        }""",
        turn_count,
    )
    page.reload()
    tap_buttons(page, "VP & game")


def expect_score(page, my_vp, opponent_vp):
    expect(get_counter(page, "myVp")).to_have_text(str(my_vp))
    expect(get_counter(page, "theirVp")).to_have_text(str(opponent_vp))


def test_objectives_score_at_their_timing_with_ceasefire_and_vp_cap(page, save_party_in):
    start_game_by_url(page, save_party_in(page, CHAMPION), quest="clue-trail")
    tap_buttons(page, "VP & game")
    expect(page.locator(".goal:visible")).to_have_count(1)
    click_stepper(get_stepper(page, "Broke the Ceasefire", "Them"), "More")
    expect_score(page, 0, -4)
    skip_turns(page, 2)
    expect(get_stepper(page, "round 2")).to_have_count(0)  # round 2 has not ended
    skip_turns(page, 1)
    click_stepper(get_stepper(page, "round 2", "Me"), "More", 5)  # there are four Clues
    click_stepper(get_stepper(page, "round 2", "Them"), "More")
    expect_score(page, 4, -3)
    tap_buttons(page, "Done", "Next turn")
    # the score dialog opens as the round ends
    expect(get_stepper(page, "round 2", "Me")).to_be_visible()
    assert_accessible(page)
    for number, turns in ((3, 1), (4, 2)):
        skip_turns(page, turns)
        click_stepper(get_stepper(page, f"round {number}", "Me"), "More", 4)
        expect_score(page, min(10, 4 * (number - 1)), -3)
    click_stepper(get_stepper(page, "round 4", "Me"), "Less")  # 11 is still over the cap
    click_stepper(get_stepper(page, "My VP"), "Less")
    click_stepper(get_stepper(page, "Their VP"), "Less")
    expect_score(page, 9, -4)


@pytest.mark.parametrize(
    "steps",
    [
        [("total", "Less", 9), ("total", "More", 10), ("tick", "Less", 8)],
        [("total", "Less", 9), ("tick", "Less", 7), ("total", "More", 8), ("tick", "More", 10)],
        [("total", "Less", 9), ("tick", "More", 10), ("tick", "Less", 9), ("total", "Less", 8)],
        # A point that is taken off below the cap counts before the cap: 12 - 1 is still over it.
        [("tick", "Less", 8), ("total", "Less", 7), ("tick", "More", 10), ("tick", "Less", 7)],
    ],
)
def test_manual_change_at_the_cap_is_worth_one_point(page, save_party_in, steps):
    start_game_by_url(page, save_party_in(page, CHAMPION), quest="open-hostilities")
    tap_buttons(page, "VP & game")
    steppers = {
        "tick": get_stepper(page, "30 RP or more", "Me"),
        "total": get_stepper(page, "My VP"),
    }
    click_stepper(steppers["tick"], "More", 3)  # 4 VP each
    expect_score(page, 10, 0)
    for stepper_name, button_label, expected_vp in steps:
        click_stepper(steppers[stepper_name], button_label)
        expect_score(page, expected_vp, 0)


def test_game_adjusted_at_the_cap_by_release_1_1_keeps_its_score(page):
    """That release stored 12 VP ticked and one taken off by hand as an adjustment of -3."""
    game = json.loads(gzip.decompress((snapshots.SINCE_1_1[0] / "game.json.gz").read_bytes()))
    ticks = [
        {"goal": goal, "round": n} for goal in ("near", "stronger", "alone") for n in range(2, 6)
    ]
    latest = game["history"][-1]
    latest["sides"]["my"] |= {"ticks": ticks, "adjusted": -3}
    latest["myVp"] = 9
    page.goto("/table")
    page.evaluate(
        """async ({ setup, history }) =>
            (await import("/static/play/storage.js")).saveNewGame(setup, history)""",
        game,
    )
    page.reload()
    tap_buttons(page, "VP & game")
    click_stepper(get_stepper(page, "Their VP"), "More")  # any tap recomputes both totals
    expect_score(page, 9, 1)


def test_a_scheme_is_hidden_until_it_is_revealed(page, save_party_in):
    page.goto(
        f"/parties/{save_party_in(page, make_party(HELIAN, make_leader('flameshaper'))).key}/play"
    )
    page.get_by_text("Look at your draw").click()
    page.get_by_text("I drew from real cards").click()
    assert_accessible(page)
    page.get_by_label("Last Warning").click()
    expect(page.get_by_text("One is kept, and hidden")).to_be_visible()
    assert "warning" not in page.url
    visible_names = page.get_by_text("Last Warning").filter(visible=True)
    expect(visible_names).to_have_count(0)
    page.click("#start")
    tap_buttons(page, "VP & game")
    expect(visible_names).to_have_count(0)
    page.get_by_text("Tap to look").click()
    tap_buttons(page, "Done", "VP & game")
    expect(visible_names).to_have_count(0)
    page.get_by_text("Tap to look").click()
    tap_buttons(page, "Reveal it")
    # It scores in the next Strategic Phase of its holder.
    expect(get_stepper(page, "My Scheme").get_by_label("More")).to_be_disabled()
    skip_turns(page, 2)
    click_stepper(get_stepper(page, "My Scheme"), "More", 2)
    page.get_by_text("Pick it when they reveal it").click()
    tap_buttons(page.locator("#their-scheme"), "Martial Valor")
    click_stepper(get_stepper(page, "Their Scheme"), "More")
    expect_score(page, 3, 2)


@pytest.mark.slow
def test_a_finished_game_is_recorded_once_when_there_is_a_connection(open_page, save_party_in):
    page = open_page(390)
    saved_party = save_party_in(page, CHAMPION)
    fields = {"party": write_code(CHAMPION), "saved": saved_party.key, "return": "/parties?q=soga"}
    page.goto(f"/table/start?{urlencode(fields | {'quest': 'magic-stones', 'start': 1})}")
    expect(page.get_by_text("Works offline")).to_be_visible()
    page.context.set_offline(True)
    tap_buttons(page, "VP & game")
    page.get_by_text("Map and set-up").click()
    expect(page.get_by_role("img", name="Map of Magic Stones")).to_be_visible()
    tap_buttons(page, "End game")
    click_stepper(get_stepper(page, "My VP"), "More", 2)
    click_stepper(get_stepper(page, "Their VP"), "Less")
    expect(page.get_by_text("when there is a connection")).to_be_visible()
    expect_score(page, 2, -1)
    assert not FinishedGame.objects.exists()
    page.context.set_offline(False)
    expect(page.get_by_text("is in your party’s record")).to_be_visible()
    page.get_by_role("link", name="Report the score").click()
    expect(page.get_by_text("1 won, 0 lost")).to_be_visible()
    assert page.url.endswith("/parties?q=soga&vp=2&vp_against=-1")

    page.goto("/table")
    with page.expect_response("**/games"):
        tap_buttons(page, "Undo")
    assert [(game.quest, str(game)) for game in saved_party.games.all()] == [
        ("Magic Stones", "2 : 0")
    ]
    # A second game is a second row, and is sent even if it is cleared first.
    page.context.set_offline(True)
    tap_buttons(page, "VP & game", "Restart", "VP & game", "End game", "Delete game", "Delete it")
    expect(page.get_by_text("No game in progress")).to_be_visible()
    with page.expect_response("**/games"):
        page.context.set_offline(False)
    assert sorted(str(game) for game in saved_party.games.all()) == ["0 : 0", "2 : 0"]


def test_undoing_end_of_game_removes_it_from_record(page, save_party_in):
    saved_party = save_party_in(page, CHAMPION)
    start_game_by_url(page, saved_party)
    for taps in (("VP & game", "End game"), ("Done", "Undo")):
        with page.expect_response("**/games"):
            tap_buttons(page, *taps)
    assert saved_party.games.get().removed


def test_game_from_first_release_resumes(page):
    """Release 1.0.0 stored it in round 2, at 3 : 1, with a summon and a wounded, Bleeding rider."""
    page.goto("/table")
    page.evaluate(
        """async ({ setup, history }) =>
            (await import("/static/play/storage.js")).saveNewGame(setup, history)""",
        json.loads(RELEASE_1_0_GAME_PATH.read_text()),
    )
    page.reload()
    expect(page.get_by_text("Round 2/5 · Your turn")).to_be_visible()
    dragoon, vizier = get_tile(page, "Slayer Dragoon"), get_tile(page, "Vizier of Conjurations")
    expect(get_counter(dragoon, "hp")).to_have_text("2/3")
    expect(dragoon).to_contain_text("Bleeding")
    expect(get_counter(vizier, "mana")).to_have_text("1")
    expect(page.locator(".tile-name")).to_have_count(3)
    tap_buttons(page, "Undo", "VP & game")
    expect_score(page, 3, 0)
    click_stepper(get_stepper(page, "My VP"), "More")
    tap_buttons(page, "Done", "Next turn")
    tap_buttons(dragoon, "Wound")
    expect(get_counter(dragoon, "hp")).to_have_text("1/3")
    page.reload()
    tap_buttons(page, "VP & game", "End game")
    expect(page.get_by_role("heading", name="Victory, 4 : 0")).to_be_visible()
    tap_buttons(page, "Restart")
    expect(page.get_by_text("Round 1/5")).to_be_visible()


def test_the_record_and_my_parties_show_the_devices_date(open_page, save_party_in):
    page = open_page(timezone_id="Pacific/Auckland")
    saved_party, time = (
        save_party_in(page, CHAMPION),
        datetime(2026, 3, 1, 20, tzinfo=UTC),
    )  # 09:00 next day
    saved_party.games.create(key="a1", revision=1, finished=time, vp=1, vp_against=0)
    SavedParty.objects.update(updated=time)
    for path in (f"/parties/{saved_party.key}/record", "/parties"):
        page.goto(path)
        expect(page.locator("main time")).to_have_text("2 Mar 2026")


@pytest.mark.parametrize(
    ("quest_id", "alarm_count"), [("open-hostilities", 1), ("awaiting-reinforcements", 0)]
)
def test_broken_morale_follows_the_quest(page, save_party_in, quest_id, alarm_count):
    models = make_leader("flameshaper"), "expeditionary-hierophant", "citadel-guard"
    saved_party = save_party_in(page, make_party(HELIAN, *models))
    start_game_by_url(page, saved_party, quest=quest_id)
    for name in ("Flameshaper", "Expeditionary Hierophant"):
        tap_buttons(get_tile(page, name), "Wound")
        expect(get_counter(get_tile(page, name), "hp")).to_have_text("0/1")
    alarms = page.locator("[data-text=alarm]:visible", has_text="Broken Morale")
    expect(alarms).to_have_count(alarm_count)
