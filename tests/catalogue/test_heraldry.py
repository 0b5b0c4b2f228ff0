import re
from dataclasses import replace

import pytest

from builder.catalogue.heraldry import (
    EMBLEMS,
    PALETTES,
    get_profile_emblem,
    load_pattern,
    render_model_face,
)
from builder.catalogue.heraldry.palettes import PATTERN_DIRECTORY


def remove_emblems(catalogue):
    profiles = {id_: replace(profile, emblem=None) for id_, profile in catalogue.profiles.items()}
    return replace(catalogue, profiles=profiles)


def test_each_official_profile_has_its_own_emblem(catalogue):
    names = [profile.emblem for profile in catalogue.profiles.values()]
    assert len(set(names)) == len(names)
    assert set(names) <= set(EMBLEMS)


def test_derived_emblems_suit_the_class_and_differ_within_a_faction(catalogue):
    pack = remove_emblems(catalogue)
    assert get_profile_emblem(pack.profiles["tharos"], pack) == "flask"  # the only Alchemist
    for faction_id in pack.factions:
        profiles = [profile for profile in pack.profiles.values() if faction_id in profile.factions]
        names = {get_profile_emblem(profile, pack) for profile in profiles}
        assert len(names) == len(profiles)
        assert names <= set(EMBLEMS)


def test_emblem_names_of_released_packs_exist():
    released_names = {"gate", "sun", "dunes", "moon", "horns", "fangs", "compass", "shield"}
    assert released_names <= set(EMBLEMS)


@pytest.mark.parametrize(("colour", "palette"), PALETTES.items())
def test_stylesheet_matches_the_palette(colour, palette):
    css = (PATTERN_DIRECTORY.parent / "heraldry.css").read_text()
    variables, background = re.findall(rf"\.colour-{colour} {{(.*?)}}", css, re.DOTALL)
    assert re.findall(r"#\w+", variables) == [palette.deep, palette.middle, palette.light]
    assert f"patterns/{palette.pattern}.svg" in background
    assert load_pattern(palette.pattern)


def test_face_is_the_photo_or_else_the_emblem(catalogue):
    profile = catalogue.profiles["citadel-guard"]
    assert EMBLEMS["tower"] in render_model_face(profile, catalogue)
    face = render_model_face(profile, catalogue, "/photo.jpg")
    assert 'src="/photo.jpg"' in face
    assert "<svg" not in face
