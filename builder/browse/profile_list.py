"""The Profiles page's filters, which the print page applies too."""

from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from builder.browse.forms import BrowseFilterForm, build_faction_menu, build_kind_menu
from builder.catalogue.selectors import get_profile_sort_options, make_profile_sort_key
from builder.catalogue.summaries import search_profiles
from rules import Catalogue
from rules.records import Profile

PROFILE_KIND_LABELS = {
    "model": gettext_lazy("Models"),
    "mount": gettext_lazy("Mounts"),
    "summon": gettext_lazy("Summons"),
}


def build_profile_filters(query: QueryDict, catalogue: Catalogue) -> BrowseFilterForm:
    used_abilities = {
        ref.ability for profile in catalogue.profiles.values() for ref in profile.abilities
    }
    classes = [
        (ability.id, ability.name)
        for ability in catalogue.abilities.values()
        if ability.kind == "class" and ability in used_abilities
    ]
    menus = {
        "faction": build_faction_menu(catalogue),
        "class": (_("Class"), [("", _("Any class")), *classes]),
        "kind": build_kind_menu(
            PROFILE_KIND_LABELS, {profile.kind for profile in catalogue.profiles.values()}
        ),
        "sort": (_("Sort by"), get_profile_sort_options(catalogue.edition).items()),
    }
    return BrowseFilterForm(query, _("Search names, spells, abilities"), menus)


def list_matching_profiles(filters: BrowseFilterForm, catalogue: Catalogue) -> list[Profile]:
    matches = (
        profile
        for profile in search_profiles(filters.get_value("q"), catalogue)
        if filters.matches_filter("faction", *profile.factions)
        and filters.matches_filter("kind", profile.kind)
        and filters.matches_filter("class", *(ref.ability.id for ref in profile.abilities))
    )
    sort = filters.get_value("sort")
    return sorted(matches, key=lambda profile: make_profile_sort_key(profile, sort))
