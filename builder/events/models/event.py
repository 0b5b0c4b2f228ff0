import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from django.db import models
from django.urls import reverse

from builder.accounts.models import User
from builder.catalogue.cache import get_catalogue
from builder.catalogue.revisions import get_current_revision
from builder.lists.limits import MAX_NAME
from builder.parties.constraints import NamedConstraints
from builder.parties.models import SavedParty, new_key
from rules import Catalogue

if TYPE_CHECKING:
    from builder.events.models.entry import Version


def new_token() -> str:
    # Hexadecimal, because chat apps strip a trailing "-" or "_" from a link.
    return secrets.token_hex(14)


class Event(models.Model):
    key = models.CharField(max_length=32, unique=True, default=new_key)
    invitation = models.CharField(max_length=32, unique=True, default=new_token)
    name = models.CharField(max_length=MAX_NAME)
    date = models.DateField()
    rounds = models.PositiveSmallIntegerField(default=3)
    deadline = models.DateTimeField()
    time_zone = models.CharField(max_length=64, default="UTC")

    venue = models.CharField(max_length=MAX_NAME, blank=True, default="")
    start_time = models.TimeField(null=True, blank=True)  # On `date`, in `time_zone`.
    description = models.TextField(blank=True, default="")
    contact = models.CharField(max_length=MAX_NAME, blank=True, default="")
    player_cap = models.PositiveSmallIntegerField(null=True, blank=True)

    edition = models.CharField(max_length=60)
    play = models.CharField(max_length=20, default="rivalry")
    # The kind of list that players submit: "party" or "roster".
    kind = models.CharField(max_length=20, default="party")
    party_size = models.PositiveIntegerField(default=85)
    roster_size = models.PositiveIntegerField(default=125)
    banned = models.JSONField(default=list, blank=True)  # Ids of profiles and upgrades.

    # Null once the organiser's account is deleted. Any judge may then take over.
    organiser = models.ForeignKey(
        User, null=True, blank=True, on_delete=models.SET_NULL, related_name="events_organised"
    )
    judges = models.ManyToManyField(User, blank=True, related_name="events_judged")
    # The organiser plays, and sees only the verdict of each list that is not public yet.
    blind = models.BooleanField(default=False)
    # When `blind` last changed while sealed lists existed, which the organiser may then have seen.
    # It is displayed to players.
    blind_changed = models.DateTimeField(null=True, blank=True)
    revealed = models.DateTimeField(null=True, blank=True)

    # The revision of the official editions against which the event's lists were validated.
    judged_revision = models.PositiveIntegerField(default=get_current_revision)

    # The names of the expected players, one on each line.
    expected = models.TextField(blank=True)
    sample = models.BooleanField(default=False)
    # The table plan: which field cards are on which table. See `TablePlanForm`.
    tables = models.JSONField(default=dict, blank=True)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("events:dashboard", args=[self.key])

    @property
    def catalogue(self) -> Catalogue:
        return get_catalogue(self.edition)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def size(self) -> int:
        """The points limit of the main list: the roster or the fixed party."""
        return self.roster_size if self.kind == "roster" else self.party_size

    @property
    def round_numbers(self) -> range:
        """The rounds that need their own party. Empty unless this is a roster event."""
        return range(1, self.rounds + 1 if self.kind == "roster" else 1)

    @property
    def banned_names(self) -> list[str]:
        record_maps = (self.catalogue.profiles, self.catalogue.upgrades)
        return sorted(
            records[id_].name for records in record_maps for id_ in self.banned if id_ in records
        )

    @property
    def is_abandoned(self) -> bool:
        """Whether the accounts of its organiser and of all its judges are deleted."""
        return self.organiser_id is None and not self.judges.exists()

    def build_constraints(
        self, round_number: int = 0, roster: "Version | None" = None
    ) -> NamedConstraints:
        """Return the constraints on the party for `round_number`, or on the main list if it is 0.

        The main list is the one submitted for the whole event: a fixed party, or a roster. `roster`
        is the version that a round's party is picked from, and is ignored if `round_number` is 0.
        """
        constraints = NamedConstraints(
            edition=self.edition,
            kind="roster" if self.kind == "roster" and not round_number else "party",
            play="guildsworn" if self.play == "guildsworn" else "rivalry",
            size=self.party_size if round_number else self.size,
            banned=tuple(self.banned),
            is_from_event=True,
            name=self.name,
            round=round_number,
            event_key=self.key,
            event_date=self.date.isoformat(),
            round_size=self.party_size,
        )
        if not round_number or roster is None:
            return constraints
        return replace(constraints, roster=roster.party, roster_ruling=roster.roster_ruling)

    @staticmethod
    def list_current_constraints(saved_parties: Sequence[SavedParty]) -> list[NamedConstraints]:
        """Return the constraints that its event now puts on each of `saved_parties`, in order."""
        from builder.events.saved_parties import list_current_constraints  # It imports this module.

        return list_current_constraints(saved_parties)

    def is_revealed_at(self, time: datetime) -> bool:
        return self.revealed is not None and self.revealed <= time

    def is_open(self, now: datetime) -> bool:
        return now <= self.deadline and not self.is_revealed_at(now) and not self.is_abandoned
