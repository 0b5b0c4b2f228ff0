"""Write the manual's pictures to docs/, from a temporary server with the demo's events.

Run it in the checkout: `.venv/bin/python -m scripts.screenshots`.
"""

import re
from contextlib import closing
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pypdfium2
from PIL import Image, ImageDraw
from playwright.sync_api import Browser, Page, sync_playwright

from tests.support.chromium import get_launch_options
from tests.support.servers import run_eldfall, run_server

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "docs"
LAPTOP_VIEWPORT = {"width": 1280, "height": 760}
PHONE_VIEWPORT = {"width": 390, "height": 700}
STAFF_USERNAME, STAFF_PASSWORD = "host", "seven lanterns lit"
# By profile id: 0 is the front of its card, and 1 the back.
PICTURED_SIDES = {
    "citadel-guard": (0, 1),
    "clan-champion": (0,),
    "spelldancer-voidcaster": (0,),
    "slayer-dragoon": (0,),
}
TYPED_LIST = """Night patrol
Coalition of Thenion, 85 RP

- Nightshade (Leader)
- Slayer Dragoon on Lupus Rex
    Poisoned Weapons
- Swashbuckler
and maybe a pouch?
"""


def main() -> None:
    with TemporaryDirectory() as data_directory, sync_playwright() as playwright:
        demo = run_eldfall(data_directory, "demo")
        demo.check_returncode()
        draw_cards_picture(data_directory)
        arguments = ("--noinput", "--username", STAFF_USERNAME, "--email", "host@example.org")
        run_eldfall(
            data_directory, "createsuperuser", *arguments, DJANGO_SUPERUSER_PASSWORD=STAFF_PASSWORD
        ).check_returncode()
        with run_server(data_directory, "--workers", "1") as server:
            browser = playwright.chromium.launch(**get_launch_options())
            player, organiser, host = (open_page(browser, server.url) for _ in range(3))
            capture_player_pages(player)
            capture_event_pages(organiser, player, demo.stdout)
            capture_host_pages(host)


def draw_cards_picture(data_directory: str) -> None:
    """Write docs/cards.webp, for the README: the sides in `PICTURED_SIDES`, in a row."""
    sides = []
    for profile_id, page_indexes in PICTURED_SIDES.items():
        path = Path(data_directory) / f"{profile_id}.pdf"
        arguments = ("--profile", profile_id, "--layout", "single", "-o", path)
        run_eldfall(data_directory, "cards", *arguments).check_returncode()
        with closing(pypdfium2.PdfDocument(path)) as document:
            sides += [document[page].render(scale=2).to_pil() for page in page_indexes]
    (width, height), gap = sides[0].size, 24
    picture = Image.new("RGB", (len(sides) * (width + gap) + gap, height + 2 * gap), "#d9d4c8")
    corner_mask = Image.new("L", (4 * width, 4 * height))
    ImageDraw.Draw(corner_mask).rounded_rectangle((0, 0, *corner_mask.size), radius=64, fill=255)
    for index, side in enumerate(sides):
        picture.paste(side, (gap + index * (width + gap), gap), corner_mask.reduce(4))
    picture.save(OUTPUT_DIRECTORY / "cards.webp", quality=88, method=6)


def capture_player_pages(page: Page) -> None:
    page.goto("/check")
    page.get_by_label("Paste a list").fill(TYPED_LIST)
    click_button(page, "Check the list")
    save_screenshot(page, "players-check", ".doubtful")

    click_button(page, "That’s right")
    click_button(page, "Save to my parties")
    page.wait_for_url("**/parties/*")
    party_url = page.url.split("?")[0]
    page.reload()  # clears the message that the party was saved
    page.locator(".model .profile-link").first.click()
    save_screenshot(page, "players-builder", ".detail-head")

    page.goto(f"{party_url}/print")
    save_screenshot(page, "players-print", "#preview img")
    page.goto(f"{party_url}/odds")
    save_screenshot(page, "players-odds", "#defender-odds")

    page.set_viewport_size(PHONE_VIEWPORT)
    page.goto(f"{party_url}/play")
    save_screenshot(page, "players-before-game", "#start")
    page.click("#start")
    save_screenshot(page, "players-game", "text=Works offline")


def capture_event_pages(organiser: Page, player: Page, demo_output: str) -> None:
    player.goto(get_demo_value(demo_output, "Invitation"))
    player.get_by_role("link", name="Night patrol").click()
    player.get_by_label("Your name").fill("Ana")
    click_button(player, "Hand it in")
    player.wait_for_url("**/receipt/*")

    log_in(organiser, get_demo_value(demo_output, "Name"), get_demo_value(demo_output, "Password"))
    organiser.goto("/events/new")
    organiser.get_by_label("Name").fill("Winter Open")
    save_screenshot(organiser, "organisers-new-event", "#terms")
    organiser.goto(get_demo_value(demo_output, "Desk"))
    save_screenshot(organiser, "organisers-desk", ".entries")

    organiser.get_by_role("link", name="Rounds", exact=True).click()
    click_button(organiser, "Pair the first round")
    organiser.get_by_label("Quest").select_option("magic-stones")
    organiser.locator("[name=minutes]").fill("90")
    click_button(organiser, "Reveal the lists and publish…")
    click_button(organiser, "Reveal and publish round 1")
    click_button(organiser, "Start the clock")
    organiser.locator("[name=first_vp]").first.fill("7")
    organiser.locator("[name=second_vp]").first.fill("4")
    click_button(organiser, "Save table 1")
    save_screenshot(organiser, "organisers-round", "text=7 : 4")

    player.reload()
    save_screenshot(player, "players-entry", "#step")
    organiser.goto(get_demo_value(demo_output, "Standings") + "?projector")
    save_screenshot(organiser, "organisers-projector", "#standings")


def capture_host_pages(page: Page) -> None:
    log_in(page, STAFF_USERNAME, STAFF_PASSWORD)
    page.goto("/editions")
    save_screenshot(page, "hosts-editions", "text=Change prices")
    page.get_by_role("link", name="Change prices").click()
    page.get_by_label("Flameshaper: Cost").fill("17")
    click_button(page, "Save and review")
    save_screenshot(page, "hosts-review", "text=Publish and make current")


def open_page(browser: Browser, site_url: str) -> Page:
    """Return a page with its own cookies."""
    return browser.new_page(base_url=site_url, viewport=LAPTOP_VIEWPORT, reduced_motion="reduce")


def get_demo_value(demo_output: str, label: str) -> str:
    """Return the word after the first `label` that `eldfall demo` printed."""
    return re.findall(rf"^  {label} +(\S+)", demo_output, re.MULTILINE)[0]


def log_in(page: Page, username: str, password: str) -> None:
    page.goto("/account/login")
    page.locator("[name=username]").fill(username)
    page.locator("[name=password]").fill(password)
    with page.expect_navigation():
        click_button(page, "Log in")


def click_button(page: Page, name: str) -> None:
    page.get_by_role("button", name=name).first.click()


def save_screenshot(page: Page, name: str, ready_selector: str) -> None:
    """Write the viewport to docs/`name`.webp, once `ready_selector` is visible."""
    page.locator(ready_selector).first.wait_for()
    page.wait_for_load_state("networkidle")
    page.mouse.move(0, 0)
    with Image.open(BytesIO(page.screenshot())) as image:
        image.save(OUTPUT_DIRECTORY / f"{name}.webp", quality=80, method=6)


if __name__ == "__main__":
    main()
