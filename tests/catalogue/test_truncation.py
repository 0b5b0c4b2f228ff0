import pytest

from builder.catalogue.templatetags.catalogue_tags import truncate_text, wrap_numbers


@pytest.mark.parametrize(
    ("text", "max_length", "expected"),
    [
        ("Soga 125", 8, "Soga 125"),
        ("Soga 125 RP", 7, "Soga …"),
        ("Soga 125 RP", 9, "Soga 125…"),
        ("Soga 125 RP", 4, "Sog…"),
        ("Cafe\u0301 125 RP", 7, "Café …"),
        ("123456", 4, "…"),
    ],
)
def test_number_is_kept_or_dropped_whole(text, max_length, expected):
    assert truncate_text(text, max_length) == expected


def test_numbers_are_wrapped_and_text_is_escaped():
    expected = '&lt;b&gt;Mk <span class="atomic">12</span>&#x27;s'
    assert wrap_numbers("<b>Mk 12's") == expected
