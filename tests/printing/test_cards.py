import io
import re
from dataclasses import replace
from itertools import product

import pikepdf
import pytest
from PIL import Image

from builder.printing.cards.content import CardCell, CardContent, CardRow, make_jpeg_data_uri
from builder.printing.cards.decks import build_blank_card, build_party_deck, build_profile_deck
from builder.printing.cards.frame import CardFormat
from builder.printing.cards.layout import lay_out_card, lay_out_small_cards
from builder.printing.cards.model import render_model_card_html
from builder.printing.cards.rendering import render_deck_pdf, render_party_cards_pdf
from builder.printing.cards.shapes import Text
from builder.printing.options import DEFAULT_CARD_OPTIONS, CardOptions
from builder.printing.sheets import render_play_sheet_pdf, render_sheet_pdf
from rules import Catalogue, Model, muster
from rules.catalogue import Edition
from rules.mustering.muster import muster_profile
from rules.records import Faction, Profile
from tests.support.parties import SAND, SOGA, THENION, make_leader, make_model, make_party
from tests.support.pdfs import (
    MM_PER_POINT,
    extract_pdf_text,
    iter_pdf_pages,
    list_page_texts,
    measure_page_margins,
)

POKER_OPTIONS = CardOptions(card="poker", layout="single")
RIDER_PARTY = make_party(
    THENION, make_leader("slayer-dragoon", mount="lupus-rex", nickname="<Fang>")
)


def test_mounted_card_has_mounted_and_dismounted_stats(catalogue):
    text = extract_pdf_text(render_party_cards_pdf(RIDER_PARTY, catalogue))
    assert "2 6 17 8 8 10 12 12 5 2 15" in text
    for expected_text in (
        "Huge, 50 mm",
        "Dismounted: PW 15",
        "Not while mounted",
        "LEADER",
        "<Fang>",
    ):
        assert expected_text in text
    (card,) = build_party_deck(RIDER_PARTY, catalogue, DEFAULT_CARD_OPTIONS)
    assert " ".join(cell.value for cell in card.stats[0].cells) == "2 9 17 11 8 10 12 14 3 3 15"
    assert [cell.name for cell in card.stats[0].cells if cell.base_value] == [
        "SPD",
        "DEF",
        "T",
        "ARM",
        "HP",
    ]
    assert (card.hp_boxes, card.cost) == ((True, False, False), "22")
    assert "Mounted" in [term.label for term in card.reminders]


def test_the_inventory_shows_the_count_where_that_is_more_than_the_weight(catalogue):
    models = make_leader("flameshaper", "imported-casting-amplifier"), "citadel-guard"
    cards = build_party_deck(make_party("helian-league", *models), catalogue, DEFAULT_CARD_OPTIONS)
    assert [card.inventory for card in cards[:2]] == ["1/3 items", "5/7"]


def test_card_html_has_expandable_reminders_and_escapes_nickname(catalogue):
    html = render_model_card_html(muster(RIDER_PARTY, catalogue)[0], catalogue, nickname="<Fang>")
    assert "<h3>&lt;Fang&gt;</h3>" in html
    assert "<summary>◆ Vigilance</summary>" in html
    assert " id=" not in html and "style=" not in html


def test_stratagem_text_is_printed_only_for_leader(catalogue):
    effect = catalogue.profiles["clan-champion"].stratagems[0].effect
    assert effect in extract_pdf_text(
        render_party_cards_pdf(make_party(SOGA, make_leader("clan-champion")), catalogue)
    )
    assert effect not in extract_pdf_text(
        render_party_cards_pdf(make_party(SOGA, "clan-champion"), catalogue)
    )


def test_summons_the_pool_and_unknown_entries_get_cards(catalogue):
    test_party = make_party(
        SAND, make_leader("vizier-of-conjurations"), "nobody", pool=["first-aid", "nothing"]
    )
    names = [card.name for card in build_party_deck(test_party, catalogue, DEFAULT_CARD_OPTIONS)]
    assert names[:2] == ["Vizier of Conjurations", "nobody"]
    assert "Golem" in names
    assert names[-2:] == ["First Aid", "nothing"]


def test_an_upgrade_in_the_pool_shows_its_item(catalogue):
    test_party = make_party(SOGA, make_leader("onitaoshi"), pool=["utility-tool"])
    throwing = "Throwing May be thrown"
    assert throwing not in extract_pdf_text(
        render_play_sheet_pdf(replace(test_party, pool=()), catalogue)
    )
    cards, play = (
        extract_pdf_text(render_party_cards_pdf(test_party, catalogue)),
        extract_pdf_text(render_play_sheet_pdf(test_party, catalogue)),
    )
    assert "Dagger Melee T-3 0″ STA 0" in cards and throwing in cards
    assert "Dagger T-3 0 STA" in play and throwing in play


