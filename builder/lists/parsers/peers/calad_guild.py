"""Parse the JSON files of Calad Guild: one list, or a backup of many. Its "roster" is our party."""

import json
from collections.abc import Mapping
from functools import cache, partial
from importlib.resources import files
from typing import Annotated, Any

from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, Field, ValidationError

from builder.lists.escaping import make_excerpt
from builder.lists.exceptions import MultipleListsError, ParseError
from builder.lists.formats.document_errors import describe_first_error
from builder.lists.limits import MAX_MODELS, MAX_NAME, MAX_NOTES, MAX_SIZE, MAX_UPGRADES
from builder.lists.matching import NameKind
from builder.lists.messages import make_message
from builder.lists.parsed_party import ParsedEntry, ParsedParty
from builder.lists.parsers.peers.mounts import add_models_and_mounts
from builder.lists.types import PlayerList
from rules import Catalogue
from rules.party import Answer, Question, SetGame

_LIST_FORMAT, _BACKUP_FORMAT = CALAD_FORMATS = ("calad-roster-1", "calad-backup-1")
_MAX_BACKUP_LISTS = 1000

Name = Annotated[str, Field(max_length=MAX_NAME)]


class CaladUpgrade(BaseModel):
    id: Name
    choice: Name = ""


Upgrades = Annotated[list[CaladUpgrade], Field(max_length=MAX_UPGRADES)]


class CaladEntry(BaseModel):
    id: Name
    characterId: Name
    element: Name = ""
    upgrades: Upgrades = []
    spells: list[Any] = []
    notes: str = ""


class CaladList(BaseModel):
    name: Name = ""
    factionId: Name
    pointsLimit: Annotated[int, Field(ge=1, le=MAX_SIZE)]
    leaderId: Name | None = None
    notes: Annotated[str, Field(max_length=MAX_NOTES)] = ""
    # A mount is an entry of its own.
    entries: Annotated[list[CaladEntry], Field(max_length=2 * MAX_MODELS)]
    upgrades: Upgrades = []


class CaladListFile(BaseModel):
    roster: CaladList


class CaladBackupFile(BaseModel):
    rosters: Annotated[list[CaladListFile], Field(min_length=1, max_length=_MAX_BACKUP_LISTS)]


@cache
def _load_ids() -> dict[str, Any]:
    path = files(__package__).joinpath("calad_guild.json")
    return dict(json.loads(path.read_text(encoding="utf-8")))


def parse_calad_guild(data: Mapping[str, object], catalogue: Catalogue) -> ParsedParty:
    """Parse the file `data`. Raise `MultipleListsError` if it is a backup of several lists."""
    try:
        if data["format"] == _BACKUP_FORMAT:
            list_files = CaladBackupFile.model_validate(data).rosters
        else:
            list_files = [CaladListFile.model_validate(data)]
    except ValidationError as error:
        raise ParseError(
            _("This Calad Guild file is damaged. %(cause)s"),
            code="calad-guild-damaged",
            cause=describe_first_error(error),
        ) from None
    if len(list_files) > 1:
        raise MultipleListsError(partial(_split_backup, list_files))
    return _parse_calad_list(list_files[0].roster, catalogue)


def _split_backup(list_files: list[CaladListFile]) -> list[PlayerList]:
    return [
        PlayerList(
            f"{number} ({make_excerpt(list_file.roster.name)})",
            json.dumps({"format": _LIST_FORMAT, **list_file.model_dump()}).encode(),
        )
        for number, list_file in enumerate(list_files, 1)
    ]


def _parse_calad_list(source: CaladList, catalogue: Catalogue) -> ParsedParty:
    parsed_party = ParsedParty(
        catalogue,
        name=source.name,
        remarks=[source.notes] if source.notes else [],
        size=source.pointsLimit,
        is_recognised=True,
    )
    parsed_party.faction = _resolve_id("faction", source.factionId, parsed_party)
    entries = [_make_model_entry(entry, source.leaderId, parsed_party) for entry in source.entries]
    list(add_models_and_mounts(entries, parsed_party))
    for upgrade in source.upgrades:
        parsed_party.add_upgrade(_make_upgrade_entry(upgrade, parsed_party), None)
    if source.pointsLimit == catalogue.edition.get_default_size("roster"):
        roster = Answer(make_message("kind-roster"), (SetGame(kind="roster"),))
        message = make_message("roster-size", size=source.pointsLimit)
        answers = (Answer(make_message("kind-party")), roster)
        parsed_party.questions.append(Question(None, "", message, answers))
    return parsed_party


def _make_model_entry(
    source: CaladEntry, leader_id: str | None, parsed_party: ParsedParty
) -> ParsedEntry:
    entry = ParsedEntry(
        _resolve_id("profile", source.characterId, parsed_party),
        leader=source.id == leader_id,
        choices=_parse_choices(source.element),
    )
    for upgrade in source.upgrades:
        parsed_party.add_upgrade(_make_upgrade_entry(upgrade, parsed_party), entry)
    if source.notes or source.spells:
        name = parsed_party.get_entry_name(entry)
        parsed_party.add_note("skipped", make_message("skipped-model-notes", name=name), None)
    return entry


def _make_upgrade_entry(source: CaladUpgrade, parsed_party: ParsedParty) -> ParsedEntry:
    upgrade = _resolve_id("upgrade", source.id, parsed_party)
    return ParsedEntry(upgrade, choices=_parse_choices(source.choice))


def _parse_choices(text: str) -> list[str]:
    """Return our ids for a choice such as "ART_OF_SORCERY" or "EARTH>FIRE".

    The table has only the choices whose id is not ours in upper case.
    """
    ids = _load_ids()["choice"]
    return [ids.get(key, key.lower().replace("_", "-")) for key in text.split(">") if key]


def _resolve_id(kind: NameKind, key: str, parsed_party: ParsedParty) -> str:
    return _load_ids()[kind].get(key) or parsed_party.add_unknown_name(kind, key, None)
