"""Validate a complete edition: every record, unique record names, and its own id and name."""

import re
from collections.abc import Iterable, Iterator

from builder.catalogue.ability_labels import make_spellcraft_id
from builder.catalogue.fixtures import OFFICIAL_ID_PATTERN
from builder.catalogue.models import DeletedEdition, Edition
from builder.catalogue.registry import RECORD_KINDS
from builder.catalogue.schemas import ID_PATTERN, SettingsSchema
from builder.catalogue.validators.base import ContentError, JsonNode
from builder.catalogue.validators.references import (
    RecordNodes,
    ReferenceIndex,
    RemovedRecords,
    validate_edition_settings,
)
from builder.catalogue.validators.schema import validate_schema


def validate_edition(
    settings: JsonNode, records: RecordNodes, removed: RemovedRecords
) -> Iterator[ContentError]:
    """Yield every error in an edition's `settings` and `records`.

    If there is none, a `Catalogue` can be built from them and used to validate any party. `removed`
    maps the (kind, id or name) of each record that a pack deletes to its entry in the pack's
    `remove` lists. An error for a reference to such a record has the path of that entry.
    """
    nouns = {key: kind.noun for key, kind in RECORD_KINDS.items()}
    index = ReferenceIndex(
        settings, {nouns[key]: nodes for key, nodes in records.items()}, removed, nouns
    )
    yield from validate_schema(SettingsSchema, settings)
    yield from validate_edition_settings(settings, index)
    for key, nodes in records.items():
        kind = RECORD_KINDS[key]
        for node in nodes:
            yield from validate_schema(kind.schema, node)
            if kind.validator:
                yield from kind.validator(node, index)
    yield from _validate_record_names(records)
    if not records["factions"]:
        yield ContentError(("factions",), "an edition needs at least one faction.")
    if all(profile["kind"].text in ("mount", "summon") for profile in records["profiles"]):
        yield ContentError(("profiles",), "an edition needs at least one model.")


def _validate_record_names(records: RecordNodes) -> Iterator[ContentError]:
    """Yield errors for records that conflict with each other, each on the later of the two.

    The conflicts are a duplicate name within a kind, two spellcrafts (groups of spells) whose names
    have the same slug, an id shared by a profile and an upgrade, and two factions with `neutral`
    set. Names may repeat across spellcrafts, across reference topics, and between an item and its
    variant, whose id is the item's id plus a suffix.
    """
    for key, nodes in records.items():
        yield from _validate_unique_names(key, nodes)
    yield from _validate_spellcraft_names(records["spells"])
    # An event's bans are ids with no kind, so a profile and an upgrade need distinct ids.
    profiles = {profile["id"].text: profile for profile in records["profiles"]}
    for upgrade in records["upgrades"]:
        if upgrade["id"].text and (profile := profiles.get(upgrade["id"].text)):
            later = upgrade if isinstance(upgrade.path[1], int) else profile
            yield later["id"].make_error("a profile and an upgrade cannot share an id.")
    neutral = [faction for faction in records["factions"] if faction["neutral"].value is True]
    for faction in neutral[1:]:
        yield faction["neutral"].make_error(
            f"“{neutral[0]['id'].text}” is the neutral faction already."
        )


def _validate_unique_names(key: str, nodes: list[JsonNode]) -> Iterator[ContentError]:
    first_nodes: dict[tuple[str, str], JsonNode] = {}
    for node in nodes:
        name = " ".join(node["name"].text.casefold().split())
        first_node = first_nodes.setdefault(
            (node["spellcraft"].text or node["topic"].text, name), node
        )
        if not name or first_node is node:
            continue
        first_id, second_id = first_node["id"].text, node["id"].text
        message = (
            f"“{node['name'].text[:60]}” is taken by the {RECORD_KINDS[key].noun} “{first_id}”."
        )
        if key != "items":
            yield node["name"].make_error(message)
        elif not (second_id.startswith(f"{first_id}-") or first_id.startswith(f"{second_id}-")):
            yield node["name"].make_error(
                f"{message} A variant's id must start with “{first_id}-”."
            )


def _validate_spellcraft_names(spells: list[JsonNode]) -> Iterator[ContentError]:
    names_by_id: dict[str, str] = {}
    for spellcraft in (spell["spellcraft"] for spell in spells if spell["spellcraft"].text):
        first_name = names_by_id.setdefault(make_spellcraft_id(spellcraft.text), spellcraft.text)
        if not make_spellcraft_id(spellcraft.text):
            yield spellcraft.make_error("must hold a letter or a digit.")
        elif first_name != spellcraft.text:
            yield spellcraft.make_error(
                f"is too like another spellcraft. Did you mean “{first_name}”?"
            )


def validate_edition_id(id_node: JsonNode) -> Iterator[ContentError]:
    if OFFICIAL_ID_PATTERN.fullmatch(id_node.text):
        yield id_node.make_error(
            f"ids shaped like “{id_node.text}” are kept for official editions."
        )
    elif (
        re.fullmatch(ID_PATTERN, id_node.text) and Edition.objects.filter(pk=id_node.text).exists()
    ):
        yield make_duplicate_id_error(id_node)


def make_duplicate_id_error(id_node: JsonNode) -> ContentError:
    return id_node.make_error(
        f"“{id_node.text}” is already taken. An edition never changes: use a new id."
    )


def validate_id_reuse(
    id_node: JsonNode, digests: Iterable[tuple[int, str]] = ()
) -> Iterator[ContentError]:
    """Yield an error if the id in `id_node` belonged to a deleted edition with different rules.

    `digests` holds the new edition's (revision, `compute_rules_digest` result) pairs, one of which
    must match the deleted edition. It is empty for a draft, whose rules can still change, so a
    draft can never reuse an id.
    """
    deleted = DeletedEdition.objects.filter(pk=id_node.text).first()
    if deleted is None:
        return
    has_same_rules = any(
        digest == deleted.rules_digest and deleted.revision in (None, revision)
        for revision, digest in digests
    )
    if not has_same_rules:
        yield id_node.make_error(
            f"“{id_node.text}” was a deleted edition’s, and players’ codes may name it. "
            "Use a new id."
        )


def validate_edition_name(name: JsonNode) -> Iterator[ContentError]:
    official_names = Edition.objects.filter(official=True).values_list("name", flat=True)
    if " ".join(name.text.casefold().split()) in map(str.casefold, official_names):
        yield name.make_error(f"“{name.text}” is taken by an official edition.")
