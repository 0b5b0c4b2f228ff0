"""Fills the fields of the previous migration for stored events, and repairs their data."""

import hashlib
import json
import re
from itertools import groupby
from typing import Any

from django.db import migrations
from django.db.models import Count, F, Q

ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")
BLANK_NAME = re.compile(r"[\s\u00ad\u115f\u1160\u200b-\u200f\u2060-\u2064\u2800\u3164\uffa0]*")


def compute_checksum(party: dict[str, Any], *, strip_hidden: bool) -> str:
    """Return the version 1 checksum of a party document. A copy, so that it stays as it is here."""
    is_roster = strip_hidden and party.get("kind") == "roster"

    def list_purchases(purchases: list[dict[str, Any]]) -> list[tuple[str, list[str]]]:
        return sorted(
            (purchase["upgrade"], [] if is_roster else purchase.get("choices", []))
            for purchase in purchases
        )

    models: list[tuple[Any, ...]] = []
    pool = list(party.get("pool", []))
    for model in party["models"]:
        identity = (model["profile"], model.get("mount") or "")
        upgrades = model.get("upgrades", [])
        if is_roster:
            models.append((*identity, False, [], []))
            pool += upgrades
        else:
            leader, choices = model.get("leader", False), model.get("choices", [])
            models.append((*identity, leader, choices, list_purchases(upgrades)))
    hides_faction = strip_hidden and party.get("play") == "guildsworn"
    faction = "" if hides_faction else party.get("faction") or ""
    content = json.dumps([faction, sorted(models), list_purchases(pool)])
    number = int.from_bytes(hashlib.sha256(content.encode()).digest()[:5])
    digits = "".join(ALPHABET[number >> shift & 31] for shift in range(35, -1, -5))
    return f"1-{digits[:4]}-{digits[4:]}"


def update_entries(apps: Any, schema_editor: Any) -> None:
    entries = apps.get_model("events", "Entry").objects.using(schema_editor.connection.alias)
    # The desk gave out the link of a walk-in, and of an entry from a file or with a replaced link.
    is_walk_in = Q(versions__source="desk", versions__handed_in=F("created"))
    from_desk = entries.filter(is_walk_in | Q(request_id=None), owner=None)
    entries.filter(pk__in=list(from_desk.values_list("pk", flat=True))).update(
        link_verified=F("created")
    )
    # The judge who made an entry must not get its link by repeating that request id.
    entries.filter(owner=None).update(request_id=None)
    # "Check in everyone" gave many entries one time, and verifies none of them.
    check_ins = entries.exclude(checked_in=None).values("event", "checked_in")
    for check_in in list(check_ins.annotate(entry_count=Count("pk")).filter(entry_count=1)):
        checked_in = entries.filter(event=check_in["event"], checked_in=check_in["checked_in"])
        checked_in.filter(link_verified=None).update(link_verified=F("checked_in"))
    judge_owned = entries.filter(event__judges=F("owner__user")).values_list("pk", flat=True)
    entries.filter(pk__in=list(judge_owned)).update(owned_through_role=True)


def update_versions(apps: Any, schema_editor: Any) -> None:
    versions = apps.get_model("events", "Version").objects.using(schema_editor.connection.alias)
    events = apps.get_model("events", "Event").objects.using(schema_editor.connection.alias)
    for event in list(events.only("deadline", "revealed")):
        ordered = versions.filter(entry__event=event).order_by("entry", "round", "number")
        for _, history in groupby(ordered, lambda version: (version.entry_id, version.round)):
            previous = None
            for version in history:
                update_version(version, previous, event)
                version.save()
                previous = version


def update_version(version: Any, previous: Any, event: Any) -> None:
    version.raw_checksum = version.checksum
    version.checksum = compute_checksum(json.loads(version.document), strip_hidden=True)
    if version.round:
        is_after_reveal = previous is not None and (previous.shown or previous.after_reveal)
    else:
        is_after_reveal = event.revealed is not None and version.handed_in > event.revealed
    # A judge's answer was stored as a list from the desk with no request id, and with a new time.
    is_amendment = previous is not None and version.source == "desk" and not version.request_id
    if is_amendment:
        version.source, version.amended = "amended", version.handed_in
    if previous is not None and version.source in ("amended", "again"):
        is_changed = is_amendment and version.checksum != previous.checksum
        version.after_reveal = previous.after_reveal or (is_changed and is_after_reveal)
        version.handed_in, version.staff_entered = previous.handed_in, previous.staff_entered
    else:
        version.after_reveal = is_after_reveal
        version.staff_entered = version.source == "desk"
    version.after_deadline = not version.round and version.handed_in > event.deadline


def create_sources(apps: Any, schema_editor: Any) -> None:
    """Link each current list to its owner's saved party, if one still has the same content."""
    alias = schema_editor.connection.alias
    versions = apps.get_model("events", "Version").objects.using(alias)
    saved_parties = apps.get_model("parties", "SavedParty").objects.using(alias)
    sources = apps.get_model("events", "SubmissionSource").objects.using(alias)
    owned = versions.filter(current=True, staff_entered=False).exclude(
        Q(entry__owner=None) | Q(entry__owned_through_role=True)
    )
    rows = owned.order_by("entry__owner").values_list(
        "entry__owner", "entry", "round", "raw_checksum"
    )
    for owner_id, lists in groupby(list(rows), lambda row: row[0]):
        documents = saved_parties.filter(owner=owner_id, deleted=None).order_by("updated")
        party_ids = {
            compute_checksum(json.loads(document), strip_hidden=False): pk
            for pk, document in documents.values_list("pk", "document")
        }
        for _, entry_id, round_number, checksum in lists:
            if party_id := party_ids.get(checksum):
                sources.create(entry_id=entry_id, round=round_number, saved_party_id=party_id)


def remove_direction_controls(apps: Any, schema_editor: Any) -> None:
    text_fields = {"Event": ("name", "venue", "contact", "description"), "Entry": ("player",)}
    for model_name, fields in text_fields.items():
        rows = apps.get_model("events", model_name).objects.using(schema_editor.connection.alias)
        for field in fields:
            for pk, text in list(rows.values_list("pk", field)):
                if DIRECTION_CONTROLS.search(text):
                    rows.filter(pk=pk).update(**{field: DIRECTION_CONTROLS.sub("", text)})


def rename_blank_players(apps: Any, schema_editor: Any) -> None:
    entries = apps.get_model("events", "Entry").objects.using(schema_editor.connection.alias)
    for pk, player in list(entries.values_list("pk", "player")):
        if BLANK_NAME.fullmatch(player):
            entries.filter(pk=pk).update(player="Unnamed player")


def delete_stored_sheets(apps: Any, schema_editor: Any) -> None:
    """Sheets that were printed for a bundle hold hidden data. They are printed again on demand."""
    apps.get_model("events", "Sheet").objects.using(schema_editor.connection.alias).all().delete()


class Migration(migrations.Migration):
    dependencies = [("events", "0004_links_and_timing")]

    operations = [
        migrations.RunPython(update_entries),
        migrations.RunPython(update_versions),
        migrations.RunPython(create_sources),
        migrations.RunPython(remove_direction_controls),
        migrations.RunPython(rename_blank_players),
        migrations.RunPython(delete_stored_sheets),
    ]
