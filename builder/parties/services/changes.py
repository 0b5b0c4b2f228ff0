"""Apply editor changes to a saved party, with undo, redo and three-way merge.

A change is applied to the newest revision, whichever revision it was made on, since several tabs or
devices may edit one party.
"""

from collections import Counter
from dataclasses import dataclass, fields, replace
from typing import TypeVar

from django.db.models import Sum
from django.db.models.functions import Length
from django.forms import Form
from django.utils.text import slugify

from builder.catalogue.cache import get_catalogue
from builder.lists.answers import AnswerRejectedError, apply_posted_answer
from builder.lists.formats.code import MAX_CODE_VALUES, count_json_values
from builder.lists.formats.document import read_document
from builder.parties import edits
from builder.parties.forms import NicknameForm, get_settings_form_class
from builder.parties.idempotency import ClientChange
from builder.parties.models import SavedParty, Step, new_key
from builder.parties.rejections import (
    ChangeConflictError,
    ChangeRejectedError,
    make_form_error,
)
from builder.parties.services.history import PartyHistory, build_step, can_step
from builder.parties.services.origins import FactOrigin, list_affected_origins
from rules import Model, Party
from rules.party import count_profiles, count_upgrades
from rules.questions import remove_resolved_questions, withdraw_redundant_answers

_Form = TypeVar("_Form", bound=Form)
_Value = TypeVar("_Value")
_Record = TypeVar("_Record", Party, Model)


@dataclass(frozen=True)
class ChangeSender:
    """The editor tab that sent a change."""

    tab: str  # empty for a form posted without JavaScript
    opened_revision: int  # the party's revision when the tab was opened
    seen_revision: int  # the revision that the tab displayed when the change was made

    @classmethod
    def from_change(cls, change: ClientChange, saved_party: SavedParty) -> "ChangeSender":
        seen_revision = _parse_revision(change.get("revision", ""), saved_party.revision)
        opened_revision = _parse_revision(change.get("opened", ""), seen_revision)
        return cls(slugify(change.get("tab", ""))[:64], opened_revision, seen_revision)

    def is_author_of(self, step: Step | FactOrigin) -> bool:
        return bool(self.tab) and step.tab == self.tab

    def has_missed(self, step: Step | FactOrigin) -> bool:
        """Return whether another tab wrote `step` after the revision that this tab displayed."""
        return step.revision > self.seen_revision and not self.is_author_of(step)

    def has_missed_any_step(self, history: PartyHistory) -> bool:
        return any(map(self.has_missed, history.list_step_origins()))


def apply_change(history: PartyHistory, change: ClientChange) -> bool:
    """Apply the editor action in `change` to `history`, and return whether the party changed.

    `change["action"]` is an undo, a redo, an answer to a question, or an edit. Raise
    ChangeRejectedError if `change` is invalid or conflicts with a newer change, and ParseError if
    the resulting party is not a valid document or exceeds a quota.
    """
    saved_party = history.saved_party
    sender, revision = ChangeSender.from_change(change, saved_party), saved_party.revision
    match change.get("action"):
        case "undo":
            _undo_change(history, sender)
        case "redo":
            _check_not_undone_elsewhere(history, sender)
            history.move(+1, sender.tab)
        case str(action) if action.startswith("answer "):
            party = _apply_question_answer(saved_party, action.removeprefix("answer "))
            history.add_step(party, sender.tab)
        case _:
            party = _prune_resolved_questions(
                saved_party.party, _compute_changed_party(history, change, sender)
            )
            if party != saved_party.party or _is_reordered(party, saved_party):
                history.add_step(party, sender.tab)
    return saved_party.revision != revision


def measure_undo(saved_party: SavedParty, change: ClientChange) -> int:
    """Return the total length of other tabs' steps that `change` may merge, if it is an undo."""
    if change.get("action") != "undo":
        return 0
    sender = ChangeSender.from_change(change, saved_party)
    steps = saved_party.steps.filter(revision__gt=sender.opened_revision)
    other_tab_steps = steps.exclude(tab=sender.tab) if sender.tab else steps
    return int(other_tab_steps.aggregate(size=Sum(Length("document"), default=0))["size"])


