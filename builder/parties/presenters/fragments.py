"""Cached parts of the editor's HTML.

A change leaves most rows as they were. The server then does not render them again, and the page's
script, which finds them by their markers (static/parties/fragments.js), does not parse them again.
"""

from collections.abc import Hashable
from functools import lru_cache

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

_START_MARKER, _END_MARKER = "<!--(-->", "<!--)-->"
# Stands for a form's CSRF token and revision, which only a page without its script posts.
_HIDDEN_FIELDS_MARKER = "<!--hidden-fields-->"


def mark_fragment(html: str) -> SafeString:
    """Mark `html`, one element whose first attribute is its id. It must contain no fragment."""
    return mark_safe(f"{_START_MARKER}{html.strip()}{_END_MARKER}\n")


def render_fragment(template_name: str, **context: object) -> SafeString:
    return mark_fragment(render_to_string(template_name, context))


@lru_cache(maxsize=2048)
def render_cached_fragment(template_name: str, **context: Hashable) -> SafeString:
    return render_fragment(template_name, **context)


def split_after_fragments(html: str) -> list[str]:
    """Split `html` at the line break after each fragment."""
    *parts, tail = html.split(f"{_END_MARKER}\n")
    return [*(part + _END_MARKER for part in parts), tail]


def resolve_markers(html: str, hidden_fields_html: str) -> SafeString:
    """Return the editor's `html` for a full page, with `hidden_fields_html` in each form."""
    unmarked_html = html.replace(_START_MARKER, "").replace(_END_MARKER, "")
    return mark_safe(unmarked_html.replace(_HIDDEN_FIELDS_MARKER, hidden_fields_html))
