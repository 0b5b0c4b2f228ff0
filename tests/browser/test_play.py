from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from builder.parties.models import SavedParty
from builder.play.serializers import serialize_game
from tests.support.page_checks import assert_accessible
from tests.support.parties import (
    GOBLINS,
    HELIAN,
    SAND,
    THENION,
    make_leader,
    make_model,
    make_party,
)
from tests.support.play_editions import OTHER_GAME_CATALOGUE, SCOUT_PARTY
from tests.support.play_page import (
    get_counter,
    get_tile,
    start_game,
    start_game_by_url,
    tap_buttons,
    toggle_state,
)

RIDERS = make_party(
    THENION, make_leader("nightshade"), make_model("slayer-dragoon", mount="lupus-rex")
)
VIZIER = "Vizier of Conjurations"


@pytest.fixture
def open_game(open_page, save_party_in):
    def open_party_game(game_party):
        page = open_page(360, service_workers="block")
        start_game_by_url(page, save_party_in(page, game_party))
        return page

    return open_party_game


@pytest.mark.slow
@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1280, "light")])
def test_deployment_leads_to_accessible_game_page(open_page, save_party_in, width, scheme):
    page = open_page(width, scheme)
    nickname = "<img src=x>" + "W" * 150
    models = make_leader("vizier-of-conjurations"), make_model("goblin-warchief", nickname=nickname)
    saved_party = save_party_in(
        page, make_party(None, *models, pool=["elemental-lineage"], name=nickname)
    )
    before = SavedParty.objects.values().get()
    page.goto(f"/parties/{saved_party.key}/play")
    page.get_by_label("Elemental Lineage").select_option(VIZIER)
    expect(page.locator("#verdict")).to_contain_text("Not legal")
    assert_accessible(page)
    page.get_by_label("Choice for Elemental Lineage").select_option("Water")
    tap_buttons(page, "Start the game")
    toggle_state(page, nickname, "Bleeding")
    expect(get_tile(page, nickname)).to_contain_text("Wound")
    assert_accessible(page)
    tap_buttons(page, "Summon")
    expect(page.get_by_role("dialog")).to_contain_text("Water Elemental")
    assert_accessible(page)
    assert SavedParty.objects.values().get() == before


def test_deployment_works_without_scripts(open_page, save_party_in):
    page = open_page(360, java_script_enabled=False)
    saved_party = save_party_in(
        page, make_party(HELIAN, make_leader("flameshaper"), pool=["elemental-lineage"])
    )
    page.goto(f"/parties/{saved_party.key}/play")
    page.select_option("#bearer-0", "0")
    tap_buttons(page, "Check again")
    page.select_option("#choice-0", "water")
    page.click("#start")
    expect(page.locator(".face")).to_contain_text("Elemental Lineage (Water)")


def test_bonus_hp_is_lost_first_and_not_regained(open_game):
    page = open_game(RIDERS)
    dragoon = get_tile(page, "Slayer Dragoon")
    expect(get_counter(dragoon, "hp")).to_have_text("3/3")
    tap_buttons(dragoon, "Wound", "Dismount")
    expect(get_counter(dragoon, "hp")).to_have_text("2/2")
    expect(dragoon.locator("dd").first).to_have_text("6")  # SPD on foot
    toggle_state(page, "Slayer Dragoon", "Engaged")
    expect(dragoon.get_by_role("button", name="Mount")).to_be_disabled()
    tap_buttons(dragoon, "End Engaged", "Mount")
    expect(get_counter(dragoon, "hp")).to_have_text("2/3")
    tap_buttons(dragoon, "Wound", "Wound")
    expect(dragoon).to_contain_text("Incapacitated")
    expect(dragoon).to_contain_text("On foot")
    tap_buttons(dragoon, "Wound")
    expect(dragoon.locator(".marks strong")).to_have_text(["Dead"])
    tap_buttons(page, "Undo")
    tap_buttons(dragoon, "Recovery Check")
    expect(dragoon.locator(".marks strong")).to_have_text(["Weakened", "Crouched"])
    tap_buttons(page, "Next turn")
    expect(get_counter(dragoon, "hp")).to_have_text("1/2")
    expect(get_counter(dragoon, "ap")).to_have_text("1/1")  # STA 2, Weakened


