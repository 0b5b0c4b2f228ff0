"""Invariants of every page in the URLconf."""

from html.parser import HTMLParser

import pytest
from django.test import Client
from django.urls import resolve

from builder.accounts.models import User
from builder.guards.ratelimit import PRINTS, get_rate_limit
from tests.support.database_rows import count_rows_by_model

pytestmark = pytest.mark.django_db
ONE_CARD = {"profile": "nightshade"}  # otherwise a whole faction is printed


class InlineContentFinder(HTMLParser):
    """Collect the tags that the content security policy would block."""

    def __init__(self, html):
        super().__init__()
        self.blocked_tags = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attribute_values = dict(attributes)
        is_inline_script = (
            tag == "script"
            and "src" not in attribute_values
            and "json" not in attribute_values.get("type", "")
        )
        if (
            tag == "style"
            or is_inline_script
            or any(name.startswith(("style", "on", "hx-on")) for name in attribute_values)
        ):
            self.blocked_tags.append(self.get_starttag_text())


def assert_security_policy(response, path, name):
    assert response.status_code < 500, path
    policy = response["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "unsafe" not in policy, path
    if response.get("Content-Type", "").startswith("text/html"):
        assert InlineContentFinder(response.text).blocked_tags == [], path
    if response.get("Content-Type") == "application/pdf":
        assert get_rate_limit(resolve(path).func) is PRINTS, f"{name} prints, and has no limit"
        assert "Content-Encoding" not in response


@pytest.mark.slow
def test_guest_pages_create_no_rows_and_follow_security_policy(route_names_by_path):
    before, guest, success_count = count_rows_by_model(), Client(), 0
    for path, name in route_names_by_path.items():
        assert_security_policy(response := guest.get(path, ONE_CARD), path, name)
        success_count += response.status_code == 200
    assert success_count > 15
    assert count_rows_by_model() == before
    assert {name for name, cookie in guest.cookies.items() if cookie.value} <= {"csrftoken"}


@pytest.mark.slow
def test_organiser_pages_follow_security_policy(client, route_names_by_path):
    client.force_login(User.objects.get(username="Player1"))
    for path, name in route_names_by_path.items():
        assert_security_policy(client.get(path, ONE_CARD), path, name)


@pytest.mark.slow
def test_nul_in_common_fields_never_causes_500(client, route_names_by_path):
    fields = "q edition faction code name player next party key show username email"
    nuls = dict.fromkeys(fields.split(), "a\0b") | ONE_CARD
    for path, name in route_names_by_path.items():
        client.force_login(User.objects.get(username="Player1"))
        assert client.get(path, nuls).status_code < 500, path
        if "delete" not in name:
            assert client.post(path, nuls).status_code < 500, path
