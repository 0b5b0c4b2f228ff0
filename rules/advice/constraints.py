"""The constraints on suggestions: the catalogue, the party's own and the miniatures owned.

They determine the stock: how many more copies of each profile or upgrade a party may add. The stock
only narrows the search; `validate` decides what is legal.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rules.catalogue import Catalogue, get_party_faction
from rules.checks.context import PartyContext
from rules.checks.models import (
    can_buy_upgrade,
    find_missing_companions,
    get_affiliation_error,
    has_faction_profile,
)
from rules.checks.party import get_profile_limit
from rules.constraints import NO_CONSTRAINTS, PartyConstraints
from rules.findings import Finding
from rules.party import Party, count_profiles, count_upgrades
from rules.records import Profile, Upgrade
from rules.validation import Verdict, find_errors

ERRORS_FIXED_BY_RECRUITING = frozenset({"empty-party", "no-faction-model", "needs-companion"})

# The maxima of a suggestion if the edition sets none. A party document allows no more.
MAX_SUGGESTED_MODELS = 40
MAX_SUGGESTED_UPGRADES = 200


def has_required_models(profiles: Sequence[Profile], party: Party) -> bool:
    """Return whether `profiles`, those of all intended models of `party`, lack no required model.

    There must be at least one model, in Rivalry one of `party.faction`, and every companion: a
    model that another model's ability requires in the party. This detects
    `ERRORS_FIXED_BY_RECRUITING` faster than validating.
    """
    if party.play == "rivalry" and not has_faction_profile(party.faction, profiles):
        return False
    return bool(profiles) and not find_missing_companions(profiles)


@dataclass(frozen=True)
class AdviceConstraints:
    catalogue: Catalogue
    party_constraints: PartyConstraints = NO_CONSTRAINTS
    owned: Mapping[str, int] | None = None

    @property
    def roster(self) -> Party | None:
        return self.party_constraints.roster

    def build_context(self, party: Party) -> PartyContext:
        return PartyContext(party, self.catalogue, self.roster, self.party_constraints.banned)

    def validate_party(self, party: Party) -> Verdict:
        # No change to a party can make its roster legal, so the roster is treated as accepted.
        constraints = replace(self.party_constraints, roster_ruling="accepted")
        return constraints.validate_party(party, self.catalogue)

    def find_party_errors(self, party: Party) -> Iterator[Finding]:
        """Yield the errors of `party`. It skips warnings, so it is faster than `validate_party`."""
        return find_errors(self.build_context(party))

    def is_legal(self, party: Party) -> bool:
        return not any(self.find_party_errors(party))

    def count_free_models(self, party: Party) -> int:
        """Return how many more models `party` may have; negative if it has too many.

        The maximum is `MAX_SUGGESTED_MODELS` or, except in a roster, the edition's `max_models` if
        that is lower.
        """
        max_models = self.catalogue.edition.max_models if party.kind == "party" else None
        return min(max_models or MAX_SUGGESTED_MODELS, MAX_SUGGESTED_MODELS) - len(party.models)

    def get_profile_stock(self, party: Party) -> dict[Profile, int]:
        """Return how many more copies of each model and mount `party` may add, omitting zeros.

        Apply the party's faction, each profile's Limit, the roster, the bans and `owned`. Points
        are not considered.
        """
        catalogue, used_counts = self.catalogue, count_profiles(party)
        faction = get_party_faction(party, catalogue)
        roster_counts = count_profiles(self.roster) if self.roster else None
        stock = {}
        for profile in catalogue.profiles.values():
            if profile.kind == "summon" or (
                faction and get_affiliation_error(profile, faction, catalogue)
            ):
                continue
            owned = None if self.owned is None else self.owned.get(profile.id, 0)
            limit = get_profile_limit(profile, party, catalogue)
            stock[profile] = self._count_spare_copies(
                profile.id, used_counts, roster_counts, limit, owned
            )
        return {profile: spare_count for profile, spare_count in stock.items() if spare_count > 0}

    def get_upgrade_stock(self, party: Party) -> dict[Upgrade, int]:
        catalogue, used_counts = self.catalogue, count_upgrades(party)
        faction = get_party_faction(party, catalogue)
        roster_counts = count_upgrades(self.roster) if self.roster else None
        stock = {
            upgrade: self._count_spare_copies(upgrade.id, used_counts, roster_counts, upgrade.limit)
            for upgrade in catalogue.upgrades.values()
            if not faction or can_buy_upgrade(upgrade, faction, catalogue)
        }
        return {upgrade: spare_count for upgrade, spare_count in stock.items() if spare_count > 0}

    def _count_spare_copies(
        self,
        record_id: str,
        used_counts: Counter[str],
        roster_counts: Counter[str] | None,
        *limits: int | None,
    ) -> int:
        if record_id in self.party_constraints.banned:
            return 0
        caps = (
            MAX_SUGGESTED_MODELS,
            None if roster_counts is None else roster_counts[record_id],
            *limits,
        )
        return min(cap for cap in caps if cap is not None) - used_counts[record_id]
