import re

import pytest

from builder.catalogue.reminders import (
    REDUNDANT_REMINDERS,
    build_ability_reminder,
    group_by_timing,
    list_reminders,
)
from rules.mustering.muster import muster_profile
from rules.records import AbilityRef
from tests.support.packs import load_example_pack, load_test_pack, make_pack


@pytest.mark.parametrize(
    ("ability", "of", "expected_text"),
    [
        ("knockback", ("3",), 'the target 3" away'),
        ("survival", ("Forest", "Swamp"), "Ignores Forest and Swamp Environments"),
        ("knockback", (), "the target the listed distance away"),
        ("ricochet", ("1",), "tied), once per Sequence"),
        ("ricochet", ("2",), "up to 2 times per"),
        ("burn", ("1",), "1 more Damage roll against"),
        ("burn", ("2",), "2 more Damage rolls against"),
        ("resistance", ("X",), "Chosen-type Hits"),
    ],
)
def test_a_reminder_has_its_value_filled_in(catalogue, ability, of, expected_text):
    ((_, reminder),) = build_ability_reminder(AbilityRef(catalogue.abilities[ability], of=of)).lines
    assert expected_text in reminder


def test_no_reminder_has_an_unsubstituted_x(catalogue):
    all_models = [muster_profile(profile, catalogue) for profile in catalogue.profiles]
    refs_without_values = [AbilityRef(ability) for ability in catalogue.abilities.values()]
    for term in list_reminders(all_models, refs_without_values):
        assert not re.search(r"\bX\b|\b1 times", f"{term.label} {term.lines}"), term.label


def test_one_reminder_covers_each_number_of_a_keyword(catalogue):
    # Ignite has Burn (1), and Flare has Burn (2).
    reminders = list_reminders([muster_profile("flameshaper", catalogue)])
    (burn,) = [reminder for reminder in reminders if reminder.label.startswith("Burn")]
    assert burn.label == "Burn (1 or 2)" and "1 or 2 more Damage rolls" in burn.lines[0][1]


def test_redundant_reminders_are_omitted(catalogue):
    labels = [term.label for term in list_reminders([muster_profile("flameshaper", catalogue)])]
    assert "Sorcerer" in labels and "Affinity (Fire)" not in labels
    reminder_texts = {
        level.reminder for ability in catalogue.abilities.values() for level in ability.levels
    }
    assert reminder_texts >= REDUNDANT_REMINDERS


def list_grouped_labels(profile_id, catalogue):
    groups = group_by_timing(list_reminders([muster_profile(profile_id, catalogue)]))
    return {group.heading: [entry.label for entry in group.entries] for group in groups}


def test_reminders_are_grouped_in_timing_order(catalogue):
    groups = list_grouped_labels("citadel-guard", catalogue)
    assert list(groups) == ["When it attacks", "When it reacts", "Always"]
    assert groups["When it reacts"] == ["Follow Up", "Protector", "Sentinel"]


def test_every_official_rule_has_a_timing(catalogue):
    assert all(ability.timing for ability in catalogue.abilities.values())
    assert all(upgrade.timing for upgrade in catalogue.upgrades.values())
    assert all(profile.special_timing for profile in catalogue.profiles.values() if profile.special)


def test_pack_without_timings_has_one_group(db):
    pack = load_example_pack("chronicles-of-blood")
    reminders = list_reminders([], map(AbilityRef, pack.abilities.values()))
    assert [group.heading for group in group_by_timing(reminders)] == ["Rules"]


def test_untimed_ability_follows_the_timed_groups(db):
    pack = load_test_pack(make_pack(abilities=[{"id": "sentinel", "timing": None}]))
    assert list_grouped_labels("citadel-guard", pack).popitem() == ("Other rules", ["Sentinel"])


def test_reminder_has_only_the_models_level(catalogue):
    for ability in catalogue.abilities.values():
        reminder = build_ability_reminder(AbilityRef(ability, ability.max_level or None))
        # A model chooses one level of a Combat Art for each attack, so it needs them all.
        assert len(reminder.lines) == (ability.max_level if ability.kind == "combat_art" else 1)
    menacing = catalogue.abilities["menacing"]
    reminders = list_reminders([], [AbilityRef(menacing, 2), AbilityRef(menacing, 3)])
    assert [(entry.label, entry.lines[0][1][:4]) for entry in reminders] == [
        ("Menacing II", "-4 M"),
        ("Menacing III", "-6 M"),
    ]


def test_level_without_replaces_lower_keeps_the_lower_text(db):
    levels = [{"level": 1, "reminder": "Hides."}, {"level": 2, "reminder": "Also sneaks."}]
    pack = load_test_pack(make_pack(abilities=[{"id": "stealth", "levels": levels}]))
    reminder = build_ability_reminder(AbilityRef(pack.abilities["stealth"], 2))
    assert reminder.lines == (("I", "Hides."), ("II", "Also sneaks."))
