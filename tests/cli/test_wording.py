import pytest

from foldwise.cli.wording import in_flags


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Say which: task='regression'.", "Say which: --task regression."),
        ("Use fewer, larger folds (cv=).", "Use fewer, larger folds (--folds)."),
        ("Give either fraction= or threshold=.", "Give either --fraction or --threshold."),
        (
            "add fw.Trimmed(model, fraction=0.02) and",
            "add its SPEC with the parameter trim=0.02 and",
        ),
    ],
)
def test_arguments_become_flags(message, expected):
    assert in_flags(message) == expected


@pytest.mark.parametrize("text", ["booster:scoring='loss'", "best fraction=0.05", "'task='"])
def test_names_and_values_stay(text):
    assert in_flags(text) == text
