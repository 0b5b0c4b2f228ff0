"""URL patterns for rounds."""

from django.urls import include, path

from builder.events.rounds.views import player as player_views
from builder.events.rounds.views import staff as staff_views
from builder.guards.ratelimit import PRINTS, apply_rate_limit

player_patterns = [
    path("stamp", player_views.get_state_digest, name="player_stamp"),
    path("deploy", player_views.deploy_party, name="player_deploy"),
    path("take-back", player_views.withdraw_party, name="player_take_back"),
    path("report", player_views.submit_score_report, name="player_report"),
    path("confirm", player_views.submit_score_confirmation, name="player_confirm"),
    path("drop", player_views.drop_out, name="player_drop"),
]

_round_patterns = [
    path("pair", staff_views.create_round_draft, name="pair"),
    path("adjust", staff_views.adjust_round, name="adjust"),
    path("set", staff_views.save_round, name="set"),
    path("reveal", staff_views.reveal_lists_and_publish_round, name="reveal"),
    path("clock", staff_views.update_clock, name="clock"),
    path(
        "pairings.pdf",
        apply_rate_limit(PRINTS, staff_views.download_pairings_pdf),
        name="pairings_pdf",
    ),
    path(
        "slips.pdf",
        apply_rate_limit(PRINTS, staff_views.download_result_slips_pdf),
        name="slips_pdf",
    ),
]
_event_patterns = [
    path("rounds", staff_views.show_round, name="latest"),
    path("rounds/<int:number>", staff_views.show_round, name="round"),
    path("scoring", staff_views.edit_scoring, name="scoring"),
    path("games/<int:game>", staff_views.edit_game_result, name="game"),
    path("room", staff_views.show_public_display, name="public_display"),
    path(
        "standings.pdf",
        apply_rate_limit(PRINTS, staff_views.download_standings_pdf),
        name="standings_pdf",
    ),
]

app_name = "rounds"
urlpatterns = [
    path("events/<slug:key>/", include(_event_patterns)),
    path("events/<slug:key>/rounds/<int:number>/", include(_round_patterns)),
    path("receipt/<slug:receipt>/", include(player_patterns)),
]
