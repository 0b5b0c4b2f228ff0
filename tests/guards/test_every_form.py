"""Submit every POST form twice with each of its buttons, on every page in the URLconf."""

from copy import deepcopy
from urllib.parse import urljoin

import pytest
from django.db import transaction
from django.test import Client
from django.urls import resolve
from lxml import html

from builder.accounts.models import User
from builder.guards.ratelimit import PRINTS, get_rate_limit
from tests.support.accounts import PASSWORD
from tests.support.database_rows import dump_all_rows
from tests.support.http_client import EVENT_FORM_DATA

pytestmark = pytest.mark.django_db
FORM_INPUT = EVENT_FORM_DATA | {
    **dict.fromkeys(("password", "password1", "password2"), PASSWORD),
    **{"username": "Player2", "player": "Player 2", "judge": "Judge1", "confirm": "Spring Cup"},
}


def iter_submissions(path, text):
    """Yield the action, button name and fields for each submit button, filled from FORM_INPUT."""
    page = html.fromstring(text)
    for form in page.xpath("//form[@method='post']"):
        fields = dict(form.form_values())
        assert "csrfmiddlewaretoken" in fields, f"A form on {path} has no token"
        fields |= {name: FORM_INPUT[name] for name in FORM_INPUT.keys() & form.inputs.keys()}
        nested_buttons = form.xpath(".//button[not(@type='button') and not(@form)]")
        for button in nested_buttons + page.xpath("//button[@form=$id]", id=form.get("id", "")):
            action = urljoin(path, button.get("formaction") or form.action or path)
            name = button.get("name")
            yield action, name, fields | ({name: button.get("value", "")} if name else {})


def submit_twice(client, action, fields):
    """Return whether the first submission redirected. Then restore the database and the cookies."""
    cookies = deepcopy(client.cookies)
    with transaction.atomic():
        first = client.post(action, fields)
        rows_after_first = dump_all_rows()
        client.cookies = deepcopy(cookies)  # a browser discards the first response
        second = client.post(action, fields)
        assert first.status_code < 500, action
        assert second.status_code == first.status_code, action
        assert second.get("Location") == first.get("Location"), action
        if "login" not in action:  # each wrong password counts
            assert dump_all_rows() == rows_after_first, action
        transaction.set_rollback(True)
    client.cookies = cookies
    return first.status_code == 302


@pytest.mark.slow
@pytest.mark.parametrize(
    ("user", "expected"),
    [
        (None, {"parties:start", "my_account:signup"}),
        ("Player1", {"parties:copy", "parties:delete", "events:new", "my_account:delete"}),
    ],
)
def test_second_submission_changes_nothing_and_gets_same_redirect(
    route_names_by_path, user, expected
):
    client, submitted_buttons, redirected_routes = Client(enforce_csrf_checks=True), set(), set()
    if user:
        account = User.objects.get(username=user)
        account.set_password(PASSWORD)
        account.save()
        client.force_login(account)
    for path, route in route_names_by_path.items():
        if get_rate_limit(resolve(path).func) is PRINTS or route.startswith("api:"):
            continue
        page = client.get(path)
        if page.status_code != 200 or "text/html" not in page["Content-Type"]:
            continue
        for action, name, fields in iter_submissions(path, page.text):
            if (action, name) not in submitted_buttons and submit_twice(client, action, fields):
                redirected_routes.add(resolve(action.partition("?")[0].partition("#")[0]).view_name)
            submitted_buttons.add((action, name))
    assert redirected_routes >= expected
