"""A form from a stale page overwrites no newer value. `test_settings.py` has the settings form."""

import pytest

from builder.events.rounds.selectors import get_scoring
from tests.support.tournament import get_hidden_fields


def read_form_data(page):
    """Return what a browser would post from the form of `page`, with no edits."""
    values = {field.name: field.value() for field in page.context["form"]}
    return values | {"loaded": get_hidden_fields(page)["loaded"]}


def test_stale_expected_players_are_rejected_and_both_lists_are_shown(event, judge):
    path = f"{event.get_absolute_url()}/expected"
    data = read_form_data(judge.get(path))
    assert judge.post(path, data | {"expected": "Anna"}).status_code == 302
    page = judge.post(path, data | {"expected": "Bruno"})
    event.refresh_from_db()
    assert (page.status_code, event.expected) == (409, "Anna")
    assert '<p class="typed small">Anna</p>' in page.text
    assert read_form_data(page)["expected"] == "Bruno"
    judge.post(path, read_form_data(page) | {"expected": "Anna\nBruno"})
    event.refresh_from_db()
    assert event.expected == "Anna\nBruno"


def test_stale_table_plan_is_redisplayed_with_both_edits(event, judge):
    path = f"{event.get_absolute_url()}/tables"
    page = judge.get(path)
    data = read_form_data(page)
    card_key = page.context["form"].available_cards[0].key
    assert judge.post(path, data | {card_key: "1", "seed": "abc"}).status_code == 302
    page = judge.post(path, data | {"count": 6})
    event.refresh_from_db()
    assert (page.status_code, event.tables["count"]) == (409, 4)
    judge.post(path, read_form_data(page))
    event.refresh_from_db()
    assert (event.tables["count"], event.tables["seed"]) == (6, "abc")
    assert event.tables["cards"] == {card_key: [1]}


def test_stale_scoring_is_redisplayed_with_both_edits(event, organiser):
    path = f"{event.get_absolute_url()}/scoring"
    data = read_form_data(organiser.get(path))
    assert organiser.post(path, data | {"win": 9}).status_code == 302
    invalid_page = organiser.post(path, data | {"bye_vp": -1})
    assert invalid_page.status_code == 400
    page = organiser.post(path, read_form_data(invalid_page) | {"bye_vp": 7})
    assert page.status_code == 409
    assert "Changed elsewhere: Points for a win." in page.text
    organiser.post(path, read_form_data(page))
    assert (get_scoring(event).win, get_scoring(event).bye_vp) == (9, 7)


@pytest.mark.parametrize(
    ("page_name", "edits"),
    [("expected", {"expected": "Anna"}), ("tables", {"seed": "abc"}), ("scoring", {"win": 9})],
)
def test_form_sent_twice_is_no_conflict(event, organiser, page_name, edits):
    path = f"{event.get_absolute_url()}/{page_name}"
    data = read_form_data(organiser.get(path)) | edits
    assert [organiser.post(path, data).status_code for _ in range(2)] == [302, 302]
