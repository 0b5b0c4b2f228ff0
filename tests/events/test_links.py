"""Who can open an entry: single-use links, staff who leave, and impostors."""

from dataclasses import replace

import pytest
from django.test import Client
from django.utils import timezone

from builder.events import tasks as event_tasks
from builder.events.archives import UploadedList
from builder.events.models import Entry
from builder.events.permissions import Viewer
from builder.events.services import events as event_services
from builder.events.services.uploads import store_uploads
from builder.lists.formats.document import write_json
from tests.support.accounts import log_in
from tests.support.parties import SOGA, make_leader, make_party
from tests.support.round_players import create_published_round, get_entry_stage, post_deployment
from tests.support.saved_parties import save_party_for
from tests.support.tournament import (
    LEADERLESS_PARTY,
    STARTER,
    enter_player,
    issue_and_redeem_link,
    issue_entry_link,
    make_event,
    make_logged_in_client,
    make_submission_data,
    post_entry_action,
    post_entry_list,
    post_ruling,
    reload_entry,
    reverse_event_url,
)

SECRET_PARTY = make_party(
    SOGA, make_leader("onitaoshi", nickname="Hushed"), "seigen", notes="Flank left"
)


def remove_judge(event):
    make_logged_in_client("organiser").post(
        reverse_event_url("judges", event.key), {"remove": "judge"}
    )


def sign_up_as(client, event, player):
    client.post(reverse_event_url("sign_up", event.invitation), {"player": player})
    return event.entries.latest("pk")


def upload_list(event, player, uploaded_party=SECRET_PARTY):
    batch = event.batches.create()
    store_uploads(
        batch, [UploadedList(f"{player}.json", write_json(uploaded_party).encode())], timezone.now()
    )
    event_tasks.process_batch_step(batch, Viewer.STAFF)


def test_staff_entry_page_never_shows_entry_token(event, judge):
    entry = enter_player(event)
    issue_entry_link(judge, entry)
    assert entry.receipt not in judge.get(entry.get_absolute_url()).text
    issue_and_redeem_link(judge, entry)
    assert entry.receipt not in judge.get(entry.get_absolute_url()).text


def test_a_single_use_link_replaces_the_old_link_only_when_it_is_used(event, judge, client):
    entry = enter_player(event)
    old_path, link = entry.private_path, issue_entry_link(judge, entry)
    assert "Flameshaper" not in client.get(link).text
    assert Client().get(old_path).status_code == 200

    new_path = client.post(link).url
    assert "Flameshaper" in client.get(new_path).text
    assert Client().get(old_path).status_code == 404
    assert (client.get(link).url, client.post(link).url) == (new_path, new_path)
    assert (Client().post(link).status_code, judge.get(link).status_code) == (410, 410)


def test_removing_a_judge_revokes_their_unused_links_and_no_other(event, judge):
    unused_link_entry, used_link_entry = enter_player(event, "A"), enter_player(event, "B")
    unused_link = issue_entry_link(judge, unused_link_entry)
    issue_and_redeem_link(judge, used_link_entry)
    remove_judge(event)
    assert Client().post(unused_link).status_code == 404
    assert Client().get(unused_link_entry.private_path).status_code == 200
    assert Client().get(used_link_entry.private_path).status_code == 200


def test_an_unused_link_stops_working_when_its_issuer_is_deleted(event, judge):
    link = issue_entry_link(judge, enter_player(event))
    event.judges.get().delete()
    assert Client().post(link).status_code == 410


def test_only_its_issuer_sees_a_single_use_link(db, judge, organiser):
    entry = enter_player(make_event(blind=True))
    link = issue_entry_link(judge, entry)
    assert link not in organiser.get(entry.get_absolute_url()).text


def test_staff_can_redeem_link_only_for_one_own_entry(event, judge):
    own_link, other_link = (issue_entry_link(judge, enter_player(event, name)) for name in "AB")
    assert judge.post(own_link).status_code == 409
    assert judge.post(own_link, {"own_entry": "yes"}).status_code == 302
    assert judge.post(other_link, {"own_entry": "yes"}).status_code == 409


