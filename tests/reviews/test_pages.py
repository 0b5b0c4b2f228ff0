"""The confirming screen in Check a list and for the opponent at the table."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.check.test_pages import post_answer, post_list
from tests.support.open_questions import PARTY_WITH_QUESTIONS
from tests.support.reviews import fill_review_form, make_photo_with_metadata, stub_ocr

pytestmark = pytest.mark.django_db
AMBIGUOUS_LIST = "Helian League\nCitadel Guard (Leader)\nFlameweaver"


def test_prompt_is_shown_under_its_line(client):
    lines = post_list(client, text=AMBIGUOUS_LIST).context["screen"].lines
    assert [len(line.prompts) for line in lines] == [0, 0, 1]


def test_corrected_text_is_parsed_and_the_original_is_retained(client):
    page = post_list(client, text=AMBIGUOUS_LIST)
    assert post_answer(client, page, corrected_text="{").status_code == 400
    page = post_answer(client, page, corrected_text=f"{AMBIGUOUS_LIST} Noble")
    assert (page.context["verdict"].legal, page.context["verdict"].points.total) == (True, 39)
    assert page.context["screen"].review.uncorrected_text == AMBIGUOUS_LIST


def test_picture_is_shown_but_not_sent_again_with_an_update(client, monkeypatch):
    stub_ocr(monkeypatch, PARTY_WITH_QUESTIONS)
    page = post_list(client, file=SimpleUploadedFile("a.jpg", make_photo_with_metadata()))
    update_url, fields = page.context["screen"].update_url, fill_review_form(page, correct="copy:1")
    update = client.post(update_url, fields, headers={"HX-Request": "true"})
    assert ["data:image/jpeg" in response.text for response in (page, update)] == [True, False]
    assert update.context["verdict"].points.total == 65  # 23 + 2 × 21


def test_several_lists_are_offered_one_by_one(client):
    page = post_list(client, text="Player,Unit,Leader\nA,Anari,x\nB,Flameshaper,x")
    texts = [text for _, text in page.context["player_lists"]]
    assert [post_list(client, text=text).context["party"].player for text in texts] == ["A", "B"]


def test_ambiguous_opponent_is_confirmed_before_it_is_added(client):
    page = client.post(
        "/table/opponent", {"file": SimpleUploadedFile("a", AMBIGUOUS_LIST.encode())}
    )
    assert set(page.json()) == {"review"}
    (prompt,) = page.context["screen"].prompts
    value = next(value for value, label in prompt.options if "Noble" in str(label))
    fields = page.context["screen"].hidden_fields | {prompt.field_name: value}
    game_models = client.post("/table/opponent", fields).json()["opponent"]["pieces"]
    assert [model["name"] for model in game_models] == ["Citadel Guard", "Flameweaver Noble"]


def test_struck_text_is_shown_struck_and_a_guess_is_not_called_legal(client):
    page = post_list(client, text="Helian League\nAnari (Leader)\n~~Flameshaper & co~~")
    assert "<s>Flameshaper &amp; co</s>" in page.text
    assert "Legal if this is right" in page.text and "Legal as shown" not in page.text
