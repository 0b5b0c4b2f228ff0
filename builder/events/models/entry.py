from collections.abc import Collection
from datetime import datetime
from functools import cached_property

from django.db import models
from django.urls import reverse

from builder.accounts.models import Owner, User
from builder.catalogue.cache import get_catalogue
from builder.events.models.event import Event, new_token
from builder.events.snapshots import VerdictSnapshot, parse_snapshot
from builder.lists.formats.document import read_stored_document
from builder.lists.limits import MAX_NAME
from builder.parties.constraints import PartySubmission
from builder.parties.models import SavedParty, new_key
from rules import Party
from rules.party import strip_hidden
from rules.validation import RosterRuling

MAX_REASON_LENGTH = 500


class Entry(models.Model):
    """One player at one event.

    `receipt` is the entry token: the secret in the player's private link.
    """

    event = models.ForeignKey(Event, on_delete=models.CASCADE, related_name="entries")
    key = models.CharField(max_length=32, unique=True, default=new_key)
    player = models.CharField(max_length=MAX_NAME)
    receipt = models.CharField(max_length=32, unique=True, default=new_token)
    # A blind organiser has seen this token's link, so the link shows no more than they may see.
    receipt_blind = models.BooleanField(default=False)
    # When staff verified that the player holds the link, by issuing it or at check-in. Anyone can
    # sign up under any name, so an unverified link shows no list that staff entered.
    link_verified = models.DateTimeField(null=True, blank=True)
    # `owner` created the entry as a judge, perhaps for someone else, and loses it with that role.
    owned_through_role = models.BooleanField(default=False)
    owner = models.ForeignKey(
        Owner, null=True, blank=True, on_delete=models.SET_NULL, related_name="entries"
    )
    # The idempotency key of the request that created the entry.
    request_id = models.CharField(max_length=64, null=True, blank=True, unique=True)
    # The player may submit one more list, regardless of the deadline.
    reopened = models.BooleanField(default=False)
    withdrawn = models.DateTimeField(null=True, blank=True)
    removed = models.DateTimeField(null=True, blank=True)
    # When the entry joined the waiting list, which is ordered by this time.
    waitlisted = models.DateTimeField(null=True, blank=True)
    checked_in = models.DateTimeField(null=True, blank=True)
    # When the player left the event. Their lists and results are retained.
    dropped = models.DateTimeField(null=True, blank=True)
    created = models.DateTimeField()

    class Meta:
        verbose_name_plural = "entries"

    def __str__(self) -> str:
        return self.player

    def get_absolute_url(self) -> str:
        return reverse("events:entry", args=[self.event.key, self.key])

    @property
    def private_path(self) -> str:
        return reverse("events:receipt", args=[self.receipt])

    @property
    def is_active(self) -> bool:
        return self.withdrawn is None and self.removed is None

    @property
    def has_seat(self) -> bool:
        return self.is_active and self.waitlisted is None and self.dropped is None

    @property
    def attendance(self) -> str:
        if self.dropped:
            return "dropped"
        if self.waitlisted:
            return "waitlisted"
        return "checked-in" if self.checked_in else "signed-up"

    @property
    def is_link_blind(self) -> bool:
        return self.receipt_blind and self.event.blind and self.event.organiser_id is not None

    @property
    def has_main_list(self) -> bool:
        return self.versions.filter(round=0, current=True).exists()

    def is_open(self, now: datetime) -> bool:
        if self.removed or self.event.is_abandoned:
            return False
        return self.reopened or self.event.is_open(now)

    def get_current_version(self, round_number: int = 0) -> "Version | None":
        return self.versions.filter(round=round_number, current=True).first()


class SingleUseLink(models.Model):
    """A one-time URL that staff issue to give a player access to an entry.

    Redeeming it makes the player the entry's owner and gives them a new private link, which staff
    never see.
    """

    entry = models.OneToOneField(Entry, on_delete=models.CASCADE, related_name="single_use_link")
    token = models.CharField(max_length=32, unique=True, default=new_token)
    issuer = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    used = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Single-use link for {self.entry}"

    def get_absolute_url(self) -> str:
        return reverse("events:single_use_link", args=[self.token])


class SubmissionSource(models.Model):
    """The saved party from which an entry's list for `round` was submitted.

    Round 0 is the fixed party or roster for the whole event.
    """

    entry = models.ForeignKey(Entry, on_delete=models.CASCADE, related_name="sources")
    round = models.PositiveSmallIntegerField(default=0)
    saved_party = models.ForeignKey(
        SavedParty, on_delete=models.CASCADE, related_name="submission_sources"
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["entry", "round"], name="one_source_each")]

    def __str__(self) -> str:
        return f"Source of list {self.round} of {self.entry}"

    @staticmethod
    def find_submissions(party_ids: Collection[int]) -> dict[int, list[PartySubmission]]:
        """Return, by saved party id, the submissions of `party_ids` to events that are not over."""
        from builder.events.saved_parties import find_submissions  # It imports this module.

        return find_submissions(party_ids)


class Original(models.Model):
    """What a submitted list was parsed from: its text or images, and the confirmed answers."""

    entry = models.ForeignKey(Entry, on_delete=models.CASCADE, related_name="originals")
    # A `ListReview` without its party.
    review_json = models.TextField()

    def __str__(self) -> str:
        return f"Original {self.pk}"


