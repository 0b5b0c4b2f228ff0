"""`{% profile_summary profile catalogue %}`: the text of a profile's row in a list."""

from functools import lru_cache

from django import template
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language

from builder.catalogue.summaries import ROLE_LABELS, summarize_profile
from rules import Catalogue
from rules.records import Profile

register = template.Library()


@register.simple_tag
def profile_summary(profile: Profile, catalogue: Catalogue) -> SafeString:
    return _render_summary(profile, catalogue, get_language())


@lru_cache(maxsize=1024)
def _render_summary(profile: Profile, catalogue: Catalogue, language: str) -> SafeString:
    """`language` is only part of the cache key."""
    summary = summarize_profile(profile.id, catalogue)
    role = ROLE_LABELS[summary.role] if summary.role else ""
    context = {"profile": profile, "summary": summary, "role": role}
    return mark_safe(render_to_string("catalogue/_profile_summary.html", context).strip())
