"""Tagging a party with Quests, and the editor's count of Schemes."""

from dataclasses import replace

import pytest

from builder.lists.formats.code import write_code
from builder.lists.formats.document import write_document, write_json
from builder.lists.formats.writers import write_csv, write_text
from builder.lists.parsing import parse_list
from builder.parties.presenters.editor import format_scheme_draw
from builder.parties.presenters.party import build_party_lines
from builder.parties.services.changes import merge_parties
from rules import validate
from rules.checksum import compute_checksum
from tests.support.parties import make_leader, make_model, make_party

UNTAGGED = make_party("coalition-of-thenion", make_leader("nightshade"))
TAGGED = replace(UNTAGGED, quests=("clue-trail", "a lost one"))


def test_a_tag_is_added_once_and_can_be_undone(open_editor):
    tab = open_editor(UNTAGGED)
    other_tab = tab.open_other_tab()
    tab.apply_action("tag clue-trail")
    other_tab.apply_action("tag clue-trail")
    other_tab.apply_action("tag supply-run")
    other_tab.apply_action("untag clue-trail")
    assert tab.party.quests == ("supply-run",)
    other_tab.apply_action("undo")
    assert set(tab.party.quests) == {"clue-trail", "supply-run"}


def test_tags_from_two_devices_merge():
    merged = merge_parties(UNTAGGED, replace(UNTAGGED, quests=("supply-run",)), TAGGED)
    assert merged.quests == ("clue-trail", "a lost one", "supply-run")


def test_tags_round_trip_in_every_format_and_do_not_affect_checksum(catalogue):
    assert "quests" not in write_document(UNTAGGED)
    assert compute_checksum(TAGGED) == compute_checksum(UNTAGGED)
    text, csv = write_text(TAGGED, catalogue), write_csv(TAGGED, catalogue)
    assert "- Nightshade" in text
    for serialized in (write_json(TAGGED), write_code(TAGGED), text, csv):
        assert parse_list(serialized, lambda _: catalogue).party == TAGGED


@pytest.mark.parametrize(
    ("quests", "expected_count"),
    [((), "2"), (("secure-the-artefact",), "1"), (("secure-the-artefact", "clue-trail"), "1–2")],
)
def test_scheme_count_depends_on_quest_tags(catalogue, quests, expected_count):
    assert catalogue.profiles["slayer-dragoon"].stats["INT"] < 14
    party_with_leader = make_party(
        "coalition-of-thenion", make_leader("slayer-dragoon"), quests=quests
    )
    assert get_scheme_count(party_with_leader, catalogue) == expected_count


def test_scheme_count_is_empty_without_leader(catalogue):
    assert (
        get_scheme_count(make_party("coalition-of-thenion", make_model("nightshade")), catalogue)
        == ""
    )


def get_scheme_count(tested_party, catalogue):
    return format_scheme_draw(
        build_party_lines(tested_party, catalogue, validate(tested_party, catalogue)).models,
        tested_party,
        catalogue,
    )
