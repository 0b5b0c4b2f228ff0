import secrets
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

from builder.accounts.models import Owner
from builder.catalogue.cache import get_catalogue
from builder.lists.formats.document import read_stored_document
from builder.lists.presenters import get_faction_label, get_party_title
from builder.parties.constraints import (
    NamedConstraints,
    PartySubmission,
    build_roster_constraints,
)
from rules import Catalogue, Party, Verdict
from rules.catalogue import get_party_faction
from rules.constraints import NO_CONSTRAINTS
from rules.records import Faction

MAX_HISTORY_STEPS = 100
IS_UNTOUCHED = models.Q(opened_empty=True, revision=1, share_token=None)


def new_key() -> str:
    return secrets.token_hex(6)


class Snapshot(models.Model):
    # Text, not JSONField: PostgreSQL's jsonb rejects some valid JSON and rewrites numbers.
    document = models.TextField()
    # A key for each model, in order, so that a page can address a model after it is reordered.
    model_keys = models.TextField(blank=True)

    class Meta:
        abstract = True

    @cached_property
    def party(self) -> Party:
        return self.stored_party

    @cached_property
    def stored_party(self) -> Party:
        return self.assign_model_keys(read_stored_document(self.document, get_catalogue))

    def assign_model_keys(self, party: Party) -> Party:
        models_with_keys = zip(party.models, self.model_keys.split(), strict=True)
        return replace(
            party, models=tuple(replace(model, key=key) for model, key in models_with_keys)
        )


class SavedParty(Snapshot):
    key = models.CharField(max_length=32, unique=True, default=new_key)
    owner = models.ForeignKey(Owner, on_delete=models.CASCADE, related_name="parties")
    revision = models.PositiveIntegerField(default=1)
    # The current history step, and the range of steps that undo and redo can reach.
    step = models.PositiveIntegerField(default=0)
    first_step = models.PositiveIntegerField(default=0)
    last_step = models.PositiveIntegerField(default=0)
    # The revision and tab that added each fact of the party. See `services.origins`.
    origins_json = models.TextField(blank=True, default="")
    # The event's constraints when the party was created. `constraints` has the current ones.
    conditions_json = models.TextField(blank=True)
    # The event that the party is built for, and the entry if it was opened by a private link.
    event = models.ForeignKey(
        "events.Event",
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="saved_parties",
    )
    entry = models.ForeignKey(
        "events.Entry",
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="saved_parties",
    )
    # The hash of that link's token. Revoking the link replaces the token, which then differs.
    link_digest = models.CharField(max_length=64, blank=True, default="")
    roster = models.ForeignKey(
        "self", null=True, blank=True, on_delete=models.SET_NULL, related_name="picks"
    )
    # if so, unlisted until first changed or shared
    opened_empty = models.BooleanField(default=False)
    share_token = models.CharField(max_length=64, null=True, blank=True, unique=True)
    # If the share link is frozen: the party's code, then those of a roster's parties, with spaces.
    share_codes = models.TextField(blank=True, default="")
    share_shows_player = models.BooleanField(default=True)
    share_shows_parties = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)
    updated = models.DateTimeField(auto_now_add=True)
    deleted = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("parties:editor", args=[self.key])

    @property
    def catalogue(self) -> Catalogue:
        return get_catalogue(self.party.edition)

    @cached_property
    def party(self) -> Party:
        """The stored party with its current constraints applied."""
        if self.constraints is None:
            return self.stored_party
        # A party picked from a Guildsworn roster has no faction if that roster switches to Rivalry.
        faction = self.stored_party.faction or self.constraints.default_faction
        return self.constraints.apply_to(replace(self.stored_party, faction=faction))

    @cached_property
    def constraints(self) -> NamedConstraints | None:
        """The current constraints of the source roster, or else of the event, or None.

        The event is the one that the party was built for. All validation of a saved party reads its
        constraints from here.
        """
        if roster := self.source_roster:
            return roster.pick_constraints
        return self.event_constraints

    @property
    def pick_constraints(self) -> NamedConstraints:
        """The constraints for a party picked from this roster.

        If the roster was submitted to an event that is not over, they hold that event's settings
        and its copy of the roster, so later edits have no effect. Otherwise they hold the roster as
        it is now.
        """
        for submission in self.submissions:
            if submission.pick_constraints:
                return submission.pick_constraints
        return build_roster_constraints(self.party, self.title, self.constraints)

    @property
    def is_for_event(self) -> bool:
        if self.constraints is None:
            return False
        return bool(self.constraints.event_key or (self.source_roster or self).constraints)

    @cached_property
    def submissions(self) -> list[PartySubmission]:
        """This party's submissions to events that are not over, ordered by event date."""
        return _find_submissions([self.pk]).get(self.pk, []) if self.pk else []

    @property
    def submission_states(self) -> list[tuple[PartySubmission, bool]]:
        """Each submission, and whether this party differs from the submitted list."""
        return [
            (submission, submission.is_different_from(self.party))
            for submission in self.submissions
        ]

    @cached_property
    def event_constraints(self) -> NamedConstraints | None:
        return _list_event_constraints([self])[0] if self.conditions_json else None

    @property
    def source_roster(self) -> "SavedParty | None":
        """The roster that this party was picked from, unless deleted or no longer a roster."""
        roster = self.roster
        if roster is None or roster.deleted or self.stored_party.kind != "party":
            return None
        # Not `roster.party`, which follows `roster` references: an imported export may contain a
        # cycle.
        constrained_kind = roster.event_constraints.kind if roster.event_constraints else None
        return roster if (constrained_kind or roster.stored_party.kind) == "roster" else None

    @property
    def title(self) -> str:
        return get_party_title(self.party, self.catalogue)

    @property
    def faction(self) -> Faction | None:
        return get_party_faction(self.party, self.catalogue)

    @property
    def faction_label(self) -> str:
        return get_faction_label(self.party, self.catalogue)

    @property
    def model_names(self) -> str:
        counts = Counter(
            self.catalogue.get_profile_name(model.profile) for model in self.party.models
        )
        return ", ".join(name if n == 1 else f"{n} × {name}" for name, n in counts.items())

    @cached_property
    def verdict(self) -> Verdict:
        return self.validate_party(self.party)

    def validate_party(self, party: Party) -> Verdict:
        """Return the verdict of `party` under this saved party's constraints, if any.

        If this saved party was submitted to events and the earliest would reject `party`, an error
        that says so is put first in the findings.
        """
        constraints = self.constraints or NO_CONSTRAINTS
        verdict = constraints.validate_party(party, get_catalogue(party.edition))
        if self.submissions and (failure := self.submissions[0].find_failure(party, verdict)):
            return replace(verdict, findings=(failure, *verdict.findings))
        return verdict

    @property
    def event_date(self) -> str:
        """The ISO 8601 date of the event that the party is built for or submitted to, or ""."""
        constraints = self.submissions[0].constraints if self.submissions else self.constraints
        return constraints.event_date if constraints else ""

    @property
    def is_submitted_where_built(self) -> bool:
        """Whether the party was submitted to the event and round that it was built for."""
        if self.constraints is None:
            return False
        target_event = (self.constraints.event_key, self.constraints.round)
        return any(
            (submission.constraints.event_key, submission.constraints.round) == target_event
            for submission in self.submissions
        )


