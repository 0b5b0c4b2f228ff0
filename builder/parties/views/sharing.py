"""The page where an owner creates, configures and revokes a party's share link."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from builder.lists.exceptions import ParseError
from builder.lists.formats.code import build_code_path
from builder.lists.limits import MAX_LINK
from builder.parties.models import SavedParty
from builder.parties.selectors import get_owned_party_or_404
from builder.parties.services import parties as party_services
from builder.parties.sharing import SharedParty
from builder.site_address import get_request_site_url, get_shareable_site_url

MAX_SHARE_CODES_KB = 16


class ShareOptionsForm(forms.Form):
    # "keep" leaves a frozen link at its earlier version.
    mode = forms.ChoiceField(choices=[(mode, mode) for mode in ("follow", "freeze", "keep")])
    shows_player = forms.BooleanField(required=False)
    shows_parties = forms.BooleanField(required=False)


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def edit_share_link(request: HttpRequest, key: str) -> HttpResponse:
    saved_party = get_owned_party_or_404(request, key)
    if request.method == "POST":
        return _update_share_link(request, saved_party)
    shared_party = SharedParty(saved_party)
    context = {
        "saved_party": saved_party,
        "catalogue": saved_party.catalogue,
        "shared_party": shared_party,
        "is_frozen_outdated": shared_party.is_frozen
        and saved_party.share_codes != party_services.write_share_codes(saved_party),
        "revoked": request.GET.get("revoked", ""),
        "link": "",
    }
    if saved_party.share_token:
        path = reverse("check:shared", args=[saved_party.share_token])
        site_url = get_shareable_site_url(request)
        context |= {
            "path": path,
            "link": (site_url or get_request_site_url(request)) + path,
            "site_is_local_only": not site_url,
            "code_link": _build_code_link(shared_party, site_url),
        }
    return render(request, "parties/share.html", context)


def _build_code_link(shared_party: SharedParty, site_url: str) -> str:
    """Return the URL that contains the party itself, or "" if no device could open it.

    A sealed list has none either, because that URL's preview has a picture.
    """
    if shared_party.is_sealed:
        return ""
    try:
        path = build_code_path(shared_party.standalone_party)
    except ParseError:  # The edition of a frozen link was deleted.
        return ""
    return site_url + path if site_url and len(path) <= MAX_LINK else ""


def _update_share_link(request: HttpRequest, saved_party: SavedParty) -> HttpResponse:
    query = {}
    if "revoke" in request.POST:
        if signed_token := party_services.sign_share_token(saved_party):
            query["revoked"] = signed_token
        party_services.revoke_share_link(saved_party)
    elif "restore" in request.POST:
        if not party_services.restore_share_link(saved_party, request.POST["restore"]):
            messages.warning(request, gettext("The revoked link can no longer be brought back."))
    elif "save" in request.POST:
        if _save_options(request, saved_party):
            messages.success(request, gettext("The link’s options are saved."))
    elif "mode" not in request.POST or _save_options(request, saved_party):
        party_services.create_share_link(saved_party)
    return redirect(reverse("parties:share", args=[saved_party.key], query=query))


def _save_options(request: HttpRequest, saved_party: SavedParty) -> bool:
    """Store the posted options and return True, or else add an error message and return False."""
    form = ShareOptionsForm(request.POST)
    if not form.is_valid():
        messages.error(request, gettext("Choose whether the link follows later changes."))
        return False
    options = dict(form.cleaned_data)
    mode, codes = options.pop("mode"), ""
    if mode == "keep" and saved_party.share_codes:
        codes = saved_party.share_codes
    elif mode != "follow":
        codes = party_services.write_share_codes(saved_party)
    if len(codes) > MAX_SHARE_CODES_KB * 2**10:
        message = gettext(
            "This list takes %(size)s KB, and a link that stays as it is holds up to %(limit)s KB."
        )
        sizes = {"size": len(codes) // 2**10 + 1, "limit": MAX_SHARE_CODES_KB}
        messages.error(request, message % sizes)
        return False
    party_services.set_share_options(saved_party, codes=codes, **options)
    return True
