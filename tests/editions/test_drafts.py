import json

import pytest

from builder.catalogue.cache import EditionNotInstalledError, get_catalogue
from builder.catalogue.models import Edition, Item, Profile
from builder.catalogue.registry import RECORD_KINDS

pytestmark = pytest.mark.django_db


def get_admin_url(row, action="change"):
    return f"/admin/catalogue/{row._meta.model_name}/{row.pk}/{action}/"


def submit_admin_form(client, url, **changes):
    """Post the admin form at `url` with its displayed values plus `changes`."""
    form = client.get(url).context["adminform"].form
    data = {field.name: field.value() for field in form} | changes
    return client.post(url, {k: v for k, v in data.items() if v is not None and v is not False})


def test_draft_is_copied_edited_published_and_then_read_only(staff_client, draft):
    row = Profile.objects.get(edition=draft, slug="flameshaper")
    response = submit_admin_form(staff_client, get_admin_url(row), cost=16)
    assert "Back to the edition" in staff_client.get(response.url).text
    with pytest.raises(EditionNotInstalledError):
        get_catalogue("errata")
    assert "<del>15</del> → <ins>16</ins>" in staff_client.get("/editions/errata/review").text
    staff_client.post("/editions/errata/review")
    assert [
        get_catalogue(edition_id).profiles["flameshaper"].cost for edition_id in ("errata", None)
    ] == [16, 15]
    assert staff_client.post(get_admin_url(row), {"cost": 1}).status_code == 403
    assert staff_client.post(get_admin_url(row, "delete"), {"post": "yes"}).status_code == 403
    assert staff_client.post(get_admin_url(draft, "delete"), {"post": "yes"}).status_code == 403


def test_saving_forms_unchanged_changes_nothing(staff_client, draft):
    tables = [kind.model for kind in RECORD_KINDS.values()]
    for row in (draft, *(table.objects.filter(edition=draft).first() for table in tables)):
        assert submit_admin_form(staff_client, get_admin_url(row)).status_code == 302, row
        listing = f"/admin/catalogue/{row._meta.model_name}/"
        assert staff_client.get(listing).status_code == 200
    assert "Nothing differs yet" in staff_client.get("/editions/errata/review").text


@pytest.mark.parametrize(
    ("changes", "expected_text"),
    [
        ({"traits": "Fearles"}, "Did you mean “Fearless”"),
        ({"stats": '{"SPD": '}, "Not valid JSON at line 1"),
        ({"special": '["\\u0000"]'}, "U+0000"),
        ({"name": "Citadel Guard"}, "taken"),
    ],
)
def test_invalid_edit_is_rejected_with_a_message(staff_client, draft, changes, expected_text):
    row = Profile.objects.get(edition=draft, slug="flameshaper")
    assert expected_text in submit_admin_form(staff_client, get_admin_url(row), **changes).text


def test_a_record_is_added_to_drafts_only(staff_client, draft):
    url, fields = "/admin/catalogue/item/add/", {"name": "Rope", "category": "accessory"}
    assert (
        "already taken"
        in submit_admin_form(staff_client, url, edition="errata", slug="spear", **fields).text
    )
    for edition in ("2026-08", "errata"):
        submit_admin_form(staff_client, url, edition=edition, slug="rope", **fields)
    assert [item.edition_id for item in Item.objects.filter(slug="rope")] == ["errata"]


def test_a_draft_with_a_broken_reference_is_not_published(staff_client, draft):
    staff_client.post(
        get_admin_url(Profile.objects.get(edition=draft, slug="lupus-rex"), "delete"),
        {"post": "yes"},
    )
    assert "Slayer Dragoon, Mount" in staff_client.post("/editions/errata/review").text
    assert Edition.objects.get(pk="errata").published is None
    staff_client.post(get_admin_url(draft, "delete"), {"post": "yes"})
    assert not Edition.objects.filter(pk="errata").exists()


@pytest.mark.parametrize("edition_id", ["2027-01", "errata", "Not An Id"])
def test_draft_needs_a_valid_unused_id(staff_client, draft, edition_id):
    response = staff_client.post("/editions/2026-08/copy", {"edition": edition_id, "name": "Other"})
    assert list(response.context["form"].errors) == ["edition"]


def test_only_staff_see_or_make_drafts(staff_client, draft, django_user_model):
    staff_client.force_login(django_user_model.objects.create_user("player"))
    assert "Errata" not in staff_client.get("/editions").text
    assert staff_client.get("/editions/errata/pack.json").status_code == 404
    for url in ("/editions/2026-08/copy", "/editions/errata/review", "/editions/upload"):
        assert "login" in staff_client.post(url).url


def test_settings_can_be_saved_after_a_starter_lost_a_model(staff_client, draft):
    row = Profile.objects.get(edition=draft, slug=draft.starters[0]["models"][0])
    assert (
        staff_client.post(get_admin_url(row, "delete"), {"post": "yes"}).url
        == "/editions/errata/edit"
    )
    assert submit_admin_form(staff_client, get_admin_url(draft), name="Renamed").status_code == 302


def test_saving_settings_keeps_a_starter_whose_model_may_be_restored(staff_client, draft):
    Profile.objects.get(edition=draft, slug=draft.starters[0]["models"][0]).delete()
    assert submit_admin_form(staff_client, get_admin_url(draft), name="Renamed").status_code == 302
    assert Edition.objects.get(pk=draft.pk).starters == draft.starters


def test_new_starter_with_an_unknown_model_is_rejected(staff_client, draft):
    starters = json.dumps([draft.starters[0] | {"models": ["elf"]}])
    response = submit_admin_form(staff_client, get_admin_url(draft), starters=starters)
    assert list(response.context["adminform"].form.errors) == ["starters"]
