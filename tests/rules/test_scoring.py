from collections import Counter

from rules.game.scoring import draw_schemes, list_scheme_cards, list_scoring_goals


def test_a_ceasefire_costs_four_in_round_one_when_nothing_else_scores(catalogue):
    breach, *others = list_scoring_goals(catalogue.quests["secure-the-artefact"])
    assert (breach.vp, breach.rounds, breach.times) == (-4, (1,), None)
    assert [goal.rounds for goal in others] == [(2, 3, 4, 5)] * 3


def test_a_quest_with_no_ceasefire_scores_from_the_start(catalogue):
    goals = list_scoring_goals(catalogue.quests["open-hostilities"])
    assert [goal.vp for goal in goals] == [1, 2, 3, 4, 1]
    assert {goal.rounds for goal in goals} == {(1, 2, 3, 4, 5)}


def test_schemes_wait_for_the_end_of_a_ceasefire(catalogue):
    def list_first_rounds(quest):
        cards_by_id = {
            card.id: card for card in list_scheme_cards(catalogue, catalogue.quests[quest])
        }
        names = ("head-hunt", "territorial-aggression", "last-warning")
        return [cards_by_id[name].from_round for name in names]

    assert list_first_rounds("magic-stones") == [1, 2, 1]
    assert list_first_rounds("clue-trail") == [2, 2, 1]


def test_a_draw_has_no_name_twice_and_favours_cards_with_more_copies(catalogue):
    hands = [draw_schemes("helian-league", 4, catalogue, str(seed)) for seed in range(1000)]
    assert {len(set(hand)) for hand in hands} == {4}
    tops = Counter(hand[0].id for hand in hands)
    assert 160 < tops["virtuous-commander"] < 240  # 4 cards in 20
    assert 25 < tops["relentless-advance"] < 75  # 1 in 20
    assert "head-hunt" not in tops
