import pytest
from django.utils.log import log_response

from builder.guards import errors


@pytest.mark.parametrize(
    ("render_response", "expected_count"),
    [
        (lambda request: errors.render_retry_later(request, "Title", "Detail", 1), 0),
        (lambda request: errors.render_error(request, 503, "Title", "Detail"), 1),
    ],
    ids=["retry later", "other 503"],
)
def test_only_a_request_to_retry_is_not_logged(rf, caplog, render_response, expected_count):
    request = rf.get("/api/v1/cards")
    log_response("Unavailable", response=render_response(request), request=request)
    assert len(caplog.records) == expected_count
