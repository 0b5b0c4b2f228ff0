"""Check that every expected word, taken from the catalogue, is printed inside its card."""

import re

import pytest

from builder.catalogue.reminders import REDUNDANT_REMINDERS
from builder.printing.cards.content import CardCell, CardContent, CardTerm, StatLine, TermGroup
from builder.printing.cards.decks import build_profile_deck
from builder.printing.cards.rendering import render_deck_pdf, render_party_cards_pdf
from builder.printing.options import CardOptions
from builder.printing.sheets import render_play_sheet_pdf, render_sheet_pdf
from rules import validate
from rules.mustering.muster import muster_profile
from tests.support.parties import SOGA, make_leader, make_party
from tests.support.pdfs import (
    extract_pdf_text,
    iter_page_characters,
    iter_pdf_pages,
    list_page_texts,
    remove_whitespace,
)

SIZES = {"tarot": (70, 120), "poker": (63.5, 88.9)}
NAMES = ["Na'ra: 50% & más <b>#1</b>", "Zażółć gęślą jaźń", "Ночная охота", "W" * 200]


def collect_expected_words(mustered):
    keywords = [ability_ref for entry in mustered.items for ability_ref in entry.item.keywords]
    keywords += [ability_ref for entry in mustered.spells for ability_ref in entry.spell.keywords]
    texts = [mustered.profile.name, *mustered.stats, *mustered.profile.special]
    for ability_ref in (*mustered.abilities, *keywords):
        texts += [
            ability_ref.label.replace("(X)", ""),
            *(
                re.sub(r"up to X times|Damage rolls|\(X\)|\bX\b\"?", " ", step.reminder)
                for step in ability_ref.described_levels
                if step.reminder not in REDUNDANT_REMINDERS
            ),
        ]
    texts += [f"{entry.item.name} {entry.item.effect} {entry.pw or ''}" for entry in mustered.items]
    texts += [
        f"{entry.spell.name} {entry.spell.reminder} {entry.stk or ''}" for entry in mustered.spells
    ]
    texts += [f"{entry.name} {entry.effect}" for entry in mustered.stratagems]
    texts += [f"{entry.upgrade.name} {entry.upgrade.effect}" for entry in mustered.upgrades]
    texts += [entry.label for entry in mustered.spellcrafts]
    return set(" ".join(texts).split())


def extract_side_texts(pdf, size):
    """Return the text of each side, asserting that every letter is in bounds and at least 6 pt."""
    (width, height), sides = SIZES[size], []
    for page in iter_pdf_pages(pdf):
        letters = list(iter_page_characters(page))
        for letter, (left, bottom, right, top), font_size in letters:
            assert left > 2 and right < width - 2 and bottom > 1 and top < height - 1, letter
            assert font_size > 5.99
        sides.append(remove_whitespace("".join(letter for letter, _, _ in letters)))
    return sides


def is_extra_side(side):
    return "Continued" in side or "Spellcard" in side


def assert_card_is_complete(mustered, sides):
    text = "".join(sides)
    assert [word for word in collect_expected_words(mustered) if word not in text] == [], (
        mustered.profile.id
    )
    assert len(sides) % 2 == 0
    assert all(map(is_extra_side, sides[2:]))


@pytest.mark.slow
@pytest.mark.parametrize("size", SIZES)
def test_no_profile_card_is_clipped(catalogue, size):
    options = CardOptions(card=size, layout="single")
    for profile in catalogue.profiles:
        (card,) = build_profile_deck([profile], catalogue, options)
        sides = extract_side_texts(render_deck_pdf([card], options, ""), size)
        assert_card_is_complete(muster_profile(profile, catalogue), sides)


def build_longest_loadout(catalogue, profile):
    """Return a party and its verdict: `profile` as Leader, mounted, with the longest legal
    upgrades.
    """
    upgrade_ids = []

    def validate_loadout(upgrades):
        leader_model = make_leader(profile.id, *upgrades, mount=profile.mount)
        test_party = make_party(None, leader_model, size=200)
        return test_party, validate(test_party, catalogue)

    upgrades_by_length = sorted(
        catalogue.upgrades.values(), key=lambda candidate: -len(candidate.effect)
    )
    for upgrade in (
        "pouch",
        "journeyman-adventurer",
        *(candidate.id for candidate in upgrades_by_length),
    ):
        if validate_loadout([*upgrade_ids, upgrade])[1].legal:
            upgrade_ids.append(upgrade)
    return validate_loadout(upgrade_ids)


@pytest.mark.slow
@pytest.mark.parametrize("size", SIZES)
def test_longest_legal_loadouts_are_not_clipped(catalogue, size):
    loadouts = [
        build_longest_loadout(catalogue, profile) for profile in catalogue.profiles.values()
    ]
    legal_loadouts = [
        (test_party, verdict.models[0]) for test_party, verdict in loadouts if verdict.legal
    ]
    legal_loadouts.sort(key=lambda pair: -len(collect_expected_words(pair[1])))
    mounted = next(pair for pair in legal_loadouts if pair[1].mount)
    for test_party, mustered in (*legal_loadouts[:5], mounted):
        sides = extract_side_texts(
            render_party_cards_pdf(test_party, catalogue, CardOptions(card=size, layout="single")),
            size,
        )
        # The cards of its summons follow its own.
        side_count = 2 + next(
            index for index, side in enumerate([*sides[2:], ""]) if not is_extra_side(side)
        )
        assert_card_is_complete(mustered, sides[:side_count])


@pytest.mark.parametrize("name", NAMES, ids=["markup", "polish", "cyrillic", "long"])
def test_names_are_printed_unchanged(catalogue, name):
    test_party = make_party(
        SOGA, make_leader("bushi-attendant", nickname=name), name=name, player=name
    )
    cards = render_party_cards_pdf(
        test_party, catalogue, CardOptions(card="poker", layout="single")
    )
    assert remove_whitespace(name) in extract_side_texts(cards, "poker")[0]
    sheet = render_sheet_pdf(test_party, catalogue, event=name)
    assert remove_whitespace(extract_pdf_text(sheet)).count(remove_whitespace(name)) == 4
    assert len(list_page_texts(sheet)) == 1
    assert (
        remove_whitespace(extract_pdf_text(render_play_sheet_pdf(test_party, catalogue))).count(
            remove_whitespace(name)
        )
        == 2
    )


@pytest.mark.parametrize("small", [False, True], ids=["model", "upgrade"])
def test_text_longer_than_a_side_continues_on_the_next(small):
    words = [f"w{number}x" for number in range(900)]
    texts = (TermGroup("Special", (CardTerm("", (("", " ".join(words) + " " + "W" * 300),)),)),)
    card = CardContent(name="N" * 100, edition="Edition", texts=texts, is_small=small)
    sides = extract_side_texts(
        render_deck_pdf([card], CardOptions(card="poker", layout="single"), ""), "poker"
    )
    text = "".join(sides)
    assert len(sides) % 2 == 0
    assert all(word in text for word in words) and text.count("W") >= 300


def test_stats_and_role_taller_than_a_side_are_not_clipped():
    stats = tuple(StatLine((CardCell(f"S{number}x", "1"),)) for number in range(16))
    card = CardContent(name="Pawn", edition="Edition", role="W" * 900, stats=stats)
    pdf = render_deck_pdf([card], CardOptions(card="poker", layout="single"), "")
    text = "".join(extract_side_texts(pdf, "poker"))
    assert text.count("W") == 900 and all(f"S{number}x1" in text for number in range(16))
