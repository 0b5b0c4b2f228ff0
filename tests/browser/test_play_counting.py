import pytest
from playwright.sync_api import expect

from tests.support.page_checks import assert_accessible
from tests.support.parties import HELIAN, SAND, THENION, make_leader, make_model, make_party
from tests.support.play_page import (
    get_counter,
    get_tile,
    start_game_by_url,
    tap_buttons,
    toggle_state,
)

VIZIER = "Vizier of Conjurations"


@pytest.fixture
def open_game(open_page, save_party_in):
    def open_party_game(game_party):
        page = open_page(390, service_workers="block")
        page.set_viewport_size({"width": 390, "height": 844})
        start_game_by_url(page, save_party_in(page, game_party))
        return page

    return open_party_game


def test_upkeep_follows_the_strategic_phase(open_game):
    page = open_game(
        make_party(
            THENION, make_leader("nightshade"), make_model("slayer-dragoon", mount="lupus-rex")
        )
    )
    nightshade, dragoon = (
        get_tile(page, "Nightshade"),
        get_tile(page, "Slayer Dragoon"),
    )  # STA 2 each
    toggle_state(page, "Slayer Dragoon", "Crouched")
    expect(dragoon.get_by_role("button", name="Mount", exact=True)).to_be_disabled()
    tap_buttons(dragoon, "Wound", "Wound")  # its own 2 HP, not the mount's
    toggle_state(page, "Nightshade", "Fatigued")
    tap_buttons(page, "Next turn")
    expect(get_counter(nightshade, "ap")).to_have_text("0/0")
    tap_buttons(page, "Next turn")
    expect(get_counter(nightshade, "ap")).to_have_text("2/2")
    expect(nightshade).not_to_contain_text("Fatigued")
    tap_buttons(dragoon, "Recovery Check")
    expect(get_counter(dragoon, "ap")).to_have_text("1/1")
    toggle_state(page, "Nightshade", "Weakened")
    expect(nightshade).to_contain_text("Weakened")
    expect(get_counter(nightshade, "ap")).to_have_text("2/2")
    tap_buttons(page, "Next turn", "Next turn")
    expect(get_counter(nightshade, "ap")).to_have_text("1/1")
    tap_buttons(nightshade, "End Weakened")  # as Regeneration does, before Upkeep
    expect(get_counter(nightshade, "ap")).to_have_text("2/2")
    tap_buttons(nightshade, "Spend")
    tap_buttons(dragoon, "End Weakened")  # too late for this turn
    expect(dragoon).not_to_contain_text("Weakened")
    expect(get_counter(dragoon, "ap")).to_have_text("1/1")


def test_summons_have_their_true_price_immunities_and_guard(open_game):
    page = open_game(make_party(SAND, make_leader("vizier-of-conjurations", "personal-guard")))
    vizier, golem, dialog = (
        get_tile(page, VIZIER),
        get_tile(page, "Golem"),
        page.get_by_role("dialog"),
    )
    tap_buttons(page, "Stratagems", "Refined Conjuration", "Done")
    tap_buttons(vizier, "AP to Mana", "Summon")
    tap_buttons(dialog, "Pay 0 Mana")  # a Gargoyle
    tap_buttons(vizier, "Summon")
    tap_buttons(dialog, "Pay 1 Mana")  # a Golem
    expect(get_counter(vizier, "mana")).to_have_text("0")
    tap_buttons(golem, "States")
    for state in ("Weakened", "Bleeding", "Confused"):
        expect(dialog.get_by_role("button", name=f"{state} Immune")).to_be_disabled()
    tap_buttons(dialog, "Done")
    tap_buttons(get_tile(page, "Gargoyle"), "Give it Personal Guard")
    expect(golem.get_by_role("button", name="Give it")).to_be_hidden()
    tap_buttons(get_tile(page, "Gargoyle"), "Wound")
    tap_buttons(golem, "Give it Personal Guard")
    expect(golem).to_contain_text("Sentinel")
    assert_accessible(page)
    tap_buttons(page, "Next turn")
    tap_buttons(vizier, "Summon")
    expect(dialog.get_by_role("button", name="Only in your turn")).to_have_count(4)


def test_switching_first_player_reverts_ap_spending(open_game):
    page = open_game(make_party(SAND, make_leader("vizier-of-conjurations")))
    vizier = get_tile(page, VIZIER)
    tap_buttons(vizier, "AP to Mana", "AP to Mana", "Summon")
    tap_buttons(page, "Pay 1 Mana", "They go first", "I go first")
    expect(get_counter(vizier, "ap")).to_have_text("2/2")
    expect(get_counter(vizier, "mana")).to_have_text("0")
    expect(page.locator(".tile-name")).to_have_text([VIZIER])


def test_five_models_fit_a_phone_with_their_attacks(open_game):
    models = "flameshaper", "flameweaver-noble", "citadel-guard", "paladin-of-the-order"
    page = open_game(make_party(HELIAN, make_leader("expeditionary-hierophant"), *models))
    expect(page.locator(".tile-attack:visible")).to_have_count(5)
    last_tile_box = page.locator(".tile").last.bounding_box()
    assert last_tile_box["y"] + last_tile_box["height"] <= page.locator(".dock").bounding_box()["y"]
    assert_accessible(page)
