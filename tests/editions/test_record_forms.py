from typing import get_args

import pytest
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils.http import urlencode
from lxml import html

from builder.catalogue.cache import get_catalogue
from builder.catalogue.models import Edition, Profile, Upgrade
from builder.catalogue.registry import RECORD_KINDS
from builder.editions.forms.drafts import (
    DraftState,
    compute_field_digests,
    fill_record_defaults,
    merge_record,
)
from builder.editions.forms.fields import build_group_spec, parse_posted_field
from builder.editions.views.records import KINDS_WITH_FORMS
from rules import Model, Party, Purchase, muster
from rules.effects import UpgradeEffect
from tests.editions.helpers import get_form_fields, submit_page_form

pytestmark = pytest.mark.django_db
FLAMESHAPER_URL = "/editions/errata/edit/profiles/flameshaper"
REVIEW_URL = "/editions/errata/review"
BOOTS = {"name": "Swift Boots", "factions": "neutral", "cost": "2", "effect": "+1 SPD."}


@pytest.mark.parametrize("kind", KINDS_WITH_FORMS)
def test_saving_any_official_record_unchanged_changes_nothing(kind):
    draft_state = DraftState(Edition.objects.get(pk="2026-08"))
    assert draft_state.records[kind]
    for record in draft_state.records[kind]:
        context = {"control": draft_state.build_form(kind, record)}
        controls = render_to_string("editions/controls/_children.html", context)
        post_data = QueryDict(urlencode(html.fromstring(f"<form>{controls}</form>").form_values()))
        posted = parse_posted_field(build_group_spec(RECORD_KINDS[kind].schema), post_data) | {
            "id": record["id"]
        }
        stored = fill_record_defaults(kind, record)
        assert compute_field_digests(fill_record_defaults(kind, posted)) == compute_field_digests(
            stored
        ), record["id"]
        assert merge_record(
            fill_record_defaults(kind, posted), stored, compute_field_digests(stored)
        ) == (stored, [])


def test_each_kinds_page_saves_unchanged_and_opens_blank(staff_client, draft):
    for kind in KINDS_WITH_FORMS:
        slug = RECORD_KINDS[kind].model.objects.filter(edition=draft).first().slug
        assert (
            "Saved"
            in submit_page_form(
                staff_client, staff_client.get(f"/editions/errata/edit/{kind}/{slug}")
            ).text
        )
        assert (
            "Nothing was saved"
            in submit_page_form(staff_client, staff_client.get(f"/editions/errata/new/{kind}")).text
        )
    assert "Nothing differs yet" in staff_client.get(REVIEW_URL).text


def test_a_new_upgrade_works(staff_client, draft):
    page = submit_page_form(
        staff_client,
        staff_client.get("/editions/errata/new/upgrades"),
        **BOOTS,
        add="effects",
        **{"effects.0": "stat"},
    )
    page = submit_page_form(
        staff_client, page, **{"effects.0.stat": "SPD", "effects.0.by": "+1"}, preview=""
    )
    assert page.context["preview"].card
    assert not Upgrade.objects.filter(slug="swift-boots").exists()
    submit_page_form(staff_client, page)
    review = staff_client.get(REVIEW_URL)
    assert "Change stat (Stat: SPD, By: 1)" in review.text
    assert review.context["warnings"] == []
    submit_page_form(staff_client, review)
    model = Model("blue-rasetsu", upgrades=(Purchase("swift-boots"),))  # SPD 6
    party = Party(edition="errata", size=85, models=(model,))
    assert muster(party, get_catalogue("errata"))[0].stats["SPD"] == 7
    assert get_catalogue().edition.id == "2026-08"


def test_every_effect_can_be_added(staff_client, draft):
    types = [effect.type for effect in get_args(UpgradeEffect)]
    effect_fields = {f"effects.{index}": type_ for index, type_ in enumerate(types)}
    page = submit_page_form(
        staff_client,
        staff_client.get("/editions/errata/new/upgrades"),
        **effect_fields,
        add="effects",
    )
    assert [get_form_fields(page)[name] for name in effect_fields] == [[type_] for type_ in types]


