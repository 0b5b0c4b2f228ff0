import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from jsonschema import Draft202012Validator

from builder.catalogue.fixtures import list_example_packs
from builder.catalogue.models import Edition
from builder.lists.formats.document import write_document
from tests.support.packs import load_test_pack, make_pack
from tests.support.parties import HELIAN, make_leader, make_party

pytestmark = pytest.mark.django_db
CLUB = make_pack(profiles=[{"id": "flameshaper", "cost": 16}], remove={"profiles": ["hired-blade"]})


def test_an_upload_is_previewed_and_then_added(staff_client):
    preview = staff_client.post("/editions/upload", {"file": SimpleUploadedFile("club.json", CLUB)})
    assert "<ins>16</ins>" in preview.text
    assert not Edition.objects.filter(pk="club").exists()
    staff_client.post("/editions/upload", {"previewed": preview.context["encoded_pack"]})
    listing = staff_client.get("/editions").text
    assert 'href="/?edition=club"' in listing and 'href="/profiles?edition=club"' in listing


def test_invalid_upload_shows_errors_and_keeps_the_text(staff_client):
    response = staff_client.post(
        "/editions/upload", {"text": make_pack(slots="<b>", leader=1).decode()}
    )
    assert [error.location for error in response.context["errors"]] == ["slots", "leader"]
    assert "Rules of club" in response.text and "<b>" not in response.text
    assert "damaged" in staff_client.post("/editions/upload", {"previewed": "é"}).text


def test_diff_page_works_in_both_directions(client):
    load_test_pack(CLUB)
    forward_html = client.get("/editions/differences?from=2026-08&to=club").text
    reverse_html = client.get("/editions/differences?from=club&to=2026-08").text
    assert "<del>15</del> → <ins>16</ins>" in forward_html and "Removed" in forward_html
    assert "<del>16</del> → <ins>15</ins>" in reverse_html and "Added" in reverse_html
    assert client.get("/editions/differences?to=%00").status_code == 404


def test_pack_schema_accepts_valid_packs_and_rejects_an_invalid_one(client):
    schema = Draft202012Validator(json.loads(client.get("/schemas/pack-1.json").content))
    official = client.get("/editions/2026-08/pack.json").content
    for data in (CLUB, official, *(path.read_bytes() for path in list_example_packs().values())):
        schema.validate(json.loads(data))
    assert not schema.is_valid(json.loads(make_pack(profiles=[{"id": "a", "cost": "1"}])))


def test_party_schema_accepts_a_party_and_rejects_a_misspelt_key(client):
    schema = Draft202012Validator(json.loads(client.get("/schemas/party-1.json").content))
    schema.validate(write_document(make_party(HELIAN, make_leader("flameshaper"))))
    assert not schema.is_valid({"models": [{"profile": "a", "leadr": True}]})
