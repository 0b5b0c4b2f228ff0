import pytest
from django.contrib.auth import get_user_model
from django.http import HttpResponseBase
from django.test import Client
from playwright.sync_api import expect

from tests.support import chromium
from tests.support.browser_proxy import BrowserProxy
from tests.support.page_checks import assert_accessible
from tests.support.parties import THENION, make_leader, make_model, make_party
from tests.support.play_page import (
    get_counter,
    get_device_storage,
    get_tile,
    start_game,
    tap_buttons,
)
from tests.support.static_files import simulate_upgrade

RIDERS = make_party(
    THENION, make_leader("nightshade"), make_model("slayer-dragoon", mount="lupus-rex")
)


@pytest.fixture
def proxy(live_server):
    browser_proxy = BrowserProxy(live_server.url)
    yield browser_proxy
    browser_proxy.disconnect()


@pytest.mark.slow
def test_the_installed_app_reopens_with_no_connection(
    browser, transactional_db, save_party_in, proxy, tmp_path
):

    def launch_context():
        return browser.browser_type.launch_persistent_context(
            tmp_path, **chromium.get_launch_options()
        )

    with launch_context() as context:
        page = context.new_page()
        start_game(page, save_party_in(page, RIDERS), proxy.url)
        cdp_session = context.new_cdp_session(page)
        assert cdp_session.send("Page.getInstallabilityErrors") == {"installabilityErrors": []}
        start_url = Client().get("/manifest.webmanifest").json()["start_url"]
        cdp_session.send("Network.clearBrowserCache")
        proxy.disconnect()
        tap_buttons(get_tile(page, "Slayer Dragoon"), "Wound")
        expect(get_counter(get_tile(page, "Slayer Dragoon"), "hp")).to_have_text("2/3")
        page.reload()
        tap_buttons(page, "Next turn")
        expect(page.get_by_text("Their turn")).to_be_visible()

    with launch_context() as context:
        page = context.new_page()
        page.goto(proxy.url + start_url)
        expect(get_counter(get_tile(page, "Slayer Dragoon"), "hp")).to_have_text("2/3")
        tap_buttons(page, "Undo", "Nightshade")
        expect(page.locator(".face:visible")).to_have_css("border-radius", "14px")
        page.goto(f"{proxy.url}/parties")
        assert_accessible(page)
        page.get_by_role("link", name="Back to the table").click()
        expect(page.get_by_text("Round 1/5 · Your turn")).to_be_visible()


@pytest.mark.slow
def test_stalled_connection_is_treated_as_offline(page, save_party_in, proxy):
    start_game(page, save_party_in(page, RIDERS), proxy.url)
    proxy.is_stalled = True
    page.reload()
    expect(get_tile(page, "Nightshade")).to_be_visible()


def test_nothing_private_is_cached(page, save_party_in):
    saved_party = save_party_in(page, RIDERS)
    start_game(page, saved_party)
    for path in ("/parties", f"/parties/{saved_party.key}", f"/parties/{saved_party.key}/play"):
        page.goto(path)
    pages = {path for path in get_device_storage(page)["cached"] if not path.startswith("/static/")}
    assert pages == {"/table", "/table/no-connection", "/fonts/fonts.css"}


def test_an_upgrade_shows_at_once_and_replaces_the_cache(page, save_party_in, proxy, tmp_path):
    def reload_into_the_upgrade():
        page.reload()
        expect(page.locator("#game h1")).to_have_css("opacity", "0.5")
        assert page.evaluate("window.later") is True

    start_game(page, save_party_in(page, RIDERS), proxy.url)
    (old_cache_name,) = page.evaluate("caches.keys()")
    additions = {"play/board.css": "h1 { opacity: .5; }", "play/dom.js": "window.later = true;"}
    with simulate_upgrade(tmp_path, additions):
        reload_into_the_upgrade()
        page.evaluate(
            """async (old) => {
                await (await navigator.serviceWorker.ready).update();
                for (let n = 0; n < 200 && await caches.has(old); n++) {
                    await new Promise((done) => setTimeout(done, 100));
                }
            }""",
            old_cache_name,
        )
    assert old_cache_name not in page.evaluate("caches.keys()")
    proxy.disconnect()
    reload_into_the_upgrade()


@pytest.mark.parametrize("mechanism", ["header", "worker", "page"])
def test_logging_out_clears_the_game(open_page, save_party_in, live_server, monkeypatch, mechanism):
    page = open_page(service_workers="allow" if mechanism == "worker" else "block")
    client = Client()
    client.force_login(get_user_model().objects.create_user("player-1"))
    session = client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(f"/parties/{save_party_in(page, RIDERS).key}/play")
    page.click("#start")
    expect(get_tile(page, "Nightshade")).to_be_visible()
    if mechanism == "worker":
        expect(page.get_by_text("Works offline")).to_be_visible()
    if mechanism != "header":
        remove_response_header(monkeypatch, "Clear-Site-Data")
    account_page = page.context.new_page()
    account_page.goto("/account")
    if mechanism != "page":  # bypass the page's own script
        account_page.evaluate(
            "addEventListener('submit', (event) => event.stopPropagation(), true)"
        )
    tap_buttons(account_page, "Log out", "Discard it and log out")
    account_page.wait_for_url("/")
    if mechanism != "header":
        expect(page.get_by_text("No game in progress")).to_be_visible()
    assert get_device_storage(account_page) == {"game": False, "cached": []}


def remove_response_header(monkeypatch, name):
    """Omit the header `name` from responses, to simulate a browser that ignores it."""
    items = HttpResponseBase.items
    monkeypatch.setattr(
        HttpResponseBase, "items", lambda self: [pair for pair in items(self) if pair[0] != name]
    )
