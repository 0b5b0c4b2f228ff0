"""Changes from several tabs and devices, and changes that are sent twice."""

import html
import json
import random
import re

import pytest

from builder.lists.formats.document import write_document
from builder.parties.presenters.fragments import mark_fragment
from builder.parties.presenters.html_patch import make_patch
from builder.parties.rejections import REJECTION_MESSAGES
from tests.support.markup import flatten_html
from tests.support.parties import HELIAN, SOGA, make_leader, make_model, make_party

UNDONE_ELSEWHERE_MESSAGE = REJECTION_MESSAGES["undone-elsewhere"]
ONLY_OTHER_TABS_MESSAGE = REJECTION_MESSAGES["only-other-tabs"]
MERGE_CONFLICT_MESSAGE = REJECTION_MESSAGES["merge-conflict"]
MODEL_MISSING_MESSAGE = REJECTION_MESSAGES["model-missing"]
UPGRADE_MISSING_MESSAGE = REJECTION_MESSAGES["upgrade-missing"]

GUARD, SHAPER = "citadel-guard", "flameshaper"
OVERSIZED_BATCH = json.dumps([{"id": "a"}] * 101)


@pytest.fixture
def phone(open_editor):
    return open_editor(make_party(HELIAN, make_leader(GUARD)))


@pytest.fixture
def laptop(phone):
    return phone.open_other_tab()


def build_setting_change(tab, name, old_value, new_value):
    return tab.build_change("settings", **{name: new_value, f"was.{name}": old_value})


def test_offline_additions_merge_with_concurrent_rename(phone, laptop):
    queued_changes = [phone.build_change(f"add {SHAPER}") for _ in range(3)]
    laptop.send_changes(build_setting_change(laptop, "name", "", "Ash"))
    assert phone.send_and_list_errors(*queued_changes) == [None] * 3
    assert phone.party == make_party(HELIAN, make_leader(GUARD), *[SHAPER] * 3, name="Ash")


def test_only_conflicting_change_is_rejected(phone, laptop):
    (key,) = phone.keys
    laptop.apply_action(f"remove {key}")
    laptop.send_changes(build_setting_change(laptop, "notes", "", "Theirs"))
    errors = phone.send_and_list_errors(
        phone.build_change("nickname", model=key, nickname="Wall"),
        build_setting_change(phone, "notes", "", "Mine"),
        build_setting_change(phone, "player", "", "Player 1"),
        phone.build_change(f"add {SHAPER}"),
    )
    assert errors[0] == MODEL_MISSING_MESSAGE
    assert errors[1].startswith("Notes was also changed")
    assert phone.party == make_party(HELIAN, make_leader(SHAPER), notes="Theirs", player="Player 1")


@pytest.mark.parametrize(
    "action", ["lead gone", "duplicate gone", "move gone up", "mount gone ", "hand pool gone pouch"]
)
def test_change_to_removed_model_is_rejected_atomically(open_editor, action):
    before = make_party(HELIAN, make_leader(GUARD), pool=["pouch"])
    tab = open_editor(before)
    assert (tab.send_and_get_error(action), tab.party) == (MODEL_MISSING_MESSAGE, before)


def test_change_to_removed_upgrade_is_rejected(phone):
    assert phone.send_and_get_error(f"hand pool {phone.keys[0]} pouch") == UPGRADE_MISSING_MESSAGE


def test_kind_then_faction_keeps_the_rosters_size(phone):
    phone.send_changes(
        build_setting_change(phone, "kind", "party", "roster"),
        build_setting_change(phone, "faction", HELIAN, SOGA),
    )
    assert (phone.party.kind, phone.party.size, phone.party.faction) == ("roster", 125, SOGA)


def test_tab_does_not_conflict_with_itself(phone):
    phone.send_changes(
        build_setting_change(phone, "kind", "party", "roster"),
        build_setting_change(phone, "size", 85, 100),
    )
    assert phone.party.size == 100


