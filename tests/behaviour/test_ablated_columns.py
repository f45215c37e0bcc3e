"""Ablating a column also removes it from the parameters that refer to it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer as by_column
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor, VotingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

import foldwise as fw
from tests.models import table

X, y = table()
X = X.assign(b=(X["b"] > 0).astype(int), d=(X["d"] > 0).astype(int))
SCALE, ENCODE = StandardScaler(), OneHotEncoder()


def ridge(*transformers):
    return make_pipeline(by_column(*transformers), Ridge(20))


def encoded(*columns):
    return by_column((OrdinalEncoder(), list(columns)), remainder="passthrough")


def histogram(**params):
    return HistGradientBoostingRegressor(max_iter=4, min_samples_leaf=5, **params)


def xgboost(**params):
    return pytest.importorskip("xgboost").XGBRegressor(n_estimators=4, n_jobs=1, **params)


def lightgbm(**params):
    usual = {"n_estimators": 4, "min_child_samples": 5, "n_jobs": 1, "verbose": -1}
    return pytest.importorskip("lightgbm").LGBMRegressor(**usual, **params)


def catboost(**params):
    usual = {"iterations": 3, "depth": 2, "silent": True, "allow_writing_files": False}
    return pytest.importorskip("catboost").CatBoostRegressor(**usual, **params)


# Each gives a model for the columns a, b, c, d, and the same model written for a, c, d.
PAIRS = {
    "names": lambda: (
        ridge((SCALE, ["a", "c"]), (ENCODE, ["b", "d"])),
        ridge((SCALE, ["a", "c"]), (ENCODE, ["d"])),
    ),
    "positions": lambda: (ridge((SCALE, [0, -2]), (ENCODE, [1])), ridge((SCALE, [0, 1]))),
    "slice": lambda: (ridge((SCALE, slice(0, 3))), ridge((SCALE, slice(0, 2)))),
    "slice of names": lambda: (ridge((SCALE, slice("b", "d"))), ridge((SCALE, ["c", "d"]))),
    "mask": lambda: (ridge((SCALE, [True, True, False, True])), ridge((SCALE, ["a", "d"]))),
    "categories": lambda: (
        ridge((OrdinalEncoder(categories=[[0, 1], [0, 1]]), ["b", "d"])),
        ridge((OrdinalEncoder(), ["d"])),
    ),
    "member": lambda: (
        VotingRegressor([("only", ridge((SCALE, ["a", "b"])))]),
        ridge((SCALE, ["a"])),
    ),
    "after scaling": lambda: (
        make_pipeline(SCALE, histogram(monotonic_cst=[1, 0, -1, 0])),
        make_pipeline(SCALE, histogram(monotonic_cst=[1, -1, 0])),
    ),
    "positions after a selection": lambda: (
        make_pipeline(by_column((SCALE, ["b", "a", "c"])), ridge((SCALE, [1]))),
        ridge((SCALE, ["a"])),
    ),
    "names after a selection": lambda: (
        make_pipeline(
            by_column((SCALE, ["b"]), remainder="passthrough").set_output(transform="pandas"),
            ridge((SCALE, ["standardscaler__b", "remainder__a"])),
        ),
        ridge((SCALE, ["a"])),
    ),
    "categories after a selection": lambda: (
        make_pipeline(encoded("d", "b"), histogram(categorical_features=[0, 1])),
        make_pipeline(encoded("d"), histogram(categorical_features=[0])),
    ),
    "values after a selection": lambda: (
        make_pipeline(encoded("b", "d"), histogram(monotonic_cst=[0, 0, -1, 1])),
        make_pipeline(encoded("d"), histogram(monotonic_cst=[0, -1, 1])),
    ),
    "positions after a fixed number of components": lambda: (
        make_pipeline(PCA(2), ridge((SCALE, [1]))),
        make_pipeline(PCA(2), ridge((SCALE, [1]))),
    ),
    "histogram": lambda: (
        histogram(categorical_features=["b", "d"], interaction_cst=[{0, 1}, {2, 3}]),
        histogram(categorical_features=["d"], interaction_cst=[{0}, {1, 2}]),
    ),
    "xgboost names": lambda: (
        xgboost(monotone_constraints={"b": 1, "c": -1}, interaction_constraints=[["a", "b", "c"]]),
        xgboost(monotone_constraints={"c": -1}, interaction_constraints=[["a", "c"]]),
    ),
    "xgboost text": lambda: (
        xgboost(monotone_constraints="(1,1,-1,0)", interaction_constraints="[[0, 3], [1, 2]]"),
        xgboost(monotone_constraints="(1,-1,0)", interaction_constraints="[[0, 2], [1]]"),
    ),
    "lightgbm": lambda: (
        lightgbm(monotone_constraints=[1, 1, -1, 0]),
        lightgbm(monotone_constraints=[1, -1, 0]),
    ),
    "catboost names": lambda: (catboost(cat_features=["b", "d"]), catboost(cat_features=("d",))),
    "catboost text": lambda: (
        catboost(monotone_constraints="1:1,2:-1"),
        catboost(monotone_constraints="1:-1"),
    ),
    "catboost short list": lambda: (
        catboost(monotone_constraints=[0, -1]),
        catboost(monotone_constraints="(0,0,0)"),
    ),
    "catboost positions": lambda: (catboost(cat_features=[1, 3]), catboost(cat_features=(2,))),
}


def assert_ablation_equals(model, expected_model, X=X, column="b", **options):
    study = fw.Study(X, y, cv=2, repeats=1, holdout=None, vary_seeds=False, n_jobs=1)
    sweep = study.add("model", model, **options).ablate("model", {"left out": [column]})
    assert not sweep.failed
    rest = np.delete(X, column, axis=1) if isinstance(X, np.ndarray) else X.drop(columns=[column])
    expected = cross_val_score(expected_model, rest, y, cv=study.folds, error_score="raise")
    assert sweep.to_frame()["score"].iloc[-1] == pytest.approx(expected.mean(), abs=1e-6)


@pytest.mark.parametrize("name", PAIRS)
def test_it_scores_as_the_model_written_without_the_column(name):
    assert_ablation_equals(*PAIRS[name]())


@pytest.mark.parametrize("name", ["positions", "lightgbm"])
def test_in_an_array(name):
    assert_ablation_equals(*PAIRS[name](), X=X.to_numpy(), column=1)


def test_a_column_that_is_passed_as_a_vector():
    texts = X.assign(b=X["b"].map({0: "small house", 1: "large house"}))
    model = ridge((CountVectorizer(), "b"), (SCALE, ["a"]))
    assert_ablation_equals(model, ridge((SCALE, ["a"])), texts)


def test_columns_in_fit_parameters():
    params = {"cat_features": [1, 3]}
    assert_ablation_equals(catboost(), catboost(cat_features=(2,)), fit_params=params)


def test_fit_parameters_count_the_columns_that_their_step_sees():
    model = make_pipeline(by_column(("passthrough", ["d", "a", "b"])), lightgbm())
    expected = make_pipeline(by_column(("passthrough", ["d", "a"])), lightgbm())
    params = {"lgbmregressor__feature_name": ["d", "a", "b"]}
    assert_ablation_equals(model, expected, column="b", fit_params=params)
    assert_ablation_equals(model, model, column="c", fit_params=params)


def test_a_position_that_cannot_be_followed_is_refused():
    model = make_pipeline(by_column((ENCODE, ["b"]), (SCALE, ["a"])), ridge((SCALE, [2])))
    study = fw.Study(X, y, cv=2, repeats=1, n_jobs=1).add("model", model)
    with pytest.raises(fw.FoldwiseError, match="refers to column 2 of what an earlier step"):
        study.ablate("model", ["b"])
    assert not study.ablate("model", ["c"]).failed


def test_a_validation_set_loses_the_column_too():
    params = {"eval_set": [table(seed=1)], "verbose": False}
    assert_ablation_equals(xgboost(), xgboost(), fit_params=params)


def test_a_column_named_by_a_tuple():
    named = X.set_axis(pd.MultiIndex.from_product([["x"], X.columns]), axis=1)
    assert_ablation_equals(Ridge(), Ridge(), named, column=("x", "b"))
