"""Smoke tests in WebKit, the engine of every browser on an iPhone. `.ci/webkit` runs them."""

import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

from builder.events.models import Entry
from tests.support.tournament import make_event, reverse_event_url

PASTED = "Helian League\nFlameshaper (Leader)\nCitadel Guard"


class WebKitUser:
    """Find elements by their text, and wait until they are usable."""

    def __init__(self, browser, site):
        self.browser, self.site = browser, site

    def wait_until(self, condition, description):
        wait = WebDriverWait(self.browser, 30, 0.1, ignored_exceptions=[WebDriverException])
        return wait.until(lambda _: condition(), f"Waited for {description}")

    def open_page(self, path):
        self.browser.get(self.site + path)

    def find_element(self, xpath):
        def get_visible_node():
            nodes = self.browser.find_elements(By.XPATH, xpath)
            return next((node for node in nodes if node.is_displayed()), None)

        return self.wait_until(get_visible_node, xpath)

    def click_element(self, xpath):
        """Retry if a render replaces or covers the element between finding and clicking it."""

        def attempt_click():
            element = self.find_element(xpath)
            self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
            element.click()
            return True

        self.wait_until(attempt_click, f"a click on {xpath}")

    def press_button(self, name):
        name_predicate = (
            f'starts-with(@aria-label, "{name}") or starts-with(normalize-space(), "{name}")'
        )
        self.click_element(f"(//main//button | //main//a)[{name_predicate}]")

    def fill_field(self, label, text):
        field = self.find_element(f'//*[@id = //label[contains(., "{label}")]/@for]')
        field.send_keys(text.replace("\n", Keys.ENTER))

    def wait_for_text(self, text):
        self.wait_until(lambda: text in self.browser.find_element(By.TAG_NAME, "main").text, text)


@pytest.fixture(scope="module")
def browser():
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    service = webdriver.WebKitGTKService(shutil.which("WebKitWebDriver"))
    with webdriver.WebKitGTK(options=options, service=service) as browser:
        browser.set_window_size(1280, 900)
        yield browser


@pytest.fixture
def player(browser, live_server, transactional_db):
    yield WebKitUser(browser, live_server.url)
    print(browser.find_element(By.TAG_NAME, "body").text)  # shown if the test failed


def test_build_print_and_play(player):
    player.open_page("/")
    player.press_button("Coalition of Thenion")
    player.press_button("Add Nightshade")
    player.press_button("Add Slayer Dragoon")
    player.wait_for_text(f"{22 + 17} / 85")
    player.wait_for_text("Saved")
    editor_path = player.browser.execute_script("return location.pathname")

    player.open_page(f"{editor_path}/print")
    player.click_element('//summary[contains(., "More options")]')
    player.click_element('//label[contains(., "One side a page")]')
    player.wait_for_text("4 pages")
    player.browser.refresh()
    player.wait_for_text("4 pages")

    player.open_page(f"{editor_path}/play?quest=clue-trail")
    player.fill_field("Their link, code or list", PASTED)
    player.press_button("Start")
    player.press_button("Next turn")
    player.wait_for_text("Their turn")
    player.browser.refresh()
    player.wait_for_text("Their turn")
    player.press_button("Theirs")
    player.wait_for_text("Citadel Guard")
    player.click_element('//button[@data-open = "score"]')
    player.click_element('//button[@data-do = "theirTick"]')  # they broke the Ceasefire
    player.press_button("End game")
    player.wait_for_text("Victory, 0 : -4")
    player.wait_for_text("This game is in your party’s record.")


def test_check_a_list(player):
    player.open_page("/check")
    player.fill_field("Paste a list", PASTED)
    player.press_button("Check the list")
    player.wait_for_text("Legal")
    player.wait_for_text("Citadel Guard")


def test_submit_list(player):
    player.open_page(reverse_event_url("join", make_event().invitation))
    player.fill_field("Paste a list", PASTED)
    player.press_button("See the verdict")
    player.fill_field("Your name", "Player 1")
    player.press_button("That’s right")
    player.wait_for_text("Your party is in.")
    assert Entry.objects.get().player == "Player 1"
