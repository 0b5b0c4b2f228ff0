import pytest
from playwright.sync_api import expect

from builder.accounts.models import Owner
from builder.parties.models import SavedParty
from tests.support.page_checks import assert_accessible
from tests.support.parties import HELIAN, make_leader, make_party


@pytest.mark.parametrize("width", [360, 1280])
def test_repair_undo_and_fill(open_page, save_party_in, width):
    page = open_page(width)
    saved_party = save_party_in(
        page, make_party(HELIAN, make_leader("flameshaper"), *["flameshaper"] * 3)
    )
    page.goto(saved_party.get_absolute_url())
    repair = page.get_by_role("link", name="Ways to make it legal")
    repair.click()
    expect(page.get_by_text("Drop Flameshaper 4.")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Apply").nth(1).click()
    expect(page.get_by_role("link", name="Ways to spend 40 RP")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    repair.click()
    page.get_by_role("button", name="Apply").first.click()
    page.get_by_role("link", name="Ways to spend 24 RP").click()
    expect(page.get_by_role("button", name="Apply")).to_have_count(5)
    page.get_by_role("button", name="Apply").first.click()
    expect(page.get_by_role("button", name="Apply")).to_have_count(0)
    # the panel hides before the response arrives
    expect(page.locator("#saving")).to_have_text("Saved")
    verdict = SavedParty.objects.get().verdict
    assert (verdict.legal, verdict.points.total) == (True, 85)


@pytest.mark.parametrize("width", [360, 1280])
def test_collection_is_saved_immediately_and_after_reconnecting(open_page, width):
    page = open_page(width)
    page.goto("/collection")
    page.get_by_role("button", name="One more Flameshaper").click(click_count=3)
    expect(page.locator("#saving")).to_have_text("Saved")
    page.context.set_offline(True)
    page.get_by_role("checkbox", name="Offer only miniatures").check()
    expect(page.locator("#saving")).to_contain_text("Unsaved")
    page.context.set_offline(False)
    expect(page.locator("#saving")).to_have_text("Saved")
    owner = Owner.objects.get()
    assert (owner.collection, owner.keep_to_collection) == ({"flameshaper": 3}, True)
    page.reload()
    expect(page.get_by_label("Flameshaper: how many")).to_have_value("3")
    assert_accessible(page)


def test_the_collection_works_without_scripts(open_page):
    page = open_page(360, java_script_enabled=False)
    page.goto("/collection")
    page.get_by_label("Flameshaper: how many").fill("2")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("2 miniatures")).to_be_visible()
