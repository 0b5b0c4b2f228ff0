import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from builder.parties.services import history
from builder.parties.services import parties as party_services
from tests.support.parties import GOBLINS, HELIAN, make_leader, make_model, make_party


def test_undo_and_redo_traverse_history(open_editor):
    tab = open_editor(make_party(HELIAN))
    for action in ("add flameshaper", "add citadel-guard", "undo", "undo", "undo"):
        tab.apply_action(action)
    assert tab.profiles == []
    tab.apply_action("redo")
    assert tab.profiles == ["flameshaper"]
    tab.apply_action("add anari")
    tab.apply_action("redo")
    assert tab.profiles == ["flameshaper", "anari"]


def test_history_retains_only_newest_steps(open_editor, monkeypatch):
    monkeypatch.setattr(history, "MAX_HISTORY_STEPS", 4)
    tab = open_editor(make_party(HELIAN, size=1))
    for size in range(2, 8):
        tab.update_settings(size=size)
    for _ in range(6):
        tab.apply_action("undo")
    assert (tab.party.size, tab.saved_party.steps.count()) == (4, 4)
    tab.update_settings(size=50)
    tab.apply_action("undo")
    tab.apply_action("undo")
    assert tab.party.size == 4


def test_of_two_writes_from_one_revision_the_second_fails(open_editor):
    tab = open_editor(make_party(HELIAN))
    first, second = tab.saved_party, tab.saved_party
    party_services.save_party(first, make_party(HELIAN, "anari"), 1)
    with pytest.raises(history.StaleRevisionError):
        party_services.save_party(second, make_party(HELIAN, "flameshaper"), 1)
    assert tab.profiles == ["anari"]


def test_a_change_makes_the_same_few_queries_for_one_model_as_for_ten(open_editor, client):
    counts = []
    for others in (0, 9):
        models = [make_model("goblin-brawlers", "pouch")] * others
        tab = open_editor(make_party(GOBLINS, make_leader("goblin-brawlers"), *models))
        change = {"action": "buy", "model": tab.keys[0], "upgrade": "first-aid", "revision": 1}
        with CaptureQueriesContext(connection) as queries:
            client.post(f"/parties/{tab.key}/change", change, headers={"X-Builder": "1"})
        counts.append(sum("SAVEPOINT" not in query["sql"] for query in queries))
    # Find, lock and write the party; write its step; read and write receipts; read the photos, the
    # editions and the submissions.
    assert counts == [8, 8]
