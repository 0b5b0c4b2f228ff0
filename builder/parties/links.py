"""Resolve share links to saved parties, also when a link is pasted in place of a list."""

from functools import partial

from builder.catalogue.cache import get_catalogue
from builder.lists.parsing import parse_list
from builder.lists.tasks import run_list_parser
from builder.lists.types import NO_PARSE_DEFAULTS, ParseDefaults, ParseResult
from builder.parties.sharing import find_shared_party
from rules import Party


def parse_any_list(
    data: bytes | str, *, edition: str | None = None, defaults: ParseDefaults = NO_PARSE_DEFAULTS
) -> ParseResult:
    """Parse a user's list in any format, in the job pool unless it is short text.

    Share links are looked up in the database, never fetched. Do not call this in a transaction.
    """
    parse = partial(
        parse_list,
        get_catalogue=get_catalogue,
        resolve_link=_resolve_share_link,
        edition=edition,
        defaults=defaults,
    )
    return run_list_parser(parse, data)


def scan_qr_code(data: bytes) -> ParseResult:
    """Like `parse_any_list`, but read only the QR code in the picture or PDF `data`."""
    parse = partial(
        parse_list,
        get_catalogue=get_catalogue,
        resolve_link=_resolve_share_link,
        is_qr_code_only=True,
    )
    return run_list_parser(parse, data)


def _resolve_share_link(token: str) -> Party | None:
    shared_party = find_shared_party(token.lower())
    return shared_party.standalone_party if shared_party else None
