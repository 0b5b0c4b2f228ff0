"""Distribute a card's sections over its sides. Every height is measured, so nothing overflows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, groupby, product
from typing import NamedTuple

from django.utils.translation import gettext

from builder.catalogue.reminders import group_by_timing
from builder.printing.cards.body import (
    WRITING_LINE_HEIGHT,
    CardSection,
    SectionBlocks,
    build_writing_line,
    typeset_section,
)
from builder.printing.cards.content import CardContent, CardRow, CardTerm, TermGroup
from builder.printing.cards.frame import (
    CardFormat,
    SideFrame,
    build_back_frame,
    build_front_frame,
    lay_out_tick_boxes,
)
from builder.printing.cards.shapes import Block, CardSide, stack_blocks

# The body sizes to try, largest first, as multiples of the card size's minimum.
FRONT_SCALES = (1.12, 1.06, 1)
BACK_SCALES = (1.28, 1.2, 1.13, 1.06, 1)
PROSE_SCALES = (1.45, *BACK_SCALES)  # For a front without stats.
# A front's text is made smaller, or moves to the back, until the picture gains this fraction of
# the card's height over a band.
PREFERRED_PICTURE_GAIN = 0.2
# The line spacing of a crowded side may shrink to this fraction.
MIN_LINE_SPACING = 0.92
STRIPS_PER_SLOT = 3
MIN_SPLIT_HEIGHT = 20

CardPage = tuple[CardSide, ...]  # One side, or several small ones from the top down.


class Arrangement(NamedTuple):
    front: list[CardSection]
    back: list[CardSection]

    @property
    def has_inline_rules(self) -> bool:
        return any(section.variant == "inline" for section in (*self.front, *self.back))


def lay_out_card(card: CardContent, card_format: CardFormat) -> list[CardSide]:
    """Return the sides of `card`, alternately front and back: two, unless its text needs more."""
    frames = (build_front_frame(card, card_format), _build_back(card, card_format))
    if any(frame.body_capacity < 0 for frame in frames):
        card = _move_header_to_body(card)
    if sides := _fit_two_sides(card, card_format):
        return sides
    sides = _flow_card(card, card_format)
    if len(sides) > 2 and card.spells:
        return min(_lay_out_with_spell_card(card, card_format), sides, key=len)
    return sides


def lay_out_small_cards(
    cards: Iterable[CardContent], card_format: CardFormat
) -> list[tuple[CardPage, CardPage]]:
    """Pack `cards` by first fit into slots, each the area of a full card.

    Return the fronts and the backs of each slot. A card is packed `card.copies` times. The cards of
    a slot grow to fill it.
    """
    slots: list[list[tuple[CardContent, int]]] = []
    for card in cards:
        strip_count = count_strips(card, card_format) or STRIPS_PER_SLOT
        for _ in range(card.copies):
            for slot in slots:
                if sum(count for _, count in slot) + strip_count <= STRIPS_PER_SLOT:
                    break
            else:
                slots.append(slot := [])
            slot.append((replace(card, copies=1), strip_count))
    pages = []
    for slot in slots:
        strip_height = card_format.height / sum(count for _, count in slot)
        side_pairs = [
            lay_out_card(
                replace(card, is_small=len(slot) > 1),
                replace(card_format, height=strip_height * count),
            )
            for card, count in slot
        ]
        fronts, backs = zip(*side_pairs, strict=True)
        pages.append((fronts, backs))
    return pages


def count_strips(card: CardContent, card_format: CardFormat) -> int | None:
    """Return how many thirds of a full card a small `card` needs: 1 or 2, or else None."""
    if not card.is_small:
        return None
    for strip_count in range(1, STRIPS_PER_SLOT):
        height = card_format.height * strip_count / STRIPS_PER_SLOT
        if _fit_two_sides(replace(card, copies=1), replace(card_format, height=height)):
            return strip_count
    return None


def _move_header_to_body(card: CardContent) -> CardContent:
    """Return `card` with its subtitle, details and stats as text, which can continue on any side.

    A pack can make them taller than a side.
    """
    mounted_cells = [cell for line in card.stats for cell in line.cells]
    dismounted_cells = [cell for line in card.stats for cell in line.dismounted]
    texts = [("", card.subtitle), ("", card.details)]
    for label, cells in (("", mounted_cells), (card.dismounted_caption, dismounted_cells)):
        texts.append((label, " · ".join(f"{cell.name} {cell.marked_value}" for cell in cells)))
    terms = tuple(CardTerm(label, (("", text),)) for label, text in texts if text)
    return replace(
        card,
        role="",
        facts=(),
        stats=(),
        abilities=tuple(group for group in card.abilities if group.kind != "classes"),
        texts=(TermGroup("", terms), *card.texts) if terms else card.texts,
    )


def _fit_two_sides(card: CardContent, card_format: CardFormat) -> list[CardSide]:
    """Return a front and a back on which no section is split, or [] if there are none."""
    front_frame, back_frame = build_front_frame(card, card_format), _build_back(card, card_format)
    copy_boxes = stack_blocks(_lay_out_copy_boxes(card, card_format))
    front_scales = FRONT_SCALES if card.stats else PROSE_SCALES
    front_capacity = front_frame.body_capacity - copy_boxes.height
    capacities = (front_capacity, back_frame.body_capacity)
    arrangements = list(_iter_arrangements(card))
    for picture_gain in (PREFERRED_PICTURE_GAIN * card_format.height, 0):
        capacities_with_gain = (front_capacity - picture_gain, back_frame.body_capacity)
        if arrangement := _find_arrangement(arrangements, capacities_with_gain, card_format):
            front_capacity -= picture_gain
            break
    else:
        arrangement = _find_crowded_arrangement(arrangements, capacities, card_format)
    if arrangement is None:
        return []
    front = _fit_sections(arrangement.front, front_capacity, card_format, front_scales)
    back = _fit_sections(arrangement.back, back_frame.body_capacity, card_format, BACK_SCALES)
    if card.is_blank:
        line = build_writing_line("", card_format.text_width, card_format.body_size)
        back = stack_blocks([line] * int(back_frame.body_capacity / WRITING_LINE_HEIGHT - 1))
    return [front_frame.build_side(stack_blocks([front, copy_boxes])), back_frame.build_side(back)]


def _measure_sections(
    sections: Iterable[CardSection], card_format: CardFormat, scale: float = 1
) -> float:
    width, size = card_format.text_width, scale * card_format.body_size
    return sum(typeset_section(section, width, size).height for section in sections)


def _fit_sections(
    sections: Sequence[CardSection],
    capacity: float,
    card_format: CardFormat,
    scales: Sequence[float],
) -> Block:
    """Return `sections` at the first of `scales` that fits `capacity`, or else compressed."""
    fitting_scales = (s for s in scales if _measure_sections(sections, card_format, s) <= capacity)
    size = next(fitting_scales, 1) * card_format.body_size
    typeset_sections = (
        typeset_section(section, card_format.text_width, size) for section in sections
    )
    body = stack_blocks(
        block for heading, entries in typeset_sections for block in (heading, *entries)
    )
    return body.compress(capacity / body.height) if body.height > capacity else body


def _find_arrangement(
    arrangements: Iterable[Arrangement], capacities: tuple[float, float], card_format: CardFormat
) -> Arrangement | None:
    """Return the first of `arrangements` whose front and back fit `capacities` as they are."""
    for arrangement in arrangements:
        sides = zip(arrangement, capacities, strict=True)
        if all(_measure_sections(side, card_format) <= capacity for side, capacity in sides):
            return arrangement
    return None


def _find_crowded_arrangement(
    arrangements: Sequence[Arrangement], capacities: tuple[float, float], card_format: CardFormat
) -> Arrangement | None:
    """Return a variant of one of `arrangements` that fits `capacities` at `MIN_LINE_SPACING`.

    It has as few sections as possible run together, and then as few as possible moved to the front.
    """
    front_capacity, back_capacity = (capacity / MIN_LINE_SPACING for capacity in capacities)
    inline_counts = range(max(len(back) for _, back in arrangements) + 1)
    for inline_count, (front, back) in product(inline_counts, arrangements):
        sections = _run_rules_together(back, card_format, inline_count)
        heights = [_measure_sections([section], card_format) for section in sections]
        free_height = front_capacity - _measure_sections(front, card_format)
        excess_height = sum(heights) - back_capacity
        if free_height < max(0, excess_height):
            continue
        for indexes in _iter_movable_indexes(sections):
            if excess_height <= sum(heights[index] for index in indexes) <= free_height:
                return Arrangement(
                    front + [sections[index] for index in sorted(indexes)],
                    [section for index, section in enumerate(sections) if index not in indexes],
                )
    return None


def _iter_movable_indexes(sections: Sequence[CardSection]) -> Iterator[tuple[int, ...]]:
    """Yield each set of indexes of `sections`, except spell tables: small and late sets first."""
    indexes = [
        index
        for index, section in enumerate(sections)
        if not isinstance(section.entries[0], CardRow)
    ]
    for count in range(len(indexes) + 1):
        yield from combinations(reversed(indexes), count)


def _run_rules_together(
    sections: Sequence[CardSection], card_format: CardFormat, count: int | None = None
) -> list[CardSection]:
    """Return `sections` with the `count` that save the most height, or all, set inline."""

    def measure_gain(section: CardSection) -> float:
        inline_height = _measure_sections([section._replace(variant="inline")], card_format)
        return _measure_sections([section], card_format) - inline_height

    selected = sorted(sections, key=measure_gain, reverse=True)[:count] if count != 0 else []
    return [
        section._replace(variant="inline") if section in selected else section
        for section in sections
    ]


def _iter_arrangements(card: CardContent) -> Iterator[Arrangement]:
    """Yield the ways to share the sections of `card` between two sides, the preferred one first."""
    items = [CardSection(card.items_heading, card.items)] if card.items else []
    names, rules = _list_name_sections(card), _list_rules(card)
    spells, upgrades = _list_spell_sections(card), _list_upgrades(card)
    prose = [
        CardSection(group.heading, group.terms) if group.terms else CardSection("", (group,))
        for group in card.texts
        if not group.kind
    ]
    chips = [CardSection("", upgrades, "chips")] if upgrades else []
    yield Arrangement(prose + items + spells + names + chips, rules)
    if upgrades:
        upgrade_names = " · ".join(term.label for term in upgrades)
        chips = [CardSection("", (CardTerm(upgrade_names, source="Upgrade"),), "chips")]
        rules = [*rules, CardSection(gettext("Upgrades"), upgrades)]
        yield Arrangement(prose + items + spells + names + chips, rules)
    brief_spells, effects = _separate_spell_effects(card)
    if effects:
        yield Arrangement(prose + items + brief_spells + names + chips, effects + rules)
    if spells:
        yield Arrangement(prose + items + names + chips, spells + rules)


def _list_spell_sections(card: CardContent) -> list[CardSection]:
    return [
        CardSection(heading or gettext("Spells"), tuple(rows))
        for heading, rows in groupby(card.spells, lambda row: row.heading)
    ]


def _separate_spell_effects(card: CardContent) -> tuple[list[CardSection], list[CardSection]]:
    """Return the spell tables without the spells' texts, and a section of those texts, if any."""
    brief_card = replace(card, spells=tuple(replace(row, text="") for row in card.spells))
    effects = tuple(CardTerm(row.name, (("", row.text),)) for row in card.spells if row.text)
    effect_sections = [CardSection(gettext("Spell effects"), effects)] if effects else []
    return _list_spell_sections(brief_card), effect_sections


