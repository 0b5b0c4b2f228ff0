from django.contrib import admin
from django.urls import include, path

from builder.api import views as api_views
from builder.guards.ratelimit import LOG_INS, apply_rate_limit
from builder.hosting.views import check_health
from builder.site import views as site_views
from builder.site import web_fonts

admin.autodiscover()

urlpatterns = [
    path("api/", include("builder.api.urls")),  # first, as routes are tried in order
    path("", site_views.show_home, name="home"),
    path("factions/<str:faction_id>", site_views.show_faction, name="faction"),
    path("new-here", site_views.show_new_here, name="new_here"),
    path("how-to-play", site_views.show_how_to_play, name="how_to_play"),
    path("fonts/fonts.css", web_fonts.serve_stylesheet, name="font_stylesheet"),
    path("fonts/<slug:face_name>-extended.woff2", web_fonts.serve_extended_font, name="font"),
    path("healthz", check_health, name="health"),
    path("schemas/pack-1.json", api_views.serve_pack_schema, name="pack_schema"),
    path("schemas/party-1.json", api_views.serve_party_schema, name="party_schema"),
    path("", include("builder.browse.urls")),
    path("", include("builder.check.urls")),
    path("", include("builder.editions.urls")),
    path("", include("builder.events.urls")),
    path("", include("builder.my_account.urls")),
    path("", include("builder.odds.urls")),
    path("", include("builder.parties.urls")),
    path("", include("builder.photos.urls")),
    path("", include("builder.play.urls")),
    path("", include("builder.events.rounds.urls")),
    path("admin/login/", apply_rate_limit(LOG_INS, admin.site.login)),
    path("admin/", admin.site.urls),
]

handler400 = "builder.guards.errors.handle_bad_request"
handler403 = "builder.guards.errors.handle_forbidden"
handler404 = "builder.guards.errors.handle_not_found"
handler500 = "builder.guards.errors.handle_server_error"
