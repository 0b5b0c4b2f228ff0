"""The base classes of the commands."""

import secrets
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from builder.catalogue.cache import get_catalogue
from builder.catalogue.startup import ensure_database_ready
from builder.commands.files import handle_broken_pipe, load_list_file
from builder.exceptions import OperationRejectedError
from builder.printing.options import DEFAULT_CARD_OPTIONS, PRINT_CHOICES
from rules import Catalogue, Party


class EldfallCommand(BaseCommand):
    """A command that reports an `OperationRejectedError` as a `CommandError` with exit status 2."""

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except OperationRejectedError as error:
            raise CommandError(str(error), returncode=2) from error


class PdfCommand(EldfallCommand):
    requires_system_checks = []

    def add_print_options(self, parser: ArgumentParser, *names: str) -> None:
        parser.add_argument(
            "-o", "--output", required=True, metavar="OUT.pdf", help="- is standard output"
        )
        for name in names:
            default = getattr(DEFAULT_CARD_OPTIONS, name)
            parser.add_argument(
                f"--{name}",
                choices=PRINT_CHOICES[name],
                default=default,
                help=f"default: {default}",
            )

    def render_pdf(self, options: dict[str, Any]) -> bytes:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        ensure_database_ready()
        pdf = self.render_pdf(options)
        if options["output"] == "-":
            with handle_broken_pipe():
                sys.stdout.buffer.write(pdf)
            return
        try:
            _write_atomically(Path(options["output"]), pdf)
        except OSError as error:
            message = f"{options['output']} cannot be written: {error.strerror or error}."
            raise CommandError(message, returncode=2) from None

    def load_party(self, path: str) -> tuple[Party, Catalogue]:
        parse_result = load_list_file(path)
        for note in parse_result.notes:
            location = f"{path}:{note.line}" if note.line else path
            self.stderr.write(f"{location}: {note.message}", self.style.NOTICE)
        return parse_result.party, get_catalogue(parse_result.party.edition)


def _write_atomically(path: Path, data: bytes) -> None:
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_bytes(data)
        return
    path = path.resolve()
    temporary_path = path.with_name(f".{secrets.token_hex(6)}.pdf")
    try:
        temporary_path.write_bytes(data)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
