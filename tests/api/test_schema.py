from functools import cache

import pytest
import schemathesis
from hypothesis import given, settings
from schemathesis.checks import load_all_checks, not_a_server_error
from schemathesis.specs.openapi import checks

ROUTES = [
    "factions",
    "profiles",
    "upgrades",
    "quests",
    "schemes",
    "validate",
    "cards",
    "sheet",
    "read",
    "advise",
]
load_all_checks()
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@cache
def fetch_schema(site_url):
    return schemathesis.openapi.from_url(f"{site_url}/api/v1/schema")


def test_the_schema_describes_every_route_without_a_warning(client, db, capsys):
    schema = client.get("/api/v1/schema").json()
    assert sorted(schema["paths"]) == sorted(f"/api/v1/{route}" for route in ROUTES)
    assert capsys.readouterr().err == ""


@pytest.mark.slow
@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode), ids=str)
@pytest.mark.parametrize("route", ROUTES)
def test_every_response_conforms_to_schema(live_server, route, mode):
    (operation,) = fetch_schema(live_server.url)[f"/api/v1/{route}"].values()

    @settings(max_examples=10)
    @given(operation.as_strategy(generation_mode=mode))
    def validate_response(case):
        case.call_and_validate(checks=CHECKS, timeout=120)

    validate_response()
