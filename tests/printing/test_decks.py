from builder.printing.cards.decks import build_party_deck, list_faction_profile_ids
from builder.printing.options import DEFAULT_CARD_OPTIONS, CardOptions
from builder.printing.sheets import render_play_sheet_pdf
from rules.mustering.prospects import list_pool_prospects
from tests.support.parties import ONI, SAND, SOGA, make_leader, make_model, make_party
from tests.support.pdfs import extract_pdf_text, remove_whitespace


def make_roster(*models, pool):
    return make_party(SAND, *models, pool=pool, kind="roster")


def test_faction_deck_includes_its_summons(catalogue):
    summon_ids = {"gargoyle", "golem", "earth-elemental", "water-elemental", "colossus"}
    assert set(list_faction_profile_ids(SAND, catalogue)[-5:]) == summon_ids
    assert "blighted-riftspawn" in list_faction_profile_ids("oni-clans", catalogue)
    assert not summon_ids & set(list_faction_profile_ids(SOGA, catalogue))


def test_lineage_in_pool_adds_its_spells_and_summon(catalogue):
    def build_deck(*pool):
        return build_party_deck(
            make_roster("vizier-of-conjurations", pool=pool), catalogue, DEFAULT_CARD_OPTIONS
        )

    assert "Water Elemental" not in [card.name for card in build_deck()]
    cards = build_deck("elemental-lineage", "elemental-lineage")
    assert [card.name for card in cards].count("Water Elemental") == 1
    (spells,) = [card.spells for card in cards if card.name == "Elemental Lineage" and card.spells]
    names = [row.name for row in spells]
    assert "Summon Water Elemental" in names and "Summon Golem" not in names


def test_tome_in_pool_adds_spells_of_next_level(catalogue):
    (prospect,) = list_pool_prospects(
        make_roster("vizier-of-conjurations", pool=["arcane-tome"]), catalogue
    )
    assert {spell.level for spell in prospect.spells} == {2}  # Wizardry I is raised to II.


def test_a_character_gains_nothing_from_the_pool(catalogue):
    assert not list_pool_prospects(make_roster("chiyohime", pool=["elemental-lineage"]), catalogue)


def test_summonable_copy_is_neither_counted_nor_priced_as_hired(catalogue):
    test_party = make_party(ONI, make_leader("chiyohime"), "bonewalker", "bonewalker")
    cards = build_party_deck(test_party, catalogue, CardOptions(copies="shared"))
    hired, summoned = (card for card in cards if card.name == "Bonewalker")
    assert (hired.copies, summoned.copies) == (2, 1)
    assert hired.cost and "Summoned" not in hired.role
    assert summoned.cost == "" and summoned.role.startswith("Summoned, not hired")
    assert [fact.name for fact in summoned.facts] == ["Size"]


EXPEDITIONER, JOURNEYMAN = "academy-expeditioner", "journeyman-adventurer"
FIRE_LINEAGE = ("elemental-lineage", "fire")


def list_pool_spells(catalogue, *models, pool):
    prospects = list_pool_prospects(make_party(SAND, *models, pool=pool), catalogue)
    return {spell.name for prospect in prospects for spell in prospect.spells}


def test_pool_spells_follow_the_upgrades_that_a_model_carries(catalogue):
    """Art of Sorcery III is raised to IV, which has one Elder and one Fire spell."""
    caster = make_model(EXPEDITIONER, JOURNEYMAN, FIRE_LINEAGE)
    assert list_pool_spells(catalogue, caster, pool=["arcane-tome"]) == {
        "Mass Mindbreak",
        "Inferno",
    }


def test_pool_spells_omit_a_model_that_cannot_take_the_upgrade(catalogue):
    full, duplicate = (
        make_model(EXPEDITIONER, "first-aid"),
        make_model(EXPEDITIONER, JOURNEYMAN, FIRE_LINEAGE),
    )
    assert list_pool_spells(catalogue, full, pool=["arcane-tome", "pouch"]) == set()
    assert list_pool_spells(catalogue, duplicate, pool=["elemental-lineage"]) == set()


def test_pool_spells_follow_the_profiles_choice(catalogue):
    caster = make_model("djinnborn-marzban", choices=("fire",))
    assert "Drown" in list_pool_spells(catalogue, caster, pool=["elemental-lineage"])
    assert "Glacial Circle" not in list_pool_spells(catalogue, caster, pool=["arcane-tome"])


def test_two_pool_upgrades_combine_only_if_both_have_a_slot(catalogue):
    pool = ["arcane-tome", "elemental-lineage"]
    assert "Inferno" not in list_pool_spells(catalogue, EXPEDITIONER, pool=[*pool, "pouch"])
    assert "Inferno" in list_pool_spells(catalogue, EXPEDITIONER, pool=[*pool, JOURNEYMAN])


def test_spell_card_names_each_copy_that_gains_different_spells(catalogue):
    models = make_model(EXPEDITIONER, JOURNEYMAN, FIRE_LINEAGE), EXPEDITIONER
    card = build_party_deck(
        make_party(SAND, *models, pool=["arcane-tome"]), catalogue, DEFAULT_CARD_OPTIONS
    )[-1]
    assert [(term.label, term.lines[0][1]) for term in card.texts[0].terms] == [
        ("Academy Expeditioner 1", "Inferno, Mass Mindbreak."),
        ("Academy Expeditioner 2", "Mass Mindbreak."),
    ]


def test_play_sheet_marks_only_the_summonable_copy(catalogue):
    test_party = make_party(ONI, make_leader("chiyohime"), "bonewalker", "bonewalker")
    text = remove_whitespace(
        extract_pdf_text(render_play_sheet_pdf(test_party, catalogue))
    ).casefold()
    assert [text.count(f"bonewalker{tag}") for tag in ("1", "2", "summoned")] == [1, 1, 1]
