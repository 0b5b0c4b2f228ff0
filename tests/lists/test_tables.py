import csv
import io
from dataclasses import replace

import pytest

from builder.lists.escaping import escape_csv_cell
from builder.lists.exceptions import ParseError
from builder.lists.formats.code import write_code
from builder.lists.formats.writers import write_csv
from tests.support.answers import apply_answer_labels, list_profile_ids
from tests.support.list_files import make_workbook
from tests.support.parties import HELIAN, make_leader, make_party, make_purchase

ROWS = [
    ["Spring cup"],
    [],
    ["#", "Unit", "Qty", "Upgrades", "Leader?", "Cost (RP)"],
    [1, "Citadel Guard", 1, "Pouch, First Aid", "yes", 21],
    [2, "flameshaper ", 2, "-", "no", 30],
    [3, "Eonian Runner", 0, None, None, 0],
    [None, "Total", None, None, None, 51],
]
GUARD = make_leader("citadel-guard", "pouch", "first-aid")
PARTY = make_party(HELIAN, GUARD, "flameshaper", "flameshaper", name="Spring cup")


@pytest.mark.parametrize("separator", ",;\t|")
def test_any_separator_with_title_and_empty_rows(parse_input, separator):
    lines = [separator.join(f'"{"" if c is None else c}"' for c in row) for row in ROWS]
    parse_result = parse_input("\r\n".join(lines))
    assert (parse_result.format, parse_result.party) == ("csv", PARTY)
    assert [(n.line, n.kind) for n in parse_result.notes if n.line] == [
        (1, "skipped"),
        (6, "skipped"),
    ]


@pytest.mark.parametrize(
    ("numbers", "copies"), [((1, 2, 3, 4), 1), ((1, 2, 1, 1), 2), ((1, 1, 1, 1), 1)]
)
def test_a_number_column_counts_unless_it_numbers_the_rows(parse_input, numbers, copies):
    text = "#,Unit\n{},Tomoe (Leader)\n{},Flameshaper\n{},Anari\n{},Nightshade".format(*numbers)
    actual = parse_input(text).party
    assert list_profile_ids(actual) == ["tomoe", *["flameshaper"] * copies, "anari", "nightshade"]
    assert not actual.questions


@pytest.mark.parametrize("heading", ["#", "Quantità", ""])
def test_possible_count_column_produces_question(parse_input, heading):
    actual = parse_input(f"{heading},Unit,Leader\n1,Anari,x\n2,Flameshaper,").party
    assert list_profile_ids(apply_answer_labels(actual, "They are counts")) == [
        "anari",
        "flameshaper",
        "flameshaper",
    ]
    assert list_profile_ids(apply_answer_labels(actual, "Leave it out")) == ["anari", "flameshaper"]


@pytest.mark.parametrize(
    ("headings", "yes", "no", "total"),
    [
        ("Unit;Models;Leader;Points", "TRUE", "FALSE", "Total"),
        ("Name;Models;Leader;Points", "✔️", "-", "Total:"),
        ("Miniatura;Cantidad;¿Líder?;Puntos", "Sí", "No", "Suma"),
        ("Einheit;Anzahl;Anführer;Punkte", "ja", "nein", "Summe"),
        ("Unité;Qté;Chef;Coût", "oui", "non", "Total"),
        ("Jednostka;Ilość;Dowódca;Koszt", "tak", "nie", "Razem"),
        ("Модель;Кол-во;Лидер;Очки", "да", "нет", "Итого"),
    ],
)
def test_headings_and_marks_in_each_language(parse_input, headings, yes, no, total):
    text = f"{headings}\nCitadel Guard;1;{yes};18\nFlameshaper;2;{no};30\n{total};3;;48"
    assert parse_input(text).party == make_party(
        HELIAN, make_leader("citadel-guard"), "flameshaper", "flameshaper"
    )


