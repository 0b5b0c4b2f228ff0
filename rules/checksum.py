"""Compute the short checksum that identifies a party's contents."""

import hashlib
import json

from rules.party import Party, Purchase, strip_hidden

VERSION = "1"
# Crockford's Base32 alphabet, which omits easily confused letters.
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_LOOKALIKES = str.maketrans("OIL", "011")


def compute_checksum(party: Party) -> str:
    """Return a checksum of the faction, models, mounts, Leader, upgrades and choices of `party`.

    It has the form "1-ABCD-EFGH", and does not depend on the order of models or upgrades. Names,
    `size`, `edition` and `play` are excluded, because an event may set its own. So is the data that
    `strip_hidden` removes, which is not printed.
    """
    return compute_raw_checksum(strip_hidden(party))


def compute_raw_checksum(party: Party) -> str:
    """Return the checksum of `party` as `compute_checksum` does, but without `strip_hidden`.

    It therefore covers a roster's Leader, bearers and choices, and a Guildsworn party's stored
    faction. Releases up to 1.1.0 printed this checksum.
    """
    models = sorted(
        (
            model.profile,
            model.mount or "",
            model.leader,
            model.choices,
            _sort_purchases(model.upgrades),
        )
        for model in party.models
    )
    payload = json.dumps([party.faction or "", models, _sort_purchases(party.pool)])
    number = int.from_bytes(hashlib.sha256(payload.encode()).digest()[:5])
    return _insert_hyphens(
        VERSION + "".join(_ALPHABET[number >> shift & 31] for shift in range(35, -1, -5))
    )


def normalize_checksum(text: str) -> str:
    """Return user-entered `text` in the form of a checksum, "1-ABCD-EFGH", without validating it.

    Convert to uppercase, drop all but letters and digits, replace O with 0 and I and L with 1, and
    insert the hyphens.
    """
    return _insert_hyphens("".join(filter(str.isalnum, text.upper())).translate(_LOOKALIKES))


def _insert_hyphens(characters: str) -> str:
    return f"{characters[:1]}-{characters[1:5]}-{characters[5:]}"


def _sort_purchases(purchases: tuple[Purchase, ...]) -> list[tuple[str, tuple[str, ...]]]:
    return sorted((purchase.upgrade, purchase.choices) for purchase in purchases)
