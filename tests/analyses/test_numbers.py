import pytest

from foldwise.analyses.numbers import Numbers, percent
from foldwise.data.text import value_text


@pytest.mark.parametrize(
    ("low", "high", "size", "text"),
    [
        (-0.00061, 0.00523, 0.57, "-0.0006 to +0.0052"),
        (0.00004, 0.174, 0.4, "+0.00004 to +0.174"),
        (-120_400.3, 88_000.7, 2e6, "-120,400 to +88,001"),
        (1.5e-24, 4e-24, 1e-23, "+1.5e-24 to +4e-24"),
    ],
)
def test_an_interval_has_the_digits_that_matter_and_no_bound_rounds_to_zero(low, high, size, text):
    assert Numbers(high - low, size).span(low, high) == text


def test_a_level_never_reads_as_certainty():
    assert list(map(percent, (0.95, 0.975, 1 - 0.05 / 15_000))) == ["95%", "97.5%", "99.9997%"]


def test_values_keep_their_type():
    assert list(map(value_text, (1, 1.0, 0.1 + 0.2, None))) == ["1", "1.0", "0.3", "None"]
