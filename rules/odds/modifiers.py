"""Evaluate which combat effects apply to an attack and its Reaction, and report those used."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, get_args

from rules.catalogue import Catalogue
from rules.effects import (
    PARAMETER_PLACEHOLDER,
    AttackRule,
    Combat,
    CombatCondition,
    CombatRule,
    DefenceRule,
)
from rules.findings import join_names
from rules.game.states import get_state_immunities
from rules.odds.dice import compute_halved
from rules.odds.fighter import (
    Attack,
    EffectSource,
    Fighter,
    get_equipment,
    list_combat_arts,
    list_effect_sources,
    parse_stat_number,
)

_ATTACK_RULES = frozenset(get_args(AttackRule))
_DEFENCE_RULES = frozenset(get_args(DefenceRule))
# The rules that `ignore-shield` disables. The two exceptions are evaluated while deciding it, and
# would recurse.
_SHIELD_RULES = _DEFENCE_RULES - {"ignore", "all-round"}


RULE_DESCRIPTIONS: dict[CombatRule, str] = {
    "roll": "{by:+} to its roll",
    "cast-with": "casts with {any_stat}",
    "cast-blind": "cast without LoS",
    "clairvoyant": "not halved without LoS",
    "strikes": "{by:+} STK",
    "max-strikes": "STK {by} at most",
    "swap-strikes": "STK as in the other role",
    "crit-range": "Crits on a success of up to {by}",
    "reroll": "rerolls up to {by}",
    "reroll-all": "rerolls every failed die",
    "sure-hit": "{by} Strike hits with no roll",
    "unopposed": "no Confrontation",
    "surprise": "halves the enemy’s {stats}",
    "bar-arts": "bars the enemy’s Combat Art",
    "ignore-cover": "ignores Cover",
    "ignore-allies": "ignores Friendly Fire",
    "ignore-shield": "ignores the Shield",
    "counts-as": "its attack counts as {tags}",
    "power": "{by:+} PW",
    "halve-armor": "halves ARM",
    "ignore-armor": "ignores ARM",
    "mind": "dodged and resisted with {stats}",
    "outright": "{by} Wounds a Hit",
    "blunt": "the enemy rolls {stats} against each Wound",
    "extra-wound": "{by} more Wound if it wounds",
    "extra-rolls": "{by} more Damage dice if it wounds",
    "extra-test": "if it wounds, 1 more on a failed {stats}",
    "kill": "any Wound takes all HP",
    "enemy-roll": "{by:+} to the enemy’s roll",
    "enemy-strikes": "{by:+} to the enemy’s STK",
    "enemy-strikes-test": "the enemy passes {stats} or has -1 STK",
    "cover": "Cover of -{by}",
    "all-round": "has no back arc",
    "blind-dodge": "dodges in full without LoS",
    "armor": "{by:+} ARM",
    "ward": "up to {by:+} ARM, even against Crits",
    "halve-power": "halves PW",
    "immune": "immune to this attack",
    "ignore": "immune to a trait of this attack",
    "save": "rolls {stats} against each Wound",
    "stat": "{by:+} {stats}",
    "halve-stat": "half {stats}",
    "enemy-stat": "{by:+} to the enemy’s {stats}",
    "two-hands": "no Shield or second weapon",
    "one-hand": "needs only one hand",
    "second-weapon": "holds a second weapon",
    "throw": "thrown",
}


class CombatModifier(NamedTuple):
    source: EffectSource
    effect: Combat
    by: int


class Combatant:
    """One of the two models in an attack, which evaluates its combat effects against `enemy`.

    The caller must set `enemy` after construction. Each effect that is applied is recorded in
    `used_modifiers`, for the report of what the odds counted.
    """

    enemy: "Combatant"

    def __init__(
        self,
        fighter: Fighter,
        catalogue: Catalogue,
        *,
        active: bool,
        is_attacking: bool,
        is_facing_away: bool,
    ) -> None:
        immunities = get_state_immunities(fighter.mustered, catalogue) if fighter.states else {}
        # The declared States that it is immune to, each with the label of the immunity's source.
        self.ignored_states = {
            state: immunities[state.id] for state in fighter.states if state.id in immunities
        }
        fighter = replace(
            fighter,
            states=tuple(state for state in fighter.states if state not in self.ignored_states),
        )
        self.fighter = fighter
        self.mustered = fighter.mustered
        self.catalogue = catalogue
        self.active = active
        self.attack: Attack | None = fighter.attack if is_attacking else None
        self.is_facing_away = is_facing_away
        self.equipment = get_equipment(fighter.mustered, fighter.attack)
        self.sources = list_effect_sources(fighter)
        self.used_modifiers: dict[CombatModifier, None] = {}

    def use_modifiers(
        self, rule: CombatRule, *, stat: str | None = None, successes: int = 0
    ) -> list[CombatModifier]:
        """Return this model's applicable modifiers for `rule`, and add them to `used_modifiers`.

        `rule` is a kind of combat effect, such as "reroll". Keep only the modifiers that affect
        `stat`, if given, and that require at most `successes` successful dice. If the enemy is
        immune to `rule`, add its immunity to `enemy.used_modifiers` instead and return [].
        """
        modifiers = [
            modifier
            for modifier in self.list_applicable_modifiers(rule)
            if (stat is None or stat in modifier.effect.stats)
            and modifier.effect.successes <= successes
        ]
        if modifiers and rule in _ATTACK_RULES:
            enemy_immunities = [
                modifier
                for modifier in self.enemy.list_applicable_modifiers("ignore")
                if rule in modifier.effect.ignores
            ]
            if enemy_immunities:
                self.enemy.used_modifiers |= dict.fromkeys(enemy_immunities)
                return []
        self.used_modifiers |= dict.fromkeys(modifiers)
        return modifiers

    def sum_modifiers(
        self, rule: CombatRule, *, stat: str | None = None, successes: int = 0
    ) -> int:
        return sum(
            modifier.by for modifier in self.use_modifiers(rule, stat=stat, successes=successes)
        )

    def get_max_modifier(self, rule: CombatRule, successes: int = 0) -> int:
        return max(
            [0, *(modifier.by for modifier in self.use_modifiers(rule, successes=successes))]
        )

    def compute_stat(self, stat: str, flat_modifier: int = 0, halvings: int = 0) -> int:
        """Return this model's value of `stat`, after its own and the enemy's combat effects.

        Add `flat_modifier` and the effects' amounts first, with a minimum result of 0. Then halve,
        rounding up, `halvings` times and once more for each halving effect.
        """
        flat_modifier += self.sum_modifiers("stat", stat=stat)
        flat_modifier += self.enemy.sum_modifiers("enemy-stat", stat=stat)
        halvings += len(self.use_modifiers("halve-stat", stat=stat))
        halvings += bool(self.enemy.use_modifiers("surprise", stat=stat))
        return compute_halved(
            max(0, self.mustered.get_numeric_stat(stat, 0) + flat_modifier), halvings
        )

    def get_stat_change(self, stat: str | None) -> int:
        return self.compute_stat(stat) - self.mustered.get_numeric_stat(stat, 0) if stat else 0

    @cached_property
    def has_los(self) -> bool:
        return not self.is_facing_away or bool(self.use_modifiers("all-round"))

    @property
    def may_attack(self) -> bool:
        """Whether this model has line of sight to the enemy, or can attack without it.

        The latter requires two combat effects: "cast-blind" (casts without line of sight) and
        "clairvoyant" (its roll is not halved for that).
        """
        rules = {effect.rule for source in self.sources for effect in source.effects}
        return self.has_los or {"clairvoyant", "cast-blind"} <= rules

    @cached_property
    def attack_tags(self) -> set[str]:
        if self.attack is None:
            return set()
        # `counts-as` conditions see only the attack's base tags.
        tags = _normalize_tags([*self.attack.tags, *self._list_added_traits()])
        for modifier in self.list_applicable_modifiers("counts-as", tags):
            self.used_modifiers[modifier] = None
            tags = tags | _normalize_tags(modifier.effect.tags, modifier.source.of)
        return tags | {"all-damage"} | (set() if "spell" in tags else {"non-spell"})

    def _list_added_traits(self) -> list[str]:
        """Return the ids of the model's "trait" abilities and of its second weapon's keywords.

        They are added to `attack_tags`, the words that combat effects match to decide whether they
        apply to this model's attack.
        """
        second_weapon_keywords = (
            self.equipment.second_weapon.keywords if self.equipment.second_weapon else ()
        )
        model_traits = [
            ability_ref
            for ability_ref in self.mustered.abilities
            if ability_ref.ability.kind == "trait"
        ]
        return [ability_ref.ability.id for ability_ref in (*model_traits, *second_weapon_keywords)]

    @cached_property
    def model_tags(self) -> set[str]:
        size = self.catalogue.sizes.get(self.mustered.size or "")
        abilities = (
            *(ability_ref.ability for ability_ref in self.mustered.abilities),
            *self.fighter.states,
        )
        return _normalize_tags(
            [*(ability.id for ability in abilities), *([size.name] if size else [])]
        )

    def is_within_size(self, size: str) -> bool:
        own_rank = self.catalogue.get_size_rank(self.mustered.size)
        return size not in self.catalogue.sizes or own_rank <= self.catalogue.get_size_rank(size)

    def list_applicable_modifiers(
        self, rule: CombatRule, tags: set[str] | None = None
    ) -> list[CombatModifier]:
        attacking_combatant = self.enemy if rule in _DEFENCE_RULES else self
        if attacking_combatant.attack is None and rule in _ATTACK_RULES | _DEFENCE_RULES:
            return []
        return [
            CombatModifier(source, effect, multiplier * _get_effect_amount(effect, source))
            for source in self.sources
            for effect in source.effects
            if effect.rule == rule
            and (multiplier := self._get_multiplier(effect))
            and self._matches_tags(
                effect, source, attacking_combatant.attack_tags if tags is None else tags
            )
            and all(map(self._is_condition_met, effect.only))
            and self._is_effect_allowed(effect, source)
        ]

    def _get_multiplier(self, effect: Combat) -> int:
        return min(self.fighter.answers.get(effect.ask, 0), effect.most) if effect.ask else 1

    def _matches_tags(self, effect: Combat, source: EffectSource, attack_tags: set[str]) -> bool:
        enemy_tags = self.enemy.model_tags
        return (
            all(_normalize_tags([tag], source.of) & attack_tags for tag in effect.attack)
            and not _normalize_tags(effect.unless, source.of) & attack_tags
            and (not effect.enemy or bool(_normalize_tags(effect.enemy, source.of) & enemy_tags))
            and not _normalize_tags(effect.spares, source.of) & enemy_tags
        )

    def _is_condition_met(self, condition: CombatCondition) -> bool:
        get_size_rank = self.catalogue.get_size_rank
        match condition:
            case "active" | "reactive":
                return self.active == (condition == "active")
            case "attacking":
                return self.attack is not None
            case "facing":
                return self.has_los
            case "unseen":
                return not self.enemy.has_los
            case "on-foot":
                return self.mustered.mount is None
            case "shielded":
                return self.equipment.shield is not None
            case "paired":
                return self.equipment.second_weapon is not None
            case "hand-free":
                return self.equipment.shield is None and self.equipment.second_weapon is None
            case "larger":  # compares the riders' own Sizes, ignoring mounts
                enemy_rank = get_size_rank(self.enemy.mustered.profile.size)
                return get_size_rank(self.mustered.profile.size) > enemy_rank
            case "medium-or-smaller":
                return self.is_within_size("M")

    def _is_effect_allowed(self, effect: Combat, source: EffectSource) -> bool:
        if source.origin == "shield" and effect.rule in _SHIELD_RULES:
            return not self.enemy.use_modifiers("ignore-shield")
        if source.origin == "art" and (self.attack is None or self._is_art_barred):
            return False
        if effect.rule == "strikes" and self.mustered.mount and source.origin != "item":
            return (
                bool(self.attack and self.attack.is_spell) or _get_effect_amount(effect, source) < 0
            )
        return True

    @cached_property
    def _is_art_barred(self) -> bool:
        level = (self.fighter.art.ability_level.level or 1) if self.fighter.art else 0
        barring_modifiers = [
            CombatModifier(source, effect, _get_effect_amount(effect, source))
            for source in (self.enemy.sources if self.enemy.attack else ())
            for effect in source.effects
            if effect.rule == "bar-arts" and level <= _get_effect_amount(effect, source)
        ]
        self.enemy.used_modifiers |= dict.fromkeys(barring_modifiers)
        return bool(barring_modifiers)


def _get_effect_amount(effect: Combat, source: EffectSource) -> int:
    if isinstance(effect.by, int):
        return effect.by
    return (parse_stat_number(source.of[0]) or 0) if source.of else 0


def _normalize_tags(words: Iterable[str], parameters: Iterable[str] = ()) -> set[str]:
    """Return `words` in lowercase, with hyphens for spaces and no final "s", for comparison.

    Cards write both "Spell" and "Spells". A word equal to `PARAMETER_PLACEHOLDER` is replaced by
    the ability's `parameters`, such as Poison in Resistance (Poison).
    """
    expanded_words = (
        term for word in words for term in (parameters if word == PARAMETER_PLACEHOLDER else [word])
    )
    return {word.lower().replace(" ", "-").removesuffix("s") for word in expanded_words}


class ModifierReportLine(NamedTuple):
    name: str
    text: str


@dataclass(frozen=True)
class ModifierReport:
    """Which of a model's abilities the odds counted, and which they did not."""

    counted: tuple[ModifierReportLine, ...]  # with the effect of each
    inapplicable: tuple[ModifierReportLine, ...]  # supported, but without effect in this exchange
    uncounted: tuple[ModifierReportLine, ...]  # unsupported; with the card's text


