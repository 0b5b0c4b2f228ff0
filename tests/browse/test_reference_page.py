"""The gameplay reference, as a page and as a PDF."""

import pytest

from builder.browse.selectors import list_gameplay_topics
from tests.support.packs import load_example_pack, load_test_pack, make_pack
from tests.support.pdfs import extract_pdf_text, list_page_sizes, remove_whitespace

pytestmark = pytest.mark.django_db


def test_reference_lists_every_entry_in_order(client):
    topics = {
        topic.id: [entry.name for entry in topic.entries]
        for topic in client.get("/reference").context["topics"]
    }
    assert topics["phase"][1:5] == [
        f"{x} Phase" for x in ("Strategic", "Upkeep", "Tactical", "End")
    ]
    assert topics["stat"][:2] == ["Stamina", "Speed"]
    counts = [len(topics[topic]) for topic in ("action", "stat", "environment", "term")]
    assert counts == [11, 11, 1 + 16, 31]


@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_reference_pdf_fits_on_two_pages(client, catalogue, paper):
    pdf = client.get(f"/reference.pdf?paper={paper}").content
    front, back = list_page_sizes(pdf)
    assert front == back
    assert front[1] / front[0] == pytest.approx(297 / 210 if paper == "a4" else 11 / 8.5, abs=0.01)
    text = remove_whitespace(extract_pdf_text(pdf))
    for topic in list_gameplay_topics(catalogue):
        for entry in topic.entries:
            assert all(remove_whitespace(part) in text for part in (entry.text, *entry.details)), (
                entry.id
            )


def test_a_pack_adds_its_own_topic(client):
    rain = {"id": "rain", "name": "Rain", "topic": "club-weather", "text": "<b>Wet</b>"}
    load_test_pack(make_pack(reference=[rain]))
    text = client.get("/reference?edition=club").text
    assert all(
        expected_text in text for expected_text in ("Club weather", "&lt;b&gt;Wet", "Upkeep Phase")
    )


def test_other_game_has_no_reference(client):
    load_example_pack("chronicles-of-blood")
    assert "has no reference" in client.get("/reference?edition=chronicles-of-blood").text
    assert client.get("/reference.pdf?edition=chronicles-of-blood").status_code == 404
