"""Decide, or ask, which models have an upgrade."""

from dataclasses import replace

from builder.lists.messages import make_message
from builder.lists.parsed_party import ParsedEntry, ParsedParty
from builder.lists.parsers.text.lexer import Lexeme, Line
from builder.lists.parsers.text.resolution.state import ParserState
from rules import Model, Purchase
from rules.party import AddModels, AddUpgrade, Amendment, Answer, RemoveUpgrade


def find_entry_with_fewest_upgrades(duplicates: list[ParsedEntry]) -> ParsedEntry:
    return min(duplicates, key=lambda entry: len(entry.upgrades))


def list_last_group(models: list[ParsedEntry]) -> list[ParsedEntry]:
    """Return the last of `models`, and those just before it that have no upgrade or mount."""
    equipped = [index for index, entry in enumerate(models[:-1]) if entry.upgrades or entry.mount]
    return models[equipped[-1] + 1 if equipped else 0 :]


def move_upgrades(
    upgrades: list[ParsedEntry], bearer: ParsedEntry | None, party: ParsedParty
) -> None:
    """Move `upgrades` to `bearer`, or to the pool if that is None."""
    for purchases in (party.pool, *(model.upgrades for model in party.models)):
        purchases[:] = [upgrade for upgrade in purchases if upgrade not in upgrades]
    for upgrade in upgrades:
        upgrade.count = upgrade.copy_count
        (bearer.upgrades if bearer else party.pool).append(upgrade)


def give_to_each(
    upgrades: list[ParsedEntry],
    group: list[ParsedEntry],
    word: Lexeme,
    line: Line,
    state: ParserState,
) -> None:
    """Copy the last model's `upgrades` to the rest of `group`, for the `word` "each" or "both"."""
    model, party = state.model, state.party
    assert model
    if not group and not (state.is_child_line(line) and _count_copies(model, state) > 1):
        ask_for_bearer(upgrades, party.models, line, state)
        return
    copies = sum(_count_copies(entry, state) for entry in group or [model])
    mixed = len({entry.id for entry in group}) > 1 and _count_copies(model, state) > 1
    if copies < 2 or mixed or (word.kind == "both" and copies != 2):
        ask_for_bearer(upgrades, group or [model], line, state)
        return
    for upgrade in upgrades:
        each = upgrade.count
        for entry in group or [model]:
            share = upgrade if entry is model else replace(upgrade, costs=[])
            share.count = each and each * _count_copies(entry, state)
            if entry is not model:
                party.add_upgrade(share, entry)


def ask_for_bearer(
    upgrades: list[ParsedEntry],
    group: list[ParsedEntry],
    line: Line,
    state: ParserState,
    *,
    is_each: bool = True,
) -> None:
    """Ask which models of `group` have `upgrades`. The guess is all if `is_each`, else the last."""
    model, party = state.model, state.party
    assert model
    others = [entry for entry in group if entry is not model]
    answers = [Answer(make_message("bearer-only", model=party.get_entry_name(model)))]
    if len(others) > 1:
        label = make_message(
            "bearer-both",
            first=party.get_entry_name(others[-1]),
            second=party.get_entry_name(model),
        )
        answers.insert(0, Answer(label, _make_additions(upgrades, others[-1:], each=True)))
    if others:
        answers.insert(
            0, Answer(make_message("bearer-each"), _make_additions(upgrades, others, each=True))
        )
    message = make_message("which-bearer", upgrade=party.get_entry_name(upgrades[0]))
    answers = answers if is_each else answers[::-1]
    state.add_question(line, message, *answers, leave_out=make_removals(upgrades, model))


def confirm_bearer(
    upgrades: list[ParsedEntry], line: Line, state: ParserState, *, is_uncertain: bool
) -> None:
    """Upgrades on a line of their own are the last model's, unless they stand apart from it."""
    model, party = state.model, state.party
    name = party.get_entry_name(upgrades[0])
    if model is None:
        question = state.add_question(
            line,
            make_message("upgrade-without-model", upgrade=name),
            Answer(make_message("keep-in-pool")),
            Answer(
                make_message("bearer-first"),
                (
                    *make_removals(upgrades, None),
                    *_make_additions(upgrades, [ParsedEntry("", tag="1")]),
                ),
            ),
            leave_out=make_removals(upgrades, None),
        )
    elif state.is_child_line(line):
        return
    elif not is_uncertain and (len(party.models) == 1 or not _is_separated(line, model, state)):
        state.add_note(
            "assumed",
            make_message("given-to-model-above", name=name, model=party.get_entry_name(model)),
            line,
        )
        return
    else:
        removals = make_removals(upgrades, model)
        pooled = tuple(AddUpgrade(None, upgrade.id, tuple(upgrade.choices)) for upgrade in upgrades)
        others = [entry for entry in party.models if entry is not model][:9]
        answers = [Answer(make_message("move-to-pool"), removals + pooled)]
        answers.append(Answer(party.get_entry_name(model)))
        for entry in others:
            answer = Answer(
                party.get_entry_name(entry), removals + _make_additions(upgrades, [entry])
            )
            answers.insert(0 if is_uncertain and entry.leader else len(answers), answer)
        message = make_message("which-bearer", upgrade=name)
        question = state.add_question(line, message, *answers, leave_out=removals)
    party.bearer_questions.append(question)


def _is_separated(line: Line, model: ParsedEntry, state: ParserState) -> bool:
    """A blank line or an "Upgrades" heading is between, and no earlier model has its own so."""
    party = state.party
    spaced = any(n not in party.lines for n in range(model.line or 0, line.number))
    is_usual_layout = any(entry.upgrades for entry in party.models if entry is not model)
    return (spaced or state.section == "upgrades") and not (is_usual_layout and not spaced)


def ask_if_another(
    entry: ParsedEntry, lexemes: list[Lexeme], line: Line, state: ParserState
) -> None:
    ids = [lexeme.record.id for lexeme in lexemes if lexeme.record and lexeme.is_name_of("upgrade")]
    removals = tuple(RemoveUpgrade(entry.tag, id_) for id_ in ids)
    another = AddModels((Model(entry.id, upgrades=tuple(map(Purchase, ids))),))
    state.add_question(
        line,
        make_message(
            "same-model-or-another", name=state.party.get_entry_name(entry), line=entry.line or 0
        ),
        Answer(make_message("same-model")),
        Answer(make_message("one-more"), (*removals, another)),
        leave_out=removals,
    )


def _count_copies(entry: ParsedEntry, state: ParserState) -> int:
    return state.leading_numbers.get(entry) or entry.copy_count


def _make_additions(
    upgrades: list[ParsedEntry], entries: list[ParsedEntry], *, each: bool = False
) -> tuple[Amendment, ...]:
    return tuple(
        AddUpgrade(entry.tag, upgrade.id, tuple(upgrade.choices), each=each)
        for entry in entries
        for upgrade in upgrades
    )


def make_removals(upgrades: list[ParsedEntry], entry: ParsedEntry | None) -> tuple[Amendment, ...]:
    return tuple(
        RemoveUpgrade(entry.tag if entry else None, upgrade.id, each=upgrade.count is None)
        for upgrade in upgrades
        for _ in range(min(upgrade.copy_count, 10))
    )
