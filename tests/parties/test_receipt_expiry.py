"""Receipts are purged, and a change that outlives its receipt is not applied twice."""

import json
from datetime import timedelta

import pytest
from django.db.models import F

from builder.hosting.tasks import purge_expired_data
from builder.parties.models import Receipt, SavedParty
from builder.parties.rejections import REJECTION_MESSAGES
from tests.support.parties import HELIAN, make_party
from tests.support.saved_parties import save_party_for

TOO_OLD_MESSAGE = REJECTION_MESSAGES["too-old"]


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("days", "receipt_count", "expected_error"), [(89, 1, None), (90, 0, TOO_OLD_MESSAGE)]
)
def test_old_retry_is_applied_once_before_and_after_receipt_purge(
    client, days, receipt_count, expected_error
):
    url = f"{save_party_for(client, make_party(HELIAN)).get_absolute_url()}/change"

    def send_change(days_waited):
        change = {"id": "tap", "action": "add flameshaper", "days_waited": str(days_waited)}
        response = client.post(url, {"changes": json.dumps([change])}, headers={"X-Builder": "1"})
        return response.json()["outcomes"]["tap"]

    send_change(0)
    Receipt.objects.update(issued=F("issued") - timedelta(days=days))
    purge_expired_data()
    assert Receipt.objects.count() == receipt_count
    assert send_change(days).get("refusal") == expected_error
    assert len(SavedParty.objects.get().party.models) == 1
