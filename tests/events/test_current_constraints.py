from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from builder.events.services.submissions import revoke_links
from builder.parties.models import SavedParty
from builder.parties.services import parties as party_services
from tests.events.test_party_links import migrate_and_reload, store_as_released
from tests.events.test_rosters import ROSTER, ROUND_PARTY
from tests.parties.test_rosters import pick_party, reload_party
from tests.support.parties import HELIAN, list_finding_codes, make_leader, make_party
from tests.support.saved_parties import save_party_for
from tests.support.tournament import (
    enter_player,
    list_raw_page_texts,
    make_event,
    make_submission_data,
    post_entry_list,
    reverse_event_url,
    update_event_fields,
)

SMALLER_ROSTER = replace(ROSTER, models=ROSTER.models[:2])


@pytest.fixture
def entry(db):
    return enter_player(make_event(kind="roster", party_size=80), party=ROSTER)


def create_party_via_event(client, path, initial_party=ROUND_PARTY):
    client.post(path, make_submission_data(initial_party))
    return SavedParty.objects.latest("pk")


@pytest.mark.parametrize("first_release", [False, True])
def test_the_builder_follows_a_new_size_and_bans(client, event, first_release):
    saved_party = create_party_via_event(client, reverse_event_url("join_build", event.invitation))
    if first_release:
        store_as_released(saved_party, "1.0.0", reverse_event_url("join", event.invitation))
        saved_party = migrate_and_reload(saved_party)
    assert saved_party.verdict.legal
    update_event_fields(event, party_size=20, banned=["pouch"])
    verdict = client.get(saved_party.get_absolute_url()).context["verdict"]
    assert list_finding_codes(verdict) == ["banned", "over-points"]
    assert client.get(saved_party.constraints.return_path).context["editable_party"] == saved_party


def test_the_builder_follows_a_new_roster(client, entry):
    saved_party = create_party_via_event(client, reverse_event_url("bring_build", entry.receipt, 1))
    post_entry_list(entry, SMALLER_ROSTER)
    assert list_finding_codes(reload_party(saved_party).verdict) == ["not-in-roster"]


def test_revoked_link_follows_settings_without_disclosing_new_roster(client, entry):
    saved_party = create_party_via_event(client, reverse_event_url("bring_build", entry.receipt, 1))
    revoke_links(entry)
    entry.refresh_from_db()
    post_entry_list(entry, SMALLER_ROSTER)
    update_event_fields(entry.event, banned=["pouch"])
    assert (
        list_finding_codes(reload_party(saved_party).verdict),
        reload_party(saved_party).constraints.return_path,
    ) == (["banned"], "")


def test_party_is_marked_outdated_after_event_deletion(client, event):
    saved_party = create_party_via_event(client, reverse_event_url("join_build", event.invitation))
    event.delete()
    assert "may be out of date" in client.get(saved_party.get_absolute_url()).text


def create_share_path(saved_party):
    party_services.create_share_link(saved_party)
    return f"/s/{reload_party(saved_party).share_token}"


def test_every_party_page_warns_after_event_deletion(client, entry):
    roster = create_party_via_event(
        client, reverse_event_url("join_build", entry.event.invitation), ROSTER
    )
    picked_party = pick_party(client, roster, 0)
    party_path, roster_path = picked_party.get_absolute_url(), roster.get_absolute_url()
    paths = [
        "/parties",
        party_path,
        f"{party_path}/play",
        f"{party_path}/print?what=sheet",
        create_share_path(picked_party),
    ]
    paths += [reverse("parties:roster", args=[roster.key]), f"{roster_path}/pick"]
    assert [path for path in paths if "may be out of date" in client.get(path).text] == []
    entry.event.delete()
    assert [path for path in paths if "may be out of date" in client.get(path).text] == paths
    assert (
        "Winter Open"
        not in list_raw_page_texts(client.get(f"{party_path}/sheet.pdf").getvalue())[0]
    )


def test_revoking_link_marks_round_party_outdated(client, entry):
    saved_party = create_party_via_event(client, reverse_event_url("bring_build", entry.receipt, 1))
    assert not saved_party.constraints.is_outdated
    revoke_links(entry)
    assert reload_party(saved_party).constraints.is_outdated


@pytest.mark.parametrize("violated_constraint", ["roster", "bans"])
def test_pasted_share_link_reports_constraint_violation(client, entry, violated_constraint):
    link = "http://testserver" + create_share_path(
        create_party_via_event(client, reverse_event_url("bring_build", entry.receipt, 1))
    )

    def get_check_status():
        return client.post("/check", {"text": link}, follow=True).context["verdict"].status

    assert get_check_status() == "legal"
    if violated_constraint == "roster":
        post_entry_list(entry, SMALLER_ROSTER)
    else:
        update_event_fields(entry.event, banned=["pouch"])
    assert get_check_status() == "not-legal"
    api_result = client.post("/api/v1/read", link, content_type="text/plain").json()
    assert "not legal under its roster" in api_result["party"]["questions"][0]["message"]
    other_event_preview = client.post(
        reverse_event_url("join_read", make_event().invitation), {"text": link}
    )
    assert other_event_preview.context["verdict"].legal


def test_a_party_picked_from_an_events_roster_has_its_size_and_bans(client, entry):
    picked_party = pick_party(
        client,
        create_party_via_event(
            client, reverse_event_url("join_build", entry.event.invitation), ROSTER
        ),
        0,
    )
    update_event_fields(entry.event, party_size=70, banned=["flameshaper"])
    expected_codes = ["banned", "roster-not-legal"]  # The roster also has the banned model.
    assert (
        reload_party(picked_party).party.size,
        list_finding_codes(reload_party(picked_party).verdict),
    ) == (70, expected_codes)
    assert "the roster that you handed in" in client.get(picked_party.get_absolute_url()).text


def test_round_page_lists_picked_parties_first_and_collapses_illegal_ones(client, entry):
    picked_party = pick_party(client, save_party_for(client, replace(ROSTER, kind="roster")), 0)
    standalone_party, unrelated = (
        save_party_for(client, ROUND_PARTY),
        save_party_for(client, make_party(HELIAN, make_leader("anari"))),
    )
    context = client.get(reverse_event_url("bring", entry.receipt, 1)).context
    assert [saved_party for saved_party, _ in context["listed_parties"]] == [
        picked_party,
        standalone_party,
    ]
    assert [saved_party for saved_party, _ in context["collapsed_parties"]] == [unrelated]


def test_party_list_query_count_is_independent_of_event_count(client, db):
    client.get("/parties")  # Warm the catalogue cache.
    counts = []
    for new_event_count in (1, 3):
        for _ in range(new_event_count):
            entry = enter_player(make_event(kind="roster"), party=ROSTER)
            create_party_via_event(client, reverse_event_url("bring_build", entry.receipt, 1))
            pick_party(
                client,
                create_party_via_event(
                    client, reverse_event_url("join_build", entry.event.invitation), ROSTER
                ),
                0,
            )
        with CaptureQueriesContext(connection) as queries:
            client.get("/parties")
        counts.append(len(queries))
    assert counts[0] == counts[1]
