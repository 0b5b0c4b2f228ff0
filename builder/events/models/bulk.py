"""Progress of bulk work that spans many requests, stored so that any worker can resume it."""

import json
from collections.abc import Iterable

from django.db import models
from django.utils import timezone

from builder.events.models.entry import Version
from builder.events.models.event import Event
from builder.events.names import sanitize_text
from builder.lists.limits import MAX_NAME
from builder.lists.messages import deserialize_message, serialize_message
from builder.parties.models import new_key
from rules.messages import MessageContent


class Batch(models.Model):
    """A set of list files that staff uploaded together, to be parsed over several requests."""

    event = models.ForeignKey(Event, on_delete=models.CASCADE, related_name="batches")
    key = models.CharField(max_length=32, unique=True, default=new_key)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.key


class Upload(models.Model):
    batch = models.ForeignKey(Batch, on_delete=models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=MAX_NAME)
    # A hash of the name and content, so that a file sent twice is stored once.
    digest = models.CharField(max_length=64)
    # Emptied once the file is parsed, unless staff can only download it to see what it holds.
    content = models.BinaryField()
    received = models.DateTimeField(default=timezone.now)
    done = models.BooleanField(default=False)
    # The file is parsed or rejected, and waits for staff to enter or discard it.
    queued = models.BooleanField(default=False)
    # While `queued`: a `ListReview`, and the name of the likeliest player.
    review_json = models.TextField(blank=True, default="")
    suggested_player = models.CharField(max_length=MAX_NAME, blank=True, default="")
    version = models.ForeignKey(Version, null=True, blank=True, on_delete=models.CASCADE)
    # The player had already submitted an identical list.
    repeated = models.BooleanField(default=False)
    # A result of `serialize_notes`. For a rejected file, the reason.
    notes = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "digest"], name="one_upload_each")]

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def serialize_notes(notes: Iterable[MessageContent]) -> str:
        """Return the non-empty `notes` as a JSON array, or "" if there are none."""
        items = [serialize_message(note) for note in notes if note]
        return json.dumps(items, separators=(",", ":")) if items else ""

    @property
    def note_contents(self) -> list[MessageContent]:
        return list(map(deserialize_message, json.loads(self.notes or "[]")))

    @property
    def notes_text(self) -> str:
        return sanitize_text("\n".join(map(str, self.note_contents)))


class Bundle(models.Model):
    """A request by staff to print several submitted lists (`versions`) as one PDF."""

    event = models.ForeignKey(Event, on_delete=models.CASCADE, related_name="bundles")
    key = models.CharField(max_length=32, unique=True, default=new_key)
    paper = models.CharField(max_length=10)
    versions = models.ManyToManyField(Version, related_name="bundles")
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.key


class Sheet(models.Model):
    """The PDF of one submitted list, which is merged with others to print a `Bundle`.

    It is cached in the database, so that any server can merge the PDFs that another rendered.
    """

    version = models.ForeignKey(Version, on_delete=models.CASCADE, related_name="sheets")
    paper = models.CharField(max_length=10)
    # A digest of what the sheet shows besides the version.
    heading = models.CharField(max_length=64)
    pdf = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "paper"], name="one_sheet_each")]

    def __str__(self) -> str:
        return f"Sheet {self.pk}"