@pytest.mark.parametrize(
    "text",
    [
        "Unit,Qty,Leader,Gear,Cost\nCitadel Guard,1,x,Pouch + First Aid,21\nSubtotal,,,,21\n"
        "Flameshaper,2,,,30\nSubtotal,,,,30\nTotal,3,,,51",
        "Model,Leader,Pouch,First Aid\nCitadel Guard,x,x,1\nFlameshaper,,,0\nFlameshaper,,,",
        "Unit,Qty,Leader,Upgrade\nCitadel Guard,1,x,Pouch\n,,,First Aid\n"
        "Flameshaper,2,,\nTotal,3,,",
        "Unit,Qty,Leader\nCitadel Guard,1,x\nFlameshaper,2,\n\nUpgrade,Model\n"
        "Pouch,Citadel Guard\nFirst Aid,Citadel Guard",
        "Qty,Unit,Leader,Gear,Qty,Unit\n1,Citadel Guard,x,Pouch + First Aid,2,Flameshaper",
        'Leader,Models\nCitadel Guard,"Citadel Guard with Pouch and First Aid, 2x Flameshaper"',
        "Unit,Qty,Role,Gear,HP,Painted\nCitadel Guard,1,Leader,Pouch + First Aid,2,yes\n"
        "Flameshaper,2,Support,,1,no",
    ],
)
def test_other_layouts_give_the_same_party(parse_input, text):
    assert parse_input(text).party == replace(PARTY, name="")


@pytest.mark.parametrize(
    ("text", "label", "expected"),
    [
        ("Unit,Qty,Boss\nFlameshaper,1,x", "It marks the Leader", [make_leader("flameshaper")]),
        ("Unit,Leader\nFlameshaper,maybe", "It is the Leader", [make_leader("flameshaper")]),
        ("Unit,Qty\nFlameshaper,1.5", "× 2", ["flameshaper"] * 2),
        ("Unit,Qty\nFlameshaper,1\nAnari,#REF!", "Leave it out", ["flameshaper"]),
        ("Unit,Qty,Mood\nFlameshaper,1,cross", "Leave it out", ["flameshaper"]),
        (
            "Unit,Cost\nCitadel Guard,18\nFlameshaper,15\n,15",
            "Another Flameshaper",
            ["citadel-guard", "flameshaper", "flameshaper"],
        ),
    ],
)
def test_unrecognized_cell_produces_question(parse_input, text, label, expected):
    assert apply_answer_labels(parse_input(text).party, label) == make_party(HELIAN, *expected)


def test_a_remark_that_names_an_upgrade_is_not_dropped(parse_input):
    actual = parse_input("Unit,Qty,Notes\nFlameshaper,1,Lucky Charm").party
    assert apply_answer_labels(actual, "It has Lucky Charm").models[0].upgrades == (
        make_purchase("lucky-charm"),
    )


@pytest.mark.parametrize(
    "text",
    [
        "#,Unit,Qty\n1,Flameshaper,1\n+ Kitsune,,",
        "Painted,Unit,Qty\nyes,Flameshaper,1\nKitsune,,",
        "Unit,Qty,Cost\nFlameshaper,1,15+4",
        "Unit,Qty,Cost\nFlameshaper,1,15 with Pouch",
        "Unit,Qty,Cost\nFlameshaper,1,15\nTotal,1,15,limit,10",
        "Unit,Qty,Cost,Guildsworn\nFlameshaper,1,15,",
        "Unit,Qty,Points (of 60)\nFlameshaper,1,15",
        "Unit,Qty,Notes\nFlameshaper,1,or a Kitsune instead",
        "Unit,Qty,Notes\nFlameshaper,1,we play 60 RP",
        "Unit,Cost,Total\nFlameshaper,15,45",
        "Unit,Qty\nBig Dragon,1\nFlameshaper,1",
    ],
)
def test_relevant_cell_is_never_ignored(parse_input, text):
    assert parse_input(text).party != make_party(HELIAN, "flameshaper")


def test_irrelevant_remark_produces_no_question(parse_input):
    actual = parse_input("Unit,Qty,Notes\nFlameshaper,1,proxy").party
    assert actual == make_party(HELIAN, "flameshaper")


