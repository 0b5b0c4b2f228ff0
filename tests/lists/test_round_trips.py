"""Every export parses back to an identical party."""

import csv
import io
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.lists.formats.writers import WRITERS, write_text
from builder.lists.parsing import parse_list
from tests.support.parties import HELIAN, SAND, THENION, make_leader, make_model, make_party
from tests.support.party_strategies import make_party_strategy

HEADER_LIKE_TEXTS = [
    separator.join(cells)
    for separator in ",;\t|"
    for cells in (("a", "Model", "Qty", "b"), ("a", "Player", "Model", "b"))
]


@given(data=st.data())
def test_random_party_round_trips_in_every_format(parse_input, catalogue, data):
    original = data.draw(make_party_strategy(catalogue, hostile=True))
    for writer in WRITERS.values():
        assert parse_input(writer.write(original, catalogue)).party == original
    cells = csv.reader(io.StringIO(WRITERS["csv"].write(original, catalogue)))
    assert not [cell for row in cells for cell in row if cell.lstrip().startswith(tuple("=+-@"))]


@given(data=st.data())
def test_ordinary_party_is_written_with_names_and_parsed_without_notes(
    parse_input, catalogue, data
):
    original = data.draw(make_party_strategy(catalogue, hostile=False))
    for format in ("text", "csv"):
        text = WRITERS[format].write(original, catalogue)
        parse_result = parse_input(text)
        assert "=" not in text
        assert parse_result.party == original
        assert [note for note in parse_result.notes if note.kind != "missing"] == []


def test_text_export_has_expected_layout(catalogue):
    hunt = make_party(
        THENION,
        make_leader("nightshade", "devotion-paimon", nickname="Boots"),
        make_model("slayer-dragoon", ("elemental-lineage", "air"), mount="lupus-rex"),
        pool=["first-aid"],
        name="Night Hunt",
    )
    assert write_text(hunt, catalogue).startswith(
        "Name: Night Hunt\nFaction: Coalition of Thenion\nFormat: Rivalry party, 85 RP\n"
        "Edition: 2026-08\n\n"
        '- Nightshade "Boots" (Leader) [22]\n  + Devotion: Paimon [2]\n'
        "- Slayer Dragoon on Lupus Rex [22]\n  + Elemental Lineage (Air) [3]\n\n"
        "Pool:\n- First Aid [2]\n\nTotal: 51 RP\nChecksum: 1-"
    )


def test_edited_text_is_parsed_with_checksum_note(parse_input, catalogue):
    text = write_text(make_party(SAND, make_leader("shieldbearer")), catalogue)
    parse_result = parse_input(text.replace("Shieldbearer", "Faris Outrider"))
    assert parse_result.party == make_party(SAND, make_leader("faris-outrider"))
    assert "checksum" in parse_result.notes[0].message


@pytest.mark.parametrize("format", WRITERS)
def test_party_at_every_limit_round_trips(parse_input, catalogue, format):
    large_model = make_model(
        "paladin-of-the-order", *["expeditionary-tactics-surge-order"] * 2, nickname="a " * 99 + "a"
    )
    large_party = make_party(SAND, *[large_model] * 100, name="n" * 200, notes="\n" * 5000)
    assert parse_input(WRITERS[format].write(large_party, catalogue)).party == large_party


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize("name", ["Unit 731", "Leader", "Pouch", "Total: 2x (a)", "=A1", "…"])
def test_ambiguous_homebrew_name_round_trips(catalogue, format, name):
    renamed_profile = replace(catalogue.profiles["shieldbearer"], name=name)
    homebrew = replace(catalogue, profiles={**catalogue.profiles, "shieldbearer": renamed_profile})
    original = make_party(SAND, make_model("shieldbearer", "pouch"))
    text = WRITERS[format].write(original, homebrew)
    assert parse_list(text.encode(), lambda _: homebrew).party == original


@pytest.mark.parametrize("nickname", ["7*7", "*5", "2 * 3"])
@pytest.mark.parametrize("format_name", ["text", "csv"])
def test_an_asterisk_in_a_nickname_reads_back_unchanged(
    parse_input, catalogue, nickname, format_name
):
    original = make_party(HELIAN, make_leader("flameshaper", nickname=nickname))
    assert parse_input(WRITERS[format_name].write(original, catalogue)).party == original


@pytest.mark.parametrize("text", HEADER_LIKE_TEXTS)
def test_value_that_resembles_a_csv_header_round_trips(parse_input, catalogue, text):
    leader = make_leader("flameshaper")
    party = make_party(HELIAN, leader)
    originals = [
        *(replace(party, **{field: text}) for field in ("name", "player", "notes", "faction")),
        replace(party, extra=(("x-key", text),)),
        make_party(HELIAN, leader, pool=[text]),
        make_party(HELIAN, make_leader(text)),
        make_party(HELIAN, make_leader("flameshaper", text)),
        make_party(HELIAN, replace(leader, nickname=text)),
        make_party(HELIAN, replace(leader, mount=text)),
        make_party(HELIAN, replace(leader, choices=(text,))),
    ]
    for original in originals:
        for format_name in ("text", "csv"):
            parse_result = parse_input(WRITERS[format_name].write(original, catalogue))
            assert (parse_result.format, parse_result.party) == (format_name, original)


def test_text_export_in_a_code_fence_is_not_detected_as_csv(parse_input, catalogue):
    original = make_party(HELIAN, make_leader("flameshaper"), pool=["a,Model,Qty"])
    assert parse_input(f"```\n{write_text(original, catalogue)}```").party == original


def test_form_response_that_contains_a_text_export_is_detected_as_csv(parse_input, catalogue):
    original = make_party(HELIAN, make_leader("flameshaper"))
    parse_result = parse_input(f'Player,List\nAnna,"{write_text(original, catalogue)}"\n')
    assert (parse_result.format, parse_result.party) == ("csv", replace(original, player="Anna"))


def test_small_cost_beside_a_mounted_model_is_parsed_without_notes(parse_input, catalogue):
    original = make_party(
        HELIAN, make_model("bonewalker"), make_model("academy-expeditioner", mount="lupus-rex")
    )
    text = write_text(original, catalogue)
    assert "- Bonewalker [10]\n- Academy Expeditioner on Lupus Rex [23]\n" in text
    parse_result = parse_input(text)
    assert parse_result.party == original
    assert [note for note in parse_result.notes if note.kind != "missing"] == []
