"""A game that an earlier release stored in the browser resumes. For 1.0.0, see test_scoring.py."""

import gzip
import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.releases import snapshots
from tests.support.play_page import get_counter, get_tile, tap_buttons


def resume_game(page, game):
    page.goto("/table")
    page.evaluate(
        """async ({ setup, history }) =>
            (await import("/static/play/storage.js")).saveNewGame(setup, history)""",
        game,
    )
    page.reload()


@pytest.mark.parametrize("release", snapshots.SINCE_1_1, ids=lambda directory: directory.name)
def test_stored_game_resumes(page, release):
    resume_game(page, json.loads(gzip.decompress((release / "game.json.gz").read_bytes())))
    wounds = get_counter(get_tile(page, "Slayer Dragoon"), "hp")
    expect(wounds).to_have_text("2/3")  # 2 HP, and 1 from the mount
    tap_buttons(page, "Undo")
    expect(wounds).to_have_text("3/3")


def test_game_from_1_0_that_1_1_continued_resumes(page):
    """Release 1.1.0 marked it as version 2, and added only the scores."""
    game = json.loads((Path(__file__).parents[1] / "play" / "game_from_1.0.0.json").read_text())
    game["setup"]["version"] = 2
    for step in game["history"]:
        step["key"] = None
        step["sides"] = {
            side: {"ticks": [], "scheme": None, "adjusted": step[f"{side}Vp"]}
            for side in ("my", "their")
        }
    resume_game(page, game)
    dragoon = get_tile(page, "Slayer Dragoon")
    tap_buttons(dragoon, "Wound")
    page.reload()
    expect(get_counter(dragoon, "hp")).to_have_text("1/3")
