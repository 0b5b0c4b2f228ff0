"""Models for an event's rounds, games, Deployments and score reports."""

from datetime import datetime, timedelta
from functools import cached_property

from django.db import models

from builder.accounts.models import User
from builder.catalogue.cache import get_catalogue
from builder.events.models import Entry, Event, Version
from builder.lists.formats.document import read_stored_document
from builder.rounds.models import new_seed
from rules import Party
from rules.tournament.standings import Scoring

MAX_NOTE = 200


class Tournament(models.Model):
    """An event's random seed for pairings, and its scoring settings.

    It is created when a round is first paired or the scoring is saved, so an event that only
    collects lists has none.
    """

    event = models.OneToOneField(Event, on_delete=models.CASCADE, related_name="tournament")
    seed = models.CharField(max_length=32, default=new_seed)
    win = models.PositiveSmallIntegerField(default=Scoring.win)
    draw = models.PositiveSmallIntegerField(default=Scoring.draw)
    loss = models.PositiveSmallIntegerField(default=Scoring.loss)
    bye_vp = models.PositiveSmallIntegerField(default=Scoring.bye_vp)
    opponents_points = models.BooleanField(default=Scoring.opponents_points)

    def __str__(self) -> str:
        return str(self.event)

    @property
    def scoring(self) -> Scoring:
        return Scoring(self.win, self.draw, self.loss, self.bye_vp, self.opponents_points)


class Round(models.Model):
    """A round of an event. Until it is published it is a draft, which only staff see."""

    event = models.ForeignKey(Event, on_delete=models.CASCADE, related_name="paired_rounds")
    number = models.PositiveSmallIntegerField()
    published = models.DateTimeField(null=True, blank=True)
    quest = models.CharField(max_length=100, blank=True)  # an id in the event's catalogue
    minutes = models.PositiveSmallIntegerField(null=True, blank=True)
    clock_started = models.DateTimeField(null=True, blank=True)
    # Regenerated when the pairings change, so that a request from a stale page is rejected.
    stamp = models.CharField(max_length=32, default=new_seed)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["event", "number"], name="one_round_each")]

    def __str__(self) -> str:
        return f"Round {self.number}"

    @property
    def end_time(self) -> datetime | None:
        if self.clock_started is None or self.minutes is None:
            return None
        return self.clock_started + timedelta(minutes=self.minutes)


class Game(models.Model):
    """Two players at a table, or one with a bye. `result` is blank until it is confirmed."""

    class Result(models.TextChoices):
        PLAYED = "played"
        BYE = "bye"
        FORFEIT = "forfeit"

    class Forfeiter(models.TextChoices):
        FIRST = "first"
        SECOND = "second"
        BOTH = "both"

    round = models.ForeignKey(Round, on_delete=models.CASCADE, related_name="games")
    table = models.PositiveSmallIntegerField(null=True, blank=True)
    first = models.ForeignKey(Entry, on_delete=models.CASCADE, related_name="games_as_first")
    second = models.ForeignKey(
        Entry, null=True, blank=True, on_delete=models.CASCADE, related_name="games_as_second"
    )

    result = models.CharField(max_length=10, choices=Result, blank=True)
    # Set only for a played game. The VP of a bye or forfeit are derived from the scoring.
    first_vp = models.SmallIntegerField(null=True, blank=True)
    second_vp = models.SmallIntegerField(null=True, blank=True)
    forfeiter = models.CharField(max_length=10, choices=Forfeiter, blank=True)
    disputed = models.BooleanField(default=False)  # The two reports differ.
    # Incremented on each change of the result.
    revision = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "table"], name="one_game_a_table")]

    def __str__(self) -> str:
        return f"Table {self.table}" if self.table else "Bye"

    @property
    def players(self) -> list[Entry]:
        return [self.first, self.second] if self.second else [self.first]

    def get_opponent(self, entry: Entry) -> Entry | None:
        return self.second if entry.pk == self.first_id else self.first


class Deployment(models.Model):
    """A player's party for one game, with its upgrades on their bearers."""

    class State(models.TextChoices):
        SEALED = "sealed"
        REVEALED = "revealed"  # The player has been shown the opponent's Deployment.
        # Withdrawn, but stored as the next form's initial assignment.
        TAKEN_BACK = "taken-back"

    game = models.ForeignKey(Game, on_delete=models.CASCADE, related_name="deployments")
    entry = models.ForeignKey(Entry, on_delete=models.CASCADE, related_name="deployments")
    version = models.ForeignKey(Version, on_delete=models.CASCADE, related_name="+")
    document = models.TextField()
    state = models.CharField(max_length=10, choices=State)
    time = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["game", "entry"], name="one_deployment_each")
        ]

    def __str__(self) -> str:
        return self.state

    @cached_property
    def party(self) -> Party:
        return read_stored_document(self.document, get_catalogue)


class Report(models.Model):
    """The score of a game as one player reports it."""

    game = models.ForeignKey(Game, on_delete=models.CASCADE, related_name="reports")
    entry = models.ForeignKey(Entry, on_delete=models.CASCADE, related_name="reports")
    vp = models.SmallIntegerField()  # The reporting player's VP.
    vp_against = models.SmallIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["game", "entry"], name="one_report_each")]

    def __str__(self) -> str:
        return f"{self.vp}–{self.vp_against}"


class LogLine(models.Model):
    """An immutable log record of a player's or a judge's action on a game's result."""

    class Action(models.TextChoices):
        REPORTED = "reported"
        CONFIRMED = "confirmed"
        DISPUTED = "disputed"
        ENTERED = "entered"
        CORRECTED = "corrected"
        CLEARED = "cleared"

    game = models.ForeignKey(Game, on_delete=models.CASCADE, related_name="log")
    time = models.DateTimeField()
    action = models.CharField(max_length=10, choices=Action)
    entry = models.ForeignKey(
        Entry, null=True, blank=True, on_delete=models.CASCADE, related_name="+"
    )
    judge = models.ForeignKey(
        User, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    first_vp = models.SmallIntegerField(null=True, blank=True)
    second_vp = models.SmallIntegerField(null=True, blank=True)
    forfeiter = models.CharField(max_length=10, choices=Game.Forfeiter, blank=True)
    note = models.CharField(max_length=MAX_NOTE, blank=True)

    def __str__(self) -> str:
        return self.action
