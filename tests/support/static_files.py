"""Simulate a later release by changing static files."""

from contextlib import contextmanager
from pathlib import Path

from django.contrib.staticfiles import finders
from django.test import override_settings

from builder.hosting.storage import get_static_version


@contextmanager
def simulate_upgrade(directory, additions):
    """Within the block, serve each static file named in `additions` with that text appended."""
    for name, text in additions.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(Path(finders.find(name)).read_text() + text)
    try:
        with override_settings(STATICFILES_DIRS=[directory]):
            get_static_version.cache_clear()
            yield
    finally:
        get_static_version.cache_clear()
