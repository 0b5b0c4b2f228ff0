"""A regular list parses without questions. Any other is a best guess with questions."""

import pickle
from dataclasses import replace

import pytest

from builder.lists.exceptions import MultipleListsError
from builder.lists.parsing import parse_list
from builder.lists.types import ParseDefaults
from rules import validate
from tests.support.answers import apply_answer_labels, list_profile_ids
from tests.support.official import load_catalogue_from_fixtures
from tests.support.parties import SOGA, list_finding_codes, make_leader, make_model, make_party

BODY = "Great Guard (Leader)\nOnitaoshi\nBushi Attendant\n"
LIST = f"Soga 85\n{BODY}"
GUARD, ONITAOSHI, BUSHI = "great-guard", "onitaoshi", "bushi-attendant"
KITSUNE = "kitsune-spellmaiden"
PROFILE_IDS = [GUARD, ONITAOSHI, BUSHI]


@pytest.fixture
def catalogue():
    return load_catalogue_from_fixtures("2026-08")


@pytest.fixture
def parse_text(catalogue):
    return lambda text, **defaults: parse_list(
        text, lambda _: catalogue, defaults=ParseDefaults(**defaults)
    )


@pytest.mark.parametrize(
    "text",
    [
        f"The Iron Guard\n{LIST}",
        f"# The Scholars\n{LIST}",
        f"9:41 5G 87%\n< Games Club\nonline\nToday\n{LIST.strip()} 18:04 ✓✓\nType a message",
        f"{LIST}\nCan I borrow a tape measure? I might be 10 minutes late.",
        f"{LIST}\nThat's 57 of 85.",
        f"14 February 2027 at 10:32\n{LIST}",
        f"Lads for tomorrow\n{BODY}",
        f"{LIST}\nNo upgrades.",
        f"{LIST}\nRegards,\nAnna Berg\nTel: +44 161 555 0142",
        "Soga\n☐ Great Guard (Leader)\n☐ Onitaoshi\n☐ Bushi Attendant",
        "Unit,Notes\nGreat Guard,Leader\nOnitaoshi,holds the flank\nBushi Attendant,",
        "Soga\nLEADER\nGreat Guard\n\nPARTY\nOnitaoshi\nBushi Attendant",
        "Soga\nGreat Guard (Leader) - the wall\nOnitaoshi - hits things\nBushi Attendant",
        "Soga\nGreat Guard (Leader)\nOnitaoshi (protects the leader)\nBushi Attendant",
        "Hi Sam, I'm bringing Soga at eighty-five points. My leader is the Great Guard. "
        "He's backed up by an Onitaoshi and a single Bushi Attendant. See you Saturday!",
        "Soga\nLeader: Great Guard\nModel 2: Onitaoshi\nModel 3: Bushi Attendant",
        "Type,Name,Cost,Base\nLeader,Great Guard,23,M\nModel,Onitaoshi,21,L\nModel,Bushi,13,M",
        "Winter league\n# Exported: 2019-09-11\nUnit,Leader\nGreat Guard,x\nOnitaoshi,\nBushi,",
    ],
)
def test_regular_list_parses_without_question(parse_text, text):
    party = parse_text(text).party
    assert party.models == (make_leader(GUARD), make_model(ONITAOSHI), make_model(BUSHI))
    assert (party.size, party.questions) == (85, ())


@pytest.mark.parametrize(
    ("lines", "guess", "label", "alternative"),
    [
        ("# Kitsune", [], "It is in the party", [KITSUNE]),
        ("~~Kitsune~~", [], "It is in the party", [KITSUNE]),
        ("---\nKitsune", [], "It is in the party", [KITSUNE]),
        ("Kitsune - staying home", [], "Leave it out", [KITSUNE]),
        ("Kitsune 🦊", [KITSUNE], "Leave it out", []),
        ("Thanks!\nKitsune Spellmaiden", [KITSUNE], "Leave it out", []),
        ("\nStill to buy\nKitsune", [KITSUNE], "Leave it out", []),
        ("\nMaybe\nKitsune", [], "They are in the party", [KITSUNE]),
        ("~~3x~~2x Kitsune", [KITSUNE] * 2, "3 × Kitsune Spellmaiden", [KITSUNE] * 3),
        ("Kitsune (tomorrow)", [KITSUNE], "Leave out the whole line", []),
        ("Kitsune // resting", [KITSUNE], "Leave out the whole line", []),
        ("\nsorry, two of them", [BUSHI], "Leave it out", []),
        ("+ another one", [BUSHI], "Leave it out", []),
        ("three of those", [BUSHI] * 2, "Leave it out", []),
        ("\nDragon King", [], "It is a model: Dragon King", ["Dragon King"]),
        ("\nthe fox lady comes too", [], "One more Bushi Attendant", [BUSHI]),
    ],
)
def test_irregular_line_gets_best_guess_and_alternative(
    parse_text, lines, guess, label, alternative
):
    party = parse_text(LIST + lines).party
    (question,) = party.questions
    assert list_profile_ids(party) == PROFILE_IDS + guess
    assert question.answers[0].amendments == ()
    assert list_profile_ids(apply_answer_labels(party, label)) == PROFILE_IDS + alternative


