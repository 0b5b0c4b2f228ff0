from datetime import timedelta

import pytest
from django.utils import timezone

from builder.events.models import Entry, Upload, Version
from builder.events.player_suggestions import suggest_player
from builder.lists.formats.code import write_code
from builder.lists.formats.document import write_json
from tests.events.test_bulk_upload import LIST_JSON, finish_batch, upload_files
from tests.lists.test_office_documents import OLD_DOC, make_email
from tests.lists.test_pictures import make_qr_picture
from tests.support.open_questions import PARTY_WITH_QUESTIONS
from tests.support.reviews import fill_review_form, make_photo_with_metadata
from tests.support.tournament import (
    SOGA_STARTER,
    STARTER,
    enter_player,
    get_hidden_fields,
    reverse_event_url,
    update_event_fields,
)

DOUBTFUL_JSON = write_json(PARTY_WITH_QUESTIONS).encode()
EXPECTED_NAMES = ["Jon Reed", "Ana Kos", "Ana Novak", "Bo"]


@pytest.mark.parametrize(
    ("declared_name", "sender", "file_name", "expected_suggestion"),
    [
        ("", "", "Jon Reed eldfall list v2.docx", ("Jon Reed", True)),
        ("", "", "jonreed_roster_2027.pdf", ("Jon Reed", True)),
        ("", "", "bo-list.txt", ("Bo", True)),
        ("", "Reed, Jon", "IMG_2041.jpg", ("Jon Reed", True)),
        ("Ana Kos", "Jon Reed", "a.eml", ("Ana Kos", True)),
        ("", "Jon Reed", "Ana Kos.eml", ("Jon Reed", False)),
        ("", "Jon", "list.txt", ("Jon Reed", False)),
        ("", "", "Ana Novk.txt", ("Ana Novak", False)),
        ("Cy Dale", "", "list.txt", ("Cy Dale", False)),
        ("", "", "roster.xlsx", ("", False)),
        ("", "", "Screenshot 2027-01-04 at 10.22.31.png", ("", False)),
    ],
)
def test_player_is_suggested_from_expected_names(
    declared_name, sender, file_name, expected_suggestion
):
    suggestion = suggest_player(
        declared_name=declared_name,
        sender=sender,
        file_name=file_name,
        expected_names=EXPECTED_NAMES,
        entered_names=[],
    )
    assert suggestion == expected_suggestion


@pytest.mark.parametrize(
    ("file_name", "expected_suggestion"),
    [
        ("Anne-Marie_Reed.txt", ("Anne-Marie Reed", True)),
        ("Jon Reed eldfall list v2.txt", ("Jon Reed", False)),
        ("second-try.txt", ("second-try", False)),
        ("Soga roster (1).txt", ("", False)),
    ],
)
def test_only_a_plain_file_name_is_a_certain_new_player(file_name, expected_suggestion):
    suggestion = suggest_player(
        declared_name="",
        sender="",
        file_name=file_name,
        expected_names=[],
        entered_names=[],
        context_names=["Empire of Soga"],
    )
    assert suggestion == expected_suggestion


def drop_and_open_queue(client, event, contents):
    finish_batch(client, event, upload_files(client, event, contents))
    return client.get(reverse_event_url("queue", event.key), follow=True)


def post_queue_page(client, page, fields):
    return client.post(page.request["PATH_INFO"], fields, follow=True)


def test_queue_leads_through_every_file_that_needs_a_person(event, judge):
    contents = {
        "Ada.json": DOUBTFUL_JSON,
        "Bo.json": LIST_JSON,
        "roster.json": LIST_JSON,
        "x": b"hi",
    }
    page = drop_and_open_queue(judge, event, contents)
    assert (page.context["queued_count"], page.context["form"]["player"].value()) == (3, "Ada")
    page = post_queue_page(judge, page, fill_review_form(page, "Add Great Guard", player="Ada"))
    assert post_queue_page(judge, page, fill_review_form(page, player="")).status_code == 400
    page = post_queue_page(judge, page, fill_review_form(page, player="Cy"))
    page = post_queue_page(judge, page, get_hidden_fields(page) | {"discard": ""})
    assert page.resolver_match.url_name == "dashboard"
    totals = {version.entry.player: version.snapshot.total for version in Version.objects.all()}
    assert totals == {"Ada": 67, "Bo": 56, "Cy": 56}
    assert set(Upload.objects.values_list("review_json", flat=True)) == {""}


