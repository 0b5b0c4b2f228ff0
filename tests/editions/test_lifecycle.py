"""Making an edition current, retiring it and deleting it."""

import io
import json
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.http import Http404
from django.utils import timezone

from builder.catalogue import cache
from builder.catalogue.fixtures import load_official_editions
from builder.catalogue.models import CurrentEdition, DataNote, Edition, Profile, ReferenceEntry
from builder.catalogue.packs.importer import add_pack, read_pack
from builder.catalogue.selectors import list_edition_choices, list_field_cards, list_newer_editions
from builder.catalogue.services import (
    copy_to_draft,
    publish_draft,
    set_current_edition,
    set_edition_retired,
)
from builder.catalogue.shortcuts import lock_edition_or_404
from builder.catalogue.startup import ensure_database_ready
from builder.catalogue.validators.base import InvalidContentError
from builder.events.models import Event
from builder.parties.models import SavedParty
from builder.parties.services.parties import create_party
from rules import Model, Party
from tests.support.markup import flatten_html

pytestmark = pytest.mark.django_db
GUARD = {"faction": "helian-league", "models": [{"profile": "citadel-guard", "leader": True}]}
CARD = {"id": "fog", "name": "Fog"}


def add_edition(edition_id, cost=None, **extra_fields):
    pack = {
        "format": "eldfall-pack",
        "version": 1,
        "edition": edition_id,
        "name": edition_id.title(),
    }
    pack["profiles"] = [{"id": "citadel-guard", "cost": cost}] if cost else []
    return add_pack(read_pack(json.dumps(pack | {"extends": "2026-08"} | extra_fields).encode()))


def post_validate(client, **document):
    return client.post("/api/v1/validate", GUARD | document, "application/json")


@pytest.fixture
def save_party(rf, player):
    def save_party(profile="citadel-guard", size=85, edition="2026-08"):
        request = rf.post("/")
        request.user = player
        models = (Model(profile, leader=True),)
        party = Party(edition=edition, faction="helian-league", size=size, models=models)
        return create_party(request, party)

    return save_party


def create_event(**fields):
    now = timezone.now()
    defaults = {"name": "Open", "date": now.date(), "deadline": now + timedelta(days=1)}
    return Event.objects.create(**defaults | {"edition": "2026-08"} | fields)


def test_current_edition_applies_to_new_data_and_not_to_saved_parties(staff_client, save_party):
    add_edition("club", 40)
    saved_party = save_party()
    assert staff_client.post("/editions/club/current").status_code == 302
    assert post_validate(staff_client).json()["points"]["total"] == 40
    assert post_validate(staff_client, edition="2026-08").json()["edition"] == "2026-08"
    assert staff_client.get("/profiles").context["catalogue"].edition.id == "club"
    assert staff_client.get("/events/new").context["form"]["edition"].value() == "club"
    assert SavedParty.objects.get().document == saved_party.document
    assert "/how-to-play?edition=2026-08" in staff_client.get("/profiles?edition=2026-08").text


def test_api_sees_current_edition_set_by_another_process_immediately(client):
    add_edition("club", 40)
    assert post_validate(client).json()["edition"] == "2026-08"
    CurrentEdition.objects.create(edition_id="club")
    assert post_validate(client).json()["edition"] == "club"


def test_pages_see_current_edition_set_by_another_process_immediately(client):
    add_edition("club", 40)
    assert post_validate(client).json()["edition"] == "2026-08"
    CurrentEdition.objects.create(edition_id="club")
    assert client.get("/profiles").context["catalogue"].edition.id == "club"


def test_id_reused_by_another_process_resolves_to_the_new_edition(client):
    add_edition("club", 40)
    assert post_validate(client, edition="club").json()["points"]["total"] == 40
    Edition.objects.filter(pk="club").delete()
    add_edition("club", 41)
    assert post_validate(client, edition="club").json()["points"]["total"] == 41
    Edition.objects.filter(pk="club").delete()
    assert post_validate(client, edition="club").status_code == 400


def test_reloading_fixtures_keeps_the_current_edition():
    set_current_edition("2026-08")
    Edition.objects.update(digest="")
    load_official_editions()
    assert CurrentEdition.objects.get().edition_id == "2026-08"


