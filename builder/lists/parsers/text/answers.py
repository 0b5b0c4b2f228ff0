"""List the possible meanings of text that was not parsed, as answers, the likeliest first."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from builder.lists.limits import MAX_COPIES, MAX_NAME, MIN_PARTY_COST
from builder.lists.matching import NamedRecord
from builder.lists.messages import make_message
from builder.lists.parsed_party import ParsedEntry, ParsedParty
from builder.lists.parsers.text.lexer import ENTRY_KINDS, UNPARSED_KINDS, Lexeme, get_kinds
from builder.lists.parsers.text.phrases import is_mention, list_misspelt_records
from builder.lists.parsers.text.resolution.state import ARROWS, Ambiguity, ParserState
from rules import Model
from rules.messages import Message, MessageParam
from rules.party import (
    AddModels,
    AddUpgrade,
    Amendment,
    Answer,
    RemoveUpgrade,
    SetCount,
    SetGame,
    SetLeader,
    SetMount,
)
from rules.questions import MAX_ANSWERS

MIN_GAME_SIZE = 30
_MAX_GAME_SIZE = 1000
_MAX_UNKNOWN_NAME_WORDS = 4
_ADDITION_CODES = (
    *("add-starter", "add-all", "add-copies", "add-model", "give-upgrade", "add-to-pool"),
    *("set-rider-mount", "set-size", "set-guildsworn"),
)
# The first row with a keyword's role in the text has the codes of the likeliest answers.
_LIKELY_CODES_BY_ROLE = {
    "swap": ("swap-model",),
    "removal": ("take-upgrade", "remove-one", "leave-out-line"),
    "no": ("take-upgrade", "remove-one"),
    "hedge": ("leave-out-model", "leave-out-line"),
    "ditto": ("one-more-model",),
    "each": ("set-count-of-named", "set-mount-of-each", "give-upgrade-to-each"),
    "both": ("set-mount-of-each", "give-upgrade-to-each"),
    "by": ("add-copies", "set-count"),
    "leader": ("set-leader",),
}


def list_answers(
    lexemes: list[Lexeme], ambiguity: Ambiguity, state: ParserState
) -> tuple[list[Answer], bool]:
    """Return (answers to `ambiguity`, whether the first is likelier than "Leave it out")."""
    party = state.party
    answers = [
        *_iter_each_answers(lexemes, ambiguity, party),
        *_iter_name_answers(lexemes, ambiguity, state),
        *_iter_previous_model_answers(lexemes, ambiguity, party),
        *_iter_starter_answers(lexemes, party),
    ]
    # An event's settings close a question that offers only them, so it must hide nothing else.
    if answers or _is_only_about_game(lexemes):
        answers += _iter_game_answers(lexemes)
    answers = list({answer.content: answer for answer in answers}.values())[: MAX_ANSWERS - 4]
    answers += _iter_undo_answers(lexemes, ambiguity, party)
    answers_by_code = {
        a.content.code: a for a in reversed(answers) if isinstance(a.content, Message)
    }
    codes = _list_likely_codes(lexemes, ambiguity, party)
    guess = next((answers_by_code[code] for code in codes if code in answers_by_code), None)
    return sorted(answers, key=lambda answer: answer is not guess), guess is not None


def _list_likely_codes(
    lexemes: list[Lexeme], ambiguity: Ambiguity, party: ParsedParty
) -> tuple[str, ...]:
    kinds = get_kinds(lexemes)
    if ambiguity.is_struck or (lexemes[:1] and lexemes[0].text in ("-", "–")):
        return ()
    if ambiguity.undo and any(arrow in ambiguity.line.text for arrow in ARROWS):
        kinds.add("swap")
    if any(entry.leader for entry in party.models):
        kinds.discard("leader")
    listed_ids = {entry.id for entry in party.models}
    mentioned_ids = {x.record.id for x in lexemes if x.record and is_mention(x)}
    if "swap" in kinds and not mentioned_ids - listed_ids:
        return ()  # it names no replacement
    if role := next((role for role in _LIKELY_CODES_BY_ROLE if role in kinds), None):
        return _LIKELY_CODES_BY_ROLE[role]
    if (
        not any(map(is_mention, lexemes))
        and "unknown" not in kinds
        and kinds & {"addition", "times"}
    ):
        return ("one-more-model",) if "addition" in kinds else ("set-count",)
    if "//" in ambiguity.line.text and not kinds & {"addition", "and", "with"}:
        return ()
    if mentioned_ids & listed_ids and "addition" not in kinds:
        return ("give-upgrade",)
    is_named = any(map(is_mention, lexemes)) or kinds & {"greeting", "starter", "mounted"}
    return _ADDITION_CODES if is_named else ("set-size", "set-guildsworn")


def _make_answer(code: str, *amendments: Amendment, **params: MessageParam) -> Answer:
    return Answer(make_message(code, **params), amendments)


def _iter_undo_answers(
    lexemes: list[Lexeme], ambiguity: Ambiguity, party: ParsedParty
) -> Iterator[Answer]:
    """Yield answers that remove the line's entries, or add its text as an unknown model."""
    models = [entry for entry in party.models if entry.line == ambiguity.line.number]
    if len(models) > 1 and "hedge" in get_kinds(lexemes):  # "A or B"
        for entry in reversed(models[-2:]):
            name = party.get_entry_name(entry)
            yield _make_answer("leave-out-model", SetCount(entry.tag, 0), name=name)
    if ambiguity.undo:
        yield _make_answer("leave-out-line", *ambiguity.undo)
    elif get_kinds(lexemes) == {"unknown"} and len(lexemes) <= _MAX_UNKNOWN_NAME_WORDS:
        name = " ".join(lexeme.text for lexeme in lexemes)[:MAX_NAME]
        yield _make_answer("add-unknown-model", AddModels((Model(name),)), name=name)


