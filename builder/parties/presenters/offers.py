"""The editor's lists of the models and upgrades that can be added."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext

from builder.catalogue.heraldry import get_banner_faction
from builder.catalogue.selectors import get_profile_sort_options, make_profile_sort_key
from builder.catalogue.stat_groups import group_stat_cells
from builder.catalogue.summaries import search_profiles, summarize_profile
from builder.parties.edits import find_removable_copies
from builder.parties.presenters.fragments import render_fragment
from builder.parties.presenters.party import ModelLine
from builder.printing.cards.sections import build_stat_cells
from rules import Catalogue
from rules.mustering.muster import muster_profile
from rules.offers import Offer, OptionEvaluator
from rules.records import Faction

DEFAULT_SORT = "cost"


class RecruitFilters(NamedTuple):
    """The Recruit list's controls. The page's script applies the same ones itself."""

    search: str = ""
    sort: str = DEFAULT_SORT  # a key of `get_profile_sort_options`
    tags: tuple[str, ...] = ()  # a listed row has all of these


class OfferGroup(NamedTuple):
    id: str
    title: str
    rows: SafeString
    is_collapsed: bool


def build_recruit_groups(
    option_evaluator: OptionEvaluator,
    offers: Sequence[Offer],
    lines: Sequence[ModelLine],
    filters: RecruitFilters,
    owned_ids: Collection[str],
    photos: Mapping[str, str],
) -> list[OfferGroup]:
    """Return the rows of the `offers` that pass `filters`. `lines` are the party's models."""
    catalogue = option_evaluator.catalogue
    removal_costs = {
        profile_id: lines[index].total
        for profile_id, index in find_removable_copies(option_evaluator.party).items()
    }
    tags_by_id = {offer.record.id: _list_tags(offer, owned_ids, catalogue) for offer in offers}
    if filters.search:
        found_profiles = set(search_profiles(filters.search, catalogue))
        offers = [offer for offer in offers if offer.record in found_profiles]
    if required_tags := set(filters.tags):
        offers = [offer for offer in offers if required_tags.issubset(tags_by_id[offer.record.id])]
    sort_indexes = _compute_sort_indexes(catalogue)
    indexes_by_id = sort_indexes.get(filters.sort, sort_indexes[DEFAULT_SORT])

    def render_row(offer: Offer) -> str:
        id_ = offer.record.id
        removal_cost = removal_costs.get(id_, offer.cost)
        return _render_recruit_row(
            offer,
            tags_by_id[id_],
            removal_cost,
            photos.get(id_, ""),
            option_evaluator.faction,
            catalogue,
        )

    sorted_offers = sorted(offers, key=lambda offer: indexes_by_id[offer.record.id])
    return _group_offers(sorted_offers, option_evaluator, render_row, bool(filters.search))


def get_face_colour(
    faction_ids: Sequence[str], faction: Faction | None, catalogue: Catalogue
) -> str:
    """Return the colour under which a profile of `faction_ids` joins `faction`, or "" if none."""
    if faction is None:
        return ""
    if faction.id in faction_ids:
        return faction.colour
    neutral_id = catalogue.neutral
    return catalogue.factions[neutral_id].colour if neutral_id and neutral_id in faction_ids else ""


def _list_tags(offer: Offer, owned_ids: Collection[str], catalogue: Catalogue) -> tuple[str, ...]:
    tags: tuple[str, ...] = summarize_profile(offer.record.id, catalogue).tags
    # A recruited model stays listed, or its row would vanish under the tap that adds it.
    if offer.used_count or not offer.exceeds_points:
        tags += ("fits",)
    return (*tags, "owned") if offer.record.id in owned_ids else tags


def build_upgrade_groups(
    option_evaluator: OptionEvaluator, offers: Sequence[Offer]
) -> list[OfferGroup]:
    return _group_offers(offers, option_evaluator, _render_upgrade_row, False)


def _group_offers(
    offers: Sequence[Offer],
    option_evaluator: OptionEvaluator,
    render_row: Callable[[Offer], str],
    is_search_result: bool,
) -> list[OfferGroup]:
    catalogue, faction = option_evaluator.catalogue, option_evaluator.faction
    rows_by_group: dict[str, list[str]] = {faction.id: []} if faction else {}
    outside_rows: list[str] = []
    unavailable_rows: list[str] = []
    for offer in offers:
        faction_ids = offer.record.factions
        if offer.is_never_available:
            (outside_rows if offer.is_outside_roster else unavailable_rows).append(
                render_row(offer)
            )
            continue
        if faction is None:
            group_id = faction_ids[0] if faction_ids else ""
        else:
            group_id = faction.id if faction.id in faction_ids else catalogue.neutral or ""
        rows_by_group.setdefault(group_id, []).append(render_row(offer))
    groups = [
        OfferGroup(id_, catalogue.get_faction_name(id_), mark_safe("".join(rows)), False)
        for id_ in (rows_by_group if faction else sorted(rows_by_group))
        if (rows := rows_by_group[id_])
    ]
    collapsed_groups = (
        ("-roster", gettext("Not in your roster"), outside_rows),
        ("-", gettext("Not for this party"), unavailable_rows),
    )
    groups += [
        OfferGroup(id_, title, mark_safe("".join(rows)), not is_search_result)
        for id_, title, rows in collapsed_groups
        if rows
    ]
    return groups


@lru_cache(maxsize=4096)
def _render_upgrade_row(offer: Offer) -> str:
    return render_fragment("parties/_offer.html", offer=offer, record=offer.record)


@lru_cache(maxsize=4096)
def _render_recruit_row(
    offer: Offer,
    tags: tuple[str, ...],
    removal_cost: int,
    photo_url: str,
    faction: Faction | None,
    catalogue: Catalogue,
) -> str:
    profile_id = offer.record.id
    sort_indexes = [str(order[profile_id]) for order in _compute_sort_indexes(catalogue).values()]
    return render_fragment(
        "parties/_recruit.html",
        offer=offer,
        record=offer.record,
        catalogue=catalogue,
        tags=" ".join(tags),
        removal_cost=removal_cost,
        photo=photo_url,
        # Replaces an unavailable model's face, since those emblems would be a third of the page.
        banner=get_banner_faction(offer.record.factions, catalogue),
        face_colour=get_face_colour(offer.record.factions, faction, catalogue),
        sort_indexes=" ".join(sort_indexes),
        stat_values=_render_stat_values(profile_id, catalogue),
    )


@lru_cache(maxsize=2048)
def _render_stat_values(profile_id: str, catalogue: Catalogue) -> SafeString:
    groups = group_stat_cells(build_stat_cells(muster_profile(profile_id, catalogue)))
    return mark_safe(render_to_string("parties/_stat_line.html", {"groups": groups}).strip())


@lru_cache(maxsize=32)
def _compute_sort_indexes(catalogue: Catalogue) -> dict[str, dict[str, int]]:
    """Return `{sort option: {profile id: index}}` for the editor's list of profiles.

    The page's script can then reorder the list by comparing only numbers.
    """
    sort_indexes = {}
    for sort in get_profile_sort_options(catalogue.edition):
        sorted_profiles = sorted(
            catalogue.profiles.values(), key=partial(make_profile_sort_key, sort=sort)
        )
        sort_indexes[sort] = {profile.id: index for index, profile in enumerate(sorted_profiles)}
    return sort_indexes