@pytest.mark.parametrize("route", ["join_submit", "sign_up"])
def test_judge_does_not_own_entry_created_for_another_player(event, judge, route):
    fields = make_submission_data(SECRET_PARTY, player="Ana")
    response = judge.post(reverse_event_url(route, event.invitation), fields)
    entry = Entry.objects.get()
    assert response.url == entry.get_absolute_url()
    remove_judge(event)
    assert "Winter Open" not in judge.get(reverse_event_url("list")).text
    assert judge.get("/account/export").json()["entries"] == []
    assert judge.post(reverse_event_url(route, event.invitation), fields).url != entry.private_path


def test_a_judge_who_plays_keeps_their_own_entry(event, judge):
    fields = make_submission_data(SECRET_PARTY, player="Ana", own_entry="yes")
    path = judge.post(reverse_event_url("join_submit", event.invitation), fields).url
    remove_judge(event)
    assert path == Entry.objects.get().private_path
    assert path in judge.get(reverse_event_url("list")).text


def test_an_impostor_reads_no_list_that_staff_enter(event, judge):
    impostor = make_logged_in_client("impostor")
    entry = sign_up_as(impostor, event, "Ana")
    upload_list(event, "Ana")
    post_ruling(judge, entry, "returned", "Seigen is unpainted")
    assert entry.get_current_version().party.models == SECRET_PARTY.models

    paths = [
        entry.private_path,
        reverse_event_url("bring", entry.receipt, 0) + "?version=1",
        "/account/export",
    ]
    for path in paths:
        text = impostor.get(path).text
        assert not any(secret in text for secret in ("Hushed", "Seigen is", "Flank")), path
        assert entry.get_current_version().checksum not in text
    assert impostor.get(reverse_event_url("receipt_pdf", entry.receipt, 0)).status_code == 403
    guess = impostor.post(
        reverse_event_url("join_submit", event.invitation),
        make_submission_data(SECRET_PARTY, player="Ana"),
    )
    assert guess.url != entry.private_path


def test_an_impostor_neither_replaces_nor_withdraws_a_list_that_staff_enter(event, client):
    entry = sign_up_as(client, event, "Ana")
    upload_list(event, "Ana")
    assert post_entry_list(entry, STARTER).status_code == 409
    client.post(reverse_event_url("withdraw", entry.receipt))
    assert (reload_entry(entry).withdrawn, entry.get_current_version().party.models) == (
        None,
        SECRET_PARTY.models,
    )


def test_blind_link_does_not_confirm_guessed_list(db, organiser):
    event = make_event(blind=True)
    entry = enter_player(event, "Ana", SECRET_PARTY)
    browser = issue_and_redeem_link(organiser, entry)
    guess = browser.post(
        reverse_event_url("join_submit", event.invitation),
        make_submission_data(SECRET_PARTY, player="Ana"),
    )
    assert guess.url != entry.private_path


@pytest.mark.parametrize("route", ["bring_build", "bring_submit"])
def test_login_form_lists_entry_linked_from_guest_party(event, client, route):
    entry, saved_party = enter_player(event, "Ana"), save_party_for(client, STARTER)
    client.post(
        reverse_event_url(route, entry.receipt, 0),
        make_submission_data(STARTER, source=saved_party.key),
    )
    assert f'value="yes {entry.key}"' in client.get("/account/login").text


def test_the_real_players_link_locks_the_impostor_out(event, judge, client):
    entry = sign_up_as(client, event, "Ana")
    impostor_path = entry.private_path
    upload_list(event, "Ana")
    assert "Hushed" in issue_and_redeem_link(judge, entry).get(entry.private_path).text
    assert client.get(impostor_path).status_code == 404
    assert entry.receipt not in client.get(reverse_event_url("list")).text


