"""The plain text of a card, from which web pages, PDFs and cache keys are all derived."""

import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from django.utils.translation import gettext

from rules import Catalogue
from rules.records import ReminderTiming


@dataclass(frozen=True)
class CardTerm:
    """A named entry on a card, such as an ability, with its rules text."""

    label: str
    lines: tuple[tuple[str, str], ...] = ()  # Pairs of a level's name (or "") and its text.
    source: str = ""  # The upgrade, mount or choice that granted or changed it.
    timing: ReminderTiming | None = None

    def __str__(self) -> str:
        """Return `label`, prefixed with ◆ if an upgrade, mount or choice granted or changed it.

        Non-breaking spaces keep the ◆, and a suffix such as "II" or "(2)", on the same line as the
        name.
        """
        marked_label = f"◆ {self.label}" if self.source else self.label
        return re.sub(r"(?<=◆) | (?=[IVX]+\b|\(\d+\))", "\N{NO-BREAK SPACE}", marked_label)


@dataclass(frozen=True)
class TermGroup:
    """A heading and the terms that are listed under it."""

    heading: str
    terms: tuple[CardTerm, ...]
    # Where a printed card has the group. By default it is on the front, with its heading.
    kind: Literal["", "classes", "abilities", "upgrades", "special", "back"] = ""


@dataclass(frozen=True)
class CardCell:
    """A named value on a card, such as a stat or one column of an item."""

    name: str
    value: str
    base_value: str = ""  # The unmodified value, if it differs from `value`.
    # Set for the columns that have their own layout.
    column: Literal["", "reach", "weight", "mana", "size"] = ""

    @property
    def inline_value(self) -> str:
        return self.value.replace("\n", " / ")

    @property
    def marked_value(self) -> str:
        return f"◆{self.value}" if self.base_value else self.value

    @property
    def column_text(self) -> str:
        """`marked_value`, abbreviated for a narrow column. `CardRow.column_notes` has the rest."""
        text, _ = self.abbreviate_value()
        return f"◆{text}" if self.base_value else text

    def abbreviate_value(self) -> tuple[str, str]:
        """Return a short form of `value`, and a note with what that omits.

        A reach of "16, AoE Circular S" gives "16″" and "AoE Circular S". Range bands give the
        longest distance, and "Casting Aura" gives "Aura"; the note then has the full value.
        """
        if self.column != "reach" or self.value in ("–", "*", "X"):
            return self.value, ""
        if match := re.fullmatch(r"(\d+)(?:, (.+))?", self.value):
            return f"{match[1]}″", match[2] or ""
        if band_ends := re.findall(r"\d+-(\d+):", self.value):
            return f"{band_ends[-1]}″", f"{self.name} {self.inline_value}"
        if area := re.search("Aura|Spray", self.value):
            return area[0], self.inline_value
        return "†", f"† {self.name} {self.inline_value}"


@dataclass(frozen=True)
class StatLine:
    cells: tuple[CardCell, ...]
    dismounted: tuple[CardCell, ...] = ()


@dataclass(frozen=True)
class CardRow:
    """A table row for an item or a spell."""

    name: str
    cells: tuple[CardCell, ...]
    kind: str = ""
    keywords: tuple[CardTerm, ...] = ()
    text: str = ""
    value_notes: str = ""  # Notes on the cells: a long value, or the effect of being mounted.
    source: str = ""
    # Set for a spell that depends on a pending choice, as in "Spells if Fire".
    heading: str = ""

    @property
    def has_values(self) -> bool:
        """Whether the row is a spell, or an item with a cell besides weight that is not "–".

        "–" means no value. A row for which this is False is printed without its value columns,
        except weight.
        """
        return any(
            cell.value != "–" or cell.column == "mana"
            for cell in self.cells
            if cell.column != "weight"
        )

    @property
    def has_change_mark(self) -> bool:
        return bool(self.source) or any(cell.base_value for cell in self.cells)

    @property
    def column_notes(self) -> list[str]:
        return [note for cell in self.cells if (note := cell.abbreviate_value()[1])]

    @property
    def unmentioned_keywords(self) -> list[CardTerm]:
        """The row's `keywords` whose labels do not occur in its rules text, `text`."""
        return [term for term in self.keywords if term.label not in self.text]


