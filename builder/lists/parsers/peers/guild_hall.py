"""Parse save files of Guild Hall, the publisher's list builder. This site never writes them.

Costs and stats come from the catalogue, never from the file. The file does not store a player's
choices, such as the element that an upgrade grants, but only the resulting stats and traits.
`ChoiceInferrer` infers the choices from those.
"""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from django.utils.translation import gettext_lazy
from pydantic import BaseModel, Field, ValidationError

from builder.lists.escaping import make_excerpt
from builder.lists.exceptions import ParseError
from builder.lists.formats.document_errors import describe_first_error
from builder.lists.limits import MAX_MODELS, MAX_NAME, MAX_SIZE, MAX_UPGRADES
from builder.lists.matching import (
    NameKind,
    get_choice_ids,
    get_choice_names,
    get_name_index,
    split_words,
)
from builder.lists.messages import make_message
from builder.lists.parsed_party import ParsedEntry, ParsedParty
from builder.lists.parsers.peers.mounts import add_models_and_mounts, is_mount
from rules import Catalogue
from rules.effects import (
    ChangeStat,
    ChoiceEffect,
    ChooseElement,
    Inscribe,
    RaiseSpellcraft,
    SwapAffinity,
)
from rules.mustering.draft import ARMOR_CHOICE, find_choice_effect
from rules.records import Profile, Upgrade

Name = Annotated[str, Field(max_length=MAX_NAME)]
PointLimit = Annotated[int, Field(ge=0, le=MAX_SIZE)]

_KNOWN_VERSION = "2.0.0"


class GuildHallAttributes(BaseModel):
    code: Name | None = None
    name: Name | None = None
    cost: int | None = None


class GuildHallRecord(BaseModel):
    attributes: GuildHallAttributes


class GuildHallUpgrade(BaseModel):
    upgrade: GuildHallRecord
    QTY: Annotated[int, Field(ge=0, le=MAX_UPGRADES)] | None = None


class GuildHallDetails(GuildHallAttributes):
    recruitment_cost: int | None = None
    appliedArmyCharacterUpgrades: (
        Annotated[list[GuildHallUpgrade], Field(max_length=MAX_UPGRADES)] | None
    ) = None
    # These are only used to infer choices, so any structure is accepted.
    attributes: Any = None
    spellcrafts: Any = None
    traits: Any = None


class GuildHallCharacter(BaseModel):
    attributes: GuildHallDetails


# A mount is listed as a character of its own.
Characters = Annotated[list[GuildHallCharacter], Field(max_length=2 * MAX_MODELS)]


class GuildHallRoster(BaseModel):
    characterList: Characters | None = None
    upgradeList: Annotated[list[GuildHallRecord], Field(max_length=MAX_UPGRADES)] | None = None


class GuildHallFile(BaseModel):
    armyName: Name | None = None
    faction: GuildHallRecord | None = None
    mode: Name | None = None
    armyPts: PointLimit | None = None
    rosterPts: PointLimit | None = None
    armyCharacterList: Characters | None = None
    roster: GuildHallRoster | None = None
    config: Any = None


