"""Add a question for each irregular entry, unknown heading and text that may affect the party."""

import re
from dataclasses import replace
from itertools import pairwise

from builder.lists.escaping import make_excerpt
from builder.lists.limits import MAX_COPIES, MAX_NAME
from builder.lists.messages import make_message
from builder.lists.parsed_party import DeclaredValue
from builder.lists.parsers.text.answers import MIN_GAME_SIZE, list_answers
from builder.lists.parsers.text.lexer import (
    ENTRY_KINDS,
    UNPARSED_KINDS,
    Lexeme,
    Lexer,
    Line,
    get_kinds,
)
from builder.lists.parsers.text.phrases import is_mention, list_misspelt_records, resembles_name
from builder.lists.parsers.text.resolution.state import END_OF_LINE, Ambiguity, ParserState
from builder.lists.parsers.text.statement import Statement, find_outliers
from rules.party import Amendment, Answer, SetCount
from rules.questions import MAX_QUESTIONS

# Keywords that are about a party's entries wherever they stand.
_EDIT_KINDS = frozenset({"removal", "swap", "ditto"})
_ENTRY_DETAIL_KINDS = frozenset({"leader", "mounted", "foot", "pool", "upgrades"})
_REFERENCE_PAIRS = {("times", "filler"), ("hedge", "times"), ("each", "has"), ("both", "has")}
_SIGNIFICANT_BODY_KINDS = UNPARSED_KINDS - {"talk", "greeting"} | {"name", "addition"}
_DECLARED_VALUE = re.compile(
    r"[(\[|,:–—-]? ?\b[\d/]{2,9} ?(?:(?:rps?|pts?|points?)\b[)\]]?|[)\]])", re.IGNORECASE
)
_TITLE_MARKUP = re.compile(r"\*+|\[/?(?:[biu]|url)(?:=[^\]]*)?\]")
_DECORATION = ' \t#*_`=~+-–—|:;,"“”'


def add_questions(state: ParserState) -> None:
    odd_comments = _find_odd_comments(state)
    for statement, previous_model in state.remarks:
        if statement in odd_comments or _may_affect_party(statement, state):
            line = statement.line
            models = [entry for entry in state.party.models if entry.line == line.number]
            undo: tuple[Amendment, ...] = tuple(SetCount(entry.tag, 0) for entry in models)
            state.ambiguities.append(Ambiguity(line, statement.text, previous_model, undo))
        elif statement.lexemes:
            _skip_remark(statement, state)
            if statement.may_be_model:
                state.ambiguities.append(Ambiguity(statement.line, statement.text, previous_model))
    asked_lines = {question.line for question in state.party.questions}
    for statement, undo in state.irregular_entries.items():
        is_struck = "~" in statement.line.source
        if is_struck or statement.line.number not in asked_lines:
            _ask_about_entry(statement, undo, state)
    has_restarted = bool(state.faction_line and _ask_if_restarted(state.faction_line, state))
    for heading in state.headings[:MAX_QUESTIONS]:
        is_spare = _is_spare_heading(heading)
        if not has_restarted and _ask_if_restarted(heading.line, state, is_spare=is_spare):
            has_restarted = True
        else:
            _ask_about_heading(heading, state)
    for ambiguity in state.ambiguities[: 2 * MAX_QUESTIONS]:
        _ask_about_text(ambiguity, state)
    for ambiguity in state.ambiguities[2 * MAX_QUESTIONS :]:
        state.add_question(ambiguity.line, make_message("line-not-read"))


def _find_odd_comments(state: ParserState) -> set[Statement]:
    """Return the unparsed comments on models' lines, such as table cells, that other models lack.

    A comment on a model's job is understood.
    """
    models = state.party.models
    model_lines = {entry.line for entry in models}
    texts = {
        statement: statement.text.lower()
        for statement, _ in state.remarks
        if statement.kind == "comment" and statement.line.number in model_lines
    }
    commented_lines = {statement.line.number for statement in texts}
    is_usual = len(commented_lines) > 1 and all(
        entry.leader or entry.line in commented_lines for entry in models
    )
    return {
        statement
        for statement in (find_outliers(texts) if is_usual else texts)
        if statement.kinds & {"unknown", "no"} and not statement.kinds & {"job", "aside"}
    }


