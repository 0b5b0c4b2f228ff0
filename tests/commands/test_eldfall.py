import re
import signal
import socket
import subprocess
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from django.conf import settings
from django.contrib import admin
from django.core.management import get_commands
from django.urls import reverse

from builder.catalogue import startup
from eldfall import command as eldfall_command
from eldfall.command import USAGE
from tests.support.http_client import HttpClient
from tests.support.servers import MANAGE, make_environment, run_eldfall

ROOT = Path(settings.EDITIONS_DIR).parent


def test_help_lists_our_commands_and_creates_nothing(tmp_path):
    assert (
        run_eldfall(tmp_path / "new").stdout
        == run_eldfall(tmp_path / "new", "--help").stdout
        == USAGE
    )
    assert not (tmp_path / "new").exists()
    project_commands = {name for name, app in get_commands().items() if app.startswith("builder.")}
    assert project_commands <= set(re.findall(r"^  (\w+)", USAGE, re.MULTILINE))


def test_the_settings_page_lists_each_setting_once():
    source = "".join(path.read_text() for path in (ROOT / "eldfall").glob("*.py"))
    used_settings = set(re.findall(r'"(ELDFALL_\w+|DATABASE_URL)"', source))
    documented_settings = re.findall(
        r"^\| `([A-Z_]+)` \|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE
    )
    assert sorted(documented_settings) == sorted(used_settings)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ELDFALL_URL", "club.example.org"),
        ("ELDFALL_URL", "https://example.org/eldfall"),
        ("ELDFALL_PROXIES", "yes"),
        ("ELDFALL_MAIL_URL", "smtp://mail.example.org"),
        ("DATABASE_URL", "club"),
    ],
)
def test_invalid_setting_is_named_in_error(tmp_path, name, value):
    process = run_eldfall(tmp_path, "check", **{name: value})
    assert (process.returncode, process.stderr.split()[0]) == (2, name)


@pytest.mark.slow
def test_the_deployment_check_is_clean_in_production(tmp_path):
    production = {"ELDFALL_URL": "https://club.example.org", "DJANGO_ALLOW_ASYNC_UNSAFE": ""}
    process = run_eldfall(tmp_path, "check", "--deploy", **production)
    assert (
        process.stdout + process.stderr
    ).strip() == "System check identified no issues (1 silenced)."


@pytest.mark.slow
def test_createsuperuser_works_on_first_use(tmp_path):
    process = run_eldfall(tmp_path, "createsuperuser", "--noinput", "--username=host", "--email=")
    assert (process.returncode, process.stderr) == (0, "")


def test_a_port_in_use_is_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as occupied_socket:
        port = occupied_socket.getsockname()[1]
        process = run_eldfall(tmp_path, "serve", "--port", port)
    assert process.returncode == 2 and process.stdout == ""
    assert f"Port {port} is in use" in process.stderr


def test_unreachable_database_is_reported(tmp_path):
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        url = f"postgres://club:hidden@127.0.0.1:{closed_socket.getsockname()[1]}/club"
        process = run_eldfall(tmp_path, "serve", "--port", 0, DATABASE_URL=url)
    assert (process.returncode, process.stdout) == (2, "")
    assert "DATABASE_URL" in process.stderr
    assert "Traceback" not in process.stderr and "hidden" not in process.stderr


@pytest.mark.slow
@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGINT])
def test_serve_prints_an_address_that_answers_and_stops_cleanly(data_dir, stop_signal):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [*MANAGE, "serve", "--port", "0", "--workers", "1"]
    with subprocess.Popen(command, env=make_environment(data_dir), **pipes) as server:
        try:
            visitor = HttpClient(server.stdout.readline().split()[-1])
            chunks = iter([b'{"play": "guildsworn",', b'"models": []}'])
            assert visitor.send_request("POST", "/api/v1/validate", chunks).status == 200
        finally:
            server.send_signal(stop_signal)
        assert (server.wait(60), server.stderr.read()) == (0, "")


@pytest.mark.slow
def test_validate_does_not_import_slow_modules(data_dir):
    slow_modules = {
        "PIL",
        "weasyprint",
        "pikepdf",
        "openpyxl",
        "uvicorn",
        "builder.catalogue.admin",
    }
    (party := data_dir / "party.json").write_text('{"play": "guildsworn", "models": []}')
    process = run_eldfall(data_dir, "validate", party, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.split()[-1] for line in process.stderr.splitlines()}
    assert process.returncode == 1 and "rules.validation" in imported
    assert [name for name in imported if name.startswith(tuple(slow_modules))] == []


def test_the_admin_passes_its_checks_once_the_urls_have_loaded_it():
    assert reverse("admin:accounts_user_changelist")
    assert admin.site.check(None) == []


def test_output_to_a_file_is_utf_8_whatever_the_locale(data_dir):
    party = data_dir / "party.json"
    party.write_text('{"name": "Łoś é", "play": "guildsworn", "models": []}', encoding="utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [*MANAGE, "convert", party, "--to", "json"]
    output = subprocess.check_output(command, env=make_environment(data_dir, **ascii_only))
    assert '"name": "Łoś é"'.encode() in output


def test_crash_exits_2(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["eldfall", "validate", "party.json"])
    monkeypatch.setattr(eldfall_command, "_run_command", lambda arguments: {}["missing"])
    with pytest.raises(SystemExit) as exit_info:
        eldfall_command.main()
    assert exit_info.value.code == 2 and "KeyError" in capsys.readouterr().err


def test_mistyped_command_exits_2(tmp_path):
    process = run_eldfall(tmp_path, "valdate", "party.json")
    assert process.returncode == 2 and "Did you mean validate?" in process.stderr


@pytest.mark.slow
def test_failed_django_command_exits_2(data_dir):
    for command_line in ("help valdate", "changepassword nobody", "createsuperuser --noinput"):
        assert run_eldfall(data_dir, *command_line.split()).returncode == 2, command_line


def test_custom_settings_module_is_used(tmp_path):
    (tmp_path / "club.py").write_text("from eldfall.settings import *\nCLUB = 'Ravens'\n")
    process = run_eldfall(tmp_path, "diffsettings", "--settings=club", "--pythonpath", tmp_path)
    assert "CLUB = 'Ravens'" in process.stdout


def test_a_new_database_is_not_opened_before_the_lock_is_held(monkeypatch):
    unopened = SimpleNamespace(vendor="sqlite")  # any query would raise AttributeError
    monkeypatch.setattr(startup, "connection", unopened)
    monkeypatch.setattr(startup, "FileLock", Mock(side_effect=TimeoutError))
    with pytest.raises(TimeoutError):
        startup.ensure_database_ready()


@pytest.mark.parametrize(("consent", "preloads"), [("", False), ("1", True)])
def test_hsts_preload_needs_the_hosts_consent(tmp_path, consent, preloads):
    variables = {"ELDFALL_URL": "https://club.example.org", "ELDFALL_HSTS_PRELOAD": consent}
    process = run_eldfall(tmp_path, "diffsettings", **variables)
    assert "SECURE_HSTS_SECONDS" in process.stdout
    assert ("SECURE_HSTS_PRELOAD = True" in process.stdout) == preloads
