"""Parse a line of models and upgrades, lexeme by lexeme.

Each handler returns whether it consumed its lexeme. An unconsumed lexeme produces a question.
"""

from builder.lists.escaping import make_excerpt, parse_extra, unquote_text
from builder.lists.limits import MAX_COPIES
from builder.lists.matching import (
    NameKind,
    get_name_index,
    get_printed_name_keys,
    make_name_key,
    matches_choice_type,
)
from builder.lists.messages import make_message
from builder.lists.parsed_party import ParsedEntry
from builder.lists.parsers.text.lexer import COUNT_KINDS, Lexeme, get_kinds
from builder.lists.parsers.text.resolution import bearers, counts
from builder.lists.parsers.text.resolution.actions import (
    add_model,
    add_mount,
    add_upgrade,
    apply_number,
    apply_pending,
    finish_model,
)
from builder.lists.parsers.text.resolution.metadata import parse_metadata
from builder.lists.parsers.text.resolution.state import (
    ARROWS,
    ATTACHING_SEPARATORS,
    CLOSING_BRACKETS,
    END_OF_LINE,
    OPENING_BRACKETS,
    Ambiguity,
    Cursor,
    ParserState,
)
from builder.lists.parsers.text.statement import Statement
from rules.mustering.draft import find_choice_effect
from rules.party import Amendment, SetCount, SetMount
from rules.records import Profile

_IGNORED_KINDS = ("filler", "points", "title", "and", "is", "as", "for", "total")


def parse_entries(statement: Statement, state: ParserState) -> None:
    cursor, model_count = Cursor(statement, state), len(state.party.models)
    while cursor.index < len(cursor.lexemes):
        lexeme = cursor.lexemes[cursor.index]
        if not _parse_lexeme(cursor, lexeme):
            cursor.unparsed.append(lexeme)
        cursor.index += 1
    finish_model(cursor)
    if cursor.upgrades and not (cursor.models or cursor.referenced or cursor.pool or cursor.placed):
        has_pronoun = "prose" in cursor.kinds and model_count > 1
        is_uncertain = cursor.may_equip_leader or has_pronoun
        bearers.confirm_bearer(cursor.upgrades, cursor.line, state, is_uncertain=is_uncertain)
    if state.section == "upgrades" and cursor.models:
        state.section = ""
    undo = _make_undo(cursor, state.party.models[model_count:])
    if statement.irregularity and (undo or statement.irregularity.is_excluded):
        state.irregular_entries[statement] = undo
    if unparsed := sorted(cursor.unparsed + cursor.pending, key=lambda lexeme: lexeme.start):
        text = " ".join(lexeme.text for lexeme in unparsed)
        state.ambiguities.append(Ambiguity(cursor.line, text, state.model, undo))


def _parse_lexeme(cursor: Cursor, lexeme: Lexeme) -> bool:
    if lexeme.numbers:
        return _parse_number(cursor, lexeme)
    match lexeme.kind:
        case "name":
            return (
                _parse_choice(cursor, lexeme)
                or _parse_printed_name(cursor, lexeme)
                or _parse_name(cursor, lexeme)
            )
        case "unknown":
            return _parse_unknown(cursor, lexeme)
        case "literal":
            return _parse_literal(cursor, lexeme)
        case "leader":
            _parse_leader(cursor)
        case "no":
            return _parse_negation(cursor)
        case "foot":
            return _parse_on_foot(cursor)
        case "sep":
            _parse_separator(cursor, lexeme.text)
        case "on" | "mounted":
            cursor.riding = bool(cursor.models or cursor.referenced or not cursor.upgrades)
            return cursor.state.model is not None or not cursor.riding
        case "with" | "has" | "upgrades":
            cursor.attached = True
            # "with gear" promises what it does not name.
            return (
                lexeme.kind != "upgrades"
                or not cursor.models
                or cursor.peek_lexeme(1) is not END_OF_LINE
            )
        case "prose" | "addition":
            cursor.attached = False
        case "models":
            return _is_category(cursor)
        case "each" | "both":
            _parse_each(cursor, lexeme)
        case "pool":
            return _parse_pool(cursor)
        case "summons" if not cursor.last:
            cursor.state.section = "summons"
        case "nickname" if cursor.models and not cursor.models[-1].nickname:
            cursor.models[-1].nickname = lexeme.text
        case "nickname":
            cursor.pending.append(lexeme)
        case "aside":
            cursor.state.add_note(
                "skipped", make_message("skipped", text=make_excerpt(lexeme.text)), cursor.line
            )
        case "guildsworn" | "rivalry" | "roster" if not cursor.last:
            parse_metadata([lexeme], cursor.line, cursor.state)
        case "event":  # "Kitsune (Sunday)" may be for another game
            return not cursor.last or cursor.statement.is_sentence
        case "left" | "size":
            return bool(cursor.peek_lexeme(1).numbers or cursor.peek_lexeme(2).numbers)
        case _:
            return lexeme.kind in _IGNORED_KINDS
    return True


