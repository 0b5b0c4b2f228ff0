"""The picture that previews an event's invitation link. It shows no list and no player."""

from html import unescape

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.utils.formats import date_format
from django.utils.translation import gettext
from django.views.decorators.http import require_safe

from builder.events.models import Event
from builder.events.views.base import mark_private
from builder.printing.share_picture import SharePicture, build_picture_response


@mark_private
@require_safe
def show_invitation_picture(request: HttpRequest, invitation: str) -> HttpResponse:
    event = get_object_or_404(Event, invitation=invitation)
    context = {"event": event, "catalogue": event.catalogue}
    picture = SharePicture(
        colour="gold",
        emblem="crossed-swords",
        title=event.name,
        subtitle=gettext("Eldfall Chronicles · %(date)s")
        % {"date": date_format(event.date, "D j M Y")},
        footer=unescape(render_to_string("events/_format.html", context)),
    )
    return build_picture_response(picture)
