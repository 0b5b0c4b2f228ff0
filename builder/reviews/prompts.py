"""Build a prompt for everything that is unclear about a parsed party, and apply the answers.

Every answer is a field of one form, and all are applied to the party as parsed, so any of them can
be changed until the form is confirmed. They are applied in stages, since an answer can raise or
remove a later prompt: open questions, unknown names, added and removed models, faction, Leader and
choices. Field names identify a model by `Model.key`, which no stage changes.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from builder.lists.answers import apply_posted_answer, list_answer_buttons
from builder.lists.escaping import make_excerpt, quote_excerpt
from builder.lists.finalize import list_compatible_factions
from builder.lists.limits import MAX_MODELS, MAX_UPGRADES
from builder.lists.matching import NameKind, get_name_index
from builder.lists.messages import make_message
from rules import Catalogue, Model, Party, Question, edits, muster
from rules.constraints import PartyConstraints
from rules.messages import Message, MessageContent
from rules.mustering.types import Decision
from rules.questions import (
    MAX_QUESTIONS,
    get_referenced_tags,
    is_constraint_failure,
    remove_resolved_questions,
)

LEAVE_OUT, GUILDSWORN = "!out", "!guildsworn"
MAX_CORRECTIONS = 60
UNSEEN_PROMPTS_MESSAGE = _("Your answers raised another question. Check it, and confirm again.")
# The rest are asked once these are confirmed.
_MAX_UNKNOWN_NAME_PROMPTS = 30
_NO_CHOICES = "-"


class Option(NamedTuple):
    value: str
    label: MessageContent


@dataclass(frozen=True)
class Prompt:
    field_name: str
    text: MessageContent
    options: tuple[Option, ...]  # the likeliest first
    other_options: tuple[Option, ...] = ()  # for a drop-down list
    default: str = ""  # the value to preselect, if there is a basis for a guess
    selected: str = ""
    quote: str = ""  # the list's own words
    line: int | None = None
    is_ambiguity: bool = False  # False if the list simply lacks this, as it may a Leader


@dataclass
class Resolution:
    """The result of `resolve_prompts`."""

    keyed_party: Party  # its models have the keys that field names and corrections refer to
    prompts: list[Prompt] = field(default_factory=list)
    corrections: list[str] = field(default_factory=list)  # such as "add:kitsune" or "remove:2"
    summaries: list[Message] = field(default_factory=list)  # of the answers and corrections
    # The form listed its prompts in `shown`, and its answers have raised another.
    has_unseen_prompts: bool = False

    @property
    def party(self) -> Party:
        models = tuple(replace(model, key="") for model in self.keyed_party.models)
        return replace(self.keyed_party, models=models)


def resolve_prompts(
    party: Party,
    catalogue: Catalogue,
    constraints: PartyConstraints,
    form_data: Mapping[str, Any],
    *,
    use_defaults: bool = False,
) -> Resolution:
    """Return the prompts for `party` under `constraints`, with the answers in `form_data` applied.

    A value that was not offered is ignored. An unanswered prompt gets its default only if
    `use_defaults`, which is for display: what is stored must have been posted by a person.
    """
    resolver = _Resolver(constraints.apply_to(party), catalogue, form_data, use_defaults)
    resolver.resolve_questions()
    resolver.resolve_unknown_names()
    resolver.apply_corrections()
    resolver.resolve_faction(may_change_play=constraints.play is None)
    if resolver.party.kind == "party":
        resolver.resolve_leader()
        resolver.resolve_choices()
    shown_names = str(form_data.get("shown", "")).split()
    return Resolution(
        constraints.apply_to(resolver.party),
        resolver.prompts,
        resolver.corrections,
        resolver.summaries,
        has_unseen_prompts="shown" in form_data
        and any(prompt.field_name not in shown_names for prompt in resolver.prompts),
    )


def list_ambiguities(
    party: Party, catalogue: Catalogue, constraints: PartyConstraints
) -> list[Prompt]:
    """Return the prompts of `party` whose answers could make it another party."""
    prompts = resolve_prompts(party, catalogue, constraints, {}).prompts
    return [prompt for prompt in prompts if prompt.is_ambiguity]


class _Resolver:
    def __init__(
        self, party: Party, catalogue: Catalogue, form_data: Mapping[str, Any], use_defaults: bool
    ) -> None:
        models = (replace(model, key=str(index)) for index, model in enumerate(party.models))
        self.party = replace(party, models=tuple(models))
        self.catalogue, self.form_data, self.use_defaults = catalogue, form_data, use_defaults
        self.prompts: list[Prompt] = []
        self.corrections: list[str] = []
        self.summaries: list[Message] = []
        self._unknown_name_count = 0

    def resolve_questions(self) -> None:
        for question in self.party.questions[:MAX_QUESTIONS]:
            if value := self._add_prompt(self._build_question_prompt(question)).selected:
                self.party, summary = apply_posted_answer(self.party, self.catalogue, value)
                self.summaries.append(summary)
                self._assign_missing_keys(question.id)

    def _build_question_prompt(self, question: Question) -> Prompt:
        buttons = list_answer_buttons(self.party, question, self.catalogue)
        # The party is the parser's best guess, so the likeliest answer is one that changes nothing.
        unchanged_numbers = [
            n for n, answer in enumerate(question.answers) if not answer.amendments
        ]
        default_number = next(iter(unchanged_numbers), None) if question.answers else 0
        if is_constraint_failure(question):
            default_number = None
        buttons.sort(key=lambda button: button.number != default_number)
        return Prompt(
            f"question-{question.id}",
            question.content,
            tuple(Option(button.value, button.content) for button in buttons),
            default=next((b.value for b in buttons if b.number == default_number), ""),
            quote=question.text,
            line=question.line,
            is_ambiguity=not is_constraint_failure(question),
        )

    def resolve_unknown_names(self) -> None:
        removed_indexes, labels = [], self._list_model_labels()
        copy_numbers = list(map(self._get_copy_number, range(len(labels))))
        for index, model in self._list_models_without_question():
            subject = self._get_unknown_name("profile", model.profile)
            if copy_number := copy_numbers[index]:
                subject = make_message("numbered-copy", name=subject, number=copy_number)
            profile_id = self._ask_name(f"model-{model.key}", "profile", model.profile, subject)
            self._resolve_unknown_mount(index, labels[index])
            self._resolve_unknown_upgrades(index, model.key, labels[index])
            if profile_id == LEAVE_OUT:
                removed_indexes.append(index)
            elif profile_id:
                self.party = edits.set_profile(self.party, index, profile_id)
        self._resolve_unknown_upgrades(edits.POOL, "pool", "")
        for index in removed_indexes:
            if purchases := edits.get_purchases(self.party, index):
                text = make_excerpt(self.party.models[index].profile)
                self.party = edits.add_purchases(self.party, edits.POOL, purchases)
                self.summaries.append(make_message("upgrades-pooled", text=text))
        self.party = edits.remove_models(self.party, removed_indexes)

    def _resolve_unknown_mount(self, index: int, model_label: str) -> None:
        model = self.party.models[index]
        if model.mount is None:
            return
        name = self._get_unknown_name("profile", model.mount)
        subject = make_message("mount-under-model", mount=name, model=model_label)
        if value := self._ask_name(f"mount-{model.key}", "profile", model.mount, subject):
            self.party = edits.set_mount(self.party, index, None if value == LEAVE_OUT else value)

    def _resolve_unknown_upgrades(self, bearer: edits.Bearer, key: str, model_label: str) -> None:
        purchases = []
        for index, purchase in enumerate(edits.get_purchases(self.party, bearer)):
            name = self._get_unknown_name("upgrade", purchase.upgrade)
            subject = make_message("upgrade-in-pool", upgrade=name)
            if bearer is not edits.POOL:
                subject = make_message("upgrade-on-model", upgrade=name, model=model_label)
            value = self._ask_name(f"upgrade-{key}-{index}", "upgrade", purchase.upgrade, subject)
            if value != LEAVE_OUT:
                purchases.append(replace(purchase, upgrade=value or purchase.upgrade))
        self.party = edits.set_purchases(self.party, bearer, purchases)

    def _ask_name(self, field_name: str, kind: NameKind, text: str, subject: MessageContent) -> str:
        """Return the id or `LEAVE_OUT` that replaces `text`, or "" if it is known or unanswered."""
        records = self.catalogue.profiles if kind == "profile" else self.catalogue.upgrades
        if text in records or self._unknown_name_count >= _MAX_UNKNOWN_NAME_PROMPTS:
            return ""
        self._unknown_name_count += 1
        names = get_name_index(self.catalogue)
        candidates = names.list_candidates(text, (kind,))
        others = (r for r in names.records if r.kind == kind and r not in candidates)
        is_removed = (kind, text) in self.catalogue.removed
        code = "which-replacement" if is_removed else f"which-{field_name.partition('-')[0]}"
        prompt = Prompt(
            field_name,
            make_message(code, subject=subject),
            (
                *(Option(record.id, record.name) for record in candidates),
                Option(LEAVE_OUT, make_message("none-leave-out")),
            ),
            _sort_options(Option(record.id, record.name) for record in others),
            default=candidates[0].id if candidates else "",
            quote=text,
            is_ambiguity=True,
        )
        return self._ask(prompt)

    def _get_unknown_name(self, kind: NameKind, record_id: str) -> MessageContent:
        return self.catalogue.removed.get((kind, record_id)) or quote_excerpt(record_id)

    def apply_corrections(self) -> None:
        """Apply the earlier `corrections`, then a pressed `correct` button or a selected `add`."""
        if "reset" in self.form_data:
            return
        earlier_corrections = str(self.form_data.get("corrections", "")).split()
        new_corrections = [str(self.form_data.get(name, "")) for name in ("add", "correct")]
        for correction in [*earlier_corrections, *new_corrections][:MAX_CORRECTIONS]:
            if summary := self._apply_correction(correction):
                self._assign_missing_keys(f"c{len(self.corrections)}")
                self.corrections.append(correction)
                self.summaries.append(summary)

    def _apply_correction(self, correction: str) -> Message | None:
        """Apply "add:PROFILE", "copy:KEY" or "remove:KEY". Return a summary, or None if invalid."""
        verb, _, target = correction.partition(":")
        party = self.party
        index = next((i for i, model in enumerate(party.models) if model.key == target), None)
        if verb == "add" and target in self.catalogue.profiles:
            party, profile_id = edits.add_models(party, [Model(target)]), target
        elif verb == "copy" and index is not None:
            party, profile_id = edits.duplicate_model(party, index), party.models[index].profile
        elif verb == "remove" and index is not None:
            party, profile_id = edits.remove_models(party, [index]), party.models[index].profile
        else:
            return None
        if len(party.models) > MAX_MODELS or len(party.purchases) > MAX_UPGRADES:
            return None
        self.party = party
        code = "remove-one" if verb == "remove" else "add-model"
        return make_message(code, name=self.catalogue.get_profile_name(profile_id))

    def resolve_faction(self, *, may_change_play: bool) -> None:
        factions = self.catalogue.factions
        if self.party.play != "rivalry" or self.party.faction in factions:
            return
        compatible_ids = list_compatible_factions(self.party, self.catalogue) or list(factions)
        options = [Option(id_, factions[id_].name) for id_ in compatible_ids]
        if may_change_play and "guildsworn" in self.catalogue.edition.plays:
            options.append(Option(GUILDSWORN, make_message("none-guildsworn")))
        others = (Option(f.id, f.name) for f in factions.values() if f.id not in compatible_ids)
        text = make_message("which-faction")
        if not (value := self._ask(Prompt("faction", text, tuple(options), tuple(others)))):
            return
        if value == GUILDSWORN:
            party = edits.set_game(self.party, play="guildsworn")
        else:
            party = edits.set_game(self.party, faction=value)
        self.party = remove_resolved_questions(party, ["faction", "play"])

    def resolve_leader(self) -> None:
        models = self.party.models
        if not (models and self.catalogue.edition.leader) or sum(m.leader for m in models) == 1:
            return
        keys = [model.key for model in models]
        # The likeliest Leader is the first that is marked as one, or else the first model.
        default = next((model.key for model in models if model.leader), keys[0])
        options = sorted(
            map(Option, keys, self._list_model_labels()), key=lambda option: option.value != default
        )
        prompt = Prompt("leader", make_message("who-leads"), tuple(options), default=default)
        if key := self._ask(prompt):
            self.party = edits.set_leader(self.party, keys.index(key))

    def resolve_choices(self) -> None:
        cards, labels = muster(self.party, self.catalogue), self._list_model_labels()
        for index, model in self._list_models_without_question():
            if (card := cards[index]) is None:
                continue
            choices = self._ask_choices(f"choice-{model.key}", card.decision, labels[index])
            if choices is not None:
                self.party = edits.set_model_choices(self.party, index, choices)
            applied_upgrades = {applied.upgrade.id: applied for applied in card.upgrades}
            for purchase_index, purchase in enumerate(model.upgrades):
                if purchase.choices or not (applied := applied_upgrades.get(purchase.upgrade)):
                    continue
                name, field_name = applied.upgrade.name, f"choice-{model.key}-{purchase_index}"
                subject = make_message("upgrade-on-model", upgrade=name, model=labels[index])
                choices = self._ask_choices(field_name, applied.decision, subject)
                if choices is not None:
                    self.party = edits.set_purchase_choices(
                        self.party, index, purchase_index, choices
                    )

    def _ask_choices(
        self, field_name: str, decision: Decision | None, subject: MessageContent
    ) -> tuple[str, ...] | None:
        """Return the choices selected for `decision`, or None if it is made or unanswered."""
        if decision is None or decision.state != "missing":
            return None
        useful_first = sorted(decision.options, key=lambda option: not option.is_useful)
        options = tuple(Option(" ".join(o.choices) or _NO_CHOICES, o.label) for o in useful_first)
        text = make_message("which-choice", subject=subject)
        value = self._ask(
            Prompt(field_name, text, options, default=options[0].value if options else "")
        )
        return tuple(value.removeprefix(_NO_CHOICES).split()) if value else None

    def _ask(self, prompt: Prompt) -> str:
        """Add `prompt`, and return the value of its answer, or "" if it has none."""
        prompt = self._add_prompt(prompt)
        if prompt.selected:
            label = dict(prompt.options)[prompt.selected]
            self.summaries.append(make_message("prompt-answered", prompt=prompt.text, answer=label))
        return prompt.selected

    def _add_prompt(self, prompt: Prompt) -> Prompt:
        """Add `prompt` with `selected` set, and return it. A selected other option is promoted."""
        name = prompt.field_name
        value = self.form_data.get(f"{name}-other") or self.form_data.get(name)
        promoted_options = (option for option in prompt.other_options if option.value == value)
        options = (*prompt.options, *promoted_options)
        if value not in dict(options):
            value = prompt.default if self.use_defaults else ""
        self.prompts.append(replace(prompt, options=options, selected=str(value)))
        return self.prompts[-1]

    def _assign_missing_keys(self, prefix: str) -> None:
        models, new_count = [], 0
        for model in self.party.models:
            new_count += not model.key
            models.append(model if model.key else replace(model, key=f"{prefix}x{new_count}"))
        self.party = replace(self.party, models=tuple(models))

    def _list_models_without_question(self) -> list[tuple[int, Model]]:
        """Return (index, model) for each model that no unanswered question is about."""
        tags = get_referenced_tags(self.party)
        return [(i, model) for i, model in enumerate(self.party.models) if model.tag not in tags]

    def _list_model_labels(self) -> list[str]:
        labels = []
        for index, model in enumerate(self.party.models):
            name, number = (
                self.catalogue.get_profile_name(model.profile),
                self._get_copy_number(index),
            )
            labels.append(f"{name} {number}" if number else name)
        return labels

    def _get_copy_number(self, index: int) -> int | None:
        """Return the 1-based number of a model among those with its profile, or None if alone."""
        models = self.party.models
        indexes = [i for i, other in enumerate(models) if other.profile == models[index].profile]
        return indexes.index(index) + 1 if len(indexes) > 1 else None


def list_addable_profiles(catalogue: Catalogue) -> tuple[Option, ...]:
    """Return an option for the field `add` for each profile that can be hired."""
    profiles = (profile for profile in catalogue.profiles.values() if profile.kind == "model")
    return _sort_options(Option(f"add:{profile.id}", profile.name) for profile in profiles)


def _sort_options(options: Iterable[Option]) -> tuple[Option, ...]:
    return tuple(sorted(options, key=lambda option: str(option.label)))
