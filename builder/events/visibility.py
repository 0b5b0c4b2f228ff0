"""Give pages and exports the submitted lists, each as its viewer may see it.

Every selector here takes a `Viewer`, and returns a `VisibleSubmission` or a `RedactedSubmission`
for each list. The redacted one has no attribute that depends on the list's content beyond its
legality, so a count, sort, filter or template that forgets to check cannot disclose it.
`tests/events/test_visibility.py` fails if a page or an export queries `Version` itself.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import Any, ClassVar, Literal

from django.db.models import QuerySet

from builder.accounts.models import User
from builder.catalogue.cache import get_catalogue
from builder.events.constraints import get_version_constraints
from builder.events.models import Entry, Event, Version
from builder.events.permissions import Viewer, can_view_list, needs_link_verification
from builder.events.printing import describe_changed_verdict
from builder.events.services.rulings import find_answered_version
from builder.events.snapshots import VerdictSnapshot
from builder.lists.presenters import STATUS_NAMES
from builder.lists.types import ParseResult
from builder.parties.selectors import summarize_party
from builder.reviews.prompts import resolve_prompts
from builder.reviews.types import ListReview, deserialize_review
from rules import Catalogue, Party, Verdict

STATUS_LABELS = STATUS_NAMES | {
    "needs-leader": "Needs a Leader",
    "no-list": "No list",
    "returned": "Returned",
}


def _delegate_attribute(path: str) -> Any:
    """Return a read-only property for the attribute `path` of the wrapped `Version`."""
    return property(attrgetter(f"_version.{path}"))


class _BaseSubmission:
    """What every viewer may know of a list: its legality, ruling and timing, but no content.

    The `Version` is private, which keeps it from templates and from other modules.
    """

    def __init__(self, viewer: Viewer, version: Version) -> None:
        self._viewer, self._version = viewer, version

    pk: int = _delegate_attribute("pk")
    entry: Entry = _delegate_attribute("entry")
    round: int = _delegate_attribute("round")
    number: int = _delegate_attribute("number")
    ordinal: int = _delegate_attribute("ordinal")
    current: bool = _delegate_attribute("current")
    source: str = _delegate_attribute("source")
    shown: bool = _delegate_attribute("shown")
    printed: bool = _delegate_attribute("printed")

    handed_in: datetime = _delegate_attribute("handed_in")
    amended: datetime | None = _delegate_attribute("amended")
    is_late: bool = _delegate_attribute("is_late")
    after_reveal: bool = _delegate_attribute("after_reveal")
    timing_labels: list[str] = _delegate_attribute("timing_labels")

    is_legal: bool = _delegate_attribute("snapshot.legal")
    verdict_status: str = _delegate_attribute(
        "snapshot.status"
    )  # Unlike `status`, it ignores a return.
    ruling: str = _delegate_attribute("ruling")
    ruled: datetime | None = _delegate_attribute("ruled")
    ruled_by: User | None = _delegate_attribute("ruled_by")
    is_returned: bool = _delegate_attribute("is_returned")
    is_overruled: bool = _delegate_attribute("is_overruled")

    @property
    def source_label(self) -> str:
        return self._version.get_source_display()

    @property
    def status(self) -> str:
        """A key of `STATUS_LABELS`."""
        return self._version.status

    @property
    def status_label(self) -> str:
        return STATUS_LABELS[self.status]

    @property
    def needs_link_verification(self) -> bool:
        return needs_link_verification(self._version)


class RedactedSubmission(_BaseSubmission):
    """A list whose content the viewer may not see."""

    is_visible: ClassVar[Literal[False]] = False

    @property
    def reason(self) -> str:
        """The ruling's reason if its author knew that it is not secret. It may quote the list."""
        is_unsealed = self._version.reason_unsealed and self._viewer is not Viewer.PUBLIC
        return self._version.reason if is_unsealed else ""

    @property
    def is_hidden_until_verified(self) -> bool:
        """Whether the viewer holds the private link, and staff have yet to verify that link."""
        return self._viewer is Viewer.LINK_HOLDER and self.needs_link_verification


