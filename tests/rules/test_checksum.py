from dataclasses import replace

import pytest

from rules.checksum import compute_checksum, normalize_checksum
from tests.support.parties import SOGA, THENION, make_leader, make_model, make_party

BUSHI, POOL = "bushi-attendant", ["utility-tool", "smokescreen"]
LEADER, RIDER = (
    make_leader(BUSHI, "pouch", "first-aid"),
    make_model("slayer-dragoon", mount="lupus-rex"),
)
PARTY = make_party(SOGA, LEADER, RIDER, pool=POOL)


def test_the_value_is_pinned():
    """Printed sheets show the checksum. The expected value was computed with shell tools."""
    assert compute_checksum(PARTY) == "1-7YZM-K3PS"


def test_order_and_names_do_not_count():
    named = make_leader(BUSHI, "first-aid", "pouch", nickname="Ace")
    assert compute_checksum(
        make_party(SOGA, RIDER, named, pool=POOL[::-1], name="A", size=60)
    ) == compute_checksum(PARTY)


@pytest.mark.parametrize(
    "other",
    [
        replace(PARTY, faction=THENION),
        make_party(SOGA, LEADER, "slayer-dragoon", pool=POOL),
        make_party(SOGA, LEADER, RIDER, RIDER, pool=POOL),
        make_party(SOGA, LEADER, RIDER, pool=POOL[:1]),
        make_party(SOGA, replace(LEADER, leader=False), replace(RIDER, leader=True), pool=POOL),
        make_party(SOGA, replace(LEADER, choices=("fire",)), RIDER, pool=POOL),
        make_party(SOGA, make_leader(BUSHI, "pouch"), RIDER, pool=[*POOL, "first-aid"]),
    ],
)
def test_checksum_changes_with_party_contents(other):
    assert compute_checksum(other) != compute_checksum(PARTY)


def test_normalize_checksum_fixes_case_spacing_and_lookalikes():
    assert normalize_checksum(" l abco 9zi2 ") == "1-ABC0-9Z12"
