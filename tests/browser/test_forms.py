"""Double taps, failed requests, Back and reload, across the site."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from builder.events.models import Event
from builder.parties.models import SavedParty
from tests.support.page_checks import assert_accessible
from tests.support.parties import HELIAN, SAND, THENION, make_leader, make_party
from tests.support.play_page import get_counter, get_tile, start_game
from tests.support.tournament import enter_player, make_event, make_logged_in_client

LINEAGE_PARTY = make_party(HELIAN, make_leader("flameshaper"), pool=["elemental-lineage"])


def tap_twice(page, button):
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    for _ in range(2):
        page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


@pytest.fixture
def phone_page(open_page):
    page = open_page(390, has_touch=True)
    # so that taps count as quick even on a slow machine
    page.clock.set_fixed_time("2027-03-06T10:00")
    return page


@pytest.fixture
def notice(page):
    return page.locator("#request-notice")


@pytest.fixture
def dashboard_path(page, live_server):
    """Open the dashboard of an event with two legal lists as its organiser. Return its path."""
    event = make_event()
    enter_player(event, "Player 1")
    enter_player(event, "Player 2")
    session = make_logged_in_client("organiser").cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(event.get_absolute_url())
    return event.get_absolute_url()


def test_a_faction_tile_makes_one_party_and_another_after_back(page):
    page.goto("/")
    for party_count in (1, 2):
        page.get_by_role("button", name="Helian League").first.dblclick()
        page.wait_for_url("**/parties/*")
        assert SavedParty.objects.count() == party_count
        page.go_back()


def test_the_second_tap_does_not_land_on_the_next_page(phone_page, save_party_in):
    save_party_in(phone_page, LINEAGE_PARTY)
    phone_page.goto("/parties")
    phone_page.get_by_label("Menu of").tap()
    phone_page.get_by_role("button", name="Copy").tap()
    expect(phone_page.locator(".messages")).to_contain_text("(2)")
    first_tap = phone_page.evaluate("JSON.parse(sessionStorage.tap)")
    phone_page.wait_for_load_state()
    phone_page.evaluate("document.addEventListener('click', () => { window.tapped = true })")
    phone_page.touchscreen.tap(first_tap["x"], first_tap["y"])
    assert phone_page.evaluate("window.tapped") is None
    phone_page.clock.set_fixed_time("2027-03-06T10:00:01")
    phone_page.get_by_role("heading", level=1).tap()
    assert phone_page.evaluate("window.tapped") is True


def test_next_turn_counts_once_and_a_stepper_twice(phone_page, save_party_in):
    start_game(
        phone_page,
        save_party_in(phone_page, make_party(SAND, make_leader("vizier-of-conjurations"))),
    )
    mana = get_tile(phone_page, "Vizier of Conjurations").get_by_role("group", name="Mana")
    tap_twice(phone_page, mana.get_by_role("button", name="Gain"))
    expect(get_counter(get_tile(phone_page, "Vizier of Conjurations"), "mana")).to_have_text("2")
    tap_twice(phone_page, phone_page.get_by_role("button", name="Next turn"))
    mana.get_by_role("button", name="Gain").tap()
    expect(get_counter(get_tile(phone_page, "Vizier of Conjurations"), "mana")).to_have_text("3")
    expect(phone_page.get_by_text("Round 1/5 · Their turn")).to_be_visible()


@pytest.mark.slow
@pytest.mark.parametrize(
    "path", ["/profiles", "/upgrades", "/odds", "/parties/{key}/play", "/parties/{key}/print"]
)
def test_live_form_reports_failure_and_survives_reload(page, notice, save_party_in, path):
    page.goto(path.format(key=save_party_in(page, LINEAGE_PARTY).key))
    form = page.locator("form[hx-get]")
    field = form.locator("select, [type=radio]:not(:checked)").first
    name = field.get_attribute("name")
    get_value_script = "(form, name) => new FormData(form).get(name)"
    before = form.evaluate(get_value_script, name)
    page.context.set_offline(True)
    if field.get_attribute("type"):
        field.check()
    else:
        field.select_option(index=field.locator("option").count() - 1)
    after = form.evaluate(get_value_script, name)
    assert after != before
    expect(notice).to_contain_text("Check your connection")
    expect(page.locator(".outdated")).to_have_count(1)
    page.context.set_offline(False)
    notice.get_by_role("button", name="Try again").click()
    expect(page.locator(".outdated")).to_have_count(0)
    page.reload()
    assert form.evaluate(get_value_script, name) == after
    page.goto("/rules")
    page.go_back()
    assert form.evaluate(get_value_script, name) == after


def test_pool_assignment_survives_failed_start_and_back_navigation(page, notice, save_party_in):
    page.goto(f"/parties/{save_party_in(page, LINEAGE_PARTY).key}/play")
    page.get_by_label("Elemental Lineage").select_option("Flameshaper")
    expect(page.get_by_label("Choice for Elemental Lineage")).to_be_visible()
    page.route("**/*", lambda route: route.abort())  # online, but no request succeeds
    page.click("#start")
    expect(notice).to_contain_text("Check your connection")
    assert_accessible(page)
    page.unroute("**/*")
    notice.get_by_role("button", name="Try again").click()
    expect(get_tile(page, "Flameshaper")).to_be_visible()
    page.go_back()
    expect(page.locator("#bearer-0")).to_have_value("0")


def test_a_plain_form_keeps_what_was_typed_when_the_device_is_offline(page, notice):
    page.goto("/account/login")
    page.get_by_label("Username").fill("Player1")
    page.context.set_offline(True)
    page.get_by_label("Password").fill("a long phrase")
    page.keyboard.press("Enter")
    expect(notice).to_contain_text("Check your connection")
    expect(page.get_by_label("Username")).to_have_value("Player1")


def test_advice_reports_deleted_party(page, notice, save_party_in):
    page.goto(
        save_party_in(page, make_party(THENION, make_leader("nightshade"))).get_absolute_url()
    )
    SavedParty.objects.all().delete()
    page.get_by_role("link", name="Ways to").click()
    expect(notice).to_contain_text("deleted or belongs to someone else")


def test_dashboard_keeps_filter_and_reports_expired_session(page, notice, dashboard_path):
    page.get_by_label("Find a player").fill("nobody")
    expect(page.get_by_text("No entry matches")).to_be_visible()
    page.goto("/rules")
    page.go_back()
    expect(page.get_by_label("Find a player")).to_have_value("nobody")
    expect(page.get_by_text("No entry matches")).to_be_visible()
    page.goto(dashboard_path)
    accept = page.get_by_role("row").get_by_role("button", name="Accept")
    accept.first.click()
    expect(notice).to_contain_text("Accepted 1 list")
    Session.objects.all().delete()
    accept.first.click()
    expect(notice).to_contain_text("You are logged out")
    expect(accept.first).to_be_visible()
    notice.get_by_role("button", name="Log in").click()
    page.wait_for_url("**/account/login?next=*")


def test_rejected_form_shows_its_error(page, dashboard_path):
    page.set_viewport_size({"width": 390, "height": 600})
    page.goto(f"/events/{Event.objects.get().key}/tables")
    page.locator(".table-cards input").last.fill("no such table")
    page.get_by_role("button", name="Save and roll").click()
    expect(page.locator(".errorlist")).to_be_in_viewport()


def test_old_browser_gets_cards_and_message_instead_of_counters(page, save_party_in):
    page.add_init_script("delete window.structuredClone")
    page.goto(f"/parties/{save_party_in(page, LINEAGE_PARTY).key}/play")
    page.click("#start")
    expect(page.get_by_text("iOS 15.4 or later")).to_be_visible()
    expect(page.locator(".face")).to_contain_text("Flameshaper")


@pytest.mark.slow
def test_no_field_is_small_enough_to_make_an_iphone_zoom(page, save_party_in, dashboard_path):
    party_path = save_party_in(page, LINEAGE_PARTY).get_absolute_url()
    min_font_size_script = (
        "nodes => Math.min(...nodes.map(n => parseFloat(getComputedStyle(n).fontSize)))"
    )
    page.set_viewport_size({"width": 390, "height": 800})
    for path in (dashboard_path, "/odds", "/check", party_path, f"{party_path}/export"):
        assert page.goto(path).ok
        assert page.locator("input, select, textarea").evaluate_all(min_font_size_script) >= 16, (
            path
        )


def test_pasted_text_survives_network_failure(phone_page):
    phone_page.goto("/check")
    phone_page.get_by_label("Paste a list").fill("Flameshaper (Leader)")
    phone_page.clock.set_fixed_time("2027-03-06T10:01")
    phone_page.route("**/*", lambda route: route.abort())
    phone_page.get_by_role("button", name="Check the list").click()
    expect(phone_page.locator("#request-notice")).to_contain_text("Check your connection")
    expect(phone_page.get_by_label("Paste a list")).to_have_value("Flameshaper (Leader)")
    phone_page.unroute("**/*")
    with phone_page.expect_navigation():
        phone_page.get_by_role("button", name="Try again").click()
    expect(phone_page.locator("main")).to_contain_text("15")


def test_button_is_not_deduplicated_after_another_button_when_responses_are_lost(page):
    def drop_response(route):
        route.fetch(max_redirects=0)
        route.fulfill(status=204)

    page.goto("/")
    page.route("**/parties/new", drop_response)
    helian, thenion = "Helian League", "Coalition of Thenion"
    for faction, party_count in ((helian, 1), (helian, 1), (thenion, 2), (helian, 3)):
        with page.expect_response("**/parties/new"):
            page.get_by_role("button", name=faction).first.press("Enter", no_wait_after=True)
        assert SavedParty.objects.count() == party_count


@pytest.mark.parametrize("control", ["Accept", "Ways to"])
def test_stalled_request_reports_waiting_then_failure(
    page, notice, save_party_in, request, control
):
    if control == "Accept":
        request.getfixturevalue("dashboard_path")
        button = page.get_by_role("row").get_by_role("button", name=control).first
    else:
        page.goto(
            save_party_in(page, make_party(THENION, make_leader("nightshade"))).get_absolute_url()
        )
        button = page.get_by_role("link", name=control)
    stalled_routes = []
    page.clock.install()
    page.route("**/*", lambda route: stalled_routes.append(route))
    button.click()
    page.clock.fast_forward(9000)
    expect(notice).to_contain_text("Still waiting")
    for route in stalled_routes:
        route.abort()
    expect(notice).to_contain_text("Check your connection")
    expect(notice).to_be_visible()
