"""Every validation rule by finding code, in the order of the rules page, and the house rulings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]


class HouseRuling(NamedTuple):
    """This project's decision on a point where the rulebook is silent."""

    text: str
    required_features: tuple[str, ...] = ()  # it applies only to editions with these


RULINGS = {
    "discounts-once": HouseRuling(
        "Copies of an upgrade that gives a discount do not stack, and each costs its full price.",
        required_features=("discounts",),
    ),
    "printed-prices": HouseRuling(
        "The pool, and all of a roster, pay printed prices.", required_features=("discounts",)
    ),
    "mount-no-model": HouseRuling(
        "A mount is not a model of its own, so it does not count toward the cap.",
        required_features=("cap", "mounts"),
    ),
    "guildsworn-mounts": HouseRuling(
        "In Guildsworn a mount’s Limit is 1 too.", required_features=("guildsworn", "mounts")
    ),
    "guildsworn-upgrades": HouseRuling(
        "A Guildsworn party may buy the upgrades of any faction.",
        required_features=("guildsworn", "upgrades"),
    ),
    "companions": HouseRuling(
        "Where some cards say that their party may recruit a kind of model, a party without "
        "one of those cards may not.",
        required_features=("companions",),
    ),
    "size-mounted": HouseRuling(
        "A limit on size is judged with the model mounted.",
        required_features=("mounts", "requirements"),
    ),
    "mount-inventory": HouseRuling(
        "A mount’s Inventory is added to its rider’s.", required_features=("inventory", "mounts")
    ),
    "roster-open": HouseRuling(
        "A roster has no Leader, no cap on models and no choices to make.",
        required_features=("leader",),
    ),
    "roster-limits": HouseRuling("Limits hold in a roster as they do in a party."),
}


@dataclass(frozen=True, kw_only=True)
class ValidationRule:
    topic: str  # its section on the rules page
    heading: str  # the rulebook heading that it is based on
    severity: Severity = "error"
    message_templates: Mapping[str, str]  # by `Finding.variant`
    # For the rules page. `[feature:words]` is kept only if the edition has that feature.
    explanation: str
    rulings: tuple[str, ...] = ()  # keys of `RULINGS`
    required_feature: str = ""  # no party can violate it in an edition without this


PARTY_TOPIC = "The party"
RECRUITMENT_TOPIC = "Who may join"
UPGRADES_TOPIC = "Upgrades"
EVENTS_TOPIC = "Editions and events"

