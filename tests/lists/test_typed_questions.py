"""Which typed lists produce questions, and which must not."""

from dataclasses import replace

import pytest

from builder.lists.formats.code import write_code
from builder.lists.formats.writers import write_text
from builder.lists.parsing import parse_list
from builder.lists.types import ParseDefaults
from rules import validate
from tests.support.answers import apply_answer_labels
from tests.support.parties import (
    GOBLINS,
    HELIAN,
    SAND,
    SOGA,
    THENION,
    make_leader,
    make_model,
    make_party,
)

HEADER = "Soga\nGreat Guard (Leader)\n"
LEADER, BUSHI, ONITAOSHI = make_leader("great-guard"), "bushi-attendant", "onitaoshi"
CHARMED = make_model(ONITAOSHI, "lucky-charm")
RIDER = make_model("slayer-dragoon", mount="lupus-rex")


@pytest.fixture
def parse_typed_list(catalogue):
    return lambda text, **defaults: (
        parse_list(text, lambda _: catalogue, defaults=ParseDefaults(**defaults)).party
    )


@pytest.mark.parametrize(
    ("lines", "models"),
    [
        *(
            (line, [BUSHI] * 3)
            for line in (
                "Bushi Attendant 13*3 = 39",
                "Bushi Attendant 3 x 13",
                "Bushi Attendant times 3",
                "3️⃣ Bushi Attendant",
                "3х Bushi Attendant",
                "Bushi Attendant х3",
                "Bushi Attendant 3 szt.",
                "drei Bushi Attendant",
                "Bushi Attendant;3;39",
                "Bushi Attendant #1\nBushi Attendant #2\nBushi Attendant #3",
                "Bushi Attendant [39 pts]\n. 3x Bushi Attendant",
            )
        ),
        ("Onitaoshi & Bushi, both with Lucky Charm", [CHARMED, make_model(BUSHI, "lucky-charm")]),
        ("Onitaoshi\nOnitaoshi\neach Onitaoshi gets a Lucky Charm", [CHARMED] * 2),
        (
            "2x Onitaoshi, one with Lucky Charm and Pouch",
            [make_model(ONITAOSHI, "lucky-charm", "pouch"), ONITAOSHI],
        ),
        ("2x Slayer Dragoon, one mounted, one on foot", [RIDER, "slayer-dragoon"]),
        ("Slayer Dragoon\nSlayer Dragoon\n2x Lupus Rex", [RIDER] * 2),
        ("Slayer Dragoon (no mount)", ["slayer-dragoon"]),
        ("Slayer Dragoon zu Fuß, ohne Pouch", ["slayer-dragoon"]),
        ("Onitaoshi avec Lucky Charm (proxy)", [CHARMED]),
        ("Onitaoshi\n  • 1x Greatsword\n  • Enhancement: Lucky Charm", [CHARMED]),
        (
            "++ Troops [34 pts] ++\nOnitaoshi\nBushi\nMade\u00a0with Some Builder 2.1",
            [ONITAOSHI, BUSHI],
        ),
        ("Anna — Today at 9:15\nOnitaoshi (edited)", [ONITAOSHI]),
        ("3/1/2027 9:15 a. m. - Ana: Onitaoshi", [ONITAOSHI]),
        ("Onitaoshi (Lucky Charm) x2", [CHARMED] * 2),
        ("Slayer Dragoon on Lupus Rex x2", [RIDER] * 2),
        ("Mounted Slayer Dragoon", [RIDER]),
        ("Slayer Dragoon\nMount: none\nUpgrades: none", ["slayer-dragoon"]),
        ("Lucky Charm for Onitaoshi", [CHARMED]),
        ("Summons:\n  Golem", []),
        ("Onitaoshi 21+3 Lucky Charm", [CHARMED]),
        ("две Bushi Attendant", [BUSHI] * 2),
        ("-2 Bushi Attendant\n-1 Bushi Attendant", [BUSHI] * 3),
        ("Onitaoshi (Infantry)", [ONITAOSHI]),
        ("\x1b[1mOnitaoshi\x1b[0m", [ONITAOSHI]),
        ("Onitaoshi\nNotes: painted by my brother\nSee you at the club!", [ONITAOSHI]),
    ],
)
def test_common_notation_parses_without_question(parse_typed_list, lines, models):
    assert replace(parse_typed_list(HEADER + lines), notes="") == make_party(SOGA, LEADER, *models)


