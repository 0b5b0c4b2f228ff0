"""Serialize the game payload that the browser stores, in the format that README.md gives."""

from collections.abc import Iterator
from typing import Any

from django.template.loader import render_to_string
from django.urls import reverse

from builder.catalogue.cache import get_catalogue
from builder.catalogue.templatetags.catalogue_tags import quest_map, stat_meaning
from builder.lists.presenters import get_faction_label, get_party_title
from builder.parties.edition_comparison import validate_in_current_edition
from builder.parties.models import SavedParty
from builder.parties.presenters.party import write_minimal_code
from builder.photos.selectors import get_card_photo, get_photo_data_uris, get_photo_keys
from builder.play.forms import GamePlanForm
from builder.printing.cards.model import render_model_card_html
from rules import Catalogue, Mustered, Party, validate
from rules.catalogue import get_party_faction
from rules.game import constants as game_constants
from rules.game.game_model import GameModel, Stance, SummonOption
from rules.game.scoring import SchemeCard, ScoringGoal, list_scheme_cards, list_scoring_goals
from rules.game.setup import Commander, GameSetup, Morale, Tribe, build_game_setup
from rules.game.states import GameState
from rules.odds.fighter import MainAttack
from rules.questions import strip_constraint_failures
from rules.records import FieldRule, FieldTable

MAX_LISTED_MESSAGES = 5  # Per caution: questions or errors.

# Must match the version in static/play/upgrade.js.
GAME_PAYLOAD_VERSION = 2


def serialize_game(saved_party: SavedParty, deployed_party: Party) -> dict[str, Any]:
    """Return the JSON data with which the browser tracks a game of `deployed_party`.

    `saved_party` supplies the title, catalogue and owner's photos. The pre-game choices, such as
    the Quest and opponent, are not included: `serialize_plan` returns them.
    """
    catalogue = saved_party.catalogue
    faction = get_party_faction(deployed_party, catalogue)
    photos = get_photo_data_uris(saved_party.owner_id, deployed_party, catalogue)
    setup = _serialize_setup(build_game_setup(deployed_party, catalogue), catalogue, photos)
    photo_keys = get_photo_keys(saved_party.owner_id) if photos else {}
    return setup | {
        # Keyed by photo key, so that static/play/photos.js can drop photos that are deleted later.
        "photos": {photo_keys.get(profile, profile): uri for profile, uri in photos.items()},
        "version": GAME_PAYLOAD_VERSION,
        "title": saved_party.title,
        "code": write_minimal_code(deployed_party, nicknames=True),
        "edition": catalogue.edition.id,
        "stat_meanings": {stat: stat_meaning(catalogue, stat) for stat in catalogue.edition.stats},
        "colour": faction.colour if faction else "",
        "unofficial": "" if catalogue.edition.official else catalogue.edition.name,
    }


def serialize_plan(plan: GamePlanForm, result_party: SavedParty | None) -> dict[str, Any]:
    """Return the pre-game choices in `plan` as fields to merge into the browser's game payload.

    They cover the Quest, opponent, Schemes and first turn. A Quest also overrides the payload's
    round count and maximum score, and may disable its morale rule. "record_url" is where the
    browser posts the finished game to the game history of `result_party`, or None without one.
    """
    quest = plan.selected_quest
    payload: dict[str, Any] = {
        "quest": None,
        "opponent": serialize_opponent(plan.opponent_party) if plan.opponent_party else None,
        "schemes": [_serialize_scheme(card) for card in list_scheme_cards(plan.catalogue, quest)],
        "deck": plan.deck_faction,
        "drawn": [scheme.id for scheme in plan.drawn_schemes],
        "scheme": plan.selected_scheme.id if plan.selected_scheme else None,
        "me_first": plan.has_first_turn,
        "record_url": reverse("parties:games", args=[result_party.key]) if result_party else None,
        "return_url": plan.return_path or None,
    }
    if quest:
        payload |= {"rounds": quest.rounds, "most_vp": quest.max_vp}
        if quest.ignores_broken_morale:
            payload["morale"] = None
        payload["quest"] = {
            "name": quest.name,
            "goals": [_serialize_goal(goal) for goal in list_scoring_goals(quest)],
            "rules": [
                _serialize_rule(rule)
                for rule in (*quest.rules, *map(_convert_table_to_rule, quest.tables))
            ],
            "ends": quest.ends,
            "map": render_to_string("catalogue/_quest_map.html", quest_map(quest)),
            "steps": quest.setup,
        }
    return payload


def _convert_table_to_rule(table: FieldTable) -> FieldRule:
    """Return a Quest's `table` flattened into a rule with a heading and one line of text.

    The score sheet can display only rules, and some rules refer to a table of dice results.
    """
    rows = "; ".join(": ".join(row) for row in table.rows)
    return FieldRule(heading=f"{table.heading} ({', '.join(table.columns)})", text=f"{rows}.")


# The serializers below spell out each key: browsers store the payload, so keys must not change.