def test_summons_cost_mana_keep_to_the_limit_and_leave_with_their_caster(open_game):
    page = open_game(make_party(SAND, make_leader("vizier-of-conjurations")))
    vizier, dialog = get_tile(page, VIZIER), page.get_by_role("dialog")
    tap_buttons(vizier, "AP to Mana", "Summon")
    expect(dialog.get_by_role("button", name="Needs 3 Mana")).to_be_disabled()
    tap_buttons(dialog, "Pay 1 Mana")
    expect(get_counter(vizier, "ap")).to_have_text("1/2")
    tap_buttons(vizier.get_by_role("group", name="Mana"), *["Gain"] * 4)
    # From 1 of 2, a Tier III may exceed the Limit. After that nothing can be summoned.
    tap_buttons(vizier, "Summon 1/2")
    tap_buttons(dialog, "Pay 3 Mana")
    tap_buttons(vizier, "Summon 4/2")
    expect(dialog.get_by_role("button", name="Limit reached")).to_have_count(4)
    tap_buttons(dialog, "Done")
    tap_buttons(page, "Next turn")
    expect(get_counter(get_tile(page, "Earth Elemental"), "ap")).to_have_text("4/4")  # Watchful
    expect(get_counter(vizier, "mana")).to_have_text("1")
    tap_buttons(get_tile(page, "Gargoyle"), "Wound")
    expect(page.locator(".tile-name")).to_have_text([VIZIER, "Earth Elemental"])
    tap_buttons(vizier, "Wound")
    expect(page.locator(".tile-name")).to_have_text([VIZIER])
    expect(get_counter(vizier, "mana")).to_have_text("0")


def test_stratagems_need_the_leader_or_its_stand_in(open_game):
    page = open_game(
        make_party(HELIAN, make_leader("anari", nickname="Anari"), "paladin-of-the-order")
    )
    dialog = page.get_by_role("dialog")
    tap_buttons(page, "Stratagems")
    tap_buttons(dialog, "Active Support", "Weavers Aura")  # a Strategist has two
    expect(dialog.get_by_role("button", name="Talented Command")).to_be_disabled()
    tap_buttons(page, "Done", "Next turn")
    expect(page.locator(".in-force li")).to_have_count(2)
    tap_buttons(page, "Next turn")
    expect(page.locator(".in-force li")).to_have_count(0)
    tap_buttons(get_tile(page, "Anari"), "Wound", "Wound")
    tap_buttons(page, "Stratagems")
    expect(dialog).to_contain_text("Paladin of the Order, standing in, may use 1")
    tap_buttons(dialog, "Done")
    toggle_state(page, "Paladin of the Order", "Dead")
    tap_buttons(page, "Stratagems")
    expect(dialog).to_contain_text("None while Anari is down.")
    expect(dialog.get_by_role("button", name="Weavers Aura")).to_be_disabled()


def test_morale_breaks_below_half_and_recovers_only_above_half(open_game):
    page = open_game(make_party(GOBLINS, make_leader("goblin-warchief"), *["goblin-brawlers"] * 3))
    tap_buttons(page, "Pick a Tribe", "Stonekin")
    first, second, third = (get_tile(page, f"Goblin Brawlers {n}") for n in (1, 2, 3))
    expect(third).to_contain_text("Stonekin")
    alert = page.get_by_text("Broken Morale.")
    for goblin, button, hp, is_broken in (
        (first, "Wound", "0/1", False),
        (second, "Wound", "0/1", False),
        (third, "Wound", "0/1", True),
        (third, "Heal", "1/1", True),
        (second, "Heal", "1/1", False),
    ):
        tap_buttons(goblin, button)
        expect(get_counter(goblin, "hp")).to_have_text(hp)
        assert alert.is_visible() == is_broken
    tap_buttons(page, "Undo")
    expect(third).to_contain_text("Panicked")


