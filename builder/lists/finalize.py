"""Convert a `ParsedParty` to a `Party`: expand copies, infer defaults and check declared values.

Catalogue costs always apply. A declared cost that is only out of date produces a note; one that
suggests a different party produces a question.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

from builder.lists.formats.document import read_document, write_compact_json
from builder.lists.guesses import apply_best_guesses
from builder.lists.limits import MAX_MODELS, MAX_UPGRADES
from builder.lists.messages import make_message
from builder.lists.parsed_party import DeclaredValue, ModelCopy, ParsedEntry, ParsedParty
from builder.lists.types import NO_PARSE_DEFAULTS, ListFormat, ParseDefaults, ParseNote, ParseResult
from rules import Catalogue, Party, muster
from rules.checks.models import can_buy_upgrade, get_affiliation_error
from rules.checksum import compute_checksum, compute_raw_checksum, normalize_checksum
from rules.messages import Message, make_name_list
from rules.party import (
    AddUpgrade,
    Amendment,
    Answer,
    OutdatedAnswerError,
    PartyKind,
    Question,
    RemoveUpgrade,
    SetChoices,
    SetCount,
    SetGame,
    SetMount,
)
from rules.prices import compute_party_cost, split_upgrade_prices
from rules.questions import apply_answer

_UNLABELLED_KINDS = ("head", "title", "foot")
_PLAUSIBLE_SIZES = range(20, 1001, 5)  # the unlabelled numbers that can be a Game Size

_MAX_INFERRED_COPIES = 10
# Any price may change by this much between editions, and a large price by a third.
_PRICE_TOLERANCE = 3


def finalize_party(
    parsed_party: ParsedParty,
    format: ListFormat,
    original: str = "",
    defaults: ParseDefaults = NO_PARSE_DEFAULTS,
) -> ParseResult:
    """Convert `parsed_party`, a parser's output, to a `ParseResult` that holds the final `Party`.

    Entries are expanded into copies. An undeclared Game Size, format of play, kind or faction comes
    from `defaults` or is inferred, and declared costs and totals are compared with the catalogue's.
    Assumptions and mismatches become notes or questions, which mutates `parsed_party`. The source's
    file `format` and `original` text are passed through. Raise `ParseError` if a limit is exceeded.
    """
    edition = parsed_party.catalogue.edition
    model_copies: list[ModelCopy] = []
    for entry in parsed_party.models:
        parsed_party.enforce_limit(
            len(model_copies) + entry.copy_count, MAX_MODELS, "models", entry.line
        )
        model_copies += _expand_entry(entry, parsed_party)
    pool = [
        entry
        for entry in parsed_party.pool
        for _ in range(_count_upgrade_copies(entry, parsed_party))
    ]
    upgrade_count = len(pool) + sum(len(model_copy.upgrades) for model_copy in model_copies)
    parsed_party.enforce_limit(upgrade_count, MAX_UPGRADES, "upgrades", None)
    party = Party(
        edition=edition.id,
        size=1,
        play=parsed_party.play or defaults.play or edition.plays[0],
        kind=parsed_party.kind or defaults.kind or _infer_kind(parsed_party),
        models=tuple(model_copy.as_model() for model_copy in model_copies),
        pool=tuple(entry.as_purchase() for entry in pool),
        name=parsed_party.name,
        player=parsed_party.player,
        notes="\n".join(parsed_party.remarks),
        extra=tuple(parsed_party.extra.items()),
    )
    offsets = _check_costs(party, model_copies, pool, parsed_party)
    party = _resolve_counts_by_total(party, parsed_party)
    party = replace(
        party,
        faction=_infer_faction(party, parsed_party, defaults),
        size=_infer_game_size(party, parsed_party, defaults),
    )
    _ask_if_roster(party, parsed_party, defaults)
    fixed_fields = [
        field_name
        for field_name in ("size", "play", "kind", "faction")
        if getattr(defaults, field_name)
    ]
    party = apply_best_guesses(party, parsed_party, fixed_fields)
    _check_declared_values(party, model_copies, offsets, parsed_party, defaults)
    _ask_for_missing_choices(party, parsed_party)
    party = apply_best_guesses(party, parsed_party, fixed_fields)
    _add_leader_and_checksum_notes(party, parsed_party)
    # Round-trip through the document parser, so that every format has its limits and can be saved.
    reparsed_party = read_document(write_compact_json(party), lambda _: parsed_party.catalogue)
    party = replace(reparsed_party, models=party.models)  # a document keeps only the tags in use
    notes = sorted(
        dict.fromkeys(parsed_party.notes), key=lambda note: (not note.line, note.line or 0)
    )
    return ParseResult(party, format, tuple(notes), original, parsed_party.sender)


def _expand_entry(entry: ParsedEntry, parsed_party: ParsedParty) -> list[ModelCopy]:
    name, copy_count = parsed_party.catalogue.get_profile_name(entry.id), entry.copy_count
    if copy_count == 0:
        parsed_party.add_note(
            "skipped", make_message("skipped-zero-quantity", name=name), entry.line
        )
        return []
    if entry.leader and copy_count > 1:
        parsed_party.add_note(
            "assumed", make_message("first-copy-leads", count=copy_count, name=name), entry.line
        )
    for part in [*entry.upgrades, *filter(None, [entry.mount])]:
        if _count_upgrade_copies(part, parsed_party) and copy_count > 1:
            part_name = parsed_party.get_entry_name(part)
            if part.count is None or part.count >= copy_count:
                message = make_message(
                    "given-to-all-copies", name=part_name, count=copy_count, model=name
                )
            else:
                message = make_message(
                    "given-to-some-copies",
                    name=part_name,
                    bearer_count=part.count,
                    count=copy_count,
                    model=name,
                )
            parsed_party.add_note("assumed", message, part.line)
    model_copies = entry.expand_copies()
    if entry.mount and (spare_mount_count := max(0, entry.mount.copy_count - copy_count)):
        parsed_party.enforce_limit(spare_mount_count, MAX_MODELS, "models", entry.mount.line)
        model_copies += [ModelCopy(entry.mount, False, None, [])] * spare_mount_count
    return model_copies


def _count_upgrade_copies(entry: ParsedEntry, parsed_party: ParsedParty) -> int:
    parsed_party.enforce_limit(entry.copy_count, MAX_UPGRADES, "upgrades", entry.line)
    if entry.copy_count == 0:
        name = parsed_party.catalogue.get_upgrade_name(entry.id)
        parsed_party.add_note(
            "skipped", make_message("skipped-zero-quantity", name=name), entry.line
        )
    return entry.copy_count


def _infer_kind(parsed_party: ParsedParty) -> PartyKind:
    """Return "party" or "roster" for a list that does not declare its kind.

    The result is "roster" only if the list's title has that word, no model is the Leader, and any
    declared Game Size is above the default for a party. The title alone is not enough, because
    people call any list a roster, and a roster is validated more leniently. If the title has the
    word, a note or question about the decision is added to `parsed_party`.
    """
    line, edition = parsed_party.roster_title_line, parsed_party.catalogue.edition
    if line is None:
        return "party"
    if any(entry.leader for entry in parsed_party.models):
        parsed_party.add_note("assumed", make_message("read-as-party"), line)
        return "party"
    sizes = [
        parsed_party.size,
        *(declared.number for declared in parsed_party.declared_values if declared.kind == "head"),
    ]
    if any(size and size <= edition.get_default_size("party") for size in sizes):
        message = make_message("party-or-roster")
        roster = Answer(make_message("kind-roster"), (SetGame(kind="roster"),))
        parsed_party.add_line_question(line, message, Answer(make_message("kind-party")), roster)
        return "party"
    parsed_party.add_note("assumed", make_message("read-as-roster"), line)
    return "roster"


def _ask_if_roster(party: Party, parsed_party: ParsedParty, defaults: ParseDefaults) -> None:
    """Add a question if `party` has no Leader and costs more than a party's usual Game Size."""
    edition = parsed_party.catalogue.edition
    if parsed_party.kind or defaults.kind or defaults.size or party.kind == "roster":
        return
    party_size, roster_size = edition.get_default_size("party"), edition.get_default_size("roster")
    total = compute_party_cost(party, parsed_party.catalogue).total
    has_leader = any(model.leader for model in party.models)
    has_other_size = party.size not in (party_size, roster_size, total)
    has_party_size = any(value.number == party_size for value in parsed_party.declared_values)
    if has_leader or has_other_size or has_party_size or parsed_party.size == party_size:
        return
    if edition.leader and total > party_size:
        roster = Answer(make_message("kind-roster"), (SetGame(kind="roster", size=roster_size),))
        message = make_message("may-be-roster", total=total, unit=edition.points_name)
        answers = (roster, Answer(make_message("kind-party")))
        parsed_party.questions.append(Question(None, "", message, answers))


