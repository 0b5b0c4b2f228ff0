"""An idempotency record stores a rejection's code and parameters, not its sentence."""

import json

import pytest

from builder.parties import quotas
from builder.parties.forms import NicknameForm, PartySettingsForm
from builder.parties.models import Receipt
from builder.parties.rejections import FIELD_LABELS
from tests.support.parties import HELIAN, make_party


@pytest.fixture
def tab(open_editor):
    return open_editor(make_party(HELIAN))


def test_repeat_gets_the_same_sentence_from_the_stored_code(tab):
    change = tab.build_change("dance")
    first_outcomes = tab.send_changes(change)["outcomes"]
    assert json.loads(Receipt.objects.get().outcome_json) == {
        "changed": False,
        "clash": False,
        "code": "unknown-action",
        "params": {"verb": "dance"},
    }
    assert tab.send_changes(change)["outcomes"] == first_outcomes


SIZE_RANGE = "Game Size must be a whole number from 1 to 1,000,000"


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        ({"size": "0"}, f"{SIZE_RANGE}, not “0”."),
        ({"size": "many"}, f"{SIZE_RANGE}, not “many”."),
        (
            {"name": "x" * 201, "size": "9999999"},
            f"Name can have at most 200 characters, not 201. {SIZE_RANGE}, not “9999999”.",
        ),
        (
            {"kind": "army"},
            "Kind must be one of its options, not “army”.",
        ),
        ({"player": "a\0b"}, "Player cannot contain a null character."),
    ],
)
def test_repeat_of_an_invalid_form_gets_the_same_sentences(tab, fields, expected_message):
    change = tab.build_change("settings", **fields)
    assert tab.send_and_list_errors(change) == [expected_message]
    assert tab.send_and_list_errors(change) == [expected_message]
    assert json.loads(Receipt.objects.get().outcome_json)["code"] == "invalid-form"


@pytest.mark.parametrize(
    ("document", "expected_code"),
    [
        ([], "expected-object"),
        ({"models": [{"profile": 1}] * 7}, "document-errors"),
        ({"faction": HELIAN, "edition": "missing", "models": []}, "document-unknown-edition"),
    ],
)
def test_repeat_of_an_invalid_document_gets_the_same_sentence(tab, document, expected_code):
    change = tab.build_change("replace", party=json.dumps(document))
    first_outcomes = tab.send_changes(change)["outcomes"]
    assert json.loads(Receipt.objects.get().outcome_json)["code"] == expected_code
    assert tab.send_changes(change)["outcomes"] == first_outcomes


def test_repeat_of_a_change_past_a_quota_gets_the_same_sentence(tab, monkeypatch):
    monkeypatch.setattr(quotas, "MAX_PARTY_BYTES", 2**10)
    change = tab.build_change("settings", notes="x" * 1500)
    first_outcomes = tab.send_changes(change)["outcomes"]
    record = json.loads(Receipt.objects.get().outcome_json)
    assert (record["code"], record["params"]) == ("party-too-large", {"kilobytes": "2", "limit": 1})
    assert tab.send_changes(change)["outcomes"] == first_outcomes


def test_record_of_release_1_1_keeps_its_sentence(tab):
    change = tab.build_change("add flameshaper")
    outcome = {"changed": False, "refusal": "An earlier sentence.", "clash": True}
    Receipt.objects.create(
        owner=tab.saved_party.owner, change=change["id"], outcome_json=json.dumps(outcome)
    )
    assert tab.send_changes(change)["outcomes"] == {change["id"]: outcome}
    assert tab.profiles == []


def test_every_editor_field_has_a_label():
    assert {*PartySettingsForm.base_fields, *NicknameForm.base_fields} == set(FIELD_LABELS)
