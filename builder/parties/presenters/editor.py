"""The editor's template context: the header, the party's rows, the detail column and settings."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from django.urls import reverse
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from builder.catalogue.summaries import TAG_LABELS
from builder.parties.edits import POOL_KEY
from builder.parties.forms import PartySettingsForm
from builder.parties.models import SavedParty
from builder.parties.presenters.fragments import (
    mark_fragment,
    render_cached_fragment,
    render_fragment,
)
from builder.parties.presenters.offers import (
    RecruitFilters,
    build_recruit_groups,
    build_upgrade_groups,
    get_face_colour,
)
from builder.parties.presenters.party import PREVIEW_PREFIX, ModelLine, build_party_lines
from builder.parties.presenters.rosters import (
    build_upgrade_preview,
    find_outside_model,
    list_pool_upgrades,
)
from builder.parties.services.history import can_step
from builder.photos.selectors import get_card_photo, get_photo_urls
from builder.printing.cards.model import render_model_card_html
from builder.printing.cards.sections import build_stat_cells
from rules import Catalogue, Finding, Mustered, Party
from rules.catalogue import get_party_faction
from rules.constraints import NO_CONSTRAINTS
from rules.game.scoring import DRAW_STAT, count_scheme_draws, get_scheme_deck
from rules.mustering.muster import muster_profile
from rules.odds import has_odds
from rules.offers import Offer, OptionEvaluator
from rules.prices import CostBreakdown
from rules.usage import count_missing_miniatures

# Advice has no access to a roster's own verdict, or to the constraints of an event that the party
# was submitted to but not built for.
UNREPAIRABLE_CODES = ("roster-not-legal", "constraint-failure")

# A stat that the edition lacks is omitted.
LEADER_STATS = ("INT", "M")

METER_GAP_PERCENT = 0.8

# With these, equal models of all parties share a cached row. Escaped text cannot contain them.
_KEY_PLACEHOLDER, _URL_PLACEHOLDER = SafeString("<model-key>"), SafeString("<change-url>")


def build_editor_context(
    saved_party: SavedParty,
    show: str,
    filters: RecruitFilters | None = None,
    rejected_fields: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """Return the template context of the editor for `saved_party`.

    `show` selects what the detail column displays: a model by its key, the pool (`POOL_KEY`), or a
    profile by its id, optionally after `PREVIEW_PREFIX`. Any other value selects the first model.
    In a roster, a model's key may be followed by a space and an upgrade to preview on its card.
    `rejected_fields` are those of a rejected form, whose values are displayed again.
    """
    party, catalogue, verdict = saved_party.party, saved_party.catalogue, saved_party.verdict
    constraints, collection = saved_party.constraints, saved_party.owner.collection
    filters, rejected_fields = filters or RecruitFilters(), rejected_fields or {}
    option_evaluator = OptionEvaluator(
        party,
        catalogue,
        constraints or NO_CONSTRAINTS,
        owned=collection if saved_party.owner.keep_to_collection else None,
    )
    lines = build_party_lines(party, catalogue, verdict)
    photos = get_photo_urls(saved_party.owner_id)
    missing_counts = count_missing_miniatures(party, collection) if collection else {}
    needs_leader = catalogue.edition.leader and party.kind == "party"
    has_one_leader = sum(line.leader for line in lines.models) == 1
    candidate_lines = lines.models if needs_leader and not has_one_leader else ()
    recruits = option_evaluator.list_model_offers()
    owned_ids = {profile_id for profile_id, count in collection.items() if count}
    urls = _reverse_party_urls(saved_party.key)
    detail = _build_detail_context(show, lines.models, option_evaluator, recruits, photos)
    outside_model = find_outside_model(saved_party)
    return detail | {
        "saved_party": saved_party,
        "title": saved_party.title,
        "urls": urls,
        "party": party,
        "catalogue": catalogue,
        "edition": catalogue.edition,
        "verdict": verdict,
        "problem_count": len({_identify_problem(error) for error in verdict.errors}),
        "party_findings": [finding for finding in lines.findings if finding.code != "empty-party"],
        "is_repairable": any(error.code not in UNREPAIRABLE_CODES for error in verdict.errors),
        "costs": verdict.points,
        "points_left": max(0, verdict.points.left),
        "points_over": max(0, -verdict.points.left),
        "meter": _render_meter([line.total for line in lines.models], verdict.points),
        "constraints": constraints,
        "outside_name": catalogue.get_profile_name(outside_model.profile) if outside_model else "",
        "faction": option_evaluator.faction,
        "lines": lines,
        "can_undo": can_step(saved_party, -1),
        "can_redo": can_step(saved_party, +1),
        "filters": filters,
        "tag_labels": TAG_LABELS,
        "recruits": build_recruit_groups(
            option_evaluator, recruits, lines.models, filters, owned_ids, photos
        ),
        "has_no_available_recruits": all(offer.is_never_available for offer in recruits),
        "rows": _render_model_rows(
            saved_party, lines.models, detail["show"], photos, rejected_fields
        ),
        "candidates": [_render_leader_candidate(line) for line in candidate_lines],
        "has_pool": bool(lines.pool) or show == POOL_KEY or _offers_pool(party, catalogue),
        "missing_miniatures": [
            (catalogue.get_profile_name(id_), count) for id_, count in missing_counts.items()
        ],
        "settings_html": _render_settings(saved_party, lines.models, rejected_fields),
        "actions_html": _render_actions(saved_party),
        "menu_html": render_cached_fragment(
            "parties/_editor_menu.html",
            key=saved_party.key,
            kind=party.kind,
            catalogue=catalogue,
            has_odds=has_odds(catalogue.edition),
        ),
    }


class PartyUrls(NamedTuple):
    editor: str
    change: str
    advice: str
    compare: str


@lru_cache(maxsize=256)
def _reverse_party_urls(key: str) -> PartyUrls:
    return PartyUrls(
        *(
            reverse(f"parties:{name}", args=[key])
            for name in ("editor", "change", "advice", "compare")
        )
    )


def _render_meter(model_costs: Sequence[int], costs: CostBreakdown) -> SafeString:
    """Return an SVG rectangle for the share of the points that each model, and the pool, takes."""
    percent_per_point = 100 / max(costs.size, costs.total, 1)
    rectangles, start_percent = [], 0.0
    for cost in (*model_costs, costs.total - sum(model_costs)):
        share = cost * percent_per_point
        if share > 0:
            width = max(share - METER_GAP_PERCENT, share / 2)
            rectangles.append(
                f'<rect x="{start_percent:.2f}%" width="{width:.2f}%" height="6" rx="3"/>'
            )
            start_percent += share
    return mark_safe("".join(rectangles))


def _offers_pool(party: Party, catalogue: Catalogue) -> bool:
    """Return whether an empty pool is displayed. A beginner's party does without it."""
    if party.kind == "roster":
        return bool(catalogue.upgrades)
    profile_ids = tuple(model.profile for model in party.models)
    is_starter = any(starter.models == profile_ids for starter in catalogue.edition.starters)
    return bool(catalogue.upgrades and profile_ids) and not is_starter


