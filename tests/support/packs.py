"""Build and install packs in tests."""

import json

import pytest

from builder.catalogue.cache import get_catalogue
from builder.catalogue.fixtures import list_example_packs
from builder.catalogue.packs.importer import add_pack, read_pack
from builder.catalogue.validators.base import InvalidContentError


def make_pack(edition="club", extends="2026-08", **fields):
    header = {"format": "eldfall-pack", "version": 1, "edition": edition, "extends": extends}
    return json.dumps(header | {"name": f"Rules of {edition}"} | fields).encode()


def load_test_pack(data):
    return get_catalogue(add_pack(read_pack(data)).id)


def load_example_pack(name):
    return load_test_pack(list_example_packs()[name].read_bytes())


def find_record(export, kind, record_id):
    return next(record for record in export[kind] if record["id"] == record_id)


def get_pack_errors(data):
    """Return the validation messages for the pack `data`, by location."""
    with pytest.raises(InvalidContentError) as exc_info:
        read_pack(data)
    return {error.location: error.message for error in exc_info.value.errors}
