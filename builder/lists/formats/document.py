"""Read and write the party document, Eldfall's JSON format."""

import json
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, assert_never

from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, ValidationError

from builder.lists.exceptions import (
    CorruptDocumentError,
    InputTooLargeError,
    ParseError,
    SerializationError,
)
from builder.lists.formats.document_errors import (
    DOCUMENT_MESSAGES,
    MAX_REPORTED_ERRORS,
    JsonPath,
    combine_errors,
    convert_validation_error,
    make_document_error,
    make_unknown_key_error,
)
from builder.lists.formats.schema import (
    EXTRA_PREFIX,
    FORMAT,
    VERSION,
    AddModelsDocument,
    AddUpgradeDocument,
    AmendmentDocument,
    AnswerDocument,
    ModelDocument,
    PartyDocument,
    PurchaseDocument,
    QuestionDocument,
    RemoveUpgradeDocument,
    SetChoicesDocument,
    SetCountDocument,
    SetGameDocument,
    SetLeaderDocument,
    SetMountDocument,
    SetProfileDocument,
)
from builder.lists.limits import MAX_BYTES, MAX_NAME, MAX_NOTES, MAX_UPGRADES
from builder.lists.messages import parse_message, serialize_message
from rules import Catalogue, Model, Party, Purchase, Question
from rules.messages import Message, MessageContent
from rules.party import (
    AddModels,
    AddUpgrade,
    Amendment,
    Answer,
    ExtensionData,
    RemoveUpgrade,
    SetChoices,
    SetCount,
    SetGame,
    SetLeader,
    SetMount,
    SetProfile,
)
from rules.questions import get_referenced_tags, number_questions

# Returns an edition's catalogue, or the default one for None. Raises LookupError if there is none.
GetCatalogue = Callable[[str | None], Catalogue]

ModelReader = Callable[[ModelDocument], Model]
ModelWriter = Callable[[Model], dict[str, Any]]


def read_document(source: bytes | str | Mapping[str, Any], get_catalogue: GetCatalogue) -> Party:
    """Return the `Party` in the party document `source`, which is JSON text or a decoded object.

    An omitted edition or Game Size gets its default. The game's rules are not checked, so unknown
    ids and illegal parties pass unaltered. Raise `ParseError` if the document violates the schema
    or a size limit, lacks a required faction, or names an unavailable edition or format of play.
    """
    if isinstance(source, bytes | str):
        if len(source) > MAX_BYTES:
            raise InputTooLargeError(
                DOCUMENT_MESSAGES["document-too-large"], code="document-too-large"
            )
        source = _strip_bom(source)
    try:
        if isinstance(source, bytes | str):
            document = PartyDocument.model_validate_json(source)
        else:
            document = PartyDocument.model_validate(source)
    except ValidationError as error:
        raise convert_validation_error(error) from None
    return _build_party(get_catalogue, document)


def read_stored_document(source: str | Mapping[str, Any], get_catalogue: GetCatalogue) -> Party:
    """Like `read_document` for a document that the site stored, but raise CorruptDocumentError."""
    try:
        return read_document(source, get_catalogue)
    except ParseError as error:
        raise CorruptDocumentError(f"A stored party document is invalid: {error}") from error


def write_document(party: Party) -> dict[str, Any]:
    write_model = partial(_write_model, tags=get_referenced_tags(party))
    questions = [_write_question(question, write_model) for question in party.questions]
    return {
        "format": FORMAT,
        "version": VERSION,
        "name": party.name,
        "player": party.player,
        "notes": party.notes,
        "edition": party.edition,
        "kind": party.kind,
        "play": party.play,
        **_omit_none(faction=party.faction),
        "size": party.size,
        "models": [write_model(model) for model in party.models],
        "pool": [_write_purchase(purchase) for purchase in party.pool],
        **_omit_none(quests=list(party.quests) or None, questions=questions or None),
        **dict(party.extra),
    }


def write_json(party: Party) -> str:
    document = write_document(party)
    text = json.dumps(document, ensure_ascii=False, indent=2) + "\n"
    if len(text.encode()) > MAX_BYTES:  # the indents alone must not take it past the limit
        return json.dumps(document, ensure_ascii=False, separators=(",", ":"))
    return text


def write_compact_json(party: Party) -> str:
    """Return the party document of `party` as ASCII JSON without whitespace.

    This is the form that the database stores and that size limits apply to.
    """
    return json.dumps(write_document(party), separators=(",", ":"))


def _strip_bom(source: bytes | str) -> bytes | str:
    if isinstance(source, bytes):
        return source.removeprefix(b"\xef\xbb\xbf")
    return source.removeprefix("\ufeff")