def _ask_for_missing_choices(party: Party, parsed_party: ParsedParty) -> None:
    """Add a question for each choice, such as an element, that a model or its upgrade lacks."""
    if party.kind == "roster" or not parsed_party.is_handwritten:
        return
    lines_by_tag = {entry.tag: entry.line for entry in parsed_party.models}
    for model, mustered in zip(party.models, muster(party, parsed_party.catalogue), strict=True):
        if mustered is None or not model.tag:
            continue
        decisions = [(None, mustered.profile.name, mustered.decision)]
        for upgrade_id, subject, decision in [
            *decisions,
            *((u.upgrade.id, u.upgrade.name, u.decision) for u in mustered.upgrades),
        ]:
            if decision and decision.state == "missing":
                answers = tuple(
                    Answer(option.label, (SetChoices(model.tag, option.choices, upgrade_id),))
                    for option in decision.options
                    if option.is_useful
                )
                line, message = (
                    lines_by_tag.get(model.tag),
                    make_message("which-choice", subject=subject),
                )
                text = parsed_party.lines.get(line or 0, "")
                parsed_party.questions.append(Question(line, text, message, answers))


def _add_leader_and_checksum_notes(party: Party, parsed_party: ParsedParty) -> None:
    has_leader = any(model.leader for model in party.models)
    if (
        party.models
        and party.kind == "party"
        and parsed_party.catalogue.edition.leader
        and not has_leader
    ):
        parsed_party.notes.append(
            ParseNote("missing", make_message("leader-missing"), topic="leader")
        )
    if not parsed_party.checksum:
        return
    declared_checksum, line = parsed_party.checksum
    checksum = compute_checksum(party)
    if normalize_checksum(declared_checksum) not in (checksum, compute_raw_checksum(party)):
        message = make_message("checksum-differs", checksum=checksum)
        parsed_party.add_note("differs", message, line)


