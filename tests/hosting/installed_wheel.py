"""For .ci/wheel: run an installed `eldfall` on one file of each format, and on each alphabet."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.list_files import (
    make_guild_hall_character,
    make_guild_hall_list,
    make_ods,
    make_ods_row,
    make_workbook,
    to_json_bytes,
)
from tests.support.pdfs import extract_pdf_text

ROWS = [["Unit", "Qty", "Leader"], ["Citadel Guard", 1, "x"], ["Flameshaper", 2]]
TEXT = "Name: Forêt d’été\nCitadel Guard (Leader)\n2x Flameshaper"
EXPECTED_PROFILES = ["citadel-guard", "flameshaper", "flameshaper"]


def run_installed_command(*arguments, stdin):
    command = [sys.argv[1], *arguments]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def check_formats():
    codes = ("CITADEL_GUARD", "FLAMESHAPER", "FLAMESHAPER")
    files = {
        name: run_installed_command("convert", "-", "--to", name, stdin=TEXT.encode())
        for name in ("json", "text", "csv", "code")
    }
    files |= {
        "cp1252": TEXT.encode("cp1252"),
        "pdf": run_installed_command("sheet", "-", "-o", "-", stdin=TEXT.encode()),
        "xlsx": make_workbook(List=ROWS),
        "ods": make_ods(*(make_ods_row(*row) for row in ROWS)),
        "xls": (Path(__file__).parents[1] / "lists/party.xls").read_bytes(),
        "Guild Hall": to_json_bytes(
            make_guild_hall_list("HELIAN_LEAGUE", *map(make_guild_hall_character, codes))
        ),
    }
    for name, content in files.items():
        document = json.loads(run_installed_command("convert", "-", "--to", "json", stdin=content))
        assert [model["profile"] for model in document["models"]] == EXPECTED_PROFILES, name


def check_fonts():
    document = {"faction": "helian-league", "models": [], "player": "김민수 สมชาย राहुल 山田 🐉"}
    text = extract_pdf_text(
        run_installed_command("sheet", "-", "-o", "-", stdin=to_json_bytes(document))
    )
    assert "김민수" in text and "No installed font" not in text, text


if __name__ == "__main__":
    check_formats()
    check_fonts()
