import pytest

from tests.support.parties import GOBLINS, SOGA, THENION, make_leader, make_model, make_party

BUSHI, AID = "bushi-attendant", "first-aid"
RIDER = make_model("slayer-dragoon", mount="lupus-rex")


def make_roster(faction, *models, size=125, **fields):
    return make_party(faction, *models, kind="roster", size=size, **fields)


@pytest.mark.parametrize(
    ("roster", "expected"),
    [
        (make_roster(SOGA, BUSHI), []),
        (make_roster(SOGA, make_leader(BUSHI), make_leader(BUSHI)), []),
        (make_roster(GOBLINS, *["goblin-brawlers"] * 10, "goblin-skirmishers"), []),
        (
            make_roster(
                None, "djinnborn-marzban", make_model(BUSHI, "elemental-lineage", choices=("x",))
            ),
            [],
        ),
        (make_roster(SOGA, make_model("seigen", AID, AID, "pouch")), []),
        (make_roster(SOGA, "seigen", pool=[AID]), []),
        (make_roster(SOGA, make_model(BUSHI, AID), pool=[AID, AID]), ["upgrade-over-limit"]),
        (make_roster(SOGA, *[BUSHI] * 5), ["over-limit"]),
        (make_roster(SOGA, BUSHI, size=12), ["over-points"]),
        (make_roster(SOGA, "nightshade"), ["no-faction-model", "wrong-affiliation"]),
        (make_roster(SOGA), ["empty-party"]),
    ],
)
def test_a_roster(get_finding_codes, roster, expected):
    assert get_finding_codes(roster) == expected


ROSTER = make_roster(
    SOGA, make_model(BUSHI, AID), BUSHI, "slayer-dragoon", "onitaoshi", pool=["pouch"]
)


@pytest.mark.parametrize(
    ("picked_party", "is_in_roster"),
    [
        (make_party(SOGA, make_leader(BUSHI), BUSHI, "slayer-dragoon"), True),
        (make_party(SOGA, make_leader(BUSHI), BUSHI, BUSHI), False),
        (make_party(SOGA, make_leader("great-guard")), False),
        (make_party(SOGA, make_leader(BUSHI), RIDER), False),
        (make_party(SOGA, make_leader("onitaoshi", AID, "pouch")), True),
        (make_party(SOGA, make_leader("onitaoshi", AID), BUSHI, pool=[AID]), False),
        (make_party("neutral", make_leader("onitaoshi")), False),
        (make_party(SOGA, make_leader(BUSHI), play="guildsworn"), False),
    ],
)
def test_a_party_picked_from_a_roster(get_finding_codes, picked_party, is_in_roster):
    assert get_finding_codes(picked_party, roster=ROSTER) == (
        [] if is_in_roster else ["not-in-roster"]
    )


def test_in_guildsworn_the_factions_need_not_match(get_finding_codes):
    picked_party = make_party(THENION, make_leader(BUSHI), play="guildsworn")
    assert get_finding_codes(picked_party, roster=make_roster(SOGA, BUSHI, play="guildsworn")) == []


@pytest.mark.parametrize(
    ("size", "ruling", "expected"),
    [
        (125, "", []),
        (10, "", ["roster-not-legal"]),
        (10, "accepted", []),
        (125, "returned", ["roster-not-legal"]),
    ],
)
def test_a_party_needs_a_legal_or_accepted_roster(get_finding_codes, size, ruling, expected):
    roster = make_roster(SOGA, BUSHI, "clan-champion", size=size)
    assert (
        get_finding_codes(make_party(SOGA, make_leader(BUSHI)), roster=roster, roster_ruling=ruling)
        == expected
    )


@pytest.mark.parametrize("kind", ["party", "roster"])
@pytest.mark.parametrize("ban", [BUSHI, "lupus-rex", AID, "pouch"])
def test_bans(get_finding_codes, kind, ban):
    entered = make_party(SOGA, make_leader(BUSHI, AID), RIDER, pool=["pouch"], kind=kind)
    assert get_finding_codes(entered, banned=["seigen"]) == []
    assert get_finding_codes(entered, banned=[ban]) == ["banned"]