def _is_category(cursor: Cursor) -> bool:
    """Return whether the word is a category, as in "(Infantry)", rather than "and others"."""
    before, after = cursor.peek_lexeme(-1), cursor.peek_lexeme(1)
    if not cursor.last or before.numbers or after.numbers or after.text == ":":
        return True
    profile = cursor.catalogue.profiles.get(cursor.last.id)
    may_ride = profile and profile.mount and not cursor.last.mount  # "(Cavalry)"
    return before.kind not in ("and", "with", "filler") and before.text != "+" and not may_ride


def _parse_separator(cursor: Cursor, sign: str) -> None:
    if sign in OPENING_BRACKETS:
        cursor.brackets.append(cursor.attached)
    elif sign in CLOSING_BRACKETS and cursor.brackets:
        cursor.attached = cursor.brackets.pop()
    cursor.attached |= sign in ATTACHING_SEPARATORS and bool(cursor.models)


def _parse_leader(cursor: Cursor) -> None:
    state, rest = cursor.state, cursor.lexemes[cursor.index + 1 : cursor.index + 20]
    named = next(
        (x for x in rest if x.kind not in ("is", "filler", "prose") and x.text != ":"), END_OF_LINE
    )
    opens = cursor.peek_lexeme(-1).text in (",", ";", ".") or cursor.peek_lexeme(1).text == ":"
    opens |= cursor.peek_lexeme(1).kind == "is" or cursor.peek_lexeme(0).text.lower().endswith(
        " by"
    )
    labels = opens and named.is_name_of("profile")
    ahead = any(lexeme.is_name_of("profile") or lexeme.kind == "unknown" for lexeme in rest)
    led = any(entry.leader and entry is not state.model for entry in cursor.party.models)
    if (
        led
        and cursor.has_upgrade
        and not (
            ahead or cursor.models or cursor.referenced or cursor.state.is_child_line(cursor.line)
        )
    ):
        cursor.may_equip_leader = True
    elif state.model and not labels and (cursor.models or cursor.referenced or not ahead):
        state.model.leader = True
    else:
        state.is_leader_next = True


def _parse_negation(cursor: Cursor) -> bool:
    """ "no mount" and "no Pouch" say nothing new, as long as the model has none."""
    model, denied = cursor.model, cursor.peek_lexeme(1)
    if model is None or not (
        cursor.models or cursor.copy_range or cursor.state.is_child_line(cursor.line)
    ):
        subjects = [model] if model else cursor.party.models
        has = denied.kind != "upgrades" or any(entry.upgrades for entry in subjects)
    elif denied.kind == "upgrades":
        has = bool(model.upgrades) and not cursor.copy_range
    elif denied.kind == "mounted" or cursor.is_mount(denied.record.id if denied.record else ""):
        has = not _parse_on_foot(cursor)
    else:
        ids = [upgrade.id for upgrade in model.upgrades if not cursor.copy_range]
        has = not (denied.record and denied.is_name_of("upgrade")) or denied.record.id in ids
    if denied.kind in ("name", "unknown", "upgrades", "mounted", "leader"):
        cursor.index += 1
        cursor.unparsed += [denied] if has else []
    return not has


