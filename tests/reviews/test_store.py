import json
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db import connection
from django.utils import timezone

from builder.guards.ratelimit import RECORD_STORAGE
from builder.hosting.tasks import purge_expired_data
from builder.reviews import services
from builder.reviews.models import StoredReview
from tests.support.storage_limits import exhaust_limit
from tests.support.tournament import make_logged_in_client


def test_oldest_reviews_are_purged_but_login_sessions_are_not(client, db, monkeypatch):
    monkeypatch.setattr(services, "MAX_STORED_REVIEWS", 2)
    make_logged_in_client("judge")
    pages = [client.post("/check", {"text": "Flameshaper"}).url for _ in range(3)]
    assert [client.get(page).status_code for page in pages] == [404, 200, 200]
    assert (Session.objects.count(), StoredReview.objects.count()) == (1, 2)


def test_get_requests_create_no_session(client, db):
    assert client.get("/check").status_code == 200
    assert client.get("/check/nosuchstep").status_code == 404
    assert not Session.objects.exists()


def test_only_expired_reviews_are_purged(client, db):
    client.post("/check", {"text": "Flameshaper"})
    StoredReview.objects.update(expire_date=timezone.now() - timedelta(seconds=1))
    path = client.post("/check", {"text": "Nightshade"}).url
    purge_expired_data()
    assert [f"/check/{row.key}" for row in StoredReview.objects.all()] == [path]


@pytest.mark.usefixtures("rate_limit_clock")
def test_list_is_checked_but_not_stored_past_the_network_storage_limit(client, db):
    exhaust_limit(RECORD_STORAGE)
    page = client.post("/check", {"text": "Flameshaper"})
    assert [model.profile for model in page.context["party"].models] == ["flameshaper"]
    assert not StoredReview.objects.exists()


class _Step(SessionStore):
    """The session class of release 1.1.0, whose name salts the signature of its rows."""


def test_migration_moves_reviews_out_of_the_sessions_table(client, db):
    make_logged_in_client("judge")
    client.post("/check", {"text": "Flameshaper"})
    session_data = _Step().encode({"review": json.loads(StoredReview.objects.get().payload_json)})
    now, hour = timezone.now(), timedelta(hours=1)
    Session.objects.create(pk="step0000new", session_data=session_data, expire_date=now + hour)
    Session.objects.create(pk="step0000old", session_data=session_data, expire_date=now - hour)
    Session.objects.create(pk="step0000bad", session_data="unsigned", expire_date=now + hour)
    migration = import_module("builder.reviews.migrations.0002_move_from_sessions")
    migration.move_checked_lists(apps, connection.schema_editor())
    pages = [client.get(f"/check/step0000{suffix}") for suffix in ("new", "old", "bad")]
    assert [page.status_code for page in pages] == [200, 404, 404]
    assert Session.objects.count() == 1