def test_play_sheet_separates_range_bands(catalogue):
    test_party = make_party(SOGA, make_leader("onitaoshi", "imported-crossbow"))
    text = extract_pdf_text(render_play_sheet_pdf(test_party, catalogue))
    assert "0-24: +3 / 25-48: -3" in text
    assert "WGT" not in text


@pytest.mark.parametrize("preceding_row_count", range(14, 24, 3))
def test_row_and_its_text_are_on_the_same_side(preceding_row_count):
    """This holds however close to the bottom of a side the row would start."""
    cells = tuple(
        CardCell(name, "1", column=column)
        for name, column in (("PW", ""), ("RCH", "reach"), ("STK", ""), ("Mana", "mana"))
    )
    filler = (CardRow("Filler", cells),) * (preceding_row_count // 2)
    spark = CardRow("Spark", cells, text="It burns. " * 60 + "Then it ends.")
    card = CardContent(name="Filler", edition="", items=(*filler, *filler, spark))
    sides = list_page_texts(render_deck_pdf([card], POKER_OPTIONS, ""))
    assert ["Spark" in side for side in sides] == ["ends." in side for side in sides]


def build_first_card(catalogue, *models, **party_fields):
    return build_party_deck(
        make_party(SAND, *models, **party_fields), catalogue, DEFAULT_CARD_OPTIONS
    )[0]


def test_a_changed_weapon_or_spell_is_marked(catalogue):
    card = build_first_card(catalogue, make_model("taskmage-explorer", "casting-amplifier"))
    (burst,) = (row for row in card.spells if row.name == "Mana Burst")
    assert [(cell.marked_value, cell.base_value) for cell in burst.cells[:2]] == [
        ("14", ""),
        ("◆20", "16"),
    ]
    (side,) = (
        side
        for side in list_page_texts(render_deck_pdf([card], POKER_OPTIONS, ""))
        if "Mana Burst" in side
    )
    assert "◆20″" in side
    lance = build_party_deck(RIDER_PARTY, catalogue, DEFAULT_CARD_OPTIONS)[0].items[0]
    assert (lance.cells[0].value, lance.cells[0].base_value) == ("17", "15")
    assert not build_first_card(catalogue, "taskmage-explorer").has_change_mark


def test_spells_are_grouped_by_element_while_choice_is_pending(catalogue):
    headings = {
        row.name: row.heading for row in build_first_card(catalogue, "djinnborn-marzban").spells
    }
    assert (headings["Fireball"], headings["Drown"]) == ("Spells if Fire", "Spells if Water")
    html = render_model_card_html(muster_profile("djinnborn-marzban", catalogue), catalogue)
    assert all(
        expected_text in html
        for expected_text in ("Spells if Elder", "Earth brings no spells", "PW *:")
    )
    fire_card = build_first_card(catalogue, Model("djinnborn-marzban", choices=("fire",)))
    assert {(row.heading, row.kind.split()[0]) for row in fire_card.spells} == {("", "Fire")}


def test_legend_explains_each_symbol(catalogue):
    assert build_first_card(catalogue, "chiyohime").legend == (
        "STK X: no fixed value. PW *: the enchanted model's attacks count as Spells."
    )


def list_side_texts(card, size):
    sides = lay_out_card(card, CardFormat.from_options(CardOptions(card=size)))
    return [
        " ".join(" ".join(s.text for s in side.content.shapes if isinstance(s, Text)).split())
        for side in sides
    ]


def test_spell_card_has_the_spells_and_every_side_has_the_nickname(catalogue):
    card = build_first_card(catalogue, make_model("expeditionary-hierophant", nickname="Ada"))
    front, back, spells, _ = sides = list_side_texts(card, "poker")
    assert "Spell card" in spells and "SPELLS" not in front + back
    assert all(row.name in spells for row in card.spells)
    assert all(side.count("Ada") == 1 for side in sides)


@pytest.mark.parametrize("size", ["tarot", "poker"])
def test_only_models_with_many_spells_need_a_second_card(catalogue, size):
    for card in build_profile_deck(catalogue.profiles, catalogue, DEFAULT_CARD_OPTIONS):
        sides = list_side_texts(card, size)
        assert len(sides) == 2 or len(card.spells) >= 7, card.name
        if len(sides) == 2 and card.spells:
            assert any(all(row.name in side for row in card.spells) for side in sides), card.name
        assert all(row.name in sides[0] for row in card.items), card.name
        assert " ".join(cell.value for cell in card.stats[0].cells) in sides[0], card.name


def test_back_groups_the_rules_by_timing(catalogue):
    _, back = list_side_texts(build_first_card(catalogue, "citadel-guard"), "tarot")
    labels = ["WHEN IT ATTACKS", "Stun", "WHEN IT REACTS", "Protector", "ALWAYS", "Vigilance"]
    assert sorted(labels, key=back.index) == labels


def test_screen_card_has_the_rules_by_timing(catalogue):
    html = render_model_card_html(muster_profile("citadel-guard", catalogue), catalogue)
    back = html.partition("Back of the card")[2]
    labels = ["When it attacks", "Stun", "When it reacts", "Protector", "Always", "Vigilance"]
    assert sorted(labels, key=back.index) == labels


@pytest.mark.parametrize("count", [1, 2, 3])
def test_small_cards_fill_their_slot(count):
    card_format = CardFormat.from_options(POKER_OPTIONS)
    cards = [CardContent(name="Pouch", edition="Edition", is_small=True)] * count
    ((fronts, backs),) = lay_out_small_cards(cards, card_format)
    heights = [side.content.height for side in (*fronts, *backs)]
    assert heights == pytest.approx([card_format.height / count] * 2 * count)


def test_picture_takes_the_height_that_the_rules_leave(catalogue):
    card_format = CardFormat.from_options(DEFAULT_CARD_OPTIONS)
    plain, crowded = (
        lay_out_card(build_first_card(catalogue, profile), card_format)[0].picture_height
        for profile in ("oni-marauder", "vizier-of-conjurations")
    )
    assert crowded < 0.3 * card_format.height < 0.45 * card_format.height < plain


def test_a_summon_without_a_profile_is_noted(catalogue):
    spells = build_first_card(catalogue, "vizier-of-conjurations").spells
    assert [row.name for row in spells if "no profile" in row.value_notes] == ["Summon Imp"]


def test_name_is_on_a_dark_ground_over_a_white_photo(catalogue):
    Image.new("RGB", (40, 40), "white").save(jpeg := io.BytesIO(), "JPEG")
    card = replace(build_first_card(catalogue, "golem"), photo=make_jpeg_data_uri(jpeg.getvalue()))
    front, _ = lay_out_card(card, CardFormat.from_options(POKER_OPTIONS))
    pages = iter_pdf_pages(render_deck_pdf([card], POKER_OPTIONS, ""))
    image = next(pages).render().to_pil().convert("L")
    assert image.getpixel((2, 2)) > 250
    # White text has a contrast of 4.5 to 1 on a grey of 118.
    assert image.getpixel((2, round(front.title_top) + 5)) <= 118


def test_six_cards_are_vector_art_under_one_megabyte(catalogue):
    deck = build_profile_deck(list(catalogue.profiles)[:6], catalogue, DEFAULT_CARD_OPTIONS)
    pdf = render_deck_pdf(deck, DEFAULT_CARD_OPTIONS, "")
    assert len(pdf) < 10**6 and b"/Subtype /Image" not in pdf


def test_mana_boxes_are_printed_only_for_mana_users(catalogue):
    mage, guard = (
        build_first_card(catalogue, "taskmage-explorer"),
        build_first_card(catalogue, "citadel-guard"),
    )
    assert [label for label, _, _ in mage.box_rows] == ["HP", "AP", "Mana"]
    assert guard.box_rows == [("HP", "hp", ["hp", "hp"]), ("AP", "ap", ["ap", "ap"])]


def test_copies_are_numbered_and_show_the_photo(catalogue):
    test_party, jpeg = (
        make_party(SOGA, "bushi-attendant", "onitaoshi", "bushi-attendant"),
        io.BytesIO(),
    )
    Image.new("RGB", (40, 40), "lime").save(jpeg, "JPEG")
    assert [
        card.copy_number for card in build_party_deck(test_party, catalogue, DEFAULT_CARD_OPTIONS)
    ] == [1, 0, 2]
    pdf = render_party_cards_pdf(
        test_party, catalogue, POKER_OPTIONS, {"bushi-attendant": jpeg.getvalue()}
    )
    portraits = [page.render().to_pil().getpixel((60, 5)) for page in iter_pdf_pages(pdf)]
    assert [red < 9 and green > 240 for red, green, *_ in portraits[::2]] == [True, False, True]


def test_upgrades_in_the_pool_share_a_slot(catalogue):
    test_party = make_party(SOGA, pool=["pouch", "pouch", "first-aid", "utility-tool"])
    front, back, next_front, _ = list_page_texts(
        render_party_cards_pdf(test_party, catalogue, POKER_OPTIONS)
    )
    assert front.count("Pouch") == back.count("Pouch") == 2
    assert "Utility Tool" in next_front


def test_nine_copies_share_one_card(catalogue):
    test_party = make_party(SOGA, *["goblin-brawlers"] * 9)
    front, _ = list_page_texts(
        render_party_cards_pdf(test_party, catalogue, replace(POKER_OPTIONS, copies="shared"))
    )
    assert "1 2 3 4 5 6 7 8 9" in front


def test_identical_models_can_share_a_card(catalogue):
    test_party = make_party(
        SOGA, make_leader("bushi-attendant"), "bushi-attendant", "bushi-attendant"
    )
    assert len(build_party_deck(test_party, catalogue, DEFAULT_CARD_OPTIONS)) == 3
    assert [
        card.copies
        for card in build_party_deck(test_party, catalogue, CardOptions(copies="shared"))
    ] == [
        1,
        2,
    ]


def test_ink_saving_without_reminders(catalogue):
    pdf = render_party_cards_pdf(RIDER_PARTY, catalogue, CardOptions(ink="saving", reminders="no"))
    assert "ALWAYS" not in extract_pdf_text(pdf)
    for page in iter_pdf_pages(pdf):
        assert page.render().to_pil().convert("HSV").getextrema()[1] == (0, 0)


def list_side_origins(page):
    """Return the bottom left corner of each side, in mm, and assert that none is scaled."""
    matrices = [
        [float(operand) for operand in instruction.operands]
        for instruction in pikepdf.parse_content_stream(page, "cm")
    ]
    assert all(matrix[:4] == [1, 0, 0, 1] for matrix in matrices)
    return [(matrix[4] * MM_PER_POINT, matrix[5] * MM_PER_POINT) for matrix in matrices]


@pytest.mark.parametrize(
    ("card", "paper", "layout"),
    list(product(("tarot", "poker"), ("a4", "letter"), ("fold", "duplex"))),
)
def test_sheets_keep_their_margins_and_backs_line_up(catalogue, card, paper, layout):
    options = CardOptions(card=card, paper=paper, layout=layout)
    pdf = render_deck_pdf([build_blank_card(catalogue)] * 10, options, "")
    assert all(min(measure_page_margins(page)) >= 6 for page in iter_pdf_pages(pdf))
    assert all(list_page_texts(pdf)) and "50 mm" in list_page_texts(pdf)[0]
    assert extract_pdf_text(pdf).count("Affiliation") == 10
    if layout == "duplex":
        mirror_width = {"a4": 210, "letter": 215.9}[paper] - {"tarot": 70, "poker": 63.5}[card]
        with pikepdf.open(io.BytesIO(pdf)) as document:
            for front, back in zip(document.pages[::2], document.pages[1::2], strict=True):
                for (x, y), back_origin in zip(
                    list_side_origins(front)[:-1], list_side_origins(back), strict=True
                ):
                    assert back_origin == pytest.approx((mirror_width - x, y), abs=0.01)


def test_only_our_font_is_used_and_it_is_embedded(catalogue):
    for pdf in (
        render_party_cards_pdf(RIDER_PARTY, catalogue),
        render_sheet_pdf(replace(RIDER_PARTY, name="Охота"), catalogue),
    ):
        with pikepdf.open(io.BytesIO(pdf)) as document:
            dictionaries = [
                pdf_object
                for pdf_object in document.objects
                if isinstance(pdf_object, pikepdf.Dictionary)
            ]
            fonts = [
                pdf_object
                for pdf_object in dictionaries
                if pdf_object.get("/Type") == "/FontDescriptor"
            ]
            assert fonts
            assert all(
                re.search("Source-?Sans|Vollkorn", str(font.FontName)) and "/FontFile2" in font
                for font in fonts
            )


def test_another_game_prints_and_is_marked_unofficial():
    stats = {"Move": 4, "Dice": "2d6+1", "Save": None}
    catalogue = Catalogue(
        edition=Edition(id="club", name="Club", stats=tuple(stats), leader=False, points_name="GP"),
        factions={"red": Faction(id="red", name="Red")},
        profiles={"pawn": Profile(id="pawn", name="Pawn", factions=("red",), cost=3, stats=stats)},
    )
    test_party = make_party("red", make_model("pawn"), edition="club")
    cards = render_party_cards_pdf(test_party, catalogue, CardOptions(layout="single"))
    assert "2d6+1" in extract_pdf_text(cards)
    for pdf in (
        cards,
        render_sheet_pdf(test_party, catalogue),
        render_play_sheet_pdf(test_party, catalogue),
    ):
        assert all("Unofficial edition: club" in page for page in list_page_texts(pdf))
        assert not {"Leader", "RP", "HP"} & set(extract_pdf_text(pdf).split())


@pytest.mark.parametrize("size", ["tarot", "poker"])
def test_a_blank_is_one_card(catalogue, size):
    assert (
        len(
            list_page_texts(
                render_deck_pdf(
                    [build_blank_card(catalogue)], replace(POKER_OPTIONS, card=size), ""
                )
            )
        )
        == 2
    )
