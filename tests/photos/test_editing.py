import json
from base64 import b64decode
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from lxml import html

from builder.accounts.models import Owner
from builder.hosting.tasks import purge_expired_data
from builder.photos import services as photo_services
from builder.photos.models import Photo
from tests.support.accounts import PASSWORD
from tests.support.photos import get_photo_page_url, get_pixel_colour, upload_test_photo

pytestmark = pytest.mark.django_db
PAGE = get_photo_page_url("nightshade")
LEFT_CROP = {"across": 0, "down": 0, "zoom": 100}


def list_photo_colours(client):
    """Return the colour of each photo in My collection."""
    page = html.fromstring(client.get("/collection").text)
    return [
        get_pixel_colour(client.get(src).content)
        for src in page.xpath("//a[@class='photo-link']//img/@src")
    ]


def undo_photo_change(client, response):
    page = html.fromstring(client.get(response["Location"]).text)
    return client.post(PAGE, {"restore": page.xpath("//button[@name='restore']/@value")[0]})


def test_a_photo_is_cropped_at_the_centre_until_another_crop_is_saved(client):
    upload_test_photo(client, "nightshade", "red", "green", "blue")
    assert list_photo_colours(client) == ["green"]
    response = client.post(f"{PAGE}?next=/parties", {"crop": Photo.objects.get().key, **LEFT_CROP})
    assert response["Location"] == "/parties"
    assert list_photo_colours(client) == ["red"]


@pytest.mark.parametrize("next_url", ["//example.org", "https://example.org", "home"])
def test_crop_does_not_redirect_to_external_url(client, next_url):
    upload_test_photo(client, "nightshade", "red")
    response = client.post(
        f"{PAGE}?next={next_url}", {"crop": Photo.objects.get().key, **LEFT_CROP}
    )
    assert response["Location"] == "/collection"


def test_removing_and_replacing_can_be_undone(client):
    upload_test_photo(client, "nightshade", "red")
    removed = client.post(PAGE, {"remove": Photo.objects.get().key})
    assert list_photo_colours(client) == []
    undo_photo_change(client, removed)
    assert list_photo_colours(client) == ["red"]
    replaced = upload_test_photo(client, "nightshade", "blue")
    assert list_photo_colours(client) == ["blue"]
    undo_photo_change(client, replaced)
    assert list_photo_colours(client) == ["red"]


def test_a_stale_page_leaves_the_newer_photo_alone(client):
    upload_test_photo(client, "nightshade", "red")
    old = Photo.objects.get().key
    upload_test_photo(client, "nightshade", "red", "green", "blue")
    assert client.post(PAGE, {"crop": old, **LEFT_CROP}).status_code == 400
    client.post(PAGE, {"remove": old})
    assert list_photo_colours(client) == ["green"]


def test_rejected_request_keeps_existing_photo(client):
    upload_test_photo(client, "nightshade", "red")
    bad_crop = {"crop": Photo.objects.get().key, **LEFT_CROP, "zoom": 0}
    for fields in ({}, bad_crop, {"restore": "\0"}):
        assert client.post(PAGE, fields).status_code == 400
    assert "not a JPEG" in upload_test_photo(client, "nightshade", data=b"words").text
    assert upload_test_photo(client, "no-such-profile", "red").status_code == 404
    assert list_photo_colours(client) == ["red"]


def test_rejected_upload_creates_no_guest(client):
    upload_test_photo(client, "nightshade", data=b"words")
    assert not Owner.objects.exists()


def test_photo_quota_applies_per_owner_and_per_site(client, monkeypatch, settings):
    monkeypatch.setattr(photo_services, "MAX_OWNER_PHOTOS", 1)
    upload_test_photo(client, "nightshade", "red")
    assert "limit of 1 photos" in upload_test_photo(client, "flameshaper", "blue").text
    removed = client.post(PAGE, {"remove": Photo.objects.get().key})
    upload_test_photo(client, "flameshaper", "blue")
    assert undo_photo_change(client, removed).status_code == 400
    settings.MOST_PHOTOS = 2
    assert "no room" in upload_test_photo(Client(), "nightshade", "red").text
    upload_test_photo(client, "flameshaper", "green")
    assert list_photo_colours(client) == ["green"]


