"""One edition of the game: its settings and all of its records."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rules.effects import ChangeAllies, Discount
from rules.party import Party, PartyKind, PlayFormat
from rules.records import (
    Ability,
    DataNote,
    DisputedField,
    Faction,
    FieldCard,
    Item,
    Profile,
    Quest,
    ReferenceEntry,
    Scheme,
    Spell,
    Spellcraft,
    Upgrade,
)


@dataclass(frozen=True, kw_only=True)
class Size:
    id: str
    name: str
    base: int  # mm across
    height: int  # mm


@dataclass(frozen=True, kw_only=True)
class Starter:
    """A predefined party. Its first model is the Leader."""

    faction: str
    size: int
    models: tuple[str, ...]
    ours: bool = False  # suggested by this site, not by the publisher


@dataclass(frozen=True, kw_only=True)
class Edition:
    id: str
    name: str
    official: bool = False
    credits: str = ""
    stats: tuple[str, ...]
    plays: tuple[PlayFormat, ...] = ("rivalry", "guildsworn")
    leader: bool = True
    max_models: int | None = None
    party_size: int = 85
    roster_size: int = 125
    slots: int = 1
    points_name: str = "RP"
    sizes: tuple[Size, ...] = ()  # smallest first
    elements: tuple[str, ...] = ()
    affinity: str | None = None  # the ability that names the elements a model can cast
    starters: tuple[Starter, ...] = ()
    all_casters_spend_mana: bool = False  # even those with no rule that has a Mana cost

    @property
    def first_game_size(self) -> int:
        """The lowest points limit (`Starter.size`) of the predefined parties in `starters`.

        It is `party_size`, the default points limit, if `starters` is empty.
        """
        return min((starter.size for starter in self.starters), default=self.party_size)

    def get_default_size(self, kind: PartyKind) -> int:
        return self.roster_size if kind == "roster" else self.party_size


# Compared by identity, so that it is a cheap cache key.
@dataclass(frozen=True, kw_only=True, eq=False)
class Catalogue:
    edition: Edition
    factions: Mapping[str, Faction]
    profiles: Mapping[str, Profile]
    upgrades: Mapping[str, Upgrade] = field(default_factory=dict)
    items: Mapping[str, Item] = field(default_factory=dict)
    abilities: Mapping[str, Ability] = field(default_factory=dict)
    spells: Mapping[str, Spell] = field(default_factory=dict)
    spellcrafts: Mapping[str, Spellcraft] = field(default_factory=dict)
    field_cards: Mapping[str, FieldCard] = field(default_factory=dict)
    reference: Mapping[str, ReferenceEntry] = field(default_factory=dict)
    data_notes: Mapping[str, DataNote] = field(default_factory=dict)
    quests: Mapping[str, Quest] = field(default_factory=dict)
    schemes: Mapping[str, Scheme] = field(default_factory=dict)
    # Names of records removed since earlier editions, keyed by (kind, id): ("profile", "golem").
    removed: Mapping[tuple[str, str], str] = field(default_factory=dict)

    @cached_property
    def neutral(self) -> str | None:
        """The id of the faction whose models anyone may hire, if the edition has one."""
        return next((faction.id for faction in self.factions.values() if faction.neutral), None)

    @cached_property
    def sizes(self) -> Mapping[str, Size]:
        return {size.id: size for size in self.edition.sizes}

    @cached_property
    def auras(self) -> Mapping[str, tuple[ChangeAllies, ...]]:
        """The effects by which a model changes its allies' stats, by that model's profile id."""
        return {
            record_id: tuple(
                effect for effect in profile.effects if isinstance(effect, ChangeAllies)
            )
            for record_id, profile in self.profiles.items()
        }

    @cached_property
    def discounts(self) -> Mapping[str, Discount]:
        """The `Discount` effect of each upgrade that lowers other upgrades' costs, by its id."""
        return {
            record_id: effect
            for record_id, upgrade in self.upgrades.items()
            for effect in upgrade.effects
            if isinstance(effect, Discount)
        }

    def get_reference_entries(self, topic: str) -> Mapping[str, ReferenceEntry]:
        """Return the explanatory texts in `reference` with `topic`, keyed by their `subject`.

        For example, the topic "stat" has subjects such as "STA".
        """
        return {entry.subject: entry for entry in self.reference.values() if entry.topic == topic}

    def get_note_subjects(self, note: DataNote) -> dict[str, Any]:
        """Return the records that `note.about` lists, keyed by its strings: "upgrades/pouch".

        Omit those that this catalogue lacks. If `note.limit` is set, also omit those whose `limit`
        (the maximum copies in a party) differs, since the note disputes only that value.
        """
        subjects = {}
        for address in note.about:
            key, _, record_id = address.partition("/")
            record = getattr(self, key).get(record_id)
            if record and note.limit in (None, getattr(record, "limit", None)):
                subjects[address] = record
        return subjects

    def get_dispute_note(self, record: Profile | Upgrade, disputed: DisputedField) -> str:
        """Return a sentence saying that the sources disagree about `record`, or "" if they agree.

        `disputed` is "limit" (the maximum copies in a party) or "bearer" (which models can use an
        upgrade). The sentence is the `aside` of the matching entry in `data_notes`, and is appended
        to findings about that value.
        """
        return self._dispute_notes.get((record, disputed), "")

    @cached_property
    def _dispute_notes(self) -> Mapping[tuple[object, DisputedField], str]:
        return {
            (record, note.disputed): note.aside
            for note in self.data_notes.values()
            if note.disputed
            for record in self.get_note_subjects(note).values()
        }

    def get_size_rank(self, size: str | None) -> int:
        """Return the index of the miniature size id `size` in `edition.sizes`, smallest first.

        Return -1 if `size` is None or unknown.
        """
        return list(self.sizes).index(size) if size and size in self.sizes else -1

    def get_profile_name(self, profile_id: str) -> str:
        profile = self.profiles.get(profile_id)
        return profile.name if profile else self.removed.get(("profile", profile_id), profile_id)

    def get_upgrade_name(self, upgrade_id: str) -> str:
        upgrade = self.upgrades.get(upgrade_id)
        return upgrade.name if upgrade else self.removed.get(("upgrade", upgrade_id), upgrade_id)

    def get_quest_name(self, quest_id: str) -> str:
        quest = self.quests.get(quest_id)
        return quest.name if quest else quest_id

    def get_faction_name(self, faction_id: str) -> str:
        faction = self.factions.get(faction_id)
        return faction.name if faction else self.removed.get(("faction", faction_id), faction_id)


def get_party_faction(party: Party, catalogue: Catalogue) -> Faction | None:
    """Return the party's faction, or None in Guildsworn or if `catalogue` lacks it."""
    return catalogue.factions.get(party.faction or "") if party.play == "rivalry" else None
