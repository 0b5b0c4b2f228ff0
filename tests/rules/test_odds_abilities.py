"""Abilities' effects on the odds. Expected values are derived from the cards and the Codex."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import get_args

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from rules import muster
from rules.effects import AttackRule, Combat, CombatCondition, CombatRule
from rules.mustering.muster import muster_profile
from rules.odds import (
    Fighter,
    TooManyDiceError,
    can_fight,
    compute_odds,
    get_combat_prompts,
    list_attacks,
    list_combat_arts,
    list_combat_states,
)
from rules.odds.fighter import CombatArtLevel
from rules.odds.modifiers import RULE_DESCRIPTIONS
from rules.records import Ability, AbilityLevel, AbilityRef
from tests.support.parties import make_model, make_party

# None of its abilities modifies the dice: DEF 10, AG 10, T 13, ARM 4, HP 2, Size M.
DUMMY = "bushi-attendant"


@pytest.fixture
def make_fighter(catalogue):
    def build_fighter(
        tested_model, attack_key="", art=None, states=(), extra_ability_ids=(), **fighter_options
    ):
        (mustered,) = muster(make_party(None, tested_model), catalogue)
        extra = tuple(AbilityRef(catalogue.abilities[ability]) for ability in extra_ability_ids)
        mustered = replace(mustered, abilities=mustered.abilities + extra)
        attack = next(attack for attack in list_attacks(mustered) if attack_key in attack.key)
        return Fighter(
            mustered=mustered,
            attack=attack,
            art={combat_art.key: combat_art for combat_art in list_combat_arts(mustered)}[art]
            if art
            else None,
            states=tuple(catalogue.abilities[state] for state in states),
            **fighter_options,
        )

    return build_fighter


@pytest.fixture
def run_exchange(catalogue, make_fighter):
    def compute_exchange(attacker, defender=DUMMY, reaction="nothing", **options):
        sides = (s if isinstance(s, Fighter) else make_fighter(s) for s in (attacker, defender))
        return compute_odds(*sides, reaction, catalogue, **options)

    return compute_exchange


def get_roll_values(outcome):
    roll = outcome.strike.roll
    return roll.dice, outcome.strike.stat, roll.target


def get_damage_values(outcome):
    damage = outcome.strike.damage
    return damage.power, damage.armor, damage.crit_armor


def list_names(entries):
    return [entry.name for entry in entries]


def test_one_die_against_a_model_that_does_nothing_or_dodges(make_fighter, run_exchange):
    # ACC 14 + 3, PW 13, ARM 4: a 1 wounds on 13, and 2 to 17 wound on 9.
    crossbow = make_fighter("tharos", "crossbow.24")
    assert run_exchange(crossbow).defender.wounds[1] == Fraction(13 + 16 * 9, 400)
    assert run_exchange(crossbow, reaction="dodge").defender.wounds[1] == Fraction(13 + 8 * 9, 400)
    assert run_exchange(crossbow).attacker.wounds == {0: 1}


def test_an_attribute_of_0_fails_even_on_a_1(make_fighter, run_exchange):
    assert run_exchange(make_fighter("goblin-brawlers", roll=-12)).defender.wounds == {0: 1}


def test_flat_modifiers_come_before_halving(make_fighter, run_exchange):
    far = make_fighter(DUMMY, "short-bow.40", states=["confused"], roll=1)
    assert get_roll_values(run_exchange(far, make_fighter(DUMMY, cover=2)).attacker) == (
        2,
        "ACC",
        3,
    )  # 12 - 6 - 2 + 1 = 5


def test_weakened_changes_what_t_and_sta_give(make_fighter, run_exchange):
    weak = run_exchange(make_fighter("musha-bowmaster", "sword", states=["weakened"])).attacker
    assert (get_roll_values(weak), get_damage_values(weak)) == ((1, "OFF", 12), (7, 4, 0))


@pytest.mark.parametrize(
    ("tested_model", "attack_key", "fighter_options", "expected"),
    [
        ("clan-champion", "spear.melee", {}, (3, "OFF", 16)),
        ("clan-champion", "spear.thrown", {"strikes": 1}, (1, "ACC", 12)),
        ("clan-champion", "sword", {"art": "fencing.3"}, (4, "OFF", 16)),
        ("clan-champion", "sword", {"art": "fencing.4"}, (3, "OFF", 16)),
        ("clan-champion", "sword", {"states": ["crouched"]}, (1, "OFF", 16)),
        ("hired-blade", "dagger.thrown", {}, (2, "ACC", 10)),
        ("amazon-gladiatrix", "", {}, (2, "OFF", 16)),
        ("flameweaver-errant", "helrin-sword", {}, (3, "OFF", 14)),
        ("tomoe", "lightning-bolt", {}, (2, "M", 14)),
        ("water-elemental", "ice-pick", {}, (1, "OFF", 17)),
        ("tharos", "crossbow.24", {"allies_in_the_way": 2}, (1, "ACC", 9)),
        ("tharos", "grapeshot", {"allies_in_the_way": 2}, (1, "ACC", 14)),
        (
            "musha-bowmaster",
            "bow.24",
            {"answers": {"Idled in the Movement Step": 1}},
            (1, "ACC", 18),
        ),
        ("goblin-brawlers", "", {"answers": {"Other Soldiers in Awareness": 5}}, (2, "OFF", 13)),
        ("djinnborn", "inferno", {"answers": {"Casts without LoS": 1}}, (1, "INT", 8)),
        (
            "expeditionary-hierophant",
            "smite",
            {"answers": {"Casts without LoS": 1}},
            (1, "INT", 15),
        ),
    ],
)
def test_the_active_roll(
    make_fighter, run_exchange, tested_model, attack_key, fighter_options, expected
):
    tested_model = (
        make_model("djinnborn-marzban", choices=("fire",))
        if tested_model == "djinnborn"
        else tested_model
    )
    assert (
        get_roll_values(
            run_exchange(make_fighter(tested_model, attack_key, **fighter_options)).attacker
        )
        == expected
    )


@pytest.mark.parametrize(
    ("tested_model", "attack_key", "fighter_options", "expected"),
    [
        ("clan-champion", "sword", {}, (1, "DEF", 12)),
        ("great-guard", "sword", {}, (2, "DEF", 16)),
        ("great-guard", "sword", {"answers": {"In Defensive Stance": 1}}, (3, "DEF", 16)),
        ("rangers-guild-hunter", "short-bow.20", {}, (1, "ACC", 14)),
        ("spelldancer-voidcaster", "ethereal-blades", {}, (3, "INT", 12)),
    ],
)
def test_the_reactive_roll(
    make_fighter, run_exchange, tested_model, attack_key, fighter_options, expected
):
    assert (
        get_roll_values(
            run_exchange(
                DUMMY, make_fighter(tested_model, attack_key, **fighter_options), "attack"
            ).defender
        )
        == expected
    )


def test_a_shield_guards_the_front_and_needs_a_free_hand(make_fighter, run_exchange):
    sword, bow = make_fighter(DUMMY, "short-sword"), make_fighter(DUMMY, "short-bow.20")
    knight = make_fighter("guildsworn-knight", "item.sword")
    assert get_roll_values(run_exchange(sword, knight).attacker)[2] == 9
    assert get_damage_values(run_exchange(bow, knight).attacker) == (13, 10, 0)
    assert get_roll_values(run_exchange(sword, knight, from_behind=True).attacker)[2] == 12
    assert (
        get_roll_values(run_exchange(sword, make_fighter("guildsworn-knight", "poleaxe")).attacker)[
            2
        ]
        == 12
    )
    assert (
        get_roll_values(
            run_exchange(
                make_fighter(DUMMY, "short-sword", extra_ability_ids=["ignore-shield"]), knight
            ).attacker
        )[2]
        == 12
    )
    # Vigilance leaves no back arc.
    assert get_roll_values(run_exchange(sword, "citadel-guard", from_behind=True).attacker)[2] == 9


def test_cover_is_for_ranged_attacks_on_models_up_to_large(make_fighter, run_exchange):
    bow = make_fighter(DUMMY, "short-bow.20")
    assert (
        get_roll_values(
            run_exchange(bow, make_fighter(DUMMY, cover=4, states=["crouched"])).attacker
        )[2]
        == 8
    )
    assert get_roll_values(run_exchange(bow, "tomoe").attacker)[2] == 10
    assert (
        get_roll_values(run_exchange(bow, make_fighter("oni-marauder", cover=4)).attacker)[2] == 12
    )
    assert (
        get_roll_values(
            run_exchange(make_fighter(DUMMY, "short-sword"), make_fighter(DUMMY, cover=4)).attacker
        )[2]
        == 12
    )
    sniper = make_fighter("tharos", "crossbow.24", answers={"Snipes": 1}, allies_in_the_way=1)
    assert get_roll_values(run_exchange(sniper, make_fighter(DUMMY, cover=4)).attacker)[2] == 17


def test_dodging(make_fighter, run_exchange):
    assert run_exchange(DUMMY, "tharos", "dodge", from_behind=True).defender.dodge == ("AG", 7)
    assert run_exchange(DUMMY, "nara", "dodge", from_behind=True).defender.dodge == ("AG", 13)
    assert run_exchange(make_fighter("kogetsu", "screech"), "anari", "dodge").defender.dodge == (
        "INT",
        16,
    )
    shrouded = make_fighter("nightshade", states=["shrouded"])
    assert run_exchange(shrouded, DUMMY, "dodge").defender.dodge == ("AG", 5)
    assert run_exchange(shrouded, "clan-champion", "dodge").defender.dodge == ("AG", 10)


@pytest.mark.parametrize(
    ("tested_model", "attack_key", "target", "expected"),
    [
        ("oni-marauder", "", "great-guard", (19, 4, 0)),  # Armor-Piercing rounds ARM 7 up
        ("vengeful-spirit", "", "great-guard", (10, 0, 0)),
        (DUMMY, "short-sword", "vengeful-spirit", (7, 0, 0)),
        ("flameshaper", "ignite", "vengeful-spirit", (12, 0, 0)),
        ("flameshaper", "ignite", "seigen", (6, 6, 0)),
        ("flameshaper", "ignite", "chiyohime", (6, 3, 0)),
        (DUMMY, "short-sword", "water-elemental", (7, 2, 0)),
        ("earth-elemental", "", "water-elemental", (16, 2, 0)),  # its fists count as a spell
        (DUMMY, "short-sword", "blighted-riftspawn", (7, 4, 0)),
        (DUMMY, "short-sword", make_model("djinnborn-marzban", choices=("fire",)), (13, 4, 4)),
    ],
)
def test_power_and_armor(make_fighter, run_exchange, tested_model, attack_key, target, expected):
    assert (
        get_damage_values(run_exchange(make_fighter(tested_model, attack_key), target).attacker)
        == expected
    )


def test_immunity(make_fighter, run_exchange):
    assert run_exchange(make_fighter("flameshaper", "ignite"), "citadel-guard").defender.wounds == {
        0: 1
    }
    assert run_exchange(make_fighter("kogetsu", "screech"), "golem").defender.wounds == {0: 1}
    assert (
        run_exchange(
            make_fighter("flameshaper", "flare"), "golem"
        ).attacker.strike.damage.extra_rolls
        == 0
    )
    assert (
        run_exchange(make_fighter("flameshaper", "flare")).attacker.strike.damage.extra_rolls == 2
    )


def test_cleave_follows_a_wound_that_a_berserker_fails_to_cancel(make_fighter, run_exchange):
    # OFF 15, PW 17, ARM 3 halved to 2, T 15. Cleave makes any Wound two.
    poleaxe = make_fighter("guildsworn-knight", "poleaxe", strikes=-1)
    chance = Fraction(17 + 14 * 15, 400) * Fraction(5, 20)
    assert run_exchange(poleaxe, "red-rasetsu").defender.wounds == {0: 1 - chance, 2: chance}


def test_wounds_stop_at_the_hp_that_is_left(make_fighter, run_exchange):
    result = run_exchange("red-rasetsu", make_fighter("clan-champion", wounds_taken=2)).defender
    assert set(result.wounds) == {0, 1}
    assert result.incapacitated_chance == result.wounded_chance


def test_an_assassin_with_two_daggers(make_fighter, run_exchange):
    roll = run_exchange("nightshade").attacker.strike.roll
    assert (roll.dice, roll.crit_on, roll.rerolls) == (3, 3, 1)
    assert (
        get_roll_values(
            run_exchange("nightshade", make_fighter(DUMMY, states=["crouched"])).attacker
        )[0]
        == 4
    )
    assert (
        run_exchange(make_fighter("nightshade", art="assassination.4")).attacker.strike.roll.crit_on
        == 20
    )
    assert get_damage_values(
        run_exchange(make_fighter("nightshade", art="assassination.1")).attacker
    ) == (14, 2, 0)


def test_a_duelist_bars_low_combat_arts(make_fighter, run_exchange):
    def run_counterattack(art):
        return run_exchange(
            "thenrin-swashbuckler", make_fighter("clan-champion", "sword", art=art), "attack"
        )

    barred = run_counterattack("fencing.1")
    assert get_roll_values(barred.attacker)[2] == 15
    assert "Duelist" in list_names(barred.attacker.modifier_report.counted)
    parried = run_exchange(
        make_fighter(DUMMY, "short-sword"), make_fighter("clan-champion", art="fencing.1"), "attack"
    )
    assert get_roll_values(parried.attacker)[2] == 9


def test_advantage_rerolls_against_its_sizes_only(run_exchange):
    assert run_exchange("onitaoshi", "red-yaksha").attacker.strike.roll.rerolls == 2
    assert run_exchange("onitaoshi", "red-rasetsu").attacker.strike.roll.rerolls == 0


def test_unstoppable_has_no_confrontation_with_a_smaller_model(run_exchange):
    fought = run_exchange("colossus", DUMMY, "attack")
    assert not fought.confrontation
    assert fought.defender.wounds == run_exchange("colossus").defender.wounds
    assert run_exchange("oni-pariah", "earth-elemental", "attack").confrontation


def test_backstab_hits_once_for_sure(make_fighter, run_exchange):
    stab = make_fighter("red-yaksha", strikes=-1)  # its only Strike: PW 19 + 3 against ARM 4 halved
    assert run_exchange(stab, DUMMY, "attack", from_behind=True).defender.wounds == {1: 1}
    assert run_exchange(stab, DUMMY, "dodge", from_behind=True).defender.wounds[0] == Fraction(
        5, 20
    )
    assert run_exchange(stab).attacker.strike.roll.automatic_hit_count == 0


def test_sealing_javelins_need_no_damage_roll(make_fighter, run_exchange):
    javelin = make_fighter("seigen", "sealing", strikes=-1)
    assert run_exchange(javelin, "forgotten-hero").defender.wounds[2] == Fraction(12, 20)


def test_ethereal_blades_grow_with_each_success(make_fighter, run_exchange):
    # Two dice on 12, PW 9 against ARM 1 and HP 1; with both successes PW 15.
    blades = make_fighter("spelldancer-voidcaster", "ethereal", strikes=-3)
    blades = replace(blades, mustered=replace(blades.mustered, abilities=()))
    alone, paired = Fraction(9 + 11 * 8, 400), Fraction(15 + 11 * 14, 12 * 20)
    expected = 2 * alone * Fraction(8, 20) + Fraction(12, 20) ** 2 * (1 - (1 - paired) ** 2)
    assert run_exchange(blades, "flameshaper").defender.wounded_chance == expected


def test_menacing_levels_add_up_against_a_mystic(make_fighter, run_exchange):
    result = run_exchange(make_fighter("tomoe", "lightning-bolt"), "blighted-riftspawn")
    assert get_roll_values(result.attacker) == (2, "M", 8)
    assert ("Menacing III", "-6 to the enemy’s M") in result.defender.modifier_report.counted


def test_models_count_as_built(make_fighter, run_exchange):
    built = make_model("clan-champion", "kassen-buki-kanabou-tsukai")
    assert get_damage_values(
        run_exchange(built, make_model(DUMMY, "additional-protection")).attacker
    ) == (17, 3, 0)
    guarded = make_model("citadel-guard", "glyphscribe-hyperias-providence")
    assert run_exchange(
        make_fighter(DUMMY, "short-sword"), guarded
    ).attacker.strike.roll.die_loss_probability == Fraction(1, 2)
    assert (
        get_roll_values(run_exchange(make_fighter(DUMMY, "short-bow.20"), guarded).attacker)[2] == 9
    )


def test_a_rider(make_fighter, run_exchange):
    on_foot = make_model("slayer-dragoon", "bujutsu-expertise")
    mounted = replace(on_foot, mount="lupus-rex")
    assert run_exchange(on_foot).attacker.strike.roll.rerolls == 1  # Unwieldy
    assert run_exchange(mounted).attacker.strike.roll.rerolls == 0
    assert get_roll_values(run_exchange(make_fighter(on_foot, "short-sword")).attacker)[0] == 3
    # Armsmaster adds nothing while mounted.
    assert get_roll_values(run_exchange(make_fighter(mounted, "bite")).attacker)[0] == 2
    assert not any(
        "short-sword" in attack.key for attack in list_attacks(make_fighter(mounted).mustered)
    )


def test_modifier_report_classifies_every_ability(make_fighter, run_exchange):
    report = run_exchange(make_fighter("onitaoshi", art="fencing.3")).attacker.modifier_report
    assert report.counted == (("Armsmaster", "+1 STK"), ("Fencing III: Second Wind", "+1 STK"))
    assert list_names(report.inapplicable) == ["Two-Handed", "Warrior", "Advantage (Large, Huge)"]
    assert list_names(report.uncounted) == [
        "Sweep I",
        "Bleed",
        "Fearless",
        "Finishing Strike",
        "Taunt",
    ]


def test_every_combat_rule_has_a_description():
    assert set(RULE_DESCRIPTIONS) == {
        rule for group in get_args(CombatRule) for rule in get_args(group)
    }


@pytest.mark.parametrize(
    "fields",
    [{"rule": "save"}, {"rule": "roll", "most": 0}, {"rule": "all-round", "only": ("facing",)}],
)
def test_invalid_combat_effect_is_rejected(fields):
    with pytest.raises(ValueError, match=r"needs `stats`|`most`|LoS"):
        Combat(**fields)


def test_too_many_dice_raises(make_fighter, run_exchange):
    with pytest.raises(TooManyDiceError, match="1002 dice"):
        run_exchange(make_fighter(DUMMY, strikes=1000))


@given(data=st.data())
def test_wound_probabilities_sum_to_one(catalogue, data):
    mustered_models = [
        mustered
        for record_id in catalogue.profiles
        if can_fight(mustered := muster_profile(record_id, catalogue))
    ]

    def draw_fighter():
        mustered = data.draw(st.sampled_from(mustered_models))
        fighter = Fighter(
            mustered=mustered,
            attack=data.draw(st.sampled_from([*list_attacks(mustered), None])),
            art=data.draw(st.sampled_from([*list_combat_arts(mustered), None])),
            states=tuple(
                data.draw(st.lists(st.sampled_from(list_combat_states(catalogue)), max_size=2))
            ),
            roll=data.draw(st.integers(-10, 10)),
            strikes=data.draw(st.integers(-3, 3)),
        )
        return replace(
            fighter, answers=get_combat_prompts(fighter) if data.draw(st.booleans()) else {}
        )

    reaction = data.draw(st.sampled_from(["attack", "dodge", "nothing"]))
    result = compute_odds(
        draw_fighter(), draw_fighter(), reaction, catalogue, from_behind=data.draw(st.booleans())
    )
    for outcome in (result.attacker, result.defender):
        assert sum(outcome.wounds.values()) == 1
        assert all(0 <= count <= outcome.hp and p > 0 for count, p in outcome.wounds.items())


TAGS = st.lists(st.sampled_from(["melee", "spell", "X", "medium"]), max_size=1).map(tuple)
ANY_EFFECT = st.fixed_dictionaries(
    {
        "rule": st.sampled_from(list(RULE_DESCRIPTIONS)),
        "by": st.sampled_from([-30, -1, 0, 1, 3, 10**6, "X"]),
        "stats": st.sampled_from([("T",), ("OFF", "ARM"), ("Oars",)]),
    },
    optional={
        "only": st.sampled_from(get_args(CombatCondition)).map(lambda condition: (condition,)),
        "ignores": st.sampled_from(get_args(AttackRule)).map(lambda rule: (rule,)),
        "attack": TAGS,
        "tags": TAGS,
    },
)


@given(written=st.lists(ANY_EFFECT, min_size=1, max_size=12), kind=st.sampled_from(["art", "item"]))
def test_any_effects_that_a_pack_may_write_give_odds(catalogue, written, kind):
    effects = []
    for fields in written:
        with suppress(ValueError):
            effects.append(Combat(**fields))
    mustered = muster_profile("citadel-guard", catalogue)
    if kind == "art":
        ability_level = AbilityLevel(level=1, effects=tuple(effects))
        art = Ability(id="odd", name="Odd", kind="combat_art", levels=(ability_level,))
        mustered = replace(mustered, abilities=(AbilityRef(art, 1, ("2",)),))
    else:
        items = (replace(c, item=replace(c.item, effects=tuple(effects))) for c in mustered.items)
        mustered = replace(mustered, items=tuple(items))
    fighter = Fighter(
        mustered=mustered, attack=list_attacks(mustered)[0], art=list_combat_arts(mustered)[0]
    )
    try:
        result = compute_odds(fighter, fighter, "attack", catalogue, from_behind=True)
    except TooManyDiceError:
        reject()
    assert sum(result.attacker.wounds.values()) == sum(result.defender.wounds.values()) == 1


def test_a_golem_is_not_weakened_or_confused(make_fighter, run_exchange):
    sick = run_exchange(make_fighter("golem", states=["weakened", "confused"])).attacker
    assert sick.strike == run_exchange("golem").attacker.strike
    assert ("Construct", "cannot be Weakened or Confused") in sick.modifier_report.counted


def test_riftspawn_is_immune_to_crouched_armor_penalty(make_fighter, run_exchange):
    crouched = make_fighter("blighted-riftspawn", states=["crouched"])
    assert run_exchange(DUMMY, crouched).attacker.strike.damage.armor == 4
    assert (
        run_exchange(DUMMY, make_fighter(DUMMY, states=["crouched"])).attacker.strike.damage.armor
        == 2
    )


def test_fighting_back_needs_los(make_fighter, run_exchange):
    blind = run_exchange(DUMMY, DUMMY, "attack", from_behind=True)
    assert (blind.no_los, blind.defender.strike, blind.attacker.wounds) == (True, None, {0: 1})
    for sees in (
        make_fighter(DUMMY, extra_ability_ids=["vigilance"]),
        make_fighter(DUMMY, states=["flying"]),
    ):
        assert run_exchange(DUMMY, sees, "attack", from_behind=True).confrontation


def test_a_clairvoyant_answers_without_los_only_with_a_casting_aura_spell(
    make_fighter, run_exchange
):
    seer = make_fighter("expeditionary-hierophant", "smite")
    others = tuple(
        ability_ref
        for ability_ref in seer.mustered.abilities
        if ability_ref.ability.id != "clairvoyance"
    )
    for caster, expected_no_los in (
        (seer, False),
        (replace(seer, mustered=replace(seer.mustered, abilities=others)), True),
        (make_fighter(DUMMY, extra_ability_ids=["clairvoyance"]), True),
    ):
        assert run_exchange(DUMMY, caster, "attack", from_behind=True).no_los == expected_no_los


def test_a_parrying_dagger_hinders_only_its_target(make_fighter, run_exchange):
    champion, parrying = (
        make_fighter("clan-champion", "spear.melee"),
        make_fighter("bladebrethren-elite", "parrying"),
    )
    for reaction, hinders in (("attack", True), ("dodge", False)):
        counted = run_exchange(champion, parrying, reaction).defender.modifier_report.counted
        assert ("Parrying Dagger" in list_names(counted)) == hinders


@pytest.mark.parametrize(
    ("attacker", "art", "is_immune"),
    [
        ("nightshade", None, False),
        ("nightshade", "assassination.1", False),
        ("nightshade", "assassination.2", True),
        (make_model("hired-blade", "poisoned-weapons"), None, True),
    ],
)
def test_resistance_applies_however_the_attack_gains_the_trait(
    make_fighter, run_exchange, attacker, art, is_immune
):
    """The Troll Prowler has Resistance II (Poison)."""
    result = run_exchange(make_fighter(attacker, art=art), "troll-prowler")
    assert (result.defender.wounds == {0: 1}) == is_immune


def add_resistance(fighter, trait_name, catalogue):
    resistance = AbilityRef(catalogue.abilities["resistance"], 2, (trait_name,))
    mustered = replace(fighter.mustered, abilities=(*fighter.mustered.abilities, resistance))
    return replace(fighter, mustered=mustered)


def test_resistance_applies_to_the_trait_of_a_second_weapon(make_fighter, run_exchange, catalogue):
    """The Hired Blade holds a Dagger, which has Throwing, beside its Short Sword."""
    defender = add_resistance(make_fighter(DUMMY), "Throwing", catalogue)
    assert (
        run_exchange(make_fighter("hired-blade", "short-sword"), defender).attacker.strike.damage
        is None
    )


@pytest.mark.parametrize(
    ("art_id", "level", "trait_name", "weapon"),
    [
        ("archery", 3, "Stagger", "short-bow"),
        ("berserk", 1, "Knockdown", "sword"),
        ("berserk", 2, "Sweep", "sword"),
        ("berserk", 3, "Crippling", "sword"),
        ("berserk", 4, "Cleave", "sword"),
        ("fencing", 4, "Knockdown", "sword"),
        ("fencing", 5, "Ignore Armor", "sword"),
    ],
)
def test_combat_art_gives_the_attack_its_trait(
    make_fighter, run_exchange, catalogue, art_id, level, trait_name, weapon
):
    ability = catalogue.abilities[art_id]
    defender, attacker = (
        add_resistance(make_fighter(DUMMY), trait_name, catalogue),
        make_fighter(DUMMY, weapon),
    )
    assert run_exchange(attacker, defender).attacker.strike.damage is not None
    with_art = replace(attacker, art=CombatArtLevel(ability, ability.levels[level - 1]))
    assert run_exchange(with_art, defender).attacker.strike.damage is None