def list_compatible_factions(party: Party, catalogue: Catalogue) -> list[str]:
    """Return the ids of the factions that may hire every known model and mount of `party`.

    A faction counts only if at least one of the models belongs to it. Summons are ignored. If any
    of these factions may also buy all the party's upgrades, return only those.
    """
    ids = [id_ for model in party.models for id_ in (model.profile, model.mount)]
    profiles = [p for id_ in ids if (p := catalogue.profiles.get(id_ or "")) and p.kind != "summon"]
    upgrades = [
        u for purchase in party.purchases if (u := catalogue.upgrades.get(purchase.upgrade))
    ]
    hiring_factions = [
        faction
        for faction in catalogue.factions.values()
        if any(faction.id in profile.factions and profile.kind == "model" for profile in profiles)
        and not any(get_affiliation_error(profile, faction, catalogue) for profile in profiles)
    ]
    buying_factions = [
        faction
        for faction in hiring_factions
        if all(can_buy_upgrade(u, faction, catalogue) for u in upgrades)
    ]
    return [faction.id for faction in buying_factions or hiring_factions]


def _infer_faction(party: Party, parsed_party: ParsedParty, defaults: ParseDefaults) -> str | None:
    """Return the faction id that the list declares, else that of `defaults`, else an inferred one.

    A Guildsworn party gets only the declared one, which may be None. The inferred faction is the
    only one that fits the models, or the only fitting one in the title. If there is none, return
    "": the party can be saved, but is not legal until the user chooses. Inference adds a note to
    `parsed_party`, and possibly a question.
    """
    if parsed_party.faction is not None or party.play == "guildsworn":
        return parsed_party.faction
    if defaults.faction:
        return defaults.faction
    catalogue = parsed_party.catalogue
    compatible_ids = list_compatible_factions(party, catalogue)
    title_ids = [faction for faction in compatible_ids if faction in parsed_party.hinted_factions]
    if len(compatible_ids) == 1 or len(title_ids) == 1:
        faction = (title_ids or compatible_ids)[0]
        code = "faction-inferred" if len(compatible_ids) == 1 else "faction-from-title"
        message = make_message(code, faction=catalogue.get_faction_name(faction))
        parsed_party.notes.append(ParseNote("assumed", message, topic="faction"))
        _ask_about_title_faction(faction, party, parsed_party)
        return faction
    if compatible_ids:
        names = make_name_list(map(catalogue.get_faction_name, compatible_ids))
        message = make_message("faction-ambiguous", factions=names)
    else:
        message = make_message("faction-missing")
    parsed_party.notes.append(ParseNote("missing", message, None, tuple(compatible_ids), "faction"))
    return ""


