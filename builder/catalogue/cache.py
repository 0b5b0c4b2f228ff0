"""Build each `Catalogue` once per process, and check its freshness once per request.

Another process may delete an edition, reuse its id, change the current edition, apply a correction
or restore a backup. Every cache of derived values is keyed by the `Catalogue` object or by content,
so replacing that object evicts them too.
"""

import secrets
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, is_dataclass
from datetime import datetime
from functools import cache
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar, cast, get_args, get_type_hints

from django.core.signals import request_finished, request_started
from django.db.models import QuerySet, Subquery
from django.dispatch import receiver
from django.utils.translation import gettext_lazy

from builder.catalogue.ability_labels import make_spellcraft_id, parse_ability_label
from builder.catalogue.legacy import has_unmarked_mana_costs, upgrade_content
from builder.catalogue.models import CacheToken, Edition
from builder.catalogue.registry import RECORD_KINDS, EditionContent
from builder.catalogue.repository import load_edition_content, load_removed_names
from builder.catalogue.schemas import ProfileSchema, Schema
from builder.exceptions import OperationRejectedError
from rules.catalogue import Catalogue
from rules.catalogue import Edition as RulesEdition
from rules.records import Ability, AbilityRef, Item, Profile, Spell, Spellcraft, SpellcraftRef

_Dataclass = TypeVar("_Dataclass")
_get_field_types = cache(get_type_hints)


def build_catalogue(
    content: EditionContent, removed: Mapping[tuple[str, str], str] | None = None
) -> Catalogue:
    """Convert `content` to the `Catalogue` that the rules read, without caching it.

    Every name and id that `content` refers to must exist in it. `removed` maps (kind, id) to the
    name of each record that an ancestor edition had and this one lacks.
    """
    content = upgrade_content(content)
    edition = _build_dataclass(
        RulesEdition, content.edition, all_casters_spend_mana=has_unmarked_mana_costs(content)
    )
    linked_records = _build_linked_records(content, edition)
    simple_records = {
        key: _map_by_id(_build_dataclass(kind.record, record) for record in content.records[key])
        for key, kind in RECORD_KINDS.items()
        if key not in linked_records
    }
    return Catalogue(edition=edition, removed=removed or {}, **linked_records, **simple_records)


def _build_linked_records(
    content: EditionContent, edition: RulesEdition
) -> dict[str, Mapping[str, Any]]:
    """Return the abilities, items, spells, spellcrafts and profiles, by kind and then by id.

    These are built together because they contain each other as objects, such as a profile its
    items, where `content` has only names or ids.
    """
    records = content.records
    abilities = _map_by_id(_build_dataclass(Ability, ability) for ability in records["abilities"])
    abilities_by_name = {ability.name: ability for ability in abilities.values()}
    items = _map_by_id(
        _build_dataclass(
            Item, item, keywords=_resolve_ability_labels(item.keywords, abilities_by_name)
        )
        for item in records["items"]
    )
    spells = _map_by_id(
        _build_dataclass(
            Spell, spell, keywords=_resolve_ability_labels(spell.keywords, abilities_by_name)
        )
        for spell in records["spells"]
    )
    spells_by_level = sorted(spells.values(), key=lambda spell: spell.level)
    spellcrafts = _map_by_id(
        Spellcraft(
            id=make_spellcraft_id(name),
            name=name,
            spells=tuple(spell for spell in spells_by_level if spell.spellcraft == name),
        )
        for name in {spell.spellcraft for spell in spells_by_level}
    )
    profiles = _map_by_id(
        _build_profile(profile, edition, abilities_by_name, items, spellcrafts)
        for profile in records["profiles"]
    )
    return {
        "abilities": abilities,
        "items": items,
        "spells": spells,
        "spellcrafts": spellcrafts,
        "profiles": profiles,
    }


def _build_profile(
    record: ProfileSchema,
    edition: RulesEdition,
    abilities: Mapping[str, Ability],
    items: Mapping[str, Item],
    spellcrafts: Mapping[str, Spellcraft],
) -> Profile:
    labels = (*record.classes, *record.traits, *record.skills, *record.combat_arts)
    return _build_dataclass(
        Profile,
        record,
        abilities=_resolve_ability_labels(labels, abilities),
        stats=MappingProxyType({stat: record.stats.get(stat) for stat in edition.stats}),
        items=tuple((items[entry.item], entry.qty) for entry in record.items),
        spellcrafts=tuple(
            SpellcraftRef(spellcrafts[make_spellcraft_id(name)], level or 1)
            for name, level, _ in map(parse_ability_label, record.spellcrafts)
        ),
    )


def _resolve_ability_labels(
    labels: Iterable[str], abilities: Mapping[str, Ability]
) -> tuple[AbilityRef, ...]:
    return tuple(
        AbilityRef(abilities[name], level, arguments)
        for name, level, arguments in map(parse_ability_label, labels)
    )


def _build_dataclass(target: type[_Dataclass], record: Schema, **overrides: object) -> _Dataclass:
    """Create a `target` from the fields of `record`, with `overrides` taking precedence."""
    field_types = _get_field_types(cast(type, target))
    copied_fields = {
        name: _convert_field_value(value, field_types[name])
        for name, value in vars(record).items()
        if name in field_types and name not in overrides
    }
    return target(**copied_fields, **overrides)


