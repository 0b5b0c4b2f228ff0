import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

pytestmark = pytest.mark.django_db

LEADERLESS = {
    "faction": "empire-of-soga",
    "models": [{"profile": "bushi-attendant", "nickname": "Ace", "x-paint": "red"}],
}


def post_json(client, route, document):
    return client.post(f"/api/v1/{route}", document, content_type="application/json")


@pytest.fixture
def run_advise(tmp_path):
    def run_command(document, *flags):
        path, output = tmp_path / "party.json", StringIO()
        path.write_text(json.dumps(document))
        call_command("advise", str(path), *flags, stdout=output)
        return output.getvalue()

    return run_command


def test_the_api_repairs(client):
    advice = post_json(client, "advise", LEADERLESS).json()
    [suggestion] = advice.pop("suggestions")
    assert advice == {"kind": "repair", "bound_reached": False, "questions_first": False}
    assert suggestion["summary"] == "Make Bushi Attendant “Ace” the Leader."
    assert suggestion["party"]["models"][0]["x-paint"] == "red"
    assert post_json(client, "validate", suggestion["party"]).json()["legal"]


def test_api_parse_error_names_invalid_field(client):
    response = post_json(client, "advise", {"faction": "x", "models": [{"profil": "x"}]})
    assert (response.status_code, response["Content-Type"]) == (400, "application/problem+json")
    assert "models[0]" in response.json()["detail"]


def test_the_route_is_in_the_schema(client):
    assert "post" in client.get("/api/v1/schema").json()["paths"]["/api/v1/advise"]


def test_the_command_prints_the_same_json(client, run_advise):
    assert (
        json.loads(run_advise(LEADERLESS, "--json"))
        == post_json(client, "advise", LEADERLESS).json()
    )


def test_command_prints_fill_heading_total_and_caveat(run_advise):
    lines = run_advise({"faction": "oni-clans", "models": []}).splitlines()
    assert lines[0] == "Ways to spend 85 RP"
    assert lines[1].endswith("(85 of 85 RP)")
    assert "Upgrades are ranked by their use to each model, against a typical enemy." in lines


def test_a_missing_file_exits_2(tmp_path):
    with pytest.raises(CommandError, match=r"none\.json") as raised:
        call_command("advise", str(tmp_path / "none.json"))
    assert raised.value.returncode == 2
