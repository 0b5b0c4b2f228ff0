"""List what can score in each round of a game, and draw Schemes from a faction's deck."""

from dataclasses import dataclass
from random import Random

from rules.catalogue import Catalogue
from rules.records import Faction, Quest, Scheme, Stat, Timing

DRAW_STAT = "INT"
EXTRA_CARD_THRESHOLDS = (14, 16)


CEASEFIRE_ROUND = 1
TURNS_IN_ROUND = 2
STRATEGIC_REVEALS = ("start-of-your-strategic-phase", "your-strategic-phase")


def count_scheme_draws(intellect: Stat, quest: Quest | None = None) -> int:
    """Return how many Scheme cards a player draws, to keep one, if the Leader's INT is `intellect`.

    It is `quest.schemes_drawn` (that field's default if `quest` is None), plus one for each of
    `EXTRA_CARD_THRESHOLDS` that a numeric `intellect` reaches. Return 0 if `quest` uses no Schemes.
    """
    card_count = quest.schemes_drawn if quest else Quest.schemes_drawn
    if not card_count or not isinstance(intellect, int):
        return card_count
    return card_count + sum(intellect >= threshold for threshold in EXTRA_CARD_THRESHOLDS)


def get_scheme_deck(faction: str | None, catalogue: Catalogue) -> list[tuple[Scheme, int]]:
    """Return the Scheme cards in the deck of `faction`, as (Scheme, number of copies) pairs.

    If `faction` is None, as in Guildsworn, return the neutral faction's deck.
    """
    faction = faction or catalogue.neutral
    return [
        (scheme, copies)
        for scheme in catalogue.schemes.values()
        if (copies := scheme.count_copies(faction))
    ]


def list_factions_with_decks(catalogue: Catalogue) -> list[Faction]:
    return [
        faction for faction in catalogue.factions.values() if get_scheme_deck(faction.id, catalogue)
    ]


@dataclass(frozen=True, kw_only=True)
class ScoringGoal:
    """A row of the score sheet: a Quest's objective, or its penalty for attacking in round 1."""

    id: str
    name: str
    text: str
    vp: int
    when: Timing
    rounds: tuple[int, ...]  # every round in which it can score
    times: int | None  # see `Objective.times`


@dataclass(frozen=True, kw_only=True)
class SchemeCard:
    id: str
    name: str
    reminder: str
    vp_steps: tuple[int, ...]
    factions: tuple[str, ...]  # the factions whose decks contain it
    from_round: int
    at_end: bool  # it scores only as the game ends
    announced: bool  # it must be revealed in its holder's turn before it can score
    wait: int  # turns from that reveal until it scores


def list_scoring_goals(quest: Quest) -> tuple[ScoringGoal, ...]:
    all_rounds = tuple(range(1, quest.rounds + 1))
    goals = tuple(
        ScoringGoal(
            id=objective.id,
            name=objective.name,
            text=objective.text,
            vp=objective.vp,
            when=objective.when,
            rounds=tuple(
                round_number
                for round_number in objective.rounds or all_rounds
                if round_number >= _get_first_scoring_round(quest)
            ),
            times=objective.times,
        )
        for objective in quest.objectives
    )
    if not quest.ceasefire_penalty:
        return goals
    breach = ScoringGoal(
        id="Ceasefire",  # cannot collide, since objective ids are lowercase
        name="Broke the Ceasefire",
        text="Each time that a model attacks an enemy, or damages one with an Action.",
        vp=-quest.ceasefire_penalty,
        when="on-event",
        rounds=(CEASEFIRE_ROUND,),
        times=None,
    )
    return (breach, *goals)


def list_scheme_cards(catalogue: Catalogue, quest: Quest | None) -> tuple[SchemeCard, ...]:
    """Return every Scheme in `catalogue`, sorted by name, with when it can score in `quest`.

    All factions' decks are included, since the opponent may use any. Return () if `quest` is played
    without Schemes.
    """
    if quest and not quest.schemes_drawn:
        return ()
    return tuple(
        SchemeCard(
            id=scheme.id,
            name=scheme.name,
            reminder=scheme.reminder,
            vp_steps=scheme.vp_steps,
            factions=tuple(share.faction for share in scheme.decks),
            from_round=max(scheme.from_round, _get_first_scoring_round(quest))
            if scheme.scored != "your-next-strategic-phase"
            else scheme.from_round,  # revealed during a Ceasefire, it scores after it
            at_end=scheme.scored == "end-of-game",
            announced=scheme.reveal in STRATEGIC_REVEALS,
            wait=TURNS_IN_ROUND if scheme.scored == "your-next-strategic-phase" else 0,
        )
        for scheme in sorted(catalogue.schemes.values(), key=lambda scheme: scheme.name)
    )


def draw_schemes(
    faction: str | None, card_count: int, catalogue: Catalogue, seed: str
) -> tuple[Scheme, ...]:
    """Shuffle the Scheme deck of `faction` with `seed`, and return its first distinct Schemes.

    Return `card_count` of them, or all if there are fewer. None selects the neutral faction.
    """
    deck = [scheme for scheme, copies in get_scheme_deck(faction, catalogue) for _ in range(copies)]
    Random(seed).shuffle(deck)
    return tuple(dict.fromkeys(deck))[:card_count]


def _get_first_scoring_round(quest: Quest | None) -> int:
    return CEASEFIRE_ROUND + 1 if quest and quest.ceasefire_penalty else 1