def _may_affect_party(statement: Statement, state: ParserState) -> bool:
    """Return whether `statement`, which is no entry, needs a question.

    In the body, any unparsed word does. Elsewhere only something that resembles the game's names,
    numbers or edits does.
    """
    kinds, is_in_body = statement.kinds, statement.zone == "body"
    if is_in_body and statement.kind == "text" and kinds & _SIGNIFICANT_BODY_KINDS:
        return True
    if "guildsworn" in kinds or _has_name(statement, state) or _has_unknown_addition(statement):
        return True
    if statement.has_count or ("starter" in kinds and _is_starter_unexplained(statement, state)):
        return True
    if _continues_list(statement) or _describes_game_size(statement):
        return True
    if statement.zone == "head" and statement.kind == "text":
        return (statement.is_sentence and "leader" in kinds) or _has_words_after_faction(statement)
    if any(entry.leader and entry.line == statement.line.number for entry in state.party.models):
        kinds.discard("leader")  # it repeats its own line
    is_on_entry = is_in_body and statement.kind == "comment" and "greeting" not in kinds
    if kinds & (_EDIT_KINDS | _ENTRY_DETAIL_KINDS) or (is_on_entry and kinds & {"hedge", "mark"}):
        return True
    if _refers_to_entries(statement):
        return True
    numbers = _list_numbers(statement)
    has_small_number = any(0 < number <= MAX_COPIES for number in numbers)
    if has_small_number and (is_on_entry or kinds & {"hedge", "addition", "each", "both"}):
        return True
    faction_ids = {x.record.id for x in statement.lexemes if x.record and x.is_name_of("faction")}
    has_other_faction = bool(state.party.faction and faction_ids - {state.party.faction})
    known_values = {state.party.size, *(value.number for value in state.party.declared_values)}
    has_new_value = not known_values.issuperset(_list_values(statement))
    return has_other_faction or (statement.kind != "text" and has_new_value)


def _has_name(statement: Statement, state: ParserState) -> bool:
    """Return whether `statement` names or misspells a model or an upgrade.

    A title may name a listed model ("Anari's Flames") or use a noun of any ("The Iron Guard").
    """
    lexemes, names = statement.lexemes, state.lexer.names
    mentions = [lexeme for lexeme in lexemes if is_mention(lexeme)]
    is_title = statement.zone == "head" and statement.kind == "text"
    is_title &= not statement.is_sentence and not statement.kinds & {"with", "no", *_EDIT_KINDS}
    if is_title:
        listed_ids = {entry.id for entry in state.party.models}
        mentions = [
            lexeme
            for lexeme in mentions
            if lexeme.is_name_of(*ENTRY_KINDS, in_full=True)
            and not (lexeme.record and lexeme.record.id in listed_ids)
        ]
    elif list_misspelt_records(lexemes, names):
        return True
    text = statement.text if statement.kind == "label" else statement.line.text
    return bool(mentions) or resembles_name(lexemes, text, names)


def _refers_to_entries(statement: Statement) -> bool:
    """Return whether `statement` is like "two of them", "the last one" or "they all carry"."""
    return any(
        (first.kind, second.kind) in _REFERENCE_PAIRS
        for first, second in pairwise(statement.lexemes)
    )


def _has_unknown_addition(statement: Statement) -> bool:
    """Return whether `statement` is like "plus the big lizard" or "I have a wizard"."""
    lexemes = statement.lexemes
    if not statement.kinds & {"unknown", "name"}:
        return False
    may_add = statement.zone != "head" and "greeting" not in statement.kinds
    if may_add and "addition" in statement.kinds:
        return True
    for index, (word, following) in enumerate(pairwise(lexemes)):
        starts_clause = not index or lexemes[index - 1].kind in ("sep", "talk")
        is_conjunction = word.kind in ("and", "with") and len(word.text) > 1 and starts_clause
        is_verb = word.kind == "addition" or (word.kind == "has" and may_add)
        is_determiner = following.kind in ("filler", "times", "number") or (
            following.kind == "prose"
            and lexemes[-1].kind == "unknown"
            and len(lexemes) <= index + 3
        )
        if (is_conjunction or is_verb) and is_determiner:
            return True
    return False


