from playwright.sync_api import expect

from tests.support.open_questions import PARTY_WITH_QUESTIONS
from tests.support.page_checks import assert_accessible
from tests.support.pdfs import extract_pdf_text

CHAT = """[24/12/2026, 19:02] Ana: here's my list
Soga 85
Clan Champion (leader) 23
Bushi Attendant (2)
~Great Guard~
and I have a kitsune as well
this is for the 70 point game on Friday
thanks!"""


def test_a_chat_list_is_answered_on_a_phone_and_printed(open_page, parse_input):
    page = open_page(390)
    page.goto("/check")
    page.get_by_label("Paste a list").fill(CHAT)
    page.get_by_role("button", name="Check the list").click()
    expect(page.locator(".cost-summary .badge.warning")).to_have_text("Needs checking")
    assert_accessible(page)
    for line, label in (
        ("Soga 85", "The party is right as shown"),
        ("Bushi Attendant (2)", "2 × Bushi Attendant"),
        ("~Great Guard~", "Leave it out"),
        ("a kitsune", "It is in the party"),
    ):
        page.locator(".doubtful", has_text=line).get_by_role("radio", name=label).check()
    page.get_by_role("button", name="That’s right").click()
    expect(page.locator(".cost-summary .badge.success")).to_have_text("Legal")
    page.get_by_role("main").get_by_role("link", name="Print", exact=True).click()
    link = page.get_by_role("link", name="Download the PDF").get_attribute("href")
    sheet = page.request.get(link).body()
    assert "Verdict: Legal" in extract_pdf_text(sheet)
    assert "5 left of 70" in extract_pdf_text(sheet)  # 23 + 2 × 13 + 16 = 65
    profiles = sorted(model.profile for model in parse_input(sheet).party.models)
    assert profiles == ["bushi-attendant"] * 2 + ["clan-champion", "kitsune-spellmaiden"]


def test_questions_are_answered_in_the_builder(open_page, save_party_in):
    page = open_page(390)
    page.goto(f"{save_party_in(page, PARTY_WITH_QUESTIONS).get_absolute_url()}#party")
    expect(page.locator("#verdict")).to_have_text("Needs checking")
    assert_accessible(page)
    page.get_by_role("button", name="Add Great Guard").click()
    page.get_by_role("button", name="Add Lucky Charm").click()
    expect(page.locator("#verdict")).to_have_text("Legal")
    expect(page.locator("#points b")).to_have_text("70")
    expect(page.locator("#questions")).to_have_count(0)
