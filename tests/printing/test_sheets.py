import io
from dataclasses import replace

import pikepdf
import pytest
import zxingcpp

from builder.lists.formats.code import build_code_path
from builder.lists.formats.document import read_document
from builder.lists.formats.pdf import extract_attached_document
from builder.printing.pdf import join_pdfs
from builder.printing.sheets import (
    build_qr_code,
    build_sheet_content,
    render_play_sheet_pdf,
    render_sheet_pdf,
)
from rules import validate
from rules.checksum import compute_checksum
from tests.support.parties import SAND, SOGA, THENION, make_leader, make_model, make_party
from tests.support.pdfs import extract_pdf_text, iter_pdf_pages, list_page_texts, remove_whitespace

THENION_PARTY = make_party(
    THENION,
    make_leader("nightshade", "devotion-paimon"),
    make_model("rangers-guild-hunter", "devotion-paimon"),
    make_model("thenrin-swashbuckler", "imported-crossbow"),
    player="Player 1",
    notes="A private plan",
)


def decode_qr_codes(pdf):
    images = [page.render(scale=3).to_pil() for page in iter_pdf_pages(pdf)]
    return [barcode.text for image in images for barcode in zxingcpp.read_barcodes(image)]


def test_tournament_list_is_one_greyscale_page_with_all_fields(catalogue):
    pdf = render_sheet_pdf(THENION_PARTY, catalogue, event="Winter Open")
    (text,) = list_page_texts(pdf)
    for expected_text in (
        "Player 1",
        "Winter Open",
        "Coalition of Thenion",
        "Rivalry",
        "85 RP",
        "2026-08",
    ):
        assert expected_text in text
    assert (
        "Leader Nightshade" in text
        and "Verdict: Legal" in text
        and compute_checksum(THENION_PARTY) in text
    )
    assert "Discount -1" in text and "20 left of 85 RP 65" in text
    for page in iter_pdf_pages(pdf):
        assert page.render().to_pil().convert("HSV").getextrema()[1] == (0, 0)


def test_ten_models_with_an_upgrade_each_fit_one_page(catalogue):
    test_party = make_party(SOGA, *[make_model("bushi-attendant", "pouch", "utility-tool")] * 10)
    assert len(list_page_texts(render_sheet_pdf(test_party, catalogue, paper="letter"))) == 1


def test_an_illegal_list_is_marked_on_every_page(catalogue):
    pages = list_page_texts(
        render_sheet_pdf(make_party(SOGA, *["bushi-attendant"] * 70), catalogue)
    )
    assert len(pages) > 1
    assert all("NOT LEGAL" in page for page in pages)
    assert "NOT LEGAL" in extract_pdf_text(
        render_sheet_pdf(
            THENION_PARTY,
            catalogue,
            verdict=validate(THENION_PARTY, catalogue, banned=["nightshade"]),
        )
    )


def test_a_roster_has_a_column_for_each_round(catalogue):
    assert "R1 R2 R3 1 " in extract_pdf_text(
        render_sheet_pdf(replace(THENION_PARTY, kind="roster"), catalogue, rounds=3)
    )


def test_the_qr_code_holds_the_party_without_its_notes(catalogue):
    path = build_code_path(replace(THENION_PARTY, notes=""))
    pdf = render_sheet_pdf(THENION_PARTY, catalogue, site="https://lists.example/")
    assert decode_qr_codes(pdf) == [f"https://lists.example{path}"]
    assert decode_qr_codes(render_sheet_pdf(THENION_PARTY, catalogue)) == [path.removeprefix("/l/")]


def test_a_party_too_large_for_a_qr_code_still_prints(catalogue):
    names = ["".join(chr(0x430 + n * i * i % 31) for i in range(n, n + 150)) for n in range(1, 30)]
    noise = [f"{name}{7**n:x}"[:200] for n, name in enumerate(names, 100)]
    test_party = make_party(SOGA, *[make_model("bushi-attendant", nickname=name) for name in noise])
    assert build_qr_code(build_code_path(test_party)) is None
    assert "Too large for a QR" in extract_pdf_text(render_sheet_pdf(test_party, catalogue))


def test_play_sheet_prints_each_reminder_once(catalogue):
    text = extract_pdf_text(
        render_play_sheet_pdf(make_party(THENION, "nightshade", "slayer-dragoon"), catalogue)
    )
    assert text.count(catalogue.abilities["assassin"].levels[0].reminder) == 1
    assert "2 6 17 8 8 10 12 12 5 2 15" in text


