import pytest
from django.urls import reverse

from builder.events.models import Batch, Entry, Event
from builder.lists.formats.code import write_code
from builder.parties.models import SavedParty
from tests.support.database_rows import populate_database
from tests.support.routes import iter_routes


@pytest.fixture
def route_names_by_path(rate_limit_clock):
    """Map a path for each route to its name. Paths refer to existing rows where there are any."""
    saved_party, event, entry = populate_database(), Event.objects.get(), Entry.objects.get()
    SavedParty.objects.update(share_token="t" * 22)
    known_arguments = {
        "token": "t" * 22,
        "code": write_code(saved_party.party),
        "profile_id": "nightshade",
        "quest_id": "clue-trail",
        "edition": "2026-08",
        "invitation": event.invitation,
        "receipt": entry.receipt,
        "entry": entry.key,
        "batch": Batch.objects.get().key,
        "extension": "csv",
    }
    names_by_path = {}
    for name, arguments in iter_routes():
        is_event_route = name.startswith(("events:", "rounds:", "browse:field_cards"))
        values = known_arguments | {"key": event.key if is_event_route else saved_party.key}
        if not name.startswith("admin:") or name in ("admin:index", "admin:login"):
            names_by_path[
                reverse(name, kwargs={argument: values.get(argument, 1) for argument in arguments})
            ] = name
    return names_by_path