def _list_name_sections(card: CardContent) -> list[CardSection]:
    names = tuple(term for g in card.abilities if g.kind == "abilities" for term in g.terms)
    labelled_groups = tuple(group for group in card.abilities if not group.kind)
    groups = (TermGroup("", names), *labelled_groups) if names else labelled_groups
    return [CardSection(gettext("Abilities"), groups)] if groups else []


def _list_upgrades(card: CardContent) -> tuple[CardTerm, ...]:
    groups = (group for group in card.texts if group.kind == "upgrades")
    return tuple(replace(term, source="Upgrade") for group in groups for term in group.terms)


def _list_rules(card: CardContent) -> list[CardSection]:
    """Return the sections of the back: special rules and reminders by timing, then Stratagems."""
    special_terms = [term for g in card.texts if g.kind == "special" for term in g.terms]
    timed_sections = [
        CardSection(group.heading, group.entries)
        for group in group_by_timing([*special_terms, *card.reminders])
    ]
    return timed_sections + [
        CardSection(group.heading, group.terms) if group.terms else CardSection("", (group,))
        for group in card.texts
        if group.kind == "back"
    ]


def _lay_out_copy_boxes(card: CardContent, card_format: CardFormat) -> list[Block]:
    """Return the lines of tick boxes of the models that share `card`, or [] for one model."""
    rows = [row for row in card.box_rows if card.copies > 1 and row[2]]
    lines, line_rows = [], rows[:1]
    for row in rows[1:]:
        line, _ = lay_out_tick_boxes(line_rows, card_format)
        if lay_out_tick_boxes([*line_rows, row], card_format)[0].height > line.height:
            lines.append(line)
            line_rows = []
        line_rows.append(row)
    return [*lines, lay_out_tick_boxes(line_rows, card_format)[0]] if rows else []


