"""Write a party as text or CSV, and register every export format in `WRITERS`."""

import csv
import io
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from builder.lists.escaping import escape_csv_cell, quote_extra, quote_if_needed, quote_text
from builder.lists.exceptions import ParseError
from builder.lists.formats.code import write_code
from builder.lists.formats.document import reject_open_questions, write_json
from builder.lists.matching import get_choice_names, matches_choice_type
from builder.lists.parsing import parse_list
from rules import Catalogue, Model, Party, Purchase
from rules.checksum import compute_checksum
from rules.mustering.draft import find_choice_effect
from rules.party import ExtensionData
from rules.prices import compute_party_cost, split_upgrade_prices
from rules.records import Profile, Upgrade

_CSV_COLUMNS = ("Model", "Leader", "Nickname", "Mount", "Upgrades", "Cost")


@dataclass(frozen=True)
class EntryFormatter:
    """Formats the models, upgrades and metadata of a party for the text and CSV exports.

    A record is written by name. It is written by id, as in `model="id"`, if `literal` is set, the
    id is not in `catalogue`, or a mount stands alone as a model.
    """

    catalogue: Catalogue
    literal: bool = False

    def format_model(self, model: Model) -> str:
        profile = self.catalogue.profiles.get(model.profile)
        can_use_name = profile and profile.kind != "mount" and not self.literal
        name = profile.name if profile and can_use_name else f"model={quote_text(model.profile)}"
        return name + self._format_details(profile, model.choices, model.extra)

    def format_mount(self, mount: str) -> str:
        return self._format_name("mount", mount, self.catalogue.profiles)

    def format_upgrade(self, purchase: Purchase) -> str:
        upgrade = self.catalogue.upgrades.get(purchase.upgrade)
        name = self._format_name("upgrade", purchase.upgrade, self.catalogue.upgrades)
        return name + self._format_details(upgrade, purchase.choices, purchase.extra)

    def format_nickname(self, nickname: str) -> str:
        is_simple = nickname.replace(" ", "").isalnum() and not self.literal
        return quote_text(nickname) if is_simple else f"nickname={quote_text(nickname)}"

    def format_metadata(self, party: Party) -> dict[str, str]:
        """Return {label: formatted value} for the header fields of `party` that are not empty.

        The labels are Name, Player, Faction, Format (the format of play, kind and Game Size),
        Edition and Extra (the party's Quests and `x-` keys, as JSON).
        """
        faction = self.catalogue.factions.get(party.faction or "")
        faction_label = (
            faction.name
            if faction and not self.literal
            else f"id={quote_text(party.faction or '')}"
        )
        unit = "" if self.literal else f" {self.catalogue.edition.points_name}"
        extra = (("quests", party.quests), *party.extra) if party.quests else party.extra
        metadata = {
            "Name": party.name and self.format_value(party.name),
            "Player": party.player and self.format_value(party.player),
            "Faction": "" if party.faction is None else faction_label,
            "Format": f"{party.play.title()} {party.kind}, {party.size}{unit}",
            "Edition": quote_if_needed(party.edition),
            "Extra": quote_extra(extra) if extra else "",
        }
        return {label: value for label, value in metadata.items() if value}

    def format_value(self, text: str) -> str:
        return quote_text(text) if self.literal else quote_if_needed(text)

    def _format_name(self, key: str, id_: str, records: Mapping[str, Profile | Upgrade]) -> str:
        return (
            records[id_].name if id_ in records and not self.literal else f"{key}={quote_text(id_)}"
        )

    def _format_details(
        self, record: Profile | Upgrade | None, choices: tuple[str, ...], extra: ExtensionData
    ) -> str:
        choice_effect = find_choice_effect(record.effects) if record and not self.literal else None
        names = get_choice_names(self.catalogue)
        labels = [
            names[choice]
            if matches_choice_type(choice, choice_effect, self.catalogue) and choice in names
            else f"choice={quote_text(choice)}"
            for choice in choices
        ]
        choices_suffix = f" ({' to '.join(labels)})" if labels else ""
        return choices_suffix + (f" extra={quote_extra(extra)}" if extra else "")


