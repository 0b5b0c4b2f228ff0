"""No change is lost or duplicated by slow networks, closed tabs, other devices or old browsers."""

import json
import re
from unittest.mock import Mock

import pytest
from playwright.sync_api import expect

from builder.jobs.exceptions import JobAbortedError
from builder.my_account.views import log_out
from builder.parties.models import SavedParty
from builder.parties.views import editor as editor_views
from tests.browser.test_editor import expect_points, get_button, open_model_menu
from tests.support.packs import load_test_pack, make_pack
from tests.support.page_checks import assert_accessible
from tests.support.parties import HELIAN, make_leader, make_party

CHANGE_URL = re.compile("/change$")
TWO_MODEL_PARTY = make_party(HELIAN, make_leader("citadel-guard"), "flameshaper")  # 18 + 15


def get_stored_party():
    return SavedParty.objects.get().party


def expect_save_state(page, text):
    expect(page.locator("#saving")).to_contain_text(text)


def abort_requests(page, url=CHANGE_URL):
    page.route(url, lambda route: route.abort())


def restore_connection(page):
    page.unroute_all()
    page.evaluate("dispatchEvent(new Event('online'))")


def change_setting(page, label, text):
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Tab")


def sign_up(page):
    page.goto("/account/signup")
    page.locator("[name=username]").fill("player")
    for name in ("password1", "password2"):
        page.locator(f"[name={name}]").fill("three silent lanterns")
    with page.expect_navigation():
        page.keyboard.press("Enter")


@pytest.fixture
def editor_page(page, save_party_in):
    page.goto(save_party_in(page, TWO_MODEL_PARTY).get_absolute_url())
    return page


def test_taps_show_before_response_and_are_batched(editor_page):
    requests = []
    editor_page.route(CHANGE_URL, lambda route: requests.append(route), times=1)
    get_button(editor_page, "Add Flameshaper").click(click_count=2)
    get_button(editor_page, "Add Eonian Runner").click()
    expect(editor_page.locator(".waiting-row b")).to_have_text(
        ["Flameshaper"] * 2 + ["Eonian Runner"]
    )
    expect(editor_page.locator("#points b")).to_have_text(str(33 + 2 * 15 + 17))
    expect(editor_page.locator("#verdict")).to_have_text("Pending")
    with editor_page.expect_request(CHANGE_URL) as second_request:
        requests[0].continue_()
    assert len(json.loads(second_request.value.post_data_json["changes"])) == 2
    expect_points(editor_page, 33 + 2 * 15 + 17, "Legal")
    expect(editor_page.locator(".waiting-row")).to_have_count(0)


def test_change_is_not_resent_if_rendering_is_aborted_and_can_be_undone(editor_page, monkeypatch):
    get_button(editor_page, "Add Flameshaper").click()
    expect_points(editor_page, 33 + 15)
    with monkeypatch.context() as patch:
        patch.setattr(editor_views, "run_party_task", Mock(side_effect=JobAbortedError("timeout")))
        get_button(editor_page, "Add Eonian Runner").click()
        expect(editor_page.locator("#notice")).to_contain_text("saved, but could not be shown")
        expect_save_state(editor_page, "Saved")
        assert len(get_stored_party().models) == 4
    get_button(editor_page, "Undo").click()
    expect(editor_page.locator("#notice")).to_be_empty()
    expect_points(editor_page, 33 + 15)
    assert len(get_stored_party().models) == 3


def test_remove_tapped_twice_takes_one_model_and_offers_undo(open_page, save_party_in):
    page = open_page(390, has_touch=True)
    three_model_party = make_party(
        HELIAN, make_leader("citadel-guard"), "flameshaper", "eonian-runner"
    )
    page.goto(save_party_in(page, three_model_party).get_absolute_url())
    open_model_menu(page, "Flameshaper")
    get_button(page, "Remove").click(click_count=2, delay=60)
    expect_points(page, 18 + 17)
    expect(page.locator("#snackbar")).to_contain_text("Removed Flameshaper.")
    assert_accessible(page)
    get_button(page, "Undo this change").click()
    expect_points(page, 18 + 15 + 17)
    assert get_stored_party() == three_model_party


