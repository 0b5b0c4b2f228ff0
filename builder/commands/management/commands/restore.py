"""`eldfall restore`."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from builder.commands.base import EldfallCommand
from builder.events.services.revalidation import apply_corrections_to_events
from builder.exceptions import OperationRejectedError
from builder.hosting.backups import format_row_counts, restore_backup


class Command(EldfallCommand):
    help = "Bring back a file made by `eldfall backup`, on SQLite or PostgreSQL."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--overwrite", action="store_true", help="replace all that the database holds now"
        )

    def handle(self, *args: Any, file: Path, overwrite: bool, **options: Any) -> None:
        try:
            counts = restore_backup(file, overwrite=overwrite)
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.", returncode=2) from error
        except OperationRejectedError as error:
            raise CommandError(f"{error} Nothing was restored.", returncode=2) from error
        apply_corrections_to_events()
        self.stdout.write(f"Restored {format_row_counts(counts)} from {file}")