def _build_back(card: CardContent, card_format: CardFormat) -> SideFrame:
    if card.is_blank:
        return build_back_frame(card, card_format, "", [card.edition])
    mark_legend = gettext("◆ Changed, and counted in") if card.has_change_mark else ""
    small_print = " · ".join(filter(None, (card.details, mark_legend, card.edition)))
    label = gettext("Rules") if card.stats else card.type_label
    return build_back_frame(card, card_format, label, [small_print])


def _flow_card(card: CardContent, card_format: CardFormat) -> list[CardSide]:
    """Return the sides of `card` with its sections in order, continuing from side to side."""
    frames = [
        build_front_frame(card, card_format),
        _build_back(card, card_format),
        build_back_frame(card, card_format, gettext("Continued"), [card.edition]),
    ]
    arrangements = list(_iter_arrangements(card))
    # The last arrangement has the least on the front, and the first has the least in all.
    front, back = arrangements[0]
    candidates = (arrangements[-1], (front, back), (front, _run_rules_together(back, card_format)))
    copy_boxes = _lay_out_copy_boxes(card, card_format)
    layouts = (_flow_sections(front + back, frames, copy_boxes) for front, back in candidates)
    return min(layouts, key=len)


def _lay_out_with_spell_card(card: CardContent, card_format: CardFormat) -> list[CardSide]:
    """Return the sides of `card` without its spells, then those of a card for the spells.

    The reminders of keywords that only spells use are on the spell card, unless they crowd it.
    """
    keywords = {term.label for row in card.spells for term in row.keywords}
    keywords -= {term.label for row in card.items for term in row.keywords}
    keywords -= {term.label for group in card.abilities for term in group.terms}
    spell_reminders = tuple(term for term in card.reminders if term.label in keywords)
    model_reminders = tuple(term for term in card.reminders if term.label not in keywords)
    model_sides = lay_out_card(replace(card, spells=(), reminders=model_reminders), card_format)
    spells = _list_spell_sections(card)
    rules = _list_rules(replace(card, texts=(), reminders=spell_reminders))
    frame = build_back_frame(card, card_format, gettext("Spell card"), [card.edition])
    arrangement = _arrange_spell_card(card, rules, frame)
    if rules and (arrangement is None or arrangement.has_inline_rules):
        sides_with_keywords = _fit_two_sides(replace(card, spells=()), card_format)
        if sides_with_keywords and (spells_only := _arrange_spell_card(card, [], frame)):
            model_sides, arrangement = sides_with_keywords, spells_only
    if arrangement is None:
        return model_sides + _flow_sections(spells + rules, [frame])
    front = _fit_sections(arrangement.front, frame.body_capacity, card_format, FRONT_SCALES)
    back = _fit_sections(arrangement.back, frame.body_capacity, card_format, BACK_SCALES)
    return [*model_sides, frame.build_side(front), frame.build_side(back)]


