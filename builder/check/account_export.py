"""Parse an account export, in the job pool, into data that is ready to be stored."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any, Literal

from django.utils.translation import gettext_lazy as _
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from builder.accounts.services import MAX_OWNED_COUNT
from builder.catalogue.cache import get_catalogue
from builder.jobs.queue import run_job
from builder.lists.escaping import quote_excerpt
from builder.lists.exceptions import InputTooLargeError, ParseError
from builder.lists.formats import document as formats_document
from builder.lists.formats.document_errors import describe_first_error
from builder.lists.limits import MAX_NAME
from builder.lists.parsing import decode_text
from builder.parties.quotas import MAX_PARTY_VERSIONS
from builder.parties.services.games import GameResult
from builder.parties.services.parties import build_first_step
from builder.photos.services import ExportedPhoto, ProfileId

ACCOUNT_FORMAT = "eldfall-account"
MAX_IMPORTED_PARTIES = 2000
MAX_MEGABYTES_WITHOUT_IMAGES = 8
MAX_COLLECTION_SIZE = 5000
MAX_PHOTO_COUNT = 1000
_MIN_TIME, _MAX_TIME = datetime(1969, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
_HEAD_BYTES = 2 * 2**20  # The mark of an export must be within these.
_IMAGE_DATA_URL = re.compile(r"data:image/jpeg;base64,[\w+/=]*")


class ExportedVersion(BaseModel):
    name: Annotated[str, Field(min_length=1, max_length=MAX_NAME, pattern=r"^[^\x00]*$")]
    created: Annotated[AwareDatetime, Field(gt=_MIN_TIME, lt=_MAX_TIME)]
    party: dict[str, Any]


class ExportedParty(BaseModel):
    created: AwareDatetime
    updated: AwareDatetime
    deleted: AwareDatetime | None = None
    # the index in the export of the roster that it is picked from
    roster: int | None = None
    party: dict[str, Any]
    games: list[GameResult] = []
    versions: list[ExportedVersion] = Field(default=[], max_length=MAX_PARTY_VERSIONS)


class AccountExport(BaseModel):
    version: Literal[1]
    parties: list[ExportedParty]
    collection: dict[ProfileId, Annotated[int, Field(ge=1, le=MAX_OWNED_COUNT)]] = Field(
        default={}, max_length=MAX_COLLECTION_SIZE
    )
    keep_to_collection: bool = False
    photos: list[ExportedPhoto] = Field(default=[], max_length=MAX_PHOTO_COUNT)


@dataclass(frozen=True)
class PreparedVersion:
    name: str
    created: datetime
    document: str = ""
    model_keys: str = ""
    edition: str = ""
    error: ParseError | None = None  # if set, the document is invalid


@dataclass(frozen=True)
class PreparedParty:
    """An exported party, with its document in the form that the database stores."""

    label: str  # its quoted name, for messages
    created: datetime
    updated: datetime
    deleted: datetime | None
    roster_index: int | None
    games: list[GameResult]
    versions: list[PreparedVersion]
    document: str = ""
    model_keys: str = ""
    edition: str = ""
    is_roster: bool = False
    error: ParseError | None = None  # if set, the document is invalid


@dataclass(frozen=True)
class PreparedAccount:
    parties: list[PreparedParty]
    collection: dict[str, int]
    keep_to_collection: bool
    photos: list[ExportedPhoto]


def parse_account_export(data: bytes | str) -> PreparedAccount | None:
    """Parse `data` as an account export, or return None if it is not marked as one.

    The mark is a JSON "format" key with the value `ACCOUNT_FORMAT`. Raise `ParseError` if a marked
    export is invalid or empty, and `InputTooLargeError` if it exceeds a size limit.
    """
    head = data[:_HEAD_BYTES]
    # Without its NULs, UTF-16 or UTF-32 spells the mark in ASCII.
    head_text = head if isinstance(head, str) else head.replace(b"\0", b"").decode("latin-1")
    if ACCOUNT_FORMAT not in head_text:
        return None
    return run_job(partial(_parse_account, data), needs_extra_memory=len(data) > _HEAD_BYTES)


def _parse_account(data: bytes | str) -> PreparedAccount | None:
    export = _validate_export(data)
    if export is None:
        return None
    parties = [_parse_party(exported, number) for number, exported in enumerate(export.parties, 1)]
    return PreparedAccount(parties, export.collection, export.keep_to_collection, export.photos)


def _parse_party(exported: ExportedParty, number: int) -> PreparedParty:
    label = quote_excerpt(str(exported.party.get("name") or f"Party {number}"))
    # Of games with one key, the highest revision counts. An export has no removed game.
    games = sorted(exported.games, key=lambda game: game.revision)
    games = list({game.key: game for game in games if not game.removed}.values())
    games.sort(key=lambda game: game.finished)
    build_result = partial(
        PreparedParty,
        label,
        exported.created,
        exported.updated,
        exported.deleted,
        exported.roster,
        games,
        list(map(_parse_version, exported.versions)),
    )
    try:
        party = formats_document.read_document(exported.party, get_catalogue)
        step = build_first_step(party)
    except ParseError as error:
        return build_result(error=error)
    return build_result(step.document, step.model_keys, party.edition, party.kind == "roster")


def _parse_version(exported: ExportedVersion) -> PreparedVersion:
    build_result = partial(PreparedVersion, exported.name, exported.created)
    try:
        step = build_first_step(formats_document.read_document(exported.party, get_catalogue))
    except ParseError as error:
        return build_result(error=error)
    return build_result(step.document, step.model_keys, step.party.edition)


def _validate_export(data: bytes | str) -> AccountExport | None:
    text = ""
    with suppress(ParseError):
        text = decode_text(data[:_HEAD_BYTES])[0]
    if not re.search(rf'"format"\s*:\s*"{ACCOUNT_FORMAT}"', text):
        return None
    if len(data) > _HEAD_BYTES:
        text = decode_text(data)[0]
    image_length = sum(match.end() - match.start() for match in _IMAGE_DATA_URL.finditer(text))
    if len(text) - image_length > MAX_MEGABYTES_WITHOUT_IMAGES * 2**20:
        raise InputTooLargeError(
            _(
                "The account export is larger than the limit of %(megabytes)s MB, not counting "
                "its photos."
            ),
            code="export-too-large",
            megabytes=MAX_MEGABYTES_WITHOUT_IMAGES,
        )
    try:
        export = AccountExport.model_validate_json(text)
    except ValidationError as error:
        raise ParseError(
            _("This account export cannot be read. %(cause)s"),
            code="invalid-export",
            cause=describe_first_error(error),
        ) from None
    if len(export.parties) > MAX_IMPORTED_PARTIES:
        raise InputTooLargeError(
            _("The account export has more than the limit of %(limit)s parties."),
            code="export-too-many-parties",
            limit=f"{MAX_IMPORTED_PARTIES:,}",
        )
    if not (export.parties or export.collection or export.photos):
        raise ParseError(
            _("This account export holds no parties, collection or photos."), code="empty-export"
        )
    return export