def test_the_review_warns_of_upgrades_that_may_not_do_what_they_say(staff_client, draft):
    submit_page_form(staff_client, staff_client.get("/editions/errata/new/upgrades"), **BOOTS)
    reworded = Upgrade.objects.filter(edition=draft).exclude(slug="swift-boots").first()
    submit_page_form(
        staff_client,
        staff_client.get(f"/editions/errata/edit/upgrades/{reworded.slug}"),
        effect="+9 HP.",
    )
    warnings = {
        warning.location: warning.text
        for warning in staff_client.get(REVIEW_URL).context["warnings"]
    }
    assert "has no effects" in warnings.pop("Swift Boots")
    assert list(warnings) == [reworded.name]


def test_a_new_model_has_its_stats_items_and_stratagems(staff_client, draft):
    fields = {"name": "Pikeman", "factions": "neutral", "cost": "9", "stats.SPD": "5"}
    fields |= {"items.0.item": "war-club", "items.1.item": "spear", "raise": "items.1"}
    fields |= {"stratagems.0.name": "Hold", "stratagems.0.type": "authority", "traits": "Fearless"}
    submit_page_form(
        staff_client,
        submit_page_form(staff_client, staff_client.get("/editions/errata/new/profiles"), **fields),
    )
    row = Profile.objects.get(edition=draft, slug="pikeman")
    assert [entry["item"] for entry in row.items] == ["spear", "war-club"]
    assert (row.stats["SPD"], row.stratagems[0]["name"], row.traits) == (5, "Hold", ["Fearless"])
    assert "Item: Spear" in staff_client.get(REVIEW_URL).text


@pytest.mark.parametrize(
    ("name", "input_text"),
    [
        ("traits", "Fearles"),
        ("cost", "lots"),
        ("stats.SPD", "1000"),
        ("name", "Citadel Guard"),
        ("limit", "-1"),
    ],
)
def test_error_is_shown_at_its_field_and_input_is_preserved(staff_client, draft, name, input_text):
    page = submit_page_form(staff_client, staff_client.get(FLAMESHAPER_URL), **{name: input_text})
    assert [control.name for control in page.context["form"].invalid_controls] == [name]
    assert get_form_fields(page)[name][0] == input_text


def test_a_stale_form_keeps_another_change_and_asks_before_replacing_it(staff_client, draft):
    stale, row = (
        staff_client.get(FLAMESHAPER_URL),
        Profile.objects.filter(edition=draft, slug="flameshaper"),
    )
    row.update(cost=16)
    submit_page_form(staff_client, stale, limit="9")
    conflict_page = submit_page_form(staff_client, stale, cost="17")
    assert "changed to “16”" in conflict_page.text
    assert row.values_list("cost", "limit").get() == (16, 9)
    submit_page_form(staff_client, conflict_page)
    assert row.values_list("cost", "limit").get() == (17, 9)


def test_only_what_was_reviewed_is_published_and_then_it_never_changes(staff_client, draft):
    form, review = staff_client.get(FLAMESHAPER_URL), staff_client.get(REVIEW_URL)
    submit_page_form(staff_client, form, cost="16")
    review = submit_page_form(staff_client, review)
    assert "nothing was published" in review.text
    submit_page_form(staff_client, review)
    assert "has been published" in submit_page_form(staff_client, form, limit="9").text
    assert not Profile.objects.filter(slug="flameshaper", limit=9).exists()


def test_only_staff_edit(client, draft):
    client.logout()
    for page in ("edit", "prices", "prices.csv", "new/upgrades", "edit/profiles/flameshaper"):
        assert "login" in client.get(f"/editions/errata/{page}").url


@pytest.mark.parametrize("kind", ["quests", "schemes"])
def test_the_review_shows_a_new_quest_or_scheme(staff_client, draft, kind):
    row = RECORD_KINDS[kind].model.objects.filter(edition=draft).first()
    row.pk, row.slug, row.name = None, "the-well", "The Well"
    row.save()
    assert "The Well" in staff_client.get(REVIEW_URL).text
