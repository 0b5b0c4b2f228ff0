"""Generate sample lists and events for the `demo` command and for benchmarks."""

from dataclasses import replace
from datetime import datetime, timedelta
from random import Random
from typing import Any

from django.db import transaction

from builder.accounts.models import User
from builder.catalogue.cache import get_catalogue, get_newest_official_edition_id
from builder.events.models import Event, Version
from builder.events.services import events as event_services
from builder.events.services import rulings as ruling_services
from builder.events.services.submissions import submit_list, submit_version
from rules import Model, Party, Purchase
from rules.constraints import PartyConstraints


def generate_party(constraints: PartyConstraints, rng: Random) -> Party:
    """Return a random party or roster for `constraints`, built one model or upgrade at a time.

    An addition is kept only if the result has no error or warning. A round's party draws only from
    the roster.
    """
    catalogue = get_catalogue(constraints.edition)
    factions = [faction.id for faction in catalogue.factions.values() if not faction.neutral]
    faction = constraints.roster.faction if constraints.roster else rng.choice(factions)
    party = constraints.apply_to(
        Party(edition="", size=0, faction=faction, name="Generated sample")
    )
    profiles = [
        profile.id for profile in catalogue.profiles.values() if faction in profile.factions
    ] * 2
    upgrades = list(catalogue.upgrades)
    if constraints.roster:
        profiles = [model.profile for model in constraints.roster.models]
        upgrades = [purchase.upgrade for purchase in constraints.roster.purchases]
    for profile in rng.sample(profiles, len(profiles)):
        model = Model(profile, leader=not party.models and constraints.kind == "party")
        party = _choose_if_valid(constraints, party, replace(party, models=(*party.models, model)))
    for upgrade in rng.sample(upgrades, min(len(upgrades), 12)):
        party = _choose_if_valid(constraints, party, _add_purchase(party, Purchase(upgrade), rng))
    return party


def create_sample_event(organiser: User, name: str, **settings: Any) -> Event:
    edition = get_newest_official_edition_id()
    return Event.objects.create(
        organiser=organiser, name=name, edition=edition, sample=True, **settings
    )


@transaction.atomic
def create_populated_sample_event(
    organiser: User, kind: str, player_count: int, now: datetime
) -> Event:
    """Create and return a sample event with `player_count` entries and random lists.

    If `kind` is "party", the event is open for lists. If it is "roster", the rosters are revealed
    and most entries have a party for round 1. Some lists are deliberately not legal, and a few have
    a judge's ruling. `Event.expected`, the names of the players who are due to enter, has three
    extra names with no entry.
    """
    event = create_sample_event(
        organiser,
        f"Sample {'Open' if kind == 'party' else 'Roster Cup'}",
        date=(now + timedelta(days=15)).date(),
        deadline=(now + timedelta(days=14)).replace(hour=20, minute=0, second=0, microsecond=0),
        kind=kind,
        expected="\n".join(f"Sample player {number}" for number in range(1, player_count + 4)),
    )
    rng = Random(kind)
    for number in range(1, player_count + 1):
        party = generate_party(event.build_constraints(), rng)
        if number % 7 == 0:
            party = replace(party, models=(*party.models, replace(party.models[0], leader=False)))
        elif number == 5:
            party = replace(party, models=tuple(replace(m, leader=False) for m in party.models))
        submitted_at = now - timedelta(minutes=(player_count - number) * 97)
        entry = submit_list(event, f"Sample player {number}", party, submitted_at, "sample")
        if number == 7:
            reason = "A sample reason: please remove the last model."
            ruling_services.apply_ruling(entry, 1, Version.Ruling.RETURNED, reason, organiser, now)
        elif number <= 4:
            ruling_services.apply_ruling(entry, 1, Version.Ruling.ACCEPTED, "", organiser, now)
        if kind == "roster" and number % 4:
            round_constraints = replace(event.build_constraints(1), roster=party)
            submit_version(entry, 1, generate_party(round_constraints, rng), now, "sample")
    if kind == "roster":
        event_services.reveal_event(event, now)
    return event


def _add_purchase(party: Party, purchase: Purchase, rng: Random) -> Party:
    if party.kind == "roster" or not party.models:
        return replace(party, pool=(*party.pool, purchase))
    models, model_index = list(party.models), rng.randrange(len(party.models))
    models[model_index] = replace(
        models[model_index], upgrades=(*models[model_index].upgrades, purchase)
    )
    return replace(party, models=tuple(models))


def _choose_if_valid(constraints: PartyConstraints, party: Party, candidate: Party) -> Party:
    verdict = constraints.validate_party(candidate, get_catalogue(candidate.edition))
    return party if verdict.findings else candidate
