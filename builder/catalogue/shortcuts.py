"""View helpers that raise `Http404` for an edition that is not installed."""

from django.http import Http404

from builder.catalogue.cache import EditionNotInstalledError, get_catalogue
from builder.catalogue.models import Edition
from rules import Catalogue


def get_catalogue_or_404(edition_id: str | None) -> Catalogue:
    try:
        return get_catalogue(edition_id or None)
    except EditionNotInstalledError as error:
        raise Http404(str(error)) from None


def lock_edition_or_404(edition_id: str) -> None:
    """Lock the edition against deletion until the transaction ends, or raise `Http404`.

    Call it in the transaction that first stores a reference to `edition_id`. An official edition is
    not locked, since it cannot be deleted.
    """
    if not get_catalogue_or_404(edition_id).edition.official:
        rows = Edition.objects.select_for_update().exclude(published=None)
        if not rows.filter(pk=edition_id).values_list("pk"):
            raise Http404(str(EditionNotInstalledError(edition_id)))