def _continues_list(statement: Statement) -> bool:
    """Return whether `statement` is in the tail and adds unknown words by "and", "with" or "+"."""
    if statement.zone != "tail" or statement.kind != "text" or statement.line.is_heading:
        return False
    if statement.kinds & {"greeting", "talk"} or not statement.kinds & {"unknown", "name"}:
        return False
    first = statement.lexemes[0]
    has_plus = statement.line.bullet == "+" and not statement.max_number  # not a phone number
    return has_plus or first.kind in ("and", "with") or first.text == "&"


def _describes_game_size(statement: Statement) -> bool:
    """Return whether `statement` may give the Game Size without a number: "Half size game"."""
    if statement.kind != "text" or statement.max_number >= MIN_GAME_SIZE:
        return False
    if statement.zone != "head" and statement.is_sentence:
        return False
    return any(
        first.kind in ("unknown", "ditto", "hedge") and second.kind in ("size", "points")
        for first, second in pairwise(statement.lexemes)
    )


def _is_starter_unexplained(statement: Statement, state: ParserState) -> bool:
    """Return whether "starter" may stand for models or a Game Size that the list omits."""
    has_size = state.party.size or any(v.kind == "head" for v in state.party.declared_values)
    return (
        bool(statement.kinds & {"with", "and", "addition"}) or "+" in statement.text or not has_size
    )


def _has_words_after_faction(statement: Statement) -> bool:
    """Return whether `statement` is the faction's line, with unknown words that are no title."""
    lexemes = [lexeme for lexeme in statement.lexemes if lexeme.kind != "filler"]
    while lexemes and lexemes[0].kind == "sep":
        del lexemes[0]
    if len(lexemes) < 2 or not lexemes[0].is_name_of("faction") or lexemes[1].kind == "unknown":
        return False
    if statement.is_sentence or statement.kinds & {"for", "event", "realm"}:
        return False
    is_titled = re.search(r"[\"“«]|\bThe\b|['’]s\b", statement.text)
    return not is_titled and bool(statement.kinds & UNPARSED_KINDS)


def _list_numbers(statement: Statement) -> list[int]:
    """Return the numbers in `statement`, except those of an unknown thing: "45 minutes"."""
    return [
        lexeme.numbers[0]
        for lexeme, following in pairwise([*statement.lexemes, END_OF_LINE])
        if lexeme.numbers and (lexeme.kind in ("cost", "share") or following.kind != "unknown")
    ]


def _list_values(statement: Statement) -> list[int]:
    """Return the numbers in `statement` that may be a total or a Game Size."""
    return [number for number in _list_numbers(statement) if number >= MIN_GAME_SIZE]


def _skip_remark(statement: Statement, state: ParserState) -> None:
    party, line = state.party, statement.line
    party.hinted_factions.update(
        lexeme.record.id
        for lexeme in statement.lexemes
        if lexeme.record and lexeme.is_name_of("faction")
    )
    if statement.kind == "text" and statement.zone == "head":
        _skip_title(statement, state)
        return
    # `finalize` asks about such a number unless it is the total or the Game Size.
    party.declared_values += [
        DeclaredValue("foot", n, line.number) for n in _list_values(statement)[:2]
    ]
    codes = {"label": "read-as-note", "signature": "skipped-signature"}
    state.add_skipped_note(codes.get(statement.kind, "skipped-remark"), statement.text, line)


def _skip_title(statement: Statement, state: ParserState) -> None:
    """Use `statement` as the party's name, unless there is one or it is a sentence."""
    name = _TITLE_MARKUP.sub("", _DECLARED_VALUE.sub(" ", statement.text[:400]))
    name = "".join(filter(str.isprintable, " ".join(name.split()))).strip(_DECORATION)
    name = re.sub(r"(?i)^(?:party|list|army|roster|warband): ", "", name)
    if state.party.name or len(name) > MAX_NAME or statement.is_sentence:
        state.add_skipped_note("skipped-title", statement.text, statement.line)
    else:
        state.party.name = name
        state.add_skipped_note("read-as-title", name, statement.line)


