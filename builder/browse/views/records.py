"""Views for profiles and upgrades."""

from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from builder.browse.forms import BrowseFilterForm, build_faction_menu
from builder.browse.profile_list import build_profile_filters, list_matching_profiles
from builder.browse.shortcuts import get_requested_catalogue, render_catalogue_page
from builder.catalogue.heraldry import get_banner_faction
from builder.printing.cards.model import render_model_card_html
from builder.search_text import SearchQuery
from rules import Catalogue
from rules import effects as fx
from rules.mustering.muster import Loadout, muster_model, muster_profile
from rules.odds import can_fight, has_odds
from rules.records import Profile, Upgrade

UPGRADE_SORT_OPTIONS = [("", "A to Z"), ("cost", "Cheapest"), ("-cost", "Most expensive")]


@require_safe
def show_profiles(request: HttpRequest) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    filters = build_profile_filters(request.GET, catalogue)
    rows = [
        {
            "profile": profile,
            "stats": [(stat, profile.stats.get(stat)) for stat in catalogue.edition.stats],
        }
        for profile in list_matching_profiles(filters, catalogue)
    ]
    sort = filters.get_value("sort")
    sorted_stat = sort.partition(".")[2]
    filter_values = {name: value for name, value in filters.cleaned_data.items() if value}
    context = {
        "filters": filters,
        "rows": rows,
        "sort": sort,
        "sorted_stat": sorted_stat,
        # A row's three stats may not include the one that the list is sorted by.
        "shows_all_stats": bool(sorted_stat or request.GET.get("all_stats")),
        "print_subject": f"listed:{urlencode(filter_values)}",
    }
    context["faction_entry"] = catalogue.get_reference_entries("faction").get(
        filters.get_value("faction")
    )
    return render_catalogue_page(
        request, "browse/profiles.html", catalogue, context, filters.status_code
    )


@require_safe
def show_profile(request: HttpRequest, profile_id: str) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    profile = catalogue.profiles.get(profile_id)
    if profile is None:
        raise Http404(f"Edition {catalogue.edition.id} has no profile “{profile_id[:60]}”.")
    mustered = muster_profile(profile_id, catalogue)
    summon_ids = {summoning.profile for summoning in mustered.summonings}
    all_profiles = catalogue.profiles.values()
    related = {
        "Rides": [other for other in all_profiles if other.id == profile.mount],
        "Ridden by": [other for other in all_profiles if other.mount == profile_id],
        "Summons": [other for other in all_profiles if other.id in summon_ids],
        "Summoned by": [
            other
            for other in (all_profiles if profile.kind == "summon" else ())
            if any(
                summoning.profile == profile_id
                for summoning in muster_profile(other.id, catalogue).summonings
            )
        ],
    }
    context: dict[str, object] = {
        "profile": profile,
        "banner": get_banner_faction(profile.factions, catalogue),
        "factions": [
            catalogue.factions[faction_id]
            for faction_id in profile.factions
            if faction_id in catalogue.factions
        ],
        "card": render_model_card_html(mustered, catalogue),
        "mounted_card": _render_mounted_card(profile, catalogue),
        "related": [
            (label, related_profiles)
            for label, related_profiles in related.items()
            if related_profiles
        ],
        "has_odds": has_odds(catalogue.edition) and can_fight(mustered),
    }
    return render_catalogue_page(request, "browse/profile.html", catalogue, context)


def _render_mounted_card(profile: Profile, catalogue: Catalogue) -> str | None:
    mustered = muster_model(Loadout(profile.id, profile.mount), catalogue)
    if mustered.mount is None:
        return None
    return render_model_card_html(
        mustered, catalogue, cost=(profile.cost or 0) + (mustered.mount.cost or 0)
    )


@require_safe
def show_upgrades(request: HttpRequest) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    menus = {"faction": build_faction_menu(catalogue), "sort": ("Sort by", UPGRADE_SORT_OPTIONS)}
    filters = BrowseFilterForm(request.GET, "Search names and effects", menus)
    texts_by_upgrade = {
        upgrade: " ".join(
            (upgrade.name, upgrade.effect, *map(catalogue.get_faction_name, upgrade.factions))
        )
        for upgrade in catalogue.upgrades.values()
    }
    query = SearchQuery(filters.get_value("q"), texts_by_upgrade.values())
    matches = [
        upgrade
        for upgrade, text in texts_by_upgrade.items()
        if filters.matches_filter("faction", *upgrade.factions) and query.matches_text(text)
    ]
    if sort := filters.get_value("sort"):
        matches.sort(key=lambda upgrade: upgrade.cost, reverse=sort == "-cost")
    rows = [
        {
            "upgrade": upgrade,
            "banner": get_banner_faction(upgrade.factions, catalogue),
            "factions": " / ".join(map(catalogue.get_faction_name, upgrade.factions)),
            "granted_names": _list_granted_names(upgrade, catalogue),
        }
        for upgrade in matches
    ]
    context = {"filters": filters, "rows": rows}
    return render_catalogue_page(
        request, "browse/upgrades.html", catalogue, context, filters.status_code
    )


def _list_granted_names(upgrade: Upgrade, catalogue: Catalogue) -> list[str]:
    """Return the names of the abilities and items that `upgrade` grants, for Look up links."""
    names = []
    for effect in upgrade.effects:
        if isinstance(effect, fx.Grant | fx.GrantSummons | fx.PassToSummon):
            names.append(catalogue.abilities[effect.ability].name)
        elif isinstance(effect, fx.AddItem | fx.SwapWeapon):
            names.append(catalogue.items[effect.item].name)
    return list(dict.fromkeys(names))
