"""The advice panel: repair and fill suggestions for a saved party."""

import json
from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from builder.catalogue.cache import get_catalogue
from builder.jobs.queue import run_job
from builder.lists.formats.document import write_document
from builder.parties.presenters import advice as advice_presenters
from builder.parties.selectors import get_owned_party_or_404
from rules import Party
from rules.advice import Advice, advise
from rules.constraints import NO_CONSTRAINTS, PartyConstraints


@require_safe
@never_cache
def show_advice(request: HttpRequest, key: str) -> HttpResponse:
    """Render repair or fill suggestions, as an htmx fragment for the editor or as a full page."""
    saved_party = get_owned_party_or_404(request, key)
    owner = saved_party.owner
    catalogue = saved_party.catalogue
    keep_to_collection = {"1": True, "0": False}.get(
        request.GET.get("owned", ""), owner.keep_to_collection
    )
    constraints = saved_party.constraints or NO_CONSTRAINTS
    owned = owner.collection if keep_to_collection else None
    advice = run_job(partial(_compute_advice, saved_party.party, constraints, owned))
    points_left = saved_party.verdict.points.left
    is_fragment = "HX-Request" in request.headers
    context = {
        "saved_party": saved_party,
        "catalogue": catalogue,
        "faction": saved_party.faction,
        "is_fragment": is_fragment,
        "keep_to_collection": keep_to_collection,
        "heading": advice_presenters.get_advice_heading(
            advice, points_left, catalogue.edition.points_name
        ),
        "note": advice_presenters.get_advice_note(advice, points_left),
        "bound_message": advice_presenters.BOUND_REACHED_MESSAGE if advice.bound_reached else "",
        "suggestions": [
            (suggestion, json.dumps(write_document(suggestion.party)))
            for suggestion in advice.suggestions
        ],
    }
    return render(
        request, "parties/_advice_panel.html" if is_fragment else "parties/advice.html", context
    )


def _compute_advice(
    party: Party, constraints: PartyConstraints, owned: dict[str, int] | None
) -> Advice:
    return advise(party, get_catalogue(party.edition), constraints, owned=owned)
