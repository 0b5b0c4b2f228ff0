"""Export entries, games and standings as CSV, XLSX or JSON, for an event or for one user."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from builder.accounts.models import User
from builder.events.models import Entry, Event
from builder.events.names import sanitize_text
from builder.events.permissions import (
    Viewer,
    list_managed_events,
)
from builder.events.rounds.selectors import EventResults, get_event_results
from builder.events.selectors import EntryRow
from builder.events.visibility import (
    STATUS_LABELS,
    Submission,
    VisibleSubmission,
    list_entry_submissions,
)
from builder.lists.diff import format_model_line
from builder.lists.escaping import escape_csv_cell
from builder.lists.formats.document import write_document

CellValue = str | int
CellsByColumn = dict[str, CellValue]
_Exporter = Callable[[Event, list[EntryRow], EventResults], bytes]

# Each of these maps a column's title to its width in a workbook.
_GAME_COLUMNS = {
    "Round": 8,
    "Table": 8,
    "Player": 28,
    "VP": 8,
    "Opponent": 28,
    "VP against": 12,
    "Result": 10,
}
_TOTAL_COLUMNS = {
    "Place": 8,
    "Tournament points": 19,
    "VP": 8,
    "VP against": 12,
    "Opponents’ points": 19,
}
_STANDING_COLUMNS = {"Place": 8, "Player": 28} | _TOTAL_COLUMNS
_ROUND_COLUMNS = {"table": 14, "opponent": 28, "VP": 12, "VP against": 19, "result": 15}

_ENTRY_COLUMNS = {
    "Player": 28,
    "Faction": 22,
    "Points": 8,
    "Verdict": 15,
    "Status": 11,
    "Handed in": 26,
    "Checksum": 14,
    "Leader": 24,
    "Ruled by": 16,
    "Reason": 30,
    "Findings": 50,
    "List": 80,
}
MAX_CELL_LENGTH = 32_767  # Excel's limit.


def _build_game_records(results: EventResults, player_names: dict[str, str]) -> list[CellsByColumn]:
    records = []
    for game in results.games:
        cells: CellsByColumn = {
            "Round": game["round"],
            "Table": game["table"] or "",
            "Result": game["result"] or "",
        }
        # A bye has one player, and a game without a result has no VP.
        names = [player_names[key] for key in game["players"]]
        cells.update(zip(("Player", "Opponent"), names, strict=False))
        cells.update(zip(("VP", "VP against"), game["vp"] or (), strict=False))
        records.append(cells)
    return records


def _build_standing_records(
    results: EventResults, player_names: dict[str, str]
) -> dict[str, CellsByColumn]:
    """Return each player's row of the standings table, keyed by entry key.

    A row maps column titles to values. `player_names` maps entry keys to names.
    """
    return {
        standing["player"]: {
            "Place": standing["place"],
            "Player": player_names[standing["player"]],
            "Tournament points": standing["points"],
            "VP": standing["vp"],
            "VP against": standing["vp_against"],
            "Opponents’ points": standing["opponents_points"],
        }
        for standing in results.standings
    }


def _get_result_columns(results: EventResults) -> dict[str, int]:
    """Return `{column title: width}` for the results to append to the exported table of entries.

    These are the standings' totals, then `_ROUND_COLUMNS` for each published round, as in "Round 1
    opponent". Return {} if no round is published. Results share the table of entries because a CSV
    file can hold only one table.
    """
    round_columns = {
        f"Round {number} {name}": width
        for number in range(1, results.last_round + 1)
        for name, width in _ROUND_COLUMNS.items()
    }
    return _TOTAL_COLUMNS | round_columns if round_columns else {}


def _build_result_cells(
    results: EventResults, player_names: dict[str, str]
) -> defaultdict[str, CellsByColumn]:
    cells = defaultdict(dict, _build_standing_records(results, player_names))
    for game in results.games:
        for player_index, player in enumerate(game["players"]):
            # The missing opponent of a bye scores 0.
            vp = [*game["vp"], 0] if game["vp"] else None
            round_cells: CellsByColumn = {
                "table": game["table"] or "",
                "opponent": "".join(
                    player_names[other] for other in game["players"] if other != player
                ),
                "VP": vp[player_index] if vp else "",
                "VP against": vp[1 - player_index] if vp else "",
                "result": game["result"] or "",
            }
            cells[player] |= {
                f"Round {game['round']} {name}": round_cells[name] for name in round_cells
            }
    return cells


def export_user_event_data(user: User) -> dict[str, Any]:
    """Return `{"events": [...], "entries": [...]}` for `user`, as JSON values.

    `events` has the settings of the events that they organise or judge, without any lists.
    `entries` has the entries that they own, each with its private link, games and all versions. A
    version that the private link hides has only its metadata and legality, not its
    content.
    """
    entries = Entry.objects.filter(owner__user=user).select_related("event").order_by("pk")
    return {
        "events": [
            _serialize_event(event)
            | {"role": "organiser" if event.organiser_id == user.pk else "judge"}
            for event in list_managed_events(user)
        ],
        "entries": [_serialize_entry(entry) for entry in entries],
    }


def _serialize_event(event: Event) -> dict[str, Any]:
    scalar_fields = "name rounds time_zone edition play kind party_size roster_size banned sample"
    detail_fields = ("venue", "description", "contact", "player_cap")
    return {name: getattr(event, name) for name in (*scalar_fields.split(), *detail_fields)} | {
        "start_time": event.start_time.isoformat("minutes") if event.start_time else None,
        "date": event.date.isoformat(),
        "deadline": event.deadline.astimezone(event.zone).isoformat(),
        "revealed": event.revealed is not None,
    }


def _serialize_submission(submission: Submission) -> dict[str, Any]:
    public_fields = {
        "version": submission.number,
        "round": submission.round or None,
        "handed_in": submission.handed_in.isoformat(),
        "late": submission.is_late,
        "after_reveal": submission.after_reveal,
        "legal": submission.is_legal,
        "needs_checking": submission.verdict_status == "needs-checking",
        "ruling": submission.ruling or None,
    }
    if not submission.is_visible:
        return public_fields
    return public_fields | {
        "reason": submission.reason,
        "checksum": submission.checksum,
        "party": write_document(submission.party),
        "verdict": submission.snapshot.as_api_verdict(),
    }


def _serialize_original(submission: VisibleSubmission) -> dict[str, Any]:
    review = submission.review
    text = review.uncorrected_text or review.text
    return {"version": submission.number, "text": text, "jpegs": review.images}


def _serialize_entry(entry: Entry) -> dict[str, Any]:
    submissions = list_entry_submissions(Viewer.LINK_HOLDER, entry)
    return {
        "event": entry.event.name,
        "player": entry.player,
        "receipt": entry.private_path,
        "withdrawn": entry.withdrawn is not None,
        "versions": [_serialize_submission(submission) for submission in submissions],
        "originals": [
            _serialize_original(submission)
            for submission in submissions
            if submission.is_visible and submission.has_original and submission.source == "player"
        ],
        "id": entry.key,
        "games": [
            game for game in get_event_results(entry.event).games if entry.key in game["players"]
        ],
    }


def export_event_csv(event: Event, rows: list[EntryRow], results: EventResults) -> bytes:
    output, table = io.StringIO(), _build_table(*_build_worksheets(event, rows, results)["Entries"])
    csv.writer(output).writerows([escape_csv_cell(cell) for cell in record] for record in table)
    # Without the byte order mark, Excel decodes accents wrongly.
    return output.getvalue().encode("utf-8-sig")


def export_event_xlsx(event: Event, rows: list[EntryRow], results: EventResults) -> bytes:
    # Imported lazily: openpyxl is slow to import, and few requests need it.
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    workbook = Workbook()
    workbook.remove(workbook.worksheets[0])
    for title, (columns, records) in _build_worksheets(event, rows, results).items():
        sheet = workbook.create_sheet(title)
        sheet.freeze_panes = "B2"
        for row_number, record in enumerate(_build_table(columns, records), 1):
            for column, value in enumerate(record, 1):
                cell = sheet.cell(row_number, column, value)
                if isinstance(value, str):
                    # Store as text, so that Excel never reads a formula, date or number.
                    cell.data_type, cell.number_format = "s", "@"
        for column, width in enumerate(columns.values(), 1):
            sheet.cell(1, column).font = Font(bold=True)
            sheet.column_dimensions[get_column_letter(column)].width = width
        sheet.auto_filter.ref = sheet.dimensions
    output = io.BytesIO()
    workbook.save(output)
    return output.getvalue()


def export_event_json(event: Event, rows: list[EntryRow], results: EventResults) -> bytes:
    entries = [
        {
            "id": row.entry.key,
            "player": row.entry.player,
            "status": row.state,
            "attendance": row.entry.attendance,
            "list": _serialize_submission(row.main_list) if row.main_list else None,
            "rounds": [_serialize_submission(row.rounds[number]) for number in sorted(row.rounds)],
        }
        for row in rows
    ]
    document = {
        "format": "eldfall-event",
        "version": 1,
        **_serialize_event(event),
        "entries": entries,
    }
    document |= {"games": results.games, "standings": results.standings}
    return json.dumps(document, ensure_ascii=False, indent=2).encode()


# Maps a file extension to its content type and exporter.
EVENT_EXPORT_FORMATS: dict[str, tuple[str, _Exporter]] = {
    "csv": ("text/csv; charset=utf-8", export_event_csv),
    "xlsx": (
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        export_event_xlsx,
    ),
    "json": ("application/json", export_event_json),
}


def _build_worksheets(
    event: Event, rows: list[EntryRow], results: EventResults
) -> dict[str, tuple[dict[str, int], list[CellsByColumn]]]:
    """Return the export's tables as `{worksheet title: (column widths, records)}`.

    The widths and each record are keyed by column title. "Entries" is always present, with a record
    for each of `rows`. "Standings" and "Games" are present only if `results` has games.
    """
    player_names = {row.entry.key: row.entry.player for row in rows}
    result_cells = _build_result_cells(results, player_names)
    entries = [result_cells[row.entry.key] | _build_entry_cells(event, row) for row in rows]
    worksheets = {
        "Entries": (_get_entry_columns(event, rows) | _get_result_columns(results), entries)
    }
    if results.games:
        standings = list(_build_standing_records(results, player_names).values())
        worksheets["Standings"] = _STANDING_COLUMNS, standings
        worksheets["Games"] = (_GAME_COLUMNS, _build_game_records(results, player_names))
    return worksheets


def _get_entry_columns(event: Event, rows: list[EntryRow]) -> dict[str, int]:
    columns = _ENTRY_COLUMNS | {f"Round {number} party": 30 for number in event.round_numbers}
    if any(row.entry.attendance != "signed-up" for row in rows):
        columns["Attendance"] = 12
    if any(_describe_timing(row) for row in rows):
        columns["Timing"] = 30
    return columns


def _describe_timing(row: EntryRow) -> str:
    labels = row.main_list.timing_labels if row.main_list else []
    for number, submission in sorted(row.rounds.items()):
        labels += [f"Round {number}: {label}" for label in submission.timing_labels]
    return "; ".join(labels)


def _format_round_verdict(submission: Submission) -> str:
    verdict = submission.status_label
    if submission.ruling and not submission.is_legal:
        verdict += " (overruled)" if submission.is_overruled else " (returned)"
    if submission.is_visible and (errors := submission.snapshot.errors):
        verdict += ": " + " ".join(error.message for error in errors)
    return verdict


def _build_table(columns: dict[str, int], records: list[CellsByColumn]) -> list[list[CellValue]]:
    return [
        list(columns),
        *([_sanitize_cell(record.get(name, "")) for name in columns] for record in records),
    ]


def _build_entry_cells(event: Event, row: EntryRow) -> CellsByColumn:
    cells: CellsByColumn = {
        "Player": row.entry.player,
        # Other programs read this column as the verdict alone. A return is reported in "Status".
        "Verdict": STATUS_LABELS["legal"] if row.status == "returned" else row.verdict,
        "Status": row.state,
        "Attendance": row.entry.attendance,
        "Timing": _describe_timing(row),
    }
    for number, round_party in row.rounds.items():
        cells[f"Round {number} party"] = _format_round_verdict(round_party)
    main_list, catalogue = row.main_list, event.catalogue
    if main_list:
        cells["Handed in"] = main_list.handed_in.astimezone(event.zone).isoformat(" ", "seconds")
        cells["Ruled by"] = main_list.ruled_by.username if main_list.ruled_by else ""
    if main_list and main_list.is_visible:
        party, snapshot = main_list.party, main_list.snapshot
        leaders = [
            catalogue.get_profile_name(model.profile) for model in party.models if model.leader
        ]
        lines = [format_model_line(model, catalogue) for model in party.models]
        lines += [
            f"{catalogue.get_upgrade_name(purchase.upgrade)} (pool)" for purchase in party.pool
        ]
        cells |= {
            "Faction": snapshot.faction_label,
            "Points": snapshot.total,
            "Checksum": main_list.checksum,
            "Leader": ", ".join(leaders),
            "Reason": main_list.reason,
            "Findings": " ".join(finding.message for finding in snapshot.findings),
            "List": " | ".join(lines),
        }
    return cells


def _sanitize_cell(cell: CellValue) -> CellValue:
    return sanitize_text(cell)[:MAX_CELL_LENGTH] if isinstance(cell, str) else cell
