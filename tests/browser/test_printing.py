import pytest
from playwright.sync_api import expect

from builder.parties.models import SavedParty
from tests.support.job_pools import pause_job_pool
from tests.support.page_checks import assert_accessible
from tests.support.parties import THENION, make_leader, make_party
from tests.support.pdfs import list_page_sizes


@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1280, "light")])
def test_the_preview_follows_the_choices_and_they_are_remembered(
    open_page, save_party_in, width, scheme
):
    page = open_page(width, scheme)
    saved_party = save_party_in(
        page, make_party(THENION, make_leader("slayer-dragoon", mount="lupus-rex"), "hired-blade")
    )
    page.goto(f"/parties/{saved_party.key}/print")
    expect(page.get_by_role("heading", name="1 sheet")).to_be_visible()
    expect(page.get_by_role("link", name="Download the PDF")).to_be_in_viewport()
    page.get_by_label("Hired Blade").uncheck()
    expect(page.get_by_text("1 card, 70 × 120 mm")).to_be_visible()
    page.get_by_text("More options").click()
    page.get_by_label("One side a page").check()
    expect(page.get_by_role("heading", name="2 pages")).to_be_visible()
    page.get_by_label("Hired Blade").check()
    expect(page.get_by_role("heading", name="4 pages")).to_be_visible()
    expect(page.locator("#preview img")).to_have_count(4)
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the PDF").click()
    assert list_page_sizes(download.value.path().read_bytes()) == [(70, 120)] * 4

    page.goto("/print")
    expect(page.get_by_label("One side a page")).to_be_checked()
    page.get_by_label("Cards of").select_option("profile:hired-blade")
    expect(page.get_by_role("heading", name="2 pages")).to_be_visible()
    assert_accessible(page)


@pytest.mark.parametrize(("name", "stem"), [("Night Watch", "night-watch"), ("Żmija", "żmija")])
def test_a_download_waits_for_a_busy_printer(page, save_party_in, name, stem):
    saved_party = save_party_in(page, make_party(THENION, make_leader("slayer-dragoon"), name=name))
    page.goto(saved_party.get_absolute_url())
    page.get_by_label("Menu", exact=True).click()
    with page.expect_download() as download, pause_job_pool():
        page.get_by_role("link", name="Cards PDF").click()
        expect(page.locator(".download-note")).to_contain_text("0% done")
    assert download.value.suggested_filename == f"{stem}-cards.pdf"
    assert list_page_sizes(download.value.path().read_bytes()) == [(210, 297)]
    expect(page.locator(".download-note")).to_have_count(0)


def test_download_uses_current_options_before_preview_loads(page, save_party_in):
    saved_party = save_party_in(page, make_party(THENION, make_leader("slayer-dragoon")))
    page.goto(f"/parties/{saved_party.key}/print")
    page.route("**/print?*", lambda route: route.abort())
    page.get_by_text("More options").click()
    page.get_by_label("One side a page").check()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the PDF").click()
    assert list_page_sizes(download.value.path().read_bytes()) == [(70, 120)] * 2


def test_failed_download_shows_reason(page, save_party_in):
    saved_party = save_party_in(page, make_party(THENION, make_leader("slayer-dragoon")))
    page.goto(f"/parties/{saved_party.key}/print")
    link, note = page.get_by_role("link", name="Download the PDF"), page.locator(".download-note")
    page.context.set_offline(True)
    link.click()
    expect(note).to_contain_text("Check your connection")
    page.context.set_offline(False)
    SavedParty.objects.all().delete()
    link.click()
    expect(note).to_contain_text("deleted or belongs to someone else")
