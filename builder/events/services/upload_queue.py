"""Enter the lists that staff upload, and queue those that need a person.

A list is entered at once if it raises no prompt and its player is certain. Any other file is
queued, until staff confirm it for a player or discard it.
"""

import json
from collections import Counter

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from builder.events.models import Entry, Event, Upload, Version
from builder.events.names import normalize_player_name
from builder.events.permissions import Viewer, can_view_main_lists
from builder.events.player_suggestions import PlayerSuggestion, suggest_player
from builder.events.services.submissions import add_entry
from builder.events.services.validation import validate_outside_lock
from builder.events.services.versions import EventActionError, add_version, lock_event
from builder.exceptions import OperationRejectedError
from builder.guards.ratelimit import FILE_STORAGE
from builder.guards.storage import charge_storage
from builder.lists.detection import detect_file_type
from builder.lists.messages import make_message
from builder.lists.results import add_confirmation
from builder.reviews.prompts import resolve_prompts
from builder.reviews.services import create_empty_review
from builder.reviews.types import ListReview, deserialize_review, write_review_json
from rules import Party
from rules.checksum import compute_checksum

NEW_ENTRY = "new"


class AmbiguousEntryError(EventActionError):
    """Staff must choose one of `entries`, which have the player's name, or a new entry."""

    def __init__(self, player: str, entries: list[Entry]) -> None:
        message = _("%(player)s is entered already. Choose the entry for this list.")
        super().__init__(message, code="ambiguous-player", player=player)
        self.entries = entries


def get_queued_uploads(event: Event) -> QuerySet[Upload]:
    return Upload.objects.filter(batch__event=event, queued=True).order_by("pk")


def load_upload_review(event: Event, upload: Upload) -> ListReview:
    """Return the review of the queued `upload`. That of a rejected file has no models."""
    if upload.review_json:
        return deserialize_review(json.loads(upload.review_json))
    return create_empty_review(b"", event.build_constraints())


def enter_or_queue_upload(event: Event, upload: Upload, review: ListReview, viewer: Viewer) -> None:
    """Enter `review`, the parsed `upload`, as a main list if nothing is in doubt, or queue it."""
    if upload.review_json:  # It is one of several lists in a picture, so it needs confirming too.
        parse_result = add_confirmation(review.parse_result, make_message("confirm-picture"))
        review = ListReview(parse_result, images=load_upload_review(event, upload).images)
    prompts = resolve_prompts(review.party, event.catalogue, event.build_constraints(), {}).prompts
    suggestion = _suggest_upload_player(event, upload, review)
    # The only note so far says that the file's name may be misspelt.
    may_be_misnamed = bool(upload.notes) and not review.party.player
    notes = upload.notes
    if suggestion.is_certain and not (prompts or may_be_misnamed):
        try:
            enter_upload(event, upload, review, suggestion.name, "", viewer)
        except EventActionError as error:
            notes = Upload.serialize_notes([str(error)])
        else:
            return
    _queue_upload(upload, review, content=b"", suggested_player=suggestion.name, notes=notes)


def queue_rejected_upload(
    event: Event, upload: Upload, empty_review: ListReview, error: OperationRejectedError
) -> None:
    """Queue `upload`, which `error` rejected. It keeps its file unless `empty_review` shows it."""
    # The review of an e-mail has only its attached pictures, or its encoded source.
    is_shown = empty_review.has_original and detect_file_type(bytes(upload.content)) != "email"
    _queue_upload(
        upload,
        empty_review,
        content=b"" if is_shown else upload.content,
        suggested_player=_suggest_upload_player(event, upload, empty_review).name,
        notes=Upload.serialize_notes([str(error)]),
    )


def _queue_upload(upload: Upload, review: ListReview, **fields: object) -> None:
    pending_upload = Upload.objects.filter(pk=upload.pk, done=False)
    pending_upload.update(done=True, queued=True, review_json=write_review_json(review), **fields)


