import io
import json
import subprocess

import pytest
from django.core.management import CommandError, call_command

from builder.lists.formats.code import write_code
from builder.lists.formats.document import write_document
from tests.support.open_questions import PARTY_WITH_QUESTIONS
from tests.support.parties import HELIAN, make_leader, make_party
from tests.support.servers import MANAGE, make_environment

STARTER = make_party(
    HELIAN, make_leader("expeditionary-hierophant"), "flameshaper", "citadel-guard"
)
LINE = json.dumps(write_document(STARTER))


@pytest.fixture
def run_command(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "starter.json").write_text(LINE)
    (tmp_path / "mixed.txt").write_text("Helian\nFlameshapr (L)\nNightshade")

    def call_and_capture(*arguments):
        out = io.StringIO()
        try:
            call_command(*arguments, stdout=out, stderr=io.StringIO())
        except SystemExit as exit_error:
            return exit_error.code, out.getvalue()
        return 0, out.getvalue()

    return call_and_capture


def test_the_report_has_findings_and_notes(run_command):
    status, out = run_command("validate", "starter.json", "mixed.txt")
    assert status == 1
    assert out.startswith(
        "starter.json: LEGAL\n  Helian League, 3 models, 56/85 RP, edition 2026-08\nmixed.txt: NOT"
    )
    assert "[wrong-affiliation]\n  note: Line 2: “Flameshapr” was read as Flameshaper." in out
    assert out.endswith("2 lists: 1 legal, 1 not legal, 0 unreadable.\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_invalid_list_does_not_stop_other_lists(run_command, tmp_path, encoding):
    lines = [LINE, "", "{", "x" * 3_000_000, write_code(STARTER)]
    (tmp_path / "all.jsonl").write_text("\r\n".join(lines), encoding=encoding)
    status, out = run_command("validate", "--json", "missing", ".", "all.jsonl")
    results = [json.loads(line) for line in out.splitlines()]
    assert status == 2
    assert [(result["source"], result.get("legal")) for result in results] == [
        *(("missing", None), (".", None), ("all.jsonl:1", True)),
        *(("all.jsonl:3", None), ("all.jsonl:4", None), ("all.jsonl:5", True)),
    ]
    assert list(results[0]) == ["source", "error"]


@pytest.mark.parametrize(
    ("arguments", "codes"),
    [
        (["starter.json", "--size", "56"], []),
        (["starter.json", "--size", "55"], ["over-points"]),
        (["mixed.txt", "--play", "guildsworn"], []),
        (["starter.json", "--roster", "mixed.txt"], [*["not-in-roster"] * 2, "roster-not-legal"]),
    ],
)
def test_options_override_file(run_command, arguments, codes):
    status, out = run_command("validate", "--json", *arguments)
    assert (status, [finding["code"] for finding in json.loads(out)["findings"]]) == (
        bool(codes),
        codes,
    )


@pytest.mark.parametrize("to", ["json", "text", "csv", "code"])
def test_convert(run_command, parse_input, to):
    assert parse_input(run_command("convert", "starter.json", "--to", to)[1]).party == STARTER


def test_an_unreadable_file_or_roster_is_exit_2(run_command):
    for arguments in (["convert", "x", "--to", "csv"], ["validate", "mixed.txt", "--roster", "x"]):
        with pytest.raises(CommandError, match="No such file") as error_info:
            run_command(*arguments)
        assert error_info.value.returncode == 2


@pytest.mark.slow
def test_standard_input_and_a_closed_pipe(data_dir):
    (data_dir / "many.jsonl").write_text(f"{LINE}\n" * 2000)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*MANAGE, "validate", "--json", "-", "many.jsonl"]
    with subprocess.Popen(
        command, cwd=data_dir, env=make_environment(data_dir), **pipes
    ) as process:
        process.stdin.write(b"Flameshaper (Leader)")
        process.stdin.close()
        assert json.loads(process.stdout.readline())["points"]["total"] == 15
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_list_with_a_question_needs_checking_and_is_not_written_as_text(run_command, tmp_path):
    (tmp_path / "unsure.json").write_text(json.dumps(write_document(PARTY_WITH_QUESTIONS)))
    status, out = run_command("validate", "unsure.json", "starter.json")
    assert (status, out.splitlines()[0]) == (1, "unsure.json: NEEDS CHECKING")
    assert out.endswith("2 lists: 1 legal, 0 not legal, 1 to check, 0 unreadable.\n")
    assert run_command("convert", "unsure.json", "--to", "code") == (
        0,
        write_code(PARTY_WITH_QUESTIONS) + "\n",
    )
    with pytest.raises(CommandError, match="cannot carry the open questions"):
        run_command("convert", "unsure.json", "--to", "text")
