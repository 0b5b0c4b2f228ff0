import pytest


@pytest.mark.parametrize(("name", "has_hint"), [("player@example.org", True), ("player", False)])
def test_login_error_hints_when_username_is_email_address(client, db, name, has_hint):
    page = client.post("/account/login", {"username": name, "password": "wrong"}).content.decode()
    assert "do not match" in page
    assert ("not your email address" in page) == has_hint
