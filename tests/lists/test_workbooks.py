import io
import zipfile
from pathlib import Path

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill

from builder.lists.exceptions import InputTooLargeError, ParseError
from tests.support.answers import apply_answer_labels, list_profile_ids
from tests.support.list_files import make_ods, make_ods_row, make_workbook, make_xlsb, make_zip
from tests.support.parties import HELIAN, make_leader, make_model, make_party, make_purchase

HEADINGS = ["Unit", "Qty", "Leader", "Upgrades", "Cost"]
ROWS = [HEADINGS, ["Citadel Guard", 1, "x"], ["Flameshaper", 2]]
GUARD = make_leader("citadel-guard")
PARTY = make_party(HELIAN, GUARD, "flameshaper", "flameshaper")
ODS_ROWS = [make_ods_row(*row) for row in ROWS]
# Anari on a hidden sheet, then the party, with one merged cell for both Flameshapers.
XLS = Path(__file__).with_name("party.xls").read_bytes()


def test_a_cover_and_a_hidden_sheet_are_skipped_with_notes(parse_input):
    def hide_sheet(sheet):
        sheet.sheet_state = "hidden"
        sheet.parent.active = 1

    parse_result = parse_input(
        make_workbook(hide_sheet, Old=[HEADINGS, ["Anari"]], Cover=[["2026-10-20"]], List=ROWS)
    )
    assert (parse_result.format, parse_result.party) == ("xlsx", PARTY)
    assert sum("sheet" in note.message for note in parse_result.notes) == 2


@pytest.mark.parametrize(
    ("rows", "label", "expected"),
    [
        ([HEADINGS, ["Flameshaper"]], "Leave it out", PARTY),
        ([HEADINGS, ["Flameshaper"]], "Read it instead", make_party(HELIAN, "flameshaper")),
        ([["Flameshaper"]], "Add it to the list", make_party(HELIAN, GUARD, *["flameshaper"] * 3)),
        (
            [["Upgrade", "Model"], ["Pouch", "Citadel Guard"]],
            "Give the models these upgrades",
            make_party(HELIAN, make_leader("citadel-guard", "pouch"), "flameshaper", "flameshaper"),
        ),
        ([["We play at", "60"]], "Leave it out", PARTY),
    ],
)
def test_second_visible_sheet_produces_question(parse_input, rows, label, expected):
    assert (
        apply_answer_labels(parse_input(make_workbook(List=ROWS, More=rows)).party, label)
        == expected
    )


def test_a_workbook_without_headings(parse_input):
    actual = parse_input(make_workbook(List=[["Flameshaper", 2, 30], ["Pool", "Pouch"]])).party
    assert (len(actual.models), actual.pool) == (2, (make_purchase("pouch"),))


def hide_row(sheet):
    sheet.row_dimensions[3].hidden = True


def set_strikethrough(sheet):
    sheet["A3"].font = Font(strike=True)


def hide_column(sheet):
    sheet.column_dimensions["B"].hidden = True


def set_count_formula(sheet):
    sheet["B3"] = "=1+1"


@pytest.mark.parametrize(
    ("edit_sheet", "label", "remaining_count"),
    [
        (hide_row, "Count it", 1),
        (set_strikethrough, "Count it", 1),
        (hide_column, "Read it too", 2),
        (set_count_formula, "× 2", 1),
    ],
)
def test_hidden_struck_or_unevaluated_cell_produces_question(
    parse_input, edit_sheet, label, remaining_count
):
    actual = parse_input(make_workbook(edit_sheet, List=ROWS)).party
    assert apply_answer_labels(actual, label) == PARTY
    assert len(apply_answer_labels(actual, "Leave it out").models) == remaining_count


def test_formulas_for_costs_need_no_result(parse_input):
    rows = [HEADINGS, ROWS[1], ["Flameshaper", 2, None, None, "=B3*15"]]
    rows.append(["Total", "=SUM(B2:B3)", None, None, "=SUM(E2:E3)"])
    assert parse_input(make_workbook(List=rows)).party == PARTY


def test_a_comment_on_a_cell_is_not_dropped(parse_input):
    def add_comment(sheet):
        sheet["A3"].comment = Comment("Pouch", "")

    actual = apply_answer_labels(
        parse_input(make_workbook(add_comment, List=ROWS)).party, "It has Pouch"
    )
    assert actual == make_party(HELIAN, GUARD, *[make_model("flameshaper", "pouch")] * 2)


def test_formatting_of_distant_cells_is_ignored(parse_input):
    def format_distant_cells(sheet):
        for coordinate in ("XFD1", "A1048576"):
            sheet[coordinate].fill = PatternFill("solid", "FF0000")
        sheet.merged_cells.add("G9:XFD1048575")

    assert parse_input(make_workbook(format_distant_cells, List=ROWS)).party == PARTY


def parse_with_merged_model(read, *rows):
    return read(
        make_workbook(lambda sheet: sheet.merge_cells("A3:A4"), List=[*ROWS[:2], *rows])
    ).party