def _identify_problem(finding: Finding) -> tuple[str, str]:
    """Return a key that the same finding on several copies of a model shares."""
    values = sorted((name, repr(value)) for name, value in finding.values.items())
    return finding.code, repr((finding.subject, finding.variant, values))


def _render_model_rows(
    saved_party: SavedParty,
    lines: Sequence[ModelLine],
    show: str,
    photos: dict[str, str],
    rejected_fields: Mapping[str, str],
) -> SafeString:
    """Render a row for each of `lines`. A finding that several share is displayed on the first."""
    problem_counts = Counter(
        _identify_problem(finding) for line in lines for finding in line.findings
    )
    catalogue, faction = saved_party.catalogue, saved_party.faction
    rows = []
    for line in lines:
        finding_groups = tuple(
            ((finding,), count)
            for finding in line.findings
            if (count := problem_counts.pop(_identify_problem(finding), 0))
        )
        context = {
            "line": replace(line, key=_KEY_PLACEHOLDER),
            "finding_groups": finding_groups,
            "is_selected": line.key == show,
            "photo": get_card_photo(line.card, photos),
            "is_in_party": saved_party.party.kind == "party",
            "change_url": _URL_PLACEHOLDER,
            "catalogue": catalogue,
            "faction": faction,
        }
        if rejected_fields.get("model") == line.key and "nickname" in rejected_fields:
            row = _render_model_row(**context, rejected_nickname=rejected_fields["nickname"])
        else:
            row = _render_cached_model_row(**context)
        rows.append(row.replace(_KEY_PLACEHOLDER, escape(line.key)))
    change_url = _reverse_party_urls(saved_party.key).change
    return mark_safe("".join(rows).replace(_URL_PLACEHOLDER, change_url))


