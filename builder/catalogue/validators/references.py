"""Validate each record's internal consistency and its references to other records."""

from collections.abc import Collection, Iterator, Mapping
from typing import get_args

from builder.catalogue.ability_labels import parse_ability_label
from builder.catalogue.heraldry import EMBLEMS, PALETTES
from builder.catalogue.schemas import MAX_NAME, MAX_NUMBER, MAX_TEXT
from builder.catalogue.validators.base import (
    ContentError,
    JsonNode,
    format_json_path,
    suggest_spelling,
)
from rules.effects import ChoiceEffect
from rules.mustering.draft import ANY_ELEMENT
from rules.records import NUMERALS, Quest

RecordNodes = Mapping[str, list[JsonNode]]
# The pack's `remove` entries, keyed by the kind and the id or name of the removed record.
RemovedRecords = Mapping[tuple[str, str], JsonNode]

CHOICE_EFFECT_TYPES = {effect.type for effect in get_args(ChoiceEffect)}
# The kind of record that each effect key refers to. A key means the same in every effect.
REFERENCED_KINDS = {
    "stat": "stat",
    "stats": "stat",
    "item": "item",
    "profile": "profile",
    "size": "size",
    "ability": "ability",
    "abilities": "ability",
    "has": "ability",
    "options": "element",
}
_EFFECT_VALUE_RANGES = {
    ("combat", "by"): (-50, 50),
    ("slot", "by"): (1, 20),
    ("discount", "by"): (1, MAX_NUMBER),
    ("discount", "floor"): (0, MAX_NUMBER),
    ("summon", "mana"): (0, MAX_NUMBER),
    ("summon-discount", "by"): (1, MAX_NUMBER),
    ("combat", "mana"): (0, MAX_NUMBER),
    ("trade-in", "cost"): (0, 100_000),
    ("grant-summons", "max_tier"): (0, MAX_NUMBER),
}
_NON_EMPTY_EFFECT_KEYS = (
    "options",
    "abilities",
    "name",
    "stat",
    "item",
    "size",
    "ability",
    "profile",
)
MAX_EFFECT_LIST_LENGTH = 50


