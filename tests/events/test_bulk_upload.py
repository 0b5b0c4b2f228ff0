import csv
import io
import json
import struct
import zipfile
import zlib
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from builder.events import archives
from builder.events import tasks as event_tasks
from builder.events.archives import extract_uploaded_lists
from builder.events.models import Batch, Entry, Upload
from builder.events.permissions import Viewer
from builder.events.services import events as event_services
from builder.lists.formats.code import write_code
from builder.lists.formats.document import write_json
from builder.lists.limits import MAX_FILE_BYTES
from builder.lists.messages import make_message
from tests.support.list_files import make_workbook
from tests.support.markup import flatten_html
from tests.support.tournament import (
    OVER_LIMIT_PARTY,
    STARTER,
    enter_player,
    make_logged_in_client,
    post_entry_action,
    post_entry_list,
    post_ruling,
    reverse_event_url,
    update_event_fields,
)

LIST_JSON = write_json(STARTER).encode()
GUILD_HALL_SAVE = {
    "armyName": "Saved in Guild Hall",
    "faction": {"attributes": {"code": "HELIAN_LEAGUE"}},
    "mode": "NORMAL",
    "armyPts": 85,
    "armyCharacterList": [{"id": 1, "attributes": {"code": "FLAMESHAPER", "name": "Flameshaper"}}],
    "config": {"meta": {"structureVersion": "2.0.0"}},
}


def make_zip(members, method=zipfile.ZIP_DEFLATED):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def make_zip_without_utf8_flag(name, encoding, extra=b""):
    raw = name.encode(encoding, "replace")
    member = zipfile.ZipInfo(f"{'X' * len(raw)}.json")
    member.extra = extra
    return {"a.zip": make_zip({member: LIST_JSON}).replace(b"X" * len(raw), raw)}


def make_unicode_path_field(name, raw):
    field = struct.pack("<BI", 1, zlib.crc32(raw)) + name.encode()
    return struct.pack("<HH", 0x7075, len(field)) + field


def make_uploaded_files(contents):
    return [SimpleUploadedFile(name, content) for name, content in contents.items()]


def upload_files(client, event, contents, nonce=""):
    client.post(
        reverse_event_url("drop_read", event.key),
        {"files": make_uploaded_files(contents), "nonce": nonce},
    )
    return Batch.objects.latest("pk")


def finish_batch(client, event, batch):
    while batch.uploads.filter(done=False).exists():
        client.post(reverse_event_url("batch_read", event.key, batch.key))
    return client.get(reverse_event_url("batch", event.key, batch.key))


def test_batch_reports_each_file_and_continues_after_invalid_file(event, judge):
    members = {
        "lists/broken.json": b'{"models": 3}',
        "lists/Player_1.json": LIST_JSON,
        "lists/x.json": write_json(replace(OVER_LIMIT_PARTY, player="Player 2")),
        "lists/Player 3.json": json.dumps(GUILD_HALL_SAVE),
        "__MACOSX/lists/._x.json": b"\0",
        "lists/.DS_Store": b"\0",
    }
    page = finish_batch(
        judge, event, upload_files(judge, event, {"all.zip": make_zip(members), "empty.txt": b""})
    )
    results = [
        (display.version.entry.player, display.status) if display else upload.name
        for upload, display in page.context["results"]
    ]
    assert results == [
        "lists/broken.json",
        ("Player 1", "legal"),
        ("Player 2", "not-legal"),
        "lists/Player 3.json",  # It has no Leader.
        "empty.txt",
    ]
    assert len(page.context["queued_uploads"]) == 3
    assert {bytes(upload.content) for upload in Upload.objects.all()} == {b""}


FORM_RESPONSES = [
    ["Zeitstempel", "E-Mail-Adresse", "Dein Name", "Fraktion", "Deine Liste"],
    ["14.11.2026 10:02", "a@b.example", "Player 1", "Helian League", "Flameshaper (Leader)\nAnari"],
    ["14.11.2026 10:03", "", "Player 2", "Helian League", "Citadel Guard (L)\nFlameshaper"],
    ["14.11.2026 10:04", "", "Player 3", "", write_code(STARTER)],
    ["14.11.2026 10:05", "", "Player 4", "", "to follow"],
]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


