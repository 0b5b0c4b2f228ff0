import json
import tracemalloc
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from builder.accounts.services import adopt_guest
from builder.editions.selectors import compute_edition_impact
from builder.events.models import Version
from builder.lists.exceptions import QuotaExceededError
from builder.lists.formats.document import write_compact_json, write_document
from builder.parties import quotas as party_quotas
from builder.parties.constraints import NamedConstraints, serialize_constraints
from builder.parties.models import SavedParty, Step
from builder.parties.services import parties as party_services
from builder.parties.services.history import can_step
from tests.support.saved_parties import save_party_for, undo_last_step
from tests.support.tournament import (
    STARTER,
    enter_player,
    make_event,
    make_logged_in_client,
    reverse_event_url,
    update_event_fields,
)

pytestmark = pytest.mark.django_db
MB = 2**20


def make_padded_party(size, party=STARTER):
    return replace(party, extra=(("x-pad", "a" * size),))


def store_without_quota_check(client, party, **fields):
    """Store `party` as an earlier release, which had no size limit, could have."""
    saved_party, document = save_party_for(client, STARTER), write_compact_json(party)
    saved_party.steps.update(document=document)
    SavedParty.objects.filter(pk=saved_party.pk).update(document=document, **fields)
    return SavedParty.objects.get(pk=saved_party.pk)


def post_party_action(client, saved_party, name, /, **fields):
    return client.post(reverse(f"parties:{name}", args=[saved_party.key]), fields)


def test_an_oversized_party_is_checked_but_not_saved(client):
    page = client.post(
        reverse("check:form"), {"text": write_compact_json(make_padded_party(990_000))}, follow=True
    )
    fields = {"review": page.context["key"], "save": "1"}
    assert "up to 256 KB" in client.post(reverse("check:answer"), fields, follow=True).text
    assert not SavedParty.objects.exists()


def test_a_restore_names_the_party_that_is_too_large_and_keeps_the_rest(client):
    dates = dict.fromkeys(("created", "updated"), "2026-01-01T00:00:00Z")
    parties = [
        dates | {"party": write_document(party)} for party in (make_padded_party(300_000), STARTER)
    ]
    export = json.dumps({"format": "eldfall-account", "version": 1, "parties": parties})
    file = SimpleUploadedFile("account.json", export.encode())
    assert "up to 256 KB" in client.post(reverse("check:form"), {"file": file}, follow=True).text
    assert SavedParty.objects.get().party == STARTER


def test_an_oversized_party_that_is_stored_works_but_is_not_copied(client):
    saved_party = store_without_quota_check(client, make_padded_party(990_000))
    assert client.get(saved_party.get_absolute_url()).status_code == 200
    response = post_party_action(client, saved_party, "copy")
    assert (response.status_code, "up to 256 KB" in response.text) == (413, True)
    for name in "ABCD":
        assert post_party_action(client, saved_party, "rename", name=name).status_code == 302
    assert Step.objects.count() == 2
    post_party_action(client, saved_party, "change", action="undo")
    assert SavedParty.objects.get().party == replace(make_padded_party(990_000), name="C")
    post_party_action(client, saved_party, "delete")
    assert SavedParty.objects.get().deleted


def test_a_history_keeps_as_many_steps_as_fit(client):
    saved_party = save_party_for(client, make_padded_party(100_000))
    for number in range(15):
        party_services.save_party(
            saved_party, replace(saved_party.party, name=str(number)), saved_party.revision
        )
    assert saved_party.steps.count() == 10
    for _ in range(15):
        undo_last_step(saved_party)
    assert saved_party.party.name == "5"


def test_owner_history_quota_clears_least_recently_changed_history(client, monkeypatch):
    monkeypatch.setattr(party_quotas, "MAX_OWNER_HISTORY_BYTES", 90_000)
    parties = [save_party_for(client, make_padded_party(20_000)) for _ in range(3)]
    for saved_party in parties:
        party_services.save_party(
            saved_party, replace(saved_party.party, name="New"), saved_party.revision
        )
    parties = SavedParty.objects.order_by("pk")
    assert [can_step(saved_party, -1) for saved_party in parties] == [
        False,
        True,
        True,
    ]
    assert {saved_party.party.name for saved_party in parties} == {"New"}


@pytest.mark.parametrize(
    ("quota_name", "quota_value"), [("MAX_OWNER_PARTIES", 2), ("MAX_OWNER_BYTES", 50_000)]
)
def test_delete_frees_quota_and_oldest_deleted_party_is_purged(
    client, monkeypatch, quota_name, quota_value
):
    monkeypatch.setattr(party_quotas, quota_name, quota_value)
    first, second = (save_party_for(client, make_padded_party(20_000)) for _ in range(2))
    with pytest.raises(QuotaExceededError):
        save_party_for(client, make_padded_party(20_000))
    post_party_action(client, first, "delete")
    third = save_party_for(client, make_padded_party(20_000))
    post_party_action(client, second, "delete")
    post_party_action(client, third, "delete")
    assert set(SavedParty.objects.all()) == {second, third}


@pytest.mark.parametrize(
    ("quota_name", "quota_value"), [("MAX_OWNER_PARTIES", 1), ("MAX_OWNER_BYTES", 30_000)]
)
def test_deleted_party_is_not_restored_past_the_quota(client, monkeypatch, quota_name, quota_value):
    monkeypatch.setattr(party_quotas, quota_name, quota_value)
    first = save_party_for(client, make_padded_party(20_000))
    post_party_action(client, first, "delete")
    second = save_party_for(client, make_padded_party(20_000))
    assert post_party_action(client, first, "restore").status_code == 413
    assert SavedParty.objects.get(deleted=None) == second


def test_guest_adoption_ignores_party_quota(client, monkeypatch):
    monkeypatch.setattr(party_quotas, "MAX_OWNER_PARTIES", 1)
    owner = save_party_for(make_logged_in_client("Player"), STARTER).owner
    adopt_guest(save_party_for(client, STARTER).owner_id, owner.user)
    assert owner.parties.count() == 2


def test_list_pages_load_one_large_document_at_a_time(catalogue, monkeypatch):
    monkeypatch.setattr(party_quotas, "MAX_OWNER_BYTES", 100 * MB)
    client = make_logged_in_client("organiser")
    event = make_event()
    large_party = make_padded_party(990_000)
    roster = save_party_for(client, replace(STARTER, kind="roster"))
    constraints_json = serialize_constraints(
        NamedConstraints(name="Open", roster=replace(large_party, kind="roster"))
    )
    for number in range(10):
        store_without_quota_check(client, large_party, roster=roster)
        store_without_quota_check(client, large_party, deleted=roster.created)
        store_without_quota_check(client, STARTER, conditions_json=constraints_json)
        enter_player(event, f"Player {number}")
    Version.objects.update(document=write_compact_json(large_party))
    update_event_fields(event, revealed=roster.created)
    paths = [
        "/",
        "/parties",
        "/parties?q=flameshaper",
        reverse("parties:roster", args=[roster.key]),
        reverse("parties:record", args=[roster.key]),
        f"{roster.get_absolute_url()}/odds",
        reverse_event_url("dashboard", event.key),
        reverse_event_url("join", event.invitation),
        reverse_event_url("public", event.key),
    ]
    for path in paths:
        assert client.get(path).status_code == 200, path
        assert measure_peak_memory(client.get, path) < 6 * MB, path
    assert measure_peak_memory(compute_edition_impact, catalogue) < 6 * MB


def measure_peak_memory(function, argument):
    tracemalloc.start()
    try:
        function(argument)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
