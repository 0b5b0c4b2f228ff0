"""A batch of changes is computed without the lock, and stored in short transactions."""

import json
import pickle
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from builder.accounts.models import Owner
from builder.accounts.services import adopt_guest
from builder.jobs.exceptions import JobAbortedError
from builder.parties.models import Receipt, SavedParty
from builder.parties.services import batches
from builder.parties.services.history import StaleRevisionError
from builder.parties.services.parties import save_party
from tests.support.parties import HELIAN, make_leader, make_party

GUARD, SHAPER = "citadel-guard", "flameshaper"
SMALL_PARTY = make_party(HELIAN, make_leader(GUARD))
LARGE_PARTY = replace(SMALL_PARTY, extra=(("x-pad", "a" * 240_000),))


@pytest.fixture
def job_names(monkeypatch):
    """Pickle each job and its result, as the pool does, and list the functions that ran."""
    names = []

    def run_job(step):
        names.append(step.func.__name__)
        return pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(step))()))

    monkeypatch.setattr(batches, "run_job", run_job)
    return names


def interleave_request(monkeypatch, send_request):
    """Call `send_request` once, after the next batch is computed and before it is stored."""
    store_update = batches.store_update

    def send_and_store(*args, **kwargs):
        monkeypatch.setattr(batches, "store_update", store_update)
        send_request()
        store_update(*args, **kwargs)

    monkeypatch.setattr(batches, "store_update", send_and_store)


def test_ordinary_changes_need_no_job(open_editor, job_names):
    tab = open_editor(SMALL_PARTY)
    tab.send_changes(*(tab.build_change(action) for action in [f"add {SHAPER}"] * 3 + ["undo"]))
    assert (tab.profiles, job_names) == ([GUARD, SHAPER, SHAPER], [])


def test_changes_to_a_large_party_run_as_a_job_and_write_it_once(
    open_editor, job_names, monkeypatch
):
    monkeypatch.setattr(batches, "SLICE_SECONDS", 600)
    tab = open_editor(LARGE_PARTY)
    changes = [tab.build_change("settings", name=f"Name {number}") for number in range(1, 21)]
    with CaptureQueriesContext(connection) as queries:
        response = tab.send_changes(*changes)
    assert job_names == ["_compute_update", "_render_editor_html"]
    assert "Name 20" in "\n".join(response["patch"])
    assert sum(query["sql"].startswith("UPDATE") for query in queries) == 1
    # Four documents of 240 KB fit the history's 1 MB.
    assert tab.saved_party.steps.count() == 4
    tab.send_changes(*(tab.build_change("undo") for _ in range(5)))
    assert tab.party == replace(LARGE_PARTY, name="Name 17")


def test_batch_that_exceeds_its_time_budget_is_stored_in_slices(open_editor, monkeypatch):
    monkeypatch.setattr(batches, "SLICE_SECONDS", 0)
    tab = open_editor(SMALL_PARTY)
    rejected_change = tab.build_change("lead gone")
    errors = tab.send_and_list_errors(
        tab.build_change(f"add {SHAPER}"),
        rejected_change,
        tab.build_change("undo", undoes=rejected_change["id"]),
        tab.build_change("add anari"),
    )
    assert [bool(error) for error in errors] == [False, True, False, False]
    assert tab.profiles == [GUARD, SHAPER, "anari"]


def test_change_is_computed_again_if_the_party_changed_meanwhile(open_editor, monkeypatch):
    tab = open_editor(SMALL_PARTY)
    interleave_request(monkeypatch, lambda: tab.open_other_tab().apply_action("add anari"))
    tab.apply_action(f"add {SHAPER}")
    assert tab.profiles == [GUARD, "anari", SHAPER]


@pytest.mark.parametrize(
    ("action", "expected"), [(f"add {SHAPER}", [GUARD, SHAPER]), ("lead gone", [GUARD])]
)
def test_change_that_is_sent_twice_at_once_is_recorded_once(
    open_editor, monkeypatch, action, expected
):
    tab = open_editor(SMALL_PARTY)
    change = tab.build_change(action)
    interleave_request(monkeypatch, lambda: tab.send_changes(change))
    tab.send_changes(change)
    assert (tab.profiles, Receipt.objects.count()) == (expected, 1)


