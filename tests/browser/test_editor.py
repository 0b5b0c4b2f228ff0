import re

import pytest
from playwright.sync_api import expect

from tests.support.page_checks import assert_accessible
from tests.support.parties import HELIAN, make_leader, make_party


def open_tab(page, name):
    """Open the tab `name` on a narrow viewport. On a wide one all three are already visible."""
    link = page.locator(f'#thumb [data-tab="{name}"]')
    if link.is_visible():
        link.click()


def get_button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def open_card(page, name):
    open_tab(page, "party")
    page.locator("#models").get_by_role("link", name=name).first.click()
    expect(page.locator("#detail h2")).to_have_text(name)


def open_model_menu(page, name, index=0):
    page.get_by_label(f"Options for {name}").nth(index).click()


def get_nickname_field(page):
    return page.get_by_role("textbox", name="Nickname")


def buy_upgrade(page, upgrade):
    page.get_by_text("Add an upgrade").click()
    get_button(page, f"Add {upgrade}").click()


def expect_points(page, total, verdict=None):
    """Expect the server-confirmed `total`, and `verdict` if it is passed."""
    expect(page.locator("#verdict")).not_to_have_text("Pending")
    expect(page.locator("#points b")).to_have_text(str(total))
    if verdict:
        expect(page.locator("#verdict")).to_have_text(verdict)


@pytest.mark.parametrize(("width", "scheme"), [(360, "light"), (1280, "dark")])
def test_player_builds_invalidates_fixes_and_prints_party(open_page, width, scheme):
    page = open_page(width, scheme)
    page.goto("/")
    assert_accessible(page)
    page.get_by_role("button", name="Coalition of Thenion").first.click()
    page.get_by_role("searchbox").fill("night")
    expect(get_button(page, "Add Hired Blade")).to_be_hidden()
    get_button(page, "Add Nightshade").click()
    page.get_by_role("searchbox").fill("")
    for name in ("Slayer Dragoon", "Rangers-Guild Hunter", "Thenrin Swashbuckler"):
        get_button(page, f"Add {name}").click()
    expect_points(page, 22 + 17 + 19 + 16, "Legal")
    assert_accessible(page)

    open_tab(page, "party")
    open_model_menu(page, "Rangers-Guild Hunter")
    get_button(page, "Make Leader").click()
    expect(page.locator(".model", has_text="Rangers-Guild").locator(".gold")).to_have_text("Leader")
    open_card(page, "Slayer Dragoon")
    get_button(page, "Lupus Rex +5").click()
    buy_upgrade(page, "Devotion: Paimon")
    open_card(page, "Thenrin Swashbuckler")
    buy_upgrade(page, "Imported Crossbow")
    expect_points(page, 74 + 5 + 2 + 4, "Legal")
    expect(page.locator("#card")).to_contain_text("Crossbow")
    assert_accessible(page)

    open_tab(page, "party")
    open_model_menu(page, "Nightshade")
    get_button(page, "Copy").click()
    finding = page.locator('#models [data-code="over-limit"]')
    expect(finding).to_contain_text("Nightshade has Limit 1 and you have 2. Remove one.")
    assert_accessible(page)
    open_model_menu(page, "Nightshade", 1)
    get_button(page, "Remove").click()
    expect_points(page, 85, "Legal")

    page.reload()
    expect_points(page, 85, "Legal")
    page.get_by_label("Menu", exact=True).click()
    for name in ("Cards PDF", "List PDF"):
        with page.expect_download(timeout=120_000) as download:
            page.get_by_role("link", name=name).click()
        assert download.value.path().read_bytes().startswith(b"%PDF-")
    for path in ("/parties", f"{page.url.partition('?')[0]}/share"):
        page.goto(path)
        assert_accessible(page)


def press_key_on(page, target, key="Enter"):
    """Move the focus to `target` using only Tab, then press `key`."""
    expect(target).to_be_attached()
    # Resolving a role locator scans the whole DOM, so repeat it only if the element was replaced.
    element = target.element_handle()
    for _ in range(200):
        if element.evaluate("element => !element.isConnected || element.matches(':focus')"):
            element = target.element_handle()
            if element.evaluate("element => element === document.activeElement"):
                return page.keyboard.press(key)
        page.keyboard.press("Tab")
    raise AssertionError("The target was not focused after 200 presses of Tab.")


