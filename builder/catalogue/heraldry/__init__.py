"""The palettes, patterns and emblems of factions and models."""

from builder.catalogue.heraldry.emblems import (
    EMBLEMS,
    get_banner_faction,
    get_emblem_path,
    get_faction_emblem,
    get_profile_emblem,
)
from builder.catalogue.heraldry.markup import (
    render_emblem_svg,
    render_medallion,
    render_model_face,
)
from builder.catalogue.heraldry.palettes import (
    PALETTES,
    PATTERN_SIZE,
    Palette,
    PatternLayer,
    get_palette,
    load_pattern,
)

__all__ = [
    "EMBLEMS",
    "PALETTES",
    "PATTERN_SIZE",
    "Palette",
    "PatternLayer",
    "get_banner_faction",
    "get_emblem_path",
    "get_faction_emblem",
    "get_palette",
    "get_profile_emblem",
    "load_pattern",
    "render_emblem_svg",
    "render_medallion",
    "render_model_face",
]
