"""Render a submitted version as a PDF sheet."""

from dataclasses import replace

from builder.events.constraints import get_version_constraints
from builder.events.models import Version
from builder.lists.presenters import STATUS_NAMES
from builder.printing.sheets import SheetRemark, render_sheet_pdf
from rules.constraints import PartyConstraints


def describe_changed_verdict(version: Version, constraints: PartyConstraints) -> str:
    """Validate `version` again under `constraints`, and summarize the verdict if it has changed.

    The summary has the new status and points total, which a catalogue correction may have changed.
    Return "" if both equal the stored ones. Nothing is saved.
    """
    current_verdict = constraints.validate_party(version.party, version.entry.event.catalogue)
    snapshot = version.snapshot
    if (current_verdict.status, current_verdict.points.total) == (snapshot.status, snapshot.total):
        return ""
    return _format_verdict_summary(version, current_verdict.status, current_verdict.points.total)


def render_version_pdf(version: Version, paper: str, site_url: str) -> bytes:
    event, constraints = version.entry.event, get_version_constraints(version)
    label = constraints.label
    # The sheet uses the current catalogue. If that changes the verdict, state the binding one too.
    if describe_changed_verdict(version, constraints):
        summary = _format_verdict_summary(version, version.snapshot.status, version.snapshot.total)
        label += f" (as handed in: {summary})"
    party = replace(version.party, player=version.entry.player)
    if version.round and not party.name.strip():
        party = replace(party, name=f"Round {version.round} party")
    return render_sheet_pdf(
        party,
        event.catalogue,
        paper=paper,
        event=label,
        event_date=event.date.isoformat(),
        rounds=None if version.round else event.rounds,
        verdict=constraints.validate_party(party, event.catalogue),
        site=site_url,
        remarks=_list_remarks(version),
    )


def _list_remarks(version: Version) -> list[SheetRemark]:
    judge = version.ruled_by or "a judge"
    # Omit the reason: it is for the player, and opponents see the sheet.
    if version.is_returned:
        sentence = f"Returned by {judge}. This list is not accepted for play."
        return [SheetRemark("Ruling", "Returned", sentence, "returned")]
    if version.is_overruled:
        sentence = f"Accepted by {judge}, overruling the verdict: “{version.reason}”"
        return [SheetRemark("Ruling", "Accepted by a judge’s ruling", sentence, "accepted")]
    return []


def _format_verdict_summary(version: Version, status: str, total: int) -> str:
    points_name = version.entry.event.catalogue.edition.points_name
    return f"{STATUS_NAMES[status].lower()} at {total} {points_name}"
