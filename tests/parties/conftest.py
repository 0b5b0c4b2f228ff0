import json
import secrets

import pytest

from builder.parties.models import SavedParty
from tests.support.saved_parties import save_party_for


class EditorTab:
    """A simulated editor tab, which tracks the last revision that it saw."""

    def __init__(self, client, saved_party):
        self.client, self.key, self.revision = client, saved_party.key, saved_party.revision
        self.tab, self.opened_revision = secrets.token_hex(4), saved_party.revision

    def open_other_tab(self):
        return EditorTab(self.client, self.saved_party)

    @property
    def saved_party(self):
        return SavedParty.objects.get(key=self.key)

    @property
    def party(self):
        return self.saved_party.party

    @property
    def keys(self):
        return [model.key for model in self.party.models]

    @property
    def profiles(self):
        return [model.profile for model in self.party.models]

    def build_change(self, action, **fields):
        """Return the change that the editor's script would queue for `action`."""
        sender = {"tab": self.tab, "opened": self.opened_revision, "revision": self.revision}
        change = {"id": secrets.token_hex(4), "action": action} | sender | fields
        return {name: str(value) for name, value in change.items()}

    def send_changes(self, *changes, **fields):
        post_data = {"changes": json.dumps(changes)} | fields
        response = self.client.post(
            f"/parties/{self.key}/change", post_data, headers={"X-Builder": "1"}
        )
        assert response.status_code == 200
        self.revision = self.saved_party.revision
        return response.json()

    def send_and_list_errors(self, *changes):
        outcomes = self.send_changes(*changes)["outcomes"]
        return [outcomes[change["id"]].get("refusal") for change in changes]

    def apply_action(self, action, **fields):
        """Send a change, assert that it is accepted, and return the editor's HTML."""
        response = self.send_changes(self.build_change(action, **fields))
        assert not any("refusal" in outcome for outcome in response["outcomes"].values()), response
        return "\n".join(response["patch"])

    def send_and_get_error(self, action, **fields):
        return self.send_and_list_errors(self.build_change(action, **fields))[0]

    def update_settings(self, **fields):
        return self.apply_action("settings", **fields)

    def post_form(self, action, **fields):
        post_data = {"action": action, "revision": self.revision} | fields
        return self.client.post(f"/parties/{self.key}/change", post_data)


@pytest.fixture
def open_editor(client, db):
    return lambda party, constraints=None: EditorTab(
        client, save_party_for(client, party, constraints)
    )
