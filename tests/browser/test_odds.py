import pytest
from playwright.sync_api import expect

from tests.support.page_checks import assert_accessible
from tests.support.parties import THENION, make_party


@pytest.mark.slow
@pytest.mark.parametrize(("width", "scheme"), [(360, "light"), (1280, "dark")])
def test_the_odds_follow_the_form(open_page, save_party_in, width, scheme):
    page = open_page(width, scheme)
    saved_party = save_party_in(page, make_party(THENION, "nightshade", "tharos"))
    page.goto(f"/parties/{saved_party.key}/odds")
    attacker = page.get_by_role("region", name="Attacker", exact=True)
    defender = page.get_by_role("region", name="Defender", exact=True)
    wound_probability = page.locator("#defender-odds .headline dd").first

    attacker.get_by_label("Model").select_option(index=1)
    expect(attacker.get_by_label("Weapon or spell")).to_have_value("item.crossbow.24")
    defender.get_by_label("Model").select_option("bushi-attendant")
    defender.get_by_label("Does nothing").check()
    expect(wound_probability).to_have_text("39.3%")  # 157 / 400

    defender.get_by_text("States and modifiers").click()
    defender.get_by_label("In Cover").select_option("4")
    expect(wound_probability).to_have_text("30.3%")  # 121 / 400
    attacker.get_by_label("Snipes").check()
    expect(wound_probability).to_have_text("39.3%")
    expect(attacker.get_by_label("Snipes")).to_be_focused()
    expect(page.locator("#gist")).to_contain_text("39.3%")
    expect(page.locator("#attacker-odds .counted")).to_contain_text("Snipe")
    assert_accessible(page)

    page.reload()
    expect(wound_probability).to_have_text("39.3%")
    expect(defender.get_by_label("In Cover")).to_have_value("4")


def test_the_odds_without_scripts(open_page):
    page = open_page(java_script_enabled=False)
    page.goto("/odds?a-model=tharos&d-model=bushi-attendant")
    page.get_by_label("Dodges").check()
    page.get_by_role("button", name="Work out the odds").click()
    expect(page.locator("#defender-odds .headline dd").first).to_have_text("21.3%")  # 85 / 400
