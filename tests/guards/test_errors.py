import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError
from django.http import HttpResponse
from django.test import Client
from django.urls import include, path
from django.utils.http import urlencode

from builder.accounts.models import User
from builder.jobs.exceptions import PoolStoppedError
from builder.printing.pdf import PrintingUnavailableError
from eldfall.urls import handler400, handler403, handler404, handler500  # noqa: F401

FORM_CONTENT_TYPE, MB = "application/x-www-form-urlencoded", 2**20
EXCEPTIONS = {
    "bug": KeyError("secret"),
    "down": OperationalError("secret"),
    "no": PermissionDenied(),
}
EXCEPTIONS["pango"] = PrintingUnavailableError("Install Pango.")
EXCEPTIONS["stopping"] = PoolStoppedError()


def raise_exception(request, exception_name):
    raise EXCEPTIONS[exception_name]


def count_input(request):
    return HttpResponse(f"{len(request.POST.get('party', ''))} {len(request.FILES.getlist('f'))}")


def search_users(request):
    return HttpResponse(User.objects.filter(username=request.GET["q"]).count())


_routes = [
    path("fail/<exception_name>", raise_exception),
    path("take", count_input),
    path("search", search_users),
]
urlpatterns = [path("", include("eldfall.urls")), *_routes, path("api/", include(_routes))]
pytestmark = [pytest.mark.django_db, pytest.mark.urls(__name__)]


CASES = {
    "unknown host": (
        400,
        lambda client, prefix: client.get(f"{prefix}/take", HTTP_HOST="elsewhere.example.org"),
    ),
    "garbled upload": (
        400,
        lambda client, prefix: client.generic("POST", f"{prefix}/take", "x", "multipart/form-data"),
    ),
    "forbidden": (403, lambda client, prefix: client.get(f"{prefix}/fail/no")),
    "no token": (
        403,
        lambda client, prefix: Client(enforce_csrf_checks=True).post(f"{prefix}/take"),
    ),
    "no route": (404, lambda client, prefix: client.get(f"{prefix}/nothing")),
    "nul in path": (404, lambda client, prefix: client.get(f"{prefix}/fail/%00")),
    "large form": (
        413,
        lambda client, prefix: client.post(
            f"{prefix}/take", "x" * (4 * MB + 1), content_type=FORM_CONTENT_TYPE
        ),
    ),
    "large upload": (
        413,
        lambda client, prefix: client.post(f"{prefix}/take", {"a": 1}, CONTENT_LENGTH=34 * MB),
    ),
    "many files": (
        413,
        lambda client, prefix: client.post(f"{prefix}/take", {"f": make_uploads(1001, 1)}),
    ),
    "many fields": (
        413,
        lambda client, prefix: client.post(
            f"{prefix}/take", "a=1&" * 5001, content_type=FORM_CONTENT_TYPE
        ),
    ),
    "bug": (500, lambda client, prefix: client.get(f"{prefix}/fail/bug")),
    "cannot print": (503, lambda client, prefix: client.get(f"{prefix}/fail/pango")),
    "server stopping": (503, lambda client, prefix: client.get(f"{prefix}/fail/stopping")),
    "database down": (503, lambda client, prefix: client.get(f"{prefix}/fail/down")),
}


def make_uploads(count, size):
    return [SimpleUploadedFile(f"{number}.txt", b"x" * size) for number in range(count)]


@pytest.mark.parametrize(("status", "send_request"), CASES.values(), ids=CASES)
def test_each_error_is_html_for_pages_and_problem_json_for_api(status, send_request):
    client = Client(raise_request_exception=False)
    page, problem = send_request(client, ""), send_request(client, "/api")
    assert (page.status_code, problem.status_code) == (status, status)
    assert 'class="page error-page"' in page.text
    assert problem["Content-Type"] == "application/problem+json"
    assert problem.json()["status"] == status and problem.json()["detail"]
    for response in (page, problem):
        assert "default-src 'self'" in response["Content-Security-Policy"]
        assert "secret" not in response.text


def test_a_wrong_method_is_explained(client):
    response = client.get("/account/logout")
    assert (response.status_code, response["Allow"]) == (405, "POST")
    assert "takes POST, not GET" in response.text


def test_refresh_header_is_sent_only_for_get(client):
    assert client.get("/fail/down")["Refresh"] == "10"
    assert "Refresh" not in client.post("/fail/down")


def test_unvalidated_nul_character_does_not_cause_500(client, settings):
    on_sqlite = "sqlite" in settings.DATABASES["default"]["ENGINE"]
    assert client.get("/search?q=%00").status_code == (200 if on_sqlite else 400)


def test_form_accepts_one_url_encoded_megabyte(client):
    assert (
        client.post("/take", urlencode({"party": '"' * MB}), content_type=FORM_CONTENT_TYPE).text
        == f"{MB} 0"
    )


def test_upload_accepts_1000_files_or_32_mb(client):
    assert client.post("/take", {"f": make_uploads(1000, 10)}).text == "0 1000"
    assert client.post("/take", {"f": make_uploads(32, MB)}).text == "0 32"


def test_overflowing_number_in_admin_filter_is_rejected(client):
    client.force_login(User.objects.create_superuser("host"))
    response = client.get(f"/admin/axes/accessattempt/?attempt_time__year={2**31}")
    assert response.status_code == 400
    assert "too large" in response.text
