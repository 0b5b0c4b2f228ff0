"""Offer the answers to a party's open questions as buttons, and apply the posted one."""

import hashlib
import zlib
from collections import Counter
from dataclasses import dataclass

from django.utils.translation import gettext_lazy

from builder.exceptions import OperationRejectedError
from builder.lists.escaping import make_excerpt
from builder.lists.formats.document import write_answer_effect
from builder.lists.limits import MAX_MODELS, MAX_UPGRADES
from builder.lists.messages import make_message
from rules import Catalogue, Party, Question
from rules.messages import Message, MessageContent
from rules.party import OutdatedAnswerError
from rules.questions import apply_answer, get_available_answers, resolve_question

MAX_VISIBLE_QUESTIONS = 10  # the others appear as these are answered
OUTDATED_ANSWER_MESSAGE = gettext_lazy(
    "That question has been answered, or its answer no longer fits the party."
)


class AnswerRejectedError(OperationRejectedError, OutdatedAnswerError):
    """The `OutdatedAnswerError` of `rules`, with a message for the user who posted the answer."""


@dataclass(frozen=True)
class AnswerButton:
    value: str  # an identifier that is stable across changes to the party and languages
    content: MessageContent
    number: int

    @property
    def label(self) -> str:
        return str(self.content)


@dataclass(frozen=True)
class QuestionPrompt:
    question: Question
    buttons: list[AnswerButton]


def list_question_prompts(party: Party, catalogue: Catalogue) -> list[QuestionPrompt]:
    return [
        QuestionPrompt(q, list_answer_buttons(party, q, catalogue))
        for q in party.questions[:MAX_VISIBLE_QUESTIONS]
    ]


def apply_posted_answer(party: Party, catalogue: Catalogue, value: str) -> tuple[Party, Message]:
    """Answer an open question of `party`, and return (the amended party, a one-line summary).

    `value` is the `AnswerButton.value` of the chosen answer. The question is removed from the
    returned party. Raise `AnswerRejectedError` if no available answer has that value.
    """
    value = _upgrade_button_value(party, value)
    question = next((q for q in party.questions if value.startswith(q.id)), None)
    for button in list_answer_buttons(party, question, catalogue) if question else ():
        if question and button.value == value:
            excerpt = make_excerpt(question.text or question.message)
            summary = make_message("question-answered", text=excerpt, answer=button.content)
            return resolve_question(party, question.id, button.number), summary
    raise AnswerRejectedError(OUTDATED_ANSWER_MESSAGE, code="answer-outdated")


def list_answer_buttons(
    party: Party, question: Question, catalogue: Catalogue
) -> list[AnswerButton]:
    values = _list_button_values(question)
    return [
        AnswerButton(values[number], answer.content, number)
        for number, answer in get_available_answers(party, question).items()
        if not answer.amendments or _is_serializable(apply_answer(party, answer), catalogue)
    ]


def _list_button_values(question: Question) -> list[str]:
    """Return the button value of each answer to `question`, and then of `KEEP_PARTY_ANSWER`.

    A value is derived from the answer's amendments, since its index changes when another answer is
    withdrawn, and its label may be translated. Answers with equal amendments are numbered.
    """
    values, checksum_counts = [], Counter[int]()
    for answer in question.answers:
        checksum = zlib.crc32(write_answer_effect(answer).encode())
        checksum_counts[checksum] += 1
        values.append(f"{question.id}-{checksum:08x}-{checksum_counts[checksum]}")
    return [*values, f"{question.id}-keep"]


def _upgrade_button_value(party: Party, value: str) -> str:
    """Return the current form of `value` if release 1.1.0 rendered it, or else `value` itself.

    That release hashed a question's `message` and an answer's `label`. Its values still come from
    pages that stayed open and from changes that browsers have queued.
    """
    if "-" in value:
        return value
    for question in party.questions:
        identity = ascii((question.line, question.text, question.message))
        old_id = hashlib.sha256(identity.encode()).hexdigest()[:12]
        if not value.startswith(old_id):
            continue
        for number, answer in get_available_answers(party, question).items():
            label_checksum = zlib.crc32(answer.label.encode(errors="replace"))
            if value == f"{old_id}{label_checksum:08x}":
                return _list_button_values(question)[number]
    return value


def _is_serializable(party: Party, catalogue: Catalogue) -> bool:
    """Return whether `party` could be saved as a party document and read back.

    It checks only `MAX_MODELS`, `MAX_UPGRADES` and that the edition has the party's format of play.
    """
    return (
        len(party.models) <= MAX_MODELS
        and len(party.purchases) <= MAX_UPGRADES
        and party.play in catalogue.edition.plays
    )
