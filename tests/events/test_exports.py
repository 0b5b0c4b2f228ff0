import csv
import io
from dataclasses import replace
from datetime import timedelta

import openpyxl
import pikepdf
import pypdfium2
import pytest
import zxingcpp

from builder.events import tasks as event_tasks
from builder.events.models import Bundle, Sheet
from rules.checksum import compute_checksum
from tests.support.parties import make_model
from tests.support.tournament import (
    OVER_LIMIT_PARTY,
    SOGA_STARTER,
    STARTER,
    enter_player,
    list_raw_page_texts,
    make_event,
    post_entry_action,
    post_entry_list,
    reverse_event_url,
    update_event_fields,
)

NAMES = ["=1+1", "007", "1-2", "@Žan <b>"]


def start_bundle(client, event, **fields):
    client.post(reverse_event_url("start_bundle", event.key), fields)
    return Bundle.objects.latest("pk")


def get_bundle_bookmarks(client, event, **fields):
    bundle = start_bundle(client, event, **fields)
    while (
        response := client.get(reverse_event_url("bundle_pdf", event.key, bundle.key))
    ).status_code == 302:
        client.post(reverse_event_url("bundle_step_pdf", event.key, bundle.key))
    with pikepdf.open(io.BytesIO(response.content)) as pdf, pdf.open_outline() as outline:
        titles = [item.title for item in outline.root]
    assert all(
        title in page
        for title, page in zip(titles, list_raw_page_texts(response.content), strict=True)
    )
    return titles


def test_names_stay_text_in_a_workbook(event, judge):
    for name in NAMES:
        enter_player(
            event, name, replace(STARTER, models=(*STARTER.models, make_model("nul\0bell\7")))
        )
    workbook = openpyxl.load_workbook(
        io.BytesIO(judge.get(reverse_event_url("export", event.key, "xlsx")).content)
    )
    rows = list(workbook.active.iter_rows(min_row=2))
    assert {(row[0].value, row[0].data_type) for row in rows} == {(name, "s") for name in NAMES}
    assert [cell.value for cell in rows[0][1:4]] == ["Helian League", 56, "Not legal"]


def test_no_name_in_a_csv_is_a_formula(event, judge):
    enter_player(event, "=1+1")
    text = judge.get(reverse_event_url("export", event.key, "csv")).content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["Player"], row["Points"], row["Checksum"]) == (
        "'=1+1",
        "56",
        compute_checksum(STARTER),
    )


def test_json_export_has_documents_and_verdicts_but_no_tokens(event, judge):
    entry = enter_player(event, party=OVER_LIMIT_PARTY)
    post_entry_action(judge, enter_player(event, "Player 2"), "remove")
    response = judge.get(reverse_event_url("export", event.key, "json"))
    (exported_entry,) = response.json()["entries"]
    assert exported_entry["list"]["verdict"]["findings"][0]["code"] == "over-limit"
    assert len(exported_entry["list"]["party"]["models"]) == 4
    assert entry.receipt not in response.text
    assert event.invitation not in response.text


def test_the_check_in_sheet_has_names_verdicts_and_checksums(event, judge):
    enter_player(event, "@Žan <b>", OVER_LIMIT_PARTY)
    (page,) = list_raw_page_texts(judge.get(reverse_event_url("check_in_pdf", event.key)).content)
    assert f"@Žan <b> Not legal To review {compute_checksum(OVER_LIMIT_PARTY)}" in page


@pytest.mark.parametrize(("paper", "width"), [("a4", 595), ("letter", 612)])
def test_the_poster_is_one_page_whose_qr_code_is_the_invitation(db, judge, catalogue, paper, width):
    event = make_event(name="W" * 200, banned=list(catalogue.profiles))
    poster = judge.get(reverse_event_url("poster_pdf", event.key), {"paper": paper}).content
    with pypdfium2.PdfDocument(poster) as pdf:
        assert (len(pdf), round(pdf[0].get_width())) == (1, width)
        (barcode,) = zxingcpp.read_barcodes(pdf[0].render().to_pil())
    assert barcode.text == f"http://testserver{reverse_event_url('join', event.invitation)}"


def test_all_chosen_or_changed_lists_make_one_bookmarked_pdf(event, judge):
    first, second, third = (enter_player(event, f"Player {number}") for number in (1, 2, 3))
    assert get_bundle_bookmarks(
        judge, event, which="chosen", chosen=[second.get_current_version().pk]
    ) == ["Player 2"]
    assert get_bundle_bookmarks(judge, event, which="changed") == ["Player 1", "Player 3"]
    post_entry_list(first, SOGA_STARTER)
    post_entry_action(judge, third, "rename", player="Player 4")
    assert get_bundle_bookmarks(judge, event, which="changed") == ["Player 1", "Player 4"]
    assert get_bundle_bookmarks(judge, event, which="all") == ["Player 1", "Player 2", "Player 4"]


def test_cached_sheet_is_rendered_again_after_event_date_changes(event, judge):
    enter_player(event)
    get_bundle_bookmarks(judge, event, which="all")
    previous_digests = set(Sheet.objects.values_list("heading", flat=True))
    update_event_fields(event, date=event.date + timedelta(days=7))
    get_bundle_bookmarks(judge, event, which="all")
    assert set(Sheet.objects.values_list("heading", flat=True)) - previous_digests


def test_bundle_shows_progress_and_reuses_cached_sheets(event, judge):
    for number in (1, 2):
        enter_player(event, f"Player {number}")
    bundle = start_bundle(judge, event)
    event_tasks.render_bundle_step(
        bundle, event_tasks.list_bundle_versions(bundle), "http://testserver", time_budget_seconds=0
    )
    page = judge.get(reverse_event_url("bundle", event.key, start_bundle(judge, event).key))
    assert '<progress value="1" max="2">' in page.text
    assert Sheet.objects.count() == 1
