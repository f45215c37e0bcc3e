import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.cli.files.dialect import Dialect, cell_text
from foldwise.cli.files.numbers import meant_as_numbers, parse_numbers


@given(st.floats(allow_nan=False), st.sampled_from(".,"))
def test_no_digit_is_lost(number, decimal):
    assert parse_numbers([cell_text(number, decimal)], Dialect(decimal=decimal))[0] == number


@given(st.integers(-(10**15), 10**15))
def test_thousands(number):
    text = f"{number:,}".replace(",", ".") + ",5"
    parsed = parse_numbers([text], Dialect(decimal=",", thousands="."))[0]
    assert parsed == float(f"{number}.5")


@pytest.mark.parametrize("text", ["1_000", "1,5", "0,125", "12,34,5", "1e", "-", "0x10"])
def test_what_is_no_number(text):
    assert np.isnan(parse_numbers([text], Dialect(thousands=","))[0])


@pytest.mark.parametrize(
    "texts", [["1", "2", "?"], ["5%", "7.5%"], ["€ 3", "(4)"], ["1.234,5", "7"], ["3 m2", "4 m2"]]
)
def test_meant_as_numbers(texts):
    assert meant_as_numbers(texts)


@pytest.mark.parametrize(
    "texts", [["1st", "2nd", "3rd"], ["0", "a", "b"], ["A1", "A2"], ["18-24", "25-34", "65+"]]
)
def test_categories_with_digits(texts):
    assert not meant_as_numbers(texts)
