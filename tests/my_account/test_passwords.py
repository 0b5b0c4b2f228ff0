import re
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink
from django.test import Client

from tests.support.accounts import PASSWORD, is_logged_in, log_in
from tests.support.servers import find_free_port

pytestmark = pytest.mark.django_db
NEW_PASSWORD_FIELDS = {"new_password1": "four quiet rivers", "new_password2": "four quiet rivers"}
ADDRESSES = ["player1@example.org", "no-account@example.org"]


@pytest.fixture
def mail(settings, mailoutbox):
    settings.SENDS_MAIL, settings.SITE_URL = True, "https://club.example.org"
    return mailoutbox


def test_a_change_needs_the_old_password_and_logs_out_other_devices(client, player):
    phone = Client()
    log_in(client), log_in(phone)
    response = client.post("/account/password", {"password": "wrong", **NEW_PASSWORD_FIELDS})
    assert list(response.context["form"].errors) == ["password"]
    client.post("/account/password", {"password": PASSWORD, **NEW_PASSWORD_FIELDS})
    assert (is_logged_in(client), is_logged_in(phone)) == (True, False)
    assert log_in(phone, password="four quiet rivers").status_code == 302


def test_the_email_address_changes_only_with_the_password(client, player):
    client.force_login(player)
    for password, email in (("wrong", "player1@example.org"), (PASSWORD, "new@example.org")):
        client.post("/account/email", {"email": "new@example.org", "password": password})
        player.refresh_from_db()
        assert player.email == email


def test_with_no_mail_server_the_page_says_so_and_names_the_command(client, player, mailoutbox):
    page = client.post("/account/reset", {"email": player.email}).text
    assert "no mail server" in page and "eldfall changepassword" in page
    assert mailoutbox == []


def test_reset_link_works_once_and_clears_lockout(client, player, mail):
    for _ in range(5):
        log_in(client, password="wrong")
    client.post("/account/reset", {"email": "PLAYER1@example.org"})
    assert "Player1" in mail[0].body
    link = re.search(r"https://club\.example\.org(/\S+)", mail[0].body)[1]
    client.post(client.get(link).url, NEW_PASSWORD_FIELDS)
    assert log_in(client, password="four quiet rivers").status_code == 302
    assert "no longer works" in Client().get(link, follow=True).text


def post_reset_request(client, address):
    return client.post("/account/reset", {"email": address}, follow=True).text


def test_unknown_address_gets_the_same_page_and_a_mail_without_a_token(client, mail):
    assert "on its way" in post_reset_request(client, "who@example.org")
    [message] = mail
    assert message.to == ["who@example.org"]
    assert "No account" in message.body and "/account/reset/" not in message.body


@pytest.mark.parametrize("address", ADDRESSES)
def test_fourth_mail_to_one_address_is_rejected(client, player, mail, rate_limit_clock, address):
    pages = [post_reset_request(client, address) for _ in range(5)]
    assert ["on its way" in page for page in pages] == [True] * 3 + [False] * 2
    assert "Too many mails" in pages[-1] and len(mail) == 3


@pytest.fixture
def smtp_port(mail, settings):
    settings.EMAIL_BACKEND = "builder.hosting.mail.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", find_free_port()
    return settings.EMAIL_PORT


def test_unreachable_mail_server_is_reported(client, player, smtp_port):
    assert "nothing was sent" in post_reset_request(client, player.email)


@pytest.mark.parametrize("address", ADDRESSES)
@pytest.mark.parametrize(
    ("command", "response"),
    [("MAIL", "550 Sender refused"), ("RCPT", "450 Greylisted"), ("DATA", "451 Try later")],
)
def test_rejected_mail_is_reported_and_not_counted(
    client, player, smtp_port, rate_limit_clock, address, command, response
):
    async def reject(*arguments):
        return response

    handler = SimpleNamespace(**{f"handle_{command}": reject})
    with run_smtp_server(handler, smtp_port):
        pages = [post_reset_request(client, address) for _ in range(4)]
    assert all("did not accept" in page and "on its way" not in page for page in pages)
    with run_smtp_server(Sink(), smtp_port):
        assert all("on its way" in post_reset_request(client, address) for _ in range(3))


@contextmanager
def run_smtp_server(handler, port):
    server = Controller(handler, "127.0.0.1", port)
    server.start()
    try:
        yield
    finally:
        server.stop()
