import pytest
from django.test import Client

from builder.accounts.models import Owner, User
from builder.events.models import Entry, Event
from builder.parties.models import SavedParty, Step
from tests.support.accounts import PASSWORD, is_logged_in, log_in
from tests.support.database_rows import FIXED_TIME, create_organiser_event
from tests.support.parties import SOGA, make_party
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db


def test_export_contains_only_the_users_data(client, player):
    client.force_login(player)
    save_party_for(client, make_party(SOGA, name="Mine"))
    Owner.objects.update(collection={"a": 2})
    save_party_for(Client(), make_party(SOGA, name="Theirs"))
    create_organiser_event(player)
    response = client.get("/account/export")
    data = response.json()
    assert [exported_party["party"]["name"] for exported_party in data["parties"]] == ["Mine"]
    assert (data["account"]["email"], data["collection"]) == ("player1@example.org", {"a": 2})
    assert [event["name"] for event in data["events"]] == ["Spring Cup"]
    assert player.password not in response.text


@pytest.mark.parametrize("page", ["", "/export", "/delete", "/password", "/email"])
def test_a_guest_is_sent_to_log_in(client, page):
    assert client.get(f"/account{page}").url == f"/account/login?next=/account{page}"


def test_account_deletion_requires_password_and_deletes_owned_rows(client, player):
    client.force_login(player)
    save_party_for(client, make_party(SOGA))
    client.post("/account/delete", {"password": "wrong"})
    assert is_logged_in(client)
    assert "Clear-Site-Data" in client.post("/account/delete", {"password": PASSWORD})
    assert [model.objects.count() for model in (User, Owner, SavedParty, Step)] == [0, 0, 0, 0]


@pytest.mark.parametrize("by_guest", [False, True])
def test_deleting_my_account_keeps_other_peoples_entries(client, player, by_guest):
    owner = save_party_for(Client(), make_party(SOGA)).owner if by_guest else None
    Entry.objects.create(
        event=create_organiser_event(player), player="Player 2", owner=owner, created=FIXED_TIME
    )
    log_in(client)
    client.post("/account/delete", {"password": PASSWORD})
    assert not User.objects.exists()
    assert Entry.objects.get().player == "Player 2"


def test_account_deletion_deletes_events_without_other_participants(client, player):
    other = User.objects.create_user("Player2")
    create_organiser_event(player, "Alone")
    create_organiser_event(player, "Judged").judges.add(other)
    guest = save_party_for(client, make_party(SOGA)).owner
    other_event = create_organiser_event(other, "Theirs")
    entry = Entry.objects.create(event=other_event, player="P", owner=guest, created=FIXED_TIME)
    log_in(client, adopt=f"yes {entry.key}")
    assert Entry.objects.get().owner.user == player
    page = client.get("/account/delete").context
    assert (page["events"], [event.name for event in page["deleted_events"]]) == ([], ["Alone"])
    client.post("/account/delete", {"password": PASSWORD})
    assert sorted(Event.objects.values_list("name", flat=True)) == ["Judged", "Theirs"]
    assert Entry.objects.get().owner is None
