from types import SimpleNamespace

import pytest
from django.http import HttpResponse

from builder.guards import errors
from builder.guards import middleware as guards_middleware


@pytest.mark.parametrize(
    ("duration", "database_fails", "received_at", "expected_status"),
    [(10, True, 105, 503), (10, True, 110, 200), (1, True, 100, 200), (10, False, 105, 200)],
    ids=["queued behind a timeout", "received after it", "fast failure", "slow success"],
)
def test_only_a_request_queued_behind_a_database_timeout_is_rejected(
    rf, monkeypatch, duration, database_fails, received_at, expected_status
):
    clock = SimpleNamespace(now=100, time=lambda: clock.now)
    monkeypatch.setattr(guards_middleware, "time", clock)

    def get_response(request):
        if request.path == "/first":
            clock.now += duration
            if database_fails:
                return errors.render_database_unavailable(request)
        return HttpResponse()

    middleware = guards_middleware.BacklogMiddleware(get_response)
    middleware(rf.get("/first"))
    response = middleware(rf.get("/second", **{guards_middleware.ARRIVAL_TIME_KEY: received_at}))
    assert response.status_code == expected_status
