"""Parsing typed lists."""

import pytest

from builder.lists.exceptions import ParseError
from rules import validate
from tests.support.parties import (
    HELIAN,
    SAND,
    SOGA,
    THENION,
    list_finding_codes,
    make_leader,
    make_model,
    make_party,
    make_purchase,
)

CHAMPION = make_leader("clan-champion", "kassen-buki-yari-tsukai", "pouch")
SOGA_PARTY = make_party(SOGA, CHAMPION, "bushi-attendant", "bushi-attendant")


def list_note_kinds(parse_result):
    return [(note.line, note.kind) for note in parse_result.notes if note.line]


@pytest.mark.parametrize(
    "text",
    [
        "Soga\nClan Champion (Leader) + Yari-tsukai + Pouch\nBushi Attendant\nBushi Attendant",
        "SOGA\n* CLAN CHAMPION [L] w/ YARI TSUKAI, POUCH\n* BUSHI ATTENDANT X2",
        "> __Soga__\n> 1) **Clan Champion** 👑 (Yari-tsukai; Pouch)\n> 2) 2× Bushi Attendant",
        "soga: clan champion (leader) with yari-tsukai and pouch, 2 bushi attendants",
        "Soga\nClan Champion - Leader - 23\n\tKassen Buki: Yari-tsukai (1)\n\tPouch (1)\n"
        "Bushi Attendant x 2 [26 RP]",
        "Faction: Empire of Soga\nLeader: Clan Champion\n+ Yari-tsukai\n+ Pouch\ntwo Bushi",
        "Soga\nClan Champion / Yari-tsukai / Pouch\n2xBushi Attendant\nLeader: Clan Champion",
        'Soga\n"Clan Champion" (L), “Yari-tsukai”, \'Pouch\'\n"Bushi Attendant" (x2)',
        "Soga\nClan Champoin (Ldr) w/ Kasen Buki: Yari-tsukai & Puoch\n2 Bushi Atendants",
        "```\nSoga\n1 Champion (L) Yari-tsukai Pouch\n2 Attendant\n3 Attendant\n```",
        "[b]Soga[/b]\n[list]\n[*]Clan Champion (L) + Yari + Pouch\n[*]Bushi Attendant (2)\n[/list]",
        "[25/12/2026, 18:04] Player 1: Soga\nClan Champion (L): Yari-tsukai, Pouch = 25pts\n"
        "Bushi Attendant #1\nBushi Attendant #2\nthanks!",
        "Soga\nLeader:\nClan Champion\nUpgrades:\n- Yari-tsukai\n- Pouch\nModels:\n2x Bushi",
        "Soga\nClan Champion (L)\n2x Bushi\n\nUpgrades:\nYari-tsukai (Clan Champion)\n"
        "Pouch on Clan Champion",
        "Soga\r\nClan Champion;1;23;Leader;Yari-tsukai;Pouch\r\nBushi Attendant;2;26\r\n",
        "Soga\nclan-champion (L) kassen-buki-yari-tsukai pouch\nBushi 1\nBushi 2",
        "Soga. Clan Champion (L) with Yari-tsukai, Pouch. Bushi Attendant 13 Bushi Attendant 13",
        "Soga\nClan\u00a0Champion (L) + Yari‑tsukai + Pouch // the boss\n2x Bushi",
    ],
)
def test_notation_variants_parse_to_same_party(parse_input, text):
    parse_result = parse_input(text)
    assert parse_result.party == SOGA_PARTY
    assert not [note for note in parse_result.notes if note.kind in ("differs", "unknown")]


