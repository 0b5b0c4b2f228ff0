"""Render the card of a draft's profile, or of a model that carries a draft's upgrade."""

from dataclasses import dataclass
from inspect import unwrap

from builder.printing.cards.model import render_model_card_html
from rules import Catalogue, Mustered
from rules.mustering.muster import Loadout, muster_model
from rules.records import Profile, Upgrade

# Bypass the caches: each preview has its own catalogue, which they would keep alive.
_muster_uncached, _render_card_uncached = unwrap(muster_model), unwrap(render_model_card_html)


@dataclass(frozen=True)
class RecordPreview:
    card: str = ""
    bearer: Profile | None = None
    bearers: tuple[Profile, ...] = ()
    warning: str = ""


def build_record_preview(
    kind: str, record_id: str, catalogue: Catalogue, bearer_id: str = ""
) -> RecordPreview:
    if kind == "profiles":
        return RecordPreview(
            _render_card_uncached(_muster_uncached(Loadout(record_id), catalogue), catalogue)
        )
    if kind == "upgrades":
        return _build_upgrade_preview(catalogue.upgrades[record_id], catalogue, bearer_id)
    return RecordPreview()


def _build_upgrade_preview(upgrade: Upgrade, catalogue: Catalogue, bearer_id: str) -> RecordPreview:
    """Return the card of a model that has `upgrade`, with a warning if the upgrade does nothing.

    The model is the profile `bearer_id`, or else the first on which the upgrade has an effect,
    trying models of the upgrade's factions first.
    """
    models = tuple(profile for profile in catalogue.profiles.values() if profile.kind == "model")
    candidates = [model for model in models if model.id == bearer_id] or sorted(
        models, key=lambda model: set(model.factions).isdisjoint(upgrade.factions)
    )
    mustered_models = (_muster_with_upgrade(model, upgrade, catalogue) for model in candidates)
    first_effective = next(filter(_is_upgrade_effective, mustered_models), None)
    mustered = first_effective or _muster_with_upgrade(candidates[0], upgrade, catalogue)
    warning = ""
    if not upgrade.effects:
        warning = (
            f"{upgrade.name} has no effects, so it changes nothing on a card, whatever its text "
            "says. Add an effect, or the effect Reminder if it works only at the table."
        )
    elif not _is_upgrade_effective(mustered):
        subject = mustered.profile.name if len(candidates) == 1 else "any model on its own"
        warning = (
            f"{upgrade.name} does nothing for {subject}. Check its requirements and conditions."
        )
    return RecordPreview(
        _render_card_uncached(mustered, catalogue), mustered.profile, models, warning
    )


def _muster_with_upgrade(model: Profile, upgrade: Upgrade, catalogue: Catalogue) -> Mustered:
    """Return the computed card data of one copy of the profile `model` that carries `upgrade`.

    If the upgrade needs a choice, use the first option that is not a no-op (`is_useful`), or
    else no choice. The model is made the party's Leader, if the edition has Leaders, so that
    upgrades that grant a Stratagem (a Leader's ability) have an effect.
    """

    def muster_with_choices(choices: tuple[str, ...]) -> Mustered:
        loadout = Loadout(
            model.id, leader=catalogue.edition.leader, upgrades=((upgrade.id, choices),)
        )
        mustered: Mustered = _muster_uncached(loadout, catalogue)
        return mustered

    mustered = muster_with_choices(())
    decision = mustered.upgrades[0].decision
    for option in decision.options if decision else ():
        if option.choices and option.is_useful:
            return muster_with_choices(option.choices)
    return mustered


def _is_upgrade_effective(mustered: Mustered) -> bool:
    applied_upgrade = mustered.upgrades[0]
    return not applied_upgrade.unmet_requirement and not applied_upgrade.no_effect_reason
