"""The effect of each State (a status effect) on a model in a game, and immunities to States."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rules.catalogue import Catalogue
from rules.effects import Combat, Immunity, StateRules
from rules.game import constants as game_constants
from rules.mustering.types import Mustered
from rules.records import Ability, AbilityLevel, AbilityRef

DEAD_STATE_RULES = StateRules(
    down=True,
    no_ap=True,
    dismounts=True,
    ends=(game_constants.INCAPACITATED, "flying", "engaged"),
)
# Every game needs Dead, so this stands in if the edition lacks it.
_DEFAULT_DEAD_STATE = Ability(
    id=game_constants.DEAD,
    name="Dead",
    kind="state",
    levels=(AbilityLevel(reminder="Out of the game.", effects=(DEAD_STATE_RULES,)),),
)
# The card's label for a profile's special rules.
SPECIAL_RULES_LABEL = "Special"


@dataclass(frozen=True, kw_only=True)
class GameState:
    """A State (status effect) and how the game tracker applies it to a model.

    `stamina` is added to the model's STA. `rules.effects.StateRules` documents the flags.
    """

    id: str
    name: str
    reminder: str
    down: bool
    stamina: int
    no_ap: bool
    bars_mounting: bool
    dismounts: bool
    strategic: bool
    lapses: bool
    brings: tuple[str, ...]
    ends: tuple[str, ...]
    bars: tuple[str, ...]  # States that a model in this one cannot enter


def list_game_states(catalogue: Catalogue) -> tuple[GameState, ...]:
    """Return the edition's States, sorted by name, each with the rules that the tracker applies.

    A default Dead State is included if the edition lacks one.
    """
    states_by_id = _get_states_by_id(catalogue)
    states = []
    for state in sorted(states_by_id.values(), key=lambda state: state.name):
        rules = get_state_rules(state)
        states.append(
            GameState(
                id=state.id,
                name=state.name,
                reminder=" ".join(level.reminder for level in state.levels),
                down=_is_down(state),
                stamina=_get_stamina_change(state),
                no_ap=rules.no_ap,
                bars_mounting=rules.bars_mounting or rules.dismounts,
                dismounts=rules.dismounts,
                strategic=rules.strategic,
                lapses=rules.lapses,
                brings=tuple(state_id for state_id in rules.brings if state_id in states_by_id),
                ends=rules.ends,
                bars=tuple(
                    _iter_immune_state_ids(_list_immunity_effects(AbilityRef(state)), catalogue)
                ),
            )
        )
    return tuple(states)


def get_state_rules(state: Ability) -> StateRules:
    declared_rules = (
        effect for effect in _list_ability_effects(state) if isinstance(effect, StateRules)
    )
    return next(declared_rules, StateRules())


def get_state_immunities(mustered: Mustered, catalogue: Catalogue) -> dict[str, str]:
    """Return the States that `mustered` is immune to, as {State id: label of the granting rule}."""
    profiles = filter(None, (mustered.profile, mustered.mount))
    special = [
        effect for profile in profiles for effect in profile.effects if isinstance(effect, Immunity)
    ]
    sources = [
        (SPECIAL_RULES_LABEL, special),
        *(
            (ability_ref.label, _list_immunity_effects(ability_ref))
            for ability_ref in mustered.abilities
        ),
    ]
    return {
        state_id: name
        for name, effects in sources
        for state_id in _iter_immune_state_ids(effects, catalogue)
    }


def find_state_id(state_id: str, catalogue: Catalogue) -> str | None:
    """Return `state_id` if the edition has such a State, otherwise None."""
    ability = catalogue.abilities.get(state_id)
    return state_id if ability and ability.kind == "state" else None


def _get_states_by_id(catalogue: Catalogue) -> dict[str, Ability]:
    return {_DEFAULT_DEAD_STATE.id: _DEFAULT_DEAD_STATE} | {
        ability.id: ability for ability in catalogue.abilities.values() if ability.kind == "state"
    }


def _list_ability_effects(ability: Ability) -> list[object]:
    return [effect for level in ability.levels for effect in level.effects]


def _is_down(state: Ability) -> bool:
    """Return whether a model in `state` no longer counts as Alive.

    This is always true of Incapacitated and Dead, whatever the edition declares.
    """
    return (
        state.id in (game_constants.INCAPACITATED, game_constants.DEAD)
        or get_state_rules(state).down
    )


def _get_stamina_change(state: Ability) -> int:
    """Return the amount that `state` adds to a model's STA, such as -1, or 0."""
    return sum(list_stamina_changes(_list_ability_effects(state)))


def list_stamina_changes(effects: Iterable[object]) -> list[int]:
    """Return the amount of each unconditional `Combat` effect on STA among `effects`."""
    return [
        effect.by
        for effect in effects
        if isinstance(effect, Combat)
        and effect.rule == "stat"
        and game_constants.STAMINA in effect.stats
        if isinstance(effect.by, int)
        and not (effect.only or effect.ask or effect.attack or effect.enemy)
    ]


def _list_immunity_effects(ability_ref: AbilityRef) -> list[Immunity]:
    return [
        effect
        for ability_level in ability_ref.granted_levels
        for effect in ability_level.effects
        if isinstance(effect, Immunity)
    ]


def _iter_immune_state_ids(immunities: Iterable[Immunity], catalogue: Catalogue) -> Iterator[str]:
    for immunity in immunities:
        for state in _get_states_by_id(catalogue).values():
            if (immunity.all_states or state.id in immunity.states) and not _is_down(state):
                yield state.id
