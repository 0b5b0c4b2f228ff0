from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.contrib.auth.signals import user_logged_in
from django.db.models.signals import post_delete


class MyAccountConfig(AppConfig):
    name = "builder.my_account"

    def ready(self) -> None:
        user_logged_in.connect(_adopt_at_login)
        post_delete.connect(_evict_personal_pdfs, sender=settings.AUTH_USER_MODEL)


def _adopt_at_login(**signal_arguments: Any) -> None:
    # Imported here, so that a command does not load the parties and events.
    from builder.my_account.services import adopt_at_login

    adopt_at_login(signal_arguments["request"], signal_arguments["user"])


def _evict_personal_pdfs(**signal_arguments: Any) -> None:
    from builder.printing.cache import evict_personal_pdfs

    evict_personal_pdfs()