EXPORTED_PARTY = make_party(
    HELIAN,
    make_leader("citadel-guard", "pouch", "first-aid", nickname="Nie"),
    "flameshaper",
    pool=["lucky-charm"],
    name="Anari at 60 RP",
    notes='Swap for 2x Kitsune, at "60 RP"; or Guildsworn',
)


@pytest.mark.parametrize("name", ["Unit", "Total", "no", "Faction", "=1+1", "Pouch"])
def test_exported_csv_values_are_parsed_literally(parse_input, catalogue, name):
    for exported_party in (
        EXPORTED_PARTY,
        make_party(HELIAN, make_leader("anari", nickname=name), name=name, notes=name),
    ):
        text = write_csv(exported_party, catalogue)
        assert "model=" not in text
        assert parse_input(text).party == exported_party


@pytest.mark.parametrize("upgrades", [("pouch",), ("pouch", "first-aid")])
@pytest.mark.parametrize("saved_as", ["csv", "xlsx"])
def test_exported_csv_round_trips_after_excel_loads_it_into_one_column(
    parse_input, catalogue, saved_as, upgrades
):
    exported_party = make_party(
        HELIAN, make_leader("citadel-guard", *upgrades), "flameshaper", size=60, name="A, B"
    )
    rows = [line.split(";") for line in write_csv(exported_party, catalogue).splitlines()]
    width, text = max(map(len, rows)), io.StringIO()
    csv.writer(text, delimiter=";").writerows(row + [""] * (width - len(row)) for row in rows)
    assert (
        parse_input(make_workbook(List=rows) if saved_as == "xlsx" else text.getvalue()).party
        == exported_party
    )


FORM = "Timestamp,Email Address,What is your name?,Faction,Please paste your army list\n"
RESPONSE = FORM + '2026/11/14 10:02,a@b.example,Player 1,{},"{}"'


@pytest.mark.parametrize(
    "cell", ["Citadel Guard (Leader)\n  Pouch\n  First Aid\n2x Flameshaper", "code"]
)
def test_single_form_response_is_parsed(parse_input, cell):
    expected = replace(PARTY, name="", player="Player 1")
    cell = write_code(replace(expected, player="")) if cell == "code" else cell
    assert parse_input(RESPONSE.format("Helian League", cell)).party == expected


def test_form_field_contradicting_pasted_code_produces_question(parse_input):
    (question,) = parse_input(RESPONSE.format("Goblins", write_code(PARTY))).party.questions
    assert question.text == "Goblins"


def test_a_title_above_a_table_that_has_a_faction_column(parse_input):
    actual = parse_input("Spring cup\nUnit,Faction\nFlameshaper,Helian League").party
    assert actual == make_party(HELIAN, "flameshaper", name="Spring cup")


def test_a_markdown_table(parse_input):
    text = "| Model | Leader |\n|---|---|\n| Flameshaper | x |"
    assert parse_input(text).party == make_party(HELIAN, make_leader("flameshaper"))


def test_a_row_that_matches_nothing_is_kept(parse_input):
    actual = parse_input("Unit,Qty\nBig Dragon,1\nFlameshaper,1").party
    assert [model.profile for model in actual.models] == ["Big Dragon", "flameshaper"]


@pytest.mark.parametrize("heading", ["Stuff", "Extra"])
def test_an_upgrade_under_another_heading_is_not_dropped(parse_input, heading):
    actual = parse_input(f"sep=,\nUnit,Qty,{heading}\nFlameshaper,1,Lucky Charm").party
    assert actual.name == ""
    assert actual.models[0].upgrades == (make_purchase("lucky-charm"),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FORM + "1,,A,,Anari\n2,,A,,Anari", "several players"),
        ('Unit,Qty\n"Flamesha', "Line 2: a quoted cell"),
        ("Player,Unit\nPlayer 1,Flameshaper\nPlayer 2,Nightshade", "several players"),
    ],
)
def test_malformed_or_multi_player_table_is_rejected(parse_input, text, cause):
    with pytest.raises(ParseError, match=cause):
        parse_input(text)


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_formula_like_cell_is_escaped(cell):
    assert escape_csv_cell(cell) == f"'{cell}"