def test_make_current_page_shows_impact_without_applying_it(staff_client, save_party):
    add_edition("club", 40)
    save_party(), save_party(size=30), save_party("flameshaper"), save_party(edition="club")
    SavedParty.objects.filter(pk=save_party().pk).update(deleted=timezone.now())
    page = staff_client.get("/editions/club/current")
    impact = page.context["impact"]
    assert (
        impact.more_expensive_count,
        impact.cheaper_count,
        impact.newly_illegal_count,
        impact.already_moved_count,
    ) == (2, 0, 1, 1)
    assert "2 of 3 saved parties would change" in flatten_html(page)
    assert cache.get_current_edition_id() == "2026-08"


def test_packs_use_accepts_only_a_published_edition():
    add_edition("club", 40)
    copy_to_draft(Edition.objects.get(pk="club"), "draft", "Draft")
    set_edition_retired("club", True)
    call_command("packs", "use", "club", stdout=io.StringIO())
    for invalid_id in ("draft", "clubb"):
        with pytest.raises(CommandError) as error:
            call_command("packs", "use", invalid_id)
        assert error.value.returncode == 2
    assert cache.get_current_edition_id() == "club"
    assert not Edition.objects.get(pk="club").retired


@pytest.mark.parametrize("action", ["current", "retire", "delete"])
def test_lifecycle_actions_require_staff(client, player, action):
    add_edition("club", 40)
    client.force_login(player)
    assert "login" in client.post(f"/editions/club/{action}").url
    assert Edition.objects.filter(pk="club", retired=False, chosen=None).exists()


def test_deleting_an_edition_reparents_its_copies(staff_client):
    add_edition("oops", 400)
    add_edition("cards", extends="oops", field_cards=[CARD])
    staff_client.post("/editions/oops/delete")
    assert staff_client.get("/profiles?edition=oops").status_code == 404
    copy = Edition.objects.get(pk="cards")
    assert (copy.extends, copy.cards_only) == ("2026-08", False)
    assert post_validate(staff_client, edition="cards").json()["points"]["total"] == 400


def test_deleted_id_is_reusable_only_with_the_same_rules(staff_client):
    add_edition("club", 40)
    exported = staff_client.get("/editions/club/pack.json").content
    staff_client.post("/editions/club/delete")
    with pytest.raises(InvalidContentError, match="deleted edition"):
        add_edition("club", 41)
    page = staff_client.post("/editions/2026-08/copy", {"edition": "club", "name": "Club"})
    assert "deleted edition" in page.text
    assert post_validate(staff_client, edition="club").status_code == 400
    add_pack(read_pack(exported))
    assert post_validate(staff_client, edition="club").json()["points"]["total"] == 40
    staff_client.post("/editions/club/delete")
    assert add_edition("club", 40, name="Renamed").name == "Renamed"


def test_generated_draft_id_skips_deleted_ids(staff_client):
    edition_id = add_edition(f"prices-{timezone.localdate()}", 40).id
    staff_client.post(f"/editions/{edition_id}/delete")
    assert staff_client.get("/editions/2026-08/prices").context["default_name"].endswith("(2)")


def test_an_entry_added_to_an_older_draft_joins_the_inherited_ones(draft, catalogue):
    for model in (ReferenceEntry, DataNote):
        model.objects.filter(edition=draft).delete()
    ensure_database_ready()
    ReferenceEntry.objects.create(edition=draft, slug="tea", name="Tea", topic="term", text="Hot.")
    publish_draft(draft.id)
    assert cache.get_catalogue(draft.id).reference.keys() == {*catalogue.reference, "tea"}
    assert DataNote.objects.filter(edition=draft).count() == len(catalogue.data_notes)


def test_a_profile_that_a_data_note_is_about_can_be_removed(draft):
    Profile.objects.filter(edition=draft, slug="goblin-brawlers").delete()
    assert publish_draft(draft.id).published


def test_a_stale_page_does_not_delete_the_edition_that_took_the_id(staff_client):
    stale_timestamp = add_edition("club", 40).published.isoformat()
    Edition.objects.filter(pk="club").delete()
    add_edition("club", 41)
    staff_client.post("/editions/club/delete", {"published": stale_timestamp})
    assert Edition.objects.filter(pk="club").exists()


