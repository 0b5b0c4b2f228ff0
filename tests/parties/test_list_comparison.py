import pytest
from django.test import Client

from builder.parties.merging import MergeRejectedError, merge_into_roster
from builder.parties.models import SavedParty
from builder.parties.naming import make_unique_name
from rules.party import Question, count_profiles, count_upgrades
from tests.support.parties import HELIAN, SOGA, make_leader, make_model, make_party
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db

GUARD, DRAGOON = "citadel-guard", "slayer-dragoon"
FIRST = make_party(
    HELIAN, make_leader("flameshaper"), make_model(GUARD, "pouch"), GUARD, DRAGOON, name="A"
)
SECOND = make_party(
    HELIAN, GUARD, make_model("flameshaper", "pouch"), "eonian-runner", pool=["pouch"], name="B"
)


def list_names(rows):
    return [tuple(cell and cell.line.name for cell in row) for row in rows]


def test_lists_are_aligned_by_profile(client):
    save_party_for(client, SECOND)
    first = save_party_for(client, FIRST)
    comparison = client.get(f"/parties/{first.key}/compare-lists").context["comparison"]
    assert list_names(comparison.common_rows) == [("Citadel Guard", "Citadel Guard")]
    assert list_names(comparison.different_rows) == [
        ("Flameshaper", "Flameshaper"),
        ("Citadel Guard", "Eonian Runner"),
        ("Slayer Dragoon", None),
    ]
    assert comparison.pool_rows == [("Pouch", (0, 1))]


def test_list_is_compared_with_its_version_even_with_unknown_models(client):
    saved_party = save_party_for(client, make_party(HELIAN, "unknown-model"))
    path = saved_party.get_absolute_url()
    assert "no other list" in client.get(f"{path}/compare-lists").text
    client.post(f"{path}/versions", {"name": "Old", "revision": 1})
    page = client.get(f"{path}/compare-lists")
    assert page.context["lists"][1].title == "Old"
    assert "Merge" not in page.text


def test_another_owners_party_is_neither_compared_nor_merged(client):
    first, other = save_party_for(client, FIRST), save_party_for(Client(), SECOND)
    assert "Eonian" not in client.get(f"/parties/{first.key}/compare-lists?with={other.key}").text
    assert client.post(f"/parties/{first.key}/merge/{other.key}").status_code == 404


def test_merge_creates_the_smallest_roster_for_both(client):
    first, second = save_party_for(client, FIRST), save_party_for(client, SECOND)
    roster = client.post(f"/parties/{first.key}/merge/{second.key}", follow=True).context["party"]
    assert (roster.kind, roster.name) == ("roster", "A + B")
    assert count_profiles(roster) == {"flameshaper": 1, GUARD: 2, DRAGOON: 1, "eonian-runner": 1}
    assert count_upgrades(roster) == {"pouch": 2}
    assert [saved.party for saved in SavedParty.objects.order_by("pk")] == [FIRST, SECOND, roster]


@pytest.mark.parametrize(
    ("first_mounts", "second_mounts", "expected_mounts"),
    [
        ([None], ["x"], ["x"]),
        (["x"], [None, "x"], ["x", None]),
        (["x", None], ["x", "x"], ["x", "x"]),
        (["x"], ["y"], ["x", "y"]),
    ],
)
def test_merge_keeps_each_mount_once(first_mounts, second_mounts, expected_mounts):
    first, second = (
        make_party(HELIAN, *(make_model(DRAGOON, mount=mount) for mount in mounts))
        for mounts in (first_mounts, second_mounts)
    )
    assert [model.mount for model in merge_into_roster(first, second).models] == expected_mounts


def test_merge_of_two_factions_is_rejected_with_the_reason(client):
    first, second = save_party_for(client, FIRST), save_party_for(client, make_party(SOGA))
    page = client.post(f"/parties/{first.key}/merge/{second.key}", follow=True)
    assert "Helian League and Empire of Soga" in page.text
    assert SavedParty.objects.count() == 2


def test_merge_does_not_drop_open_questions():
    doubtful = make_party(HELIAN, questions=(Question(1, "x", "What is x?"),))
    with pytest.raises(MergeRejectedError) as raised:
        merge_into_roster(FIRST, doubtful)
    assert raised.value.code == "open-questions"


@pytest.mark.parametrize(
    ("name", "used_names", "expected"),
    [
        ("Worlds 2027", {"Worlds 2027"}, "Worlds 2027 (2)"),
        ("A (2)", {"A", "A (2)", "A (3)"}, "A (4)"),
        ("n" * 200, {"n" * 200}, "n" * 196 + " (2)"),
    ],
)
def test_used_name_gets_the_lowest_free_number(name, used_names, expected):
    assert make_unique_name(name, used_names) == expected


def test_new_and_copied_parties_have_distinct_titles(client):
    unnamed = save_party_for(client, make_party(HELIAN, GUARD))
    client.post(f"/parties/{unnamed.key}/copy")
    client.post("/parties/new", {"faction": HELIAN})
    for _ in range(2):
        client.post("/parties/new", {"starter": 0})
    *titles, starter, second_starter = (saved.title for saved in SavedParty.objects.order_by("pk"))
    assert titles == [f"Helian League party{suffix}" for suffix in ("", " (2)", " (3)")]
    assert second_starter == f"{starter} (2)"
