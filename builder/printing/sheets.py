"""Full-page printouts of a party.

The tournament list has its costs and verdict, the roster sheet compares a roster with the parties
picked from it, and the play sheet has the stats and rules needed during a game.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple

import segno
from django.template.loader import render_to_string
from django.utils.translation import ngettext

from builder.catalogue.reminders import Reminder, group_by_timing, list_reminders
from builder.catalogue.stat_groups import group_stat_cells
from builder.catalogue.templatetags.catalogue_tags import truncate_text
from builder.lists.constraints import attach_constraint_failures
from builder.lists.formats.code import build_code_path
from builder.lists.formats.document import write_json
from builder.lists.matching import get_choice_names
from builder.lists.presenters import (
    STATUS_NAMES,
    clean_display_name,
    get_faction_label,
    get_party_title,
)
from builder.printing.cache import get_or_render_pdf
from builder.printing.cards.content import (
    CardCell,
    CardContent,
    format_edition_label,
    format_symbol_legend,
)
from builder.printing.cards.decks import (
    assign_copy_numbers,
    build_model_cards,
    build_pool_spell_cards,
    list_granted_abilities,
    list_granted_items,
)
from builder.printing.cards.model import build_model_card
from builder.printing.cards.sections import build_unassigned_item_row, muster_choice_variants
from builder.printing.pdf import lay_out_html, render_html_pdf, run_print_job
from builder.printing.sheet_heraldry import build_sheet_medallion, render_profile_emblem
from rules import Catalogue, Finding, Party, Purchase, Verdict, muster, validate
from rules.checksum import compute_checksum
from rules.constraints import set_event_date
from rules.mustering.prospects import list_pool_prospects, list_possible_summons
from rules.party import normalize_party, strip_private
from rules.prices import CostBreakdown, UpgradePrice
from rules.usage import compute_roster_usage

# Version 25 has 117 modules per side, which is 0.4 mm each at `MAX_QR_SIZE_MM`.
MAX_QR_VERSION = 25
MAX_QR_BYTES = 1273  # The capacity of that version.
MIN_QR_SIZE_MM, MAX_QR_SIZE_MM = 28, 50

DEFAULT_LOG_ROUNDS, MAX_LOG_ROUNDS = 5, 20
# A list with more lines than this uses compact spacing, to stay on one page.
COMPACT_LINE_THRESHOLD = 24
# The height of a row in a roster's log of rounds, in mm.
MIN_LOG_ROW_MM, MAX_LOG_ROW_MM = 7, 22
BOTTOM_MARGIN_MM = 18  # The page's bottom margin, plus a small allowance.
MM_PER_PIXEL = 25.4 / 96

# The findings of a sheet share this many characters, about five pages. Each keeps the minimum.
MAX_FINDINGS_LENGTH, MIN_FINDING_LENGTH = 20_000, 200

PARTIES_PER_GRID = 6  # The number that fits across a page.

PartyWithVerdict = tuple[Party, Verdict]


class QrCode(NamedTuple):
    svg: str
    size_mm: int


def build_qr_code(text: str) -> QrCode | None:
    """Return the inline SVG and printed size of a QR code for `text`.

    Return None if it would exceed `MAX_QR_VERSION`, and so be too dense to scan from paper.
    """
    try:
        code = segno.make_qr(text, error="l")
    except segno.DataOverflowError:
        return None
    if int(code.version) > MAX_QR_VERSION:
        return None
    size_mm = min(MAX_QR_SIZE_MM, max(MIN_QR_SIZE_MM, round(code.symbol_size(border=0)[0] * 0.55)))
    return QrCode(code.svg_inline(border=0, omitsize=True), size_mm)


@dataclass(frozen=True)
class SheetLine:
    """A line of the printed tournament list: a model, mount, upgrade or discount, and its cost.

    A discount's cost is negative. The costs of all lines add up to the party's total.
    """

    name: str
    cost: int
    note: str = ""


@dataclass(frozen=True)
class SheetModel:
    model: SheetLine
    is_leader: bool
    extras: tuple[SheetLine, ...]  # The mount, the upgrades and their discounts.
    total: int
    emblem: str  # Inline SVG.


def _build_sheet_models(
    party: Party, cost_breakdown: CostBreakdown, catalogue: Catalogue
) -> tuple[SheetModel, ...]:
    sheet_models = []
    for model, price in zip(normalize_party(party).models, cost_breakdown.lines, strict=True):
        extras = []
        if model.mount:
            extras.append(
                SheetLine(f"Mount: {catalogue.get_profile_name(model.mount)}", price.mount)
            )
        for purchase, upgrade_price in zip(model.upgrades, price.upgrades, strict=True):
            extras.append(_build_upgrade_line(purchase, upgrade_price, catalogue))
            if upgrade_price.paid != upgrade_price.printed:
                extras.append(SheetLine("Discount", upgrade_price.paid - upgrade_price.printed))
        note = " · ".join(filter(None, (model.nickname, _format_choices(model.choices, catalogue))))
        line = SheetLine(catalogue.get_profile_name(model.profile), price.base, note)
        emblem = render_profile_emblem(model.profile, catalogue)
        sheet_models.append(SheetModel(line, model.leader, tuple(extras), price.total, emblem))
    return tuple(sheet_models)


def _build_pool_lines(
    party: Party, cost_breakdown: CostBreakdown, catalogue: Catalogue
) -> tuple[SheetLine, ...]:
    pool = zip(normalize_party(party).pool, cost_breakdown.pool, strict=True)
    return tuple(
        _build_upgrade_line(purchase, upgrade_price, catalogue) for purchase, upgrade_price in pool
    )


def _build_upgrade_line(
    purchase: Purchase, upgrade_price: UpgradePrice, catalogue: Catalogue
) -> SheetLine:
    name = catalogue.get_upgrade_name(purchase.upgrade)
    return SheetLine(name, upgrade_price.printed, _format_choices(purchase.choices, catalogue))


def _format_choices(choices: tuple[str, ...], catalogue: Catalogue) -> str:
    names = get_choice_names(catalogue)
    return " to ".join(names.get(choice) or choice.title() for choice in choices)


class SheetRemark(NamedTuple):
    """A notice that is printed beside the verdict, such as a judge's ruling."""

    heading: str
    banner: str
    sentence: str
    # Set if the remark reports a judge's ruling.
    ruling: Literal["", "accepted", "returned"] = ""


