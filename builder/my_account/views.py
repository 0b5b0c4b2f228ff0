"""Account views: sign-up, login, password reset, account details, data export and deletion."""

from datetime import timedelta
from functools import partial
from typing import Any, cast

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import LoginView, PasswordResetConfirmView
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Exists
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from builder.accounts.models import User
from builder.accounts.services import (
    is_first_staff_token_valid,
    redeem_first_staff_token,
    reset_lockout,
)
from builder.events.models import Entry, Event, Sheet
from builder.events.permissions import list_managed_events
from builder.guards.storage import charge_storage, measure_text
from builder.jobs.queue import run_job
from builder.my_account.exports import write_account_export
from builder.my_account.forms import (
    USERNAME_TAKEN_MESSAGE,
    ChangePasswordForm,
    EmailForm,
    LogInForm,
    NewPasswordForm,
    PasswordConfirmationForm,
    PasswordResetRequestForm,
    SignUpForm,
)
from builder.my_account.services import adopt_if_consented, get_guest_data
from builder.parties.selectors import get_listed_parties
from builder.transactions import delete_in_batches

AUTH_BACKEND = "django.contrib.auth.backends.ModelBackend"
SIGNUP_RETRY_WINDOW = timedelta(minutes=15)
LOGGED_OUT_COOKIE = "eldfall_logged_out"  # play/site.js reads and removes it


class AccountLoginView(LoginView):
    template_name = "my_account/login.html"
    form_class: Any = LogInForm

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.user.is_authenticated and not self.get_redirect_url():
            return redirect("my_account:home")
        return super().get(request, *args, **kwargs)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(guest_data=get_guest_data(self.request), **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        return self.login_and_redirect(form.get_user())

    def login_and_redirect(self, user: Any) -> HttpResponse:
        auth.login(self.request, user, AUTH_BACKEND)
        return HttpResponseRedirect(self.get_success_url())


class SignUpView(AccountLoginView):
    template_name = "my_account/signup.html"
    form_class = SignUpForm

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"data": self.request.POST if self.request.method == "POST" else None}

    def form_valid(self, form: Any) -> HttpResponse:
        user = form.save(commit=False)  # hashing is slow, so it stays outside the transaction
        # The rows of the user and of their session.
        charge_storage(measure_text(user.username, user.email, user.password), row_count=2)
        try:
            with transaction.atomic():
                user.save()
        except IntegrityError:  # the username was registered after form validation
            form.add_error("username", ValidationError(USERNAME_TAKEN_MESSAGE, "unique"))
            return self.form_invalid(form)
        return self.login_and_redirect(user)

    def form_invalid(self, form: Any) -> HttpResponse:
        """Redisplay the form, or log the user in if this repeats a sign-up whose response was lost.

        It is a repeat if the only error is a taken username, that account is younger than
        `SIGNUP_RETRY_WINDOW`, and the password matches.
        """
        if form.has_error("username", "unique") and list(form.errors) == ["username"]:
            username, password = form.data["username"].strip(), form.cleaned_data["password1"]
            # Sign-up attempts with an older account's username must not count towards its lockout.
            recent_users = User.objects.filter(
                username=username, date_joined__gt=timezone.now() - SIGNUP_RETRY_WINDOW
            )
            if recent_users and (
                user := auth.authenticate(self.request, username=username, password=password)
            ):
                return self.login_and_redirect(user)
        return super().form_invalid(form)


@require_POST
def log_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    response = redirect("home")
    # The browser stores parties for offline play, and its next user must not see them.
    response["Clear-Site-Data"] = '"cache", "storage"'
    response.set_cookie(LOGGED_OUT_COOKIE, "1", samesite="Lax", secure=request.is_secure())
    return response


