"""Views that list, compare, export, upload, copy, make current, retire and delete editions."""

import base64
import gzip
import io
import zlib
from functools import partial
from typing import Any

from django.contrib import messages
from django.contrib.admin.views.decorators import staff_member_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from builder.catalogue.cache import get_catalogue, get_current_edition_id, list_published_editions
from builder.catalogue.diff import compare_editions
from builder.catalogue.fixtures import list_example_packs
from builder.catalogue.models import Edition
from builder.catalogue.packs.exporter import write_pack
from builder.catalogue.packs.importer import MAX_PACK_BYTES, add_pack, read_pack
from builder.catalogue.selectors import list_edition_choices
from builder.catalogue.services import (
    copy_to_draft,
    delete_unused_edition,
    get_protection_error,
    set_current_edition,
    set_edition_retired,
)
from builder.catalogue.shortcuts import get_catalogue_or_404
from builder.catalogue.validators.base import ContentError, InvalidContentError
from builder.editions.forms.drafts import CopyEditionForm
from builder.editions.selectors import compute_edition_impact, compute_edition_usage
from builder.exceptions import OperationRejectedError
from builder.guards.errors import flash_rejection
from builder.jobs.queue import run_job


@require_safe
def list_editions(request: HttpRequest) -> HttpResponse:
    drafts = Edition.objects.filter(published=None).order_by("id")
    current_id = get_current_edition_id()
    visible_editions = (
        row for row in list_published_editions() if request.user.is_staff or not row.retired
    )
    context = {
        "editions": sorted(
            visible_editions, key=lambda row: (row.id != current_id, row.retired, not row.official)
        ),
        "current": current_id,
        "drafts": drafts if request.user.is_staff else (),
    }
    return render(request, "editions/list.html", context)


@require_safe
def show_edition_diff(request: HttpRequest) -> HttpResponse:
    editions = list_published_editions()
    newest_id = next(row.id for row in editions if not row.retired)
    new = get_catalogue_or_404(request.GET.get("to") or newest_id)
    base_id = next(row.extends for row in editions if row.id == new.edition.id)
    old = get_catalogue_or_404(request.GET.get("from") or base_id)
    context = {
        "editions": list_edition_choices(old.edition.id, new.edition.id),
        "old": old.edition,
        "new": new.edition,
        "catalogue": old if new.edition.official else new,
        "differences": compare_editions(old.edition.id, new.edition.id),
    }
    return render(request, "editions/differences.html", context)


@require_safe
def export_edition(request: HttpRequest, edition: str) -> HttpResponse:
    row = get_object_or_404(Edition.objects.exclude(published=None), pk=edition)
    # A pack may not use an official id, so the export gets a different one.
    pack_id = f"copy-of-{row.id}" if row.official else row.id
    return HttpResponse(
        write_pack(row, pack_id),
        content_type="application/json",
        headers={"Content-Disposition": f'attachment; filename="{pack_id}.json"'},
    )


@staff_member_required
@require_http_methods(["GET", "HEAD", "POST"])
def upload_pack(request: HttpRequest) -> HttpResponse:
    used_ids = set(Edition.objects.values_list("id", flat=True))
    context: dict[str, Any] = {
        "examples": [name for name in list_example_packs() if name not in used_ids],
        "text": request.POST.get("text", ""),
    }
    if request.method == "POST":
        try:
            data = _read_posted_pack(request)
            pack = run_job(partial(read_pack, data), needs_extra_memory=True)
            if "previewed" in request.POST:
                messages.success(request, f"Added {add_pack(pack).name}.")
                return redirect("editions:list")
        except InvalidContentError as error:
            context["errors"] = error.errors
        else:
            # The preview page embeds the pack, so the server stores nothing until it is confirmed.
            context |= {
                "pack": pack,
                "encoded_pack": base64.b64encode(gzip.compress(data)).decode(),
            }
            return render(request, "editions/preview.html", context)
    return render(request, "editions/upload.html", context)