def render_sheet_pdf(party: Party, catalogue: Catalogue, **sheet_arguments: Any) -> bytes:
    """Return the tournament list of `party`, a PDF of its costs, verdict and QR code.

    The PDF has the party attached as `party.json`, and is cached on disk. `sheet_arguments` go to
    `build_sheet_content`.
    """
    content = build_sheet_content(party, catalogue, **sheet_arguments)
    return get_or_render_pdf(content, lambda: run_print_job(partial(write_sheet_pdf, content)))


def build_sheet_content(
    party: Party,
    catalogue: Catalogue,
    *,
    paper: str = "a4",
    event: str = "",
    event_date: str = "",
    rounds: int | None = None,
    verdict: Verdict | None = None,
    site: str = "",
    remarks: Sequence[SheetRemark] = (),
) -> dict[str, Any]:
    """Return the template context of the tournament list, a printout of `party` and its verdict.

    `verdict` is the verdict under an event's or a roster's constraints; by default `party` is
    validated without any. `event` is the event's name, and `event_date` its ISO date. For a roster,
    `rounds` is the number of rows in a table for recording each round: 5 by default, and at most
    20.

    Two keys hold a copy of `party` with `event_date`, and without its notes and hidden data.
    "document" is its JSON. "link", the text of the QR code, is its URL under the root URL `site`,
    or only its code if `site` is empty. If the constraints cause any error, or one of `remarks` has
    the ruling "returned" (a judge rejected the list), the copy gets an open question, so that it
    does not validate as legal when it is scanned.
    """
    verdict = verdict or validate(party, catalogue)
    # Opponents scan the sheet, and the scanned party must not look more legal than the printed one.
    attached_party = attach_constraint_failures(
        set_event_date(strip_private(party), event_date),
        catalogue,
        verdict,
        event,
        rulings=[remark.sentence for remark in remarks if remark.ruling],
        is_returned=any(remark.ruling == "returned" for remark in remarks),
    )
    cost_breakdown, edition, is_roster = verdict.points, catalogue.edition, party.kind == "roster"
    models = _build_sheet_models(party, cost_breakdown, catalogue)
    pool = _build_pool_lines(party, cost_breakdown, catalogue)
    facts = {
        "Faction": get_faction_label(party, catalogue),
        "Format": party.play.capitalize() + ", roster" * is_roster,
        "Game Size": f"{party.size} {edition.points_name}",
        "Edition": f"{edition.id}: {edition.name}",
    }
    if edition.leader:
        leaders = ", ".join(entry.model.name for entry in models if entry.is_leader)
        facts["Leader"] = "Named each round" if is_roster else leaders or "None"
    findings = _format_findings(verdict.findings)
    line_count = sum(1 + len(entry.extras) for entry in models) + len(pool) + 2 * len(findings)
    line_count += sum(2 + len(remark.sentence) // 100 for remark in remarks)
    log_round_count = min(rounds or DEFAULT_LOG_ROUNDS, MAX_LOG_ROUNDS) if is_roster else 0
    is_compact = line_count + log_round_count > COMPACT_LINE_THRESHOLD
    path = build_code_path(attached_party, max_length=MAX_QR_BYTES - len(site))
    # An unofficial edition may have a different rulebook.
    should_cite_rules = catalogue.edition.official
    banners = [] if verdict.legal else [STATUS_NAMES[verdict.status]]
    banners += [remark.banner for remark in remarks]
    return {
        "title": get_party_title(party, catalogue),
        "medallion": build_sheet_medallion(party, catalogue),
        "kind": party.kind,
        "player": clean_display_name(party.player),
        "event": event,
        "facts": facts,
        "paper": paper,
        "is_compact": is_compact,
        "edition": format_edition_label(catalogue),
        "official": edition.official,
        "points_name": edition.points_name,
        "models": models,
        "pool": pool,
        "cost_breakdown": cost_breakdown,
        "excess_points": max(0, -cost_breakdown.left),
        "rounds": range(1, log_round_count + 1),
        "has_leader": edition.leader,
        "legal": verdict.legal,
        "status": STATUS_NAMES[verdict.status],
        "banner": " · ".join(banners).upper(),
        "remarks": list(remarks),
        "findings": [
            ("question", message, "")
            if finding.code == "unconfirmed-reading"
            else (finding.severity, message, should_cite_rules and finding.rule)
            for finding, message in findings
        ],
        "checksum": compute_checksum(party),
        "link": site.rstrip("/") + path if site else path.rpartition("/")[2],
        "document": write_json(attached_party),
    }


def _format_findings(findings: Sequence[Finding]) -> list[tuple[Finding, str]]:
    """Return each distinct one of `findings` with its message.

    Findings that differ only in their model are merged, and the message gives the model count. Each
    message is cut to its share of `MAX_FINDINGS_LENGTH`.
    """
    models_by_finding: dict[Finding, set[int | None]] = {}
    for finding in findings:
        models_by_finding.setdefault(replace(finding, model=None), set()).add(finding.model)
    max_length = max(MIN_FINDING_LENGTH, MAX_FINDINGS_LENGTH // max(1, len(models_by_finding)))
    return [
        (finding, _append_model_count(truncate_text(finding.message, max_length), len(models)))
        for finding, models in models_by_finding.items()
    ]


def _append_model_count(message: str, count: int) -> str:
    if count < 2:
        return message
    template = ngettext("%(message)s (%(count)s model)", "%(message)s (%(count)s models)", count)
    return template % {"message": message, "count": count}


def render_sheet_html(content: dict[str, Any], log_row_mm: int = MIN_LOG_ROW_MM) -> str:
    context = {**content, "qr": build_qr_code(content["link"]), "log_row_mm": log_row_mm}
    return render_to_string("printing/sheet.html", context)


def write_sheet_pdf(content: dict[str, Any]) -> bytes:
    html = render_sheet_html(content)
    document = lay_out_html(html, "printing/sheet.css")
    if content["rounds"] and len(document.pages) == 1:
        log_row_mm = _compute_log_row_height(document, len(content["rounds"]))
        document = lay_out_html(render_sheet_html(content, log_row_mm), "printing/sheet.css")
    from weasyprint import Attachment  # `lay_out_html` has already imported WeasyPrint.

    attachment = Attachment(string=content["document"].encode(), name="party.json")
    return bytes(document.write_pdf(attachments=[attachment]))


def _compute_log_row_height(document: Any, round_count: int) -> int:
    """Return the row height, in mm, for the sheet's table in which a player records each round.

    The `round_count` rows share the free space on the first page of the WeasyPrint `document`. The
    result is between `MIN_LOG_ROW_MM` and `MAX_LOG_ROW_MM`.
    """
    page = document.pages[0]
    free_height_mm = (page.height - page.anchors["end"][1]) * MM_PER_PIXEL - BOTTOM_MARGIN_MM
    return min(MAX_LOG_ROW_MM, MIN_LOG_ROW_MM + max(0, int(free_height_mm / round_count)))


def render_roster_sheet_pdf(
    roster: PartyWithVerdict,
    parties: Sequence[PartyWithVerdict],
    catalogue: Catalogue,
    paper: str,
    remarks: Sequence[SheetRemark] = (),
) -> bytes:
    """Return a PDF that compares `roster` with the `parties` picked from it, cached on disk.

    A table counts each profile and upgrade in the roster and in each party. Each party's models and
    errors follow. It reveals the parties, so callers must show it only to the roster's owner.
    """
    columns = [_build_party_column(party, verdict, catalogue) for party, verdict in parties]
    content = {
        "roster": _build_party_column(*roster, catalogue),
        "medallion": build_sheet_medallion(roster[0], catalogue),
        "faction_label": get_faction_label(roster[0], catalogue),
        "remarks": list(remarks),
        "parties": columns,
        "roster_usage": compute_roster_usage(roster[0], [party for party, _ in parties], catalogue),
        "party_slices": [
            f"{start}:{start + PARTIES_PER_GRID}"
            for start in range(0, len(parties) or 1, PARTIES_PER_GRID)
        ],
        "edition": format_edition_label(catalogue),
        "official": catalogue.edition.official,
        "points_name": catalogue.edition.points_name,
        "has_leader": catalogue.edition.leader,
        "paper": paper,
    }
    return get_or_render_pdf(content, lambda: _write_roster_sheet_pdf(content))


def _build_party_column(party: Party, verdict: Verdict, catalogue: Catalogue) -> dict[str, Any]:
    return {
        "title": get_party_title(party, catalogue),
        "cost_breakdown": verdict.points,
        "status": STATUS_NAMES[verdict.status],
        "errors": [message for _, message in _format_findings(verdict.errors)],
        "models": _build_sheet_models(party, verdict.points, catalogue),
        "pool": _build_pool_lines(party, verdict.points, catalogue),
    }


def _write_roster_sheet_pdf(content: dict[str, Any]) -> bytes:
    html = render_to_string("printing/roster_sheet.html", content)
    return render_html_pdf(html, "printing/sheet.css")


class StatColumn(NamedTuple):
    cell: CardCell
    dismounted: CardCell | None
    is_group_start: bool


class PlaySheetModel(NamedTuple):
    card: CardContent
    emblem: str  # Inline SVG.
    stat_lines: list[list[StatColumn]]
    ap_boxes: range


def _build_play_sheet_model(card: CardContent, emblem: str) -> PlaySheetModel:
    stat_lines = [_build_stat_columns(line.cells, line.dismounted) for line in card.stats]
    return PlaySheetModel(card, emblem, stat_lines, range(card.ap_box_count))


def _build_stat_columns(
    cells: Sequence[CardCell], dismounted: Sequence[CardCell]
) -> list[StatColumn]:
    group_starts = {group[0].name for group in group_stat_cells(cells)}
    return [
        StatColumn(cell, dismounted[index] if dismounted else None, cell.name in group_starts)
        for index, cell in enumerate(cells)
    ]


def render_play_sheet_pdf(party: Party, catalogue: Catalogue, *, paper: str = "a4") -> bytes:
    """Return a full-page PDF reference for playing `party` without cards, cached on disk.

    It has the stats, items and spells of each model and possible summon, and those that pool
    upgrades could grant. The rules text of each ability, spell, item and upgrade follows once.
    """
    summoned_models = list_possible_summons(party, catalogue)
    mustered_models = [*filter(None, muster(party, catalogue)), *summoned_models]
    cards = assign_copy_numbers(build_model_cards(party, catalogue, include_reminders=False), party)
    cards += [
        build_model_card(mustered, catalogue, include_reminders=False)
        for mustered in summoned_models
    ]
    profile_ids = [model.profile for model in party.models]
    profile_ids += [mustered.profile.id for mustered in summoned_models]
    pool_upgrade_ids = dict.fromkeys(purchase.upgrade for purchase in normalize_party(party).pool)
    pool = [catalogue.upgrades[id_] for id_ in pool_upgrade_ids if id_ in catalogue.upgrades]
    unassigned_items = dict.fromkeys(
        item for upgrade in pool for item in list_granted_items(upgrade, catalogue)
    )
    ability_refs = [
        ability_ref
        for upgrade in pool
        for ability_ref in list_granted_abilities(upgrade, catalogue)
    ]
    potential_spells = [
        spell for prospect in list_pool_prospects(party, catalogue) for spell in prospect.spells
    ]
    choice_variants = [
        variant
        for mustered in mustered_models
        for variant in muster_choice_variants(mustered, catalogue).values()
    ]
    potential_spells += [
        castable.spell for variant in choice_variants for castable in variant.spells
    ]
    ability_refs += [ability_ref for spell in potential_spells for ability_ref in spell.keywords]
    spells = [
        *(castable.spell for mustered in mustered_models for castable in mustered.spells),
        *potential_spells,
    ]
    items = [
        *(inventory_item.item for mustered in mustered_models for inventory_item in mustered.items),
        *unassigned_items,
    ]
    timing_groups = group_by_timing(list_reminders(mustered_models, ability_refs))
    sections = {group.heading: list(group.entries) for group in timing_groups}
    sections["Spells"] = [_build_text_reminder(spell.name, spell.reminder) for spell in spells]
    sections["Items"] = [_build_text_reminder(item.name, item.effect) for item in items]
    for card in cards:
        for group in card.texts:
            named_terms = [Reminder(term.label or card.name, term.lines) for term in group.terms]
            sections.setdefault(group.heading, []).extend(named_terms)
    sections["Upgrades in the pool"] = [
        _build_text_reminder(upgrade.name, upgrade.effect) for upgrade in pool
    ]
    pool_items = [build_unassigned_item_row(item) for item in unassigned_items]
    pool_spells = build_pool_spell_cards(party, catalogue, include_reminders=False)
    rows = [row for card in (*cards, *pool_spells) for row in (*card.items, *card.spells)]
    content = {
        "title": get_party_title(party, catalogue),
        "paper": paper,
        "edition": format_edition_label(catalogue),
        "official": catalogue.edition.official,
        "medallion": build_sheet_medallion(party, catalogue),
        "models": [
            _build_play_sheet_model(card, render_profile_emblem(profile_id, catalogue))
            for card, profile_id in zip(cards, profile_ids, strict=True)
        ],
        "pool_items": pool_items,
        "pool_spells": pool_spells,
        "legend": format_symbol_legend([*rows, *pool_items]),
        "sections": {
            heading: unique_terms
            for heading, terms in sections.items()
            if (unique_terms := [term for term in dict.fromkeys(terms) if term.lines])
        },
    }

    def render_sheet() -> bytes:
        html = render_to_string("printing/play_sheet.html", content)
        return render_html_pdf(html, "printing/sheet.css")

    return get_or_render_pdf(content, render_sheet)


def _build_text_reminder(name: str, text: str) -> Reminder:
    return Reminder(name, (("", text),) if text else ())
