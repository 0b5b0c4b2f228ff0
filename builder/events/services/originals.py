"""Store what a submitted list was parsed from. `visibility.py` decides who may see it."""

from dataclasses import replace

from django.db.models import Sum
from django.db.models.functions import Length

from builder.events.models import Entry, Original
from builder.guards.storage import charge_storage
from builder.reviews.services import charge_review_images
from builder.reviews.types import ListReview, write_review_json

MAX_ORIGINAL_BYTES_PER_ENTRY = 8 * 2**20


def store_original(entry: Entry, review: ListReview | None) -> Original | None:
    """Store the original and the answers of `review` for `entry`, or return None if it has none.

    A list is never rejected for the size of its original. Past the entry's quota or the network's
    limit on images, only the text is stored, and nothing if that exceeds the quota too.
    """
    if review is None or not (review.has_original or review.answers or review.parse_result.notes):
        return None
    review = replace(review, previous_key="")
    used_bytes = entry.originals.aggregate(size=Sum(Length("review_json"), default=0))["size"]
    text_bytes = len(write_review_json(replace(review, images=()), with_party=False))
    spare_bytes = MAX_ORIGINAL_BYTES_PER_ENTRY - used_bytes - text_bytes
    if spare_bytes < 0:
        return None
    if sum(map(len, review.images)) > spare_bytes:
        review = replace(review, images=())
    charge_storage(text_bytes, reserve_key=f"entry {entry.key}")
    review_json = write_review_json(charge_review_images(review), with_party=False)
    return entry.originals.create(review_json=review_json)
