"""Forms for sign-up, login, email changes and passwords."""

import logging
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.conf import settings
from django.contrib.auth import authenticate
from django.contrib.auth import forms as auth
from django.contrib.auth.forms import PasswordResetForm
from django.core import mail
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.template.loader import render_to_string

from builder.accounts.models import User
from builder.form_errors import DescriptiveForm
from builder.guards import ratelimit
from builder.guards.ratelimit import MAILS

PASSWORD_HELP = "At least 8 characters. Not a common password, your name or only digits."
EMAIL_HELP = "Only used to reset a forgotten password."
USERNAME_TAKEN_MESSAGE = "That name is taken. Choose another, or log in if it is yours."


logger = logging.getLogger(__name__)


class LogInForm(DescriptiveForm, auth.AuthenticationForm):
    error_messages = {
        **auth.AuthenticationForm.error_messages,
        "invalid_login": "That username and password do not match. Check both and try again.",
    }

    def get_invalid_login_error(self) -> forms.ValidationError:
        if "@" not in self.cleaned_data.get("username", ""):
            return super().get_invalid_login_error()
        return forms.ValidationError(
            "That username and password do not match. Give your username, not your email address."
        )


class SignUpForm(DescriptiveForm, auth.UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username", "email"]
        field_classes = {"username": auth.UsernameField}
        labels = {"email": "Email (optional)"}
        help_texts = {"username": "Letters, digits and @ . + - _", "email": EMAIL_HELP}
        error_messages = {"username": {"unique": USERNAME_TAKEN_MESSAGE}}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _set_password_labels(self, "password1", "password2")


class NewPasswordForm(DescriptiveForm, auth.SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _set_password_labels(self, "new_password1", "new_password2")


class PasswordConfirmationForm(DescriptiveForm):
    """Asks for the current password. A wrong one counts as a failed login."""

    password = forms.CharField(
        label="Your password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, request: HttpRequest, **kwargs: Any) -> None:
        self.request = request
        super().__init__(data=request.POST if request.method == "POST" else None, **kwargs)

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        username = self.request.user.get_username()
        if authenticate(self.request, username=username, password=password) is None:
            raise forms.ValidationError("That is not your password. Try again.")
        return password


class EmailForm(PasswordConfirmationForm):
    email = forms.EmailField(required=False, max_length=254, help_text=EMAIL_HELP)
    field_order = ["email", "password"]


class ChangePasswordForm(PasswordConfirmationForm, NewPasswordForm):
    field_order = ["password", "new_password1", "new_password2"]


def _set_password_labels(
    form: forms.BaseForm, password_field: str, confirmation_field: str
) -> None:
    form.fields[password_field].help_text = PASSWORD_HELP
    form.fields[confirmation_field].label = f"{form.fields[password_field].label} again"
    form.fields[confirmation_field].help_text = ""


class PasswordResetRequestForm(DescriptiveForm, PasswordResetForm):
    """A password reset form that also mails an address that has no account.

    The page can then report the mail server's response without revealing which accounts exist.
    """

    def send_within_limit(self) -> None:
        """Mail a password reset link to the form's address, or a notice if it has no account.

        Raise ValidationError if that address has reached the `MAILS` rate limit or sending fails.
        Such an attempt does not count towards the limit.
        """
        mailbox = self.cleaned_data["email"].casefold()
        try:
            if ratelimit.count_usage(MAILS, mailbox):
                raise ValidationError(
                    "Too many mails have gone to this address, so nothing was sent. "
                    "Use the last one, or try again in ten minutes."
                )
            self._send_link_or_notice()
        except ValidationError:
            ratelimit.count_usage(MAILS, mailbox, -1)
            raise

    def _send_link_or_notice(self) -> None:
        address = self.cleaned_data["email"]
        site = urlsplit(settings.SITE_URL)  # never the Host header, which the client chooses
        subject_template = "my_account/reset_subject.txt"
        if any(self.get_users(address)):
            self.save(
                domain_override=site.netloc,
                use_https=site.scheme == "https",
                subject_template_name=subject_template,
                email_template_name="my_account/reset_mail.txt",
                extra_email_context={"hours": str(settings.PASSWORD_RESET_TIMEOUT // 3600)},
            )
        else:
            context = {"domain": site.netloc, "protocol": site.scheme}
            self.send_mail(
                subject_template, "my_account/reset_no_account_mail.txt", context, None, address
            )

    def send_mail(
        self,
        subject_template_name: str,
        email_template_name: str,
        context: dict[str, Any],
        from_email: str | None,
        to_email: str,
        html_email_template_name: str | None = None,
    ) -> None:
        """Send one mail. Raise ValidationError on a failure, which Django's method only logs."""
        subject = render_to_string(subject_template_name, context).strip()
        body = render_to_string(email_template_name, context)
        try:
            mail.send_mail(subject, body, from_email, [to_email])
        except (OSError, ValueError) as error:  # ValueError: an address that cannot be encoded
            logger.error("Sending a password reset through ELDFALL_MAIL_URL failed: %r", error)
            raise ValidationError(
                "The mail server did not accept the mail, so nothing was sent. "
                "Check the address, or try again later."
            ) from error