def _get_nested(value: object, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _coerce_list(value: object) -> list[Any]:
    return value[:50] if isinstance(value, list) else []


def _coerce_int(value: object) -> int | None:
    """Return the integer for a value such as 3, 3.0 or "3", or None unless it is 0 to 999,999."""
    match = re.fullmatch(r"(\d{1,6})(?:\.0)?", str(value)[:20])
    return int(match[1]) if match else None


def parse_guild_hall(data: Mapping[str, object], catalogue: Catalogue) -> ParsedParty:
    try:
        save_file = GuildHallFile.model_validate(data)
    except ValidationError as error:
        raise ParseError(
            gettext_lazy("This Guild Hall file is damaged. %(cause)s"),
            code="guild-hall-damaged",
            cause=describe_first_error(error),
        ) from None
    parsed_party = ParsedParty(catalogue, name=save_file.armyName or "", is_recognised=True)
    version = _get_nested(save_file.config, "meta", "structureVersion")
    if version not in (None, _KNOWN_VERSION):
        message = make_message(
            "unknown-file-version", version=make_excerpt(str(version)), known_version=_KNOWN_VERSION
        )
        parsed_party.add_note("assumed", message, None)
    if save_file.mode not in (None, "NORMAL", "TOURNAMENT"):
        message = make_message("unknown-mode")
        parsed_party.add_question(None, save_file.mode or "", message, may_lack_models=True)
    if save_file.faction:
        parsed_party.faction = _resolve_id("faction", save_file.faction.attributes, parsed_party)
    characters, parsed_party.size = save_file.armyCharacterList or [], save_file.armyPts or None
    if save_file.mode == "TOURNAMENT":
        if characters:
            message = make_message("skipped-picked-party")
            parsed_party.add_note("skipped", message, None)
        parsed_party.kind, parsed_party.size = "roster", save_file.rosterPts or None
        characters = (save_file.roster and save_file.roster.characterList) or []
        for record in (save_file.roster and save_file.roster.upgradeList) or []:
            parsed_party.add_upgrade(_make_upgrade_entry(record.attributes, 1, parsed_party), None)
    details_by_entry = {
        _make_model_entry(character.attributes, parsed_party): character.attributes
        for character in characters
    }
    for entry, bearer in add_models_and_mounts(details_by_entry, parsed_party):
        if is_mount(entry, catalogue):
            _add_upgrades(bearer, details_by_entry[entry], parsed_party)
        else:
            _add_upgrades_and_choices(entry, details_by_entry[entry], parsed_party)
    return parsed_party


def _resolve_id(kind: NameKind, attributes: GuildHallAttributes, parsed_party: ParsedParty) -> str:
    catalogue = parsed_party.catalogue
    if kind == "faction":
        matching_ids = [
            f.id for f in catalogue.factions.values() if attributes.code in f.guild_hall_codes
        ]
    else:
        records: Mapping[str, Profile | Upgrade] = getattr(catalogue, f"{kind}s")
        matching_ids = [
            r.id
            for r in records.values()
            if attributes.code and r.guild_hall_code == attributes.code
        ]
    if matching_ids:
        return matching_ids[0]
    text = attributes.name or attributes.code or ""
    match = get_name_index(catalogue).match(words) if (words := split_words(text[:80])) else None
    if match and len(match.records) == 1 and match.records[0].kind == kind:
        return parsed_party.accept_match(
            match.records[0], text, None, is_inexact=match.match_type != "exact"
        )
    return parsed_party.add_unknown_name(kind, text, None)


def _make_model_entry(details: GuildHallDetails, parsed_party: ParsedParty) -> ParsedEntry:
    costs = [] if details.recruitment_cost is None else [details.recruitment_cost]
    return ParsedEntry(
        _resolve_id("profile", details, parsed_party), costs=costs, has_printed_costs=True
    )


def _make_upgrade_entry(
    attributes: GuildHallAttributes, count: int, parsed_party: ParsedParty
) -> ParsedEntry:
    costs = [] if attributes.cost is None else [attributes.cost]
    return ParsedEntry(
        _resolve_id("upgrade", attributes, parsed_party),
        count=count,
        costs=costs,
        has_printed_costs=True,
    )


def _add_upgrades(entry: ParsedEntry, details: GuildHallDetails, parsed_party: ParsedParty) -> None:
    for applied in details.appliedArmyCharacterUpgrades or ():
        count = 1 if applied.QTY is None else applied.QTY
        parsed_party.add_upgrade(
            _make_upgrade_entry(applied.upgrade.attributes, count, parsed_party), entry
        )


def _add_upgrades_and_choices(
    entry: ParsedEntry, details: GuildHallDetails, parsed_party: ParsedParty
) -> None:
    _add_upgrades(entry, details, parsed_party)
    catalogue = parsed_party.catalogue
    profile = catalogue.profiles.get(entry.id)
    if profile is None or parsed_party.kind == "roster":
        return
    parts = [
        (entry, profile),
        *(
            (upgrade_entry, catalogue.upgrades.get(upgrade_entry.id))
            for upgrade_entry in entry.upgrades
        ),
    ]
    parts_with_choice = [
        (p, r, choice_effect)
        for p, r in parts
        if r and (choice_effect := find_choice_effect(r.effects))
    ]
    inferrer = ChoiceInferrer(details, profile, catalogue)
    # A swap appears as one element lost and one gained, so it must consume its element first.
    for part, record, choice_effect in sorted(
        parts_with_choice, key=lambda item: not isinstance(item[2], SwapAffinity)
    ):
        subject = (
            record.name
            if record is profile
            else make_message("upgrade-on-model", upgrade=record.name, model=profile.name)
        )
        choices = inferrer.infer_choices(choice_effect)
        if choices is None:
            parsed_party.add_note("missing", make_message("choice-missing", subject=subject), None)
        elif choices:
            part.choices = list(choices)
            names = [get_choice_names(catalogue)[choice] for choice in choices]
            choice_label = (
                names[0]
                if len(names) == 1
                else make_message("choice-swap", old=names[0], new=names[1])
            )
            parsed_party.add_note(
                "assumed",
                make_message("choice-inferred", subject=subject, choice=choice_label),
                None,
            )


class ChoiceInferrer:
    """Infers a model's choices by comparing its data in a Guild Hall file with its profile.

    Each difference, such as a gained element or a raised spellcraft, accounts for one choice.
    """

    def __init__(self, details: GuildHallDetails, profile: Profile, catalogue: Catalogue) -> None:
        self.details, self.profile, self.catalogue = details, profile, catalogue
        affinity = catalogue.edition.affinity
        printed_elements = {
            e.lower() for h in profile.abilities if h.ability.id == affinity for e in h.of
        }
        printed_elements &= set(catalogue.edition.elements)
        current_elements = self._get_elements()
        self.gained_elements = sorted(current_elements - printed_elements)
        self.lost_elements = sorted(printed_elements - current_elements) if current_elements else []
        self.has_elements = bool(current_elements)
        self.raised_spellcrafts = self._list_raised_spellcrafts()

    def infer_choices(self, choice_effect: ChoiceEffect) -> tuple[str, ...] | None:
        """Return the ids of the options that the player picked for `choice_effect`, or None.

        The result is (spellcraft id,) for `RaiseSpellcraft`, (`ARMOR_CHOICE`,) for `Inscribe`,
        (element,) for `ChooseElement`, and (lost element, gained element) for `SwapAffinity`. It is
        empty if no choice was needed or made, and None if the file does not show the choice.

        A returned element or spellcraft level is removed from this object's lists of differences,
        so a later call does not attribute it to another effect.
        """
        if isinstance(choice_effect, RaiseSpellcraft):
            if self.raised_spellcrafts:
                return (self.raised_spellcrafts.pop(0),)
            return () if len(self.profile.spellcrafts) < 2 else None
        if isinstance(choice_effect, Inscribe):
            changes = [change for change in choice_effect.armor if isinstance(change, ChangeStat)]
            return (ARMOR_CHOICE,) if changes and all(map(self._has_stat_change, changes)) else None
        candidates = [
            element for element in self.gained_elements if element in choice_effect.options
        ]
        if isinstance(choice_effect, ChooseElement):
            return (
                (self._consume_element(candidates[0]),)
                if len(candidates) == 1 and not self.lost_elements
                else None
            )
        if not self.lost_elements:
            return () if self.has_elements else None
        return (
            (self.lost_elements.pop(), self._consume_element(candidates[0]))
            if len(candidates) == len(self.lost_elements) == 1
            else None
        )

    def _consume_element(self, element: str) -> str:
        self.gained_elements.remove(element)
        return element

    def _find_choice_id(self, record: object) -> str | None:
        ids = get_choice_ids(self.catalogue)
        keys = (
            "".join(split_words(str(_get_nested(record, "attributes", k))[:80]))
            for k in ("code", "name")
        )
        return next((ids[key] for key in keys if key in ids), None)

    def _get_elements(self) -> set[str]:
        element_ids = set()
        for trait in _coerce_list(self.details.traits):
            group = _get_nested(
                trait, "trait", "data", "attributes", "trait_group", "data", "attributes"
            )
            if "affinity" in f"{_get_nested(group, 'code')} {_get_nested(group, 'name')}".lower():
                element_ids |= {
                    self._find_choice_id(element)
                    for element in _coerce_list(_get_nested(trait, "dynamic_elements", "data"))
                }
        return {element for element in self.catalogue.edition.elements if element in element_ids}

    def _list_raised_spellcrafts(self) -> list[str]:
        levels = {
            self._find_choice_id(_get_nested(spellcraft, "spell_group", "data")): _coerce_int(
                _get_nested(spellcraft, "level")
            )
            for spellcraft in _coerce_list(self.details.spellcrafts)
        }
        return [
            spellcraft_ref.spellcraft.id
            for spellcraft_ref in self.profile.spellcrafts
            if isinstance(level := levels.get(spellcraft_ref.spellcraft.id), int)
            for _ in range(min(level - spellcraft_ref.level, 5))
        ]

    def _has_stat_change(self, change: ChangeStat) -> bool:
        value = _coerce_int(_get_nested(self.details.attributes, change.stat, "value"))
        printed_value = self.profile.stats.get(change.stat)
        return (
            isinstance(value, int)
            and isinstance(printed_value, int)
            and value >= printed_value + change.by
        )
