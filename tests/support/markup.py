"""Normalize a page's HTML, so that assertions do not depend on the template's formatting."""

import re


def flatten_html(response):
    """Return the HTML of `response` on one line, with no space just inside an element."""
    text = " ".join(response.text.split())
    return re.sub(r"(<\w[^<>]*>) | (</)", r"\1\2", text)
