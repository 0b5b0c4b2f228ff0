"""Databases for subprocesses. Each is a copy of a template, because migrating one takes seconds."""

import os
import shutil
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from filelock import FileLock

from tests.support.servers import create_temporary_postgresql, run_eldfall

SQLITE_FILE_NAME = "eldfall.sqlite3"


def initialize_database(data_dir, **variables):
    """Migrate the database and load the official editions, as any command does on first use."""
    process = run_eldfall(data_dir, "packs", "list", **variables)
    assert process.returncode == 0, process.stderr


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    """The path of an initialized SQLite file, which all pytest-xdist workers share."""
    run_directory = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        run_directory = run_directory.parent
    template_path = run_directory / "template.sqlite3"
    with FileLock(run_directory / "template.lock"):
        if not template_path.exists():
            directory = tmp_path_factory.mktemp("template")
            initialize_database(directory)
            # A file copy would omit the rows that are still in the write-ahead log.
            with (
                closing(sqlite3.connect(directory / SQLITE_FILE_NAME)) as source,
                closing(sqlite3.connect(template_path)) as target,
            ):
                source.backup(target)
    return template_path


@pytest.fixture(scope="session")
def make_data_dir(sqlite_template, tmp_path_factory):
    """A function that returns a new data directory with an initialized SQLite database."""

    def copy_template():
        directory = tmp_path_factory.mktemp("site")
        shutil.copy(sqlite_template, directory / SQLITE_FILE_NAME)
        return directory

    return copy_template


@pytest.fixture
def data_dir(make_data_dir):
    """A data directory with an initialized SQLite database. Tests of first use take `tmp_path`."""
    return make_data_dir()


@pytest.fixture(scope="session")
def postgresql_template(tmp_path_factory):
    """The name of an initialized PostgreSQL database."""
    if not os.environ.get("DATABASE_URL"):
        pytest.skip("needs DATABASE_URL")
    with create_temporary_postgresql() as url:
        initialize_database(tmp_path_factory.mktemp("template"), DATABASE_URL=url)
        yield urlsplit(url).path.removeprefix("/")


@pytest.fixture
def postgresql(postgresql_template):
    """The URL of a new, initialized PostgreSQL database."""
    with create_temporary_postgresql(postgresql_template) as url:
        yield url


@pytest.fixture
def database(request):
    """Environment variables that give a server its own database, of the suite's backend.

    Use it with `data_dir`, which holds the database if the backend is SQLite.
    """
    if not os.environ.get("DATABASE_URL"):
        return {}
    return {"DATABASE_URL": request.getfixturevalue("postgresql")}
