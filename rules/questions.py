"""Add, answer and withdraw a party's open questions about how its list was parsed."""

from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import asdict, replace

from rules.amendments import apply_amendment
from rules.messages import clip_text, make_rules_message, truncate_content
from rules.party import AddModels, Answer, OutdatedAnswerError, Party, Question, SetGame

MAX_QUESTIONS = 40
MAX_ANSWERS = 12
MAX_ANSWER_PARTS = 150  # amendments, models and upgrades in all of a question's answers
MAX_QUESTION_TEXT_LENGTH = 300
MAX_QUESTION_MESSAGE_LENGTH = 500
MAX_ANSWER_LABEL_LENGTH = 120


KEEP_PARTY_ANSWER = Answer(make_rules_message("keep-party"))
CONSTRAINT_FAILURE = ("constraint_failure", True)


def make_constraint_failure(message: str) -> Question:
    """Return a `Question` whose `message` says why an event or a roster makes a party illegal.

    Questions are exported with the party, so a copy stays illegal where the event or roster is
    unknown, until a person selects the only answer, which dismisses the question. Validation
    reports it as a `constraint-failure` error, not as a parsing ambiguity.
    """
    dismissal = Answer(make_rules_message("judge-list-alone"))
    return Question(None, "", message, (dismissal,), (CONSTRAINT_FAILURE,))


def is_constraint_failure(question: Question) -> bool:
    return CONSTRAINT_FAILURE in question.extra


def strip_constraint_failures(party: Party) -> Party:
    questions = tuple(
        question for question in party.questions if not is_constraint_failure(question)
    )
    return replace(party, questions=questions)


def add_questions(party: Party, questions: Iterable[Question]) -> Party:
    """Return `party` with `questions` merged into its own, without repeats and sorted by line.

    The new questions' texts and answers are truncated to the `MAX_` limits. If there are more than
    `MAX_QUESTIONS`, keep that many, the last being a notice of how many were omitted.
    """
    unique_questions = dict.fromkeys((*party.questions, *map(_truncate_question, questions)))
    sorted_questions = sorted(unique_questions, key=lambda question: question.line or 0)
    if overflow := sorted_questions[MAX_QUESTIONS:]:
        message = make_rules_message("more-questions", count=len(overflow) + 1)
        first_omitted = sorted_questions[MAX_QUESTIONS - 1]
        sorted_questions[MAX_QUESTIONS - 1 :] = [
            Question(first_omitted.line, first_omitted.text, message)
        ]
    return replace(party, questions=number_questions(sorted_questions))


def number_questions(questions: Iterable[Question]) -> tuple[Question, ...]:
    """Return `questions` with distinct ids, by incrementing `occurrence` where an id is repeated.

    The number is stored, so that a question keeps its id when an earlier one is answered.
    """
    numbered_questions, used_identities = [], set()
    for question in questions:
        occurrence = question.occurrence
        while (question.line, question.text, occurrence) in used_identities:
            occurrence += 1
        used_identities.add((question.line, question.text, occurrence))
        numbered_questions.append(replace(question, occurrence=occurrence))
    return tuple(numbered_questions)


def get_available_answers(party: Party, question: Question) -> dict[int, Answer]:
    """Return the answers to `question` that can still be applied to `party`, by their index.

    If all of them have amendments, or none can be applied, add `KEEP_PARTY_ANSWER` at the index
    `len(question.answers)`, so that the question can be dismissed without changing `party`.
    """
    answers = {}
    for number, answer in enumerate(question.answers):
        with suppress(OutdatedAnswerError):
            apply_answer(party, answer)
            answers[number] = answer
    if all(answer.amendments for answer in answers.values()):
        answers[len(question.answers)] = KEEP_PARTY_ANSWER
    return answers


def resolve_question(party: Party, question_id: str, number: int) -> Party:
    """Return `party` with the question `question_id` answered and removed.

    `number` is the answer's index, a key of the result of `get_available_answers`. Raise
    `OutdatedAnswerError` if the question or the answer is no longer available.
    """
    question = next(
        (candidate for candidate in party.questions if candidate.id == question_id), None
    )
    if question is None or number not in (answers := get_available_answers(party, question)):
        raise OutdatedAnswerError(question_id)
    remaining_questions = tuple(
        candidate for candidate in party.questions if candidate.id != question_id
    )
    return replace(apply_answer(party, answers[number]), questions=remaining_questions)


