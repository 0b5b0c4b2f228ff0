"""What a share link shows to its visitors."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from builder.catalogue.cache import get_catalogue
from builder.lists.constraints import attach_constraint_failures
from builder.lists.formats.code import read_code
from builder.parties.models import SavedParty
from builder.parties.selectors import list_picked_parties
from rules import Catalogue, Party, Verdict, validate
from rules.party import strip_private

# Hexadecimal, because chat apps drop a trailing "-" or "_" from a link.
SHARE_TOKEN_PATTERN = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True)
class SharedParty:
    """The visitors' view of `saved_party`, under its owner's share options."""

    saved_party: SavedParty

    @property
    def is_frozen(self) -> bool:
        return bool(self.saved_party.share_codes)

    @cached_property
    def party(self) -> Party:
        """The party without private data. Raise `ParseError` if its edition was deleted."""
        if self.is_frozen:
            party = read_code(self.saved_party.share_codes.split()[0], get_catalogue)
        else:
            party = strip_private(self.saved_party.party)
        return party if self.saved_party.share_shows_player else replace(party, player="")

    @property
    def catalogue(self) -> Catalogue:
        return get_catalogue(self.party.edition)

    @cached_property
    def verdict(self) -> Verdict:
        if self.is_frozen:
            return validate(self.party, self.catalogue)
        return self.saved_party.validate_party(self.party)

    @property
    def standalone_party(self) -> Party:
        """The party with the errors of its constraints attached, for use without them."""
        return attach_constraint_failures(self.party, self.catalogue, self.verdict)

    @property
    def is_sealed(self) -> bool:
        """Whether an event holds this list, or the roster that it is from, before its reveal."""
        roster = self.saved_party.source_roster
        submissions = [*self.saved_party.submissions, *(roster.submissions if roster else ())]
        return any(submission.is_sealed for submission in submissions)

    def list_roster_parties(self) -> list[tuple[Party, Verdict]]:
        """Return the parties picked from this roster, or [] if the link does not show them."""
        if not self.saved_party.share_shows_parties:
            return []
        if not self.is_frozen:
            picked_parties = list_picked_parties(self.saved_party)
            return [(picked.party, picked.verdict) for picked in picked_parties]
        codes = self.saved_party.share_codes.split()[1:]
        parties = [read_code(code, get_catalogue) for code in codes]
        return [(party, validate(party, get_catalogue(party.edition))) for party in parties]


def find_shared_party(token: str) -> SharedParty | None:
    """Return the undeleted party whose share token is `token`, or None."""
    if not SHARE_TOKEN_PATTERN.fullmatch(token):
        return None
    saved_party = SavedParty.objects.filter(share_token=token, deleted=None).first()
    return SharedParty(saved_party) if saved_party else None
