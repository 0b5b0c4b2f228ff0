import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from builder.events.models import Entry
from builder.events.names import MissingPlayer, find_missing_players, parse_player_names
from builder.lists.formats.document import write_json
from tests.support.markup import flatten_html
from tests.support.tournament import (
    LEADERLESS_PARTY,
    OVER_LIMIT_PARTY,
    SOGA_STARTER,
    STARTER,
    enter_player,
    expire_deadline,
    list_version_codes,
    make_event,
    make_submission_data,
    post_entry_action,
    post_entry_list,
    post_ruling,
    reload_entry,
    reverse_event_url,
    update_event_fields,
)


def list_dashboard_players(client, event, **query):
    return [
        row.entry.player
        for row in client.get(reverse_event_url("dashboard", event.key), query).context["rows"]
    ]


def test_the_table_is_filtered_and_ordered(event, judge):
    enter_player(event, "Player 10", SOGA_STARTER)
    enter_player(event, "Player 2", OVER_LIMIT_PARTY)
    post_ruling(judge, enter_player(event, "Émile"), "accepted")
    assert list_dashboard_players(judge, event) == ["Émile", "Player 2", "Player 10"]
    assert list_dashboard_players(judge, event, order="points") == [
        "Player 2",
        "Player 10",
        "Émile",
    ]
    assert list_dashboard_players(judge, event, show="illegal") == ["Player 2"]
    assert (
        list_dashboard_players(judge, event, show="accepted")
        == list_dashboard_players(judge, event, q="EMI")
        == ["Émile"]
    )
    assert list_dashboard_players(judge, event, faction="Empire of Soga", show="?", order="\0") == [
        "Player 10"
    ]
    assert (
        "Flameshaper has Limit 3 and you have 4."
        in judge.get(reverse_event_url("dashboard", event.key)).text
    )


@pytest.mark.parametrize("page", ["dashboard", "public", "expected", "exports", "compare"])
def test_query_count_is_independent_of_entry_count(event, judge, page):
    def count_queries(new_entry_count):
        update_event_fields(event, revealed=None)
        for number in range(new_entry_count):
            post_ruling(
                judge,
                enter_player(event, f"Player {number}", OVER_LIMIT_PARTY),
                "accepted",
                "House rule",
            )
        update_event_fields(event, revealed=event.deadline)
        with CaptureQueriesContext(connection) as captured_queries:
            assert judge.get(reverse_event_url(page, event.key)).status_code == 200
        return len(captured_queries)

    assert count_queries(2) == count_queries(14)


def test_duplicate_name_is_flagged_until_renamed_or_removed(event, judge):
    first, second = enter_player(event, "Žan  One"), enter_player(event, "one, zan")
    assert len(list_dashboard_players(judge, event, show="doubled")) == 2
    post_entry_action(judge, second, "rename", player="Player 2")
    assert list_dashboard_players(judge, event, show="doubled") == []
    post_entry_action(judge, first, "remove")
    assert list_dashboard_players(judge, event) == ["Player 2"]
    assert post_entry_list(first, SOGA_STARTER).status_code == 409
    post_entry_action(judge, first, "restore")
    assert len(list_dashboard_players(judge, event)) == 2


def test_expected_player_without_active_entry_is_missing(event, judge, client):
    enter_player(event, "player ONE")
    client.post(reverse_event_url("withdraw", enter_player(event, "Player Two").receipt))
    judge.post(
        reverse_event_url("expected", event.key), {"expected": "One, Player\r\n\r\nPlayer Two\r\n"}
    )
    assert judge.get(reverse_event_url("expected", event.key)).context["missing_players"] == [
        MissingPlayer("Player Two")
    ]


def test_missing_player_links_to_existing_entry_and_duplicate_name_to_new_entry(event, judge):
    judge.post(reverse_event_url("walk_in_read", event.key), {"player": "twin"})
    judge.post(reverse_event_url("expected", event.key), {"expected": "Twin\nTwin"})
    page = judge.get(reverse_event_url("expected", event.key)).text
    link = f"{Entry.objects.get().get_absolute_url()}?enter=list"
    assert page.count(f'href="{link}#enter"') == 1
    assert ' open><summary id="enter">' in flatten_html(judge.get(link))
    assert page.count("?player=Twin") == 1


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffAa Bb\nCc\nDd\n",
        "1. Aa Bb\n2) Cc\n- Dd",
        "Aa Bb, Cc, Dd",
        "Aa Bb; Cc; Dd",
        "1\tAa\tBb\taa@example.org\n2\tCc\t\tcc@example.org\n3\tDd",
    ],
)
def test_player_names_are_parsed_from_pasted_formats(text):
    assert parse_player_names(text) == ["Aa Bb", "Cc", "Dd"]


def test_similar_name_is_suggested_and_duplicate_names_need_separate_entries():
    missing = find_missing_players(["Player Seven", "Twin", "Twin"], ["Playr Seven", "Twin"])
    assert missing == [MissingPlayer("Player Seven", "Playr Seven"), MissingPlayer("Twin")]