def test_removed_photo_is_restored_when_the_site_is_full(client, settings):
    settings.MOST_PHOTOS = 1
    upload_test_photo(client, "nightshade", "red")
    undo_photo_change(client, client.post(PAGE, {"remove": Photo.objects.get().key}))
    assert list_photo_colours(client) == ["red"]


def test_removed_photos_are_capped_and_purged_after_one_day(client):
    for _ in range(13):
        upload_test_photo(client, "nightshade", "red")
    purge_expired_data()
    assert Photo.objects.count() == 11
    Photo.objects.exclude(removed=None).update(removed=timezone.now() - timedelta(hours=25))
    purge_expired_data()
    assert Photo.objects.get().removed is None


def test_nobody_else_can_see_or_change_a_photo(client, admin_client):
    upload_test_photo(client, "nightshade", "red")
    key, guest = Photo.objects.get().key, Client()
    upload_test_photo(guest, "flameshaper", "blue")
    for other in (Client(), guest, admin_client):
        for image in ("whole", "thumbnail"):
            assert other.get(f"/photos/{key}/{image}.jpg").status_code == 404
        other.post(PAGE, {"remove": key})
        assert key not in other.get(f"{PAGE}?undo=1").text
    assert "private" in client.get(f"/photos/{key}/whole.jpg")["Cache-Control"]
    assert list_photo_colours(client) == ["red"]


def test_login_adopts_guest_photos_and_keeps_newer_duplicate(client, player):
    user_client = Client()
    user_client.force_login(player)
    upload_test_photo(client, "flameshaper", "red")
    upload_test_photo(user_client, "flameshaper", "green")
    upload_test_photo(user_client, "nightshade", "red")
    upload_test_photo(client, "nightshade", "blue")
    upload_test_photo(client, "slayer-dragoon", "white")
    client.post("/account/login", {"username": "Player1", "password": PASSWORD})
    assert sorted(list_photo_colours(user_client)) == ["blue", "green", "white"]


def test_photos_are_exported_and_deleted_with_account(client, player):
    client.force_login(player)
    upload_test_photo(client, "nightshade", "red", "green", "blue")
    upload_test_photo(Client(), "flameshaper", "white")
    [photo] = json.loads(client.get("/account/export").content)["photos"]
    assert photo["profile"] == "nightshade"
    assert get_pixel_colour(b64decode(photo["image"].partition(",")[2]), x_fraction=0.1) == "red"
    client.post("/account/delete", {"password": PASSWORD})
    assert Photo.objects.get().profile == "flameshaper"


def test_a_photo_from_another_edition_can_still_be_reached(client):
    upload_test_photo(client, "nightshade", "red")
    Photo.objects.update(profile="retired")
    assert list_photo_colours(client) == ["red"]
    client.post(get_photo_page_url("retired"), {"remove": Photo.objects.get().key})
    assert list_photo_colours(client) == []


def test_my_collection_makes_as_many_queries_for_three_photos_as_for_one(client):
    counts = set()
    for profile in ("nightshade", "flameshaper", "slayer-dragoon"):
        upload_test_photo(client, profile, "red")
        with CaptureQueriesContext(connection) as queries:
            client.get("/collection")
        counts.add(len(queries))
    assert len(counts) == 1


def test_crop_page_has_the_frame_of_the_profiles_card(client):
    upload_test_photo(client, "nightshade", "red")
    page = html.fromstring(client.get(PAGE, {"card": "poker"}).text)
    (picture,) = page.xpath("//*[@id='frame']/svg/svg")
    assert float(picture.get("width")) == pytest.approx(63.5 * 72 / 25.4)
    assert "Nightshade" in picture.xpath("text/text()")
