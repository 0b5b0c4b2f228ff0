"""Compare a list with an event's constraints, which `Event.build_constraints` returns."""

from django.utils.translation import gettext as _

from builder.events.models import Event, Version
from builder.parties.constraints import NamedConstraints
from rules import Party
from rules.constraints import PartyConstraints
from rules.party import PartyKind


def get_version_constraints(version: Version) -> NamedConstraints:
    """Return the constraints that the event now puts on the list of `version`.

    For a round's party they include the entry's current roster. If `version` is current, its stored
    verdict was computed under these constraints.
    """
    roster = version.entry.get_current_version() if version.round else None
    return version.entry.event.build_constraints(version.round, roster)


def is_probably_party(event: Event, original_kind: PartyKind, total_points: int) -> bool:
    """Return whether a main list seems to be a party, although `event` requires a roster.

    That is so if `original_kind`, the list's kind before the event's constraints were applied, is
    "party", or if `total_points` is within the event's party size and rosters may be larger.
    """
    fits_party = total_points <= event.party_size < event.roster_size
    return event.kind == "roster" and (original_kind == "party" or fits_party)


def describe_overrides(constraints: PartyConstraints, party: Party) -> list[str]:
    """Return a sentence for each of the settings of `party` that `constraints` would change.

    The settings are the edition, kind, format of play and size.
    """
    constrained_party, sentences = constraints.apply_to(party), []
    if party.edition != constrained_party.edition:
        sentences.append(
            _("Made as edition %(original)s; judged here as edition %(required)s.")
            % {"original": party.edition, "required": constrained_party.edition}
        )
    if party.kind != constrained_party.kind:
        sentences.append(
            _("Made as a party; judged here as a roster.")
            if party.kind == "party"
            else _("Made as a roster; judged here as a party.")
        )
    if party.play != constrained_party.play:
        sentences.append(
            _("Made as %(original)s; judged here as %(required)s.")
            % {"original": party.play.title(), "required": constrained_party.play.title()}
        )
    if party.size != constrained_party.size:
        sentences.append(
            _("Made as size %(original)s; judged here as size %(required)s.")
            % {"original": party.size, "required": constrained_party.size}
        )
    return sentences
