"""Name new and copied parties so that their owner can tell them apart."""

import itertools
import json
import re
from collections.abc import Collection
from dataclasses import replace

from django.http import HttpRequest

from builder.catalogue.cache import get_catalogue
from builder.lists.limits import MAX_NAME
from builder.lists.presenters import get_party_title
from builder.parties.selectors import get_listed_parties
from rules import Party

_NUMBER_SUFFIX = re.compile(r" \(\d{1,4}\)$")
_TITLE_FIELDS = ("edition", "size", "faction", "play", "kind", "name")


def make_unique_name(name: str, used_names: Collection[str]) -> str:
    """Return `name`, with the lowest free suffix such as " (2)" if it is in `used_names`."""
    if name not in used_names:
        return name
    stem = _NUMBER_SUFFIX.sub("", name)
    suffixes = (f" ({number})" for number in itertools.count(2))
    candidates = (stem[: MAX_NAME - len(suffix)] + suffix for suffix in suffixes)
    return next(candidate for candidate in candidates if candidate not in used_names)


def assign_unique_name(request: HttpRequest, party: Party) -> Party:
    """Return `party`, renamed only if one of the client's listed parties has the same title."""
    title = _get_title(party)
    unique_name = make_unique_name(title, set(get_party_titles(request).values()))
    return party if unique_name == title else replace(party, name=unique_name)


def get_party_titles(request: HttpRequest) -> dict[str, str]:
    """Return the titles of the client's listed parties by key, most recently changed first."""
    rows = get_listed_parties(request).values_list("key", "document").iterator(chunk_size=20)
    return {key: _read_title(document) for key, document in rows}


def _read_title(document: str) -> str:
    # Validating each of up to `MAX_OWNER_PARTIES` documents would delay every new party.
    data = json.loads(document)
    return _get_title(Party(**{name: data[name] for name in _TITLE_FIELDS if name in data}))


def _get_title(party: Party) -> str:
    return get_party_title(party, get_catalogue(party.edition))
