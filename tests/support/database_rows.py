"""Populate most tables with sample rows, and dump a database for comparison."""

from datetime import UTC, date, datetime

from django.apps import apps
from django.test import Client

from builder.accounts.models import Owner, User
from builder.catalogue.models import CacheToken
from builder.events.models import Batch, Entry, Event, Upload
from builder.parties.services.versions import save_version
from builder.photos import services as photo_services
from tests.support.parties import THENION, make_leader, make_party
from tests.support.photos import encode_test_image, make_striped_image
from tests.support.saved_parties import save_party_for

FIXED_TIME = datetime(2027, 3, 4, 5, 6, 7, 123456, tzinfo=UTC)


def create_organiser_event(organiser, name="Spring Cup"):
    return Event.objects.create(
        name=name,
        date=date(2027, 3, 6),
        deadline=FIXED_TIME,
        edition="2026-08",
        organiser=organiser,
    )


def populate_database():
    user, client = User.objects.create_user("Player1", date_joined=FIXED_TIME), Client()
    client.force_login(user)
    saved_party = save_party_for(
        client, make_party(THENION, make_leader("nightshade"), name="Ночная охота 🗡")
    )
    save_version(saved_party, "Первая", saved_party.revision)
    Owner.objects.update(collection={"nightshade": 2})
    photo_services.add_photo(
        saved_party.owner, "nightshade", encode_test_image(make_striped_image("red"))
    )
    event = create_organiser_event(user)
    event.judges.add(User.objects.create_user("Judge1"))
    Entry.objects.create(
        event=event, player="Player 1", owner=saved_party.owner, created=FIXED_TIME
    )
    batch = Batch.objects.create(event=event)
    Upload.objects.create(batch=batch, name="list.bin", content=bytes(range(256)))
    User.objects.create_user("Gone").delete()  # its id must never be reused
    return saved_party


def dump_all_rows():
    return {
        model._meta.label: [
            {
                name: bytes(value) if isinstance(value, memoryview) else value
                for name, value in row.items()
            }
            for row in sorted(
                model._base_manager.values(), key=lambda row: row[model._meta.pk.attname]
            )
        ]
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label != "guards" and model is not CacheToken
    }


def count_rows_by_model():
    models = apps.get_models(include_auto_created=True)
    return {model._meta.label: model._base_manager.count() for model in models}
