"""Store this release's data, for the tests of later releases.

Usage: python -m tests.releases.create_snapshot 1.2.0
"""

import gzip
import json
import sys
from dataclasses import replace
from pathlib import Path

from scripts.benchmarks.harness import make_temporary_directory, start_django
from tests.releases import snapshots
from tests.support import chromium
from tests.support.play_page import get_counter, get_tile, tap_buttons
from tests.support.servers import run_eldfall, run_server


def populate_site():
    from django.test import Client
    from django.utils import timezone

    from builder.accounts.guests import GUEST_COOKIE_NAME
    from builder.events.rounds.demo import create_finished_demo_event
    from builder.parties.services.parties import create_share_link, save_party
    from rules.checksum import compute_checksum
    from tests.support.photos import upload_test_photo
    from tests.support.saved_parties import save_party_for
    from tests.support.tournament import enter_player, get_or_create_user, make_event

    guest = Client()
    guest.cookies[GUEST_COOKIE_NAME] = snapshots.GUEST_COOKIE
    saved_party = save_party_for(guest, replace(snapshots.PARTY, pool=()))
    save_party(saved_party, snapshots.PARTY, saved_party.revision)
    create_share_link(saved_party)
    saved_party.refresh_from_db()
    organiser, event = get_or_create_user(snapshots.USER), make_event()
    organiser.set_password(snapshots.PASSWORD)
    organiser.save()
    upload_test_photo(guest, "nightshade", "red")
    tournament = create_finished_demo_event(organiser, 5, timezone.now())
    return {
        "tournament": f"{tournament.get_absolute_url()}/entries.json",
        "party": saved_party.get_absolute_url(),
        "club_party": save_party_for(guest, snapshots.CLUB_PARTY).get_absolute_url(),
        "shared": f"/s/{saved_party.share_token}",
        "receipt": enter_player(event, party=snapshots.PARTY).private_path,
        "invitation": f"/join/{event.invitation}",
        "desk": event.get_absolute_url(),
        "checksum": compute_checksum(snapshots.PARTY),
    }


def capture_stored_game(data_dir, party_path):
    """Return the game that the browser stores after one Wound to the rider, with a Quest."""
    from playwright.sync_api import expect, sync_playwright

    from builder.accounts.guests import GUEST_COOKIE_NAME

    with run_server(data_dir, "--workers", "1") as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(**chromium.get_launch_options()).new_page()
        page.context.add_cookies(
            [{"name": GUEST_COOKIE_NAME, "value": snapshots.GUEST_COOKIE, "url": server.url}]
        )
        page.goto(f"{server.url}{party_path}/play?start=1&quest={snapshots.QUESTS[0]}")
        rider = get_tile(page, "Slayer Dragoon")
        tap_buttons(rider, "Wound")
        expect(get_counter(rider, "hp")).to_have_text("2/3")
        return page.evaluate("async () => (await import('/static/play/storage.js')).loadGame()")


def create_snapshot(directory):
    start_django()
    from django.conf import settings
    from django.db import connection

    from builder.lists.formats.document import write_json
    from builder.parties.links import parse_any_list
    from tests.support.tournament import make_logged_in_client

    def run_command(*arguments):
        result = run_eldfall(settings.DATA_DIR, *arguments)
        result.check_returncode()
        return result.stdout

    directory.mkdir()
    (directory / "party.json").write_text(write_json(snapshots.PARTY))
    for format_name, name in (("text", "party.txt"), ("csv", "party.csv"), ("code", "party.code")):
        (directory / name).write_text(
            run_command("convert", directory / "party.json", "--to", format_name)
        )
    run_command("sheet", directory / "party.json", "-o", directory / "party.pdf")
    (directory / "pack.json").write_text(json.dumps(snapshots.PACK, indent=2) + "\n")
    run_command("packs", "add", directory / "pack.json")
    exported = run_command("packs", "export", snapshots.PACK["edition"], "--as", "kept-export")
    (directory / "exported-pack.json.gz").write_bytes(gzip.compress(exported.encode()))
    ambiguous_party = replace(
        parse_any_list(snapshots.AMBIGUOUS_LIST).party, quests=snapshots.QUESTS
    )
    (directory / "unsure.json").write_text(write_json(ambiguous_party))
    (directory / "unsure.code").write_text(
        run_command("convert", directory / "unsure.json", "--to", "code")
    )
    links = populate_site()
    (directory / "links.json").write_text(json.dumps(links, indent=2) + "\n")
    (directory / "event.json").write_bytes(
        make_logged_in_client(snapshots.USER).get(links["tournament"]).content
    )
    game = capture_stored_game(settings.DATA_DIR, links["party"])
    (directory / "game.json.gz").write_bytes(gzip.compress(json.dumps(game).encode()))
    run_command("backup", directory / "backup.gz")
    copy_path = make_temporary_directory() / "copy.sqlite3"
    connection.cursor().execute("VACUUM INTO %s", [str(copy_path)])
    (directory / "eldfall.sqlite3.gz").write_bytes(gzip.compress(copy_path.read_bytes()))


if __name__ == "__main__":
    create_snapshot(Path(__file__).parent.resolve() / sys.argv[1])