@pytest.mark.parametrize(
    "header",
    [
        "Soga 60 pkt",
        "Soga, 60 очков",
        "Fraktion: Soga\nSpielgröße: 60",
        "Soga, partida a 60 puntos",
        "Soga\nTaille : 60 points",
        "Anna: Soga\nAnna: 60 RP",
    ],
)
def test_game_size_is_parsed_in_each_language(parse_typed_list, header):
    assert parse_typed_list(f"{header}\nGreat Guard (Leader)") == make_party(SOGA, LEADER, size=60)


@pytest.mark.parametrize("mark", ["- Leader", "  • Anführer", "(líder)"])
def test_leader_line_applies_to_previous_model(parse_typed_list, mark):
    assert parse_typed_list(f"Soga\nGreat Guard\n{mark}\nOnitaoshi") == make_party(
        SOGA, LEADER, ONITAOSHI
    )


@pytest.mark.parametrize(
    ("lines", "label", "expected_if_answered", "expected_if_left_out"),
    [
        ("oh, and I bring an Onitaoshi too", "Add Onitaoshi", [ONITAOSHI], []),
        (
            "Onitaoshi\nPS: the Onitaoshi has my Lucky Charm",
            "Give Lucky Charm to Onitaoshi",
            [CHARMED],
            [ONITAOSHI],
        ),
        ("Onitaoshi // x2", "2 × Onitaoshi", [ONITAOSHI] * 2, [ONITAOSHI]),
        ('Onitaoshi\n-"-', "One more Onitaoshi", [ONITAOSHI] * 2, [ONITAOSHI]),
        ("Onitaoshi (twice)", "One more Onitaoshi", [ONITAOSHI] * 2, [ONITAOSHI]),
        (
            "Onitaoshi + Lucky Charm x2",
            "2 × Onitaoshi, each with Lucky Charm",
            [CHARMED] * 2,
            [CHARMED],
        ),
        ("Bushi Attendant 39", "3 × Bushi Attendant", [BUSHI] * 3, []),
        ("Bushi Attendants", "2 × Bushi Attendant", [BUSHI] * 2, []),
        ("3. Bushi Attendant", "3 × Bushi Attendant", [BUSHI] * 3, []),
        ("Onitaoshi, Bushi (2 each)", "2 of each", [ONITAOSHI] * 2 + [BUSHI] * 2, []),
        ("Slayer Dragoon 22", "It rides Lupus Rex", [RIDER], []),
        ("Slayer Dragoon + doggo", "Slayer Dragoon rides Lupus Rex", [RIDER], ["slayer-dragoon"]),
        ("~Onitaoshi~", "It is in the party", [ONITAOSHI], []),
        ("[x] Bushi\n[ ] Onitaoshi", "It is in the party", [BUSHI, ONITAOSHI], [BUSHI]),
        ("2x Bushi\n-1 Bushi", "Remove 1 × Bushi Attendant", [BUSHI], [BUSHI] * 2),
        ("- 2x Bushi\n−1 Bushi", "Remove 1 × Bushi Attendant", [BUSHI], [BUSHI] * 2),
        ("2x Bushi\nBushi -1", "Remove 1 × Bushi Attendant", [BUSHI], [BUSHI] * 2),
        ("Bushi\n*2 Bushi", "2 × Bushi Attendant in all", [BUSHI] * 2, [BUSHI]),
        ("Onitaoshi + Lucky Charm\n-Lucky Charm", "Remove Lucky Charm", [ONITAOSHI], [CHARMED]),
        ("Onitaoshi\nOnitaoshi: Lucky Charm", "The same model", [CHARMED], [ONITAOSHI]),
        ("Onitaoshi\n+1", "2 × Onitaoshi", [ONITAOSHI] * 2, [ONITAOSHI]),
        ("Onitaoshi 21, 21", "2 × Onitaoshi", [ONITAOSHI] * 2, [ONITAOSHI]),
        ("Onitaoshi\n^", "One more Onitaoshi", [ONITAOSHI] * 2, [ONITAOSHI]),
        (
            "Onitaoshi\nBushi\n2 of each",
            "2 each of Onitaoshi, Bushi Attendant",
            [ONITAOSHI] * 2 + [BUSHI] * 2,
            [ONITAOSHI, BUSHI],
        ),
        *(
            (
                f"Bushi Attendant {sign} Onitaoshi",
                "Swap Bushi Attendant for Onitaoshi",
                [ONITAOSHI],
                [BUSHI],
            )
            for sign in ("->", "➡️", "=", "/", "as")
        ),
        ("Bushi Attendant or Onitaoshi", "Leave out Onitaoshi", [BUSHI], [BUSHI, ONITAOSHI]),
        (
            "Slayer Dragoon\nSlayer Dragoon\nboth mounted",
            "Each Slayer Dragoon rides Lupus Rex",
            [RIDER] * 2,
            ["slayer-dragoon", RIDER],
        ),
        ("\u0336".join("Onitaoshi "), "It is in the party", [ONITAOSHI], []),
        ("[s]Onitaoshi[/s]", "It is in the party", [ONITAOSHI], []),
        ("Round 2:\nOnitaoshi", "They are in the party", [ONITAOSHI], []),
        ("Bench:\nOnitaoshi", "They are in the party", [ONITAOSHI], []),
        (
            "Onitaoshi and Onitaoshi with Lucky Charm",
            "Each of them",
            [CHARMED] * 2,
            [ONITAOSHI] * 2,
        ),
        ("Onitaoshi\nTotal: 65", "The party is right as shown", [ONITAOSHI], [ONITAOSHI]),
    ],
)
def test_a_question_quotes_its_line_and_has_its_answers(
    parse_typed_list, lines, label, expected_if_answered, expected_if_left_out
):
    actual = parse_typed_list(HEADER + lines)
    (question,) = actual.questions
    assert "~~" in question.text or question.text in (HEADER + lines).split("\n")[question.line - 1]
    assert replace(apply_answer_labels(actual, label), notes="") == make_party(
        SOGA, LEADER, *expected_if_answered
    )
    assert replace(apply_answer_labels(actual, "Leave it out"), notes="") == make_party(
        SOGA, LEADER, *expected_if_left_out
    )


