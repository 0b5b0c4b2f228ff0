"""A player's actions during rounds, posted from their private entry page.

Each form about a game posts that game's id, so a stale page cannot change a different game.
"""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST, require_safe

from builder.events.models import Entry
from builder.events.rounds import selectors
from builder.events.rounds.forms import ScoreForm
from builder.events.rounds.models import Game
from builder.events.rounds.player_state import PlayerState
from builder.events.rounds.services import deployments as deployment_services
from builder.events.rounds.services import results as result_services
from builder.events.services import attendance as attendance_services
from builder.events.services.versions import EventActionError
from builder.events.views.base import View, check_form, require_entry_token
from builder.guards.errors import flash_rejection
from builder.lists.limits import MAX_LINK


def wrap_game_action(action: Callable[[HttpRequest, Game, Entry], None]) -> View:
    """Return a POST view that calls `action(request, game, entry)` and redirects to the entry.

    The entry comes from the private link's token in the URL, and the posted `game` must be one of
    its published games. On EventActionError the view shows the message, and passes the posted
    values back in the query string if they fit in `MAX_LINK`.
    """

    @wraps(action)
    def handle_request(request: HttpRequest, entry: Entry) -> HttpResponse:
        games = {str(game.pk): game for game in selectors.get_entry_games(entry)}
        with flash_rejection(request):
            if not entry.is_active:
                raise EventActionError(
                    _("This entry is no longer in the event. Ask the organiser."),
                    code="entry-inactive",
                )
            if (game := games.get(request.POST.get("game", ""))) is None:
                raise EventActionError(
                    _("Your pairing has changed since you opened this page."),
                    code="pairing-changed",
                )
            action(request, game, entry)
            return redirect(entry.private_path)
        return redirect(_build_retry_url(request, entry))

    return require_entry_token(require_POST(handle_request))


def _build_retry_url(request: HttpRequest, entry: Entry) -> str:
    posted_values = request.POST.copy()
    for name in ("csrfmiddlewaretoken", "visit"):
        posted_values.pop(name, None)
    retry_url = f"{entry.private_path}?{posted_values.urlencode()}"
    return retry_url if len(retry_url) <= MAX_LINK else entry.private_path


@require_entry_token
@require_safe
def get_state_digest(request: HttpRequest, entry: Entry) -> HttpResponse:
    return JsonResponse({"stamp": PlayerState(entry).digest})


@require_entry_token
@require_POST
def drop_out(request: HttpRequest, entry: Entry) -> HttpResponse:
    if PlayerState(entry).can_drop:
        attendance_services.drop_entry(entry, timezone.now())
    elif not entry.dropped:
        messages.error(request, "You can drop out here only between games. Ask at the desk.")
    return redirect(entry.private_path)


@wrap_game_action
def deploy_party(request: HttpRequest, game: Game, entry: Entry) -> None:
    deployment_services.submit_deployment(game, entry, request.POST, timezone.now())


@wrap_game_action
def withdraw_party(request: HttpRequest, game: Game, entry: Entry) -> None:
    deployment_services.withdraw_deployment(game, entry)


@wrap_game_action
def submit_score_report(request: HttpRequest, game: Game, entry: Entry) -> None:
    result_services.submit_score(
        game, entry, *_get_cleaned_score(ScoreForm(request.POST)), timezone.now()
    )


@wrap_game_action
def submit_score_confirmation(request: HttpRequest, game: Game, entry: Entry) -> None:
    # The prefix keeps a rejected confirmation from being redisplayed as the player's own score.
    form = ScoreForm(request.POST, prefix="shown")
    result_services.confirm_score(game, entry, *_get_cleaned_score(form), timezone.now())


def _get_cleaned_score(form: ScoreForm) -> tuple[int, int]:
    check_form(form)
    return form.cleaned_data["vp"], form.cleaned_data["vp_against"]
