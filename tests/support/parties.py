"""Factories for parties and models."""

from rules import Model, Party, Purchase

SOGA, HELIAN, SAND = "empire-of-soga", "helian-league", "sand-kingdoms"
THENION, ONI, GOBLINS = "coalition-of-thenion", "oni-clans", "goblin-wartribes"


def make_purchase(upgrade):
    """Return a Purchase from an upgrade id, or from a tuple of an id and its choices."""
    return Purchase(upgrade) if isinstance(upgrade, str) else Purchase(upgrade[0], upgrade[1:])


def make_model(profile, *upgrades, **fields):
    return Model(profile, upgrades=tuple(map(make_purchase, upgrades)), **fields)


def make_leader(profile, *upgrades, **fields):
    return make_model(profile, *upgrades, leader=True, **fields)


def make_party(faction, *models, pool=(), size=85, edition="2026-08", **fields):
    """Return a party of `models`, each a profile id or a Model. No `faction` means Guildsworn."""
    fields.setdefault("play", "rivalry" if faction else "guildsworn")
    return Party(
        edition=edition,
        size=size,
        faction=faction,
        models=tuple(make_model(model) if isinstance(model, str) else model for model in models),
        pool=tuple(map(make_purchase, pool)),
        **fields,
    )


def list_finding_codes(verdict):
    return sorted(finding.code for finding in verdict.findings)
