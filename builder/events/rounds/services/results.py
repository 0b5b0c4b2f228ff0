"""Store game results: one player reports and the other confirms, or a judge decides.

Each write holds the event's lock, so writes are serialized. A repeated write changes nothing.
"""

from dataclasses import asdict, dataclass
from datetime import datetime

from django.db import transaction
from django.utils.translation import gettext_lazy as _

from builder.accounts.models import User
from builder.events.models import Entry
from builder.events.rounds.models import Game, LogLine, Report
from builder.events.services.versions import EventActionError, lock_event
from builder.guards.storage import charge_storage, measure_text
from rules.tournament.standings import MAX_VP

ResultLogAction = LogLine.Action


@dataclass(frozen=True)
class GameOutcome:
    """Both players' VP, or who forfeits. With neither, the game has no result."""

    first_vp: int | None = None
    second_vp: int | None = None
    forfeiter: str = ""

    @property
    def result(self) -> str:
        if self.forfeiter:
            return Game.Result.FORFEIT
        return "" if self.first_vp is None else Game.Result.PLAYED


@transaction.atomic
def submit_score(game: Game, entry: Entry, vp: int, vp_against: int, now: datetime) -> Game:
    """Store and log the score that `entry` reports, replacing its earlier one; return the game.

    `vp` and `vp_against` are the victory points of `entry` and of the opponent. If they match the
    opponent's report, they become the result. If they differ, the game is disputed. Repeating a
    report changes nothing. Raise EventActionError if the game is already disputed, has another
    result, is a bye or unpublished, does not include `entry`, or if a value exceeds ±`MAX_VP`.
    """
    return _store_report(_lock_game(game), entry, vp, vp_against, now)


@transaction.atomic
def confirm_score(game: Game, entry: Entry, vp: int, vp_against: int, now: datetime) -> Game:
    """Confirm the opponent's score report as `entry`, making it the result; return the game.

    `vp` and `vp_against` are the victory points that the page showed for `entry` and for the
    opponent. Raise EventActionError if the opponent's report has changed since, and in the same
    cases as `submit_score`.
    """
    game = _lock_game(game)
    matching_reports = game.reports.exclude(entry=entry).filter(vp=vp_against, vp_against=vp)
    if not game.result and not matching_reports.exists():
        raise EventActionError(
            _("The report has changed since you opened this page. Look at it again."),
            code="report-changed",
        )
    return _store_report(game, entry, vp, vp_against, now)


@transaction.atomic
def decide_result(
    game: Game, outcome: GameOutcome, revision: int, judge: User, now: datetime, note: str = ""
) -> Game:
    """Enter, correct or clear the result of `game` as `judge`, log it, and return the game.

    This ends any dispute. An empty `outcome` clears the result and deletes the players' reports.
    `revision` is the `Game.revision` that the judge's page showed. Raise EventActionError if it is
    stale, unless nothing would change, or if the game is a bye or unpublished.
    """
    game = _lock_game(game)
    if outcome == _get_outcome(game) and (game.result or not game.reports.exists()):
        return game
    if revision != game.revision:
        raise EventActionError(
            _("This result has changed since you opened the page. Look at it again."),
            code="result-changed",
        )
    if outcome.result:
        action = ResultLogAction.CORRECTED if game.result else ResultLogAction.ENTERED
    else:
        action = ResultLogAction.CLEARED
        game.reports.all().delete()
    _add_log_line(game, outcome, note, time=now, action=action, judge=judge)
    _save_outcome(game, outcome)
    return game


def _store_report(game: Game, entry: Entry, vp: int, vp_against: int, now: datetime) -> Game:
    if entry.pk not in (game.first_id, game.second_id):
        raise EventActionError(_("You do not play in this game."), code="not-in-game")
    if max(abs(vp), abs(vp_against)) > MAX_VP:
        raise EventActionError(
            _("VP must be between -%(limit)s and %(limit)s."), code="vp-out-of-range", limit=MAX_VP
        )
    outcome = (
        GameOutcome(vp, vp_against) if entry.pk == game.first_id else GameOutcome(vp_against, vp)
    )
    if game.result:
        if outcome != _get_outcome(game):
            raise EventActionError(
                _("This game already has a result. Ask a judge to correct it."),
                code="game-has-result",
            )
        return game
    if game.reports.filter(entry=entry, vp=vp, vp_against=vp_against).exists():
        return game
    if game.disputed:
        raise EventActionError(
            _("The two reports differ, so a judge will enter the result."), code="reports-differ"
        )
    score = {"vp": vp, "vp_against": vp_against}
    Report.objects.update_or_create(game=game, entry=entry, defaults=score)
    opponent_report = game.reports.exclude(entry=entry).first()
    if opponent_report is None:
        action = ResultLogAction.REPORTED
    elif (opponent_report.vp_against, opponent_report.vp) == (vp, vp_against):
        action = ResultLogAction.CONFIRMED
        _save_outcome(game, outcome)
    else:
        action, game.disputed = ResultLogAction.DISPUTED, True
        game.save(update_fields=["disputed"])
    _add_log_line(game, outcome, time=now, action=action, entry=entry)
    return game


def _add_log_line(game: Game, outcome: GameOutcome, note: str = "", **fields: object) -> None:
    charge_storage(measure_text(note), reserve_key=f"game {game.pk}")
    game.log.create(note=note, **fields, **asdict(outcome))


def _lock_game(game: Game) -> Game:
    lock_event(game.round.event)
    current_game = Game.objects.filter(pk=game.pk, round__published__isnull=False).first()
    if current_game is None:
        raise EventActionError(_("This pairing was cancelled."), code="pairing-taken-back")
    if current_game.second_id is None:
        raise EventActionError(_("A bye needs no result."), code="game-is-bye")
    return current_game


def _get_outcome(game: Game) -> GameOutcome:
    return GameOutcome(game.first_vp, game.second_vp, game.forfeiter)


def _save_outcome(game: Game, outcome: GameOutcome) -> None:
    game.first_vp, game.second_vp = outcome.first_vp, outcome.second_vp
    game.result, game.forfeiter, game.disputed = outcome.result, outcome.forfeiter, False
    game.revision += 1
    game.save()
