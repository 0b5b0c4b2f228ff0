"""A mutated pack is either rejected with errors, or can be stored, validated and rendered."""

import copy
import json
import random

import pytest

from builder.catalogue.models import Edition
from builder.catalogue.packs.exporter import write_pack
from builder.catalogue.validators.base import InvalidContentError
from builder.printing.cards.model import render_model_card_html
from rules import validate
from rules.mustering.muster import list_party_summons
from tests.support.packs import load_test_pack, make_pack
from tests.support.parties import SAND, make_leader, make_model, make_party

FUZZ_VALUES = [
    *(None, True, 0, 1, -1, 7, 11, 999, 2**63, 1.5, "", " ", "X", "+1", "\0", "x" * 300, "{0}"),
    *("fire", "spear", "fencing", "golem", "SPD", "mount", "Fencing X", "Affinity ()", "<b>"),
    *([], [[]], [None], [""], ["fire"], {}, [{}], {"type": "slot"}, [{"type": "raise-spellcraft"}]),
]


def iter_locations(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from iter_locations(value[key])


def make_mutated_fields(exported, rng):
    key = rng.choice(
        ["factions", "abilities", "items", "spells", "field_cards", "reference", ""]
        + 3 * ["profiles", "upgrades"]
    )
    if key:
        fields = {key: [copy.deepcopy(rng.choice(exported[key]))]}
    else:
        setting = rng.choice(
            ["stats", "sizes", "elements", "affinity", "starters", "slots", "leader"]
        )
        fields = {setting: copy.deepcopy(exported[setting])}
    container, child_key = rng.choice(list(iter_locations(fields)))
    if rng.random() < 0.15:
        del container[child_key]
    else:
        container[child_key] = rng.choice(FUZZ_VALUES)
    return fields


def validate_and_render(catalogue, fields, rng):
    profiles, upgrades = list(catalogue.profiles), list(catalogue.upgrades)
    ids = [row.get("id") for key in ("profiles", "upgrades") for row in fields.get(key) or ()]
    upgrade = next((record_id for record_id in ids if record_id in upgrades), rng.choice(upgrades))
    models = [
        make_model(record_id, upgrade, mount=catalogue.profiles[record_id].mount)
        for record_id in profiles
    ]
    test_party = make_party(
        SAND, make_leader(profiles[0]), *models, pool=[upgrade], edition=catalogue.edition.id
    )
    verdict = validate(test_party, catalogue)
    assert all(finding.message for finding in verdict.findings)
    mutated_models = [card for card in verdict.models if card.profile.id in ids]
    for card in (
        *mutated_models,
        rng.choice(verdict.models),
        *list_party_summons(test_party, catalogue)[:1],
    ):
        assert render_model_card_html(card, catalogue)


def run_fuzzer(seed, iteration_count):
    exported = json.loads(write_pack(Edition.objects.get(pk="2026-08")))
    rng, loaded_count = random.Random(seed), 0
    for number in range(iteration_count):
        fields = make_mutated_fields(exported, rng)
        try:
            catalogue = load_test_pack(make_pack(f"fuzz-{number}", **fields))
        except InvalidContentError as error:
            assert str(error).encode()
        else:
            validate_and_render(catalogue, fields, rng)
            loaded_count += 1
    return loaded_count


@pytest.mark.slow
def test_mutated_packs_are_rejected_or_usable(db):
    assert 0 < run_fuzzer(seed=1, iteration_count=60) < 60
