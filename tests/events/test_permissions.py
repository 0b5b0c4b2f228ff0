"""Test every event route with every role, for access control and for leaks of sealed lists."""

import io
import zipfile
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import NoReverseMatch, get_resolver, reverse
from django.utils import timezone

from builder.events import tasks as event_tasks
from builder.events.archives import UploadedList
from builder.events.models import Entry, Event, Version
from builder.events.permissions import Viewer
from builder.events.services import events as event_services
from builder.events.services import rulings as ruling_services
from builder.events.services import submissions as submission_services
from builder.events.services.uploads import store_uploads
from builder.lists.formats.document import write_json
from tests.support.parties import SOGA, make_leader, make_party
from tests.support.tournament import (
    LEADERLESS_PARTY,
    SOGA_STARTER,
    STARTER,
    enter_player,
    get_or_create_user,
    issue_and_redeem_link,
    list_raw_page_texts,
    make_event,
    make_logged_in_client,
    make_settings_data,
    make_submission_data,
    post_entry_list,
    reload_entry,
    reverse_event_url,
)

SECRET_ROSTER = make_party(
    SOGA, make_leader("onitaoshi", nickname="Hushed"), "seigen", "seigen", name="Whisper"
)
ROUND_PARTY = make_party(
    SOGA, make_leader("onitaoshi", nickname="Veiled"), "goblin-brawlers", name="Murmur"
)
EMPTY_PARTY = make_party(None)

ANYONE, ACCOUNT, STAFF, ORGANISER = "anyone", "account", "staff", "organiser"
# Maps a route's name to its audience and POST data. None means that it is only requested by GET.
ROUTES = {
    "list": (ANYONE, None),
    "new": (ACCOUNT, {}),
    "public": (ANYONE, None),
    "public_entry": (ANYONE, None),
    "join": (ANYONE, None),
    "join_picture": (ANYONE, None),
    "join_read": (ANYONE, {"text": write_json(EMPTY_PARTY)}),
    "join_build": (ANYONE, {}),
    "join_submit": (ANYONE, make_submission_data(EMPTY_PARTY, player="Player 1")),
    "sign_up": (ANYONE, {"player": "Player 1"}),
    # These are requested with the token of another entry, which anyone may hold.
    "single_use_link": (ANYONE, {}),
    "receipt": (ANYONE, None),
    "withdraw": (ANYONE, {}),
    "bring": (ANYONE, None),
    "bring_read": (ANYONE, {"text": write_json(EMPTY_PARTY)}),
    "bring_build": (ANYONE, {}),
    "bring_submit": (ANYONE, make_submission_data(EMPTY_PARTY)),
    "receipt_show": (ANYONE, {}),
    "receipt_pdf": (ANYONE, None),
    "dashboard": (STAFF, None),
    "invite": (STAFF, None),
    "poster_pdf": (STAFF, None),
    "expected": (STAFF, {"expected": "Player 1"}),
    "attendance": (STAFF, {"check_in_all": "nobody"}),
    "accept": (STAFF, {}),
    "remove": (STAFF, {"chosen": "nobody"}),
    "walk_in_read": (STAFF, {"player": "Player 1"}),
    "entry": (STAFF, None),
    "rule": (STAFF, {"number": 2, "ruling": "accepted"}),
    "confirm": (STAFF, {"number": 3, "leader": 0}),
    "undo": (STAFF, {"number": 3}),
    "change": (STAFF, {"action": "reissue"}),
    "entry_read": (STAFF, {"text": write_json(EMPTY_PARTY), "round": 2}),
    "entry_pdf": (STAFF, None),
    "drop_read": (STAFF, {}),
    "batch": (STAFF, None),
    "batch_read": (STAFF, {}),
    "queue": (STAFF, None),
    "queued_upload": (STAFF, {}),
    "queued_file": (STAFF, None),
    "scan_read": (STAFF, {}),
    "compare": (STAFF, None),
    "tables": (STAFF, {"count": 2}),
    "tables_pdf": (STAFF, None),
    "exports": (STAFF, None),
    "export": (STAFF, None),
    "check_in_pdf": (STAFF, None),
    "start_bundle": (STAFF, {"which": "round-1"}),
    "bundle": (STAFF, None),
    "bundle_step_pdf": (STAFF, {}),
    "bundle_pdf": (STAFF, None),
    "settings": (ORGANISER, {}),
    "judges": (ORGANISER, {"judge": "stranger"}),
    "new_invitation": (ORGANISER, {}),
    "delete": (ORGANISER, {"confirm": "Winter Open"}),
    "reveal": (ORGANISER, {}),
    "show_round": (ORGANISER, {}),
    "entry_show": (ORGANISER, {}),
}
# The status that each role gets for each audience that excludes it. Other audiences allow it.
DENIED_STATUSES = {
    "guest": {ACCOUNT: 302, STAFF: 302, ORGANISER: 302},
    # Has an entry in this event, and organises another event.
    "rival": {STAFF: 404, ORGANISER: 404},
    "judge": {ORGANISER: 403},
    "organiser": {},
    "blind organiser": {},
}
# These routes make lists public at the organiser's request.
REVEAL_ROUTES = {"reveal", "show_round", "entry_show"}
# These pages list every faction or profile of the edition.
CATALOGUE_ROUTES = {
    "new",
    "settings",
    "judges",
    "confirm",
    "join",
    "join_read",
    "bring",
    "bring_read",
}


