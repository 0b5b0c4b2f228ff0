"""The check page, the code link page, the export page and `POST /api/v1/read`."""

import io
from dataclasses import replace

import pytest
from django.test import Client

from builder.accounts.models import Owner
from builder.lists.formats.code import build_code_path
from builder.lists.formats.document import write_json
from builder.lists.formats.writers import WRITERS
from builder.parties.models import SavedParty
from tests.support.list_files import make_workbook
from tests.support.parties import SAND, SOGA, make_leader, make_model, make_party
from tests.support.reviews import fill_review_form, list_prompted_fields
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db
GUARD = make_party(SOGA, make_leader("great-guard", "pouch"), name="<b>Gate</b>")


def post_list(client, **fields):
    return client.post("/check", fields, follow=True)


def post_answer(client, page, **answers):
    return client.post("/check/answer", {"review": page.context["key"], **answers}, follow=True)


def test_missing_fields_are_prompted_and_party_is_stored_only_on_save(client):
    input_party = make_party(
        SOGA, make_model("hired-blade", "Hat"), "Musha", "More to come", "onitaoshi"
    )
    page = post_list(client, text=write_json(replace(input_party, faction="")))
    assert list_prompted_fields(page) == ["upgrade-0-0", "model-1", "model-2", "faction", "leader"]
    answers = {"model-1": "musha-bowmaster", "model-2": "!out", "upgrade-0-0-other": "pouch"}
    page = post_answer(client, page, leader="3", faction="no-such", **answers)
    assert (list_prompted_fields(page), Owner.objects.count()) == (["faction"], 0)
    final_page = post_answer(client, page, faction=SOGA, save="")
    saved_party = SavedParty.objects.get()
    assert final_page.redirect_chain == [(saved_party.get_absolute_url(), 302)]
    assert saved_party.party == make_party(
        SOGA, make_model("hired-blade", "pouch"), "musha-bowmaster", make_leader("onitaoshi")
    )


def test_a_missing_choice_is_asked_for(client):
    page = post_list(client, text="Sand\nDjinnborn Marzban (L) + Elemental Lineage")
    page = post_answer(client, page, **fill_review_form(page, "Water", "Air"))
    marzban = make_leader("djinnborn-marzban", ("elemental-lineage", "air"), choices=("water",))
    assert (page.context["party"], list_prompted_fields(page)) == (make_party(SAND, marzban), [])


def test_preselected_leader_is_an_unconfirmed_guess(client):
    screen = post_list(client, text="Soga\nGreat Guard\nOnitaoshi").context["screen"]
    assert (screen.party.models[0].leader, screen.has_guesses) == (True, True)


def test_uploaded_workbook_is_parsed_and_its_rows_are_shown(client):
    file = io.BytesIO(make_workbook(List=[["Unit", "Qty"], ["Great Guard", 2]]))
    page = post_list(client, file=file)
    assert (page.context["verdict"].points.total, "Great Guard | 2" in page.text) == (46, True)


def test_parse_error_preserves_submitted_text(client):
    page = post_list(client, text='{"models": <b>')
    assert page.status_code == 400
    assert (
        "not valid JSON" in page.text and "{&quot;models&quot;: &lt;b&gt;</textarea>" in page.text
    )
    assert "out of date" in client.post("/check/answer", {"review": "x"}).text


@pytest.mark.parametrize("suffix", ["", "?utm_source=chat", "&fbclid=1", ")."])
def test_a_code_opens_and_stores_nothing(client, suffix):
    page = client.get(build_code_path(GUARD) + suffix)
    assert (page.status_code, page.context["party"], Owner.objects.count()) == (200, GUARD, 0)
    assert "<b>Gate" not in page.text


@pytest.mark.parametrize("end_index", [-1, -9, 5, 3])
def test_truncated_code_shows_broken_link_page(client, end_index):
    page = client.get(build_code_path(GUARD)[:end_index])
    assert (page.status_code, "is broken" in page.text) == (404, True)


def test_a_code_is_copied_to_my_parties(client):
    client.post(f"{build_code_path(GUARD)}/copy")
    assert SavedParty.objects.get().party == GUARD


@pytest.mark.parametrize("format", WRITERS)
def test_only_the_owner_exports(client, parse_input, format):
    path = f"/parties/{save_party_for(client, GUARD).key}/export"
    assert build_code_path(GUARD).removeprefix("/l/") in client.get(path).text
    assert parse_input(client.get(f"{path}/{format}").content).party == GUARD
    assert [Client().get(url).status_code for url in (path, f"{path}/{format}")] == [404, 404]


def test_read_route_output_is_accepted_by_validate_route(client):
    body = client.post(
        "/api/v1/read", "Onitaoshi (L)\nMusha", "application/x-www-form-urlencoded"
    ).json()
    assert (body["notes"][0]["line"], len(body["notes"][0]["candidates"])) == (2, 2)
    verdict = client.post("/api/v1/validate", body["party"], "application/json").json()
    assert [finding["code"] for finding in verdict["findings"]] == [
        "unconfirmed-reading",
        "unknown-faction",
    ]


@pytest.mark.parametrize(
    ("query", "size", "status"), [("", 0, 400), ("?edition=x", 1, 400), ("", 400_000, 413)]
)
def test_read_route_errors_are_problem_json(client, query, size, status):
    response = client.post(f"/api/v1/read{query}", "Tomoe " * size, "text/plain")
    assert (response.status_code, response["Content-Type"]) == (status, "application/problem+json")


@pytest.mark.slow
def test_a_code_prints_and_its_sheet_reads_back(client, parse_input):
    assert client.get(f"{build_code_path(GUARD)}/cards.pdf").content.startswith(b"%PDF-")
    assert parse_input(client.get(f"{build_code_path(GUARD)}/sheet.pdf").content).party == GUARD
