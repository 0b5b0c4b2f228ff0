import sqlite3
from contextlib import contextmanager

import pytest
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.test import Client
from django.urls import reverse

from builder.commands.management.commands import serve
from builder.guards import errors, ratelimit
from builder.guards.ratelimit import MAILS
from builder.lists.formats.document import write_json
from builder.printing import cache
from tests.support.saved_parties import save_party_for
from tests.support.tournament import STARTER, get_hidden_fields

pytestmark = pytest.mark.django_db


@contextmanager
def simulate_full_disk():
    def reject_writes(execute, sql, *arguments):
        if sql.split()[0] in ("INSERT", "UPDATE"):
            cause = sqlite3.OperationalError("database or disk is full")
            cause.sqlite_errorcode = sqlite3.SQLITE_FULL
            raise OperationalError(*cause.args) from cause
        return execute(sql, *arguments)

    with connection.execute_wrapper(reject_writes):
        yield
    assert Client().get("/healthz").status_code == 200


@pytest.mark.django_db(transaction=True)
def test_list_checks_work_and_writes_return_507(client, rate_limit_clock):
    saved_party = save_party_for(client, STARTER)
    token = {
        "csrfmiddlewaretoken": get_hidden_fields(client.get(reverse("check:form")))[
            "csrfmiddlewaretoken"
        ]
    }
    with simulate_full_disk():
        assert client.get(f"{saved_party.get_absolute_url()}/odds").status_code == 200
        page = client.post(reverse("check:form"), token | {"text": write_json(STARTER)})
        assert page.context["verdict"].legal
        game = {"size": 30, "play": "rivalry", "kind": "party", "faction": STARTER.faction}
        page = client.post(reverse("check:answer"), get_hidden_fields(page) | game)
        assert (page.status_code, page.context["verdict"].legal) == (200, False)
        for response in (
            client.post(reverse("check:answer"), get_hidden_fields(page) | {"save": "1"}),
            client.get("/healthz"),
        ):
            assert (response.status_code, "disk is full" in response.text) == (507, True)


def test_rates_are_still_limited(rate_limit_clock):
    with simulate_full_disk():
        assert [ratelimit.count_usage(MAILS, "Ann") for _ in range(4)] == [0, 0, 0, 500]


@pytest.mark.django_db(transaction=True)
def test_server_starts_and_deletes_print_cache(monkeypatch, empty_cache, capsys):
    cache.get_or_render_pdf("cards", lambda: b"%PDF")
    monkeypatch.setattr(serve, "ensure_database_ready", lambda: None)
    monkeypatch.setattr(serve, "run_site", lambda listener, worker_count, on_ready: on_ready())
    with simulate_full_disk(), monkeypatch.context() as patch:
        patch.setattr(errors, "is_sqlite_disk_full", lambda: True)
        call_command("serve", port=0)
    output = capsys.readouterr().out
    assert "Eldfall is at" in output and "first staff" not in output
    assert not cache.get_cache_directory().exists()


@pytest.mark.django_db(transaction=True)
def test_start_that_must_write_reports_full_disk(monkeypatch):
    monkeypatch.setattr(serve, "ensure_database_ready", serve.create_first_staff_token)
    with simulate_full_disk(), pytest.raises(CommandError, match="Make room"):
        call_command("serve", port=0)
