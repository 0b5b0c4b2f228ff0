"""`eldfall validate`."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from dataclasses import replace
from typing import Any, get_args

from django.core.management.base import CommandError

from builder.catalogue.cache import get_catalogue
from builder.catalogue.startup import ensure_database_ready
from builder.commands.base import EldfallCommand
from builder.commands.files import handle_broken_pipe, parse_list_file, parse_list_files
from builder.lists.constraints import apply_constraints
from builder.lists.escaping import quote_excerpt, replace_unprintable
from builder.lists.exceptions import ParseError
from builder.lists.limits import MAX_SIZE
from builder.lists.presenters import (
    STATUS_NAMES,
    get_faction_label,
    serialize_notes,
    serialize_verdict,
)
from builder.lists.types import ParseResult
from builder.parties.edition_comparison import (
    CurrentEditionVerdict,
    serialize_current_verdict,
    validate_in_current_edition,
)
from rules import Party, Verdict
from rules.constraints import PartyConstraints
from rules.party import PlayFormat

EXIT_PARSE_ERROR = 2
EXIT_CODES = {"legal": 0, "not-legal": 1, "needs-checking": 1, "unreadable": EXIT_PARSE_ERROR}


class Command(EldfallCommand):
    help = "Judge lists. Exit 0: all legal; 1: some illegal or to check; 2: some unreadable."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files",
            nargs="+",
            metavar="FILE",
            help="a list in any format; .jsonl holds one a line; - is standard input",
        )
        parser.add_argument("--json", action="store_true", help="one line of JSON for each list")
        parser.add_argument("--size", type=_parse_size, metavar="N", help="overrules the Game Size")
        parser.add_argument(
            "--play", choices=get_args(PlayFormat), help="overrules the format of play"
        )
        parser.add_argument("--roster", metavar="FILE", help="what each party was picked from")

    def handle(self, *args: Any, files: list[str], **options: Any) -> None:
        ensure_database_ready()
        outcomes: Counter[str] = Counter()
        with handle_broken_pipe():
            roster = self._load_roster(options["roster"], options["play"])
            constraints = PartyConstraints(
                size=options["size"], play=options["play"], roster=roster
            )
            for source, parse_result in parse_list_files(files):
                outcomes[self._validate_list(source, parse_result, constraints, options)] += 1
            if outcomes.total() > 1 and not options["json"]:
                needs_checking_count = outcomes["needs-checking"]
                needs_checking_label = (
                    f"{needs_checking_count:,} to check, " if needs_checking_count else ""
                )
                self.stdout.write(
                    f"{outcomes.total():,} lists: {outcomes['legal']:,} legal, "
                    f"{outcomes['not-legal']:,} not legal, {needs_checking_label}"
                    f"{outcomes['unreadable']:,} unreadable."
                )
        if exit_code := max((EXIT_CODES[outcome] for outcome in outcomes), default=0):
            sys.exit(exit_code)

    def _load_roster(self, path: str | None, play: PlayFormat | None) -> Party | None:
        if path is None:
            return None
        try:
            parse_result = apply_constraints(
                parse_list_file(path), PartyConstraints(play=play), get_catalogue
            )
        except ParseError as error:
            raise CommandError(f"The roster {path}: {error}", returncode=EXIT_PARSE_ERROR) from None
        for note in parse_result.notes:
            if note.kind not in ("missing", "assumed") or note.line:
                self.stderr.write(f"note on the roster: {note}", style_func=str)
        for question in parse_result.party.questions:
            question_text = (
                f"{quote_excerpt(question.text)}: {replace_unprintable(question.message)}"
            )
            self.stderr.write(f"question on the roster: {question_text}", style_func=str)
        return replace(parse_result.party, kind="roster")

    def _validate_list(
        self,
        source: str,
        parse_result: ParseResult | ParseError,
        constraints: PartyConstraints,
        options: dict[str, Any],
    ) -> str:
        try:
            if isinstance(parse_result, ParseError):
                raise parse_result
            parse_result = apply_constraints(parse_result, constraints, get_catalogue)
        except ParseError as error:
            if options["json"]:
                self.stdout.write(json.dumps({"source": source, "error": str(error)}))
            else:
                self._print_lines(f"{source}: UNREADABLE", f"  {error}")
            return "unreadable"
        party = parse_result.party

        def validate_party(party: Party) -> Verdict:
            return constraints.validate_party(party, get_catalogue(party.edition))

        verdict, current_verdict = (
            validate_party(party),
            validate_in_current_edition(party, validate_party),
        )
        if options["json"]:
            head = {"source": source, "name": party.name}
            notes = {"notes": serialize_notes(parse_result)}
            body = serialize_verdict(party, verdict) | serialize_current_verdict(current_verdict)
            self.stdout.write(json.dumps(head | body | notes))
        else:
            self._print_verdict(source, parse_result, verdict, current_verdict)
        return verdict.status

    def _print_verdict(
        self,
        source: str,
        parse_result: ParseResult,
        verdict: Verdict,
        current_verdict: CurrentEditionVerdict | None,
    ) -> None:
        party, breakdown = parse_result.party, verdict.points
        catalogue, model_count = get_catalogue(party.edition), len(party.models)
        details = [
            party.name and f"“{party.name}”",
            get_faction_label(party, catalogue) + (" roster" if party.kind == "roster" else ""),
            f"{model_count} model{'' if model_count == 1 else 's'}",
            f"{breakdown.total}/{breakdown.size} {catalogue.edition.points_name}",
            f"edition {party.edition}",
        ]
        headline = STATUS_NAMES[verdict.status].upper()
        if current_verdict and current_verdict.verdict.status != verdict.status:
            current_status = STATUS_NAMES[current_verdict.verdict.status].upper()
            headline += (
                f" in {party.edition}, but {current_status} in {current_verdict.verdict.edition}"
            )
        self._print_lines(
            f"{source}: {headline}",
            f"  {', '.join(filter(None, details))}",
            *(
                f"  {finding.severity}: {finding.message} [{finding.code}]"
                for finding in verdict.findings
            ),
            *(f"  note: {note}" for note in parse_result.notes),
        )
        if current_verdict:
            self._print_lines(f"  {current_verdict.summary}")

    def _print_lines(self, *lines: str) -> None:
        for line in lines:
            self.stdout.write(replace_unprintable(line))


def _parse_size(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and 0 < int(text) <= MAX_SIZE):
        raise ArgumentTypeError(f"must be a whole number from 1 to {MAX_SIZE:,}")
    return int(text)
