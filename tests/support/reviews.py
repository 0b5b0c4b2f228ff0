"""Fill in the confirming screen as a browser would."""

from io import BytesIO

from PIL import ExifTags, Image

from builder.lists.formats.document import write_json
from builder.reviews import services as review_services
from tests.support.tournament import get_hidden_fields


def list_prompted_fields(page):
    return [prompt.field_name for prompt in page.context["screen"].prompts]


def fill_review_form(page, *labels, **fields):
    """Return the fields that `page` would post, with the answers that have `labels` selected."""
    answers, unused_labels = {}, list(labels)
    for prompt in page.context["screen"].prompts:
        values_by_label = {str(label): value for value, label in prompt.options}
        label = next((label for label in unused_labels if label in values_by_label), None)
        if label:
            unused_labels.remove(label)
        if value := values_by_label.get(label, prompt.selected):
            answers[prompt.field_name] = value
    assert not unused_labels
    return get_hidden_fields(page) | answers | fields


def make_photo_with_metadata():
    exif, file = Image.Exif(), BytesIO()
    exif[ExifTags.Base.Artist] = "Secret photographer"
    Image.new("RGB", (200, 100), "white").save(file, "JPEG", exif=exif)
    return file.getvalue()


def stub_ocr(monkeypatch, party):
    """Make every JPEG parse as `party`, so that a test of the pages needs no OCR."""
    parse = review_services.parse_any_list

    def parse_with_stub(data, **options):
        is_jpeg = isinstance(data, bytes) and data.startswith(b"\xff\xd8")
        return parse(write_json(party) if is_jpeg else data, **options)

    monkeypatch.setattr(review_services, "parse_any_list", parse_with_stub)
