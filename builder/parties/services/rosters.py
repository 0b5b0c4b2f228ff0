"""Operations on a roster that involve the parties picked from it."""

from dataclasses import replace

from django.http import HttpRequest

from builder.parties import edits
from builder.parties.models import SavedParty, new_key
from builder.parties.quotas import measure_owner_usage
from builder.parties.selectors import list_picked_parties, load_full_party
from builder.parties.services.parties import create_party
from builder.transactions import iterate_with_pauses
from rules import Model, Party
from rules.edits import add_models


def copy_with_picked_parties(
    request: HttpRequest, saved_party: SavedParty, name: str
) -> SavedParty:
    """Return a saved copy of `saved_party` called `name`. A roster's parties are copied into it.

    Raise QuotaExceededError, and copy nothing, unless the owner's quota allows all the copies.
    """
    picked_parties = list_picked_parties(saved_party)
    picked_size = sum(len(load_full_party(picked).document) for picked in picked_parties)
    measure_owner_usage(saved_party.owner_id).check_room(
        1 + len(picked_parties), len(saved_party.document) + picked_size
    )
    party_copy = create_party(
        request, replace(saved_party.party, name=name), roster=saved_party.source_roster
    )
    for picked_party in iterate_with_pauses(picked_parties):
        create_party(request, load_full_party(picked_party).party, roster=party_copy)
    return party_copy


def swap_roster_model(roster: Party, incoming: Model, outgoing_key: str) -> Party:
    """Return `roster` with a copy of `incoming`, without the model that has `outgoing_key`, if any.

    The copy has no upgrades, and those of the outgoing model stay in the pool.
    """
    model_copy = replace(incoming, key=new_key(), leader=False, upgrades=())
    return add_models(edits.remove_model(roster, outgoing_key), [model_copy])
