import gzip
import hashlib
import re
from pathlib import Path
from urllib.parse import urljoin

import pytest
from django.contrib.staticfiles import finders
from django.templatetags.static import static

from tests.support.parties import THENION, make_leader, make_party
from tests.support.saved_parties import save_party_for

GZIP = {"Accept-Encoding": "gzip"}
pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _scan_static_files_as_in_production(settings):
    del settings.WHITENOISE_AUTOREFRESH


def test_static_file_is_gzipped_and_immutable_only_with_matching_hash(client):
    content = Path(finders.find("site/parts.css")).read_bytes()
    url = static("site/parts.css")
    assert url == f"/static/site/parts.css?v={hashlib.sha256(content).hexdigest()[:10]}"
    response = client.get(url, headers=GZIP)
    assert gzip.decompress(response.getvalue()) == content
    assert "immutable" in response["Cache-Control"]
    for other_url in ("/static/site/parts.css", "/static/site/parts.css?v=older"):
        response = client.get(other_url)
        assert (response["Cache-Control"], response.getvalue()) == ("no-cache", content)
    assert client.get(url, headers=GZIP | {"If-None-Match": response["ETag"]}).status_code == 304


def test_editor_first_load_with_fonts_and_modules_is_under_150_kb(client):
    saved_party = save_party_for(client, make_party(THENION, make_leader("nightshade")))
    pending_urls, sizes = {saved_party.get_absolute_url()}, {}
    while pending_urls:
        url = pending_urls.pop()
        response = client.get(url, headers=GZIP)
        content = response.getvalue()
        sizes[url] = len(content)
        text = (gzip.decompress(content) if "Content-Encoding" in response else content).decode()
        references = re.findall(r'(?:href=|src=|from )"((?:/static|/fonts|\.\.?)/[^"]+)"', text)
        pending_urls |= {urljoin(url, reference) for reference in references} - sizes.keys()
    assert {"/fonts/fonts.css", "/static/parties/morph.js"} <= sizes.keys()
    assert sum(sizes.values()) < 150_000


def test_a_warm_verdict_makes_one_query_and_is_not_compressed(
    client, rate_limit_clock, catalogue, django_assert_num_queries
):
    document = {"edition": "2026-08", "faction": THENION, "models": [{"profile": "nightshade"}] * 5}
    client.post("/api/v1/validate", document, "application/json")
    with django_assert_num_queries(1):
        response = client.post("/api/v1/validate", document, "application/json", headers=GZIP)
    assert (response.status_code, response.get("Content-Encoding")) == (200, None)
