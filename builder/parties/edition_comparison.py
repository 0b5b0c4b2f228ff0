"""Evaluate a party in another edition: its current-edition verdict, and the effects of a move."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from builder.catalogue.cache import get_catalogue, get_current_edition_id
from builder.catalogue.diff import (
    DiffSection,
    EditionDiff,
    FieldChange,
    RecordDiff,
    compare_editions,
)
from builder.catalogue.selectors import list_newer_editions
from builder.lists.constraints import is_for_open_event
from builder.lists.presenters import STATUS_NAMES
from rules import Catalogue, Finding, Party, Verdict, validate

# Record fields whose changes do not affect an existing party.
_IGNORED_DIFF_KEYS = {
    "starters",
    "aliases",
    "guild_hall_code",
    "guild_hall_codes",
    "colour",
    "emblem",
}


@dataclass(frozen=True)
class CurrentEditionVerdict:
    catalogue: Catalogue
    verdict: Verdict
    # False for the sheet of an event that is not over, where the event's edition counts.
    takes_precedence: bool

    @property
    def summary(self) -> str:
        edition, points = self.catalogue.edition, self.verdict.points
        status = STATUS_NAMES[self.verdict.status].lower()
        return (
            f"In {edition.name}, this site’s current edition, it is {points.total} of "
            f"{points.size} {edition.points_name}: {status}."
        )


def validate_without_constraints(party: Party) -> Verdict:
    return validate(party, get_catalogue(party.edition))


def validate_in_current_edition(
    party: Party,
    validate_party: Callable[[Party], Verdict] = validate_without_constraints,
) -> CurrentEditionVerdict | None:
    """Return the verdict that `party` would get in the site's current edition.

    Return None unless that edition is among `list_newer_editions(party.edition)`, the later
    editions that the party could move to. `validate_party` computes the verdict, by default without
    a roster or bans.
    """
    current_id = get_current_edition_id()
    if party.edition == current_id:
        return None
    if current_id not in [edition.id for edition in list_newer_editions(party.edition)]:
        return None
    verdict = validate_party(replace(party, edition=current_id))
    return CurrentEditionVerdict(get_catalogue(current_id), verdict, not is_for_open_event(party))


def serialize_current_verdict(current: CurrentEditionVerdict | None) -> dict[str, Any]:
    """Return the `current` key of a verdict's JSON, or {} if `current` is None.

    Its value summarizes the party's verdict in the site's current edition.
    """
    if current is None:
        return {}
    verdict = current.verdict
    summary = {"edition": verdict.edition, "status": verdict.status, "total": verdict.points.total}
    return {"current": {"legal": verdict.legal, **summary}}


@dataclass(frozen=True)
class EditionChangePlan:
    """The effects of moving a party to another edition."""

    party: Party  # after the move: only its edition differs
    before: Verdict
    after: Verdict
    prices: tuple[str, ...]  # "Taskmage Explorer 17 → 19"
    differences: EditionDiff  # only what the party uses

    @property
    def summary(self) -> str:
        costs = self.after.points
        has_total_changed = self.after.points.total != self.before.points.total
        balance = f"{-costs.left} over" if costs.left < 0 else f"{costs.left} left"
        return "; ".join(
            [*self.prices, f"now {balance}" if has_total_changed else "the total stays the same"]
        )

    @property
    def resolved_findings(self) -> list[Finding]:
        remaining = {
            (finding.code, finding.model, finding.subject) for finding in self.after.findings
        }
        return [f for f in self.before.findings if (f.code, f.model, f.subject) not in remaining]


def build_edition_change_plan(
    party: Party, old_catalogue: Catalogue, new_catalogue: Catalogue
) -> EditionChangePlan:
    moved_party = replace(party, edition=new_catalogue.edition.id)
    before, after = validate(party, old_catalogue), validate(moved_party, new_catalogue)
    used_records = {*_iter_used_records(party, before), *_iter_used_records(moved_party, after)}
    full_diff = compare_editions(old_catalogue.edition.id, new_catalogue.edition.id)
    sections = (
        DiffSection(section.key, tuple(_iter_relevant_diffs(section, used_records)))
        for section in full_diff.sections
    )
    differences = EditionDiff(
        _filter_relevant_changes(full_diff.settings),
        tuple(section for section in sections if section.entries),
    )
    prices = Counter(_iter_price_changes(party, before, after, old_catalogue, new_catalogue))
    lines = tuple(line if count == 1 else f"{count} × {line}" for line, count in prices.items())
    return EditionChangePlan(moved_party, before, after, lines, differences)


def _iter_relevant_diffs(
    section: DiffSection, used_records: set[tuple[str, str | None]]
) -> Iterator[RecordDiff]:
    for entry in section.entries:
        changes = _filter_relevant_changes(entry.changes)
        if (section.key, entry.id) in used_records and (changes or entry.state != "changed"):
            yield replace(entry, changes=changes)


def _filter_relevant_changes(changes: tuple[FieldChange, ...]) -> tuple[FieldChange, ...]:
    return tuple(change for change in changes if change.key not in _IGNORED_DIFF_KEYS)


def _iter_price_changes(
    party: Party,
    before: Verdict,
    after: Verdict,
    old_catalogue: Catalogue,
    new_catalogue: Catalogue,
) -> Iterator[str]:
    """Yield a line of text for each model, mount or upgrade that is repriced or removed.

    `before` and `after` are the verdicts of `party` in the two catalogues. The prices paid are
    compared, not those on the cards, so that the lines add up to the new total.
    """
    old_costs, new_costs = before.points, after.points
    paid_prices: list[tuple[str, str, int, int]] = []
    upgrades = list(zip(old_costs.pool, new_costs.pool, strict=True))
    for model, old_line, new_line in zip(
        party.models, old_costs.lines, new_costs.lines, strict=True
    ):
        paid_prices.append(("profiles", model.profile, old_line.base, new_line.base))
        if model.mount:
            paid_prices.append(("profiles", model.mount, old_line.mount, new_line.mount))
        upgrades += zip(old_line.upgrades, new_line.upgrades, strict=True)
    paid_prices += [("upgrades", old.upgrade, old.paid, new.paid) for old, new in upgrades]
    for key, id_, cost, new_cost in paid_prices:
        record = getattr(old_catalogue, key).get(id_)
        new_record = getattr(new_catalogue, key).get(id_)
        if record and not new_record:
            yield f"{record.name} is gone"
        elif cost != new_cost:
            yield f"{new_record.name} {cost} → {new_cost}"


def _iter_used_records(party: Party, verdict: Verdict) -> Iterator[tuple[str, str | None]]:
    """Yield (catalogue section, record id), such as ("items", id), for each record `party` uses.

    This includes the abilities, items, spells and summons on the cards in `verdict`. Pairs may
    repeat, and the id is None for a missing faction or mount.
    """
    yield "factions", party.faction
    yield from (("upgrades", purchase.upgrade) for purchase in party.purchases)
    yield from (("profiles", id_) for model in party.models for id_ in (model.profile, model.mount))
    for card in filter(None, verdict.models):
        keywords = [
            ability_ref
            for inventory_item in card.items
            for ability_ref in inventory_item.item.keywords
        ]
        yield from (
            ("abilities", ability_ref.ability.id) for ability_ref in (*card.abilities, *keywords)
        )
        yield from (("items", inventory_item.item.id) for inventory_item in card.items)
        yield from (("spells", castable.spell.id) for castable in card.spells)
        yield from (("profiles", summoning.profile) for summoning in card.summonings)
