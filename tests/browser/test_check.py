import pytest
from playwright.sync_api import expect

from builder.lists.formats.code import build_code_path
from tests.support.page_checks import assert_accessible
from tests.support.parties import SOGA, make_leader, make_party

TYPED_LIST = (
    "Gate watch\n\n- Great Guard 21\n    Lucky Charn\n- Musha\n- 2x Bushi Attendant\n\nThanks!\n"
)
GUARD_PARTY = make_party(SOGA, make_leader("great-guard", "pouch"), "onitaoshi", name="Gate watch")


@pytest.mark.parametrize(("width", "has_scripts"), [(360, True), (1280, True), (360, False)])
def test_pasted_list_is_fixed_and_saved(open_page, width, has_scripts):
    page = open_page(width, java_script_enabled=has_scripts)
    page.goto("/check")
    if has_scripts:
        assert_accessible(page)
    page.get_by_label("Paste a list").fill(TYPED_LIST)
    page.get_by_role("button", name="Check the list").click()
    expect(page.locator(".original")).to_contain_text("costs 23 RP (26 in all), not 21.")
    if has_scripts:
        assert_accessible(page)
    page.get_by_role("radio", name="Musha Bowmaster").check()
    if has_scripts:
        expect(page.locator(".sum")).to_have_text("71")
    page.get_by_role("radio", name="Great Guard").check()
    if has_scripts:
        expect(page.get_by_text("Legal if this is right", exact=True)).to_be_visible()
    page.get_by_role("button", name="That’s right").click()
    expect(page.locator(".badge.success")).to_have_text("Legal")
    expect(page.locator(".sum")).to_have_text("71")
    page.get_by_role("button", name="Save to my parties").click()
    page.wait_for_url("**/parties/*")


@pytest.mark.parametrize("event_type", ["drop", "paste"])
def test_dropped_or_pasted_file_is_parsed_immediately(page, event_type):
    page.goto("/check")
    files = page.evaluate_handle(
        "t => { const d = new DataTransfer(); d.items.add(new File([t], 'a')); return d }",
        TYPED_LIST,
    )
    page.evaluate(
        """([type, files]) => dispatchEvent(
            Object.assign(new Event(type), { dataTransfer: files, clipboardData: files }))""",
        [event_type, files],
    )
    expect(page.locator(".original")).to_contain_text("Gate watch")


@pytest.mark.parametrize("width", [360, 1280])
def test_share_page_and_the_link_that_it_gives(
    open_page, save_party_in, width, settings, live_server
):
    settings.SITE_URL = live_server.url  # for the permanent link
    page = open_page(width, permissions=["clipboard-read", "clipboard-write"])
    page.goto(f"/parties/{save_party_in(page, GUARD_PARTY).key}/share")
    page.get_by_role("button", name="Make a link").click()
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    expect(page.get_by_label("Permanent link")).to_have_value(
        live_server.url + build_code_path(GUARD_PARTY)
    )
    assert_accessible(page)
    page.goto(link)
    expect(page.get_by_role("heading", name="Onitaoshi")).to_be_visible()
    assert_accessible(page)
