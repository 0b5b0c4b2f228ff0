"""Periodic background tasks. Each worker runs them in threads, so a host needs no cron job."""

import logging
import random
import threading
import time
from datetime import timedelta

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import Error, connection
from django.urls import reverse
from django.utils import timezone

from builder.catalogue.cache import get_catalogue
from builder.events.tasks import list_expired_records
from builder.fonts import WEB_FACE_NAMES, get_web_font_path
from builder.guards.idempotency import purge_expired_forms
from builder.parties import idempotency
from builder.parties.models import Receipt, SavedParty
from builder.photos import services as photo_services
from builder.printing.cache import evict_personal_pdfs
from builder.reviews.models import StoredReview
from builder.transactions import delete_in_batches

log = logging.getLogger(__name__)

DELETED_PARTY_RETENTION = timedelta(days=30)
# Deleting an account or an event evicts at once, but only on the server that handles it.
PERSONAL_PDF_IDLE_SECONDS = 3600


def warm_catalogue_and_urls() -> None:
    """Import every view and load the current catalogue, so that no user waits for that."""
    reverse("home")
    get_catalogue()


def warm_web_fonts() -> None:
    """Generate the fonts that block every page's first paint, unless they are cached on disk."""
    try:
        for face_name in WEB_FACE_NAMES:
            get_web_font_path(face_name, "latin")
    except OSError as error:
        log.error("Generating the web fonts failed, and will be retried on request: %s", error)


def purge_expired_data() -> None:
    now = timezone.now()
    evict_personal_pdfs(PERSONAL_PDF_IDLE_SECONDS)
    purge_expired_forms()
    delete_in_batches(Session.objects.filter(expire_date__lt=now))
    delete_in_batches(
        AccessAttempt.objects.filter(attempt_time__lt=now - settings.AXES_COOLOFF_TIME)
    )
    delete_in_batches(StoredReview.objects.filter(expire_date__lt=now))
    delete_in_batches(SavedParty.objects.filter(deleted__lt=now - DELETED_PARTY_RETENTION))
    delete_in_batches(photo_services.get_expired_photos())
    for expired_records in list_expired_records(now):
        delete_in_batches(expired_records)
    delete_in_batches(
        Receipt.objects.filter(issued__lt=now - timedelta(days=idempotency.RECEIPT_RETENTION_DAYS))
    )


def start_purge_thread() -> None:
    threading.Thread(target=_run_purge_loop, name="purge", daemon=True).start()


def _run_purge_loop() -> None:
    while True:
        time.sleep(random.uniform(1, 2) * 3600)
        try:
            purge_expired_data()
        except Error as error:
            log.error(
                "Purging expired data failed, and will be retried at the next interval: %s", error
            )
        finally:
            connection.close()