@pytest.mark.parametrize(("saved_as", "location"), [("csv", "line 7"), ("xlsx", "row 5")])
def test_form_responses_create_one_entry_each(event, judge, saved_as, location):
    content = as_csv(FORM_RESPONSES) if saved_as == "csv" else make_workbook(Form=FORM_RESPONSES)
    for nonce in ("same", "same", "other"):
        page = finish_batch(
            judge, event, upload_files(judge, event, {f"Cup.{saved_as}": content}, nonce)
        )
        *entered, (failed, _) = page.context["results"]
        versions = [display.version for _, display in entered]
        sizes = {version.entry.player: len(version.party.models) for version in versions}
        assert sizes == {"Player 1": 2, "Player 2": 2, "Player 3": 3}
        assert failed.name == f"Cup, {location} (Player 4)"
    assert Entry.objects.count() == 3


def test_chat_creates_one_entry_for_each_sender(event, judge):
    chat = (
        b"[14/11/2026, 18:03] Judge: lists please\n"
        b"[14/11/2026, 18:04] Anna: Soga\nGreat Guard (L)\nOnitaoshi\n"
        b"[14/11/2026, 18:05] Ben Ito: Goblins\nWarchief (L)\nTroll Prowler\nGoblin Shaman\n"
        b"[14/11/2026, 18:09] Cleo: Helian\nAnari (L)\n3x Flameshaper\n"
    )
    page = finish_batch(judge, event, upload_files(judge, event, {"chat.txt": chat}))
    versions = [display.version for _, display in page.context["results"]]
    sizes = {version.entry.player: len(version.party.models) for version in versions}
    assert sizes == {"Anna": 2, "Ben Ito": 3, "Cleo": 4}


def test_table_with_one_model_per_row_is_split_by_player(event, judge):
    table = b"Player,Unit,Leader\nA,Anari,x\n,Flameshaper,\nB,Flameshaper,x\nA,Citadel Guard,"
    page = finish_batch(judge, event, upload_files(judge, event, {"all.csv": table}))
    parties = [display.version.party for _, display in page.context["results"]]
    assert [(party.player, len(party.models)) for party in parties] == [("A", 3), ("B", 1)]


def test_batch_progress_persists_between_requests(event, judge):
    batch = upload_files(judge, event, {f"Player {number}.json": LIST_JSON for number in range(3)})
    event_tasks.process_batch_step(batch, Viewer.STAFF, time_budget_seconds=0)
    assert (
        '<progress value="1" max="3">'
        in judge.get(reverse_event_url("batch", event.key, batch.key)).text
    )
    finish_batch(make_logged_in_client("organiser"), event, batch)
    assert Entry.objects.count() == 3


@pytest.mark.parametrize("nonce", ["same", ""])
def test_repeated_upload_creates_one_entry(event, judge, nonce):
    for _ in "12":
        finish_batch(judge, event, upload_files(judge, event, {"Player 1.json": LIST_JSON}, nonce))
    assert Entry.objects.count() == 1


@pytest.mark.parametrize(
    ("content", "expected_error"),
    [
        (make_zip({"a.json": LIST_JSON})[:-30], "damaged"),
        (
            make_zip({"a.json": LIST_JSON}, zipfile.ZIP_STORED).replace(b"flame", b"frame"),
            "damaged inside",
        ),
        (make_zip({}), "no files"),
        (make_zip({"a.json": bytes(MAX_FILE_BYTES + 1)}), "limit of 20 MB"),
        (make_zip({f"{n}.txt": b"" for n in range(1001)}), "1,001 files"),
        (make_zip({"a.json": LIST_JSON}, zipfile.ZIP_BZIP2), "unusual method"),
        (make_zip({"b.zip": make_zip({"a.json": LIST_JSON})}), "zip inside a zip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_zip_is_rejected_with_reason(content, expected_error):
    bad, good = extract_uploaded_lists(
        make_uploaded_files({"a.zip": content, "Player 1.json": LIST_JSON})
    )
    assert expected_error in str(bad.error)
    assert (good.content, good.error) == (LIST_JSON, "")


def test_zip_over_unpacked_size_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 2000)
    (bad,) = extract_uploaded_lists(
        make_uploaded_files({"a.zip": make_zip({f"{n}.txt": b" " * 1000 for n in range(3)})})
    )
    assert "unpacks to more than the limit" in str(bad.error)


def test_file_count_limit_applies_across_zips(monkeypatch):
    monkeypatch.setattr(archives, "MAX_FILES", 3)
    pair = make_zip({"a": LIST_JSON, "b": LIST_JSON})
    uploaded_lists = extract_uploaded_lists(
        make_uploaded_files({"1.zip": pair, "2.zip": pair, "3.zip": pair})
    )
    assert [bool(uploaded_list.error) for uploaded_list in uploaded_lists] == [
        False,
        False,
        False,
        True,
    ]


def test_a_workbook_is_one_list_and_not_a_zip_of_them():
    book = make_zip({"[Content_Types].xml": b"", "xl/workbook.xml": b""})
    assert [
        uploaded_list.content
        for uploaded_list in extract_uploaded_lists(make_uploaded_files({"a.xlsx": book}))
    ] == [book]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Žan", "utf-8"),
        ("Müller", "cp437"),
        ("Žiga Kovačič", "cp852"),
        ("Søren", "cp850"),
        ("Иван", "cp866"),
    ],
)
def test_member_name_is_decoded_without_utf8_flag(name, encoding):
    assert [
        file.name
        for file in extract_uploaded_lists(
            make_uploaded_files(make_zip_without_utf8_flag(name, encoding))
        )
    ] == [f"{name}.json"]


