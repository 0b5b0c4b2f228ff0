"""Enter does nothing that cannot be undone, and a reload keeps a typed score."""

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from builder.events.models import Event
from builder.events.rounds.services import pairings as pairing_services
from builder.parties.models import SavedParty
from tests.support.play_page import tap_buttons
from tests.support.round_players import create_published_round
from tests.support.rounds import create_draft_round, get_round_url
from tests.support.tournament import (
    enter_player,
    make_event,
    make_logged_in_client,
    reverse_event_url,
)


@pytest.fixture
def event(transactional_db):
    event = make_event()
    enter_player(event, "Ana"), enter_player(event, "Bo")
    return event


@pytest.fixture
def organiser_page(page, event, live_server):
    session = make_logged_in_client("organiser").cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    return page


def press_enter_and_count_submits(page, control):
    page.evaluate("""() => {
        window.submitCount = 0;
        const countPress = ({ target }) => { submitCount += target.matches("button"); };
        addEventListener("click", countPress, true);
    }""")
    control.press("Enter")
    return page.evaluate("window.submitCount")


def test_enter_in_a_drafts_minutes_only_saves_them(organiser_page, event):
    round_ = create_draft_round(event, 1)
    organiser_page.goto(get_round_url("latest", event))
    organiser_page.get_by_label("Minutes on the clock").fill("90")
    with organiser_page.expect_navigation():
        organiser_page.keyboard.press("Enter")
    round_.refresh_from_db()
    assert (round_.minutes, round_.published, Event.objects.get().revealed) == (90, None, None)


def test_enter_on_the_home_page_starts_no_party(page):
    page.goto("/")
    assert press_enter_and_count_submits(page, page.get_by_label("Game Size")) == 0
    assert not SavedParty.objects.exists()


def test_enter_neither_accepts_a_list_nor_deletes_the_event(organiser_page, event):
    organiser_page.goto(event.get_absolute_url())
    assert (
        press_enter_and_count_submits(
            organiser_page, organiser_page.get_by_role("checkbox", name="Bo")
        )
        == 0
    )
    organiser_page.goto(reverse_event_url("settings", event.key))
    organiser_page.get_by_text("Delete the event").click()
    organiser_page.get_by_label("Type the event’s name").fill(event.name)
    assert (
        press_enter_and_count_submits(
            organiser_page, organiser_page.get_by_label("Type the event’s name")
        )
        == 0
    )


def test_starting_the_clock_keeps_a_players_typed_score(page, event):
    ana, bo = event.entries.order_by("pk")
    game = create_published_round(event, (ana, bo), minutes=60)
    page.goto(ana.private_path)
    page.get_by_text("Report the score").click()
    page.get_by_label("Your VP").fill("7")
    page.get_by_label("Your VP").blur()
    pairing_services.start_clock(game.round, timezone.now())
    with page.expect_navigation():
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.get_by_label("Your VP")).to_be_visible()
    expect(page.get_by_label("Your VP")).to_have_value("7")


def test_starting_the_clock_keeps_a_judges_typed_score(organiser_page, event):
    create_published_round(event, tuple(event.entries.order_by("pk")), minutes=60)
    organiser_page.goto(get_round_url("latest", event))
    organiser_page.get_by_label("VP of Ana").fill("7")
    with organiser_page.expect_navigation():
        tap_buttons(organiser_page, "Start the clock")
    expect(organiser_page.get_by_label("VP of Ana")).to_have_value("7")