def render_lockout_response(request: HttpRequest, *axes_arguments: Any) -> HttpResponse:
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    response = render(request, "my_account/locked.html", {"minutes": seconds // 60}, status=429)
    response["Retry-After"] = seconds
    return response


@never_cache
@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
def sign_up_first_staff(request: HttpRequest, token: str) -> HttpResponse:
    """Show or process the sign-up form that creates the site's first staff user, and log them in.

    `token` is from the one-time link that `eldfall serve` prints while the site has no staff.
    Respond with 404 if it is no longer valid.
    """
    if not is_first_staff_token_valid(token):
        return _render_invalid_staff_link(request)
    form = SignUpForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        user = form.save(commit=False)  # hashing is slow, so it stays outside the transaction
        try:
            if not redeem_first_staff_token(token, user):
                return _render_invalid_staff_link(request)
        except IntegrityError:  # the username was registered after form validation
            form.add_error("username", USERNAME_TAKEN_MESSAGE)
        else:
            auth.login(request, user, AUTH_BACKEND)
            messages.success(request, "You are this site’s staff. Prices and editions are here.")
            return redirect("editions:list")
    return render(request, "my_account/first_staff.html", {"form": form})


def _render_invalid_staff_link(request: HttpRequest) -> HttpResponse:
    return render(request, "my_account/first_staff.html", status=404)


@require_safe
@never_cache
@login_required
def show_account(request: HttpRequest) -> HttpResponse:
    context = {
        "parties": get_listed_parties(request).count(),
        "sends_mail": settings.SENDS_MAIL,
        "guest_data": get_guest_data(request),
    }
    return render(request, "my_account/home.html", context)


@sensitive_post_parameters()
@login_required
def change_password(request: HttpRequest) -> HttpResponse:
    form = ChangePasswordForm(request, user=request.user)
    if not form.is_valid():
        return render(request, "my_account/password.html", {"form": form})
    update_session_auth_hash(request, form.save())
    messages.success(request, "Your password is changed, and your other devices are logged out.")
    return redirect("my_account:home")


@sensitive_post_parameters()
@login_required
def change_email(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = EmailForm(request, initial={"email": user.email})
    if not form.is_valid():
        return render(request, "my_account/email.html", {"form": form})
    user.email = form.cleaned_data["email"]
    user.save(update_fields=["email"])
    messages.success(request, f"Your email address is {'saved' if user.email else 'removed'}.")
    return redirect("my_account:home")


@require_POST
@login_required
def adopt_guest_data(request: HttpRequest) -> HttpResponse:
    if data := get_guest_data(request):
        adopt_if_consented(request, cast(User, request.user), data)
    return redirect("my_account:home")


@require_http_methods(["GET", "HEAD", "POST"])
def send_password_reset(request: HttpRequest) -> HttpResponse:
    if not settings.SENDS_MAIL:
        return render(request, "my_account/no_mail.html")
    form = PasswordResetRequestForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            form.send_within_limit()
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(
                request,
                f"A mail is on its way to {form.cleaned_data['email']}. "
                "If an account has that address, the mail has its link.",
            )
            return redirect(f"{request.path}?asked=1")  # so that a reload sends no second mail
    context = {"form": form, "is_mail_sent": "asked" in request.GET and not form.is_bound}
    return render(request, "my_account/reset.html", context)


class ChooseNewPasswordView(PasswordResetConfirmView):
    template_name = "my_account/reset_choose.html"
    form_class = NewPasswordForm
    success_url = reverse_lazy("my_account:login")

    def form_valid(self, form: Any) -> HttpResponse:
        reset_lockout(form.user)
        messages.success(self.request, f"The password of {form.user} is changed. Log in with it.")
        return super().form_valid(form)


@require_safe
@never_cache
@login_required
def export_account(request: HttpRequest) -> HttpResponse:
    """Return all data stored about the user, as one JSON file."""
    user = cast(User, request.user)
    content = run_job(partial(write_account_export, user.pk), needs_extra_memory=True)
    response = HttpResponse(content, content_type="application/json")
    response["Content-Disposition"] = 'attachment; filename="eldfall-account.json"'
    return response


@sensitive_post_parameters()
@login_required
def delete_account(request: HttpRequest) -> HttpResponse:
    user, form = cast(User, request.user), PasswordConfirmationForm(request)
    if not form.is_valid():
        deleted_events, abandoned_events = _partition_solely_run_events(user)
        context = {
            "form": form,
            "parties": get_listed_parties(request).count(),
            "events": abandoned_events,
            "deleted_events": deleted_events,
        }
        return render(request, "my_account/delete.html", context)
    # The user's row goes last, so that they can repeat a deletion that was interrupted.
    for event in _partition_solely_run_events(user)[0]:
        other_entries = Entry.objects.filter(event=event).exclude(owner__user=user)
        delete_in_batches(Event.objects.filter(~Exists(other_entries), pk=event.pk))
    delete_in_batches(Sheet.objects.filter(version__ruled_by=user))  # a ruling names its judge
    reset_lockout(user)  # failed-login records contain the username
    delete_in_batches(User.objects.filter(pk=user.pk))
    messages.success(request, "Your account is deleted.")
    return log_out(request)


def _partition_solely_run_events(user: User) -> tuple[list[Event], list[Event]]:
    """Return the events whose only organiser or judge is `user`, as two lists.

    The first has those with no entry but the user's own, which are deleted with the account. The
    second has those with other players' entries, which are kept.
    """
    deleted_events, abandoned_events = [], []
    for event in list_managed_events(user).prefetch_related("judges"):
        staff_ids = {event.organiser_id, *(judge.pk for judge in event.judges.all())}
        if staff_ids - {user.pk, None}:
            continue
        if event.entries.exclude(owner__user=user).exists():
            abandoned_events.append(event)
        else:
            deleted_events.append(event)
    return deleted_events, abandoned_events
