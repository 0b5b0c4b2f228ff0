"""`restore --overwrite` takes effect in a running site."""

import io
import json

import pytest
import requests
from django.core.management import call_command

from builder.catalogue import cache
from builder.catalogue.models import Edition, Profile, Upgrade
from builder.hosting import backups as hosting_backups
from builder.printing.cards.rendering import render_party_cards_pdf
from tests.releases import snapshots
from tests.support.packs import load_test_pack, make_pack
from tests.support.parties import HELIAN, make_leader, make_party
from tests.support.pdfs import extract_pdf_text
from tests.support.servers import run_eldfall, run_server

pytestmark = pytest.mark.django_db(transaction=True)
DOCUMENT = {"faction": HELIAN, "models": [{"profile": "citadel-guard", "leader": True}]}
EDITION_IDS = ("2026-08", "club")


@pytest.fixture
def backups(tmp_path):
    """Two backups with the same ids and publication times, by the Citadel Guard's cost."""
    load_test_pack(make_pack())
    paths = {}
    for cost in (41, 18):
        Profile.objects.filter(slug="citadel-guard").update(cost=cost)
        paths[cost] = tmp_path / f"cost-{cost}.backup"
        call_command("backup", paths[cost], stdout=io.StringIO())
    return paths


@pytest.mark.slow
def test_every_worker_of_two_servers_uses_restored_editions(backups, data_dir, database):
    session = requests.Session()
    session.trust_env = False

    def collect_totals(*servers):
        return {
            session.post(
                f"{server.url}/api/v1/validate",
                data=json.dumps(DOCUMENT | {"edition": edition_id}),
                headers={"Connection": "close"},
            ).json()["points"]["total"]
            for server in servers
            for edition_id in EDITION_IDS
            for _ in range(6)
        }

    assert run_eldfall(data_dir, "restore", backups[18], **database).returncode == 0
    with (
        run_server(data_dir, "--workers", "2", **database) as first,
        run_server(data_dir, "--workers", "1", **database) as second,
    ):
        assert collect_totals(first, second) == {18}
        result = run_eldfall(data_dir, "restore", backups[41], "--overwrite", **database)
        assert result.returncode == 0
        assert collect_totals(first, second) == {41}


@pytest.mark.parametrize("edition_id", EDITION_IDS)
def test_pages_and_cached_prints_use_restored_editions(
    backups, edition_id, client, empty_cache, monkeypatch
):
    def render_page_and_card():
        page = client.get("/profiles/citadel-guard", {"edition": edition_id}).text
        guard = make_party(HELIAN, make_leader("citadel-guard"), edition=edition_id)
        return page, extract_pdf_text(
            render_party_cards_pdf(guard, cache.get_catalogue(edition_id))
        )

    page, card = render_page_and_card()
    assert ">41<" not in page and "41" not in card
    with monkeypatch.context() as other_process:
        other_process.setattr(cache, "_cache_entries", {})
        call_command("restore", backups[41], "--overwrite", stdout=io.StringIO())
    page, card = render_page_and_card()
    assert ">41<" in page and "41" in card


def test_earlier_backup_is_corrected_before_the_restore_commits(monkeypatch):
    requirements_at_commit = []

    def capture_requirements(*arguments):
        upgrades = Upgrade.objects.filter(slug="traveling-duelist")
        requirements_at_commit.extend(upgrades.values_list("requires", flat=True))

    monkeypatch.setattr(hosting_backups, "emit_post_migrate_signal", capture_requirements)
    hosting_backups.restore_backup(snapshots.SINCE_1_1[0] / "backup.gz", overwrite=True)
    assert Edition.objects.count() == 2
    assert requirements_at_commit == [[{"type": "needs", "ability": "warrior"}]] * 2