RULES = {
    "over-points": ValidationRule(
        topic=PARTY_TOPIC,
        heading="Creating a Party",
        message_templates={
            "": (
                "The party costs {total} {points}, {over} over the Game Size of {size}. "
                "Remove at least {over} {points} of upgrades or models."
            ),
            "roster": (
                "The roster costs {total} {points}, {over} over its size of {size}. "
                "Remove at least {over} {points} of upgrades or models."
            ),
        },
        explanation="The total may reach the Game Size, but not pass it.",
    ),
    "empty-party": ValidationRule(
        topic=PARTY_TOPIC,
        heading="Creating a Party",
        message_templates={"": "The {kind} has no models. Recruit at least one."},
        explanation="A party has at least one model.",
    ),
    "too-many-models": ValidationRule(
        topic=PARTY_TOPIC,
        heading="Creating a Party",
        message_templates={
            "": "A party holds up to {limit} models and you have {count}. Remove {excess}."
        },
        explanation="A party has at most {max_models} models.",
        rulings=("mount-no-model",),
        required_feature="cap",
    ),
    "no-leader": ValidationRule(
        topic=PARTY_TOPIC,
        heading="Leader",
        message_templates={"": "The party has no Leader. Name one of its models."},
        explanation="A party has a Leader. Any of its models may lead.",
        required_feature="leader",
    ),
    "many-leaders": ValidationRule(
        topic=PARTY_TOPIC,
        heading="Leader",
        message_templates={"": "{count} models are marked as Leader. Keep the mark on just one."},
        explanation="Only one model leads.",
        required_feature="leader",
    ),
    "no-faction-model": ValidationRule(
        topic=RECRUITMENT_TOPIC,
        heading="Creating a Party",
        message_templates={
            "": "No model has {faction} on its banner. Recruit at least one that does."
        },
        explanation=(
            "[guildsworn:In Rivalry, ]at least one model has the party’s faction on its "
            "banner.[mounts: A mount does not count.]"
        ),
    ),
    "wrong-affiliation": ValidationRule(
        topic=RECRUITMENT_TOPIC,
        heading="Creating a Party",
        message_templates={
            "": (
                "{name} belongs to {banner} and cannot join {faction}. Remove it, or play "
                "Guildsworn."
            )
        },
        explanation=(
            "[guildsworn:In Rivalry, ]every model[mounts: and mount] has the party’s "
            "faction[neutral: or Neutral] on its banner."
        ),
    ),
    "monster-neutral-model": ValidationRule(
        topic=RECRUITMENT_TOPIC,
        heading="Monster Factions",
        message_templates={
            "": "{faction} is a Monster Faction and cannot hire Neutral models. Remove {name}."
        },
        explanation=(
            "[guildsworn:In Rivalry, ]a Monster Faction hires no model[mounts: or mount] as "
            "Neutral."
        ),
        required_feature="monsters",
    ),
    "over-limit": ValidationRule(
        topic=RECRUITMENT_TOPIC,
        heading="Creating a Party",
        message_templates={
            "": "{name} has Limit {limit} and you have {count}. Remove {excess}.",
            "neutral": (
                "{name} has Limit {limit} when hired as Neutral and you have {count}. Remove "
                "{excess}."
            ),
            "guildsworn": (
                "In Guildsworn every Limit is 1 and you have {count} of {name}. Remove {excess}."
            ),
        },
        explanation=(
            "A party has no more copies of a model[mounts: or mount] than its Limit, if it "
            "has one.[neutral: Some cards have a second Limit, for when they are hired as "
            "Neutral.][guildsworn: In Guildsworn every Limit is 1.]"
        ),
        rulings=("guildsworn-mounts",),
    ),
    "wrong-mount": ValidationRule(
        topic=RECRUITMENT_TOPIC,
        heading="Mounted Rules",
        message_templates={
            "": "{name} cannot ride {mount}: its card does not name it. Remove the mount."
        },
        explanation=(
            "A model rides only the mount that its card names. Any other is still paid for "
            "and counted, but changes nothing on the model."
        ),
        required_feature="mounts",
    ),
    "not-recruitable": ValidationRule(
        topic=RECRUITMENT_TOPIC,
        heading="Creating a Party",
        message_templates={
            "summon": "{name} is summoned during the game, not recruited. Remove it.",
            "mount": "{name} is a mount and cannot stand alone. Give it to a rider.",
        },
        explanation="A summon cannot be recruited, and a mount cannot stand alone.",
        required_feature="followers",
    ),
    "needs-companion": ValidationRule(
        topic=RECRUITMENT_TOPIC,
        heading="Priority Over the Core Rules",
        message_templates={
            "": (
                "{name} is {ability} and needs {companions} in the party. Recruit one, or "
                "remove {name}."
            )
        },
        explanation=(
            "Some kinds of model[official:, such as Undead,] join only beside a model whose "
            "card allows them.[guildsworn: This holds in both formats.]"
        ),
        rulings=("companions",),
        required_feature="companions",
    ),
    "authority-excluded": ValidationRule(
        topic=RECRUITMENT_TOPIC,
        heading="Models & Model Profiles",
        severity="warning",
        message_templates={
            "": (
                "{name} counts as {own} and the Leader as {leaders}, so it gets nothing from "
                "the Leader’s Authority Stratagems."
            )
        },
        explanation=(
            "[guildsworn:In Rivalry, ]a model whose Affiliation is not the Leader’s gets "
            "nothing from the Leader’s Authority Stratagems, unless an upgrade says "
            "otherwise. A model’s Affiliation is the party’s faction if that is on its banner, "
            "and otherwise Neutral."
        ),
        required_feature="authority",
    ),
    "upgrade-affiliation": ValidationRule(
        topic=UPGRADES_TOPIC,
        heading="Upgrades",
        message_templates={
            "": "{upgrade} is for {banner}, and {faction} cannot buy it. Remove it."
        },
        explanation=(
            "[guildsworn:In Rivalry, ]a party buys the upgrades of its own faction[neutral: "
            "and Neutral ones], whoever carries them.[monsters: Monster Factions and the "
            "Neutral faction buy only Neutral ones.]"
        ),
        rulings=("guildsworn-upgrades",),
        required_feature="upgrades",
    ),
    "upgrade-over-limit": ValidationRule(
        topic=UPGRADES_TOPIC,
        heading="Upgrades",
        message_templates={
            "": "{upgrade} has Limit {limit} and you have {count}. Remove {excess}."
        },
        explanation=(
            "Copies on models and in the pool count together toward an upgrade’s "
            "Limit.[guildsworn: Guildsworn leaves these Limits alone.]"
        ),
        required_feature="upgrades",
    ),
    "upgrade-on-character": ValidationRule(
        topic=UPGRADES_TOPIC,
        heading="Characters",
        message_templates={
            "": "{name} is a Character and cannot carry upgrades. Move or remove {upgrades}."
        },
        explanation=(
            "A Character carries no upgrades. Any that it is given change nothing on its card."
        ),
        required_feature="characters",
    ),
    "too-many-upgrades": ValidationRule(
        topic=UPGRADES_TOPIC,
        heading="Upgrades",
        message_templates={
            "": "{name} has room for {room} and carries {count}. Move or remove {excess}."
        },
        explanation=(
            "A model has room for {slots}[room:, and for more through an ability or upgrade "
            "that makes room. Such an upgrade fills a place itself]."
        ),
        required_feature="upgrades",
    ),
    "duplicate-upgrade": ValidationRule(
        topic=UPGRADES_TOPIC,
        heading="Upgrades",
        message_templates={"": "{name} carries {count} of {upgrade}. Move or remove {excess}."},
        explanation="A model never carries two of one upgrade.",
        required_feature="upgrades",
    ),
    "upgrade-requirement": ValidationRule(
        topic=UPGRADES_TOPIC,
        heading="Upgrades",
        message_templates={
            "needs": "{upgrade} needs the {kind} {ability}, which {name} lacks. Move or remove it.",
            "bars": (
                "{upgrade} is barred to the {kind} {ability}, which {name} has. Move or remove it."
            ),
            "max-size": (
                "{upgrade} needs size {limit} or smaller, and {name} is {size}. Move or remove it."
            ),
        },
        explanation=(
            "Some upgrades need a class, bar a trait or cap the Size. On the wrong model "
            "they are paid for and do nothing."
        ),
        rulings=("size-mounted",),
        required_feature="requirements",
    ),
    "no-effect": ValidationRule(
        topic=UPGRADES_TOPIC,
        heading="Upgrades",
        severity="warning",
        message_templates={
            "needs-ability": "{upgrade} does nothing on {name}: it works only for {abilities}.",
            "no-spells": "{upgrade} does nothing on {name}: the model has no spells.",
            "no-summons": "{upgrade} does nothing on {name}: the model summons nothing.",
            "already-has": "{upgrade} does nothing on {name}: the model has what it gives already.",
            "top-level": "{upgrade} does nothing on {name}: that is at its top level already.",
            "not-leading": "{upgrade} does nothing on {name}: only the Leader uses Stratagems.",
            "other-swap": (
                "{upgrade} does nothing on {name}: another upgrade swaps the same weapon."
            ),
            "no-weapon": "{upgrade} does nothing on {name}: the model has no weapon to swap.",
            "swapped-away": "{upgrade} does nothing on {name}: the chosen weapon was swapped away.",
            "no-option": (
                "{upgrade} does nothing on {name}: the model has nothing for it to work on."
            ),
            "nothing-swapped": "{upgrade} does nothing on {name}: no Affinity is swapped.",
            "not-neutral": (
                "{upgrade} does nothing on {name}: the model has no Neutral on its banner."
            ),
            "guildsworn": (
                "{upgrade} does nothing on {name}: in Guildsworn, Authority Stratagems reach "
                "every model anyway."
            ),
        },
        explanation=(
            "An upgrade may be allowed and still do nothing, as when the model has what it "
            "gives[inventory:, or when two upgrades swap the same weapon]."
        ),
        required_feature="upgrades",
    ),
    "over-encumbered": ValidationRule(
        topic=UPGRADES_TOPIC,
        heading="Models & Model Profiles",
        severity="warning",
        message_templates={
            "": (
                "{name} carries a weight of {weight} with Inventory {inventory}, so it cannot "
                "move until it drops something."
            ),
            "count": (
                "{name} carries {count} items with Inventory {inventory}, so it cannot move "
                "until it drops something."
            ),
        },
        explanation=(
            "A model whose items weigh more than its Inventory, or number more than it, can take "
            "no Movement or Special Action until it drops some. An item with no WGT at all, such "
            "as a natural weapon, counts for neither."
        ),
        rulings=("mount-inventory",),
        required_feature="inventory",
    ),
    "pool-unassignable": ValidationRule(
        topic=UPGRADES_TOPIC,
        heading="Upgrades",
        severity="warning",
        message_templates={
            "": (
                "The pool cannot all be handed out at Deployment: too few models may take it. "
                "Remove an upgrade, or make room."
            )
        },
        explanation=(
            "Upgrades may wait in the pool until Deployment. There should be a way to hand "
            "all of them out by the rules above."
        ),
        required_feature="upgrades",
    ),
    "pool-undecided": ValidationRule(
        topic=UPGRADES_TOPIC,
        heading="Upgrades",
        severity="warning",
        message_templates={
            "": (
                "It could not be decided whether the pool can all be handed out at Deployment: "
                "there are too many ways to try. Give some of its upgrades to models."
            ),
            "unknown-profile": (
                "It could not be decided whether the pool can all be handed out at Deployment: "
                "that depends on a model that this edition does not have."
            ),
        },
        explanation=(
            "The check of the pool says so when it cannot reach an answer. The party is as "
            "legal either way."
        ),
        required_feature="upgrades",
    ),
    "choice-missing": ValidationRule(
        topic=UPGRADES_TOPIC,
        heading="Models & Model Profiles",
        message_templates={"": "{name} needs a choice. Pick {options}."},
        explanation="A card that asks for a choice needs one.",
        required_feature="choices",
    ),
    "choice-invalid": ValidationRule(
        topic=UPGRADES_TOPIC,
        heading="Models & Model Profiles",
        message_templates={
            "": "“{given}” is not a choice for {name}. Pick {options}.",
            "none": "{name} has no choice to make. Clear “{given}”.",
        },
        explanation="A choice is one that the card offers.",
        required_feature="choices",
    ),
    "unknown-faction": ValidationRule(
        topic=EVENTS_TOPIC,
        heading="Creating a Party",
        message_templates={
            "": "Edition {edition} has no faction “{id}”. Replace or remove it.",
            "none": "Rivalry needs a faction. Pick one, or play Guildsworn.",
            "near": "Edition {edition} has no faction “{id}”. Did you mean {nearest}?",
            "removed": "{name} was removed from edition {edition}. Pick another faction.",
        },
        explanation="A [guildsworn:Rivalry ]party names a faction of its edition.",
    ),
    "unknown-profile": ValidationRule(
        topic=EVENTS_TOPIC,
        heading="Creating a Party",
        message_templates={
            "": "Edition {edition} has no profile “{id}”. Replace or remove it.",
            "near": "Edition {edition} has no profile “{id}”. Did you mean {nearest}?",
            "removed": "{name} was removed from edition {edition}. Replace it or take it out.",
        },
        explanation=(
            "Every model[mounts: and mount] is in the edition. An unknown one is kept and "
            "costs 0, but its upgrades are paid for.[cap: An unknown model counts toward "
            "the cap.][leader: It may lead.]"
        ),
    ),
    "unknown-upgrade": ValidationRule(
        topic=EVENTS_TOPIC,
        heading="Upgrades",
        message_templates={
            "": "Edition {edition} has no upgrade “{id}”. Replace or remove it.",
            "near": "Edition {edition} has no upgrade “{id}”. Did you mean {nearest}?",
            "removed": "{name} was removed from edition {edition}. Replace it or take it out.",
        },
        explanation="Every upgrade is in the edition. An unknown one is kept and costs 0.",
    ),
    "not-in-roster": ValidationRule(
        topic=EVENTS_TOPIC,
        heading="Organized Play Rules",
        message_templates={
            "": "The party uses {count} of {name} and the roster holds {held}. Remove {excess}.",
            "play": "The roster is for {roster} and the party for {party}. Make them match.",
        },
        explanation=(
            "A party picked from a roster has [guildsworn:the same format of play and, in "
            "Rivalry, ]the same faction. It uses no more copies of anything than the roster "
            "holds."
        ),
    ),
    "roster-not-legal": ValidationRule(
        topic=EVENTS_TOPIC,
        heading="Organized Play Rules",
        message_templates={
            "": "The roster that this party is picked from is not legal. Correct the roster.",
            "returned": "A judge has returned the roster that this party is picked from.",
        },
        explanation=(
            "A party is legal only if the roster that it is picked from is legal, or a judge has "
            "accepted that roster."
        ),
    ),
    "constraint-failure": ValidationRule(
        topic=EVENTS_TOPIC,
        heading="Organized Play Rules",
        message_templates={"": "{message}"},
        explanation=(
            "A sheet or a share link says so if its list is not legal under its event or roster. "
            "That holds until somebody chooses to judge the list alone."
        ),
    ),
    "banned": ValidationRule(
        topic=EVENTS_TOPIC,
        heading="Organized Play Rules",
        message_templates={"": "{name} is banned at this event. Remove it."},
        explanation="A party has no profile or upgrade that its event bans.",
    ),
    "unconfirmed-reading": ValidationRule(
        topic=EVENTS_TOPIC,
        heading="Organized Play Rules",
        message_templates={
            "": "{message}",
            "text": "The list says “{text}”. {message}",
            "line": "Line {line} of the list says “{text}”. {message}",
            "roster": "The roster that this party is picked from has open questions.",
        },
        explanation=(
            "A list is legal only once all of it is understood. While a question about how "
            "it was read is open, it needs checking."
        ),
    ),
}
