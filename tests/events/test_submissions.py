from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client

from builder.accounts.models import Owner
from builder.catalogue import cache
from builder.catalogue.models import Profile
from builder.events.models import Entry
from builder.events.services.submissions import submit_list
from builder.events.services.versions import EventActionError
from builder.lists.formats.code import write_code
from builder.lists.formats.document import write_json
from builder.parties.models import SavedParty
from builder.parties.services.parties import save_party
from rules.checksum import compute_checksum
from tests.support.markup import flatten_html
from tests.support.parties import HELIAN, make_leader, make_party
from tests.support.saved_parties import save_party_for
from tests.support.tournament import (
    LEADERLESS_PARTY,
    OVER_LIMIT_PARTY,
    SOGA_STARTER,
    STARTER,
    enter_player,
    expire_deadline,
    get_hidden_fields,
    list_raw_page_texts,
    list_version_codes,
    make_event,
    make_submission_data,
    post_entry_action,
    post_entry_list,
    post_ruling,
    reload_entry,
    reverse_event_url,
)


def confirm_preview(client, event, preview, **fields):
    fields = get_hidden_fields(preview) | {"player": "Player 1"} | fields
    return client.post(reverse_event_url("join_submit", event.invitation), fields)


def post_list_text(client, event, text):
    return client.post(reverse_event_url("join_read", event.invitation), {"text": text})


def test_viewing_invitation_creates_no_owner_or_session(event, client):
    response = client.get(reverse_event_url("join", event.invitation))
    assert (response.status_code, Owner.objects.count()) == (200, 0)
    assert "sessionid" not in response.cookies


def test_submission_previews_verdict_then_redirects_to_private_page(event, client):
    preview = post_list_text(client, event, write_code(STARTER))
    assert (preview.context["verdict"].points.total, Entry.objects.count()) == (56, 0)
    private_page = client.get(confirm_preview(client, event, preview).url)
    assert compute_checksum(STARTER) in private_page.text
    assert (
        f"{Entry.objects.get().get_current_version().handed_in:%H:%M:%S} UTC" in private_page.text
    )
    assert "no-store" in private_page["Cache-Control"]
    assert private_page["Referrer-Policy"] == "same-origin"
    assert Entry.objects.get().private_path in client.get(reverse_event_url("list")).text


def test_illegal_upload_is_stored_and_marked(event, client):
    file = SimpleUploadedFile("list.json", write_json(OVER_LIMIT_PARTY).encode())
    preview = client.post(reverse_event_url("join_read", event.invitation), {"file": file})
    assert "marked as not legal" in client.get(confirm_preview(client, event, preview).url).text
    assert list_version_codes(Entry.objects.get().get_current_version()) == ["over-limit"]


def test_event_settings_override_list_settings(db):
    event = make_event(party_size=50, play="guildsworn", banned=["citadel-guard"])
    version = enter_player(
        event, party=replace(STARTER, size=200, kind="roster")
    ).get_current_version()
    assert (version.party.size, version.party.play, version.party.kind) == (
        50,
        "guildsworn",
        "party",
    )
    assert list_version_codes(version) == ["banned", "over-points"]
    # The player's own sheet still matches.
    assert version.raw_checksum == compute_checksum(STARTER)
    assert version.checksum == compute_checksum(replace(STARTER, faction=None))


def test_a_guildsworn_list_at_a_rivalry_event_needs_a_faction(event, client):
    submitted_party = make_party(None, make_leader("flameshaper"))
    confirm_preview(client, event, post_list_text(client, event, write_json(submitted_party)))
    version = Entry.objects.get().get_current_version()
    assert (list_version_codes(version), version.checksum) == (
        ["unknown-faction"],
        compute_checksum(submitted_party),
    )


def test_preview_prompts_for_missing_leader(event, client):
    preview = post_list_text(client, event, write_json(LEADERLESS_PARTY))
    (prompt,) = preview.context["screen"].prompts
    assert (prompt.options, prompt.selected) == (
        (("0", "Flameshaper"), ("1", "Citadel Guard")),
        "0",
    )
    confirm_preview(client, event, preview, leader=1)
    assert [model.leader for model in Entry.objects.get().get_current_version().party.models] == [
        False,
        True,
    ]


def test_editor_uses_event_constraints_and_links_back_to_submission(db, client):
    event = make_event(party_size=60, banned=["pouch"])
    client.post(reverse_event_url("join_build", event.invitation), {"faction": HELIAN})
    saved_party = SavedParty.objects.get()
    assert (saved_party.party.size, saved_party.party.faction, saved_party.constraints.banned) == (
        60,
        HELIAN,
        ("pouch",),
    )
    save_party(saved_party, replace(saved_party.party, models=STARTER.models), saved_party.revision)
    assert client.get(saved_party.constraints.return_path).context["verdict"].points.left == 4


