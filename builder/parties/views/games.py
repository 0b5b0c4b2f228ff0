"""Views of a party's or roster's finished games, and the endpoint that receives their scores."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from pydantic import ValidationError

from builder.accounts.guests import build_browser_owner_filter
from builder.exceptions import OperationRejectedError
from builder.guards.storage import StorageLimitExceededError
from builder.lists.exceptions import QuotaExceededError
from builder.lists.formats.document_errors import describe_first_error
from builder.parties.idempotency import (
    ChangeOutcome,
    ClientChange,
    make_rejected_outcome,
    parse_changes,
)
from builder.parties.models import FinishedGame, SavedParty
from builder.parties.selectors import (
    get_owned_party_or_404,
    get_win_loss_records,
    list_picked_parties,
)
from builder.parties.services.games import GameResult, save_game_result, set_game_removed
from builder.transactions import iterate_with_pauses


@require_safe
@never_cache
def show_game_record(request: HttpRequest, key: str) -> HttpResponse:
    saved_party = get_owned_party_or_404(request, key)
    parties = [saved_party, *list_picked_parties(saved_party)]
    removed_games = FinishedGame.objects.filter(saved__in=parties, removed=True)
    requested_key = request.GET.get("removed", "")
    just_removed = (
        removed_games.filter(key=requested_key).first() if requested_key.isalnum() else None
    )
    context = {
        "saved_party": saved_party,
        "catalogue": saved_party.catalogue,
        "faction": saved_party.faction,
        "record": get_win_loss_records(parties).get(saved_party),
        "just_removed": just_removed,
    }
    return render(request, "parties/game_record.html", context)


@require_POST
def receive_game_results(request: HttpRequest, key: str) -> HttpResponse:
    # A deleted party accepts games too, since it can be restored.
    saved_party = get_object_or_404(
        SavedParty.objects.filter(build_browser_owner_filter(request)), key=key
    )
    changes = iterate_with_pauses(parse_changes(request.POST))
    outcomes = {change["id"]: _store_result(saved_party, change) for change in changes}
    return JsonResponse({"outcomes": outcomes})


def _store_result(saved_party: SavedParty, change: ClientChange) -> ChangeOutcome:
    """Save the finished game in the JSON `change["result"]`, and return the outcome for the client.

    The outcome has a `refusal` if the JSON is invalid or a storage limit is exceeded. No
    idempotency record is needed: the result has a revision number, so a retry changes nothing.
    """
    try:
        save_game_result(saved_party, GameResult.model_validate_json(change.get("result", "")))
    except ValidationError as error:
        rejection = OperationRejectedError(
            _("This game cannot be read. %(cause)s"),
            code="invalid-game",
            cause=describe_first_error(error),
        )
        return make_rejected_outcome(rejection)
    except (QuotaExceededError, StorageLimitExceededError) as error:
        return make_rejected_outcome(error)
    return ChangeOutcome(changed=True)


@require_POST
def remove_game(request: HttpRequest, key: str, game: str) -> HttpResponse:
    """Soft-delete the finished game with key `game`, or restore it if `undo` is posted.

    The game belongs to the party with `key`, or to one picked from that roster. Redirect to the
    list of its games.
    """
    saved_party = get_owned_party_or_404(request, key)
    is_undo = "undo" in request.POST
    parties = [saved_party, *list_picked_parties(saved_party)]
    set_game_removed(parties, game, is_removed=not is_undo)
    return redirect(
        reverse("parties:record", args=[key], query={} if is_undo else {"removed": game})
    )
