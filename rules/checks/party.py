"""Checks of a whole party: open questions, points, Leader, faction, Limits, roster and bans."""

from collections import Counter
from collections.abc import Iterator

from rules.catalogue import Catalogue
from rules.checks.context import PartyContext
from rules.checks.models import (
    find_missing_companions,
    get_affiliation_error,
    get_unlocked_ability_ids,
    has_faction_profile,
    make_unknown_id_finding,
)
from rules.findings import Finding, make_count_word, make_excess_values
from rules.messages import make_name_list, make_rules_message
from rules.party import Party, count_profiles, count_upgrades
from rules.questions import is_constraint_failure, strip_constraint_failures
from rules.records import Profile


def check_open_questions(context: PartyContext) -> Iterator[Finding]:
    for question in context.party.questions:
        message = question.content
        if isinstance(message, str):
            message = message.strip()
            message += "" if message.endswith((".", "?", "!")) else "."
        values = {"line": question.line, "text": question.text, "message": message}
        variant = "line" if question.line else "text" if question.text else ""
        if is_constraint_failure(question):
            yield Finding("constraint-failure", values=values)
        else:
            yield Finding("unconfirmed-reading", values=values, variant=variant)
    # The roster's questions are not quoted, since a party's viewers may not see its roster.
    if context.roster and strip_constraint_failures(context.roster).questions:
        yield Finding("unconfirmed-reading", subject="roster", variant="roster")


def check_points(context: PartyContext) -> Iterator[Finding]:
    breakdown = context.breakdown
    if breakdown.left < 0:
        values = {
            "total": breakdown.total,
            "size": breakdown.size,
            "over": -breakdown.left,
            "points": context.catalogue.edition.points_name,
        }
        variant = "roster" if context.party.kind == "roster" else ""
        yield Finding("over-points", values=values, variant=variant)


def check_not_empty(context: PartyContext) -> Iterator[Finding]:
    if not context.party.models:
        kind = make_rules_message(f"noun-{context.party.kind}")
        yield Finding("empty-party", values={"kind": kind})


def check_model_count(context: PartyContext) -> Iterator[Finding]:
    count, max_models = len(context.party.models), context.catalogue.edition.max_models
    if max_models is not None and count > max_models:
        ruling = "mount-no-model" if any(model.mount for model in context.party.models) else None
        yield Finding(
            "too-many-models", values=make_excess_values(count, max_models), ruling=ruling
        )


def check_leader_count(context: PartyContext) -> Iterator[Finding]:
    if not context.party.models or not context.catalogue.edition.leader:
        return
    count = sum([model.leader for model in context.party.models])
    if count == 0:
        yield Finding("no-leader")
    elif count > 1:
        yield Finding("many-leaders", values={"count": count})


def check_faction_id(context: PartyContext) -> Iterator[Finding]:
    if context.is_rivalry and context.faction is None:
        if context.party.faction:
            yield make_unknown_id_finding("faction", context.party.faction, context.catalogue)
        else:
            yield Finding("unknown-faction", variant="none")


def check_faction_model(context: PartyContext) -> Iterator[Finding]:
    faction = context.faction
    if faction is None or not context.party.models:
        return
    if not has_faction_profile(faction.id, [mustered.profile for _, mustered in context.recruits]):
        yield Finding("no-faction-model", None, faction.id, {"faction": faction.name})


def check_authority(context: PartyContext) -> Iterator[Finding]:
    faction = context.faction
    if faction is None or faction.neutral:
        return
    if sum([model.leader for model in context.party.models]) != 1:
        return
    # A model that cannot join has no Affiliation in this party.
    members = [
        (index, mustered)
        for index, mustered in context.recruits
        if get_affiliation_error(mustered.profile, faction, context.catalogue) is None
    ]
    leader = next((mustered for _, mustered in members if mustered.leader), None)
    if leader is None or not any(stratagem.type == "authority" for stratagem in leader.stratagems):
        return
    affiliation_names = {True: faction.name, False: "Neutral"}
    is_leader_in_faction = faction.id in leader.profile.factions
    for index, mustered in members:
        is_in_faction = faction.id in mustered.profile.factions
        if is_in_faction != is_leader_in_faction and not mustered.shares_authority:
            values = {
                "name": mustered.profile.name,
                "own": affiliation_names[is_in_faction],
                "leaders": affiliation_names[is_leader_in_faction],
            }
            yield Finding("authority-excluded", index, mustered.profile.id, values)


def check_companions(context: PartyContext) -> Iterator[Finding]:
    missing_companions = find_missing_companions(
        [mustered.profile for _, mustered in context.recruits]
    )
    for recruit_index, ability in missing_companions:
        index, mustered = context.recruits[recruit_index]
        profiles = context.catalogue.profiles.values()
        companion_names = (
            profile.name for profile in profiles if ability.id in get_unlocked_ability_ids(profile)
        )
        values = {
            "name": mustered.profile.name,
            "ability": ability.name,
            "companions": make_name_list(companion_names) or make_rules_message("any-companion"),
        }
        yield Finding("needs-companion", index, mustered.profile.id, values, ruling="companions")