def _build_party(get_catalogue: GetCatalogue, document: PartyDocument) -> Party:
    errors: list[ParseError] = []
    extra = _extract_extra(document, (), errors)
    models = [
        _build_model(entry, ("models", index), errors)
        for index, entry in enumerate(document.models)
    ]
    questions = _build_questions(document, errors)
    pool = _build_purchases(document.pool, ("pool",), errors)
    if not errors and document.faction is None and document.play != "guildsworn":
        errors.append(make_document_error("missing-faction", ("faction",)))
    if (upgrade_count := len(pool) + sum([len(model.upgrades) for model in models])) > MAX_UPGRADES:
        errors.append(
            make_document_error(
                "document-too-many-upgrades", count=f"{upgrade_count:,}", limit=MAX_UPGRADES
            )
        )
    if errors:
        raise combine_errors(errors, len(errors))
    try:
        edition = get_catalogue(document.edition).edition
    except LookupError as error:
        raise make_document_error("document-unknown-edition", ("edition",), cause=error) from None
    if document.play not in edition.plays:
        raise make_document_error(
            "document-play-unavailable", ("play",), edition=edition.id, play=document.play
        )
    return Party(
        edition=edition.id,
        size=document.size or edition.get_default_size(document.kind),
        faction=document.faction,
        play=document.play,
        kind=document.kind,
        models=tuple(models),
        pool=pool,
        name=document.name,
        player=document.player,
        notes=document.notes,
        extra=extra,
        questions=questions,
        quests=tuple(dict.fromkeys(document.quests)),
    )


def _build_model(entry: ModelDocument, path: JsonPath, errors: list[ParseError]) -> Model:
    return Model(
        entry.profile,
        entry.mount,
        entry.leader,
        entry.nickname,
        tuple(entry.choices),
        _build_purchases(entry.upgrades, (*path, "upgrades"), errors),
        _extract_extra(entry, path, errors),
        tag=entry.tag,
    )


def _build_questions(document: PartyDocument, errors: list[ParseError]) -> tuple[Question, ...]:
    questions = []
    for index, entry in enumerate(document.questions):
        path = ("questions", index)
        content = _read_content(entry, entry.message, MAX_NOTES)
        extra_fields = dict(entry.model_extra or {})
        if not isinstance(content, Message):  # Another program's keys are preserved.
            provided_keys = entry.model_fields_set & {"code", "params"}
            extra_fields |= {key: getattr(entry, key) for key in provided_keys}
        extra = _check_extra(extra_fields, entry, path, errors, prefix="")
        read_model = partial(_build_model, path=path, errors=errors)
        questions.append(_read_question(entry, content, extra, read_model))
    # Release 1.1.0 and other programs write no `occurrence`.
    return number_questions(questions)


def _build_purchases(
    entries: list[PurchaseDocument], path: JsonPath, errors: list[ParseError]
) -> tuple[Purchase, ...]:
    return tuple(
        [
            Purchase(
                entry.upgrade, tuple(entry.choices), _extract_extra(entry, (*path, index), errors)
            )
            for index, entry in enumerate(entries)
        ]
    )


def _extract_extra(part: BaseModel, path: JsonPath, errors: list[ParseError]) -> ExtensionData:
    extra_fields = part.__pydantic_extra__
    return _check_extra(extra_fields, part, path, errors, EXTRA_PREFIX) if extra_fields else ()


def _check_extra(
    extra_fields: Mapping[str, Any],
    part: BaseModel,
    path: JsonPath,
    errors: list[ParseError],
    prefix: str,
) -> ExtensionData:
    """Return `extra_fields` of `part`, sorted. Append an error to `errors` for each invalid one."""
    for key, value in extra_fields.items():
        if not key.startswith(prefix):
            # Only the first few errors are reported, and finding the nearest spelling is slow.
            is_reported = len(errors) < MAX_REPORTED_ERRORS
            known_keys = type(part).model_fields if is_reported else ()
            errors.append(make_unknown_key_error(path, key, known_keys))
            continue
        try:
            json.dumps(value, allow_nan=False)
        except ValueError:
            errors.append(make_document_error("invalid-number", (*path, key[:60])))
    return tuple(sorted(extra_fields.items(), key=lambda pair: pair[0]))


def _write_model(model: Model, tags: Collection[str]) -> dict[str, Any]:
    return {
        "profile": model.profile,
        **_omit_none(
            mount=model.mount,
            leader=model.leader or None,
            nickname=model.nickname or None,
            choices=list(model.choices) or None,
            upgrades=[_write_purchase(purchase) for purchase in model.upgrades] or None,
            tag=model.tag if model.tag in tags else None,
        ),
        **dict(model.extra),
    }


def _write_purchase(purchase: Purchase) -> dict[str, Any]:
    choices = _omit_none(choices=list(purchase.choices) or None)
    return {"upgrade": purchase.upgrade, **choices, **dict(purchase.extra)}