def _iter_each_answers(
    lexemes: list[Lexeme], ambiguity: Ambiguity, party: ParsedParty
) -> Iterator[Answer]:
    """Yield what "each" may mean for the models on its line, or else for those above it."""
    if not get_kinds(lexemes) & {"each", "both"}:
        return
    above = [entry for entry in party.models if (entry.line or 0) <= ambiguity.line.number]
    last = [entry for entry in above if entry.line == above[-1].line]
    counts = [n for lexeme in lexemes for n in lexeme.numbers] + [e.count for e in last if e.count]
    count = next((n for n in counts if 1 < n <= MAX_COPIES), None)
    for group in (last, [entry for entry in above if not entry.leader], above):
        if count and len(group) > 1:
            names = ", ".join(map(party.get_entry_name, group))
            amendments = (SetCount(entry.tag, count) for entry in group)
            yield _make_answer("set-count-of-named", *amendments, count=count, names=names)
    if (rider := ambiguity.previous_model) and (mount := rider.mount):
        yield _make_answer(
            "set-mount-of-each",
            *(
                SetMount(e.tag, mount.id, each=True)
                for e in party.list_entries_with_profile(rider.id)
            ),
            rider=party.get_entry_name(rider),
            mount=party.get_entry_name(mount),
        )


def _is_only_about_game(lexemes: list[Lexeme]) -> bool:
    kinds, numbers = get_kinds(lexemes), [lexeme for lexeme in lexemes if lexeme.numbers]
    edit_kinds = {"hedge", "addition", "removal", "swap", "ditto", "total", "share"}
    if kinds & edit_kinds or any(map(is_mention, lexemes)):
        return False
    if numbers:
        is_size = bool(kinds & {"size", "title"}) or not kinds & UNPARSED_KINDS
        min_number = MIN_GAME_SIZE if is_size else MIN_PARTY_COST
        return len(numbers) == 1 and numbers[0].numbers[0] >= min_number
    return bool(kinds & {"guildsworn", "rivalry", "roster", "name"})