class VisibleSubmission(_BaseSubmission):
    """A list whose content the viewer may see."""

    is_visible: ClassVar[Literal[True]] = True

    party: Party = _delegate_attribute("party")
    checksum: str = _delegate_attribute("checksum")
    snapshot: VerdictSnapshot = _delegate_attribute("snapshot")

    @property
    def version(self) -> Version:
        return self._version

    @property
    def reason(self) -> str:
        """The ruling's reason. The public sees it only if the ruling overrules the verdict."""
        is_private = self._viewer is Viewer.PUBLIC and not self.is_overruled
        return "" if is_private else self._version.reason

    @property
    def status(self) -> str:
        lacks_only_leader = self.snapshot.needs_leader and len(self.snapshot.errors) == 1
        return "needs-leader" if lacks_only_leader else self._version.status

    @property
    def catalogue(self) -> Catalogue:
        """The catalogue of the list's edition, which the event may no longer use."""
        return get_catalogue(self.party.edition)

    @cached_property
    def verdict(self) -> Verdict:
        return self.snapshot.as_verdict(self.party, self.catalogue)

    @cached_property
    def changed_verdict_summary(self) -> str:
        if not self.current:
            return ""
        return describe_changed_verdict(self._version, get_version_constraints(self._version))

    @property
    def just_answered(self) -> bool:
        """Whether staff created this version by answering a question, which they can undo."""
        return find_answered_version(self._version) is not None

    @property
    def has_original(self) -> bool:
        """Whether the list has an original that the viewer may see.

        An original can hold more than the list, such as the rest of an e-mail or of a photo. So
        only staff see it, and the holder of the private link if the player sent it.
        """
        is_staff = self._viewer in (Viewer.STAFF, Viewer.BLIND_ORGANISER)
        is_sender = self._viewer is Viewer.LINK_HOLDER and not self._version.staff_entered
        return self._version.original_id is not None and (is_staff or is_sender)

    @cached_property
    def review(self) -> ListReview:
        """The stored party, with its original if `has_original`."""
        party = self._version.stored_party
        if self.has_original and (original := self._version.original):
            return deserialize_review(json.loads(original.review_json), party)
        return ListReview(ParseResult(party, "json"))

    @property
    def prompt_count(self) -> int:
        """How many prompts the confirming screen has for the list. It is 0 for a legal one."""
        if self.is_legal:
            return 0
        party, constraints = self._version.stored_party, get_version_constraints(self._version)
        return len(resolve_prompts(party, self.entry.event.catalogue, constraints, {}).prompts)


Submission = VisibleSubmission | RedactedSubmission


def build_submission(viewer: Viewer, version: Version) -> Submission:
    """Return `version` as `viewer` may see it. Use it on a row that a foreign key leads to."""
    if can_view_list(viewer, version):
        return VisibleSubmission(viewer, version)
    return RedactedSubmission(viewer, version)


def get_visible_submission(
    viewer: Viewer, entry: Entry, round_number: int = 0
) -> Submission | None:
    """Return the current list of `entry` for `round_number`, redacted unless `viewer` may see it.

    Round 0 is the main list: the fixed party or roster. Return None if no such list is submitted.
    """
    version = entry.get_current_version(round_number)
    return build_submission(viewer, version) if version else None


def list_current_submissions(viewer: Viewer, entry: Entry) -> list[Submission]:
    """Return the current lists of `entry` by round. Their content is loaded only when read."""
    versions = entry.versions.filter(current=True).defer("document", "verdict").order_by("round")
    return [build_submission(viewer, version) for version in versions]


def list_entry_submissions(viewer: Viewer, entry: Entry) -> list[Submission]:
    """Return every version of every list of `entry`, current or replaced, oldest first."""
    versions = list(entry.versions.select_related("ruled_by").order_by("number"))
    counts_by_round: Counter[int] = Counter()
    # Setting `ordinal` here saves a query for each version.
    for version in versions:
        counts_by_round[version.round] += 1
        version.ordinal = counts_by_round[version.round]
    return [build_submission(viewer, version) for version in versions]


def list_visible_submissions(
    viewer: Viewer,
    event: Event,
    entries: Iterable[Entry],
    *,
    with_replaced: bool = False,
    with_documents: bool = False,
    with_outlines: bool = False,
) -> list[Submission]:
    """Return, in one query, what `get_visible_submission` gives for `entries` and every round.

    `entries` must belong to `event`. `with_replaced` adds their earlier versions. A party is loaded
    only when it is read, with a query of its own, unless `with_documents` is set. `with_outlines`
    instead loads the smaller copy that `summarize_party` makes, to save memory.
    """
    versions = Version.objects.filter(entry__event=event).select_related("ruled_by")
    if not with_replaced:
        versions = versions.filter(current=True)
    if not (with_documents or with_outlines):
        versions = versions.defer("document")
    entries_by_id = {entry.pk: entry for entry in entries}
    submissions = []
    for version in _iter_outlined_versions(versions) if with_outlines else versions:
        if entry := entries_by_id.get(version.entry_id):
            version.entry = entry
            submissions.append(build_submission(viewer, version))
    return submissions


def _iter_outlined_versions(versions: QuerySet[Version]) -> Iterator[Version]:
    for version in versions.iterator(chunk_size=1):
        version.party = summarize_party(version.party)
        # Deleting the attribute makes Django treat `document` as deferred.
        del version.stored_party, version.document
        yield version