@pytest.mark.parametrize("name", ["Núñez", "Éloïse", "Åsa", "Łukasz"])
def test_member_name_comes_from_unicode_path_field(name):
    extra = make_unicode_path_field(f"{name}.json", f"{name}.json".encode("cp850", "replace"))
    (file,) = extract_uploaded_lists(
        make_uploaded_files(make_zip_without_utf8_flag(name, "cp850", extra))
    )
    assert (file.name, file.name_note, file.content) == (f"{name}.json", "", LIST_JSON)


def test_stale_unicode_path_field_is_ignored():
    (file,) = extract_uploaded_lists(
        make_uploaded_files(
            make_zip_without_utf8_flag(
                "Ada", "cp850", make_unicode_path_field("Bo.json", b"Bo.json")
            )
        )
    )
    assert (file.name, file.name_note) == ("Ada.json", "")


def test_guessed_name_encoding_shows_warning(event, judge):
    page = flatten_html(
        finish_batch(
            judge, event, upload_files(judge, event, make_zip_without_utf8_flag("Núñez", "cp850"))
        )
    )
    assert "If it is misspelt, rename the entry." in page and not Entry.objects.exists()


def test_duplicate_upload_by_blind_organiser_creates_no_entry_after_reveal(event, organiser):
    update_event_fields(event, blind=True)
    enter_player(event, "Ada")
    event_services.reveal_event(event, timezone.now())
    page = flatten_html(
        finish_batch(organiser, event, upload_files(organiser, event, {"Ada.json": LIST_JSON}))
    )
    assert "was in already" in page
    assert event.entries.count() == 1


def test_an_earlier_version_is_not_shown_as_the_players_verdict(event, judge):
    entry = enter_player(event, "Ada")
    post_entry_list(entry, OVER_LIMIT_PARTY)
    page = flatten_html(
        finish_batch(judge, event, upload_files(judge, event, {"Ada.json": LIST_JSON}))
    )
    assert "Their newer list stays in force" in page
    assert "Legal" not in page
    assert entry.get_current_version().party == OVER_LIMIT_PARTY


@pytest.mark.parametrize("state", ["awaited", "returned", "reopened"])
def test_upload_is_assigned_to_entry_awaiting_list(event, judge, state):
    text = "" if state == "awaited" else write_json(OVER_LIMIT_PARTY)
    judge.post(reverse_event_url("walk_in_read", event.key), {"player": "Łukasz", "text": text})
    if state == "returned":
        post_ruling(judge, Entry.objects.get(), "returned", "Too many")
    elif state == "reopened":
        post_entry_action(judge, Entry.objects.get(), "reopen")
    finish_batch(judge, event, upload_files(judge, event, {"lukasz.json": LIST_JSON}))
    entry = Entry.objects.get()
    assert (entry.get_current_version().party, entry.reopened) == (STARTER, False)


def test_stored_notes_are_codes_and_render_beside_literal_text():
    upload = Upload(notes=Upload.serialize_notes([make_message("zip-empty"), "", "Old\ntext"]))
    assert "The zip" not in upload.notes
    assert upload.notes_text == "The zip holds no files.\nOld\ntext"
