"""`eldfall convert`."""

from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from builder.catalogue.cache import get_catalogue
from builder.catalogue.startup import ensure_database_ready
from builder.commands.base import EldfallCommand
from builder.commands.files import handle_broken_pipe, load_list_file
from builder.lists.escaping import quote_excerpt, replace_unprintable
from builder.lists.exceptions import SerializationError
from builder.lists.formats.writers import WRITERS


class Command(EldfallCommand):
    help = "Print a list in another format. The reader's notes go to standard error."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", metavar="FILE", help="a list in any format; - is standard input"
        )
        parser.add_argument("--to", required=True, choices=list(WRITERS))

    def handle(self, *args: Any, file: str, to: str, **options: Any) -> None:
        ensure_database_ready()
        parse_result = load_list_file(file)
        for note in parse_result.notes:
            self.stderr.write(f"note: {note}", style_func=str)
        try:
            text = WRITERS[to].write(parse_result.party, get_catalogue(parse_result.party.edition))
        except SerializationError as error:
            question_lines = "".join(
                f"\n  {quote_excerpt(question.text)}: {replace_unprintable(question.message)}"
                for question in parse_result.party.questions
            )
            raise CommandError(f"{file}: {error}{question_lines}", returncode=1) from None
        with handle_broken_pipe():
            self.stdout.write(text, ending="")