def test_unreadable_photo_is_shown_beside_a_box_to_type_in(event, judge):
    page = drop_and_open_queue(judge, event, {"IMG_2041.jpg": make_photo_with_metadata()})
    assert "data:image/jpeg" in page.text
    stale_fields = get_hidden_fields(page) | {"player": "Bo"}
    text = "Helian League\nFlameshaper (Leader)"
    page = post_queue_page(judge, page, get_hidden_fields(page) | {"corrected_text": text})
    post_queue_page(judge, page, stale_fields)
    post_queue_page(judge, page, fill_review_form(page, player="Ada"))
    version = Version.objects.get()
    assert (version.entry.player, version.snapshot.total, bool(version.original)) == (
        "Ada",
        15,
        True,
    )


def test_file_that_cannot_be_shown_can_be_downloaded(event, judge):
    page = drop_and_open_queue(judge, event, {"a.bin": b"\1\2\3"})
    path = reverse_event_url("queued_file", event.key, Upload.objects.get().pk)
    assert (path in page.text, judge.get(path).content) == (True, b"\1\2\3")


@pytest.mark.parametrize("is_same_player", [True, False])
def test_second_list_under_a_name_waits_for_a_choice_of_entry(event, judge, is_same_player):
    entry = enter_player(event, "Ada", SOGA_STARTER)
    page = drop_and_open_queue(judge, event, {"Ada.json": LIST_JSON})
    fields = fill_review_form(page, player="Ada")
    assert post_queue_page(judge, page, fields).context["entry_error"].entries == [entry]
    for _ in range(2):
        post_queue_page(judge, page, fields | {"entry": entry.key if is_same_player else "new"})
    parties = [entry.get_current_version().party for entry in Entry.objects.order_by("pk")]
    assert parties == ([STARTER] if is_same_player else [SOGA_STARTER, STARTER])


def test_queued_list_is_timed_by_its_arrival(event, judge):
    page = drop_and_open_queue(judge, event, {"Ada.json": DOUBTFUL_JSON})
    Upload.objects.update(received=timezone.now() - timedelta(hours=2))
    update_event_fields(event, deadline=timezone.now() - timedelta(hours=1))
    post_queue_page(judge, page, fill_review_form(page, player="Ada"))
    assert not Version.objects.get().is_late


def test_blind_organiser_gives_a_list_to_its_player_unseen(event, organiser):
    update_event_fields(event, blind=True)
    page = drop_and_open_queue(organiser, event, {"Ada.json": DOUBTFUL_JSON})
    assert "Onitaoshi" not in page.text and "charm" not in page.text
    post_queue_page(organiser, page, get_hidden_fields(page) | {"player": "Ada"})
    assert Version.objects.get().party == PARTY_WITH_QUESTIONS


def test_blind_organiser_cannot_rewrite_a_hidden_list(event, organiser):
    update_event_fields(event, blind=True)
    page = drop_and_open_queue(organiser, event, {"Ada.json": DOUBTFUL_JSON})
    fields = get_hidden_fields(page) | {"corrected_text": "Flameshaper"}
    assert post_queue_page(organiser, page, fields).status_code == 403


def test_each_list_of_a_picture_stays_unconfirmed_if_given_unseen(event, organiser):
    update_event_fields(event, blind=True)
    picture = make_qr_picture(write_code(STARTER), write_code(SOGA_STARTER))
    page = drop_and_open_queue(organiser, event, {"two.png": picture})
    post_queue_page(organiser, page, get_hidden_fields(page) | {"player": "Ada"})
    assert [q.content.code for q in Version.objects.get().party.questions] == ["confirm-picture"]


def test_unreadable_email_can_be_downloaded(event, judge):
    email = make_email("See the file.", OLD_DOC)
    drop_and_open_queue(judge, event, {"a.eml": email})
    path = reverse_event_url("queued_file", event.key, Upload.objects.get().pk)
    assert judge.get(path).content == email
