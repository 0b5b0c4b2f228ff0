"""A parsed list together with its original, and the JSON form in which that is stored."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from builder.catalogue.cache import get_catalogue
from builder.lists.formats.document import read_document, write_document
from builder.lists.messages import deserialize_message, serialize_message
from builder.lists.types import ParseNote, ParseResult
from rules import Party
from rules.messages import MessageContent

MAX_ORIGINAL_LENGTH = 60_000  # characters


@dataclass(frozen=True)
class ListReview:
    """A parse result, with what a person needs in order to compare it with the list as sent."""

    parse_result: ParseResult
    answers: tuple[MessageContent, ...] = ()  # summaries of what has been confirmed
    previous_key: str = ""  # the key of the review before the last answers
    images: tuple[str, ...] = ()  # the original's pages, as JPEGs in base64, without metadata
    uncorrected_text: str = ""  # the original's text, if a person has since corrected it
    # The event that the list was sent to, and when it arrived.
    event_key: str = ""
    arrival_time: datetime | None = None

    @property
    def party(self) -> Party:
        return self.parse_result.party

    @property
    def text(self) -> str:
        """The text that was parsed, or "" if it is JSON, or only a code or a link."""
        text, format = self.parse_result.original[:MAX_ORIGINAL_LENGTH], self.parse_result.format
        is_encoded = format == "json" or (len(text.split(None, 1)) < 2 and format != "text")
        return "" if is_encoded else text

    @property
    def has_original(self) -> bool:
        return bool(self.images or self.text)


def serialize_review(review: ListReview, *, with_party: bool = True) -> dict[str, Any]:
    return {
        "party": write_document(review.party) if with_party else None,
        "format": review.parse_result.format,
        "notes": list(map(_serialize_note, review.parse_result.notes)),
        "original": review.text,
        "answers": list(map(serialize_message, review.answers)),
        "previous": review.previous_key,
        "images": review.images,
        "uncorrected": review.uncorrected_text,
        "event": review.event_key,
        "arrived": review.arrival_time.isoformat() if review.arrival_time else None,
    }


def write_review_json(review: ListReview, *, with_party: bool = True) -> str:
    return json.dumps(serialize_review(review, with_party=with_party), separators=(",", ":"))


def deserialize_review(payload: dict[str, Any], party: Party | None = None) -> ListReview:
    """Return the review in `payload`, with `party` in place of its own if that is given.

    A payload from release 1.1.0 lacks the keys from "images" on.
    """
    party = party or read_document(payload["party"], get_catalogue)
    notes = tuple(map(_deserialize_note, payload["notes"]))
    return ListReview(
        ParseResult(party, payload["format"], notes, payload["original"]),
        answers=tuple(map(deserialize_message, payload["answers"])),
        previous_key=payload["previous"],
        images=tuple(payload.get("images", ())),
        uncorrected_text=payload.get("uncorrected", ""),
        event_key=payload.get("event", ""),
        arrival_time=datetime.fromisoformat(time) if (time := payload.get("arrived")) else None,
    )


def _serialize_note(note: ParseNote) -> list[Any]:
    return [note.kind, serialize_message(note.content), note.line, note.candidates, note.topic]


def _deserialize_note(data: list[Any]) -> ParseNote:
    kind, content, line, candidates, topic = data
    return ParseNote(kind, deserialize_message(content), line, tuple(candidates), topic)
