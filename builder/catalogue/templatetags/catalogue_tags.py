"""Template tags and filters that display the catalogue's content, with no `{% load %}` needed.

The filters that shorten text never cut a number: "PW 16" must never read as "PW 1".
"""

import re

from django import template
from django.template.defaultfilters import stringfilter
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from builder.catalogue.heraldry import render_emblem_svg
from builder.catalogue.quest_map import draw_quest_map, format_inches
from rules import Catalogue
from rules.records import Faction, Quest

register = template.Library()

_NUMBER = re.compile(r"(\d+)")
_ELLIPSIS = "…"
register.filter("inches", format_inches)


@register.simple_tag
def emblem(faction: Faction | None) -> SafeString:
    return render_emblem_svg(faction.emblem if faction else "compass")


@register.simple_tag
def stat_meaning(catalogue: Catalogue, stat: str) -> str:
    entry = catalogue.get_reference_entries("stat").get(stat)
    return f"{stat}, {entry.name}: {entry.text}" if entry else ""


@register.simple_tag
def stat_heading(catalogue: Catalogue, stat: str) -> str:
    """Render `stat`, such as "ARM", as a button that shows its meaning (site/explain.js).

    Return `stat` as plain text if `catalogue` has no reference entry for it.
    """
    if meaning := stat_meaning(catalogue, stat):
        return format_html(
            '<button type="button" data-explain title="{}">{}</button>', meaning, stat
        )
    return stat


@register.inclusion_tag("catalogue/_quest_map.html")
def quest_map(quest: Quest) -> dict[str, object]:
    return {"quest": quest, "drawing": draw_quest_map(quest)}


@register.filter("truncatechars", is_safe=True)
@stringfilter
def truncate_text(text: str, max_length: int) -> str:
    """As Django's `truncatechars`, but a number that does not fit is dropped whole."""
    if len(text) <= max_length:
        return text
    normalized = Truncator(text).chars(len(text))
    truncated = Truncator(text).chars(max_length, truncate=_ELLIPSIS)
    if truncated == normalized:
        return truncated
    prefix = truncated.removesuffix(_ELLIPSIS)
    if normalized[len(prefix)].isdecimal():
        prefix = re.sub(r"\d+$", "", prefix)
    return prefix + _ELLIPSIS


@register.filter
def wrap_numbers(text: str) -> SafeString:
    """Return `text` as HTML with each number in a `<span class="atomic">`.

    CSS `text-overflow: ellipsis` then hides a number entirely instead of cutting off its digits.
    """
    parts = (
        format_html('<span class="atomic">{}</span>', part) if part.isdecimal() else part
        for part in _NUMBER.split(text)
    )
    return format_html_join("", "{}", ((part,) for part in parts))
