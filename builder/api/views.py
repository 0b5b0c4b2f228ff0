"""Views of the HTTP API, and the JSON Schemas of the two public formats.

The URL of each JSON Schema includes the version of its format.
"""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiExample, OpenApiParameter, extend_schema
from pydantic import BaseModel
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from builder.api import serializers as api_serializers
from builder.api.base import (
    BaseApiView,
    describe_problem_responses,
    parse_posted_party,
    read_request_body,
)
from builder.catalogue.cache import get_catalogue
from builder.catalogue.packs.schema import build_pack_json_schema
from builder.jobs.queue import run_job
from builder.lists.formats.document import read_document, write_document
from builder.lists.formats.schema import PartyDocument
from builder.lists.limits import MAX_FILE_BYTES
from builder.lists.presenters import (
    get_party_title,
    serialize_advice,
    serialize_notes,
    serialize_verdict,
)
from builder.lists.tasks import MAX_INLINE_DOCUMENT_LENGTH, run_parser
from builder.parties.edition_comparison import (
    serialize_current_verdict,
    validate_in_current_edition,
)
from builder.parties.links import parse_any_list
from builder.printing.cards.rendering import render_party_cards_pdf
from builder.printing.options import CardOptions
from builder.printing.pdf import build_pdf_response
from builder.printing.sheets import (
    render_play_sheet_pdf,
    render_sheet_pdf,
)
from builder.site_address import get_shareable_site_url
from rules import Catalogue, validate
from rules.advice import advise
from rules.game.scoring import get_scheme_deck

EXAMPLE_PARTY = {
    "faction": "coalition-of-thenion",
    "models": [
        {"profile": "nightshade", "leader": True, "upgrades": [{"upgrade": "devotion-paimon"}]},
        {"profile": "slayer-dragoon", "mount": "lupus-rex"},
    ],
}

_ViewMethod = Callable[..., Response]

PDF_RESPONSES: dict[Any, Any] = {
    (200, "application/pdf"): OpenApiTypes.BINARY,
    **describe_problem_responses(400, 413, 429, 503),
}

_get_pack_schema = cache(build_pack_json_schema)


class ValidateView(BaseApiView):
    @extend_schema(
        summary="Judge a party",
        description="Answers 200 with every finding, whether the party is legal or not.",
        tags=["parties"],
        request={"application/json": PartyDocument},
        responses={200: api_serializers.Verdict, **describe_problem_responses(400, 413)},
        examples=[OpenApiExample("A small party", EXAMPLE_PARTY, request_only=True)],
    )
    def post(self, request: Request) -> Response:
        document = read_request_body(request)
        return Response(run_parser(_validate_document, document, MAX_INLINE_DOCUMENT_LENGTH))


def _validate_document(document: bytes) -> dict[str, Any]:
    party = read_document(document, get_catalogue)
    verdict = serialize_verdict(party, validate(party, get_catalogue(party.edition)))
    return verdict | serialize_current_verdict(validate_in_current_edition(party))


class AdviseView(BaseApiView):
    @extend_schema(
        summary="Mend or fill a party",
        description=(
            "For an illegal party, up to three smallest repairs. For a legal or an empty one, up "
            "to five ways to spend the points left. This finds legal lists, not strong ones."
        ),
        tags=["parties"],
        request={"application/json": PartyDocument},
        responses={200: api_serializers.Advice, **describe_problem_responses(400, 413)},
        examples=[OpenApiExample("A small party", EXAMPLE_PARTY, request_only=True)],
    )
    def post(self, request: Request) -> Response:
        return Response(run_job(partial(_advise_on_document, read_request_body(request))))


def _advise_on_document(document: bytes) -> dict[str, Any]:
    party = read_document(document, get_catalogue)
    return serialize_advice(advise(party, get_catalogue(party.edition)))


class ReadListView(BaseApiView):
    @extend_schema(
        operation_id="read",
        summary="Read a list in any format",
        description="The body is the list itself, and its format is told from its content: a party "
        "document, a code, a link of this site, typed text, a spreadsheet, a picture, a PDF, a "
        "document, an e-mail, or another builder's code or file. Text from a picture is a best "
        "guess, with a question. The notes say what was guessed or skipped. "
        "An entry that matches nothing is "
        "kept under its own words, and a faction that cannot be told is empty, so neither can "
        "pass. Whatever else was not understood is in the party's `questions`.",
        parameters=[OpenApiParameter("edition", str, description="Where the list names none.")],
        request={"text/plain": OpenApiTypes.STR, "application/octet-stream": OpenApiTypes.BINARY},
        responses={200: api_serializers.ListReading, **describe_problem_responses(400, 413)},
    )
    def post(self, request: Request) -> Response:
        edition = request.query_params.get("edition") or None
        parse_result = parse_any_list(read_request_body(request, MAX_FILE_BYTES), edition=edition)
        party, notes = write_document(parse_result.party), serialize_notes(parse_result)
        return Response({"party": party, "notes": notes, "format": parse_result.format})


def _describe_list_route(
    summary: str,
    schema: type[BaseModel],
    faction_help: str = "Only what has this faction on its banner.",
) -> Callable[[_ViewMethod], _ViewMethod]:
    """Return the `extend_schema` decorator for a route that lists records of the type `schema`.

    `faction_help` describes the `faction` query parameter. If it is empty, that parameter is
    omitted.
    """
    return extend_schema(
        summary=summary,
        tags=["catalogue"],
        parameters=[
            OpenApiParameter("edition", description="By default the site’s current one."),
            *([OpenApiParameter("faction", description=faction_help)] if faction_help else []),
        ],
        responses={200: schema, **describe_problem_responses(400)},
    )


