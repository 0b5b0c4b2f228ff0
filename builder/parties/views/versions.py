"""Views that list, save, restore and delete the named versions of a saved party."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from builder.guards.errors import flash_rejection
from builder.lists.exceptions import QuotaExceededError
from builder.lists.presenters import clean_display_name
from builder.parties.forms import PartyNameForm
from builder.parties.presenters.comparison import list_version_rows
from builder.parties.rejections import make_form_error
from builder.parties.selectors import get_owned_party_or_404
from builder.parties.services import versions as version_services
from builder.parties.services.history import StaleRevisionError

STALE_PAGE_MESSAGE = gettext_lazy(
    "The list has changed in another tab or on another device. Check it, and try again."
)
VERSION_MISSING_MESSAGE = gettext_lazy("That version has been deleted.")


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def edit_versions(request: HttpRequest, key: str) -> HttpResponse:
    saved_party = get_owned_party_or_404(request, key)
    error_message = ""
    if request.method == "POST":
        form = PartyNameForm(request.POST)
        error_message = "" if form.is_valid() else str(make_form_error(form))
        if not error_message:
            name = clean_display_name(form.cleaned_data["name"])
            try:
                version_services.save_version(saved_party, name, _get_posted_revision(request))
                return redirect("parties:versions", key)
            except StaleRevisionError:
                error_message = str(STALE_PAGE_MESSAGE)
            except (QuotaExceededError, version_services.VersionNameTakenError) as error:
                error_message = str(error)
    context = {
        "saved_party": saved_party,
        "rows": list_version_rows(saved_party),
        "default_name": version_services.make_default_version_name(saved_party),
        "rejected_name": request.POST.get("name", ""),
        "error_message": error_message,
    }
    return render(request, "parties/versions.html", context, status=400 if error_message else 200)


@require_POST
def restore_version(request: HttpRequest, key: str, version: str) -> HttpResponse:
    saved_party = get_owned_party_or_404(request, key)
    party_version = saved_party.versions.filter(key=version).first()
    if party_version is None:
        messages.error(request, VERSION_MISSING_MESSAGE)
        return redirect("parties:versions", key)
    with flash_rejection(request):
        try:
            version_services.restore_version(
                saved_party, party_version, _get_posted_revision(request)
            )
        except StaleRevisionError:
            messages.error(request, STALE_PAGE_MESSAGE)
        else:
            message = gettext("Back at “%(name)s”. Undo reverses this.")
            messages.success(request, message % {"name": party_version.name})
            return redirect(saved_party)
    return redirect("parties:versions", key)


@require_POST
def delete_version(request: HttpRequest, key: str, version: str) -> HttpResponse:
    get_owned_party_or_404(request, key).versions.filter(key=version).delete()
    return redirect("parties:versions", key)


def _get_posted_revision(request: HttpRequest) -> int:
    """Return the revision that the page showed, or 0, which no party has, if it is invalid."""
    try:
        return int(forms.IntegerField().clean(request.POST.get("revision")))
    except forms.ValidationError:
        return 0
