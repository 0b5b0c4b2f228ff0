"""Views that add, crop, remove and serve a profile's photo."""

from dataclasses import asdict

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from builder.accounts.guests import (
    build_browser_owner_filter,
    build_owner_filter,
    get_or_create_owner,
)
from builder.catalogue.shortcuts import get_catalogue_or_404
from builder.photos import images
from builder.photos import services as photo_services
from builder.photos.forms import CropForm
from builder.photos.images import PhotoRejectedError
from builder.photos.models import Crop, Photo
from builder.photos.presenters import build_card_frame
from builder.printing.cards.content import make_jpeg_data_uri
from builder.printing.options import get_card_options


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def edit_photo(request: HttpRequest, profile_id: str) -> HttpResponse:
    catalogue = get_catalogue_or_404(request.GET.get("edition"))
    photos = _get_owned_photos(request).filter(profile=profile_id)
    if profile_id not in catalogue.profiles and not photos.exists():
        raise Http404
    error_message = ""
    if request.method == "POST":
        try:
            return redirect(_handle_photo_action(request, profile_id, photos))
        except PhotoRejectedError as error:
            error_message = str(error)
    photo = photos.filter(removed=None).first()
    undo_key = _sanitize_photo_key(request.GET.get("undo"))
    context = {
        "catalogue": catalogue,
        "name": catalogue.get_profile_name(profile_id),
        "photo": photo,
        "square": photo and make_jpeg_data_uri(photo.square),
        "card_frame": photo and build_card_frame(profile_id, catalogue, get_card_options(request)),
        "form": photo and CropForm(initial=asdict(photo.crop)),
        "restorable_photo": photos.exclude(removed=None).filter(key=undo_key).first(),
        "error_message": error_message,
        "current_url": _build_current_url(request),
        "return_url": _get_return_url(request),
        "max_bytes": images.MAX_UPLOAD_BYTES,
        "max_megabytes": images.MAX_UPLOAD_MEGABYTES,
        "file_too_large_message": images.make_file_size_error(),
    }
    return render(request, "photos/edit.html", context, status=400 if error_message else 200)


@require_safe
@never_cache  # a cached copy would outlast the photo's removal
def serve_photo_image(request: HttpRequest, key: str, column: str) -> HttpResponse:
    photos = _get_owned_photos(request).filter(removed=None)
    jpeg = getattr(get_object_or_404(photos.only(column), key=key), column)
    return HttpResponse(bytes(jpeg), content_type="image/jpeg")


@require_safe
@never_cache
def list_photo_keys(request: HttpRequest) -> JsonResponse:
    keys = Photo.objects.filter(build_browser_owner_filter(request), removed=None).values_list(
        "key", flat=True
    )
    return JsonResponse({"keys": list(keys)})


def _get_owned_photos(request: HttpRequest) -> QuerySet[Photo]:
    return Photo.objects.filter(build_owner_filter(request))


def _handle_photo_action(request: HttpRequest, profile_id: str, photos: QuerySet[Photo]) -> str:
    """Crop, remove or restore one of `photos`, or else add the upload. Return the redirect URL.

    The POST field `crop`, `remove` or `restore` selects the action. Its value is the photo's key,
    so a stale page cannot modify another photo. Raise PhotoRejectedError if the action fails.
    """
    if "crop" in request.POST:
        _save_posted_crop(
            request,
            photos.filter(key=_sanitize_photo_key(request.POST["crop"]), removed=None).first(),
        )
        return _get_return_url(request)
    if "remove" in request.POST:
        photo = photos.filter(key=_sanitize_photo_key(request.POST["remove"])).first()
        if photo:
            photo_services.remove_photo(photo)
        return _build_current_url(request, undo_key=photo.key if photo else None)
    if "restore" in request.POST:
        photo = photos.filter(key=_sanitize_photo_key(request.POST["restore"])).first()
        if photo is None:
            raise PhotoRejectedError(photo_services.PHOTO_PURGED_MESSAGE, code="photo-purged")
        photo_services.restore_photo(photo)
        return _build_current_url(request)
    return _build_current_url(request, undo_key=_add_uploaded_photo(request, profile_id))


def _add_uploaded_photo(request: HttpRequest, profile_id: str) -> str | None:
    upload = request.FILES.get("photo")
    if upload is None:
        raise PhotoRejectedError(_("Choose a photo first."), code="no-photo")
    photo_services.check_photo_quota(
        _get_owned_photos(request), profile_id
    )  # before the expensive decoding
    full_jpeg = images.normalize_uploaded_image(upload.read(images.MAX_UPLOAD_BYTES + 1))
    return photo_services.add_photo(get_or_create_owner(request), profile_id, full_jpeg)


def _save_posted_crop(request: HttpRequest, photo: Photo | None) -> None:
    form = CropForm(request.POST)
    if photo is None:
        raise PhotoRejectedError(
            _("That photo was replaced or removed meanwhile, so the crop was not saved."),
            code="photo-replaced",
        )
    if not form.is_valid():
        raise PhotoRejectedError(
            _("That crop is outside the picture, so it was not saved."), code="invalid-crop"
        )
    photo_services.set_crop(photo, Crop(**form.cleaned_data))
    messages.success(request, "The photo is saved.")


def _sanitize_photo_key(text: str | None) -> str:
    """Return `text` if it is alphanumeric, else "". PostgreSQL rejects a NUL in a query."""
    return text if text and text.isalnum() else ""


def _build_current_url(request: HttpRequest, undo_key: str | None = None) -> str:
    query = request.GET.copy()
    query.setlist("undo", [undo_key] if undo_key else [])
    return f"{request.path}?{query.urlencode()}".rstrip("?")


def _get_return_url(request: HttpRequest) -> str:
    path = request.GET.get("next", "")
    is_local = path.startswith("/") and url_has_allowed_host_and_scheme(path, allowed_hosts=None)
    return path if is_local else reverse("parties:collection")