@dataclass(frozen=True, kw_only=True)
class CardContent:
    """The text and values of one card, independent of its layout."""

    name: str
    edition: str
    is_official: bool = False  # If so, only the back names the edition.
    nickname: str = ""
    role: str = ""  # Faction, Character and tier, or what else the card is for.
    type_label: str = ""  # What the card is, if not a recruited model: "Summon", "Scheme".
    back_title: str = ""  # Replaces the name on the back of a secret card.
    notice: str = ""  # A warning about the print itself.
    colour: str = "slate"
    emblem: str = "compass"
    own_emblem: str = ""  # Of the model or the type of card. `emblem` is the faction's.
    photo: str = ""  # The URI of a square image. A data: URI when printing.
    copy_number: int = 0  # The 1-based number among the party's copies of the profile, or 0.
    is_small: bool = False  # A small card may share a slot with other small cards.
    cost: str = ""
    points_name: str = ""
    is_leader: bool = False
    is_summoned: bool = False
    is_blank: bool = False
    copies: int = 1
    facts: tuple[CardCell, ...] = ()
    stats: tuple[StatLine, ...] = ()
    dismounted_caption: str = ""  # The caption of the second stat line.
    hp_boxes: tuple[bool, ...] = ()  # One per HP; True for a mount's bonus HP.
    ap_box_count: int = 0
    mana_box_count: int = 0
    abilities: tuple[TermGroup, ...] = ()
    inventory: str = ""  # Load and capacity: "3/5" by weight, or "4/5 items" by count.
    is_inventory_changed: bool = False
    items: tuple[CardRow, ...] = ()
    # Groups that are printed in full: Special, Stratagems, upgrades.
    texts: tuple[TermGroup, ...] = ()
    spells: tuple[CardRow, ...] = ()
    reminders: tuple[CardTerm, ...] = ()

    @property
    def has_change_mark(self) -> bool:
        """Whether the card shows ◆, which marks what an upgrade, mount or choice changed.

        `stats` is not considered: a changed stat shows its base value instead of ◆.
        """
        terms = [term for group in (*self.abilities, *self.texts) for term in group.terms]
        has_marked_row = any(row.has_change_mark for row in (*self.items, *self.spells))
        has_marked_fact = self.is_inventory_changed or any(fact.base_value for fact in self.facts)
        return has_marked_row or has_marked_fact or any(term.source for term in terms)

    @property
    def title(self) -> str:
        number = f"\N{NO-BREAK SPACE}#{self.copy_number}" if self.copy_number else ""
        return (self.nickname or self.name) + number

    @property
    def subtitle(self) -> str:
        """The line under the name: a model's classes and Size, or else `role`."""
        groups = (group for group in self.abilities if group.kind == "classes")
        classes = [str(term) for group in groups for term in group.terms]
        classes = [name for name in classes if name != self.type_label]
        sizes = [fact.marked_value for fact in self.facts if fact.column == "size"]
        unbroken_sizes = [size.replace(" ", "\N{NO-BREAK SPACE}") for size in sizes]
        return "\N{NO-BREAK SPACE}· ".join(classes + unbroken_sizes) or self.role

    @property
    def details(self) -> str:
        """The role and the facts that `subtitle` omits."""
        role = "" if self.subtitle == self.role else self.role
        facts = [f"{fact.name} {fact.marked_value}" for fact in self.facts if fact.column != "size"]
        return " · ".join(filter(None, (role, *facts)))

    @property
    def items_heading(self) -> str:
        has_only_weapons = all(row.has_values for row in self.items)
        return gettext("Weapons") if has_only_weapons else gettext("Equipment")

    @property
    def load_label(self) -> str:
        if not self.inventory:
            return ""
        return gettext("Inventory %(load)s") % {"load": self.marked_inventory}

    @property
    def marked_inventory(self) -> str:
        return self.inventory.replace("/", "/◆") if self.is_inventory_changed else self.inventory

    @property
    def has_long_name(self) -> bool:
        return max(len(self.name), len(self.nickname)) > 40

    @property
    def legend(self) -> str:
        return format_symbol_legend((*self.items, *self.spells))

    @property
    def box_rows(self) -> list[tuple[str, str, list[str]]]:
        """The rows of tick boxes on which a player tracks the counters HP, AP and Mana.

        Each row is (label, row kind, kind of each box), such as ("AP", "ap", ["ap", "ap"]). A box
        for an HP that a mount adds has the kind "bonus". There is one row for each counter that has
        boxes. If `copies` (the number of models that share the card) exceeds 1, there is instead
        one row of kind "copy" for each model, labelled "1", "2", ..., with the boxes of all
        counters.
        """
        rows = [
            ("HP", "hp", ["bonus" if bonus else "hp" for bonus in self.hp_boxes]),
            ("AP", "ap", ["ap"] * self.ap_box_count),
            ("Mana", "mana", ["mana"] * self.mana_box_count),
        ]
        if self.copies == 1:
            return [row for row in rows if row[2]]
        boxes = [box for _, _, row in rows for box in row]
        return [(str(copy + 1), "copy", boxes) for copy in range(self.copies)]

    @property
    def box_legend(self) -> str:
        boxes_by_note = {
            "Square: HP.": self.hp_boxes,
            "Round: AP.": self.ap_box_count,
            "Diamond: Mana.": self.mana_box_count,
        }
        notes = [note for note, boxes in boxes_by_note.items() if boxes and self.copies > 1]
        return " ".join(notes + ["Dashed: the mount's HP, lost first."] * any(self.hp_boxes))


def format_symbol_legend(rows: Iterable[CardRow]) -> str:
    """Return sentences that explain the symbols `*` and `X` in the cells of `rows`."""
    sentences = dict.fromkeys(
        f"{cell.name} {cell.value}: {_describe_symbol(cell, row)}."
        for row in rows
        for cell in row.cells
        if cell.value in ("*", "X")
    )
    return " ".join(sentences)


def _describe_symbol(cell: CardCell, row: CardRow) -> str:
    """Return the legend text for the symbol (`*` or `X`) that `cell` of `row` has as its value.

    The rules give a special meaning only to `*` in the PW (power) column of an Enchantment spell.
    No other spell has that value. Every other symbol means "no fixed value".
    """
    is_spell = any(cell.column == "mana" for cell in row.cells)
    if is_spell and (cell.name, cell.value) == ("PW", "*"):
        return "the enchanted model's attacks count as Spells"
    return "no fixed value"


def format_edition_label(catalogue: Catalogue) -> str:
    edition = catalogue.edition
    return f"Edition {edition.id}" if edition.official else f"Unofficial edition: {edition.id}"


def make_jpeg_data_uri(jpeg: bytes | memoryview) -> str:
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
