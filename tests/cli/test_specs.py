import pandas as pd
import pytest

from foldwise.cli.specs import Spec, parse_specs
from foldwise.data.errors import FoldwiseError

X = pd.DataFrame({"x": [1.0, 2.0]})


def build(text):
    return Spec.parse(text).build(X, "regression")


def test_names():
    specs = parse_specs(["ridge", "ridge:alpha=2", "<b> 1=ridge:alpha=2"])
    assert [spec.name for spec in specs] == ["ridge", "ridge:alpha=2", "<b> 1"]
    with pytest.raises(FoldwiseError, match="Two models are named 'a'"):
        parse_specs(["a=ridge", "a=forest"])


def test_parameters_override_the_stock_ones():
    forest = build("forest:max_features=sqrt, max_samples=None")[-1]
    assert (forest.max_features, forest.max_samples, forest.min_samples_leaf) == ("sqrt", None, 5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rigde", "Did you mean 'ridge'"),
        ("ridge:alfa=1", "Did you mean 'alpha'"),
        ("ridge:3", "name=value"),
        ("ridge:alpha=1,alpha=2", "twice"),
        ("absent.py:model", "no file absent.py"),
    ],
)
def test_bad_specs(text, message):
    with pytest.raises(FoldwiseError, match=message):
        build(text)


def test_a_model_in_a_file(tmp_path):
    file = tmp_path / "random.py"
    file.write_text("from sklearn.linear_model import Ridge\nmine = Ridge(alpha=7)\n")
    assert build(f"{file}:mine").alpha == 7
    with pytest.raises(FoldwiseError, match="Choose from 'mine'"):
        build(f"{file}:yours")
    with pytest.raises(FoldwiseError, match="no object with fit and predict"):
        build(f"{file}:Ridge")


def test_a_file_that_raises(tmp_path):
    file = tmp_path / "models.py"
    file.write_text("x = 1\n1 / 0\n")
    with pytest.raises(FoldwiseError, match="line 2 with ZeroDivisionError"):
        build(f"{file}:mine")
