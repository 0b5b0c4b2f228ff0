"""Views for the price list. Saving the price list of a published edition creates a draft."""

from itertools import count

from django.contrib import messages
from django.contrib.admin.views.decorators import staff_member_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import dateformat, timezone
from django.views.decorators.http import require_http_methods, require_safe

from builder.catalogue.models import DeletedEdition, Edition
from builder.catalogue.services import copy_to_draft
from builder.catalogue.validators.base import InvalidContentError
from builder.editions.prices import (
    PriceImportReport,
    PriceRow,
    apply_price_sheet,
    load_price_rows,
    save_price_changes,
    write_prices_csv,
)
from builder.lists.limits import MAX_WORKBOOK_BYTES


@staff_member_required
@require_http_methods(["GET", "HEAD", "POST"])
def edit_prices(request: HttpRequest, edition: str) -> HttpResponse:
    if request.method != "POST":
        edition_row = get_object_or_404(Edition, pk=edition)
        return _render_price_list(
            request, edition_row, load_price_rows(edition_row), PriceImportReport()
        )
    if "sheet" in request.FILES or "upload" in request.POST:
        return _upload_prices(request, get_object_or_404(Edition, pk=edition))
    with transaction.atomic():
        return _save_prices(
            request, get_object_or_404(Edition.objects.select_for_update(), pk=edition)
        )


@staff_member_required
@require_safe
def download_prices(request: HttpRequest, edition: str) -> HttpResponse:
    edition_row = get_object_or_404(Edition, pk=edition)
    return HttpResponse(
        # Excel needs the byte order mark.
        write_prices_csv(load_price_rows(edition_row)).encode("utf-8-sig"),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{edition_row.id}-prices.csv"'},
    )


def _upload_prices(request: HttpRequest, edition: Edition) -> HttpResponse:
    """Render the price list with the uploaded spreadsheet's values in its form, without saving."""
    rows = _load_posted_rows(request.POST, edition)
    report = PriceImportReport(["Choose a file to upload."])
    if file := request.FILES.get("sheet"):
        report = apply_price_sheet(file.read(MAX_WORKBOOK_BYTES + 1), rows, edition.points_name)
    if not report.errors and not any(row.changes for row in rows):
        report.notes.append("The sheet changes nothing.")
    return _render_price_list(request, edition, rows, report)


def _save_prices(request: HttpRequest, edition: Edition) -> HttpResponse:
    rows = _load_posted_rows(request.POST, edition)
    if any(row.errors for row in rows):
        return _render_price_list(request, edition, rows, PriceImportReport())
    if edition.published:
        if not any(row.changes for row in rows):
            return _render_price_list(
                request, edition, rows, PriceImportReport(notes=["No price was changed."])
            )
        draft_id, name = _generate_draft_id_and_name()
        try:
            draft = copy_to_draft(edition, draft_id, request.POST.get("name", "").strip() or name)
        except InvalidContentError as error:
            error_messages = [
                f"The new edition’s name: {content_error.message}" for content_error in error.errors
            ]
            return _render_price_list(request, edition, rows, PriceImportReport(error_messages))
        messages.success(request, "Your changes are saved in a new draft.")
        edition = draft
    save_price_changes(rows, edition)
    return redirect("editions:review", edition.id)


def _load_posted_rows(post_data: QueryDict, edition: Edition) -> list[PriceRow]:
    rows = load_price_rows(edition)
    for row in rows:
        if baseline := row.parse_baseline(post_data.get(row.key, "")):
            for column in row.stored_prices:
                if (text := post_data.get(f"{row.key}.{column}")) is not None:
                    row.apply_input(column, text, baseline, edition.points_name)
    return rows


def _generate_draft_id_and_name() -> tuple[str, str]:
    today = timezone.localdate()
    draft_id, name = f"prices-{today}", f"Prices of {dateformat.format(today, 'j F Y')}"
    used_ids = {
        *Edition.objects.values_list("id", flat=True),
        *DeletedEdition.objects.values_list("id", flat=True),
    }
    if draft_id not in used_ids:
        return draft_id, name
    number = next(number for number in count(2) if f"{draft_id}-{number}" not in used_ids)
    return f"{draft_id}-{number}", f"{name} ({number})"


def _render_price_list(
    request: HttpRequest, edition: Edition, rows: list[PriceRow], report: PriceImportReport
) -> HttpResponse:
    context = {
        "edition": edition,
        "rows": rows,
        "report": report,
        "invalid_rows": [row for row in rows if row.errors],
        "changed_rows": [row for row in rows if row.changes],
        "name": request.POST.get("name", ""),
        "default_name": _generate_draft_id_and_name()[1] if edition.published else "",
    }
    return render(request, "editions/prices.html", context)