@pytest.mark.parametrize(
    "line",
    [
        "2. ???",
        "I have a Storm Wizard",
        "I have a wizard",
        "plus the big dragon guy from the new box",
        "thanks! and a wizard",
        "Storm Wizard:",
        "Commander (20)",
        "no Great Guard",
        "Note: the Great Guard is a proxy",
        "Event: Guildsworn night",
        "Sand Kingdoms",
        "3 models",
        "Pouch for Onitaoshi and Bushi Attendant",
        "Great Guard and Onitaoshi both have Pouch",
        "Onitaoshi +1",
        "- Warlord?",
        "Note: add Onitaoshi",
        "Note: plus the big lizard",
        "I also bring a Flameshaper if that is all right with you",
        "Onitaoshi // and his brother",
        "Onitaoshi and others",
        "Onitaoshi with",
        "Onitaoshi with gear",
        "Onitaoshi and one with Pouch",
        "Slayer Dragoon (cavalry)",
        "Onitaoshi or Bushi Attendant",
    ],
)
def test_possibly_relevant_text_produces_question(parse_typed_list, line):
    assert {question.line for question in parse_typed_list(HEADER + line).questions} == {3}


def test_a_question_on_a_minus_quotes_it(parse_typed_list):
    assert parse_typed_list(HEADER + "2x Bushi\n-1 Bushi").questions[0].text == "-1 Bushi"


