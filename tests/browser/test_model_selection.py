from playwright.sync_api import expect

from tests.support.page_checks import assert_accessible
from tests.support.parties import HELIAN, ONI, make_leader, make_party
from tests.support.tournament import make_event, reverse_event_url


def test_recruits_stay_sorted_after_a_change(page, save_party_in):
    page.goto(save_party_in(page, make_party(ONI)).get_absolute_url())
    first_offer = page.locator("#recruit .profile-row:visible").first
    page.get_by_label("All stats").check()
    page.locator("#stat-headings").get_by_role("button", name="HP").click()
    expect(page.get_by_label("Sort by")).to_have_value("stat.HP")
    expect(first_offer).to_contain_text("Oni Pariah")  # HP 8
    first_offer.get_by_role("button").click()
    expect(page.locator("#verdict")).to_have_text("Legal")
    expect(first_offer.locator(".stepper")).to_have_text("1")
    expect(first_offer.get_by_role("button", name="Add Oni Pariah")).to_be_focused()
    assert_accessible(page)
    page.get_by_label("Magic").check()
    expect(first_offer).to_contain_text("Chiyohime")


def test_on_a_phone_stats_explain_themselves_and_pinned_models_are_compared(
    open_page, save_party_in
):
    page = open_page(360)
    models = make_leader("citadel-guard"), *["flameshaper"] * 9
    page.goto(save_party_in(page, make_party(HELIAN, *models, size=200)).get_absolute_url())
    expect(page.get_by_role("link", name="Print cards")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Remove Citadel Guard")).to_be_hidden()
    page.locator("#models dt", has_text="SPD").first.click()
    expect(page.locator("#explanation")).to_contain_text("Speed")
    for name in ("Citadel Guard", "Flameshaper"):
        page.locator('#thumb [data-tab="party"]').click()
        page.locator("#models").get_by_role("link", name=name).first.click()
        page.get_by_role("button", name="Pin to compare").click()
    expect(page.locator("#explanation")).to_be_empty()
    assert_accessible(page)
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_role("columnheader")).to_have_text(["Citadel Guard", "Flameshaper 1"])
    assert_accessible(page)


def test_the_home_page_starts_a_roster_or_a_first_game(open_page):
    page = open_page(360)
    for kind, size, primary_action in (
        ("roster", 125, "Pick a party"),
        ("first", 60, "Print cards"),
    ):
        page.goto("/")
        page.get_by_label("Game Size").select_option(kind)
        page.locator('[name="faction"]', has_text="Oni Clans").click()
        expect(page.locator("#points")).to_contain_text(f"/ {size}")
        expect(page.locator("#actions a").first).to_have_text(primary_action)


def test_a_pin_follows_its_model_through_renaming_removal_and_undo(page, save_party_in):
    page.goto(
        save_party_in(page, make_party(HELIAN, make_leader("citadel-guard"))).get_absolute_url()
    )
    page.locator("#models").get_by_role("link", name="Citadel Guard").click()
    page.get_by_role("button", name="Pin to compare").click()
    page.get_by_label("Options for Citadel Guard").click()
    page.get_by_role("textbox", name="Nickname").fill("Ace")
    page.keyboard.press("Enter")
    expect(page.locator("#pins")).to_contain_text("Ace. Pin another.")
    page.get_by_role("button", name="Remove Citadel Guard").click()
    expect(page.locator("#pins")).to_be_hidden()
    page.get_by_role("button", name="Undo").first.click()
    expect(page.locator("#pins")).to_contain_text("Ace")


def test_on_a_phone_a_party_is_handed_in_from_the_recruit_tab(open_page):
    page = open_page(360)
    page.goto(reverse_event_url("join", make_event().invitation))
    page.locator("select[name=faction] ~ button").click()
    expect(page.locator('body[data-tab="recruit"]')).to_be_attached()
    expect(page.locator("#actions :is(a, button):visible")).to_have_text(["Hand it in"])