def get_event_patterns():
    return get_resolver().namespace_dict["events"][1].reverse_dict


def extract_response_text(response):
    if response.content.startswith(b"%PDF"):
        return " ".join(list_raw_page_texts(response.content))
    if response.content.startswith(b"\x89PNG"):
        return ""
    if response.content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
            return " ".join(
                archive.read(name).decode(errors="replace") for name in archive.namelist()
            )
    return response.text


def dump_event_rows():
    return [list(model.objects.order_by("pk").values()) for model in (Event, Entry, Version)]


class SealedEventScenario:
    """A roster event. One player has a secret roster, an earlier one, and a round's party."""

    def __init__(self, role, revealed):
        now, judge = timezone.now(), get_or_create_user("judge")
        self.event = event = make_event(kind="roster", blind=role == "blind organiser")
        self.entry = entry = enter_player(
            event, "Player 1", replace(SECRET_ROSTER, notes="Earlier")
        )
        post_entry_list(entry, SECRET_ROSTER)
        ruling_services.apply_ruling(entry, 2, "accepted", "Two of Seigen are fine", judge, now)
        post_entry_list(entry, ROUND_PARTY, 1)
        ruling_services.apply_ruling(entry, 3, "accepted", "Brawlers are fine", judge, now)
        self.rival = enter_player(event, "Player 2", EMPTY_PARTY)
        make_event(organiser=get_or_create_user("rival"))
        batch = event.batches.create()
        invalid_upload = UploadedList("b.json", b'{"models": [], "Whisper": 1}')
        binary_upload = UploadedList("c.bin", b"\1\2Whisper")
        store_uploads(
            batch,
            [
                UploadedList("a.json", write_json(SECRET_ROSTER).encode()),
                invalid_upload,
                binary_upload,
            ],
            now,
        )
        event_tasks.process_batch_step(batch, Viewer.STAFF, time_budget_seconds=60)
        bundle = event_tasks.create_bundle(
            event, [entry.get_current_version(), entry.get_current_version(1)], "a4"
        )
        event_tasks.render_bundle_step(
            bundle,
            event_tasks.list_bundle_versions(bundle),
            "http://testserver",
            time_budget_seconds=60,
        )
        if revealed:
            event_services.reveal_event(event, now)
        self.keys = {
            "key": [event.key],
            "invitation": [event.invitation],
            "entry": [entry.key],
            "receipt": [self.rival.receipt],
            "token": [submission_services.issue_link(self.rival, judge).token],
            "batch": [batch.key],
            "bundle": [bundle.key],
            "upload_id": list(batch.uploads.order_by("pk").values_list("pk", flat=True)),
            "number": [0, 1],
            "extension": ["csv", "xlsx", "json"],
        }
        self.secrets = [
            "Veiled",
            "Murmur",
            "Brawlers",
            entry.get_current_version(1).checksum,
            entry.receipt,
        ]
        if not revealed:
            self.secrets += ["Hushed", "Whisper", "Onitaoshi", "Seigen", "Soga", "over-limit"]
            self.secrets += [entry.get_current_version().checksum]

    def list_paths(self, name):
        ((_, parameter_names),) = get_event_patterns()[name][0]
        default_kwargs = {key: self.keys[key][0] for key in parameter_names}
        variant_kwargs = [
            default_kwargs | {key: value} for key in parameter_names for value in self.keys[key][1:]
        ]
        return [
            reverse(f"events:{name}", kwargs=keys) for keys in (default_kwargs, *variant_kwargs)
        ]

    def iter_requests(self, name):
        query = {
            "code": self.entry.get_current_version(1).checksum,
            "entry": self.entry.key,
            "version": 3,
            "number": 3,
        }
        for path in self.list_paths(name):
            yield "get", path, {}
            if name in ("compare", "confirm", "entry", "join", "bring"):
                yield "get", path, query
            if (post_data := ROUTES[name][1]) is not None:
                yield "post", path, post_data


