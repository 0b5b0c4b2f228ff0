import pytest
from playwright.sync_api import expect

from tests.support.accounts import PASSWORD
from tests.support.job_pools import pause_job_pool
from tests.support.page_checks import assert_accessible
from tests.support.parties import SOGA, make_party


@pytest.mark.parametrize("width", [360, 1280])
def test_a_guest_signs_up_and_finds_the_party_on_another_device(open_page, save_party_in, width):
    page = open_page(width)
    save_party_in(page, make_party(SOGA, name="Night Hunt"))
    page.goto("/account/login")
    assert_accessible(page)
    page.get_by_role("link", name="Sign up").click()
    page.get_by_label("Username").fill("Player1")
    page.get_by_label("Password", exact=False).nth(0).fill(PASSWORD)
    page.get_by_label("Password again").fill(PASSWORD)
    assert_accessible(page)
    page.get_by_role("button", name="Sign up").click()
    expect(
        page.get_by_text("The data saved in this browser is now in your account")
    ).to_be_visible()
    for path in ("/account/delete", "/nothing", "/account"):
        page.goto(path)
        assert_accessible(page)
    page.get_by_role("button", name="Log out").click()
    page.wait_for_url("/")
    page.goto("/parties")
    expect(page.get_by_text("Night Hunt")).to_have_count(0)

    other_page = open_page(width, java_script_enabled=False)
    other_page.goto("/account/login")
    other_page.get_by_label("Username").fill("player1")
    other_page.get_by_label("Password").fill(PASSWORD)
    other_page.get_by_role("button", name="Log in").click()
    expect(other_page.get_by_text("Night Hunt").first).to_be_visible()


def test_the_admin_breaks_no_rule_of_the_security_policy(page, django_user_model):
    admin_user = django_user_model.objects.create_superuser("host", password=PASSWORD)
    page.goto("/admin/")
    page.get_by_label("Username").fill("host")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url("/admin/")
    for path in ("", f"{admin_user.pk}/change/", f"{admin_user.pk}/password/"):
        response = page.goto(f"/admin/accounts/user/{path}")
        assert response.ok and "default-src 'self'" in response.headers["content-security-policy"]


@pytest.mark.urls("tests.guards.test_rate_limits")
@pytest.mark.parametrize("method", ["get", "post"])
def test_queued_print_is_retried_automatically(page, method):
    page.goto("/account/login")
    with pause_job_pool():
        page.locator("main form").evaluate(
            "(form, method) => Object.assign(form, {method, action: '/one.pdf'}).submit()", method
        )
        expect(page.get_by_role("heading", name="Making your PDF")).to_be_visible()
    expect(page.locator("body")).to_have_text("printed")
