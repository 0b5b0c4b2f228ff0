"""Compute a player's next step in a round. It must stay cheap, because every open page polls it."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from django.db.models import QuerySet, Sum

from builder.events.models import Entry
from builder.events.permissions import Viewer
from builder.events.rounds.models import Deployment, Game, Report, Round
from builder.events.rounds.selectors import get_entry_games, get_published_games
from builder.events.rounds.services.deployments import get_list_round, get_valid_deployments
from builder.events.services.submissions import compute_request_id
from builder.events.visibility import (
    Submission,
    VisibleSubmission,
    get_visible_submission,
    list_current_submissions,
)


class Stage(StrEnum):
    NOT_STARTED = "not-started"
    UNPAIRED = "unpaired"
    DROPPED = "dropped"
    BYE = "bye"
    NO_LIST = "no-list"
    PICK = "pick"
    BLIND_LINK = "blind-link"
    UNVERIFIED_LINK = "unverified-link"
    DEPLOY = "deploy"
    DEPLOYED = "deployed"
    PLAY = "play"
    REPORTED = "reported"
    CONFIRM = "confirm"
    DISPUTED = "disputed"
    DONE = "done"
    FINAL = "final"


@dataclass
class PlayerState:
    """The state of `entry` in the latest published round."""

    entry: Entry

    @cached_property
    def round(self) -> Round | None:
        """The latest published round, if any. None for a withdrawn or removed entry."""
        if not self.entry.is_active:
            return None
        return self.entry.event.paired_rounds.exclude(published=None).order_by("number").last()

    @cached_property
    def games(self) -> list[Game]:
        return list(get_entry_games(self.entry)) if self.round else []

    @cached_property
    def game(self) -> Game | None:
        return next((game for game in self.games if game.round == self.round), None)

    @property
    def opponent(self) -> Entry | None:
        return self.game.get_opponent(self.entry) if self.game else None

    @cached_property
    def own_list(self) -> Submission | None:
        """The list that the player plays this round, or None.

        In a roster event it is the party picked for this round, and otherwise the entry's only
        list. None if `round` is None, no such list is submitted, or a judge has returned it to the
        player for correction.
        """
        if self.round is None:
            return None
        list_round = get_list_round(self.entry.event, self.round.number)
        submission = get_visible_submission(Viewer.PLAYER, self.entry, list_round)
        return submission if submission and not submission.is_returned else None

    @cached_property
    def opponent_list(self) -> VisibleSubmission | None:
        """The opponent's main list: the roster in a roster event, and otherwise the party.

        None before the event's reveal, or if there is no opponent, or if the opponent has no list
        or is withdrawn or removed.
        """
        submission = get_visible_submission(Viewer.PUBLIC, self.opponent) if self.opponent else None
        return submission if submission and submission.is_visible else None

    @property
    def own_deployment(self) -> Deployment | None:
        return self._deployments.get(self.entry.pk)

    @property
    def opponent_deployment(self) -> Deployment | None:
        """The opponent's revealed Deployment, only if this player has deployed too."""
        if self.opponent is None or self.own_deployment is None:
            return None
        deployment = self._deployments.get(self.opponent.pk)
        return deployment if deployment and deployment.state == Deployment.State.REVEALED else None

    @property
    def own_report(self) -> Report | None:
        return self._reports.get(self.entry.pk)

    @property
    def opponent_report(self) -> Report | None:
        return self._reports.get(self.opponent.pk) if self.opponent else None

    @cached_property
    def stage(self) -> Stage:
        if self.round is None:
            return Stage.NOT_STARTED
        if self.game and not self.game.result:
            return self._get_report_stage() or self._get_party_stage()
        is_last_round = self.round.number >= self.entry.event.rounds
        if is_last_round and self.games and self._is_round_over:
            return Stage.FINAL
        if self.entry.dropped:
            return Stage.DROPPED
        if self.game is None:
            return Stage.UNPAIRED
        return Stage.DONE if self.opponent else Stage.BYE

    @property
    def can_drop(self) -> bool:
        """Whether the player may drop out of the event now.

        True if their game in the latest published round has a result or is a bye, that round is not
        the event's last, and they have not dropped out already.
        """
        has_next_round = self.round is not None and self.round.number < self.entry.event.rounds
        return has_next_round and self.stage in (Stage.BYE, Stage.DONE)

    @property
    def digest(self) -> str:
        """A hash of what the player's entry page shows. The page polls it, and reloads on a change.

        It covers `stage` (the player's next step), the entry's status (such as checked in or
        dropped out), both players' lists, the round, and the player's own games and their current
        score reports. Other games' results count only once every published game has a result.
        """
        entry, current_round = self.entry, self.round
        submissions = list_current_submissions(Viewer.LINK_HOLDER, entry)
        visible_state: list[object] = [
            self.stage,
            (
                entry.waitlisted,
                entry.checked_in,
                entry.link_verified,
                entry.dropped,
                entry.removed,
                entry.event.revealed,
            ),
            [(submission.number, submission.ruling) for submission in submissions],
            current_round and (current_round.number, current_round.quest, current_round.end_time),
            [(game.pk, game.table, game.revision) for game in self.games],
            [str(report) for report in (self.own_report, self.opponent_report)],
            self.opponent_list and (self.opponent_list.number, self.opponent_list.is_returned),
        ]
        # Any result can change the player's rank, but a reload per result would overload a large
        # event.
        if self._is_round_over:
            visible_state.append(self._count_result_changes())
        return compute_request_id(repr(visible_state))[:16]

    @cached_property
    def _is_round_over(self) -> bool:
        """Whether a round is published and every game of every published round has a result.

        Earlier rounds are checked too, because a judge may have cleared one of their results.
        """
        return self.round is not None and not self._all_games.filter(result="").exists()

    @property
    def _all_games(self) -> QuerySet[Game]:
        return get_published_games(self.entry.event)

    def _count_result_changes(self) -> int:
        return self._all_games.aggregate(changes=Sum("revision"))["changes"] or 0

    def _get_report_stage(self) -> Stage | None:
        if self.own_report:
            return Stage.DISPUTED if self.opponent_report else Stage.REPORTED
        return Stage.CONFIRM if self.opponent_report else None

    def _get_party_stage(self) -> Stage:
        if self.own_deployment:
            return Stage.PLAY if self.opponent_deployment else Stage.DEPLOYED
        if self.own_list is None:
            has_roster = self.entry.event.kind == "roster" and self.entry.has_main_list
            return Stage.PICK if has_roster else Stage.NO_LIST
        if self.entry.is_link_blind:
            return Stage.BLIND_LINK
        return Stage.DEPLOY if self.own_list.is_visible else Stage.UNVERIFIED_LINK

    @cached_property
    def _deployments(self) -> dict[int, Deployment]:
        # An organiser who also plays may know a blind link, so such a link shows no Deployment.
        return (
            get_valid_deployments(self.game) if self.game and not self.entry.is_link_blind else {}
        )

    @cached_property
    def _reports(self) -> dict[int, Report]:
        return {report.entry_id: report for report in self.game.reports.all()} if self.game else {}
