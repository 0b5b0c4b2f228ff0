import pytest

from builder.catalogue.models import Edition


@pytest.fixture
def staff_client(client, django_user_model):
    client.force_login(django_user_model.objects.create_user("staff", is_staff=True))
    return client


@pytest.fixture
def draft(staff_client):
    staff_client.post("/editions/2026-08/copy", {"edition": "errata", "name": "Errata"})
    return Edition.objects.get(pk="errata")
