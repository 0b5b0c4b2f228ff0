"""Validate a party: run the checks, and collect their findings into a verdict."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from rules.catalogue import Catalogue
from rules.checks import models as model_checks
from rules.checks import party as party_checks
from rules.checks import pool as pool_checks
from rules.checks.context import ModelContext, PartyContext
from rules.findings import Finding
from rules.mustering.types import Mustered
from rules.party import Party
from rules.prices import CostBreakdown
from rules.questions import strip_constraint_failures

VerdictStatus = Literal["legal", "needs-checking", "not-legal"]
# A judge's ruling on a roster, which overrides its computed verdict. Empty if there is none.
RosterRuling = Literal["", "accepted", "returned"]


class PerModelCheck:
    """A check that runs on each model in isolation."""

    def __init__(self, check: Callable[[ModelContext], Iterator[Finding]]) -> None:
        self.check = check


ValidationCheck = Callable[[PartyContext], Iterator[Finding]] | PerModelCheck

ROSTER_CHECKS: tuple[ValidationCheck, ...] = (
    party_checks.check_open_questions,
    party_checks.check_points,
    party_checks.check_not_empty,
    party_checks.check_faction_id,
    PerModelCheck(model_checks.check_profile_ids),
    PerModelCheck(model_checks.check_upgrade_ids),
    pool_checks.check_pool_ids,
    party_checks.check_faction_model,
    PerModelCheck(model_checks.check_model_affiliation),
    party_checks.check_model_limits,
    PerModelCheck(model_checks.check_recruitable),
    PerModelCheck(model_checks.check_mount),
    party_checks.check_companions,
    PerModelCheck(model_checks.check_upgrade_affiliation),
    pool_checks.check_pool_affiliation,
    party_checks.check_upgrade_limits,
    party_checks.check_roster_membership,
    party_checks.check_bans,
)
PARTY_ERROR_CHECKS = (
    *ROSTER_CHECKS,
    party_checks.check_model_count,
    party_checks.check_leader_count,
    PerModelCheck(model_checks.check_character_upgrades),
    PerModelCheck(model_checks.check_slots),
    PerModelCheck(model_checks.check_duplicate_upgrades),
    PerModelCheck(model_checks.check_upgrade_requirements),
    PerModelCheck(model_checks.check_model_choices),
    pool_checks.check_pool_choices,
)
NO_EFFECT_CHECK = PerModelCheck(model_checks.check_upgrade_effects)
PARTY_CHECKS = (
    *PARTY_ERROR_CHECKS,
    party_checks.check_authority,
    NO_EFFECT_CHECK,
    PerModelCheck(model_checks.check_encumbrance),
    pool_checks.check_pool_assignable,
)


@dataclass(frozen=True, slots=True)
class Verdict:
    edition: str
    points: CostBreakdown
    models: tuple[Mustered | None, ...]  # the result of `muster`
    findings: tuple[Finding, ...]

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple([finding for finding in self.findings if finding.severity == "error"])

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple([finding for finding in self.findings if finding.severity == "warning"])

    @property
    def legal(self) -> bool:
        return not self.errors

    @property
    def status(self) -> VerdictStatus:
        """The string "legal" or "not-legal", or "needs-checking" if there is an open question.

        An open question overrides errors, since its answer may fix them.
        """
        if "unconfirmed-reading" in [finding.code for finding in self.findings]:
            return "needs-checking"
        return "legal" if self.legal else "not-legal"


def validate(
    party: Party,
    catalogue: Catalogue,
    *,
    roster: Party | None = None,
    banned: Collection[str] = (),
    roster_ruling: RosterRuling = "",
) -> Verdict:
    """Return the verdict on `party`: its errors and warnings, points and mustered models.

    If `roster` is given, report an error unless `party` is a subset of it and `roster` is legal. A
    judge's `roster_ruling` of "accepted" or "returned" makes `roster` count as legal or illegal.
    `banned` holds profile and upgrade ids. If `party` is itself a roster, only `ROSTER_CHECKS` run,
    which omit the Leader, the maximum model count, bearers, choices and all warnings.
    """
    context = PartyContext(party, catalogue, roster, banned)
    findings = list(_run_checks(context, ROSTER_CHECKS if party.kind == "roster" else PARTY_CHECKS))
    findings += _check_roster(context, roster_ruling)
    return Verdict(catalogue.edition.id, context.breakdown, context.mustered, tuple(findings))


def _check_roster(context: PartyContext, ruling: RosterRuling) -> Iterator[Finding]:
    """Yield a `roster-not-legal` error if `context.roster`, the party's roster, is illegal.

    A judge's `ruling` of "accepted" (legal) or "returned" (illegal) replaces validation. If
    `ruling` is "", a roster with open questions is skipped, since `check_open_questions` reports
    it. The error has no details, since those who can view the party may not be allowed to see its
    roster.
    """
    roster = context.roster
    if roster is None or ruling == "accepted":
        return
    if ruling == "returned":
        yield Finding("roster-not-legal", subject="roster", variant="returned")
    # `check_open_questions` reports a roster that has open questions.
    elif not strip_constraint_failures(roster).questions:
        roster_context = PartyContext(
            replace(roster, kind="roster"), context.catalogue, None, context.banned
        )
        if any(find_errors(roster_context)):
            yield Finding("roster-not-legal", subject="roster")


def find_errors(context: PartyContext) -> Iterator[Finding]:
    """Yield the errors of `context.party` lazily, for callers that test many candidate parties.

    Unlike `validate`, it yields no warnings, and does not check that `context.roster` is legal.
    """
    return _run_checks(
        context, ROSTER_CHECKS if context.party.kind == "roster" else PARTY_ERROR_CHECKS
    )


def find_ineffective_upgrades(context: PartyContext) -> Iterator[Finding]:
    """Yield a `no-effect` warning for each upgrade that is legal but does nothing on its bearer."""
    return _run_checks(context, (NO_EFFECT_CHECK,))


def _run_checks(context: PartyContext, checks: Iterable[ValidationCheck]) -> Iterator[Finding]:
    findings_by_check: dict[object, list[Finding]] = {}
    for index, model in enumerate(context.models):
        if model.cached_findings is None:
            model.cached_findings = _run_model_checks(model)
        for model_check, finding in model.cached_findings:
            findings_by_check.setdefault(model_check, []).append(finding.copy_for_model(index))
    for check in checks:
        if not isinstance(check, PerModelCheck):
            yield from check(context)
        elif check in findings_by_check:
            yield from findings_by_check[check]


def _run_model_checks(model: ModelContext) -> list[tuple[object, Finding]]:
    checks = [check for check in PARTY_CHECKS if isinstance(check, PerModelCheck)]
    return [
        (model_check, finding) for model_check in checks for finding in model_check.check(model)
    ]