def _serialize_setup(
    setup: GameSetup, catalogue: Catalogue, photos: dict[str, str]
) -> dict[str, Any]:
    return {
        "pieces": [_serialize_model(model, catalogue, photos) for model in setup.models],
        "states": [_serialize_state(state) for state in setup.states],
        "command": [_serialize_command(command) for command in setup.commanders],
        "tribes": [_serialize_tribe(tribe) for tribe in setup.tribes],
        "morale": _serialize_morale(setup.morale) if setup.morale else None,
        "dead": setup.dead,
        "recovered": setup.recovered,
        "rounds": setup.rounds,
        "most_vp": setup.max_vp,
    }


def _serialize_model(
    model: GameModel, catalogue: Catalogue, photos: dict[str, str]
) -> dict[str, Any]:
    return {
        "name": model.name,
        "hp": model.hp,
        "bonus_hp": model.bonus_hp,
        "mount": model.mount,
        "on_foot": _serialize_stance(model.on_foot, model, catalogue, photos),
        "mounted": (
            _serialize_stance(model.mounted, model, catalogue, photos) if model.mounted else None
        ),
        "at_zero": model.state_at_zero_hp,
        "vanishes": model.is_removed_at_zero_hp,
        "has_mana": model.has_mana,
        "spends_mana": model.spends_mana,
        "makes_mana": model.makes_mana,
        "cost": model.cost,
        "calls": [_serialize_summon(summon, catalogue, photos) for summon in model.summon_options],
        "gifts": [
            {"name": gift.name, "reminder": gift.reminder} for gift in model.transferable_upgrades
        ],
    }


def _serialize_stance(
    stance: Stance, model: GameModel, catalogue: Catalogue, photos: dict[str, str]
) -> dict[str, Any]:
    mustered, attack = stance.mustered, stance.attack
    nickname = "" if model.name == mustered.profile.name else model.name
    photo = get_card_photo(mustered, photos)
    html = render_model_card_html(
        mustered, catalogue, nickname=nickname, cost=model.cost, in_party=True, photo=photo
    )
    return {
        "card": {"html": html, "stats": _serialize_stats(mustered), "photo": photo},
        "stamina": stance.stamina,
        "reactive": stance.reactive_ap_multiplier,
        "immune": list(stance.immune_states),
        "attack": _serialize_attack(attack) if attack else None,
    }


def _serialize_attack(attack: MainAttack) -> dict[str, Any]:
    return {"name": attack.name, "values": [list(pair) for pair in attack.values]}


def _serialize_summon(
    summon: SummonOption, catalogue: Catalogue, photos: dict[str, str]
) -> dict[str, Any]:
    return {
        "piece": _serialize_model(summon.model, catalogue, photos),
        "spell": summon.spell,
        "reminder": summon.reminder,
        "mana": summon.mana,
        "by_spell": summon.by_spell,
        "tier": summon.tier,
    }


def _serialize_state(state: GameState) -> dict[str, Any]:
    return {
        "id": state.id,
        "name": state.name,
        "reminder": state.reminder,
        "down": state.down,
        "stamina": state.stamina,
        "no_ap": state.no_ap,
        "bars_mounting": state.bars_mounting,
        "dismounts": state.dismounts,
        "strategic": state.strategic,
        "lapses": state.lapses,
        "brings": list(state.brings),
        "ends": list(state.ends),
        "bars": list(state.bars),
    }


def _serialize_command(command: Commander) -> dict[str, Any]:
    return {
        "model": command.model,
        "stratagems": [
            {
                "name": stratagem.name,
                "type": stratagem.type,
                "effect": stratagem.effect,
                "source": stratagem.source,
            }
            for stratagem in command.stratagems
        ],
        "uses": command.uses,
        "while_down": command.while_down,
        "stands_in": command.required_leader_state,
        "left_out": list(command.excluded_names),
        "discounts": [
            {"type": discount.type, "stratagem": discount.stratagem, "by": discount.by}
            for discount in command.discounts
        ],
    }


def _serialize_tribe(tribe: Tribe) -> dict[str, Any]:
    return {"name": tribe.name, "effect": tribe.effect, "members": list(tribe.members)}


def _serialize_morale(morale: Morale) -> dict[str, Any]:
    return {"breaks_at": morale.breaks_at, "mends_at": morale.recovers_at, "state": morale.state}


def _serialize_scheme(scheme: SchemeCard) -> dict[str, Any]:
    return {
        "id": scheme.id,
        "name": scheme.name,
        "reminder": scheme.reminder,
        "vp_steps": scheme.vp_steps,
        "factions": scheme.factions,
        "from_round": scheme.from_round,
        "at_end": scheme.at_end,
        "announced": scheme.announced,
        "wait": scheme.wait,
    }


def _serialize_goal(goal: ScoringGoal) -> dict[str, Any]:
    return {
        "id": goal.id,
        "name": goal.name,
        "text": goal.text,
        "vp": goal.vp,
        "when": goal.when,
        "rounds": goal.rounds,
        "times": goal.times,
    }


