import pytest
from playwright.sync_api import expect

from builder.events.models import Entry, Event
from builder.lists.formats.code import build_code_path
from builder.lists.formats.document import write_json
from tests.support.page_checks import assert_accessible
from tests.support.reviews import make_photo_with_metadata
from tests.support.tournament import (
    LEADERLESS_PARTY,
    OVER_LIMIT_PARTY,
    STARTER,
    enter_player,
    make_event,
    make_logged_in_client,
    post_entry_list,
    post_ruling,
    reverse_event_url,
    update_event_fields,
)


@pytest.fixture
def open_staff_page(open_page, live_server):
    def open_logged_in_page(width=1280, scheme="light", **options):
        page = open_page(width, scheme, **options)
        session = make_logged_in_client("organiser").cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        return page

    return open_logged_in_page


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


@pytest.mark.slow
@pytest.mark.parametrize("has_scripts", [True, False], ids=["scripts", "no scripts"])
def test_from_invitation_to_reveal(open_staff_page, open_page, has_scripts):
    dashboard_page = open_staff_page(
        java_script_enabled=has_scripts, timezone_id="Europe/Ljubljana"
    )
    dashboard_page.goto(reverse_event_url("new"))
    dashboard_page.get_by_label("Name").fill("Winter Open")
    dashboard_page.get_by_label("Date").fill("2040-02-04")
    dashboard_page.get_by_label("List deadline").fill("2040-02-01T20:00")
    click_button(dashboard_page, "Create the event")
    invitation = dashboard_page.get_by_label("Invitation link", exact=True).input_value()
    assert Event.objects.get().time_zone == ("Europe/Ljubljana" if has_scripts else "UTC")

    player_page = open_page(360, java_script_enabled=has_scripts)
    player_page.goto(invitation)
    player_page.get_by_label("Paste a list").fill("Helian League\nFlameshaper\nCitadel Guard")
    click_button(player_page, "See the verdict")
    player_page.get_by_role("radio", name="Citadel Guard").check()
    if has_scripts:
        guard_row = player_page.locator(".party-as-read li", has_text="Citadel Guard")
        expect(guard_row.locator(".badge.gold")).to_have_text("Leader")
        expect(player_page.get_by_text("Legal if this is right", exact=True)).to_be_visible()
    player_page.get_by_label("Your name").fill("Player 1")
    player_page.get_by_role("button", name="Hand it in").dblclick()
    expect(player_page.get_by_text("Your party is in.")).to_be_visible()
    assert Entry.objects.count() == 1

    dashboard_page.reload()
    click_button(dashboard_page, "Accept Player 1")
    expect(dashboard_page.locator(".entries")).to_contain_text("Accepted")
    dashboard_page.get_by_role("link", name="Reveal…").click()
    click_button(dashboard_page, "Reveal to everyone")
    player_page.reload()
    expect(player_page.get_by_text("Accepted by organiser")).to_be_visible()
    player_page.get_by_role("link", name="Everyone’s lists").click()
    expect(player_page.get_by_text("Citadel Guard, Leader")).to_be_visible()


def test_entry_page_links_to_editor_and_back(page):
    entry = enter_player(make_event(), party=OVER_LIMIT_PARTY)
    page.goto(entry.private_path)
    page.get_by_role("link", name="Replace it").click()
    page.get_by_role("link", name="The party that you handed in").click()
    click_button(page, "Change it in the builder")
    page.get_by_role("link", name="Hand it in").click()
    click_button(page, "Hand it in anyway")
    expect(page.get_by_role("heading", name="Earlier versions")).to_be_visible()


def test_a_list_changed_in_the_builder_replaces_the_first(open_page):
    event, page = make_event(), open_page(360)
    page.goto(reverse_event_url("join", event.invitation))
    page.get_by_label("Paste a list").fill("hello there")
    click_button(page, "See the verdict")
    expect(page.locator("#list-error")).to_be_in_viewport()
    page.get_by_label("Paste a list").fill(write_json(STARTER))
    click_button(page, "See the verdict")
    click_button(page, "Change it in the builder")
    submit_url = page.locator("a", has_text="Hand it in").first.get_attribute("href")
    page.goto(submit_url)
    page.get_by_label("Your name").fill("Player 1")
    click_button(page, "Hand it in")
    expect(page.get_by_text("Your party is in.")).to_be_visible()

    page.goto(submit_url)
    page.get_by_label("Another player").check()
    expect(page.get_by_label("Your name")).to_be_visible()
    page.get_by_label("Player 1: replace the list").check()
    expect(page.get_by_label("Your name")).to_be_hidden()
    assert_accessible(page)
    click_button(page, "Hand it in")
    expect(page.get_by_role("heading", name="Earlier versions")).to_be_visible()
    assert Entry.objects.count() == 1


