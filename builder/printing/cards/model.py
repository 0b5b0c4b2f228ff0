"""Build the card of a mustered model, and render a card as HTML for a web page.

A page that embeds that HTML must link the stylesheet `printing/screen.css`.
"""

from collections.abc import Iterator
from functools import lru_cache

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext

from builder.catalogue.heraldry import get_banner_faction, get_profile_emblem, render_emblem_svg
from builder.catalogue.reminders import MOUNTED_REMINDER, group_by_timing
from builder.printing.cards.content import (
    CardCell,
    CardContent,
    CardTerm,
    TermGroup,
    format_edition_label,
)
from builder.printing.cards.sections import (
    build_ability_term,
    build_hp_boxes,
    build_item_rows,
    build_stat_cells,
    collect_reminders,
    count_ap_boxes,
    count_mana_boxes,
    iter_model_spell_rows,
    muster_choice_variants,
    split_stat_lines,
)
from rules import Catalogue
from rules.mustering.types import AppliedUpgrade, Mustered
from rules.records import AbilityRef, Profile, format_name_with_level

ABILITY_HEADINGS = {
    "class": "Class",
    "trait": "Traits",
    "skill": "Skills",
    "combat_art": "Combat Arts",
    "state": "States",
}


def build_model_card(
    mustered: Mustered,
    catalogue: Catalogue,
    *,
    nickname: str = "",
    cost: int | None = None,
    in_party: bool = False,
    include_reminders: bool = True,
    photo: str = "",
) -> CardContent:
    """Return the text and values of the card of `mustered`.

    `cost` includes the model's mount and upgrades, and defaults to the profile's cost. A summoned
    model shows no cost. `include_reminders` adds the rules summaries of abilities, keywords and
    spells. `photo` is the URI of an image.

    Stratagems (rules that apply to a Leader) are normally printed in full, in `texts`. They are
    only named, in `abilities`, if `in_party` is True, the edition has Leaders and
    `mustered.can_lead` is False.
    """
    profile, dismounted = mustered.profile, mustered.dismounted
    cost = profile.cost if cost is None else cost
    if mustered.is_summoned:
        cost = None
    faction = get_banner_faction(profile.factions, catalogue)
    can_lead = mustered.can_lead or not in_party or not catalogue.edition.leader
    dismounted_size = _format_size(dismounted.size, catalogue) if dismounted else ""
    casters_by_choice = muster_choice_variants(mustered, catalogue)
    casters = [mustered, *casters_by_choice.values()]
    special_rules = (
        *profile.special,
        *_describe_choices_without_spells(mustered, casters_by_choice),
    )
    special_terms = tuple(
        CardTerm("", (("", text),), timing=profile.special_timing) for text in special_rules
    )
    return CardContent(
        name=profile.name,
        nickname=nickname.strip(),
        edition=format_edition_label(catalogue),
        role=" · ".join(_iter_role_labels(mustered, catalogue)),
        colour=faction.colour if faction else "slate",
        emblem=faction.emblem if faction else "compass",
        own_emblem=get_profile_emblem(profile, catalogue),
        type_label=_get_type_label(mustered),
        is_official=catalogue.edition.official,
        photo=photo,
        cost="" if cost is None else str(cost),
        points_name=catalogue.edition.points_name,
        is_leader=mustered.leader,
        is_summoned=mustered.is_summoned,
        facts=tuple(_iter_fact_cells(mustered, cost, catalogue)),
        stats=split_stat_lines(
            build_stat_cells(mustered), build_stat_cells(dismounted) if dismounted else ()
        ),
        dismounted_caption=" · ".join(filter(None, ("Dismounted", dismounted_size)))
        if dismounted
        else "",
        hp_boxes=build_hp_boxes(mustered),
        ap_box_count=count_ap_boxes(mustered),
        mana_box_count=max(map(count_mana_boxes, casters)),
        abilities=_omit_empty_groups(
            *_iter_ability_groups(mustered, can_lead, bool(casters_by_choice))
        ),
        inventory=_format_inventory_load(mustered),
        is_inventory_changed=mustered.inventory != profile.inventory,
        items=build_item_rows(mustered),
        texts=_omit_empty_groups(
            TermGroup("Special", special_terms, "special"),
            TermGroup(
                "Upgrades",
                tuple(
                    _build_upgrade_term(applied_upgrade, profile)
                    for applied_upgrade in mustered.upgrades
                ),
                "upgrades",
            ),
            TermGroup("Stratagems", _build_stratagem_terms(mustered) if can_lead else (), "back"),
        ),
        spells=tuple(iter_model_spell_rows(mustered, catalogue, include_reminders)),
        reminders=collect_reminders([mustered], _list_spell_keywords(casters))
        if include_reminders
        else (),
    )


