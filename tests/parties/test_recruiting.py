import re

import pytest

from builder.parties.models import SavedParty
from tests.support.parties import HELIAN, make_leader, make_party
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db
ADD_PATH = "/profiles/flameshaper/add"


def test_profile_is_added_to_a_party_that_can_recruit_it(client):
    helian = save_party_for(client, make_party(HELIAN, make_leader("citadel-guard"), size=20))
    save_party_for(client, make_party("empire-of-soga"))
    assert ADD_PATH in client.get("/profiles/flameshaper").text
    response = client.get(ADD_PATH)
    assert [(saved, offer.exceeds_points) for saved, offer in response.context["offers"]] == [
        (helian, True)
    ]
    assert f'action="/parties/{helian.key}/change"' in response.text
    assert 'value="add flameshaper"' in response.text


def test_profile_starts_a_party_only_of_a_faction_that_can_recruit_it(client):
    assert client.post(ADD_PATH, {"faction": "empire-of-soga"}).status_code == 404
    assert client.get("/profiles/lupus-rex/add").status_code == 404
    client.post(ADD_PATH, {"faction": HELIAN})
    party = SavedParty.objects.get().party
    assert (party.faction, party.models) == (HELIAN, (make_leader("flameshaper"),))
    client.post(ADD_PATH, {"faction": ""})
    assert SavedParty.objects.latest("pk").party.play == "guildsworn"


def test_each_form_of_one_page_adds_once_to_its_own_party(client):
    party = make_party(HELIAN, make_leader("citadel-guard"))
    saved_parties = [save_party_for(client, party) for _ in range(2)]
    forms = re.findall(r'(?s)action="(\S+/change)"(.*?)</form>', client.get(ADD_PATH).text)
    for path, html in forms * 2:
        client.post(path, dict(re.findall(r'name="(\w+)" value="([^"]*)"', html)))
    for saved_party in saved_parties:
        assert SavedParty.objects.get(pk=saved_party.pk).model_names == "Citadel Guard, Flameshaper"
