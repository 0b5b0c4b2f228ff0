import csv
import io

import openpyxl
import pytest
from django.core.management import call_command
from django.utils import timezone

from builder.accounts.models import Owner
from builder.events.exports import export_user_event_data
from builder.events.models import Event
from builder.events.rounds.models import Game
from tests.support.rounds import (
    create_draft_round,
    create_entries,
    get_round_url,
    pair_and_publish,
    set_table_result,
)
from tests.support.tournament import (
    enter_player,
    get_or_create_user,
    list_raw_page_texts,
    make_event,
    make_logged_in_client,
    reverse_event_url,
)


@pytest.fixture
def event(db):
    """A beat B 7 to 4, C and D are playing, and E has the bye."""
    event = make_event()
    create_entries(event, "ABCDE")
    set_table_result(pair_and_publish(event, 1, "ABCDE"), 1, 7, 4)
    return event


def download_export(event, extension):
    return make_logged_in_client("judge").get(reverse_event_url("export", event.key, extension))


def test_the_json_has_games_and_standings(event):
    set_table_result(event.paired_rounds.get(), 2, forfeiter="first")
    event.entries.filter(player="C").update(removed=timezone.now())
    document = download_export(event, "json").json()
    a, b, c, d, e = (entry["id"] for entry in document["entries"])
    assert document["games"] == [
        {"round": 1, "table": 1, "players": [a, b], "vp": [7, 4], "result": "played"},
        {"round": 1, "table": 2, "players": [c, d], "vp": [0, 5], "result": "forfeit"},
        {"round": 1, "table": None, "players": [e], "vp": [5], "result": "bye"},
    ]
    fields = ("place", "player", "points", "vp", "vp_against")
    assert [tuple(row[name] for name in fields) for row in document["standings"]] == [
        (1, d, 3, 5, 0),
        (1, e, 3, 5, 0),
        (3, a, 3, 7, 4),
        (4, b, 0, 4, 7),
    ]


def test_a_game_with_no_result_has_no_vp(event):
    game = download_export(event, "json").json()["games"][1]
    assert (game["vp"], game["result"]) == (None, None)


def test_user_export_has_only_the_users_games(event):
    owner, _ = Owner.objects.get_or_create(user=get_or_create_user("player"))
    event.entries.filter(player="B").update(owner=owner)
    (entry,) = export_user_event_data(get_or_create_user("player"))["entries"]
    (game,) = entry["games"]
    assert (game["players"][1], game["vp"]) == (entry["id"], [7, 4])


def test_deleting_the_event_deletes_its_rounds(event):
    make_logged_in_client("organiser").post(
        reverse_event_url("delete", event.key), {"confirm": event.name}
    )
    assert not Game.objects.exists()


def test_a_draft_is_in_no_export(db):
    event = make_event()
    create_entries(event, "AB")
    create_draft_round(event, 1)
    document = download_export(event, "json").json()
    assert (document["games"], document["standings"]) == ([], [])
    assert b"Place" not in download_export(event, "csv").content


def test_the_spreadsheets_have_games_and_standings(event):
    event.entries.filter(player="A").update(player="=A")
    rows = list(
        csv.DictReader(io.StringIO(download_export(event, "csv").content.decode("utf-8-sig")))
    )
    columns = ("Place", "Tournament points", "Round 1 opponent", "Round 1 VP", "Round 1 VP against")
    assert [rows[1][name] for name in columns] == ["5", "0", "'=A", "4", "7"]
    assert [rows[4][name] for name in columns] == ["1", "3", "", "5", "0"]
    workbook = openpyxl.load_workbook(io.BytesIO(download_export(event, "xlsx").content))
    assert list(workbook["Games"].values)[1] == (1, 1, "=A", 7, "B", 4, "played")
    assert list(workbook["Standings"].values)[2] == (2, "=A", 3, 7, 4, 0)


def test_pairings_slips_and_standings_pdfs_have_expected_text(event):
    def get_pdf_text(name, *number):
        pdf = make_logged_in_client("judge").get(get_round_url(name, event, *number)).content
        return " ".join(" ".join(list_raw_page_texts(pdf)).split())

    assert "A 1 B B 1 A C 2 D D 2 C E Bye" in get_pdf_text("pairings_pdf", 1)
    assert get_pdf_text("slips_pdf", 1).count("SIGNATURE") == 2
    assert "1 E 3 1–0–0 +5 5 2 A 3 1–0–0 +3 7" in get_pdf_text("standings_pdf")


def test_public_page_lists_names_before_charts_and_links_to_public_display(event, client):
    enter_player(event, "Latecomer")
    assert (
        get_round_url("public_display", event)
        in client.get(reverse_event_url("public", event.key)).text
    )
    Event.objects.update(revealed=timezone.now())
    page = client.get(reverse_event_url("public", event.key)).text
    assert (
        page.index(get_round_url("public_display", event))
        < page.index("Latecomer")
        < page.index("Factions")
    )


def test_the_demo_has_a_finished_event_with_byes(db, client):
    call_command("demo", stdout=io.StringIO())
    event = Event.objects.get(tournament__isnull=False)
    summary = client.get(get_round_url("public_display", event)).context["summary"]
    assert (summary.is_event_finished, len(summary.standings)) == (True, 13)
    assert [game["result"] for game in get_exported_games(event)].count("bye") == 3


def get_exported_games(event):
    client = make_logged_in_client(event.organiser.username)
    return client.get(reverse_event_url("export", event.key, "json")).json()["games"]