@pytest.mark.parametrize("use", ["party", "deleted", "undo", "event", "table", "current"])
def test_an_edition_in_use_is_not_deleted(staff_client, save_party, use):
    add_edition("club", 40, field_cards=[CARD])
    if use in ("party", "deleted", "undo"):
        save_party(edition="club")
    if use == "deleted":
        SavedParty.objects.update(deleted=timezone.now())
    elif use == "undo":
        SavedParty.objects.update(document=save_party().document)
    elif use == "event":
        create_event(edition="club")
    elif use == "table":
        create_event(tables={"cards": {"club/fog": [1]}})
    elif use == "current":
        set_current_edition("club")
    assert "Delete permanently" not in staff_client.get("/editions/club/delete").text
    staff_client.post("/editions/club/delete")
    assert Edition.objects.filter(pk="club").exists()


def test_official_and_current_editions_cannot_be_retired_or_deleted(staff_client):
    set_current_edition(add_edition("club", 40).id)
    for path in ("2026-08/delete", "2026-08/retire", "club/retire"):
        staff_client.post(f"/editions/{path}")
    assert Edition.objects.filter(retired=False).count() == 2


def test_nothing_is_stored_in_an_edition_deleted_during_the_request():
    add_edition("club", 40)
    cache.get_catalogue("club"), cache.get_current_edition_id()
    Edition.objects.filter(pk="club").delete()
    with pytest.raises(Http404):
        lock_edition_or_404("club")


def test_retired_edition_is_not_selectable_but_still_opens(staff_client, django_user_model):
    add_edition("club", 40, field_cards=[CARD])
    organised_event = create_event(edition="club", organiser=django_user_model.objects.get())
    staff_client.post("/editions/club/retire")
    assert list(dict(list_edition_choices())) == ["2026-08"]
    assert list_newer_editions("2026-08") == []
    assert "club/fog" not in [available.key for available in list_field_cards()]
    assert post_validate(staff_client, edition="club").json()["legal"]
    assert (
        staff_client.get(f"/events/{organised_event.key}/settings")
        .context["form"]["edition"]
        .value()
        == "club"
    )
    staff_client.post("/editions/club/retire", {"back": ""})
    assert "club" in dict(list_edition_choices())


def test_edition_choices_disambiguate_names_and_omit_cards_only_editions():
    (
        add_edition("may", 40, name="Club"),
        add_edition("june", 41, name="club"),
        add_edition("cards", field_cards=[CARD]),
    )
    set_current_edition("may")
    choices = dict(list_edition_choices())
    assert list(choices) == ["may", "2026-08", "june"]
    assert choices["may"] == "Club (may, unofficial, current)"
    assert choices["june"] == "club (june, unofficial)"


def test_newer_editions_includes_a_later_current_sibling():
    add_edition("may", 40), add_edition("june", 41)
    assert list_newer_editions("may") == []
    set_current_edition("june")
    assert [row.id for row in list_newer_editions("may")] == ["june"]
    set_current_edition("may")
    assert list_newer_editions("june") == []


def test_a_starters_profile_can_be_removed_and_is_reported_by_name(staff_client, catalogue):
    removed_profile = catalogue.profiles[catalogue.edition.starters[0].models[0]]
    draft = copy_to_draft(Edition.objects.get(), "club", "Club")
    Profile.objects.filter(edition=draft, slug=removed_profile.id).delete()
    publish_draft("club")
    remaining_starters = [
        starter
        for starter in catalogue.edition.starters
        if removed_profile.id not in starter.models
    ]
    assert list(cache.get_catalogue("club").edition.starters) == remaining_starters
    add_edition("later", 40, extends="club")
    verdict = post_validate(
        staff_client, edition="later", models=[{"profile": removed_profile.id, "leader": True}]
    ).json()
    (finding,) = (f for f in verdict["findings"] if f["code"] == "unknown-profile")
    assert finding["message"].startswith(f"{removed_profile.name} was removed")


@pytest.mark.parametrize("line", ["Blue Rasetsu", "2x blue rasetsus", "- Blue Rasetsu (20)"])
def test_text_list_reports_a_removed_profile_without_suggestions(parse_input, line):
    set_current_edition(add_edition("club", remove={"profiles": ["blue-rasetsu"]}).id)
    parse_result = parse_input(f"Red Rasetsu (Leader)\n{line}")
    assert parse_result.party.models[-1].profile == "blue-rasetsu"
    (note,) = (note for note in parse_result.notes if note.kind == "unknown")
    assert (note.message, note.candidates) == ("Blue Rasetsu was removed from edition club.", ())
