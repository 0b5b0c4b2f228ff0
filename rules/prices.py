"""Compute the cost of a party. A price never depends on whether the purchase is legal."""

from dataclasses import dataclass
from itertools import islice

from rules.caching import memoize_by_model
from rules.catalogue import Catalogue
from rules.effects import Discount, TradeIn
from rules.party import Party, normalize_party
from rules.records import Profile, Upgrade


@dataclass(frozen=True, slots=True)
class UpgradePrice:
    upgrade: str
    printed: int
    paid: int


@dataclass(frozen=True, slots=True)
class ModelPrice:
    base: int
    mount: int
    upgrades: tuple[UpgradePrice, ...]  # in the model's order; none in a roster
    total: int


@dataclass(frozen=True, slots=True)
class CostBreakdown:
    lines: tuple[ModelPrice, ...]
    pool: tuple[UpgradePrice, ...]  # in a roster, every upgrade
    models: int  # mounts included
    upgrades: int
    size: int

    @property
    def total(self) -> int:
        return self.models + self.upgrades

    @property
    def left(self) -> int:
        return self.size - self.total


def compute_party_cost(party: Party, catalogue: Catalogue) -> CostBreakdown:
    party = normalize_party(party)
    active_discounts = tuple(get_active_discounts(party, catalogue).items())
    lines = []
    models_total = upgrades_total = 0
    for model in party.models:
        upgrade_ids = tuple([purchase.upgrade for purchase in model.upgrades])
        line = _compute_model_price(
            upgrade_ids, model.profile, model.mount, active_discounts, catalogue
        )
        lines.append(line)
        models_total += line.base + line.mount
        upgrades_total += line.total - line.base - line.mount
    pool = [
        _compute_upgrade_price(purchase.upgrade, None, {}, catalogue) for purchase in party.pool
    ]
    upgrades_total += sum([line.paid for line in pool])
    return CostBreakdown(tuple(lines), tuple(pool), models_total, upgrades_total, party.size)


@memoize_by_model(2048, len)  # parties share most of their models
def _compute_model_price(
    upgrades: tuple[str, ...],
    profile_id: str,
    mount_id: str | None,
    discounts: tuple[tuple[str, Discount], ...],
    catalogue: Catalogue,
) -> ModelPrice:
    profile = catalogue.profiles.get(profile_id)
    base = _get_profile_cost(profile)
    mount = _get_profile_cost(catalogue.profiles.get(mount_id)) if mount_id else 0
    upgrade_prices = tuple(
        [
            _compute_upgrade_price(upgrade, profile, dict(discounts), catalogue)
            for upgrade in upgrades
        ]
    )
    return ModelPrice(
        base, mount, upgrade_prices, base + mount + sum([line.paid for line in upgrade_prices])
    )


def get_active_discounts(party: Party, catalogue: Catalogue) -> dict[str, Discount]:
    """Return the discounts that upgrades on the models of `party` grant, by that upgrade's id.

    A discount lowers the cost of other upgrades. Pool upgrades grant none, and copies do not stack.
    """
    return {
        purchase.upgrade: catalogue.discounts[purchase.upgrade]
        for model in party.models
        for purchase in model.upgrades
        if purchase.upgrade in catalogue.discounts
    }


def compute_upgrade_cost(
    upgrade: Upgrade, bearer: Profile | None, discounts: dict[str, Discount]
) -> int:
    """Return the points that `upgrade` costs on a model of the profile `bearer` (None: no model).

    Start from `upgrade.cost`, or from the `cost` of the upgrade's `TradeIn` effect if that names
    the bearer's primary (first) weapon. `discounts` is keyed by the id of the granting upgrade.
    Each, in id order, subtracts its `by`, but not below its `floor`, and never raises the cost. An
    upgrade does not get its own discount.
    """
    cost = upgrade.cost
    for effect in upgrade.effects:
        if type(effect) is TradeIn:
            weapon = bearer.primary_weapon if bearer else None
            if weapon and weapon.id == effect.item:
                cost = effect.cost
    for granting_id in sorted(discounts):
        if granting_id != upgrade.id and cost > discounts[granting_id].floor:
            cost = max(discounts[granting_id].floor, cost - discounts[granting_id].by)
    return cost


def _get_profile_cost(profile: Profile | None) -> int:
    return profile.cost or 0 if profile else 0


def _compute_upgrade_price(
    upgrade_id: str, bearer: Profile | None, discounts: dict[str, Discount], catalogue: Catalogue
) -> UpgradePrice:
    upgrade = catalogue.upgrades.get(upgrade_id)
    if upgrade is None:
        return UpgradePrice(upgrade_id, 0, 0)
    return UpgradePrice(upgrade_id, upgrade.cost, compute_upgrade_cost(upgrade, bearer, discounts))


def split_upgrade_prices(
    party: Party, breakdown: CostBreakdown
) -> tuple[list[tuple[UpgradePrice, ...]], tuple[UpgradePrice, ...]]:
    """Return (the upgrade prices of each model of `party`, the prices of its pool).

    `breakdown` is the result of `compute_party_cost` for `party`. For a roster, it has every price
    in `breakdown.pool`, even of upgrades that `party` stores on a model. This function regroups
    those prices under their models.
    """
    pool_prices = iter(breakdown.pool)
    model_prices = [
        line.upgrades or tuple(islice(pool_prices, len(model.upgrades)))
        for model, line in zip(party.models, breakdown.lines, strict=True)
    ]
    return model_prices, tuple(pool_prices)
