"""Compute a party's values once at the start of a game: models, commanders, Tribes and morale."""

from dataclasses import dataclass, replace

from rules import edits
from rules.catalogue import Catalogue
from rules.effects import SummonDiscount
from rules.game import constants as game_constants
from rules.game.deployment import list_display_names
from rules.game.game_model import (
    GameModel,
    list_summon_options,
    list_transferable_upgrades,
    make_game_model,
)
from rules.game.states import GameState, find_state_id, list_game_states
from rules.mustering.muster import muster
from rules.mustering.types import Mustered
from rules.party import Party
from rules.prices import compute_party_cost
from rules.records import Stratagem
from rules.validation import validate

# The mustered models with a known profile, by their index in the party.
FieldedModels = dict[int, Mustered]


@dataclass(frozen=True, kw_only=True)
class Commander:
    """A model that may use Stratagems: the Leader or a deputy."""

    model: int  # an index into the fielded models
    stratagems: tuple[Stratagem, ...]
    uses: int  # per Strategic Phase
    while_down: bool  # keeps its Stratagems when Incapacitated or Dead
    required_leader_state: str | None  # None for the Leader itself
    excluded_names: tuple[str, ...]  # the models that its Authority Stratagems do not affect
    discounts: tuple[SummonDiscount, ...]


@dataclass(frozen=True, kw_only=True)
class Tribe:
    name: str
    effect: str
    members: tuple[int, ...]  # indexes into the fielded models


def list_commanders(
    party: Party, fielded_models: FieldedModels, catalogue: Catalogue
) -> tuple[Commander, ...]:
    """Return the models that may use Stratagems: the Leader, then each deputy.

    A deputy is a model that may stand in for an Incapacitated Leader. `fielded_models` maps an
    index in `party.models` to that mustered model. Of several Leaders only the first counts; with
    none, return (). Stratagems of type "tribe" are omitted.
    """
    leader_index = next(
        (index for index, mustered in fielded_models.items() if mustered.leader), None
    )
    if leader_index is None:
        return ()
    deputy_indexes = [
        index
        for index, mustered in fielded_models.items()
        if mustered.can_lead and not mustered.leader
    ]
    return tuple(
        Commander(
            model=list(fielded_models).index(index),
            stratagems=tuple(
                stratagem
                for stratagem in fielded_models[index].stratagems
                if stratagem.type != "tribe"
            ),
            uses=2 if fielded_models[index].has_ability(game_constants.STRATEGIST) else 1,
            while_down=index == leader_index and _can_command_while_down(fielded_models[index]),
            required_leader_state=None if index == leader_index else game_constants.INCAPACITATED,
            excluded_names=_list_excluded_names(party, index, catalogue),
            discounts=tuple(
                effect
                for effect in fielded_models[index].profile.effects
                if isinstance(effect, SummonDiscount)
            ),
        )
        for index in (leader_index, *deputy_indexes)
    )


def list_tribes(fielded_models: FieldedModels, catalogue: Catalogue) -> tuple[Tribe, ...]:
    """Return each distinct Stratagem of type "tribe" in `fielded_models`, with whom it affects.

    It affects the model that has it and all that share a non-neutral faction with that model,
    whoever is Leader.
    """
    tribes: dict[str, Tribe] = {}
    for source_model in fielded_models.values():
        faction_ids = set(source_model.profile.factions) - {catalogue.neutral}
        members = tuple(
            index
            for index, mustered in enumerate(fielded_models.values())
            if mustered is source_model or faction_ids.intersection(mustered.profile.factions)
        )
        for stratagem in source_model.stratagems:
            if stratagem.type == "tribe":
                tribes.setdefault(
                    stratagem.name,
                    Tribe(name=stratagem.name, effect=stratagem.effect, members=members),
                )
    return tuple(tribes.values())


def _can_command_while_down(mustered: Mustered) -> bool:
    return any(
        ability_ref.ability.id == game_constants.UNDEAD and (ability_ref.level or 0) > 1
        for ability_ref in mustered.abilities
    )


def _list_excluded_names(party: Party, leader_index: int, catalogue: Catalogue) -> tuple[str, ...]:
    names = list_display_names(party, catalogue)
    return tuple(
        names[finding.model]
        for finding in validate(edits.set_leader(party, leader_index), catalogue).findings
        if finding.code == "authority-excluded" and finding.model is not None
    )


@dataclass(frozen=True, kw_only=True)
class Morale:
    """The numbers of Alive models at which a party's morale breaks and recovers.

    It breaks when fewer than half are Alive, which puts every model in `state` (Panicked), and
    recovers when more than half are. With exactly half, it does not change.
    """

    breaks_at: int  # or fewer
    recovers_at: int  # or more
    state: str  # the State of every model while morale is broken


@dataclass(frozen=True, kw_only=True)
class GameSetup:
    models: tuple[GameModel, ...]
    states: tuple[GameState, ...]
    commanders: tuple[Commander, ...]
    tribes: tuple[Tribe, ...]
    morale: Morale | None
    dead: str  # the State that a Wound causes in a model that is already down
    recovered: str | None  # the State that a passed Recovery Check causes
    rounds: int
    max_vp: int


def build_game_setup(party: Party, catalogue: Catalogue) -> GameSetup:
    """Return what the game tracker needs about `party`: models, States, commanders and morale.

    Models with an unknown profile are omitted, and model indexes in the result do not count them.
    """
    fielded_models = {
        index: mustered for index, mustered in enumerate(muster(party, catalogue)) if mustered
    }
    names = list_display_names(party, catalogue)
    prices = compute_party_cost(party, catalogue).lines
    return GameSetup(
        models=tuple(
            replace(
                make_game_model(mustered, names[index], catalogue),
                cost=None if mustered.profile.cost is None else prices[index].total,
                summon_options=list_summon_options(mustered, catalogue),
                transferable_upgrades=list_transferable_upgrades(mustered, catalogue),
            )
            for index, mustered in fielded_models.items()
        ),
        states=list_game_states(catalogue),
        commanders=list_commanders(party, fielded_models, catalogue),
        tribes=list_tribes(fielded_models, catalogue),
        morale=_make_morale(len(fielded_models), catalogue),
        dead=game_constants.DEAD,
        recovered=find_state_id(game_constants.WEAKENED, catalogue),
        rounds=game_constants.ROUNDS,
        max_vp=game_constants.MAX_VICTORY_POINTS,
    )


def _make_morale(model_count: int, catalogue: Catalogue) -> Morale | None:
    panicked = find_state_id(game_constants.PANICKED, catalogue)
    if panicked is None:
        return None
    return Morale(
        breaks_at=(model_count - 1) // 2, recovers_at=model_count // 2 + 1, state=panicked
    )
