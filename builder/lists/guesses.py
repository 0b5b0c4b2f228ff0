"""Apply the likeliest answer to each question, so that a parsed party is a whole best guess."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import count
from typing import assert_never

from builder.lists.parsed_party import ParsedParty
from rules import Party, Question
from rules.amendments import apply_amendment
from rules.party import (
    AddModels,
    AddUpgrade,
    Amendment,
    Answer,
    OutdatedAnswerError,
    RemoveUpgrade,
    SetChoices,
    SetCount,
    SetGame,
    SetLeader,
    SetMount,
    SetProfile,
)
from rules.prices import compute_party_cost
from rules.questions import add_questions, apply_answer, remove_resolved_questions


def apply_best_guesses(
    party: Party, parsed_party: ParsedParty, fixed_fields: Collection[str] = ()
) -> Party:
    """Move the questions of `parsed_party` to `party`, and apply the likeliest answer to each.

    That is the first answer that gives the list's declared total, or else the first answer. The
    question stays open: that answer comes first, without amendments, and the others undo it.
    `fixed_fields` are the settings, such as "size", that no guess may change.
    """
    new_questions = parsed_party.take_questions(party)
    unasked_party = add_questions(replace(party, questions=()), new_questions)
    totals = {value.number for value in parsed_party.declared_values if value.kind == "total"}
    questions = []
    for question in remove_resolved_questions(unasked_party, fixed_fields).questions:
        outcomes = dict(_iter_outcomes(party, question, fixed_fields))
        costs = {
            index: compute_party_cost(outcome, parsed_party.catalogue).total
            for index, outcome in outcomes.items()
            if totals
        }
        if outcomes:
            index = min(outcomes, key=lambda index: costs.get(index) not in totals)
            party, question = _apply_guess(party, question, index)
        questions.append(question)
    return add_questions(party, questions)


def _iter_outcomes(
    party: Party, question: Question, fixed_fields: Collection[str]
) -> Iterator[tuple[int, Party]]:
    """Yield (index, amended party) for each answer that applies and changes no fixed field."""
    for index, answer in enumerate(question.answers):
        with suppress(OutdatedAnswerError):
            outcome = apply_answer(party, answer)
            if all(getattr(outcome, name) == getattr(party, name) for name in fixed_fields):
                yield index, outcome


def _apply_guess(party: Party, question: Question, index: int) -> tuple[Party, Question]:
    guess = question.answers[index]
    undo: list[Amendment] = []
    for amendment in guess.amendments:
        amendment = _tag_added_models(amendment, party, question)
        # Steps are undone in reverse, except that removed models return in their own order.
        is_removal = isinstance(amendment, SetCount) and not amendment.count
        position = len(undo) if is_removal and all(isinstance(x, AddModels) for x in undo) else 0
        undo[position:position] = _invert_amendment(amendment, party)
        party = apply_amendment(party, amendment)
    other_answers = [
        replace(answer, amendments=_drop_overridden((*undo, *answer.amendments)))
        for answer in question.answers
        if answer is not guess
    ]
    return party, replace(question, answers=(Answer(guess.content), *other_answers))


def _tag_added_models(amendment: Amendment, party: Party, question: Question) -> Amendment:
    """Return `amendment` with unused tags on the models that it adds, so that it can be undone."""
    if not isinstance(amendment, AddModels):
        return amendment
    used_tags = {model.tag for model in party.models}
    tags = (f"{question.line or 0}.{number}" for number in count(1))
    unused_tags = (tag for tag in tags if tag not in used_tags)
    tags_by_model = {model: next(unused_tags) for model in amendment.models}
    return AddModels(tuple(replace(model, tag=tags_by_model[model]) for model in amendment.models))


def _invert_amendment(amendment: Amendment, party: Party) -> list[Amendment]:
    """Return the amendments that undo `amendment` once it has been applied to `party`."""
    if isinstance(amendment, AddModels):
        return [SetCount(tag, 0) for tag in dict.fromkeys(m.tag for m in amendment.models)]
    if isinstance(amendment, SetGame):
        names = [name for name, value in asdict(amendment).items() if value]
        return [SetGame(**{name: getattr(party, name) or None for name in names})]
    models = tuple(model for model in party.models if model.tag == amendment.tag)
    match amendment:
        case SetCount(tag, 0):
            return [AddModels(models)]
        case SetCount(tag):
            return [SetCount(tag, len(models))]
        case SetProfile(tag):
            return [SetProfile(tag, models[0].profile)]
        case SetChoices():
            return [replace(amendment, choices=())]  # only a missing choice is asked for
        case SetMount(tag, None):
            return [SetMount(tag, model.mount) for model in models if model.mount]
        case SetMount(tag):
            riders = [SetMount(tag, model.mount) for model in models if model.mount]
            return [SetMount(tag, None, each=True), *riders]
        case SetLeader(tag):
            leaders = [SetLeader(m.tag) for m in party.models if m.leader and m.tag]
            return [*leaders[:1]] or [SetCount(tag, 0), AddModels(models)]
        case AddUpgrade(tag, upgrade, _, each):
            return [RemoveUpgrade(tag, upgrade, each)]
        case RemoveUpgrade(tag, upgrade, each):
            purchase_lists = [party.pool] if tag is None else [model.upgrades for model in models]
            copies = (
                next((p for p in purchases if p.upgrade == upgrade), None)
                for purchases in purchase_lists
            )
            additions = [AddUpgrade(tag, upgrade, copy.choices) for copy in copies if copy]
            return [*(additions if each else additions[-1:])]
        case _:
            assert_never(amendment)


def _drop_overridden(amendments: tuple[Amendment, ...]) -> tuple[Amendment, ...]:
    """Return `amendments` without the last steps of an undo that the next step reverses."""
    remaining: list[Amendment] = []
    for amendment in amendments:
        match remaining[-1:], amendment:
            case [AddModels(models)], SetCount(tag, 0) if all(m.tag == tag for m in models):
                remaining.pop()
            case _:
                remaining.append(amendment)
    return tuple(remaining)
