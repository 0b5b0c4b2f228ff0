import gzip
import json
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from builder.accounts.models import User
from builder.events.models import Event
from builder.parties.models import SavedParty
from tests.support.database_rows import FIXED_TIME, dump_all_rows, populate_database
from tests.support.parties import SOGA, make_party
from tests.support.saved_parties import save_party_for
from tests.support.servers import run_eldfall

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def backup_path(tmp_path):
    populate_database()
    call_command("backup", tmp_path / "site.backup")
    return tmp_path / "site.backup"


def rewrite_backup(path, modify_lines):
    lines = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    modify_lines(lines)
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, lines)).encode()))


def get_columns_and_first_row(lines, table):
    start = next(i for i, line in enumerate(lines) if "table" in line and line["table"] == table)
    return lines[start]["columns"], lines[start + 1]


def test_every_row_is_restored_with_microsecond_precision(backup_path):
    before = dump_all_rows()
    Event.objects.all().delete()
    User.objects.create_user("Later")
    call_command("restore", backup_path, "--overwrite")
    assert dump_all_rows() == before
    assert Event.objects.get().deadline == FIXED_TIME
    assert backup_path.stat().st_mode & 0o077 == 0


def test_foreign_key_to_newer_roster_is_restored(tmp_path):
    saved_party = populate_database()
    roster = save_party_for(Client(), replace(saved_party.party, kind="roster"))
    SavedParty.objects.filter(pk=saved_party.pk).update(roster=roster)
    call_command("backup", tmp_path / "site.backup")
    SavedParty.objects.all().delete()
    call_command("restore", tmp_path / "site.backup", "--overwrite")
    assert SavedParty.objects.get(pk=saved_party.pk).source_roster == roster


def test_finished_game_is_restored(tmp_path):
    saved_party = save_party_for(Client(), make_party(SOGA, "clan-champion"))
    saved_party.games.create(key="a1", revision=2**41, finished=FIXED_TIME, vp=7, vp_against=-4)
    before = dump_all_rows()
    call_command("backup", tmp_path / "games")
    saved_party.games.all().delete()
    call_command("restore", tmp_path / "games", "--overwrite")
    assert dump_all_rows() == before


def test_restore_requires_overwrite_flag_when_data_exists(backup_path):
    User.objects.create_user("Later")
    with pytest.raises(CommandError, match="--overwrite"):
        call_command("restore", backup_path)
    assert User.objects.filter(username="Later").exists()


def break_foreign_key(lines):
    columns, row = get_columns_and_first_row(lines, "parties_savedparty")
    row[columns.index("owner_id")] = 10**9


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-500]), "cut short"),
        (lambda path: path.write_text("A list"), "not a file made by"),
        (lambda path: path.unlink(), "No such file"),
        (lambda path: rewrite_backup(path, lambda lines: lines.pop()), "cut short"),
        (
            lambda path: rewrite_backup(path, lambda lines: lines[0].update(version=2)),
            "newer release",
        ),
        (
            lambda path: rewrite_backup(
                path, lambda lines: lines[0]["migrations"].append(["parties", "9999"])
            ),
            "newer release",
        ),
        (lambda path: rewrite_backup(path, break_foreign_key), "damaged"),
    ],
)
def test_a_bad_file_changes_nothing(backup_path, corrupt, message):
    User.objects.create_user("Later")
    before = dump_all_rows()
    corrupt(backup_path)
    with pytest.raises(CommandError, match=message):
        call_command("restore", backup_path, "--overwrite")
    assert dump_all_rows() == before


def test_line_past_the_limit_is_rejected(backup_path, monkeypatch):
    monkeypatch.setattr("builder.hosting.backups.MAX_LINE_BYTES", 2**20)
    rewrite_backup(backup_path, lambda lines: lines[0].update(made="a" * 2**20))
    with pytest.raises(CommandError, match="damaged"):
        call_command("restore", backup_path, "--overwrite")


def test_backup_overwrites_only_backup_files(backup_path, tmp_path):
    call_command("backup", backup_path)
    (other := tmp_path / "eldfall.sqlite3").write_text("precious")
    with pytest.raises(CommandError, match="is not a backup"):
        call_command("backup", other)
    assert other.read_text() == "precious"


def test_nul_character_from_sqlite_does_not_fail_restore(backup_path):
    def insert_nul(lines):
        columns, row = get_columns_and_first_row(lines, "events_event")
        row[columns.index("name")] = "Cup\0"

    rewrite_backup(backup_path, insert_nul)
    call_command("restore", backup_path, "--overwrite")
    assert Event.objects.get().name in ("Cup\0", "Cup\ufffd")


@pytest.mark.slow
def test_a_site_moves_to_a_new_sqlite_and_back_with_nothing_lost(backup_path, tmp_path):
    """With DATABASE_URL set, this crosses between PostgreSQL and SQLite in both directions."""
    before, deleted_id = dump_all_rows(), User.objects.latest("pk").pk + 1
    assert run_eldfall(tmp_path / "new", "restore", backup_path).returncode == 0
    script = (
        "print(User.objects.create_user('Next').pk); User.objects.get(username='Next').delete()"
    )
    assert int(run_eldfall(tmp_path / "new", "shell", "-v0", "-c", script).stdout) == deleted_id + 1
    assert run_eldfall(tmp_path / "new", "backup", tmp_path / "back").returncode == 0
    call_command("restore", tmp_path / "back", "--overwrite")
    assert dump_all_rows() == before
    assert User.objects.create_user("After").pk == deleted_id + 2


@pytest.mark.slow
def test_backup_from_earlier_migrations_is_migrated(backup_path, data_dir):
    assert run_eldfall(data_dir, "restore", backup_path).returncode == 0
    assert run_eldfall(data_dir, "migrate", "axes", "0005", "--skip-checks").returncode == 0
    assert run_eldfall(data_dir, "backup", backup_path).returncode == 0
    assert b'["axes","0006' not in gzip.decompress(backup_path.read_bytes())
    before = dump_all_rows()
    SavedParty.objects.all().delete()
    call_command("restore", backup_path, "--overwrite")
    assert dump_all_rows() == before