def _undo_change(history: PartyHistory, sender: ChangeSender) -> None:
    """Undo the latest history step that the browser tab `sender` may undo, if any.

    A tab may undo its own steps, and those made before it was opened. Later steps by other tabs
    stay in effect. Raise ChangeRejectedError if there are only such steps, if they conflict with
    the undo, or if another tab has undone a step that `sender` still shows.
    """
    _check_not_undone_elsewhere(history, sender)
    other_tab_steps: list[Step] = []
    for position in range(history.saved_party.step, history.saved_party.first_step, -1):
        step = history.get_step(position)
        if sender.is_author_of(step) or step.revision <= sender.opened_revision:
            if other_tab_steps:
                _move_step_to_end(history, position, step, other_tab_steps)
            history.move(-1, sender.tab)
            return
        other_tab_steps.insert(0, step)
    if other_tab_steps:
        raise ChangeRejectedError("only-other-tabs")


def _check_not_undone_elsewhere(history: PartyHistory, sender: ChangeSender) -> None:
    """Raise ChangeRejectedError if another tab has undone a step that `sender` still shows."""
    if not can_step(history.saved_party, +1):
        return
    if sender.has_missed(history.get_step(history.saved_party.step + 1)):
        raise ChangeRejectedError("undone-elsewhere")


def _move_step_to_end(
    history: PartyHistory, position: int, step: Step, later_steps: list[Step]
) -> None:
    """Reorder the undo history so that `step`, now at `position`, follows `later_steps`.

    The current party is unchanged, and the next undo reverts only `step`. If a merge is rejected,
    the history is left as it was.
    """
    previous_party = history.get_step(position - 1).party
    new_steps = [
        build_step(
            merge_parties(step.party, previous_party, later.party), later.revision, later.tab
        )
        for later in later_steps
    ]
    new_steps.append(build_step(history.saved_party.party, step.revision, step.tab))
    for new_position, new_step in enumerate(new_steps, start=position):
        history.put_step(new_position, new_step)


def _parse_revision(text: str, default: int) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else default


def filter_edited_fields(change: ClientChange) -> ClientChange:
    """Return `change` without the form fields that the user left unedited.

    A field NAME is unedited if it equals `was.NAME`, the value that the page showed.
    """
    return {
        name: value
        for name, value in change.items()
        if f"was.{name}" not in change
        or _normalize_text(value) != _normalize_text(change[f"was.{name}"])
    }


def _is_reordered(party: Party, saved_party: SavedParty) -> bool:
    """Return whether the sequence of model keys in `party` differs from that of `saved_party`.

    Comparing the parties would not detect a swap of two equal models.
    """
    return [model.key for model in party.models] != saved_party.model_keys.split()


def _compute_changed_party(
    history: PartyHistory, change: ClientChange, sender: ChangeSender
) -> Party:
    saved_party = history.saved_party
    party, action, key = saved_party.party, change.get("action", ""), change.get("model", "")
    match action:
        case "settings":
            form_class = get_settings_form_class(saved_party.constraints)
            settings_form = _require_valid_form(form_class(filter_edited_fields(change)))
            _check_field_conflicts(settings_form, party, history, sender)
            return settings_form.apply_to_party(party, saved_party.catalogue)
        case "nickname":
            if "nickname" not in filter_edited_fields(change):
                return party
            form = _require_valid_form(NicknameForm(change))
            _check_field_conflicts(
                form, party.models[edits.get_model_index(party, key)], history, sender
            )
            return edits.set_nickname(party, key, form.cleaned_data["nickname"])
        case "buy":
            changed_party = edits.add_upgrade(party, key, change.get("upgrade", ""))
        case "replace":
            return _apply_suggestion(history, change, sender)
        case _:
            changed_party = edits.apply_edit_action(party, action)
    affected_origins = list_affected_origins(saved_party.origins_json, party, changed_party)
    if any(map(sender.has_missed, affected_origins)):
        raise ChangeRejectedError("overwrites-newer")
    is_first_recruit = changed_party.models and not party.models
    if is_first_recruit and party.kind == "party" and saved_party.catalogue.edition.leader:
        # The first model becomes the Leader, so that the party is legal from the start.
        return edits.set_leader(changed_party, changed_party.models[0].key)
    return changed_party


def _read_suggested_party(document: str) -> Party:
    # This may run in the request thread, where parsing many values would delay other requests.
    if count_json_values(document.encode(errors="replace")) > MAX_CODE_VALUES:
        raise ChangeRejectedError("suggestion-too-large")
    return read_document(document, get_catalogue)


