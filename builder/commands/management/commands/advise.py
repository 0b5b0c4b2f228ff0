import json
from typing import Any

from django.core.management.base import CommandParser

from builder.catalogue.cache import get_catalogue
from builder.catalogue.startup import ensure_database_ready
from builder.commands.base import EldfallCommand
from builder.commands.files import handle_broken_pipe, load_list_file
from builder.lists.escaping import replace_unprintable
from builder.lists.presenters import serialize_advice
from builder.parties.presenters.advice import (
    BOUND_REACHED_MESSAGE,
    get_advice_heading,
    get_advice_note,
)
from rules import Catalogue, Party
from rules.advice import Advice, advise
from rules.prices import compute_party_cost


class Command(EldfallCommand):
    help = "Suggest how to repair an illegal party, or how to spend what a legal one has left."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a list in any format, or - for stdin")
        parser.add_argument("--json", action="store_true", help="print the parties too, as JSON")

    def handle(self, *args: str, **options: Any) -> None:
        ensure_database_ready()
        parse_result = load_list_file(options["file"])
        for parse_note in parse_result.notes:
            self.stderr.write(replace_unprintable(f"note: {parse_note}"), style_func=str)
        party, catalogue = parse_result.party, get_catalogue(parse_result.party.edition)
        advice = advise(party, catalogue)
        with handle_broken_pipe():
            if options["json"]:
                self.stdout.write(json.dumps(serialize_advice(advice)))
            else:
                self.stdout.write(_format_advice(advice, party, catalogue))


def _format_advice(advice: Advice, party: Party, catalogue: Catalogue) -> str:
    remaining_points, points_name = (
        compute_party_cost(party, catalogue).left,
        catalogue.edition.points_name,
    )
    lines = [get_advice_heading(advice, remaining_points, points_name)]
    for number, suggestion in enumerate(advice.suggestions, 1):
        lines.append(
            f"{number}. {suggestion.summary} ({suggestion.total} of {party.size} {points_name})"
        )
        lines += [f"   {reason}" for reason in suggestion.reasons]
    lines += [
        get_advice_note(advice, remaining_points),
        BOUND_REACHED_MESSAGE if advice.bound_reached else "",
    ]
    return "\n".join(replace_unprintable(line) for line in lines if line)
