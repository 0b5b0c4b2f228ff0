from collections import Counter

import segno
from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from builder.events.services.attendance import get_waitlist_position, is_tracking_attendance
from builder.lists.diff import format_model_line
from rules import Catalogue, Party

register = template.Library()
register.filter(is_tracking_attendance)
register.filter(get_waitlist_position)
QUIET_ZONE = 4


@register.simple_tag
def render_qr_code(link: str, label: str) -> SafeString:
    """Render `link` as an SVG QR code, dark on white in both themes, as cameras expect."""
    matrix = segno.make_qr(link, error="m").matrix
    path_data = "".join(
        f"M{x + QUIET_ZONE} {y + QUIET_ZONE}h1v1h-1z"
        for y, row in enumerate(matrix)
        for x, is_dark in enumerate(row)
        if is_dark
    )
    return format_html(
        '<svg class="qr" xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {0}" role="img" '
        'aria-label="{1}" shape-rendering="crispEdges"><rect width="{0}" height="{0}" fill="#fff"/>'
        '<path fill="#000" d="{2}"/></svg>',
        len(matrix) + 2 * QUIET_ZONE,
        label,
        path_data,
    )


@register.simple_tag
def summarize_list(party: Party, catalogue: Catalogue) -> list[str]:
    """Return a line for each distinct model of `party`, then one for its pool if it has one.

    A model's line has its mount and upgrades. Identical models or pool upgrades are prefixed with a
    count, as in "2 × ".
    """
    models = Counter(format_model_line(model, catalogue) for model in party.models)
    pool = Counter(catalogue.get_upgrade_name(purchase.upgrade) for purchase in party.pool)
    heading = "Upgrades" if party.kind == "roster" else "Pool"
    return _format_counts(models) + (
        [f"{heading}: {', '.join(_format_counts(pool))}"] if pool else []
    )


def _format_counts(counts: Counter[str]) -> list[str]:
    return [f"{count} × {name}" if count > 1 else name for name, count in counts.items()]
