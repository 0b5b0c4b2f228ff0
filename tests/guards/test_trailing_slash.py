import pytest

from builder.lists.formats.code import build_code_path
from builder.lists.formats.document import write_json
from tests.support.parties import SOGA, make_leader, make_party

pytestmark = pytest.mark.django_db
PARTY = make_party(SOGA, make_leader("clan-champion"), name="Solo")


@pytest.mark.parametrize(
    ("url", "expected_url"),
    [
        ("/check/", "/check"),
        ("/check//", "/check"),
        ("/account/login/?next=%2Fevents", "/account/login?next=%2Fevents"),
        ("/admin", "/admin/"),
    ],
)
def test_url_is_redirected_to_its_route(client, url, expected_url):
    response = client.get(url)
    assert (response.status_code, response.url) == (307, expected_url)


def test_party_link_opens_with_a_trailing_slash(client):
    response = client.get(f"{build_code_path(PARTY)}/", follow=True)
    assert response.status_code == 200 and "Clan Champion" in response.text


def test_post_keeps_its_body(client):
    response = client.post("/api/v1/validate/", write_json(PARTY), "application/json", follow=True)
    assert response.json()["legal"] is True


@pytest.mark.parametrize("path", ["/nothing/", "/nothing", "//example.org/", "//", "/check%00/"])
def test_unknown_path_is_not_redirected(client, path):
    assert client.get("/", PATH_INFO=path).status_code == 404