@pytest.mark.parametrize(
    ("line", "models"),
    [
        ("Anari, Erudite Prodigy, Flameshaper", ["anari", "flameshaper"]),
        ("Anari, Erudit Prodigy", ["anari"]),
        ("Na’ra", ["nara"]),
        ("Chanra, Goblin Shaman", ["chanra"]),
        ("Goblin Shaman, Chanra", ["goblin-shaman", "chanra"]),
        ("Tharos, One-Eyed Wolf", ["tharos"]),
        ("Paladin of the Order x2", ["paladin-of-the-order"] * 2),
        ("Guildsworn Knight", ["guildsworn-knight"]),
        ("Citadel Guard 2x Flameshaper", ["citadel-guard", "flameshaper", "flameshaper"]),
        ("Flameshaper x2 Citadel Guard", ["flameshaper", "flameshaper", "citadel-guard"]),
        ("Flameshaper\nx2", ["flameshaper"] * 2),
        ("Flameshaper\n(Leader)\nTomoe", [make_leader("flameshaper"), "tomoe"]),
        ("Team: Flameshaper, Tomoe", ["flameshaper", "tomoe"]),
        ("0x Flameshaper, Citadel Guard", ["citadel-guard"]),
        ("Flameshaper + Raid Leader", [make_model("flameshaper", "raid-leader")]),
        ("Flameshaper + Riad Leader", [make_model("flameshaper", "raid-leader")]),
        ("Flameshapr L", [make_leader("flameshaper")]),
        ("Anari + Importd Casting Amplifier", [make_model("anari", "imported-casting-amplifier")]),
        ("Nightshade, Devotion (Paimon)", [make_model("nightshade", "devotion-paimon")]),
        ('Nightshade "Old Boots"', [make_model("nightshade", nickname="Old Boots")]),
        ("Slayer Dragoon riding Lupus Rex", [make_model("slayer-dragoon", mount="lupus-rex")]),
        ("Slayer Dragoon (mounted)", [make_model("slayer-dragoon", mount="lupus-rex")]),
        ("Nightshade on Lupus Rex", [make_model("nightshade", mount="lupus-rex")]),
        (
            "2x Slayer Dragoon\nNightshade\nLupus Rex",
            [make_model("slayer-dragoon", mount="lupus-rex"), "slayer-dragoon", "nightshade"],
        ),
        ("Nightshade\nLupus Rex", ["nightshade", "lupus-rex"]),
        ("2x Flameshaper w/ Pouch", [make_model("flameshaper", "pouch")] * 2),
        ("2x Flameshaper, one with Pouch", [make_model("flameshaper", "pouch"), "flameshaper"]),
        ("2x Flameshaper (Leader)", [make_leader("flameshaper"), "flameshaper"]),
        ("Flameshaper + Magic Sword", [make_model("flameshaper", "Magic Sword")]),
        ("Flameshaper (L), Dragon King", [make_leader("flameshaper"), "Dragon King"]),
        ("both Flameshapers", ["flameshaper"] * 2),
        ("Flameshaper + Pouch x2", [make_model("flameshaper", "pouch")] * 2),
        (
            "Djinnborn Marzban (Fire) + Mana Catalyst (Fire to Air)",
            [make_model("djinnborn-marzban", ("mana-catalyst", "fire", "air"), choices=("fire",))],
        ),
        (
            "Flameshaper + Reduce Weight: armour",
            [make_model("flameshaper", ("glyphscribe-reduce-weight", "armor"))],
        ),
    ],
)
def test_entry_line_parses_to_expected_models(parse_input, line, models):
    assert parse_input(f"Helian\n{line}").party.models == make_party(HELIAN, *models).models


@pytest.mark.parametrize(
    "line",
    [
        "Dragon King",
        "Citadel Knight",
        "Black Rasetsu",
        "Goblin Archer",
        "2x Goblins",
        "- Dragon King",
        "Dragon King (25)",
        "Дракон",
        "Eonian Runner, Dragon King",
        "Eonian Runner w/ Sword of Doom",
        "Eonian Runner on Horse",
        "    Sword of Doom",
        "Pool: Sword of Doom",
        "Knight of the Order of the Burning Sun",
        "Storm Wizard with Sword of Doom and Big Shield",
        "Storm Wizard (I will proxy it)",
        "2x Storm Wizard, I think",
        "Flamshpr, thanks!",
        "Total: 15\nStorm Wizard",
        "Goblins",
        "Oni 24",
    ],
)
def test_unknown_name_is_preserved_and_fails_validation(parse_input, catalogue, line):
    parse_result = parse_input(f"Helian\nFlameshaper (Leader)\n{line}")
    assert {"unknown-profile", "unknown-upgrade"} & set(
        list_finding_codes(validate(parse_result.party, catalogue))
    )
    assert (3 + line.count("\n"), "unknown") in list_note_kinds(parse_result)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Helian\nDragon King\nFlameshaper", "Dragon King"),
        ("Dragon King (45)\nFlameshaper (15)", "Dragon King"),
        ("Citadel Gang\n- Flameshaper", "Citadel Gang"),
    ],
)
def test_unknown_first_entry_is_not_parsed_as_title(parse_input, text, first):
    assert [entry.profile for entry in parse_input(text).party.models] == [first, "flameshaper"]


@pytest.mark.parametrize(
    "text",
    [
        "Gate watch\nHelian\nFlameshaper",
        "Gate watch\n\nFlameshaper",
        "Helian\nGate Watch\n\n- Flameshaper",
        "Gate watch\n- Flameshaper",
        "**Gate watch**\nFlameshaper",
        "Friday list\nFlameshaper",
        "Hi, my list: Flameshaper",
        "Flameshaper\nHave a great day, see you!\nBest regards\nPlayer One",
        "Flameshaper\nCheers,\nYour Name",
    ],
)
def test_non_entry_line_is_skipped_with_note(parse_input, text):
    parse_result = parse_input(text)
    assert parse_result.party.models == (make_model("flameshaper"),)
    assert "skipped" in [kind for _, kind in list_note_kinds(parse_result)]


@pytest.mark.parametrize(
    ("line", "models"),
    [
        ("Flameshaper is the leader", [make_leader("flameshaper"), "flameshaper", "tomoe"]),
        ("Flameshaper has a Pouch", [make_model("flameshaper", "pouch"), "flameshaper", "tomoe"]),
        (
            "Upgrades:\nFlameshaper: Pouch\nTomoe - First Aid",
            [make_model("flameshaper", "pouch"), "flameshaper", make_model("tomoe", "first-aid")],
        ),
    ],
)
def test_reference_to_listed_model_adds_no_model(parse_input, line, models):
    assert (
        parse_input(f"2x Flameshaper\nTomoe\n{line}").party.models
        == make_party(HELIAN, *models).models
    )


