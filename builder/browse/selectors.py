"""Group an edition's reference entries (short explanations of rules and terms) by topic."""

from dataclasses import dataclass

from rules import Catalogue
from rules.records import ReferenceEntry

# In page order. A pack's custom topics follow, under their own names.
TOPIC_HEADINGS = {
    "phase": "The turn",
    "step": "An Activation",
    "reaction": "Reactions",
    "movement": "Movement",
    "action": "Actions",
    "attack": "Attacks",
    "stat": "Stats",
    "item-stat": "Items’ numbers",
    "environment": "Environments",
    "term": "Glossary",
    "card": "Reading a card",
    "faction": "Factions",
}
# These topics help to choose and read models, and are not needed during a game.
LOOKUP_ONLY_TOPICS = ("card", "faction")


@dataclass(frozen=True)
class ReferenceTopic:
    id: str
    heading: str
    entries: list[ReferenceEntry]


def list_reference_topics(catalogue: Catalogue) -> list[ReferenceTopic]:
    stats = catalogue.edition.stats
    by_topic: dict[str, list[ReferenceEntry]] = {topic: [] for topic in TOPIC_HEADINGS}
    for entry in sorted(catalogue.reference.values(), key=lambda entry: entry.order):
        by_topic.setdefault(entry.topic, []).append(entry)
    # A pack may remove a stat or a faction but keep its entry.
    stat_entries = catalogue.get_reference_entries("stat")
    by_topic["stat"] = [stat_entries[stat] for stat in stats if stat in stat_entries]
    by_topic["faction"] = [
        entry for entry in by_topic["faction"] if entry.subject in catalogue.factions
    ]
    return [
        ReferenceTopic(
            topic, TOPIC_HEADINGS.get(topic) or topic.replace("-", " ").capitalize(), entries
        )
        for topic, entries in by_topic.items()
        if entries
    ]


def list_gameplay_topics(catalogue: Catalogue) -> list[ReferenceTopic]:
    return [
        topic for topic in list_reference_topics(catalogue) if topic.id not in LOOKUP_ONLY_TOPICS
    ]
