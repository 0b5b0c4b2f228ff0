"""An older change from one device does not overwrite a newer one from another."""

import json
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from builder.accounts.models import Owner
from builder.lists.formats.document import write_document
from builder.parties.rejections import REJECTION_MESSAGES
from tests.support.accounts import log_in
from tests.support.parties import HELIAN, make_leader, make_model, make_party

OVERWRITES_NEWER_MESSAGE = REJECTION_MESSAGES["overwrites-newer"]
SUGGESTION_OUTDATED_MESSAGE = REJECTION_MESSAGES["suggestion-outdated"]
UPGRADE_MISSING_MESSAGE = REJECTION_MESSAGES["upgrade-missing"]

PARTY = make_party(
    HELIAN,
    make_leader("citadel-guard"),
    make_model("flameshaper", "pouch"),
    make_model("djinnborn-marzban"),
    make_model("slayer-dragoon"),
)


def make_change(tab, action):
    """Build a change from `action`, in which {0} is replaced by the key of the first model."""
    return tab.build_change(action.format(*tab.keys))


@pytest.mark.parametrize(
    ("older", "newer", "rejection"),
    [
        ("lead {1}", "lead {2}", OVERWRITES_NEWER_MESSAGE),
        ("choose {2} fire", "choose {2} water", OVERWRITES_NEWER_MESSAGE),
        ("remove {3}", "mount {3} lupus-rex", OVERWRITES_NEWER_MESSAGE),
        ("remove {3}", "hand {1} {3} pouch", OVERWRITES_NEWER_MESSAGE),
        ("remove {3}", "lead {3}", OVERWRITES_NEWER_MESSAGE),
        ("tune {1} fire pouch", "tune {1} water pouch", OVERWRITES_NEWER_MESSAGE),
        ("take {1} pouch", "hand {1} pool pouch", UPGRADE_MISSING_MESSAGE),
    ],
)
def test_an_older_change_is_rejected(open_editor, older, newer, rejection):
    phone = open_editor(PARTY)
    laptop, queued = phone.open_other_tab(), make_change(phone, older)
    laptop.send_changes(make_change(laptop, newer))
    expected = laptop.party
    assert phone.send_and_list_errors(queued) == [rejection]
    assert phone.party == expected != PARTY


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("lead {1}", "lead {1}"),
        ("lead {1}", "choose {2} water"),
        ("remove {3}", "lead {2}"),
        ("add anari", "add anari"),
    ],
)
def test_changes_that_do_not_conflict_are_both_applied(open_editor, older, newer):
    phone = open_editor(PARTY)
    laptop, queued = phone.open_other_tab(), make_change(phone, older)
    laptop.send_changes(make_change(laptop, newer))
    assert phone.send_and_list_errors(queued) == [None]


def test_an_older_change_does_not_undo_a_newer_dismount(open_editor):
    phone = open_editor(PARTY)
    laptop, queued = phone.open_other_tab(), make_change(phone, "mount {3} lupus-rex")
    laptop.send_changes(
        make_change(laptop, "mount {3} lupus-rex"), make_change(laptop, "mount {3} ")
    )
    assert phone.send_and_list_errors(queued) == [OVERWRITES_NEWER_MESSAGE]


def test_an_upgrade_that_is_bought_on_two_devices_is_added_once(open_editor):
    phone = open_editor(PARTY)
    purchase = {"model": phone.keys[0], "upgrade": "first-aid"}
    laptop, queued = phone.open_other_tab(), phone.build_change("buy", **purchase)
    laptop.apply_action("buy", **purchase)
    assert phone.send_and_list_errors(queued) == [OVERWRITES_NEWER_MESSAGE]
    assert len(phone.party.models[0].upgrades) == 1