def _read_posted_pack(request: HttpRequest) -> bytes:
    if "previewed" in request.POST:
        try:
            compressed = io.BytesIO(base64.b64decode(request.POST["previewed"]))
            return gzip.GzipFile(fileobj=compressed).read(MAX_PACK_BYTES + 1)
        except (ValueError, OSError, EOFError, zlib.error):
            raise InvalidContentError(
                [ContentError((), "was damaged on its way here. Upload it again.")]
            ) from None
    if example := list_example_packs().get(request.POST.get("example", "")):
        return example.read_bytes()
    if file := request.FILES.get("file"):
        return bytes(file.read(MAX_PACK_BYTES + 1))
    return request.POST.get("text", "").encode(errors="replace")


@staff_member_required
@require_http_methods(["GET", "HEAD", "POST"])
def copy_edition(request: HttpRequest, edition: str) -> HttpResponse:
    base = get_object_or_404(Edition.objects.exclude(published=None), pk=edition)
    form = CopyEditionForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            draft = copy_to_draft(base, form.cleaned_data["edition"], form.cleaned_data["name"])
        except InvalidContentError as error:
            for content_error in error.errors:
                form.add_error(
                    content_error.location,
                    content_error.message[0].upper() + content_error.message[1:],
                )
        else:
            return redirect("editions:draft", draft.id)
    return render(request, "editions/copy.html", {"base": base, "form": form})


@staff_member_required
@require_http_methods(["GET", "HEAD", "POST"])
def make_edition_current(request: HttpRequest, edition: str) -> HttpResponse:
    row = _get_published_edition_or_404(edition)
    if request.method == "POST":
        with flash_rejection(request):
            _reject_if_replaced(request, row)
            set_current_edition(row.id)
            messages.success(request, f"{row.name} is now the current edition.")
        return redirect("editions:list")
    context = {
        "edition": row,
        "current": get_catalogue().edition,
        "impact": compute_edition_impact(get_catalogue_or_404(row.id)),
    }
    return render(request, "editions/current.html", context)


@staff_member_required
@require_POST
def retire_edition(request: HttpRequest, edition: str) -> HttpResponse:
    retired = "back" not in request.POST
    with flash_rejection(request):
        row = set_edition_retired(edition, retired)
        retired_message = f"Retired {row.name}. What is in it still opens."
        messages.success(request, retired_message if retired else f"{row.name} is offered again.")
    return redirect("editions:list")


@staff_member_required
@require_http_methods(["GET", "HEAD", "POST"])
def delete_edition(request: HttpRequest, edition: str) -> HttpResponse:
    row = _get_published_edition_or_404(edition)
    if request.method == "POST":
        with flash_rejection(request):
            _reject_if_replaced(request, row)
            delete_unused_edition(
                row.id, lambda edition_id: bool(compute_edition_usage(edition_id))
            )
            messages.success(request, f"Deleted {row.name}.")
            return redirect("editions:list")
        return redirect("editions:delete", row.id)
    context = {
        "edition": row,
        "protection_reason": get_protection_error(row),
        "usage": compute_edition_usage(row.id),
    }
    return render(request, "editions/delete.html", context)


def _get_published_edition_or_404(edition_id: str) -> Edition:
    return get_object_or_404(Edition.objects.exclude(published=None), pk=edition_id)


def _reject_if_replaced(request: HttpRequest, row: Edition) -> None:
    """Raise `OperationRejectedError` if the posted form is for another edition than `row`.

    That happens if the page's edition was deleted and its id reused. It is detected by comparing
    the posted `published` timestamp with that of `row`. A request with no timestamp is accepted.
    """
    posted_timestamp = request.POST.get("published")
    if posted_timestamp and row.published and posted_timestamp != row.published.isoformat():
        raise OperationRejectedError(
            _("Another edition has the id “%(edition)s” now, so nothing was done."),
            code="edition-replaced",
            edition=row.id,
        )
