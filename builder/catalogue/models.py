"""Game content. `schemas` defines what each JSON field may hold."""

from typing import Any, ClassVar, TypeVar

from django.db import models

_Row = TypeVar("_Row", bound=models.Model)


class Edition(models.Model):
    id = models.SlugField(primary_key=True, max_length=60)
    name = models.CharField(max_length=200)
    official = models.BooleanField(default=False, editable=False)
    # A draft can be edited and not used. A published edition changes only by a correction.
    published = models.DateTimeField(null=True, blank=True, editable=False)
    extends = models.SlugField(max_length=60, blank=True, editable=False)
    # True if it differs from its base only in record kinds that do not affect parties.
    cards_only = models.BooleanField(default=False, editable=False)
    # Hidden from edition menus. Existing parties in it still open.
    retired = models.BooleanField(default=False, editable=False)
    # A hash of an official edition's fixtures, to detect corrections.
    digest = models.CharField(max_length=64, blank=True, editable=False)
    # The revision of the official editions whose corrections an unofficial edition has received.
    # Null in rows written by releases 1.0.0 and 1.1.0.
    revision = models.PositiveIntegerField(null=True, blank=True, editable=False)
    credits = models.TextField(blank=True)
    stats = models.JSONField(default=list)
    plays = models.JSONField(default=list)
    leader = models.BooleanField(default=True)
    max_models = models.PositiveIntegerField(null=True, blank=True)
    party_size = models.PositiveIntegerField(default=85)
    roster_size = models.PositiveIntegerField(default=125)
    slots = models.PositiveIntegerField(default=1)
    points_name = models.CharField(max_length=20, default="RP")
    sizes = models.JSONField(default=list, blank=True)
    elements = models.JSONField(default=list, blank=True)
    affinity = models.SlugField(max_length=100, null=True, blank=True)
    starters = models.JSONField(default=list, blank=True)

    def __str__(self) -> str:
        return self.id


class CurrentEdition(models.Model):
    """A single row that names the edition which the site's host has made current, if any.

    It is not a field of `Edition`, because loading corrected fixtures overwrites the `Edition` row.
    """

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    edition = models.OneToOneField(Edition, on_delete=models.PROTECT, related_name="chosen")

    class Meta:
        constraints = [models.CheckConstraint(name="one_current_edition", condition=models.Q(id=1))]

    def __str__(self) -> str:
        return self.edition_id


class DeletedEdition(models.Model):
    """A deleted edition's id, with a hash of the content that party validation depended on.

    Existing party codes and files may still refer to the id, so only an edition with the same hash
    may reuse it.
    """

    id = models.SlugField(primary_key=True, max_length=60)
    rules_digest = models.CharField(max_length=64)
    # `Edition.revision` at the time of deletion.
    revision = models.PositiveIntegerField(null=True, blank=True)

    def __str__(self) -> str:
        return self.id


class CacheToken(models.Model):
    """A single row whose `value` is replaced whenever a published edition's content is rewritten.

    A process that reads a new `value` discards its cached catalogues.
    """

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    value = models.CharField(max_length=32)

    class Meta:
        constraints = [models.CheckConstraint(name="one_cache_token", condition=models.Q(id=1))]

    def __str__(self) -> str:
        return self.value


class RecordManager(models.Manager[_Row]):
    def get_by_natural_key(self, edition: str, slug: str) -> _Row:
        return self.get(edition_id=edition, slug=slug)


class Record(models.Model):
    edition = models.ForeignKey(Edition, on_delete=models.CASCADE)
    slug = models.SlugField("id", max_length=100)
    name = models.CharField(max_length=200)

    objects: ClassVar[RecordManager[Any]] = RecordManager()

    class Meta:
        abstract = True
        constraints = [
            models.UniqueConstraint(fields=["edition", "slug"], name="%(class)s_id_in_edition")
        ]

    def __str__(self) -> str:
        return self.name

    def natural_key(self) -> tuple[str, str]:
        return self.edition_id, self.slug


class Faction(Record):
    monster = models.BooleanField(default=False)
    neutral = models.BooleanField(default=False)
    aliases = models.JSONField(default=list, blank=True)
    guild_hall_codes = models.JSONField(default=list, blank=True)
    colour = models.CharField(max_length=20, default="slate")
    emblem = models.CharField(max_length=20, default="shield")


