import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score

import foldwise as fw

BROKEN = "tree:max_depth=-1"
OWN_MODELS = """
import os
from sklearn.linear_model import LinearRegression

print("loading")

class Loud(LinearRegression):
    def fit(self, X, y):
        os.write(1, b"fitting")
        return super().fit(X, y)

loud = Loud()
"""


def scores(answer):
    return {row["name"]: row["score"] for row in answer["leaderboard"]["standings"]}


def test_the_stock_set_runs_and_stores_nothing(cli):
    result = cli("run data.csv --target Y --repeats 1 --folds 2 --jobs 1")
    assert all(name in result.stdout for name in ("forest", "booster", "constant", 'Use "'))
    for said in ("regression", "categories: 'town'", "no holdout", "'id' looks like a row id"):
        assert said in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "labels.csv"]


def test_own_model_scores_as_in_scikit_learn_and_prints_stay_out_of_the_json(table):
    Path("models.py").write_text(OWN_MODELS)
    line = "run data.csv --target y --drop id,town --model m=models.py:loud --repeats 1 --seed 2"
    done = subprocess.run(
        [sys.executable, "-m", "foldwise", *line.split(), "--json"], capture_output=True, check=True
    )
    folds = KFold(5, shuffle=True, random_state=2000)
    expected = cross_val_score(LinearRegression(), table[["x"]], table["y"], cv=folds).mean()
    assert scores(json.loads(done.stdout))["m"] == pytest.approx(expected)
    assert b"fitting" in done.stderr


def test_help_imports_nothing_heavy():
    code = "import sys, foldwise.cli; print({'numpy', 'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("models", "gate", "status"),
    [
        (["constant", "ridge"], "better", 0),
        (["ridge", "constant"], "better", 1),
        (["ridge", "linear"], "better", 1),
        (["ridge", "ridge:alpha=2"], "not-worse --margin 0.05", 0),
        (["ridge", "constant"], "not-worse --margin 0.05", 1),
        (["constant", "ridge", "constant:strategy=median"], "better", 1),
        (["constant", BROKEN], "not-worse --margin 9", 1),
        ([BROKEN, "constant", "ridge"], "better", 1),
        (["constant", "ridge"], "not-worse", 2),
        (["ridge"], "better", 2),
    ],
)
def test_require(run, models, gate, status):
    run(f"--model {' --model '.join(models)} --require {gate}", status)


def test_an_earlier_model_does_not_pass_for_one_that_failed(run):
    start = "--study s --require better --model constant --json --model"
    run(f"{start} new=ridge")
    answer = run(f"{start} new={BROKEN}", 1)
    assert list(scores(answer)) == ["constant"]
    assert "max_depth" in answer["failed"]["new"]


def test_a_failed_model_does_not_stop_the_others(run):
    answer = run(f"--model {BROKEN} --model constant --model ridge --json")
    assert list(answer["leaderboard"]["failed"]) == [BROKEN]
    assert answer["comparison"]["verdict"] == "better"
    assert "max_depth" in run(f"--model {BROKEN} --report r.html", 2)
    assert not Path("r.html").exists()


def test_a_second_run_makes_no_fit(run, monkeypatch):
    first = run("--study s --model ridge --model tree --json")
    monkeypatch.setattr("sklearn.compose.ColumnTransformer.fit_transform", None)
    assert run("--study s --model ridge --model tree --json") == first
    assert fw.Study.open("s").holdout.mask.sum() == 30


def test_weights_reach_the_fit_and_the_score(table, run):
    weights = np.where(table["y"] > 0, 10.0, 1.0)
    table.assign(w=weights).to_csv("data.csv", index=False)
    run("--study s --weight w --model constant --model ridge --scoring neg_mean_squared_error")
    study, y = fw.Study.open("s"), table["y"].to_numpy()
    train, test = study.folds[0]
    errors = (y[test] - np.average(y[train], weights=weights[train])) ** 2
    assert study.scores("constant")[0] == pytest.approx(-np.average(errors, weights=weights[test]))


def test_groups_and_time(table, run):
    groups = np.arange(150) % 15
    table.assign(g=groups, t=np.arange(150)[::-1]).to_csv("data.csv", index=False)
    run("--study g --groups g --model constant")
    assert not any({*groups[train]} & {*groups[test]} for train, test in fw.Study.open("g").folds)
    assert run("--study t --time t --model constant").stderr.count("Fold 0: trains on") == 1
    assert all(train.min() > test.max() for train, test in fw.Study.open("t").folds)


def test_the_positive_class(cli):
    line = "run labels.csv --target label --model linear --repeats 1 --scoring f1 --positive"
    assert cli(f"{line} no --json")["leaderboard"]["positive_class"] == "no"
    assert "Choose from 'no', 'yes'" in cli(f"{line} maybe", 2)


def test_an_open_task_names_the_flag(table, run):
    table.assign(y=np.arange(150) % 5).to_csv("data.csv", index=False)
    assert "--task classification or --task regression" in run("--model constant", 2)
    assert run("--model constant --task regression --json")["scoring"] == "r2"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--report ./data.csv", "would overwrite data.csv"),
        ("--study data.csv", "would overwrite data.csv"),
        ("--study s --report s", "would overwrite s"),
        ("--report absent/r.html", "no folder absent"),
        ("--scoring r3", "'r2'"),
        ("--drop twon", "Did you mean 'town'"),
        ("--groups town --time id", "--new-rows later"),
        ("--folds 500", "fewer --folds"),
        ("--model knn --weight id", "'knn' does not suit"),
    ],
)
def test_bad_input_changes_nothing(run, flags, message):
    before = Path("data.csv").read_bytes()
    assert message in run(flags, 2)
    assert Path("data.csv").read_bytes() == before
