"""Queries behind menus: selectable editions, field cards and profile sort orders."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from builder.catalogue.cache import get_catalogue, get_current_edition_id, list_published_editions
from builder.catalogue.models import Edition
from builder.catalogue.repository import list_ancestor_ids
from rules.catalogue import Edition as RulesEdition
from rules.records import FieldCard, Profile, Stat


def list_edition_choices(*included_ids: str | None) -> list[tuple[str, str]]:
    """Return (id, label) pairs for an edition menu: current, then official, then newest first.

    Retired editions and `cards_only` ones (which change nothing that affects parties) are omitted,
    unless current or in `included_ids`. A label is the name, with qualifiers such as
    "(unofficial)".
    """
    current_id, editions = get_current_edition_id(), list_published_editions()
    name_counts = Counter(_normalize_edition_name(row) for row in editions)
    choices = []
    for row in sorted(editions, key=lambda row: (row.id != current_id, not row.official)):
        if row.id in (current_id, *included_ids) or _is_selectable(row):
            qualifiers = {
                row.id: name_counts[_normalize_edition_name(row)] > 1,
                "unofficial": not row.official,
                "current": row.id == current_id and len(editions) > 1,
                "retired": row.retired,
            }
            suffix = ", ".join(qualifier for qualifier, applies in qualifiers.items() if applies)
            choices.append((row.id, f"{row.name} ({suffix})" if suffix else row.name))
    return choices


def list_newer_editions(edition_id: str) -> list[Edition]:
    """Return the published editions that a party in `edition_id` could move to.

    These are its descendants, and the current edition if that is newer and shares an ancestor with
    it. Retired editions and `cards_only` ones (which change nothing that affects parties) are
    omitted. The current edition comes first, then official ones, then the newest.
    """
    editions = list_published_editions()
    if len(editions) == 1:
        return []
    current_id = get_current_edition_id()
    ancestors_by_id = {row.id: list_ancestor_ids(row.id, editions) for row in editions}
    newest_first_ids = list(ancestors_by_id)
    newer_ids = {
        other_id for other_id, ancestor_ids in ancestors_by_id.items() if edition_id in ancestor_ids
    }
    is_current_newer = (
        edition_id in ancestors_by_id
        and current_id in newest_first_ids[: newest_first_ids.index(edition_id)]
    )
    if is_current_newer and set(ancestors_by_id[edition_id]) & set(ancestors_by_id[current_id]):
        newer_ids.add(current_id)
    rows = (row for row in editions if row.id in newer_ids and _is_selectable(row))
    return sorted(rows, key=lambda row: (row.id != current_id, not row.official))


def _is_selectable(row: Edition) -> bool:
    return not row.retired and not row.cards_only


def _normalize_edition_name(row: Edition) -> str:
    return " ".join(row.name.casefold().split())


@dataclass(frozen=True)
class AvailableFieldCard:
    card: FieldCard
    edition: RulesEdition

    @property
    def key(self) -> str:
        return f"{self.edition.id}/{self.card.id}"


def list_field_cards(included_edition_ids: Collection[str] = ()) -> list[AvailableFieldCard]:
    """Return each distinct field card (a game table's reference card) with an edition that has it.

    All published editions are searched, except retired ones that are not in `included_edition_ids`.
    The edition returned is an official one if possible, then one that is not retired, then the
    oldest. Party validation does not depend on field cards, so any event may use any of them.
    """
    available_cards: dict[FieldCard, AvailableFieldCard] = {}
    rows = (
        row
        for row in list_published_editions()
        if row.id in included_edition_ids or not row.retired
    )
    for row in sorted(rows, key=lambda row: (not row.official, row.retired, row.published)):
        catalogue = get_catalogue(row.id)
        for card in catalogue.field_cards.values():
            available_cards.setdefault(card, AvailableFieldCard(card, catalogue.edition))
    return list(available_cards.values())


def get_profile_sort_options(edition: RulesEdition) -> dict[str, str]:
    """Return the label of each profile sort order, by key: "", "cost", "-cost" or "stat.NAME"."""
    stat_options = {f"stat.{stat}": f"Highest {stat}" for stat in edition.stats}
    return {"": "A to Z", "cost": "Cheapest", "-cost": "Most expensive"} | stat_options


def make_profile_sort_key(profile: Profile, sort: str) -> tuple[int, int, str]:
    """Return the key that orders `profile` by `sort`: "cost", "-cost", "stat.NAME" or "".

    The value compared is the profile's cost or its stat NAME. Integers come first (ascending for
    "cost", otherwise descending), then strings by the largest number in them, descending ("d10"
    before "d8"), then None. With "" all keys are equal. Ties keep the catalogue's order, by name.
    """
    if not sort:
        return 0, 0, ""
    value: Stat = (
        profile.stats.get(sort.removeprefix("stat.")) if sort.startswith("stat.") else profile.cost
    )
    if isinstance(value, int):
        return 0, value if sort == "cost" else -value, ""
    if value is None:
        return 2, 0, ""
    return 1, -max(map(int, re.findall("[0-9]+", value)), default=0), value
