"""Queries that relate an edition to saved parties and events: its impact and its usage."""

import json
from dataclasses import dataclass, replace

from django.db.models import QuerySet

from builder.catalogue.cache import get_current_edition_id
from builder.catalogue.models import Edition
from builder.catalogue.repository import list_ancestor_ids
from builder.events.models import Event, Version
from builder.events.selectors import get_plan_editions
from builder.parties.models import PartyVersion, SavedParty, Step
from rules import Catalogue, validate

MAX_VALIDATED_PARTIES = 2000


@dataclass
class EditionImpact:
    """Counts of how saved parties would change if their owners moved them to an edition."""

    validated_count: int = 0
    changed_count: int = 0  # Changed in total cost, in legality or in both.
    more_expensive_count: int = 0
    cheaper_count: int = 0
    newly_illegal_count: int = 0
    newly_legal_count: int = 0
    already_moved_count: int = 0
    # Constrained by an event, from another game, or in a format of play that the edition lacks.
    unmovable_count: int = 0
    skipped_count: int = 0  # Older parties beyond `MAX_VALIDATED_PARTIES`.


def compute_edition_impact(target: Catalogue) -> EditionImpact:
    """Count how saved parties' costs and legality would change if they moved to `target`.

    Only the `MAX_VALIDATED_PARTIES` most recently updated parties of all owners are examined, and
    none is modified. `target` may be a draft's catalogue.
    """
    impact, related_ids = EditionImpact(), _find_related_edition_ids(target.edition.id)
    parties = SavedParty.objects.filter(deleted=None).order_by("-updated")
    impact.skipped_count = max(0, parties.count() - MAX_VALIDATED_PARTIES)
    for saved_party in parties[:MAX_VALIDATED_PARTIES].iterator(chunk_size=1):
        party = saved_party.party
        if party.edition == target.edition.id:
            impact.already_moved_count += 1
        elif (
            saved_party.constraints
            or party.edition not in related_ids
            or party.play not in target.edition.plays
        ):
            impact.unmovable_count += 1
        else:
            before = validate(party, saved_party.catalogue)
            after = validate(replace(party, edition=target.edition.id), target)
            cost_delta = after.points.total - before.points.total
            impact.validated_count += 1
            impact.changed_count += bool(cost_delta) or before.legal != after.legal
            impact.more_expensive_count += cost_delta > 0
            impact.cheaper_count += cost_delta < 0
            impact.newly_illegal_count += before.legal and not after.legal
            impact.newly_legal_count += after.legal and not before.legal
    return impact


def _find_related_edition_ids(target_id: str) -> set[str]:
    """Return the ids of editions that share an ancestor with `target_id` or the current edition.

    Each edition counts as one of its own ancestors. A party in any other edition is treated as
    belonging to a different game.
    """
    editions = list(Edition.objects.all())
    lineages = {row.id: {row.id, *list_ancestor_ids(row.id, editions)} for row in editions}
    related_lineage = lineages[target_id] | lineages[get_current_edition_id()]
    return {edition_id for edition_id, lineage in lineages.items() if lineage & related_lineage}


@dataclass(frozen=True)
class EditionUsage:
    """Counts of the parties and events that would not open without an edition."""

    party_count: (
        int  # Includes parties that Undo, Restore or a version could return to the edition.
    )
    event_count: int  # Includes events that use only a list or a field card of the edition.

    def __bool__(self) -> bool:
        return bool(self.party_count or self.event_count)


def compute_edition_usage(edition_id: str) -> EditionUsage:
    quoted_id = json.dumps(edition_id)
    party_ids = _find_keys_in_edition(edition_id, SavedParty.objects.all(), "pk")
    party_ids |= _find_keys_in_edition(edition_id, Step.objects.all(), "saved")
    party_ids |= _find_keys_in_edition(edition_id, PartyVersion.objects.all(), "saved")
    constrained_parties = SavedParty.objects.filter(conditions_json__contains=quoted_id)
    constraint_rows = constrained_parties.values_list("pk", "conditions_json")
    for pk, constraints_json in constraint_rows.iterator(chunk_size=1):
        if (json.loads(constraints_json).get("roster") or {}).get("edition") == edition_id:
            party_ids.add(pk)
    event_ids = _find_keys_in_edition(edition_id, Version.objects.all(), "entry__event")
    for pk, event_edition_id, tables in Event.objects.values_list("pk", "edition", "tables"):
        if edition_id in (event_edition_id, *get_plan_editions(tables)):
            event_ids.add(pk)
    return EditionUsage(len(party_ids), len(event_ids))


def _find_keys_in_edition(
    edition_id: str, rows: QuerySet[SavedParty | Step | PartyVersion | Version], key: str
) -> set[int]:
    """Return the `key` column of each row whose party document uses `edition_id`."""
    candidates = rows.filter(document__contains=json.dumps(edition_id)).values_list(key, "document")
    return {
        pk
        for pk, document in candidates.iterator(chunk_size=1)
        if json.loads(document)["edition"] == edition_id
    }
