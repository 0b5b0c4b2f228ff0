"""The project: settings, URLs, WSGI and the `eldfall` command."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rules import Catalogue

__all__ = ["load_catalogue"]


def load_catalogue(edition: str | None = None) -> "Catalogue":
    """Return the catalogue of `edition`, by default the site's current one.

    This is for scripts: it first sets up Django, and creates or migrates the database, if needed.
    Raise LookupError if that edition is not installed.
    """
    import django
    from django.apps import apps

    if not apps.ready:
        os.environ["DJANGO_SETTINGS_MODULE"] = "eldfall.settings"
        django.setup()
    from builder.catalogue.cache import get_catalogue, reset_installed_editions
    from builder.catalogue.startup import ensure_database_ready

    ensure_database_ready()
    reset_installed_editions()
    return get_catalogue(edition)
