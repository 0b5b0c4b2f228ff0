"""Save, restore and export the named versions of a saved party."""

import itertools
import json
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.utils.translation import gettext, gettext_lazy

from builder.catalogue.shortcuts import lock_edition_or_404
from builder.exceptions import OperationRejectedError
from builder.guards.storage import charge_storage, get_owner_reserve_key, measure_text
from builder.parties import quotas as party_quotas
from builder.parties.models import PartyVersion, SavedParty
from builder.parties.services.history import StaleRevisionError, build_step
from builder.parties.services.parties import save_party
from rules import Party


class VersionNameTakenError(OperationRejectedError):
    def __init__(self, name: str) -> None:
        message = gettext_lazy("There is already a version named “%(name)s”. Choose another name.")
        super().__init__(message, code="version-name-taken", name=name)


def make_default_version_name(saved_party: SavedParty) -> str:
    used_names = set(saved_party.versions.values_list("name", flat=True))
    numbers = itertools.count(len(used_names) + 1)
    names = (gettext("Version %(number)s") % {"number": number} for number in numbers)
    return next(name for name in names if name not in used_names)


def save_version(saved_party: SavedParty, name: str, revision: int) -> None:
    """Store the current state of `saved_party` as the version `name`.

    An empty `name` gets a default, unless a version already has this state, as on a repeated POST.
    Raise StaleRevisionError unless `revision` is current, and the errors of `store_version`.
    """
    if revision != saved_party.revision:
        raise StaleRevisionError
    step = build_step(saved_party.party)
    if not name and saved_party.versions.filter(document=step.document).exists():
        return
    name = name or make_default_version_name(saved_party)
    version = PartyVersion(
        saved=saved_party, name=name, document=step.document, model_keys=step.model_keys
    )
    usage = party_quotas.measure_owner_usage(saved_party.owner_id)
    store_version(version, saved_party.party.edition, usage)


@transaction.atomic
def store_version(version: PartyVersion, edition_id: str, usage: party_quotas.OwnerUsage) -> None:
    """Insert `version` unless it is stored already, and add its size to the owner's `usage`.

    Raise VersionNameTakenError if a different version has its name, QuotaExceededError or
    StorageLimitExceededError if it does not fit, and Http404 if the edition is gone.
    """
    party_row = SavedParty.objects.filter(pk=version.saved_id)
    owner_id = party_row.select_for_update().values_list("owner", flat=True).first()
    if owner_id is None:  # purged meanwhile
        return
    stored = PartyVersion.objects.filter(saved=version.saved_id, name=version.name).first()
    if stored:
        if stored.document != version.document:
            raise VersionNameTakenError(version.name)
        return
    party_quotas.check_version_quota(version)
    usage.check_room(0, len(version.document))
    lock_edition_or_404(edition_id)
    size = len(version.document) + measure_text(version.name, version.model_keys)
    charge_storage(size, reserve_key=get_owner_reserve_key(owner_id))
    version.save()
    party_row.update(opened_empty=False)  # An unlisted party may be purged.
    usage.size += len(version.document)


def build_restored_party(saved_party: SavedParty, version: PartyVersion) -> Party:
    """Return the list of `version`, with the current name, player, notes and constraints."""
    current = saved_party.party
    party = replace(version.party, name=current.name, player=current.player, notes=current.notes)
    return saved_party.constraints.apply_to(party) if saved_party.constraints else party


def restore_version(saved_party: SavedParty, version: PartyVersion, revision: int) -> None:
    """Make `version` the current state, as one undo step. Raise the errors of `save_party`."""
    party = build_restored_party(saved_party, version)
    if party != saved_party.party:
        save_party(saved_party, party, revision)


def export_versions(saved_party: SavedParty) -> list[dict[str, Any]]:
    return [
        {"name": version.name, "created": version.created, "party": json.loads(version.document)}
        for version in saved_party.versions.all()
    ]
