"""The web fonts, and the stylesheet that declares them."""

import base64
from functools import cache

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from builder.fonts import FONT_FACES, WEB_FACE_NAMES, get_web_font_path

MAX_AGE_SECONDS = 30 * 24 * 60 * 60
# The "extended" subset, without the Polish letters that "latin" also has.
_EXTENDED_RANGE = "U+100-103, U+108-117, U+11A-140, U+145-159, U+15C-178, U+17D-21B, U+400-491"


@require_safe
@cache_control(public=True, max_age=MAX_AGE_SECONDS)
def serve_stylesheet(request: HttpRequest) -> HttpResponse:
    return HttpResponse(build_stylesheet(), content_type="text/css")


@require_safe
@cache_control(public=True, max_age=MAX_AGE_SECONDS)
def serve_extended_font(request: HttpRequest, face_name: str) -> HttpResponse:
    if face_name not in WEB_FACE_NAMES:
        raise Http404
    content = get_web_font_path(face_name, "extended").read_bytes()
    return HttpResponse(content, content_type="font/woff2")


@cache
def build_stylesheet() -> str:
    """Return the `@font-face` rules of `WEB_FACE_NAMES`.

    The Latin subsets are embedded, so that the first paint has them and no text moves later.
    """
    rules = []
    for name in WEB_FACE_NAMES:
        face = FONT_FACES[name]
        descriptors = f'font-family: "{face.family}"; font-weight: {face.weight}'
        data = base64.b64encode(get_web_font_path(name, "latin").read_bytes()).decode()
        rules += [
            f"@font-face {{ {descriptors}; src: url(data:font/woff2;base64,{data}) }}",
            f"@font-face {{ {descriptors}; src: url({reverse('font', args=[name])});"
            f" font-display: swap; unicode-range: {_EXTENDED_RANGE} }}",
        ]
    return "\n".join(rules)