@pytest.mark.slow
def test_a_game_runs_five_rounds_to_a_result(open_game):
    page = open_game(RIDERS)
    tap_buttons(page, "They go first", *["Next turn"] * 9)
    expect(page.get_by_text("Round 5/5 · Your turn")).to_be_visible()
    tap_buttons(page, "End game")
    expect(page.get_by_role("heading", name="A draw, 0 : 0")).to_be_visible()
    expect(page.get_by_text("The screen stays awake.")).to_be_hidden()
    increment_button = page.get_by_role("group", name="My VP").get_by_label("More")
    increment_button.evaluate("(button) => { for (let n = 0; n < 12; n++) button.click(); }")
    expect(page.get_by_role("heading", name="Victory, 10 : 0")).to_be_visible()
    tap_buttons(page, "Restart")
    expect(page.get_by_text("Round 1/5 · Your turn")).to_be_visible()
    tap_buttons(page, "Undo", "Delete game", "Delete it")
    expect(page.get_by_text("No game in progress")).to_be_visible()


@pytest.mark.slow
def test_a_new_game_asks_before_it_replaces_one(open_game, save_party_in):
    page = open_game(RIDERS)
    tap_buttons(page, "Next turn")
    expect(page.get_by_text("Their turn")).to_be_visible()
    saved_party = save_party_in(page, make_party(HELIAN, make_leader("anari", nickname="Anari")))
    page.goto(f"/parties/{saved_party.key}/play")
    expect(page.get_by_role("link", name="Back to the table").first).to_be_visible()
    page.click("#start")
    other_page = page.context.new_page()
    other_page.goto("/table")
    expect(get_tile(other_page, "Nightshade")).to_be_visible()
    tap_buttons(page, "Start the new game")
    expect(other_page.locator(".tile-name")).to_have_text(["Anari"])


def test_the_screen_is_kept_awake_until_the_game_ends(open_page, save_party_in):
    page = open_page(360)
    page.add_init_script("""
        const request = navigator.wakeLock.request.bind(navigator.wakeLock);
        navigator.wakeLock.request = async (type) => (window.lock = await request(type));
    """)
    page.context.grant_permissions(["screen-wake-lock"])
    start_game(page, save_party_in(page, RIDERS))
    assert page.evaluate("lock.released") is False
    page.evaluate("lock.release()")  # as the browser does when the page is hidden
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    tap_buttons(page, "VP & game")
    expect(page.get_by_text("The screen stays awake.")).to_be_visible()
    tap_buttons(page, "End game")
    expect(page.get_by_text("Game over")).to_be_visible()
    assert page.evaluate("lock.released") is True


def test_other_edition_is_playable_with_its_own_stats(open_page):
    page = open_page(360, service_workers="block")
    page.goto("/table")
    page.evaluate(
        """async (setup) => {
            const { createGameState } = await import("/static/play/actions.js");
            const { saveNewGame } = await import("/static/play/storage.js");
            await saveNewGame(setup, [createGameState(setup)]);
        }""",
        serialize_game(
            SimpleNamespace(catalogue=OTHER_GAME_CATALOGUE, title="Scouts", owner_id=None),
            SCOUT_PARTY,
        ),
    )
    page.reload()
    expect(get_tile(page, "Scout 1").locator("dd")).to_have_text(['6"', "d6", "–"])
    expect(page.locator(".stepper:visible")).to_have_count(0)
    expect(page.get_by_text("Unofficial edition: Other game")).to_be_visible()
    toggle_state(page, "Scout 1", "Dead")
    expect(get_tile(page, "Scout 1")).to_contain_text("Out of the game.")


def test_the_strategic_phase_says_what_to_roll(open_game):
    page = open_game(
        make_party(HELIAN, make_leader("citadel-guard"), "flameshaper", "eonian-runner")
    )
    toggle_state(page, "Citadel Guard", "Bleeding")
    toggle_state(page, "Eonian Runner", "Bleeding")
    tap_buttons(get_tile(page, "Flameshaper"), "Wound")
    tap_buttons(page, "Next turn", "Next turn")
    expect(page.get_by_role("region", name="Strategic Phase").locator("li")).to_contain_text(
        [
            "Citadel Guard and Eonian Runner are Bleeding. In its Strategic Phase, passes T",
            "Flameshaper is Incapacitated. Roll a Recovery Check.",
        ]
    )
    assert_accessible(page)


def test_a_stat_heading_explains_itself(open_game):
    page = open_game(RIDERS)
    get_tile(page, "Nightshade").get_by_text("SPD").click()
    expect(page.locator("#explanation")).to_contain_text("Speed")
