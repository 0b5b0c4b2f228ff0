"""An edition with none of Eldfall's stats, no Leader, no items and no cap."""

from django.utils import timezone

from builder.catalogue.registry import parse_content
from builder.catalogue.repository import store_edition

CONTENT = {
    "edition": {
        "id": "barges",
        "name": "Barges",
        "stats": ["Oars", "Hull"],
        "leader": False,
        "points_name": "coins",
    },
    "factions": [{"id": "river", "name": "River <Folk>"}],
    "profiles": [
        {"id": "punt", "name": "Pünt", "factions": ["river"], "cost": 3, "stats": {"Oars": "2d6"}},
        {"id": "raft", "name": "Raft", "cost": 1, "stats": {"Oars": 1, "Hull": 4}},
    ],
}


def install_other_game():
    store_edition(parse_content(CONTENT), published=timezone.now())
