from playwright.sync_api import expect

from tests.support.page_checks import assert_accessible
from tests.support.parties import HELIAN, make_party

MODELS = ("flameshaper", "flameshaper", "citadel-guard")
ROSTER = make_party(HELIAN, *MODELS, pool=["pouch"], kind="roster", size=125, name="Season")


def test_picking_a_party_against_the_running_total(open_page, save_party_in):
    page = open_page(390)
    page.goto(f"/parties/{save_party_in(page, ROSTER).key}/pick")
    for box in page.locator("[name=model]").all()[:2]:
        box.check()
    expect(page.locator("#running")).to_contain_text("30 / 85")
    assert "csrf" not in page.url
    page.reload()
    expect(page.locator("#running")).to_contain_text("30 / 85")
    assert_accessible(page)
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("link", name="Season").click()
    expect(page.get_by_role("row", name="Citadel Guard")).to_contain_text("Never fielded")
    assert_accessible(page)
    page.goto("/parties")
    assert_accessible(page)
    page.get_by_label("Search my parties").fill("nothing like it")
    expect(page.locator("#found")).to_contain_text("No party matches")