def _suggest_upload_player(event: Event, upload: Upload, review: ListReview) -> PlayerSuggestion:
    return suggest_player(
        declared_name=review.party.player,
        sender=review.parse_result.sender,
        file_name=upload.name,
        expected_names=event.expected.splitlines(),
        entered_names=list(get_active_entries(event).values_list("player", flat=True)),
        context_names=[
            event.name,
            *(faction.name for faction in event.catalogue.factions.values()),
        ],
    )


def update_queued_review(upload: Upload, review: ListReview) -> None:
    """Replace the review of `upload`, if that is still queued, with the corrected `review`."""
    charge_storage(len(review.text), FILE_STORAGE)
    queued_upload = Upload.objects.filter(pk=upload.pk, queued=True)
    queued_upload.update(review_json=write_review_json(review), notes="")


@validate_outside_lock
@transaction.atomic
def enter_upload(
    event: Event, upload: Upload, review: ListReview, player: str, entry_key: str, viewer: Viewer
) -> Version | None:
    """Enter `review`, the list of `upload`, for `player` as of its arrival. Return its version.

    `entry_key` is empty, `NEW_ENTRY`, or that of one of the entries of an `AmbiguousEntryError`. A
    list that the player already submitted is not stored again, and sets `Upload.repeated`. Return
    None if another request has handled `upload`.
    """
    event = lock_event(event)
    if not dequeue_upload(upload):
        return None
    constraints, now = event.build_constraints(), upload.received
    party = constraints.apply_to(review.party)
    # Reporting a duplicate to a blind organiser would confirm a guess at a list.
    may_be_duplicate = can_view_main_lists(viewer, event) and not entry_key
    version = duplicate = (
        _find_duplicate_version(event, player, party) if may_be_duplicate else None
    )
    if version is None:
        entry = _choose_entry(event, player, entry_key) or add_entry(event, player, now)
        Entry.objects.filter(pk=entry.pk).update(reopened=False)
        version = add_version(entry, constraints, party, now, Version.Source.DESK, review=review)
    Upload.objects.filter(pk=upload.pk).update(version=version, repeated=bool(duplicate))
    return version


def dequeue_upload(upload: Upload) -> bool:
    """Mark `upload` as finished and discard its content. Return False if it has changed state."""
    unchanged_upload = Upload.objects.filter(pk=upload.pk, done=upload.done, queued=upload.done)
    return bool(unchanged_upload.update(done=True, queued=False, content=b"", review_json=""))


def get_active_entries(event: Event) -> QuerySet[Entry]:
    return event.entries.filter(withdrawn=None, removed=None).order_by("pk")


def _choose_entry(event: Event, player: str, entry_key: str) -> Entry | None:
    """Return the entry named `player` that gets an uploaded list, or None for a new entry.

    That is the one with `entry_key`, or else the only one that awaits a list. Raise
    AmbiguousEntryError if there are entries with that name, but no such one.
    """
    name = normalize_player_name(player)
    entries = [e for e in get_active_entries(event) if normalize_player_name(e.player) == name]
    if entry_key == NEW_ENTRY or not entries:
        return None
    chosen_entries = [entry for entry in entries if entry.key == entry_key]
    candidates = chosen_entries or list(filter(_is_awaiting_list, entries))
    if len(candidates) != 1:
        raise AmbiguousEntryError(player, entries)
    return candidates[0]


def _is_awaiting_list(entry: Entry) -> bool:
    version = entry.get_current_version()
    return entry.reopened or version is None or version.is_returned


def _find_duplicate_version(event: Event, player: str, party: Party) -> Version | None:
    same_checksum_versions = (
        Version.objects.filter(
            entry__in=get_active_entries(event), round=0, checksum=compute_checksum(party)
        )
        .select_related("entry")
        .order_by("-current", "-number")
    )
    # The checksum omits unresolved input, which may be the only difference between two lists.
    name, question_counts = normalize_player_name(player), _count_questions_by_text(party)
    for version in same_checksum_versions:
        is_same_player = normalize_player_name(version.entry.player) == name
        if is_same_player and _count_questions_by_text(version.party) == question_counts:
            return version
    return None


def _count_questions_by_text(party: Party) -> Counter[str]:
    return Counter(question.text for question in party.questions)
