import html
import re

import pytest
from django.test import Client

from builder.accounts.models import Owner
from builder.parties.constraints import NamedConstraints
from builder.parties.models import SavedParty
from tests.support.parties import SOGA, make_leader, make_model, make_party
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db
BUSHI = "bushi-attendant"


def get_advice_panel(client, saved_party, query="", **headers):
    return client.get(f"/parties/{saved_party.key}/advice{query}", headers=headers)


def test_a_suggestion_is_a_real_form(client):
    saved_party = save_party_for(client, make_party(SOGA, make_model(BUSHI, nickname='<b>"Ace"')))
    page = get_advice_panel(client, saved_party).text
    assert "<b>" not in page
    fields = re.findall(r'name="(action|revision|party)" value="([^"]*)"', page)
    client.post(f"/parties/{saved_party.key}/change", {k: html.unescape(v) for k, v in fields})
    assert SavedParty.objects.get().party.models == (make_leader(BUSHI, nickname='<b>"Ace"'),)


def test_htmx_request_gets_fragment(client):
    fragment = get_advice_panel(
        client, save_party_for(client, make_party(SOGA, make_leader(BUSHI))), hx_request="true"
    ).text
    assert "<html" not in fragment
    assert fragment.count("<form data-change") == 5
    assert "against a typical enemy" in fragment


def test_advice_returns_404_for_other_owner(client):
    assert get_advice_panel(Client(), save_party_for(client, make_party(SOGA))).status_code == 404


def test_advice_respects_constraints(client):
    roster = make_party(SOGA, BUSHI, "onitaoshi", "great-guard", kind="roster")
    constraints = NamedConstraints(name="Open", roster=roster, banned=("great-guard",))
    page = get_advice_panel(
        client, save_party_for(client, make_party(SOGA, make_leader(BUSHI)), constraints)
    ).text
    assert re.findall(r'id="advice-way-\d">([^<]*)', page) == ["Add Onitaoshi."]


@pytest.mark.parametrize(
    ("keep_to_collection", "query", "is_restricted"),
    [(False, "", False), (True, "", True), (False, "?owned=1", True), (True, "?owned=0", False)],
)
def test_advice_is_restricted_to_collection_when_requested(
    client, keep_to_collection, query, is_restricted
):
    saved_party = save_party_for(client, make_party(SOGA, make_leader("seigen"), size=41))
    Owner.objects.update(collection={"seigen": 1}, keep_to_collection=keep_to_collection)
    assert (
        "Add Bushi Attendant." in get_advice_panel(client, saved_party, query).text
    ) != is_restricted


def test_advice_reports_reaching_search_bound(client):
    assert (
        "too many ways"
        in get_advice_panel(client, save_party_for(client, make_party(SOGA, size=9999))).text
    )