def test_joined_lists_have_bookmarks(catalogue):
    sheet = render_sheet_pdf(THENION_PARTY, catalogue)
    joined = join_pdfs([("Żółć", sheet), ("(b)", sheet)])
    assert list_page_texts(joined) == list_page_texts(sheet) * 2
    with pikepdf.open(io.BytesIO(joined)) as pdf, pdf.open_outline() as outline:
        bookmarks = [(item.title, pikepdf.Page(item.destination[0]).index) for item in outline.root]
    assert bookmarks == [("Żółć", 0), ("(b)", 1)]


def test_the_attached_party_leaves_out_the_notes(catalogue):
    attached = extract_attached_document(render_sheet_pdf(THENION_PARTY, catalogue))
    assert read_document(attached, lambda _: catalogue) == replace(THENION_PARTY, notes="")


@pytest.mark.parametrize(("paper", "rounds"), [("a4", 5), ("letter", 7)])
def test_roster_round_log_fills_the_rest_of_the_page(catalogue, paper, rounds):
    roster = make_party(SOGA, *["bushi-attendant"] * 8, pool=["pouch"] * 3, kind="roster")
    pdf = render_sheet_pdf(roster, catalogue, paper=paper, rounds=rounds)
    (text,) = list_page_texts(pdf)
    numbers = " ".join(map(str, range(1, rounds + 1)))
    assert f"Round Opponent Quest Leader My score Their score {numbers}" in text
    for page in iter_pdf_pages(pdf):
        bottom_strip = page.render(crop=(0, 45, 0, page.get_height() - 110)).to_pil().convert("L")
        # The log reaches to within 40 mm of the bottom.
        assert bottom_strip.getextrema()[0] < 250
    assert "Opponent" not in extract_pdf_text(render_sheet_pdf(THENION_PARTY, catalogue))


def test_play_sheet_lists_spells_that_the_pool_can_grant(catalogue):
    roster = make_party(SAND, "vizier-of-conjurations", pool=["elemental-lineage"], kind="roster")
    text = extract_pdf_text(render_play_sheet_pdf(roster, catalogue))
    assert "Spells that Elemental Lineage can bring" in text and "Wellspring I" in text


def test_the_play_sheet_marks_a_changed_value_in_its_table(catalogue):
    def render_sheet_text(*upgrades):
        test_party = make_party(THENION, make_model("night-temple-priestess", *upgrades))
        return remove_whitespace(extract_pdf_text(render_play_sheet_pdf(test_party, catalogue)))

    assert "FieryFervor–161" in render_sheet_text()
    assert "FieryFervor–◆201" in render_sheet_text("casting-amplifier")  # 16 + 4


def test_the_play_sheet_lists_spells_by_an_element_not_yet_chosen(catalogue):
    text = extract_pdf_text(
        render_play_sheet_pdf(make_party(SAND, "djinnborn-marzban", kind="roster"), catalogue)
    )
    assert "Spells if Fire PW RCH STK Mana" in text and "Spells if Water" in text
    assert text.count("PW *:") == 1


def test_the_play_sheet_numbers_copies_as_their_cards_do(catalogue):
    test_party = make_party(THENION, "hired-blade", "nightshade", "hired-blade")
    text = remove_whitespace(extract_pdf_text(render_play_sheet_pdf(test_party, catalogue)))
    assert "HiredBlade1" in text and "HiredBlade2" in text and "Nightshade1" not in text


def test_bidi_override_in_name_does_not_reverse_printed_text(catalogue):
    assert "Open Cup 2040" in extract_pdf_text(
        render_sheet_pdf(THENION_PARTY, catalogue, event="Open\u202e Cup 2040")
    )


def test_warning_about_two_copies_is_printed_once(catalogue):
    copies = [make_model("bushi-attendant", "imported-casting-amplifier")] * 2
    party = make_party(SOGA, make_leader("clan-champion"), *copies)
    first, second = validate(party, catalogue).warnings
    assert first.message == second.message
    content = build_sheet_content(party, catalogue)
    warnings = [message for severity, message, _ in content["findings"] if severity == "warning"]
    assert warnings == [f"{first.message} (2 models)"]
