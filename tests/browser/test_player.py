"""Two players go from a published pairing to a confirmed result, each on their own phone."""

from django.utils import timezone
from playwright.sync_api import expect

from builder.events.services import events as event_services
from tests.support.page_checks import assert_accessible
from tests.support.parties import HELIAN, SOGA, make_leader, make_party
from tests.support.play_page import tap_buttons
from tests.support.round_players import create_published_round
from tests.support.tournament import enter_player, make_event

MAX_TAPS = 6
ANA_PARTY = make_party(
    HELIAN, make_leader("flameshaper"), "citadel-guard", pool=["first-aid"], name="Vanguard"
)
BO_PARTY = make_party(
    SOGA, make_leader("clan-champion"), "bushi-attendant", pool=["smokescreen"], name="Ronin"
)


class PlayerPhone:
    def __init__(self, page):
        self.page, self.tap_count = page, 0

    def tap_control(self, role, name):
        self.page.get_by_role(role, name=name, exact=True).click()
        self.tap_count += 1

    def expect_stage(self, stage):
        expect(self.page.locator("#step")).to_have_attribute("data-stage", stage)

    def trigger_poll(self):
        """Fire `visibilitychange`, so that the test need not wait for the next poll."""
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def test_from_the_pairing_to_the_first_turn_and_the_result(open_page, save_party_in):
    event, phones, entries = make_event(kind="roster"), [], []
    for name, player_party in (("Ana", ANA_PARTY), ("Bo", BO_PARTY)):
        entries.append(enter_player(event, name, player_party))
        phones.append(PlayerPhone(open_page(390)))
        save_party_in(phones[-1].page, player_party)
        phones[-1].page.goto(entries[-1].private_path)
    ana, bo = phones
    event_services.reveal_event(event, timezone.now())
    game = create_published_round(event, entries, quest="magic-stones", minutes=60)

    for phone, title in ((ana, "Vanguard"), (bo, "Ronin")):
        phone.trigger_poll()
        phone.expect_stage("pick")
        expect(phone.page.locator("#step-title")).to_have_text("Round 1, table 1, Magic Stones")
        phone.tap_control("button", f"Pick {title}")
        phone.expect_stage("deploy")
    assert_accessible(ana.page)
    ana.page.get_by_label("First Aid").select_option(label="Citadel Guard")
    ana.tap_count += 2  # to open the list, and to choose
    ana.tap_control("button", "Deploy")
    ana.expect_stage("deployed")
    bo.tap_control("button", "Deploy")
    bo.expect_stage("play")
    ana.expect_stage("play")  # updated by polling
    bearer = bo.page.locator("#their-party li", has_text="Citadel Guard")
    expect(bearer).to_contain_text("First Aid")
    assert_accessible(bo.page)

    for phone, opponent in ((ana, "Bo"), (bo, "Ana")):
        phone.tap_control("link", "Play")
        expect(phone.page.locator("main")).to_contain_text("Magic Stones")
        phone.page.locator("#start").click()
        phone.tap_count += 1
        phone.page.wait_for_url("**/table")
        expect(phone.page.locator("main")).to_contain_text(opponent)
        assert phone.tap_count <= MAX_TAPS
    assert bo.tap_count == 4

    tap_buttons(ana.page, "VP & game", "End game")
    ana.page.get_by_role("group", name="My VP").get_by_label("More").click()
    expect(ana.page.get_by_role("group", name="My VP")).to_contain_text("1")
    ana.tap_control("link", "Report the score")
    expect(ana.page.get_by_label("Your VP")).to_have_value("1")
    ana.tap_control("button", "Report the score")
    ana.expect_stage("reported")
    bo.page.goto(entries[1].private_path)
    bo.tap_control("button", "Confirm")
    ana.expect_stage("done")
    game.refresh_from_db()
    assert (game.result, game.first_vp, game.second_vp) == ("played", 1, 0)
