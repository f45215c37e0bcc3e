import pytest

from foldwise.cli.values import parse_values
from foldwise.data.errors import FoldwiseError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2, 4,none,sqrt,True,1e-3", [2, 4, None, "sqrt", True, 0.001]),
        ("(8,8),(16,)", [(8, 8), (16,)]),
        ("2..4,None", [2, 3, 4, None]),
        ("10..35:10", [10, 20, 30]),
        ("0.1..0.3:0.1", [0.1, 0.2, 0.3]),
        ("0..1:0.5", [0.0, 0.5, 1.0]),
        ("1e-2..100:log5", [0.01, 0.1, 1.0, 10.0, 100.0]),
        ("1..10:log3", [1, 3, 10]),
        ("print(1)", ["print(1)"]),
    ],
)
def test_values_and_their_types(text, expected):
    assert repr(parse_values(text)) == repr(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1..1000000000000", "over 10,000"),
        ("0..1:1e-90", "over 10,000"),
        ("1..9:log999999999999", "over 10,000"),
        ("5..1", "must rise"),
        ("1..5:0", "must rise"),
        ("0..1:log", "above 0"),
        ("0.1..0.9", "a step"),
        ("1:10", "30..150"),
        ("1-10", "30..150"),
        ("1,,2", "a list"),
    ],
)
def test_bad_values(text, message):
    with pytest.raises(FoldwiseError, match=message):
        parse_values(text)