def _omit_none(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def _read_content(
    entry: QuestionDocument | AnswerDocument, text: str, max_length: int
) -> MessageContent:
    """Return the message that `entry.code` names, or else the literal `text`.

    A message that renders longer than `max_length` is not used, since it could not be written back.
    """
    message = parse_message(entry.code, entry.params)
    return message if message and len(str(message)) <= max_length else text


def _write_content(text_key: str, content: MessageContent) -> dict[str, Any]:
    code_fields = serialize_message(content) if isinstance(content, Message) else {}
    return {text_key: str(content), **code_fields}


def _read_question(
    entry: QuestionDocument, content: MessageContent, extra: ExtensionData, read_model: ModelReader
) -> Question:
    answers = tuple(
        Answer(
            _read_content(offered_answer, offered_answer.label, MAX_NAME),
            tuple(_read_amendment(part, read_model) for part in offered_answer.amendments),
        )
        for offered_answer in entry.offered_answers
    )
    return Question(
        entry.line, entry.text, content, answers, extra, entry.doubts_models, entry.occurrence
    )


def _write_question(question: Question, write_model: ModelWriter) -> dict[str, Any]:
    answers = [
        {
            **_write_content("label", offered_answer.content),
            "amendments": [
                _write_amendment(part, write_model) for part in offered_answer.amendments
            ],
        }
        for offered_answer in question.answers
    ]
    return {
        "line": question.line,
        "text": question.text,
        **_write_content("message", question.content),
        **({"doubts_models": True} if question.may_lack_models else {}),
        **({"occurrence": question.occurrence} if question.occurrence > 1 else {}),
        **({"offered_answers": answers} if answers else {}),
        **dict(question.extra),
    }


def write_answer_effect(answer: Answer) -> str:
    """Return the amendments of `answer` as JSON text that stays the same while its party changes.

    The tags of added models are omitted, since a document drops a tag once no answer refers to it.
    """
    write_model = partial(_write_model, tags=())
    return json.dumps([_write_amendment(part, write_model) for part in answer.amendments])


def reject_open_questions(party: Party) -> None:
    """Raise `SerializationError` if `party` has open questions, which text and CSV cannot store."""
    if party.questions:
        raise SerializationError(
            _(
                "Text and CSV cannot carry the open questions about this list, so it would pass "
                "as checked. Answer them first, or use JSON or a code."
            ),
            code="open-questions",
        )


def _read_amendment(entry: AmendmentDocument, read_model: ModelReader) -> Amendment:
    match entry:
        case AddModelsDocument():
            return AddModels(models=tuple(map(read_model, entry.models)))
        case SetCountDocument():
            return SetCount(tag=entry.tag, count=entry.count)
        case SetProfileDocument():
            return SetProfile(tag=entry.tag, profile=entry.profile)
        case SetChoicesDocument():
            return SetChoices(tag=entry.tag, choices=tuple(entry.choices), upgrade=entry.upgrade)
        case SetMountDocument():
            return SetMount(tag=entry.tag, mount=entry.mount, each=entry.each)
        case SetLeaderDocument():
            return SetLeader(tag=entry.tag)
        case AddUpgradeDocument():
            return AddUpgrade(
                tag=entry.tag, upgrade=entry.upgrade, choices=tuple(entry.choices), each=entry.each
            )
        case RemoveUpgradeDocument():
            return RemoveUpgrade(tag=entry.tag, upgrade=entry.upgrade, each=entry.each)
        case SetGameDocument():
            return SetGame(size=entry.size, play=entry.play, kind=entry.kind, faction=entry.faction)
        case _:
            assert_never(entry)


def _write_amendment(amendment: Amendment, write_model: ModelWriter) -> dict[str, Any]:
    """Return `amendment` as JSON data. The keys are part of the public document format."""
    data: dict[str, Any]
    match amendment:
        case AddModels():
            data = {"do": "add-models", "models": list(map(write_model, amendment.models))}
        case SetCount():
            data = {"do": "set-count", "tag": amendment.tag, "count": amendment.count}
        case SetProfile():
            data = {"do": "set-profile", "tag": amendment.tag, "profile": amendment.profile}
        case SetChoices():
            data = {
                "do": "set-choices",
                "tag": amendment.tag,
                "choices": list(amendment.choices),
                "upgrade": amendment.upgrade,
            }
        case SetMount():
            data = {
                "do": "set-mount",
                "tag": amendment.tag,
                "mount": amendment.mount,
                "each": amendment.each,
            }
        case SetLeader():
            data = {"do": "set-leader", "tag": amendment.tag}
        case AddUpgrade():
            data = {
                "do": "add-upgrade",
                "tag": amendment.tag,
                "upgrade": amendment.upgrade,
                "choices": list(amendment.choices) or None,
                "each": amendment.each,
            }
        case RemoveUpgrade():
            data = {
                "do": "remove-upgrade",
                "tag": amendment.tag,
                "upgrade": amendment.upgrade,
                "each": amendment.each,
            }
        case SetGame():
            data = {
                "do": "set-game",
                "size": amendment.size,
                "play": amendment.play,
                "kind": amendment.kind,
                "faction": amendment.faction,
            }
        case _:
            assert_never(amendment)
    # None and False are the schema's defaults. Identity tests keep a count of 0.
    return {key: value for key, value in data.items() if value is not None and value is not False}
