from django.db import models
from django.utils import timezone


class Tally(models.Model):
    """A rate-limit counter: the usage (`hits`) in the time window numbered `period`.

    The table has a fixed number of rows. `ratelimit.count_usage` hashes a client to a row's `slot`.
    """

    slot = models.IntegerField(primary_key=True)
    period = models.BigIntegerField()
    hits = models.IntegerField()

    def __str__(self) -> str:
        return f"Tally {self.slot}"


class SentForm(models.Model):
    """The idempotency record of a recent form POST: its hash, and its redirect once there is one.

    `idempotency_middleware` replays that redirect to a duplicate submission.
    """

    digest = models.CharField(max_length=64, primary_key=True)
    received = models.DateTimeField(default=timezone.now, db_index=True)
    # Hashes of the client's CSRF cookie, before and after the request.
    browsers = models.JSONField()
    reply = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"Form sent at {self.received}"