def _apply_suggestion(history: PartyHistory, change: ClientChange, sender: ChangeSender) -> Party:
    """Return the party of `history` with a suggestion from the advice panel merged in, unsaved.

    `change["party"]` is the suggested party, and `change["was.party"]` the one that it was computed
    for, by default the current one. Only their difference in models, pool and faction is applied.
    Raise ChangeRejectedError if that conflicts with a later edit, or if another tab has since added
    or removed a model or upgrade.
    """
    before = party = history.saved_party.party
    if "was.party" in change:
        before = _read_suggested_party(change["was.party"])
        keys = change.get("was.keys", "").split()
        if len(set(keys)) != len(keys) or len(keys) != len(before.models):
            raise ChangeRejectedError("suggestion-keys-invalid")
        keyed_models = (
            replace(model, key=key) for model, key in zip(before.models, keys, strict=True)
        )
        before = replace(before, models=tuple(keyed_models))
    # A suggestion is computed for the entire party, so any newer model or upgrade invalidates it.
    are_contents_changed = _count_contents(before) != _count_contents(party)
    if are_contents_changed and sender.has_missed_any_step(history):
        raise ChangeRejectedError("suggestion-outdated")
    suggested_party = _read_suggested_party(change.get("party", ""))
    after = replace(
        before,
        models=suggested_party.models,
        pool=suggested_party.pool,
        faction=suggested_party.faction,
    )
    return merge_parties(before, _assign_matching_keys(before, after), party)


def _count_contents(party: Party) -> tuple[Counter[str], Counter[str]]:
    return count_profiles(party), count_upgrades(party)


def _check_field_conflicts(
    form: Form, target: Party | Model, history: PartyHistory, sender: ChangeSender
) -> None:
    """Raise ChangeConflictError if `form` would overwrite another tab's edit of `target`.

    That is so if a field's current value on `target` is neither the posted value nor `was.NAME`,
    which the page showed, and another tab has changed the party since `sender` displayed it.
    """
    for field in form:
        current_value = _normalize_text(getattr(target, field.name))
        original_value = form.data.get(f"was.{field.name}")
        is_overwritten = original_value is not None and current_value not in (
            _normalize_text(original_value),
            _normalize_text(field.data),
        )
        # The sender's own earlier changes, such as an Undo, can rewrite a field too.
        if is_overwritten and sender.has_missed_any_step(history):
            raise ChangeConflictError("field-conflict", field=field.name)


def _normalize_text(value: object) -> str:
    return str(value or "").replace("\r\n", "\n").strip()


def _require_valid_form(form: _Form) -> _Form:
    if not form.is_valid():
        raise make_form_error(form)
    return form


def _apply_question_answer(saved_party: SavedParty, value: str) -> Party:
    """Return the party of `saved_party` with one of its open questions answered, without saving it.

    `value`, posted by the answer's button, identifies the question and the answer. Raise
    ChangeRejectedError if that answer is no longer available. A party with constraints keeps its
    size, format of play and kind, and also its faction if the answer would change the format.
    """
    before = saved_party.party
    try:
        party, _ = apply_posted_answer(before, saved_party.catalogue, value)
    except AnswerRejectedError:
        raise ChangeRejectedError("answer-outdated") from None
    if not saved_party.constraints:
        return party
    # An event's constraints fix these settings, so an answer cannot change them.
    faction = party.faction if party.play == before.play else before.faction
    return replace(party, size=before.size, play=before.play, kind=before.kind, faction=faction)


def _prune_resolved_questions(before: Party, after: Party) -> Party:
    """Return `after` without the parser's questions and answers that a manual edit made obsolete.

    The edit turned `before` into `after`. A question is removed if it asks only about settings that
    the edit changed, and an answer if it would repeat an addition or removal of the edit.
    """
    setting_names = ("size", "play", "kind", "faction")
    changed_settings = [
        name for name in setting_names if getattr(before, name) != getattr(after, name)
    ]
    return remove_resolved_questions(withdraw_redundant_answers(before, after), changed_settings)


