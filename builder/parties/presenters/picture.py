"""The content of a party's share picture."""

from collections import Counter
from collections.abc import Iterable, Mapping

from django.utils.translation import gettext

from builder.catalogue.heraldry import get_banner_faction, get_faction_emblem, get_profile_emblem
from builder.catalogue.heraldry.palettes import DEFAULT_COLOUR
from builder.lists.presenters import STATUS_NAMES, get_faction_label, get_party_title
from builder.parties.presenters.party import ModelLine, build_party_lines
from builder.printing.cards.content import format_edition_label, make_jpeg_data_uri
from builder.printing.cards.sections import format_stat
from builder.printing.share_picture import ModelTile, SharePicture
from rules import Catalogue, Party, Verdict
from rules.catalogue import get_party_faction
from rules.summary import summarize_model


def build_party_picture(
    party: Party,
    catalogue: Catalogue,
    verdict: Verdict,
    photos: Mapping[str, bytes],
    *,
    names_edition: bool,
) -> SharePicture:
    """Return the picture of `party`. `photos` has square JPEGs by profile id.

    Set `names_edition` if `verdict` is not for the site's current official edition.
    """
    lines, faction = (
        build_party_lines(party, catalogue, verdict),
        get_party_faction(party, catalogue),
    )
    leader_first = sorted(lines.models, key=lambda line: not line.leader)
    tile_counts = Counter(_build_tile(line, catalogue) for line in leader_first)
    # The default title already has the faction and the kind.
    details = [get_faction_label(party, catalogue) if party.name else "Eldfall Chronicles"]
    if party.name and party.kind == "roster":
        details.append(gettext("Roster"))
    if names_edition:
        details.append(format_edition_label(catalogue))
    if party.player:
        details.append(gettext("by %(player)s") % {"player": party.player})
    pool = ", ".join(_list_with_counts(upgrade.name for upgrade in lines.pool))
    return SharePicture(
        colour=faction.colour if faction else DEFAULT_COLOUR,
        emblem=get_faction_emblem(faction),
        title=get_party_title(party, catalogue),
        subtitle=" · ".join(details),
        points=f"{verdict.points.total} / {party.size} {catalogue.edition.points_name}",
        status=str(STATUS_NAMES[verdict.status]),
        footer=gettext("Pool: %(upgrades)s") % {"upgrades": pool} if pool else "",
        tiles=tuple(
            tile._replace(
                copy_count=copy_count,
                photo=make_jpeg_data_uri(jpeg) if (jpeg := photos.get(tile.profile_id)) else "",
            )
            for tile, copy_count in tile_counts.items()
        ),
    )


def _build_tile(line: ModelLine, catalogue: Catalogue) -> ModelTile:
    card = line.card
    faction = get_banner_faction(card.profile.factions, catalogue) if card else None
    key_stats = summarize_model(card, catalogue).key_stats if card else ()
    additions = _list_with_counts(upgrade.name for upgrade in line.upgrades)
    return ModelTile(
        profile_id=line.model.profile,
        name=line.name,
        colour=faction.colour if faction else DEFAULT_COLOUR,
        emblem=get_profile_emblem(card.profile, catalogue) if card else "shield",
        cost=str(line.total),
        tag=gettext("Leader") if line.leader else "",
        stats=tuple((name, format_stat(value)) for name, value in key_stats),
        additions=tuple(filter(None, [line.mount, line.choice, *additions])),
    )


def _list_with_counts(names: Iterable[str]) -> list[str]:
    return [name if count == 1 else f"{count} × {name}" for name, count in Counter(names).items()]