def _render_model_row(**context: Any) -> SafeString:
    line: ModelLine = context["line"]
    if card := line.card:
        faction, catalogue = context["faction"], context["catalogue"]
        context["face_colour"] = get_face_colour(card.profile.factions, faction, catalogue)
        context["cells"] = build_stat_cells(card)
        context["classes"] = [ref.label for ref in card.abilities if ref.ability.kind == "class"]
        context["has_free_slot"] = not card.profile.character and len(line.upgrades) < card.slots
    context["has_errors"] = any(finding.severity == "error" for finding in line.findings)
    return render_fragment("parties/_model.html", **context)


_render_cached_model_row = lru_cache(maxsize=2048)(_render_model_row)


def _render_leader_candidate(line: ModelLine) -> SafeString:
    stats = _list_leader_stats(line.card) if line.card else ()
    return render_cached_fragment("parties/_leader_candidate.html", line=line, stats=stats)


def _render_settings(
    saved_party: SavedParty, lines: Sequence[ModelLine], rejected_fields: Mapping[str, str]
) -> SafeString:
    party, catalogue, constraints = (
        saved_party.party,
        saved_party.catalogue,
        saved_party.constraints,
    )
    needs_leader = catalogue.edition.leader and party.kind == "party"
    is_rejected = rejected_fields.get("action") == "settings"
    stored_values = {name: getattr(party, name) for name in PartySettingsForm.base_fields}
    displayed_values = {
        name: rejected_fields.get(name, value) if is_rejected else value
        for name, value in stored_values.items()
    }
    render: Callable[..., SafeString] = render_fragment if is_rejected else render_cached_fragment
    return render(
        "parties/_settings.html",
        key=saved_party.key,
        catalogue=catalogue,
        stored=PartySettings(**stored_values),
        settings=PartySettings(**displayed_values),
        is_open=is_rejected,
        title=saved_party.title,
        faction_label=saved_party.faction_label,
        has_constraints=constraints is not None,
        is_size_editable=constraints is None or constraints.is_size_editable,
        quest_tags=_list_quest_tags(party, catalogue),
        quest_names=tuple(map(catalogue.get_quest_name, party.quests)),
        schemes_drawn=format_scheme_draw(lines, party, catalogue) if needs_leader else "",
    )


class PartySettings(NamedTuple):
    """The values of the settings form's fields. Rejected ones are text, whatever the field."""

    name: object
    player: object
    faction: object
    size: object
    play: object
    kind: object
    notes: object


def _render_actions(saved_party: SavedParty) -> SafeString:
    constraints = saved_party.constraints
    submit_path = ""
    if constraints and not saved_party.source_roster and not saved_party.is_submitted_where_built:
        submit_path = constraints.return_path
    resubmit_paths = (
        submission.resubmit_path
        for submission, has_changed in saved_party.submission_states
        if (has_changed and not submission.is_from_dashboard) or submission.status == "returned"
    )
    return render_cached_fragment(
        "parties/_party_actions.html",
        key=saved_party.key,
        kind=saved_party.party.kind,
        is_empty=not saved_party.party.models,
        submit_path=submit_path,
        resubmit_path=next(filter(None, resubmit_paths), ""),
    )


def _mark_card(card_html: str) -> SafeString:
    return mark_fragment(f'<div id="card">{card_html}</div>')


