import io
from dataclasses import replace

import lxml.html
import pikepdf
import pytest
from django.test import Client
from django.utils import timezone
from PIL import Image

from builder.lists.formats.code import build_code_path
from builder.parties.links import parse_any_list
from builder.parties.models import SavedParty
from builder.parties.services.parties import save_party
from tests.support.parties import HELIAN, make_leader, make_party
from tests.support.saved_parties import save_party_for
from tests.support.tournament import (
    get_hidden_fields,
    make_event,
    reverse_event_url,
    update_event_fields,
)


@pytest.fixture
def saved_party(client, db):
    return save_party_for(
        client, make_party(HELIAN, make_leader("flameshaper"), name="Embers", notes="Go left")
    )


@pytest.fixture
def link(client, saved_party):
    client.post(f"/parties/{saved_party.key}/share")
    saved_party.refresh_from_db()
    return f"/s/{saved_party.share_token}"


def test_a_party_has_no_link_until_its_owner_makes_one(client, saved_party):
    assert "is private" in client.get(f"/parties/{saved_party.key}/share").text
    assert SavedParty.objects.get().share_token is None


def test_the_shared_page_has_cards_verdict_and_a_preview(link, saved_party):
    page = Client().get(link).text
    assert "Chain Attack" in page
    assert '<meta property="og:title" content="Embers">' in page
    assert "Helian League, 15 / 85 RP, legal" in page
    assert saved_party.key not in page


def test_notes_are_not_shared(link):
    visitor = Client()
    assert "Go left" not in visitor.get(link).text
    with pikepdf.open(io.BytesIO(visitor.get(f"{link}/sheet.pdf").content)) as pdf:
        assert b"Go left" not in pdf.attachments["party.json"].get_file().read_bytes()
    copy = visitor.post(f"{link}/copy", follow=True).context["party"]
    assert copy == make_party(HELIAN, make_leader("flameshaper"), name="Embers")


def test_shared_cards_print(link):
    assert Client().get(f"{link}/cards.pdf").content.startswith(b"%PDF-")


@pytest.mark.parametrize("suffix", ["?utm_source=chat&fbclid=1", "&utm_source=chat", ".", ")"])
def test_link_opens_with_suffix_added_by_chat_apps(link, suffix):
    assert Client().get(link + suffix).status_code == 200


@pytest.mark.parametrize("removed_length", [1, 20, 32])
def test_truncated_link_reports_that_it_is_broken(link, removed_length):
    response = Client().get(link[:-removed_length])
    assert response.status_code == 404
    assert "This link is broken" in response.text


@pytest.mark.parametrize(("route", "fields"), [("share", {"revoke": 1}), ("delete", {})])
def test_revoking_or_deleting_closes_the_link(client, saved_party, link, route, fields):
    client.post(f"/parties/{saved_party.key}/{route}", fields)
    for path in (link, f"{link}/cards.pdf", f"{link}/sheet.pdf", f"{link}/picture.png"):
        response = Client().get(path)
        assert response.status_code == 404
        assert "no longer works" in response.text


def test_a_new_link_differs_from_the_revoked_one(client, saved_party, link):
    client.post(f"/parties/{saved_party.key}/share", {"revoke": 1})
    client.post(f"/parties/{saved_party.key}/share")
    assert f"/s/{SavedParty.objects.get().share_token}" != link


def test_revoking_offers_undo_which_never_replaces_a_newer_link(client, saved_party, link):
    share = f"/parties/{saved_party.key}/share"
    page = client.post(share, {"revoke": 1}, follow=True)
    assert "The link was revoked" in page.text
    undo = {"restore": page.context["revoked"]}
    client.post(share, {"restore": link.removeprefix("/s/")})
    assert Client().get(link).status_code == 404
    client.post(share, undo)
    assert Client().get(link).status_code == 200

    client.post(share, {"revoke": 1})
    client.post(share)
    assert "can no longer be brought back" in client.post(share, undo, follow=True).text
    assert Client().get(link).status_code == 404


def get_preview_tags(path):
    document = lxml.html.fromstring(Client().get(path).text)
    return {tag.get("property"): tag.get("content") for tag in document.xpath("//meta[@property]")}