def _format_inventory_load(mustered: Mustered) -> str:
    """Return the carried weight and the Inventory capacity of `mustered`, such as "3/5".

    The capacity also limits the item count, so return "4/5 items" if that count exceeds the weight.
    Return "" if the model has no Inventory.
    """
    if mustered.inventory is None:
        return ""
    if mustered.item_count > mustered.weight:
        return f"{mustered.item_count}/{mustered.inventory} items"
    return f"{mustered.weight}/{mustered.inventory}"


def _describe_choices_without_spells(
    mustered: Mustered, casters_by_choice: dict[str, Mustered]
) -> list[str]:
    """Return a note such as ["Choosing Air brings no spells."] for the model's pending choice.

    A choice is a selection that the profile requires of the player, such as an element.
    `casters_by_choice` is keyed by the labels of the options, such as "Fire", that do grant spells.
    The note names the other options. Return [] if all or none of the options grant spells.
    """
    options = mustered.decision.options if mustered.decision and casters_by_choice else ()
    labels = [option.label for option in options if option.label not in casters_by_choice]
    return [f"Choosing {' or '.join(labels)} brings no spells."] if labels else []


def _list_spell_keywords(casters: list[Mustered]) -> list[AbilityRef]:
    return [
        ability_ref
        for mustered in casters
        for castable in mustered.spells
        for ability_ref in castable.spell.keywords
    ]


def _get_type_label(mustered: Mustered) -> str:
    if mustered.is_summoned or mustered.profile.kind == "summon":
        return gettext("Summon")
    return gettext("Mount") if mustered.profile.kind == "mount" else ""


def _iter_role_labels(mustered: Mustered, catalogue: Catalogue) -> Iterator[str]:
    profile = mustered.profile
    if mustered.is_summoned and profile.kind == "model":
        yield "Summoned, not hired"
    elif profile.factions:
        yield " / ".join(map(catalogue.get_faction_name, profile.factions))
    if profile.character:
        yield "Character"
    if profile.kind != "model":
        yield profile.kind.capitalize()
    if profile.tier:
        tier = (
            format_name_with_level("Tier", profile.tier)
            if profile.tier <= 10
            else f"Tier {profile.tier}"
        )
        yield tier.replace(" ", "\N{NO-BREAK SPACE}")


def _iter_fact_cells(
    mustered: Mustered, cost: int | None, catalogue: Catalogue
) -> Iterator[CardCell]:
    profile = mustered.profile
    if mustered.size:
        base_value = "" if mustered.size == profile.size else _format_size(profile.size, catalogue)
        yield CardCell("Size", _format_size(mustered.size, catalogue), base_value, "size")
    if profile.limit is not None and not mustered.is_summoned:
        neutral_limit = profile.limit_as_neutral
        neutral_suffix = "" if neutral_limit is None else f" ({neutral_limit} as Neutral)"
        yield CardCell("Limit", f"{profile.limit}{neutral_suffix}")
    if profile.cost is not None and cost not in (None, profile.cost):
        yield CardCell("Base cost", str(profile.cost))
    if profile.mount and not mustered.mount:
        yield CardCell("May ride", catalogue.get_profile_name(profile.mount))
    if mustered.decision and mustered.decision.selected_option:
        yield CardCell("Choice", mustered.decision.selected_option.label)


