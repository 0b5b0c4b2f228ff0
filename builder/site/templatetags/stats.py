"""The strip of a model's stats, in three groups."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from django import template
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language

from builder.catalogue.stat_groups import group_stat_cells
from builder.catalogue.templatetags.catalogue_tags import stat_meaning
from builder.printing.cards.content import CardCell
from rules.catalogue import Catalogue

register = template.Library()


class StripCell(NamedTuple):
    name: str
    value: str
    base_value: str
    meaning: str


@register.simple_tag
def stat_strip(cells: Iterable[CardCell], catalogue: Catalogue | None = None) -> SafeString:
    """Render `cells`, from `build_stat_cells`. With `catalogue`, a tap explains each heading."""
    strip_cells = tuple(
        StripCell(
            cell.name,
            cell.value,
            cell.base_value,
            stat_meaning(catalogue, cell.name) if catalogue else "",
        )
        for cell in cells
    )
    return _render_strip(strip_cells, get_language())


@lru_cache(maxsize=1024)
def _render_strip(cells: tuple[StripCell, ...], language: str) -> SafeString:
    """Cached, as the editor renders every strip on each tap. `language` is only part of the key."""
    html = render_to_string("site/_stat_strip.html", {"groups": group_stat_cells(cells)})
    return mark_safe(html.strip())