@pytest.mark.parametrize("width", [360, 1280])
def test_editor_works_by_keyboard(open_page, width):
    page = open_page(width)
    page.goto("/")
    press_key_on(page, page.get_by_role("button", name="Coalition of Thenion").first)
    press_key_on(page, get_button(page, "Add Slayer Dragoon"))
    expect_points(page, 17)
    expect(get_button(page, "Add Slayer Dragoon")).to_be_focused()
    press_key_on(page, page.locator("#verdict"))
    press_key_on(page, page.get_by_label("Options for Slayer Dragoon"))
    press_key_on(page, get_button(page, "Copy"), "Space")
    expect_points(page, 34)
    press_key_on(page, page.get_by_label("Options for Slayer Dragoon").first)
    press_key_on(page, get_button(page, "Remove"))
    press_key_on(page, get_button(page, "Make Leader: Slayer Dragoon"))
    expect_points(page, 17, "Legal")
    press_key_on(page, page.locator("#models a").first)
    press_key_on(page, get_button(page, "Lupus Rex +5"))
    press_key_on(page, page.locator("#shop-toggle"))
    press_key_on(page, get_button(page, "Add Poisoned Weapons"))
    expect_points(page, 24)
    page.keyboard.press("Control+z")
    expect_points(page, 22)
    press_key_on(page, page.locator("#verdict"))
    press_key_on(page, page.get_by_label("Options for Slayer Dragoon"))
    press_key_on(page, get_nickname_field(page), "Z")
    page.keyboard.press("Enter")
    expect(page.locator("#models .title")).to_have_text("Z")


@pytest.fixture
def editor_page(page, save_party_in):
    saved_party = save_party_in(page, make_party(HELIAN, make_leader("citadel-guard")))
    page.goto(saved_party.get_absolute_url())
    return page


def test_shortcuts_search_add_and_reach_print(editor_page):
    expect(editor_page.locator("body[data-tab]")).to_be_attached()
    for _ in range(5):
        editor_page.keyboard.press("Tab")
    expect(editor_page.get_by_role("link", name="Print cards")).to_be_focused()
    editor_page.keyboard.type("/ignite\n")
    expect_points(editor_page, 18 + 15)  # the Flameshaper is the cheapest that casts it
    editor_page.keyboard.press("ArrowDown")
    expect(get_button(editor_page, "Add Flameshaper")).to_be_focused()
    editor_page.keyboard.press("ArrowDown")
    expect(get_button(editor_page, "Add Flameweaver Errant")).to_be_focused()
    editor_page.keyboard.press("Enter")
    expect_points(editor_page, 18 + 15 + 21)


def test_tap_that_breaks_a_rule_shows_why_before_the_response(editor_page):
    get_button(editor_page, "Add Citadel Guard").click()
    expect_points(editor_page, 2 * 18)
    editor_page.context.set_offline(True)
    get_button(editor_page, "Add Citadel Guard").click()
    expect(editor_page.locator("#snackbar")).to_contain_text("At its Limit of 2")
    expect(editor_page.locator("#r-citadel-guard .stepper")).to_have_text("3")


def test_rows_move_between_groups_when_the_faction_changes(editor_page):
    get_button(editor_page, "Add Flameshaper").click()
    expect_points(editor_page, 18 + 15)
    editor_page.get_by_text("Settings", exact=True).click()
    editor_page.select_option("#play", "guildsworn")
    expect(editor_page.locator("#recruits-coalition-of-thenion")).to_contain_text("Slayer Dragoon")


def test_quick_taps_are_all_applied(editor_page):
    get_button(editor_page, "Add Flameshaper").click(click_count=3)
    get_button(editor_page, "Add Eonian Runner").click()
    get_button(editor_page, "Remove Citadel Guard").click()
    expect_points(editor_page, 3 * 15 + 17)
    expect(editor_page.locator("#saving")).to_have_text("Saved")
    editor_page.reload()
    expect_points(editor_page, 3 * 15 + 17)


def test_typing_survives_response_to_earlier_change(editor_page):
    editor_page.get_by_text("Settings", exact=True).click()
    editor_page.get_by_label("Game Size").fill("60")
    editor_page.get_by_label("Notes").press_sequentially("Hold the bridge", delay=30)
    expect(editor_page.locator("#points")).to_contain_text("/ 60")
    expect(editor_page.get_by_label("Notes")).to_have_value("Hold the bridge")
    expect(editor_page.locator("#saving")).to_have_text("Editing…")
    get_button(editor_page, "Undo").click()
    get_button(editor_page, "Undo").click()
    expect(editor_page.get_by_label("Game Size")).to_have_value("85")
    expect(editor_page.get_by_label("Notes")).to_have_value("")


