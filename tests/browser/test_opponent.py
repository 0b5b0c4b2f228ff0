import pytest
from playwright.sync_api import expect

from builder.lists.formats.code import build_code_path, write_code
from tests.support.page_checks import assert_accessible
from tests.support.parties import HELIAN, SAND, THENION, make_leader, make_model, make_party
from tests.support.play_page import (
    get_counter,
    get_tile,
    start_game,
    start_game_by_url,
    tap_buttons,
)

MY_PARTY = make_party(HELIAN, make_leader("citadel-guard"))
RIDERS = make_party(
    THENION, make_leader("nightshade"), make_model("slayer-dragoon", mount="lupus-rex")
)


def get_opponent_model(page, name):
    return page.locator(".their-model").filter(has=page.locator(f'strong:text-is("{name}")'))


@pytest.fixture
def page(open_page):
    return open_page(390, service_workers="block")


def test_opponent_link_joins_game_and_hp_is_tracked_offline(open_page, save_party_in):
    page = open_page(390)
    start_game(page, save_party_in(page, MY_PARTY))
    tap_buttons(get_tile(page, "Citadel Guard"), "Wound")
    expect(page.locator(".dock")).to_contain_text("Citadel Guard:")
    wounded_hp_text = get_counter(get_tile(page, "Citadel Guard"), "hp").inner_text()
    page.goto(build_code_path(RIDERS))
    page.get_by_role("link", name="Nightshade").click()
    expect(page.locator(".entry-card .face")).to_contain_text("Nightshade")
    tap_buttons(page, "Play against this")
    nightshade = get_opponent_model(page, "Nightshade")
    expect(nightshade).to_be_visible()
    expect(page.get_by_text("Works offline")).to_be_attached()
    assert_accessible(page)
    page.context.set_offline(True)
    full_hp_text = nightshade.locator(".count").inner_text()
    tap_buttons(nightshade, "Wound")
    expect(page.locator(".dock")).to_contain_text("Their Nightshade:")
    page.reload()
    max_hp = int(full_hp_text.split("/")[1])
    expect(nightshade.locator(".count")).to_have_text(f"{max_hp - 1}/{max_hp}")
    nightshade.locator("summary").first.click()
    expect(nightshade.locator(".face")).to_be_visible()
    tap_buttons(page, "Undo")
    expect(nightshade.locator(".count")).to_have_text(full_hp_text)
    tap_buttons(page, "Mine")
    expect(get_counter(get_tile(page, "Citadel Guard"), "hp")).to_have_text(wounded_hp_text)


def test_a_list_is_added_during_the_game_and_replaced_only_when_asked(page, save_party_in):
    start_game_by_url(page, save_party_in(page, MY_PARTY))
    tap_buttons(page, "Theirs")
    page.get_by_label("Their link, code or list").fill(write_code(RIDERS))
    tap_buttons(page, "Add opponent")
    expect(get_opponent_model(page, "Slayer Dragoon")).to_contain_text("On Lupus Rex")
    page.goto(build_code_path(MY_PARTY))
    tap_buttons(page, "Play against this")
    expect(page.get_by_text("Your game in progress is against")).to_be_visible()
    tap_buttons(page, "Play against this instead")
    expect(get_opponent_model(page, "Citadel Guard")).to_be_visible()


def test_ambiguous_file_is_confirmed_in_a_dialog(page, save_party_in):
    start_game_by_url(page, save_party_in(page, MY_PARTY))
    tap_buttons(page, "Theirs")
    text = b"Helian League\nCitadel Guard (Leader)\nFlameweaver\nFlameshaper"
    page.get_by_label("Photo or file").set_input_files(
        {"name": "list.txt", "mimeType": "text/plain", "buffer": text}
    )
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("radio", name="Flameweaver Noble").check()
    expect(dialog.locator(".sum")).to_have_text("54")  # 18 + 21 + 15
    dialog.get_by_role("button", name="Remove Flameshaper").click()
    expect(dialog.locator(".sum")).to_have_text("39")
    assert_accessible(page)
    tap_buttons(dialog, "That’s right")
    expect(get_opponent_model(page, "Flameweaver Noble")).to_be_visible()
    expect(page.locator(".their-model")).to_have_count(2)