def assert_valid_picture(url):
    assert url.startswith("http://testserver/")
    png = Client().get(url).content
    image = Image.open(io.BytesIO(png))
    assert (image.format, image.size) == ("PNG", (1200, 630))
    assert len(png) < 300_000


def edit_party(saved_party, **fields):
    saved_party = SavedParty.objects.get(pk=saved_party.pk)
    save_party(saved_party, replace(saved_party.party, **fields), saved_party.revision)


def save_options(client, saved_party, **options):
    return client.post(f"/parties/{saved_party.key}/share", {"save": 1, **options}, follow=True)


def test_share_link_has_a_picture_and_a_qr_code(link):
    assert_valid_picture(get_preview_tags(link)["og:image"])
    assert 'class="qr"' in Client().get(link).text


@pytest.mark.parametrize("model_count", [0, 20])
def test_code_link_has_a_picture(db, catalogue, model_count):
    profile_ids = [*catalogue.profiles][:model_count]
    party = make_party(HELIAN, *profile_ids, name="W" * 200, player="9" * 200)
    assert_valid_picture(get_preview_tags(build_code_path(party))["og:image"])


def test_invitation_has_a_picture_until_it_is_replaced(db):
    event = make_event()
    tags = get_preview_tags(reverse_event_url("join", event.invitation))
    assert tags["og:title"] == event.name
    assert "85 RP" in tags["og:description"]
    assert_valid_picture(tags["og:image"])
    update_event_fields(event, invitation="replaced")
    assert Client().get(tags["og:image"]).status_code == 404


def test_sealed_list_has_no_picture_until_the_reveal(client, saved_party, link, settings):
    settings.SITE_URL = "https://eldfall.example"
    event = make_event()
    preview = client.get(reverse_event_url("join", event.invitation), {"party": saved_party.key})
    fields = get_hidden_fields(preview) | {"player": "Ana"}
    client.post(reverse_event_url("join_submit", event.invitation), fields)
    tags = get_preview_tags(link)
    assert "og:image" not in tags
    assert "Flameshaper" not in tags["og:description"]
    assert Client().get(f"{link}/picture.png").status_code == 404
    share_path = f"{saved_party.get_absolute_url()}/share"
    assert not client.get(share_path).context["code_link"]
    update_event_fields(event, revealed=timezone.now())
    assert "og:image" in get_preview_tags(link)
    assert client.get(share_path).context["code_link"]


def test_frozen_link_ignores_changes_until_it_is_updated(client, saved_party, link):
    save_options(client, saved_party, mode="freeze")
    edit_party(saved_party, name="Ashes")
    save_options(client, saved_party, mode="keep")
    assert get_preview_tags(link)["og:title"] == "Embers"
    assert parse_any_list(f"http://testserver{link}").party.name == "Embers"
    save_options(client, saved_party, mode="freeze")
    edit_party(saved_party, name="Cinders")
    assert get_preview_tags(link)["og:title"] == "Ashes"
    save_options(client, saved_party, mode="follow")
    assert get_preview_tags(link)["og:title"] == "Cinders"


@pytest.mark.parametrize("mode", ["follow", "freeze"])
def test_link_shows_the_name_only_if_chosen(client, saved_party, link, mode):
    edit_party(saved_party, player="Marisol")
    save_options(client, saved_party, mode=mode, shows_player="on")
    assert "Marisol" in Client().get(link).text
    save_options(client, saved_party, mode=mode)
    assert "Marisol" not in Client().get(link).text
    assert parse_any_list(f"http://testserver{link}").party.player == ""


@pytest.mark.parametrize("mode", ["follow", "freeze"])
def test_roster_link_shows_its_parties_only_if_chosen(client, db, mode):
    roster = save_party_for(client, make_party(HELIAN, "flameshaper", kind="roster"))
    client.post(f"/parties/{roster.key}/pick", {"model": roster.party.models[0].key})
    edit_party(roster.picks.get(), name="Plan B")
    link = client.post(f"/parties/{roster.key}/share", follow=True).context["path"]
    save_options(client, roster, mode=mode)
    assert "Plan B" not in Client().get(link).text
    save_options(client, roster, mode=mode, shows_parties="on")
    assert "Plan B" in Client().get(link).text


def test_saving_options_from_a_stale_page_creates_no_link(client, saved_party):
    save_options(client, saved_party, mode="follow")
    assert SavedParty.objects.get().share_token is None