class ReferenceIndex:
    """An index of the ids and names in an unvalidated edition, for checking references to them."""

    def __init__(
        self,
        settings: JsonNode,
        records: RecordNodes,
        removed: RemovedRecords,
        nouns: Mapping[str, str],
    ) -> None:
        """Index `records`, whose keys are singular kind names such as "ability".

        `nouns` maps a pack's plural keys, such as "abilities", to those names.
        """
        self.nouns = nouns
        self.removed = removed
        self.by_id = {
            noun: {node["id"].text: node for node in nodes if node["id"].text}
            for noun, nodes in records.items()
        }
        self.abilities_by_name = {node["name"].text: node for node in records["ability"]}
        self.max_spellcraft_levels: dict[str, int] = {}
        for spell in records["spell"]:
            spellcraft = spell["spellcraft"].text
            self.max_spellcraft_levels[spellcraft] = max(
                self.max_spellcraft_levels.get(spellcraft, 1), spell["level"].number or 1
            )
        self.valid_ids: dict[str, Collection[str]] = {
            **self.by_id,
            "spellcraft": self.max_spellcraft_levels,
            "stat": {stat.text for stat in settings["stats"].entries},
            "size": {size["id"].text for size in settings["sizes"].entries},
            "element": {element.text for element in settings["elements"].entries},
            "colour": PALETTES,
            "emblem": EMBLEMS,
        }

    def validate_references(self, kind: str, *nodes: JsonNode) -> Iterator[ContentError]:
        """Yield an error for each of `nodes` whose string value is not a known id of `kind`.

        `kind` is a key of `self.valid_ids`, such as "profile" or "stat". Empty strings and other
        types are skipped, because `validate_schema` reports them.
        """
        for node in nodes:
            if node.text and node.text not in self.valid_ids[kind]:
                yield self._make_unknown_reference_error(
                    kind, node.text, node, self.valid_ids[kind]
                )

    def validate_profile_reference(self, node: JsonNode, *kinds: str) -> Iterator[ContentError]:
        yield from self.validate_references("profile", node)
        if profile := self.by_id["profile"].get(node.text):
            kind = profile["kind"].text or "model"
            if kind not in kinds:
                yield node.make_error(
                    f"“{node.text}” is a {kind[:20]}, not a {' or '.join(kinds)}."
                )

    def validate_ability_label(self, node: JsonNode) -> Iterator[ContentError]:
        name, level, _ = parse_ability_label(node.text[:500])
        if name in self.abilities_by_name:
            yield from self.validate_ability_level(self.abilities_by_name[name], level, node)
        elif name:
            yield self._make_unknown_reference_error("ability", name, node, self.abilities_by_name)

    def validate_spellcraft_label(self, node: JsonNode) -> Iterator[ContentError]:
        name, level, _ = parse_ability_label(node.text[:500])
        if name and name not in self.max_spellcraft_levels:
            yield self._make_unknown_reference_error(
                "spellcraft", name, node, self.max_spellcraft_levels
            )
        elif name and (level or 1) > self.max_spellcraft_levels[name]:
            yield node.make_error(
                f"the spells of {name} go up to level {self.max_spellcraft_levels[name]}."
            )

    def validate_ability_level(
        self, ability: JsonNode, level: int | None, node: JsonNode
    ) -> Iterator[ContentError]:
        levels = [n for step in ability["levels"].entries if (n := step["level"].number)]
        if level is not None and level not in levels:
            max_level = min(max([1, *levels]), len(NUMERALS))
            level_description = (
                f"goes up to level {NUMERALS[max_level - 1]}" if levels else "has no levels"
            )
            yield node.make_error(
                f"{ability['name'].text} {level_description}, so there is no level {level}."
            )

    def _make_unknown_reference_error(
        self, kind: str, reference: str, node: JsonNode, valid_values: Collection[str]
    ) -> ContentError:
        if removal := self.removed.get((kind, reference)):
            return removal.make_error(
                f"“{removal.text}” is still used at {format_json_path(node.path)}. "
                "Change or remove that too."
            )
        suggestion = suggest_spelling(reference, filter(None, valid_values))
        return node.make_error(f"there is no {kind} “{reference[:60]}”.{suggestion}")


def validate_effects(effects: JsonNode, index: ReferenceIndex) -> Iterator[ContentError]:
    """Yield the errors in `effects`, a record's list of effects or requirements.

    These are unknown references, empty or out-of-range values, and more than one effect that asks
    the player for a choice (reported on all but the first of those).
    """
    choice_effects = [
        effect for effect in effects.entries if effect["type"].text in CHOICE_EFFECT_TYPES
    ]
    for effect in choice_effects[1:]:
        yield effect.make_error("is a second choice, and a record can ask for only one.")
    for effect in effects.entries:
        yield from _validate_effect_fields(effect, index)
        ability = index.by_id["ability"].get(effect["ability"].text)
        if ability and effect["type"].text == "grant":
            yield from index.validate_ability_level(
                ability, effect["level"].number, effect["level"]
            )


def _validate_effect_fields(effect: JsonNode, index: ReferenceIndex) -> Iterator[ContentError]:
    for key in effect.fields:
        field = effect[key]
        if key in _NON_EMPTY_EFFECT_KEYS and field.value in ("", []):
            yield field.make_error("must not be empty.")
        if len(field.entries) > MAX_EFFECT_LIST_LENGTH:
            yield field.make_error(
                f"has {len(field.entries):,} entries; the limit is {MAX_EFFECT_LIST_LENGTH}."
            )
        min_value, max_value = _EFFECT_VALUE_RANGES.get(
            (effect["type"].text, key), (-MAX_NUMBER, MAX_NUMBER)
        )
        max_length = MAX_TEXT if key == "effect" else MAX_NAME
        for part in field.entries if isinstance(field.value, list) else [field]:
            yield from _validate_effect_fields(part, index)
            if key in REFERENCED_KINDS:
                yield from index.validate_references(REFERENCED_KINDS[key], part)
            if part.value == "" and part is not field:
                yield part.make_error("must not be empty.")
            if part.number is not None and not min_value <= part.number <= max_value:
                yield part.make_error(f"must be from {min_value:,} to {max_value:,}.")
            if len(part.text) > max_length:
                yield part.make_error(
                    f"has {len(part.text):,} characters; the limit is {max_length:,}."
                )


