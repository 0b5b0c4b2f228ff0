"""Content beside a list produces a question, and exported files parse back unchanged."""

from dataclasses import replace

import pytest
from openpyxl.comments import Comment

from builder.commands.files import parse_list_files
from builder.lists.exceptions import MultipleListsError
from builder.lists.formats.code import write_code
from builder.lists.formats.document import write_compact_json, write_json
from builder.lists.formats.writers import WRITERS
from rules import Question, validate
from tests.lists.test_workbooks import PARTY
from tests.support.list_files import make_workbook

CODE = write_code(PARTY)
RESPONSE = [["Player", "Your list"], ["Ada", CODE]]


@pytest.mark.parametrize(
    ("remark", "question_count"), [("// and a kitsune", 1), ("# see you there", 0)]
)
def test_comment_before_json_produces_question_if_relevant(parse_input, remark, question_count):
    assert len(parse_input(f"{remark}\n{write_json(PARTY)}").party.questions) == question_count


def test_text_after_wrapped_code_produces_question(parse_input):
    assert parse_input(f"{CODE[:30]}\n{CODE[30:]}\n\nand a kitsune").party.questions


def test_cell_comment_on_pasted_code_produces_question(parse_input):
    def add_comment(sheet):
        sheet["B2"].comment = Comment("and a kitsune", "")

    assert not parse_input(make_workbook(List=RESPONSE)).party.questions
    assert parse_input(make_workbook(add_comment, List=RESPONSE)).party.questions


def test_size_above_pasted_code_produces_question(parse_input):
    assert parse_input(make_workbook(List=[["Game Size", 40], *RESPONSE])).party.questions


def test_merged_model_cell_produces_question_only_for_its_player(parse_input):
    rows = [["Player", "Model"], ["Ada", "Flameshaper"], ["Ada"], ["Bo", "Flameshaper"]]
    with pytest.raises(MultipleListsError) as error_info:
        parse_input(make_workbook(lambda sheet: sheet.merge_cells("B2:B3"), List=rows))
    has_questions = [
        bool(parse_input(part.content).party.questions) for part in error_info.value.iter_lists()
    ]
    assert has_questions == [True, False]


def test_a_party_needs_checking_while_its_roster_does(catalogue):
    roster = replace(PARTY, kind="roster")
    assert validate(PARTY, catalogue, roster=roster).legal
    roster_with_question = replace(roster, questions=(Question(3, "a kitsune?", "What is this?"),))
    verdict = validate(PARTY, catalogue, roster=roster_with_question)
    assert verdict.status == "needs-checking"
    assert "kitsune" not in verdict.errors[0].message


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize(
    "name", ["é", "Łoś", "BM", "MZ", "Thriftypants", "<meta charset=cp932>\\~", "+AGE-~{a~}", "ü€"]
)
def test_export_round_trips_with_any_party_name(parse_input, catalogue, format, name):
    named_party = replace(PARTY, name=name, notes=name)
    assert parse_input(WRITERS[format].write(named_party, catalogue).encode()).party == named_party


def test_json_is_never_taken_for_a_tar_archive(parse_input):
    for shift in range(7):  # so that "ustar " falls on byte 257
        named_party = replace(PARTY, notes="x" * shift + "gustar " * 60)
        assert parse_input(write_json(named_party).encode()).party == named_party


@pytest.mark.django_db
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_jsonl_is_decoded_when_first_accent_is_on_late_line(tmp_path, encoding):
    first = replace(PARTY, name="<meta charset=cp1251>")
    parties = [*[first] * 60, replace(PARTY, name="Légion étrangère")]
    path = tmp_path / "lists.jsonl"
    path.write_text("\n".join(map(write_compact_json, parties)), encoding=encoding)
    assert [parse_result.party for _, parse_result in parse_list_files([str(path)])] == parties


@pytest.mark.parametrize(("heading", "cell"), [("Qty", 2), ("Upgrades", "Pouch"), ("Leader", "x")])
def test_hidden_column_produces_question_only_for_its_player(parse_input, heading, cell):
    def hide_column(sheet):
        sheet.column_dimensions["C"].hidden = True

    rows = [["Player", "Model", heading], ["Ada", "Flameshaper", cell], ["Bo", "Flameshaper"]]
    with pytest.raises(MultipleListsError) as error_info:
        parse_input(make_workbook(hide_column, List=rows))
    has_questions = [
        bool(parse_input(part.content).party.questions) for part in error_info.value.iter_lists()
    ]
    assert has_questions == [True, False]


def test_unknown_guild_hall_mode_produces_question(parse_input):
    assert parse_input('{"mode": "SKIRMISH", "armyCharacterList": []}').party.questions
