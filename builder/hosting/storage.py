"""Add a content hash to static file URLs, so that browsers use no stale copy after an upgrade."""

import hashlib
from functools import lru_cache
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage


class VersionedStorage(StaticFilesStorage):
    def url(self, name: str | None) -> str:
        version = get_static_version(name) if name else ""
        return super().url(name) + (f"?v={version}" if version else "")


@lru_cache(maxsize=1024)
def get_static_version(name: str) -> str:
    """Return a hash of the static file `name`.

    Return "" if there is no such file, or in debug mode, where files change.
    """
    path = None if settings.DEBUG else finders.find(name)
    if not path or not Path(path).is_file():
        return ""
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:10]
