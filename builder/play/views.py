"""The pre-game page, and the endpoint that parses an opponent's list."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt, ensure_csrf_cookie
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from builder.catalogue.cache import get_catalogue
from builder.guards.errors import render_error
from builder.lists.exceptions import ParseError
from builder.lists.formats.code import read_code
from builder.lists.limits import MAX_FILE_BYTES
from builder.parties.forms import UpgradeAssignmentForm
from builder.parties.models import SavedParty
from builder.parties.selectors import get_accessible_parties, get_owned_party_or_404
from builder.parties.services.parties import build_unsaved_party
from builder.play.forms import RANDOM_QUEST, GamePlanForm
from builder.play.serializers import serialize_game, serialize_opponent, serialize_plan
from builder.reviews.presenters import ReviewPresenter
from builder.reviews.prompts import list_ambiguities, resolve_prompts
from builder.reviews.services import correct_review_text, create_review, load_review, store_review
from builder.reviews.types import ListReview
from rules import Party
from rules.constraints import NO_CONSTRAINTS, PartyConstraints


@never_cache
@ensure_csrf_cookie  # The game page needs the token to post the finished game.
@require_http_methods(["GET", "HEAD", "POST"])
def show_deployment(request: HttpRequest, key: str) -> HttpResponse:
    """Show the pre-game form for the requester's saved party `key`, or respond with a 404.

    A valid submission with `start` gets the page that starts the game instead. The saved party is
    not changed.
    """
    saved_party = get_owned_party_or_404(request, key)
    return _render_deployment_page(request, saved_party, result_party=saved_party, hidden_fields={})


@never_cache
@ensure_csrf_cookie
@require_safe
def show_deployment_from_code(request: HttpRequest) -> HttpResponse:
    """Show the pre-game page for the party that is encoded in the `party` query parameter.

    Event pages link here. The optional `saved` parameter is the key of the saved party whose game
    history gets the result; it is ignored unless the requester can access that party. A non-empty
    `fixed` locks the upgrades' bearers, the choices and any given `quest`. Return a 400 if `party`
    cannot be decoded.
    """
    hidden_fields = {name: request.GET.get(name, "") for name in ("party", "saved", "fixed")}
    key = hidden_fields["saved"]
    result_party = (
        get_accessible_parties(request).filter(key=key).first() if key.isalnum() else None
    )
    try:
        party = read_code(hidden_fields["party"], get_catalogue)
        transient_party = build_unsaved_party(party, result_party.owner if result_party else None)
    except ParseError as error:
        return render_error(request, 400, "This game cannot be opened", str(error))
    return _render_deployment_page(request, transient_party, result_party, hidden_fields)


def _render_deployment_page(
    request: HttpRequest,
    saved_party: SavedParty,
    result_party: SavedParty | None,
    hidden_fields: dict[str, str],
) -> HttpResponse:
    """Render the pre-game form or, if it is valid and has `start`, the page that starts the game.

    The form assigns the upgrades of `saved_party` to models, and picks the Quest and Scheme. An
    illegal party can start, but a roster or a party with no known model cannot. Assignments
    submitted for another revision of the party are discarded, and the form is shown again.

    The browser later posts the finished game to the game history of `result_party`. The form
    resubmits `hidden_fields` as hidden inputs. Nothing is written to the database.
    """
    # All input is in the query string, so that Back and reload preserve it.
    data = request.POST if request.method == "POST" else request.GET
    is_fixed = bool(hidden_fields.get("fixed"))
    has_assignments = (request.method == "POST" or "revision" in data) and not is_fixed
    # Form fields are positional, so they are invalid once the party's revision has changed.
    is_stale = has_assignments and data.get("revision") != str(saved_party.revision)
    form = UpgradeAssignmentForm(
        saved_party.party, saved_party.catalogue, data if has_assignments and not is_stale else None
    )
    verdict = saved_party.validate_party(form.party)
    plan = GamePlanForm(form.party, saved_party.catalogue, data)
    is_playable = form.party.kind == "party" and any(verdict.models)
    context = {
        "saved_party": saved_party,
        "catalogue": saved_party.catalogue,
        "faction": saved_party.faction,
        "form": form,
    }
    if "start" in data and is_playable and not (is_stale or form.errors or plan.errors):
        payload = serialize_game(saved_party, form.party) | serialize_plan(plan, result_party)
        return render(request, "play/start.html", context | {"game": payload})
    hidden_fields = hidden_fields | {
        "opponent": data["opponent"] if plan.opponent_party else "",
        "return": plan.return_path,
        "seed": plan.random_seed,
    }
    step_context = {
        "plan": plan,
        "random_quest": RANDOM_QUEST,
        "hidden_fields": {name: value for name, value in hidden_fields.items() if value},
        "is_fixed": is_fixed,
        "verdict": verdict,
        "is_stale": is_stale,
        "is_playable": is_playable,
    }
    return render(
        request, "play/deployment.html", context | step_context | form.build_context(verdict)
    )


# The game page is the same for everyone, so it has no CSRF token. This view changes no user's data.
@csrf_exempt
@require_POST
def parse_opponent_list(request: HttpRequest) -> HttpResponse:
    """Respond with the `opponent` in the posted `text` or `file`, or with an `error`.

    If the list is ambiguous, respond with `review`, the HTML of a form that confirms it. That form
    posts its answers here, with the key of the stored review.
    """
    try:
        if "review" in request.POST:
            return _confirm_opponent_list(request, request.POST["review"])
        file, text = request.FILES.get("file"), request.POST.get("text", "")
        if not (file or text.strip()):
            raise ParseError(_("Paste their link, code or list."), code="no-list")
        constraints = PartyConstraints(edition=request.POST.get("edition") or None)
        review = create_review(file.read(MAX_FILE_BYTES + 1) if file else text, constraints)
        catalogue = get_catalogue(review.party.edition)
        # A code or a link is the party as its player made it, so it has nothing to compare with.
        if review.has_original and list_ambiguities(review.party, catalogue, NO_CONSTRAINTS):
            return _render_opponent_review(request, review, store_review(review))
        return _respond_with_opponent(review.party)
    except ParseError as error:
        return JsonResponse({"error": str(error)}, status=400)


def _confirm_opponent_list(request: HttpRequest, key: str) -> HttpResponse:
    review = load_review(key)
    if "corrected_text" in request.POST:
        review = correct_review_text(review, request.POST["corrected_text"], NO_CONSTRAINTS)
        return _render_opponent_review(request, review, store_review(review))
    if "update" in request.GET:
        return _render_opponent_review(request, review, key)
    catalogue = get_catalogue(review.party.edition)
    resolution = resolve_prompts(review.party, catalogue, NO_CONSTRAINTS, request.POST)
    return _respond_with_opponent(resolution.party)


def _render_opponent_review(request: HttpRequest, review: ListReview, key: str) -> HttpResponse:
    screen = ReviewPresenter(request, review, NO_CONSTRAINTS, request.path, {"review": key})
    html = render_to_string("play/_opponent_review.html", {"screen": screen}, request)
    return HttpResponse(html) if screen.is_partial else JsonResponse({"review": html})


def _respond_with_opponent(party: Party) -> JsonResponse:
    opponent = serialize_opponent(party)
    if not opponent["pieces"]:
        raise ParseError(_("No model was recognised in this list."), code="no-models")
    return JsonResponse({"opponent": opponent})
