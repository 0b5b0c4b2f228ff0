"""Lists in Word, OpenDocument, RTF, HTML, PDF and e-mail files."""

import json
import pickle
from email.message import EmailMessage

import pikepdf
import pytest

from builder.lists.exceptions import MultipleListsError, ParseError
from builder.lists.extraction.docx import load_docx
from builder.lists.extraction.html import load_html
from builder.lists.extraction.mail import load_email
from builder.lists.extraction.odt import load_odt
from builder.lists.extraction.rtf import load_rtf
from builder.lists.types import OLE_SIGNATURE
from tests.support.answers import list_profile_ids
from tests.support.list_files import SAMPLES_DIRECTORY, make_zip, save_to_bytes
from tests.support.list_samples import assert_sample_is_read

DIRECTORY = SAMPLES_DIRECTORY / "documents"
SAMPLES = json.loads((DIRECTORY / "expected.json").read_bytes())
LIST = "Helian League, 85 RP\nCitadel Guard (Leader)\nFlameshaper\n"
PROFILES = ["citadel-guard", "flameshaper"]
OLD_DOC = OLE_SIGNATURE + "WordDocument".encode("utf-16-le")


@pytest.mark.parametrize("name", SAMPLES)
def test_sample_is_read(parse_input, catalogue, name):
    parse_result = parse_input((DIRECTORY / name).read_bytes())
    assert_sample_is_read(parse_result.party, SAMPLES[name], parse_input, catalogue)
    has_struck_line = any("~~" in line for line in SAMPLES[name]["lines"])
    assert ("~~" in parse_result.original) == has_struck_line
    assert has_struck_line or not parse_result.party.questions


def make_docx_paragraph(text, run_properties="", paragraph_properties=""):
    return (
        f"<p><pPr>{paragraph_properties}</pPr><r><rPr>{run_properties}</rPr><t>{text}</t></r></p>"
    )


def test_docx_marks_hidden_text_and_reads_every_part():
    styles = (
        '<style styleId="Gone"><rPr><strike/></rPr></style>'
        '<style styleId="Child"><basedOn val="Gone"/></style>'
    )
    cells = "".join(f"<tc>{make_docx_paragraph(text)}</tc>" for text in ("Anari", "", "2"))
    body = [
        make_docx_paragraph("double", "<dstrike/>"),
        make_docx_paragraph("hidden", "<vanish/>"),
        make_docx_paragraph("white", '<color val="FFFFFF"/>'),
        make_docx_paragraph("styled", '<rStyle val="Child"/>'),
        make_docx_paragraph("restored", '<strike val="0"/>', '<pStyle val="Gone"/>'),
        make_docx_paragraph("item", "", '<numPr><ilvl val="1"/><numId val="3"/></numPr>'),
        f"<tbl><tr>{cells}</tr></tbl>",
    ]
    parts = {
        "document": "".join(body),
        "styles": styles,
        "header1": make_docx_paragraph("Soga"),
        "footer1": make_docx_paragraph("Page 1 of 2"),
        "comments": make_docx_paragraph("swap it"),
    }
    data = make_zip(**{f"word/{name}.xml": f"<x>{xml}</x>" for name, xml in parts.items()})
    assert list(filter(None, load_docx(data).lines)) == [
        *("Soga", "~~double~~", "~~hidden~~", "~~white~~", "~~styled~~", "restored"),
        *("  - item", "Anari\t\t2", "// swap it"),
    ]


def test_odt_shows_tracked_deletion_and_comment():
    content = (
        '<x><body><text><tracked-changes><changed-region id="1"><deletion>'
        "<change-info><creator>A</creator></change-info><p>Anari</p><p/>"
        "</deletion></changed-region></tracked-changes>"
        '<p><change change-id="1"/>2x<s/>Flameshaper<annotation><p>or 3</p></annotation></p>'
        "</text></body></x>"
    )
    lines = load_odt(make_zip(**{"content.xml": content})).lines
    assert lines == ["~~Anari~~", "2x Flameshaper", "// or 3"]


