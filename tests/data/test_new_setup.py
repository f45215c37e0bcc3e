import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score

import foldwise as fw
from tests.models import labelled, table

X, y = table()


def with_value(values, value):
    return pd.Series([value, *values[1:]])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"y": y[:-1]}, "119 values and X has 120"),
        ({"y": with_value(y, np.nan)}, "missing .* first at position 0"),
        ({"y": ["a", "b", np.nan] * 40}, "missing"),
        ({"y": with_value(y, np.inf)}, "infinite"),
        ({"y": np.ones(120)}, "single value"),
        ({"y": np.ones((120, 2))}, "single column"),
        ({"y": "price"}, r"table\[column\]"),
        ({"y": y[::-1]}, "another order"),
        ({"y": np.arange(120) % 5}, "task="),
        ({"y": ["a", 1] * 60}, "all text or all whole"),
        ({"y": ["a", "b"] * 60, "task": "regression"}, "must hold numbers"),
        ({"y": y.astype(str)}, "120 classes in 120 rows"),
        ({"task": "classification"}, "amounts"),
        ({"task": "ranking"}, "'regression', 'classification'"),
        ({"scoring": "r3"}, "'r2'"),
        ({"scoring": lambda a, b: 0}, "make_scorer"),
        ({"sample_weight": with_value(np.ones(120), -1)}, "negative"),
        ({"sample_weight": np.zeros(120)}, "zero"),
        ({"groups": with_value(np.arange(120), None)}, "groups is missing"),
        ({"time": ["1/2/2020"] * 120}, "to_datetime"),
        ({"time": np.arange(120), "groups": np.arange(120)}, "new_rows=.later. or"),
        ({"holdout": 1.5}, "between 0 and 1"),
        ({"holdout": np.arange(120) % 2}, "boolean"),
        ({"holdout": np.ones(120, bool)}, "every row"),
        ({"holdout": np.arange(120) < 25, "groups": np.arange(120) // 10}, "splits a group"),
        ({"holdout": (y > 2)[::-1]}, "another order"),
        ({"cv": 1}, "at least 2"),
        ({"cv": 97}, "Too few rows"),
        ({"cv": "five"}, "number of folds"),
        ({"repeats": 0}, "1 or more"),
        ({"repeats": 10**9}, "limit of 1,000"),
        ({"random_state": -1}, "whole number"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"positive": 1}, "regression"),
        ({"y": ["a", "b"] * 60, "positive": "a", "scoring": "positive_likelihood_ratio"}, "last"),
        ({"X": X[:0], "y": y[:0]}, "0 rows"),
        ({"X": "table.csv"}, "pandas or polars"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_no_file(arguments, words, tmp_path):
    with pytest.raises(fw.FoldwiseError, match=words):
        fw.Study(**{"X": X, "y": y} | arguments, path=tmp_path / "s.study")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("target", "options", "task"),
    [
        (y, {}, "regression"),
        (y > 0, {}, "classification"),
        (np.arange(120), {}, "regression"),
        (np.arange(120) % 2 * 1.0, {}, "classification"),
        (pd.Categorical(["x", "y", "z"] * 40), {}, "classification"),
        (np.arange(120) % 5, {"scoring": "accuracy"}, "classification"),
        (np.arange(120) % 5, {"scoring": "r2"}, "regression"),
        (y.to_frame().astype("Float64"), {}, "regression"),
    ],
)
def test_the_task(target, options, task):
    assert fw.Study(X, target, **options).task == task


@pytest.mark.parametrize(
    ("labels", "options", "positive"),
    [(("no", "yes"), {}, "yes"), (("no", "yes"), {"positive": "no"}, "no"), ((1, 2), {}, 1)],
)
def test_the_positive_class(labels, options, positive):
    X, y = labelled(labels=labels)
    study = fw.Study(X, y, scoring="f1", repeats=1, **options).add("m", LogisticRegression())
    expected = cross_val_score(LogisticRegression(), X, y == positive, cv=study.folds, scoring="f1")
    np.testing.assert_allclose(study.scores("m"), expected)
    assert f"positive class {positive!r}" in str(study.compare("m", "m"))


@pytest.mark.parametrize("index", [np.arange(120)[::-1], np.arange(120) // 2, list("xyz") * 40])
def test_any_index_gives_the_clean_result(index):
    clean = fw.Study(X, y, repeats=1).add("m", Ridge())
    study = fw.Study(X.set_axis(index), y.set_axis(index), repeats=1).add("m", Ridge())
    pd.testing.assert_series_equal(study.predictions("m"), clean.predictions("m").set_axis(index))


def test_a_study_with_time_prints_its_dates_and_holds_out_the_latest(capsys):
    days = pd.date_range("2020-01-01", periods=120, tz="Europe/Berlin").tz_localize(None)[::-1]
    study = fw.Study(X, y, time=days)
    assert np.flatnonzero(study.holdout.mask).tolist() == list(range(24))
    line = "Fold 0: trains on 2020-01-01 to 2020-01-16, tests on 2020-01-17 to 2020-02-01"
    assert line in capsys.readouterr().err
    assert line in str(study)


def test_many_duplicates_get_one_notice_unless_grouped():
    twice = pd.concat([X, X], ignore_index=True), np.tile(y, 2)
    with pytest.warns(fw.FoldwiseWarning, match="120 of 240 rows.*groups=") as caught:
        fw.Study(*twice, holdout=None).add("a", Ridge()).add("b", Ridge(2))
    assert len(caught) == 1
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fw.Study(*twice, groups=np.tile(np.arange(120), 2))
        fw.Study(X.assign(a=0, b=0, c=0), y > 0)


def test_later_edits_of_the_users_table_do_not_reach_the_study():
    mine, target = X.to_numpy().copy(), y.to_numpy().copy()
    study = fw.Study(mine, target, repeats=1, holdout=None)
    mine[:], target[:] = 0, 0
    expected = cross_val_score(Ridge(), X, y, cv=study.folds)
    np.testing.assert_allclose(study.add("m", Ridge()).scores("m"), expected)
