"""Forms for party settings, picking from a roster, upgrade assignment and the collection."""

import itertools
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext

from builder.accounts.services import MAX_OWNED_COUNT
from builder.catalogue.cache import get_catalogue
from builder.form_errors import DescriptiveForm
from builder.lists.limits import MAX_NAME, MAX_NOTES, MAX_SIZE
from builder.parties.constraints import NamedConstraints
from builder.parties.models import SavedParty
from builder.parties.presenters.party import build_party_lines
from builder.parties.rejections import (
    FIELD_LABELS,
    ChangeRejectedError,
)
from rules import Catalogue, Model, Party, Purchase, Verdict, edits
from rules.findings import Finding
from rules.game.deployment import (
    UpgradeAssignment,
    apply_assignments,
    clear_invalid_choices,
    get_assignment_decision,
    list_assignments,
    list_display_names,
)
from rules.mustering.types import Decision

ROSTER_CHANGED_MESSAGE = (
    "The roster has changed, and no longer holds all that you ticked. Check the rest."
)

POOL_CHOICE = "pool"

COUNT_FIELD_PREFIX = "own."
CONFLICT_ERROR_CODE = "conflict"


class PartyNameForm(DescriptiveForm):
    name = forms.CharField(max_length=MAX_NAME, required=False)


class NicknameForm(DescriptiveForm):
    nickname = forms.CharField(max_length=MAX_NAME, required=False)


class _MultilineCharField(forms.CharField):
    def to_python(self, value: Any) -> str:
        # Browsers count a line break as one character and send it as two.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class PartyDetailsForm(PartyNameForm):
    """Edits a party's name, player, faction and notes: the settings that no event fixes."""

    player = forms.CharField(max_length=MAX_NAME, required=False)
    faction = forms.CharField(max_length=MAX_NAME, required=False, strip=False)
    notes = _MultilineCharField(max_length=MAX_NOTES, required=False)

    def __init__(self, data: Mapping[str, str]) -> None:
        """Keep only the fields present in `data`, so that omitted settings stay unchanged."""
        super().__init__(data)
        self.fields = {name: field for name, field in self.fields.items() if name in data}

    def apply_to_party(self, party: Party, catalogue: Catalogue) -> Party:
        changed_party = replace(party, **self.cleaned_data)
        faction = changed_party.faction or party.faction
        if not faction and changed_party.play == "rivalry":
            faction = _infer_faction(party, catalogue)
        return replace(changed_party, faction=faction)


class PartySizeForm(PartyDetailsForm):
    """The party settings plus `size`, for a party picked from a roster with no fixed size."""

    size = forms.IntegerField(label=FIELD_LABELS["size"], min_value=1, max_value=MAX_SIZE)


class PartySettingsForm(PartySizeForm):
    play = forms.ChoiceField(
        label=FIELD_LABELS["play"], choices=[("rivalry", "Rivalry"), ("guildsworn", "Guildsworn")]
    )
    kind = forms.ChoiceField(choices=[("party", "Party"), ("roster", "Roster")])

    def apply_to_party(self, party: Party, catalogue: Catalogue) -> Party:
        changed_party = super().apply_to_party(party, catalogue)
        get_default_size = catalogue.edition.get_default_size
        if changed_party.play not in catalogue.edition.plays and changed_party.play != party.play:
            raise ChangeRejectedError(
                "play-unavailable", edition=catalogue.edition.name, play=changed_party.play.title()
            )
        if (
            changed_party.kind != party.kind
            and changed_party.size == party.size == get_default_size(party.kind)
        ):
            return replace(changed_party, size=get_default_size(changed_party.kind))
        return changed_party


def get_settings_form_class(constraints: NamedConstraints | None) -> type[PartyDetailsForm]:
    if constraints is None:
        return PartySettingsForm
    return PartySizeForm if constraints.is_size_editable else PartyDetailsForm


def _infer_faction(party: Party, catalogue: Catalogue) -> str:
    """Return the id of the non-neutral faction that the most models of `party` belong to.

    If no model belongs to one, return `catalogue.neutral`, or else the catalogue's first faction.
    This supplies the faction that the Rivalry format of play requires.
    """
    profiles = filter(None, (catalogue.profiles.get(model.profile) for model in party.models))
    faction_ids = [
        id_ for profile in profiles for id_ in profile.factions if id_ != catalogue.neutral
    ]
    return max(
        catalogue.factions, key=lambda id_: (faction_ids.count(id_), id_ == catalogue.neutral)
    )