def test_rtf_decodes_text_tables_and_revisions():
    data = (
        rb"{\rtf1\ansi\ansicpg1251{\fonttbl{\f0 Arial;}}{\*\generator X}\'e4\'e0 \u-10179?\u-9135?"
        rb"\par "
        rb"{\deleted 3x}2x \v A\v0  B\par\trowd\intbl Anari\cell 2\cell\row\pard End}"
    )
    assert load_rtf(data).lines == ["да 👑", "~~3x~~2x ~~A~~ B", "Anari\t2", "End"]


def test_html_applies_its_style_sheet():
    page = (
        "<html><head><title>T</title><style>ol .old {text-decoration: line-through}</style></head>"
        "<ol start=2><li>One\n <!-- x --> line<li class=old>Two</ol>"
        "<p style='display: none'>Three</p>"
        "<table><tr><td>Anari<td><s>1</s> 2</table><script>x</script>"
    )
    assert load_html(page).lines == ["- One line", "- ~~Two~~", "~~Three~~", "Anari\t~~1~~ 2"]


def make_pdf(*texts, commands="", page_count=1):
    """Return a PDF with each of `texts`, (x, y, text), in 12 pt Helvetica, then `commands`."""
    with pikepdf.new() as pdf:
        font = {"/Type": pikepdf.Name.Font, "/Subtype": pikepdf.Name.Type1}
        for _ in range(page_count):
            page = pdf.add_blank_page()
            page.Resources = {"/Font": {"/F": font | {"/BaseFont": pikepdf.Name.Helvetica}}}
            shown = "".join(f"BT /F 12 Tf {x} {y} Td ({text}) Tj ET " for x, y, text in texts)
            page.Contents = pdf.make_stream((shown + commands).encode())
        return save_to_bytes(pdf)


def test_pdf_marks_covered_and_struck_text_but_not_underlined_text(parse_input):
    names = ("Citadel Guard", "Anari", "Flameshaper", "2x Eonian Runner")
    texts = [(50, 700 - 20 * index, name) for index, name in enumerate(names)]
    underline, stroke = "50 698 80 0.6 re f ", "50 663.5 70 0.6 re f "
    parse_result = parse_input(
        make_pdf(*texts, commands=f"{underline}{stroke}1 g 45 675 90 16 re f")
    )
    assert parse_result.original == "Citadel Guard\n~~Anari~~\n~~Flameshaper~~\n2x Eonian Runner"


def test_pdf_table_keeps_empty_cells_and_joins_wrapped_ones(parse_input):
    header = [(50, 700, "Model"), (200, 700, "Qty"), (260, 700, "Upgrades")]
    rows = [(50, 680, "Citadel Guard"), (260, 680, "Additional"), (260, 666, "Protection")]
    party = parse_input(make_pdf(*header, *rows, (50, 646, "Flameshaper"), (205, 646, "2"))).party
    assert list_profile_ids(party) == [*PROFILES, "flameshaper"]
    assert [purchase.upgrade for purchase in party.models[0].upgrades] == ["additional-protection"]


def test_pdf_of_two_columns_needs_confirming(parse_input):
    texts = [(50, 700, "Citadel Guard"), (300, 700, "Flameshaper"), (50, 680, "+ Pouch")]
    party = parse_input(make_pdf(*texts)).party
    assert [len(model.upgrades) for model in party.models] == [1, 0]
    assert "confirm-columns" in [question.content.code for question in party.questions]


def test_pdf_of_too_many_pages_is_rejected(parse_input):
    with pytest.raises(ParseError, match="11 pages; the limit is 10"):
        parse_input(make_pdf(page_count=11))


def make_email(body, *attachments, html=None):
    message = EmailMessage()
    message["From"] = "Zoë Example <zoe@example.org>"
    message.set_content(body)
    if html:
        message.add_alternative(html, subtype="html")
    for number, content in enumerate(attachments, 1):
        message.add_attachment(content, "application", "octet-stream", filename=f"file{number}")
    return message.as_bytes()


