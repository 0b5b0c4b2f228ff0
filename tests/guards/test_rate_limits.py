from functools import partial
from pathlib import Path

import pytest
from django.http import HttpResponse
from django.urls import include, path

from builder.guards.models import Tally
from builder.guards.ratelimit import (
    MAILS,
    MAX_VENUE_PLAYERS,
    PRINTS,
    RATE_LIMITS,
    apply_rate_limit,
    get_network_key,
)
from builder.jobs.steps import add_page_count
from builder.printing.cache import get_or_render_pdf
from builder.printing.pdf import run_print_job
from tests.support.job_pools import pause_job_pool

BROWSER_HEADERS = {"Accept": "text/html"}


def serve_pdf(request):
    def render_pdf():
        return run_print_job(partial(lay_out_pages, int(request.GET.get("pages", 0))), [int] * 3)

    return HttpResponse(
        get_or_render_pdf("kept", render_pdf) if "cached" in request.GET else render_pdf()
    )


def lay_out_pages(count):
    add_page_count(count)
    return b"printed"


urlpatterns = [
    path("", include("eldfall.urls")),
    path("one.pdf", apply_rate_limit(PRINTS, serve_pdf)),
    path("api/one.pdf", apply_rate_limit(PRINTS, serve_pdf)),
]
pytestmark = [pytest.mark.django_db, pytest.mark.urls(__name__)]


def consume_limit(remaining):
    Tally.objects.filter(hits=1).update(hits=PRINTS.max_count - remaining)


def test_address_over_limit_gets_429_until_next_period(client, rate_limit_clock):
    client.get("/one.pdf")
    consume_limit(remaining=1)
    assert client.get("/one.pdf").status_code == 200
    page, problem = client.get("/one.pdf"), client.post("/api/one.pdf")
    assert (page.status_code, page["Retry-After"]) == (429, "500")
    assert "Too many prints" in page.text and "9 minutes" in page.text
    assert (problem.status_code, problem["Content-Type"]) == (429, "application/problem+json")
    assert client.get("/one.pdf", REMOTE_ADDR="192.0.2.9").status_code == 200
    assert client.get("/").status_code == 200
    rate_limit_clock["seconds"] += 500
    assert client.get("/one.pdf").status_code == 200


def test_counter_resets_in_new_period(client, rate_limit_clock):
    Tally.objects.update(period=1, hits=10**6)
    assert client.get("/one.pdf").status_code == 200


def test_form_is_counted_on_post_but_not_on_get(client, rate_limit_clock):
    client.get("/account/signup")
    assert not Tally.objects.exclude(hits=0).exists()
    client.post("/account/signup")
    assert Tally.objects.exclude(hits=0).get().hits == 1


def test_admin_login_is_counted(client, rate_limit_clock):
    assert client.post("/admin/login/").status_code == 200
    assert Tally.objects.exclude(hits=0).get().hits == 1


def test_the_limits_fit_a_full_venue_and_are_the_documented_ones():
    page = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    for limit in set(RATE_LIMITS) - {MAILS}:
        assert limit.max_count >= 2 * MAX_VENUE_PLAYERS and f"| {limit.max_count:,}" in page


def test_an_ipv6_network_counts_as_one_address():
    assert (
        get_network_key("2001:db8::1")
        == get_network_key("2001:db8::2")
        != get_network_key("2001:db8:1::1")
    )
    assert get_network_key("::ffff:192.0.2.1") == "192.0.2.1"


def count_total_hits():
    return sum(Tally.objects.values_list("hits", flat=True))


def test_a_print_is_charged_by_its_pages(client, rate_limit_clock):
    client.get("/one.pdf?pages=40")
    assert count_total_hits() == 41


def test_cached_pdf_is_neither_counted_nor_queued(client, rate_limit_clock, empty_cache):
    client.get("/one.pdf?cached")
    consume_limit(remaining=0)
    with pause_job_pool():
        assert client.get("/one.pdf").status_code == 429
        assert client.get("/one.pdf?cached").text == "printed"
    assert count_total_hits() == PRINTS.max_count + 1


def test_a_waiting_player_sees_progress_and_is_charged_once(client, rate_limit_clock):
    def fetch_pdf():
        return client.get("/one.pdf?pages=5", headers=BROWSER_HEADERS)

    with pause_job_pool() as step:
        client.get("/one.pdf", headers=BROWSER_HEADERS)
        page = fetch_pdf()
        assert page.status_code == 503 and 2 <= int(page["Refresh"]) <= 5
        assert "number 2 in line" in page.text
        while "25% done" not in fetch_pdf().text:
            step()
        while (page := fetch_pdf()).status_code == 503:
            step()
    assert page.text == "printed" and count_total_hits() == 2 + 5


def test_queued_print_tells_api_form_and_htmx_clients_how_to_retry(client):
    with pause_job_pool():
        problem = client.post("/api/one.pdf")
        assert problem.json()["status"] == 503 and "Retry-After" in problem
        assert 'name="paper" value="a4"' in client.post("/one.pdf", {"paper": "a4"}).text
        preview = client.get("/one.pdf?ink=saving", headers={"HX-Request": "true"})
        assert preview["HX-Redirect"] == "/one.pdf?ink=saving"