def test_stale_form_post_changes_only_edited_fields(phone, laptop):
    laptop.update_settings(name="Ash", size=60)
    unedited_fields = {"name": "", "was.name": "", "size": 85, "was.size": 85}
    phone.post_form("settings", notes="Mine", **unedited_fields, **{"was.notes": ""})
    assert (phone.party.name, phone.party.size, phone.party.notes) == ("Ash", 60, "Mine")


def test_form_post_is_idempotent_and_removal_names_the_model(phone):
    for _ in range(2):
        phone.post_form(f"add {SHAPER}")
    assert phone.profiles == [GUARD, SHAPER]
    phone.revision = phone.saved_party.revision  # as on the page that shows the new model
    page = phone.client.get(phone.post_form(f"remove {phone.keys[1]}").url)
    assert "Removed Flameshaper. Undo brings it back." in flatten_html(page)


def test_overlapping_retries_apply_each_change_once(phone, laptop):
    rng, changes = random.Random(1), [phone.build_change(f"add {SHAPER}") for _ in range(6)]
    for _ in range(6):
        rng.choice([phone, laptop]).send_changes(*rng.choices(changes, k=3))
    phone.send_changes(*changes)
    assert phone.profiles == [GUARD, *[SHAPER] * 6]


def test_retry_of_rejected_change_returns_same_error(phone):
    change = phone.build_change("lead gone")
    assert (
        phone.send_and_list_errors(change)
        == phone.send_and_list_errors(change)
        == [MODEL_MISSING_MESSAGE]
    )


def test_retry_after_login_is_deduplicated(phone):
    change = phone.build_change(f"add {SHAPER}")
    phone.send_changes(change)
    password = dict.fromkeys(("password1", "password2"), "three silent lanterns")
    assert phone.client.post("/account/signup", {"username": "p1"} | password).status_code == 302
    phone.send_changes(change)
    assert phone.profiles == [GUARD, SHAPER]


@pytest.mark.parametrize(
    "changes",
    [
        "{",
        "{}",
        "[1]",
        '[{"id": 1}]',
        "[{}]",
        '[{"id": "\\u0000"}]',
        "[" * 9999,
        OVERSIZED_BATCH,
    ],
    ids=range(8),
)
def test_an_unreadable_batch_is_a_bad_request(phone, changes):
    response = phone.client.post(f"/parties/{phone.key}/change", {"changes": changes})
    assert response.status_code == 400


@pytest.mark.parametrize("text", ["\ud800", "\0"], ids=["surrogate", "nul"])
def test_invalid_characters_are_rejected_without_blocking_later_changes(phone, text):
    phone.send_changes(
        phone.build_change("settings", name=text),
        phone.build_change(text),
        phone.build_change("add anari"),
    )
    assert phone.party == make_party(HELIAN, make_leader(GUARD), "anari")


def build_suggestion_change(tab, suggested_party):
    saved_party = tab.saved_party
    base_fields = {"was.party": saved_party.document, "was.keys": saved_party.model_keys}
    return tab.build_change(
        "replace", party=json.dumps(write_document(suggested_party)), **base_fields
    )


def test_advice_keeps_a_nickname_and_a_leader_set_just_before_it(open_editor):
    tab = open_editor(make_party(HELIAN, GUARD, SHAPER, "anari"))
    suggestion_change = build_suggestion_change(
        tab, make_party(HELIAN, make_leader(GUARD), make_model(SHAPER, "pouch"))
    )
    tab.apply_action("nickname", model=tab.keys[1], nickname="Ash")
    tab.apply_action(f"lead {tab.keys[1]}")
    tab.send_changes(suggestion_change)
    assert tab.party.models == (make_model(GUARD), make_leader(SHAPER, "pouch", nickname="Ash"))


def test_advice_does_not_drop_a_model_that_has_since_changed(open_editor):
    tab = open_editor(make_party(HELIAN, make_leader(GUARD), SHAPER))
    suggestion_change = build_suggestion_change(tab, make_party(HELIAN, make_leader(GUARD)))
    tab.apply_action("nickname", model=tab.keys[1], nickname="Ash")
    assert tab.send_and_list_errors(suggestion_change) == [MERGE_CONFLICT_MESSAGE]


