"""View helpers that get the requested edition and preserve it in links."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from builder.catalogue.cache import get_current_edition_id
from builder.catalogue.shortcuts import get_catalogue_or_404
from rules import Catalogue
from rules.odds import has_odds


def get_requested_catalogue(request: HttpRequest) -> Catalogue:
    return get_catalogue_or_404(request.GET.get("edition"))


def render_catalogue_page(
    request: HttpRequest,
    template: str,
    catalogue: Catalogue,
    context: dict[str, object],
    status: int = 200,
) -> HttpResponse:
    """Render `template` with `context`, `catalogue` and the variables common to Catalogue pages.

    Those are `has_odds_tab`, `edition_query` ("?edition=ID") and `edition_param` ("&edition=ID"). A
    template appends one of the last two to a link, to keep the edition selected; both are "" for
    the current edition. An htmx request gets 200 whatever `status` is, because htmx swaps in only a
    2xx response.
    """
    edition_id = catalogue.edition.id
    query = "" if edition_id == get_current_edition_id() else urlencode({"edition": edition_id})
    base_context = {
        "catalogue": catalogue,
        "has_odds_tab": has_odds(catalogue.edition),
        "edition_query": query and f"?{query}",
        "edition_param": query and f"&{query}",
    }
    # htmx swaps in only a 2xx response, and the page itself shows the error.
    status = 200 if "HX-Request" in request.headers else status
    return render(request, template, base_context | context, status=status)