def _parse_on_foot(cursor: Cursor) -> bool:
    model = cursor.model
    if model and not cursor.copy_range:
        model.on_foot = True
    return model is not None and (model.mount is None or cursor.copy_range is not None)


def _parse_each(cursor: Cursor, lexeme: Lexeme) -> None:
    before = cursor.peek_lexeme(-2 if cursor.peek_lexeme(-1).kind == "filler" else -1)
    if before.kind == "cost" or max(before.numbers, default=0) > MAX_COPIES:
        return
    if before.numbers and len(cursor.models) > 1 and cursor.last is cursor.models[-1]:
        counts.ask_count_of_each(before.numbers[0], cursor.models, cursor.line, cursor.state)
    elif not (before.numbers and cursor.models and cursor.last is cursor.models[-1]):
        cursor.each = lexeme


def _parse_pool(cursor: Cursor) -> bool:
    if cursor.models and cursor.peek_lexeme(1).kind not in ("sep", "name", "literal", "upgrades"):
        return False
    if cursor.upgrades and not cursor.models and not cursor.pool:
        bearers.move_upgrades(cursor.upgrades[-1:], None, cursor.party)
    elif not cursor.last:
        cursor.state.section = "pool"
    cursor.pool = cursor.attached = True
    rest = cursor.lexemes[cursor.index :]
    ahead = next((p for p in rest if p.kind in ("name", "unknown", "literal")), None)
    return not ahead.is_name_of("profile") if ahead else not cursor.models


def _make_undo(cursor: Cursor, new_models: list[ParsedEntry]) -> tuple[Amendment, ...]:
    """Return the amendments that remove what the statement at `cursor` has added."""
    undo: list[Amendment] = [SetCount(entry.tag, 0) for entry in new_models]
    for model in [None, *cursor.party.models]:
        if model in new_models:
            continue
        upgrades = model.upgrades if model else cursor.party.pool
        added = [upgrade for upgrade in upgrades if upgrade.line == cursor.line.number]
        undo += bearers.make_removals(added, model)
        if model and model.mount and model.mount.line == cursor.line.number:
            undo.append(SetMount(model.tag, None, each=model.mount.count is None))
    return tuple(undo)


def _parse_choice(cursor: Cursor, lexeme: Lexeme) -> bool:
    # "Reduce Weight, Imported Crossbow" is two upgrades, even if an item has that name too.
    if lexeme.choice is None or lexeme.is_name_of("upgrade", "profile", in_full=True):
        return False
    for entry in (cursor.state.last, cursor.state.model):
        record = cursor.party.get_record(entry)
        if (
            entry
            and record
            and matches_choice_type(
                lexeme.choice, find_choice_effect(record.effects), cursor.catalogue
            )
        ):
            entry.choices.append(lexeme.choice)
            return True
    return False


def _parse_printed_name(cursor: Cursor, lexeme: Lexeme) -> bool:
    """Skip the name of an item or ability that is printed on the current model's card."""
    profile = cursor.party.get_record(cursor.state.model)
    if not isinstance(profile, Profile) or lexeme.is_name_of("upgrade", "profile", in_full=True):
        return False
    if get_printed_name_keys(profile).isdisjoint(
        (make_name_key(lexeme.text), make_name_key(lexeme.choice or ""))
    ):
        return False
    cursor.pending = []
    message = make_message(
        "skipped-printed-item", text=make_excerpt(lexeme.text), model=profile.name
    )
    cursor.state.add_note("skipped", message, cursor.line)
    return True


