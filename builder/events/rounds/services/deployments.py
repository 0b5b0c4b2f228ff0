"""Seal and reveal Deployments. Neither player sees the other's until both have submitted one.

Each write holds the event's lock, so a withdrawal cannot race with the reveal.
"""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime

from django.db import transaction
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from builder.events.constraints import get_version_constraints
from builder.events.models import Entry, Event, Version
from builder.events.permissions import Viewer, can_view_list
from builder.events.rounds.models import Deployment, Game
from builder.events.rounds.selectors import get_entry_games
from builder.events.services.submissions import compute_request_id
from builder.events.services.validation import MAX_ATTEMPTS, ListBusyError
from builder.events.services.versions import EventActionError, lock_entry
from builder.guards.storage import charge_storage, measure_text
from builder.lists.formats.document import write_compact_json
from builder.parties.forms import UpgradeAssignmentForm
from rules import Verdict
from rules.game.deployment import assign_pool_automatically
from rules.party import strip_private

DeploymentState = Deployment.State
# The maximum of pool upgrades × models for a suggestion. It is far above any legal party, and
# beyond it the search would take too long.
MAX_SUGGESTION_COMBINATIONS = 200


@dataclass(frozen=True)
class DeploymentProposal:
    """The upgrade assignment form of a Deployment, and the verdict on the party that it gives."""

    form: UpgradeAssignmentForm
    verdict: Verdict
    # It adds no error to the list, which a judge may have accepted with errors.
    is_allowed: bool
    needs_judge: bool  # It retains an error of a list that no judge has accepted.
    # Form fields are positional, so posted data is valid only with the same digest.
    digest: str
    is_suggested: bool  # The pool's bearers were assigned automatically.


def get_list_round(event: Event, round_number: int) -> int:
    """Return the `Version.round` of the list that is played in round `round_number`.

    That is `round_number` in a roster event, and otherwise 0, the main list.
    """
    return round_number if event.kind == "roster" else 0


def build_deployment_proposal(version: Version, data: QueryDict) -> DeploymentProposal:
    """Build the form that assigns the upgrades of `version` to models, and validate its party.

    The initial assignment is the player's last Deployment of the same list, or else an automatic
    suggestion, which is skipped above `MAX_SUGGESTION_COMBINATIONS`. The form is bound to `data`
    only if `data["stamp"]` is the digest of that initial party, so input from a stale page is
    ignored. Nothing is saved.
    """
    constraints = get_version_constraints(version)
    catalogue, submitted_party = version.entry.event.catalogue, version.party
    earlier_deployments = version.entry.deployments.filter(version__document=version.document)
    if last_deployment := earlier_deployments.order_by("time").last():
        initial_party = last_deployment.party
    elif len(submitted_party.pool) * len(submitted_party.models) <= MAX_SUGGESTION_COMBINATIONS:
        initial_party = assign_pool_automatically(submitted_party, catalogue)
    else:
        initial_party = submitted_party
    digest = compute_request_id(write_compact_json(initial_party))[:16]
    form = UpgradeAssignmentForm(
        initial_party, catalogue, data if data.get("stamp") == digest else None
    )
    verdict = constraints.validate_party(form.party, catalogue)
    is_allowed = False
    if not form.errors:
        submitted_verdict = constraints.validate_party(submitted_party, catalogue)
        is_allowed = _count_errors(verdict) <= _count_errors(submitted_verdict)
    needs_judge = is_allowed and not (
        verdict.legal or version.snapshot.legal or version.is_overruled
    )
    is_suggested = not last_deployment and initial_party != submitted_party
    return DeploymentProposal(form, verdict, is_allowed, needs_judge, digest, is_suggested)


def get_valid_deployments(game: Game) -> dict[int, Deployment]:
    """Return the valid Deployments of `game`, sealed or revealed, keyed by entry id.

    One is invalid if its player withdrew it, if a judge has since returned its list for correction,
    or if that list has been replaced by a different one. Once a Deployment is revealed, a
    replacement invalidates it only if staff made the replacement.
    """
    deployments = game.deployments.exclude(state=DeploymentState.TAKEN_BACK).select_related(
        "version"
    )
    return {
        deployment.entry_id: deployment
        for deployment in deployments
        if _is_deployment_valid(deployment)
    }


def submit_deployment(game: Game, entry: Entry, data: QueryDict, now: datetime) -> None:
    """Store the upgrade assignment in `data` as the Deployment of `entry` for `game`.

    It is hidden from the opponent until both players have submitted one, which reveals both. Any
    Deployment of `game` that `get_valid_deployments` omits, including the opponent's, gets the
    state `TAKEN_BACK`, so that it cannot become valid again.

    Raise EventActionError if the game is unpublished or has a result, if `entry` has already
    deployed or has no list that its private link may view, if a blind organiser has seen that link,
    if `data` is from a stale page or adds a rule error to the list, or if the list has errors that
    no judge has accepted.
    """
    # A large party takes long to validate, so that is done before the lock is taken.
    for _attempt in range(MAX_ATTEMPTS):
        entry = Entry.objects.select_related("event").filter(pk=entry.pk).first() or entry
        inputs = _read_proposal_inputs(entry)
        version = entry.get_current_version(get_list_round(entry.event, game.round.number))
        proposal = build_deployment_proposal(version, data) if version else None
        with transaction.atomic():
            locked_game, locked_entry = _lock_game_and_entry(game, entry)
            if _read_proposal_inputs(locked_entry) == inputs:
                return _store_deployment(locked_game, locked_entry, version, proposal, now)
    raise ListBusyError


