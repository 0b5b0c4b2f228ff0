from django.urls import path

from builder.guards.ratelimit import IMPORTS, apply_rate_limit
from builder.play import offline, views

app_name = "play"
urlpatterns = [
    path("parties/<slug:key>/play", views.show_deployment, name="deploy"),
    path("table", offline.show_game, name="game"),
    path("table/opponent", apply_rate_limit(IMPORTS, views.parse_opponent_list), name="opponent"),
    path("table/start", views.show_deployment_from_code, name="start"),
    path("table/no-connection", offline.show_no_connection, name="no_connection"),
    path("manifest.webmanifest", offline.serve_manifest, name="manifest"),
    # At the root, because a service worker's scope is limited to its own directory.
    path("service-worker.js", offline.serve_service_worker, name="worker"),
]