def test_undo_skips_other_device_steps_and_redo_reapplies(phone, laptop):
    phone.apply_action(f"add {SHAPER}")
    laptop.update_settings(notes="Theirs")
    phone.apply_action(f"remove {phone.keys[0]}")
    laptop.apply_action("add anari")
    phone.apply_action("undo")
    assert phone.party == make_party(HELIAN, make_leader(GUARD), SHAPER, "anari", notes="Theirs")
    phone.apply_action("undo")
    assert phone.party == make_party(HELIAN, make_leader(GUARD), "anari", notes="Theirs")
    assert phone.send_and_get_error("undo") == ONLY_OTHER_TABS_MESSAGE
    phone.apply_action("redo")
    phone.apply_action("redo")
    assert phone.party == make_party(HELIAN, SHAPER, "anari", notes="Theirs")


def test_undo_of_a_move_keeps_what_another_device_added(phone, laptop):
    phone.apply_action(f"add {SHAPER}")
    phone.apply_action(f"move {phone.keys[1]} up")
    laptop.apply_action("add anari")
    phone.apply_action("undo")
    assert phone.profiles == [GUARD, SHAPER, "anari"]


def test_undo_is_rejected_if_other_device_upgraded_the_model(phone, laptop):
    phone.apply_action(f"add {SHAPER}")
    laptop.apply_action("buy", model=phone.keys[1], upgrade="pouch")
    assert phone.send_and_get_error("undo") == MERGE_CONFLICT_MESSAGE
    assert phone.party.models[1] == make_model(SHAPER, "pouch")


def test_two_tabs_that_undo_one_change_undo_only_it(phone):
    phone.apply_action(f"add {SHAPER}")
    phone.apply_action("add anari")
    phone.open_other_tab().apply_action("undo")
    assert phone.send_and_get_error("undo") == UNDONE_ELSEWHERE_MESSAGE
    assert phone.profiles == [GUARD, SHAPER]


def test_undo_of_a_change_that_did_nothing_does_nothing(phone):
    phone.apply_action(f"add {SHAPER}")
    rejected_change = phone.build_change("lead gone")
    phone.send_changes(rejected_change, phone.build_change("undo", undoes=rejected_change["id"]))
    assert phone.profiles == [GUARD, SHAPER]


def apply_patch(old, patch):
    lines = old.split("\n")
    parts = ([part] if isinstance(part, str) else lines[part[0] : sum(part)] for part in patch)
    return "\n".join(line for part in parts for line in part)


def test_a_patch_rebuilds_any_text():
    rng = random.Random(1)
    tokens = [*"ab\n\n", mark_fragment("a\nb"), mark_fragment("b")]
    for _ in range(300):
        old, new = ("".join(rng.choices(tokens, k=rng.randrange(30))) for _ in range(2))
        assert apply_patch(old, make_patch(old, new)) == new


def test_response_is_patch_for_known_digest_else_full_html(phone, laptop):
    first = phone.send_changes()
    response = phone.send_changes(
        phone.build_change("settings", name="Ash"), digest=first["digest"]
    )
    full_html = "\n".join(phone.send_changes()["patch"])
    assert apply_patch("\n".join(first["patch"]), response["patch"]) == full_html
    assert len(json.dumps(response)) < len(full_html) / 20
    laptop.apply_action("add anari")
    assert all(
        isinstance(part, str) for part in phone.send_changes(digest=response["digest"])["patch"]
    )


def test_advice_form_keeps_nickname_set_after_render(phone):
    form = flatten_html(phone.client.get(f"/parties/{phone.key}/advice")).split("</form>")[0]
    form_fields = re.findall(r'name="(action|party|was\.\w+)" value="([^"]*)"', form)
    phone.apply_action("nickname", model=phone.keys[0], nickname="Wall")
    phone.apply_action(**{name: html.unescape(value) for name, value in form_fields})
    assert phone.party.models[0].nickname == "Wall"
    assert phone.saved_party.verdict.points.total > 18
