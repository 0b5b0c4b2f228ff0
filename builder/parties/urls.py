from django.urls import path

from builder.guards.ratelimit import ADVICE, PRINTS, apply_rate_limit
from builder.parties.views import advice as advice_views
from builder.parties.views import collection as collection_views
from builder.parties.views import comparison as comparison_views
from builder.parties.views import editor as editor_views
from builder.parties.views import exports as export_views
from builder.parties.views import games as game_views
from builder.parties.views import parties as party_views
from builder.parties.views import recruiting as recruiting_views
from builder.parties.views import rosters as roster_views
from builder.parties.views import sharing as sharing_views
from builder.parties.views import versions as version_views

app_name = "parties"
urlpatterns = [
    path("collection", collection_views.edit_collection, name="collection"),
    path("parties", party_views.show_my_parties, name="list"),
    path("parties/new", party_views.start_party, name="start"),
    path(
        "profiles/<str:profile_id>/add",
        recruiting_views.choose_party_for_profile,
        name="add_profile",
    ),
    path("recruits", editor_views.search_recruits, name="search"),
    path("parties/<slug:key>", editor_views.show_editor, name="editor"),
    path("parties/<slug:key>/change", editor_views.change_party, name="change"),
    path(
        "parties/<slug:key>/advice",
        apply_rate_limit(ADVICE, advice_views.show_advice),
        name="advice",
    ),
    path("parties/<slug:key>/compare", party_views.compare_models, name="compare"),
    path("parties/<slug:key>/compare-lists", comparison_views.compare_lists, name="compare_lists"),
    path("parties/<slug:key>/merge/<slug:other>", comparison_views.merge_lists, name="merge"),
    path("parties/<slug:key>/versions", version_views.edit_versions, name="versions"),
    path(
        "parties/<slug:key>/versions/<slug:version>/restore",
        version_views.restore_version,
        name="restore_version",
    ),
    path(
        "parties/<slug:key>/versions/<slug:version>/delete",
        version_views.delete_version,
        name="delete_version",
    ),
    path("parties/<slug:key>/rename", party_views.rename_party, name="rename"),
    path("parties/<slug:key>/copy", party_views.copy_party, name="copy"),
    path("parties/<slug:key>/delete", party_views.delete_saved_party, name="delete"),
    path("parties/<slug:key>/restore", party_views.restore_deleted_party, name="restore"),
    path("parties/<slug:key>/parties", roster_views.show_roster_parties, name="roster"),
    path("parties/<slug:key>/pick", roster_views.pick_roster_party, name="pick"),
    path("parties/<slug:key>/free-copy", roster_views.copy_without_roster, name="free_copy"),
    path("parties/<slug:key>/swap", roster_views.swap_into_roster, name="swap"),
    path("parties/<slug:key>/record", game_views.show_game_record, name="record"),
    path("parties/<slug:key>/games", game_views.receive_game_results, name="games"),
    path("parties/<slug:key>/games/<slug:game>", game_views.remove_game, name="remove_game"),
    path("parties/<slug:key>/share", sharing_views.edit_share_link, name="share"),
    path("parties/<slug:key>/move", party_views.change_party_edition, name="change_edition"),
    path("parties/<slug:key>/export", export_views.show_export_page, name="export"),
    path("parties/<slug:key>/export/<slug:format>", export_views.download_party, name="download"),
    path(
        "parties/<slug:key>/print",
        apply_rate_limit(PRINTS, export_views.show_party_print_options),
        name="print",
    ),
    path(
        "parties/<slug:key>/cards.pdf",
        apply_rate_limit(PRINTS, export_views.download_party_pdf),
        {"what": "cards"},
        name="cards",
    ),
    path(
        "parties/<slug:key>/cards.zip",
        apply_rate_limit(PRINTS, export_views.download_party_pdf),
        {"what": "zip"},
        name="cards_zip",
    ),
    path(
        "parties/<slug:key>/sheet.pdf",
        apply_rate_limit(PRINTS, export_views.download_party_pdf),
        {"what": "sheet"},
        name="sheet",
    ),
    path(
        "parties/<slug:key>/play-sheet.pdf",
        apply_rate_limit(PRINTS, export_views.download_party_pdf),
        {"what": "play"},
        name="play",
    ),
    path(
        "parties/<slug:key>/parties.pdf",
        apply_rate_limit(PRINTS, export_views.download_party_pdf),
        {"what": "parties"},
        name="parties",
    ),
]
