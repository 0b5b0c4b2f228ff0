"""`eldfall packs`."""

import io
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from builder.catalogue.cache import get_catalogue, get_current_edition_id, list_published_editions
from builder.catalogue.diff import EditionDiff
from builder.catalogue.fixtures import list_example_packs
from builder.catalogue.models import Edition
from builder.catalogue.packs.exporter import write_pack
from builder.catalogue.packs.importer import MAX_PACK_BYTES, add_pack, read_pack
from builder.catalogue.services import set_current_edition
from builder.catalogue.startup import ensure_database_ready
from builder.catalogue.validators.base import InvalidContentError, suggest_spelling
from builder.commands.base import EldfallCommand
from builder.commands.files import handle_broken_pipe
from builder.editions.selectors import compute_edition_impact

EXIT_REJECTED = 2


class Command(EldfallCommand):
    help = "Add, check, list and export editions, and choose the current one."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        for name, help_text in (
            ("add", "Add a pack as a new edition."),
            ("check", "Show what a pack would change, or its faults. Adds nothing."),
        ):
            actions.add_parser(name, help=help_text).add_argument(
                "file", help="A file, the name of an example, or - for standard input."
            )
        actions.add_parser("list", help="List the editions and the example packs.")
        use_parser = actions.add_parser("use", help="Make an edition this site’s current one.")
        use_parser.add_argument("edition")
        export_parser = actions.add_parser("export", help="Print an edition as a pack.")
        export_parser.add_argument("edition")
        export_parser.add_argument(
            "--as", dest="new_id", metavar="ID", help="Give the pack another id."
        )

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        ensure_database_ready()
        with handle_broken_pipe():
            if action == "list":
                self._list_editions()
            elif action == "use":
                self._use_edition(options["edition"])
            elif action == "export":
                self._export_edition(options["edition"], options["new_id"])
            else:
                self._load_pack(options["file"], should_add=action == "add")

    def _load_pack(self, file: str, *, should_add: bool) -> None:
        try:
            pack = read_pack(_read_pack_file(file))
            if should_add:
                add_pack(pack)
        except InvalidContentError as error:
            count_label = f"{len(error.errors)} fault{'s' if len(error.errors) > 1 else ''}"
            message = f"{file} has {count_label}, and nothing was added.\n{error}"
            raise CommandError(message, returncode=EXIT_REJECTED) from None
        if pack.note:
            self.stdout.write(pack.note)
        self._print_differences(pack.differences)
        edition = pack.content.edition
        self.stdout.write(
            f"{'Added' if should_add else 'No faults in'} {edition.id}: {edition.name}"
        )

    def _print_differences(self, differences: EditionDiff) -> None:
        for change in differences.settings:
            self.stdout.write(str(change))
        for section in differences.sections:
            self.stdout.write(section.title)
            for entry in section.entries:
                changes = "; ".join(map(str, entry.changes))
                self.stdout.write(f"  {entry.name}: {changes or entry.state}")

    def _list_editions(self) -> None:
        editions = [
            *list_published_editions(),
            *Edition.objects.filter(published=None).order_by("id"),
        ]
        width = max(len(edition.id) for edition in editions)
        for edition in editions:
            state = "official" if edition.official else "unofficial"
            labels = [state if edition.published else "draft"]
            labels += ["default"] if edition.id == get_current_edition_id() else []
            labels += ["retired"] if edition.retired else []
            labels += [f"extends {edition.extends}"] if edition.extends else []
            self.stdout.write(f"{edition.id:{width}}  {edition.name} ({', '.join(labels)})")
        if available_examples := sorted(
            list_example_packs().keys() - {edition.id for edition in editions}
        ):
            self.stdout.write("\nExamples that `eldfall packs add NAME` would load:")
            self.stdout.write("\n".join(f"  {name}" for name in available_examples))

    def _use_edition(self, edition_id: str) -> None:
        edition = _get_published_edition(edition_id)
        impact = compute_edition_impact(get_catalogue(edition_id))
        set_current_edition(edition_id)
        self.stdout.write(f"The current edition is now {edition_id}: {edition.name}")
        if impact.validated_count:
            self.stdout.write(
                "Saved parties stay where they are. If their owners move them, "
                f"{impact.changed_count} of {impact.validated_count} "
                "would change total or legality."
            )
        if impact.skipped_count:
            self.stdout.write(f"The oldest {impact.skipped_count} saved parties were not checked.")

    def _export_edition(self, edition_id: str, new_id: str | None) -> None:
        edition = _get_published_edition(edition_id)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # a pack is UTF-8, whatever the locale
        self.stdout.write(write_pack(edition, new_id))


def _get_published_edition(edition_id: str) -> Edition:
    editions = {edition.id: edition for edition in list_published_editions()}
    if edition_id not in editions:
        suggestion = suggest_spelling(edition_id, editions)
        message = f"No published edition has the id “{edition_id}”.{suggestion}"
        raise CommandError(message, returncode=EXIT_REJECTED)
    return editions[edition_id]


def _read_pack_file(file: str) -> bytes:
    if file == "-":
        return sys.stdin.buffer.read(MAX_PACK_BYTES + 1)
    path = Path(file)
    try:
        if not path.is_file():
            path = list_example_packs().get(file.removesuffix(".json"), path)
        with path.open("rb") as stream:
            return stream.read(MAX_PACK_BYTES + 1)
    except OSError as error:
        suggestion = (
            ""
            if path.suffix or len(path.parts) > 1
            else suggest_spelling(file, list_example_packs())
        )
        raise CommandError(
            f"{file}: {error.strerror}.{suggestion}", returncode=EXIT_REJECTED
        ) from None
