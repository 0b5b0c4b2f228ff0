import io
import json
import sys

import pytest
from django.core.management import CommandError, call_command

from tests.support.packs import make_pack

pytestmark = pytest.mark.django_db


def run_packs(*arguments):
    out = io.StringIO()
    call_command("packs", *map(str, arguments), stdout=out)
    return out.getvalue()


def test_check_add_list_and_export(tmp_path):
    file = tmp_path / "club.json"
    file.write_bytes(make_pack(profiles=[{"id": "flameshaper", "cost": 16}]))
    assert "Flameshaper: Cost 15 → 16" in run_packs("check", file)
    assert "Rules of club" not in run_packs("list")
    run_packs("add", file)
    assert "Rules of club (unofficial, extends 2026-08)" in run_packs("list")
    assert json.loads(run_packs("export", "club", "--as", "other"))["edition"] == "other"


def test_an_example_is_listed_and_found_by_name():
    assert "\n  skirmish-locations" in run_packs("list")
    assert "Added skirmish-locations" in run_packs("add", "skirmish-locations")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (("add", "skirmish-location"), "Did you mean “skirmish-locations”"),
        (("check", "."), "directory"),
        (("add", __file__), "not valid JSON"),
        (("export", "2026-8"), "Did you mean “2026-08”"),
    ],
)
def test_rejected_input_exits_2(arguments, expected_message):
    with pytest.raises(CommandError, match=expected_message) as error_info:
        run_packs(*arguments)
    assert error_info.value.returncode == 2


def test_ascii_terminal_gets_preview_and_utf8_export(tmp_path, monkeypatch):
    file = tmp_path / "club.json"
    file.write_bytes(make_pack(name="Café", profiles=[{"id": "flameshaper", "cost": 16}]))

    def capture_ascii_output(*arguments):
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="ascii"))
        call_command("packs", *arguments)
        return sys.stdout.buffer.getvalue()

    assert b"Added club" in capture_ascii_output("add", str(file))
    assert json.loads(capture_ascii_output("export", "club"))["name"] == "Café"