def _ask_about_title_faction(faction: str, party: Party, parsed_party: ParsedParty) -> None:
    """Add a question to `parsed_party` if the list's title may contradict the inferred `faction`.

    The question offers every faction as an answer. It is never added if the list mentions `faction`
    (`parsed_party.hinted_factions`). Otherwise it is added if the list mentions another faction, or
    has a title that may name one in another language. A title is suspected of that if it has a word
    of a translated faction name, or if some model of `party` is neither neutral nor of `faction`.
    """
    catalogue = parsed_party.catalogue
    hinted_ids = parsed_party.hinted_factions - {catalogue.neutral}
    if faction in hinted_ids or not (hinted_ids or parsed_party.titles):
        return
    profiles = [p for model in party.models if (p := catalogue.profiles.get(model.profile))]
    has_other_faction = any(
        p.factions and {faction, catalogue.neutral}.isdisjoint(p.factions) for p in profiles
    )
    translated_lines = [line for line, is_translated in parsed_party.titles if is_translated]
    if hinted_ids or has_other_faction or translated_lines:
        title_lines = [line for line, _ in parsed_party.titles]
        line = next(iter(translated_lines or title_lines or parsed_party.lines), None)
        ids = dict.fromkeys(
            [faction, *sorted(hinted_ids & set(catalogue.factions)), *catalogue.factions]
        )
        answers = (Answer(catalogue.get_faction_name(id_), (SetGame(faction=id_),)) for id_ in ids)
        message = make_message("confirm-faction", faction=catalogue.get_faction_name(faction))
        parsed_party.add_line_question(line, message, *answers)


def _resolve_counts_by_total(party: Party, parsed_party: ParsedParty) -> Party:
    """Return `party` with ambiguous copy counts resolved by the total cost that the list declares.

    If exactly one answer to a question in `parsed_party.count_questions` gives a declared total,
    that answer is applied, and the question is replaced with a note.
    """
    totals = {
        declared.number for declared in parsed_party.declared_values if declared.kind == "total"
    }
    for question in parsed_party.count_questions:
        matching_parties = [
            candidate
            for candidate in _iter_amended_parties(party, question.answers[:-1])
            if compute_party_cost(candidate, parsed_party.catalogue).total in totals
        ]
        if len(matching_parties) == 1:
            party = matching_parties[0]
            parsed_party.questions.remove(question)
            parsed_party.add_note("assumed", make_message("count-from-total"), question.line)
    return party


