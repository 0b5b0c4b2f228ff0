import pytest
from django.core.management import CommandError, call_command
from django.db.models import F
from django.test import Client

from builder.accounts.models import User
from builder.accounts.services import create_first_staff_token, reset_lockout
from builder.events.forms import AddJudgeForm
from tests.support.accounts import PASSWORD, log_in, sign_up

pytestmark = pytest.mark.django_db
SPELLINGS = [
    ("Łukasz", "łukasz"),
    ("Иван", "иван"),
    ("Émile", "émile"),
    ("ΟΔΥΣΣΕΥΣ", "οδυσσευς"),
    ("Strauß", "STRAUSS"),
    ("İpek", "ipek"),
    ("Işık", "ışık"),
]


def create_user(username, password=PASSWORD, email=""):
    return User.objects.create_user(username, email, password)


@pytest.mark.parametrize(("username", "other_case"), SPELLINGS)
def test_username_in_another_case_is_the_same_account(client, username, other_case):
    user = create_user(username)
    assert log_in(client, other_case).wsgi_request.user == user
    assert sign_up(Client(), other_case).context["form"].has_error("username", "unique")
    form = AddJudgeForm({"judge": other_case})
    assert form.is_valid() and form.cleaned_data["judge"] == user


def test_accents_and_like_wildcards_still_distinguish_usernames(client):
    create_user("Émile")
    assert not User.objects.filter(username__iexact="Emile")
    assert not User.objects.filter(username__iexact="_mile")


def test_lookups_accept_substrings_expressions_and_none():
    user = User.objects.create(username="Łukasz", first_name="łUKASZ")
    assert User.objects.get(username__icontains="łuk") == user
    assert User.objects.get(username__iexact=F("first_name")) == user
    assert not User.objects.filter(username__iexact=None)


def test_staff_cannot_be_created_as_a_case_variant(client):
    create_user("Łukasz")
    fields = {"username": "łukasz", "password1": PASSWORD, "password2": PASSWORD}
    response = client.post(f"/account/first-staff/{create_first_staff_token()}", fields)
    assert response.context["form"].has_error("username", "unique")
    with pytest.raises(CommandError, match="already taken"):
        call_command("createsuperuser", username="łukasz", email="", interactive=False)


def test_all_spellings_share_one_lockout(client):
    user = create_user("Işık")
    for username in ("Işık", "ışık", "IŞIK", "işik", "IşIk"):
        log_in(client, username, "wrong")
    assert log_in(client, "Işık").status_code == 429
    reset_lockout(user)
    assert log_in(client, "ışık").status_code == 302


def test_existing_accounts_that_differ_only_in_case_each_log_in():
    for user in (create_user("Łukasz"), create_user("łukasz")):
        assert log_in(Client(), user.username).wsgi_request.user == user
    assert log_in(Client(), "ŁUKASZ").wsgi_request.user.is_anonymous


def test_log_in_to_a_case_variant_does_not_reset_the_other_accounts_failures():
    create_user("Łukasz", "another password")
    create_user("łukasz")
    for _ in range(4):
        log_in(Client(), "Łukasz", "wrong")
    assert log_in(Client(), "łukasz").status_code == 302
    assert log_in(Client(), "Łukasz", "wrong").status_code == 429


def test_reset_finds_a_non_ascii_domain_in_another_case(client, settings, mailoutbox):
    settings.SENDS_MAIL, settings.SITE_URL = True, "https://club.example.org"
    create_user("Иван", email="ivan@пример.example")
    client.post("/account/reset", {"email": "IVAN@ПРИМЕР.example"})
    assert "Иван" in mailoutbox[0].body
