"""Loading the official editions from their fixtures."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from pydantic import ValidationError

from builder.catalogue import cache
from builder.catalogue.fixtures import load_official_editions
from builder.catalogue.models import Edition, Profile
from builder.catalogue.packs.exporter import write_pack
from builder.catalogue.packs.importer import read_pack
from builder.catalogue.selectors import list_newer_editions
from tests.support.packs import load_test_pack, make_pack
from tests.support.servers import MANAGE, make_environment


@pytest.fixture
def edition_directory(db, settings, tmp_path):
    settings.EDITIONS_DIR = shutil.copytree(settings.EDITIONS_DIR, tmp_path / "fixtures")
    yield settings.EDITIONS_DIR / "2026-08"
    cache.clear_catalogue_cache()


def replace_in_file(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_every_official_edition_passes_pack_validation(db):
    for edition in Edition.objects.filter(official=True):
        assert read_pack(write_pack(edition, "copy").encode()).content.records["profiles"]


def test_edition_is_loaded_only_if_missing(edition_directory, django_assert_num_queries):
    Edition.objects.all().delete()
    load_official_editions()
    assert Profile.objects.count() == 63
    with django_assert_num_queries(1):
        load_official_editions()


def test_changed_fixtures_replace_only_the_official_records(edition_directory):
    load_test_pack(make_pack())
    replace_in_file(
        edition_directory / "oni-clans.json", '"slug": "oni-pariah"', '"slug": "oni-outcast"'
    )
    load_official_editions()
    official, club = cache.get_catalogue().profiles, cache.get_catalogue("club").profiles
    assert (official.keys() - club.keys(), club.keys() - official.keys()) == (
        {"oni-outcast"},
        {"oni-pariah"},
    )


def test_invalid_fixtures_change_nothing(edition_directory):
    replace_in_file(
        edition_directory / "oni-clans.json", '"type": "unlock"', '"type": "unheard-of"'
    )
    with pytest.raises(ValidationError):
        load_official_editions()
    assert Profile.objects.get(slug="chiyohime").effects[0]["type"] == "unlock"


def test_a_new_official_edition_becomes_the_default(edition_directory):
    load_test_pack(make_pack())
    for path in shutil.copytree(
        edition_directory, edition_directory.with_name("2099-01")
    ).iterdir():
        replace_in_file(path, '"2026-08"', '"2099-01"')
    load_official_editions()
    assert cache.get_catalogue().edition.id == "2099-01"
    assert {row.id for row in cache.list_published_editions()} == {"2026-08", "2099-01", "club"}
    assert "2099-01" in [row.id for row in list_newer_editions("2026-08")]


@pytest.mark.slow
def test_two_processes_can_start_concurrently_on_an_empty_directory(tmp_path):
    command = [*MANAGE, "packs", "list"]
    processes = [
        subprocess.Popen(command, env=make_environment(tmp_path), stdout=subprocess.PIPE)
        for _ in "ab"
    ]
    assert all(b"2026-08" in process.communicate()[0] for process in processes)
    assert [process.returncode for process in processes] == [0, 0]
    with closing(sqlite3.connect(tmp_path / "eldfall.sqlite3")) as database:
        assert database.execute("SELECT count(*) FROM catalogue_profile").fetchone() == (63,)
