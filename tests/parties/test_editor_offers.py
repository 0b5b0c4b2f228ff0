"""Sorting, searching and comparing models in the editor."""

import re

import pytest
from django.test import Client

from builder.accounts.models import Owner
from tests.support.parties import HELIAN, ONI, THENION, make_leader, make_model, make_party
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db
DRAGOON = make_party(THENION, make_leader("slayer-dragoon"))


def list_recruit_ids(client, saved_party, **query):
    return re.findall(r'id="r-([\w-]+)"', client.get(saved_party.get_absolute_url(), query).text)


@pytest.mark.parametrize(
    ("sort", "expected_first_ids"),
    [
        ("stat.HP", ["oni-pariah", "red-rasetsu"]),  # 8 and 6
        ("cost", ["bonewalker", "vengeful-spirit"]),  # both 10, so by name
        ("-cost", ["chiyohime", "oni-pariah"]),  # 45 and 40
        ("", ["blue-rasetsu", "blue-yaksha"]),
        ("nonsense", ["bonewalker", "vengeful-spirit"]),
    ],
)
def test_recruits_are_sorted(client, sort, expected_first_ids):
    assert (
        list_recruit_ids(client, save_party_for(client, make_party(ONI)), sort=sort)[:2]
        == expected_first_ids
    )


def test_a_rider_is_found_by_its_mount(client):
    assert "slayer-dragoon" in list_recruit_ids(client, save_party_for(client, DRAGOON), q="lupus")


def test_filters_combine_and_keep_recruited_models(client):
    saved_party = save_party_for(client, make_party(HELIAN, make_leader("anari"), size=28 + 15))
    Owner.objects.update(collection={"anari": 1, "flameshaper": 1, "flameweaver-noble": 1})
    assert list_recruit_ids(client, saved_party, tag=["owned", "fits"]) == ["flameshaper", "anari"]
    assert list_recruit_ids(client, saved_party, tag=["owned", "melee"]) == []


def test_search_route_forgives_spelling(client):
    assert client.get("/recruits?q=nightshad+thenoin").json() == {"ids": ["nightshade"]}
    assert client.get("/recruits?edition=missing").status_code == 404


def test_error_on_several_copies_is_displayed_once(client):
    models = make_leader("flameshaper"), *[make_model("oni-marauder")] * 2
    page = client.get(save_party_for(client, make_party(HELIAN, *models)).get_absolute_url())
    assert page.text.count('data-code="wrong-affiliation"') == 1
    assert "This applies to 2 models." in page.text


def test_new_and_starter_parties_have_no_error_or_pool(client):
    for fields in ({"faction": HELIAN}, {"starter": 1}):
        page = client.post("/parties/new", fields, follow=True).text
        assert 'id="bench"' in page
        assert "notice error" not in page
        assert 'id="pool"' not in page


def test_my_collection_leads_back_to_a_new_party(client):
    save_party_for(client, DRAGOON)
    key = client.post("/parties/new", {"faction": HELIAN}).url.rpartition("/")[2]
    assert client.get(f"/collection?party={key}").context["return_party"].key == key


def test_leader_candidate_shows_int_m_and_stratagems(client):
    saved_party = save_party_for(client, make_party(ONI, "blue-rasetsu"))
    (candidate,) = client.get(saved_party.get_absolute_url()).context["candidates"]
    for fact in ("INT <b>15</b>", "M <b>16</b>", "Mind Invasion"):
        assert fact in candidate


def test_models_are_compared_as_built_and_only_by_their_owner(client):
    saved_party = save_party_for(
        client, make_party(THENION, make_leader("slayer-dragoon", mount="lupus-rex"))
    )
    path = f"{saved_party.get_absolute_url()}/compare"
    pins = [saved_party.party.models[0].key, "profile:slayer-dragoon", "gone"]
    page = client.get(path, {"pin": pins}).context
    assert [column.cost for column in page["columns"]] == [17 + 5, 17]
    assert [cell.is_highest for cell in dict(page["stats"])["SPD"]] == [True, False]
    assert page["has_missing_pins"]
    assert Client().get(path, {"pin": pins}).status_code == 404


def test_compared_copies_of_profile_have_unique_names(client):
    saved_party = save_party_for(
        client, make_party(THENION, make_leader("slayer-dragoon"), "slayer-dragoon")
    )
    pins = [*(model.key for model in reversed(saved_party.party.models)), "profile:slayer-dragoon"]
    page = client.get(f"{saved_party.get_absolute_url()}/compare", {"pin": pins}).context
    assert [column.name for column in page["columns"]] == [
        f"Slayer Dragoon {suffix}" for suffix in ("2", "1", "(as printed)")
    ]


@pytest.mark.parametrize(
    ("collection", "obstacle", "is_explained"),
    [
        ({}, "Not in your collection", True),
        ({"slayer-dragoon": 1}, "Not in your collection", False),
        ({"slayer-dragoon": 1, "lupus-rex": 1}, "", False),
    ],
)
def test_collection_restricts_mounts_and_recruits(client, collection, obstacle, is_explained):
    saved_party = save_party_for(client, DRAGOON)
    Owner.objects.update(collection=collection, keep_to_collection=True)
    page = client.get(saved_party.get_absolute_url())
    assert page.context["mount_obstacle"] == obstacle
    assert ("holds no model" in page.text) == is_explained


def test_my_collection_leads_back_to_the_party_that_it_was_opened_from(client):
    saved_party = save_party_for(client, DRAGOON)
    latest = save_party_for(client, make_party(ONI, "oni-pariah"))
    link = f"/collection?party={saved_party.key}"
    assert link in client.get(saved_party.get_absolute_url()).text
    assert client.get(link).context["return_party"] == saved_party
    assert client.get("/collection").context["return_party"] == latest
    assert Client().get(link).context["return_party"] is None
