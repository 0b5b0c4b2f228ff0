from datetime import timedelta

import pytest
from django.utils import timezone

from builder.accounts.models import FirstStaffLink, User
from builder.accounts.services import create_first_staff_token, redeem_first_staff_token
from tests.support.accounts import PASSWORD

pytestmark = pytest.mark.django_db


def sign_up(client, token, name="Host1", password=PASSWORD):
    fields = {"username": name, "password1": password, "password2": password}
    return client.post(f"/account/first-staff/{token}", fields)


def test_the_link_makes_one_staff_account_and_logs_it_in(client, player):
    token, other = create_first_staff_token(), create_first_staff_token()
    assert client.get(f"/account/first-staff/{token}").status_code == 200
    assert sign_up(client, token, password="1").status_code == 200
    assert sign_up(client, token, player.username).status_code == 200
    assert sign_up(client, token).url == "/editions"
    assert client.get("/admin/accounts/user/").status_code == 200
    assert sign_up(client, token, "Host2").status_code == 404
    assert sign_up(client, other, "Host3").status_code == 404
    assert [user.username for user in User.objects.filter(is_staff=True)] == ["Host1"]


def test_used_link_stays_invalid_after_its_account_is_deleted():
    token = create_first_staff_token()
    assert redeem_first_staff_token(token, User(username="Host1"))
    User.objects.all().delete()
    assert not redeem_first_staff_token(token, User(username="Host2"))


def test_a_site_with_staff_has_no_link(client):
    token = create_first_staff_token()
    User.objects.create_user("Host1", is_staff=True, is_active=False)
    assert sign_up(client, token, "Host2").status_code == 404
    assert create_first_staff_token() is None


def test_invalid_or_expired_link_is_rejected(client):
    token = create_first_staff_token()
    assert sign_up(client, token[:-1]).status_code == 404
    FirstStaffLink.objects.update(made=timezone.now() - timedelta(hours=25))
    assert sign_up(client, token).status_code == 404
    assert not User.objects.exists()
