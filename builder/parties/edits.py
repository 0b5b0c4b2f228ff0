"""The editor's action strings, each translated into the edits of `rules.edits`.

An action string is a verb and its arguments: "take <model key> <upgrade id>". It names a model by
key and an upgrade by id, so its meaning does not depend on the changes that are applied before it.
To add an action, write its function and register it in `_EDITS_BY_VERB`.
"""

from collections.abc import Callable

from builder.parties.models import new_key
from builder.parties.rejections import (
    ChangeRejectedError,
)
from rules import Model, Party, Purchase, edits

POOL_KEY = "pool"  # used in place of a model key to address the pool


def apply_edit_action(party: Party, action: str) -> Party:
    """Return `party` after the edit in `action`: a verb of `_EDITS_BY_VERB` and its arguments.

    Raise ChangeRejectedError for an unknown verb, too few arguments, or an edit whose model or
    upgrade is missing. The game's rules are not checked.
    """
    verb, _, argument_text = action.partition(" ")
    if verb not in _EDITS_BY_VERB:
        raise ChangeRejectedError("unknown-action", verb=verb[:40])
    edit_function, argument_count = _EDITS_BY_VERB[verb]
    # The last argument takes the remainder: an unknown id from an imported list may contain spaces.
    arguments = argument_text.split(" ", argument_count - 1)
    if len(arguments) != argument_count:
        raise ChangeRejectedError("missing-arguments", verb=verb, count=argument_count)
    return edit_function(party, *arguments)


def add_model(party: Party, profile_id: str) -> Party:
    return edits.add_models(party, [Model(profile_id, key=new_key())])


def duplicate_model(party: Party, model_key: str) -> Party:
    index = get_model_index(party, model_key)
    party = edits.duplicate_model(party, index, key=new_key())
    # A roster shows its models' upgrades as part of its pool, so they are not copied.
    return edits.set_purchases(party, index + 1, ()) if party.kind == "roster" else party


def remove_model(party: Party, model_key: str) -> Party:
    index = _find_model_index(party, model_key)
    if index is None:
        return party
    # A roster shows its models' upgrades as part of its pool, so they stay.
    while party.kind == "roster" and party.models[index].upgrades:
        party = edits.transfer_purchase(party, index, 0, edits.POOL)
    return edits.remove_models(party, [index])


def remove_copy(party: Party, profile_id: str) -> Party:
    index = find_removable_copies(party).get(profile_id)
    return party if index is None else remove_model(party, party.models[index].key)


def find_removable_copies(party: Party) -> dict[str, int]:
    """Return, by profile id, the index of the copy that the stepper removes.

    It is the last of those with the least work in them, and the Leader only if it is the only copy.
    """

    def make_sort_key(index: int) -> tuple[bool, int, bool, bool]:
        model = party.models[index]
        return not model.leader, -len(model.upgrades), not model.mount, not model.nickname

    indexes = sorted(range(len(party.models)), key=make_sort_key)
    return {party.models[index].profile: index for index in indexes}


def move_model(party: Party, model_key: str, direction: str) -> Party:
    index = get_model_index(party, model_key)
    return edits.move_model(party, index, index - 1 if direction == "up" else index + 1)


def set_leader(party: Party, model_key: str) -> Party:
    return edits.set_leader(party, get_model_index(party, model_key))


def set_nickname(party: Party, model_key: str, name: str) -> Party:
    return edits.set_nickname(party, get_model_index(party, model_key), name)


def set_mount(party: Party, model_key: str, profile_id: str) -> Party:
    return edits.set_mount(party, get_model_index(party, model_key), profile_id or None)


def set_model_choices(party: Party, model_key: str, choices: str) -> Party:
    index = get_model_index(party, model_key)
    return edits.set_model_choices(party, index, _parse_choices(choices))


def add_upgrade(party: Party, bearer_key: str, upgrade_id: str) -> Party:
    return edits.add_purchases(party, _get_bearer(party, bearer_key), [Purchase(upgrade_id)])


