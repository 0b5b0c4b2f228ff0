"""The edits of a party, each a function from one party to the next. No game rule is checked.

Models and purchases are addressed by index, and an index must exist. Each caller resolves its own
identifiers first: the editor's model keys, an amendment's tags, or a form's field names.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from rules.party import Model, Party, PartyKind, PlayFormat, Purchase

# Where a purchase is: the index of the model that has it, or `POOL`.
Bearer = int | None
POOL = None


def add_models(party: Party, models: Iterable[Model]) -> Party:
    return replace(party, models=(*party.models, *models))


def duplicate_model(party: Party, model_index: int, copy_count: int = 1, key: str = "") -> Party:
    """Return `party` with `copy_count` copies of a model inserted after it.

    A copy is not the Leader, has no nickname, and has `key` as its `Model.key`.
    """
    model_copy = replace(party.models[model_index], leader=False, nickname="", key=key)
    models = list(party.models)
    models[model_index + 1 : model_index + 1] = [model_copy] * copy_count
    return replace(party, models=tuple(models))


def remove_models(party: Party, model_indexes: Collection[int]) -> Party:
    """Return `party` without the models at `model_indexes` and their purchases."""
    models = (model for index, model in enumerate(party.models) if index not in model_indexes)
    return replace(party, models=tuple(models))


def move_model(party: Party, model_index: int, new_index: int) -> Party:
    """Return `party` with a model moved to `new_index`, or to the nearest end if out of range."""
    models = list(party.models)
    models.insert(max(0, new_index), models.pop(model_index))
    return replace(party, models=tuple(models))


def set_leader(party: Party, model_index: int) -> Party:
    """Return `party` with the model at `model_index` as its only Leader."""
    models = (
        replace(model, leader=index == model_index) for index, model in enumerate(party.models)
    )
    return replace(party, models=tuple(models))


def set_profile(party: Party, model_index: int, profile_id: str) -> Party:
    return _set_model(party, model_index, replace(party.models[model_index], profile=profile_id))


def set_mount(party: Party, model_index: int, mount_id: str | None) -> Party:
    return _set_model(party, model_index, replace(party.models[model_index], mount=mount_id))


def set_nickname(party: Party, model_index: int, nickname: str) -> Party:
    return _set_model(party, model_index, replace(party.models[model_index], nickname=nickname))


def set_model_choices(party: Party, model_index: int, choices: tuple[str, ...]) -> Party:
    return _set_model(party, model_index, replace(party.models[model_index], choices=choices))


def get_purchases(party: Party, bearer: Bearer) -> tuple[Purchase, ...]:
    return party.pool if bearer is None else party.models[bearer].upgrades


def find_upgrade_copies(party: Party, bearer: Bearer, upgrade_id: str) -> list[int]:
    """Return the indexes of the purchases of `bearer` that are copies of `upgrade_id`."""
    purchases = get_purchases(party, bearer)
    return [index for index, purchase in enumerate(purchases) if purchase.upgrade == upgrade_id]


def set_purchases(party: Party, bearer: Bearer, purchases: Iterable[Purchase]) -> Party:
    if bearer is None:
        return replace(party, pool=tuple(purchases))
    return _set_model(party, bearer, replace(party.models[bearer], upgrades=tuple(purchases)))


def add_purchases(party: Party, bearer: Bearer, purchases: Iterable[Purchase]) -> Party:
    return set_purchases(party, bearer, (*get_purchases(party, bearer), *purchases))


def remove_purchase(party: Party, bearer: Bearer, purchase_index: int) -> Party:
    purchases = list(get_purchases(party, bearer))
    del purchases[purchase_index]
    return set_purchases(party, bearer, purchases)


def transfer_purchase(party: Party, source: Bearer, purchase_index: int, target: Bearer) -> Party:
    """Return `party` with a purchase of `source` moved to the end of the purchases of `target`.

    Its choices are cleared if it leaves a model, because they applied to that model.
    """
    purchase = get_purchases(party, source)[purchase_index]
    if source is not POOL:
        purchase = replace(purchase, choices=())
    return add_purchases(remove_purchase(party, source, purchase_index), target, [purchase])


def set_purchase_choices(
    party: Party, bearer: Bearer, purchase_index: int, choices: tuple[str, ...]
) -> Party:
    purchases = list(get_purchases(party, bearer))
    purchases[purchase_index] = replace(purchases[purchase_index], choices=choices)
    return set_purchases(party, bearer, purchases)


def set_game(
    party: Party,
    *,
    size: int | None = None,
    play: PlayFormat | None = None,
    kind: PartyKind | None = None,
    faction: str | None = None,
) -> Party:
    """Return `party` with those of `size`, `play`, `kind` and `faction` that are not None.

    `faction` without `play` implies Rivalry. If the result is Guildsworn, its faction is cleared.
    """
    play = play or ("rivalry" if faction else party.play)
    # A Rivalry party without a faction gets "", which documents can store.
    rivalry_faction = faction or party.faction or ""
    return replace(
        party,
        size=size or party.size,
        kind=kind or party.kind,
        play=play,
        faction=None if play == "guildsworn" else rivalry_faction,
    )


def add_quest(party: Party, quest_id: str) -> Party:
    return party if quest_id in party.quests else replace(party, quests=(*party.quests, quest_id))


def remove_quest(party: Party, quest_id: str) -> Party:
    return replace(party, quests=tuple(id_ for id_ in party.quests if id_ != quest_id))


def _set_model(party: Party, model_index: int, model: Model) -> Party:
    models = list(party.models)
    models[model_index] = model
    return replace(party, models=tuple(models))
