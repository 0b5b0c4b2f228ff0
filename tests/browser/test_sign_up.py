from playwright.sync_api import expect

from builder.events.services import attendance as attendance_services
from tests.support.page_checks import assert_accessible
from tests.support.tournament import (
    enter_player,
    make_event,
    make_logged_in_client,
    reverse_event_url,
)


def test_a_player_waits_gets_a_place_and_is_checked_in(open_page, live_server):
    event, player_page, dashboard_page = (
        make_event(player_cap=2, venue="The Mill"),
        open_page(390),
        open_page(390),
    )
    enter_player(event, "Ada")
    enter_player(event, "Bo")
    player_page.goto(reverse_event_url("join", event.invitation))
    assert_accessible(player_page)
    player_page.get_by_label("Your name").fill("Søren")
    player_page.get_by_role("button", name="Sign up").click()
    expect(player_page.get_by_text("number 1 on the waiting list")).to_be_visible()

    for name, cookie in make_logged_in_client("judge").cookies.items():
        dashboard_page.context.add_cookies(
            [{"name": name, "value": cookie.value, "url": live_server.url}]
        )
    dashboard_page.goto(reverse_event_url("attendance", event.key))
    dashboard_page.on("dialog", lambda dialog: dialog.accept())
    dashboard_page.get_by_role("button", name="Drop Ada").click()
    dashboard_page.get_by_role("button", name="Check in Søren").click()
    expect(dashboard_page.get_by_text("1 of 2 checked in")).to_be_visible()
    dashboard_page.get_by_role("button", name="Check in Bo").click()
    expect(dashboard_page.get_by_text("2 of 2 checked in")).to_be_visible()
    assert_accessible(dashboard_page)
    assert [entry.player for entry in attendance_services.list_entries_to_pair(event)] == [
        "Bo",
        "Søren",
    ]
