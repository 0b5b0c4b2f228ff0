import re
from dataclasses import replace

import pytest

from builder.catalogue.cache import get_catalogue
from builder.lists.formats.code import build_code_path, read_code
from tests.support.parties import THENION, make_leader, make_model, make_party

pytestmark = pytest.mark.django_db

RIDERS = make_party(
    THENION, make_leader("nightshade"), make_model("slayer-dragoon", mount="lupus-rex")
)


def get_card_links(client, linked_party):
    return re.findall(r'href="(/l/\w+/cards/\d+)"', client.get(build_code_path(linked_party)).text)


def test_each_model_links_to_its_mustered_card(client):
    first, second = (client.get(link).text for link in get_card_links(client, RIDERS))
    assert "Nightshade" in first and "Slayer Dragoon" not in first
    assert "Slayer Dragoon" in second and "Lupus Rex" in second


def test_card_link_omits_user_entered_text(client):
    models = (replace(RIDERS.models[0], nickname="Shade"), RIDERS.models[1])
    link, _ = get_card_links(client, replace(RIDERS, name="Fangs", player="Ann", models=models))
    decoded_party = read_code(link.split("/")[2], get_catalogue)
    assert (decoded_party.name, decoded_party.player, decoded_party.models[0].nickname) == (
        "",
        "",
        "",
    )


def test_a_model_with_no_card_has_no_link(client):
    unknown = make_party(THENION, make_model("nobody"), make_leader("nightshade"))
    (link,) = get_card_links(client, unknown)
    assert link.endswith("/2")
    assert [client.get(f"{link[:-1]}{n}").status_code for n in range(4)] == [404, 404, 200, 404]
