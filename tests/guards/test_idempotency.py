"""A form that is submitted twice is processed once."""

import re
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models import F
from django.test import Client

from builder.accounts.guests import GUEST_COOKIE_NAME
from builder.accounts.models import Owner, User
from builder.events.models import Batch, Event
from builder.guards import idempotency
from builder.guards.models import SentForm
from builder.parties.models import SavedParty
from tests.support.accounts import PASSWORD
from tests.support.database_rows import create_organiser_event
from tests.support.http_client import EVENT_FORM_DATA
from tests.support.parties import SOGA, make_party
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db
SIGN_UP = {"username": "Player2", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture
def csrf_client():
    return Client(enforce_csrf_checks=True)


def make_form_data(client, path, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(path).text)[1]
    return {"csrfmiddlewaretoken": token, **fields}


def clone_client(client):
    """Return a client with a copy of the cookies, to simulate a request whose response is lost."""
    duplicate_client = Client(enforce_csrf_checks=True)
    duplicate_client.cookies = deepcopy(client.cookies)
    return duplicate_client


@pytest.mark.parametrize("is_first_response_lost", [True, False])
def test_signing_up_twice_leaves_the_guest_logged_in_with_their_parties(
    csrf_client, is_first_response_lost
):
    save_party_for(csrf_client, make_party(SOGA, name="Night Hunt"))
    form = make_form_data(csrf_client, "/account/signup", **SIGN_UP)
    (clone_client(csrf_client) if is_first_response_lost else csrf_client).post(
        "/account/signup", form
    )
    page = csrf_client.post("/account/signup", form, follow=True)
    assert page.context["user"].username == "Player2"
    assert "Night Hunt" in page.text


def test_signing_up_again_from_a_fresh_page_logs_in_only_with_the_right_password(csrf_client):
    User.objects.create_user("Player2", password=PASSWORD)
    wrong = SIGN_UP | dict.fromkeys(("password1", "password2"), "another long phrase")
    page = csrf_client.post(
        "/account/signup", make_form_data(csrf_client, "/account/signup", **wrong)
    )
    assert "That name is taken" in page.text
    form = make_form_data(csrf_client, "/account/signup", **SIGN_UP)
    assert (
        csrf_client.post("/account/signup", form, follow=True).context["user"].username == "Player2"
    )


def test_new_guest_gets_one_party_and_cookie_is_not_stored(csrf_client):
    form = make_form_data(csrf_client, "/", faction=SOGA)
    clone_client(csrf_client).post("/parties/new", form)
    assert csrf_client.post("/parties/new", form, follow=True).status_code == 200
    assert (SavedParty.objects.count(), Owner.objects.count()) == (1, 1)
    csrf_client.post("/parties/new", make_form_data(csrf_client, "/", faction=SOGA))
    assert (SavedParty.objects.count(), Owner.objects.count()) == (2, 1)
    assert csrf_client.cookies[GUEST_COOKIE_NAME].value not in str(list(SentForm.objects.values()))


def test_another_browser_gets_no_cookies_by_sending_the_same_fields(csrf_client):
    form = make_form_data(csrf_client, "/account/signup", **SIGN_UP)
    csrf_client.post("/account/signup", form)
    other = Client(enforce_csrf_checks=True)
    other.get("/")
    assert other.post("/account/signup", form).status_code == 403
    assert "sessionid" not in other.cookies


def test_rejected_form_is_revalidated_and_accepted_form_is_processed_once(csrf_client, player):
    csrf_client.force_login(player)
    form = make_form_data(csrf_client, "/events/new", **EVENT_FORM_DATA)
    for _ in range(2):
        assert "errorlist" in csrf_client.post("/events/new", form | {"rounds": "many"}).text
    assert len({csrf_client.post("/events/new", form)["Location"] for _ in range(2)}) == 1
    assert Event.objects.count() == 1


def test_uploads_are_distinguished_by_content(csrf_client, player):
    csrf_client.force_login(player)
    path = f"/events/{create_organiser_event(player).key}/files"
    form = make_form_data(csrf_client, path)
    for content in (b"Nightshade", b"Nightshade", b"Flameshape"):
        csrf_client.post(path, form | {"files": SimpleUploadedFile("list.txt", content)})
    assert Batch.objects.count() == 2


def test_form_record_expires_after_retention_period(csrf_client):
    form = make_form_data(csrf_client, "/", faction=SOGA)
    csrf_client.post("/parties/new", form)
    SentForm.objects.update(received=F("received") - timedelta(minutes=3))
    csrf_client.post("/parties/new", form)
    assert (SavedParty.objects.count(), SentForm.objects.count()) == (2, 1)


def test_duplicate_gets_409_if_first_request_never_finishes(csrf_client, monkeypatch):
    form = make_form_data(csrf_client, "/", faction=SOGA)
    csrf_client.post("/parties/new", form)
    SentForm.objects.update(reply={})
    monkeypatch.setattr(idempotency, "DUPLICATE_TIMEOUT_SECONDS", 0.05)
    assert csrf_client.post("/parties/new", form).status_code == 409
    assert SavedParty.objects.count() == 1


def test_concurrent_duplicates_get_same_response(csrf_client, transactional_db):
    form = make_form_data(csrf_client, "/", faction=SOGA)

    def post_form(duplicate_client):
        try:
            return duplicate_client.post("/parties/new", form)[
                "Location"
            ], duplicate_client.cookies[GUEST_COOKIE_NAME].value
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(post_form, [clone_client(csrf_client) for _ in range(4)]))) == 1
    assert SavedParty.objects.count() == 1


def test_sign_up_with_taken_name_neither_logs_in_nor_locks_out_owner(csrf_client, settings):
    User.objects.create_user("Player2", password=PASSWORD)
    User.objects.update(date_joined=F("date_joined") - timedelta(hours=1))
    for password in ["another long phrase"] * settings.AXES_FAILURE_LIMIT + [PASSWORD]:
        fields = SIGN_UP | dict.fromkeys(("password1", "password2"), password)
        page = csrf_client.post(
            "/account/signup", make_form_data(csrf_client, "/account/signup", **fields)
        )
        assert "That name is taken" in page.text
    form = make_form_data(csrf_client, "/account/login", username="Player2", password=PASSWORD)
    assert csrf_client.post("/account/login", form).status_code == 302