def _format_size(size_id: str | None, catalogue: Catalogue) -> str:
    size = catalogue.sizes.get(size_id or "")
    return f"{size.name}, {size.base} mm" if size else size_id or ""


def _iter_ability_groups(
    mustered: Mustered, can_lead: bool, has_pending_choice: bool
) -> Iterator[TermGroup]:
    if mustered.mount:
        yield TermGroup("Mounted on", (CardTerm(mustered.mount.name, MOUNTED_REMINDER.lines),))
    for kind, heading in ABILITY_HEADINGS.items():
        yield TermGroup(
            heading,
            tuple(
                build_ability_term(ability_ref)
                for ability_ref in mustered.abilities
                if ability_ref.ability.kind == kind
            ),
            "classes" if kind == "class" else "abilities",
        )
    spellcraft_terms = []
    for spellcraft_ref in mustered.spellcrafts:
        spell_names = [
            castable.spell.name
            for castable in mustered.spells
            if castable.spell.spellcraft == spellcraft_ref.spellcraft.id
        ]
        text = (
            f"Casts {', '.join(spell_names)}."
            if spell_names
            else "It has Affinity for none of its spells."
        )
        if has_pending_choice and not spell_names:
            text = "Its spells depend on the element that it chooses."
        spellcraft_terms.append(
            CardTerm(spellcraft_ref.label, (("", text),), spellcraft_ref.source)
        )
    yield TermGroup("Spellcraft", tuple(spellcraft_terms), "abilities")
    if not can_lead:
        yield TermGroup("Stratagems if Leader", _build_stratagem_terms(mustered))


def _build_stratagem_terms(mustered: Mustered) -> tuple[CardTerm, ...]:
    return tuple(
        CardTerm(
            f"{stratagem.name} ({stratagem.type.capitalize()})",
            (("", stratagem.effect),),
            stratagem.source,
        )
        for stratagem in mustered.stratagems
    )


def _build_upgrade_term(applied_upgrade: AppliedUpgrade, bearer: Profile) -> CardTerm:
    label, decision = applied_upgrade.upgrade.name, applied_upgrade.decision
    selected_option = decision.selected_option if decision else None
    notes = [selected_option.label] if selected_option else []
    if applied_upgrade.unmet_requirement or bearer.character:
        notes.append("not allowed")
    elif applied_upgrade.no_effect_reason:
        notes.append("no effect here")
    elif not applied_upgrade.applied:
        needs_choice = decision and decision.state in ("missing", "invalid")
        notes.append("needs a choice" if needs_choice else "not applied")
    return CardTerm(
        f"{label} ({', '.join(notes)})" if notes else label, (("", applied_upgrade.upgrade.effect),)
    )


def _omit_empty_groups(*groups: TermGroup) -> tuple[TermGroup, ...]:
    return tuple(group for group in groups if group.terms)


# `mustered` and `catalogue` compare by identity, and `muster` returns the same object for the same
# loadout.
@lru_cache(maxsize=512)
def render_model_card_html(
    mustered: Mustered,
    catalogue: Catalogue,
    *,
    nickname: str = "",
    cost: int | None = None,
    in_party: bool = False,
    photo: str = "",
) -> SafeString:
    card = build_model_card(
        mustered, catalogue, nickname=nickname, cost=cost, in_party=in_party, photo=photo
    )
    return render_card_html(card, catalogue)


def render_card_html(card: CardContent, catalogue: Catalogue) -> SafeString:
    context = {
        "card": card,
        "catalogue": catalogue,
        "emblem": render_emblem_svg(card.own_emblem or card.emblem),
        "faction_emblem": render_emblem_svg(card.emblem),
        "ability_terms": [term for group in card.abilities if group.kind for term in group.terms],
        "timing_groups": group_by_timing(card.reminders),
    }
    return mark_safe(render_to_string("printing/screen_card.html", context))
