"""Drawing a Scheme."""

import pytest

from rules.game.scoring import count_scheme_draws, get_scheme_deck
from rules.records import Quest


@pytest.mark.parametrize(
    ("intellect", "season_2", "season_1"),
    [(None, 2, 1), ("X", 2, 1), (13, 2, 1), (14, 3, 2), (15, 3, 2), (16, 4, 3), (20, 4, 3)],
)
def test_a_leader_draws_by_int(catalogue, intellect, season_2, season_1):
    assert count_scheme_draws(intellect) == season_2
    assert count_scheme_draws(intellect, catalogue.quests["clue-trail"]) == season_2
    assert count_scheme_draws(intellect, catalogue.quests["secure-the-artefact"]) == season_1


def test_int_adds_nothing_in_a_quest_without_schemes():
    assert count_scheme_draws(16, Quest(id="q", name="Q", objectives=(), schemes_drawn=0)) == 0


def test_every_deck_has_20_cards_and_one_for_each_face_of_the_die(catalogue):
    for faction in catalogue.factions:
        deck = get_scheme_deck(faction, catalogue)
        assert sum(copies for _, copies in deck) == 20
        faces = sorted(face for scheme, _ in deck for face in scheme.get_deck_share(faction).d20)
        assert faces == [*range(1, 21)]


def test_a_party_of_no_faction_has_the_neutral_deck(catalogue):
    assert get_scheme_deck(None, catalogue) == get_scheme_deck("neutral", catalogue) != []