def test_another_players_saved_party_cannot_be_picked(event, client):
    saved_party = save_party_for(Client(), STARTER)
    assert (
        "Flameshaper"
        not in client.get(
            reverse_event_url("join", event.invitation), {"party": saved_party.key}
        ).text
    )


def test_editing_saved_party_after_preview_does_not_change_submission(event, client):
    saved_party = save_party_for(client, STARTER)
    preview = client.get(reverse_event_url("join", event.invitation), {"party": saved_party.key})
    save_party(saved_party, OVER_LIMIT_PARTY, saved_party.revision)
    confirm_preview(client, event, preview)
    saved_party.delete()
    assert Entry.objects.get().get_current_version().party == STARTER


def test_catalogue_correction_does_not_change_stored_verdict(event, client, organiser):
    entry = enter_player(event)
    Profile.objects.filter(slug="flameshaper").update(cost=50)  # The cost was 15.
    cache.clear_catalogue_cache()
    try:
        private_page = client.get(entry.private_path)
        verdict = private_page.context["history"].main_list.verdict
        assert (verdict.legal, verdict.points.total, verdict.points.lines[1].base) == (True, 56, 15)
        assert "today this list would be not legal at 91 RP" in private_page.text
        assert ",56,Legal," in organiser.get(reverse_event_url("export", event.key, "csv")).text
        sheet = client.get(reverse_event_url("receipt_pdf", entry.receipt, 0)).content
        assert "as handed in: legal at 56 RP" in " ".join(list_raw_page_texts(sheet)[0].split())
    finally:
        cache.clear_catalogue_cache()


def test_retry_returns_same_private_link_after_deadline(event):
    fields, path = (
        make_submission_data(STARTER, player="Player 1"),
        reverse_event_url("join_submit", event.invitation),
    )
    first = Client().post(path, fields)
    expire_deadline(event)
    assert Client().post(path, fields).url == first.url
    assert Entry.objects.get().versions.count() == 1


def test_resubmitting_same_list_with_new_nonce_returns_same_private_link(event, client):
    private_paths = {
        confirm_preview(client, event, post_list_text(client, event, write_json(STARTER))).url
        for _ in "12"
    }
    assert private_paths == {Entry.objects.get().private_path}


def test_same_name_and_list_from_another_browser_creates_new_entry(event):
    path = reverse_event_url("join_submit", event.invitation)
    assert (
        len({Client().post(path, make_submission_data(STARTER, player="A")).url for _ in "12"}) == 2
    )


def test_concurrent_double_submissions_create_one_entry_each(transactional_db):
    event = make_event()
    forms = [make_submission_data(STARTER, player=f"Player {number}") for number in range(12)]

    def click(fields):
        try:
            return Client().post(reverse_event_url("join_submit", event.invitation), fields).url
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        private_paths = list(pool.map(click, [fields for fields in forms for _ in "12"]))
    assert private_paths[::2] == private_paths[1::2]
    assert sorted(private_paths[::2]) == sorted(entry.private_path for entry in Entry.objects.all())


def test_deadline_is_inclusive(event):
    submit_list(event, "Player 1", STARTER, event.deadline, "a")
    with pytest.raises(EventActionError):
        submit_list(event, "Player 2", STARTER, event.deadline + timedelta(microseconds=1), "b")


def test_late_list_is_rejected_and_redisplayed(event, client):
    preview = post_list_text(client, event, write_json(STARTER))
    expire_deadline(event)
    response = confirm_preview(client, event, preview)
    assert (response.status_code, Entry.objects.count()) == (409, 0)
    assert "Flameshaper" in response.text
    assert 'value="Player 1"' in response.text


def test_replacement_keeps_history_and_delayed_retry_is_ignored(event, client):
    entry, fields = enter_player(event), make_submission_data(OVER_LIMIT_PARTY)
    client.post(reverse_event_url("bring_submit", entry.receipt, 0), fields)
    post_entry_list(entry, SOGA_STARTER)
    client.post(reverse_event_url("bring_submit", entry.receipt, 0), fields)
    assert [version.party for version in entry.versions.order_by("number")] == [
        STARTER,
        OVER_LIMIT_PARTY,
        SOGA_STARTER,
    ]
    assert entry.get_current_version().number == 3


