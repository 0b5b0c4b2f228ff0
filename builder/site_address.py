"""The addresses at which other devices can open this site, for links and QR codes."""

import socket
import threading
import time
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address

import ifaddr
from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port

LOOKUP_TIMEOUT_SECONDS = 1
LOOKUP_CACHE_SECONDS = 600
# Loopback, and the link-local range of an adapter without a network.
_UNREACHABLE_PREFIXES = ("127.", "169.254.")
# A venue's Wi-Fi usually uses these. Virtual adapters, such as Docker's, tend to use 172.
_PREFERRED_PREFIXES = ("192.168.", "10.")

# The host and port that `eldfall serve` listens on. Workers inherit it.
_listening_address: tuple[str, int] | None = None


def set_listening_address(host: str, port: int) -> None:
    global _listening_address
    _listening_address = (host, port)


def get_shareable_site_url(request: HttpRequest) -> str:
    """Return the site's root URL as other devices can open it, for shared links and QR codes.

    It is `SITE_URL`, or else the host of `request` unless that is a loopback address, or else the
    server's local network address. Return "" if there is none of these.
    """
    if settings.SITE_URL:
        return str(settings.SITE_URL)
    if not is_loopback(split_domain_port(request.get_host())[0]):
        return get_request_site_url(request)
    network_urls = list_network_urls(*_listening_address) if _listening_address else []
    return next(iter(network_urls), "")


def get_request_site_url(request: HttpRequest) -> str:
    return request.build_absolute_uri("/").rstrip("/")


def is_loopback(host: str) -> bool:
    """Return whether `host` is `localhost`, a subdomain of it, or a loopback or unspecified IP."""
    try:
        address = ip_address(host.strip("[]"))
    except ValueError:
        return f".{host}".endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def format_site_url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def list_network_urls(host: str, port: int) -> list[str]:
    """Return the root URLs at which other devices can reach a server bound to `host` and `port`.

    The machine's `.local` name comes first, if it resolves. Guests' cookies are tied to the host
    name, and that name stays the same when the IP address changes.
    """
    if host != "0.0.0.0":
        return [] if is_loopback(host) else [format_site_url(host, port)]
    addresses = _list_local_addresses()
    name = f"{socket.gethostname().partition('.')[0].lower()}.local"
    cache_period = int(time.monotonic() // LOOKUP_CACHE_SECONDS)
    hosts = [name, *addresses] if is_resolvable_to(name, addresses, cache_period) else addresses
    return [format_site_url(network_host, port) for network_host in hosts]


def _list_local_addresses() -> tuple[str, ...]:
    addresses = [
        address.ip
        for adapter in ifaddr.get_adapters()
        for address in adapter.ips
        # An IPv6 address is a tuple.
        if isinstance(address.ip, str) and not address.ip.startswith(_UNREACHABLE_PREFIXES)
    ]
    return tuple(sorted(addresses, key=lambda address: not address.startswith(_PREFERRED_PREFIXES)))


@lru_cache(maxsize=1)
def is_resolvable_to(name: str, addresses: tuple[str, ...], cache_period: int) -> bool:
    """Return whether host `name` resolves to one of `addresses` within `LOOKUP_TIMEOUT_SECONDS`.

    `cache_period` is only part of the `lru_cache` key: a new value forces a new lookup.
    """
    resolved_addresses: list[str] = []

    def resolve_name() -> None:
        with suppress(OSError, UnicodeError):
            resolved_addresses.extend(socket.gethostbyname_ex(name)[2])

    # In a thread, because a lookup has no timeout of its own.
    thread = threading.Thread(target=resolve_name, daemon=True)
    thread.start()
    thread.join(LOOKUP_TIMEOUT_SECONDS)
    return any(address in addresses for address in resolved_addresses)
