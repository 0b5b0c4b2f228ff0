from django.utils import timezone
from playwright.sync_api import expect

from builder.events.rounds.services import pairings as pairing_services
from builder.events.rounds.services import results as result_services
from tests.support.page_checks import assert_accessible
from tests.support.rounds import (
    create_entries,
    get_round_url,
    list_standing_rows,
    pair_and_publish,
    set_table_result,
)
from tests.support.tournament import make_event, make_logged_in_client


def test_projector_view_updates_automatically(page):
    event = make_event()
    create_entries(event, "ABC")
    page.clock.install()
    page.goto(get_round_url("public_display", event) + "?projector")
    round_ = pair_and_publish(event, 1, "ABC")
    pairing_services.update_round_settings(round_, "", 90)
    pairing_services.start_clock(round_, timezone.now())
    set_table_result(round_, 1, 7, 4)
    page.clock.fast_forward(10_000)
    expect(page.locator(".games")).to_contain_text("7 : 4")
    pairing_services.update_round_settings(second_round := pair_and_publish(event, 2), "", 90)
    pairing_services.start_clock(second_round, timezone.now())
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("timer")).to_contain_text("89:")
    assert_accessible(page)


def test_a_judge_saves_one_table_and_keeps_what_is_typed_at_another(open_page, live_server):
    event, page = make_event(), open_page(width=390)
    create_entries(event, "ABCDEF")
    game = pair_and_publish(event, 1, "ABCDEF").games.get(table=3)
    session = make_logged_in_client("judge").cookies
    page.context.add_cookies(
        [{"name": name, "value": session[name].value, "url": live_server.url} for name in session]
    )
    page.clock.install()
    page.goto(get_round_url("latest", event))
    for name, vp in zip("ABCD", "7425", strict=True):
        page.get_by_label(f"VP of {name}").fill(vp)
    page.get_by_role("button", name="Save table 1").click()
    expect(page.locator("#round-head")).to_contain_text("2 games without")
    for entry in game.players:
        result_services.submit_score(game, entry, 5, 0, timezone.now())
    page.clock.fast_forward(15_000)
    expect(page.locator("#table-3")).to_contain_text("Reports differ")
    page.get_by_role("button", name="Save table 2").click()
    expect(page.locator("#table-2")).to_contain_text("2 : 5")
    assert list_standing_rows(event)[:2] == [(1, "A", 3), (2, "D", 3)]
    assert_accessible(page)
