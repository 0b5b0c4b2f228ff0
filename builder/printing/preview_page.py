"""The print page: a preview of cards or of a document, the print options and the sheet count."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from math import ceil
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

from builder.printing.cards.content import CardContent
from builder.printing.images import PREVIEW_PAGE_COUNT, render_deck_preview, render_pdf_preview
from builder.printing.imposition import count_sheets
from builder.printing.options import (
    CARD_SIZES,
    PRINT_CHOICES,
    CardOptions,
    build_options_form,
    get_card_options,
    get_query_integer,
)
from builder.printing.selection import KEY_SEPARATOR, list_deck_entries, list_selected_cards

# The other options are folded away.
MAIN_DECK_OPTIONS = ("card", "paper")
# The id of the element that a tick updates. That request needs no images.
SUMMARY_ELEMENT_ID = "page-count"


def render_preview_page(
    request: HttpRequest,
    template: str,
    context: dict[str, Any],
    *,
    pdf_path: str,
    zip_path: str = "",
    cards: Sequence[CardContent] = (),
    document: bytes = b"",
) -> HttpResponse:
    """Render `template`, which extends `printing/print_page.html`, for a printout.

    The printout is `cards`, the PDF `document`, or the cards followed by the document. `pdf_path`
    and `zip_path` are the URL paths of its downloads. The query parameter `page` is the 1-based
    number of the first page of `document` that is shown. The response forbids caching.
    """
    options, query = get_card_options(request), request.GET.copy()
    query.pop("page", None)
    for name, value in asdict(options).items():
        query[name] = value
    folded_options = [name for name in PRINT_CHOICES if name not in MAIN_DECK_OPTIONS]
    context = context | {
        "main_form": build_options_form(options, MAIN_DECK_OPTIONS if cards else ("paper",)),
        "more_form": build_options_form(options, folded_options),
        "query": query.urlencode(),
        "pdf_path": pdf_path,
        "zip_path": zip_path,
        "document": _build_document_context(request, document) if document else None,
        "deck": None,
    }
    page_count = context["document"]["page_count"] if document else 0
    if cards:
        context["deck"] = _build_deck_context(request, cards, options, query, page_count)
    response = render(request, template, context)
    add_never_cache_headers(response)
    return response


def _build_document_context(request: HttpRequest, document: bytes) -> dict[str, Any]:
    page_count, images = render_pdf_preview(document, get_query_integer(request, "page"))
    first_page, last_page = images[0].number, images[-1].number
    return {
        "page_count": page_count,
        "images": images,
        "previous_page": max(1, first_page - PREVIEW_PAGE_COUNT) if first_page > 1 else None,
        "next_page": last_page + 1 if last_page < page_count else None,
    }


def _build_deck_context(
    request: HttpRequest,
    cards: Sequence[CardContent],
    options: CardOptions,
    query: QueryDict,
    document_page_count: int,
) -> dict[str, Any]:
    entries = list_deck_entries(cards, query)
    is_summary_only = request.headers.get("HX-Target") == SUMMARY_ELEMENT_ID
    shown_cards = [] if is_summary_only else [entry.card for entry in entries]
    preview = render_deck_preview(shown_cards, list_selected_cards(entries), options)

    def count_all_sheets(options: CardOptions) -> int:
        document_sheet_count = ceil(document_page_count / (2 if options.is_duplex else 1))
        return count_sheets(preview.side_count, options) + document_sheet_count

    sheet_count = count_all_sheets(options)
    duplex_sheet_count = count_all_sheets(replace(options, layout="duplex"))
    does_duplex_save_paper = options.layout == "fold" and duplex_sheet_count < sheet_count
    shown_keys = KEY_SEPARATOR.join(entry.key for entry in entries)
    return {
        "entries": [
            (entry, preview.images_by_index.get(index, [])) for index, entry in enumerate(entries)
        ],
        "shown_keys": shown_keys,
        "card_count": preview.side_count // 2,
        "card_size": "{:g} × {:g} mm".format(*CARD_SIZES[options.card]),
        "layout": options.layout,
        "has_bleed": options.bleed == "yes",
        "sheet_count": sheet_count,
        "duplex_sheet_count": duplex_sheet_count if does_duplex_save_paper else None,
        "duplex_query": _encode_query(query, layout=["duplex"]),
        "all_query": _encode_query(query, shown=[], pick=[]),
        "none_query": _encode_query(query, shown=[shown_keys], pick=[]),
    }


def _encode_query(query: QueryDict, **replacements: list[str]) -> str:
    changed_query = query.copy()
    for name, values in replacements.items():
        changed_query.setlist(name, values)
    return changed_query.urlencode()
