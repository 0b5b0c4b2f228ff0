"""Template data for a round, and for a player's next step on their private entry page."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, QueryDict
from django.urls import reverse

from builder.events.constraints import get_version_constraints
from builder.events.forms import generate_nonce
from builder.events.models import Entry, Event
from builder.events.permissions import Viewer
from builder.events.rounds.forms import ScoreForm
from builder.events.rounds.models import Deployment, Game, Round
from builder.events.rounds.player_state import PlayerState, Stage
from builder.events.rounds.selectors import (
    RankedEntry,
    compute_event_standings,
    compute_game_vp,
    compute_standings_from_games,
    get_scoring,
    list_pairings,
    list_published_games,
    list_round_games,
    rank_entries,
)
from builder.events.rounds.services.deployments import DeploymentProposal, build_deployment_proposal
from builder.events.selectors import MAX_LISTED_PARTIES, partition_saved_parties
from builder.events.services.versions import get_entry_constraints
from builder.events.visibility import get_visible_submission, list_current_submissions
from builder.lists.formats.code import write_code
from builder.lists.formats.document import write_compact_json
from builder.lists.limits import MAX_LINK
from builder.parties.selectors import get_listed_parties, load_full_party, load_party_summaries
from rules import Party, Verdict
from rules.checksum import compute_checksum
from rules.party import strip_private
from rules.records import Quest
from rules.tournament.pairing import count_pairings
from rules.tournament.standings import Scoring

MAX_PARTY_OPTIONS = 6
# The steps of the progress indicator, with the stages that each covers.
PROGRESS_STEPS = {
    "Pick": (Stage.PICK,),
    "Deploy": (Stage.NO_LIST, Stage.UNVERIFIED_LINK, Stage.DEPLOY),
    "Reveal": (Stage.DEPLOYED,),
    "Play": (Stage.PLAY, Stage.BLIND_LINK),
    "Report": (Stage.REPORTED, Stage.CONFIRM, Stage.DISPUTED),
}


@dataclass(frozen=True)
class RoundGameRow:
    game: Game
    vp: list[int] | None
    points: list[int]  # Each player's tournament points before this round.
    is_repeat: bool  # A rematch, or a second bye.


@dataclass(frozen=True)
class RoundSummary:
    """A round as the dashboard, the projector and the printouts show it."""

    round: Round
    quest_name: str
    game_rows: list[RoundGameRow]
    standings: list[RankedEntry]  # After all published rounds.
    scoring: Scoring
    is_event_finished: bool

    @property
    def unfinished_games(self) -> list[Game]:
        return [row.game for row in self.game_rows if not row.game.result]

    @property
    def paired_entries(self) -> list[Entry]:
        return [entry for row in self.game_rows for entry in row.game.players]

    @property
    def has_results(self) -> bool:
        """Whether any player in the standings has a loss or a draw, which shows that a game ended.

        Wins are not counted, because a bye is a win before any game has ended.
        """
        return any(
            ranked_entry.standing.losses or ranked_entry.standing.draws
            for ranked_entry in self.standings
        )


def build_round_summary(event: Event, round_: Round) -> RoundSummary:
    all_games = list_published_games(event)
    scoring = get_scoring(event)
    games = list_round_games(round_)
    earlier_games = [game for game in all_games if game.round.number < round_.number]
    pairing_counts = count_pairings(list_pairings(earlier_games))
    paired_entries = [entry for game in games for entry in game.players]
    points = {
        ranked_entry.entry: ranked_entry.standing.points
        for ranked_entry in rank_entries(paired_entries, earlier_games, scoring)
    }
    game_rows = [
        RoundGameRow(
            game,
            compute_game_vp(game, scoring),
            [points[entry] for entry in game.players],
            frozenset(players) in pairing_counts,
        )
        for game, players in zip(games, list_pairings(games), strict=True)
    ]
    is_last_round_published = bool(all_games) and all_games[-1].round.number >= event.rounds
    is_event_finished = is_last_round_published and all(game.result for game in all_games)
    quest = event.catalogue.quests.get(round_.quest)
    standings = compute_standings_from_games(all_games, scoring)
    return RoundSummary(
        round_, quest.name if quest else "", game_rows, standings, scoring, is_event_finished
    )


@dataclass(frozen=True)
class RoundPartyOption:
    """A legal party that the player can submit for the round with one tap."""

    title: str
    party: Party
    verdict: Verdict

    @property
    def document(self) -> str:
        return write_compact_json(self.party)


@dataclass(frozen=True)
class PlayerGameRow:
    """A game as one of its players sees it."""

    game: Game
    opponent: str
    vp: int | None = None
    vp_against: int | None = None
    has_forfeited: bool = False


@dataclass
class PlayerStatePresenter(PlayerState):
    """The template data for a player's current round, at the top of their private entry page."""

    request: HttpRequest

    @cached_property
    def game_query(self) -> QueryDict:
        """The query parameters if `?game=` is the current game's id, else an empty QueryDict.

        They prefill the score and Deployment forms, so values for another game must be ignored.
        """
        is_current_game = self.game and self.request.GET.get("game") == str(self.game.pk)
        return self.request.GET if is_current_game else QueryDict()

    @property
    def progress(self) -> list[tuple[str, bool]]:
        """A (name, is_current) pair for each of `PROGRESS_STEPS`, the phases of a player's round.

        "Pick" is omitted unless this is a roster event. A score in the query string makes "Report"
        the current one.
        """
        stage = Stage.REPORTED if self.has_query_score else self.stage
        steps = [(name, stage in stages) for name, stages in PROGRESS_STEPS.items()]
        return steps if self.entry.event.kind == "roster" else steps[1:]

    @property
    def quest(self) -> Quest | None:
        return self.entry.event.catalogue.quests.get(self.round.quest) if self.round else None

    @cached_property
    def party_options(self) -> list[RoundPartyOption]:
        """Up to `MAX_PARTY_OPTIONS` legal parties that the player can submit for this round.

        The requesting owner's saved parties come first, then the entry's parties from earlier
        rounds, latest first and without repeats. It is empty without a published round or a roster.
        So that no sealed list leaks, it is also empty if the private link's holder may not view the
        roster, or if an organiser who must not see sealed lists has seen that link.
        """
        roster = get_visible_submission(Viewer.PLAYER, self.entry)
        if self.round is None or self.entry.is_link_blind:
            return []
        if roster is None or not roster.is_visible:
            return []
        constraints = get_entry_constraints(self.entry, self.round.number)
        legal_parties, _ = partition_saved_parties(
            constraints, load_party_summaries(get_listed_parties(self.request)[:MAX_LISTED_PARTIES])
        )
        options = [
            RoundPartyOption(saved_party.title, load_full_party(saved_party).party, verdict)
            for saved_party, verdict in legal_parties[:MAX_PARTY_OPTIONS]
        ]
        earlier_parties = [
            submission
            for submission in list_current_submissions(Viewer.PLAYER, self.entry)
            if submission.is_visible and 0 < submission.round < self.round.number
        ]
        for submission in reversed(earlier_parties):
            verdict = constraints.validate_party(submission.party, self.entry.event.catalogue)
            if verdict.legal and all(
                compute_checksum(option.party) != submission.checksum for option in options
            ):
                options.append(
                    RoundPartyOption(f"As in round {submission.round}", submission.party, verdict)
                )
        return options[:MAX_PARTY_OPTIONS]

    @property
    def nonce(self) -> str:
        return generate_nonce()

    @cached_property
    def deployment_proposal(self) -> DeploymentProposal | None:
        if not (self.own_list and self.own_list.is_visible):
            return None
        return build_deployment_proposal(self.own_list.version, self.game_query)

    @property
    def assignment_rows(self) -> dict[str, Any]:
        proposal = self.deployment_proposal
        return proposal.form.build_context(proposal.verdict) if proposal else {}

    @property
    def own_party(self) -> dict[str, Any] | None:
        return self._build_party_context(self.own_deployment)

    @property
    def opponent_party(self) -> dict[str, Any] | None:
        return self._build_party_context(self.opponent_deployment)

    @cached_property
    def play_link(self) -> str:
        """The URL that opens this game in the `play` app, or "" without a game or playable party.

        It carries the player's Deployment, or else their submitted list, with the Quest, and the
        opponent's revealed Deployment if the URL stays within `MAX_LINK`. When the game ends, that
        app returns to the player's entry page with the score.
        """
        own_list, deployment = self.own_list, self.own_deployment
        if self.game is None:
            return ""
        if deployment:
            checksum = deployment.version.checksum
            fields = {"party": write_code(deployment.party), "fixed": "1"}
        elif own_list and own_list.is_visible:
            checksum = own_list.checksum
            fields = {"party": write_code(strip_private(own_list.party))}
        else:
            return ""
        fields["return"] = f"{self.entry.private_path}?game={self.game.pk}"
        if self.quest:
            fields["quest"] = self.quest.id
        for saved_party in get_listed_parties(self.request)[:MAX_LISTED_PARTIES]:
            if compute_checksum(saved_party.party) == checksum:
                fields.setdefault("saved", saved_party.key)
        link = f"{reverse('play:start')}?{urlencode(fields)}"
        if self.opponent_deployment and self.opponent:
            opponent_party = replace(self.opponent_deployment.party, name=self.opponent.player)
            full_link = f"{link}&{urlencode({'opponent': write_code(opponent_party)})}"
            return full_link if len(full_link) <= MAX_LINK else link
        return link

    @property
    def has_query_score(self) -> bool:
        """Whether the query string has a score (`vp`) for the current game.

        The `play` app passes one back, and so does the redirect after a rejected report.
        """
        return "vp" in self.game_query

    @cached_property
    def score_form(self) -> ScoreForm:
        if self.has_query_score:
            return ScoreForm(self.game_query)
        report = self.own_report
        return ScoreForm(
            initial={"vp": report.vp, "vp_against": report.vp_against} if report else {}
        )

    @property
    def has_conflicting_score(self) -> bool:
        """Whether the score in the query string is invalid or differs from the opponent's report.

        False if the query string has no score or the opponent has not reported.
        """
        opponent_report, form = self.opponent_report, self.score_form
        if opponent_report is None or not self.has_query_score:
            return False
        return not form.is_valid() or form.cleaned_data != {
            "vp": opponent_report.vp_against,
            "vp_against": opponent_report.vp,
        }

    @cached_property
    def game_rows(self) -> list[PlayerGameRow]:
        """The player's games, latest first."""
        scoring, rows = get_scoring(self.entry.event), []
        for game in self.games:
            opponent, is_first = game.get_opponent(self.entry), game.first_id == self.entry.pk
            scores = compute_game_vp(game, scoring) or []
            vp, vp_against, *_ = (*(scores if is_first else scores[::-1]), None, None)
            seat = Game.Forfeiter.FIRST if is_first else Game.Forfeiter.SECOND
            has_forfeited = game.forfeiter in (seat, Game.Forfeiter.BOTH)
            name = opponent.player if opponent else ""
            rows.append(PlayerGameRow(game, name, vp, vp_against, has_forfeited))
        return rows

    @cached_property
    def standings(self) -> list[RankedEntry]:
        return compute_event_standings(self.entry.event)

    @property
    def ranked_entry(self) -> RankedEntry | None:
        return next((row for row in self.standings if row.entry.pk == self.entry.pk), None)

    def _build_party_context(self, deployment: Deployment | None) -> dict[str, Any] | None:
        if deployment is None:
            return None
        constraints = get_version_constraints(deployment.version)
        party, catalogue = constraints.apply_to(deployment.party), self.entry.event.catalogue
        return {
            "party": party,
            "catalogue": catalogue,
            "verdict": constraints.validate_party(party, catalogue),
        }
