import gc
import os
import shutil
from unittest.mock import patch

import pytest
from django.db import connection
from hypothesis import HealthCheck, settings

from builder.catalogue import cache
from builder.catalogue.fixtures import load_official_editions
from builder.parties.links import parse_any_list
from tests.support import official
from tests.support.accounts import PASSWORD
from tests.support.template_variables import capture_undefined_variables

pytest_plugins = ["tests.support.database_fixtures", "tests.support.frame_stack"]

# Playwright keeps an event loop running in the test thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
# Tests start many processes, and each would compile the whole project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_keepdb, django_db_modify_db_settings, request):
    """On SQLite, start from a copy of the template, as `--reuse-db` does from an earlier file."""
    if connection.vendor != "sqlite":
        return django_db_keepdb
    template_path = request.getfixturevalue("sqlite_template")
    shutil.copy(template_path, connection.settings_dict["TEST"]["NAME"])
    return True


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock():
        load_official_editions()
        official.capture_official_rows()
    # `restore_official_rows` reinserts the content types and permissions faster than this signal.
    with patch("django.core.management.commands.flush.emit_post_migrate_signal"):
        yield


@pytest.fixture
def catalogue(db):
    return cache.get_catalogue("2026-08")


@pytest.fixture(autouse=True)
def _official_editions(request):
    """Restore the official editions before a test, and forget which were installed after it.

    A transactional test flushes the database.
    """
    if not needs_database(request.node):
        yield
        return
    request.getfixturevalue("django_db_setup")
    # Restore before the test's transaction begins, so that the rows survive its rollback.
    with request.getfixturevalue("django_db_blocker").unblock():
        official.restore_official_rows()
    yield
    cache.reset_installed_editions()


def needs_database(test):
    fixtures = {"db", "transactional_db", "live_server"} & set(test.fixturenames)
    return bool(fixtures or test.get_closest_marker("django_db"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for test in items:
        if {"browser", "webkit"} & set(test.fixturenames):
            test.add_marker(pytest.mark.browser)
        elif needs_database(test) or {"database", "postgresql"} & set(test.fixturenames):
            test.add_marker(pytest.mark.database)


def pytest_collection_finish():
    # Everything imported so far lives for the whole run, so the garbage collector can skip it.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def player(db, django_user_model):
    return django_user_model.objects.create_user("Player1", "player1@example.org", PASSWORD)


@pytest.fixture
def parse_input(db):
    return lambda source, **options: parse_any_list(
        source.encode() if isinstance(source, str) else source, **options
    )


@pytest.fixture
def empty_cache(settings, tmp_path_factory):
    settings.DATA_DIR = tmp_path_factory.mktemp("data")


@pytest.fixture
def rate_limit_clock(settings, monkeypatch):
    """Enable the rate limits, with the time fixed at 100 seconds into a period."""
    settings.RATE_FACTOR, settings.SECRET_KEY = 1, "fixed, so that the same askers share a row"
    now = {"seconds": 600_100}
    monkeypatch.setattr("builder.guards.ratelimit.time", lambda: now["seconds"])
    monkeypatch.setattr("builder.guards.storage.usage_by_slot", {})
    return now


@pytest.fixture(scope="session", autouse=True)
def undefined_variable_collector():
    with capture_undefined_variables() as collector:
        yield collector


@pytest.fixture(autouse=True)
def _fail_on_undefined_variables(undefined_variable_collector):
    yield
    if messages := undefined_variable_collector.pop_messages():
        hint = "Pass each variable, or declare it in its template: {# Optional: name #}"
        pytest.fail("\n".join([*messages, hint]), pytrace=False)