class RosterPickForm(DescriptiveForm):
    """Selects the models, mounts, upgrades and Leader of a new party from a saved roster.

    The posted `model`, `mount` and `leader` values are model keys. An `upgrade` value is "<copy
    number> <upgrade id>", counted from 1.
    """

    name = forms.CharField(max_length=MAX_NAME, required=False)
    size = forms.IntegerField(
        label=FIELD_LABELS["size"], min_value=1, max_value=MAX_SIZE, required=False
    )

    def __init__(self, roster: SavedParty, data: QueryDict, used_names: set[str]) -> None:
        self.roster = roster
        self.constraints = roster.pick_constraints
        self.default_size = self.constraints.size or roster.catalogue.edition.party_size
        names = (f"Party {number}" for number in itertools.count(1))
        self.default_name = next(name for name in names if name not in used_names)
        self.selected = {
            name: data.getlist(name) for name in ("model", "mount", "upgrade", "leader")
        }
        super().__init__(data)
        self.fields["name"].widget.attrs["placeholder"] = self.default_name
        self.fields["size"].widget.attrs["placeholder"] = self.default_size
        if not self.constraints.is_size_editable:
            del self.fields["size"]
        self.lines = build_party_lines(roster.party, roster.catalogue, roster.verdict)
        copy_counts = Counter[str]()
        self.upgrades = {}
        for line in self.lines.pool:
            copy_counts[line.id] += 1
            self.upgrades[f"{copy_counts[line.id]} {line.id}"] = line

    def clean(self) -> dict[str, Any]:
        models = self.roster.party.models
        mounted_keys = {model.key for model in models if model.mount}
        selected_keys = set(self.selected["model"])
        if (
            selected_keys - {model.key for model in models}
            or selected_keys.intersection(self.selected["mount"]) - mounted_keys
            or set(self.selected["upgrade"]) - self.upgrades.keys()
        ):
            raise forms.ValidationError(ROSTER_CHANGED_MESSAGE)
        if not selected_keys:
            raise forms.ValidationError("Tick at least one model.")
        return self.cleaned_data

    @cached_property
    def party(self) -> Party:
        """The unsaved party of the current selection, even if the form is invalid.

        Its upgrades are all in the pool. If the edition has Leaders, the first model leads unless
        another is selected as Leader.
        """
        self.is_valid()
        roster, selected = self.roster.party, self.selected
        selected_models = [model for model in roster.models if model.key in selected["model"]]
        selected_leaders = [model for model in selected_models if model.key in selected["leader"]]
        leader = (
            next(iter(selected_leaders or selected_models), None)
            if self.roster.catalogue.edition.leader
            else None
        )
        return Party(
            edition=roster.edition,
            size=self.cleaned_data.get("size") or self.default_size,
            faction=roster.faction,
            play=roster.play,
            name=self.cleaned_data.get("name") or self.default_name,
            player=roster.player,
            models=tuple(
                Model(
                    model.profile,
                    mount=model.mount if model.key in selected["mount"] else None,
                    leader=model is leader,
                    nickname=model.nickname,
                    choices=model.choices,
                )
                for model in selected_models
            ),
            pool=tuple(
                Purchase(line.id)
                for value, line in self.upgrades.items()
                if value in selected["upgrade"]
            ),
        )

    @property
    def verdict(self) -> Verdict:
        party = self.constraints.apply_to(self.party)
        return self.constraints.validate_party(party, get_catalogue(party.edition))

    @property
    def leader_name(self) -> str:
        get_profile_name = self.roster.catalogue.get_profile_name
        return next(
            (m.nickname or get_profile_name(m.profile) for m in self.party.models if m.leader), ""
        )


