"""Save a party for a test client, owned by its guest or its user."""

import secrets

from django.conf import settings
from django.contrib.auth import get_user
from django.test import RequestFactory

from builder.accounts.guests import GUEST_COOKIE_NAME
from builder.parties.services.history import PartyHistory, store_update
from builder.parties.services.parties import create_party


def save_party_for(client, party, constraints=None):
    if GUEST_COOKIE_NAME not in client.cookies:
        client.cookies[GUEST_COOKIE_NAME] = secrets.token_urlsafe(32)
    request = RequestFactory().post("/")
    request.COOKIES[GUEST_COOKIE_NAME] = client.cookies[GUEST_COOKIE_NAME].value
    request.session = client.session if settings.SESSION_COOKIE_NAME in client.cookies else {}
    request.user = get_user(request)
    return create_party(request, party, constraints)


def undo_last_step(saved_party):
    history = PartyHistory(saved_party)
    history.move(-1)
    store_update(history.build_update())
