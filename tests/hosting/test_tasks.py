from datetime import timedelta

from axes.models import AccessAttempt
from django.contrib.sessions.models import Session
from django.utils import timezone

from builder.hosting.tasks import purge_expired_data
from builder.parties.models import SavedParty
from tests.support.accounts import log_in
from tests.support.parties import SOGA, make_party
from tests.support.saved_parties import save_party_for


def test_only_expired_rows_are_purged(client, db):
    now, day = timezone.now(), timedelta(days=1)
    for name, deleted in (("kept", None), ("in the bin", now - 29 * day), ("old", now - 31 * day)):
        saved_party = save_party_for(client, make_party(SOGA, name=name))
        SavedParty.objects.filter(pk=saved_party.pk).update(deleted=deleted)
    Session.objects.create(session_key="old", expire_date=now - day)
    Session.objects.create(session_key="new", expire_date=now + day)
    log_in(client, "old"), log_in(client, "new")
    AccessAttempt.objects.filter(username="old").update(attempt_time=now - day)
    purge_expired_data()
    assert sorted(saved_party.party.name for saved_party in SavedParty.objects.all()) == [
        "in the bin",
        "kept",
    ]
    assert [session.pk for session in Session.objects.filter(pk__in=["old", "new"])] == ["new"]
    assert [attempt.username for attempt in AccessAttempt.objects.all()] == ["new"]
