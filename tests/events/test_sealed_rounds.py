"""A blind organiser is told which round parties are sealed, without learning their content."""

import pytest
from django.utils import timezone

from builder.events.services import events as event_services
from builder.lists.formats.code import write_code
from rules.checksum import compute_checksum
from tests.support.markup import flatten_html
from tests.support.parties import HELIAN, make_leader, make_party
from tests.support.tournament import enter_player, make_event, post_entry_list, reverse_event_url

ROUND_PARTY = make_party(HELIAN, make_leader("flameshaper"))
OTHER_PARTY = make_party(HELIAN, make_leader("citadel-guard"))


@pytest.fixture
def entry(db):
    event = make_event(kind="roster", blind=True)
    entry = enter_player(event, "Ada")
    post_entry_list(entry, ROUND_PARTY, 1)
    event_services.reveal_event(event, timezone.now())
    return entry


@pytest.mark.parametrize("encode_party", [compute_checksum, write_code])
def test_comparison_reports_sealed_whether_or_not_sheet_matches(entry, organiser, encode_party):
    for printed_party in (ROUND_PARTY, OTHER_PARTY):
        for entry_key in ("", entry.key):
            query = {"code": encode_party(printed_party), "entry": entry_key}
            page = flatten_html(organiser.get(reverse_event_url("compare", entry.event.key), query))
            assert "sealed to you" in page
            assert not any(phrase in page for phrase in ("not match", "matches", "Nobody handed"))


def test_comparison_matches_roster_and_revealed_round(entry, organiser):
    path = reverse_event_url("compare", entry.event.key)
    assert "paper matches" in flatten_html(
        organiser.get(path, {"code": entry.get_current_version().checksum})
    )
    event_services.reveal_round(entry.event, 1)
    assert "paper matches" in flatten_html(
        organiser.get(path, {"code": compute_checksum(ROUND_PARTY)})
    )


def test_round_bundle_lists_omitted_sealed_players(entry, organiser):
    path, event = reverse_event_url("start_bundle", entry.event.key), entry.event
    assert "not revealed yet" in organiser.post(path, {"which": "round-1"}, follow=True).text
    organiser.post(
        reverse_event_url("walk_in_read", event.key),
        {"player": "Bo", "text": write_code(ROUND_PARTY)},
    )
    other = event.entries.get(player="Bo")
    post_entry_list(other, ROUND_PARTY, 1)
    other.versions.update(shown=True)
    page = organiser.post(path, {"which": "round-1", "again": 1}, follow=True)
    assert (page.context["progress"].total_count, page.context["sealed_players"]) == (1, ["Ada"])
    assert "Left out, as sealed to you" in flatten_html(page)