class Profile(Record):
    kind = models.CharField(max_length=20, default="model")
    factions = models.JSONField(default=list, blank=True)
    cost = models.PositiveIntegerField(null=True, blank=True)
    limit = models.PositiveIntegerField(null=True, blank=True)
    limit_as_neutral = models.PositiveIntegerField(null=True, blank=True)
    character = models.BooleanField(default=False)
    size = models.CharField(max_length=20, null=True, blank=True)
    tier = models.PositiveIntegerField(null=True, blank=True)
    stats = models.JSONField(default=dict)
    classes = models.JSONField(default=list, blank=True)
    traits = models.JSONField(default=list, blank=True)
    skills = models.JSONField(default=list, blank=True)
    combat_arts = models.JSONField(default=list, blank=True)
    spellcrafts = models.JSONField(default=list, blank=True)
    special = models.JSONField(default=list, blank=True)
    special_timing = models.CharField(max_length=20, null=True, blank=True)
    stratagems = models.JSONField(default=list, blank=True)
    inventory = models.PositiveIntegerField(null=True, blank=True)
    items = models.JSONField(default=list, blank=True)
    mount = models.SlugField(max_length=100, null=True, blank=True)
    emblem = models.CharField(max_length=20, null=True, blank=True)
    effects = models.JSONField(default=list, blank=True)
    guild_hall_code = models.CharField(max_length=200, blank=True)


class Upgrade(Record):
    factions = models.JSONField(default=list)
    cost = models.PositiveIntegerField()
    limit = models.PositiveIntegerField(null=True, blank=True)
    effect = models.TextField(blank=True)
    timing = models.CharField(max_length=20, null=True, blank=True)
    requires = models.JSONField(default=list, blank=True)
    effects = models.JSONField(default=list, blank=True)
    guild_hall_code = models.CharField(max_length=200, blank=True)


class Item(Record):
    category = models.CharField(max_length=20)
    type = models.CharField(max_length=200, null=True, blank=True)
    pw = models.CharField(max_length=200, null=True, blank=True)
    rch = models.CharField(max_length=200, null=True, blank=True)
    stk = models.CharField(max_length=200, null=True, blank=True)
    wgt = models.PositiveIntegerField(null=True, blank=True)
    keywords = models.JSONField(default=list, blank=True)
    effect = models.TextField(blank=True)
    effects = models.JSONField(default=list, blank=True)


class Ability(Record):
    kind = models.CharField(max_length=20)
    takes = models.CharField(max_length=200, null=True, blank=True)
    locked = models.BooleanField(default=False)
    timing = models.CharField(max_length=20, null=True, blank=True)
    levels = models.JSONField(default=list)

    class Meta(Record.Meta):
        verbose_name_plural = "abilities"


class Spell(Record):
    spellcraft = models.CharField(max_length=200)
    level = models.PositiveIntegerField()
    element = models.CharField(max_length=200)
    type = models.CharField(max_length=200, blank=True)
    pw = models.CharField(max_length=200, null=True, blank=True)
    rch = models.CharField(max_length=200, null=True, blank=True)
    stk = models.CharField(max_length=200, null=True, blank=True)
    mana = models.PositiveIntegerField(null=True, blank=True)
    keywords = models.JSONField(default=list, blank=True)
    reminder = models.TextField(blank=True)
    summons = models.JSONField(default=list, blank=True)
    effects = models.JSONField(default=list, blank=True)


class FieldCard(Record):
    summary = models.TextField(blank=True)
    rules = models.JSONField(default=list, blank=True)
    tables = models.JSONField(default=list, blank=True)
    rolls = models.JSONField(default=list, blank=True)
    missing = models.JSONField(default=list, blank=True)
    credits = models.TextField(blank=True)


class ReferenceEntry(Record):
    topic = models.CharField(max_length=20)
    order = models.PositiveIntegerField(default=0)
    subject = models.CharField(max_length=200, blank=True)
    text = models.TextField()
    details = models.JSONField(default=list, blank=True)

    class Meta(Record.Meta):
        verbose_name_plural = "reference entries"


class DataNote(Record):
    kind = models.CharField(max_length=20)
    text = models.TextField()
    link = models.CharField(max_length=200, blank=True)
    about = models.JSONField(default=list, blank=True)
    disputed = models.CharField(max_length=20, null=True, blank=True)
    limit = models.PositiveIntegerField(null=True, blank=True)
    aside = models.CharField(max_length=200, blank=True)


class Quest(Record):
    season = models.PositiveIntegerField(null=True, blank=True)
    summary = models.TextField(blank=True)
    rounds = models.PositiveIntegerField(default=5)
    max_vp = models.PositiveIntegerField(default=10)
    ceasefire_penalty = models.PositiveIntegerField(default=0)
    ignores_broken_morale = models.BooleanField(default=False)
    schemes_drawn = models.PositiveIntegerField(default=2)
    width = models.PositiveIntegerField(default=36)
    height = models.PositiveIntegerField(default=36)
    zones = models.JSONField(default=list, blank=True)
    markers = models.JSONField(default=list, blank=True)
    setup = models.JSONField(default=list, blank=True)
    rules = models.JSONField(default=list, blank=True)
    tables = models.JSONField(default=list, blank=True)
    objectives = models.JSONField(default=list)
    ends = models.JSONField(default=list, blank=True)


class Scheme(Record):
    reminder = models.TextField()
    vp_steps = models.JSONField(default=list)
    reveal = models.CharField(max_length=40, null=True, blank=True)
    scored = models.CharField(max_length=40, default="end-of-game")
    from_round = models.PositiveIntegerField(default=1)
    decks = models.JSONField(default=list, blank=True)