class UpgradeAssignmentForm(DescriptiveForm):
    """The Deployment form: a bearer for each upgrade, and the choices of models and upgrades.

    An omitted field or an invalid bearer leaves that part of the party unchanged. An upgrade's
    choice is cleared if it is not valid for its bearer. `party` is the result, and is not saved.
    """

    def __init__(self, party: Party, catalogue: Catalogue, data: QueryDict | None = None) -> None:
        super().__init__(data)
        self.original_party, self.catalogue = party, catalogue
        self.names = list_display_names(party, catalogue)
        bearer_choices = [
            (POOL_CHOICE, ""),
            *((str(index), name) for index, name in enumerate(self.names)),
        ]
        for index, placing in enumerate(list_assignments(party)):
            name = catalogue.get_upgrade_name(placing.purchase.upgrade)
            invalid_message = (
                f"{name} was given to a model that is not in this party. Pick one again."
            )
            self.fields[f"bearer-{index}"] = forms.ChoiceField(
                choices=bearer_choices,
                required=False,
                error_messages={"invalid_choice": invalid_message},
            )

    @cached_property
    def placings(self) -> tuple[UpgradeAssignment, ...]:
        self.is_valid()
        cleaned_data = self.cleaned_data if self.is_bound else {}
        placings = []
        for index, placing in enumerate(list_assignments(self.original_party)):
            if bearer := cleaned_data.get(f"bearer-{index}"):
                placing = replace(placing, bearer=None if bearer == POOL_CHOICE else int(bearer))
            choices = self._get_posted_choices(f"choice-{index}", placing.purchase.choices)
            placings.append(replace(placing, purchase=replace(placing.purchase, choices=choices)))
        return clear_invalid_choices(self.original_party, placings, self.catalogue)

    @cached_property
    def party(self) -> Party:
        party = apply_assignments(self.original_party, self.placings)
        for index, model in enumerate(party.models):
            choices = self._get_posted_choices(f"model-{index}", model.choices)
            party = edits.set_model_choices(party, index, choices)
        return party

    def build_context(self, verdict: Verdict) -> dict[str, Any]:
        """Return the template context: `upgrades` and `models` rows, `findings` and `worst`.

        Each finding of `verdict` appears once: in its upgrade's row, else in its model's row, else
        in `findings`. `worst` is the first error, else the first warning, else None.
        """
        remaining_findings = list(verdict.findings)
        return {
            "upgrades": self._build_upgrade_rows(verdict, remaining_findings),
            "models": self._build_model_rows(verdict, remaining_findings),
            "findings": remaining_findings,
            "worst": next(iter(verdict.errors or verdict.warnings), None),
        }

    def _get_posted_choices(self, field_name: str, default: tuple[str, ...]) -> tuple[str, ...]:
        # The validator checks whether a choice is available, so any value is accepted here.
        return tuple(self.data[field_name][:200].split()) if field_name in self.data else default

    def _build_upgrade_rows(
        self, verdict: Verdict, remaining_findings: list[Finding]
    ) -> list[dict[str, Any]]:
        return [
            {
                "name": self.catalogue.get_upgrade_name(placing.purchase.upgrade),
                "record": self.catalogue.upgrades.get(placing.purchase.upgrade),
                "bearer": placing.bearer,
                "choice": _build_choice_context(
                    get_assignment_decision(placing, verdict.models), placing.purchase.choices
                ),
                "findings": _pop_findings(
                    remaining_findings, placing.bearer, placing.purchase.upgrade
                ),
            }
            for placing in self.placings
        ]

    def _build_model_rows(
        self, verdict: Verdict, remaining_findings: list[Finding]
    ) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "card": card,
                "upgrades": [
                    self.catalogue.get_upgrade_name(purchase.upgrade) for purchase in model.upgrades
                ],
                "choice": _build_choice_context(card.decision if card else None, model.choices),
                "findings": _pop_findings(remaining_findings, index),
            }
            for index, (name, model, card) in enumerate(
                zip(self.names, self.party.models, verdict.models, strict=True)
            )
        ]


def _pop_findings(
    remaining_findings: list[Finding], model_index: int | None, subject: str | None = None
) -> list[Finding]:
    matching_findings = [
        finding
        for finding in remaining_findings
        if finding.model == model_index and subject in (None, finding.subject)
    ]
    remaining_findings[:] = [
        finding for finding in remaining_findings if finding not in matching_findings
    ]
    return matching_findings


def _build_choice_context(
    decision: Decision | None, selected_choices: tuple[str, ...]
) -> dict[str, Any] | None:
    if decision is None or not decision.options:
        return None
    options = {" ".join(option.choices): option.label for option in decision.options}
    if len(options) > 1 and "" not in options:
        options = {"": "Choose…"} | options
    return {"options": options.items(), "made": " ".join(selected_choices)}


class CollectionForm(DescriptiveForm):
    """A field for the number of miniatures owned of each profile, except summons.

    A POST changes only the counts that differ from those that the page showed.
    """

    def __init__(self, catalogue: Catalogue, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for profile in catalogue.profiles.values():
            if profile.kind != "summon":
                self.fields[COUNT_FIELD_PREFIX + profile.id] = forms.IntegerField(
                    required=False,
                    min_value=0,
                    max_value=MAX_OWNED_COUNT,
                    label=gettext("%(name)s count") % {"name": profile.name},
                )

    def clean(self) -> None:
        """Add a conflict error to each edited count that changed elsewhere after the page loaded.

        The stored count is in `initial`, and the count that the page showed is posted as
        `was.NAME`.
        """
        for name, count in self._get_edited_counts().items():
            current, displayed = self.initial.get(name, 0), self.data.get(f"was.{name}")
            if displayed is not None and str(current) != displayed and current != (count or 0):
                message = str(ChangeRejectedError("count-conflict", count=current))
                self.add_error(name, forms.ValidationError(message, CONFLICT_ERROR_CODE))

    def get_displayed_count(self, name: str) -> object:
        """Return the value of the hidden field `was.<name>`, which detects concurrent edits.

        It is the posted value, if any. After a conflict it is the stored count, so that saving
        again overwrites that count.
        """
        current = self.initial.get(name, 0)
        return (
            current
            if self.has_error(name, CONFLICT_ERROR_CODE)
            else self.data.get(f"was.{name}", current)
        )

    def _get_edited_counts(self) -> dict[str, int]:
        return {
            name: count
            for name, count in self.cleaned_data.items()
            if name in self.data and self.data[name] != self.data.get(f"was.{name}")
        }

    def apply_to_collection(self, collection: dict[str, int]) -> dict[str, int]:
        """Return `collection` with the edited counts applied and zero counts removed."""
        counts = self._get_edited_counts()
        posted_counts = {
            name.removeprefix(COUNT_FIELD_PREFIX): count for name, count in counts.items()
        }
        return {profile: count for profile, count in (collection | posted_counts).items() if count}