def get_profile_limit(profile: Profile, party: Party, catalogue: Catalogue) -> int | None:
    if party.play == "guildsworn":
        return 1
    is_in_faction = party.faction in profile.factions and party.faction != catalogue.neutral
    if is_in_faction or profile.limit_as_neutral is None:
        return profile.limit
    return profile.limit_as_neutral


def check_model_limits(context: PartyContext) -> Iterator[Finding]:
    indexes_by_profile: dict[Profile, list[int]] = {}
    for index, model in enumerate(context.models):
        for profile in model.known_profiles:
            indexes_by_profile.setdefault(profile, []).append(index)
    for profile, indexes in indexes_by_profile.items():
        limit = get_profile_limit(profile, context.party, context.catalogue)
        if limit is None or len(indexes) <= limit:
            continue
        if context.is_rivalry:
            variant = "" if limit == profile.limit else "neutral"
        else:
            variant = "guildsworn"
        is_guildsworn_mount = not context.is_rivalry and profile.kind == "mount"
        ruling = "guildsworn-mounts" if is_guildsworn_mount else _get_limit_ruling(context)
        values = {"name": profile.name, **make_excess_values(len(indexes), limit)}
        dispute = "" if variant else context.catalogue.get_dispute_note(profile, "limit")
        yield Finding("over-limit", indexes[-1], profile.id, values, variant, ruling, dispute)


def check_upgrade_limits(context: PartyContext) -> Iterator[Finding]:
    copy_counts: dict[str, int] = {}
    for purchase in context.party.purchases:
        copy_counts[purchase.upgrade] = copy_counts.get(purchase.upgrade, 0) + 1
    for upgrade_id, count in copy_counts.items():
        upgrade = context.catalogue.upgrades.get(upgrade_id)
        if upgrade and upgrade.limit is not None and count > upgrade.limit:
            indexes = [
                None,
                *(index for index, other_id in context.upgrade_locations if other_id == upgrade_id),
            ]
            values = {"upgrade": upgrade.name, **make_excess_values(count, upgrade.limit)}
            ruling = _get_limit_ruling(context)
            dispute = context.catalogue.get_dispute_note(upgrade, "limit")
            yield Finding(
                "upgrade-over-limit", indexes[-1], upgrade_id, values, "", ruling, dispute
            )


def _get_limit_ruling(context: PartyContext) -> str | None:
    return "roster-limits" if context.party.kind == "roster" else None


def check_roster_membership(context: PartyContext) -> Iterator[Finding]:
    party, roster, catalogue = context.party, context.roster, context.catalogue
    if roster is None:
        return
    if party.play != roster.play or (context.is_rivalry and party.faction != roster.faction):
        values = {
            "roster": _format_faction_or_play(roster, catalogue),
            "party": _format_faction_or_play(party, catalogue),
        }
        yield Finding("not-in-roster", values=values, variant="play")
    for count_records, locations, get_name in (
        (count_profiles, _list_profile_locations(context), catalogue.get_profile_name),
        (count_upgrades, context.upgrade_locations, catalogue.get_upgrade_name),
    ):
        roster_counts = count_records(roster)
        last_index_by_id = {record_id: index for index, record_id in locations}
        for record_id, count in Counter(record_id for _, record_id in locations).items():
            if count > roster_counts[record_id]:
                message_values = {
                    "name": get_name(record_id),
                    "count": count,
                    "held": roster_counts[record_id] or make_rules_message("number-0"),
                    "excess": make_count_word(count - roster_counts[record_id]),
                }
                yield Finding(
                    "not-in-roster", last_index_by_id[record_id], record_id, message_values
                )


def check_bans(context: PartyContext) -> Iterator[Finding]:
    if not context.banned:
        return
    for locations, get_name in (
        (_list_profile_locations(context), context.catalogue.get_profile_name),
        (context.upgrade_locations, context.catalogue.get_upgrade_name),
    ):
        for index, record_id in dict.fromkeys(locations):
            if record_id in context.banned:
                yield Finding("banned", index, record_id, {"name": get_name(record_id)})


def _list_profile_locations(context: PartyContext) -> list[tuple[int | None, str]]:
    return [
        (index, record_id)
        for index, model in enumerate(context.models)
        for record_id in model.profile_ids
    ]


def _format_faction_or_play(party: Party, catalogue: Catalogue) -> str:
    if party.play == "guildsworn":
        return "Guildsworn"
    return catalogue.get_faction_name(party.faction) if party.faction else "Rivalry"