def _infer_game_size(party: Party, parsed_party: ParsedParty, defaults: ParseDefaults) -> int:
    """Return the Game Size that the list states or implies, or else the default.

    An unlabelled number in the first line or the title may be the Game Size or the party's total
    cost. An assumption adds a note to `parsed_party`, and an ambiguity adds a question.
    """
    edition = parsed_party.catalogue.edition
    default_size = edition.get_default_size(party.kind)
    total = compute_party_cost(party, parsed_party.catalogue).total
    common_sizes = {default_size, *(starter.size for starter in edition.starters)}
    size = parsed_party.size
    for declared in parsed_party.declared_values:
        number = declared.number
        if size or declared.kind not in ("head", "title") or number not in _PLAUSIBLE_SIZES:
            continue
        # The evidence is a common size, or a number that differs from the total. The first line
        # needs one of them. A title needs both, since it more often gives the total.
        evidence_count = (number in common_sizes) + (number != total)
        if evidence_count >= (1 if declared.kind == "head" else 2):
            size = number
        elif declared.kind == "head":
            parsed_party.add_line_question(
                declared.line,
                make_message("size-or-total", number=number),
                Answer(make_message("keep-default-size", size=default_size)),
                Answer(make_message("set-size", size=number), (SetGame(size=number),)),
            )
        if size and size != default_size:
            message = make_message("read-as-size", size=size, default_size=default_size)
            parsed_party.add_note("assumed", message, declared.line)
    if size is None and defaults.size is None:
        message = make_message("default-size", size=default_size, unit=edition.points_name)
        parsed_party.notes.append(ParseNote("assumed", message, topic="size"))
    return (defaults.size or default_size) if size is None else size


def _check_declared_values(
    party: Party,
    model_copies: list[ModelCopy],
    offsets: set[int],
    parsed_party: ParsedParty,
    defaults: ParseDefaults,
) -> None:
    """Compare the totals, subtotals and model counts that the list declares with those of `party`.

    Each mismatch adds a question to `parsed_party`, with these exceptions:
    - A total that differs by an amount in `offsets` adds only a note, and such a subtotal adds
      nothing. `offsets` holds the differences that outdated prices in the list could cause.
    - A total that one answer to an existing question would make correct adds nothing.
    - An unlabelled number that equals the Game Size adds nothing.
    """
    breakdown = compute_party_cost(party, parsed_party.catalogue)
    alternative_totals = _compute_alternative_totals(party, parsed_party)
    unit = parsed_party.catalogue.edition.points_name
    confirm_answer = Answer(make_message("confirm-party"))
    for declared in parsed_party.declared_values:
        number, line = declared.number, declared.line
        declared_total = party.size - number if declared.kind == "left" else number
        if declared.kind in ("models", "subtotal"):
            subtotals = {
                s + offset
                for s in _compute_subtotals(declared, party, model_copies, parsed_party)
                for offset in offsets
            }
            counts = {
                len(parsed_party.models),
                len(party.models),
                len(party.models) + _count_mounts(party),
            }
            if declared.kind == "models" and number not in subtotals | counts:
                parsed_party.add_line_question(
                    line,
                    make_message("model-count-conflict", count=len(party.models), declared=number),
                    confirm_answer,
                )
            elif declared.kind == "subtotal" and number not in subtotals:
                parsed_party.add_line_question(
                    line,
                    make_message("subtotal-conflict", declared=number, unit=unit),
                    confirm_answer,
                )
        elif declared_total == breakdown.total or (
            declared.kind in _UNLABELLED_KINDS and number == party.size
        ):
            continue
        elif declared_total - breakdown.total in offsets:
            parsed_party.add_note(
                "differs",
                make_message(
                    "total-differs", total=breakdown.total, unit=unit, declared=declared_total
                ),
                line,
            )
        elif declared_total not in alternative_totals:
            answers = [confirm_answer]
            may_be_size = declared.kind in _UNLABELLED_KINDS and number in _PLAUSIBLE_SIZES
            if may_be_size and not defaults.size:
                size_answer = Answer(make_message("set-size", size=number), (SetGame(size=number),))
                # A Game Size that another line states remains the best guess.
                answers.insert(1 if parsed_party.size else 0, size_answer)
            message = make_message(
                "total-conflict", total=breakdown.total, unit=unit, declared=declared_total
            )
            parsed_party.add_line_question(line, message, *answers, may_lack_models=True)


