"""The official editions, read from their fixtures once for the whole run."""

import json
from collections import defaultdict
from functools import cache
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import Permission
from django.contrib.contenttypes.models import ContentType
from django.db import transaction

from builder.catalogue.cache import build_catalogue
from builder.catalogue.models import Edition
from builder.catalogue.registry import RECORD_KINDS, parse_content
from builder.catalogue.schemas import EditionSchema
from builder.guards.ratelimit import create_counter_slots

_cached_rows = {}


def capture_official_rows():
    """Read the rows that a new site has: content types, permissions and official editions."""
    record_models = (kind.model for kind in RECORD_KINDS.values())
    for model in (ContentType, Permission, Edition, *record_models):
        _cached_rows[model] = list(model.objects.all())


def restore_official_rows():
    """Reinsert those rows and the rate limits' counters, if a transactional test flushed them."""
    if not Edition.objects.exists():
        ContentType.objects.clear_cache()
        with transaction.atomic():
            for model, rows in _cached_rows.items():
                model.objects.bulk_create(rows)
            create_counter_slots("default")


@cache
def load_catalogue_from_fixtures(edition):
    """Return the catalogue of `edition`, without using the database."""
    rows = defaultdict(list)
    for path in sorted((Path(settings.EDITIONS_DIR) / edition).glob("*.json")):
        for serialized_row in json.loads(path.read_bytes()):
            model, fields = apps.get_model(serialized_row["model"]), serialized_row["fields"]
            fields.pop("edition", None)
            rows[model].append(model(pk=serialized_row.get("pk"), **fields))
    (row,) = rows[Edition]
    content = {"edition": {name: getattr(row, name) for name in EditionSchema.model_fields}}
    for key, kind in RECORD_KINDS.items():
        model = kind.model
        names = {field.name for field in model._meta.fields} - {"id", "slug", "edition"}
        content[key] = [
            {"id": row.slug} | {name: getattr(row, name) for name in names}
            for row in sorted(rows[model], key=lambda row: row.slug)
        ]
    return build_catalogue(parse_content(content))