def _iter_game_answers(lexemes: list[Lexeme]) -> Iterator[Answer]:
    for lexeme in lexemes:
        size = lexeme.numbers[-1] if lexeme.kind in ("number", "cost", "share") else 0
        if MIN_GAME_SIZE <= size <= _MAX_GAME_SIZE:
            yield _make_answer("set-size", SetGame(size=size), size=size)
        elif lexeme.kind == "guildsworn":
            yield _make_answer("set-guildsworn", SetGame(play="guildsworn"))
        elif lexeme.kind == "rivalry":
            yield _make_answer("set-rivalry", SetGame(play="rivalry"))
        elif lexeme.kind == "roster":
            yield _make_answer("set-roster", SetGame(kind="roster"))
        elif (faction := lexeme.record) and faction.kind == "faction":
            yield _make_answer("set-faction", SetGame(faction=faction.id), faction=faction.name)


def _iter_starter_answers(lexemes: list[Lexeme], party: ParsedParty) -> Iterator[Answer]:
    """Yield what "starter" may mean: the models of the faction's starter, or its Game Size."""
    starters = party.catalogue.edition.starters if "starter" in get_kinds(lexemes) else ()
    has_addition = any(x.kind in ("with", "and", "addition") or x.text == "+" for x in lexemes)
    for starter in starters:
        if has_addition and starter.faction in (party.faction, *party.hinted_factions):
            has_leader = any(entry.leader for entry in party.models)
            models = (
                Model(id_, leader=not (index or has_leader))
                for index, id_ in enumerate(starter.models)
            )
            yield _make_answer("add-starter", AddModels(tuple(models)))
        if party.size is None:
            yield _make_answer("set-size", SetGame(size=starter.size), size=starter.size)


def _iter_name_answers(
    lexemes: list[Lexeme], ambiguity: Ambiguity, state: ParserState
) -> Iterator[Answer]:
    """Yield answers that add, remove or change the models and upgrades that `lexemes` name."""
    party, names, kinds = state.party, state.lexer.names, get_kinds(lexemes)
    mentions = [lexeme for lexeme in lexemes if is_mention(lexeme)]
    records = [record for lexeme in mentions if lexeme.match for record in lexeme.match.records]
    records = records or list_misspelt_records(lexemes, names)[:3]
    may_be_name = kinds & {"unknown", "name"} and len(lexemes) <= _MAX_UNKNOWN_NAME_WORDS
    if not records and may_be_name and not any(_iter_game_answers(lexemes)):
        records = list(names.list_candidates(ambiguity.text, ENTRY_KINDS))[:3]
    records = list(dict.fromkeys(records))
    profiles = [record for record in records if record.kind == "profile"]
    listed = [entry for record in profiles for entry in party.list_entries_with_profile(record.id)]
    previous = ambiguity.previous_model
    on_line = [previous] if previous and previous.line == ambiguity.line.number else []
    for record in records:
        if record.kind == "upgrade":
            yield from _iter_upgrade_answers(record, listed or on_line or party.models[::-1], party)
    additions = {
        lexeme.record: _make_addition(lexeme.record, index, lexemes)
        for index, lexeme in enumerate(lexemes)
        if lexeme in mentions and lexeme.record and lexeme.is_name_of("profile")
    }
    if len(additions) > 1:
        yield _make_answer("add-all", *additions.values())
    for record, addition in additions.items():
        if len(addition.models) > 1:
            yield _make_answer("add-copies", addition, count=len(addition.models), name=record.name)
    for record in profiles:
        if rider := party.find_available_rider(record.id):
            name, mounting = party.get_entry_name(rider), SetMount(rider.tag, record.id)
            yield _make_answer("set-rider-mount", mounting, rider=name, mount=record.name)
        else:
            yield _make_answer("add-model", AddModels((Model(record.id),)), name=record.name)
    if "swap" in kinds and not (listed or on_line):  # the model that leaves has an unknown name
        for entry, record in product(party.models[:-7:-1], profiles[:1]):
            removal, addition = (
                SetCount(entry.tag, max(entry.copy_count - 1, 0)),
                AddModels((Model(record.id),)),
            )
            name = party.get_entry_name(entry)
            yield _make_answer("swap-model", removal, addition, old=name, new=record.name)
    for entry in listed + (on_line if profiles else []):
        name, removal = (
            party.get_entry_name(entry),
            SetCount(entry.tag, max(entry.copy_count - 1, 0)),
        )
        if "leader" in kinds or not any(other.leader for other in party.models):
            yield _make_answer("set-leader", SetLeader(entry.tag), name=name)
        yield from _iter_count_answers(lexemes, entry, party)
        for record in (record for record in profiles if record.id != entry.id):
            addition = AddModels((Model(record.id),))
            yield _make_answer("swap-model", removal, addition, old=name, new=record.name)
        yield _make_answer("remove-one", removal, name=name)