def _write_losslessly(
    write: Callable[[Party, EntryFormatter], str], party: Party, catalogue: Catalogue
) -> str:
    """Return the output of `write` with names if it parses back to `party`, otherwise with ids.

    A homebrew name or a nickname can be any text, so names do not always round-trip.
    """
    text = write(party, EntryFormatter(catalogue))
    with suppress(ParseError):
        if parse_list(text, lambda _: catalogue).party == party:
            return text
    return write(party, EntryFormatter(catalogue, literal=True))


def write_text(party: Party, catalogue: Catalogue) -> str:
    """Return `party` as plain text for a chat or a tournament site.

    Raise `SerializationError` if it has open questions.
    """
    reject_open_questions(party)
    return _write_losslessly(_format_text, party, catalogue)


def _format_text(party: Party, formatter: EntryFormatter) -> str:
    breakdown = compute_party_cost(party, formatter.catalogue)
    model_upgrade_prices, pool_prices = split_upgrade_prices(party, breakdown)
    models = []
    for model, line, prices in zip(
        party.models, breakdown.lines, model_upgrade_prices, strict=True
    ):
        parts = [
            formatter.format_model(model),
            model.nickname and formatter.format_nickname(model.nickname),
            "" if model.mount is None else f"on {formatter.format_mount(model.mount)}",
            "(Leader)" if model.leader else "",
        ]
        models.append(f"- {' '.join(filter(None, parts))} [{line.base + line.mount}]")
        for purchase, cost in zip(model.upgrades, prices, strict=True):
            models.append(f"  + {formatter.format_upgrade(purchase)} [{cost.paid}]")
    pool = [
        f"- {formatter.format_upgrade(purchase)} [{cost.paid}]"
        for purchase, cost in zip(party.pool, pool_prices, strict=True)
    ]
    unit = "" if formatter.literal else f" {formatter.catalogue.edition.points_name}"
    blocks = [
        [f"{label}: {value}" for label, value in formatter.format_metadata(party).items()],
        models,
        pool and ["Pool:", *pool],
        [f"Total: {breakdown.total}{unit}", f"Checksum: {compute_checksum(party)}"],
        [
            f"Notes: {formatter.format_value(line)}"
            for line in party.notes.split("\n")
            if party.notes
        ],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def write_csv(party: Party, catalogue: Catalogue) -> str:
    """Return `party` as CSV: a header, then a row for each model and each pool upgrade.

    The party's metadata, such as its name and faction, is in extra columns of the first data row.
    Raise `SerializationError` if it has open questions.
    """
    reject_open_questions(party)
    return _write_losslessly(_format_csv, party, catalogue)


def _format_csv(party: Party, formatter: EntryFormatter) -> str:
    breakdown = compute_party_cost(party, formatter.catalogue)
    model_upgrade_prices, pool_prices = split_upgrade_prices(party, breakdown)
    rows: list[list[object]] = [
        [
            formatter.format_model(model),
            "yes" if model.leader else "",
            model.nickname and formatter.format_value(model.nickname),
            "" if model.mount is None else formatter.format_mount(model.mount),
            "; ".join(map(formatter.format_upgrade, model.upgrades)),
            line.base + line.mount + sum(purchase.paid for purchase in prices),
        ]
        for model, line, prices in zip(
            party.models, breakdown.lines, model_upgrade_prices, strict=True
        )
    ]
    for purchase, cost in zip(party.pool, pool_prices, strict=True):
        rows.append(["Pool", "", "", "", formatter.format_upgrade(purchase), cost.paid])
    metadata = formatter.format_metadata(party)
    if party.notes:
        metadata["Notes"] = formatter.format_value(party.notes)
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(
        [*_CSV_COLUMNS, *("List name" if label == "Name" else label for label in metadata)]
    )
    if not rows:
        rows.append([""] * len(_CSV_COLUMNS))
    for index, row in enumerate(rows):
        row += metadata.values() if index == 0 else [""] * len(metadata)
        writer.writerow(map(escape_csv_cell, row))
    return output.getvalue()


@dataclass(frozen=True)
class FormatWriter:
    write: Callable[[Party, Catalogue], str]
    suffix: str
    media_type: str


WRITERS = {
    "json": FormatWriter(lambda party, _: write_json(party), "json", "application/json"),
    "text": FormatWriter(write_text, "txt", "text/plain"),
    "csv": FormatWriter(write_csv, "csv", "text/csv"),
    "code": FormatWriter(lambda party, _: write_code(party) + "\n", "txt", "text/plain"),
}
