"""A suggestion is read while its party is locked, so its size is checked first."""

import json

from tests.support.parties import HELIAN, make_party


def test_suggestion_of_too_many_values_is_rejected(open_editor):
    editor = open_editor(make_party(HELIAN, "citadel-guard"))
    document = {"faction": HELIAN, "models": [{"profile": "anari"}], "x-a": [0] * 10_001}
    change = editor.build_change("replace", party=json.dumps(document))
    assert all(editor.send_and_list_errors(change))
    assert editor.profiles == ["citadel-guard"]
