import json
import random
import re
from base64 import b64decode
from io import BytesIO

import pikepdf
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from builder.lists.formats.code import write_code
from builder.parties.models import SavedParty
from builder.parties.services import parties as party_services
from builder.photos.models import Photo
from tests.support.parties import THENION, make_leader, make_party
from tests.support.photos import get_photo_page_url, get_pixel_colour, upload_test_photo
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db
PARTY = make_party(THENION, make_leader("nightshade"), "slayer-dragoon", "hired-blade")


@pytest.fixture
def saved_party(client):
    """A party whose Nightshade has a red photo. The blue photo is of a profile outside it."""
    saved_party = save_party_for(client, PARTY)
    upload_test_photo(client, "nightshade", "red")
    upload_test_photo(client, "thenrin-swashbuckler", "blue")
    return saved_party


def get_inline_photo_colours(response):
    assert response.status_code == 200
    encoded_jpegs = re.findall(r"data:image/jpeg;base64,([\w+/=]+)", response.text)
    return {get_pixel_colour(b64decode(jpeg)) for jpeg in encoded_jpegs}


def get_pdf_photo_colours(response):
    assert response.status_code == 200
    with pikepdf.open(BytesIO(response.content)) as pdf:
        streams = [stream for stream in pdf.objects if isinstance(stream, pikepdf.Stream)]
        jpegs = [stream for stream in streams if stream.get("/Subtype") == "/Image"]
        return {get_pixel_colour(jpeg.read_raw_bytes()) for jpeg in jpegs}


def test_a_share_link_shows_that_partys_photos_until_it_is_revoked(saved_party):
    party_services.create_share_link(saved_party)
    link, visitor = f"/s/{SavedParty.objects.get().share_token}", Client()
    for path, get_colours in (
        (link, get_inline_photo_colours),
        (f"{link}/cards.pdf", get_pdf_photo_colours),
    ):
        response = visitor.get(path)
        assert get_colours(response) == {"red"}
        assert "no-store" in response["Cache-Control"]
    copy = visitor.post(f"{link}/copy", follow=True)
    assert 'src="/photos/' not in copy.text
    assert not get_inline_photo_colours(copy)
    party_services.revoke_share_link(saved_party)
    assert visitor.get(link).status_code == visitor.get(f"{link}/cards.pdf").status_code == 404


def test_the_same_party_printed_by_others_gets_no_photo_from_the_cache(
    client, saved_party, empty_cache
):
    cards, other = f"{saved_party.get_absolute_url()}/cards.pdf", Client()
    assert get_pdf_photo_colours(client.get(cards)) == {"red"}
    assert not get_pdf_photo_colours(
        other.get(f"{save_party_for(other, PARTY).get_absolute_url()}/cards.pdf")
    )
    assert not get_pdf_photo_colours(client.get(f"/l/{write_code(PARTY)}/cards.pdf"))
    assert not get_inline_photo_colours(client.get(f"/l/{write_code(PARTY)}"))
    upload_test_photo(client, "nightshade", "green")
    assert get_pdf_photo_colours(client.get(cards)) == {"green"}


def test_a_summons_photo_shows_only_with_a_party_that_can_summon_it(client, saved_party, catalogue):
    for profile in catalogue.profiles.values():
        if profile.kind == "summon":
            upload_test_photo(client, profile.id, "green")
    assert get_pdf_photo_colours(client.get(f"{saved_party.get_absolute_url()}/cards.pdf")) == {
        "red"
    }


def test_editor_shows_model_photo_and_links_to_photo_page(client, saved_party):
    page = client.get(saved_party.get_absolute_url()).text
    sources = set(re.findall(r'src="(/photos/[^"]+)"', page))
    # The blue photo is on its profile's row under Recruit.
    assert {get_pixel_colour(client.get(source).content) for source in sources} == {"red", "blue"}
    assert get_photo_page_url("nightshade") in page


def test_game_page_embeds_photos(client, saved_party):
    assert get_inline_photo_colours(
        client.get(f"{saved_party.get_absolute_url()}/play?start=1&revision=1")
    ) == {"red"}


@pytest.mark.parametrize("path", ["", "/play?start=1&revision=1"])
def test_more_photos_take_no_more_queries(client, saved_party, path):
    counts = set()
    for profile in ("nightshade", "slayer-dragoon", "hired-blade"):
        upload_test_photo(client, profile, "red")
        with CaptureQueriesContext(connection) as queries:
            client.get(saved_party.get_absolute_url() + path)
        counts.add(len(queries))
    assert len(counts) == 1


def test_an_export_that_is_large_with_photos_still_restores_its_parties(client, player):
    client.force_login(player)
    save_party_for(client, PARTY)
    upload_test_photo(client, "nightshade", "red")
    Photo.objects.update(whole=random.Random(1).randbytes(3 * 2**20))
    export = client.get("/account/export").content
    assert len(json.loads(export)["photos"][0]["image"]) > 4 * 2**20
    Client().post("/check", {"file": SimpleUploadedFile("eldfall-account.json", export)})
    assert SavedParty.objects.count() == 2
