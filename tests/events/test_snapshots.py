"""A stored verdict holds codes and values, also if an earlier release stored its sentences."""

import json
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from builder.events.services.revalidation import revalidate_event
from builder.events.snapshot_upgrades import list_placeholders
from builder.events.snapshots import parse_snapshot, serialize_snapshot
from builder.lists.presenters import get_faction_label, serialize_verdict
from rules import Finding, validate
from rules.messages import make_name_list, make_rules_message
from rules.rulebook import RULES, RULINGS
from tests.support.random_parties import make_random_party
from tests.support.tournament import (
    OVER_LIMIT_PARTY,
    STARTER,
    enter_player,
    post_ruling,
    update_event_fields,
)


def make_schema_1_snapshot(party, verdict, catalogue):
    data = json.loads(serialize_snapshot(party, verdict, catalogue))
    return data | {
        "version": 1,
        "verdict": serialize_verdict(party, verdict),
        "side": get_faction_label(party, catalogue),
    }


def downgrade_snapshot(version):
    catalogue = version.entry.event.catalogue
    data = make_schema_1_snapshot(version.party, validate(version.party, catalogue), catalogue)
    version.verdict = json.dumps(data)
    version.save()


def test_both_schemas_give_the_same_snapshot_and_the_verdict_of_the_api(catalogue):
    rng = Random(1)
    for index in range(300):
        party = make_random_party(catalogue, rng)
        roster = make_random_party(catalogue, rng) if index % 5 == 0 else None
        verdict = validate(party, catalogue, roster=roster, banned=["pouch"])
        snapshot = parse_snapshot(serialize_snapshot(party, verdict, catalogue))
        old_data = make_schema_1_snapshot(party, verdict, catalogue)
        assert parse_snapshot(json.dumps(old_data)) == snapshot
        assert json.dumps(snapshot.as_api_verdict()) == json.dumps(old_data["verdict"])


@pytest.mark.parametrize("ruling", [None, "withdrawn-since"])
def test_message_that_matches_no_template_is_shown_verbatim(catalogue, ruling):
    verdict = validate(OVER_LIMIT_PARTY, catalogue)
    data = make_schema_1_snapshot(OVER_LIMIT_PARTY, verdict, catalogue)
    data["verdict"]["findings"][0] |= {"message": "Too many {Flameshapers}.", "ruling": ruling}
    (error,) = parse_snapshot(json.dumps(data)).errors
    assert (error.code, error.message) == ("over-limit", "Too many {Flameshapers}.")


def test_rewording_a_rule_changes_no_version_or_ruling(event, judge, monkeypatch):
    entry = enter_player(event, party=OVER_LIMIT_PARTY)
    post_ruling(judge, entry, "accepted", "Agreed beforehand")
    monkeypatch.setitem(
        RULES["over-limit"].message_templates, "", "{name}: {count} > {limit} ({excess})"
    )
    assert revalidate_event(event) == 0
    (version,) = entry.versions.all()
    assert version.ruling == "accepted"
    assert version.snapshot.errors[0].message.startswith("Flameshaper: 4 > 3 (one)")


@pytest.mark.parametrize("schema_version", [1, 2])
def test_overruling_lasts_until_the_error_has_other_values(event, judge, schema_version):
    update_event_fields(event, party_size=55)  # The starter costs 56.
    entry = enter_player(event, party=replace(STARTER, size=55))
    post_ruling(judge, entry, "accepted", "One point is fine")
    if schema_version == 1:
        downgrade_snapshot(entry.get_current_version())
    assert (revalidate_event(event), entry.versions.get().ruling) == (0, "accepted")
    update_event_fields(event, party_size=40)
    assert (revalidate_event(event), entry.get_current_version().ruling) == (1, "")


@pytest.mark.parametrize("name", ["Bow and Arrow", "Do or Die", "Eye on Target"])
def test_schema_1_error_keeps_its_key_if_a_name_contains_a_separator(catalogue, name):
    findings = []
    for names in ([name], [name, "Pouch"]):
        upgrade_values = {"name": name, "upgrades": make_name_list(names, "and")}
        choice_values = {
            "name": make_rules_message("upgrade-on-model", upgrade=name, model=name),
            "options": make_name_list(names),
        }
        findings.append(Finding("upgrade-on-character", values=upgrade_values))
        findings.append(Finding("choice-missing", values=choice_values))
    verdict = replace(validate(STARTER, catalogue), findings=tuple(findings))
    snapshot = parse_snapshot(serialize_snapshot(STARTER, verdict, catalogue))
    old_snapshot = parse_snapshot(json.dumps(make_schema_1_snapshot(STARTER, verdict, catalogue)))
    assert len(snapshot.error_keys) == len(findings)
    assert old_snapshot.error_keys == snapshot.error_keys


def test_rulings_that_stored_findings_name_still_exist():
    """To withdraw one, raise `SNAPSHOT_VERSION` and upgrade the findings that name it."""
    stored_rulings = {
        "companions",
        "guildsworn-mounts",
        "mount-inventory",
        "mount-no-model",
        "roster-limits",
        "size-mounted",
    }
    assert stored_rulings <= RULINGS.keys()


def test_stored_findings_have_every_value_that_their_template_needs():
    """A stored finding has only the values in `stored_findings.txt`: "code/variant: names".

    To remove a variant or give it another placeholder, raise `SNAPSHOT_VERSION` and upgrade the
    stored findings in `snapshot_upgrades.py`. A new variant needs only a new line.
    """
    lines = Path(__file__).with_name("stored_findings.txt").read_text().splitlines()
    stored_names = {key: set(names.split()) for key, names in (line.split(":") for line in lines)}
    assert stored_names == {
        f"{code}/{variant}": set(list_placeholders(template))
        for code, rule in RULES.items()
        for variant, template in rule.message_templates.items()
    }


def test_phrase_in_a_finding_is_stored_as_a_code(catalogue):
    verdict = validate(OVER_LIMIT_PARTY, catalogue)
    data = json.loads(serialize_snapshot(OVER_LIMIT_PARTY, verdict, catalogue))
    assert data["verdict"]["findings"][0]["values"]["excess"] == {"code": "number-1", "params": {}}