def _ask_about_entry(statement: Statement, undo: tuple[Amendment, ...], state: ParserState) -> None:
    party, line, irregularity = state.party, statement.line, statement.irregularity
    assert irregularity
    answers = [Answer(make_message("keep-model"))]
    above = [entry for entry in party.models if (entry.line or 0) < line.number][-1:]
    own = [entry for entry in party.models if entry.line == line.number]
    for old, new in zip(above, own, strict=False):  # it may correct the line above
        label = make_message(
            "swap-model", old=party.get_entry_name(old), new=party.get_entry_name(new)
        )
        answers.append(Answer(label, (SetCount(old.tag, 0),)))
    party.add_question(
        line.number,
        line.source.strip(),
        irregularity.message,
        *answers,
        leave_out=undo,
        is_left_out=irregularity.is_excluded,
    )


def _ask_if_restarted(line: Line, state: ParserState, *, is_spare: bool = False) -> bool:
    """Add a question and return True if `line` is between two Leaders, as in a revised list.

    The best guess is the later list, unless `is_spare`.
    """
    party = state.party
    above = [entry for entry in party.models if (entry.line or 0) < line.number]
    below = party.models[len(above) :]
    if not (any(entry.leader for entry in above) and any(entry.leader for entry in below)):
        return False
    party.add_question(
        line.number,
        line.text,
        make_message("list-restarts"),
        Answer(make_message("keep-later-list"), tuple(SetCount(e.tag, 0) for e in above)),
        leave_out=tuple(SetCount(entry.tag, 0) for entry in below),
        is_left_out=is_spare,
    )
    return True


def _is_spare_heading(heading: Statement) -> bool:
    return bool(heading.kinds & {"hedge", "removal", "swap"}) or heading.line.text.startswith("//")


def _ask_about_heading(heading: Statement, state: ParserState) -> None:
    """Ask whether the models from `heading` to the next blank line are in the party."""
    party, line = state.party, heading.line
    below = [entry for entry in party.models if (entry.line or 0) > line.number]
    end = below[0].line or 0 if below else 0
    while end in party.lines:
        end += 1
    section = [entry for entry in below if (entry.line or 0) < end]
    if not section or "ditto" in heading.kinds:
        state.add_ambiguity(line, heading.text)
        return
    party.add_question(
        line.number,
        line.text,
        make_message("unknown-heading"),
        Answer(make_message("keep-models")),
        leave_out=tuple(SetCount(entry.tag, 0) for entry in section),
        is_left_out=_is_spare_heading(heading),
    )


def _ask_about_text(ambiguity: Ambiguity, state: ParserState) -> None:
    party, line = state.party, ambiguity.line
    # The words were counted against the limit when their line was scanned.
    lexemes = Lexer(party.catalogue).scan(ambiguity.text[:1000])
    lexemes = list(map(_convert_tally_to_count, lexemes))
    party.is_recognised |= any(x.is_name_of(*ENTRY_KINDS, in_full=True) for x in lexemes)
    excerpt = make_excerpt(ambiguity.text)
    if ambiguity.undo and get_kinds(lexemes) == {"mark"}:
        party.add_question(
            line.number,
            line.text,
            make_message("marked-line", mark=excerpt),
            Answer(make_message("keep-model")),
            leave_out=ambiguity.undo,
            is_left_out="?" not in ambiguity.text,
        )
        return
    if ambiguity.is_struck:
        message = make_message("struck-text", text=excerpt)
    elif ambiguity.text == line.text:
        message = make_message("line-not-understood")
    else:
        message = make_message("text-not-understood", text=excerpt)
    answers, has_guess = list_answers(lexemes, ambiguity, state)
    party.add_question(
        line.number,
        line.text,
        message,
        *answers,
        is_left_out=not has_guess,
        may_lack_models=_may_hide_model(lexemes, ambiguity),
    )


def _convert_tally_to_count(lexeme: Lexeme) -> Lexeme:
    """Return `lexeme`, or a count if it is tally marks such as "|||"."""
    is_tally = lexeme.kind == "mark" and lexeme.text[0] == "|"
    return replace(lexeme, kind="by", numbers=(len(lexeme.text),)) if is_tally else lexeme


def _may_hide_model(lexemes: list[Lexeme], ambiguity: Ambiguity) -> bool:
    """Return whether `lexemes` have unknown words, unless they only describe the game."""
    statement = Statement(ambiguity.line, lexemes, ambiguity.text)
    describes_game = statement.kinds & {"size", "title", "talk", "prose"}
    return "unknown" in statement.kinds and (not describes_game or _has_unknown_addition(statement))
