"""The health check endpoint, for monitoring services."""

from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from builder.guards import errors


@require_safe
@never_cache
def check_health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
        is_full = errors.is_disk_full()
    except Error as error:
        if not (is_full := errors.is_disk_full_error(error)):
            return errors.render_database_unavailable(request)
    if is_full:
        return errors.make_problem_response(
            507, "The database’s disk is full, so nothing can be saved."
        )
    return JsonResponse({"status": "ok"})
