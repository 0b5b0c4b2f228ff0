import pytest
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from builder.accounts.guests import GUEST_COOKIE_NAME
from builder.site.web_fonts import build_stylesheet
from tests.support import chromium
from tests.support.saved_parties import save_party_for

expect.set_options(timeout=20_000)

# Not in `get_launch_options`, because benchmarks must run as a user's browser does.
LOW_CPU_FLAGS = [
    # Fewer processes send fewer IPC messages. This replaces Playwright's own --enable-features.
    "--in-process-gpu",
    "--enable-features=NetworkServiceInProcess2,CDPScreenshotNewSurface",
    "--disable-smooth-scrolling",
    # A page is too short-lived for optimizing compilers or frequent garbage collection to pay off.
    "--js-flags=--no-turbofan --no-maglev --min-semi-space-size=32",
]


@pytest.fixture(scope="session")
def browser():
    build_stylesheet()  # Generates the fonts, which could exceed the first page's timeout.
    options = chromium.get_launch_options()
    options["args"] += LOW_CPU_FLAGS
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(**options)


@pytest.fixture
def open_page(browser, live_server, transactional_db):
    """Return a function that opens a page in a new browser context.

    A script error or a content security policy report fails the test.
    """
    contexts, script_errors = [], []

    def collect_errors(page):
        page.on("pageerror", lambda error: script_errors.append(str(error)))
        page.on(
            "console",
            lambda message: (
                "Content Security" in message.text and script_errors.append(message.text)
            ),
        )

    def open_page(width=1280, scheme="light", **options):
        context = browser.new_context(
            base_url=live_server.url,
            viewport={"width": width, "height": 800},
            color_scheme=scheme,
            reduced_motion="reduce",
            **options,
        )
        context.set_default_timeout(30_000)
        context.on("page", collect_errors)
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert script_errors == []


@pytest.fixture
def page(open_page):
    return open_page()


@pytest.fixture
def save_party_in(live_server):
    """Return a function that saves a party for a page's guest."""

    def save_party(page, party, constraints=None):
        client = Client()
        for cookie in page.context.cookies():
            client.cookies[cookie["name"]] = cookie["value"]
        saved_party = save_party_for(client, party, constraints)
        token = client.cookies[GUEST_COOKIE_NAME].value
        page.context.add_cookies(
            [{"name": GUEST_COOKIE_NAME, "value": token, "url": live_server.url}]
        )
        return saved_party

    return save_party