@pytest.mark.parametrize(
    ("usual", "odd"), [("🟢 {}", "🔴 {}"), ("☑ {}", "☐ {}"), ("Main: {}", "Standby: {}")]
)
def test_entry_that_differs_from_a_shared_mark_is_a_question(parse_text, usual, odd):
    lines = ["Soga", *map(usual.format, BODY.splitlines()), odd.format("Kitsune")]
    assert [question.line for question in parse_text("\n".join(lines)).party.questions] == [5]


def test_unknown_first_line_is_a_title_that_may_be_a_model(parse_text):
    party = parse_text(f"Dragon King\n{BODY}").party
    assert list_profile_ids(party) == PROFILE_IDS
    assert "Dragon King" in list_profile_ids(apply_answer_labels(party, "It is in the party"))


@pytest.mark.parametrize(
    "template",
    ["Cave Ogre\n{}", "Soga\nCave Ogre\n{}", "Soga\n{}\nCave Ogre", "Soga\n{}\n– Cave Ogre"],
)
def test_title_or_signature_next_to_entries_may_be_a_model(parse_text, template):
    bulleted_body = "".join(f"* {line}\n" for line in BODY.splitlines())
    party = parse_text(template.format(bulleted_body)).party
    assert list_profile_ids(party) == PROFILE_IDS
    party = apply_answer_labels(party, "It is a model: Cave Ogre")
    assert list_profile_ids(party) == [*PROFILE_IDS, "Cave Ogre"]


def test_full_name_without_a_sign_off_is_the_sender_and_a_question(parse_text):
    result = parse_text(f"{LIST}\n- Jon Reed")
    assert (result.sender, list_profile_ids(result.party)) == ("Jon Reed", PROFILE_IDS)
    assert [question.line for question in result.party.questions] == [6]


@pytest.mark.parametrize(
    "line", ["and fox lady", "+ the fox lady", "& my fox lady", "with her fox friend"]
)
def test_tail_line_that_starts_with_a_conjunction_is_a_question(parse_text, line):
    assert [question.line for question in parse_text(f"{LIST}\n{line}").party.questions] == [6]


@pytest.mark.parametrize("status", ["cancelled", "scratched yesterday", "absent"])
def test_status_among_remarks_is_a_question(parse_text, status):
    text = f"Soga\nGreat Guard (Leader) - the wall\nOnitaoshi - hits things\nKitsune - {status}"
    assert [question.line for question in parse_text(text).party.questions] == [4]


@pytest.mark.parametrize("line", ["Half size game", "Double points", "Small game"])
def test_game_size_without_a_number_is_a_question(parse_text, line):
    party = parse_text(f"{line}\nSoga\n{BODY}").party
    assert [question.line for question in party.questions] == [1]


@pytest.mark.parametrize(("line", "count"), [("Kitsune ||", 2), ("Kitsune |||", 3)])
def test_tally_marks_are_a_question_whose_guess_is_the_count(parse_text, line, count):
    party = parse_text(LIST + line).party
    assert (list_profile_ids(party), len(party.questions)) == (PROFILE_IDS + [KITSUNE] * count, 1)


def test_bulleted_upgrade_with_an_element_is_not_an_irregular_model(parse_text):
    text = "Sand Kingdoms\nVizier of Conjurations (Leader)\nAcademy Expeditioner\n"
    party = parse_text(f"{text}- Elemental Lineage (Water)\nFaris Outrider").party
    assert ([len(model.upgrades) for model in party.models], party.questions) == ([0, 1, 0], ())


def test_heading_between_two_leaders_starts_a_revised_list(parse_text):
    party = parse_text(f"Soga\nOld:\nSeigen (Leader)\nKitsune\n\nNew:\n{BODY}").party
    assert (list_profile_ids(party), len(party.questions)) == (PROFILE_IDS, 1)


@pytest.mark.parametrize("cells", [("yes", "yes", "no"), ("x", "x", ""), ("", "", "no")])
def test_unknown_column_of_yes_and_no_may_select_rows(parse_text, cells):
    text = "Unit,Leader,Taking\nGreat Guard,x,{}\nOnitaoshi,,{}\nKitsune,,{}".format(*cells)
    party = parse_text(text).party
    assert list_profile_ids(party) == [GUARD, ONITAOSHI, KITSUNE]
    party = apply_answer_labels(party, "It marks the models that are in the party")
    assert list_profile_ids(party) == [GUARD, ONITAOSHI]


@pytest.mark.parametrize("rows", ["Kitsune,,resting", "---,---,---\nKitsune,,"])
def test_table_row_with_an_unused_cell_or_below_a_rule_is_a_question(parse_text, rows):
    party = parse_text(f"Unit,Leader,Notes\nGreat Guard,x,\nOnitaoshi,,\n{rows}").party
    assert [question.line for question in party.questions] == [4 + rows.count("\n")]


