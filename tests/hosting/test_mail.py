"""ELDFALL_MAIL_URL, against a loopback mail server that requires TLS and authentication."""

import ssl
from contextlib import contextmanager

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from django.core.exceptions import ImproperlyConfigured

from eldfall import environment
from tests.support.servers import find_free_port, run_eldfall


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append((session.auth_data, envelope.rcpt_tos))
        return "250 OK"


@contextmanager
def run_mail_server(scheme, authority, **options):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    tls = {"tls_context": context, "require_starttls": True}
    if scheme == "smtps":
        tls = {"ssl_context": context, "auth_require_tls": False}
    server = Controller(
        Mailbox(),
        "127.0.0.1",
        find_free_port(),
        authenticator=lambda *arguments: AuthResult(success=True, auth_data=tuple(arguments[-1])),
        **tls,
        **options,
    )
    server.start()
    try:
        yield server
    finally:
        server.stop()


@pytest.mark.slow
@pytest.mark.parametrize(("scheme", "trusted"), [("smtp", True), ("smtps", True), ("smtp", False)])
def test_mail_is_authenticated_and_sent_only_to_trusted_server(tmp_path, scheme, trusted):
    authority = trustme.CA()
    (authority if trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "trusted.pem")
    with run_mail_server(scheme, authority) as server:
        run_eldfall(
            tmp_path,
            "sendtestemail",
            "--skip-checks",
            "player@example.org",
            ELDFALL_URL="https://club.example.org",
            ELDFALL_MAIL_URL=f"{scheme}://me%40club:2024%23secret@127.0.0.1:{server.port}",
            SSL_CERT_FILE=str(tmp_path / "trusted.pem"),
        )
    expected_messages = [((b"me@club", b"2024#secret"), ["player@example.org"])]
    assert server.handler == (expected_messages if trusted else [])


@pytest.mark.slow
@pytest.mark.parametrize(("scheme", "excluded_mechanism"), [("smtp", "LOGIN"), ("smtps", "PLAIN")])
def test_non_ascii_credentials_are_sent_as_utf_8(tmp_path, scheme, excluded_mechanism):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "trusted.pem")
    with run_mail_server(scheme, authority, auth_exclude_mechanism=[excluded_mechanism]) as server:
        run_eldfall(
            tmp_path,
            "sendtestemail",
            "--skip-checks",
            "player@example.org",
            ELDFALL_URL="https://club.example.org",
            ELDFALL_MAIL_URL=f"{scheme}://józef:hasło%C2%A7@127.0.0.1:{server.port}",
            SSL_CERT_FILE=str(tmp_path / "trusted.pem"),
        )
    assert server.handler == [(("józef".encode(), "hasło§".encode()), ["player@example.org"])]


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_enclosing_quotes_are_not_part_of_a_setting(monkeypatch, quote):
    monkeypatch.setenv("ELDFALL_URL", "https://club.example.org")
    monkeypatch.setenv("ELDFALL_MAIL_URL", f"{quote}smtp://me:pa$s'@mail.example.org{quote}")
    assert environment.get_mail_config()["password"] == "pa$s'"


@pytest.mark.parametrize("password", ["2024#secret", "2024?secret", "2024/secret", "my#secret"])
def test_password_with_unencoded_url_delimiter_is_rejected(monkeypatch, password):
    monkeypatch.setenv("ELDFALL_URL", "https://club.example.org")
    monkeypatch.setenv("ELDFALL_MAIL_URL", f"smtp://me:{password}@mail.example.org")
    with pytest.raises(ImproperlyConfigured, match="percent-encoding") as exc_info:
        environment.get_mail_config()
    assert "secret" not in str(exc_info.value)
