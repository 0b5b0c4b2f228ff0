import pytest
from playwright.sync_api import expect

from tests.support.page_checks import assert_accessible
from tests.support.parties import make_leader, make_party


@pytest.mark.slow
def test_reading_a_quest_and_tagging_a_party_for_it(open_page, save_party_in):
    page = open_page(390, "dark")
    for path in ("/quests", "/quests/supply-run", "/schemes?faction=oni-clans"):
        page.goto(path)
        assert_accessible(page)

    saved_party = save_party_in(
        page, make_party("coalition-of-thenion", make_leader("slayer-dragoon"))
    )
    page.goto(f"/parties/{saved_party.key}")
    page.locator('#thumb [data-tab="party"]').click()
    expect(page.locator("#schemes-drawn")).to_contain_text("draws: 2")
    page.locator("#settings summary").click()
    page.get_by_role("button", name="Secure the Artefact").click()
    expect(page.locator("#settings summary")).to_contain_text("For Secure the Artefact")
    expect(page.locator("#schemes-drawn")).to_contain_text("draws: 1")
    page.get_by_role("button", name="Secure the Artefact", pressed=True).click()
    expect(page.locator("#schemes-drawn")).to_contain_text("draws: 2")
