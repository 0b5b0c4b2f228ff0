import re
from html import unescape

import pytest

from builder.browse.features import detect_edition_features
from rules.rulebook import RULES, RULINGS
from tests.support.markup import flatten_html
from tests.support.packs import load_example_pack, load_test_pack, make_pack

pytestmark = pytest.mark.django_db


def test_no_code_or_ruling_is_missing(client):
    response = client.get("/rules")
    text = unescape(flatten_html(response))
    visible_codes = [rule["code"] for _, rules in response.context["topics"] for rule in rules]
    assert sorted(visible_codes) == sorted(RULES)
    for code, rule in RULES.items():
        assert f'id="{code}"' in text and f"Rulebook: {rule.heading}" in text
        assert f">{code}<" not in text
    for key, ruling in RULINGS.items():
        assert f'id="ruling-{key}">{ruling.text}' in text


def test_prices_choices_and_sizes_come_from_the_edition(client):
    text = client.get("/rules").text
    for expected_text in (
        "Devotion: Paimon",
        "Mana Catalyst",
        "Djinnborn",
        "125 RP",
        "at most 10 models",
    ):
        assert expected_text in text


def test_data_page_lists_sources_and_uncertain_data(client):
    text = client.get("/data").text
    for expected_text in ("Freecompany", "Oni-Quest-Advisor", "language model", "Summon Imp"):
        assert expected_text in text


@pytest.mark.parametrize("path", ["/rules", "/data"])
def test_pages_omit_features_that_another_game_lacks(client, path):
    load_example_pack("chronicles-of-blood")
    text = client.get(f"{path}?edition=chronicles-of-blood").text
    main = text[text.index("<main") : text.index("</main>")]
    missing_feature_pattern = (
        r"Leader|\blead\.|Neutral|Guildsworn|Rivalry|[Mm]ount|Freecompany|Codex|Rulebook:|\["
    )
    assert re.findall(missing_feature_pattern, main) == []
    assert ("Every model has the party’s faction on its banner." in main) == (path == "/rules")


def test_house_rules_page_omits_only_removed_features(client):
    load_test_pack(make_pack(plays=["rivalry"]))
    rules = client.get("/rules?edition=club").text
    assert "Guildsworn" not in rules and "A party has a Leader." in rules
    assert "Summon Imp" in client.get("/data?edition=club").text


def test_every_feature_that_rules_reference_exists(catalogue):
    rules = RULES.values()
    referenced_features = {
        name for rule in rules for name in re.findall(r"\[(\w+):", rule.explanation)
    }
    referenced_features |= {rule.required_feature for rule in rules if rule.required_feature}
    assert referenced_features.union(
        *(ruling.required_features for ruling in RULINGS.values())
    ) <= detect_edition_features(catalogue)
    assert {key for rule in rules for key in rule.rulings} <= RULINGS.keys()
