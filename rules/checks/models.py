"""Checks of one model (ids, Affiliation, mount, upgrades, choices), and their predicates.

Affiliation is checked only in Rivalry.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache

from rules.catalogue import Catalogue
from rules.checks.context import ModelContext
from rules.effects import MaxSize, Unlock, When
from rules.findings import Finding, make_excess_values
from rules.messages import MessageContent, make_name_list, make_rules_message
from rules.mustering.types import AppliedUpgrade, Decision
from rules.records import Ability, Faction, Profile, Upgrade

# No record's name is longer, and the comparison time grows with the length.
MAX_COMPARED_ID_LENGTH = 40

NamedRecord = Faction | Profile | Upgrade


def check_profile_ids(model: ModelContext) -> Iterator[Finding]:
    for profile_id in model.profile_ids:
        if profile_id not in model.catalogue.profiles:
            yield make_unknown_id_finding("profile", profile_id, model.catalogue)


def check_upgrade_ids(model: ModelContext) -> Iterator[Finding]:
    return find_unknown_upgrades(model.upgrade_ids, model.catalogue)


def find_unknown_upgrades(upgrade_ids: list[str], catalogue: Catalogue) -> Iterator[Finding]:
    for upgrade_id in dict.fromkeys(upgrade_ids):
        if upgrade_id not in catalogue.upgrades:
            yield make_unknown_id_finding("upgrade", upgrade_id, catalogue)


def make_unknown_id_finding(kind: str, unknown_id: str, catalogue: Catalogue) -> Finding:
    if name := catalogue.removed.get((kind, unknown_id)):
        removal_values = {"edition": catalogue.edition.id, "name": name}
        return Finding(f"unknown-{kind}", None, unknown_id, removal_values, "removed")
    names = [record.name for record in find_similar_records(kind, unknown_id, catalogue)]
    values = {"edition": catalogue.edition.id, "id": unknown_id, "nearest": make_name_list(names)}
    return Finding(f"unknown-{kind}", None, unknown_id, values, "near" if names else "")


def find_similar_records(
    kind: str, unknown_id: str, catalogue: Catalogue
) -> tuple[NamedRecord, ...]:
    """Return the records of `kind` whose ids resemble `unknown_id`, as likely corrections.

    `kind` is "faction", "profile" or "upgrade". Return up to four records whose ids contain
    `unknown_id` as whole words, or else at most one fuzzy match. Return () if `unknown_id` is a
    record that an earlier edition had, since it is not a typo.
    """
    if (kind, unknown_id) in catalogue.removed:
        return ()
    slug = "-".join(unknown_id[:MAX_COMPARED_ID_LENGTH].lower().split())
    return _find_records_by_slug(kind, slug, catalogue)


# Sized for every id of the largest document, which the advice search validates many times.
@lru_cache(maxsize=1024)
def _find_records_by_slug(kind: str, slug: str, catalogue: Catalogue) -> tuple[NamedRecord, ...]:
    records: Mapping[str, NamedRecord] = getattr(catalogue, f"{kind}s")
    containing_ids = [record_id for record_id in records if f"-{slug}-" in f"-{record_id}-"]
    ids = containing_ids[:4] or get_close_matches(slug, records, n=1, cutoff=0.5)
    return tuple(records[record_id] for record_id in ids)


def get_affiliation_error(profile: Profile, faction: Faction, catalogue: Catalogue) -> str | None:
    """Return the finding code that bars `profile` from a party of `faction`, or None.

    A profile of `faction` is always allowed. A Neutral one is allowed unless `faction.monster` is
    set ("monster-neutral-model"). Any other gives "wrong-affiliation".
    """
    if faction.id in profile.factions:
        return None
    if catalogue.neutral not in profile.factions:
        return "wrong-affiliation"
    return "monster-neutral-model" if faction.monster else None


def can_buy_upgrade(upgrade: Upgrade, faction: Faction, catalogue: Catalogue) -> bool:
    is_faction_upgrade = faction.id in upgrade.factions and not faction.monster
    return is_faction_upgrade or catalogue.neutral in upgrade.factions


def has_faction_profile(faction: str | None, profiles: Iterable[Profile]) -> bool:
    return any(faction in profile.factions for profile in profiles)


def check_model_affiliation(model: ModelContext) -> Iterator[Finding]:
    if model.faction is None:
        return
    for profile in model.known_profiles:
        if code := get_affiliation_error(profile, model.faction, model.catalogue):
            values = {
                "name": profile.name,
                "faction": model.faction.name,
                "banner": _format_faction_names(profile.factions, model.catalogue),
            }
            yield Finding(code, None, profile.id, values)


def check_upgrade_affiliation(model: ModelContext) -> Iterator[Finding]:
    return find_upgrade_affiliation_errors(model.upgrade_ids, model.faction, model.catalogue)


def find_upgrade_affiliation_errors(
    upgrade_ids: list[str], faction: Faction | None, catalogue: Catalogue
) -> Iterator[Finding]:
    for upgrade in map(catalogue.upgrades.get, dict.fromkeys(upgrade_ids)):
        if faction and upgrade and not can_buy_upgrade(upgrade, faction, catalogue):
            values = {
                "upgrade": upgrade.name,
                "faction": faction.name,
                "banner": _format_faction_names(upgrade.factions, catalogue),
            }
            yield Finding("upgrade-affiliation", None, upgrade.id, values)


def _format_faction_names(factions: tuple[str, ...], catalogue: Catalogue) -> MessageContent:
    names = map(catalogue.get_faction_name, factions)
    return make_name_list(names, "and") or make_rules_message("no-faction")


def find_missing_companions(profiles: Sequence[Profile]) -> list[tuple[int, Ability]]:
    """Return (index in `profiles`, ability) for each `locked` ability that no profile unlocks.

    A model with a `locked` ability may join a party only with a companion: any of `profiles` that
    has an `Unlock` effect for that ability.
    """
    locked = [
        (index, ability)
        for index, profile in enumerate(profiles)
        for ability in _get_locked_abilities(profile)
    ]
    if not locked:
        return []
    unlocked = {ability for profile in profiles for ability in get_unlocked_ability_ids(profile)}
    return [(index, ability) for index, ability in locked if ability.id not in unlocked]


@lru_cache(maxsize=1024)
def _get_locked_abilities(profile: Profile) -> tuple[Ability, ...]:
    return tuple(
        ability_ref.ability for ability_ref in profile.abilities if ability_ref.ability.locked
    )


def get_unlocked_ability_ids(profile: Profile) -> set[str]:
    return {effect.ability for effect in profile.effects if isinstance(effect, Unlock)}


def check_recruitable(model: ModelContext) -> Iterator[Finding]:
    if profile := model.unrecruitable_profile:
        yield Finding("not-recruitable", None, profile.id, {"name": profile.name}, profile.kind)


def check_mount(model: ModelContext) -> Iterator[Finding]:
    mount = model.catalogue.profiles.get(model.mount or "")
    if mount and model.recruited_model and model.recruited_model.mount is None:
        yield Finding("wrong-mount", None, mount.id, {"name": model.name, "mount": mount.name})


def check_encumbrance(model: ModelContext) -> Iterator[Finding]:
    mustered = model.recruited_model
    if mustered and mustered.is_overloaded:
        values = {
            "name": model.name,
            "weight": mustered.weight,
            "count": mustered.item_count,
            "inventory": mustered.inventory,
        }
        variant = "count" if mustered.item_count > mustered.weight else ""
        ruling = "mount-inventory" if mustered.mount else None
        yield Finding("over-encumbered", None, mustered.profile.id, values, variant, ruling)


def check_character_upgrades(model: ModelContext) -> Iterator[Finding]:
    mustered = model.recruited_model
    if mustered and mustered.profile.character and model.upgrade_ids:
        names = sorted(set(map(model.catalogue.get_upgrade_name, model.upgrade_ids)))
        values = {"name": model.name, "upgrades": make_name_list(names, "and")}
        yield Finding("upgrade-on-character", None, mustered.profile.id, values)


def check_slots(model: ModelContext) -> Iterator[Finding]:
    mustered = model.recruited_model
    if mustered and len(model.upgrade_ids) > mustered.slots and not mustered.profile.character:
        if mustered.slots == 1:
            capacity_label = make_rules_message("one-upgrade")
        else:
            capacity_label = make_rules_message("several-upgrades", count=mustered.slots)
        values = {
            "name": model.name,
            "room": capacity_label,
            **make_excess_values(len(model.upgrade_ids), mustered.slots),
        }
        yield Finding("too-many-upgrades", None, mustered.profile.id, values)


def check_duplicate_upgrades(model: ModelContext) -> Iterator[Finding]:
    if model.recruited_model and model.recruited_model.profile.character:
        return
    for upgrade_id, count in Counter(model.upgrade_ids).items():
        if count > 1:
            name = model.catalogue.get_upgrade_name(upgrade_id)
            values = {"name": model.name, "upgrade": name, **make_excess_values(count, 1)}
            yield Finding("duplicate-upgrade", None, upgrade_id, values)


def check_upgrade_requirements(model: ModelContext) -> Iterator[Finding]:
    mustered = model.recruited_model
    if mustered is None:
        return
    unmet_requirements = {
        applied_upgrade.upgrade: applied_upgrade.unmet_requirement
        for applied_upgrade in mustered.upgrades
        if applied_upgrade.unmet_requirement
    }
    for upgrade, requirement in unmet_requirements.items():
        values: dict[str, object] = {"name": model.name, "upgrade": upgrade.name}
        ruling = None
        if isinstance(requirement, MaxSize):
            values |= {"limit": requirement.size, "size": mustered.size}
            ruling = "size-mounted" if mustered.mount else None
        else:
            ability = model.catalogue.abilities[requirement.ability]
            values |= {"ability": ability.name, "kind": make_rules_message(f"noun-{ability.kind}")}
        dispute = model.catalogue.get_dispute_note(upgrade, "bearer")
        yield Finding(
            "upgrade-requirement", None, upgrade.id, values, requirement.type, ruling, dispute
        )


def check_upgrade_effects(model: ModelContext) -> Iterator[Finding]:
    for applied_upgrade in model.recruited_model.upgrades if model.recruited_model else ():
        if applied_upgrade.no_effect_reason:
            yield _make_no_effect_finding(applied_upgrade, model)


def _make_no_effect_finding(applied_upgrade: AppliedUpgrade, model: ModelContext) -> Finding:
    catalogue = model.catalogue
    conditions: list[When | None] = [
        getattr(effect, "when", None) for effect in applied_upgrade.upgrade.effects
    ]
    required_ability_ids = dict.fromkeys(
        ability for when in conditions if when for ability in when.has
    )
    abilities = _list_abilities([catalogue.abilities[id_].name for id_ in required_ability_ids])
    values = {"name": model.name, "upgrade": applied_upgrade.upgrade.name, "abilities": abilities}
    dispute = (
        catalogue.get_dispute_note(applied_upgrade.upgrade, "bearer")
        if applied_upgrade.no_effect_reason == "needs-ability"
        else ""
    )
    return Finding(
        "no-effect",
        None,
        applied_upgrade.upgrade.id,
        values,
        applied_upgrade.no_effect_reason or "",
        dispute=dispute,
    )


def _list_abilities(names: list[str]) -> MessageContent:
    match names:
        case []:
            return ""
        case [name]:
            return make_rules_message("one-ability", name=name)
        case [name, last]:
            return make_rules_message("two-abilities", name=name, last=last)
    return make_rules_message("more-abilities", name=names[0], others=_list_abilities(names[1:]))


def check_model_choices(model: ModelContext) -> Iterator[Finding]:
    mustered = model.recruited_model
    if mustered is None:
        return
    if mustered.decision:
        yield from find_choice_errors(mustered.decision, mustered.profile.id, model.name)
    if mustered.profile.character:
        return  # its upgrades are not applied, and `check_character_upgrades` reports them
    for applied_upgrade in mustered.upgrades:
        if applied_upgrade.decision:
            yield from find_choice_errors(
                applied_upgrade.decision,
                applied_upgrade.upgrade.id,
                make_rules_message(
                    "upgrade-on-model", upgrade=applied_upgrade.upgrade.name, model=model.name
                ),
            )


def find_choice_errors(decision: Decision, subject: str, name: MessageContent) -> Iterator[Finding]:
    if decision.state not in ("missing", "invalid"):
        return
    values = {
        "name": name,
        "given": ", ".join(decision.invalid_choices),
        "options": make_name_list(option.label for option in decision.options),
    }
    variant = "" if decision.options else "none"
    yield Finding(f"choice-{decision.state}", None, subject, values, variant)
