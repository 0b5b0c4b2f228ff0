"""Read settings from environment variables. An invalid value raises an error that names it."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

_MAIL_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
# FULL syncs each commit before it is acknowledged. macOS also needs fullfsync for that.
_SQLITE_PRAGMAS = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON"
# These detect an unreachable host. builder/hosting/database_timeouts.py covers a hung one.
_POSTGRESQL_OPTIONS = {
    "connect_timeout": 5,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
}
_PERCENT_ENCODING_HINT = (
    " Use percent-encoding in the user and password: %23 for #, %2F for /, %3F for ?."
)


def get_string(name: str) -> str:
    """Return the environment variable `name` without enclosing whitespace or quotes, or "".

    Docker and `set` on Windows keep such quotes in the value.
    """
    value = os.environ.get(name, "").strip()
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return value[1:-1] if is_quoted else value


def get_integer(name: str, default: int) -> int:
    value = get_string(name) or str(default)
    if not value.isdecimal():
        raise ImproperlyConfigured(f"{name} must be a whole number, not “{value}”.")
    return int(value)


def get_site_url() -> SplitResult:
    return _parse_url("ELDFALL_URL", ("http", "https"), "https://eldfall.example.org")


def get_mail_config() -> dict[str, Any]:
    example = "smtp://user:password@mail.example.org"
    url = _parse_url("ELDFALL_MAIL_URL", tuple(_MAIL_PORTS), example, _PERCENT_ENCODING_HINT)
    if url.scheme and not get_string("ELDFALL_URL"):
        raise ImproperlyConfigured("ELDFALL_MAIL_URL needs ELDFALL_URL, for the links in mail.")
    return {
        "scheme": url.scheme,
        "host": url.hostname or "",
        "port": url.port or _MAIL_PORTS.get(url.scheme, 25),
        "user": unquote(url.username or ""),
        "password": unquote(url.password or ""),
    }


def get_database_config(data_dir: Path) -> dict[str, Any]:
    url = get_string("DATABASE_URL")
    if not url:
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": data_dir / "eldfall.sqlite3",
            "CONN_MAX_AGE": None,
            # In the default mode, a read transaction that starts to write fails without waiting.
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 20,
                "init_command": _SQLITE_PRAGMAS,
            },
        }
    try:
        config = dict(dj_database_url.parse(url, conn_max_age=600, conn_health_checks=True))
    except ValueError:
        config = {}
    if config.get("ENGINE") != "django.db.backends.postgresql" or not config["NAME"]:
        raise ImproperlyConfigured(
            "DATABASE_URL must look like postgres://user:password@host/name."
            + _PERCENT_ENCODING_HINT
        )
    url_options: Any = config.get("OPTIONS", {})
    return config | {"OPTIONS": _POSTGRESQL_OPTIONS | url_options}


def _parse_url(name: str, schemes: tuple[str, ...], example: str, hint: str = "") -> SplitResult:
    try:
        url = urlsplit(get_string(name).rstrip("/"))
        # An unencoded #, / or ? in a password ends the host early, and shows up as one of these.
        suffix = url.path or url.query or url.fragment
        if not get_string(name) or (
            url.scheme in schemes and url.hostname and url.port != 0 and not suffix
        ):
            return url
    except ValueError:
        pass
    raise ImproperlyConfigured(f"{name} must look like {example}, with no path.{hint}")
