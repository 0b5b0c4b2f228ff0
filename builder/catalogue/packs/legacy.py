"""Keep a pack valid that was written before a correction changed its base edition."""

from typing import Any

from builder.catalogue.revisions import load_withdrawn_records
from builder.catalogue.validators.base import JsonNode

_RecordsByKind = dict[str, list[dict[str, Any]]]


def upgrade_pack(pack: JsonNode, inherited: _RecordsByKind) -> None:
    """Modify `pack` and `inherited`, its base edition's records, so that they merge as they did.

    `pack` is not validated yet, and may hold any JSON.
    """
    _add_withdrawn_records(pack, inherited)
    _copy_removed_reach_effects(pack, inherited)
    _drop_removed_summons(pack, inherited)


def _add_withdrawn_records(pack: JsonNode, inherited: _RecordsByKind) -> None:
    """Append to `inherited` each record that `pack` changes or removes but a correction deleted."""
    for (kind, record_id), row in load_withdrawn_records().items():
        named_ids = {entry["id"].text for entry in pack[kind].entries}
        named_ids |= {entry.text for entry in pack["remove"][kind].entries}
        is_inherited = any(other["id"] == record_id for other in inherited[kind])
        if record_id in named_ids and not is_inherited:
            inherited[kind].append(row)


def _copy_removed_reach_effects(pack: JsonNode, inherited: _RecordsByKind) -> None:
    """Keep upgrades that extend spell range valid when `pack` removes the item that they add.

    If the item has only "spell-reach" (spell range) effects, each upgrade whose only effect adds it
    gets those effects instead. A correction moved them from the upgrade to the item.
    """
    reach_effects = {
        item["id"]: item["effects"]
        for item in _list_removed_records("items", pack, inherited)
        if {effect["type"] for effect in item["effects"]} == {"spell-reach"}
    }
    for upgrade in _list_records("upgrades", pack, inherited):
        match upgrade["effects"].value:
            case [{"type": "add-item", "item": str(item_id)}] if item_id in reach_effects:
                upgrade.fields["effects"] = reach_effects[item_id]


def _drop_removed_summons(pack: JsonNode, inherited: _RecordsByKind) -> None:
    """Remove from the items each effect that summons a profile which `pack` removes.

    Packs written before items could summon remove the profile without changing the item.
    """
    removed_ids = {profile["id"] for profile in _list_removed_records("profiles", pack, inherited)}
    for item in _list_records("items", pack, inherited):
        effects = item["effects"].entries
        remaining_effects = [
            effect.value for effect in effects if effect["profile"].text not in removed_ids
        ]
        if len(remaining_effects) < len(effects):
            item.fields["effects"] = remaining_effects


def _list_records(kind: str, pack: JsonNode, inherited: _RecordsByKind) -> list[JsonNode]:
    return [*map(JsonNode, inherited[kind]), *pack[kind].entries]


def _list_removed_records(
    kind: str, pack: JsonNode, inherited: _RecordsByKind
) -> list[dict[str, Any]]:
    removed_ids = {entry.text for entry in pack["remove"][kind].entries}
    return [row for row in inherited[kind] if row["id"] in removed_ids]
