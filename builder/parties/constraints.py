"""The constraints that an event or a roster imposes on a saved party, and its submissions."""

import json
from dataclasses import dataclass

from django.utils.translation import gettext as _

from builder.catalogue.cache import get_catalogue
from builder.lists.formats.document import read_stored_document, write_document
from rules import Finding, Party, Verdict
from rules.checksum import compute_checksum
from rules.constraints import PartyConstraints


@dataclass(frozen=True, kw_only=True)
class NamedConstraints(PartyConstraints):
    """Constraints, with what pages show about the event or roster that imposes them."""

    name: str  # of the event or roster
    round: int = 0  # the event's round, or 0 unless they are for one round's party
    event_key: str = ""
    event_date: str = ""  # in ISO 8601
    round_size: int | None = None  # the size of the parties that are picked from a roster
    return_path: str = ""  # the page on which the party is submitted, while its link is valid
    is_outdated: bool = False  # some values can no longer be refreshed from the event

    @property
    def label(self) -> str:
        if not self.round:
            return self.name
        return _("%(event)s, round %(round)s") % {"event": self.name, "round": self.round}

    @property
    def is_size_editable(self) -> bool:
        return self.size is None


def build_roster_constraints(
    roster: Party, title: str, event_constraints: NamedConstraints | None
) -> NamedConstraints:
    """Return the constraints for a party picked from `roster`, whose title is `title`.

    They fix the roster's edition and format of play. `event_constraints`, those of the event that
    the roster was built for, supply the name, the bans and the party's points limit (their
    `round_size`). If they are None, the name is `title`. The player may edit the points limit
    unless they supply one.
    """
    size = event_constraints.round_size if event_constraints else None
    return NamedConstraints(
        name=event_constraints.name if event_constraints else title,
        roster=roster,
        banned=event_constraints.banned if event_constraints else (),
        event_key=event_constraints.event_key if event_constraints else "",
        event_date=event_constraints.event_date if event_constraints else "",
        edition=roster.edition,
        kind="party",
        play=roster.play,
        size=size,
        is_outdated=bool(event_constraints and event_constraints.is_outdated),
    )


@dataclass(frozen=True)
class EventLink:
    """The link through which a party is built: an entry's private link, or else an invitation."""

    event_id: int
    entry_id: int | None
    token: str  # the secret in the link's URL


def serialize_constraints(constraints: NamedConstraints | None) -> str:
    """Return the snapshot of an event's `constraints` that a saved party stores, or "" for None."""
    if constraints is None:
        return ""
    # The keys are stored in the database, so changing one takes a data migration.
    return json.dumps(
        {
            "name": constraints.name,
            "round": constraints.round,
            "roster": write_document(constraints.roster) if constraints.roster else None,
            "roster_ruling": constraints.roster_ruling,
            "banned": constraints.banned,
            "event": constraints.event_key,
            "event_date": constraints.event_date,
            "round_size": constraints.round_size,
            "edition": constraints.edition,
            "kind": constraints.kind,
            "play": constraints.play,
            "size": constraints.size,
        }
    )


def deserialize_constraints(text: str) -> NamedConstraints:
    data = json.loads(text)
    return NamedConstraints(
        name=data["name"],
        round=data["round"],
        roster=read_stored_document(data["roster"], get_catalogue) if data["roster"] else None,
        roster_ruling=data["roster_ruling"],
        banned=tuple(data["banned"]),
        is_from_event=True,
        event_key=data["event"],
        event_date=data["event_date"],
        round_size=data["round_size"],
        edition=data["edition"],
        kind=data["kind"],
        play=data["play"],
        size=data["size"],
    )


@dataclass(frozen=True, kw_only=True)
class PartySubmission:
    """The link from a saved party to an event entry that it was submitted to, and its status."""

    constraints: NamedConstraints  # the event's, for that list
    entry_path: str
    resubmit_path: str  # empty once the event accepts no resubmission
    # Empty if the entry's link may not see the list, since a comparison would confirm a guess.
    checksum: str
    status: str  # the verdict's status, or "returned" or "accepted" once a judge has ruled
    is_from_dashboard: bool  # a judge has amended or replaced the player's submission
    pick_constraints: NamedConstraints | None  # for the parties of a roster
    is_sealed: bool  # the event has not revealed the list

    def is_different_from(self, party: Party) -> bool:
        return bool(self.checksum) and not self.matches_party(party)

    def matches_party(self, party: Party) -> bool:
        return compute_checksum(self.constraints.apply_to(party)) == self.checksum

    def find_failure(self, party: Party, local_verdict: Verdict) -> Finding | None:
        """Return an error finding if this submission's event would reject `party`, or else None.

        Errors that are already in `local_verdict`, the party's own verdict, are ignored, so the
        result is None if the event finds no others. If `party` is the submitted list, a judge's
        ruling replaces validation: "accepted" gives None, and "returned" gives an error.
        """
        event_name = self.constraints.label
        ruling = self.status if self.matches_party(party) else ""
        if ruling == "accepted":
            return None
        if ruling == "returned":
            message = f"A judge of {event_name} has returned this list."
        else:
            reported_errors = {(error.code, error.subject) for error in local_verdict.errors}
            event_party = self.constraints.apply_to(party)
            errors = self.constraints.validate_party(
                event_party, get_catalogue(event_party.edition)
            ).errors
            causes = [
                event_error.message
                for event_error in errors
                if (event_error.code, event_error.subject) not in reported_errors
            ]
            if not causes:
                return None
            message = " ".join([f"This list is not legal at {event_name}.", *causes])
        return Finding("constraint-failure", subject="event", values={"message": message})
