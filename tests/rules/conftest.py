import pytest

from rules import muster, validate
from tests.support.official import load_catalogue_from_fixtures
from tests.support.parties import list_finding_codes, make_party


@pytest.fixture
def catalogue():
    return load_catalogue_from_fixtures("2026-08")


@pytest.fixture
def get_finding_codes(catalogue):
    """Return a function that gives a party's sorted finding codes."""
    return lambda tested_party, **options: list_finding_codes(
        validate(tested_party, catalogue, **options)
    )


@pytest.fixture
def get_total(catalogue):
    return lambda tested_party: validate(tested_party, catalogue).points.total


@pytest.fixture
def muster_first_model(catalogue):
    """Return a function that musters the first of its models, in a Guildsworn party."""
    return lambda *models: muster(make_party(None, *models), catalogue)[0]
