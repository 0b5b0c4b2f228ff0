"""What a party is validated under: fixed game settings, a source roster and bans."""

from dataclasses import dataclass, replace

from rules.catalogue import Catalogue
from rules.party import Party, PartyKind, PlayFormat
from rules.questions import remove_resolved_questions, strip_constraint_failures
from rules.validation import RosterRuling, Verdict, validate

EVENT_DATE_KEY = "x-event-date"


@dataclass(frozen=True, kw_only=True)
class PartyConstraints:
    """The game settings, source roster and bans that apply to a party.

    An event, a roster or a command's flags impose them. A setting that is None is the party's own.
    """

    edition: str | None = None
    kind: PartyKind | None = None
    play: PlayFormat | None = None
    size: int | None = None  # the points limit
    roster: Party | None = None  # the roster that the party must be picked from
    roster_ruling: RosterRuling = ""
    banned: tuple[str, ...] = ()  # ids of profiles and upgrades
    is_from_event: bool = False

    @property
    def resolved_fields(self) -> set[str]:
        """The names of the party's fields that these constraints decide, except its edition."""
        field_names = {name for name in ("kind", "play", "size") if getattr(self, name)}
        if self.play == "guildsworn":
            field_names.add("faction")
        return field_names

    @property
    def default_faction(self) -> str | None:
        """The roster's faction if `play` is Rivalry, as a default for the parser and the editor.

        `apply_to` does not use it: a list with no faction is not legal under a Rivalry roster.
        """
        if self.roster is None or self.play != "rivalry":
            return None
        return self.roster.faction or None

    def apply_to(self, party: Party) -> Party:
        """Return `party` with these settings, and without the parser's questions about them.

        If `is_from_event`, the date and the errors that `party` recorded under an earlier event's
        constraints are removed too.
        """
        if self.is_from_event:
            party = set_event_date(strip_constraint_failures(party), "")
        play = self.play or party.play
        faction = party.faction or None
        if faction is None and play == "rivalry":
            faction = ""  # A Rivalry document must have a faction. An empty one gives a finding.
        return replace(
            remove_resolved_questions(party, self.resolved_fields),
            edition=self.edition or party.edition,
            kind=self.kind or party.kind,
            play=play,
            size=self.size or party.size,
            faction=faction,
        )

    def validate_party(self, party: Party, catalogue: Catalogue) -> Verdict:
        """Return the verdict on `party` under the roster and the bans.

        The settings are read from `party`, which should be a result of `apply_to`.
        """
        return validate(
            party,
            catalogue,
            roster=self.roster,
            banned=self.banned,
            roster_ruling=self.roster_ruling,
        )


NO_CONSTRAINTS = PartyConstraints()


def set_event_date(party: Party, iso_date: str) -> Party:
    """Return `party` with its event date set to `iso_date`, or removed if that is empty."""
    extra = tuple(pair for pair in party.extra if pair[0] != EVENT_DATE_KEY)
    return replace(party, extra=(*extra, (EVENT_DATE_KEY, iso_date)) if iso_date else extra)


def get_event_date(party: Party) -> str:
    return str(dict(party.extra).get(EVENT_DATE_KEY, ""))
