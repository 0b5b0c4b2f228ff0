from django.urls import path

from builder.editions.views import editions as edition_views
from builder.editions.views import prices as price_views
from builder.editions.views import records as record_views
from builder.editions.views import review as review_views
from builder.guards.ratelimit import IMPORTS, apply_rate_limit

app_name = "editions"
urlpatterns = [
    path("editions", edition_views.list_editions, name="list"),
    path("editions/differences", edition_views.show_edition_diff, name="differences"),
    path("editions/upload", apply_rate_limit(IMPORTS, edition_views.upload_pack), name="upload"),
    path("editions/<slug:edition>/pack.json", edition_views.export_edition, name="export"),
    path("editions/<slug:edition>/current", edition_views.make_edition_current, name="current"),
    path("editions/<slug:edition>/retire", edition_views.retire_edition, name="retire"),
    path("editions/<slug:edition>/delete", edition_views.delete_edition, name="delete"),
    path("editions/<slug:edition>/copy", edition_views.copy_edition, name="copy"),
    path(
        "editions/<slug:edition>/prices",
        apply_rate_limit(IMPORTS, price_views.edit_prices),
        name="prices",
    ),
    path("editions/<slug:edition>/prices.csv", price_views.download_prices, name="prices_csv"),
    path("editions/<slug:edition>/edit", record_views.show_draft, name="draft"),
    path(
        "editions/<slug:edition>/edit/<slug:kind>/<slug:slug>",
        record_views.edit_record,
        name="record",
    ),
    path("editions/<slug:edition>/new/<slug:kind>", record_views.edit_record, name="new_record"),
    path("editions/<slug:edition>/review", review_views.show_draft_review, name="review"),
]