def _parse_name(cursor: Cursor, lexeme: Lexeme) -> bool:
    named_record, match = lexeme.record, lexeme.match
    if match is None or (
        lexeme.choice and match.match_type == "short" and not lexeme.is_name_of("upgrade")
    ):
        return False
    if named_record is None:
        return _parse_unknown(cursor, lexeme)
    if named_record.kind == "faction":
        return _parse_faction(cursor, lexeme)
    # After "with" or "on", a part of a model's name is more likely something else.
    joint = cursor.peek_lexeme(
        -2 if cursor.peek_lexeme(-1).kind == "filler" or cursor.peek_lexeme(-1).numbers else -1
    )
    is_enumerated = joint.text == "," or joint.kind == "and"
    attached = cursor.models and (cursor.attached or cursor.riding) and not is_enumerated
    if (
        attached
        and match.match_type == "short"
        and named_record.kind == "profile"
        and not cursor.is_mount(named_record.id)
    ):
        return False
    is_inexact = match.match_type in ("typo", "short") or (
        match.match_type == "plural" and not cursor.pending
    )
    id_ = cursor.party.accept_match(
        named_record, lexeme.text, cursor.line.number, is_inexact=is_inexact
    )
    if named_record.kind == "upgrade" and _is_subtracted(cursor):
        return False
    return (
        add_upgrade(cursor, id_)
        if named_record.kind == "upgrade"
        else _parse_profile(cursor, id_, lexeme)
    )


def _is_subtracted(cursor: Cursor) -> bool:
    """Return whether the upgrade has a minus after another had a plus: "+Pouch -Lucky Charm"."""
    if not cursor.upgrades or cursor.peek_lexeme(-1).text not in ("-", "–"):
        return False
    if is_subtracted := any(lexeme.text == "+" for lexeme in cursor.lexemes[: cursor.index]):
        cursor.unparsed.append(cursor.peek_lexeme(-1))
    return is_subtracted


def _parse_faction(cursor: Cursor, lexeme: Lexeme) -> bool:
    record = cursor.party.get_record(cursor.last)
    if record and lexeme.record:
        return lexeme.record.id in (*record.factions, cursor.party.faction)  # the entry's banner
    if cursor.pending or not any(
        other.is_name_of("profile") for other in cursor.lexemes[cursor.index + 1 :]
    ):
        return _parse_unknown(cursor, lexeme)  # "2x Goblins"
    sized = cursor.peek_lexeme(2 if cursor.peek_lexeme(1).kind == "sep" else 1)
    figure = [sized] if max(sized.numbers, default=0) > MAX_COPIES else []
    cursor.lexemes = [other for other in cursor.lexemes if other not in figure]
    parse_metadata([lexeme, *figure], cursor.line, cursor.state)
    return True


def _parse_unknown(cursor: Cursor, lexeme: Lexeme) -> bool:
    """Add an unknown name as an entry, if only an entry could stand there."""
    before = cursor.peek_lexeme(-1)
    aside = cursor.brackets or before.text in (":", "-", "–", "—") or before.numbers
    if not lexeme.match and (
        ((aside or before.kind == "prose") and cursor.last) or cursor.peek_lexeme(1).text == ":"
    ):
        return False
    profile = cursor.party.get_record(cursor.models[-1] if cursor.models else None)
    if cursor.attached and isinstance(profile, Profile) and profile.mount:
        return False  # it may as well be the mount
    kinds = {named_record.kind for named_record in lexeme.match.records} if lexeme.match else set()
    is_child = not cursor.models and cursor.state.is_child_line(cursor.line)
    names = get_name_index(cursor.catalogue)
    nearest = {
        named_record.kind
        for named_record in names.list_candidates(lexeme.text, ("profile", "upgrade"))
    }
    resembles_upgrade = (
        cursor.state.model and nearest == {"upgrade"} and names.is_similar_to_name(lexeme.text)
    )
    kind: NameKind = "profile"
    if not cursor.riding and "profile" not in kinds:
        pooled = cursor.state.section in ("pool", "upgrades")
        kind = (
            "upgrade" if cursor.attached or is_child or pooled or resembles_upgrade else "profile"
        )
    if removed_record := names.find_removed(make_name_key(lexeme.text)):
        kind = removed_record.kind
    several = lexeme.match is not None and lexeme.record is None
    id_ = cursor.party.add_unknown_name(kind, lexeme.text, cursor.line.number, is_ambiguous=several)
    is_parsed = (
        add_upgrade(cursor, id_) if kind == "upgrade" else _parse_profile(cursor, id_, lexeme)
    )
    entry = cursor.last
    if entry and entry.id == id_ and not removed_record and (entry.is_model or kind == "upgrade"):
        cursor.state.ambiguous_names[entry] = lexeme
    return is_parsed


