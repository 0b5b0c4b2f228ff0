"""The index and ranked search of the Look up page, where players search for game terms.

The index covers every name that is printed on a card or on the rules reference page.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from builder.browse.selectors import ReferenceTopic, list_reference_topics
from builder.catalogue.formatting import format_scheme_timings
from builder.catalogue.reminders import MOUNTED_REMINDER
from builder.catalogue.summaries import build_profile_search_text
from builder.search_text import SearchQuery, compact_search_text, normalize_search_text
from rules import Catalogue
from rules.effects import AddStratagem
from rules.mustering.muster import muster_profile
from rules.records import (
    NUMERALS,
    Ability,
    AbilityRef,
    DataNote,
    Item,
    Profile,
    Quest,
    ReferenceEntry,
    Scheme,
    Spell,
    Spellcraft,
    Stratagem,
    Upgrade,
    format_name_with_level,
)

LOOKUP_KIND_LABELS = {
    "class": "Class",
    "trait": "Trait",
    "skill": "Skill",
    "combat_art": "Combat Art",
    "state": "State",
    "item": "Item",
    "spell": "Spell",
    "spellcraft": "Spellcraft",
    "stratagem": "Stratagem",
    "environment": "Environment",
    "rule": "Rule or term",
}
LabelledValues = tuple[tuple[str, str], ...]

# What a card appends to a name, after normalization: a level, a number or a copy count.
_NAME_SUFFIX_PATTERN = re.compile(rf"( ({'|'.join(NUMERALS)}|x?\d+))+$", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class LookupRecord:
    name: str
    kind: str
    subtitle: str
    lines: LabelledValues
    values: LabelledValues = ()
    keywords: tuple[AbilityRef, ...] = ()
    aliases: tuple[str, ...] = ()  # Other forms of the name that a card prints.
    hidden_text: str = ""  # Searched, but not displayed.
    profiles: Sequence[Profile] = ()  # The profiles that have this record.
    profile_id: str = ""  # Set if the record is a profile.
    quest_id: str = ""  # Set if the record is a Quest.
    data_notes: tuple[DataNote, ...] = ()

    @cached_property
    def labels(self) -> frozenset[str]:
        return frozenset(map(compact_search_text, (self.name, *self.aliases)))

    @cached_property
    def search_text(self) -> str:
        lines = (part for line in self.lines for part in line)
        keywords = (keyword.label for keyword in self.keywords)
        return " ".join((self.name, self.subtitle, *lines, *keywords, self.hidden_text))


@lru_cache(maxsize=16)
def build_lookup_index(catalogue: Catalogue) -> tuple[LookupRecord, ...]:
    """Return the Look up page's searchable entries for `catalogue`, sorted by name and cached.

    There is one for each ability, item, spell, spellcraft, Stratagem, reference entry (an
    explanation of a rule or term), upgrade, profile, Quest, Scheme and model size, and one for the
    mount rule if there are mounts. Each lists the profiles whose cards have it without upgrades,
    and its data notes (recorded doubts or disputes about the edition's data).
    """
    profiles_by_record: dict[object, list[Profile]] = defaultdict(list)
    labels_by_ability: dict[Ability, set[str]] = defaultdict(set)
    for profile in catalogue.profiles.values():
        mustered = muster_profile(profile.id, catalogue)
        items_and_spells: list[Item | Spell] = [
            inventory_item.item for inventory_item in mustered.items
        ]
        items_and_spells += [cast.spell for cast in mustered.spells]
        abilities = (
            *mustered.abilities,
            *(
                ability_ref
                for item_or_spell in items_and_spells
                for ability_ref in item_or_spell.keywords
            ),
        )
        spellcrafts = (spellcraft_ref.spellcraft for spellcraft_ref in mustered.spellcrafts)
        for record in {
            *items_and_spells,
            *spellcrafts,
            *mustered.stratagems,
            *(ability_ref.ability for ability_ref in abilities),
        }:
            profiles_by_record[record].append(profile)
        for ability_ref in abilities:
            labels_by_ability[ability_ref.ability].add(ability_ref.label)
    entries: dict[object, LookupRecord] = {
        **{
            ability: _make_ability_record(ability, labels_by_ability[ability])
            for ability in catalogue.abilities.values()
        },
        **{item: _make_item_record(item) for item in catalogue.items.values()},
        **{spell: _make_spell_record(spell) for spell in catalogue.spells.values()},
        **{
            spellcraft: _make_spellcraft_record(spellcraft)
            for spellcraft in catalogue.spellcrafts.values()
        },
        **{
            stratagem: _make_stratagem_record(stratagem)
            for stratagem in _iter_stratagems(catalogue)
        },
        **{
            entry: _make_reference_record(entry, topic)
            for topic in list_reference_topics(catalogue)
            for entry in topic.entries
        },
        **{
            upgrade: _make_upgrade_record(upgrade, catalogue)
            for upgrade in catalogue.upgrades.values()
        },
        **{quest: _make_quest_record(quest) for quest in catalogue.quests.values()},
        **{scheme: _make_scheme_record(scheme, catalogue) for scheme in catalogue.schemes.values()},
        **{
            profile: _make_profile_record(profile, catalogue)
            for profile in catalogue.profiles.values()
        },
    }
    notes_by_record = _group_data_notes(catalogue)
    linked_entries = [
        replace(
            entry,
            profiles=profiles_by_record[record],
            data_notes=tuple(notes_by_record.get(record, ())),
        )
        for record, entry in entries.items()
    ]
    return tuple(
        sorted(
            [*linked_entries, *_iter_size_and_mount_records(catalogue)],
            key=lambda entry: entry.name.casefold(),
        )
    )


def _group_data_notes(catalogue: Catalogue) -> Mapping[object, list[DataNote]]:
    notes_by_record = defaultdict(list)
    for note in catalogue.data_notes.values():
        for record in catalogue.get_note_subjects(note).values() if note.kind != "source" else ():
            notes_by_record[record].append(note)
    return notes_by_record


def _make_ability_record(ability: Ability, labels: set[str]) -> LookupRecord:
    return LookupRecord(
        name=ability.name,
        kind=ability.kind,
        subtitle=_join_subtitle(
            LOOKUP_KIND_LABELS[ability.kind], ability.takes and f"X: {ability.takes}"
        ),
        lines=tuple(
            (f"{format_name_with_level('', step.level)} {step.title or ''}".strip(), step.reminder)
            for step in ability.levels
        ),
        aliases=(*labels, *(step.title for step in ability.levels if step.title)),
    )


def _make_item_record(item: Item) -> LookupRecord:
    return LookupRecord(
        name=item.name,
        kind="item",
        subtitle=_join_subtitle(item.category.title(), (item.type or "").title()),
        values=_make_labelled_values(PW=item.pw, RCH=item.rch, STK=item.stk, WGT=item.wgt),
        keywords=item.keywords,
        lines=(("", item.effect),) if item.effect else (),
    )


def _make_spell_record(spell: Spell) -> LookupRecord:
    spellcraft_label = format_name_with_level(spell.spellcraft, spell.level)
    return LookupRecord(
        name=spell.name,
        kind="spell",
        subtitle=_join_subtitle(
            "Spell", spellcraft_label, spell.element.title(), *spell.type.split(" | ")
        ),
        values=_make_labelled_values(PW=spell.pw, RCH=spell.rch, STK=spell.stk, Mana=spell.mana),
        keywords=spell.keywords,
        lines=(("", spell.reminder),) if spell.reminder else (),
    )


def _make_spellcraft_record(spellcraft: Spellcraft) -> LookupRecord:
    by_level: dict[int, list[str]] = defaultdict(list)
    for spell in spellcraft.spells:
        by_level[spell.level].append(spell.name)
    lines = tuple(
        (format_name_with_level("", n).strip(), ", ".join(names)) for n, names in by_level.items()
    )
    return LookupRecord(name=spellcraft.name, kind="spellcraft", subtitle="Spellcraft", lines=lines)


def _iter_stratagems(catalogue: Catalogue) -> Iterator[Stratagem]:
    for profile in catalogue.profiles.values():
        yield from profile.stratagems
    for upgrade in catalogue.upgrades.values():
        for effect in upgrade.effects:
            if isinstance(effect, AddStratagem):
                yield Stratagem(effect.name, effect.kind, effect.effect, upgrade.name)


def _make_stratagem_record(stratagem: Stratagem) -> LookupRecord:
    source = stratagem.source and f"From {stratagem.source}"
    return LookupRecord(
        name=stratagem.name,
        kind="stratagem",
        subtitle=_join_subtitle("Stratagem", stratagem.type.capitalize(), source),
        lines=(("", stratagem.effect),),
    )


def _make_reference_record(entry: ReferenceEntry, topic: ReferenceTopic) -> LookupRecord:
    subject = "" if topic.id == "faction" else entry.subject
    return LookupRecord(
        name=entry.name,
        kind=topic.id if topic.id in ("environment", "faction") else "rule",
        subtitle=_join_subtitle(topic.heading, subject),
        lines=tuple(("", text) for text in (entry.text, *entry.details)),
        aliases=(subject,),
    )


def _make_upgrade_record(upgrade: Upgrade, catalogue: Catalogue) -> LookupRecord:
    return LookupRecord(
        name=upgrade.name,
        kind="upgrade",
        subtitle=_join_subtitle("Upgrade", *map(catalogue.get_faction_name, upgrade.factions)),
        values=_make_labelled_values(Cost=upgrade.cost, Limit=upgrade.limit),
        lines=(("", upgrade.effect),) if upgrade.effect else (),
    )


def _make_profile_record(profile: Profile, catalogue: Catalogue) -> LookupRecord:
    return LookupRecord(
        name=profile.name,
        kind="profile",
        subtitle=_join_subtitle(
            profile.kind.capitalize(), *map(catalogue.get_faction_name, profile.factions)
        ),
        values=_make_labelled_values(Cost=profile.cost, Limit=profile.limit),
        lines=tuple(("Special", text) for text in profile.special),
        hidden_text=build_profile_search_text(profile, catalogue),
        profile_id=profile.id,
    )


def _make_quest_record(quest: Quest) -> LookupRecord:
    return LookupRecord(
        name=quest.name,
        kind="quest",
        subtitle=_join_subtitle("Quest", f"Season {quest.season}" if quest.season else None),
        lines=(
            *(
                (f"{objective.vp} VP", objective.text or objective.name)
                for objective in quest.objectives
            ),
            *((rule.heading, rule.text) for rule in quest.rules),
        ),
        quest_id=quest.id,
    )


def _make_scheme_record(scheme: Scheme, catalogue: Catalogue) -> LookupRecord:
    decks = (
        faction.name for faction in catalogue.factions.values() if scheme.count_copies(faction.id)
    )
    return LookupRecord(
        name=scheme.name,
        kind="scheme",
        subtitle=_join_subtitle("Scheme", *decks),
        values=_make_labelled_values(VP=scheme.max_vp),
        lines=(("", scheme.reminder), *format_scheme_timings(scheme)),
    )


def _iter_size_and_mount_records(catalogue: Catalogue) -> Iterator[LookupRecord]:
    """Yield a `LookupRecord` for each model size, and one for the mount rule if there are mounts.

    Cards print these terms, so they must be searchable, but the edition has no record for them.
    """
    for size in catalogue.edition.sizes:
        values = _make_labelled_values(Base=f"{size.base} mm", Height=f"{size.height} mm")
        yield LookupRecord(name=size.name, kind="size", subtitle="Size", lines=(), values=values)
    if any(profile.kind == "mount" for profile in catalogue.profiles.values()):
        yield LookupRecord(
            name=MOUNTED_REMINDER.label,
            kind="rule",
            subtitle="Mounts",
            lines=MOUNTED_REMINDER.lines,
            aliases=("Mount", "Mounted on", "Dismounted", "May ride"),
        )


def _make_labelled_values(**values: str | int | None) -> LabelledValues:
    return tuple((name, str(value)) for name, value in values.items() if value is not None)


def _join_subtitle(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


def search_lookup_records(records: Sequence[LookupRecord], text: str) -> list[LookupRecord]:
    """Return the `records` that match the search `text`, best match first.

    First come records whose name or alias equals the text or a part of it, such as "Resistance" or
    "Burn" for "Resistance II (Burn)". Next are those whose name matches, and last those whose
    description does. An empty search returns every record.
    """
    query = SearchQuery(text, (record.search_text for record in records))
    names = [*_expand_search_names(text), "".join(query.words), query.initialism]

    def compute_rank(record: LookupRecord) -> int | None:
        for index, name in enumerate(names):
            if name and name in record.labels:
                return index
        if query.matches_text(record.name):
            return len(names)
        return len(names) + 1 if query.matches_text(record.search_text) else None

    ranked = [
        (position, record) for record in records if (position := compute_rank(record)) is not None
    ]
    return [record for _, record in sorted(ranked, key=lambda pair: pair[0])]


def _expand_search_names(label: str) -> list[str]:
    """Return the compacted names under which to look up `label`, most specific first.

    For “Resistance II (Burn)” these include the whole label, then “resistance”, then “burn”.
    """
    head, _, bracket = label.partition("(")
    names = []
    for part in (label, head, *re.split(r"[,/·|]", f"{head},{bracket}")):
        name = normalize_search_text(part)
        names += [name, _NAME_SUFFIX_PATTERN.sub("", name)]
    # A card's headings are plural: "Traits".
    return list(map(compact_search_text, [*names, names[0].removesuffix("s")]))