def _arrange_spell_card(
    card: CardContent, rules: list[CardSection], frame: SideFrame
) -> Arrangement | None:
    brief_spells, effects = _separate_spell_effects(card)
    arrangements = [Arrangement(brief_spells, effects + rules)]
    if rules:  # Without them, this arrangement would leave the back empty.
        arrangements.insert(0, Arrangement(_list_spell_sections(card), rules))
    capacities, card_format = (frame.body_capacity, frame.body_capacity), frame.card_format
    arrangement = _find_arrangement(arrangements, capacities, card_format)
    return arrangement or _find_crowded_arrangement(arrangements, capacities, card_format)


def _flow_sections(
    sections: Sequence[CardSection],
    frames: Sequence[SideFrame],
    leading_blocks: Iterable[Block] = (),
) -> list[CardSide]:
    """Return an even number of sides with `sections` in order, at the minimum body size.

    The last of `frames` is used for all further sides. A section starts on a new side if that
    keeps it whole and adds no card. One that continues repeats its heading.
    """
    card_format = frames[0].card_format
    typeset_sections = [SectionBlocks(Block(), tuple(leading_blocks))] + [
        typeset_section(section, card_format.text_width, card_format.body_size)
        for section in sections
    ]
    capacities = [frame.body_capacity for frame in frames]
    bodies = min(
        (_paginate(typeset_sections, capacities, keeps_whole) for keeps_whole in (True, False)),
        key=len,
    )
    return [
        frames[min(index, len(frames) - 1)].build_side(stack_blocks(blocks))
        for index, blocks in enumerate(bodies)
    ]


