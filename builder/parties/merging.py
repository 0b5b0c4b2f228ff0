"""Merge two lists into the smallest roster from which either can be picked."""

from collections import Counter
from dataclasses import replace

from django.utils.translation import gettext_lazy

from builder.catalogue.cache import get_catalogue
from builder.exceptions import OperationRejectedError
from builder.lists.diff import pair_models
from builder.lists.limits import MAX_NAME, MAX_QUESTS
from builder.lists.presenters import get_faction_label, get_party_title
from rules import Model, Party, Purchase
from rules.party import count_profiles, count_upgrades, strip_hidden

_MESSAGES = {
    "editions-differ": gettext_lazy(
        "A roster has one edition, and these lists are in %(first)s and %(second)s."
    ),
    "factions-differ": gettext_lazy(
        "A roster has one faction, and these lists are %(first)s and %(second)s."
    ),
    "open-questions": gettext_lazy("Answer the open questions of “%(name)s” to merge it."),
}


class MergeRejectedError(OperationRejectedError):
    def __init__(self, code: str, **params: str) -> None:
        super().__init__(_MESSAGES[code], code, **params)


def merge_into_roster(first: Party, second: Party) -> Party:
    """Return a roster with as many copies of each model, mount and upgrade as either list has.

    Raise MergeRejectedError if the lists differ in edition or faction, or have open questions.
    """
    first, second = strip_hidden(first), strip_hidden(second)
    _check_mergeable(first, second)
    catalogue = get_catalogue(first.edition)
    upgrade_counts = count_upgrades(first) | count_upgrades(second)
    return Party(
        edition=first.edition,
        size=catalogue.edition.roster_size,
        faction=first.faction,
        play=first.play,
        kind="roster",
        name=" + ".join(get_party_title(party, catalogue) for party in (first, second))[:MAX_NAME],
        player=first.player or second.player,
        models=_merge_models(first, second),
        pool=tuple(map(Purchase, upgrade_counts.elements())),
        quests=tuple(dict.fromkeys(first.quests + second.quests))[:MAX_QUESTS],
    )


def _check_mergeable(first: Party, second: Party) -> None:
    catalogue = get_catalogue(first.edition)
    if first.edition != second.edition:
        second_name = get_catalogue(second.edition).edition.name
        raise MergeRejectedError(
            "editions-differ", first=catalogue.edition.name, second=second_name
        )
    if (first.play, first.faction) != (second.play, second.faction):
        raise MergeRejectedError(
            "factions-differ",
            first=get_faction_label(first, catalogue),
            second=get_faction_label(second, catalogue),
        )
    for party in (first, second):
        if party.questions:
            raise MergeRejectedError("open-questions", name=get_party_title(party, catalogue))


def _merge_models(first: Party, second: Party) -> tuple[Model, ...]:
    first_models, second_models = (
        [Model(model.profile, model.mount, nickname=model.nickname) for model in party.models]
        for party in (first, second)
    )
    missing_counts = count_profiles(second) - count_profiles(first)
    models = list(first_models)
    for first_index, second_index in pair_models(first_models, second_models):
        if second_index is None:
            continue
        model = second_models[second_index]
        if first_index is None:
            models.append(replace(model, mount=_take_missing_mount(model, missing_counts)))
            continue
        paired_model = models[first_index]
        if paired_model.mount == model.mount or not _take_missing_mount(model, missing_counts):
            continue
        if paired_model.mount:  # Each mount needs a rider of its own.
            models.append(model)
        else:
            models[first_index] = replace(paired_model, mount=model.mount)
    return tuple(models)


def _take_missing_mount(model: Model, missing_counts: Counter[str]) -> str | None:
    """Return the mount of `model` and decrement its count, or None if its count is 0."""
    if not model.mount or not missing_counts[model.mount]:
        return None
    missing_counts[model.mount] -= 1
    return model.mount
