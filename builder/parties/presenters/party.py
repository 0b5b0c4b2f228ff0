"""Display data for any party: its rows, its side-by-side comparison and the link to its cards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from builder.lists.formats.code import write_code
from builder.lists.limits import MAX_LINK
from builder.printing.cards.sections import format_stat
from rules import Catalogue, Finding, Model, Mustered, Party, Purchase, Verdict
from rules.game.deployment import list_display_names
from rules.mustering.muster import muster_profile
from rules.mustering.types import Decision, InventoryItem
from rules.party import normalize_party, strip_hidden
from rules.prices import UpgradePrice

MAX_PINS = 3
PREVIEW_PREFIX = "profile:"  # prefixes a profile id, to refer to its card without recruiting it


@dataclass(frozen=True)
class UpgradeLine:
    id: str
    name: str
    paid: int
    printed: int
    decision: Decision | None

    @property
    def choice(self) -> str:
        option = self.decision.selected_option if self.decision else None
        return option.label if option else ""


@dataclass(frozen=True)
class ModelLine:
    key: str
    name: str
    nickname: str
    leader: bool
    mount: str
    choice: str
    base: int
    mount_cost: int
    total: int
    upgrades: tuple[UpgradeLine, ...]
    findings: tuple[Finding, ...]
    model: Model
    card: Mustered | None


@dataclass(frozen=True)
class PartyLines:
    models: tuple[ModelLine, ...]
    pool: tuple[UpgradeLine, ...]
    findings: tuple[Finding, ...]  # those that are not about a single model


def build_party_lines(party: Party, catalogue: Catalogue, verdict: Verdict) -> PartyLines:
    """Return `party` as display rows: its models, its pool and its party-level findings.

    Each model's row has its prices, card and findings from `verdict`. A roster's upgrades are all
    shown in the pool.
    """
    validated_party, costs = normalize_party(party), verdict.points
    models = []
    for index, (model, cost, card) in enumerate(
        zip(validated_party.models, costs.lines, verdict.models, strict=True)
    ):
        selected_option = card.decision.selected_option if card and card.decision else None
        line = ModelLine(
            key=party.models[index].key,
            name=catalogue.get_profile_name(model.profile),
            nickname=model.nickname,
            leader=model.leader and catalogue.edition.leader,
            mount=catalogue.get_profile_name(model.mount) if model.mount else "",
            choice=selected_option.label if selected_option else "",
            base=cost.base,
            mount_cost=cost.mount,
            total=cost.total,
            upgrades=_build_upgrade_lines(model.upgrades, cost.upgrades, card, catalogue),
            findings=tuple(finding for finding in verdict.findings if finding.model == index),
            model=party.models[index],
            card=card,
        )
        models.append(line)
    pool = _build_upgrade_lines(validated_party.pool, costs.pool, None, catalogue)
    return PartyLines(
        tuple(models), pool, tuple(finding for finding in verdict.findings if finding.model is None)
    )


def _build_upgrade_lines(
    purchases: tuple[Purchase, ...],
    prices: tuple[UpgradePrice, ...],
    card: Mustered | None,
    catalogue: Catalogue,
) -> tuple[UpgradeLine, ...]:
    decisions = (
        {applied_upgrade.upgrade.id: applied_upgrade.decision for applied_upgrade in card.upgrades}
        if card
        else {}
    )
    return tuple(
        UpgradeLine(
            purchase.upgrade,
            catalogue.get_upgrade_name(purchase.upgrade),
            price.paid,
            price.printed,
            decisions.get(purchase.upgrade),
        )
        for purchase, price in zip(purchases, prices, strict=True)
    )


class ComparisonColumn(NamedTuple):
    pin: str  # a model's key, or PREVIEW_PREFIX and a profile id
    name: str
    cost: int
    card: Mustered


class ComparisonCell(NamedTuple):
    value: str
    is_highest: bool


def list_model_columns(
    party: Party, verdict: Verdict, catalogue: Catalogue
) -> list[ComparisonColumn]:
    """Return a comparison table column for each model of `party`, with unique display names.

    A model that has no card in `verdict`, because its profile is unknown, is omitted.
    """
    lines = build_party_lines(party, catalogue, verdict).models
    return [
        ComparisonColumn(line.key, name, line.total, line.card)
        for line, name in zip(lines, list_display_names(party, catalogue), strict=True)
        if line.card
    ]


def find_pinned_column(
    pin: str, model_columns: Sequence[ComparisonColumn], catalogue: Catalogue
) -> ComparisonColumn | None:
    """Return the column of the model comparison table that the identifier `pin` names, or None.

    If `pin` is a model's key, the column comes from `model_columns`. If it is `PREVIEW_PREFIX`
    followed by a profile id, a column is built for that profile without upgrades.
    """
    for column in model_columns:
        if column.pin == pin:
            return column
    if pin.startswith(PREVIEW_PREFIX) and (
        profile := catalogue.profiles.get(pin.removeprefix(PREVIEW_PREFIX))
    ):
        is_in_party = any(column.card.profile.id == profile.id for column in model_columns)
        name = f"{profile.name} (as printed)" if is_in_party else profile.name
        return ComparisonColumn(pin, name, profile.cost or 0, muster_profile(profile.id, catalogue))
    return None


def build_stat_row(stat: str, columns: Sequence[ComparisonColumn]) -> list[ComparisonCell]:
    """Return the comparison table's row for `stat`, with a cell for each of `columns`.

    The cells with the highest number are flagged, unless all the numbers are equal.
    """
    values = [column.card.stats.get(stat) for column in columns]
    numbers = {value for value in values if isinstance(value, int)}
    max_value = max(numbers) if len(numbers) > 1 else None
    return [
        ComparisonCell(format_stat(value), max_value is not None and value == max_value)
        for value in values
    ]


def build_list_rows(columns: Sequence[ComparisonColumn]) -> list[tuple[str, list[list[str]]]]:
    """Return the comparison table's rows for upgrades, items, abilities and other lists on a card.

    A row is (heading, a list of display names for each of `columns`). It is omitted if all of those
    lists are empty.
    """
    rows = [
        (title, [get_labels(column.card) for column in columns])
        for title, get_labels in _LABEL_GETTERS_BY_HEADING.items()
    ]
    return [(title, cells) for title, cells in rows if any(cells)]


def _format_item(inventory_item: InventoryItem) -> str:
    values = {"PW": inventory_item.pw, "RCH": inventory_item.rch, "STK": inventory_item.stk}
    details = [f"{name}\N{NO-BREAK SPACE}{value}" for name, value in values.items() if value]
    details += [] if inventory_item.usable else ["not while mounted"]
    return (
        f"{inventory_item.item.name} ({', '.join(details)})"
        if details
        else inventory_item.item.name
    )


_LABEL_GETTERS_BY_HEADING: dict[str, Callable[[Mustered], list[str]]] = {
    "Mount": lambda card: [card.mount.name] if card.mount else [],
    "Upgrades": lambda card: [applied_upgrade.upgrade.name for applied_upgrade in card.upgrades],
    "Items": lambda card: [_format_item(inventory_item) for inventory_item in card.items],
    "Abilities": lambda card: [ability_ref.label for ability_ref in card.abilities],
    "Spellcrafts": lambda card: [spellcraft_ref.label for spellcraft_ref in card.spellcrafts],
    "Stratagems": lambda card: [stratagem.name for stratagem in card.stratagems],
    "Special": lambda card: list(card.profile.special),
}


def get_cards_path(party: Party) -> str:
    """Return "/l/<code>/cards/" for `party`, or "" if that exceeds `MAX_LINK` characters.

    Appending a model's 1-based number gives the URL of its card, so a page need not embed the
    cards.
    """
    path = f"/l/{write_minimal_code(party)}/cards/"
    return path if len(path) <= MAX_LINK else ""


def write_minimal_code(party: Party, *, nicknames: bool = False) -> str:
    """Encode `party` as a code for a URL, keeping only the data that determines its cards.

    Its name, player, notes, `quests`, questions, hidden data and extension data (`x-` keys) are
    omitted, as are the models' nicknames unless `nicknames` is true.
    """
    party = strip_hidden(party)
    models = tuple(
        Model(
            model.profile,
            model.mount,
            leader=model.leader,
            nickname=model.nickname if nicknames else "",
            choices=model.choices,
            upgrades=_strip_purchases(model.upgrades),
        )
        for model in party.models
    )
    minimal_party = Party(
        edition=party.edition,
        size=party.size,
        faction=party.faction,
        play=party.play,
        kind=party.kind,
        models=models,
        pool=_strip_purchases(party.pool),
    )
    return write_code(minimal_party)


def _strip_purchases(purchases: tuple[Purchase, ...]) -> tuple[Purchase, ...]:
    return tuple(Purchase(purchase.upgrade, choices=purchase.choices) for purchase in purchases)
