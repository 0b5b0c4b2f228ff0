"""Override an imported list's game settings, and store an event's data in an exported party.

An exported party (such as the one in the QR code or attachment of a printed list sheet) has no link
to its event or roster. So the errors that their constraints cause, and the event's date, are stored
in the party itself.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from builder.lists.exceptions import ParseError
from builder.lists.formats.document import GetCatalogue
from builder.lists.types import ParseResult
from rules import Catalogue, Party, Verdict, validate
from rules.constraints import PartyConstraints, get_event_date
from rules.questions import add_questions, make_constraint_failure

# An event may run for several days from its date.
EVENT_DURATION = timedelta(days=7)


def apply_constraints(
    parse_result: ParseResult, constraints: PartyConstraints, get_catalogue: GetCatalogue
) -> ParseResult:
    """Return `parse_result` with the settings of `constraints` applied to its party.

    Notes and open questions about those settings are dropped. Raise `ParseError` if the party's
    edition does not have the format of play `constraints.play`.
    """
    party = constraints.apply_to(parse_result.party)
    if constraints.play and party.play not in get_catalogue(party.edition).edition.plays:
        raise ParseError(
            _("Edition %(edition)s has no %(play)s."),
            code="play-unavailable",
            edition=party.edition,
            play=party.play,
        )
    resolved_fields = constraints.resolved_fields
    notes = tuple(note for note in parse_result.notes if note.topic not in resolved_fields)
    return replace(parse_result, party=party, notes=notes)


def attach_constraint_failures(
    party: Party,
    catalogue: Catalogue,
    verdict: Verdict,
    event_name: str = "",
    *,
    rulings: Sequence[str] = (),
    is_returned: bool = False,
) -> Party:
    """Return `party` with a question that lists the errors caused only by its constraints.

    `verdict` is the result of validating `party` under an event's or a roster's constraints. An
    exported copy loses those constraints, so the question keeps it illegal until a person dismisses
    it. The question's message includes `event_name` and `rulings`, the judges' decisions as
    sentences.

    Return `party` unchanged if there are no such errors, unless `is_returned`, which means that a
    judge has sent the list back to its player.
    """
    standalone_errors = validate(party, catalogue).errors if verdict.errors else ()
    failures = [finding.message for finding in verdict.errors if finding not in standalone_errors]
    if not (failures or is_returned):
        return party
    if event_name:
        introduction = [f"This list is not legal at {event_name}."]
    elif any(finding.code == "constraint-failure" for finding in verdict.errors):
        introduction = []  # that finding names its event
    else:
        introduction = ["This list is not legal under its roster or its event’s terms."]
    return add_questions(
        party, [make_constraint_failure(" ".join([*introduction, *rulings, *failures]))]
    )


def get_earliest_open_date() -> date:
    """Return today's date minus `EVENT_DURATION`. An event with an earlier date is over."""
    return timezone.now().date() - EVENT_DURATION


def is_for_open_event(party: Party) -> bool:
    try:
        return date.fromisoformat(get_event_date(party)) >= get_earliest_open_date()
    except ValueError:
        return False
