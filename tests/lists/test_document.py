import json

import pytest

from builder.catalogue.cache import get_catalogue
from builder.lists.exceptions import ParseError
from builder.lists.formats.document import read_document, write_document
from tests.support.parties import SOGA, make_party

pytestmark = pytest.mark.django_db


def parse_document_with(**fields):
    return read_document(json.dumps({"faction": SOGA, "models": []} | fields), get_catalogue)


def test_defaults():
    assert parse_document_with() == make_party(SOGA)
    assert parse_document_with(kind="roster").size == 125
    assert parse_document_with(faction=None, play="guildsworn") == make_party(None)


def test_unknown_ids_and_x_keys_are_kept():
    models = [{"profile": "dragon", "upgrades": [{"upgrade": "hat", "x-a": [1]}], "x-b": None}]
    serialized = write_document(
        parse_document_with(models=models, faction="elves", **{"x-c": {"d": 1.5}})
    )
    assert (serialized["models"], serialized["faction"], serialized["x-c"]) == (
        models,
        "elves",
        {"d": 1.5},
    )


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        (
            {"models": [{"profile": "a", "leadr": True}]},
            "models[0].leadr: no such key. Did you mean “leader”?",
        ),
        ({"models": [{"profil": "a"}]}, "models[0].profil: no such key. Did you mean “profile”?"),
        ({"models": [{"profile": "a", "leader": 1}]}, "models[0].leader: must be true or false"),
        ({"pool": [{}]}, "pool[0].upgrade: is missing"),
        ({"pool": ["pouch"]}, "pool[0]: must be an object"),
        ({"size": "85"}, "size: must be a whole number"),
        ({"size": True}, "size: must be a whole number"),
        ({"size": 0}, "size: must be greater than 0"),
        ({"play": "duel"}, "play: must be 'rivalry' or 'guildsworn'"),
        ({"faction": None}, "faction: is missing"),
        ({"version": 2, "models": 5}, "version: 2 is newer"),
        ({"format": "eldfall-pack"}, "format: must be 'eldfall-party'"),
        ({"edition": "club-2027"}, "“club-2027” is not installed here. Its pack"),
        ({"name": "n" * 201}, "name: has 201 characters; the limit is 200"),
        ({"notes": "n" * 5001}, "the limit is 5,000"),
        ({"models": [{"profile": "a"}] * 101}, "models: has 101 entries; the limit is 100"),
        (
            {"models": [{"profile": "a", "upgrades": [{"upgrade": "b"}] * 67}] * 3},
            "has 201 upgrades",
        ),
        ({"x-a": float("nan")}, "x-a: holds a number"),
        ({"name": "\ud800"}, "not valid JSON"),
        ({"x-a": "a" * 2**20}, "limit of 1 MB"),
    ],
)
def test_error_names_path_and_cause(fields, expected_message):
    with pytest.raises(ParseError) as error_info:
        parse_document_with(**fields)
    assert expected_message in str(error_info.value)


@pytest.mark.parametrize("text", ["[]", "null", "5", '"a"'])
def test_a_document_is_an_object(text):
    with pytest.raises(ParseError, match="The document: must be an object"):
        read_document(text, get_catalogue)


def test_a_document_from_a_chat(parse_input):
    text = f'```json\n// mine\n{{"faction": "{SOGA}", "models": []}}\n```'
    assert parse_input(text).party == make_party(SOGA)