def _build_detail_context(
    show: str,
    models: tuple[ModelLine, ...],
    option_evaluator: OptionEvaluator,
    recruits: Sequence[Offer],
    photos: dict[str, str],
) -> dict[str, Any]:
    catalogue = option_evaluator.catalogue
    if show == POOL_KEY:
        return {
            "show": show,
            "offers": build_upgrade_groups(
                option_evaluator, option_evaluator.list_upgrade_offers(None)
            ),
        }
    if profile := catalogue.profiles.get(show.removeprefix(PREVIEW_PREFIX)):
        card = render_model_card_html(
            muster_profile(profile.id, catalogue), catalogue, photo=photos.get(profile.id, "")
        )
        obstacle = next((offer.obstacle for offer in recruits if offer.record is profile), "")
        return {
            "show": show,
            "preview": profile,
            "preview_obstacle": obstacle,
            "card": _mark_card(card),
        }
    model_key, _, upgrade_selection = show.partition(" ")
    line = next((line for line in models if line.key == model_key), models[0] if models else None)
    if line is None:
        return {"show": ""}
    detail: dict[str, Any] = {
        "show": line.key,
        "line": line,
        "photo": get_card_photo(line.card, photos),
    }
    is_in_party = option_evaluator.party.kind == "party"
    if line.card:
        if mount_profile := catalogue.profiles.get(line.card.profile.mount or ""):
            detail["mount_profile"] = mount_profile
            detail["mount_obstacle"] = (
                "" if line.card.mount else option_evaluator.get_mount_obstacle(mount_profile)
            )
        mustered, preview_cost = line.card, 0
        if not is_in_party and not mustered.profile.character:
            roster = option_evaluator.party
            preview = build_upgrade_preview(line.model, upgrade_selection, roster, catalogue)
            detail["pool_upgrades"] = list_pool_upgrades(roster, catalogue)
            detail["upgrade_preview"] = preview
            if preview and not preview.obstacle:
                mustered, preview_cost = preview.card, preview.upgrade.cost
        card = render_model_card_html(
            mustered,
            catalogue,
            nickname=line.nickname,
            cost=line.total + preview_cost,
            in_party=is_in_party,
            photo=detail["photo"],
        )
        detail["card"] = _mark_card(card)
    if is_in_party:
        offers = option_evaluator.list_upgrade_offers(line.model)
        offers.sort(key=lambda offer: bool(offer.obstacle))
        detail["offers"] = build_upgrade_groups(option_evaluator, offers)
    return detail


def _list_quest_tags(party: Party, catalogue: Catalogue) -> tuple[tuple[str, str, bool], ...]:
    """Return (id, name, whether it is in `party.quests`) for each Quest of `catalogue`.

    Ids in `party.quests` that the edition lacks come last, so that the player can remove them.
    """
    ids = dict.fromkeys((*catalogue.quests, *party.quests))
    return tuple((id_, catalogue.get_quest_name(id_), id_ in party.quests) for id_ in ids)


def format_scheme_draw(models: Iterable[ModelLine], party: Party, catalogue: Catalogue) -> str:
    """Return how many Scheme cards the Leader among `models` draws, as text such as "3".

    It is a range such as "2–3" if the number differs between the Quests in `party.quests`. Return
    "" unless the party has exactly one Leader and its faction has a Scheme deck.
    """
    leaders = [line.card for line in models if line.leader]
    faction = get_party_faction(party, catalogue)
    deck = get_scheme_deck(faction.id if faction else None, catalogue)
    if len(leaders) != 1 or not (card := leaders[0]) or not deck:
        return ""
    quests = [catalogue.quests.get(id_) for id_ in party.quests] or [None]
    counts = {count_scheme_draws(card.stats.get(DRAW_STAT), quest) for quest in quests}
    return f"{min(counts)}–{max(counts)}" if len(counts) > 1 else str(min(counts))


def _list_leader_stats(card: Mustered) -> tuple[tuple[str, object], ...]:
    return tuple((name, card.stats[name]) for name in LEADER_STATS if name in card.stats)
