"""Add notes and questions to a finished `ParseResult`."""

from collections.abc import Iterable
from dataclasses import replace

from builder.lists.messages import make_message
from builder.lists.types import ParseNote, ParseResult
from rules.messages import Message
from rules.party import Answer, Question
from rules.questions import add_questions


def add_notes(parse_result: ParseResult, notes: Iterable[ParseNote]) -> ParseResult:
    """Return `parse_result` with `notes` before its own."""
    return replace(parse_result, notes=(*notes, *parse_result.notes))


def add_confirmation(parse_result: ParseResult, reason: Message) -> ParseResult:
    """Return `parse_result` with a question that asks, for `reason`, to confirm the whole party."""
    answers = (Answer(make_message("confirm-party")),)
    question = Question(None, "", reason, answers, may_lack_models=True)
    return replace(parse_result, party=add_questions(parse_result.party, [question]))