def _parse_literal(cursor: Cursor, lexeme: Lexeme) -> bool:
    key, _, quoted = lexeme.text.partition("=")
    key, value, model = key.lower(), unquote_text(quoted), cursor.state.model
    owner = model if model and cursor.state.last is model.mount else cursor.state.last
    cursor.party.is_recognised = True
    if key == "mount" and model and not model.mount:
        add_mount(cursor, value, model)
    elif key in ("model", "mount"):
        add_model(cursor, value)
    elif key == "upgrade":
        add_upgrade(cursor, value)
    elif key == "nickname" and model:
        model.nickname = value
    elif key == "choice" and owner:
        owner.choices.append(value)
    elif key == "extra" and owner:
        owner.extra |= parse_extra(value, cursor.line.number)
    else:
        return False
    return True


def _parse_profile(cursor: Cursor, id_: str, lexeme: Lexeme) -> bool:
    """Parse the profile `id_` as a mount, a reference to a listed model, or a new model."""
    state, model, before = cursor.state, cursor.model, cursor.peek_lexeme(-1)
    profile, duplicates = (
        cursor.catalogue.profiles.get(id_),
        cursor.party.list_entries_with_profile(id_),
    )
    if before.kind == "mounted" and profile and profile.mount:  # "mounted Slayer Dragoon"
        cursor.riding = False
        add_model(cursor, id_)
        cursor.riding = True
    elif cursor.riding and model and not model.mount:
        add_mount(cursor, id_, model)
    elif cursor.is_mount(id_) and (rider := _find_rider(cursor, id_)):
        add_mount(cursor, id_, rider)
    elif profile and profile.kind == "summon" and state.section == "summons":
        cursor.pending = []
        state.add_note("skipped", make_message("skipped-summon", name=profile.name), cursor.line)
    elif cursor.upgrades and not cursor.models and _is_bearer_link(cursor, before):
        upgrades = cursor.upgrades
        bearer = (
            bearers.find_entry_with_fewest_upgrades(duplicates)
            if duplicates
            else add_model(cursor, id_)
        )
        bearers.move_upgrades(upgrades, bearer, cursor.party)
        cursor.upgrades, cursor.placed, cursor.linked = [], True, True
    elif duplicates and not cursor.last and _is_reference(cursor, lexeme):
        _parse_reference(cursor, duplicates, lexeme)
    elif duplicates and model is duplicates[-1] and _is_count_of_parent(cursor, model):
        cursor.models = [model]
        apply_pending(cursor, model)
    elif cursor.linked or (duplicates and duplicates[0] not in cursor.models and _has_verb(cursor)):
        return False  # it may be a listed model or a new one
    elif cursor.models and _may_replace(cursor, before):
        return False
    else:
        entry = add_model(cursor, id_)
        noun = profile.name.partition(",")[0] if profile else "s"
        if lexeme.text[-1] in "sS" and lexeme.match_type != "typo" and not noun.endswith("s"):
            state.plurals.append(entry)
    return True


