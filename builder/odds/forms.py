"""The forms of the odds page, and the models that they offer. Every field has a default."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from django import forms
from django.forms.utils import flatatt
from django.http import QueryDict
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import slugify

from builder.catalogue.heraldry import get_banner_faction
from builder.form_errors import DescriptiveForm
from builder.parties.models import SavedParty
from builder.printing.cards.content import CardCell
from builder.printing.cards.sections import build_stat_cells
from rules import Catalogue, Mustered, Party, muster
from rules.game.states import get_state_rules
from rules.mustering.muster import Loadout, list_party_summons, muster_model, muster_profile
from rules.odds import (
    Fighter,
    can_fight,
    get_combat_prompts,
    list_attacks,
    list_combat_arts,
    list_combat_states,
)
from rules.records import Profile

COVER_CHOICES = [("", "None"), (2, "Light (-2)"), (4, "Heavy (-4)")]
REACTION_CHOICES = [("attack", "Fights back"), ("dodge", "Dodges"), ("nothing", "Does nothing")]
MODIFIER_FIELDS = {
    "roll": ("Roll", 10),
    "strikes": ("STK", 3),
    "power": ("PW", 10),
    "armor": ("ARM", 10),
}
MAX_WOUNDS_CHOICE = 30
UNAVAILABLE_MODEL_MESSAGE = "That model is not available here. Pick another."


@dataclass(frozen=True)
class CombatantOption:
    """A model that the odds page offers as attacker or defender."""

    key: str
    name: str
    mustered: Mustered

    @property
    def stat_cells(self) -> tuple[CardCell, ...]:
        return build_stat_cells(self.mustered)


CombatantGroup = tuple[str, tuple[CombatantOption, ...]]


@lru_cache(maxsize=16)
def build_catalogue_groups(catalogue: Catalogue) -> tuple[CombatantGroup, ...]:
    """Return (label, options) groups of the profiles that can be attacker or defender, memoised.

    There is a group for each faction, then "Summons" and "Others" (no faction); empty groups are
    omitted. A profile gets one option without upgrades, or one per alternative if it has a choice
    such as an element, and another if it can ride a mount. Mounts themselves and profiles without
    HP are omitted.
    """
    groups: dict[str, list[CombatantOption]] = {
        faction.name: [] for faction in catalogue.factions.values()
    }
    for profile in catalogue.profiles.values():
        banner_faction = get_banner_faction(profile.factions, catalogue)
        if profile.kind == "summon":
            label = "Summons"
        else:
            label = banner_faction.name if banner_faction else "Others"
        groups.setdefault(label, []).extend(
            option
            for option in _iter_profile_options(profile, catalogue)
            if can_fight(option.mustered)
        )
    return tuple((label, tuple(options)) for label, options in groups.items() if options)


def build_saved_party_group(saved_party: SavedParty) -> CombatantGroup:
    """Return the title of `saved_party` and its attacker or defender options for the odds page.

    The options are its models, with their upgrades, and their summons.
    """
    return build_party_group(
        saved_party.title, saved_party.key, saved_party.party, saved_party.catalogue
    )


def build_party_group(
    title: str, key_prefix: str, party: Party, catalogue: Catalogue
) -> CombatantGroup:
    """Return (`title`, options), with an option for each model or summon of `party` that has HP.

    A rider gets two options, mounted and on foot. The options fill the attacker and defender
    selects. `key_prefix` keeps their keys distinct from those of other parties.
    """
    return title, tuple(
        option
        for option in _iter_party_options(key_prefix, party, catalogue)
        if can_fight(option.mustered)
    )


def _iter_profile_options(profile: Profile, catalogue: Catalogue) -> Iterator[CombatantOption]:
    mustered = muster_profile(profile.id, catalogue)
    options = mustered.decision.options if mustered.decision else ()
    if not options:
        yield CombatantOption(profile.id, profile.name, mustered)
    for index, option in enumerate(options):
        variant = muster_model(Loadout(profile.id, choices=option.choices), catalogue)
        key = ":".join((profile.id, *option.choices)) if index else profile.id
        yield CombatantOption(key, f"{profile.name} ({option.label})", variant)
    mounted = muster_model(Loadout(profile.id, profile.mount), catalogue)
    if mounted.mount:
        yield CombatantOption(
            f"{profile.id}:mounted", f"{profile.name} on {mounted.mount.name}", mounted
        )


def _iter_party_options(
    key_prefix: str, party: Party, catalogue: Catalogue
) -> Iterator[CombatantOption]:
    name_counts: Counter[str] = Counter()
    for model_index, (model, mustered) in enumerate(
        zip(party.models, muster(party, catalogue), strict=True)
    ):
        if mustered is None:
            continue
        key = f"{key_prefix}:{model.key or model_index}"
        name = model.nickname or mustered.profile.name
        name_counts[name] += 1
        name += f" {name_counts[name]}" if name_counts[name] > 1 else ""
        if mustered.mount and mustered.dismounted:
            yield CombatantOption(key, f"{name} on {mustered.mount.name}", mustered)
            yield CombatantOption(f"{key}:on-foot", f"{name} on foot", mustered.dismounted)
        else:
            yield CombatantOption(key, name, mustered)
    for index, mustered in enumerate(list_party_summons(party, catalogue)):
        yield CombatantOption(
            f"{key_prefix}:{mustered.profile.id}:{index}",
            f"{mustered.profile.name} (summon)",
            mustered,
        )


class FastSelect(forms.Select):
    """A select widget that renders without templates.

    Django renders two templates per option, and the odds page renders hundreds on each change.
    """

    def render(
        self, name: str, value: Any, attrs: dict[str, Any] | None = None, renderer: Any = None
    ) -> SafeString:
        options = mark_safe("".join(_iter_option_tags(self.choices, str(value or ""))))
        attributes = flatatt(self.build_attrs(self.attrs, attrs))
        return format_html('<select name="{}"{}>{}</select>', name, attributes, options)


def _iter_option_tags(choices: Iterable[tuple[Any, Any]], selected_value: str) -> Iterator[str]:
    for key, label in choices:
        if isinstance(label, list):
            option_tags = "".join(_iter_option_tags(label, selected_value))
            yield f'<optgroup label="{escape(key)}">{option_tags}</optgroup>'
        else:
            selected = " selected" if str(key) == selected_value else ""
            yield f'<option value="{escape(key)}"{selected}>{escape(label)}</option>'


def _build_integer_field(label: str, choices: Iterable[tuple[object, object]]) -> forms.Field:
    return forms.TypedChoiceField(
        label=label, choices=list(choices), coerce=int, required=False, widget=FastSelect
    )


def _build_count_field(label: str, max_count: int) -> forms.Field:
    return _build_integer_field(label, ((n or "", n) for n in range(max_count + 1)))


class ReactionForm(DescriptiveForm):
    reaction = forms.ChoiceField(
        label="Reaction", choices=REACTION_CHOICES, widget=forms.RadioSelect
    )
    behind = forms.BooleanField(label="Has no LoS to the attacker", required=False)

    def __init__(self, query: QueryDict) -> None:
        data = query.copy()
        data.setdefault("reaction", "attack")
        super().__init__(data)


class CombatantForm(DescriptiveForm):
    """The attacker's or the defender's inputs on the odds page, bound to a copy of `query`.

    `groups` has the selectable models, and `default_option` is used if `query` names none. The
    fields for the attack, Combat Art, conditional effects and Wounds taken depend on the selected
    model. A value that is not among their choices, such as one left over from another model, is
    dropped without an error.
    """

    def __init__(
        self,
        query: QueryDict,
        prefix: str,
        groups: Sequence[CombatantGroup],
        default_option: CombatantOption,
        catalogue: Catalogue,
    ) -> None:
        self._query = query.copy()
        super().__init__(self._query, prefix=prefix, use_required_attribute=False)
        options_by_key = {option.key: option for _, group in groups for option in group}
        self.selected_option = options_by_key.get(
            self._query.setdefault(f"{prefix}-model", default_option.key) or "", default_option
        )
        self.fields["model"] = forms.ChoiceField(
            label="Model",
            widget=FastSelect,
            choices=[
                (label, [(option.key, option.name) for option in group]) for label, group in groups
            ],
            error_messages={
                "invalid_choice": UNAVAILABLE_MODEL_MESSAGE,
                "required": UNAVAILABLE_MODEL_MESSAGE,
            },
        )
        self._states = {state.id: state for state in list_combat_states(catalogue)}
        self.fields["states"] = forms.MultipleChoiceField(
            label="States",
            choices=[(state.id, state.name) for state in self._states.values()],
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )
        self.fields["cover"] = _build_integer_field("In Cover", COVER_CHOICES)
        self.fields["allies"] = _build_count_field("Allies touching its target", 3)
        for name, (label, max_modifier) in MODIFIER_FIELDS.items():
            steps = range(max_modifier, -max_modifier - 1, -1)
            self.fields[name] = _build_integer_field(
                label, ((n or "", f"{n:+}" if n else "0") for n in steps)
            )
        self.situation_fields = [self[name] for name in ("cover", "allies", *MODIFIER_FIELDS)]
        self.loadout_fields: list[forms.BoundField] = []
        self._apply_forced_dismount()
        self._add_loadout_fields()

    @property
    def has_situation_input(self) -> bool:
        return any(field.data for field in (*self.situation_fields, self["states"]))

    def build_combatant(self) -> Fighter:
        """Return the `Fighter` for `compute_odds`. The form must be validated, without errors."""
        cleaned_data = self.cleaned_data
        return replace(
            self._base_combatant,
            states=tuple(self._states[state] for state in dict.fromkeys(cleaned_data["states"])),
            answers={
                question: int(cleaned_data[name] or 0)
                for name, question in self._questions_by_field.items()
            },
            cover=cleaned_data["cover"] or 0,
            allies_in_the_way=cleaned_data["allies"] or 0,
            wounds_taken=cleaned_data.get("wounds") or 0,
            roll=cleaned_data["roll"] or 0,
            strikes=cleaned_data["strikes"] or 0,
            power=cleaned_data["power"] or 0,
            armor=cleaned_data["armor"] or 0,
        )

    def _apply_forced_dismount(self) -> None:
        """Change `selected_option` to the rider on foot if a submitted State forces it to dismount.

        States are the game's status effects, such as Crouched, and come from the `states` field.
        """
        declared_states = (self._states.get(id_) for id_ in self["states"].data or ())
        dismounted = self.selected_option.mustered.dismounted
        if dismounted and any(
            state and get_state_rules(state).dismounts for state in declared_states
        ):
            self.selected_option = replace(
                self.selected_option, name=f"{dismounted.profile.name} on foot", mustered=dismounted
            )

    def _add_loadout_fields(self) -> None:
        mustered = self.selected_option.mustered
        attacks = {attack.key: attack for attack in list_attacks(mustered)}
        arts = {art.key: art for art in list_combat_arts(mustered)}
        attack = self._add_select_field(
            "attack", "Weapon or spell", {key: option.label for key, option in attacks.items()}
        )
        art = self._add_select_field(
            "art", "Combat Art", {"": "None"} | {key: option.label for key, option in arts.items()}
        )
        self._base_combatant = Fighter(
            mustered=mustered, attack=attacks.get(attack), art=arts.get(art)
        )
        self._questions_by_field: dict[str, str] = {}
        for question, max_count in get_combat_prompts(self._base_combatant).items():
            name = f"if-{slugify(question, allow_unicode=True)}"
            self._questions_by_field[name] = question
            checkbox = forms.BooleanField(label=question, required=False)
            self._add_loadout_field(
                name, _build_count_field(question, max_count) if max_count > 1 else checkbox
            )
        if (max_wounds := self._base_combatant.hp - 1) > 0:
            self._add_loadout_field(
                "wounds",
                _build_count_field("Wounds already taken", min(max_wounds, MAX_WOUNDS_CHOICE)),
            )

    def _add_select_field(self, name: str, label: str, options: dict[str, str]) -> str:
        if not any(options):
            return ""
        self._add_loadout_field(
            name, forms.ChoiceField(label=label, choices=list(options.items()), required=False)
        )
        return self._query.setdefault(self.add_prefix(name), next(iter(options))) or ""

    def _add_loadout_field(self, name: str, field: forms.Field) -> None:
        key = self.add_prefix(name)
        if isinstance(field, forms.ChoiceField) and not field.valid_value(self._query.get(key, "")):
            self._query.pop(key, None)
        self.fields[name] = field
        self.loadout_fields.append(self[name])