def test_merged_model_with_cost_on_each_row_is_multiple_copies(parse_input):
    assert (
        parse_with_merged_model(
            parse_input, ["Flameshaper", None, None, None, 15], [*[None] * 4, 15]
        )
        == PARTY
    )


def test_merged_model_with_upgrade_on_each_row_produces_question(parse_input):
    actual = parse_with_merged_model(
        parse_input, ["Flameshaper", None, None, "Pouch"], [None, None, None, "First Aid"]
    )
    single_model = make_model("flameshaper", "pouch", "first-aid")
    assert apply_answer_labels(actual, "The same model") == make_party(HELIAN, GUARD, single_model)
    separate_models = make_model("flameshaper", "pouch"), make_model("flameshaper", "first-aid")
    assert apply_answer_labels(actual, "Another Flameshaper") == make_party(
        HELIAN, GUARD, *separate_models
    )


def test_ods_trailing_empty_rows_are_ignored(parse_input):
    empty_rows = make_ods_row(
        '<table:table-cell table:number-columns-repeated="1024"/>',
        attributes='table:number-rows-repeated="1048573"',
    )
    parse_result = parse_input(make_ods(*ODS_ROWS, empty_rows))
    assert (parse_result.format, parse_result.party) == ("ods", PARTY)


def test_ods_hidden_row_and_unevaluated_formula_produce_questions(parse_input):
    hidden = make_ods_row("Anari", attributes='table:visibility="collapse"')
    formula = make_ods_row("Flameshaper", '<table:table-cell table:formula="of:=1+1"/>')
    actual = parse_input(make_ods(*ODS_ROWS[:2], formula, hidden)).party
    expected = ["citadel-guard", "flameshaper", "flameshaper", "anari"]
    assert list_profile_ids(apply_answer_labels(actual, "× 2", "Count it")) == expected


def test_an_xls_workbook(parse_input):
    parse_result = parse_input(XLS)
    assert (parse_result.format, parse_result.party) == ("xls", PARTY)


def test_truncated_xls_is_rejected(parse_input):
    with pytest.raises(ParseError, match="damaged"):
        parse_input(XLS[:1500])


def test_ods_with_millions_of_repeated_cells_is_rejected(parse_input):
    value = 'office:value-type="float" office:value="1"'
    cell = f'<table:table-cell table:number-columns-repeated="900" {value}/>'
    with pytest.raises(InputTooLargeError, match="past the limit"):
        parse_input(make_ods(make_ods_row(cell, attributes='table:number-rows-repeated="90000"')))


def test_xls_hidden_and_struck_cells_produce_questions(parse_input):
    # The Qty column and row 4 are hidden, and row 5 is struck through.
    actual = parse_input(Path(__file__).with_name("hidden.xls").read_bytes()).party
    assert [model.profile for model in actual.models] == ["citadel-guard", "flameshaper"]
    assert [question.line for question in actual.questions] == [1, 4, 5]


def test_strict_ooxml_is_read_with_its_hidden_rows(parse_input):
    with zipfile.ZipFile(io.BytesIO(make_workbook(hide_row, List=ROWS))) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for schema in ("spreadsheetml", "officeDocument"):
        old = f"http://schemas.openxmlformats.org/{schema}/2006/"
        new = f"http://purl.oclc.org/ooxml/{schema}/"
        parts = {name: content.replace(old, new) for name, content in parts.items()}
    party = parse_input(make_zip(**parts)).party
    assert list_profile_ids(party) == ["citadel-guard"]
    assert [question.line for question in party.questions] == [3]


def test_xlsb_is_read_and_needs_confirming(parse_input):
    parse_result = parse_input(make_xlsb(ROWS))
    assert parse_result.format == "xlsb"
    assert apply_answer_labels(parse_result.party, "The party is right as shown") == PARTY


def test_partly_struck_xlsx_cell_is_marked(parse_input):
    upgrades = CellRichText(TextBlock(InlineFont(strike=True), "Pouch"), ", First Aid")
    parse_result = parse_input(make_workbook(List=[HEADINGS, ["Anari", 1, "x", upgrades]]))
    assert "~~Pouch~~, First Aid" in parse_result.original
    assert parse_result.party.purchases == (make_purchase("first-aid"),)


def test_struck_ods_row_and_span_are_left_out(parse_input):
    style = (
        '<style:style style:name="S">'
        '<style:text-properties style:text-line-through-style="solid"/></style:style>'
    )
    cell = '<table:table-cell office:value-type="string" {}><text:p>{}</text:p></table:table-cell>'
    struck_row = make_ods_row(cell.format('table:style-name="S"', "Anari"))
    upgrades = cell.format("", '<text:span text:style-name="S">Pouch</text:span> First Aid')
    rows = (ODS_ROWS[0], make_ods_row("Flameshaper", 1, "x", upgrades), struck_row)
    party = parse_input(make_ods(*rows, styles=style)).party
    assert list_profile_ids(party) == ["flameshaper"]
    assert party.purchases == (make_purchase("first-aid"),)
    assert 3 in [question.line for question in party.questions]
