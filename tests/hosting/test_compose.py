"""The compose files, as Docker Compose reads them. No container is started."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from eldfall import environment

ROOT = Path(__file__).parents[2]


@pytest.fixture
def load_config(tmp_path):
    if not shutil.which("docker") or run_compose(tmp_path, "version").returncode:
        pytest.skip("needs Docker Compose")
    for path in ROOT.glob("compose*.yaml"):
        shutil.copy(path, tmp_path)

    def run_config(*settings):
        (tmp_path / ".env").write_text("\n".join(settings))
        return run_compose(tmp_path, "config", "--format", "json")

    return run_config


def run_compose(directory, *arguments):
    return subprocess.run(
        ["docker", "compose", *arguments], cwd=directory, capture_output=True, text=True
    )


def test_one_name_is_enough_and_only_caddy_is_reachable(load_config):
    services = json.loads(load_config("ELDFALL_NAME=club.example.org").stdout)["services"]
    assert services["site"]["environment"]["ELDFALL_URL"] == "https://club.example.org"
    assert [name for name, service in services.items() if "ports" in service] == ["caddy"]


def test_missing_name_gives_error_message(load_config):
    assert "Put ELDFALL_NAME=" in load_config().stderr


def test_postgresql_takes_any_password(load_config):
    files = "COMPOSE_FILE=compose.yaml:compose.postgresql.yaml"
    result = load_config("ELDFALL_NAME=club.example.org", files, "POSTGRES_PASSWORD='a#b/c'")
    services = json.loads(result.stdout)["services"]
    assert services["site"]["environment"]["PGPASSWORD"] == "a#b/c"
    assert services["database"]["environment"]["POSTGRES_PASSWORD"] == "a#b/c"
    assert "ports" not in services["database"]


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_dollar_sign_in_a_setting_reaches_the_site(load_config, monkeypatch, quote):
    url = "smtp://me:pa$word@mail.example.org"
    result = load_config("ELDFALL_NAME=club.example.org", f"ELDFALL_MAIL_URL={quote}{url}{quote}")
    variables = json.loads(result.stdout)["services"]["site"]["environment"]
    # `docker compose config` writes a literal $ as $$.
    monkeypatch.setenv("ELDFALL_MAIL_URL", variables["ELDFALL_MAIL_URL"].replace("$$", "$"))
    assert environment.get_string("ELDFALL_MAIL_URL") == url


def test_network_has_ipv6(load_config):
    networks = json.loads(load_config("ELDFALL_NAME=club.example.org").stdout)["networks"]
    assert networks["default"]["enable_ipv6"] is True
