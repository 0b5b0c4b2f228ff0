"""Django's SMTP backend, with UTF-8 credentials (RFC 4616). smtplib encodes them as ASCII."""

import smtplib
from base64 import b64encode

from django.core.mail.backends import smtp

_AUTH_SUCCEEDED, _AUTH_CONTINUE = 235, 334


class _Utf8Smtp(smtplib.SMTP):
    def login(
        self, user: str, password: str, *, initial_response_ok: bool = True
    ) -> tuple[int, bytes]:
        if (user + password).isascii():
            return super().login(user, password, initial_response_ok=initial_response_ok)
        self.ehlo_or_helo_if_needed()
        if "PLAIN" in self.esmtp_features.get("auth", "").upper().split():
            mechanism, responses = "PLAIN", [f"\0{user}\0{password}"]
        else:
            mechanism, responses = "LOGIN", [user, password]
        code, message = self.docmd("AUTH", mechanism)
        for response in responses:
            if code == _AUTH_CONTINUE:
                code, message = self.docmd(b64encode(response.encode()).decode())
        if code != _AUTH_SUCCEEDED:
            raise smtplib.SMTPAuthenticationError(code, message)
        return code, message


class _Utf8SmtpSsl(_Utf8Smtp, smtplib.SMTP_SSL):
    pass


class EmailBackend(smtp.EmailBackend):
    @property
    def connection_class(self) -> type[smtplib.SMTP]:
        return _Utf8SmtpSsl if self.use_ssl else _Utf8Smtp
