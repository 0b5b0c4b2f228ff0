import pytest

from builder.lists.formats.document import write_json
from builder.printing import pango, pdf
from rules.checksum import compute_checksum
from tests.support.markup import flatten_html
from tests.support.parties import SOGA, make_leader, make_party
from tests.support.pdfs import extract_pdf_text
from tests.support.saved_parties import save_party_for

TWO_MODEL_PARTY = make_party(SOGA, make_leader("clan-champion"), "bushi-attendant", name="Duo")


@pytest.fixture(autouse=True)
def _no_pango(monkeypatch, empty_cache):
    def raise_missing_library(name):
        raise OSError("cannot load library 'libpango-1.0-0'")

    monkeypatch.setattr(pdf, "import_module", raise_missing_library)


@pytest.mark.parametrize(
    ("system", "release", "command"),
    [
        ("win32", {}, "pacman -S mingw-w64-ucrt-x86_64-pango"),
        ("darwin", {}, "brew install pango"),
        ("linux", {"ID": "linuxmint", "ID_LIKE": "ubuntu debian"}, "apt install libpango-1.0-0"),
        ("linux", {"ID": "fedora"}, "dnf install pango"),
        ("linux", {"ID": "nixos"}, "your system's packages"),
    ],
)
def test_install_instructions_match_the_platform(monkeypatch, system, release, command):
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", system)
        patch.setattr("platform.freedesktop_os_release", lambda: release)
        instructions = pango.get_install_instructions()
    assert command in instructions and ("apt" in instructions) == ("apt" in command)


def test_pdf_request_returns_503_with_install_instructions(client, catalogue):
    problem = client.post("/api/v1/sheet", write_json(TWO_MODEL_PARTY), "application/json")
    assert (
        problem.status_code == 503 and pango.get_install_instructions() in problem.json()["detail"]
    )
    page = client.get(f"/parties/{save_party_for(client, TWO_MODEL_PARTY).key}/sheet.pdf")
    assert page.status_code == 503 and "lets your browser print" in page.text


def test_cards_need_no_pango(client, catalogue):
    path = save_party_for(client, TWO_MODEL_PARTY).get_absolute_url()
    assert client.get(f"{path}/print").status_code == 200
    assert "Clan Champion" in extract_pdf_text(client.get(f"{path}/cards.pdf").content)


def test_the_browser_prints_the_list(client, catalogue):
    saved_party = save_party_for(client, TWO_MODEL_PARTY)
    sheet = client.get(f"/parties/{saved_party.key}/print?what=sheet")
    assert "Verdict: Legal" in flatten_html(sheet)
    assert compute_checksum(saved_party.party) in sheet.text
    assert sheet.status_code == 200 and "data-print" in sheet.text and "style=" not in sheet.text
