"""Build the list of cards to print for a party, a faction or a set of profiles."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from textwrap import shorten

from django.utils.translation import gettext, gettext_lazy

from builder.catalogue.formatting import format_scheme_timings
from builder.catalogue.heraldry import get_banner_faction
from builder.lists.escaping import quote_excerpt
from builder.printing.cards.content import (
    CardCell,
    CardContent,
    CardTerm,
    TermGroup,
    format_edition_label,
    make_jpeg_data_uri,
)
from builder.printing.cards.model import build_model_card
from builder.printing.cards.sections import (
    HP_STAT,
    build_unassigned_item_row,
    build_unassigned_spell_rows,
    collect_reminders,
    split_stat_lines,
)
from builder.printing.options import CardOptions
from rules import Catalogue, Model, Party, Purchase, muster
from rules.effects import (
    AddItem,
    AddStratagem,
    ChangeStat,
    ChooseElement,
    ExtendSpells,
    Grant,
    GrantSummons,
    Inscribe,
    PassToSummon,
    RaiseSpellcraft,
    Summon,
    SummonDiscount,
    SwapAffinity,
    SwapWeapon,
)
from rules.game.constants import STAMINA
from rules.game.deployment import list_display_names
from rules.game.scoring import get_scheme_deck
from rules.mustering.muster import muster_profile
from rules.mustering.prospects import SpellProspect, list_pool_prospects, list_possible_summons
from rules.party import normalize_party
from rules.prices import compute_party_cost
from rules.records import AbilityRef, Faction, Item, Upgrade

BLANK_HEADINGS = (
    "Class and Size",
    "Affiliation",
    "Traits",
    "Skills",
    "Combat Arts",
    "Spellcraft",
    "Items",
)
MAX_LISTED_QUESTIONS = 4
# The emblem of an upgrade that gives no weapon, by the first of its effects that has one.
EMBLEMS_BY_EFFECT: dict[type, str] = {
    AddItem: "lantern",
    AddStratagem: "banner",
    ChangeStat: "shield",
    Grant: "chevrons",
    **dict.fromkeys(
        (ChooseElement, ExtendSpells, Inscribe, RaiseSpellcraft, SwapAffinity), "sparkles"
    ),
    **dict.fromkeys((GrantSummons, PassToSummon, Summon, SummonDiscount), "sigil"),
}
SCHEME_BACK_TEXTS = (
    gettext_lazy("Draw before the Initiative Check, replace any repeat, and keep one."),
    gettext_lazy("It is secret until its text has it shown, or the game ends. It pays out once."),
)


def build_pool_spell_cards(
    party: Party, catalogue: Catalogue, include_reminders: bool = True
) -> list[CardContent]:
    """Return a card for each distinct pool upgrade that could grant spells to a model of `party`.

    It lists the spells, and which models could gain which. `include_reminders` adds the rules
    summaries of the spells and their keywords.
    """
    prospects_by_upgrade: dict[Upgrade, list[SpellProspect]] = {}
    for prospect in list_pool_prospects(party, catalogue):
        prospects_by_upgrade.setdefault(prospect.upgrade, []).append(prospect)
    return [
        _build_pool_spell_card(prospects, party, catalogue, include_reminders)
        for prospects in prospects_by_upgrade.values()
    ]


def _list_casters(
    prospects: list[SpellProspect], party: Party, catalogue: Catalogue
) -> tuple[CardTerm, ...]:
    """Return a `CardTerm` for each model that could gain spells from a pool upgrade.

    `prospects` gives the index of each such model in `party`, and the spells. A term has the
    model's name and the spells' names. Copies of a profile share one term if they all gain the same
    spells.
    """
    spells_by_index = {prospect.model_index: prospect.spells for prospect in prospects}
    model_names, terms = list_display_names(party, catalogue), []
    for index, spells in spells_by_index.items():
        profile_id = party.models[index].profile
        has_identical_copies = all(
            spells_by_index.get(other_index) == spells
            for other_index, model in enumerate(party.models)
            if model.profile == profile_id
        )
        name = (
            catalogue.get_profile_name(profile_id) if has_identical_copies else model_names[index]
        )
        terms.append(CardTerm(name, (("", ", ".join(spell.name for spell in spells) + "."),)))
    return tuple(dict.fromkeys(terms))


def _build_pool_spell_card(
    prospects: list[SpellProspect], party: Party, catalogue: Catalogue, include_reminders: bool
) -> CardContent:
    upgrade = prospects[0].upgrade
    spells = dict.fromkeys(spell for prospect in prospects for spell in prospect.spells)
    casters = _list_casters(prospects, party, catalogue)
    faction = get_banner_faction(upgrade.factions, catalogue)
    keywords = [ability_ref for spell in spells for ability_ref in spell.keywords]
    return CardContent(
        name=upgrade.name,
        edition=format_edition_label(catalogue),
        role="Spells that this upgrade can bring",
        type_label=gettext("Spells"),
        own_emblem="book",
        colour=faction.colour if faction else "slate",
        emblem=faction.emblem if faction else "compass",
        texts=(TermGroup("Who could gain what", casters),),
        spells=build_unassigned_spell_rows(spells, include_reminders),
        reminders=collect_reminders([], keywords) if include_reminders else (),
    )


def build_party_deck(
    party: Party,
    catalogue: Catalogue,
    options: CardOptions,
    photos: Mapping[str, bytes] | None = None,
) -> list[CardContent]:
    """Return the cards of `party`: its models, possible summons, pool upgrades and their spells.

    A "Needs checking" card comes first if `party` has open questions. A deck that would be empty
    has one blank card. If `options.copies` is "shared", identical cards are merged into one whose
    `copies` is their count; if "each", models of the same profile are numbered. `photos` maps a
    profile id to the JPEG for its cards.
    """
    include_reminders = options.reminders == "yes"
    cards = build_model_cards(party, catalogue, include_reminders)
    profile_ids = [model.profile for model in party.models]
    if options.copies == "each":
        cards = assign_copy_numbers(cards, party)
    for summon in list_possible_summons(party, catalogue):
        cards.append(build_model_card(summon, catalogue, include_reminders=include_reminders))
        profile_ids.append(summon.profile.id)
    cards = [
        replace(card, photo=make_jpeg_data_uri(photos[profile]))
        if photos and profile in photos
        else card
        for card, profile in zip(cards, profile_ids, strict=True)
    ]
    cards += [
        build_upgrade_card(purchase, catalogue, include_reminders)
        for purchase in normalize_party(party).pool
    ]
    cards += build_pool_spell_cards(party, catalogue, include_reminders)
    if options.copies == "shared":
        cards = [replace(card, copies=count) for card, count in Counter(cards).items()]
    if party.questions:
        cards.insert(0, build_questions_card(party, catalogue))
    return cards or [build_blank_card(catalogue)]


def build_roster_deck(
    roster: Party,
    parties: Iterable[Party],
    catalogue: Catalogue,
    options: CardOptions,
    photos: Mapping[str, bytes] | None = None,
) -> list[CardContent]:
    """Return the distinct cards of `parties`, then those of the profiles that only `roster` has.

    A card has as many copies as the party that needs the most, numbered if it is a model's.
    """
    parties = [party for party in parties if party.models]
    fielded_profile_ids = {model.profile for party in parties for model in party.models}
    reserves = tuple(model for model in roster.models if model.profile not in fielded_profile_ids)
    if reserves:
        parties.append(replace(roster, models=reserves, pool=() if parties else roster.pool))
    copy_counts: Counter[CardContent] = Counter()
    for party in parties or [roster]:
        deck = build_party_deck(party, catalogue, replace(options, copies="shared"), photos)
        copy_counts |= Counter({replace(card, copies=1): card.copies for card in deck})
    if options.copies == "shared":
        return [replace(card, copies=count) for card, count in copy_counts.items()]
    return [
        replace(card, copy_number=number) if count > 1 and card.stats else card
        for card, count in copy_counts.items()
        for number in range(1, count + 1)
    ]


def assign_copy_numbers(cards: list[CardContent], party: Party) -> list[CardContent]:
    """Return `cards` with `copy_number` set to 1, 2, ... on the models that share a profile.

    `cards` must have one card for each of `party.models`, in the same order.
    """
    profile_ids = [model.profile for model in party.models]
    return [
        replace(card, copy_number=profile_ids[: index + 1].count(profile))
        if profile_ids.count(profile) > 1
        else card
        for index, (card, profile) in enumerate(zip(cards, profile_ids, strict=True))
    ]


def build_questions_card(party: Party, catalogue: Catalogue) -> CardContent:
    """Return a "Needs checking" card that lists the unresolved parser questions of `party`.

    It is printed first, to warn that the other cards may not be the whole party.
    """
    count = len(party.questions)
    question_terms = [
        CardTerm("", (("", f"{quote_excerpt(question.text)}: {shorten(question.message, 160)}"),))
        for question in party.questions[:MAX_LISTED_QUESTIONS]
    ]
    return CardContent(
        name="Needs checking",
        edition=format_edition_label(catalogue),
        role="These cards may not be the whole party",
        texts=(TermGroup(f"{count} open question{'s' * (count > 1)}", tuple(question_terms)),),
    )


def build_model_cards(
    party: Party, catalogue: Catalogue, include_reminders: bool = True
) -> list[CardContent]:
    priced_models = zip(
        party.models,
        muster(party, catalogue),
        compute_party_cost(party, catalogue).lines,
        strict=True,
    )
    return [
        build_model_card(
            mustered,
            catalogue,
            nickname=model.nickname,
            cost=model_price.total,
            in_party=party.kind == "party",  # Any model of a roster may become the Leader.
            include_reminders=include_reminders,
        )
        if mustered
        else replace(
            build_blank_card(catalogue),
            name=model.profile,
            nickname=model.nickname,
            is_leader=model.leader,
            role="Not in this edition",
        )
        for model, mustered, model_price in priced_models
    ]


def build_profile_deck(
    profile_ids: Iterable[str], catalogue: Catalogue, options: CardOptions
) -> list[CardContent]:
    include_reminders = options.reminders == "yes"
    return [
        build_model_card(
            muster_profile(profile_id, catalogue), catalogue, include_reminders=include_reminders
        )
        for profile_id in profile_ids
    ]


def list_faction_profile_ids(faction: str, catalogue: Catalogue) -> list[str]:
    """Return the ids of the profiles of `faction`, sorted by name, then those they can summon.

    The latter include the profiles that can be summoned only with an upgrade of `faction` or a
    Neutral upgrade. No id repeats.
    """
    profiles = sorted(catalogue.profiles.values(), key=lambda profile: profile.name)
    faction_profile_ids = [profile.id for profile in profiles if faction in profile.factions]
    available_upgrades = [
        upgrade
        for upgrade in catalogue.upgrades.values()
        if {faction, catalogue.neutral} & {*upgrade.factions}
    ]
    full_roster = Party(
        edition=catalogue.edition.id,
        size=0,
        faction=faction,
        kind="roster",
        models=tuple(map(Model, faction_profile_ids)),
        pool=tuple(Purchase(upgrade.id) for upgrade in available_upgrades),
    )
    summon_ids = [summon.profile.id for summon in list_possible_summons(full_roster, catalogue)]
    return list(dict.fromkeys(faction_profile_ids + summon_ids))


def build_upgrade_card(
    purchase: Purchase, catalogue: Catalogue, include_reminders: bool = True
) -> CardContent:
    upgrade, edition = catalogue.upgrades.get(purchase.upgrade), format_edition_label(catalogue)
    if upgrade is None:
        return CardContent(
            name=purchase.upgrade,
            edition=edition,
            role="Not in this edition",
            type_label=gettext("Upgrade"),
            is_small=True,
        )
    faction = get_banner_faction(upgrade.factions, catalogue)
    facts = {"Limit": str(upgrade.limit or ""), "Choice": ", ".join(purchase.choices)}
    return CardContent(
        name=upgrade.name,
        edition=edition,
        is_official=catalogue.edition.official,
        role=" / ".join(map(catalogue.get_faction_name, upgrade.factions)),
        type_label=gettext("Upgrade"),
        own_emblem=_select_upgrade_emblem(upgrade, catalogue),
        colour=faction.colour if faction else "slate",
        emblem=faction.emblem if faction else "compass",
        is_small=True,
        cost=str(upgrade.cost),
        points_name=catalogue.edition.points_name,
        facts=tuple(CardCell(name, value) for name, value in facts.items() if value),
        items=tuple(map(build_unassigned_item_row, list_granted_items(upgrade, catalogue))),
        texts=(
            _build_paragraph("", upgrade.effect),
            TermGroup("Given to", (), "back"),
        ),
        reminders=collect_reminders([], list_granted_abilities(upgrade, catalogue))
        if include_reminders
        else (),
    )


def _select_upgrade_emblem(upgrade: Upgrade, catalogue: Catalogue) -> str:
    for item in list_granted_items(upgrade, catalogue):
        if item.category == "weapon":
            return "bow" if "ranged" in (item.type or "") else "sword"
    emblems = (EMBLEMS_BY_EFFECT.get(type(effect)) for effect in upgrade.effects)
    return next(filter(None, emblems), "anvil")


def list_granted_items(upgrade: Upgrade, catalogue: Catalogue) -> list[Item]:
    item_effects = [
        effect for effect in upgrade.effects if isinstance(effect, AddItem | SwapWeapon)
    ]
    return [catalogue.items[effect.item] for effect in item_effects]


def list_granted_abilities(upgrade: Upgrade, catalogue: Catalogue) -> list[AbilityRef]:
    """Return the abilities that `upgrade` grants, then the keywords of the items that it grants.

    A keyword is an ability of an item or spell, such as Burn (2). Duplicates are kept.
    """
    grants = [effect for effect in upgrade.effects if isinstance(effect, Grant)]
    ability_refs = [
        AbilityRef(catalogue.abilities[grant.ability], grant.level, grant.of) for grant in grants
    ]
    return ability_refs + [
        ability_ref
        for item in list_granted_items(upgrade, catalogue)
        for ability_ref in item.keywords
    ]


def build_scheme_deck(
    faction: Faction, catalogue: Catalogue, options: CardOptions
) -> list[CardContent]:
    """Return the Scheme cards of `faction`. Their backs are identical, as a Scheme is secret.

    A Scheme that occurs several times in the deck gets that many cards, or one card that shows the
    count if `options.copies` is "shared".
    """
    back_terms = tuple(CardTerm("", (("", str(text)),)) for text in SCHEME_BACK_TEXTS)
    back_texts = [TermGroup("", back_terms, "back")] if options.reminders == "yes" else []
    cards = []
    for scheme, copies in get_scheme_deck(faction.id, catalogue):
        timings = (_build_paragraph(name, text) for name, text in format_scheme_timings(scheme))
        card = CardContent(
            name=scheme.name,
            edition=format_edition_label(catalogue),
            is_official=catalogue.edition.official,
            role=faction.name,
            type_label=gettext("Scheme"),
            back_title=faction.name,
            colour=faction.colour,
            emblem=faction.emblem,
            own_emblem="scroll",
            cost=str(scheme.max_vp),
            points_name="VP",
            texts=(_build_paragraph("", scheme.reminder), *timings, *back_texts),
        )
        cards += [replace(card, copies=copies)] if options.copies == "shared" else [card] * copies
    return cards


def _build_paragraph(heading: str, text: str) -> TermGroup:
    return TermGroup(heading, (CardTerm("", (("", text),)),))


def build_blank_card(catalogue: Catalogue) -> CardContent:
    edition = catalogue.edition
    return CardContent(
        name="",
        edition=format_edition_label(catalogue),
        is_blank=True,
        role=gettext("Name"),
        points_name=edition.points_name,
        stats=split_stat_lines([CardCell(name, "") for name in edition.stats]),
        hp_boxes=(False,) * 6 if HP_STAT in edition.stats else (),
        ap_box_count=3 if STAMINA in edition.stats else 0,
        abilities=tuple(TermGroup(heading, ()) for heading in BLANK_HEADINGS),
    )
