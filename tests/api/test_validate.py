import json

import pytest

pytestmark = pytest.mark.django_db
PROBLEM_CONTENT_TYPE = "application/problem+json"


def post_validate(client, body, content_type="application/json", **options):
    body = json.dumps(body) if isinstance(body, dict) else body
    return client.post("/api/v1/validate", body, content_type=content_type, **options)


NIGHT_HUNT = {
    "faction": "coalition-of-thenion",
    "size": 60,
    "models": [
        {"profile": "nightshade", "leader": True, "upgrades": [{"upgrade": "devotion-paimon"}]},
        {"profile": "slayer-dragoon", "mount": "lupus-rex"},
        {"profile": "helrin-expatriate", "upgrades": [{"upgrade": "imported-crossbow"}]},
    ],
    "pool": [{"upgrade": "first-aid"}],
}


def test_an_illegal_party_gets_200_and_its_verdict(client):
    response = post_validate(client, NIGHT_HUNT)
    verdict = response.json()
    assert (response.status_code, verdict["legal"], verdict["edition"]) == (200, False, "2026-08")
    # 22 + 17 + 5 + 16 for models; 2 for Paimon, 5 - 1 for the crossbow, 2 for the pool.
    assert verdict["points"] == {"models": 60, "upgrades": 8, "total": 68, "size": 60, "left": -8}
    assert [model["cost"] for model in verdict["models"]] == [24, 22, 20]
    stats = {"STA": 2, "SPD": 9, "OFF": 17, "DEF": 11, "ACC": 8, "INT": 10}
    assert verdict["models"][1]["stats"] == stats | {"AG": 12, "T": 14, "ARM": 3, "HP": 3, "M": 15}
    assert verdict["findings"][0] == {
        "code": "over-points",
        "severity": "error",
        "model": None,
        "subject": None,
        "message": "The party costs 68 RP, 8 over the Game Size of 60. "
        "Remove at least 8 RP of upgrades or models.",
        "rule": "Creating a Party",
        "ruling": None,
    }


def test_an_unknown_profile_has_null_stats(client):
    verdict = post_validate(client, {"play": "guildsworn", "models": [{"profile": "elf"}]}).json()
    assert verdict["models"] == [{"profile": "elf", "cost": 0, "base_cost": 0, "stats": None}]


@pytest.mark.parametrize("edition_field", [{"edition": "2026-08"}, {}])
def test_warm_request_queries_only_current_edition(
    client, django_assert_num_queries, edition_field
):
    post_validate(client, NIGHT_HUNT)
    with django_assert_num_queries(1):
        assert post_validate(client, NIGHT_HUNT | edition_field | {"size": 85}).json()["legal"]


def test_any_content_type_and_accept_header_is_accepted(client):
    response = post_validate(client, NIGHT_HUNT, "text/plain", headers={"Accept": "text/html"})
    assert response.json()["points"]["total"] == 68


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"models": [', 400, "line 1"),
        ({"faction": "neutral", "models": [{"profile": "tomoe", "leadr": True}]}, 400, "“leader”"),
        ({"faction": "neutral", "models": [{"profile": 3}]}, 400, "models[0].profile"),
        ({"faction": "neutral", "models": [], "edition": "club"}, 400, "“club” is not installed"),
        (" " * (2**20 + 1), 413, "1 MB"),
    ],
    ids=["cut-off", "misspelt", "wrong-type", "edition", "too-large"],
)
def test_invalid_document_returns_problem_with_cause_and_path(client, body, status, cause):
    response = post_validate(client, body)
    assert (response.status_code, response["Content-Type"]) == (status, PROBLEM_CONTENT_TYPE)
    assert cause in response.json()["detail"]


def test_wrong_method_returns_problem_json(client):
    response = client.get("/api/v1/validate")
    assert (response.status_code, response["Content-Type"]) == (405, PROBLEM_CONTENT_TYPE)
