import pytest
from playwright.sync_api import expect

from tests.support.page_checks import assert_accessible


@pytest.mark.slow
@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1280, "light")])
def test_finding_a_profile_and_looking_things_up(open_page, width, scheme):
    page = open_page(width, scheme)
    page.goto("/profiles")
    page.get_by_label("Empire of Soga").check()
    page.get_by_label("Search").press_sequentially("sentinel")
    expect(page.locator(".profile-row").first).to_contain_text("Great Guard")
    expect(page.get_by_label("Search")).to_be_focused()
    page.wait_for_url("**/profiles?q=sentinel&faction=empire-of-soga")
    assert_accessible(page)
    page.get_by_role("link", name="All stats").click()
    expect(page.get_by_role("rowheader").first).to_contain_text("Great Guard")
    assert_accessible(page)
    widths = (
        page.locator("tbody tr")
        .first.locator(".stat")
        .evaluate_all("cells => cells.map(cell => cell.getBoundingClientRect().width)")
    )
    assert len(widths) == 11
    assert max(widths) - min(widths) <= 1

    page.get_by_role("link", name="Seigen").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Seigen")
    assert_accessible(page)
    for path in (
        "/upgrades?q=gains",
        "/profiles/flameshaper/add",
        "/lookup?q=burn",
        "/rules",
        "/data",
    ):
        page.goto(path)
        assert_accessible(page)


def test_searching_without_scripts(open_page):
    page = open_page(java_script_enabled=False)
    page.goto("/lookup")
    page.get_by_label("Search").fill("cleave")
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_role("heading", level=2).first).to_have_text("Cleave")
