import csv
import io

import pandas as pd
import pytest

from foldwise.cli.files.writing import to_csv
from foldwise.data.errors import FoldwiseWarning


def cells(frame):
    return list(csv.reader(io.StringIO(to_csv(frame), newline="")))


def test_formulas_stay_text():
    frame = pd.DataFrame({"=id": ["=1+1", "@SUM(A1)", "\t-2+3", "+a"]})
    with pytest.warns(FoldwiseWarning, match="apostrophe"):
        assert cells(frame) == [["'=id"], ["'=1+1"], ["'@SUM(A1)"], ["'\t-2+3"], ["'+a"]]


def test_everything_else_is_written_as_it_is():
    frame = pd.DataFrame(
        {"id": ["007", "-12", 'a,"b"\n', "a\r=1"], "y": [-0.1, 1e-20, None, 1 / 3]}
    )
    assert cells(frame)[1:] == [
        ["007", "-0.1"],
        ["-12", "1e-20"],
        ['a,"b"\n', ""],
        ["a\r=1", "0.3333333333333333"],
    ]
