"""Offline support: the cached pages, their service worker and the web app manifest.

The pages are rendered without the request, so they are the same for every user and contain nothing
private.
"""

import hashlib
import json
import re

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

GAME_TEMPLATE, NO_CONNECTION_TEMPLATE = "play/game.html", "play/no_connection.html"

MANIFEST_ICONS = (
    ("icon-192", 192, "any"),
    ("icon-512", 512, "any"),
    ("icon-maskable", 512, "maskable"),
)


@require_safe
@cache_control(no_cache=True)
def show_game(request: HttpRequest) -> HttpResponse:
    # The header tells the service worker whether its cached files match this page.
    return HttpResponse(
        render_to_string(GAME_TEMPLATE), headers={"Table-Release": _compute_precache()[0]}
    )


@require_safe
@cache_control(no_cache=True)
def show_no_connection(request: HttpRequest) -> HttpResponse:
    return HttpResponse(render_to_string(NO_CONNECTION_TEMPLATE))


@require_safe
@cache_control(no_cache=True)
def serve_service_worker(request: HttpRequest) -> HttpResponse:
    """Return the JavaScript of the service worker that keeps the game page available offline.

    It embeds a digest of the cached files, so a change to any of them makes browsers refetch.
    """
    release, files = _compute_precache()
    worker_config = {
        "release": release,
        "game": reverse("play:game"),
        "noConnection": reverse("play:no_connection"),
        "logOut": reverse("my_account:logout"),
        "files": files,
    }
    script = render_to_string("play/worker.js", {"site": json.dumps(worker_config)})
    return HttpResponse(script, content_type="text/javascript; charset=utf-8")


def _compute_precache() -> tuple[str, list[str]]:
    """Return a digest of the service worker's cached pages and files, and the static file URLs.

    The pages are the game page and the no-connection page. The URLs are those that they link.
    """
    html = render_to_string(GAME_TEMPLATE) + render_to_string(NO_CONNECTION_TEMPLATE)
    prefix = str(settings.STATIC_URL)
    static_urls = sorted(set(re.findall(rf'(?:href|src)="({re.escape(prefix)}[^"]+)"', html)))
    # An imported module has no version in its URL.
    versioned_urls = (static(url.removeprefix(prefix)) for url in static_urls if "?" not in url)
    digest = hashlib.sha256("".join([html, *versioned_urls]).encode())
    return digest.hexdigest()[:16], [reverse("font_stylesheet"), *static_urls]


@require_safe
def serve_manifest(request: HttpRequest) -> JsonResponse:
    """Return the web app manifest, which lets a browser install the site."""
    home_url = reverse("home")
    icons = [
        {
            "src": static(f"play/{name}.png"),
            "sizes": f"{size}x{size}",
            "type": "image/png",
            "purpose": purpose,
        }
        for name, size, purpose in MANIFEST_ICONS
    ]
    manifest = {
        "id": home_url,
        "name": "Eldfall",
        "description": "Build, check and play Eldfall Chronicles parties. Unofficial.",
        "scope": home_url,
        # Opens the game in progress if there is one, and the home page otherwise.
        "start_url": f"{reverse('play:game')}?launch",
        "display": "standalone",
        "background_color": "#17161b",
        "theme_color": "#17161b",
        "icons": icons,
    }
    return JsonResponse(manifest, content_type="application/manifest+json")