def _read_proposal_inputs(entry: Entry) -> tuple[object, ...]:
    """Return what a `DeploymentProposal` of `entry` depends on, in a form that is quick to read."""
    return (
        entry.event.build_constraints(),
        set(entry.versions.filter(current=True).values_list("pk", "ruling")),
        set(entry.deployments.values_list("pk", "time")),
    )


def _store_deployment(
    game: Game,
    entry: Entry,
    version: Version | None,
    proposal: DeploymentProposal | None,
    now: datetime,
) -> None:
    """Store `proposal`, which was built from `version`. The caller holds the event's lock."""
    valid_deployments = get_valid_deployments(game)
    if entry.pk in valid_deployments:
        raise EventActionError(
            _("You have deployed already. This page shows how."), code="already-deployed"
        )
    if version is None or proposal is None or version.is_returned:
        raise EventActionError(_("You have not handed in a party for this round."), code="no-party")
    version.entry = entry  # Its visibility depends on the entry as it is under the lock.
    if not can_view_list(Viewer.PLAYER, version):
        raise EventActionError(
            _("This link does not show your party yet. Check in at the desk."),
            code="link-unverified",
        )
    if not proposal.form.is_bound:
        raise EventActionError(
            _("Your party has changed since you opened this page. Look at it again."),
            code="party-changed",
        )
    if not proposal.is_allowed:
        raise EventActionError(
            _("That is not a legal way to deploy. Fix what is marked, and deploy again."),
            code="illegal-deployment",
        )
    # If a judge returned the list after the reveal, its player would pick again knowing the
    # opponent's party.
    if proposal.needs_judge:
        raise EventActionError(
            _("You have not deployed: a judge must accept or return this party first."),
            code="ruling-needed",
        )
    # An invalidated Deployment must not become valid again if a judge reverts a return.
    game.deployments.exclude(entry__in=list(valid_deployments)).update(
        state=DeploymentState.TAKEN_BACK
    )
    public_party = replace(strip_private(proposal.form.party), player="", extra=())
    fields = {"version": version, "document": write_compact_json(public_party), "time": now}
    charge_storage(measure_text(fields["document"]), reserve_key=f"entry {entry.key}")
    game.deployments.update_or_create(
        entry=entry, defaults=fields | {"state": DeploymentState.SEALED}
    )
    if valid_deployments:
        game.deployments.update(state=DeploymentState.REVEALED)


@transaction.atomic
def withdraw_deployment(game: Game, entry: Entry) -> None:
    game, entry = _lock_game_and_entry(game, entry)
    deployment = get_valid_deployments(game).get(entry.pk)
    if deployment and deployment.state == DeploymentState.REVEALED:
        raise EventActionError(
            _("Both parties are revealed, so yours can no longer change."), code="parties-revealed"
        )
    if deployment:
        deployment.state = DeploymentState.TAKEN_BACK
        deployment.save(update_fields=["state"])


def _lock_game_and_entry(game: Game, entry: Entry) -> tuple[Game, Entry]:
    entry = lock_entry(entry)
    current_game = get_entry_games(entry).filter(pk=game.pk).first()
    if current_game is None:
        raise EventActionError(_("This pairing was cancelled."), code="pairing-taken-back")
    if current_game.result:
        raise EventActionError(_("This game already has a result."), code="game-has-result")
    if entry.is_link_blind:
        raise EventActionError(
            _("The organiser plays and has seen this link. Ask a judge for a new one."),
            code="link-seen-by-organiser",
        )
    return current_game, entry


def _is_deployment_valid(deployment: Deployment) -> bool:
    """Return whether the list that `deployment` was made from is still in effect.

    It is not if a judge has returned it or a later version for correction, or if a different list
    has replaced it. Once `deployment` is revealed, only a replacement by staff counts, not one by
    the player.
    """
    deployed_version = deployment.version
    versions_since = Version.objects.filter(
        entry=deployment.entry_id, round=deployed_version.round, number__gte=deployed_version.number
    )
    changed_versions = versions_since.exclude(checksum=deployed_version.checksum)
    if deployment.state == DeploymentState.REVEALED:
        changed_versions = changed_versions.filter(
            source__in=[Version.Source.DESK, Version.Source.AMENDED]
        )
    return not (versions_since.filter(ruling=Version.Ruling.RETURNED) | changed_versions).exists()


def _count_errors(verdict: Verdict) -> Counter[tuple[str, str | None]]:
    return Counter((finding.code, finding.subject) for finding in verdict.errors)
