"""Oni Quest Advisor's codes and Calad Guild's files."""

import json
from urllib.parse import quote

import pytest

from builder.lists.exceptions import MultipleListsError, ParseError
from builder.lists.formats.document import write_document
from rules import validate
from tests.support.answers import list_profile_ids
from tests.support.list_files import SAMPLES_DIRECTORY, to_json_bytes

DIRECTORY = SAMPLES_DIRECTORY / "peers"
SAMPLES = json.loads((DIRECTORY / "expected.json").read_bytes())["samples"]
CODE = "afwh:2s:1j-x=0,2-2=h_f"
PROFILES = ["vizier-of-conjurations", "faris-outrider"]


def remove_empty_values(value):
    if isinstance(value, dict):
        return {k: remove_empty_values(v) for k, v in value.items() if v and k != "tag"}
    return list(map(remove_empty_values, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["file"])
def test_sample_gives_the_expected_parties(parse_input, catalogue, sample):
    try:
        parties = [parse_input((DIRECTORY / sample["file"]).read_bytes()).party]
    except MultipleListsError as error:
        parties = [parse_input(part.content).party for part in error.iter_lists()]
    for party, expected in zip(parties, sample["parties"], strict=True):
        verdict = validate(party, catalogue)
        actual = remove_empty_values(write_document(party)) | {
            "kind": party.kind,
            "total": verdict.points.total,
            "errors": sorted(
                {finding.code for finding in verdict.errors} - {"unconfirmed-reading"}
            ),
        }
        assert {key: actual[key] for key in expected} == expected


@pytest.mark.parametrize(
    "text",
    [
        f"https://host.example/api/guildhall-export?code={quote(CODE)}",
        f"/chiyo army code:{CODE}",
        f"Here you go: {CODE.upper()}.",
        CODE.replace("_", "\\_"),
    ],
)
def test_code_is_found_in_a_link_or_a_message(parse_input, text):
    party = parse_input(text).party
    assert (list_profile_ids(party), party.questions) == (PROFILES, ())


def test_code_is_found_in_a_table_cell(parse_input):
    party = parse_input(f'Timestamp,Player,List\n2026-11-14 18:04,Anna,"{CODE}"').party
    assert (party.player, list_profile_ids(party), party.questions) == ("Anna", PROFILES, ())


def test_remark_beside_a_code_is_a_question(parse_input):
    party = parse_input(f"{CODE}\nbut drop the Faris Outrider").party
    assert [question.line for question in party.questions] == [2]


@pytest.mark.parametrize(
    "sections",
    [
        *("2x:0", "2s:", "2s:0:", "2r:0:0.1:", "2s:0__1", "2s:zz", "2s:0**", "2s:0-5*"),
        *("2s:0-2", "2s:0-5=1", "2s:0-x=0", "2r:0:5", "2r:0:5.0", "2r:0:5.1.1", "zs:0"),
    ],
)
def test_malformed_code_is_rejected(parse_input, sections):
    with pytest.raises(ParseError) as error:
        parse_input(f"afwh:{sections}")
    assert error.value.code == "advisor-code-broken"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("a0zz:2s:0_c", "advisor-version"),
        ("afwh:2r:0:5.zzzz", "too-many-upgrades"),
        ("afwh:2s:" + "_".join("0" * 101), "too-many-models"),
        ("afwh:2s:0 afwh:2s:1", "several-links"),
        ('{"format": "calad-roster-1", "roster": {"entries": 5}}', "calad-guild-damaged"),
    ],
)
def test_rejection_has_its_code(parse_input, text, code):
    with pytest.raises(ParseError) as error:
        parse_input(text)
    assert error.value.code == code


def test_calad_draft_keeps_what_is_wrong_with_it(parse_input, catalogue):
    entries = [
        {"id": "a", "characterId": "SLAYER_DRAGON", "notes": "fast"},
        {"id": "b", "characterId": "LUPUS_REX"},
        {"id": "c", "characterId": "NEW_HERO"},
    ]
    source = {"factionId": "NEUTRAL", "pointsLimit": 125, "leaderId": "b", "entries": entries}
    parse_result = parse_input(to_json_bytes({"format": "calad-roster-1", "roster": source}))
    error_codes = {finding.code for finding in validate(parse_result.party, catalogue).errors}
    assert {"not-recruitable", "unknown-profile"} <= error_codes
    assert "roster-size" in [question.content.code for question in parse_result.party.questions]
    assert "skipped-model-notes" in [note.content.code for note in parse_result.notes]
