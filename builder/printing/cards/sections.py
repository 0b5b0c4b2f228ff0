"""Build the sections of a card from a mustered model: stats, boxes, reminders, items and spells."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import ceil

from django.utils.translation import gettext

from builder.catalogue.reminders import Reminder, build_ability_reminder, list_reminders
from builder.printing.cards.content import CardCell, CardRow, CardTerm, StatLine
from rules import Catalogue
from rules.game import constants as game_constants
from rules.mustering.muster import Loadout, evaluate_formula, muster_model
from rules.mustering.types import CastableSpell, InventoryItem, Mustered
from rules.records import AbilityRef, Item, Spell, Stat, format_name_with_level

# An edition without a stat of this name gets no boxes.
HP_STAT = "HP"
MAX_HP_BOXES = 40
MAX_AP_BOXES = 8
MANA_BOX_COUNT = 5
STAT_LINE_LENGTH = 35
SUMMONING_SPELL_TYPE = "Conjuration"

# The maximum number of characters in a column other than reach.
MAX_CELL_LENGTH = 6

AttackSource = InventoryItem | CastableSpell | Item | Spell


def format_stat(value: Stat) -> str:
    return "–" if value is None else str(value)


def build_stat_cells(mustered: Mustered) -> tuple[CardCell, ...]:
    changed_stats, base_stats = mustered.changed_stats, mustered.profile.stats
    return tuple(
        CardCell(
            name,
            format_stat(value),
            format_stat(base_stats.get(name)) if name in changed_stats else "",
        )
        for name, value in mustered.stats.items()
    )


def split_stat_lines(
    cells: Sequence[CardCell], dismounted: Sequence[CardCell] = ()
) -> tuple[StatLine, ...]:
    """Split the stats `cells` into as few lines of about equal length as fit a card's width.

    `dismounted` has a rider's stats on foot, which are split at the same indexes.
    """
    if not cells:
        return ()
    # Values use a larger font than their names.
    column_width = max(
        max(3, len(cell.name), 1.5 * len(cell.value)) for cell in (*cells, *dismounted)
    )
    line_count = ceil(len(cells) / max(2, STAT_LINE_LENGTH // column_width))
    cells_per_line = ceil(len(cells) / line_count)
    return tuple(
        StatLine(
            tuple(cells[start : start + cells_per_line]),
            tuple(dismounted[start : start + cells_per_line]),
        )
        for start in range(0, len(cells), cells_per_line)
    )


def build_hp_boxes(mustered: Mustered) -> tuple[bool, ...]:
    """Return a flag for each hit point tick box on the card: True if the mount adds that point.

    The mount's points come first, because they are lost first. Return () if the HP stat is not an
    integer or exceeds `MAX_HP_BOXES`.
    """
    total_hp = mustered.stats.get(HP_STAT)
    rider_hp = (mustered.dismounted or mustered).stats.get(HP_STAT)
    if not isinstance(total_hp, int) or total_hp > MAX_HP_BOXES:
        return ()
    bonus_hp = total_hp - rider_hp if isinstance(rider_hp, int) else 0
    return tuple(box < bonus_hp for box in range(total_hp))


def count_ap_boxes(mustered: Mustered) -> int:
    stamina = mustered.stats.get(game_constants.STAMINA)
    return stamina if isinstance(stamina, int) and stamina <= MAX_AP_BOXES else 0


def count_mana_boxes(mustered: Mustered) -> int:
    """Return the number of Mana tick boxes on the card of `mustered`: `MANA_BOX_COUNT` or 0.

    A Mage has them. Any other model has them only if it has spells, and either one costs Mana or
    the text of a spell, ability or item of the model mentions Mana.
    """
    texts = [castable.spell.reminder for castable in mustered.spells]
    texts += [
        level.reminder for ability_ref in mustered.abilities for level in ability_ref.granted_levels
    ]
    texts += [inventory_item.item.effect for inventory_item in mustered.items]
    has_mana_cost = any(castable.spell.mana for castable in mustered.spells)
    uses_mana = has_mana_cost or "Mana" in " ".join(texts)
    if mustered.has_ability(game_constants.MAGE) or (mustered.spells and uses_mana):
        return MANA_BOX_COUNT
    return 0


def make_term(reminder: Reminder) -> CardTerm:
    return CardTerm(reminder.label, reminder.lines, reminder.source, reminder.timing)


def build_ability_term(ability_ref: AbilityRef) -> CardTerm:
    return make_term(build_ability_reminder(ability_ref))


def collect_reminders(
    mustered_models: Iterable[Mustered], extra_abilities: Iterable[AbilityRef] = ()
) -> tuple[CardTerm, ...]:
    return tuple(map(make_term, list_reminders(mustered_models, extra_abilities)))


def build_item_rows(mustered: Mustered) -> tuple[CardRow, ...]:
    dismounted_items = (
        {(entry.item, entry.source): entry for entry in mustered.dismounted.items}
        if mustered.dismounted
        else {}
    )
    rows = []
    for inventory_item in mustered.items:
        mounted_note = _describe_mounted_use(
            inventory_item, dismounted_items.get((inventory_item.item, inventory_item.source))
        )
        rows.append(
            _build_item_row(
                inventory_item,
                _evaluate_base_values(inventory_item.item, mustered, inventory_item.qty),
                mounted_note if mustered.dismounted else "",
            )
        )
    return tuple(rows)


def build_unassigned_item_row(item: Item) -> CardRow:
    """Return the card table row of an `item` that no model carries, such as a pool upgrade's.

    Values that depend on the bearer's stats are shown as formulas.
    """
    return _build_item_row(InventoryItem(item, 1, item.pw, item.rch, item.stk, item.wgt or 0), item)


def _build_item_row(
    inventory_item: InventoryItem, base_source: AttackSource, value_notes: str = ""
) -> CardRow:
    item = inventory_item.item
    weight = CardCell(
        "WGT", format_stat(None if item.wgt is None else inventory_item.wgt), column="weight"
    )
    if item.wgt is not None and inventory_item.wgt != item.wgt:
        weight = replace(weight, base_value=str(item.wgt))
    is_obvious = item.category == "weapon" or item.category in item.name.lower()
    category = "" if is_obvious else item.category
    kind = ", ".join(filter(None, (category, item.type)))
    row = CardRow(
        f"{item.name} ×{inventory_item.qty}" if inventory_item.qty > 1 else item.name,
        (*_compare_attack_cells(inventory_item, base_source), weight),
        kind[:1].upper() + kind[1:],
        tuple(map(build_ability_term, item.keywords)),
        item.effect,
        value_notes,
        inventory_item.source,
    )
    return _move_long_values_to_notes(row)


def _build_spell_rows(mustered: Mustered, include_reminders: bool = True) -> tuple[CardRow, ...]:
    dismounted_spells = {
        castable.spell: castable for castable in (mustered.dismounted or mustered).spells
    }
    return tuple(
        _build_spell_row(
            castable.spell,
            _compare_attack_cells(castable, _evaluate_base_values(castable.spell, mustered)),
            include_reminders,
            _describe_dismounted_values(castable, dismounted_spells.get(castable.spell, castable)),
        )
        for castable in mustered.spells
    )


def build_unassigned_spell_rows(
    spells: Iterable[Spell], include_reminders: bool = True
) -> tuple[CardRow, ...]:
    """Return a card table row for each of `spells`, for when their caster is not yet known.

    Values that depend on the caster's stats are shown as formulas. `include_reminders` adds each
    spell's rules summary.
    """
    return tuple(
        _build_spell_row(spell, _build_attack_cells(spell), include_reminders) for spell in spells
    )


def _build_spell_row(
    spell: Spell, attack_cells: tuple[CardCell, ...], include_reminders: bool, value_notes: str = ""
) -> CardRow:
    kind = (
        format_name_with_level(spell.element.title(), spell.level),
        spell.type.replace(" | ", ", "),
    )
    if SUMMONING_SPELL_TYPE in spell.type and not spell.summons:
        missing_profile_note = gettext("This edition has no profile for it.")
        value_notes = f"{missing_profile_note} {value_notes}".strip()
    row = CardRow(
        spell.name,
        (*attack_cells, CardCell("Mana", format_stat(spell.mana), column="mana")),
        ", ".join(filter(None, kind)),
        tuple(map(build_ability_term, spell.keywords)),
        spell.reminder if include_reminders else "",
        value_notes,
    )
    return _move_long_values_to_notes(row)


def _evaluate_base_values(
    attack_source: Item | Spell, mustered: Mustered, quantity: int = 1
) -> Item | Spell:
    """Return a copy of `attack_source` with the formulas in `pw`, `rch` and `stk` evaluated.

    They use the stats of `mustered.profile`, without any upgrade or mount, so that a card can mark
    the values that those change. `quantity` is the value of the formula variable QTY.
    """
    stats: Mapping[str, Stat] = {**mustered.profile.stats, "QTY": quantity}
    pw, rch = evaluate_formula(attack_source.pw, stats), evaluate_formula(attack_source.rch, stats)
    return replace(
        attack_source, pw=pw, rch=rch, stk=evaluate_formula(attack_source.stk, stats, minimum=1)
    )


def _compare_attack_cells(
    attack_source: AttackSource, base_source: AttackSource
) -> tuple[CardCell, ...]:
    pairs = zip(_build_attack_cells(attack_source), _build_attack_cells(base_source), strict=True)
    return tuple(
        cell if cell == base_cell else replace(cell, base_value=base_cell.inline_value)
        for cell, base_cell in pairs
    )


def _move_long_values_to_notes(row: CardRow) -> CardRow:
    """Return `row` with "†" in place of each cell value longer than `MAX_CELL_LENGTH`.

    The value, such as "5 Active, 3 Reactive", is prepended to `value_notes` as a footnote. The
    reach column is exempt.
    """
    long_cells = [
        cell for cell in row.cells if cell.column != "reach" and len(cell.value) > MAX_CELL_LENGTH
    ]
    cells = tuple(replace(cell, value="†") if cell in long_cells else cell for cell in row.cells)
    notes = [f"† {cell.name} {cell.value}." for cell in long_cells]
    return replace(row, cells=cells, value_notes=" ".join([*notes, row.value_notes]).strip())


def _build_attack_cells(attack_source: AttackSource) -> tuple[CardCell, ...]:
    # Each range band gets a line of its own.
    reach = CardCell("RCH", format_stat(attack_source.rch).replace(" / ", "\n"), column="reach")
    return (
        CardCell("PW", format_stat(attack_source.pw)),
        reach,
        CardCell("STK", format_stat(attack_source.stk)),
    )


def _describe_mounted_use(inventory_item: InventoryItem, dismounted: InventoryItem | None) -> str:
    if dismounted is None:
        return "Only while mounted."
    restriction = "" if inventory_item.usable else "Not while mounted. "
    return f"{restriction}{_describe_dismounted_values(inventory_item, dismounted)}".strip()


def _describe_dismounted_values(
    mounted: InventoryItem | CastableSpell, dismounted: InventoryItem | CastableSpell
) -> str:
    pairs = zip(_build_attack_cells(mounted), _build_attack_cells(dismounted), strict=True)
    differences = [
        f"{dismounted_cell.name} {dismounted_cell.value}"
        for mounted_cell, dismounted_cell in pairs
        if mounted_cell != dismounted_cell
    ]
    return f"Dismounted: {', '.join(differences)}." if differences else ""


def muster_choice_variants(mustered: Mustered, catalogue: Catalogue) -> dict[str, Mustered]:
    """Return `mustered` recomputed for each option of its pending choice, such as an element.

    The keys are the options' labels, such as "Fire". Each variant has only the spells that the
    option adds, and options that add none are omitted. Return {} if the profile has no choice, the
    player has already made it, or the model has no Spellcraft (a school of spells).
    """
    if not mustered.spellcrafts or mustered.decision is None or mustered.decision.selected_option:
        return {}
    known_spells = {castable.spell for castable in mustered.spells}
    variants_by_label = {}
    for option in mustered.decision.options:
        variant = muster_model(
            _rebuild_loadout(mustered, catalogue).set_choices(option.choices), catalogue
        )
        if gained_spells := tuple(
            castable for castable in variant.spells if castable.spell not in known_spells
        ):
            variants_by_label[option.label] = replace(variant, spells=gained_spells)
    return variants_by_label


def iter_model_spell_rows(
    mustered: Mustered, catalogue: Catalogue, include_reminders: bool
) -> Iterator[CardRow]:
    """Yield a card table row for each spell of `mustered`.

    A spell that the profile lacks without upgrades has `source="Upgrade"`. If the player has yet to
    make a choice, the spells of each option follow, with a heading such as "Spells if Fire".
    """
    selected_option = mustered.decision.selected_option if mustered.decision else None
    unmodified_model = muster_model(
        Loadout(mustered.profile.id, choices=selected_option.choices if selected_option else ()),
        catalogue,
    )
    innate_spells = {castable.spell for castable in unmodified_model.spells}
    for castable, row in zip(
        mustered.spells, _build_spell_rows(mustered, include_reminders), strict=True
    ):
        yield row if castable.spell in innate_spells else replace(row, source="Upgrade")
    for label, variant in muster_choice_variants(mustered, catalogue).items():
        for row in _build_spell_rows(variant, include_reminders):
            yield replace(row, heading=f"Spells if {label}")


def _rebuild_loadout(mustered: Mustered, catalogue: Catalogue) -> Loadout:
    upgrades = tuple(
        (
            applied_upgrade.upgrade.id,
            applied_upgrade.decision.selected_option.choices
            if applied_upgrade.decision and applied_upgrade.decision.selected_option
            else (),
        )
        for applied_upgrade in mustered.upgrades
    )
    base_loadout = Loadout(
        mustered.profile.id,
        mustered.mount.id if mustered.mount else None,
        mustered.leader,
        upgrades=upgrades,
    )
    # Any remaining difference in the stats comes from allies.
    ally_modifiers = tuple(
        (stat, value - base_value)
        for stat, base_value in muster_model(base_loadout, catalogue).stats.items()
        if isinstance(base_value, int)
        and isinstance(value := mustered.stats[stat], int)
        and value != base_value
    )
    return base_loadout.set_ally_modifiers(ally_modifiers)