def test_their_mount_takes_wounds_first_and_their_summons_are_counted(page, save_party_in):
    start_game_by_url(page, save_party_in(page, MY_PARTY))
    page.goto(build_code_path(RIDERS))
    tap_buttons(page, "Play against this")
    rider = get_opponent_model(page, "Slayer Dragoon")
    tap_buttons(rider, "Wound")
    expect(page.locator(".dock")).to_contain_text("Lupus Rex takes the Wound")
    tap_buttons(rider, "Wound", "Wound")
    expect(rider.locator("summary small").first).to_have_text("Incapacitated")
    tap_buttons(rider, "Wound")
    expect(rider.locator("summary small").first).to_have_text("Dead")
    page.get_by_text("Replace their party").click()
    vizier = make_party(SAND, make_leader("vizier-of-conjurations"))
    page.get_by_label("Their link, code or list").fill(write_code(vizier))
    tap_buttons(page, "Add opponent")
    page.get_by_text("What they can summon").click()
    tap_buttons(page.locator(".theirs"), "Place")
    expect(page.locator("[data-list=models] > .their-model")).to_have_count(2)
    tap_buttons(
        get_opponent_model(page, "Gargoyle").first, "Wound"
    )  # a summoned Construct leaves at 0 HP
    expect(page.locator(".dock")).to_contain_text("Their Gargoyle: removed")
    tap_buttons(page, "Undo")
    tap_buttons(page.locator(".theirs"), "Remove")
    expect(page.locator("[data-list=models] > .their-model")).to_have_count(1)


def test_a_link_opened_before_the_game_is_its_opponent_and_the_odds_have_both(
    open_page, save_party_in
):
    page = open_page(390)
    saved_party = save_party_in(page, MY_PARTY)
    page.goto(build_code_path(RIDERS))
    tap_buttons(page, "Play against this")
    expect(page.get_by_text("This is your opponent in the next game")).to_be_visible()
    page.goto(f"/parties/{saved_party.key}/play")
    expect(page.locator("#opponent-step")).to_contain_text("Nightshade, Slayer Dragoon")
    start_game(page, saved_party)
    tap_buttons(page, "Theirs")
    expect(get_opponent_model(page, "Nightshade")).to_be_visible()
    page.get_by_role("link", name="Odds").click()
    expect(page.locator("[name=a-model] :checked")).to_have_text("Citadel Guard")
    expect(page.locator("[name=d-model] :checked")).to_have_text("Nightshade")


def test_start_adds_a_list_that_was_only_typed(page, save_party_in):
    page.goto(f"/parties/{save_party_in(page, MY_PARTY).key}/play")
    list_field = page.get_by_label("Their link, code or list")
    list_field.fill("EF1cutoff")
    page.locator("#start").press("Enter")
    expect(page.locator("#opponent-step .error")).to_be_in_viewport()
    list_field.fill("Coalition of Thenion\nNightshade (Leader)")
    page.locator("#start").press("Enter")
    tap_buttons(page, "Theirs")
    expect(get_opponent_model(page, "Nightshade")).to_be_visible()


def add_opponent(page, opponent):
    if page.get_by_label("Their link, code or list").is_hidden():
        page.locator("#their-adding").click()
    page.get_by_label("Their link, code or list").fill(write_code(opponent))
    tap_buttons(page, "Add opponent")


def test_a_corrected_list_keeps_their_wounds_through_undo(page, save_party_in):
    start_game_by_url(page, save_party_in(page, MY_PARTY))
    tap_buttons(page, "Theirs")
    add_opponent(page, RIDERS)
    rider = get_opponent_model(page, "Slayer Dragoon")
    tap_buttons(rider, "Wound", "Wound")
    expect(rider.locator(".count")).to_have_text("1/3")  # 2 HP, and 1 from the mount
    add_opponent(page, make_party(THENION, make_leader("anari"), *RIDERS.models[1:]))
    expect(get_opponent_model(page, "Anari, Erudite Prodigy")).to_be_visible()
    expect(rider.locator(".count")).to_have_text("1/3")
    tap_buttons(page, "Undo")
    expect(rider.locator(".count")).to_have_text("2/3")


def test_opponent_added_after_game_ends_is_used_in_next_game(page, save_party_in):
    saved_party = save_party_in(page, MY_PARTY)
    start_game_by_url(page, saved_party)
    tap_buttons(page, "Theirs")
    add_opponent(page, RIDERS)
    expect(get_opponent_model(page, "Nightshade")).to_be_visible()
    with page.expect_response("**/games"):
        tap_buttons(page, "VP & game", "End game")
    tap_buttons(page, "Done")
    add_opponent(page, MY_PARTY)
    expect(page.get_by_text("they are your next opponent")).to_be_visible()
    expect(get_opponent_model(page, "Nightshade")).to_be_visible()
    page.goto(f"/parties/{saved_party.key}/play")
    page.click("#start")
    tap_buttons(page, "Theirs")
    expect(get_opponent_model(page, "Citadel Guard")).to_be_visible()
    assert saved_party.games.get().opponent == "Coalition of Thenion"
