"""An account's export restores its photos and its collection."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from builder.accounts.models import Owner
from builder.photos.models import Crop, Photo
from builder.printing.cards.content import make_jpeg_data_uri
from tests.support.photos import (
    encode_test_image,
    get_photo_page_url,
    get_pixel_colour,
    make_striped_image,
    upload_test_photo,
)
from tests.support.tournament import make_logged_in_client

pytestmark = pytest.mark.django_db


@pytest.fixture
def export():
    """Flameshaper is red and cropped, Anari is green, and Nightshade's photo is removed."""
    client = make_logged_in_client("ana")
    for profile, colour in (("flameshaper", "red"), ("anari", "green"), ("nightshade", "blue")):
        upload_test_photo(client, profile, colour)
    keys = dict(Photo.objects.values_list("profile", "key"))
    crop = {"crop": keys["flameshaper"], "across": 0, "down": 1000, "zoom": 200}
    client.post(get_photo_page_url("flameshaper"), crop)
    client.post(get_photo_page_url("nightshade"), {"remove": keys["nightshade"]})
    Owner.objects.update(collection={"flameshaper": 3})
    document = client.get("/account/export").json()
    Owner.objects.all().delete()
    return document


def import_export(client, document):
    file = SimpleUploadedFile("eldfall-account.json", json.dumps(document).encode())
    return client.post("/check", {"file": file}, follow=True)


def get_colours():
    return {photo.profile: get_pixel_colour(photo.whole) for photo in Photo.objects.all()}


def test_importing_twice_restores_each_current_photo_once(client, export):
    for _ in range(2):
        import_export(client, export)
    assert (Photo.objects.count(), get_colours()) == (2, {"flameshaper": "red", "anari": "green"})
    assert Photo.objects.get(profile="flameshaper").crop == Crop(0, 1000, 200)
    assert Owner.objects.get().collection == {"flameshaper": 3}


def test_import_does_not_replace_existing_photo(client, export):
    upload_test_photo(client, "anari", "white")
    import_export(client, export)
    assert get_colours() == {"flameshaper": "red", "anari": "white"}


@pytest.mark.parametrize("is_oversized", [False, True], ids=["damaged", "oversized"])
def test_a_bad_photo_is_named_and_the_rest_is_restored(export, is_oversized):
    oversized = make_jpeg_data_uri(encode_test_image(make_striped_image("red", side=1100)))
    export["photos"][0]["image"] = oversized if is_oversized else "data:image/jpeg;base64,AAA"
    assert "Flameshaper” could not be restored" in import_export(Client(), export).text
    assert get_colours() == {"anari": "green"}


def test_a_browser_does_not_store_a_photo(client):
    upload_test_photo(client, "anari", "red")
    response = client.get(f"/photos/{Photo.objects.get().key}/thumbnail.jpg")
    assert "no-store" in response["Cache-Control"]