def test_a_judge_compares_from_the_page_of_a_qr_code(open_staff_page):
    enter_player(make_event())
    page = open_staff_page(360)
    page.goto(build_code_path(STARTER))
    page.get_by_role("link", name="Compare with Winter Open").click()
    expect(page.get_by_text("The paper matches")).to_be_visible()


def test_photos_are_shrunk_to_fit_one_upload(open_staff_page):
    page = open_staff_page()
    page.goto(reverse_event_url("drop_read", make_event().key))
    page.route("**/step", lambda route: route.fulfill(status=204))
    # A decoder ignores the bytes after a JPEG's end.
    page.evaluate(
        """(bytes) => {
          const dataTransfer = new DataTransfer();
          const parts = [new Uint8Array(bytes), new Uint8Array(17 * 2 ** 20)];
          for (const name of "ab")
            dataTransfer.items.add(new File(parts, name, { type: "image/jpeg" }));
          dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }));
        }""",
        list(make_photo_with_metadata()),
    )
    expect(page.get_by_text("0 of 2 lists read")).to_be_visible()


def test_uploads_filters_and_pdf_progress_automatically(open_staff_page):
    event, page = make_event(), open_staff_page()
    lists = {
        "Player 1.json": write_json(STARTER),
        "Player 2.json": write_json(OVER_LIMIT_PARTY),
        "x": "{",
    }
    page.goto(reverse_event_url("drop_read", event.key))
    page.locator("[type=file]").set_input_files(
        [
            {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
            for name, text in lists.items()
        ]
    )
    expect(page.get_by_text("1 needs you")).to_be_visible()
    page.get_by_role("link", name="Start confirming").click()
    assert_accessible(page)
    page.get_by_role("link", name="Back to the desk").click()
    page.get_by_role("radio", name="Not legal").check()
    expect(page.locator(".entries tbody tr")).to_have_count(1)
    page.get_by_text("1 finding").click()
    expect(page.get_by_text("Flameshaper has Limit 3")).to_be_visible()
    page.get_by_label("Tick all").check()
    click_button(page, "Print")
    expect(page.get_by_role("link", name="Open the PDF")).to_be_visible()
    expect(page.get_by_role("heading", name="1 list as one PDF")).to_be_visible()


@pytest.mark.slow
@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1280, "light")])
def test_every_page_is_accessible(open_staff_page, width, scheme):
    event = make_event(kind="roster", name="W" * 200, expected="X" * 200)
    entry, page = enter_player(event, "Y" * 200, OVER_LIMIT_PARTY), open_staff_page(width, scheme)
    post_ruling(make_logged_in_client("judge"), entry, "accepted", "Z" * 500)
    post_entry_list(entry, LEADERLESS_PARTY, 1)
    enter_player(event, "Player 2")

    def visit_pages(*paths):
        for path in paths:
            assert page.goto(path).ok, path
            assert_accessible(page)

    tabs = ("dashboard", "settings", "invite", "expected", "exports", "drop_read", "reveal")
    visit_pages(
        *(reverse_event_url(name, event.key) for name in tabs),
        reverse_event_url("list"),
        entry.get_absolute_url(),
    )
    visit_pages(
        reverse_event_url("join", event.invitation),
        reverse_event_url("bring", entry.receipt, 0) + "?version=1",
    )
    visit_pages(
        reverse_event_url("compare", event.key) + f"?code={entry.get_current_version().checksum}"
    )
    update_event_fields(event, revealed=event.deadline)
    visit_pages(
        entry.private_path,
        reverse_event_url("public", event.key),
        reverse_event_url("public_entry", event.key, entry.key),
    )
