"""The content that ships in `fixtures/`: official editions and example packs."""

import hashlib
import re
from pathlib import Path

from django.conf import settings
from django.core import serializers
from django.db import transaction

from builder.catalogue.cache import build_catalogue, invalidate_catalogues
from builder.catalogue.models import Edition
from builder.catalogue.registry import RECORD_KINDS
from builder.catalogue.repository import load_edition_content

OFFICIAL_ID_PATTERN = re.compile(r"\d{4}-\d{2}")


def load_official_editions() -> None:
    """Store each official edition that is not in the database or whose fixture files changed.

    Its stored records are replaced, and every process's catalogue cache is invalidated.
    """
    for edition_id, (fixtures, digest) in find_pending_fixtures().items():
        _load_edition_fixtures(edition_id, fixtures, digest)


def find_pending_fixtures() -> dict[str, tuple[list[bytes], str]]:
    """Return the official editions that are not yet loaded or whose fixture files have changed.

    The result maps each edition id to (contents of its files, SHA-256 digest of those contents).
    """
    stored_digests = dict(Edition.objects.filter(official=True).values_list("id", "digest"))
    pending = {}
    for directory in sorted(Path(settings.EDITIONS_DIR).iterdir()):
        if OFFICIAL_ID_PATTERN.fullmatch(directory.name):
            fixtures = [path.read_bytes() for path in sorted(directory.glob("*.json"))]
            digest = hashlib.sha256(b"".join(fixtures)).hexdigest()
            if stored_digests.get(directory.name) != digest:
                pending[directory.name] = fixtures, digest
    return pending


@transaction.atomic
def _load_edition_fixtures(edition_id: str, fixtures: list[bytes], digest: str) -> None:
    # `loaddata` alone would keep a record that a correction removed.
    for kind in RECORD_KINDS.values():
        kind.model.objects.filter(edition_id=edition_id).delete()
    for fixture in fixtures:
        for row in serializers.deserialize("json", fixture):
            row.save()
    Edition.objects.filter(pk=edition_id).update(digest=digest)
    # Raises on an unknown effect or id.
    build_catalogue(load_edition_content(Edition.objects.get(pk=edition_id)))
    invalidate_catalogues()


def list_example_packs() -> dict[str, Path]:
    """Return the path of each pack in `fixtures/examples/`, by edition id (its file's stem).

    These packs are not installed by default.
    """
    directory = Path(settings.EDITIONS_DIR) / "examples"
    return {path.stem: path for path in sorted(directory.glob("*.json"))}
