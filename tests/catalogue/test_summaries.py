"""The role, attack and key stats that lists show, and the search for profiles."""

import pytest

from builder.catalogue.summaries import search_profiles, summarize_profile


@pytest.mark.parametrize(
    ("profile_id", "role", "attack", "attack_range", "key_stats", "tags"),
    [
        ("flameshaper", "caster", "Ignite", 16, "INT 12 AG 12 HP 1", "ranged magic"),
        ("helrin-expatriate", "melee", "Sword", None, "OFF 13 ARM 6 HP 2", "melee magic"),
        ("citadel-guard", "guard", "Small Bludgeon", None, "DEF 16 ARM 6 HP 2", "melee"),
        ("musha-bowmaster", "ranged", "Bow", 48, "ACC 14 SPD 5 HP 2", "ranged"),
        ("eonian-runner", "ranged", "Javelin", None, "ACC 14 SPD 6 HP 2", "ranged"),
        ("hired-blade", "fast", "Short Sword", None, "OFF 15 AG 14 SPD 6", "melee"),
        ("slayer-dragoon", "rider", "Slayer's Lance", None, "OFF 17 SPD 6 HP 2", "melee"),
    ],
)
def test_summary_follows_the_card(
    catalogue, profile_id, role, attack, attack_range, key_stats, tags
):
    summary = summarize_profile(profile_id, catalogue)
    assert (summary.role, summary.attack.name, summary.attack_range) == (role, attack, attack_range)
    assert " ".join(f"{name} {value}" for name, value in summary.key_stats) == key_stats
    assert summary.tags == tuple(tags.split())


@pytest.mark.parametrize(
    ("text", "included_id", "excluded_id"),
    [
        ("Ignite", "flameweaver-errant", "citadel-guard"),
        ("ranged", "musha-bowmaster", "citadel-guard"),
        ("soga", "clan-champion", "flameshaper"),
        ("flamshaper", "flameshaper", "flameweaver-noble"),
        ("flame shaper", "flameshaper", "flameweaver-noble"),
        ("heirop", "expeditionary-hierophant", "flameshaper"),
        ("lupus", "slayer-dragoon", "hired-blade"),
    ],
)
def test_search_finds_what_the_card_prints(catalogue, text, included_id, excluded_id):
    found_ids = {profile.id for profile in search_profiles(text, catalogue)}
    assert included_id in found_ids
    assert excluded_id not in found_ids


def test_key_stats_of_a_mount_skip_those_that_it_lacks(catalogue):
    key_stats = summarize_profile("lupus-rex", catalogue).key_stats
    assert key_stats == (("SPD", 9), ("DEF", "+3"), ("T", "+2"))