def _paginate(
    sections: Iterable[SectionBlocks], capacities: Sequence[float], keeps_sections_whole: bool
) -> list[list[Block]]:
    """Return the blocks of each side. Only an entry that is taller than a side is split."""
    sides: list[list[Block]] = [[]]
    free_height = capacities[0]
    for section in sections:
        entries, needs_heading = list(section.entries), True
        needs_new_side = keeps_sections_whole and free_height < section.height <= capacities[-1]
        while entries:
            if needs_new_side:
                free_height = capacities[min(len(sides), len(capacities) - 1)]
                sides.append([])
                needs_heading, needs_new_side = True, False
            heading = section.heading if needs_heading else Block()
            entry, available_height = entries[0], free_height - heading.height
            is_oversized = section.heading.height + entry.height > capacities[-1]
            is_empty_extra_side = len(sides) >= len(capacities) and not sides[-1]
            if entry.height <= available_height:
                entries.pop(0)
            elif is_empty_extra_side or (is_oversized and available_height >= MIN_SPLIT_HEIGHT):
                entry, remainder = entry.split(available_height)
                entries[:1] = [remainder] if remainder.shapes else []
            else:
                needs_new_side = True
                continue
            sides[-1] += [heading, entry]
            free_height, needs_heading = available_height - entry.height, False
    return sides + [[]] * (len(sides) % 2)
