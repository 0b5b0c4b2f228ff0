"""`eldfall serve`."""

import os
import shutil
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.db import OperationalError
from django.urls import reverse

from builder.accounts.services import create_first_staff_token
from builder.catalogue.startup import ensure_database_ready
from builder.commands.base import EldfallCommand
from builder.events.services.revalidation import apply_corrections_to_events
from builder.guards import errors
from builder.hosting.server import create_listener, list_site_urls, run_site
from builder.hosting.tasks import purge_expired_data
from builder.printing import cache
from builder.site_address import set_listening_address


class Command(EldfallCommand):
    help = "Get the database ready and serve the site."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--host",
            default="127.0.0.1",
            help="0.0.0.0 lets other devices on the network in (default: this machine only)",
        )
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")
        parser.add_argument(
            "--workers",
            type=int,
            default=min(4, os.cpu_count() or 1),
            help="processes (default: one for each core, up to 4)",
        )

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        if workers < 1:
            raise CommandError("--workers must be at least 1.", returncode=2)
        with create_listener(host, port) as listener:
            set_listening_address(*listener.getsockname()[:2])
            local_url, *network_urls = (f"{url}/" for url in list_site_urls(listener))
            token = _prepare_site()
            run_site(
                listener,
                workers,
                lambda: self.print_startup_message(local_url, network_urls, token),
            )

    def print_startup_message(
        self, local_url: str, network_urls: list[str], token: str | None
    ) -> None:
        self.stdout.write(f"Eldfall is at {local_url}")
        if settings.SITE_URL:
            self.stdout.write(f"Its public address is {settings.SITE_URL}/")
        elif network_urls:
            self.stdout.write(f"From other devices on this network: {' or '.join(network_urls)}")
        if token:
            site = settings.SITE_URL or local_url.rstrip("/")
            link = site + reverse("my_account:first_staff", args=[token])
            self.stdout.write(f"Make its first staff account, within a day, at {link}")
        self.stdout.write(f"Its data folder is {settings.DATA_DIR}. Ctrl+C stops it.")
        self.stdout.flush()


def _prepare_site() -> str | None:
    """Set up the database, purge expired data and apply edition corrections to events.

    If the SQLite disk is full, the print cache is deleted first. Return the secret token of the
    link that creates the site's first staff account, or None if none is needed or the disk is too
    full to store it. Raise `CommandError` if a full disk prevents the database setup.
    """
    if errors.is_sqlite_disk_full():  # SQLite needs free space even to read
        shutil.rmtree(cache.get_cache_directory(), ignore_errors=True)
    try:
        ensure_database_ready()
    except OperationalError as error:
        if errors.is_disk_full_error(error):
            cause = f"Make room on the database’s disk. The data folder is {settings.DATA_DIR}."
            raise CommandError(cause, returncode=2) from error
        raise
    with errors.suppress_disk_full():
        purge_expired_data()
        apply_corrections_to_events()
        return create_first_staff_token()
    return None