def test_queued_changes_survive_closed_tab_and_are_applied_once(editor_page):
    context, url = editor_page.context, editor_page.url
    abort_requests(editor_page)
    get_button(editor_page, "Add Flameshaper").click(click_count=2)
    expect_save_state(editor_page, "Unsaved")
    editor_page.close()
    abort_requests(context)
    tabs = [context.new_page(), context.new_page()]
    for tab in tabs:
        tab.goto(url)
        expect(tab.locator(".waiting-row")).to_have_count(2)
    context.unroute_all()
    for tab in tabs:
        restore_connection(tab)
    for tab in tabs:
        expect_points(tab, 33 + 2 * 15)
    get_button(tabs[0], "Undo").click()
    expect_points(tabs[0], 33 + 15)


def test_conflicting_change_keeps_its_text_and_others_are_saved(editor_page, open_page):
    laptop = open_page(storage_state=editor_page.context.storage_state())
    laptop.goto(editor_page.url)
    abort_requests(editor_page)
    change_setting(editor_page, "Notes", "Mine")
    get_button(editor_page, "Add Flameshaper").click()
    change_setting(laptop, "Notes", "Theirs")
    expect_save_state(laptop, "Saved")
    restore_connection(editor_page)
    expect_points(editor_page, 33 + 15)
    editor_page.reload()
    expect_save_state(editor_page, "Not saved")
    expect(editor_page.locator("#notice")).to_contain_text("Not applied. Notes was also changed")
    expect(editor_page.locator(".rejected-text")).to_have_text("Mine")
    assert_accessible(editor_page)
    assert get_stored_party().notes == "Theirs"
    get_button(editor_page, "Use mine").click()
    expect(editor_page.locator("#saving")).to_have_text("Saved")
    assert get_stored_party().notes == "Mine"


def test_status_is_not_saved_while_a_field_is_rejected(editor_page):
    get_button(editor_page, "Add Flameshaper").click()
    expect_save_state(editor_page, "Saved")
    change_setting(editor_page, "Game Size", "0")
    expect_save_state(editor_page, "Not saved")
    expect(editor_page.locator("#notice")).to_contain_text("not “0”")
    expect(editor_page.get_by_label("Game Size")).to_have_value("85")
    editor_page.get_by_label("Game Size").fill("-1")
    editor_page.keyboard.press("Tab")
    expect(editor_page.locator("#notice .notice")).to_have_text([re.compile("not “-1”")])


def test_discarding_changes_restores_the_total_and_verdict(editor_page):
    editor_page.context.clear_cookies()
    get_button(editor_page, "Add Flameshaper").click()
    get_button(editor_page, "Discard them").click()
    expect_points(editor_page, 33, "Legal")
    expect(editor_page.locator("#r-flameshaper .stepper")).to_have_text("1")


def test_changes_survive_logging_in_and_can_be_discarded_at_logging_out(editor_page):
    other_page = editor_page.context.new_page()
    abort_requests(editor_page)
    get_button(editor_page, "Add Flameshaper").click()
    sign_up(other_page)
    restore_connection(editor_page)
    expect_points(editor_page, 33 + 15)
    abort_requests(editor_page.context)
    get_button(editor_page, "Add Flameshaper").click()
    expect_save_state(editor_page, "Unsaved")
    other_page.goto("/account")
    get_button(other_page, "Log out").click()
    with other_page.expect_navigation():
        get_button(other_page, "Discard it and log out").click()
    assert other_page.evaluate("localStorage.length") == 0


def test_changes_stay_queued_while_party_is_inaccessible(editor_page):
    cookies = editor_page.context.cookies()
    editor_page.context.clear_cookies()
    get_button(editor_page, "Add Flameshaper").click()
    expect(editor_page.locator("#notice")).to_contain_text("Your changes wait on this device.")
    editor_page.context.add_cookies(cookies)
    restore_connection(editor_page)
    expect_points(editor_page, 33 + 15)
    expect(editor_page.locator("#notice")).to_be_empty()


