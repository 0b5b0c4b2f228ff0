import re
from dataclasses import replace
from io import BytesIO

import pypdfium2
import pytest
import zxingcpp
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from builder.lists.formats.code import build_code_path, write_code
from rules import Purchase
from rules.checksum import compute_checksum
from tests.support.markup import flatten_html
from tests.support.parties import make_model
from tests.support.tournament import (
    SOGA_STARTER,
    STARTER,
    enter_player,
    get_or_create_user,
    make_event,
    make_logged_in_client,
    post_entry_list,
    reverse_event_url,
)

MODIFIED_PARTY = replace(
    STARTER, models=(*STARTER.models[:2], make_model("citadel-guard", "pouch"))
)


def get_comparison_page(client, event, code, **query):
    return client.get(reverse_event_url("compare", event.key), {"code": code, **query})


def test_a_checksum_matches_however_it_is_typed(event, judge):
    entry, _ = enter_player(event), enter_player(event, "Player 2", SOGA_STARTER)
    code_text = compute_checksum(STARTER).lower().replace("-", " ").replace("1", "l")
    (result,) = get_comparison_page(judge, event, code_text).context["comparison"].results
    assert (result.entry, result.is_match) == (entry, True)


def test_sheet_of_earlier_version_is_reported_with_diff(event, judge):
    post_entry_list(enter_player(event), MODIFIED_PARTY)
    page = get_comparison_page(judge, event, compute_checksum(STARTER))
    (result,) = page.context["comparison"].results
    assert "out of date" in page.text
    assert result.differences.only_first == ["Citadel Guard"]
    assert result.differences.only_second == ["Citadel Guard with Pouch"]


def test_a_qr_link_is_compared_with_the_player_that_it_names(event, judge):
    entry, _ = enter_player(event), enter_player(event, "Player 2", MODIFIED_PARTY)
    link = f"https://example.org{build_code_path(replace(MODIFIED_PARTY, player='player 1'))}"
    (result,) = get_comparison_page(judge, event, link).context["comparison"].results
    assert (result.entry, result.is_match) == (entry, False)
    assert result.differences.only_first == ["Citadel Guard with Pouch"]


def test_sheet_without_name_is_compared_with_nearest_or_selected_entry(event, judge):
    entry, other = enter_player(event), enter_player(event, "Player 2", SOGA_STARTER)
    (nearest,) = (
        get_comparison_page(judge, event, write_code(MODIFIED_PARTY)).context["comparison"].results
    )
    (selected,) = (
        get_comparison_page(judge, event, compute_checksum(STARTER), entry=other.key)
        .context["comparison"]
        .results
    )
    assert (nearest.entry, nearest.is_guess, nearest.is_match) == (entry, True, False)
    assert (selected.entry, selected.is_match) == (other, False)


def test_checksum_typo_does_not_match_but_suggests_entry(event, judge):
    entry = enter_player(event)
    page = get_comparison_page(judge, event, "7" + compute_checksum(STARTER)[1:])
    assert (page.context["comparison"].results, page.context["comparison"].similar_versions) == (
        [],
        [entry.get_current_version()],
    )


def test_invalid_code_returns_400(event, judge):
    for code_text in ("hello", "\0", "EF1" + "x" * 50, "½" * 9):
        assert get_comparison_page(judge, event, code_text).status_code == 400


def test_a_printed_sheets_qr_code_leads_a_judge_to_the_comparison(event, judge):
    entry = enter_player(event)
    with pypdfium2.PdfDocument(
        judge.get(reverse_event_url("receipt_pdf", entry.receipt, 0)).content
    ) as pdf:
        (barcode,) = zxingcpp.read_barcodes(pdf[0].render(scale=3).to_pil())
    post_entry_list(entry, MODIFIED_PARTY)
    link = re.search(
        rf'href="({reverse_event_url("compare", event.key)}[^"]+)', judge.get(barcode.text).text
    )[1]
    (result,) = judge.get(link).context["comparison"].results
    assert (result.entry, result.differences.only_second) == (
        entry,
        ["Citadel Guard with Pouch"],
    )


def scan_image(client, event, image):
    file = BytesIO()
    image.save(file, "PNG")
    fields = {"file": SimpleUploadedFile("image.png", file.getvalue())}
    return client.post(reverse_event_url("scan_read", event.key), fields, follow=True)


@pytest.mark.parametrize(("party", "is_match"), [(STARTER, True), (MODIFIED_PARTY, False)])
def test_scanned_sheet_opens_its_players_entry(event, judge, party, is_match):
    entry, _ = enter_player(event), enter_player(event, "Player 2", SOGA_STARTER)
    link = f"https://example.org{build_code_path(replace(party, player='Player 1'))}"
    barcode = zxingcpp.create_barcode(link, zxingcpp.BarcodeFormat.QRCode)
    page = scan_image(judge, event, Image.fromarray(zxingcpp.write_barcode_to_image(barcode, 5)))
    (result,) = page.context["comparison"].results
    assert (page.request["PATH_INFO"], result.is_match) == (entry.get_absolute_url(), is_match)


def test_scan_without_qr_code_returns_to_the_form_with_a_message(event, judge):
    page = scan_image(judge, event, Image.new("L", (100, 100), "white"))
    assert page.resolver_match.url_name == "compare" and len(page.context["messages"]) == 1


def test_checksum_without_first_digit_matches_multiple_entries(event, judge):
    entries = [enter_player(event), enter_player(event, "Player 2")]
    page = get_comparison_page(judge, event, compute_checksum(STARTER)[2:])
    assert {result.entry for result in page.context["comparison"].results} == set(entries)
    assert "Go by the name on the paper" in page.text


def test_diff_shows_choice_by_display_name(event, judge):
    enter_player(event)
    adept = replace(STARTER.models[1], upgrades=(Purchase("adept-shaper", ("art-of-sorcery",)),))
    printed_party = replace(STARTER, models=(*STARTER.models[::2], adept))
    (result,) = (
        get_comparison_page(judge, event, write_code(printed_party)).context["comparison"].results
    )
    assert result.differences.only_first == ["Flameshaper with Adept Shaper (Art of Sorcery)"]


def test_list_page_offers_comparison_only_for_managed_events(event, organiser, judge, client):
    other = make_event(name="Spring Open", organiser=get_or_create_user("another"))
    other.judges.clear()

    def list_comparable_events(browser):
        return re.findall(
            r"Compare with ([^<]+)", flatten_html(browser.get(build_code_path(STARTER)))
        )

    assert list_comparable_events(organiser) == list_comparable_events(judge) == ["Winter Open"]
    assert (
        list_comparable_events(client)
        == list_comparable_events(make_logged_in_client("stranger"))
        == []
    )
