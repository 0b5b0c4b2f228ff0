import os
import time
from unittest.mock import patch

import pytest

from builder.hosting.tasks import purge_expired_data
from builder.printing import cache, sheets
from builder.printing.cards import rendering
from builder.printing.cards.rendering import render_party_cards_pdf
from builder.printing.pdf import render_html_pdf
from builder.printing.sheets import render_sheet_pdf
from tests.support.accounts import PASSWORD, log_in
from tests.support.parties import SOGA, make_leader, make_model, make_party
from tests.support.pdfs import extract_pdf_text
from tests.support.photos import encode_test_image, make_striped_image
from tests.support.tournament import make_event, reverse_event_url

pytestmark = pytest.mark.usefixtures("empty_cache")


def list_rendered_cards(catalogue, *models):
    with patch.object(rendering, "write_card_pdf", wraps=rendering.write_card_pdf) as render:
        render_party_cards_pdf(make_party(SOGA, *models), catalogue)
    return [call.args[0].title for call in render.call_args_list]


def test_only_the_cards_that_change_are_rendered(catalogue):
    assert list_rendered_cards(catalogue, "onitaoshi", "bushi-attendant") == [
        "Onitaoshi",
        "Bushi Attendant",
    ]
    nicknamed_model = make_model("bushi-attendant", nickname="Jin")
    assert list_rendered_cards(catalogue, "onitaoshi", nicknamed_model) == ["Jin"]


def test_a_printed_photo_leaves_no_copy_on_disk(catalogue):
    party = make_party(SOGA, "bushi-attendant", "bushi-attendant", "onitaoshi")
    pdf = render_party_cards_pdf(
        party,
        catalogue,
        photos={"bushi-attendant": encode_test_image(make_striped_image("red"))},
    )
    files = list(cache.get_cache_directory().glob("*/*"))
    assert b"/DCTDecode" in pdf and files
    assert not any(b"/DCTDecode" in file.read_bytes() for file in files)


def test_sheet_is_cached_by_its_content(catalogue):
    test_party = make_party(SOGA, make_leader("clan-champion"))
    with patch.object(sheets, "write_sheet_pdf", wraps=sheets.write_sheet_pdf) as render:
        render_counts = []
        for event in ("", "", "Winter Open"):
            render_sheet_pdf(test_party, catalogue, event=event)
            render_counts.append(render.call_count)
    assert render_counts == [1, 1, 2]


def test_cache_size_stays_within_max_bytes(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 40_000)
    for number in range(200):
        cache.get_or_render_pdf(number, lambda: b"x" * 1000)
    assert (
        0 < sum(file.stat().st_size for file in cache.get_cache_directory().glob("*/*")) <= 40_000
    )


def test_corrupt_cache_entry_is_rendered_again():
    cache.get_or_render_pdf("key", lambda: b"the first")
    (file,) = cache.get_cache_directory().glob("*/*")
    file.write_bytes(file.read_bytes()[:-2])
    assert cache.get_or_render_pdf("key", lambda: b"the second") == b"the second"


def test_pdf_is_returned_when_cache_is_unwritable():
    cache.get_cache_directory().parent.write_text("not a directory")
    assert cache.get_or_render_pdf("key", lambda: b"made") == b"made"


def list_cached_text():
    files = cache.get_cache_directory().glob("*/*")
    return " ".join(extract_pdf_text(file.read_bytes()[4:]) for file in files)


@pytest.mark.parametrize("deleted", ["account", "event"])
def test_a_deletion_leaves_no_name_in_the_cache(catalogue, client, player, deleted):
    cache.get_or_render_pdf("public", lambda: render_html_pdf("<p>Rules"), is_public=True)
    named_party = make_party(
        SOGA, make_leader("clan-champion", nickname="Hushed"), player="Zenobia"
    )
    render_party_cards_pdf(named_party, catalogue), render_sheet_pdf(named_party, catalogue)
    assert "Hushed" in list_cached_text() and "Zenobia" in list_cached_text()

    log_in(client)
    if deleted == "account":
        client.post("/account/delete", {"password": PASSWORD})
    else:
        event = make_event(organiser=player)
        client.post(reverse_event_url("delete", event.key), {"confirm": event.name})
    assert "Hushed" not in list_cached_text() and "Zenobia" not in list_cached_text()
    assert cache.get_cache_path("public").with_suffix(cache.PUBLIC_SUFFIX).exists()


def test_housekeeping_evicts_a_personal_pdf_after_an_idle_hour(db):
    for content in ("idle", "recent"):
        cache.get_or_render_pdf(content, lambda: b"pdf")
    os.utime(cache.get_cache_path("idle"), (0, time.time() - 3700))
    purge_expired_data()
    assert list(cache.get_cache_directory().glob("*/*")) == [cache.get_cache_path("recent")]
