"""Evaluate mounts and upgrades on one model."""

from dataclasses import replace
from enum import IntEnum, auto

from rules import effects as fx
from rules.advice.benefits import assess_upgrade
from rules.advice.budget import MUSTER_ENTRY_STEPS, MUSTER_STEPS, StepBudget
from rules.catalogue import Catalogue
from rules.mustering.muster import Loadout, muster_model, muster_profile
from rules.mustering.types import Mustered
from rules.party import Model
from rules.records import Profile, Upgrade


def make_recruit(profile: Profile, catalogue: Catalogue) -> Model:
    """Return a new model of `profile`, with the first option of any required choice."""
    decision = muster_profile(profile.id, catalogue).decision if profile.effects else None
    is_choice_missing = decision and decision.state == "missing"
    return Model(
        profile.id, choices=decision.options[0].choices if decision and is_choice_missing else ()
    )


def adjust_for_party_kind(model: Model, party_kind: str) -> Model:
    """Return `model` without its choices if `party_kind` is "roster", otherwise unchanged."""
    return replace(model, choices=()) if party_kind == "roster" else model


class UpgradeRank(IntEnum):
    """The order in which the search adds upgrades to a model, lowest first.

    An upgrade that grants an ability or a slot (capacity for one more upgrade) precedes the
    upgrades that may require it.
    """

    ADDS_SLOT = auto()
    UNCONDITIONAL = auto()
    CONDITIONAL = auto()  # has a requirement or a condition on its bearer
    SWAPS_WEAPON = auto()
    ADDS_ITEM = auto()


def get_upgrade_rank(upgrade: Upgrade, catalogue: Catalogue) -> UpgradeRank:
    granted_abilities = [
        catalogue.abilities[effect.ability]
        for effect in upgrade.effects
        if isinstance(effect, fx.Grant)
    ]
    ability_effects = (
        effect
        for ability in granted_abilities
        for level in ability.levels
        for effect in level.effects
    )
    effect_types = {type(effect) for effect in (*upgrade.effects, *ability_effects)}
    if fx.AddSlot in effect_types:
        return UpgradeRank.ADDS_SLOT
    if fx.AddItem in effect_types:
        return UpgradeRank.ADDS_ITEM
    if fx.SwapWeapon in effect_types:
        return UpgradeRank.SWAPS_WEAPON
    is_conditional = upgrade.requires or any(
        getattr(effect, "when", None) for effect in upgrade.effects
    )
    return UpgradeRank.CONDITIONAL if is_conditional else UpgradeRank.UNCONDITIONAL


def may_enable_others(upgrade: Upgrade, catalogue: Catalogue) -> bool:
    """Return whether `upgrade` might let its bearer take another upgrade.

    It can do so by granting a required ability or a slot (capacity for one more upgrade). This
    overestimates: it is False only if `upgrade` adds an item or swaps a weapon, and adds no slot.
    """
    return get_upgrade_rank(upgrade, catalogue) <= UpgradeRank.CONDITIONAL


def is_harmful_change(before: Mustered, after: Mustered) -> bool:
    """Return whether changing a model from `before` to `after` causes an error or a warning.

    That is so if `after` has more upgrades than it may carry, an unmet requirement, or a missing or
    invalid upgrade choice; or if it newly exceeds its Inventory or has a newly ineffective upgrade.
    """
    if after.upgrades and (after.profile.character or len(after.upgrades) > after.slots):
        return True
    ineffective_upgrades = {
        applied_upgrade.upgrade
        for applied_upgrade in before.upgrades
        if applied_upgrade.no_effect_reason
    }
    return (after.is_overloaded and not before.is_overloaded) or any(
        applied_upgrade.unmet_requirement
        or (
            applied_upgrade.no_effect_reason and applied_upgrade.upgrade not in ineffective_upgrades
        )
        or (applied_upgrade.decision and applied_upgrade.decision.state in ("missing", "invalid"))
        for applied_upgrade in after.upgrades
    )