class Version(models.Model):
    """A submitted list with the verdict that it received.

    `document` and `verdict` never change: an amendment or revalidation adds a new version. A
    judge's ruling and the flags `current`, `shown` and `printed` are updated in place.
    """

    class Source(models.TextChoices):
        PLAYER = "player", "Handed in by the player"
        DESK = "desk", "Entered at the desk"
        AMENDED = "amended", "Amended by a judge"
        AGAIN = "again", "Judged again, after a change of settings, roster or rules"

    class Ruling(models.TextChoices):
        ACCEPTED = "accepted"
        RETURNED = "returned"

    entry = models.ForeignKey(Entry, on_delete=models.CASCADE, related_name="versions")
    # 0 is the entry's main list: its fixed party or roster.
    round = models.PositiveSmallIntegerField(default=0)
    # A sequence number within the entry, across all rounds.
    number = models.PositiveIntegerField()
    current = models.BooleanField(default=True)
    request_id = models.CharField(max_length=64, blank=True)
    source = models.CharField(max_length=10, choices=Source)
    # The submission time. Amended and revalidated versions inherit it.
    handed_in = models.DateTimeField()
    # When a judge last amended the list.
    amended = models.DateTimeField(null=True, blank=True)
    # Relative to the deadline that applied at submission.
    after_deadline = models.BooleanField(default=False)
    # The content was submitted or changed after the reveal.
    after_reveal = models.BooleanField(default=False)
    # Staff entered this list, the list that it amends, or the roster that it is validated against.
    staff_entered = models.BooleanField(default=False)

    document = models.TextField()
    verdict = models.TextField()
    # Amended and revalidated versions inherit it.
    original = models.ForeignKey(
        Original, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    checksum = models.CharField(max_length=20)
    # The checksum including hidden data. The player's own sheet shows it if it was printed as a
    # party, in Rivalry, or by a release up to 1.1.0. It is used to match sheets, and never
    # displayed.
    raw_checksum = models.CharField(max_length=20, default="")

    ruling = models.CharField(max_length=10, choices=Ruling, blank=True)
    reason = models.CharField(max_length=MAX_REASON_LENGTH, blank=True)
    # The author of `reason` knew that a blind organiser could read it.
    reason_unsealed = models.BooleanField(default=False)
    ruled_by = models.ForeignKey(
        User, null=True, blank=True, on_delete=models.SET_NULL, related_name="rulings"
    )
    ruled = models.DateTimeField(null=True, blank=True)
    # For a round's party: whether it has been revealed.
    shown = models.BooleanField(default=False)
    printed = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["entry", "number"], name="one_version_each"),
            models.UniqueConstraint(
                fields=["entry", "round"], condition=models.Q(current=True), name="one_current"
            ),
        ]

    def __str__(self) -> str:
        return f"Version {self.number}"

    @cached_property
    def party(self) -> Party:
        return strip_hidden(self.stored_party)

    @cached_property
    def stored_party(self) -> Party:
        """The party as stored, including the data that `strip_hidden` removes from `party`.

        That data, such as a roster's Leader, applies again if the event's settings change.
        """
        return read_stored_document(self.document, get_catalogue)

    @cached_property
    def snapshot(self) -> VerdictSnapshot:
        return parse_snapshot(self.verdict)

    @cached_property
    def ordinal(self) -> int:
        """The version number shown to users: its 1-based position among the entry's versions.

        Only versions with the same `round` are counted, whereas `number` counts across all rounds.
        """
        return self.entry.versions.filter(round=self.round, number__lte=self.number).count()

    @property
    def is_late(self) -> bool:
        """Whether the list was late when submitted, and is also late by the current deadline.

        Extending the deadline can therefore make a late list punctual, but moving it earlier never
        makes a list late.
        """
        return self.after_deadline and self.handed_in > self.entry.event.deadline

    @property
    def timing_labels(self) -> list[str]:
        labels = []
        if self.is_late:
            labels.append("Entered after the deadline" if self.staff_entered else "Late")
        if self.after_reveal:
            is_first = self.number == 1
            labels.append("Entered after the reveal" if is_first else "Changed after the reveal")
        return labels

    @property
    def is_revealed(self) -> bool:
        """Whether the event is revealed and, if this is a round's party, that party is too."""
        return self.entry.event.revealed is not None and (self.round == 0 or self.shown)

    @property
    def is_returned(self) -> bool:
        return self.ruling == self.Ruling.RETURNED

    @property
    def status(self) -> str:
        """The stored verdict's status: "legal", "not-legal" or "needs-checking".

        It is "returned" instead of "legal" if a judge sent the list back for correction.
        """
        return "returned" if self.is_returned and self.snapshot.legal else self.snapshot.status

    @property
    def is_overruled(self) -> bool:
        return self.ruling == self.Ruling.ACCEPTED and not self.snapshot.legal

    @property
    def roster_ruling(self) -> RosterRuling:
        """How this version counts as the roster of a round's party.

        It is "returned" if a judge sent it back for correction, or else "accepted" if its stored
        verdict is legal or a judge accepted it anyway, or else "".
        """
        if self.is_returned:
            return "returned"
        # The stored verdict applies, even if the catalogue has since been corrected.
        return "accepted" if self.is_overruled or self.snapshot.legal else ""