def test_upgrade_on_the_leader_does_not_add_second_leader(parse_typed_list):
    actual = apply_answer_labels(
        parse_typed_list(HEADER + "Onitaoshi\nLucky Charm on the leader"), "Great Guard"
    )
    assert actual == make_party(SOGA, make_leader("great-guard", "lucky-charm"), ONITAOSHI)


@pytest.mark.parametrize("line", ["Leader: Bushi", "Leader Bushi", "Bushi als Anführer"])
def test_a_named_leader_may_be_listed_already(parse_typed_list, line):
    actual = parse_typed_list(f"Soga\nBushi\nOnitaoshi\n{line}")
    assert apply_answer_labels(actual, "The same model") == make_party(
        SOGA, make_leader(BUSHI), ONITAOSHI
    )
    assert apply_answer_labels(actual, "One more") == make_party(
        SOGA, BUSHI, ONITAOSHI, make_leader(BUSHI)
    )


@pytest.mark.parametrize("defaults", [{}, {"size": 60}, {"size": 85}])
@pytest.mark.parametrize("line", ["Blorptron 60", "60 point game, plus my big lizard"])
@pytest.mark.parametrize("template", ["Soga\n{}\nGreat Guard (L)", HEADER + "{}"])
def test_unknown_words_beside_size_produce_question(parse_typed_list, template, line, defaults):
    assert [
        question.text for question in parse_typed_list(template.format(line), **defaults).questions
    ] == [line]


def test_sentence_above_models_is_not_parsed_as_title(parse_typed_list):
    assert (
        apply_answer_labels(
            parse_typed_list("I think a Hierophant\nFlameshaper"), "Leave it out"
        ).name
        == ""
    )


def test_negated_upgrade_is_not_added(parse_typed_list):
    assert parse_typed_list(HEADER + "Onitaoshi, no Lucky Charm") == make_party(
        SOGA, LEADER, ONITAOSHI
    )


@pytest.mark.parametrize("text", ["Tom — Today at 9:15", "Bob, [25.12.2026 18:04]", "(0 | 3)"])
def test_export_preserves_text_that_resembles_chat_timestamp(parse_typed_list, text):
    actual = parse_typed_list(
        f"Name: {text}\nFaction: Empire of Soga\nEdition: 2026-08\n\n"
        f'- Great Guard nickname="{text}" (Leader) [23]\n\nChecksum: 0000\n\nNotes: {text}\n'
    )
    assert (actual.name, actual.models[0].nickname, actual.notes) == (text, text, text)
    assert not actual.questions


def test_the_total_chooses_between_a_count_and_a_cost(parse_typed_list):
    text = "Goblins\nWarchief (L)\nGoblin Skirmishers (5)"
    chief, skirmishers = make_leader("goblin-warchief"), ["goblin-skirmishers"] * 5
    assert apply_answer_labels(parse_typed_list(text), "5 × Goblin Skirmishers") == make_party(
        GOBLINS, chief, *skirmishers
    )
    assert parse_typed_list(f"{text}\nTotal 67") == make_party(GOBLINS, chief, *skirmishers)


def test_consecutive_numbers_are_ambiguous_without_total(parse_typed_list):
    text = "Soga\n1 Great Guard (L)\n2 Onitaoshi\n3 Bushi"
    numbered = make_party(SOGA, LEADER, ONITAOSHI, BUSHI)
    assert (
        apply_answer_labels(parse_typed_list(text), "They number the lines")
        == parse_typed_list(f"{text}\nTotal 57")
        == numbered
    )


