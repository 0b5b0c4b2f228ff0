import json

import pytest
from django.test import Client

from builder.accounts.models import Owner
from tests.support.markup import flatten_html

pytestmark = pytest.mark.django_db


def test_get_creates_no_owner(client):
    page = client.get("/collection").text
    assert page.count('type="number"') == 57  # 56 models and a mount
    assert not Owner.objects.exists()


def test_post_changes_only_edited_counts(client):
    client.post("/collection", {"own.flameshaper": 3, "own.seigen": 1, "keep": ["0", "1"]})
    client.post(
        "/collection",
        {"own.seigen": 0, "own.lupus-rex": 2, "own.flameshaper": 0, "was.own.flameshaper": 0},
    )
    owner = Owner.objects.get()
    assert (owner.collection, owner.keep_to_collection) == (
        {"flameshaper": 3, "lupus-rex": 2},
        True,
    )
    assert "5 miniatures" in client.get("/collection").text
    assert "0 miniatures" in Client().get("/collection").text


def test_a_user_has_a_collection_too(client, django_user_model):
    client.force_login(
        django_user_model.objects.create(username="player"),
        "django.contrib.auth.backends.ModelBackend",
    )
    assert client.post("/collection", {"own.seigen": 1}).status_code == 302
    assert "1 miniature<" in client.get("/collection").text


@pytest.mark.parametrize("invalid_count", ["-1", "100", "two", "1.5", "\0"])
def test_invalid_count_saves_nothing_and_redisplays_input(client, invalid_count):
    response = client.post("/collection", {"own.flameshaper": 3, "own.seigen": invalid_count})
    assert response.status_code == 400
    assert "from 0 to 99" in response.text
    assert 'name="own.flameshaper" value="3"' in flatten_html(response)
    assert not Owner.objects.exists()


def test_an_unknown_edition_is_not_found(client):
    assert client.get("/collection?edition=none").status_code == 404


def send_changes(client, *changes):
    return client.post("/collection", {"changes": json.dumps(changes)})


def test_increments_from_two_devices_add_up_and_retry_is_applied_once(client):
    first, second = ({"id": id_, "profile": "seigen", "by": "1"} for id_ in "ab")
    send_changes(client, first)
    assert send_changes(client, second, first).json()["owned"] == {"seigen": 2}


def test_invalid_change_is_rejected_and_others_are_applied(client):
    response = send_changes(
        client,
        {"id": "a", "profile": "nobody", "by": "1"},
        {"id": "b", "profile": "seigen", "to": "100"},
        {"id": "c", "profile": "seigen", "by": "-1"},
        {"id": "d", "profile": "anari", "to": "2"},
    ).json()
    assert [id_ for id_, outcome in response["outcomes"].items() if "refusal" in outcome] == [
        "a",
        "b",
    ]
    assert response["owned"] == {"anari": 2}


def test_user_change_is_not_applied_to_guest_or_other_user(client, django_user_model):
    change = {"id": "a", "profile": "seigen", "by": "1", "user": "999"}
    assert send_changes(client, change).status_code == 403
    other = django_user_model.objects.create(username="other")
    client.force_login(other, "django.contrib.auth.backends.ModelBackend")
    assert send_changes(client, change).json()["owned"] == {}
