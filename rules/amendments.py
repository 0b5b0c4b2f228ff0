"""Apply an amendment, the change that an answer to a question makes, through `rules.edits`."""

from typing import assert_never

from rules import edits
from rules.party import (
    AddModels,
    AddUpgrade,
    Amendment,
    OutdatedAnswerError,
    Party,
    Purchase,
    RemoveUpgrade,
    SetChoices,
    SetCount,
    SetGame,
    SetLeader,
    SetMount,
    SetProfile,
)


def apply_amendment(party: Party, amendment: Amendment) -> Party:
    """Return `party` after `amendment`, whose class's docstring describes the change.

    Raise `OutdatedAnswerError` if no model has its tag, or if the upgrade to remove is missing.
    """
    match amendment:
        case AddModels():
            return edits.add_models(party, amendment.models)
        case SetCount():
            return _set_count(party, amendment)
        case SetProfile():
            return _set_profile(party, amendment)
        case SetChoices():
            return _set_choices(party, amendment)
        case SetMount():
            return _set_mount(party, amendment)
        case SetLeader():
            return edits.set_leader(party, _find_tagged_indexes(party, amendment.tag)[0])
        case AddUpgrade():
            return _add_upgrade(party, amendment)
        case RemoveUpgrade():
            return _remove_upgrade(party, amendment)
        case SetGame(size, play, kind, faction):
            return edits.set_game(party, size=size, play=play, kind=kind, faction=faction)
        case _:
            assert_never(amendment)


def _set_count(party: Party, amendment: SetCount) -> Party:
    indexes = _find_tagged_indexes(party, amendment.tag)
    if amendment.count > len(indexes):
        return edits.duplicate_model(party, indexes[-1], amendment.count - len(indexes))
    leader_first = sorted(indexes, key=lambda index: not party.models[index].leader)
    return edits.remove_models(party, set(leader_first[amendment.count :]))


def _set_profile(party: Party, amendment: SetProfile) -> Party:
    for index in _find_tagged_indexes(party, amendment.tag):
        party = edits.set_profile(party, index, amendment.profile)
    return party


def _set_choices(party: Party, amendment: SetChoices) -> Party:
    for index in _find_tagged_indexes(party, amendment.tag):
        if amendment.upgrade is None:
            party = edits.set_model_choices(party, index, amendment.choices)
            continue
        for purchase_index in edits.find_upgrade_copies(party, index, amendment.upgrade):
            party = edits.set_purchase_choices(party, index, purchase_index, amendment.choices)
    return party


def _set_mount(party: Party, amendment: SetMount) -> Party:
    tagged_indexes = _find_tagged_indexes(party, amendment.tag)
    indexes = [index for index in tagged_indexes if party.models[index].mount != amendment.mount]
    for index in indexes if amendment.each else indexes[:1]:
        party = edits.set_mount(party, index, amendment.mount)
    return party


def _add_upgrade(party: Party, amendment: AddUpgrade) -> Party:
    def count_copies(bearer: edits.Bearer) -> int:
        return len(edits.find_upgrade_copies(party, bearer, amendment.upgrade))

    bearers = _find_bearers(party, amendment.tag)
    if not amendment.each:
        bearers = [min(bearers, key=count_copies)]
    purchase = Purchase(amendment.upgrade, amendment.choices)
    for bearer in bearers:
        party = edits.add_purchases(party, bearer, [purchase])
    return party


def _remove_upgrade(party: Party, amendment: RemoveUpgrade) -> Party:
    first_copies = [
        (bearer, copy_indexes[0])
        for bearer in _find_bearers(party, amendment.tag)
        if (copy_indexes := edits.find_upgrade_copies(party, bearer, amendment.upgrade))
    ]
    if not first_copies:
        raise OutdatedAnswerError(amendment.upgrade)
    for bearer, purchase_index in first_copies if amendment.each else first_copies[-1:]:
        party = edits.remove_purchase(party, bearer, purchase_index)
    return party


def _find_bearers(party: Party, tag: str | None) -> list[edits.Bearer]:
    return [edits.POOL] if tag is None else [*_find_tagged_indexes(party, tag)]


def _find_tagged_indexes(party: Party, tag: str) -> list[int]:
    indexes = [index for index, model in enumerate(party.models) if tag and model.tag == tag]
    if not indexes:
        raise OutdatedAnswerError(tag)
    return indexes