def validate_edition_settings(settings: JsonNode, index: ReferenceIndex) -> Iterator[ContentError]:
    yield from index.validate_references("ability", settings["affinity"])
    for key in ("stats", "plays", "elements"):
        yield from validate_no_duplicates(settings[key].entries)
    yield from validate_no_duplicates([size["id"] for size in settings["sizes"].entries])
    if settings["plays"].entries and "rivalry" not in settings["plays"].value:
        yield settings["plays"].make_error("must hold “rivalry”, which a party plays by default.")
    for starter in settings["starters"].entries:
        yield from index.validate_references("faction", starter["faction"])
        for model in starter["models"].entries:
            yield from index.validate_profile_reference(model, "model")


def validate_faction(faction: JsonNode, index: ReferenceIndex) -> Iterator[ContentError]:
    yield from index.validate_references("colour", faction["colour"])
    yield from index.validate_references("emblem", faction["emblem"])


def validate_ability(ability: JsonNode, index: ReferenceIndex) -> Iterator[ContentError]:
    yield from _validate_name_has_no_suffix(ability["name"])
    levels = ability["levels"].entries
    if [level["level"].value for level in levels] not in ([None], [*range(1, len(levels) + 1)]):
        yield ability["levels"].make_error(
            "must be one entry with no level, or levels 1, 2, 3 in order."
        )
    for level in levels:
        yield from validate_effects(level["effects"], index)


def validate_item(item: JsonNode, index: ReferenceIndex) -> Iterator[ContentError]:
    for keyword in item["keywords"].entries:
        yield from index.validate_ability_label(keyword)
    yield from validate_effects(item["effects"], index)


def validate_spell(spell: JsonNode, index: ReferenceIndex) -> Iterator[ContentError]:
    yield from validate_item(spell, index)
    yield from _validate_name_has_no_suffix(spell["spellcraft"])
    if spell["element"].text != ANY_ELEMENT:
        yield from index.validate_references("element", spell["element"])
    for summon in spell["summons"].entries:
        yield from index.validate_profile_reference(summon, "summon", "model")


def validate_profile(profile: JsonNode, index: ReferenceIndex) -> Iterator[ContentError]:
    kind = profile.fields.get("kind", "model")
    if kind in ("model", "mount"):
        for key in ("cost", "factions"):
            if profile[key].value in (None, []):
                yield profile[key].make_error(f"is missing, and a {kind} needs it.")
    yield from _validate_faction_references(profile, index)
    yield from index.validate_references("size", profile["size"])
    yield from index.validate_references("emblem", profile["emblem"])
    for stat in profile["stats"].fields:
        yield from index.validate_references(
            "stat", JsonNode(stat or " ", profile["stats"][stat].path)
        )
    for key in ("classes", "traits", "skills", "combat_arts"):
        for label in profile[key].entries:
            yield from index.validate_ability_label(label)
    for label in profile["spellcrafts"].entries:
        yield from index.validate_spellcraft_label(label)
    yield from index.validate_references(
        "item", *(entry["item"] for entry in profile["items"].entries)
    )
    yield from index.validate_profile_reference(profile["mount"], "mount")
    yield from validate_effects(profile["effects"], index)


def validate_upgrade(upgrade: JsonNode, index: ReferenceIndex) -> Iterator[ContentError]:
    yield from _validate_faction_references(upgrade, index)
    yield from validate_effects(upgrade["requires"], index)
    yield from validate_effects(upgrade["effects"], index)


def validate_tables(tables: JsonNode) -> Iterator[ContentError]:
    for table in tables.entries:
        column_count = len(table["columns"].entries)
        for row in table["rows"].entries:
            if column_count and isinstance(row.value, list) and len(row.value) != column_count:
                yield row.make_error(
                    f"needs one cell for each column: {column_count}, not {len(row.value)}."
                )


def validate_field_card(card: JsonNode, index: ReferenceIndex) -> Iterator[ContentError]:
    yield from validate_tables(card["tables"])
    for roll in card["rolls"].entries:
        for key in ("higher", "lower"):
            if roll[key].text and not roll["each_side"].value:
                yield roll[key].make_error("compares two results, so each_side must be true.")