def merge_parties(before: Party, after: Party, newest: Party) -> Party:
    """Return `newest` with the edit from `before` to `after` applied: a three-way merge.

    Models are matched by key. Raise ChangeRejectedError if `after` and `newest` set one field to
    different values, or if one removed a model that the other changed. It is also raised if both
    removed the same upgrade or Quest from a list, unless their lists are then equal. If both
    changed the Leader, that of `newest` is kept.
    """
    merged = _merge_fields(before, after, newest, excluded=("models", "pool", "quests"))
    leaders = _get_leader_keys(
        after if _get_leader_keys(newest) == _get_leader_keys(before) else newest
    )
    models = tuple(
        replace(model, leader=model.key in leaders)
        for model in _merge_models(before, after, newest)
    )
    pool = _merge_multisets(before.pool, after.pool, newest.pool)
    quests = tuple(dict.fromkeys(_merge_multisets(before.quests, after.quests, newest.quests)))
    return replace(merged, models=models, pool=pool, quests=quests)


def _assign_matching_keys(old_party: Party, new_party: Party) -> Party:
    """Return `new_party` with each model keyed as its match in `old_party`, or with a new key.

    A match has the same profile and is used once. One with the same nickname, Leader flag, upgrades
    and mount is preferred, then one with the same nickname.
    """
    unmatched_models, keys = list(old_party.models), dict[int, str]()
    for field_names in (("nickname", "leader", "upgrades", "mount"), ("nickname",), ()):
        for index, model in enumerate(new_party.models):
            candidates = (
                other
                for other in unmatched_models
                if _are_fields_equal(other, model, ("profile", *field_names))
            )
            if index not in keys and (match := next(candidates, None)):
                keys[index] = match.key
                unmatched_models = [other for other in unmatched_models if other is not match]
    keyed_models = (
        replace(m, key=keys.get(index) or new_key()) for index, m in enumerate(new_party.models)
    )
    return replace(new_party, models=tuple(keyed_models))


def _are_fields_equal(first: Model, second: Model, field_names: tuple[str, ...]) -> bool:
    return all(getattr(first, name) == getattr(second, name) for name in field_names)


def _get_leader_keys(party: Party) -> set[str]:
    return {model.key for model in party.models if model.leader}


def _merge_models(before: Party, after: Party, newest: Party) -> list[Model]:
    before_by_key, after_by_key, newest_by_key = (
        {m.key: m for m in party.models} for party in (before, after, newest)
    )
    for key, old_model in before_by_key.items():
        if key in after_by_key and key in newest_by_key:
            merged = _merge_fields(
                old_model, after_by_key[key], newest_by_key[key], excluded=("leader", "upgrades")
            )
            upgrades = _merge_multisets(
                old_model.upgrades, after_by_key[key].upgrades, newest_by_key[key].upgrades
            )
            newest_by_key[key] = replace(merged, upgrades=upgrades)
        elif (
            after_by_key.get(key, old_model) != old_model
            or newest_by_key.pop(key, old_model) != old_model
        ):
            # One side removed a model that the other changed.
            raise ChangeRejectedError("merge-conflict")
    order = list(newest_by_key)
    common_keys = [key for key in after_by_key if key in before_by_key and key in newest_by_key]
    if common_keys != [key for key in before_by_key if key in common_keys]:
        reordered_keys = iter(common_keys)
        order = [next(reordered_keys) if key in common_keys else key for key in order]
    for index, key in enumerate(after_by_key):
        if key not in before_by_key and key not in newest_by_key:
            order.insert(index, key)
    return [newest_by_key.get(key) or after_by_key[key] for key in order]


def _merge_fields(
    before: _Record, after: _Record, newest: _Record, excluded: tuple[str, ...]
) -> _Record:
    changed_fields = {}
    for name in (field.name for field in fields(before) if field.name not in excluded):
        before_value, after_value, newest_value = (
            getattr(record, name) for record in (before, after, newest)
        )
        if after_value != before_value:
            if newest_value not in (before_value, after_value):
                raise ChangeRejectedError("merge-conflict")
            changed_fields[name] = after_value
    return replace(newest, **changed_fields)


def _merge_multisets(
    before: tuple[_Value, ...], after: tuple[_Value, ...], newest: tuple[_Value, ...]
) -> tuple[_Value, ...]:
    if newest in (before, after):
        return after
    retained, added = list(newest), list(after)
    for value in before:
        if value in added:
            added.remove(value)
        elif value in retained:
            retained.remove(value)
        else:
            raise ChangeRejectedError("merge-conflict")
    return (*retained, *added)
