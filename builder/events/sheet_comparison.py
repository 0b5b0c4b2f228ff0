"""Compare a printed sheet with the submitted lists that a staff member may see."""

from dataclasses import dataclass

from builder.catalogue.cache import get_catalogue
from builder.events import diff as event_diff
from builder.events.models import Entry, Event, Version
from builder.events.permissions import Viewer
from builder.events.visibility import list_visible_submissions
from builder.lists.formats.code import read_code
from rules.checksum import compute_checksum
from rules.party import strip_hidden


@dataclass(frozen=True)
class PrintedSheetComparison:
    checksum: str
    results: list[event_diff.SheetComparison]
    similar_versions: list[Version]  # those that a mistyped checksum may mean
    may_be_sealed: bool  # the sheet may be a round's party that the viewer may not see


def compare_printed_sheet(
    viewer: Viewer, event: Event, code_text: str, entry: Entry | None = None
) -> PrintedSheetComparison:
    """Compare a sheet with the lists of `entry`, or of every entry of `event`.

    `code_text` is the sheet's checksum, or the code or link in its QR code; otherwise raise
    ParseError. The caller must have checked `can_view_main_lists`.
    """
    printed_party, checksum = None, event_diff.parse_checksum(code_text)
    if checksum is None:
        code = code_text.rpartition("/")[2].partition("?")[0]
        printed_party = strip_hidden(read_code(code, get_catalogue))
        checksum = compute_checksum(printed_party)
    entries = event.entries.filter(removed=None)
    submissions = list_visible_submissions(viewer, event, entries, with_replaced=True)
    versions = [submission.version for submission in submissions if submission.is_visible]
    results = event_diff.compare_sheet(versions, checksum, printed_party, entry)
    is_roster = printed_party is not None and printed_party.kind == "roster"
    sealed_entry_ids = {
        submission.entry.pk
        for submission in submissions
        if submission.current and not submission.is_visible and not is_roster
    }
    visible_results = [
        result
        for result in results
        if not event_diff.may_match_sealed_party(result, sealed_entry_ids)
    ]
    is_incomplete = len(visible_results) < len(results) or not results
    return PrintedSheetComparison(
        checksum,
        visible_results,
        [] if printed_party else event_diff.find_similar_checksums(versions, checksum),
        may_be_sealed=bool(sealed_entry_ids) and is_incomplete,
    )
