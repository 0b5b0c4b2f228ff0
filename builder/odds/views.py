"""The odds page, for any two profiles or for the models of a party."""

from collections.abc import Sequence
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, QueryDict
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from builder.browse.shortcuts import get_requested_catalogue, render_catalogue_page
from builder.catalogue.cache import get_catalogue
from builder.catalogue.heraldry import get_banner_faction
from builder.form_errors import list_labelled_errors
from builder.lists.exceptions import ParseError
from builder.lists.formats.code import read_code
from builder.odds.forms import (
    CombatantForm,
    CombatantGroup,
    CombatantOption,
    ReactionForm,
    build_catalogue_groups,
    build_party_group,
    build_saved_party_group,
)
from builder.odds.presenters import build_chart_bars, explain_rolls, format_percent
from builder.parties.selectors import (
    get_listed_parties,
    get_owned_party_or_404,
    load_party_summaries,
)
from rules import Catalogue
from rules.odds import CombatantOutcome, TooManyDiceError, compute_odds, has_odds, list_attacks

ODDS_TEMPLATE = "odds/odds.html"

# Only the most recently changed parties are offered. More would make the select unusable.
MAX_OTHER_PARTIES = 20
PARTY_PARAMETER_LABELS = {"mine": "Your party", "theirs": "Their party"}


@require_safe
def show_odds(request: HttpRequest) -> HttpResponse:
    """Show the odds of an attack between two models that the query string selects.

    Every profile is selectable. The query parameters `mine` and `theirs` may hold party codes,
    whose models are then selectable too, and the first of which sets the edition. A code that is
    unreadable or of another edition is skipped with a message.
    """
    codes = {side: request.GET[side] for side in PARTY_PARAMETER_LABELS if request.GET.get(side)}
    parties, omission_messages = {}, []
    for side, code in codes.items():
        try:
            parties[side] = read_code(code, get_catalogue)
        except ParseError as error:
            omission_messages.append(f"{PARTY_PARAMETER_LABELS[side]} is left out. {error}")
    first_party = next(iter(parties.values()), None)
    catalogue = (
        get_catalogue(first_party.edition) if first_party else get_requested_catalogue(request)
    )
    groups = []
    for side, party in parties.items():
        if party.edition == catalogue.edition.id:
            groups.append(build_party_group(PARTY_PARAMETER_LABELS[side], side, party, catalogue))
        else:
            omission_messages.append(
                f"{PARTY_PARAMETER_LABELS[side]} is left out, as it is of another edition."
            )
    context: dict[str, object] = {
        "codes": codes.items(),
        "omission_messages": omission_messages,
        "codes_query": urlencode(codes),
    }
    return _render_odds_page(
        request, catalogue, [*groups, *build_catalogue_groups(catalogue)], context
    )


@require_safe
@never_cache
def show_party_odds(request: HttpRequest, key: str) -> HttpResponse:
    saved_party = get_owned_party_or_404(request, key)
    recent_parties = load_party_summaries(
        get_listed_parties(request).exclude(pk=saved_party.pk)[:MAX_OTHER_PARTIES]
    )
    other_parties = [
        other for other in recent_parties if other.party.edition == saved_party.party.edition
    ]
    groups = [
        *map(build_saved_party_group, (saved_party, *other_parties)),
        *build_catalogue_groups(saved_party.catalogue),
    ]
    return _render_odds_page(request, saved_party.catalogue, groups, {"saved_party": saved_party})


def _render_odds_page(
    request: HttpRequest,
    catalogue: Catalogue,
    groups: Sequence[CombatantGroup],
    context: dict[str, object],
) -> HttpResponse:
    """Render the attacker and defender forms, bound to `request.GET`, and the resulting odds.

    `groups` has the selectable models. The attacker defaults to one from the first non-empty group,
    and the defender to one from the second, if any. Invalid input or too many dice gives error
    messages and a 400 (200 for htmx). There are no forms if `groups` has no models or the edition
    lacks the combat stats. `context` is updated in place.
    """
    groups = [group for group in groups if group[1]]
    if not has_odds(catalogue.edition) or not groups:
        return render_catalogue_page(request, ODDS_TEMPLATE, catalogue, context)
    sides = [
        CombatantForm(request.GET, prefix, groups, _get_default_option(group), catalogue)
        for prefix, group in (("a", groups[0]), ("d", groups[1 % len(groups)]))
    ]
    attacker, defender = sides
    reaction = ReactionForm(request.GET)
    context |= {
        "sides": sides,
        "reaction": reaction,
        "swapped_query": _build_swapped_query(attacker, defender),
    }
    error_messages = [
        f"{label_prefix}{message}"
        for label_prefix, form in (
            ("Attacker’s ", attacker),
            ("Defender’s ", defender),
            ("", reaction),
        )
        for message in list_labelled_errors(form)
    ]
    if not error_messages:
        try:
            context |= _build_results_context(attacker, defender, reaction, catalogue)
        except TooManyDiceError as error:
            error_messages.append(str(error))
    return render_catalogue_page(
        request,
        ODDS_TEMPLATE,
        catalogue,
        context | {"error_messages": error_messages},
        400 if error_messages else 200,
    )


def _get_default_option(group: CombatantGroup) -> CombatantOption:
    return next((option for option in group[1] if list_attacks(option.mustered)), group[1][0])


def _build_results_context(
    attacker: CombatantForm, defender: CombatantForm, reaction: ReactionForm, catalogue: Catalogue
) -> dict[str, object]:
    cleaned_data = reaction.cleaned_data
    active, reactive = attacker.build_combatant(), defender.build_combatant()
    result = compute_odds(
        active, reactive, cleaned_data["reaction"], catalogue, from_behind=cleaned_data["behind"]
    )
    attacking_sides = [(attacker, active)]
    if cleaned_data["reaction"] == "attack":
        attacking_sides.append((defender, reactive))
    attacker_context = _build_outcome_context(
        "Attacker", attacker.selected_option, result.attacker, catalogue
    )
    attacker_context["roll_explanations"] = list(
        explain_rolls(result.attacker, result.defender, result.confrontation)
    )
    defender_context = _build_outcome_context(
        "Defender", defender.selected_option, result.defender, catalogue
    )
    defender_context["roll_explanations"] = list(
        explain_rolls(result.defender, result.attacker, result.confrontation)
    )
    return {
        "unarmed_names": [
            form.selected_option.name
            for form, combatant in attacking_sides
            if combatant.attack is None
        ],
        "no_los": defender.selected_option.name if result.no_los else "",
        "confrontation": result.confrontation,
        "attacker": attacker_context,
        "defender": defender_context,
    }


def _build_outcome_context(
    role: str, option: CombatantOption, outcome: CombatantOutcome, catalogue: Catalogue
) -> dict[str, object]:
    return {
        "role": role,
        "name": option.name,
        "banner": get_banner_faction(option.mustered.profile.factions, catalogue),
        "outcome": outcome,
        "wounded": format_percent(outcome.wounded_chance),
        "incapacitated": format_percent(outcome.incapacitated_chance),
        "average": f"{float(outcome.average_wounds):.2f}",
        "bars": build_chart_bars(outcome),
    }


def _build_swapped_query(attacker: CombatantForm, defender: CombatantForm) -> str:
    """Return the query string that exchanges attacker and defender, and keeps their inputs."""
    query = QueryDict(mutable=True)
    for form, prefix in ((attacker, "d"), (defender, "a")):
        for field in form:
            values = field.data if isinstance(field.data, list) else [field.data]
            query.setlist(f"{prefix}-{field.name}", [str(value) for value in values if value])
    return query.urlencode()
