"""Which cards of a deck are ticked on a print page.

The query has `shown`, the keys of the cards that the page offered, and a `pick` for each one that
was ticked. So a card that a stale page did not offer is still printed.
"""

import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.http import QueryDict
from django.utils.translation import gettext_lazy

from builder.exceptions import OperationRejectedError
from builder.printing.cards.content import CardContent

KEY_SEPARATOR = "."


class DeckEntry(NamedTuple):
    key: str
    card: CardContent
    copy_count: int
    is_selected: bool


def list_deck_entries(cards: Sequence[CardContent], query: QueryDict) -> list[DeckEntry]:
    """Return an entry for each distinct one of `cards`, selected unless `query` unticks it."""
    unticked_keys = set(query.get("shown", "").split(KEY_SEPARATOR)) - set(query.getlist("pick"))
    occurrences: Counter[tuple[str, ...]] = Counter()
    entries = []
    for card, copy_count in Counter(cards).items():
        # No print option changes these fields, so a tick survives a change of options.
        identity = (card.name, card.nickname, card.role)
        occurrences[identity] += 1
        key = f"{zlib.crc32(ascii((identity, occurrences[identity])).encode()):08x}"
        entries.append(DeckEntry(key, card, copy_count, key not in unticked_keys))
    return entries


def list_selected_cards(entries: Sequence[DeckEntry]) -> list[CardContent]:
    return [entry.card for entry in entries if entry.is_selected for _ in range(entry.copy_count)]


def select_download_cards(cards: Sequence[CardContent], query: QueryDict) -> list[CardContent]:
    """Return those of `cards` that `query` ticks. Raise `OperationRejectedError` for none."""
    selected_cards = list_selected_cards(list_deck_entries(cards, query))
    if not selected_cards:
        raise OperationRejectedError(gettext_lazy("Tick at least one card."), code="no-card-ticked")
    return selected_cards
