"""Template tags that display a party."""

from typing import Any

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from builder.catalogue.heraldry import render_model_face
from builder.lists.answers import list_question_prompts
from builder.parties.models import SavedParty
from builder.parties.presenters.party import build_party_lines, get_cards_path
from builder.parties.selectors import WinLossRecord
from rules import Catalogue

MAX_FACE_COUNT = 8

register = template.Library()
register.simple_tag(build_party_lines)
register.simple_tag(list_question_prompts)
register.simple_tag(get_cards_path)


@register.inclusion_tag("parties/_record_link.html")
def record_link(
    saved_party: SavedParty, records: dict[SavedParty, WinLossRecord]
) -> dict[str, Any]:
    return {"saved_party": saved_party, "record": records.get(saved_party)}


@register.simple_tag
def profile_face(profile_id: str, catalogue: Catalogue, photos: dict[str, str]) -> SafeString:
    """Render the face of `profile_id`, which `catalogue` may lack."""
    profile = catalogue.profiles.get(profile_id)
    return render_model_face(profile, catalogue, photos.get(profile_id, ""))


@register.simple_tag
def party_faces(saved_party: SavedParty, photos: dict[str, str]) -> SafeString:
    """Render the faces of the party's first distinct profiles. `photos` has URLs by profile id."""
    catalogue = saved_party.catalogue
    profile_ids = list(dict.fromkeys(model.profile for model in saved_party.party.models))
    faces = (profile_face(id_, catalogue, photos) for id_ in profile_ids[:MAX_FACE_COUNT])
    return format_html_join("", "{}", ((face,) for face in faces))