def test_the_editions_banner_follows_undo_of_a_move(editor_page):
    load_test_pack(make_pack())
    editor_page.goto(f"{editor_page.url}/move?to=club")
    editor_page.locator("main form[method=post] button").first.click()
    expect(editor_page.locator(".unofficial")).to_be_visible()
    editor_page.wait_for_load_state()
    get_button(editor_page, "Undo").click()
    expect(editor_page.locator(".unofficial")).to_have_count(0)


def test_collection_changes_survive_closed_tab(page):
    page.goto("/collection")
    abort_requests(page, "**/collection")
    get_button(page, "One more Flameshaper").click(click_count=2)
    expect_save_state(page, "Unsaved")
    new_page = page.context.new_page()
    page.close()
    new_page.goto("/collection")
    expect(new_page.locator("#saving")).to_have_text("Saved")
    expect(new_page.get_by_label("Flameshaper: how many")).to_have_value("2")


@pytest.mark.parametrize(
    ("init_script", "in_background"),
    [
        ("delete AbortSignal.timeout; delete HTMLFormElement.prototype.requestSubmit", True),
        ("delete window.structuredClone", False),
        ("Object.defineProperty(window, 'localStorage', { get() { throw Error() } })", True),
    ],
    ids=["Safari 15.4", "Safari 15.3", "no storage"],
)
def test_browser_with_missing_features_can_recruit(page, save_party_in, init_script, in_background):
    page.add_init_script(init_script)
    page.goto(save_party_in(page, TWO_MODEL_PARTY).get_absolute_url())
    with page.expect_request(CHANGE_URL) as request_info:
        get_button(page, "Add Flameshaper").click()
    assert request_info.value.is_navigation_request() != in_background
    expect_points(page, 33 + 15)


@pytest.mark.parametrize("path", ["/parties", "{builder}/play"])
def test_another_page_sends_and_reports_queued_changes(editor_page, path):
    abort_requests(editor_page)
    get_button(editor_page, "Add Flameshaper").click()
    editor_page.goto(path.format(builder=SavedParty.objects.get().get_absolute_url()))
    expect(editor_page.locator("#outbox [data-waiting]")).to_be_visible()
    assert_accessible(editor_page)
    restore_connection(editor_page)
    with editor_page.expect_navigation():
        get_button(editor_page, "Reload").click()
    expect(editor_page.locator("main")).to_contain_text("48")
    expect(editor_page.locator("#outbox")).to_be_hidden()
    assert len(get_stored_party().models) == 3


def test_my_parties_sends_the_first_change_of_a_party_that_it_does_not_list(page):
    page.goto("/")
    page.get_by_role("button", name="Helian League").first.click()
    page.wait_for_url("**/parties/*")
    abort_requests(page)
    page.on("dialog", lambda dialog: dialog.accept())
    get_button(page, "Add Flameshaper").click()
    page.goto("/parties")
    expect(page.locator("#outbox [data-waiting]")).to_be_visible()
    restore_connection(page)
    get_button(page, "Reload").click()
    expect(page.locator("main")).to_contain_text("Flameshaper")


def test_deleting_the_account_clears_waiting_changes_over_plain_http(editor_page, monkeypatch):
    def log_out_without_header(request):
        response = log_out(request)
        del response["Clear-Site-Data"]
        return response

    monkeypatch.setattr("builder.my_account.views.log_out", log_out_without_header)
    abort_requests(editor_page.context)
    get_button(editor_page, "Add Flameshaper").click()
    sign_up(editor_page)
    editor_page.goto("/account/delete")
    for password, queued_count in (("a slip", 1), ("three silent lanterns", 0)):
        editor_page.get_by_label("Your password").fill(password)
        with editor_page.expect_navigation():
            get_button(editor_page, "Delete my account").click()
        assert editor_page.evaluate("localStorage.length") == queued_count