def test_change_queued_before_origins_migration_is_checked(open_editor, client):
    phone = open_editor(PARTY)
    laptop, queued = phone.open_other_tab(), make_change(phone, "lead {1}")
    laptop.send_changes(make_change(laptop, "lead {2}"))
    migration = import_module("builder.parties.migrations.0006_default_origins")
    migration.set_default_origins(apps, connection.schema_editor())
    assert phone.send_and_list_errors(queued) == [OVERWRITES_NEWER_MESSAGE]
    assert phone.send_and_list_errors(make_change(phone, "lead {1}")) == [None]

    set_count(client, "laptop", was="0", to="8")
    assert "refusal" in set_count(client, "phone", to="1", days_waited="0")


def test_a_guests_waiting_changes_stay_the_guests_if_another_user_logs_in(
    open_editor, client, player
):
    phone = open_editor(PARTY)
    log_in(client, adopt="no")
    phone.apply_action("add anari")
    set_count(client, "guest", user="", by="1")
    set_count(client, "user", user=str(player.pk), was="0", to="5")
    assert (len(phone.party.models), phone.saved_party.owner.collection) == (5, {"flameshaper": 1})
    assert Owner.objects.get(user=player).collection == {"flameshaper": 5}


def test_a_device_overwrites_its_own_waiting_changes(open_editor):
    phone = open_editor(PARTY)
    laptop = phone.open_other_tab()
    queued = [make_change(phone, action) for action in ("lead {1}", "lead {2}", "remove {1}")]
    laptop.apply_action("add anari")
    assert phone.send_and_list_errors(*queued) == [None, None, None]
    assert [party_model.profile for party_model in phone.party.models if party_model.leader] == [
        "djinnborn-marzban"
    ]


def test_a_rejected_change_is_applied_once_the_newer_one_has_been_seen(open_editor):
    phone = open_editor(PARTY)
    laptop = phone.open_other_tab()
    laptop.send_changes(make_change(laptop, "lead {2}"))
    assert phone.send_and_list_errors(make_change(phone, "lead {1}")) == [OVERWRITES_NEWER_MESSAGE]
    assert phone.send_and_list_errors(make_change(phone, "lead {1}")) == [None]


def test_a_suggestion_that_is_applied_on_two_devices_adds_its_model_once(open_editor):
    phone = open_editor(make_party(HELIAN, make_leader("citadel-guard")))
    laptop, saved_party = phone.open_other_tab(), phone.saved_party
    suggestion = {
        "was.party": saved_party.document,
        "was.keys": saved_party.model_keys,
        "party": json.dumps(
            write_document(make_party(HELIAN, make_leader("citadel-guard"), "anari"))
        ),
    }
    queued = phone.build_change("replace", **suggestion)
    laptop.apply_action("replace", **suggestion)
    assert phone.send_and_list_errors(queued) == [SUGGESTION_OUTDATED_MESSAGE]
    assert phone.profiles == ["citadel-guard", "anari"]


def set_count(client, change_id, **fields):
    change = {"id": change_id, "profile": "flameshaper"} | fields
    response = client.post("/collection", {"changes": json.dumps([change])})
    return response.json()["outcomes"][change_id]


def test_an_older_collection_count_is_rejected(client, db):
    set_count(client, "laptop", was="0", to="8")
    outcome = set_count(client, "phone", was="0", to="1")
    assert outcome["clash"] and "changed to 8" in outcome["refusal"]
    assert Owner.objects.get().collection == {"flameshaper": 8}


def test_use_mine_overwrites_a_newer_collection_count(client, db):
    set_count(client, "laptop", was="0", to="8")
    set_count(client, "phone", to="5", edition="2026-08", days_waited="0")
    assert Owner.objects.get().collection == {"flameshaper": 5}


def test_a_stale_collection_form_overwrites_only_when_it_is_saved_again(client, db):
    set_count(client, "laptop", was="0", to="8")
    page = client.post("/collection", {"own.flameshaper": "1", "was.own.flameshaper": "0"})
    assert (page.status_code, Owner.objects.get().collection) == (400, {"flameshaper": 8})
    assert page.context["form"].get_displayed_count("own.flameshaper") == 8
    client.post("/collection", {"own.flameshaper": "1", "was.own.flameshaper": "8"})
    assert Owner.objects.get().collection == {"flameshaper": 1}
