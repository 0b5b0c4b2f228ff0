"""`eldfall backup`."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.db import connections
from django.utils import timezone

from builder.catalogue.startup import ensure_database_ready
from builder.commands.base import EldfallCommand
from builder.exceptions import OperationRejectedError
from builder.hosting.backups import (
    format_row_counts,
    is_backup,
    list_applied_migrations,
    write_backup,
)


class Command(EldfallCommand):
    help = "Save the whole site to one file. The site can stay up."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file",
            nargs="?",
            default=".",
            type=Path,
            help="the file to write, or a folder for a dated one (default: this folder)",
        )

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        database = connections["default"]
        if not list_applied_migrations(
            database
        ):  # an older database is saved as it is, not migrated first
            ensure_database_ready()
        try:
            if file.is_dir():
                file /= f"eldfall-{timezone.now():%Y%m%d-%H%M%S}.backup"
            if file.exists() and not _is_replaceable(file):
                raise OperationRejectedError(
                    "%(path)s exists and is not a backup. Choose another name.",
                    code="file-exists",
                    path=file,
                )
            counts = write_backup(database, file)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.", returncode=2) from error
        self.stdout.write(f"Saved {format_row_counts(counts)} to {file}")


def _is_replaceable(file: Path) -> bool:
    """Return whether `file` is empty or a backup, so that a typo cannot overwrite the database."""
    return file.is_file() and (file.stat().st_size == 0 or is_backup(file))
