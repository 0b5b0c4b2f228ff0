"""The inputs of the checks: a whole party, or one of its models."""

from collections.abc import Collection

from rules.caching import memoize_by_model
from rules.catalogue import Catalogue, get_party_faction
from rules.findings import Finding
from rules.mustering.muster import Loadout, build_loadouts, muster_known_model
from rules.party import Party, normalize_party
from rules.prices import compute_party_cost
from rules.records import Faction


class ModelContext:
    """One model in isolation, so that its findings are valid in any party and can be cached."""

    def __init__(self, loadout: Loadout, faction: Faction | None, catalogue: Catalogue) -> None:
        self.faction = faction
        self.catalogue = catalogue
        self.name = catalogue.get_profile_name(loadout.profile)
        self.mustered = mustered = muster_known_model(loadout, catalogue)
        # A summon or a mount listed as a model gets one finding, so the attributes below omit it.
        self.unrecruitable_profile = (
            mustered.profile if mustered and mustered.profile.kind != "model" else None
        )
        is_recruitable = self.unrecruitable_profile is None
        # Also None if the profile is unknown.
        self.recruited_model = mustered if is_recruitable else None
        self.mount = loadout.mount if is_recruitable else None
        self.upgrade_ids = [record_id for record_id, _ in loadout.upgrades if is_recruitable]
        self.profile_ids = [
            record_id
            for record_id in (loadout.profile, self.mount)
            if is_recruitable and record_id is not None
        ]
        self.known_profiles = [
            catalogue.profiles[record_id]
            for record_id in self.profile_ids
            if record_id in catalogue.profiles
        ]
        # (check, finding) pairs. `rules.validation` sets this on first use.
        self.cached_findings: list[tuple[object, Finding]] | None = None


@memoize_by_model(2048, Loadout.count_ids)  # parties share most of their models
def get_model_context(
    loadout: Loadout, faction: Faction | None, catalogue: Catalogue
) -> ModelContext:
    return ModelContext(loadout, faction, catalogue)


class PartyContext:
    """The input of a party check: a party with its costs, mustered models, roster and bans.

    `party` is stored as `normalize_party` returns it, so a roster's upgrades are all in the pool.
    """

    def __init__(
        self, party: Party, catalogue: Catalogue, roster: Party | None, banned: Collection[str]
    ) -> None:
        self.party = party = normalize_party(party)
        self.catalogue = catalogue
        self.roster = roster
        self.banned = banned
        self.breakdown = compute_party_cost(party, catalogue)
        # None in Guildsworn or if the faction is unknown; the affiliation checks are then skipped.
        self.faction = faction = get_party_faction(party, catalogue)
        self.models = [
            get_model_context(loadout, faction, catalogue)
            for loadout in build_loadouts(party, catalogue)
        ]
        self.mustered = tuple([model.mustered for model in self.models])
        self.recruits = [
            (index, model.recruited_model)
            for index, model in enumerate(self.models)
            if model.recruited_model
        ]
        self.pool_ids = [purchase.upgrade for purchase in party.pool]

    @property
    def is_rivalry(self) -> bool:
        return self.party.play == "rivalry"

    @property
    def upgrade_locations(self) -> list[tuple[int | None, str]]:
        """The (bearer index, upgrade id) of each purchase. The index is None in the pool."""
        assigned = [
            (index, record_id)
            for index, model in enumerate(self.models)
            for record_id in model.upgrade_ids
        ]
        return [*assigned, *((None, record_id) for record_id in self.pool_ids)]
