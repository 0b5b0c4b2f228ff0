import pytest
from django.urls import reverse
from playwright.sync_api import expect

from builder.accounts.services import create_first_staff_token
from builder.catalogue.cache import get_catalogue, reset_installed_editions
from rules import muster, validate
from tests.support.packs import load_example_pack, load_test_pack, make_pack
from tests.support.page_checks import assert_accessible
from tests.support.parties import HELIAN, make_leader, make_model, make_party


@pytest.mark.parametrize("width", [360, 1280])
def test_player_browses_editions_and_moves_party(open_page, save_party_in, width):
    load_test_pack(make_pack(profiles=[{"id": "flameshaper", "cost": 17}]))
    load_example_pack("skirmish-locations")
    page = open_page(width)
    saved_party = save_party_in(page, make_party(HELIAN, make_leader("flameshaper"), size=15))
    for path in (
        "/editions",
        "/editions/differences?to=club",
        "/field-cards?edition=skirmish-locations",
        f"/parties/{saved_party.key}/move",
    ):
        page.goto(path)
        assert_accessible(page)
    expect(page.get_by_text("Flameshaper 15 → 17; now 2 over")).to_be_visible()
    page.get_by_role("button", name="Move the party").click()
    expect(page.get_by_role("complementary", name="Edition")).to_contain_text("Rules of club")


def test_a_host_follows_the_manual_on_a_phone(open_page):
    page = open_page(390)

    def click_control(name, role="button"):
        page.get_by_role(role, name=name, exact=True).first.click()
        page.wait_for_load_state()

    page.goto(reverse("my_account:first_staff", args=[create_first_staff_token()]))
    page.locator("[name=username]").fill("host")
    for field in page.locator("[type=password]").all():
        field.fill("seven lanterns lit")
    click_control("Make the account")
    click_control("Change prices", "link")
    page.get_by_label("Find a model or upgrade").fill("flamesh")
    page.get_by_label("Flameshaper: Cost").fill("17")
    assert_accessible(page)
    click_control("Save and review")
    click_control("Publish and make current")
    expect(page.get_by_text("New parties use it from now on.")).to_be_visible()

    click_control("Copy to a draft", "link")
    page.get_by_label("Id").fill("club")
    page.get_by_label("Name").fill("Club")
    click_control("Make the draft")
    click_control("New profile", "link")
    page.locator("[name=name]").fill("Lantern Bearer")
    page.get_by_label("Helian League").check()
    page.locator("[name=cost]").fill("9")
    page.locator("[name=size]").select_option("M")
    for field in page.locator(".stat-fields input").all():
        field.fill("4")
    page.locator("[name=inventory]").fill("3")
    click_control("Add to Items")
    page.locator("[name='items.0.item']").select_option("parrying-dagger")
    expect(page.locator("#preview")).to_contain_text("Parrying Dagger")
    assert_accessible(page)
    click_control("Save")
    click_control("New upgrade", "link")
    page.locator("[name=name]").fill("Swift Boots")
    page.locator("[name=cost]").fill("2")
    page.locator("[name=effect]").fill("+1 SPD.")
    page.get_by_label("Neutral").check()
    page.get_by_label("What to add to Effects").select_option(label="Change stat")
    click_control("Add to Effects")
    page.locator("[name='effects.0.stat']").select_option("SPD")
    page.locator("[name='effects.0.by']").fill("1")
    expect(page.locator("#preview")).to_contain_text("Swift Boots")
    assert_accessible(page)
    click_control("Save")
    click_control("Review and publish", "link")
    assert_accessible(page)
    click_control("Publish and make current")
    click_control("Retire or delete", "link")
    assert_accessible(page)
    click_control("Retire")
    click_control("Delete", "link")
    click_control("Delete permanently")
    expect(page.get_by_text("Deleted Prices of")).to_be_visible()
    assert_accessible(page)

    reset_installed_editions()
    catalogue = get_catalogue()
    models = make_leader("flameshaper"), make_model("lantern-bearer", "swift-boots")
    club_party = make_party(HELIAN, *models, edition=catalogue.edition.id)
    assert validate(club_party, catalogue).points.total == 17 + 9 + 2
    assert muster(club_party, catalogue)[1].stats["SPD"] == 4 + 1
