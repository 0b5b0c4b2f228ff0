"""No font has U+0378 or its unassigned neighbours, so these pass whatever fonts are installed."""

import pytest
from django.core.management import call_command

from builder.lists.formats.document import write_json
from builder.printing.pdf import join_pdfs, render_html_pdf
from builder.printing.weasyprint_backend import format_missing_glyph_notice
from tests.support.parties import SOGA, make_leader, make_party
from tests.support.pdfs import extract_pdf_text, list_page_texts
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db
NOTICE = "No installed font can print U+0378."


def make_party_with_nickname(nickname):
    return make_party(SOGA, make_leader("clan-champion", nickname=nickname))


@pytest.mark.parametrize("path", ["cards", "cards?card=poker", "sheet", "sheet?kind=play"])
def test_api_pdf_names_a_character_without_a_font(client, path):
    def fetch_page_texts(nickname):
        document = write_json(make_party_with_nickname(nickname))
        return list_page_texts(client.post(f"/api/v1/{path}", document, "application/json").content)

    printable_pages, unprintable_pages = (
        fetch_page_texts("Łucja Иван"),
        fetch_page_texts("Łucja \u0378"),
    )
    assert "No installed font" not in " ".join(printable_pages)
    assert NOTICE in unprintable_pages[0]
    assert len(unprintable_pages) == len(printable_pages)


def test_page_and_command_pdfs_name_a_character_without_a_font(client, tmp_path):
    unprintable = make_party_with_nickname("\u0378")
    response = client.get(f"/parties/{save_party_for(client, unprintable).key}/sheet.pdf")
    assert NOTICE in extract_pdf_text(response.content)
    (tmp_path / "party.json").write_text(write_json(unprintable))
    call_command("cards", tmp_path / "party.json", output=tmp_path / "cards.pdf")
    assert NOTICE in extract_pdf_text((tmp_path / "cards.pdf").read_bytes())


def test_notice_is_on_every_page_of_an_event_print_and_survives_joining():
    pdf = render_html_pdf('<p>\u0378<p style="break-before: page">Second', "events/paper.css")
    assert [NOTICE in text for text in list_page_texts(join_pdfs([("First", pdf)]))] == [True, True]


def test_invisible_characters_are_not_named():
    assert "No installed font" not in extract_pdf_text(
        render_html_pdf("a\u200d\u200b\u00ad\ufe0f\u2066\u2069b")
    )


def test_notice_transliterates_and_stays_a_valid_css_string():
    assert (
        format_missing_glyph_notice("김＂＼")
        == "No installed font can print U+AE40 (Gim), U+FF02, U+FF3C."
    )
    notice = format_missing_glyph_notice([chr(0xAC00 + offset) for offset in range(500)])
    assert "500 characters" in notice and notice.count("U+") == 12