def remove_resolved_questions(party: Party, resolved_fields: Collection[str]) -> Party:
    """Return `party` without the questions that ask only about the fields in `resolved_fields`.

    `resolved_fields` names the party's fields that are already decided, among "size", "play",
    "kind" and "faction". A question is removed if its answers have at least one amendment, and
    every amendment is a `SetGame` that sets some of those fields and no other. A question with
    `may_lack_models` set is kept, since it also warns of missing models. No answer is applied.
    """

    def is_resolved(question: Question) -> bool:
        amendments = [amendment for answer in question.answers for amendment in answer.amendments]
        return (
            bool(amendments)
            and not question.may_lack_models
            and all(
                isinstance(amendment, SetGame)
                and any(asdict(amendment).values())
                and all(
                    name in resolved_fields for name, value in asdict(amendment).items() if value
                )
                for amendment in amendments
            )
        )

    return replace(
        party,
        questions=tuple(question for question in party.questions if not is_resolved(question)),
    )


def withdraw_redundant_answers(before: Party, after: Party) -> Party:
    """Return `after` without the answers to its questions that a manual edit has made redundant.

    The edit turned `before` into `after`. An answer is redundant if it would add a model, mount or
    upgrade that the edit added, or remove one that the edit removed. A question with such an answer
    stays open, but also loses its answers without amendments, since a label such as "Leave it out"
    no longer describes the party.
    """
    if not after.questions:
        return after
    counts_before, counts_after = _count_record_ids(before), _count_record_ids(after)

    def is_redundant(answer: Answer) -> bool:
        try:
            counts_if_answered = _count_record_ids(apply_answer(before, answer))
        except OutdatedAnswerError:
            return False
        added_by_both = (counts_if_answered - counts_before) & (counts_after - counts_before)
        removed_by_both = (counts_before - counts_if_answered) & (counts_before - counts_after)
        return bool(added_by_both or removed_by_both)

    def filter_answers(question: Question) -> Question:
        remaining_answers = [answer for answer in question.answers if not is_redundant(answer)]
        if len(remaining_answers) == len(question.answers):
            return question
        # The label "Leave it out" would now be wrong, so `KEEP_PARTY_ANSWER` replaces it.
        return replace(
            question, answers=tuple(answer for answer in remaining_answers if answer.amendments)
        )

    return replace(after, questions=tuple(map(filter_answers, after.questions)))


def get_referenced_tags(party: Party) -> set[str]:
    amendments = [
        amendment
        for question in party.questions
        for answer in question.answers
        for amendment in answer.amendments
    ]
    return {
        amendment.tag
        for amendment in amendments
        if not isinstance(amendment, AddModels | SetGame) and amendment.tag
    }


def apply_answer(party: Party, answer: Answer) -> Party:
    for amendment in answer.amendments:
        party = apply_amendment(party, amendment)
    return party


def _count_record_ids(party: Party) -> Counter[str]:
    ids = [
        record_id
        for model in party.models
        for record_id in (model.profile, model.mount)
        if record_id
    ]
    return Counter(ids + [purchase.upgrade for purchase in party.purchases])


def _truncate_question(question: Question) -> Question:
    answers, remaining_parts = [], MAX_ANSWER_PARTS
    for answer in question.answers:
        added_models = [
            model
            for amendment in answer.amendments
            if isinstance(amendment, AddModels)
            for model in amendment.models
        ]
        part_count = len(answer.amendments) + sum(1 + len(model.upgrades) for model in added_models)
        if part_count <= remaining_parts:
            remaining_parts -= part_count
            answers.append(
                replace(answer, content=truncate_content(answer.content, MAX_ANSWER_LABEL_LENGTH))
            )
    return replace(
        question,
        text=clip_text(question.text, MAX_QUESTION_TEXT_LENGTH),
        content=truncate_content(question.content, MAX_QUESTION_MESSAGE_LENGTH),
        answers=tuple(answers[:MAX_ANSWERS]),
    )
