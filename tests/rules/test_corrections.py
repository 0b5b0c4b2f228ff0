"""Where the publisher's other documents overrule or dispute Guild Hall's records."""

import pytest

from rules import muster, validate
from rules.game.game_model import list_summon_options
from rules.mustering.muster import muster_profile
from tests.support.parties import HELIAN, SAND, SOGA, make_leader, make_model, make_party


def get_single_finding(code, tested_party, catalogue):
    (finding,) = [f for f in validate(tested_party, catalogue).findings if f.code == code]
    return finding


def test_disputed_limit_is_enforced_and_mentioned(catalogue):
    over_limit_party = make_party(
        SOGA, make_leader("clan-champion"), pool=["additional-protection"] * 4
    )
    assert not validate(over_limit_party, catalogue).legal
    assert get_single_finding("upgrade-over-limit", over_limit_party, catalogue).message.endswith(
        "though the printed card and the rulebook’s reprint show none; ask your organiser."
    )


def test_of_the_upgrades_with_limit_3_only_camaraderie_is_undisputed(catalogue):
    disputed = {u.id for u in catalogue.upgrades.values() if catalogue.get_dispute_note(u, "limit")}
    limit_3_ids = {u.id for u in catalogue.upgrades.values() if u.limit == 3}
    assert (len(disputed), limit_3_ids - disputed) == (12, {"camaraderie"})


@pytest.mark.parametrize(
    ("upgrade", "needs"), [("traveling-duelist", "Warrior"), ("companion-of-hairon", "Soldier")]
)
def test_wrong_class_is_an_error_that_names_the_dispute(catalogue, upgrade, needs):
    tested_party = make_party(None, make_leader("taskmage-explorer", upgrade), play="guildsworn")
    (finding,) = validate(tested_party, catalogue).findings
    assert finding.code == "upgrade-requirement"
    assert f"only a {needs} receive it" in finding.message


@pytest.mark.parametrize(
    ("upgrade", "eligible", "ineligible"),
    [
        ("traveling-duelist", "bushi-attendant", "flameshaper"),
        ("companion-of-hairon", "flameshaper", "bushi-attendant"),
    ],
)
def test_only_the_required_class_can_take_it_from_the_pool(
    get_finding_codes, upgrade, eligible, ineligible
):
    assert get_finding_codes(make_party(None, make_leader(eligible), pool=[upgrade])) == []
    assert get_finding_codes(make_party(None, make_leader(ineligible), pool=[upgrade])) == [
        "pool-unassignable"
    ]


def test_scorching_tests_armor_above_1(catalogue):
    assert "ARM is above 1" in catalogue.reference["environment-scorching"].text
    assert "scorching-and-arm" not in catalogue.data_notes


def test_awaiting_reinforcements_follows_season_2(catalogue):
    quest = catalogue.quests["awaiting-reinforcements"]
    assert [marker.radius for marker in quest.markers] == [6]
    assert ['within 6"' in objective.text for objective in quest.objectives] == [True] * 3
    assert not any("wholly" in rule.text for rule in quest.rules)
    assert "Broken Morale" in [rule.heading for rule in quest.rules]
    assert [other for other in catalogue.quests.values() if other.ignores_broken_morale] == [quest]


def test_authority_warning_cites_no_ruling(catalogue):
    tested_party = make_party(
        HELIAN, make_leader("expeditionary-hierophant"), make_model("hired-blade")
    )
    assert get_single_finding("authority-excluded", tested_party, catalogue).ruling is None


def test_no_printed_profile_is_over_encumbered(catalogue):
    assert [
        record_id
        for record_id in catalogue.profiles
        if muster_profile(record_id, catalogue).is_overloaded
    ] == []


def test_two_amplifiers_reach_as_far_as_one(catalogue):
    def make_vizier_party(*upgrades):
        return make_party(
            SAND, make_leader("vizier-of-conjurations", "journeyman-adventurer", *upgrades)
        )

    def list_spell_reaches(tested_party):
        return [castable.rch for castable in muster(tested_party, catalogue)[0].spells]

    both = make_vizier_party("casting-amplifier", "imported-casting-amplifier")
    assert (
        list_spell_reaches(both)
        == list_spell_reaches(make_vizier_party("casting-amplifier"))
        != list_spell_reaches(make_vizier_party())
    )
    assert get_single_finding("no-effect", both, catalogue).subject == "imported-casting-amplifier"


def test_deathweaving_fan_summons_riftspawn_for_tier_plus_one_mana(catalogue):
    options = list_summon_options(muster_profile("chiyohime", catalogue), catalogue)
    assert [(option.tier, option.spell, option.mana) for option in options[-2:]] == [
        (2, "Raise the Undead", 2),
        (5, "Deathweaving Fan", 6),
    ]


def test_a_spell_of_any_element_is_cast(catalogue):
    spells = {
        castable.spell.name: castable.spell
        for castable in muster_profile("goblin-shaman", catalogue).spells
    }
    assert spells["Primal Claw"].element == "any"


@pytest.mark.parametrize(
    ("spell", "field", "value"),
    [
        ("art-of-enchanting-protective-currents", "rch", "Casting Aura"),
        ("art-of-enchanting-protective-currents", "stk", "STA"),
        ("necromancy-soul-leech", "rch", "10"),
        ("electromancy-electrification", "stk", "1"),
        ("everlasting-rain-invocations-electrification", "stk", "2"),
    ],
)
def test_spell_values_match_the_spellbook(catalogue, spell, field, value):
    assert getattr(catalogue.spells[spell], field) == value