def test_a_walk_in_is_entered_once_after_the_deadline(event, judge):
    expire_deadline(event)
    for _ in "12":
        fields = {"player": "Player 1", "text": write_json(STARTER), "nonce": "n"}
        judge.post(reverse_event_url("walk_in_read", event.key), fields)
    assert Entry.objects.get().get_current_version().party == STARTER


def test_walk_in_without_list_submits_through_private_link(event, judge):
    expire_deadline(event)
    page = judge.post(
        reverse_event_url("walk_in_read", event.key), {"player": "Player 1"}, follow=True
    )
    entry = Entry.objects.get()
    link = entry.single_use_link.get_absolute_url()
    assert link in page.text
    assert Client().post(link).url == reload_entry(entry).private_path
    post_entry_list(reload_entry(entry), STARTER)
    assert entry.get_current_version().snapshot.total == 56


def test_reissue_revokes_all_access_through_old_token(event, judge, client):
    fields = make_submission_data(STARTER, player="Player 1")
    old_path = client.post(reverse_event_url("join_submit", event.invitation), fields).url
    entry = Entry.objects.get()
    post_entry_action(judge, entry, "reissue")
    new_path = reload_entry(entry).private_path
    assert (client.get(old_path).status_code, client.get(new_path).status_code) == (404, 200)
    assert new_path not in client.get(reverse_event_url("list")).text
    assert client.post(reverse_event_url("join_submit", event.invitation), fields).url != new_path


def test_return_requires_reason_shows_it_to_player_and_reopens_entry(event, judge, client):
    entry = enter_player(event)
    expire_deadline(event)
    assert post_ruling(judge, entry, "returned").status_code == 400
    post_ruling(judge, entry, "returned", "Wrong <b>file</b>")
    assert "Wrong &lt;b&gt;file&lt;/b&gt;" in client.get(entry.private_path).text
    assert post_entry_list(entry, SOGA_STARTER).status_code == 302
    assert entry.get_current_version().ruling == ""


def test_replacing_clears_the_acceptance(event, judge):
    entry = enter_player(event)
    post_ruling(judge, entry, "accepted")
    post_entry_list(entry, SOGA_STARTER)
    assert list_dashboard_players(judge, event, show="waiting") == ["Player 1"]


def test_an_accepted_illegal_list_shows_who_overruled_and_why(event, judge, organiser, client):
    entry = enter_player(event, party=OVER_LIMIT_PARTY)
    assert post_ruling(judge, entry, "accepted").status_code == 400
    post_ruling(judge, entry, "accepted", "House rule")
    assert "Overruled by judge: House rule" in flatten_html(
        organiser.get(reverse_event_url("dashboard", event.key))
    )
    organiser.post(reverse_event_url("reveal", event.key))
    for path in (entry.private_path, reverse_event_url("public", event.key)):
        page = flatten_html(client.get(path))
        assert "overruling the verdict,</b> by judge" in page
        assert "House rule" in page


def test_a_list_that_was_replaced_meanwhile_is_not_accepted(event, judge):
    entry = enter_player(event)
    reviewed_version = entry.get_current_version()
    post_entry_list(entry, SOGA_STARTER)
    response = post_ruling(
        judge, entry, "accepted", "Typed with care", number=reviewed_version.number
    )
    judge.post(reverse_event_url("accept", event.key), {"lists": reviewed_version.pk})
    assert (response.status_code, entry.get_current_version().ruling) == (400, "")


def test_bulk_accept_applies_only_to_legal_lists_of_event(event, judge):
    entries = [
        enter_player(event),
        enter_player(event, "Player 2", OVER_LIMIT_PARTY),
        enter_player(make_event()),
    ]
    judge.post(
        reverse_event_url("accept", event.key),
        {"chosen": [item.get_current_version().pk for item in entries] + ["x"]},
    )
    assert [item.get_current_version().ruling for item in entries] == ["accepted", "", ""]


@pytest.mark.parametrize(("returned", "status"), [(True, 409), (False, 302)])
def test_amending_leader_closes_returned_entry_but_not_manually_reopened_entry(
    event, judge, returned, status
):
    entry = enter_player(event, party=LEADERLESS_PARTY)
    expire_deadline(event)
    if returned:
        post_ruling(judge, entry, "returned", "Name a Leader.")
    else:
        post_entry_action(judge, entry, "reopen")
    judge.post(reverse_event_url("confirm", event.key, entry.key), {"number": 1, "leader": 0})
    post_ruling(judge, entry, "accepted")
    assert post_entry_list(entry, SOGA_STARTER).status_code == status


def test_a_judge_names_a_leader_as_a_new_version(event, judge):
    entry = enter_player(event, party=LEADERLESS_PARTY)
    judge.post(reverse_event_url("confirm", event.key, entry.key), {"number": 1, "leader": 0})
    assert [list_version_codes(item) for item in entry.versions.order_by("number")] == [
        ["no-leader"],
        [],
    ]
