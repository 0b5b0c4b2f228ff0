"""`eldfall sheet`."""

from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from builder.commands.base import PdfCommand
from builder.printing.sheets import (
    DEFAULT_LOG_ROUNDS,
    MAX_LOG_ROUNDS,
    render_play_sheet_pdf,
    render_sheet_pdf,
)


class Command(PdfCommand):
    help = "Print a party's tournament list, or its play sheet."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a list; - is standard input")
        self.add_print_options(parser, "paper")
        parser.add_argument("--kind", choices=("list", "play"), default="list")
        parser.add_argument("--event", default="", metavar="NAME")
        parser.add_argument(
            "--rounds", type=int, default=DEFAULT_LOG_ROUNDS, help="rounds to fill in on a roster"
        )
        parser.add_argument("--site", default="", metavar="URL", help="for the QR code's link")

    def render_pdf(self, options: dict[str, Any]) -> bytes:
        if not 1 <= options["rounds"] <= MAX_LOG_ROUNDS:
            raise CommandError(f"--rounds must be from 1 to {MAX_LOG_ROUNDS}.", returncode=2)
        if options["site"] and not options["site"].startswith(("http://", "https://")):
            raise CommandError("--site must start with https:// or http://.", returncode=2)
        party, catalogue = self.load_party(options["file"])
        if options["kind"] == "play":
            return render_play_sheet_pdf(party, catalogue, paper=options["paper"])
        sheet_options = {name: options[name] for name in ("paper", "event", "rounds", "site")}
        return render_sheet_pdf(party, catalogue, **sheet_options)
