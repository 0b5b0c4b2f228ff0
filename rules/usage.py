"""Compare the records that a party uses with a collection or a roster."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rules.catalogue import Catalogue
from rules.party import Party, count_profiles, count_upgrades


def count_missing_miniatures(party: Party, owned: Mapping[str, int]) -> Counter[str]:
    """Return how many copies of each model and mount `party` needs beyond `owned`."""
    return count_profiles(party) - Counter(owned)


@dataclass(frozen=True)
class PartyUsage:
    count: int
    is_leader: bool
    exceeds_roster: bool


@dataclass(frozen=True)
class RecordUsage:
    id: str
    name: str
    roster_count: int
    party_usages: tuple[PartyUsage, ...]  # one for each party

    @property
    def unused_count(self) -> int:
        """`roster_count` minus the highest count in any one party, but at least 0.

        It is 0 if `party_usages` is empty.
        """
        max_used = max((usage.count for usage in self.party_usages), default=self.roster_count)
        return max(0, self.roster_count - max_used)


@dataclass(frozen=True)
class RosterUsage:
    profiles: tuple[RecordUsage, ...]
    upgrades: tuple[RecordUsage, ...]


def compute_roster_usage(
    roster: Party, parties: Sequence[Party], catalogue: Catalogue
) -> RosterUsage:
    """Return a table of the copies of each profile and upgrade in `roster` and in each party.

    Each row is one record, with its count in `roster` and a `PartyUsage` for each of `parties`.
    Rows follow the order of `roster`, then come the records that `roster` lacks.
    """
    leaders = [{model.profile for model in party.models if model.leader} for party in parties]
    sections = []
    for count_records, get_name in (
        (count_profiles, catalogue.get_profile_name),
        (count_upgrades, catalogue.get_upgrade_name),
    ):
        roster_counts = count_records(roster)
        party_counts = [count_records(party) for party in parties]
        shows_leader = count_records is count_profiles and catalogue.edition.leader
        rows = []
        for record_id in dict.fromkeys(
            record_id for counts in (roster_counts, *party_counts) for record_id in counts
        ):
            party_usages = tuple(
                PartyUsage(
                    counts[record_id],
                    shows_leader and record_id in leader_ids,
                    counts[record_id] > roster_counts[record_id],
                )
                for counts, leader_ids in zip(party_counts, leaders, strict=True)
            )
            rows.append(
                RecordUsage(record_id, get_name(record_id), roster_counts[record_id], party_usages)
            )
        sections.append(tuple(rows))
    return RosterUsage(*sections)