def _count_mounts(party: Party) -> int:
    return sum(model.mount is not None for model in party.models)


def _compute_subtotals(
    declared: DeclaredValue, party: Party, model_copies: list[ModelCopy], parsed_party: ParsedParty
) -> set[int]:
    """Return the costs that are accepted as the value of `declared`, a subtotal in the list.

    A subtotal may precede or follow its group of models. So the result has the cost of the first 1,
    2, 3, ... models after line `declared.line`, and of the last 1, 2, 3, ... models before it. It
    also has the costs of all models, all upgrades, the pool and the whole party.
    """
    breakdown = compute_party_cost(replace(party, kind="party"), parsed_party.catalogue)
    line_numbers = _list_line_numbers(party, model_copies)
    costs = [
        (line_number, price.total)
        for line_number, price in zip(line_numbers, breakdown.lines, strict=True)
    ]
    costs_below = [cost for line, cost in costs if line > declared.line]
    costs_above = [cost for line, cost in reversed(costs) if line < declared.line]
    pool_cost = sum(cost.paid for cost in breakdown.pool)
    return {
        *accumulate(costs_below),
        *accumulate(costs_above),
        breakdown.models,
        breakdown.upgrades,
        breakdown.total,
        pool_cost,
    }


def _list_line_numbers(party: Party, model_copies: list[ModelCopy]) -> list[int]:
    """Return the number of the line on which each model of `party` was written, or 0.

    Models are matched by tag, because `_resolve_counts_by_total` may have added or removed copies
    since `model_copies` was built. A spare mount has no tag, and is never added or removed.
    """
    entries = [model_copy.entry for model_copy in model_copies]
    lines_by_tag = {entry.tag: entry.line or 0 for entry in entries}
    untagged_lines = (entry.line or 0 for entry in entries if not entry.tag)
    return [
        lines_by_tag.get(model.tag, 0) if model.tag else next(untagged_lines, 0)
        for model in party.models
    ]


def _compute_alternative_totals(party: Party, parsed_party: ParsedParty) -> set[int]:
    """Return each total cost that `party` would have after one answer to an open question.

    A declared total in this set is explained by that question, so it needs none of its own. Only
    the first 20 questions of `party` are tried, and none if the list declares no values.
    """
    return {
        compute_party_cost(candidate, parsed_party.catalogue).total
        for question in (party.questions[:20] if parsed_party.declared_values else ())
        for candidate in _iter_amended_parties(party, question.answers)
    }


def _iter_amended_parties(party: Party, answers: tuple[Answer, ...]) -> Iterator[Party]:
    for answer in answers:
        with suppress(OutdatedAnswerError):
            yield apply_answer(party, answer)


