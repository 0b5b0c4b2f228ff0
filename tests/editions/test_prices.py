import io
from functools import partial

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from builder.catalogue.cache import get_catalogue
from builder.catalogue.models import Edition, Profile
from tests.editions.helpers import get_form_fields, submit_page_form

pytestmark = pytest.mark.django_db
PRICES_URL = "/editions/errata/prices"
COST_FIELD = "profile.flameshaper.cost"  # 15 in 2026-08


def get_stored_cost():
    return Profile.objects.get(edition="errata", slug="flameshaper").cost


def upload_sheet(staff, data):
    file = SimpleUploadedFile("prices", data.encode() if isinstance(data, str) else data)
    return submit_page_form(staff, staff.get(PRICES_URL), upload="", sheet=file)


def get_pending_changes(page):
    return {row.record.slug: row.changes for row in page.context["changed_rows"]}


def test_a_price_change_takes_two_pages(staff_client):
    review = submit_page_form(
        staff_client, staff_client.get("/editions/2026-08/prices"), **{COST_FIELD: "16"}
    )
    assert "<del>15</del> → <ins>16</ins>" in review.text
    submit_page_form(staff_client, review, current="")
    assert [
        get_catalogue(edition_id).profiles["flameshaper"].cost for edition_id in (None, "2026-08")
    ] == [
        16,
        15,
    ]


def test_an_unchanged_list_starts_no_draft_and_each_change_starts_its_own(staff_client):
    page = staff_client.get("/editions/2026-08/prices")
    assert "No price was changed" in submit_page_form(staff_client, page).text
    for price in ("16", "17"):
        submit_page_form(staff_client, page, **{COST_FIELD: price})
    assert len({draft.name for draft in Edition.objects.filter(published=None)}) == 2


def test_a_stale_page_keeps_another_change_and_asks_before_replacing_it(staff_client, draft):
    stale = staff_client.get(PRICES_URL)
    submit_page_form(staff_client, stale, **{COST_FIELD: "16"})
    submit_page_form(staff_client, stale, **{"profile.flameshaper.limit": "9"})
    assert Profile.objects.filter(edition=draft, slug="flameshaper", cost=16, limit=9).exists()
    conflict_page = submit_page_form(staff_client, stale, **{COST_FIELD: "17"})
    assert "changed from 15 to 16" in conflict_page.text
    assert get_stored_cost() == 16
    submit_page_form(staff_client, conflict_page)
    assert get_stored_cost() == 17


@pytest.mark.parametrize("input_text", ["", "-1", "1.5", "1,000", "abc", "100001", "\0"])
def test_a_bad_cost_saves_nothing_and_keeps_what_was_typed(staff_client, draft, input_text):
    page = submit_page_form(
        staff_client,
        staff_client.get(PRICES_URL),
        **{COST_FIELD: "16", "profile.nightshade.cost": input_text},
    )
    assert [row.record.slug for row in page.context["invalid_rows"]] == ["nightshade"]
    assert (get_stored_cost(), get_form_fields(page)[COST_FIELD]) == (15, ["16"])


def test_an_old_sheet_reverts_nothing(staff_client, draft):
    sheet = staff_client.get(f"{PRICES_URL}.csv").content
    assert get_pending_changes(upload_sheet(staff_client, sheet)) == {}
    submit_page_form(staff_client, staff_client.get(PRICES_URL), **{COST_FIELD: "16"})
    page = upload_sheet(staff_client, sheet)
    assert get_pending_changes(page) == {}
    assert "The newer one is kept" in page.text
    edited = b"Id,Cost,When downloaded\nflameshaper,17,was 15/1/none"
    assert "changed from 15 to 16" in upload_sheet(staff_client, edited).text


def make_workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "make_file",
    [
        partial(str, "Our prices\n\nCost (RP);NAME\r\n16,00; flameshaper \r\n;\r\n"),
        partial("Id\tPrice\nflameshaper\t16 RP".encode, "utf-16"),
        partial(make_workbook, ["Name", "Cost"], ["Flameshaper", 16.0]),
        partial(make_workbook, ["Name,Cost"], ["Flameshaper,16"]),
    ],
)
def test_uploaded_sheet_fills_the_form_and_is_saved_on_submit(staff_client, draft, make_file):
    page = upload_sheet(staff_client, make_file())
    assert (get_pending_changes(page), get_stored_cost()) == ({"flameshaper": {"cost": 16}}, 15)
    submit_page_form(staff_client, page)
    assert get_stored_cost() == 16


def test_sheet_errors_include_row_numbers(staff_client, draft):
    sheet = "Name,Id,Cost\nFlameshapr,,1\nNightshade,,x\n\nNightshade,,2\nNightshade,flameshaper,3"
    errors = upload_sheet(staff_client, sheet).context["report"].errors
    assert [error[:5] for error in errors] == ["Row 2", "Row 3", "Row 5", "Row 6"]
    assert "Did you mean “Flameshaper”" in errors[0]


@pytest.mark.parametrize("data", [b"", b"a,b\n1,2", b"\x89PNG", b"PK\x03\x04", b"Id,Cost,Price\n"])
def test_unsupported_file_is_rejected(staff_client, draft, data):
    assert upload_sheet(staff_client, data).context["report"].errors
