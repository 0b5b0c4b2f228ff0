"""Replace the URL in each party's stored constraints with foreign keys and its token's hash.

The constraints of releases 1.0.0 and 1.1.0 are rewritten in one schema, with every key present.
"""

import hashlib
import json
import re
from typing import Any

from django.db import migrations

INVITATION_PATH = re.compile(r"/join/(?P<token>[-\w]+)")
PRIVATE_PATH = re.compile(r"/receipt/(?P<token>[-\w]+)/lists/(?P<round>\d+)")


def link_parties_to_events(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    parties = apps.get_model("parties", "SavedParty").objects.using(alias)
    events = apps.get_model("events", "Event").objects.using(alias)
    entries = apps.get_model("events", "Entry").objects.using(alias)
    for pk in list(parties.exclude(conditions_json="").values_list("pk", flat=True)):
        row = parties.filter(pk=pk)
        conditions, document = map(json.loads, row.values_list("conditions_json", "document").get())
        path = conditions["return_path"]
        event, entry, token, round_number = None, None, "", 0
        if match := PRIVATE_PATH.search(path):
            token, round_number = match["token"], int(match["round"])
            entry = entries.filter(receipt=token).first()
            event = entry.event if entry else None
        elif match := INVITATION_PATH.search(path):
            token = match["token"]
            event = events.filter(invitation=token).first()
        link_digest = hashlib.sha256(token.encode()).hexdigest() if event else ""
        # The link was revoked, or the event deleted. Release 1.0.0 stored no event key.
        event = event or events.filter(key=conditions.get("event", "")).first()
        snapshot = upgrade_conditions(conditions, document, round_number)
        if event:
            snapshot["event"] = event.key
        row.update(
            event=event, entry=entry, link_digest=link_digest, conditions_json=json.dumps(snapshot)
        )


def upgrade_conditions(
    conditions: dict[str, Any], document: dict[str, Any], round_number: int
) -> dict[str, Any]:
    """Return `conditions` in the new schema. `document` is the party that they constrain."""
    # Release 1.0.0 stored no settings, and locked those of the party instead.
    settings = {
        name: conditions.get(name) or document[name] for name in ("edition", "kind", "play", "size")
    }
    label = conditions["label"]
    return {
        "name": label.removesuffix(f", round {round_number}") if round_number else label,
        "round": round_number,
        "roster": conditions["roster"],
        "roster_ruling": conditions.get("roster_ruling", ""),
        "banned": conditions["banned"],
        "event": conditions.get("event", ""),
        "event_date": conditions.get("event_date", ""),
        "round_size": conditions.get("round_size"),
        **settings,
    }


class Migration(migrations.Migration):
    dependencies = [("parties", "0007_event_link")]

    operations = [migrations.RunPython(link_parties_to_events)]
