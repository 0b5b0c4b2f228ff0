"""Describe models, purchases and additions for the clauses of a suggestion."""

from collections import Counter

from rules.advice.benefits import assess_upgrade
from rules.advice.types import Clause, make_clause
from rules.catalogue import Catalogue
from rules.findings import join_names
from rules.messages import Message, make_rules_message
from rules.mustering.muster import Loadout, make_loadout, muster_model
from rules.party import Model, Party, Purchase


def list_unique_model_names(party: Party, catalogue: Catalogue) -> list[str]:
    """Return each model's profile name, followed by any nickname in quotation marks.

    Equal names are numbered from 1: "Golem 1", "Golem 2".
    """
    names = [catalogue.get_profile_name(model.profile) for model in party.models]
    names = [
        f"{name} “{model.nickname}”" if model.nickname else name
        for name, model in zip(names, party.models, strict=True)
    ]
    return [
        f"{name} {names[: index + 1].count(name)}" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]


def describe_purchase(purchase: Purchase, model: Model, catalogue: Catalogue) -> str:
    """Return the name of the upgrade in `purchase`, with its chosen option in parentheses.

    The option is omitted if none is chosen, or if it is not valid for the bearer `model`.
    """
    name = catalogue.get_upgrade_name(purchase.upgrade)
    if not purchase.choices:
        return name
    single_upgrade_loadout = Loadout(
        model.profile, None, False, model.choices, ((purchase.upgrade, purchase.choices),)
    )
    decision = muster_model(single_upgrade_loadout, catalogue).upgrades[0].decision
    return (
        f"{name} ({decision.selected_option.label})"
        if decision and decision.selected_option
        else name
    )


def describe_additions(old: Party, new: Party, catalogue: Catalogue) -> tuple[Clause, ...]:
    """Return phrases, such as "add 2 × Golem", for the models, mounts and upgrades added to `old`.

    `new` must be `old` with additions only, each at the end of its list. Identical new models share
    a clause, as do the new upgrades of one model, and those of the pool.
    """
    recruits = Counter(
        (_describe_recruit(model, catalogue), bool(model.mount or model.leader or model.upgrades))
        for model in new.models[len(old.models) :]
    )
    clauses = [
        make_clause("add-equipped" if is_equipped else "add", name=_format_with_count(name, count))
        for (name, is_equipped), count in recruits.items()
    ]
    for name, before, after in zip(
        list_unique_model_names(new, catalogue), old.models, new.models, strict=False
    ):
        if after.mount and not before.mount:
            clauses.append(
                make_clause("mount", name=name, mount=catalogue.get_profile_name(after.mount))
            )
        if added_purchases := after.upgrades[len(before.upgrades) :]:
            upgrades = join_names(
                (describe_purchase(purchase, after, catalogue) for purchase in added_purchases),
                "and",
            )
            template_key = "give" if len(added_purchases) == 1 else "give-several"
            clauses.append(make_clause(template_key, upgrades=upgrades, name=name))
    added_pool_counts = Counter(
        catalogue.get_upgrade_name(purchase.upgrade) for purchase in new.pool[len(old.pool) :]
    )
    if added_pool_counts:
        upgrades = join_names(
            (_format_with_count(name, count) for name, count in added_pool_counts.items()), "and"
        )
        clauses.append(make_clause("buy", upgrades=upgrades))
    return tuple(clauses)


def describe_benefits(old: Party, new: Party, catalogue: Catalogue) -> tuple[Message, ...]:
    """Return what each upgrade added to `old` does for its bearer, the most useful first.

    `new` must be `old` with additions only, each at the end of its list.
    """
    scores_by_message = {}
    for index, model in enumerate(new.models):
        old_count = len(old.models[index].upgrades) if index < len(old.models) else 0
        loadout = make_loadout(model, new.play == "guildsworn").remove_upgrades()
        for purchase in model.upgrades[old_count:]:
            upgrade = catalogue.upgrades[purchase.upgrade]
            if benefit := assess_upgrade(loadout, upgrade, purchase.choices, catalogue):
                message = make_rules_message(
                    "benefit",
                    upgrade=upgrade.name,
                    model=catalogue.get_profile_name(model.profile),
                    reason=benefit.reason,
                )
                scores_by_message[message] = benefit.score
    return tuple(sorted(scores_by_message, key=scores_by_message.__getitem__, reverse=True))


def describe_profile(model: Model, catalogue: Catalogue) -> str:
    """Return the profile name of `model`, with any choices in parentheses: "Name (Fire)"."""
    name = catalogue.get_profile_name(model.profile)
    return f"{name} ({', '.join(model.choices).title()})" if model.choices else name


def _describe_recruit(model: Model, catalogue: Catalogue) -> str:
    parts = [describe_profile(model, catalogue)]
    if model.mount:
        parts.append(f"on {catalogue.get_profile_name(model.mount)}")
    if model.leader:
        parts.append("as Leader")
    if model.upgrades:
        upgrades = (describe_purchase(purchase, model, catalogue) for purchase in model.upgrades)
        parts.append(f"with {join_names(upgrades, 'and')}")
    return " ".join(parts)


def _format_with_count(name: str, count: int) -> str:
    return f"{count} × {name}" if count > 1 else name