def test_stale_tab_gets_latest_settings_and_keeps_typed_text(editor_page):
    other_page = editor_page.context.new_page()
    other_page.goto(editor_page.url)
    for page, label, text in ((other_page, "Game Size", "60"), (editor_page, "Player", "Player 1")):
        page.get_by_text("Settings", exact=True).click()
        page.get_by_label(label).fill(text)
        page.keyboard.press("Tab")
        expect(page.locator("#points")).to_contain_text("/ 60")
    expect(editor_page.get_by_label("Game Size")).to_have_value("60")
    expect(editor_page.get_by_label("Player")).to_have_value("Player 1")


def test_text_still_being_typed_survives_a_reload(editor_page):
    editor_page.on("dialog", lambda dialog: dialog.accept())
    open_model_menu(editor_page, "Citadel Guard")
    get_nickname_field(editor_page).press_sequentially("Wall")
    editor_page.reload()
    expect(editor_page.locator("#detail h2")).to_have_text("Wall")


def test_offline_changes_are_queued_and_retried(editor_page):
    editor_page.context.set_offline(True)
    get_button(editor_page, "Add Flameshaper").click(click_count=2)
    expect(editor_page.locator("#saving")).to_contain_text("Unsaved")
    editor_page.context.set_offline(False)
    expect_points(editor_page, 18 + 2 * 15)
    expect(editor_page.locator("#saving")).to_have_text("Saved")


def test_lost_response_does_not_duplicate_change(editor_page):
    def drop_response(route):
        route.fetch()
        route.abort()

    editor_page.route(re.compile("/change$"), drop_response, times=1)
    get_button(editor_page, "Add Flameshaper").click()
    expect(editor_page.locator("#saving")).to_have_text("Saved")
    expect_points(editor_page, 18 + 15)


def test_an_unsaved_change_survives_a_reload(editor_page):
    editor_page.route(re.compile("/change$"), lambda route: route.abort())
    editor_page.on("dialog", lambda dialog: dialog.accept())
    get_button(editor_page, "Add Flameshaper").click()
    expect(editor_page.locator("#saving")).to_contain_text("Unsaved")
    editor_page.reload()
    editor_page.unroute_all()
    expect_points(editor_page, 18 + 15)


def test_on_a_phone_back_returns_from_a_card_to_the_party(editor_page):
    editor_page.set_viewport_size({"width": 360, "height": 740})
    open_card(editor_page, "Citadel Guard")
    expect(editor_page.locator("#models")).to_be_hidden()
    editor_page.go_back()
    expect(editor_page.locator("#models")).to_be_visible()


def test_editor_works_without_scripts(open_page):
    page = open_page(360, java_script_enabled=False)
    page.goto("/")
    page.get_by_role("button", name="Helian League").first.click()
    get_button(page, "Add Flameshaper").click()
    buy_upgrade(page, "Adept Shaper")
    expect_points(page, 18, "Legal")


def test_a_friend_opens_a_shared_party(open_page, editor_page):
    editor_page.get_by_role("link", name="Share", exact=True).click()
    link = editor_page.get_by_label("Link", exact=True).input_value()
    assert_accessible(editor_page)
    friend = open_page(360)
    friend.goto(link)
    assert_accessible(friend)
    get_button(friend, "Copy to my parties").click()
    expect_points(friend, 18, "Legal")


def test_one_tap_opens_the_share_sheet_with_link_and_picture(editor_page):
    editor_page.evaluate("""() => {
        window.matchMedia = () => ({ matches: true });
        navigator.canShare = () => true;
        window.shareData = new Promise((resolve) => {
            navigator.share = async ({ text, files }) => resolve([text, files[0].type]);
        });
    }""")
    editor_page.get_by_role("link", name="Share", exact=True).click()
    link, media_type = editor_page.evaluate("shareData")
    assert "/s/" in link
    assert media_type == "image/png"


def test_api_docs_render_under_content_security_policy(page):
    page.goto("/api/docs")
    expect(page.get_by_text("Judge a party")).to_be_visible()


def test_guildsworn_has_no_faction_to_pick(open_page, save_party_in):
    page = open_page(1280, "light")
    page.goto(
        save_party_in(page, make_party(HELIAN, make_leader("flameshaper"))).get_absolute_url()
    )
    page.get_by_text("Settings", exact=True).click()
    page.select_option("#play", "guildsworn")
    expect(page.locator("#faction")).to_be_hidden()
    page.select_option("#play", "rivalry")
    expect(page.locator("#faction")).to_be_visible()
    expect(page.locator("#faction")).to_have_value(HELIAN)