def test_player_can_withdraw_and_rejoin_until_deadline(event, client):
    entry = enter_player(event)
    client.post(reverse_event_url("withdraw", entry.receipt))
    assert not reload_entry(entry).is_active
    post_entry_list(entry, SOGA_STARTER)
    expire_deadline(event)
    client.post(reverse_event_url("withdraw", entry.receipt))
    assert reload_entry(entry).is_active
    assert post_entry_list(entry, STARTER).status_code == 409


def test_reopening_allows_one_more_submission_for_that_entry(event, organiser):
    entry, other = enter_player(event), enter_player(event, "Player 2")
    expire_deadline(event)
    post_entry_action(organiser, entry, "reopen")
    status_codes = [
        post_entry_list(submitting_entry, SOGA_STARTER).status_code
        for submitting_entry in (other, entry, entry)
    ]
    assert status_codes == [409, 302, 409]


@pytest.mark.parametrize(
    "fields",
    [
        {"player": ""},
        {"player": "x" * 201},
        {"document": "{"},
        {"document": ""},
    ],
)
def test_invalid_form_creates_no_entry(event, client, fields):
    response = client.post(
        reverse_event_url("join_submit", event.invitation),
        make_submission_data(STARTER, player="A") | fields,
    )
    assert (response.status_code, Entry.objects.count()) == (400, 0)


def test_unparsable_list_is_preserved_in_textarea(event, client):
    response = post_list_text(client, event, '{"models": [{"leadr": true}]}')
    assert response.status_code == 400
    assert "leadr" in response.context["form"]["text"].value()


def test_owner_can_replace_list_through_invitation(event, client, judge):
    submit_path = reverse_event_url("join_submit", event.invitation)
    client.post(submit_path, make_submission_data(OVER_LIMIT_PARTY, player="Player 1"))
    entry = Entry.objects.get()
    post_ruling(judge, entry, "returned", "Too many")
    expire_deadline(event)
    page = client.post(
        reverse_event_url("join_read", event.invitation), {"text": write_json(STARTER)}
    )
    assert "Player 1: replace the list" in flatten_html(page)
    assert "Another player" not in page.text and "has closed" not in page.text
    form = make_submission_data(STARTER, replaces=entry.key)
    assert [client.post(submit_path, form).url for _ in range(2)] == [entry.private_path] * 2
    assert (Entry.objects.count(), entry.versions.count()) == (1, 2)
    assert entry.get_current_version().checksum == compute_checksum(STARTER)
    assert (
        client.post(submit_path, make_submission_data(SOGA_STARTER, replaces=entry.key)).status_code
        == 409
    )


def test_an_entrys_key_does_not_let_another_browser_replace_it(event, client):
    entry, submit_path = enter_player(event), reverse_event_url("join_submit", event.invitation)
    client.post(submit_path, make_submission_data(OVER_LIMIT_PARTY, player="Player 2"))
    for browser in (client, Client()):
        page = browser.post(submit_path, make_submission_data(SOGA_STARTER, replaces=entry.key))
        assert page.status_code == 409 and "Player 1" not in page.text
    assert entry.versions.count() == 1


def test_updated_preview_keeps_the_players_name(event, client):
    page = client.post(
        reverse_event_url("join_read", event.invitation),
        make_submission_data(LEADERLESS_PARTY, player="Player 1"),
    )
    assert 'value="Player 1"' in page.text


def test_acceptance_closes_returned_entry_but_not_manually_reopened_entry(event, judge):
    late, returned = enter_player(event), enter_player(event, "Player 2")
    post_entry_action(judge, late, "reopen")
    post_ruling(judge, returned, "returned", "A slip")
    for entry in (late, returned):
        post_ruling(judge, entry, "accepted")
    assert (reload_entry(late).reopened, reload_entry(returned).reopened) == (True, False)


def test_invitation_page_shows_when_submissions_are_closed(event, judge):
    assert "has closed" not in judge.get(reverse_event_url("invite", event.key)).text
    expire_deadline(event)
    assert "has closed" in judge.get(reverse_event_url("invite", event.key)).text


def test_revoked_link_shows_error_and_redisplays_posted_list(event, organiser, client):
    entry = enter_player(event)
    organiser.post(reverse_event_url("new_invitation", event.key))
    post_entry_action(organiser, entry, "reissue")
    assert "no longer works" in client.get(reverse_event_url("join", event.invitation)).text
    for path in (
        reverse_event_url("join_submit", event.invitation),
        reverse_event_url("bring_submit", entry.receipt, 0),
    ):
        page = client.post(path, make_submission_data(OVER_LIMIT_PARTY, player="Ada"))
        assert (page.status_code, page.context["unsent_list"]) == (
            404,
            write_json(OVER_LIMIT_PARTY),
        )
