"""Find the differences between two lists."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from django.utils.translation import gettext

from builder.lists.matching import get_choice_names
from rules import Catalogue, Model, Party, Purchase

_DiffItem = str | Model | Purchase  # A faction id, a model or an upgrade in the pool.


@dataclass(frozen=True)
class ListDiff:
    only_first: list[str]
    only_second: list[str]

    @property
    def count(self) -> int:
        return len(self.only_first) + len(self.only_second)


def compute_list_diff(first_party: Party, second_party: Party, catalogue: Catalogue) -> ListDiff:
    """Return the lines that only `first_party` has, and those that only `second_party` has.

    A line describes the faction, one model with its mount and upgrades, or one pool upgrade. Order
    is ignored, and duplicates count. Only data that a sheet's checksum covers is compared, so the
    player's own names and notes are ignored.
    """
    first_items, second_items = _count_items(first_party), _count_items(second_party)
    return ListDiff(
        [_format_item(item, catalogue) for item in (first_items - second_items).elements()],
        [_format_item(item, catalogue) for item in (second_items - first_items).elements()],
    )


def pair_models(
    first_models: Sequence[Model], second_models: Sequence[Model]
) -> list[tuple[int | None, int | None]]:
    """Return the index pairs of corresponding models, with None for one that has no counterpart.

    Counterparts have the same profile. Equal models are paired first, then those with equal mounts.
    Pairs are in the order of `first_models`, followed by the remainder of `second_models`.
    """
    unpaired = dict(enumerate(second_models))
    counterparts: dict[int, int] = {}
    for get_key in (normalize_model, attrgetter("profile", "mount"), attrgetter("profile")):
        indexes_by_key = defaultdict(list)
        for index, model in unpaired.items():
            indexes_by_key[get_key(model)].append(index)
        for index, model in enumerate(first_models):
            if index not in counterparts and (candidates := indexes_by_key[get_key(model)]):
                counterparts[index] = candidates.pop(0)
                del unpaired[counterparts[index]]
    return [
        *((index, counterparts.get(index)) for index in range(len(first_models))),
        *((None, index) for index in unpaired),
    ]


def format_model_line(model: Model, catalogue: Catalogue) -> str:
    line = _format_with_choices(catalogue.get_profile_name(model.profile), model.choices, catalogue)
    if model.mount:
        line += f" on {catalogue.get_profile_name(model.mount)}"
    if model.upgrades:
        line += " with " + ", ".join(
            sorted(_format_purchase(purchase, catalogue) for purchase in model.upgrades)
        )
    return f"{line}, Leader" if model.leader else line


def _count_items(party: Party) -> Counter[_DiffItem]:
    items: list[_DiffItem] = [party.faction] if party.faction else []
    items += map(normalize_model, party.models)
    items += map(_normalize_purchase, party.pool)
    return Counter(items)


def normalize_model(model: Model) -> Model:
    """Return `model` without its nickname and extension data, and with its upgrades sorted."""
    upgrades = sorted(
        map(_normalize_purchase, model.upgrades), key=attrgetter("upgrade", "choices")
    )
    return Model(
        model.profile, model.mount, model.leader, choices=model.choices, upgrades=tuple(upgrades)
    )


def _normalize_purchase(purchase: Purchase) -> Purchase:
    return Purchase(purchase.upgrade, purchase.choices)


def _format_item(item: _DiffItem, catalogue: Catalogue) -> str:
    if isinstance(item, Model):
        return format_model_line(item, catalogue)
    if isinstance(item, Purchase):
        return gettext("In the pool: %(upgrade)s") % {"upgrade": _format_purchase(item, catalogue)}
    return gettext("Faction: %(faction)s") % {"faction": catalogue.get_faction_name(item)}


def _format_purchase(purchase: Purchase, catalogue: Catalogue) -> str:
    return _format_with_choices(
        catalogue.get_upgrade_name(purchase.upgrade), purchase.choices, catalogue
    )


def _format_with_choices(name: str, choices: tuple[str, ...], catalogue: Catalogue) -> str:
    if not choices:
        return name
    names = get_choice_names(catalogue)
    return f"{name} ({' to '.join(names.get(choice, choice.title()) for choice in choices)})"
