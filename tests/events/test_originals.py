"""What a submitted list was parsed from, and when it counts as having arrived."""

from base64 import b64decode
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from builder.events.models import Entry, Original, Version
from builder.events.permissions import Viewer
from builder.events.services import originals, submissions
from builder.events.visibility import get_visible_submission
from builder.guards.ratelimit import PHOTO_STORAGE
from builder.lists.formats.code import write_code
from builder.reviews.models import StoredReview
from tests.lists.test_office_documents import make_email
from tests.lists.test_pictures import make_qr_picture
from tests.support.list_files import make_zip
from tests.support.open_questions import PARTY_WITH_QUESTIONS
from tests.support.reviews import fill_review_form, make_photo_with_metadata, stub_ocr
from tests.support.storage_limits import exhaust_limit
from tests.support.tournament import STARTER, reverse_event_url, update_event_fields

TYPED_LIST = "Helian League\nCitadel Guard (Leader)\nFlameshaper"


@pytest.fixture
def photo(monkeypatch):
    stub_ocr(monkeypatch, PARTY_WITH_QUESTIONS)
    return SimpleUploadedFile("a.jpg", make_photo_with_metadata())


def preview_list(client, event, **fields):
    return client.post(reverse_event_url("join_read", event.invitation), fields)


def confirm_list(client, event, page, *labels, **fields):
    path = reverse_event_url("join_submit", event.invitation)
    return client.post(path, fill_review_form(page, *labels, player="Player 1", **fields))


def load_review(viewer):
    return get_visible_submission(viewer, Entry.objects.get()).review


def test_judge_sees_the_photo_without_metadata_and_what_was_confirmed(event, client, judge, photo):
    confirm_list(client, event, preview_list(client, event, file=photo), "Add Lucky Charm")
    entry = Entry.objects.get()
    assert entry.get_current_version().snapshot.status == "legal"
    (image,) = load_review(Viewer.STAFF).images
    assert b"Secret photographer" not in b64decode(image)
    page = judge.get(reverse_event_url("confirm", event.key, entry.key), {"number": 1})
    assert image in page.text and "→ Add Lucky Charm" in page.text


def test_original_is_never_public_and_is_deleted_with_its_event(event, client):
    confirm_list(client, event, preview_list(client, event, text=TYPED_LIST))
    update_event_fields(event, revealed=timezone.now())
    viewers = {viewer for viewer in Viewer if load_review(viewer).has_original}
    assert viewers == {Viewer.STAFF, Viewer.BLIND_ORGANISER, Viewer.LINK_HOLDER}
    Version.objects.update(staff_entered=True)
    Entry.objects.update(link_verified=timezone.now())
    assert not load_review(Viewer.LINK_HOLDER).has_original
    event.delete()
    assert (Original.objects.count(), StoredReview.objects.count()) == (0, 0)


def test_original_survives_an_amendment(event, client, judge):
    confirm_list(client, event, preview_list(client, event, text=TYPED_LIST))
    path = reverse_event_url("confirm", event.key, Entry.objects.get().key)
    judge.post(path, {"number": 1, "corrections": "copy:1"})
    review = load_review(Viewer.STAFF)
    assert (len(review.party.models), review.text) == (3, TYPED_LIST)


@pytest.mark.usefixtures("rate_limit_clock")
@pytest.mark.parametrize("limit", ["entry", "network"])
def test_list_is_stored_without_its_photo_past_a_limit(event, client, photo, monkeypatch, limit):
    page = preview_list(client, event, file=photo)
    if limit == "entry":
        monkeypatch.setattr(originals, "MAX_ORIGINAL_BYTES_PER_ENTRY", 800)
    else:
        exhaust_limit(PHOTO_STORAGE)
    confirm_list(client, event, page)
    review = load_review(Viewer.STAFF)
    assert (review.images, len(review.answers)) == ((), 2)


@pytest.mark.parametrize(
    ("obstacle", "status"), [("", 302), ("reveal", 409), ("timeout", 409), ("added model", 409)]
)
def test_list_that_arrived_in_time_is_confirmed_after_the_deadline(
    event, client, monkeypatch, obstacle, status
):
    page = preview_list(client, event, text=TYPED_LIST)
    deadline = page.context["screen"].review.arrival_time
    update_event_fields(
        event, deadline=deadline, revealed=timezone.now() if obstacle == "reveal" else None
    )
    if obstacle == "timeout":
        monkeypatch.setattr(submissions, "CONFIRMATION_GRACE_PERIOD", timedelta(0))
    corrections = "copy:1" if obstacle == "added model" else ""
    assert confirm_list(client, event, page, corrections=corrections).status_code == status
    assert not Version.objects.filter(after_deadline=True).exists()


def test_repeated_confirmation_creates_one_entry(event, client):
    page = preview_list(client, event, text=TYPED_LIST)
    assert confirm_list(client, event, page).url == confirm_list(client, event, page).url
    assert (Version.objects.count(), Original.objects.count()) == (1, 1)


def test_doubtful_walk_in_list_opens_the_confirming_screen(event, judge):
    fields = {"player": "Player 1", "text": "Helian League\nCitadel Guard (Leader)\nFlameweaver"}
    page = judge.post(reverse_event_url("walk_in_read", event.key), fields, follow=True)
    assert [len(line.prompts) for line in page.context["screen"].lines] == [0, 0, 1]


def test_original_is_the_embedded_picture_only_if_that_held_the_list(event, client, monkeypatch):
    monkeypatch.setattr("builder.lists.media_parsing.recognize_text", lambda _: [])
    logo, qr_picture = make_photo_with_metadata(), make_qr_picture(write_code(STARTER))
    files = {
        "body.eml": make_email(TYPED_LIST, logo),
        "attached.eml": make_email("", logo, qr_picture),
        "pasted.docx": make_zip(**{"word/document.xml": "<x/>", "word/media/1.png": qr_picture}),
    }
    pages = [preview_list(client, event, file=SimpleUploadedFile(*file)) for file in files.items()]
    assert [len(page.context["screen"].review.images) for page in pages] == [0, 1, 1]


def test_previews_of_a_corrected_list_are_deleted_once_it_is_handed_in(event, client):
    fields = fill_review_form(preview_list(client, event, text=f"{TYPED_LIST}\nAnari"))
    confirm_list(client, event, preview_list(client, event, **fields, corrected_text=TYPED_LIST))
    assert (Original.objects.count(), StoredReview.objects.count()) == (1, 0)
