import pytest


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("192.168.1.20:8000", 200),
        ("[fd00::1]:8000", 200),
        ("laptop.local:8000", 200),
        ("elsewhere.example.org", 400),
        ("192.168.1.20.example.org", 400),
    ],
)
def test_ip_addresses_and_local_names_are_allowed_by_default(client, db, host, status):
    assert client.get("/healthz", HTTP_HOST=host).status_code == status


def test_ip_address_host_is_rejected_when_site_url_is_set(client, db, settings):
    settings.SITE_URL = "https://club.example.org"
    assert client.get("/healthz", HTTP_HOST="192.168.1.20").status_code == 400


@pytest.mark.parametrize(
    ("proxies", "forwarded", "client_address"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "192.0.2.1, 192.0.2.2", "192.0.2.2"),
        (2, "192.0.2.1, 192.0.2.2, 10.0.0.1", "192.0.2.2"),
        (2, "192.0.2.1", "127.0.0.1"),
        (1, "nonsense", "127.0.0.1"),
    ],
)
def test_only_addresses_from_configured_proxies_are_trusted(
    client, db, settings, proxies, forwarded, client_address
):
    settings.PROXIES = proxies
    request = client.get("/healthz", HTTP_X_FORWARDED_FOR=forwarded).wsgi_request
    assert request.META["REMOTE_ADDR"] == client_address