def _check_costs(
    party: Party, model_copies: list[ModelCopy], pool: list[ParsedEntry], parsed_party: ParsedParty
) -> set[int]:
    """Compare each cost written beside a model, mount or upgrade with the catalogue's cost.

    A mismatch adds a note or a question to `parsed_party`. Return the amounts by which the list's
    declared total could differ from the real one because of the costs that seem merely outdated.
    """
    breakdown = compute_party_cost(party, parsed_party.catalogue)
    model_upgrade_prices, pool_prices = split_upgrade_prices(party, breakdown)
    totals = [
        line.base + line.mount + sum(cost.paid for cost in prices)
        for line, prices in zip(breakdown.lines, model_upgrade_prices, strict=True)
    ]
    checker = _CostChecker(parsed_party)
    for model_copy, line, prices, total in zip(
        model_copies, breakdown.lines, model_upgrade_prices, totals, strict=True
    ):
        entry = model_copy.entry
        copy_indexes = [index for index, other in enumerate(model_copies) if other.entry is entry]
        # A cost on a model's line may cover the model alone, with its mount or with everything, for
        # one copy or for all.
        accepted_costs = {
            line.base,
            line.base + line.mount,
            *(totals[index] for index in copy_indexes),
        }
        accepted_costs |= {
            line.base * entry.copy_count,
            sum(totals[index] for index in copy_indexes),
        }
        accepted_costs.add(
            sum(
                breakdown.lines[index].base + breakdown.lines[index].mount for index in copy_indexes
            )
        )
        checker.compare_costs(entry, entry, line.base, total, accepted_costs)
        if model_copy.mount:
            checker.compare_costs(model_copy.mount, entry, line.mount, total, accepted_costs)
        for upgrade, cost in zip(model_copy.upgrades, prices, strict=True):
            accepted_upgrade_costs = {
                cost.paid * entry.copy_count,
                sum(other.paid for other in prices),
            }
            accepted_upgrade_costs |= (
                accepted_costs if upgrade.line and upgrade.line == entry.line else set()
            )
            checker.compare_costs(upgrade, entry, cost.paid, total, accepted_upgrade_costs)
    for upgrade, cost in zip(pool, pool_prices, strict=True):
        checker.compare_costs(upgrade, None, cost.paid, cost.paid, set())
    return checker.offsets


