from django.urls import path

from builder.guards.ratelimit import ODDS, apply_rate_limit
from builder.odds import views

app_name = "odds"
urlpatterns = [
    path("odds", apply_rate_limit(ODDS, views.show_odds), name="page"),
    path("parties/<slug:key>/odds", apply_rate_limit(ODDS, views.show_party_odds), name="party"),
]