def _serialize_rule(rule: FieldRule) -> dict[str, Any]:
    return {"heading": rule.heading, "text": rule.text}


def _serialize_stats(mustered: Mustered) -> list[tuple[str, str]]:
    """Return (name, value) for each stat of `mustered`, with "–" for a missing value.

    Numeric hit points and stamina are omitted, because the game page shows them as counters.
    """
    return [
        (name, "–" if value is None else str(value))
        for name, value in mustered.stats.items()
        if not (
            name in (game_constants.HIT_POINTS, game_constants.STAMINA) and isinstance(value, int)
        )
    ]


def serialize_opponent(party: Party) -> dict[str, Any]:
    """Return the opponent's `party` as JSON data, for the `opponent` field of the game payload.

    It has the party's title, faction, models and summons, and warnings about the list.
    """
    catalogue = get_catalogue(party.edition)
    faction = get_party_faction(party, catalogue)
    setup = build_game_setup(party, catalogue)
    state_names = {state.id: state.name for state in setup.states}
    summons = {
        summon.model.name: summon.model
        for game_model in setup.models
        for summon in game_model.summon_options
    }
    return {
        "code": write_minimal_code(party, nicknames=True),
        "title": get_party_title(party, catalogue),
        "side": get_faction_label(party, catalogue),
        "faction": faction.id if faction else None,
        "colour": faction.colour if faction else "",
        "cautions": list(_iter_cautions(party, catalogue)),
        "dead": state_names.get(setup.dead, "Dead"),
        "pieces": [
            _serialize_opponent_model(game_model, state_names, catalogue)
            for game_model in setup.models
        ],
        "summons": [
            _serialize_opponent_model(game_model, state_names, catalogue)
            for game_model in summons.values()
        ],
    }


def _iter_cautions(party: Party, catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    """Yield a (summary, detail) warning for each problem with the opponent's list, `party`.

    The problems are, in order: open questions, unknown profiles, validation errors, being from an
    earlier edition and illegal in the current one (unless an unfinished event's edition applies),
    being a roster, having pool upgrades, and an unofficial edition.
    """
    open_questions = strip_constraint_failures(party).questions
    if count := len(open_questions):
        count_label = "an open question" if count == 1 else f"{count} open questions"
        messages = " ".join(question.message for question in open_questions[:MAX_LISTED_MESSAGES])
        yield (
            f"Their list has {count_label}.",
            f"It may not have been read as they meant it. {messages}",
        )
    unknown_profile_ids = [
        model.profile for model in party.models if model.profile not in catalogue.profiles
    ]
    if unknown_profile_ids:
        yield "Not every model was recognised.", f"Left out: {', '.join(unknown_profile_ids)}."
    # Exclude the open questions, which also count as errors and were reported above.
    if errors := [
        error for error in validate(party, catalogue).errors if error.code != "unconfirmed-reading"
    ]:
        messages = " ".join(finding.message for finding in errors[:MAX_LISTED_MESSAGES])
        yield "As read, their list is not legal.", messages
    current_verdict = validate_in_current_edition(party)
    if (
        current_verdict
        and current_verdict.takes_precedence
        and current_verdict.verdict.status == "not-legal"
    ):
        yield "Their list is from an earlier edition.", current_verdict.summary
    if party.kind == "roster":
        yield "This is a roster.", "They field only some of these models."
    if party.pool:
        names = ", ".join(catalogue.get_upgrade_name(purchase.upgrade) for purchase in party.pool)
        yield "Some upgrades are on no card.", f"Ask who carries them: {names}."
    if not catalogue.edition.official:
        yield "Their edition is unofficial.", catalogue.edition.name


def _serialize_opponent_model(
    game_model: GameModel, state_names: dict[str, str], catalogue: Catalogue
) -> dict[str, Any]:
    def serialize_card(mustered: Mustered) -> dict[str, Any]:
        nickname = "" if game_model.name == mustered.profile.name else game_model.name
        return {
            "html": render_model_card_html(
                mustered, catalogue, nickname=nickname, cost=game_model.cost, in_party=True
            ),
            "stats": [
                (name, "–" if value is None else str(value))
                for name, value in mustered.stats.items()
                if name != game_constants.HIT_POINTS or not game_model.hp
            ],
        }

    return {
        "name": game_model.name,
        "profile": game_model.on_foot.mustered.profile.id,
        "hp": game_model.hp,
        "bonus_hp": game_model.bonus_hp,
        "mount": game_model.mount,
        "falls": None
        if game_model.state_at_zero_hp == game_constants.DEAD
        else state_names.get(game_model.state_at_zero_hp),
        "vanishes": game_model.is_removed_at_zero_hp,
        "on_foot": serialize_card(game_model.on_foot.mustered),
        "mounted": serialize_card(game_model.mounted.mustered) if game_model.mounted else None,
    }
