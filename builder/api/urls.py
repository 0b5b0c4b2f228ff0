from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from builder.api import views
from builder.api.base import SingleFormatNegotiation
from builder.guards.ratelimit import ADVICE, IMPORTS, PRINTS, apply_rate_limit

app_name = "api"
urlpatterns = [
    path("v1/validate", views.ValidateView.as_view(), name="validate"),
    path("v1/factions", views.FactionListView.as_view(), name="factions"),
    path("v1/profiles", views.ProfileListView.as_view(), name="profiles"),
    path("v1/upgrades", views.UpgradeListView.as_view(), name="upgrades"),
    path("v1/quests", views.QuestListView.as_view(), name="quests"),
    path("v1/schemes", views.SchemeListView.as_view(), name="schemes"),
    path("v1/advise", apply_rate_limit(ADVICE, views.AdviseView.as_view()), name="advise"),
    path("v1/cards", apply_rate_limit(PRINTS, views.CardsPdfView.as_view()), name="cards"),
    path("v1/sheet", apply_rate_limit(PRINTS, views.SheetPdfView.as_view()), name="sheet"),
    path("v1/read", apply_rate_limit(IMPORTS, views.ReadListView.as_view()), name="read"),
    path(
        "v1/schema",
        SpectacularJSONAPIView.as_view(content_negotiation_class=SingleFormatNegotiation),
        name="schema",
    ),
    path("docs", SpectacularSwaggerSplitView.as_view(url_name="api:schema"), name="docs"),
]
