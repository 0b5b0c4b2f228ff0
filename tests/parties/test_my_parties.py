import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from builder.accounts.guests import GUEST_COOKIE_NAME
from builder.accounts.models import Owner
from builder.parties.models import SavedParty
from tests.support.parties import HELIAN, make_leader, make_party
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db


def test_starting_party_creates_guest_and_opens_editor(client):
    assert "Empire of Soga" in client.get("/").text
    assert not Owner.objects.exists()
    response = client.post("/parties/new", {"faction": HELIAN}, follow=True)
    assert response.context["party"] == make_party(HELIAN)
    assert client.cookies[GUEST_COOKIE_NAME]["max-age"] > 365 * 24 * 3600


@pytest.mark.parametrize(("starter", "total"), [(0, 56), (1, 57), (2, 57), (3, 59)])
def test_each_starter_opens_legal(client, starter, total):
    verdict = client.post("/parties/new", {"starter": starter}, follow=True).context["verdict"]
    assert (verdict.legal, verdict.points.total, verdict.points.size) == (True, total, 60)


@pytest.mark.parametrize("fields", [{}, {"faction": "elves"}, {"faction": HELIAN, "edition": "x"}])
def test_invalid_start_request_shows_error_and_saves_nothing(client, fields):
    page = client.post("/parties/new", fields, follow=True)
    assert "notice error" in page.text
    assert not SavedParty.objects.exists()


def test_rename_copy_delete_and_undo(client):
    saved_party = save_party_for(client, make_party(HELIAN, make_leader("flameshaper")))
    client.post(f"/parties/{saved_party.key}/rename", {"name": "Embers"})
    client.post(f"/parties/{saved_party.key}/copy")
    assert [row.saved_party.title for row in client.get("/parties").context["page"]] == [
        "Embers (2)",
        "Embers",
    ]
    page = client.post(f"/parties/{saved_party.key}/delete", follow=True)
    assert "“Embers” was deleted" in page.text
    assert client.get(saved_party.get_absolute_url()).status_code == 404
    client.post(f"/parties/{saved_party.key}/restore")
    assert client.get(saved_party.get_absolute_url()).context["party"].models == (
        make_leader("flameshaper"),
    )


def test_rejected_name_is_redisplayed(client):
    saved_party = save_party_for(client, make_party(HELIAN))
    response = client.post(f"/parties/{saved_party.key}/rename", {"name": "n" * 201})
    assert response.status_code == 400
    assert "n" * 201 in response.text


def test_rejected_rename_keeps_list_page_number(client, monkeypatch):
    monkeypatch.setattr("builder.parties.views.parties.PARTIES_PER_PAGE", 1)
    older, _ = (save_party_for(client, make_party(HELIAN)) for _ in "12")
    action = f"/parties/{older.key}/rename?page=2"
    assert f'action="{action}"' in client.get("/parties?page=2").text
    page = client.post(action, {"name": "n" * 201}).text
    assert "n" * 201 in page
    assert 'href="/parties?page=1"' in page


@pytest.mark.parametrize("has_parties", [False, True])
def test_nobody_else_can_read_or_change_a_party(client, has_parties):
    owned_party = make_party(HELIAN, make_leader("flameshaper"), name="Secret plan")
    saved_party, other_client = save_party_for(client, owned_party), Client()
    if has_parties:
        save_party_for(other_client, make_party(HELIAN))
    assert "Secret plan" not in other_client.get("/parties").text + other_client.get("/").text
    for page in ("", "/share", "/print", "/export", "/play", "/odds", "/advice", "/move"):
        assert other_client.get(f"/parties/{saved_party.key}{page}").status_code == 404
    for route in ("change", "rename", "copy", "share", "delete"):
        other_client.post(
            f"/parties/{saved_party.key}/{route}", {"action": "add anari", "revision": 1}
        )
    after = SavedParty.objects.get(key=saved_party.key)
    assert (after.party, after.deleted, after.share_token) == (owned_party, None, None)
    assert SavedParty.objects.count() == 1 + has_parties


def test_the_list_makes_the_same_queries_for_fifty_parties_as_for_five(client):
    counts = []
    for added_count in (5, 45):
        for _ in range(added_count):
            save_party_for(client, make_party(HELIAN, make_leader("flameshaper")))
        with CaptureQueriesContext(connection) as queries:
            client.get("/parties")
        counts.append(len(queries))
    assert counts[0] == counts[1]
