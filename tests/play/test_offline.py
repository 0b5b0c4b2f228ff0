import json
import re
import struct
from pathlib import Path

import pytest
from django.contrib.auth import get_user_model
from django.contrib.staticfiles import finders

from tests.support.static_files import simulate_upgrade


def get_worker_config(client):
    script = client.get("/service-worker.js").content.decode()
    return json.loads(re.search(r"const SITE = (.*);", script)[1])


def find_static_file(url):
    return Path(finders.find(url.removeprefix("/static/").partition("?")[0]))


def test_each_icon_is_a_png_of_the_size_that_the_manifest_says(client):
    icons = client.get("/manifest.webmanifest").json()["icons"]
    for icon in icons:
        width, height = struct.unpack(">II", find_static_file(icon["src"]).read_bytes()[16:24])
        assert icon["sizes"] == f"{width}x{height}"
    assert {icon["sizes"] for icon in icons} == {"192x192", "512x512"}


def test_service_worker_caches_every_module_that_the_game_imports(client):
    files = get_worker_config(client)["files"]
    scripts = [find_static_file(url) for url in files if re.match(r"/static/play/.*\.js", url)]
    imported = {
        f"/static/play/{name}"
        for script in scripts
        for name in re.findall(r'from "\./(.+)"', script.read_text())
    }
    assert imported
    assert imported <= set(files)


@pytest.mark.parametrize("name", ["site/theme.css", "play/selectors.js"])
def test_service_worker_changes_with_a_cached_file(client, tmp_path, name):
    before = get_worker_config(client)["release"]
    assert get_worker_config(client)["release"] == before
    with simulate_upgrade(tmp_path, {name: "/* Later */"}):
        assert get_worker_config(client)["release"] != before


@pytest.mark.django_db
@pytest.mark.parametrize("path", ["/table", "/table/no-connection", "/service-worker.js"])
def test_cached_pages_are_the_same_for_every_user(client, path):
    guest_response = client.get(path)
    assert not guest_response.cookies
    assert "no-cache" in guest_response["Cache-Control"]
    client.force_login(get_user_model().objects.create_user("player-1"))
    assert client.get(path).content == guest_response.content
