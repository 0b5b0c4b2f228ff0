"""Template filters for the confirming screen."""

import re

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

register = template.Library()

_STRUCK_TEXT = re.compile(r"~~([^~]++)~~")


@register.filter
def format_struck_text(text: object) -> SafeString:
    """Return `text` escaped, with each "~~part~~" as an `<s>` element."""
    parts = enumerate(_STRUCK_TEXT.split(str(text)))
    return format_html_join(
        "",
        "{}",
        ((format_html("<s>{}</s>", part) if index % 2 else part,) for index, part in parts),
    )