def prefetch_constraints(parties: Sequence[SavedParty]) -> None:
    """Set the cached `event_constraints` and `submissions` of `parties` and of their rosters.

    It takes a constant number of queries, provided that each party's `roster` is already loaded.
    """
    rosters = {saved_party.roster for saved_party in parties if saved_party.roster}
    event_parties = [
        saved_party for saved_party in (*parties, *rosters) if saved_party.conditions_json
    ]
    current_constraints = _list_event_constraints(event_parties)
    for saved_party, constraints in zip(event_parties, current_constraints, strict=True):
        saved_party.event_constraints = constraints
    submissions = _find_submissions({saved_party.pk for saved_party in (*parties, *rosters)})
    for saved_party in (*parties, *rosters):
        saved_party.submissions = submissions.get(saved_party.pk, [])


def _list_event_constraints(parties: Sequence[SavedParty]) -> list[NamedConstraints]:
    event_model: Any = SavedParty._meta.get_field("event").related_model
    return list(event_model.list_current_constraints(parties))


def _find_submissions(party_ids: Collection[int]) -> dict[int, list[PartySubmission]]:
    source_model: Any = SavedParty._meta.get_field("submission_sources").related_model
    return dict(source_model.find_submissions(party_ids))


class Step(Snapshot):
    """One state of a party, for undo and redo."""

    saved = models.ForeignKey(SavedParty, on_delete=models.CASCADE, related_name="steps")
    number = models.PositiveIntegerField()
    # The revision and editor tab that last created, undid or redid this step.
    revision = models.PositiveIntegerField(default=0)
    tab = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["saved", "number"], name="one_step_each")]

    def __str__(self) -> str:
        return f"Step {self.number}"


class PartyVersion(Snapshot):
    """A state of a party that its owner named. Unlike a `Step`, it stays until they delete it."""

    saved = models.ForeignKey(SavedParty, on_delete=models.CASCADE, related_name="versions")
    key = models.CharField(max_length=32, default=new_key)
    name = models.TextField()
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["saved", "name"], name="one_version_each_name")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("parties:versions", args=[self.saved.key], fragment=f"version-{self.key}")


class FinishedGame(models.Model):
    """The final score of one game played with a saved party.

    The Quest and the opponent's faction are stored as names, since editions can be deleted.
    """

    saved = models.ForeignKey(SavedParty, on_delete=models.CASCADE, related_name="games")
    key = models.CharField(max_length=32)  # generated by the device that tracked the score
    # also the device's: a lower value is a late message
    revision = models.BigIntegerField()
    finished = models.DateTimeField()
    quest = models.TextField(blank=True)
    opponent = models.TextField(blank=True)  # their faction
    vp = models.SmallIntegerField()
    vp_against = models.SmallIntegerField()
    # A soft delete, so that a late copy of the game cannot recreate it.
    removed = models.BooleanField(default=False)
    # Removed on the record's page, which a later result from the device must not undo.
    removed_by_owner = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["saved", "key"], name="one_row_each_game")]

    def __str__(self) -> str:
        return f"{self.vp} : {self.vp_against}"


class Receipt(models.Model):
    """The idempotency record of a change: a retry gets the same outcome and has no effect."""

    owner = models.ForeignKey(Owner, on_delete=models.CASCADE, related_name="+")
    change = models.CharField(max_length=64, db_index=True)
    outcome_json = models.TextField()
    issued = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.change