def _may_replace(cursor: Cursor, before: Lexeme) -> bool:
    """Return whether two names may be one model, as in "A (B)", "A -> B" or a lone "A / B"."""
    slashes = sum(lexeme.text == "/" for lexeme in cursor.lexemes)
    either = before.text == "/" and slashes == 1 and cursor.party.models != cursor.models
    joined = before.kind in ("for", "aside", "on", "is", "as") or before.text in ("=", *ARROWS)
    return bool(cursor.brackets) or joined or either


def _has_verb(cursor: Cursor) -> bool:
    return bool(cursor.kinds & {"has", "is"}) and not cursor.state.is_leader_next


def _is_bearer_link(cursor: Cursor, before: Lexeme) -> bool:
    """Return whether the statement is like "Pouch on Clan Champion"."""
    word = cursor.peek_lexeme(-2) if before.kind == "filler" else before
    return word.kind in ("on", "for") or word.text in (*ATTACHING_SEPARATORS[1:], *ARROWS)


def _is_reference(cursor: Cursor, lexeme: Lexeme) -> bool:
    """Return whether a listed model is meant, as in "Flameshaper has Pouch"."""
    rest = cursor.lexemes[cursor.index + 1 :]
    if any(
        p.is_name_of("profile") and not (p.record and cursor.is_mount(p.record.id)) for p in rest
    ):
        return False
    equips = any(other.is_name_of("upgrade") for other in rest)
    is_assignment = cursor.state.section == "upgrades" and equips
    verb = next(
        (x for x in rest if x.kind not in ("each", "both", "prose", "addition")), END_OF_LINE
    )
    has_predicate = verb.kind in ("has", "is") or make_name_key(verb.text) in ("leads", "rides")
    has_predicate |= cursor.peek_lexeme(1).kind == "prose" and "leader" in cursor.kinds
    return has_predicate or is_assignment or cursor.each is not None


def _parse_reference(cursor: Cursor, duplicates: list[ParsedEntry], lexeme: Lexeme) -> None:
    state = cursor.state
    if (
        cursor.each is None
        and lexeme.match
        and lexeme.match.match_type == "plural"
        and not cursor.pending
    ):
        cursor.each = lexeme
    cursor.referenced = duplicates
    state.model = state.last = cursor.last = entry = bearers.find_entry_with_fewest_upgrades(
        duplicates
    )
    state.model_line = cursor.line
    cursor.unparsed += cursor.pending
    cursor.pending = []
    equips = any(other.is_name_of("upgrade") for other in cursor.lexemes) and not cursor.each
    if equips and entry in state.described:
        bearers.ask_if_another(entry, cursor.lexemes, cursor.line, state)
        return
    message = make_message(
        "listed-model-meant", name=cursor.party.get_entry_name(entry), line=entry.line or 0
    )
    state.add_note("assumed", message, cursor.line)


def _is_count_of_parent(cursor: Cursor, model: ParsedEntry) -> bool:
    """Other builders put "3x Bushi Attendant" under the line "Bushi Attendant"."""
    counted = bool(get_kinds(cursor.pending) & set(COUNT_KINDS))
    alone = model.count is None and model not in cursor.state.leading_numbers
    return counted and alone and not cursor.last and cursor.state.is_child_line(cursor.line)


def _find_rider(cursor: Cursor, mount: str) -> ParsedEntry | None:
    nearest = cursor.state.model
    if nearest and not nearest.mount and not nearest.on_foot:
        if cursor.attached or cursor.state.is_child_line(cursor.line):
            return nearest
        profile = cursor.catalogue.profiles.get(nearest.id)
        if profile and profile.mount == mount:
            return nearest
    rider = cursor.party.find_available_rider(mount)
    if rider:
        message = make_message(
            "given-to-rider",
            mount=cursor.catalogue.get_profile_name(mount),
            rider=cursor.party.get_entry_name(rider),
        )
        cursor.state.add_note("assumed", message, cursor.line)
    return rider