def test_every_route_is_in_the_table():
    assert {name for name in get_event_patterns() if isinstance(name, str)} == set(ROUTES)


@pytest.mark.slow
@pytest.mark.parametrize("revealed", [False, True], ids=["sealed", "revealed"])
@pytest.mark.parametrize("role", DENIED_STATUSES)
def test_every_route_against_every_role(db, role, revealed):
    scenario, leaks = SealedEventScenario(role, revealed), set()
    client = Client() if role == "guest" else make_logged_in_client(role.split()[-1])
    before = dump_event_rows()
    for name, (audience, _) in ROUTES.items():
        denied_status, status_codes = DENIED_STATUSES[role].get(audience), set()
        for method, path, data in scenario.iter_requests(name):
            with transaction.atomic():
                client.cookies.pop("messages", None)
                response = getattr(client, method)(path, data)
                redirects_to_login = response.get("Location", "").startswith(
                    reverse("my_account:login")
                )
                if denied_status:
                    assert (response.status_code, redirects_to_login) == (
                        denied_status,
                        denied_status == 302,
                    ), path
                    assert dump_event_rows() == before, path
                else:
                    status_codes.add(response.status_code)
                    assert not redirects_to_login, path
                    if response.status_code == 302 and name not in REVEAL_ROUTES:
                        response = client.get(response.url, follow=True)
                        final_route = response.resolver_match.url_name
                    else:
                        final_route = name
                    text = (
                        extract_response_text(response).replace(data.get("code", "\0"), "").lower()
                    )
                    catalogue_names = ("Onitaoshi", "Seigen", "Soga", "Brawlers")
                    skipped = (
                        catalogue_names if final_route in CATALOGUE_ROUTES | {"editor"} else ()
                    )
                    leaked_secrets = [
                        secret
                        for secret in scenario.secrets
                        if secret.lower() in text and secret not in skipped
                    ]
                    leaks |= {(name, secret) for secret in leaked_secrets}
                transaction.set_rollback(True)
        assert (
            denied_status or status_codes - {404, 405} or name in ("public_entry", "tables_pdf")
        ), name
    if role in ("judge", "organiser"):
        # Positive control: the search finds the secrets where staff may see them.
        assert {"entry", "export", "entry_pdf", "bundle_pdf"} <= {name for name, _ in leaks}
        assert {ROUTES[name][0] for name, _ in leaks} <= {STAFF}
    else:
        assert leaks == set()