def build_modifier_report(combatant: Combatant) -> ModifierReport:
    _mark_equipment_rules_used(combatant)
    counted, inapplicable, uncounted = [], [], []
    for source in combatant.sources:
        descriptions = dict.fromkeys(
            _describe_modifier(modifier) for modifier in _merge_modifiers(combatant, source.name)
        )
        if ignored_names := [
            state.name
            for state, source_name in combatant.ignored_states.items()
            if source_name == source.name
        ]:
            descriptions[f"cannot be {join_names(ignored_names)}"] = None
        if descriptions:
            counted.append(ModifierReportLine(source.name, "; ".join(descriptions)))
        elif source.effects:
            inapplicable.append(ModifierReportLine(source.name, source.text))
        else:
            uncounted.append(ModifierReportLine(source.name, source.text))
    selected_art = combatant.fighter.art
    for ability in dict.fromkeys(art.ability for art in list_combat_arts(combatant.mustered)):
        if not selected_art or selected_art.ability is not ability:
            inapplicable.append(ModifierReportLine(ability.name, "No level of it is chosen."))
    return ModifierReport(tuple(counted), tuple(inapplicable), tuple(uncounted))


def _mark_equipment_rules_used(combatant: Combatant) -> None:
    """Add the equipment modifiers that affected `combatant` to its `used_modifiers`.

    These are "second-weapon" if it holds one, "two-hands" if it has a shield that it does not use,
    and "throw" if its attack is thrown. They change no roll directly, so the report of counted
    effects would otherwise omit them.
    """
    if combatant.equipment.second_weapon:
        combatant.use_modifiers("second-weapon")
    if not combatant.equipment.shield and any(
        inventory_item.item.category == "shield" for inventory_item in combatant.mustered.items
    ):
        combatant.use_modifiers("two-hands")
    if combatant.attack and combatant.attack.mode == "thrown":
        combatant.use_modifiers("throw")


def _merge_modifiers(combatant: Combatant, name: str) -> list[CombatModifier]:
    """Return the `used_modifiers` of `combatant` that come from the ability or item `name`.

    If several levels of an ability have the same effect, it is recorded only once, so its amount
    `by` is multiplied here by the number of occurrences.
    """
    return [
        CombatModifier(source, effect, by * source.effects.count(effect))
        for source, effect, by in combatant.used_modifiers
        if source.name == name
    ]


def _describe_modifier(modifier: CombatModifier) -> str:
    effect = modifier.effect
    tags = (
        term
        for tag in effect.tags
        for term in (modifier.source.of if tag == PARAMETER_PLACEHOLDER else [tag])
    )
    description = RULE_DESCRIPTIONS[effect.rule].format(
        by=modifier.by,
        stats=join_names(effect.stats, "and"),
        any_stat=join_names(effect.stats),
        tags=join_names((tag.title() for tag in tags), "and"),
    )
    return f"{description} with {effect.successes} successes" if effect.successes else description