def _parse_number(cursor: Cursor, lexeme: Lexeme) -> bool:
    if lexeme.kind == "copy":
        return bool(cursor.models) and lexeme.numbers == (
            len(cursor.party.list_entries_with_profile(cursor.models[-1].id)),
        )
    before = cursor.lexemes[max(0, cursor.index - 2) : cursor.index]
    if lexeme.kind == "share" or get_kinds(before) & {"total", "size", "left"}:
        keywords = [other for other in before if not other.numbers and other.kind != "name"]
        parse_metadata([*keywords, lexeme], cursor.line, cursor.state)
        return True
    record = cursor.party.get_record(cursor.last)
    ahead = get_kinds(cursor.lexemes[cursor.index : cursor.index + 20]) & {
        "name",
        "unknown",
        "literal",
    }
    if _starts_copy_range(cursor, lexeme):
        return _parse_copy_range(cursor, lexeme.numbers[0])
    if (ahead and not cursor.last) or counts.precedes_entry(
        cursor.lexemes, cursor.index, record.cost if record else None
    ):
        cursor.pending.append(lexeme)
        return True
    entry = cursor.last or (cursor.state.last if cursor.model else None)
    if entry is None or (
        lexeme.kind == "number" and cursor.peek_lexeme(-1).text == "+" and entry.is_model
    ):
        return False
    model = cursor.models[-1] if cursor.models else entry
    counted = model.count is not None or model in cursor.state.leading_numbers
    if lexeme.kind == "by" and entry is not model and not counted:
        # The count closes the model's whole phrase, as in "Flameshaper (Pouch) x2".
        if entry is model.mount or cursor.peek_lexeme(-1).text in CLOSING_BRACKETS:
            entry = model
        elif (
            not cursor.brackets and 1 < lexeme.numbers[0] <= MAX_COPIES and entry in model.upgrades
        ):
            counts.ask_what_is_counted(lexeme.numbers[0], entry, model, cursor.line, cursor.state)
    if lexeme.kind == cursor.peek_lexeme(-1).kind == "by":
        return False  # "x2 x2" may be two or four
    if cursor.peek_lexeme(1).kind == "models":
        lexeme.kind = "by"
    small = lexeme.kind == "number" and lexeme.numbers[0] <= MAX_COPIES
    if small and entry.is_model and entry not in cursor.state.trailing_numbers:
        cursor.state.trailing_numbers[entry] = lexeme.numbers[0]
        return True
    again = (
        cursor.peek_lexeme(-2 if cursor.peek_lexeme(-1).text == "," else -1).numbers
        == lexeme.numbers
    )
    if again and entry.is_model and not counted and entry not in cursor.state.trailing_numbers:
        return False  # "18, 18" may be two models
    return apply_number(cursor, lexeme, entry)


def _starts_copy_range(cursor: Cursor, lexeme: Lexeme) -> bool:
    """Return whether the statement is like "2x Flameshaper, one with Pouch"."""
    rest = [
        other.kind
        for other in cursor.lexemes[cursor.index + 1 : cursor.index + 5]
        if other.kind != "filler"
    ]
    has_predicate = rest[:1] in (["with"], ["has"], ["on"], ["mounted"], ["foot"], ["no"], ["is"])
    return (
        has_predicate
        and bool(cursor.model)
        and (not cursor.index or counts.precedes_entry(cursor.lexemes, cursor.index, None))
    )


def _parse_copy_range(cursor: Cursor, count: int) -> bool:
    model = cursor.state.model
    assert model
    parts = [*model.upgrades, *filter(None, [model.mount])]
    removals = [
        part.first_bearer_index + part.copy_count
        for part in parts
        if part.first_bearer_index is not None
    ]
    first = max([*removals, cursor.copy_range.stop if cursor.copy_range else 0])
    finish_model(cursor)
    copies = cursor.state.leading_numbers.get(model) or model.copy_count
    first = first if first + count <= copies else 0
    cursor.copy_range = range(first, first + count)
    return 0 < count <= copies and copies > 1  # of a single model, "one with …" may be another