def test_email_is_read_from_its_html_body(parse_input):
    html = LIST.replace("\n", "<br>") + "<s>Anari</s>"
    parse_result = parse_input(make_email(LIST + "Anari", html=html))
    assert (parse_result.format, parse_result.sender) == ("email", "Zoë Example")
    assert list_profile_ids(parse_result.party) == PROFILES


def test_email_that_amends_its_attachment_is_a_question(parse_input):
    parse_result = parse_input(make_email("Please drop the Flameshaper.", LIST.encode()))
    (question,) = parse_result.party.questions
    assert parse_result.original.split("\n")[question.line - 1] == "Please drop the Flameshaper."


def test_unreadable_attachment_is_named(parse_input):
    with pytest.raises(ParseError, match=r"file1.*old Word document"):
        parse_input(make_email("See the file.", OLD_DOC))
    (question,) = parse_input(make_email(LIST, OLD_DOC)).party.questions
    assert question.content.code == "confirm-unread-attachment"


def test_email_with_two_lists_is_split(parse_input):
    with pytest.raises(MultipleListsError) as error:
        parse_input(make_email("Ours.", LIST.encode(), b"Anari (Leader)"))
    parts = pickle.loads(pickle.dumps(error.value)).iter_lists()
    assert [part.content for part in parts] == [LIST.encode(), b"Anari (Leader)"]


def test_deeply_forwarded_email_is_rejected(parse_input):
    data = LIST.encode()
    for _ in range(5):
        data = make_email("", data)
    with pytest.raises(ParseError, match="nested"):
        parse_input(data)


def test_html_with_a_malformed_selector_is_read():
    assert load_html("<style>li:nth-child(2n+) {display: none}</style><p>A").lines == ["A"]


@pytest.mark.parametrize(
    "data",
    [make_email(LIST).replace(b"\n", b"\r"), f"<html><pre>{LIST}</pre>".encode("utf-16")],
    ids=["email with CR", "html in UTF-16"],
)
def test_type_is_detected_in_a_rare_encoding(parse_input, data):
    parse_result = parse_input(data)
    assert parse_result.format in ("email", "html")
    assert list_profile_ids(parse_result.party) == PROFILES


@pytest.mark.parametrize(
    ("html", "expected_line"),
    [
        ("<p style='color: #FFF'>Anari", "~~Anari~~"),
        ("<font color=white>Anari</font>", "~~Anari~~"),
        ("<style>@media print, screen {p {display: none}}</style><p>Anari", "~~Anari~~"),
        ("<style>@media print {p {display: none}}</style><p>Anari", "Anari"),
        ("<style>body {background: #111; color: white}</style><p>Anari", "Anari"),
        ("<p style='color: white'><b style='color: black'>Anari", "Anari"),
        ("<blockquote>Anari</blockquote>", "> Anari"),
    ],
)
def test_html_marks_invisible_and_quoted_text(html, expected_line):
    assert load_html(html).lines == [expected_line]


def test_rtf_marks_white_text_unless_it_is_shaded():
    colours = rb"{\colortbl;\red255\green255\blue255;\red0\green0\blue0;}"
    data = rb"{\rtf1" + colours + rb"{\cf1 A} {\cf1\highlight2 B} {\cf2 C}}"
    assert load_rtf(data).lines == ["~~A~~ B C"]


@pytest.mark.parametrize(("fill", "expected_line"), [("auto", "~~Anari~~"), ("000080", "Anari")])
def test_docx_marks_white_text_in_an_unshaded_table(fill, expected_line):
    paragraph = make_docx_paragraph("Anari", '<color val="FFFFFF"/>')
    table = f'<tbl><tr><tc><tcPr><shd fill="{fill}"/></tcPr>{paragraph}</tc></tr></tbl>'
    assert load_docx(make_zip(**{"word/document.xml": table})).lines == [expected_line]


def test_forwarded_email_in_an_unknown_charset_has_its_first_sender():
    headers = "From: Judge <judge@example.org>\nContent-Type: text/plain; charset=unknown-8bit"
    data = f"{headers}\nSubject: Fwd: list\n\nFrom: Jon Reed <jon@example.org>\n\n{LIST}"
    assert load_email(data.encode()).sender == "Jon Reed"
