from django.urls import path

from builder.guards.ratelimit import PHOTOS, apply_rate_limit
from builder.photos import views

app_name = "photos"
urlpatterns = [
    path(
        "collection/<slug:profile_id>/photo",
        apply_rate_limit(PHOTOS, views.edit_photo),
        name="edit",
    ),
    path("photos/keys", views.list_photo_keys, name="keys"),
    *(
        path(
            f"photos/<slug:key>/{name}.jpg",
            views.serve_photo_image,
            {"column": column},
            name=name,
        )
        for name, column in (("whole", "whole"), ("thumbnail", "square"))
    ),
]
