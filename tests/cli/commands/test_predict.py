import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

NEW = "Town;x;id\n7;2;007\n7;-2;=A1\n7;;1e3\n"


@pytest.fixture(autouse=True)
def _new_rows(table):
    Path("new.csv").write_text(NEW)


def test_a_submission_from_all_rows(table, run, cli):
    run("--study s --model r=ridge:alpha=1e-9")
    cli("predict s r new.csv --out out.csv")
    written = pd.read_csv("out.csv", dtype={"id": str})
    assert list(written) == ["id", "y"]
    assert written["id"].tolist() == ["007", "'=A1", "1e3"]
    X = np.column_stack([table["x"], table["town"] == "7", table["town"] == "a"])
    new = [[x, 1, 0] for x in (2, -2, table["x"].mean())]
    np.testing.assert_allclose(written["y"], LinearRegression().fit(X, table["y"]).predict(new))


def test_classes_and_probabilities(cli):
    cli("run labels.csv --target label --drop id --study s --model linear --repeats 1")
    rows = cli("predict s linear new.csv --id town --json")["predictions"]
    assert rows[:2] == [{"Town": "7", "label": "yes"}, {"Town": "7", "label": "no"}]
    shares = pd.read_csv(io.StringIO(cli("predict s linear new.csv --proba").stdout))
    np.testing.assert_allclose(shares["label_no"] + shares["label_yes"], 1)
    assert shares["label_yes"][0] > 0.9


def test_bad_input(run, cli):
    run("--study s --model ridge")
    for kept in ("s", "data.csv", "new.csv"):
        assert "would overwrite" in cli(f"predict s ridge new.csv --out {kept}", 2)
    assert "for classes" in cli("predict s ridge new.csv --proba", 2)
    assert "also the name" in cli("predict s ridge data.csv --id y", 2)
    Path("new.csv").write_text(NEW.replace("-2", "two"))
    assert "line 3 has 'two'" in cli("predict s ridge new.csv", 2)
