"""Automatic assignment of the pool at Deployment."""

from rules.game.deployment import assign_pool_automatically
from tests.support.parties import HELIAN, make_leader, make_model, make_party


def list_upgrade_ids(assigned_party):
    return [[purchase.upgrade for purchase in bearer.upgrades] for bearer in assigned_party.models]


def test_each_upgrade_is_assigned_to_a_model_with_a_free_slot(catalogue):
    models = (
        make_leader("flameshaper", "first-aid"),
        make_model("flameshaper"),
        make_model("citadel-guard"),
    )
    pooled_party = make_party(HELIAN, *models, pool=["smokescreen", "utility-tool"])
    assigned_party = assign_pool_automatically(pooled_party, catalogue)
    assert list_upgrade_ids(assigned_party) == [["first-aid"], ["smokescreen"], ["utility-tool"]]
    assert assigned_party.pool == ()


def test_unassignable_upgrade_stays_in_the_pool(catalogue):
    pooled_party = make_party(
        HELIAN, make_leader("flameshaper"), pool=["smokescreen", "utility-tool"]
    )
    assigned_party = assign_pool_automatically(pooled_party, catalogue)
    assert list_upgrade_ids(assigned_party) == [["smokescreen"]]
    assert [purchase.upgrade for purchase in assigned_party.pool] == ["utility-tool"]