@pytest.mark.parametrize(
    ("buttons", "is_visible"),
    [(["check_in"], True), (["check_in_all"], False), (["check_in", "check_out"], False)],
)
def test_only_checking_in_one_player_verifies_their_link(event, judge, client, buttons, is_visible):
    entry = sign_up_as(client, event, "Ana")
    upload_list(event, "Ana")
    for button in buttons:
        judge.post(reverse_event_url("attendance", event.key), {button: entry.key})
    assert ("Hushed" in client.get(entry.private_path).text) == is_visible


@pytest.mark.parametrize(("by_staff", "is_visible"), [(False, True), (True, False)])
def test_an_amended_list_is_as_visible_as_its_original(event, judge, client, by_staff, is_visible):
    entry = sign_up_as(client, event, "Ana")
    if by_staff:
        judge.post(
            reverse_event_url("entry_read", event.key, entry.key),
            {"text": write_json(LEADERLESS_PARTY)},
        )
    else:
        post_entry_list(entry, LEADERLESS_PARTY)
    judge.post(reverse_event_url("confirm", event.key, entry.key), {"number": 1, "leader": 0})
    assert entry.get_current_version().number == 2
    assert ("Citadel Guard" in client.get(entry.private_path).text) == is_visible


def test_an_unverified_link_cannot_pick_from_or_publish_a_sealed_list(db, judge, client):
    event = make_event(kind="roster")
    entry = sign_up_as(client, event, "Ana")
    upload_list(event, "Ana")
    assert client.get(reverse_event_url("bring", entry.receipt, 1)).url == entry.private_path

    event_services.reveal_event(event, timezone.now())
    assert client.get(reverse_event_url("bring", entry.receipt, 1)).status_code == 200
    round_party = write_json(replace(SECRET_PARTY, name="Murmur"))
    judge.post(
        reverse_event_url("entry_read", event.key, entry.key), {"round": 1, "text": round_party}
    )
    game = create_published_round(event, (entry, create_entry_without_list(event)))
    client.post(reverse_event_url("receipt_show", entry.receipt, 1))
    assert not entry.get_current_version(1).shown
    assert get_entry_stage(entry) == "unverified-link"
    assert "Murmur" not in post_deployment(entry, game).text
    assert not game.deployments.exists()


def create_entry_without_list(event):
    return event.entries.create(player="Bo", created=timezone.now())


@pytest.mark.parametrize("answer", [None, "no", "yes", "consent"])
def test_logging_in_moves_a_guests_entry_only_with_consent(event, client, player, answer):
    client.post(
        reverse_event_url("join_submit", event.invitation),
        make_submission_data(STARTER, player="Ana"),
    )
    entry = Entry.objects.get()
    form = client.get("/account/login").text
    assert "Ana" in form and "Winter Open" in form

    # "yes" without an entry key comes from a form that was opened before the entry was created.
    value = f"yes {entry.key}" if answer == "consent" else answer
    log_in(client, **({"adopt": value} if value else {}))
    assert (entry.receipt in client.get(reverse_event_url("list")).text) == (answer == "consent")
    client.post("/account/logout")
    assert (entry.receipt in client.get(reverse_event_url("list")).text) == (answer != "consent")


def test_a_guests_entry_can_be_moved_after_logging_in(event, client, player):
    client.post(
        reverse_event_url("join_submit", event.invitation),
        make_submission_data(STARTER, player="Ana"),
    )
    entry = Entry.objects.get()
    log_in(client, adopt="no")
    assert f'value="yes {entry.key}"' in client.get("/account").text
    client.post("/account/adopt", {"adopt": f"yes {entry.key}"})
    assert reload_entry(entry).owner.user == player


def test_replacing_a_leaked_link_closes_the_old_one_at_once(event, judge):
    entry = enter_player(event)
    post_entry_action(judge, entry, "reissue")
    assert Client().get(entry.private_path).status_code == 404
