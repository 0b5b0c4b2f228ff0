import pytest

from tests.support.tournament import make_event, make_logged_in_client


@pytest.fixture
def event(db):
    return make_event()


@pytest.fixture
def organiser(db):
    return make_logged_in_client("organiser")


@pytest.fixture
def judge(db):
    return make_logged_in_client("judge")