def test_ambiguous_name_lists_candidates(parse_input):
    parse_result = parse_input("Helian\nCitadel Guard (L)\nFlameweaver")
    (note,) = (note for note in parse_result.notes if note.kind == "unknown")
    assert (note.line, note.candidates) == (3, ("flameweaver-errant", "flameweaver-noble"))


def test_titles_and_remarks_are_noted(parse_input):
    parse_result = parse_input(
        "Hi, here is my list!\nChampions of Dawn (60 pts)\nPlayer: Player 1\nHelian League\n\n"
        "Models:\n- Flameshaper (L)\n\nTotal: 15/60\nGood luck to you all"
    )
    metadata = {"name": "Champions of Dawn", "player": "Player 1", "size": 60}
    assert parse_result.party == make_party(HELIAN, make_leader("flameshaper"), **metadata)
    assert {line for line, kind in list_note_kinds(parse_result) if kind == "skipped"} == {
        1,
        2,
        6,
        10,
    }


def test_loose_matches_and_other_costs_are_noted(parse_input):
    parse_result = parse_input(
        "Thenion\nNightshade (L) 19\nSwashbuckler\n  Poisoned Weapons [3]\nTotal 38"
    )
    assert [str(note) for note in parse_result.notes if note.line] == [
        "Line 2: Nightshade costs 22 RP, not 19.",
        "Line 3: “Swashbuckler” was read as Thenrin Swashbuckler.",
        "Line 4: Poisoned Weapons costs 2 RP, not 3.",
        "Line 5: The list adds up to 40 RP, not 38.",
    ]
    assert not parse_result.party.questions


@pytest.mark.parametrize(
    ("text", "faction", "kind"),
    [
        ("Djinnborn Marzban\nHired Blade", SAND, "assumed"),
        ("Hired Blade\nOnitaoshi", "", "missing"),
        ("Nightshade\nFlameshaper", "", "missing"),
        ("Thenion rush\n- Hired Blade\n- Onitaoshi", THENION, "assumed"),
        ("Oni slayers\n- Clan Champion", SOGA, "assumed"),
    ],
)
def test_missing_faction_is_inferred_with_note(parse_input, text, faction, kind):
    parse_result = parse_input(text)
    assert parse_result.party.faction == faction
    assert [note.kind for note in parse_result.notes if note.topic == "faction"] == [kind]


def test_leader_is_never_inferred(parse_input, catalogue):
    parse_result = parse_input("Helian\nFlameshaper")
    assert list_finding_codes(validate(parse_result.party, catalogue)) == ["no-leader"]
    assert "leader" in [note.topic for note in parse_result.notes]


@pytest.mark.parametrize(
    ("header", "size", "kind", "play"),
    [
        ("Helian, 60 RP", 60, "party", "rivalry"),
        ("Helian (23 RP)", 85, "party", "rivalry"),
        ("Game size: 72", 72, "party", "rivalry"),
        ("Helian roster", 125, "roster", "rivalry"),
        ("Guildsworn | 100pts", 100, "party", "guildsworn"),
        ("Winter Open 2026", 85, "party", "rivalry"),
    ],
)
def test_header_sets_size_kind_and_play(parse_input, header, size, kind, play):
    actual = parse_input(f"{header}\nExpeditionary Hierophant").party
    assert (actual.size, actual.kind, actual.play, len(actual.models)) == (size, kind, play, 1)


def test_a_total_over_the_usual_size_does_not_raise_the_size(parse_input, catalogue):
    parse_result = parse_input("Oni 90 RP\nRed Yaksha (L)\n2x Blue Yaksha")
    assert "over-points" in list_finding_codes(validate(parse_result.party, catalogue))


def test_a_roster_with_a_leader_is_a_party(parse_input):
    assert parse_input("Helian roster\nFlameshaper (L)").party.kind == "party"


@pytest.mark.parametrize("pool", ["Pool: 2x Pouch", "Unassigned upgrades\n- Pouch\n- Pouch"])
def test_pool_section_is_parsed(parse_input, pool):
    assert parse_input(f"Flameshaper\n{pool}").party.pool == (make_purchase("pouch"),) * 2


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
def test_encodings(parse_input, encoding):
    actual = parse_input("Name: Forêt d’été\n• Flameshaper – Leader".encode(encoding)).party
    assert actual == make_party(HELIAN, make_leader("flameshaper"), name="Forêt d’été")


def test_a_cyrillic_code_page(parse_input):
    assert (
        parse_input("Name: Ночная охота\nFlameshaper".encode("cp1251")).party.name == "Ночная охота"
    )


def test_short_cyrillic_name_in_an_ascii_list_is_decoded(parse_input):
    text = "Player: Иван\nHelian League, 60 RP\nExpeditionary Hierophant (Leader)\n2x Flameshaper\n"
    assert parse_input(text.encode("cp1251")).party.player == "Иван"


def test_prose_is_not_a_list(parse_input):
    with pytest.raises(ParseError, match="does not look like a list"):
        parse_input("Shopping\n- 2 apples\n- flour")