class _CostChecker:
    def __init__(self, parsed_party: ParsedParty) -> None:
        self.parsed_party, self.offsets = parsed_party, {0}

    def compare_costs(
        self,
        part: ParsedEntry,
        model: ParsedEntry | None,
        cost: int,
        total: int,
        accepted_costs: set[int],
    ) -> None:
        """Report each cost that the list writes beside `part` (`part.costs`) and that is incorrect.

        `part` is the entry `model` itself, its mount or one of its upgrades. For a pool upgrade,
        `model` is None. `cost` is the actual cost of one `part`, and `total` that of one `model`
        with its mount and upgrades. The correct values are `cost`, `cost * part.copy_count` and
        `accepted_costs`, or only the undiscounted catalogue cost if `part.has_printed_costs`.

        A cost that seems merely outdated adds a note to `self.parsed_party`, and its error is added
        to `self.offsets`, the amounts by which the list's total may be wrong. Any other incorrect
        cost adds a question. Nothing is reported if `part` or an upgrade of `model` is not in the
        catalogue. `part.costs` is cleared, so that an entry is checked only once.
        """
        parsed_party, record = self.parsed_party, self.parsed_party.get_record(part)
        costs, part.costs = part.costs, []  # check once, however many copies there are
        if record is None or (
            model and any(not parsed_party.get_record(u) for u in model.upgrades)
        ):
            return
        if part.has_printed_costs:
            cost, accepted_costs = record.cost or 0, set()
        valid_costs = accepted_costs | {cost, cost * part.copy_count}
        for declared_cost in costs:
            if declared_cost in valid_costs:
                continue
            show_total = part is model and total != cost and not part.has_printed_costs
            unit = parsed_party.catalogue.edition.points_name
            message = make_message(
                "cost-differs", name=record.name, cost=cost, unit=unit, declared=declared_cost
            )
            if show_total:
                message = make_message("cost-and-total-differ", total=total, **message.params)
            difference = min((declared_cost - valid_cost for valid_cost in valid_costs), key=abs)
            answers = self._list_alternative_answers(part, model, declared_cost, (cost, total))
            tolerance = max(_PRICE_TOLERANCE, (declared_cost - difference) // 3)
            is_outdated_price = not answers and abs(difference) <= tolerance
            if is_outdated_price or part.has_printed_costs or declared_cost == record.cost:
                parsed_party.add_note("differs", message, part.line)
                copies = max(part.copy_count, model.copy_count if model else 1)
                new_offsets = {
                    0,
                    difference,
                    difference * copies,
                    declared_cost - cost,
                    (declared_cost - cost) * copies,
                }
                self.offsets = {
                    a + b for a in self.offsets for b in new_offsets if abs(a + b) < 1000
                }
            else:
                self._ask_about_cost(part, model, message, answers)

    def _list_alternative_answers(
        self,
        part: ParsedEntry,
        model: ParsedEntry | None,
        declared_cost: int,
        unit_costs: tuple[int, int],
    ) -> list[Answer]:
        """Return answers that amend the party so that `declared_cost` is correct for `part`.

        An answer may change a copy count, add a mount, or leave an upgrade on only one copy.
        `unit_costs` is (cost of one `part`, full cost of one copy of `model`).
        """
        parsed_party, name = self.parsed_party, self.parsed_party.get_entry_name(part)
        answers: list[Answer] = []
        cost, total = unit_costs
        count = declared_cost // cost if cost and declared_cost % cost == 0 else 0
        if (
            part is not model
            and part.id in parsed_party.catalogue.upgrades
            and 1 < count <= _MAX_INFERRED_COPIES
        ):
            add_upgrade = AddUpgrade(model.tag if model else None, part.id, tuple(part.choices))
            if count > part.copy_count:
                return [
                    Answer(
                        make_message("set-count", count=count, name=name),
                        (add_upgrade,) * (count - part.copy_count),
                    )
                ]
        if model is None or (part is not model and part.line != model.line):
            return answers
        for unit_cost in dict.fromkeys((cost, total) if part is model else (total,)):
            if (
                unit_cost
                and declared_cost % unit_cost == 0
                and 1 < declared_cost // unit_cost <= _MAX_INFERRED_COPIES
            ):
                label = make_message(
                    "set-count",
                    count=declared_cost // unit_cost,
                    name=parsed_party.get_entry_name(model),
                )
                answers.append(Answer(label, (SetCount(model.tag, declared_cost // unit_cost),)))
        profile = parsed_party.catalogue.profiles.get(model.id)
        mount = parsed_party.catalogue.profiles.get((profile and profile.mount) or "")
        if (
            mount
            and not model.mount
            and (total + (mount.cost or 0)) in (declared_cost, declared_cost / model.copy_count)
        ):
            answers.append(
                Answer(
                    make_message("set-mount", mount=mount.name),
                    (SetMount(model.tag, mount.id, True),),
                )
            )
        for upgrade in (upgrade for upgrade in model.upgrades if upgrade.count is None):
            record, other_copy_count = parsed_party.get_record(upgrade), model.copy_count - 1
            if (
                record
                and other_copy_count
                and declared_cost
                == total * model.copy_count - (record.cost or 0) * other_copy_count
            ):
                removals = (RemoveUpgrade(model.tag, upgrade.id),) * other_copy_count
                answers.append(Answer(make_message("single-bearer", upgrade=record.name), removals))
        return answers

    def _ask_about_cost(
        self, part: ParsedEntry, model: ParsedEntry | None, message: Message, answers: list[Answer]
    ) -> None:
        removal: Amendment
        if part is model:
            removal = SetCount(part.tag, 0)
        elif model and part is model.mount:
            removal = SetMount(model.tag, None, each=True)
        else:
            removal = RemoveUpgrade(model.tag if model else None, part.id, each=True)
        self.parsed_party.add_line_question(
            part.line,
            make_message("which-is-right", reason=message),
            *answers,
            Answer(make_message("confirm-party")),
            leave_out=(removal,),
        )
