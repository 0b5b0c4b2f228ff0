from django import forms

from builder.form_errors import DescriptiveForm
from builder.photos.models import MAX_CROP_OFFSET, MAX_ZOOM, MIN_ZOOM


def _make_slider_field(label: str, min_value: int, max_value: int) -> forms.IntegerField:
    widget = forms.NumberInput({"type": "range", "step": 5})
    return forms.IntegerField(label=label, min_value=min_value, max_value=max_value, widget=widget)


class CropForm(DescriptiveForm):
    zoom = _make_slider_field("Zoom", MIN_ZOOM, MAX_ZOOM)
    across = _make_slider_field("Left to right", 0, MAX_CROP_OFFSET)
    down = _make_slider_field("Top to bottom", 0, MAX_CROP_OFFSET)
