"""Create a `ListReview` from a user's input, and store it between requests.

A stored review is a `StoredReview` row, which is purged when it expires, or earlier if there are
more than `MAX_STORED_REVIEWS`. If the row cannot be stored, the page carries the review instead,
without its images, as a signed key that is too long for a URL.
"""

import json
from base64 import b64encode
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from itertools import accumulate
from typing import Any

from django.core import signing
from django.utils import timezone
from django.utils.crypto import get_random_string
from django.utils.translation import gettext_lazy as _

from builder.catalogue.cache import get_catalogue
from builder.guards import errors
from builder.guards.ratelimit import PHOTO_STORAGE
from builder.guards.storage import StorageLimitExceededError, charge_storage
from builder.lists.detection import has_page_images
from builder.lists.exceptions import ParseError
from builder.lists.formats.document import read_document, write_document
from builder.lists.parsing import decode_text
from builder.lists.tasks import render_page_images
from builder.lists.types import ParseDefaults, ParseResult
from builder.parties.links import parse_any_list
from builder.reviews.models import StoredReview
from builder.reviews.prompts import Resolution
from builder.reviews.types import (
    MAX_ORIGINAL_LENGTH,
    ListReview,
    deserialize_review,
    serialize_review,
    write_review_json,
)
from rules import Party, Question
from rules.constraints import PartyConstraints
from rules.messages import Message
from rules.questions import add_questions

REVIEW_RETENTION = timedelta(days=1)
MAX_STORED_REVIEWS = 5000
MAX_IMAGES_LENGTH = 2 * 2**20  # of one original, in base64. Later pages are left out.
_SIGNING_SALT = "step0000"  # open pages hold keys that were signed with it
# A character takes at most 4 bytes.
_MAX_DECODED_BYTES = 4 * MAX_ORIGINAL_LENGTH


def create_review(data: bytes | str, constraints: PartyConstraints) -> ListReview:
    """Parse the list in `data`, with the settings of `constraints` as defaults.

    Raise ParseError if it cannot be parsed. Do not call this in a transaction.
    """
    defaults = ParseDefaults.from_constraints(constraints)
    parse_result = parse_any_list(data, edition=constraints.edition, defaults=defaults)
    # An e-mail's other pictures, such as a signature's logo, are not the list's original.
    source = parse_result.embedded_file or (b"" if parse_result.format == "email" else data)
    return ListReview(parse_result, images=_encode_page_images(source))


def create_empty_review(data: bytes, constraints: PartyConstraints) -> ListReview:
    """Return a review with no models that shows `data`, a file that could not be parsed."""
    images, text = _encode_page_images(data), ""
    if len(data) <= _MAX_DECODED_BYTES and not images:
        with suppress(ParseError):
            text = "\n".join(decode_text(data)[0].splitlines())
    party = constraints.apply_to(Party(edition="", size=1))
    return ListReview(ParseResult(party, "text", original=text), images=images)


def correct_review_text(review: ListReview, text: str, constraints: PartyConstraints) -> ListReview:
    """Return `review` with `text` parsed in place of its own. Its original is retained.

    Raise ParseError if `text` cannot be parsed.
    """
    constraints = replace(constraints, edition=constraints.edition or review.party.edition)
    parse_result = create_review(text, constraints).parse_result
    # The rest of the text still comes from OCR.
    party = add_questions(parse_result.party, filter(_is_picture_question, review.party.questions))
    return replace(
        review,
        parse_result=replace(parse_result, party=party),
        answers=(),
        uncorrected_text=review.uncorrected_text or review.text,
    )


def _is_picture_question(question: Question) -> bool:
    return isinstance(question.content, Message) and question.content.code == "confirm-picture"


def apply_resolution(review: ListReview, resolution: Resolution) -> ListReview:
    """Return `review` with the party of `resolution`, and with its summaries as further answers."""
    parse_result = replace(review.parse_result, party=resolution.party)
    return replace(
        review, parse_result=parse_result, answers=(*review.answers, *resolution.summaries)
    )


def _encode_page_images(data: bytes | str) -> tuple[str, ...]:
    pages: list[bytes] = []
    if isinstance(data, bytes) and has_page_images(data):
        with suppress(ParseError):  # The extracted text is shown instead.
            pages = render_page_images(data)
    images = [b64encode(page).decode() for page in pages]
    fitting_count = sum(length <= MAX_IMAGES_LENGTH for length in accumulate(map(len, images)))
    return tuple(images[:fitting_count])


def charge_review_images(review: ListReview) -> ListReview:
    """Count the images of `review` as stored. Return it without them if they exceed the limit."""
    try:
        if review.images:
            charge_storage(sum(map(len, review.images)), PHOTO_STORAGE)
    except StorageLimitExceededError:
        return replace(review, images=())
    return review


def store_review(review: ListReview) -> str:
    """Store `review` in a new row and return its key for `load_review`.

    The oldest reviews beyond `MAX_STORED_REVIEWS` are deleted, whoever made them. If the disk is
    full, or the client's network has reached its storage limit, return `_sign_review(review)`.
    Raise ParseError if the party is not a valid party document.
    """
    read_document(write_document(review.party), get_catalogue)
    if not is_stored_key(review.previous_key):
        review = replace(review, previous_key="")
    with errors.suppress_disk_full(), suppress(StorageLimitExceededError):
        return _insert_review(review)
    return _sign_review(review)


def _sign_review(review: ListReview) -> str:
    """Return a key for `load_review` that holds `review` itself, without its images."""
    payload = serialize_review(replace(review, previous_key="", images=()))
    return signing.dumps(payload, salt=_SIGNING_SALT, compress=True)


def is_stored_key(key: str) -> bool:
    """Return whether `key` names a `StoredReview`, rather than being a signed payload."""
    return key.isalnum()


def _insert_review(review: ListReview) -> str:
    charge_storage(len(write_review_json(replace(review, images=()))))
    stored_review = StoredReview.objects.create(
        key=get_random_string(32),
        payload_json=write_review_json(charge_review_images(review)),
        expire_date=timezone.now() + REVIEW_RETENTION,
    )
    newest_first = StoredReview.objects.order_by("-expire_date").values_list("pk", flat=True)
    if excess_keys := list(newest_first[MAX_STORED_REVIEWS : MAX_STORED_REVIEWS + 100]):
        StoredReview.objects.filter(pk__in=excess_keys).delete()
    return stored_review.key


def _find_payload(key: str) -> Any:
    row = StoredReview.objects.filter(key=key, expire_date__gt=timezone.now()).first()
    return json.loads(row.payload_json) if row else None


def load_review(key: str) -> ListReview:
    payload = _find_payload(key) if is_stored_key(key) else None
    with suppress(signing.BadSignature):
        payload = payload or signing.loads(key, salt=_SIGNING_SALT, max_age=REVIEW_RETENTION)
    if payload is None:
        raise ParseError(_("This page is out of date. Give the list again."), code="review-expired")
    return deserialize_review(payload)


def delete_review(key: str) -> None:
    """Delete the stored review `key`, and those of which it is a correction."""
    while is_stored_key(key) and (payload := _find_payload(key)):
        StoredReview.objects.filter(key=key).delete()
        key = payload["previous"]