def _convert_field_value(value: Any, field_type: Any) -> Any:
    """Convert a `Schema`, or each one in a tuple, to the dataclass that `field_type` names.

    Other values are returned unchanged.
    """
    # Fast path: most values are scalars, and the `Schema` check is slow.
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, tuple):
        return tuple(_convert_field_value(entry, field_type) for entry in value)
    if isinstance(value, Schema):
        target: Any = next(filter(is_dataclass, (field_type, *get_args(field_type))))
        return _build_dataclass(target, value)
    return value


def _map_by_id(records: Iterable[Any]) -> Mapping[str, Any]:
    """Return `records` by id, sorted by name so that the database's order has no effect."""
    sorted_records = sorted(records, key=lambda record: (record.name.casefold(), record.id))
    return MappingProxyType({record.id: record for record in sorted_records})


@dataclass(frozen=True)
class _InstalledEditions:
    # The timestamp distinguishes two editions that have used the same id.
    published: dict[str, datetime | None]
    newest_official: str
    current: str
    cache_token: str | None


class _CacheEntry(NamedTuple):
    catalogue: Catalogue
    published: datetime | None
    cache_token: str | None

    def is_fresh(self, installed: _InstalledEditions) -> bool:
        published = installed.published.get(self.catalogue.edition.id)
        return self.published == published and self.cache_token == installed.cache_token


_cache_entries: dict[str, _CacheEntry] = {}
_thread_state = threading.local()


EDITION_NOT_INSTALLED_MESSAGE = gettext_lazy(
    "Edition “%(edition)s” is not installed here. "
    "Its pack must be added first, with `eldfall packs add`."
)


class EditionNotInstalledError(OperationRejectedError, LookupError):
    """It is a `LookupError` because `eldfall.load_catalogue` promises scripts one."""

    def __init__(self, edition_id: str) -> None:
        super().__init__(
            EDITION_NOT_INSTALLED_MESSAGE, code="edition-not-installed", edition=edition_id[:60]
        )


def get_catalogue(edition_id: str | None = None) -> Catalogue:
    """Return the catalogue of a published edition, by default the current one.

    Raise `EditionNotInstalledError` if no published edition has `edition_id`.
    """
    edition_id = get_current_edition_id() if edition_id is None else edition_id
    entry = _cache_entries.get(edition_id)
    if entry and entry.is_fresh(_get_installed_editions()):
        return entry.catalogue
    reset_installed_editions()
    # Read before the content, so that an edition replaced in between is rebuilt next time.
    installed = _get_installed_editions()
    if entry and entry.is_fresh(installed):  # Only this thread's snapshot was stale.
        return entry.catalogue
    _cache_entries.pop(edition_id, None)
    published = installed.published.get(edition_id)
    row = Edition.objects.filter(pk=edition_id).first() if published else None
    if row is None or row.published is None:
        raise EditionNotInstalledError(edition_id)
    catalogue = build_catalogue(load_edition_content(row), load_removed_names(row))
    entry = _CacheEntry(catalogue, published, installed.cache_token)
    return _cache_entries.setdefault(edition_id, entry).catalogue


def get_current_edition_id() -> str:
    """Return the id of the edition that staff made current, or else of the newest official one."""
    return _get_installed_editions().current


def invalidate_catalogues() -> None:
    """Make every process rebuild its catalogues, by storing a new random `CacheToken` value.

    This process's cache is cleared at once. Call it in the transaction that rewrites an edition.
    """
    CacheToken.objects.update_or_create(pk=1, defaults={"value": secrets.token_hex(16)})
    clear_catalogue_cache()


def get_newest_official_edition_id() -> str:
    return _get_installed_editions().newest_official


def list_published_editions() -> list[Edition]:
    """Return the published editions, including retired ones, newest first."""
    return list(Edition.objects.exclude(published=None).order_by("-published", "-id"))


@cache  # Every request runs this query, and building it takes longer than running it.
def _get_published_editions_query() -> QuerySet[Edition, tuple[Any, ...]]:
    """Return a query for (id, published, official, `CurrentEdition` id or None, cache token).

    The query is shared, so evaluate only a copy, from `all()`.
    """
    cache_token = Subquery(CacheToken.objects.values("value"))
    published_editions = Edition.objects.filter(published__isnull=False)
    return published_editions.values_list("id", "published", "official", "chosen", cache_token)


def _get_installed_editions() -> _InstalledEditions:
    installed: _InstalledEditions | None = getattr(_thread_state, "installed", None)
    if installed is None:
        rows = list(_get_published_editions_query().all())
        newest = max((id_ for id_, _, official, _, _ in rows if official), default="")
        installed = _thread_state.installed = _InstalledEditions(
            published={id_: published for id_, published, *_ in rows},
            newest_official=newest,
            current=next((id_ for id_, _, _, current_marker, _ in rows if current_marker), newest),
            cache_token=next((cache_token for *_, cache_token in rows), None),
        )
    return installed


@receiver([request_started, request_finished])
def reset_installed_editions(**signal_kwargs: Any) -> None:
    """Discard this thread's cached query of which editions are published and which is current.

    The next lookup repeats the query. Cached catalogues are kept.
    """
    _thread_state.installed = None


def clear_catalogue_cache() -> None:
    _cache_entries.clear()
    reset_installed_editions()
