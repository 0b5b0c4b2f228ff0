"""Record which tab added each detail of a party, to detect conflicts between tabs and devices.

A party is treated as a multiset of facts, such as "this model has that upgrade". Each write records
in `origins_json` the revision and tab that last added each fact. A change must neither remove nor
repeat a fact that another tab added after the revision that the change was made on.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rules import Party

# The origin of every fact that has none of its own, in a party saved before origins were recorded.
DEFAULT_ORIGIN_KEY = "*"


class FactOrigin(NamedTuple):
    """The revision and editor tab that added a fact to a party, for detecting conflicts.

    A fact is one detail, such as "this model leads" or "this model has that upgrade".
    """

    revision: int
    tab: str


def update_origins(origins_json: str, before: Party, after: Party, origin: FactOrigin) -> str:
    """Return `origins_json` updated for the edit from `before` to `after`.

    It maps each fact of a party, such as "this model leads", to the revision and tab that added it.
    Facts that the edit adds get `origin`, and those that it removes are dropped.
    """
    facts = _count_facts(after)
    origins = json.loads(origins_json or "{}")
    origins |= dict.fromkeys(facts - _count_facts(before), origin)
    current = {
        fact: value
        for fact, value in origins.items()
        if fact in facts or fact == DEFAULT_ORIGIN_KEY
    }
    return json.dumps(current, separators=(",", ":"))


def list_affected_origins(origins_json: str, before: Party, after: Party) -> list[FactOrigin]:
    """Return the revision and tab that added each fact of `before` that the edit affects.

    A fact is one detail of a party, such as "this model has that upgrade". It is affected if it
    occurs a different number of times in `after`. `origins_json` maps facts to their origins.
    """
    origins, facts_after = json.loads(origins_json or "{}"), _count_facts(after)
    affected_facts = [
        fact for fact, count in _count_facts(before).items() if facts_after[fact] != count
    ]
    affected_origins = (
        origins.get(fact, origins.get(DEFAULT_ORIGIN_KEY)) for fact in affected_facts
    )
    return [FactOrigin(*origin) for origin in affected_origins if origin]


def _count_facts(party: Party) -> Counter[str]:
    """Count the facts of `party`, such as "this model has that upgrade", keyed by a short hash.

    Hashing keeps the stored size independent of the length of names and ids.
    """
    return Counter(
        hashlib.blake2b(ascii(fact).encode(), digest_size=6).hexdigest()
        for fact in _list_facts(party)
    )


def _list_facts(party: Party) -> Iterator[tuple[object, ...]]:
    for model in party.models:
        if model.leader:
            yield model.key, "leader"
        for field_name in ("mount", "choices", "nickname"):  # an empty value is a choice too
            yield model.key, field_name, getattr(model, field_name)
        for purchase in model.upgrades:
            yield model.key, "upgrade", purchase.upgrade, purchase.choices
    for purchase in party.pool:
        yield "pool", purchase.upgrade, purchase.choices
    for quest in party.quests:
        yield "quest", quest
