"""Quests and Schemes as edition data, and their maps."""

import json
import re
from pathlib import Path

import pytest

from builder.catalogue import cache
from builder.catalogue.diff import compare_editions
from builder.catalogue.formatting import format_objective_timing
from builder.catalogue.models import Edition, Quest, Scheme
from builder.catalogue.packs.exporter import write_pack
from builder.catalogue.quest_map import draw_quest_map
from tests.support.packs import get_pack_errors, load_test_pack, make_pack

OBJECTIVE = {"id": "hold", "name": "Hold", "vp": 1, "when": "on-event"}
CORNER_ZONE = {"name": "Camp", "shape": "quarter-circle", "x": 0, "y": 0, "radius": 9}


def make_quest_patch(**fields):
    return {"quests": [{"id": "well", "name": "Well", "objectives": [OBJECTIVE], **fields}]}


def test_documented_pack_adds_and_changes_quests_and_schemes(client, db):
    manual = (Path(__file__).parents[2] / "docs/packs.md").read_text(encoding="utf-8")
    examples = re.findall(r"```json(.*?)```", manual, re.S)
    club = load_test_pack(next(text for text in examples if "club-quests" in text).encode())
    assert (len(club.quests), len(club.schemes)) == (11, 28)
    assert club.quests["open-hostilities"].rounds == 4
    assert club.schemes["thirst"].count_copies("sand-kingdoms") == 2
    assert Edition.objects.get(pk="club-quests").cards_only
    assert "4.5&quot;" in client.get("/quests/the-well?edition=club-quests").text
    differences = compare_editions("2026-08", "club-quests")
    assert {section.key for section in differences.sections} >= {"quests", "schemes"}


@pytest.mark.parametrize(
    ("fields", "location"),
    [
        (make_quest_patch(objectives=[]), "quests[0].objectives"),
        (make_quest_patch(objectives=[OBJECTIVE, OBJECTIVE]), "quests[0].objectives[1].id"),
        (
            make_quest_patch(objectives=[OBJECTIVE | {"rounds": [6]}]),
            "quests[0].objectives[0].rounds[0]",
        ),
        (make_quest_patch(markers=[{"name": "M", "x": 36.5, "y": 0}]), "quests[0].markers[0].x"),
        (make_quest_patch(markers=[{"name": "M", "x": 1, "y": "far"}]), "quests[0].markers[0].y"),
        (make_quest_patch(zones=[CORNER_ZONE | {"x": 5}]), "quests[0].zones[0].x"),
        (make_quest_patch(zones=[CORNER_ZONE | {"radius": 0}]), "quests[0].zones[0].radius"),
        (
            {"schemes": [{"id": "head-hunt", "decks": [{"faction": "elves"}]}]},
            "schemes[0].decks[0].faction",
        ),
    ],
)
def test_quest_error_has_its_path(db, fields, location):
    assert [*get_pack_errors(make_pack(**fields))] == [location]


def test_edition_without_quests_and_schemes_inherits_those_of_its_base(db):
    load_test_pack(make_pack("club"))
    for table in (Quest, Scheme):
        table.objects.filter(edition="club").delete()
    cache.clear_catalogue_cache()
    club = cache.get_catalogue("club")
    assert (len(club.quests), len(club.schemes)) == (10, 27)


def test_export_omits_the_deck_of_a_removed_faction(db):
    elves = {"id": "head-hunt", "decks": [{"faction": "elves"}]}
    load_test_pack(make_pack("club", factions=[{"id": "elves", "name": "Elves"}], schemes=[elves]))
    load_test_pack(make_pack("later", "club", remove={"factions": ["elves"]}))
    exported = write_pack(Edition.objects.get(pk="later"), "copy")
    assert "elves" not in json.dumps(json.loads(exported)["schemes"])
    assert load_test_pack(exported.encode()).schemes["head-hunt"].decks == ()


def test_map_is_to_scale_with_dimension_labels(catalogue):
    drawing = draw_quest_map(catalogue.quests["clue-trail"])
    assert [label.x for label in drawing.labels if label.text == "Clue"] == [60, 140, 220, 300]
    horizontal_labels = [label.text for label in drawing.labels if label.y > 360]
    vertical_labels = [label.text for label in drawing.labels if label.x < 0]
    assert (horizontal_labels, vertical_labels) == (
        ['6"', '8"', '8"', '8"', '6"'],
        ['8"', '10"', '10"', '8"'],
    )


@pytest.mark.parametrize(
    ("quest_id", "expected_text"),
    [
        ("magic-stones", "End of rounds 2 and 4, up to 3 times a round"),
        ("awaiting-reinforcements", "End of rounds 2–5, once a round"),
        ("open-hostilities", "As it happens, each time"),
    ],
)
def test_objective_timing_text(catalogue, quest_id, expected_text):
    assert format_objective_timing(catalogue.quests[quest_id].objectives[0]) == expected_text