class LoadoutEvaluator:
    """Tries mounts and upgrades on one model, caching results and charging the step budget."""

    def __init__(self, catalogue: Catalogue, budget: StepBudget) -> None:
        self.catalogue, self.budget = catalogue, budget
        self._mustered_cache: dict[Loadout, Mustered] = {}
        self._upgrade_cache: dict[tuple[Loadout, Upgrade], Loadout | None] = {}

    def muster_loadout(self, loadout: Loadout) -> Mustered:
        if loadout not in self._mustered_cache:
            self.budget.spend_steps(MUSTER_STEPS)
            mustered = self._mustered_cache[loadout] = muster_model(loadout, self.catalogue)
            self.budget.spend_steps(
                MUSTER_ENTRY_STEPS * (len(mustered.spells) + len(mustered.upgrades))
            )
        return self._mustered_cache[loadout]

    def try_mount(self, loadout: Loadout, mount: Profile) -> Loadout | None:
        mounted_loadout = loadout.set_mount(mount.id)
        return (
            None
            if is_harmful_change(self.muster_loadout(loadout), self.muster_loadout(mounted_loadout))
            else mounted_loadout
        )

    def try_upgrade(self, loadout: Loadout, upgrade: Upgrade) -> Loadout | None:
        """Return `loadout` with `upgrade` added, or None if that is illegal or of no use to it.

        Return None also if the model already has `upgrade`, or would newly exceed its Inventory. If
        `upgrade` requires a choice, use the option that gives the model the most spells. Results
        are cached.
        """
        if (loadout, upgrade) not in self._upgrade_cache:
            self._upgrade_cache[loadout, upgrade] = self._find_best_loadout(loadout, upgrade)
        return self._upgrade_cache[loadout, upgrade]

    def list_options(self, loadout: Loadout, upgrade: Upgrade) -> list[tuple[str, ...]]:
        """Return each possible `Purchase.choices` value for `upgrade` on the model `loadout`.

        Return `[()]` if the upgrade requires no choice, or has fewer than two options.
        """
        if any(isinstance(effect, fx.ChoiceEffect) for effect in upgrade.effects):
            single_upgrade_loadout = loadout.remove_upgrades().add_upgrade(upgrade.id)
            decision = self.muster_loadout(single_upgrade_loadout).upgrades[0].decision
            if decision and len(decision.options) > 1:
                return [option.choices for option in decision.options]
        return [()]

    def list_useful_options(self, loadout: Loadout, upgrade: Upgrade) -> list[tuple[str, ...]]:
        """Return the `Purchase.choices` values worth trying for `upgrade` on the model `loadout`.

        These are the results of `list_options`. If the upgrade grants or swaps an Affinity (access
        to one element's spells), omit those that give the model no new spell, which may leave none.
        The validator would accept them, since it counts any new Affinity as an effect.
        """
        options = self.list_options(loadout, upgrade)
        if not any(
            isinstance(effect, fx.ChooseElement | fx.SwapAffinity) for effect in upgrade.effects
        ):
            return options
        known_spells = {castable.spell for castable in self.muster_loadout(loadout).spells}

        def has_new_spell(choices: tuple[str, ...]) -> bool:
            mustered = self.muster_loadout(loadout.add_upgrade(upgrade.id, choices))
            return any(castable.spell not in known_spells for castable in mustered.spells)

        return list(filter(has_new_spell, options))

    def _find_best_loadout(self, loadout: Loadout, upgrade: Upgrade) -> Loadout | None:
        if any(upgrade_id == upgrade.id for upgrade_id, _ in loadout.upgrades):
            return None
        before, candidates = self.muster_loadout(loadout), []
        for choices in self.list_useful_options(loadout, upgrade):
            candidate = loadout.add_upgrade(upgrade.id, choices)
            if is_harmful_change(before, self.muster_loadout(candidate)):
                continue
            if assess_upgrade(loadout.remove_upgrades(), upgrade, choices, self.catalogue):
                candidates.append(candidate)
        return max(
            candidates,
            key=lambda candidate: len(self.muster_loadout(candidate).spells),
            default=None,
        )
