"""Importing an account export on the check page."""

import json
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from builder.check import party_import
from builder.lists.formats.document import write_document
from builder.parties.models import FinishedGame, SavedParty
from builder.parties.services.parties import save_party
from tests.support.parties import HELIAN, make_leader, make_party
from tests.support.tournament import make_logged_in_client
from tests.support.transactions import count_rows_by_transaction

pytestmark = pytest.mark.django_db
FIRST = make_party(HELIAN, make_leader("flameshaper", "pouch"), name="Früh")
SECOND = make_party(HELIAN, "anari", size=60)


def make_exported_party(second, document, deleted=None):
    """Return an exported party in the format of release 1.0.0."""
    timestamp = f"2026-09-01T10:00:{second:02}.123Z"
    fields = {"created": timestamp, "updated": timestamp, "deleted": deleted and timestamp}
    return fields | {"shared": False, "party": document}


def make_account_export(*parties):
    data = {"format": "eldfall-account", "version": 1, "account": {}, "parties": parties}
    return json.dumps(data, indent=2).encode()


EXPORT = make_account_export(
    *(
        make_exported_party(index, write_document(source_party))
        for index, source_party in enumerate((FIRST, SECOND, SECOND))
    ),
    make_exported_party(9, write_document(replace(FIRST, name="Binned")), deleted=True),
)


def upload_export(client, data):
    return client.post("/check", {"file": SimpleUploadedFile("a.json", data)}, follow=True)


def list_active_parties():
    return [
        saved_party.party for saved_party in SavedParty.objects.filter(deleted=None).order_by("pk")
    ]


def test_guest_import_is_idempotent(client):
    assert "Restored 3 parties." in upload_export(client, EXPORT).text
    assert "3 parties were here already." in upload_export(client, EXPORT).text
    assert list_active_parties() == [FIRST, SECOND, SECOND]
    assert SavedParty.objects.exclude(deleted=None).get().party.name == "Binned"


def test_reimport_keeps_edited_party_and_restores_deleted_party(client):
    upload_export(client, EXPORT)
    first, second, *_ = SavedParty.objects.order_by("pk")
    save_party(first, replace(FIRST, size=50), first.revision)
    client.post(f"/parties/{second.key}/delete")
    assert "Restored 1 party." in upload_export(client, EXPORT).text
    assert list_active_parties() == [replace(FIRST, size=50), SECOND, SECOND]


def test_current_export_format_is_imported(django_user_model):
    user = make_logged_in_client("player")
    upload_export(user, EXPORT)
    current_export = user.get("/account/export").content
    assert "3 parties were here already." in upload_export(user, current_export).text
    upload_export(Client(), current_export.decode().encode("utf-16"))
    assert list_active_parties() == [FIRST, SECOND, SECOND] * 2


def test_invalid_party_does_not_block_other_parties(client):
    invalid_document = write_document(replace(FIRST, edition="club"))
    page = upload_export(
        client,
        make_account_export(
            make_exported_party(1, invalid_document), make_exported_party(2, write_document(SECOND))
        ),
    )
    assert "“Früh” could not be restored." in page.text
    assert list_active_parties() == [SECOND]


@pytest.mark.parametrize(
    ("data", "cause"),
    [(EXPORT[:-40], "cannot be read"), (make_account_export(), "holds no parties")],
)
def test_a_damaged_export_restores_nothing(client, data, cause):
    page = upload_export(client, data)
    assert (page.status_code, cause in page.text, list_active_parties()) == (400, True, [])


def make_export_with_games(party_count, games_per_party):
    game = {"revision": 1, "finished": "2026-03-01T12:00:00Z", "vp": 1, "vp_against": 0}
    games = [game | {"key": f"{number:x}"} for number in range(games_per_party)]
    exported_party = make_exported_party(1, write_document(SECOND)) | {"games": games}
    return make_account_export(*[exported_party] * party_count)


@pytest.mark.django_db(transaction=True)
def test_no_transaction_grows_with_the_export(client):
    with count_rows_by_transaction() as row_counts:
        upload_export(client, make_export_with_games(party_count=45, games_per_party=3))
    assert (SavedParty.objects.count(), FinishedGame.objects.count()) == (45, 135)
    assert max(row_counts) <= 40


def test_import_that_is_repeated_during_the_first_stores_everything_once(client, monkeypatch):
    export = make_export_with_games(party_count=25, games_per_party=2)
    upload_export(client, make_export_with_games(party_count=1, games_per_party=0))
    iterate_with_pauses = party_import.iterate_with_pauses

    def repeat_import_after_first_item(items):
        monkeypatch.setattr(party_import, "iterate_with_pauses", iterate_with_pauses)
        first_item, *other_items = items
        yield first_item
        upload_export(client, export)
        yield from other_items

    monkeypatch.setattr(party_import, "iterate_with_pauses", repeat_import_after_first_item)
    upload_export(client, export)
    assert (SavedParty.objects.count(), FinishedGame.objects.count()) == (25, 50)


def test_import_stops_at_the_quotas_of_parties_and_games(client, monkeypatch):
    monkeypatch.setattr("builder.parties.quotas.MAX_OWNER_PARTIES", 12)
    monkeypatch.setattr("builder.parties.quotas.MAX_OWNER_GAMES", 58)
    page = upload_export(client, make_export_with_games(party_count=13, games_per_party=5))
    assert (SavedParty.objects.count(), FinishedGame.objects.count()) == (12, 58)
    assert "“Party 13” could not be" in page.text and "games of “Party 12”" in page.text