def test_no_other_page_or_api_route_shows_a_list(db):
    scenario, client = (
        SealedEventScenario("blind organiser", revealed=False),
        make_logged_in_client("organiser"),
    )
    resolvers = {"": get_resolver()} | {
        f"{name}:": namespace_resolver
        for name, (_, namespace_resolver) in get_resolver().namespace_dict.items()
    }
    keys = (scenario.event.key, scenario.entry.key, scenario.event.invitation)
    request_count = 0
    for prefix, resolver in resolvers.items():
        names = [name for name in resolver.reverse_dict if isinstance(name, str)]
        for name in () if prefix in ("events:", "admin:") else names:
            parameter_names = resolver.reverse_dict[name][0][0][1]
            for key in keys if parameter_names else keys[:1]:
                try:
                    path = reverse(prefix + name, args=[key] * len(parameter_names))
                except NoReverseMatch:
                    continue
                response, request_count = client.get(path), request_count + 1
                text = "" if response.streaming else extract_response_text(response)
                assert not any(secret in text for secret in ("Hushed", "Whisper", "Veiled")), path
    assert request_count > 20


def test_a_blind_organiser_cannot_sort_or_filter_by_what_is_hidden(db, organiser):
    event = make_event(blind=True)
    enter_player(event, "Player 1", STARTER)
    enter_player(event, "Player 2", SOGA_STARTER)
    enter_player(event, "Player 3", LEADERLESS_PARTY)

    def list_rows(**query):
        entry_rows = organiser.get(reverse_event_url("dashboard", event.key), query).context["rows"]
        return [(row.entry.player[-1], row.verdict) for row in entry_rows]

    assert list_rows() == [("1", "Legal"), ("2", "Legal"), ("3", "Not legal")]
    assert list_rows(order="faction") == list_rows(order="points") == list_rows()
    assert list_rows(faction="Empire of Soga") == []


def test_link_issued_by_blind_organiser_shows_only_verdicts(db, client):
    scenario = SealedEventScenario("blind organiser", revealed=False)
    issue_and_redeem_link(make_logged_in_client("organiser"), scenario.entry)
    scenario.keys["receipt"] = [reload_entry(scenario.entry).receipt]
    for name in ("receipt", "bring", "bring_read", "bring_build", "receipt_pdf"):
        for method, path, data in scenario.iter_requests(name):
            text = extract_response_text(getattr(client, method)(path, data, follow=True))
            assert not any(secret in text for secret in ("Hushed", "Whisper", "Veiled")), path
            assert scenario.entry.get_current_version().checksum not in text
    assert (
        "Seigen"
        not in client.post(
            reverse_event_url("bring_build", *scenario.keys["receipt"], 2), follow=True
        ).text
    )
    issue_and_redeem_link(make_logged_in_client("judge"), scenario.entry)
    assert "Hushed" in client.get(reload_entry(scenario.entry).private_path).text


def test_parser_notes_are_hidden_from_blind_organiser(db, organiser):
    event = make_event(blind=True)
    file = SimpleUploadedFile("a.txt", b"Empire of Soga\nOnitaosh\n")
    page = organiser.post(
        reverse_event_url("walk_in_read", event.key), {"player": "A", "file": file}, follow=True
    )
    assert "Onitaosh" not in page.text
    private_page = Client().post(
        Entry.objects.get().single_use_link.get_absolute_url(), follow=True
    )
    assert "Onitaosh" not in private_page.text


def test_blind_organiser_cannot_change_bans_and_disabling_blind_is_disclosed(db, organiser, client):
    event = make_event(blind=True)
    entry, path = enter_player(event), reverse_event_url("settings", event.key)
    organiser.post(path, make_settings_data(event, banned=["flameshaper"], party_size=55))
    assert (entry.versions.count(), reload_entry(entry).event.banned) == (1, [])
    for blind in ("", "on"):
        organiser.post(path, make_settings_data(event, blind=blind))
    assert "may have seen them" in client.get(entry.private_path).text
