"""Helpers for the game page in browser tests."""

from urllib.parse import urlencode

from playwright.sync_api import expect


def start_game(page, saved_party, site_url=""):
    """Start a game from the deployment page, and wait until the service worker has cached it."""
    page.goto(f"{site_url}/parties/{saved_party.key}/play")
    page.click("#start")
    expect(page.get_by_text("Works offline")).to_be_visible()


def start_game_by_url(page, saved_party, **fields):
    """Start a game with `fields` as the deployment form's values, without loading that form.

    Open `page` with `service_workers="block"`: the two together halve the number of requests.
    """
    page.goto(f"/parties/{saved_party.key}/play?{urlencode(fields | {'start': 1})}")
    page.wait_for_url("/table")
    expect(page.locator(".tile").first).to_be_visible()


def get_tile(page, name):
    return page.locator(".tile").filter(has=page.locator(f'.tile-name:text-is("{name}")'))


def get_counter(container, counter):
    return container.locator(f"[data-counter={counter}] .count")


def tap_buttons(container, *names):
    for name in names:
        container.get_by_role("button", name=name).first.click()


def toggle_state(page, name, state):
    tap_buttons(get_tile(page, name), "States")
    tap_buttons(page.get_by_role("dialog"), state, "Done")


def get_device_storage(page):
    """Return whether the browser has a stored game, and the path of every cached request."""
    return page.evaluate("""async () => {
        const opened = await Promise.all((await caches.keys()).map((name) => caches.open(name)));
        const requests = (await Promise.all(opened.map((cache) => cache.keys()))).flat();
        const { loadGame } = await import("/static/play/storage.js");
        const cached = requests.map((request) => new URL(request.url).pathname);
        return { game: Boolean(await loadGame()), cached };
    }""")