def validate_data_note(note: JsonNode, index: ReferenceIndex) -> Iterator[ContentError]:
    if note["link"].text and not note["link"].text.startswith(("https://", "http://")):
        yield note["link"].make_error("must start with https:// or http://.")
    for reference in note["about"].entries:
        key, _, record_id = reference.text.partition("/")
        if reference.text and not (key in index.nouns and record_id):
            yield reference.make_error("must be a list and an id, such as “upgrades/pouch”.")
        # An inherited note must not stop a pack or a draft from removing the note's subject.
        elif record_id and isinstance(note.path[1], int):
            yield from index.validate_references(
                index.nouns[key], JsonNode(record_id, reference.path)
            )
        if note["disputed"].text and key in index.nouns.keys() - {"profiles", "upgrades"}:
            yield reference.make_error(
                "must be a profile or an upgrade, since `disputed` is given."
            )
    if note["disputed"].text:
        for key in ("about", "aside"):
            if not note[key].value:
                yield note[key].make_error("is missing, and `disputed` needs it.")
    elif note["aside"].text:
        yield note["disputed"].make_error("is missing, so no finding would say the aside.")


def _validate_faction_references(record: JsonNode, index: ReferenceIndex) -> Iterator[ContentError]:
    yield from index.validate_references("faction", *record["factions"].entries)
    yield from validate_no_duplicates(record["factions"].entries)


def _validate_name_has_no_suffix(name: JsonNode) -> Iterator[ContentError]:
    if parse_ability_label(name.text[:500]).name != name.text[:500]:
        yield name.make_error("must not end in a Roman numeral or brackets: cards add those to it.")


def validate_no_duplicates(nodes: list[JsonNode]) -> Iterator[ContentError]:
    seen = set()
    for node in nodes:
        if node.text and node.text in seen:
            yield node.make_error(f"“{node.text[:60]}” is listed twice.")
        seen.add(node.text)


def validate_quest(quest: JsonNode, index: ReferenceIndex) -> Iterator[ContentError]:
    yield from validate_tables(quest["tables"])
    objectives = quest["objectives"].entries
    yield from validate_no_duplicates([objective["id"] for objective in objectives])
    last_round = quest["rounds"].number or Quest.rounds
    for objective in objectives:
        for round_node in objective["rounds"].entries:
            if (round_node.number or 0) > last_round:
                yield round_node.make_error(f"is after round {last_round}, the Quest’s last.")
    yield from _validate_quest_map(quest)


def validate_scheme(scheme: JsonNode, index: ReferenceIndex) -> Iterator[ContentError]:
    factions = [share["faction"] for share in scheme["decks"].entries]
    yield from validate_no_duplicates(factions)
    # An inherited Scheme must not stop a pack or a draft from removing a faction.
    if isinstance(scheme.path[1], int):
        yield from index.validate_references("faction", *factions)


def _validate_quest_map(quest: JsonNode) -> Iterator[ContentError]:
    field_size = {
        "x": quest["width"].number or Quest.width,
        "y": quest["height"].number or Quest.height,
    }
    for feature in (*quest["zones"].entries, *quest["markers"].entries):
        for axis, dimension in (("x", "width"), ("y", "height")):
            if _get_inches(feature[axis]) + _get_inches(feature[dimension]) > field_size[axis]:
                yield feature[axis].make_error(
                    f"puts it off the field, whose {dimension} is {field_size[axis]}."
                )
    for zone in quest["zones"].entries:
        is_quarter_circle = zone["shape"].text == "quarter-circle"
        for key in ("radius",) if is_quarter_circle else ("width", "height"):
            if not zone[key].value:
                yield zone[key].make_error("is missing, and a zone of this shape needs it.")
        for axis, far_edge in field_size.items() if is_quarter_circle else ():
            if _get_inches(zone[axis]) not in (0, far_edge):
                yield zone[axis].make_error(
                    f"must be 0 or {far_edge}: a quarter circle is in a corner."
                )


def _get_inches(node: JsonNode) -> float:
    """Return the length in `node`, or 0 for an invalid one, which `validate_schema` reports."""
    return node.value if isinstance(node.value, int | float) and 0 < node.value < 1000 else 0
