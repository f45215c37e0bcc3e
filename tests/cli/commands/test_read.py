from pathlib import Path

import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

import foldwise as fw


@pytest.fixture
def study(table):
    """Made in Python."""
    study = fw.Study(table[["x"]], table["y"], repeats=2, path="s", n_jobs=1)
    return study.add("mean", DummyRegressor()).add("ridge", Ridge())


def test_commands_give_what_python_gives(study, cli):
    view = {"margin": 0.1, "scoring": "neg_mean_absolute_error", "ignore": 0.05}
    flags = " ".join(f"--{name} {value}" for name, value in view.items())
    assert cli(f"compare s ridge {flags} --json") == study.compare("ridge", **view).to_dict()
    assert cli(f"leaderboard s {flags} --json") == study.leaderboard(**view).to_dict()
    outliers = cli("outliers s ridge --fraction 0.05 --json")
    assert outliers["positions"] == study.outliers("ridge", fraction=0.05).to_dict()["positions"]


def test_require(study, cli):
    cli("compare s ridge --require better")
    assert "'mean'" in cli("compare s mean ridge --require better", 1).stderr
    cli("compare s mean ridge --require not-worse --margin 5")


def test_a_fit_needs_python(study, cli):
    assert "made in Python" in cli("look s ridge", 2)


def test_outliers_are_listed_by_line(table, run, cli):
    table.loc[[7, 8], "y"] = [100, 90]
    table.to_csv("data.csv", index=False)
    run("--study s --holdout 0 --model ridge")
    assert [row["index"] for row in cli("outliers s --threshold 50 --json")["outliers"]] == [9, 10]


def test_report(run, cli):
    run("--study s --model constant --model '<script>=ridge'")
    for kept in ("s", "data.csv"):
        assert "would overwrite" in cli(f"report s {kept}", 2)
    cli("report s r.html")
    assert "&lt;script&gt;" in Path("r.html").read_text(encoding="utf-8")


def test_a_file_that_is_no_study(cli):
    assert "data.csv" in cli("leaderboard data.csv", 2)


def test_a_crash_does_not_pass_for_a_verdict(study, cli, monkeypatch):
    monkeypatch.setattr(fw.Study, "compare", None)
    assert "Traceback" in cli("compare s ridge --require better", 3).stderr