def test_translated_faction_name_produces_question(parse_typed_list):
    actual = parse_typed_list("Royaumes des Sables, 85 points\nExpeditionary Hierophant (chef)")
    assert (actual.faction, apply_answer_labels(actual, "Sand Kingdoms").faction) == (HELIAN, SAND)


@pytest.mark.parametrize(
    ("text", "defaults"),
    [
        (HEADER + "it is for the casual 60 point game", {"size": 60}),
        (HEADER + "Notes: we play Guildsworn", {"play": "rivalry"}),
        ("Imperio del Sol\n\nGreat Guard (L)", {"faction": SOGA}),
        ("Soga roster, 60 RP\nGreat Guard", {"kind": "party"}),
    ],
)
def test_parse_defaults_suppress_matching_questions(parse_typed_list, text, defaults):
    assert len(parse_typed_list(text).questions) == 1
    actual = parse_typed_list(text, **defaults)
    assert not actual.questions
    assert {field_name: getattr(actual, field_name) for field_name in defaults} == defaults


@pytest.mark.parametrize("line", ["Total: 60", "add the 60 point monster"])
def test_default_size_does_not_suppress_question_about_other_number(parse_typed_list, line):
    assert len(parse_typed_list(HEADER + line, size=60).questions) == 1


def test_number_in_first_line_can_override_size_stated_later(parse_typed_list):
    actual = parse_typed_list("Soga 85\nGreat Guard (Leader)\nthis is for the 70 point game")
    assert (actual.size, apply_answer_labels(actual, "Game Size 85").size) == (70, 85)


def test_exported_names_and_notes_produce_no_question(parse_typed_list, catalogue):
    notes = "Also add 2x Onitaoshi?\n60 RP Guildsworn\nTotal: 3"
    party_leader = make_leader("nightshade", nickname="x2 Pouch")
    exported_party = make_party(
        THENION, party_leader, name="Nightshade 60 pts", player="Tomoe", notes=notes
    )
    text = write_text(exported_party, catalogue)
    assert "=" not in text
    assert parse_typed_list(text) == exported_party
    assert len(parse_typed_list(f"{text}oh, and a Hired Blade too").questions) == 1


def test_text_beside_code_produces_question_if_relevant(parse_typed_list):
    code = write_code(make_party(SOGA, LEADER))
    assert parse_typed_list(f"Hi, here it is: {code}") == make_party(SOGA, LEADER)
    actual = parse_typed_list(f"{code}\nand I also take an Onitaoshi")
    assert apply_answer_labels(actual, "Add Onitaoshi") == make_party(SOGA, LEADER, ONITAOSHI)


def test_a_large_number_before_a_cheap_model_may_count_it(parse_typed_list):
    actual = parse_typed_list(HEADER + "11 Goblin Brawlers")
    assert len(apply_answer_labels(actual, "11 × Goblin Brawlers").models) == 1 + 11


@pytest.mark.parametrize(
    "text", [HEADER + "Goblin Brawlers x2 x2", "Soga\nBlorptron 2025\nGreat Guard (Leader)"]
)
def test_repeated_count_or_unknown_name_with_year_is_not_legal(parse_typed_list, catalogue, text):
    assert not validate(parse_typed_list(text), catalogue).legal


@pytest.mark.parametrize(
    ("lines", "model_count"),
    [
        # Great Guard costs 23, Bushi Attendant 13, Pouch 1 and Onitaoshi 21.
        ("Great Guard (L)\nBushi Attendant with Pouch x2\nSubtotal 51\nOnitaoshi\nTotal 72", 4),
        ("1 Great Guard (Leader)\n2 Bushi Attendant\nSubtotal 36\n3 Onitaoshi\nTotal 57", 3),
    ],
)
def test_subtotal_uses_the_counts_that_the_total_resolved(parse_typed_list, lines, model_count):
    party = parse_typed_list(f"Soga\n{lines}")
    assert (len(party.models), party.questions) == (model_count, ())
