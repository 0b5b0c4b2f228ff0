import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from builder.parties import quotas
from builder.parties.models import PartyVersion, SavedParty
from tests.support.accounts import PASSWORD
from tests.support.parties import HELIAN, make_leader, make_party

pytestmark = pytest.mark.django_db

PARTY = make_party(HELIAN, make_leader("flameshaper"), "citadel-guard", name="Embers")


def save_version(tab, name, **fields):
    data = {"name": name, "revision": tab.revision} | fields
    return tab.client.post(f"/parties/{tab.key}/versions", data)


def restore_version(tab, name, **fields):
    path = f"/parties/{tab.key}/versions/{PartyVersion.objects.get(name=name).key}/restore"
    return tab.client.post(path, {"revision": tab.revision} | fields, follow=True)


def list_rows(tab):
    return tab.client.get(f"/parties/{tab.key}/versions").context["rows"]


def test_version_shows_the_changes_since_it(open_editor):
    tab = open_editor(PARTY)
    save_version(tab, "Two")
    assert list_rows(tab)[0].is_current
    tab.apply_action("buy", model=tab.keys[1], upgrade="pouch")
    tab.update_settings(size=60)
    changes = list_rows(tab)[0].changes
    assert changes.only_first == ["Citadel Guard", "Game Size: 85"]
    assert changes.only_second == ["Citadel Guard with Pouch", "Game Size: 60"]


def test_restore_is_one_undoable_step_that_keeps_name_and_notes(open_editor):
    tab = open_editor(PARTY)
    save_version(tab, "Two")
    tab.apply_action("add flameshaper")
    tab.update_settings(name="Ashes", notes="Flank left")
    edited_party = tab.party
    for _ in range(2):
        assert "Back at “Two”" in restore_version(tab, "Two").text
    assert (tab.party.models, tab.party.name, tab.party.notes) == (
        PARTY.models,
        "Ashes",
        "Flank left",
    )
    tab.open_other_tab().apply_action("undo")
    assert tab.party == edited_party


@pytest.mark.parametrize("revision", [1, "", "x"])
def test_stale_page_neither_saves_nor_restores(open_editor, revision):
    tab = open_editor(PARTY)
    save_version(tab, "Two")
    tab.apply_action("add flameshaper")
    assert save_version(tab, "Three", revision=revision).status_code == 400
    assert "has changed" in restore_version(tab, "Two", revision=revision).text
    assert (len(tab.profiles), PartyVersion.objects.count()) == (3, 1)


def test_names_are_defaulted_and_never_overwritten(open_editor):
    tab = open_editor(PARTY)
    for name in ("", "", "Two", "Two"):
        assert save_version(tab, name).status_code == 302
    tab.apply_action("add flameshaper")
    assert "already a version named “Two”" in save_version(tab, "Two").text
    assert "at most 200" in save_version(tab, "n" * 201).text
    assert [row.version.name for row in list_rows(tab)] == ["Two", "Version 1"]


def test_versions_count_toward_quotas_until_deleted(open_editor, monkeypatch):
    tab = open_editor(PARTY)
    size = len(tab.saved_party.document)
    save_version(tab, "One")
    assert quotas.measure_owner_usage(tab.saved_party.owner_id).size == 2 * size
    monkeypatch.setattr(quotas, "MAX_OWNER_BYTES", 3 * size - 1)
    assert "MB of parties" in save_version(tab, "Two").text
    monkeypatch.setattr(quotas, "MAX_PARTY_VERSIONS", 1)
    assert "up to 1 versions" in save_version(tab, "Two").text
    tab.client.post(f"/parties/{tab.key}/versions/{PartyVersion.objects.get().key}/delete")
    assert save_version(tab, "Two").status_code == 302


def test_versions_of_deleted_parties_count_toward_their_purge(open_editor, monkeypatch):
    older, newer = open_editor(PARTY), open_editor(PARTY)
    save_version(older, "One")
    monkeypatch.setattr(quotas, "MAX_OWNER_BYTES", 2 * len(older.saved_party.document))
    for tab in (older, newer):
        tab.client.post(f"/parties/{tab.key}/delete")
    assert (SavedParty.objects.get().key, PartyVersion.objects.count()) == (newer.key, 0)


def test_only_the_owner_reaches_versions(open_editor):
    tab = open_editor(PARTY)
    save_version(tab, "One")
    path, version_key = f"/parties/{tab.key}/versions", PartyVersion.objects.get().key
    assert Client().get(path).status_code == 404
    for suffix in ("", f"/{version_key}/restore", f"/{version_key}/delete"):
        assert Client().post(path + suffix, {"revision": 1}).status_code == 404


def test_versions_are_exported_deleted_and_imported_with_the_account(client, player, open_editor):
    client.force_login(player)
    tab = open_editor(PARTY)
    save_version(tab, "Two")
    tab.apply_action("add flameshaper")
    export = client.get("/account/export").content
    client.post("/account/delete", {"password": PASSWORD})
    assert not PartyVersion.objects.exists()
    for _ in range(2):
        client.post("/check", {"file": SimpleUploadedFile("account.json", export)})
    version = PartyVersion.objects.get()
    assert (version.name, version.party, len(version.saved.party.models)) == ("Two", PARTY, 3)
