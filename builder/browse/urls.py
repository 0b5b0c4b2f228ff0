from django.urls import path

from builder.browse.views import first_game as first_game_views
from builder.browse.views import printing as printing_views
from builder.browse.views import records as record_views
from builder.browse.views import reference as reference_views
from builder.browse.views import scenarios as scenario_views
from builder.guards.ratelimit import PRINTS, apply_rate_limit

app_name = "browse"
urlpatterns = [
    path("profiles", record_views.show_profiles, name="profiles"),
    path("profiles/<str:profile_id>", record_views.show_profile, name="profile"),
    path("upgrades", record_views.show_upgrades, name="upgrades"),
    path("lookup", reference_views.show_lookup, name="lookup"),
    path("reference", reference_views.show_reference, name="reference"),
    path(
        "reference.pdf",
        apply_rate_limit(PRINTS, reference_views.download_reference),
        name="reference_pdf",
    ),
    path("rules", reference_views.show_party_rules, name="rules"),
    path("data", reference_views.show_data_sources, name="data"),
    path("quests", scenario_views.show_quests, name="quests"),
    path("quests/<slug:quest_id>", scenario_views.show_quest, name="quest"),
    path(
        "quests/<slug:quest_id>.pdf",
        apply_rate_limit(PRINTS, scenario_views.download_quest),
        name="quest_pdf",
    ),
    path("schemes", scenario_views.show_schemes, name="schemes"),
    path("field-cards", scenario_views.show_field_cards, name="field_cards"),
    path(
        "field-cards.pdf",
        apply_rate_limit(PRINTS, scenario_views.download_field_cards),
        name="field_cards_pdf",
    ),
    path(
        "print", apply_rate_limit(PRINTS, printing_views.show_catalogue_print_preview), name="print"
    ),
    path(
        "print/cards.pdf",
        apply_rate_limit(PRINTS, printing_views.download_catalogue_cards),
        name="cards",
    ),
    path(
        "print/cards.zip",
        apply_rate_limit(PRINTS, printing_views.download_catalogue_cards),
        {"is_zip": True},
        name="cards_zip",
    ),
    path(
        "first-game/<slug:faction_id>/print",
        apply_rate_limit(PRINTS, first_game_views.show_first_game),
        name="first_game",
    ),
    path(
        "first-game/<slug:faction_id>.pdf",
        apply_rate_limit(PRINTS, first_game_views.download_first_game),
        name="first_game_pdf",
    ),
]