class FactionListView(BaseApiView):
    @_describe_list_route("List the factions", api_serializers.Factions)
    def get(self, request: Request) -> Response:
        catalogue, faction = _parse_catalogue_filters(request)
        records = (record for record in catalogue.factions.values() if faction in (None, record.id))
        return _make_list_response(records, api_serializers.FactionRecord)


class ProfileListView(BaseApiView):
    @_describe_list_route("List the models, mounts and summons", api_serializers.Profiles)
    def get(self, request: Request) -> Response:
        catalogue, faction = _parse_catalogue_filters(request)
        records = (
            profile
            for profile in catalogue.profiles.values()
            if faction in (None, *profile.factions)
        )
        return _make_list_response(records, api_serializers.ProfileRecord)


class UpgradeListView(BaseApiView):
    @_describe_list_route("List the upgrades", api_serializers.Upgrades)
    def get(self, request: Request) -> Response:
        catalogue, faction = _parse_catalogue_filters(request)
        records = (
            upgrade
            for upgrade in catalogue.upgrades.values()
            if faction in (None, *upgrade.factions)
        )
        return _make_list_response(records, api_serializers.UpgradeRecord)


class QuestListView(BaseApiView):
    @_describe_list_route("List the Quests", api_serializers.Quests, faction_help="")
    def get(self, request: Request) -> Response:
        catalogue = get_catalogue(request.query_params.get("edition") or None)
        return _make_list_response(catalogue.quests.values(), api_serializers.QuestRecord)


class SchemeListView(BaseApiView):
    @_describe_list_route(
        "List the Schemes", api_serializers.Schemes, "Only this faction’s deck, with `copies`."
    )
    def get(self, request: Request) -> Response:
        catalogue, faction = _parse_catalogue_filters(request)
        if not faction:
            return _make_list_response(catalogue.schemes.values(), api_serializers.SchemeRecord)
        deck = get_scheme_deck(faction, catalogue)
        return Response(
            [
                _serialize_record(scheme, api_serializers.SchemeRecord) | {"copies": copies}
                for scheme, copies in deck
            ]
        )


def _parse_catalogue_filters(request: Request) -> tuple[Catalogue, str | None]:
    catalogue = get_catalogue(request.query_params.get("edition") or None)
    faction = request.query_params.get("faction") or None
    if faction and faction not in catalogue.factions:
        known_ids = ", ".join(catalogue.factions)
        cause = f"edition {catalogue.edition.id} has no “{faction[:60]}”. It has {known_ids}."
        raise ValidationError({"faction": cause})
    return catalogue, faction


def _make_list_response(records: Iterable[object], schema: type[BaseModel]) -> Response:
    return Response([_serialize_record(record, schema) for record in records])


def _serialize_record(record: object, schema: type[BaseModel]) -> dict[str, object]:
    return schema.model_validate(record, from_attributes=True).model_dump()


def _validate_query(
    serializer_class: type[serializers.Serializer[Any]], request: Request
) -> dict[str, Any]:
    serializer = serializer_class(data=request.query_params)
    # Otherwise a misspelt option would silently print the default.
    if unknown_names := [name for name in request.query_params if name not in serializer.fields]:
        message = f"There is no such option. The options are {', '.join(serializer.fields)}."
        raise serializers.ValidationError({unknown_names[0][:40]: message})
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


class CardsPdfView(BaseApiView):
    @extend_schema(
        operation_id="cards",
        summary="Print a party's cards",
        description="A card for each model, summon and upgrade in the pool, legal or not.",
        parameters=[api_serializers.CardsQuery],
        request={"application/json": PartyDocument},
        responses=PDF_RESPONSES,
    )
    def post(self, request: Request) -> HttpResponse:
        party, catalogue = parse_posted_party(request)
        pdf = render_party_cards_pdf(
            party, catalogue, CardOptions(**_validate_query(api_serializers.CardsQuery, request))
        )
        return build_pdf_response(pdf, f"{get_party_title(party, catalogue)} cards")


class SheetPdfView(BaseApiView):
    @extend_schema(
        operation_id="sheet",
        summary="Print a party's tournament list or play sheet",
        description="An illegal list prints too, marked so. The list carries its party document "
        "without its notes, as the attachment `party.json`.",
        parameters=[api_serializers.SheetQuery],
        request={"application/json": PartyDocument},
        responses=PDF_RESPONSES,
    )
    def post(self, request: Request) -> HttpResponse:
        party, catalogue = parse_posted_party(request)
        options = _validate_query(api_serializers.SheetQuery, request)
        if options.pop("kind") == "play":
            pdf = render_play_sheet_pdf(party, catalogue, paper=options["paper"])
        else:
            pdf = render_sheet_pdf(
                party, catalogue, site=get_shareable_site_url(request), **options
            )
        return build_pdf_response(pdf, f"{get_party_title(party, catalogue)} sheet")


@require_safe
def serve_pack_schema(request: HttpRequest) -> JsonResponse:
    return _make_schema_response(_get_pack_schema())


@require_safe
def serve_party_schema(request: HttpRequest) -> JsonResponse:
    return _make_schema_response(PartyDocument.model_json_schema())


def _make_schema_response(schema: dict[str, Any]) -> JsonResponse:
    return JsonResponse(
        {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema},
        content_type="application/schema+json",
        json_dumps_params={"indent": 2},
        headers={"Access-Control-Allow-Origin": "*"},
    )
