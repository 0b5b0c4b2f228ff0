"""Every page sends and shows the changes queued in the browser, and logging out loses none."""

import re

import pytest
from playwright.sync_api import expect

from builder.accounts.models import Owner
from builder.parties.models import FinishedGame, SavedParty
from tests.support.page_checks import assert_accessible
from tests.support.parties import HELIAN, make_leader, make_party
from tests.support.play_page import tap_buttons
from tests.support.tournament import make_logged_in_client

GUARD = make_party(HELIAN, make_leader("citadel-guard"))
OUTBOX_URLS = re.compile("/(change|games|collection)$")


@pytest.fixture
def page(open_page, live_server):
    """A logged-in page whose outbox cannot reach the server until `restore_connection`."""
    page = open_page(390, service_workers="block")
    session = make_logged_in_client("ana").cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.route(
        OUTBOX_URLS,
        lambda route: route.abort() if route.request.method == "POST" else route.continue_(),
    )
    return page


def restore_connection(page):
    page.unroute_all()


def finish_game(page, saved_party):
    page.goto(f"/parties/{saved_party.key}/play?start=1")
    tap_buttons(page, "VP & game", "End game")
    expect(page.get_by_text("when there is a connection")).to_be_visible()


def enqueue_each_change_type(page, saved_party):
    finish_game(page, saved_party)
    page.goto(saved_party.get_absolute_url())
    page.get_by_role("link", name="Recruit").first.click()
    tap_buttons(page, "Add Flameshaper")
    page.goto("/collection")
    tap_buttons(page, "One more Flameshaper")


def get_saved_state():
    model_count = len(SavedParty.objects.get().party.models)
    return model_count, Owner.objects.get().collection, FinishedGame.objects.count()


def test_any_page_shows_and_sends_all_that_waits(page, save_party_in):
    enqueue_each_change_type(page, save_party_in(page, GUARD))
    page.goto("/rules")
    expect(page.locator("#outbox [data-count]")).to_have_text("3")
    assert_accessible(page)
    restore_connection(page)
    page.wait_for_function("() => localStorage.length === 0")
    expect(page.locator("#outbox")).to_be_hidden()
    assert get_saved_state() == (2, {"flameshaper": 1}, 1)


def test_logging_out_sends_the_outbox_first_or_asks(page, save_party_in):
    enqueue_each_change_type(page, save_party_in(page, GUARD))
    page.goto("/account")
    tap_buttons(page, "Log out")
    expect(page.get_by_role("alertdialog")).to_contain_text("could not be saved")
    assert_accessible(page)
    tap_buttons(page, "Stay logged in")
    restore_connection(page)
    tap_buttons(page, "Log out")
    page.wait_for_url("/")
    assert get_saved_state() == (2, {"flameshaper": 1}, 1)


def test_the_export_waits_for_the_outbox(page, save_party_in):
    enqueue_each_change_type(page, save_party_in(page, GUARD))
    page.goto("/account")
    page.get_by_role("link", name="Download").click()
    tap_buttons(page, "Wait")
    restore_connection(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert '"flameshaper": 1' in download.value.path().read_text()


def test_a_game_past_the_limit_is_reported_and_can_be_sent_again(page, save_party_in, monkeypatch):
    monkeypatch.setattr("builder.parties.quotas.MAX_OWNER_GAMES", 0)
    finish_game(page, save_party_in(page, GUARD))
    restore_connection(page)
    page.goto("/")
    expect(page.locator("#outbox")).to_contain_text("Not applied: “The game that ended 0 : 0”")
    monkeypatch.setattr("builder.parties.quotas.MAX_OWNER_GAMES", 1)
    with page.expect_response("**/games"):
        tap_buttons(page, "Try again")
    assert FinishedGame.objects.count() == 1


def test_an_older_collection_count_is_shown_as_not_applied(page):
    page.goto("/collection")
    page.get_by_label("Flameshaper: how many").fill("1")
    page.keyboard.press("Tab")
    expect(page.locator("#saving")).to_contain_text("Unsaved")
    make_logged_in_client("ana").post("/collection", {"own.flameshaper": "8"})
    restore_connection(page)
    expect(page.locator("#notice")).to_contain_text("Not applied")
    expect(page.get_by_label("Flameshaper: how many")).to_have_value("8")
