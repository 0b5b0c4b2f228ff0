import io
import json
from dataclasses import replace

import pikepdf
import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from builder.lists.formats.code import build_code_path
from builder.lists.formats.document import write_json
from builder.lists.formats.pdf import extract_attached_document
from builder.parties.services import parties as party_services
from tests.support.markup import flatten_html
from tests.support.parties import SOGA, make_leader, make_party
from tests.support.pdfs import extract_pdf_text, list_page_sizes
from tests.support.saved_parties import save_party_for

TWO_MODEL_PARTY = make_party(SOGA, make_leader("clan-champion"), "bushi-attendant", name="Duo")


def post_to_api(client, route, body=None):
    return client.post(f"/api/v1/{route}", body or write_json(TWO_MODEL_PARTY), "application/json")


def test_choices_are_remembered_and_the_page_count_shows(client, catalogue):
    saved_party = save_party_for(client, TWO_MODEL_PARTY)
    assert "<h2>1 sheet</h2>" in flatten_html(client.get(f"/parties/{saved_party.key}/print"))
    page = client.get(f"/parties/{saved_party.key}/print?layout=single&card=poker&paper=a0&page=99")
    assert "<h2>4 pages</h2>" in flatten_html(page)
    assert (
        list_page_sizes(client.get(f"/parties/{saved_party.key}/cards.pdf").content)
        == [(63.5, 88.9)] * 4
    )


@pytest.mark.parametrize("route", ["print", "cards.pdf", "sheet.pdf", "play-sheet.pdf"])
def test_only_the_owner_prints_a_party(client, catalogue, route):
    path = f"/parties/{save_party_for(client, TWO_MODEL_PARTY).key}/{route}"
    assert (client.get(path).status_code, Client().get(path).status_code) == (200, 404)


def test_the_catalogue_prints_a_profile_or_blanks(client, catalogue):
    assert "Seigen" in extract_pdf_text(client.get("/print/cards.pdf?profile=seigen").content)
    assert "<h2>3 sheets</h2>" in flatten_html(client.get("/print?blanks=5"))
    assert client.get("/print?faction=nobody").status_code == 404


def test_the_api_takes_options(client, catalogue):
    assert list_page_sizes(post_to_api(client, "cards?layout=single").content) == [(70, 120)] * 4
    sheet = post_to_api(client, "sheet?paper=letter&event=Winter+Open").content
    assert list_page_sizes(sheet) == [(215.9, 279.4)]
    assert "Winter Open" in extract_pdf_text(sheet)
    assert "PLAY SHEET" in extract_pdf_text(post_to_api(client, "sheet?kind=play").content)


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [("cards?card=huge", None, "tarot, poker"), ("sheet?rounds=0", None, "rounds")]
    + [(route, '{"models": 3}', "models") for route in ("cards", "sheet")],
)
def test_api_error_names_the_invalid_input(client, catalogue, route, body, cause):
    response = post_to_api(client, route, body)
    assert (response.status_code, response["Content-Type"]) == (400, "application/problem+json")
    assert cause in response.json()["detail"]


def test_the_commands_write_pdfs(catalogue, tmp_path):
    source, output_path = tmp_path / "duo.json", tmp_path / "out.pdf"
    source.write_text(write_json(TWO_MODEL_PARTY))
    call_command("cards", str(source), "-o", str(output_path), "--layout", "duplex")
    assert list_page_sizes(output_path.read_bytes()) == [(210, 297)] * 2
    call_command("sheet", str(source), "-o", str(output_path))
    with pikepdf.open(io.BytesIO(output_path.read_bytes())) as pdf:
        assert json.loads(pdf.attachments["party.json"].get_file().read_bytes())["name"] == "Duo"
    call_command("cards", "--faction", "goblin-wartribes", "-o", str(output_path))
    assert "Goblin Shaman" in extract_pdf_text(output_path.read_bytes())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("sheet missing.json -o out.pdf", "missing.json: The file cannot be read"),
        ("cards --faction soga -o out.pdf", "empire-of-soga"),
        ("cards --blanks 1 --edition none -o out.pdf", "not installed"),
        ("cards --blanks 1 -o nowhere/out.pdf", "cannot be written"),
    ],
)
def test_the_commands_exit_2(catalogue, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CommandError, match=cause) as raised:
        call_command(*arguments.split())
    assert (raised.value.returncode, list(tmp_path.iterdir())) == (2, [])


@pytest.mark.parametrize("route", ["cards?crad=poker", "sheet?crad=poker"])
def test_unknown_option_is_rejected(client, catalogue, route):
    response = post_to_api(client, route)
    assert response.status_code == 400
    assert response.json()["detail"].startswith("crad: There is no such option.")


def test_the_api_and_the_command_take_bleed(client, catalogue, tmp_path):
    assert (
        list_page_sizes(post_to_api(client, "cards?layout=single&bleed=yes").content)
        == [(76, 126)] * 4
    )
    output_path = tmp_path / "blank.pdf"
    call_command("cards", "--blanks=1", "--layout=duplex-short", "--bleed=yes", f"-o{output_path}")
    assert "short edge" in extract_pdf_text(output_path.read_bytes())


@pytest.mark.parametrize("shared", [False, True])
def test_a_link_has_the_print_choices_of_a_saved_party(client, catalogue, shared):
    saved_party = save_party_for(client, replace(TWO_MODEL_PARTY, notes="A private plan"))
    party_services.create_share_link(saved_party)
    saved_party.refresh_from_db()
    link = f"/s/{saved_party.share_token}" if shared else build_code_path(TWO_MODEL_PARTY)
    visitor = Client()
    assert f'href="{link}/print"' in flatten_html(visitor.get(link))
    page = flatten_html(visitor.get(f"{link}/print?layout=single&card=poker"))
    assert "<h2>4 pages</h2>" in page and f'href="{link}/cards.pdf?' in page
    assert saved_party.key not in page
    assert list_page_sizes(visitor.get(f"{link}/cards.pdf").content) == [(63.5, 88.9)] * 4
    assert f'href="{link}/play-sheet.pdf?' in flatten_html(visitor.get(f"{link}/print?what=play"))
    assert "PLAY SHEET" in extract_pdf_text(visitor.get(f"{link}/play-sheet.pdf").content)
    assert b"private" not in extract_attached_document(visitor.get(f"{link}/sheet.pdf").content)


def test_chosen_paper_holds_on_every_print_page(client, catalogue):
    client.get("/quests/magic-stones.pdf?paper=letter")
    for path in ("/reference", "/field-cards", "/quests/magic-stones"):
        assert '<option value="letter" selected>' in client.get(path).text
    assert set(list_page_sizes(client.get("/field-cards.pdf").content)) == {(215.9, 279.4)}
