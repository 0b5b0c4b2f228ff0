import json
from dataclasses import replace

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import F
from django.http import HttpResponse
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from builder.accounts.models import Owner
from builder.events.models import Entry
from builder.events.services.submissions import submit_version
from builder.guards import ratelimit, storage
from builder.guards.models import Tally
from builder.guards.ratelimit import (
    LARGE_RECORD_STORAGE,
    PHOTO_STORAGE,
    RECORD_STORAGE,
    RESERVE_STORAGE,
)
from builder.lists.formats.code import build_code_path
from builder.parties.models import Receipt, SavedParty
from builder.photos.models import Photo
from tests.support.accounts import PASSWORD
from tests.support.photos import upload_test_photo
from tests.support.saved_parties import save_party_for
from tests.support.storage_limits import exhaust_limit
from tests.support.tournament import STARTER, enter_player, make_event, make_submission_data

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("rate_limit_clock")]

LARGE_PARTY = replace(STARTER, extra=(("x-pad", "a" * 240_000),))
GAME = {"key": "a1", "revision": 1, "finished": "2026-03-01T12:00:00Z", "vp": 1, "vp_against": 0}


def copy_as_new_guest(party, **headers):
    return Client().post(f"{build_code_path(party)}/copy", **headers)


def charge_large_record(request):
    storage.charge_storage(100_000)


def rename_in_editor(client, saved_party, name):
    changes = json.dumps([{"id": name, "action": "settings", "name": name}])
    response = client.post(
        f"/parties/{saved_party.key}/change", {"changes": changes}, headers={"X-Builder": "1"}
    )
    return response.json()["outcomes"][name]


def test_new_guests_share_the_limit_of_their_network_until_the_next_day(rate_limit_clock):
    exhaust_limit(LARGE_RECORD_STORAGE, kilobytes_left=1000)
    # A copy stores its 240,000 bytes twice, so two fit.
    responses = [copy_as_new_guest(LARGE_PARTY) for _ in range(3)]
    assert [response.status_code for response in responses] == [302, 302, 429]
    assert (SavedParty.objects.count(), Owner.objects.count()) == (2, 2)
    seconds_left = 7 * 86_400 - 600_100
    assert responses[2]["Retry-After"] == str(seconds_left) and "2 hours" in responses[2].text
    assert copy_as_new_guest(LARGE_PARTY, REMOTE_ADDR="192.0.2.9").status_code == 302
    assert copy_as_new_guest(STARTER).status_code == 302
    rate_limit_clock["seconds"] += seconds_left
    assert copy_as_new_guest(LARGE_PARTY).status_code == 302


def test_usage_of_other_processes_counts_and_rate_factor_scales_the_limit(settings):
    copy_as_new_guest(LARGE_PARTY)
    Tally.objects.exclude(hits=0).update(hits=F("hits") + LARGE_RECORD_STORAGE.max_count)
    assert copy_as_new_guest(LARGE_PARTY).status_code == 429
    settings.RATE_FACTOR = 2
    assert copy_as_new_guest(LARGE_PARTY).status_code == 302


def test_large_roster_is_charged_once_although_its_first_attempt_is_rolled_back(rf):
    entry = enter_player(make_event(kind="roster"), party=LARGE_PARTY)
    submit_version(entry, 1, LARGE_PARTY, timezone.now(), "pick")

    def replace_roster(request):
        submit_version(entry, 0, replace(LARGE_PARTY, name="Second"), timezone.now(), "replace")
        return HttpResponse()

    # The roster's 240,000 bytes fit once. The round's party is validated again, and is unchanged.
    exhaust_limit(LARGE_RECORD_STORAGE, kilobytes_left=300)
    storage.storage_middleware(replace_roster)(rf.post("/"))
    assert entry.versions.count() == 3
    with pytest.raises(storage.StorageLimitExceededError):
        storage.storage_middleware(charge_large_record)(rf.post("/"))


def test_ordinary_tap_queries_no_counter(client):
    saved_party = save_party_for(client, STARTER)
    with CaptureQueriesContext(connection) as queries:
        assert rename_in_editor(client, saved_party, "A") == {"changed": True}
    assert not [query for query in queries if Tally._meta.db_table in query["sql"]]


def test_small_writes_are_added_to_the_shared_counter(client, monkeypatch):
    monkeypatch.setattr(storage, "FLUSH_BYTES", 5000)
    saved_party = save_party_for(client, STARTER)
    for name in "ABCDEFGH":
        rename_in_editor(client, saved_party, name)
    assert ratelimit.read_counter(ratelimit.get_counter_slot(RECORD_STORAGE, "127.0.0.1")) >= 4


def test_known_players_and_submissions_use_the_reserve_but_new_guests_do_not(client):
    saved_party, event = save_party_for(client, STARTER), make_event()
    exhaust_limit(RECORD_STORAGE)
    assert copy_as_new_guest(STARTER).status_code == 429
    assert rename_in_editor(client, saved_party, "A") == {"changed": True}
    assert client.post(f"/parties/{saved_party.key}/copy").status_code == 302
    Client().post(f"/join/{event.invitation}/hand-in", make_submission_data(STARTER, player="Ann"))
    assert Entry.objects.get().get_current_version()


def test_one_owner_cannot_use_up_the_reserve(client):
    other_client = Client()
    other_party = save_party_for(other_client, STARTER)
    saved_party = save_party_for(client, replace(STARTER, extra=(("x-pad", "a" * 30_000),)))
    exhaust_limit(RECORD_STORAGE)
    # A share of 1 MB holds 16 copies of twice 30,000 bytes and their overhead, but not 18.
    statuses = [client.post(f"/parties/{saved_party.key}/copy").status_code for _ in range(18)]
    assert (set(statuses[:16]), statuses[-1]) == ({302}, 429)
    assert rename_in_editor(other_client, other_party, "A") == {"changed": True}


def test_no_row_is_added_once_every_limit_is_exhausted(client):
    saved_party, event = save_party_for(client, STARTER), make_event()
    for limit in (RECORD_STORAGE, RESERVE_STORAGE, PHOTO_STORAGE):
        exhaust_limit(limit)
    row_counts = {model: model.objects.count() for model in apps.get_models()}
    assert "Your network" in rename_in_editor(client, saved_party, "A")["refusal"]
    changes = json.dumps([{"id": "game", "result": json.dumps(GAME)}])
    assert "refusal" in client.post(f"/parties/{saved_party.key}/games", {"changes": changes}).text
    sign_up_fields = {"username": "ann", "password1": PASSWORD, "password2": PASSWORD}
    submission = make_submission_data(STARTER, player="Ann")
    responses = [
        client.post(f"/parties/{saved_party.key}/rename", {"name": "B"}),
        client.post(f"/join/{event.invitation}/hand-in", submission),
        client.post(f"/join/{event.invitation}/sign-up", submission),
        upload_test_photo(client, "nightshade", "red"),
        Client().post("/collection", {"keep": "1"}),
        Client().post("/account/signup", sign_up_fields),
    ]
    assert {response.status_code for response in responses} == {429}
    assert {model: model.objects.count() for model in row_counts} == row_counts
    assert not Receipt.objects.exists() and not Photo.objects.exists()