def test_declared_total_chooses_the_guess(parse_text):
    # 23 + 21 + 13 + 16
    party = parse_text(f"{LIST}# Kitsune\nTotal: 73").party
    assert (list_profile_ids(party), len(party.questions)) == ([*PROFILE_IDS, KITSUNE], 1)


def test_revised_list_replaces_the_first(parse_text):
    party = parse_text(f"{LIST}\nSoga 85\nClan Champion (Leader)\nKitsune").party
    assert list_profile_ids(party) == ["clan-champion", KITSUNE]
    assert list_profile_ids(apply_answer_labels(party, "Leave it out")) == PROFILE_IDS


def test_table_cell_that_marks_a_spare_can_remove_its_row(parse_text):
    party = parse_text("Unit,Leader,Role\nGreat Guard,x,\nOnitaoshi,,reserve").party
    assert list_profile_ids(party) == [GUARD]
    assert list_profile_ids(apply_answer_labels(party, "Leave it out")) == [GUARD, ONITAOSHI]


def test_ambiguous_name_is_a_question_with_the_right_total(parse_text, catalogue):
    party = parse_text("Helian\nCitadel Guard (L)\nPaladin\nFlameweaver").party
    verdict = validate(party, catalogue)
    assert (verdict.points.total, list_finding_codes(verdict)) == (61, ["unconfirmed-reading"])
    assert apply_answer_labels(party, "Flameweaver Noble").models[2].profile == "flameweaver-noble"


def test_ambiguous_name_with_different_costs_is_a_guess_that_a_number_improves(parse_text):
    (question,) = parse_text(f"{LIST}Musha").party.questions
    assert [answer.label for answer in question.answers[:2]] == [
        "Musha Blademaster",
        "Musha Bowmaster",
    ]
    assert list_profile_ids(parse_text(f"{LIST}Musha 19").party)[-1] == "musha-bowmaster"
    assert list_profile_ids(parse_text(f"{LIST}Musha\nTotal 76").party)[-1] == "musha-bowmaster"


def test_missing_element_is_a_question(parse_text, catalogue):
    party = parse_text("Sand Kingdoms\nVizier (L) + Elemental Lineage\nDjinnborn Marzban").party
    assert set(list_finding_codes(validate(party, catalogue))) == {"unconfirmed-reading"}
    vizier, marzban = apply_answer_labels(party, "Air", "Water").models
    assert (vizier.upgrades[0].choices, marzban.choices) == (("air",), ("water",))


def test_large_list_without_leader_may_be_a_roster(parse_text):
    # 23 + 23 + 2 × 21 + 2 × 17 = 122
    text = "Soga\nGreat Guard\nClan Champion\n2x Onitaoshi\n2x Musha Blademaster"
    party = parse_text(text).party
    assert party.questions[0].message == "It has no Leader, and costs 122 RP. Is this a roster?"
    assert (party.kind, party.size) == ("roster", 125)
    party = apply_answer_labels(party, "A party")
    assert (party.kind, party.size) == ("party", 85)
    assert parse_text(text, kind="party").party == party
    assert parse_text(text.replace("Soga", "Soga 85")).party == party


@pytest.mark.parametrize(
    "stamp",
    ["[14/11/2026, 18:04] {}: ", "{} — Today at 18:04\n", "{}, [14.11.2026 18:04]\n", "{}: "],
)
def test_chat_with_several_lists_is_split_by_sender(parse_text, stamp):
    messages = {"Anna": LIST, "Ben Ito": "Goblins\nWarchief (L)\nTroll Prowler\n"}
    with pytest.raises(MultipleListsError) as error_info:
        parse_text("".join(stamp.format(name) + text for name, text in messages.items()))
    parts = pickle.loads(pickle.dumps(error_info.value)).iter_lists()
    anna, ben = (parse_text(part.content).party for part in parts)
    assert anna == make_party(SOGA, make_leader(GUARD), ONITAOSHI, BUSHI, player="Anna")
    assert (ben.player, list_profile_ids(ben)) == ("Ben Ito", ["goblin-warchief", "troll-prowler"])


@pytest.mark.parametrize(
    "text",
    [
        f"[14/11/2026, 18:03] Judge: lists please, 85 points\n[14/11/2026, 18:04] Jon Reed: {LIST}",
        f"From: Jon Reed <jon@example.org>\n\n{LIST}",
        f"{LIST}\nCheers,\nJon Reed",
        f"{LIST}\nThanks, Jon Reed",
    ],
)
def test_sender_is_reported_but_is_not_the_player(parse_text, text):
    result = parse_text(text)
    assert result.sender == "Jon Reed"
    assert replace(result.party, name="") == make_party(SOGA, make_leader(GUARD), ONITAOSHI, BUSHI)