def _make_addition(profile: NamedRecord, index: int, lexemes: list[Lexeme]) -> AddModels:
    numbers = (
        other.numbers[0] for other in lexemes[max(0, index - 1) : index + 2] if other.numbers
    )
    count = next((number for number in numbers if 0 < number <= MAX_COPIES), 1)
    return AddModels((Model(profile.id),) * count)


def _iter_upgrade_answers(
    upgrade: NamedRecord, bearers: list[ParsedEntry], party: ParsedParty
) -> Iterator[Answer]:
    for entry in party.models:
        if any(purchase.id == upgrade.id for purchase in entry.upgrades):
            name, removal = party.get_entry_name(entry), RemoveUpgrade(entry.tag, upgrade.id)
            yield _make_answer("take-upgrade", removal, upgrade=upgrade.name, model=name)
    yield _make_answer("add-to-pool", AddUpgrade(None, upgrade.id), upgrade=upgrade.name)
    for entry in bearers[:6]:
        name, addition = party.get_entry_name(entry), AddUpgrade(entry.tag, upgrade.id)
        yield _make_answer("give-upgrade", addition, upgrade=upgrade.name, model=name)
        if entry.copy_count > 1:
            addition = replace(addition, each=True)
            yield _make_answer("give-upgrade-to-each", addition, upgrade=upgrade.name, model=name)


def _iter_previous_model_answers(
    lexemes: list[Lexeme], ambiguity: Ambiguity, party: ParsedParty
) -> Iterator[Answer]:
    """Yield what `lexemes` may say about the model before them."""
    entry, kinds = ambiguity.previous_model, get_kinds(lexemes)
    if entry is None:
        return
    is_full_line = ambiguity.text == ambiguity.line.text
    name, profile = party.get_entry_name(entry), party.catalogue.profiles.get(entry.id)
    if profile and profile.mount and not entry.mount and (not is_full_line or "mounted" in kinds):
        mount, mounting = (
            party.catalogue.get_profile_name(profile.mount),
            SetMount(entry.tag, profile.mount, each=True),
        )
        yield _make_answer("set-rider-mount", mounting, rider=name, mount=mount)
    if any(map(is_mention, lexemes)):
        return
    yield from _iter_count_answers(lexemes, entry, party)
    if "leader" in kinds:
        for other in party.models[:8] if is_full_line else [entry]:
            yield _make_answer("set-leader", SetLeader(other.tag), name=party.get_entry_name(other))
    may_repeat = kinds & {"ditto", "addition", "hedge"} or kinds <= {"sep", "mark"}
    if may_repeat and not ambiguity.line.is_heading:
        model = replace(entry, count=1).expand_copies()[0].as_model()
        copy = replace(model, leader=False, nickname="", tag="")
        yield _make_answer("one-more-model", AddModels((copy,)), name=name)


def _iter_count_answers(
    lexemes: list[Lexeme], entry: ParsedEntry, party: ParsedParty
) -> Iterator[Answer]:
    record, name = party.get_record(entry), party.get_entry_name(entry)
    for number in (number for lexeme in lexemes for number in lexeme.numbers):
        count = 1 if record and number == record.cost and number > MAX_COPIES else number
        for total in (count, entry.copy_count + count) if 0 < count <= MAX_COPIES else ():
            if total != entry.copy_count:
                yield _make_answer("set-count", SetCount(entry.tag, total), count=total, name=name)