def test_retry_is_recognized_while_a_guest_is_partly_adopted(open_editor, client, player):
    tab = open_editor(SMALL_PARTY)
    change = tab.build_change(f"add {SHAPER}")
    tab.send_changes(change)
    SavedParty.objects.update(owner=Owner.objects.get_or_create(user=player)[0])
    client.force_login(player)
    assert Receipt.objects.get().owner.guest
    tab.send_changes(change)
    assert tab.profiles == [GUARD, SHAPER]


@pytest.mark.parametrize("party", [LARGE_PARTY, make_party(HELIAN, *[GUARD] * 31)])
def test_page_of_a_large_party_is_rendered_as_a_job(open_editor, client, job_names, party):
    page = client.get(open_editor(replace(party, name="<Large>")).saved_party.get_absolute_url())
    assert job_names == ["_build_page_context"]
    assert 'id="bench"' in page.text and "<Large>" not in page.text
    assert 'name="csrfmiddlewaretoken" value=""' not in page.text


@pytest.mark.parametrize("reason", ["timeout", "out-of-memory", "crashed"])
def test_only_the_change_whose_job_is_aborted_is_rejected(open_editor, monkeypatch, reason):
    tab = open_editor(LARGE_PARTY)
    aborted_change = tab.build_change("add anari")
    changes = [
        tab.build_change(f"add {SHAPER}"),
        aborted_change,
        tab.build_change("undo", undoes=aborted_change["id"]),
        tab.build_change(f"add {GUARD}"),
    ]

    def run_or_abort_job(step):
        if step.func.__name__ == "_compute_update" and aborted_change in step.args[1]:
            raise JobAbortedError(reason)
        return step()

    monkeypatch.setattr(batches, "run_job", run_or_abort_job)
    outcomes = tab.send_changes(*changes)["outcomes"]
    assert [outcome.get("code") for outcome in outcomes.values()] == [None, reason, None, None]
    assert outcomes[aborted_change["id"]]["refusal"] == str(JobAbortedError(reason))
    monkeypatch.setattr(batches, "run_job", lambda step: step())
    assert tab.send_changes(*changes)["outcomes"] == outcomes
    assert tab.profiles == [GUARD, SHAPER, GUARD]


def test_stored_change_is_not_rejected_if_its_retry_is_aborted(open_editor, monkeypatch):
    def abort_update(step):
        if step.func.__name__ == "_compute_update":
            raise JobAbortedError("crashed")
        return step()

    tab = open_editor(LARGE_PARTY)
    change = tab.build_change(f"add {SHAPER}")
    tab.send_changes(change)
    monkeypatch.setattr(batches, "run_job", abort_update)
    assert tab.send_changes(change)["outcomes"] == {change["id"]: {"changed": True}}


def test_outcomes_are_sent_even_if_rendering_is_aborted(open_editor, client, monkeypatch):
    def abort_rendering(step):
        if step.func.__name__ == "_render_editor_html":
            raise JobAbortedError("crashed")
        return step()

    tab = open_editor(LARGE_PARTY)
    monkeypatch.setattr(batches, "run_job", abort_rendering)
    post_data = {"changes": json.dumps([tab.build_change(f"add {SHAPER}")]), "digest": "unknown"}
    response = client.post(f"/parties/{tab.key}/change", post_data, headers={"X-Builder": "1"})
    assert (response.status_code, tab.profiles) == (503, [GUARD, SHAPER])
    assert list(response.json()["outcomes"].values()) == [{"changed": True}]


def test_failed_save_leaves_the_instance_unchanged(open_editor):
    tab = open_editor(SMALL_PARTY)
    stale_party = tab.saved_party
    tab.apply_action(f"add {SHAPER}")
    with pytest.raises(StaleRevisionError):
        save_party(stale_party, replace(SMALL_PARTY, name="Renamed"), 1)
    assert (stale_party.revision, stale_party.party) == (1, SMALL_PARTY)


def test_corrupt_stored_document_is_a_logged_server_error(open_editor, client, caplog):
    url = open_editor(SMALL_PARTY).saved_party.get_absolute_url()
    SavedParty.objects.update(document="{")
    client.raise_request_exception = False
    assert client.get(url).status_code == 500
    assert "A stored party document is invalid" in caplog.text


def test_page_is_rendered_if_its_guest_is_adopted_before_the_job(
    open_editor, client, player, monkeypatch
):
    saved_party = open_editor(LARGE_PARTY).saved_party

    def adopt_and_run_job(step):
        adopt_guest(saved_party.owner_id, player)
        return step()

    monkeypatch.setattr(batches, "run_job", adopt_and_run_job)
    assert client.get(saved_party.get_absolute_url()).status_code == 200
