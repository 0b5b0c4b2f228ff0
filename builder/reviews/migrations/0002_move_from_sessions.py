"""Move the checked lists that earlier releases stored as sessions, so that their links work."""

import json
from contextlib import suppress
from typing import Any

from django.core import signing
from django.db import migrations
from django.utils import timezone

KEY_PREFIX = "step0000"
# Django salts a session's signature with the name of the class that stored it.
SESSION_SALT = "django.contrib.sessions._Step"


def move_checked_lists(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    checked_lists = apps.get_model("reviews", "StoredReview").objects.using(alias)
    all_sessions = apps.get_model("sessions", "Session").objects.using(alias)
    sessions = all_sessions.filter(pk__startswith=KEY_PREFIX)
    for session in sessions.filter(expire_date__gt=timezone.now()).iterator(chunk_size=20):
        # A row that another secret key signed could not be opened before either.
        with suppress(signing.BadSignature):
            payload = signing.loads(session.session_data, salt=SESSION_SALT)["review"]
            checked_lists.create(
                key=session.pk, payload_json=json.dumps(payload), expire_date=session.expire_date
            )
    sessions.delete()


class Migration(migrations.Migration):
    dependencies = [("reviews", "0001_initial"), ("sessions", "0001_initial")]

    operations = [migrations.RunPython(move_checked_lists, migrations.RunPython.noop)]
