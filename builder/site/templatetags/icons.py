"""Line icons on a 24 by 24 grid, drawn inline so that they follow the text's colour."""

from functools import cache

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

register = template.Library()

ICONS = {
    "add": "M12 5v14M5 12h14",
    "minus": "M5 12h14",
    "close": "M6 6l12 12M18 6L6 18",
    "check": "M4.5 12.5l5 5L20 6.5",
    "warning": "M12 3.5L22 20H2ZM12 10v4.5M12 17.2v.1",
    "error": "M8 3h8l5 5v8l-5 5H8l-5-5V8ZM12 7.5V13M12 16.2v.1",
    "info": "M12 3a9 9 0 1 0 .01 0ZM12 11v6M12 7.5v.1",
    "question": "M12 3a9 9 0 1 0 .01 0ZM9.3 9.6a2.7 2.7 0 1 1 4 2.4c-.8.4-1.3 1-1.3 1.8M12 16.8v.1",
    "up": "M6 14.5l6-6 6 6",
    "down": "M6 9.5l6 6 6-6",
    "back": "M14.5 6l-6 6 6 6",
    "next": "M9.5 6l6 6-6 6",
    "undo": "M8 5L3.5 9.5 8 14M4 9.5h10.5a5 5 0 0 1 0 10H10",
    "redo": "M16 5l4.5 4.5L16 14M20 9.5H9.5a5 5 0 0 0 0 10H14",
    "copy": "M9 9h11v11H9ZM5 15H4V4h11v1",
    "bin": "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
    "crown": "M4 18L3 7l5.5 4.5L12 5l3.5 6.5L21 7l-1 11Z",
    "print": "M7 9V3h10v6M7 17H3V9h18v8h-4M7 14h10v7H7Z",
    "share": "M12 15V3M8 7l4-4 4 4M7 11H4v10h16V11h-3",
    "download": "M12 3v12M7.5 10.5L12 15l4.5-4.5M4 20h16",
    "upload": "M12 16V4M7.5 8.5L12 4l4.5 4.5M4 20h16",
    "search": "M10.5 4a6.5 6.5 0 1 0 .01 0ZM15.5 15.5L21 21",
    "edit": "M4 20l1-4.5L16.5 4 20 7.5 8.5 19Z",
    "camera": "M3 7.5h4.5L9 5h6l1.5 2.5H21V19H3ZM12 9.7a3.3 3.3 0 1 0 .01 0Z",
    "card": "M6 3h12v18H6ZM9 8h6M9 12h6M9 16h3",
    "columns": "M4 5h6v14H4ZM14 5h6v14h-6Z",
    "list": "M9 6h11M9 12h11M9 18h11M4.5 6v.1M4.5 12v.1M4.5 18v.1",
    "dice": "M12 2.5l8.5 5v9l-8.5 5-8.5-5v-9ZM12 7.5l4.5 8h-9Z",
    "play": "M7 4l13 8-13 8Z",
    "flag": "M5 21V4h14l-3 4.5 3 4.5H5",
    "pin": "M8 3h8M9.5 3v6L6 14h12l-3.5-5V3M12 14v7",
    "lock": "M5 11h14v10H5ZM8 11V7a4 4 0 0 1 8 0v4",
    "menu": "M4 7h16M4 12h16M4 17h16",
    "more": "M5 11.4a.6.6 0 1 0 .01 0ZM12 11.4a.6.6 0 1 0 .01 0ZM19 11.4a.6.6 0 1 0 .01 0Z",
    "spark": "M12 3l2.2 6.8L21 12l-6.8 2.2L12 21l-2.2-6.8L3 12l6.8-2.2Z",
}


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    return format_html(
        '<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="{}"/></svg>', ICONS[name]
    )
