"""A number is displayed in full or not at all, at any viewport width."""

import pytest
from playwright.sync_api import expect

from tests.support.parties import HELIAN, make_leader, make_model, make_party
from tests.support.play_page import get_tile, start_game_by_url, tap_buttons, toggle_state

# Finds each run of digits that an ancestor's overflow or ellipsis partly hides.
FIND_CLIPPED_NUMBERS = """() => {
  const clipped = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement.closest(".unseen, .atomic, script, style")) continue;
    for (const match of node.data.matchAll(/\\d+/g)) {
      const range = new Range();
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      const digits = range.getBoundingClientRect();
      for (let parent = node.parentElement; parent && digits.width; parent = parent.parentElement) {
        const style = getComputedStyle(parent);
        if (style.overflowX !== "hidden") continue;
        const box = parent.getBoundingClientRect();
        const overflows = parent.scrollWidth > parent.clientWidth;
        const hasEllipsis = style.textOverflow === "ellipsis" && overflows;
        const right = box.right - (hasEllipsis ? parseFloat(style.fontSize) : 0);
        const crosses = (edge) => digits.left < edge - 0.5 && digits.right > edge + 0.5;
        const middle = (digits.top + digits.bottom) / 2;
        if (middle < box.bottom && (crosses(box.left) || crosses(right))) clipped.push(node.data);
      }
    }
  }
  return clipped;
}"""
MODELS = (
    make_leader("flameshaper", nickname="Keeper of the eastern flame"),
    make_model("expeditionary-hierophant", nickname="Hierophant 123456789 of the second legion"),
    "flameweaver-errant",
)


def list_clipped_numbers(page):
    page.evaluate("document.body.style.letterSpacing = '1px'")  # as with a wider system font
    clipped = {}
    for width in range(320, 440, 10):
        page.set_viewport_size({"width": width, "height": 800})
        if texts := page.evaluate(FIND_CLIPPED_NUMBERS):
            clipped[width] = texts
        assert page.evaluate("document.documentElement.scrollWidth - innerWidth") <= 0
    return clipped


@pytest.mark.parametrize("tab_name", ["party", "recruit"])
def test_builder_rows_clip_no_number(open_page, save_party_in, tab_name):
    page = open_page(390)
    named_party = make_party(HELIAN, *MODELS, name="The winter open 123456789 list")
    page.goto(save_party_in(page, named_party).get_absolute_url())
    page.locator(f"#thumb a[data-tab={tab_name}]").click()
    expect(page.locator(".profile-summary:visible").first).to_be_visible()
    assert list_clipped_numbers(page) == {}


def test_table_clips_no_number(open_page, save_party_in):
    page = open_page(390, service_workers="block")
    start_game_by_url(
        page,
        save_party_in(page, make_party(HELIAN, *MODELS, name="The winter open 123456789 list")),
    )
    toggle_state(page, "Flameweaver Errant", "Crouched")
    tap_buttons(get_tile(page, MODELS[1].nickname), "Wound")
    expect(page.locator(".dock-line")).to_contain_text("123456789")
    assert list_clipped_numbers(page) == {}
