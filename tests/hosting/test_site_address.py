"""Shareable links contain an address that other devices can reach, or no address."""

import socket
from types import SimpleNamespace

import pytest

from builder import site_address
from tests.support.pdfs import extract_pdf_text
from tests.support.round_players import create_published_round
from tests.support.rounds import get_round_url
from tests.support.saved_parties import save_party_for
from tests.support.tournament import (
    STARTER,
    enter_player,
    make_event,
    make_logged_in_client,
    reverse_event_url,
)

LOOPBACK = {"Host": "127.0.0.1:8000"}


@pytest.fixture
def dns(monkeypatch):
    """Simulate a laptop named Desk with Docker and Wi-Fi addresses. Return its DNS records."""
    table = {}
    ips = [SimpleNamespace(ip=ip) for ip in ("127.0.0.1", "172.17.0.1", "192.168.1.20")]

    def resolve_name(name):
        if name not in table:
            raise socket.gaierror
        return name, [], table[name]

    monkeypatch.setattr(site_address.ifaddr, "get_adapters", lambda: [SimpleNamespace(ips=ips)])
    monkeypatch.setattr(socket, "gethostname", lambda: "Desk")
    monkeypatch.setattr(socket, "gethostbyname_ex", resolve_name)
    site_address.is_resolvable_to.cache_clear()
    return table


@pytest.mark.parametrize(
    ("resolved", "first_host"),
    [(["192.168.1.20"], "desk.local"), (["127.0.1.1"], "192.168.1.20"), (None, "192.168.1.20")],
)
def test_the_local_name_is_first_if_it_resolves_to_this_machine(dns, resolved, first_host):
    if resolved:
        dns["desk.local"] = resolved
    urls = site_address.list_network_urls("0.0.0.0", 8000)
    assert urls[0] == f"http://{first_host}:8000"
    assert urls[-2:] == ["http://192.168.1.20:8000", "http://172.17.0.1:8000"]


@pytest.mark.parametrize(
    ("listening_host", "request_host", "expected"),
    [
        ("0.0.0.0", "127.0.0.1:8000", "http://192.168.1.20:8000"),
        ("0.0.0.0", "localhost:8000", "http://192.168.1.20:8000"),
        ("0.0.0.0", "10.0.0.5:8000", "http://10.0.0.5:8000"),
        ("127.0.0.1", "[::1]:8000", ""),
    ],
)
def test_the_shareable_url(rf, dns, monkeypatch, settings, listening_host, request_host, expected):
    settings.ALLOWED_HOSTS = ["*"]
    monkeypatch.setattr(site_address, "_listening_address", (listening_host, 8000))
    request = rf.get("/", headers={"Host": request_host})
    assert site_address.get_shareable_site_url(request) == expected


@pytest.mark.parametrize("listening_host", ["0.0.0.0", "127.0.0.1"])
def test_no_print_or_export_carries_a_loopback_address(db, dns, monkeypatch, listening_host):
    monkeypatch.setattr(site_address, "_listening_address", (listening_host, 8000))
    links = []
    monkeypatch.setattr(
        "builder.printing.sheets.get_or_render_pdf",
        lambda content, _: links.append(content["link"]) or b"",
    )
    event, judge, is_reachable = (
        make_event(),
        make_logged_in_client("judge"),
        listening_host == "0.0.0.0",
    )
    entry, saved_party = enter_player(event, "A"), save_party_for(judge, STARTER)
    create_published_round(event, (entry, enter_player(event, "B")))

    for path in (
        reverse_event_url("poster_pdf", event.key),
        get_round_url("pairings_pdf", event, 1),
    ):
        text = extract_pdf_text(judge.get(path, headers=LOOPBACK).content)
        assert ("127.0.0.1" in text, "192.168.1.20" in text) == (False, is_reachable)
    for path in (
        f"/parties/{saved_party.key}/sheet.pdf",
        reverse_event_url("entry_pdf", event.key, entry.key, 0),
    ):
        judge.get(path, headers=LOOPBACK)
        assert links.pop().startswith("http://192.168.1.20:8000/l/" if is_reachable else "EF1")
    judge.post(f"/parties/{saved_party.key}/share")
    for path in (f"/parties/{saved_party.key}/share", reverse_event_url("invite", event.key)):
        page = judge.get(path, headers=LOOPBACK).text
        assert ("192.168.1.20" in page, "Phones cannot" in page) == (is_reachable, not is_reachable)
    assert "127.0.0.1" not in judge.get(f"/parties/{saved_party.key}/export", headers=LOOPBACK).text
