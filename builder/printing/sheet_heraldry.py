"""The heraldry of full-page sheets, in black line art."""

from typing import NamedTuple

from builder.catalogue.heraldry import (
    get_emblem_path,
    get_faction_emblem,
    get_palette,
    get_profile_emblem,
    load_pattern,
    render_emblem_svg,
)
from rules import Catalogue, Party
from rules.catalogue import get_party_faction


class SheetMedallion(NamedTuple):
    """The SVG paths of a faction's heraldry, which a sheet draws in line art."""

    emblem_path: str
    pattern_paths: tuple[str, ...]


def build_sheet_medallion(party: Party, catalogue: Catalogue) -> SheetMedallion:
    faction = get_party_faction(party, catalogue)
    layers = load_pattern(get_palette(faction.colour if faction else "").pattern)
    emblem_path = get_emblem_path(get_faction_emblem(faction))
    return SheetMedallion(emblem_path, tuple(layer.path for layer in layers))


def render_profile_emblem(profile_id: str, catalogue: Catalogue) -> str:
    """Return the black SVG emblem of `profile_id`, or "" if `catalogue` has no such profile."""
    profile = catalogue.profiles.get(profile_id)
    return render_emblem_svg(get_profile_emblem(profile, catalogue), "#000") if profile else ""