def remove_upgrade(party: Party, bearer_key: str, upgrade_id: str) -> Party:
    """Return `party` without the last copy of `upgrade_id` on the bearer with `bearer_key`.

    Do nothing if `party` has no copy at all. Raise ChangeRejectedError if only other bearers have
    one, since the party still pays for it.
    """
    if all(purchase.upgrade != upgrade_id for purchase in party.purchases):
        return party
    if bearer_key == POOL_KEY and party.kind == "roster":
        # A roster shows its models' upgrades as part of its pool.
        bearer_keys = [POOL_KEY, *(model.key for model in party.models)]
        bearer_key = next(key for key in bearer_keys if _find_copies(party, key, upgrade_id))
    purchase_index = _require_copies(party, bearer_key, upgrade_id)[-1]
    return edits.remove_purchase(party, _get_bearer(party, bearer_key), purchase_index)


def transfer_upgrade(party: Party, source_key: str, target_key: str, upgrade_id: str) -> Party:
    """Return `party` with the last copy of `upgrade_id` moved from `source_key` to `target_key`.

    Each key is a model's key or `POOL_KEY`. Raise ChangeRejectedError if the source lacks the
    upgrade or the target model does not exist.
    """
    purchase_index = _require_copies(party, source_key, upgrade_id)[-1]
    source, target = _get_bearer(party, source_key), _get_bearer(party, target_key)
    return edits.transfer_purchase(party, source, purchase_index, target)


def set_upgrade_choices(party: Party, bearer_key: str, choices: str, upgrade_id: str) -> Party:
    purchase_indexes = _require_copies(party, bearer_key, upgrade_id)
    bearer = _get_bearer(party, bearer_key)
    for purchase_index in purchase_indexes:
        party = edits.set_purchase_choices(party, bearer, purchase_index, _parse_choices(choices))
    return party


def get_model_index(party: Party, model_key: str) -> int:
    index = _find_model_index(party, model_key)
    if index is None:
        raise ChangeRejectedError("model-missing")
    return index


def _find_model_index(party: Party, model_key: str) -> int | None:
    keys = [model.key for model in party.models]
    return keys.index(model_key) if model_key in keys else None


def _get_bearer(party: Party, bearer_key: str) -> edits.Bearer:
    return edits.POOL if bearer_key == POOL_KEY else get_model_index(party, bearer_key)


def _find_copies(party: Party, bearer_key: str, upgrade_id: str) -> list[int]:
    """Return the indexes of the copies of `upgrade_id` on a bearer, which may not exist."""
    if bearer_key != POOL_KEY and _find_model_index(party, bearer_key) is None:
        return []
    return edits.find_upgrade_copies(party, _get_bearer(party, bearer_key), upgrade_id)


def _require_copies(party: Party, bearer_key: str, upgrade_id: str) -> list[int]:
    purchase_indexes = _find_copies(party, bearer_key, upgrade_id)
    if not purchase_indexes:
        raise ChangeRejectedError("upgrade-missing")
    return purchase_indexes


def _parse_choices(text: str) -> tuple[str, ...]:
    return tuple(text.split(",")) if text else ()


# Maps an action's verb to its function and argument count. Browsers store these verbs in queued
# changes, so they must not be renamed.
_EDITS_BY_VERB: dict[str, tuple[Callable[..., Party], int]] = {
    "add": (add_model, 1),
    "duplicate": (duplicate_model, 1),
    "remove": (remove_model, 1),
    "remove-copy": (remove_copy, 1),
    "move": (move_model, 2),
    "lead": (set_leader, 1),
    "mount": (set_mount, 2),
    "choose": (set_model_choices, 2),
    "take": (remove_upgrade, 2),
    "hand": (transfer_upgrade, 3),
    "tune": (set_upgrade_choices, 3),
    "tag": (edits.add_quest, 1),
    "untag": (edits.remove_quest, 1),
}
