"""Form errors name the field, the value and the limit."""

import pytest
from django import forms

from builder.form_errors import DescriptiveForm, list_labelled_errors


@pytest.mark.parametrize(
    ("field", "value", "expected_message"),
    [
        (forms.CharField(), "", "Entry is required."),
        (forms.CharField(max_length=2), "abc", "Entry can have at most 2 characters, not 3."),
        (
            forms.IntegerField(min_value=1, max_value=1000),
            "0",
            "Entry must be a whole number from 1 to 1,000, not “0”.",
        ),
        (forms.IntegerField(), "5%", "Entry must be a whole number, not “5%”."),
        (
            forms.MultipleChoiceField(choices=[("a", "A")]),
            ["a", "b" * 99],
            f"Entry must be one of its options, not “{'b' * 60}”.",
        ),
        (forms.DateField(), "soon", "Entry must be a date like 2030-12-31, not “soon”."),
        (forms.EmailField(), "me", "Entry must be an address like name@example.com, not “me”."),
        (forms.CharField(error_messages={"required": "Pick one."}), "", "Entry: Pick one."),
    ],
)
def test_error_names_its_field_once(field, value, expected_message):
    form = DescriptiveForm({"entry": value})
    form.fields["entry"] = field
    assert list_labelled_errors(form) == [expected_message]
