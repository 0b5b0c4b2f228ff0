"""Data that users stored with an earlier release opens intact in this one."""

import gzip
import io
import json
import re
from dataclasses import replace

import pytest
import requests
from django.core.management import call_command

from builder.accounts.guests import GUEST_COOKIE_NAME
from builder.catalogue.cache import get_catalogue
from builder.catalogue.models import Edition
from builder.catalogue.packs.exporter import write_pack
from builder.lists.formats.document import read_document
from builder.parties.links import parse_any_list
from rules import validate
from rules.checksum import compute_checksum
from tests.releases import snapshots
from tests.support.packs import find_record
from tests.support.photos import get_pixel_colour
from tests.support.servers import run_eldfall, run_server

pytestmark = pytest.mark.parametrize(
    "release", snapshots.RELEASES, ids=lambda directory: directory.name
)


@pytest.mark.parametrize("suffix", ["json", "txt", "csv", "code", "pdf"])
def test_party_file_is_parsed_intact(release, suffix, catalogue):
    party = parse_any_list((release / f"party.{suffix}").read_bytes()).party
    without_notes = suffix == "pdf" and release in snapshots.SINCE_1_1  # a sheet goes to opponents
    assert party == (replace(snapshots.PARTY, notes="") if without_notes else snapshots.PARTY)
    assert validate(party, catalogue).points.total == snapshots.TOTAL
    assert compute_checksum(party) == json.loads((release / "links.json").read_text())["checksum"]


def test_an_export_lists_its_parts_in_the_same_order(release, catalogue, db):
    stored_export = list(
        json.loads(gzip.decompress((release / "exported-pack.json.gz").read_bytes()))
    )
    current_export = json.loads(write_pack(Edition.objects.get(pk=catalogue.edition.id)))
    assert [key for key in current_export if key in stored_export] == stored_export


def test_stored_packs_load_and_give_same_verdict(release, tmp_path, db):
    exported = tmp_path / "exported.json"
    exported.write_bytes(gzip.decompress((release / "exported-pack.json.gz").read_bytes()))
    for pack, edition in ((release / "pack.json", "kept-club"), (exported, "kept-export")):
        call_command("packs", "add", str(pack))
        model = {"profile": "nightshade", "leader": True, "upgrades": [{"upgrade": "swift-boots"}]}
        party = {"edition": edition, "play": "guildsworn", "models": [model]}
        (tmp_path / "party.json").write_text(json.dumps(party))
        output = io.StringIO()
        call_command("validate", "--json", str(tmp_path / "party.json"), stdout=output)
        verdict = json.loads(output.getvalue())
        assert (verdict["legal"], verdict["points"]["total"]) == (True, 20 + 2)
        assert verdict["models"][0]["stats"]["SPD"] == 6 + 1


@pytest.mark.slow
def test_database_opens_and_is_corrected(release, tmp_path, catalogue):
    database = gzip.decompress((release / "eldfall.sqlite3.gz").read_bytes())
    (tmp_path / "eldfall.sqlite3").write_bytes(database)
    with run_server(tmp_path, "--workers", "1") as server:
        assert_site_intact(server.url, release)
    assert_edition_corrected(tmp_path)


@pytest.mark.slow
def test_backup_restores_and_is_corrected(release, data_dir, database, catalogue):
    assert run_eldfall(data_dir, "restore", release / "backup.gz", **database).returncode == 0
    assert_edition_corrected(data_dir, **database)
    with run_server(data_dir, "--workers", "1", **database) as server:
        assert_site_intact(server.url, release)


def assert_edition_corrected(data_dir, **database):
    """Assert that the stored house rules have the official corrections and their own changes."""
    export = json.loads(run_eldfall(data_dir, "packs", "export", "kept-club", **database).stdout)
    assert find_record(export, "spells", "necromancy-soul-leech")["rch"] == "10"
    assert find_record(export, "upgrades", "traveling-duelist")["requires"]
    assert "above 1" in find_record(export, "reference", "environment-scorching")["text"]
    assert find_record(export, "profiles", "nightshade")["cost"] == 20


def assert_site_intact(site_url, release):
    links = json.loads((release / "links.json").read_text())
    session = requests.Session()
    session.trust_env = False
    session.cookies[GUEST_COOKIE_NAME] = snapshots.GUEST_COOKIE

    def get_page(path):
        response = session.get(site_url + path)
        assert response.status_code == 200, path
        return response.text

    def post_form(path, **fields):
        fields["csrfmiddlewaretoken"] = session.cookies["csrftoken"]
        assert session.post(site_url + path, fields).status_code == 200, path

    def export_party():
        return read_document(get_page(f"{links['party']}/export/json"), get_catalogue)

    assert export_party() == snapshots.PARTY
    assert "Swift Boots" in get_page(links["club_party"])
    assert "Night Hunt" in get_page(links["shared"])
    assert links["checksum"] in get_page(links["receipt"])
    assert "Winter Open" in get_page(links["invitation"])
    post_form(f"{links['party']}/change", action="undo", revision=2)
    assert export_party() == replace(snapshots.PARTY, pool=())
    post_form("/account/login", username=snapshots.USER, password=snapshots.PASSWORD)
    assert "Player 1" in get_page(links["desk"])
    if release in snapshots.SINCE_1_1:
        stored_export, current_export = (
            json.loads((release / "event.json").read_text()),
            json.loads(get_page(links["tournament"])),
        )
        assert len(stored_export["standings"]) == 5
        assert (current_export["games"], current_export["standings"]) == (
            stored_export["games"],
            stored_export["standings"],
        )
        thumbnail = re.search(r"/photos/[\w-]+/thumbnail.jpg", get_page(links["party"]))[0]
        assert get_pixel_colour(session.get(site_url + thumbnail).content) == "red"
