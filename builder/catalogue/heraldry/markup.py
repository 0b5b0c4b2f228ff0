"""Heraldry as inline SVG, for web pages and WeasyPrint. The classes are in `heraldry.css`."""

from django.utils.html import format_html
from django.utils.safestring import SafeString

from builder.catalogue.heraldry.emblems import (
    get_banner_faction,
    get_emblem_path,
    get_faction_emblem,
    get_profile_emblem,
)
from builder.catalogue.heraldry.palettes import DEFAULT_COLOUR
from rules import Catalogue
from rules.records import Faction, Profile


def render_emblem_svg(name: str, fill: str = "currentColor") -> SafeString:
    return format_html(
        '<svg class="emblem" viewBox="0 0 24 24" aria-hidden="true">'
        '<path fill="{}" fill-rule="evenodd" d="{}"/></svg>',
        fill,
        get_emblem_path(name),
    )


def render_medallion(faction: Faction | None) -> SafeString:
    """Return the emblem of `faction` on a ringed disc."""
    return format_html(
        '<span class="medallion colour-{}">{}</span>',
        faction.colour if faction else DEFAULT_COLOUR,
        render_emblem_svg(get_faction_emblem(faction)),
    )


def render_model_face(profile: Profile | None, catalogue: Catalogue, photo: str = "") -> SafeString:
    """Return a tile with the image at the URL `photo`, or else the emblem of `profile`.

    `profile` is None for a model that `catalogue` does not have.
    """
    faction = get_banner_faction(profile.factions, catalogue) if profile else None
    if photo:
        content = format_html('<img src="{}" alt="" loading="lazy">', photo)
    else:
        content = render_emblem_svg(get_profile_emblem(profile, catalogue) if profile else "shield")
    colour = faction.colour if faction else DEFAULT_COLOUR
    return format_html('<span class="model-face colour-{}">{}</span>', colour, content)
