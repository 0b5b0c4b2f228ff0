from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F

from builder.accounts.models import User
from tests.support.accounts import PASSWORD, is_logged_in, log_in, sign_up

pytestmark = pytest.mark.django_db


def test_signing_up_needs_no_email_and_logs_in(client):
    assert sign_up(client, next="/events").url == "/events"
    assert is_logged_in(client)


@pytest.mark.parametrize(
    ("name", "password", "field"),
    [
        ("PLAYER1", PASSWORD, "username"),
        ("a" * 151, PASSWORD, "username"),
        ("nul\0", PASSWORD, "username"),
        ("Player2", "password", "password2"),
    ],
)
def test_a_bad_sign_up_names_the_field_and_keeps_the_rest(client, player, name, password, field):
    response = sign_up(client, name, password, email="kept@example.org")
    assert list(response.context["form"].errors) == [field]
    assert "kept@example.org" in response.text
    assert User.objects.count() == 1


def test_a_name_logs_in_in_any_letter_case(client, player):
    assert log_in(client, "pLAYER1").url == "/parties"


@pytest.mark.parametrize("target", ["https://example.org/", "//example.org", "javascript:1"])
def test_next_never_leaves_the_site(client, player, target):
    assert log_in(client, next=target).url == "/parties"


@pytest.mark.parametrize("name", ["x" * 5000, "nul\0", "ß" * 150])
def test_an_odd_name_is_only_a_failed_log_in(client, name):
    assert log_in(client, name).context["form"].errors


def test_logout_requires_post_and_clears_site_data(client, player):
    client.force_login(player)
    assert client.get("/account/logout").status_code == 405
    response = client.post("/account/logout")
    assert (response.url, response["Clear-Site-Data"]) == ("/", '"cache", "storage"')
    assert not is_logged_in(client)


def fail_login_five_times(client):
    names = ["Player1", "player1", "PLAYER1", "Player1", "Player1"]
    return [log_in(client, name, "wrong").status_code for name in names]


def test_five_wrong_passwords_lock_out_username_for_ten_minutes(client, player):
    assert fail_login_five_times(client) == [200, 200, 200, 200, 429]
    assert log_in(client)["Retry-After"] == "600"
    assert not is_logged_in(client)
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=11))
    assert log_in(client).status_code == 302


def test_lockout_does_not_affect_other_usernames_or_addresses(client, player):
    User.objects.create_user("Player2", password=PASSWORD)
    fail_login_five_times(client)
    assert log_in(client, "Player2").status_code == 302
    assert log_in(client, address="192.0.2.7").status_code == 302


def test_no_password_is_recorded(client, player):
    client.force_login(player)
    new = {"new_password1": "nearly new", "new_password2": "nearly new"}
    client.post("/account/password", {"password": "nearly right", **new})
    log_in(client, password="nearly right")
    attempt = AccessAttempt.objects.get()
    assert attempt.failures_since_start == 2
    assert "nearly" not in attempt.post_data
