"""Look up finds anything as a card prints it."""

import re

import pytest

from builder.browse.search import build_lookup_index, search_lookup_records
from builder.printing.cards.decks import build_upgrade_card
from builder.printing.cards.model import build_model_card
from rules import Purchase
from rules.mustering.muster import Loadout, muster_model


@pytest.fixture
def search_names(catalogue):
    def search_names(query):
        return [
            record.name for record in search_lookup_records(build_lookup_index(catalogue), query)
        ]

    return search_names


@pytest.mark.parametrize(
    ("query", "expected_names"),
    [
        ("Survival (Scorching)", ["Survival", "Scorching"]),
        ("Survival (Swamp, Toxic)", ["Survival", "Swamp", "Toxic"]),
        ("survival difficult", ["Survival"]),
        ("Resistance II (Burn)", ["Resistance", "Burn"]),
        ("Guerrilla Tactics", ["Guerrilla Tactics"]),
        ("Sweep I", ["Sweep"]),
        ("sweep 2", ["Sweep"]),
        ("◆ Sweep\N{NO-BREAK SPACE}I", ["Sweep"]),
        ("War Darts ×3", ["War Darts"]),
        ("T", ["Toughness"]),
        ("stk", ["Strike"]),
        ("Death Blow", ["Death Blow"]),
        ("armour", ["Armor"]),
        ("defence", ["Defense"]),
        ("knock back", ["Knockback"]),
        ("line of sight", ["Line of Sight"]),
        ("fierball", ["Fireball"]),
    ],
)
def test_best_match_comes_first(search_names, query, expected_names):
    assert search_names(query)[: len(expected_names)] == expected_names


def test_nonsense_finds_nothing(search_names):
    assert search_names("Blorp II (Zzz)") == []


def iter_card_contents(catalogue):
    for profile in catalogue.profiles.values():
        for mount in {None, profile.mount}:
            yield build_model_card(muster_model(Loadout(profile.id, mount), catalogue), catalogue)
    for upgrade in catalogue.upgrades:
        yield build_upgrade_card(Purchase(upgrade), catalogue)
        for bearer in ("flameshaper", "clan-champion"):
            card = muster_model(Loadout(bearer, upgrades=((upgrade, ()),)), catalogue)
            yield build_model_card(card, catalogue, in_party=True, cost=99)


def collect_names(card_content):
    rows = (*card_content.items, *card_content.spells)
    terms = [
        term for group in (*card_content.abilities, *card_content.texts) for term in group.terms
    ]
    terms += [*card_content.reminders, *(term for row in rows for term in row.keywords)]
    return {
        card_content.name,
        *(row.name for row in rows),
        *(str(term) for term in terms if term.label),
    }


def collect_captions(card_content):
    rows = (*card_content.items, *card_content.spells)
    cells = [
        *card_content.facts,
        *(cell for part in (*card_content.stats, *rows) for cell in part.cells),
    ]
    return {
        *(cell.name for cell in cells),
        *(cell.value for cell in card_content.facts if cell.name == "Size"),
        *(group.heading for group in card_content.abilities),
        *(
            group.heading
            for group in card_content.texts
            if group.terms and group.heading != "Effect"
        ),
        *card_content.role.split(" · "),
        *(word for row in rows for word in row.kind.split(", ")),
        card_content.points_name,
        card_content.dismounted_caption,
    } - {""}


def test_every_label_on_every_card_is_found(search_names, catalogue):
    card_contents = list(iter_card_contents(catalogue))
    names = set().union(*map(collect_names, card_contents))
    assert len(names) > 400
    for label in names:
        normalized = " ".join(label.removeprefix("◆").split())
        (first, *_) = search_names(label) or [None]
        assert first and re.fullmatch(
            rf"{re.escape(first)}( [IVX]+| ×\d+)?( \(.*\))?", normalized
        ), label
    assert [
        label
        for label in set().union(*map(collect_captions, card_contents))
        if not search_names(label)
    ] == []


@pytest.mark.django_db
def test_record_shows_its_data_note_and_profiles_appear_only_in_search(client):
    assert "One source prices it at 25." in client.get("/lookup?q=Oni+Marauder").text
    assert "<h2>Oni Marauder</h2>" not in client.get("/lookup").text
