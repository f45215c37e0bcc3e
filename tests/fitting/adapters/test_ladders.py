"""Every ladder against plain fits. The libraries share the tests, so they share this file."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.data.predictions import Failure
from foldwise.fitting import Recipe

FAMILIES = {
    "XGB": ("xgboost", "n_estimators", {"max_depth": 3}),
    "LGBM": ("lightgbm", "n_estimators", {"min_child_samples": 4, "num_leaves": 5}),
    "CatBoost": ("catboost", "iterations", {"learning_rate": 0.3, "depth": 2, "border_count": 16}),
    "RandomForest": ("sklearn.ensemble", "n_estimators", {"max_features": 0.5}),
    "AdaBoost": ("sklearn.ensemble", "n_estimators", {}),
    "ExtraTrees": ("sklearn.ensemble", "n_estimators", {}),
    "Bagging": ("sklearn.ensemble", "n_estimators", {"max_features": 0.7}),
    "GradientBoosting": ("sklearn.ensemble", "n_estimators", {"subsample": 0.7}),
    "HistGradientBoosting": ("sklearn.ensemble", "max_iter", {"min_samples_leaf": 4}),
}


def ladder(family, sizes=(4, 1, 3), labels=None, **params):
    module, size, usual = FAMILIES[family]
    kind = getattr(pytest.importorskip(module), family + ("Classifier" if labels else "Regressor"))
    return [kind(**{size: each} | usual | params) for each in sizes]


@pytest.mark.parametrize("labels", [None, ["no", "yes"], [0, 1, 3]])
@pytest.mark.parametrize("family", FAMILIES)
def test_one_fit_serves_every_size(problem, family, labels):
    data = problem(labels, n_folds=2, weights=np.linspace(0.5, 2, 90))
    models = ladder(family, labels=labels)
    assert data.check_shortcut(models) == 0
    assert data.count_series(models) == 1


@pytest.mark.parametrize("labels", [None, ["no", "yes"], [0, 1, 3]])
@pytest.mark.parametrize(
    ("family", "params"),
    [
        ("XGB", {"subsample": 0.7}),
        ("XGB", {"tree_method": "exact", "gamma": 2}),
        ("XGB", {"gamma": 1e9}),
        ("LGBM", {"colsample_bytree": 0.3, "min_split_gain": 3}),
        ("LGBM", {"min_split_gain": 1e9}),
    ],
)
def test_many_sizes_are_read_from_the_leaves(problem, family, params, labels):
    data = problem(labels, n_folds=2)
    data.X.iloc[::7, 0] = np.nan
    assert data.check_shortcut(ladder(family, [2, 3, 4, 6, 7, 9], labels, **params)) == 0


@pytest.mark.parametrize("labels", [None, ["no", "yes"], [0, 1, 3]])
def test_catboost_shares_binned_rows(problem, labels, monkeypatch):
    monkeypatch.setattr("foldwise.fitting.adapters.catboost._FEWEST_CELLS", 0)
    data = problem(labels, n_folds=2, weights=np.linspace(0.5, 2, 90))
    data.X.iloc[::7, 0] = np.nan
    settings = [{}, {"depth": 3}, {"border_count": 5}, {"nan_mode": "Max"}]
    models = [ladder("CatBoost", [4], labels, **each)[0] for each in settings]
    assert data.check_shortcut(models) == 0


@pytest.mark.parametrize("family", ["XGB", "LGBM", "CatBoost", "RandomForest"])
def test_sizes_at_the_end_of_a_pipeline_and_along_one_axis(problem, family):
    depth = "depth" if family == "CatBoost" else "max_depth"
    models = [
        make_pipeline(StandardScaler(), model)
        for value in (1, 2)
        for model in ladder(family, (2, 4), **{depth: value})
    ]
    data = problem(n_folds=2)
    assert data.check_shortcut(models) == 0
    assert data.count_series(models) == 2


@pytest.mark.parametrize(
    ("family", "params"),
    [
        ("XGB", {"booster": "dart", "rate_drop": 0.5}),
        ("XGB", {"booster": "gblinear", "max_depth": None}),
        ("XGB", {"early_stopping_rounds": 1, "learning_rate": 1.0}),
        ("LGBM", {"boosting_type": "dart", "drop_rate": 0.9, "skip_drop": 0.0}),
        ("LGBM", {"boosting": "dart", "drop_rate": 0.9, "skip_drop": 0.0}),
        ("LGBM", {"num_iterations": 5}),
        ("LGBM", {"early_stopping_round": 1}),
        ("CatBoost", {"learning_rate": None}),
        ("CatBoost", {"monotone_constraints": [1, 0, 0, 0]}),
    ],
)
def test_where_sizes_are_not_prefixes_each_is_fitted(problem, family, params):
    data, models = problem(n_folds=2), ladder(family, (3, 8), **params)
    data.check_shortcut(models)
    assert data.count_series(models) == 2


def test_catboost_sizes_are_split_where_its_defaults_change(problem):
    data = problem(["no", "yes"], n_folds=2)
    models = ladder("CatBoost", (5, 199, 200, 201), labels=True)
    assert data.check_shortcut(models) == 0
    assert data.count_series(models) == 2


def test_lightgbm_rounds_without_a_split(problem):
    sampled = {"subsample": 0.5, "subsample_freq": 1, "colsample_bytree": 0.3}
    data = problem(n_folds=2)
    assert data.check_shortcut(ladder("LGBM", (2, 9, 40), min_split_gain=8)) == 0
    assert data.check_shortcut(ladder("LGBM", (2, 9, 40), min_split_gain=8, **sampled)) == 0
    # With a generator as its seed, the wrapper makes the fit, and hides which rounds it kept.
    models = ladder("LGBM", (2, 9, 40), min_split_gain=8, **sampled)
    for model in models:
        model.set_params(random_state=np.random.RandomState(0))
    assert data.check_shortcut(models) == 3


@pytest.mark.parametrize(
    ("family", "params"),
    [
        ("GradientBoosting", {"n_iter_no_change": 1, "learning_rate": 1.0}),
        (
            "HistGradientBoosting",
            {"early_stopping": True, "n_iter_no_change": 1, "learning_rate": 1},
        ),
    ],
)
def test_sizes_beyond_an_early_stop(problem, family, params):
    assert problem(n_folds=2).check_shortcut(ladder(family, (1, 30, 40), **params)) == 0


@pytest.mark.parametrize(
    ("family", "objective"),
    [("XGB", "count:poisson"), ("XGB", "reg:absoluteerror"), ("LGBM", "tweedie"), ("LGBM", "l1")],
)
def test_other_objectives(problem, family, objective):
    data = problem(n_folds=2)
    data.rows = replace(data.rows, target=np.abs(data.y))
    assert data.check_shortcut(ladder(family, objective=objective)) == 0


def test_a_subclass_is_fitted_plainly(problem):
    class Doubled(type(ladder("RandomForest")[0])):
        def predict(self, X):
            return 2 * super().predict(X)

    assert problem().check_shortcut([Doubled(2), Doubled(3)]) == 2


@pytest.mark.parametrize("family", ["XGB", "LGBM", "CatBoost", "RandomForest"])
def test_an_invalid_size_fails_alone(problem, family):
    results = problem(n_folds=2).run(ladder(family, (2, "many", 3)))
    assert [isinstance(result, Failure) for result in results] == [False, True, False]


def test_xgboost_candidates_share_their_bins_unless_those_differ(problem, monkeypatch):
    xgboost, built = pytest.importorskip("xgboost"), []
    data = problem(n_folds=2)
    models = [ladder("XGB", [3], learning_rate=rate)[0] for rate in (0.1, 0.2, 0.5)]
    models += ladder("XGB", [3], max_bin=4)
    assert data.check_shortcut(models) == 0
    build = xgboost.DMatrix
    monkeypatch.setattr(xgboost, "DMatrix", lambda *a, **k: built.append(1) or build(*a, **k))
    data.run(models)
    assert len(built) == 2 * len(data.folds)


@pytest.mark.parametrize("labels", [None, ["a", "b"], ["a", "b", "c"]])
def test_lightgbm_candidates_share_their_bins_unless_those_differ(problem, monkeypatch, labels):
    lightgbm, built = pytest.importorskip("lightgbm"), []
    data = problem(labels, n_folds=2)
    data.X["rare"] = np.arange(90) % 9 == 0
    sharing = [{"learning_rate": 0.3}, {"num_leaves": 2}]
    sharing += [{"subsample": 0.8, "subsample_freq": 1}, {"reg_lambda": 5, "max_depth": 1}]
    apart = [{"max_bin": 4}, {"min_child_samples": 9, "colsample_bytree": 0.5}]
    apart += [{"colsample_bytree": 0.5}]  # It needs the repeated columns that the others drop.
    models = [ladder("LGBM", [3], labels, **params)[0] for params in sharing + apart]
    assert data.check_shortcut(models) == 0
    build = lightgbm.Dataset
    monkeypatch.setattr(lightgbm, "Dataset", lambda *a, **k: built.append(1) or build(*a, **k))
    data.run(models)
    assert len(built) == (1 + len(apart)) * len(data.folds)


@pytest.mark.parametrize(("family", "bins"), [("XGB", "DMatrix"), ("LGBM", "Dataset")])
def test_varied_seeds_still_share_fits_and_bins(problem, monkeypatch, family, bins):
    library, built = pytest.importorskip(FAMILIES[family][0]), []
    models = [
        model
        for rate in (0.1, 0.3)
        for model in ladder(family, (2, 4), learning_rate=rate, colsample_bytree=0.5)
    ]
    data = problem(n_folds=2)
    assert data.check_shortcut(models, vary_seeds=True) == 0
    build = getattr(library, bins)
    monkeypatch.setattr(library, bins, lambda *a, **k: built.append(1) or build(*a, **k))
    data.run(models, vary_seeds=True)
    assert len(built) == len(data.folds)


def test_xgboost_with_a_generator_as_its_seed_on_csc_rows(problem):
    data = problem()
    data.X = sparse.csc_matrix(data.X)
    models = ladder("XGB", subsample=0.5, random_state=np.random.RandomState(0))
    assert data.check_shortcut(models) == 0


def test_lightgbm_sizes_far_apart(problem):
    labels = ["a", "b", "c"]
    assert problem(labels, n_folds=2).check_shortcut(ladder("LGBM", (2, 66, 140), labels)) == 0


@pytest.mark.parametrize(
    ("family", "params"),
    [
        ("XGB", {"enable_categorical": True}),
        ("LGBM", {"min_data_per_group": 2}),
        ("CatBoost", {"cat_features": ["kind"]}),
        ("HistGradientBoosting", {}),
    ],
)
def test_categories_stay_categories(problem, family, params):
    data = problem(n_folds=2)
    data.X["kind"] = np.array(list("pqrs"))[(data.y.argsort().argsort() // 12) % 4]
    data.X["kind"] = data.X["kind"].astype("category")
    assert data.check_shortcut(ladder(family, **params)) == 0


CONTAINERS = {
    "frame": lambda X: X,
    "array": lambda X: X.to_numpy(float),
    "float32": lambda X: X.astype("float32"),
    "integers": lambda X: X.fillna(0).to_numpy(float).astype(int),
    "sparse": lambda X: sparse.csr_matrix(X.fillna(0).to_numpy(float)),
    "polars": lambda X: pytest.importorskip("polars").from_pandas(X),
}


@settings(max_examples=40)
@given(
    family=st.sampled_from(["XGB", "XGB", "LGBM", "CatBoost", "RandomForest", "Bagging"]),
    container=st.sampled_from(list(CONTAINERS)),
    labels=st.sampled_from([None, ["a", "b"], ["a", "b", "c"]]),
    sizes=st.lists(st.integers(1, 6), min_size=1, max_size=3),
    seed=st.integers(0, 100),
    choices=st.data(),
)
def test_shortcuts_equal_plain_fits(problem, family, container, labels, sizes, seed, choices):
    data = problem(labels, n_folds=2, seed=seed)
    X = data.X.assign(one=1, flag=data.X.a > 0, large=2**25 + data.X.b.rank().astype(int))
    X = X.assign(again=X.flag, gaps=X.one.where(X.b > 0), twin=X.a)
    data.X = CONTAINERS[container](X[list(np.random.default_rng(seed).permutation(X.columns))])
    options = {
        "XGB": {"subsample": 0.7, "colsample_bylevel": 0.5, "tree_method": "exact", "max_bin": 8},
        "LGBM": {"colsample_bytree": 0.5, "extra_trees": True, "max_bin": 8},
        "CatBoost": {"rsm": 0.5, "boosting_type": "Ordered"},
        "RandomForest": {"max_samples": 0.5},
        "Bagging": {"max_samples": 0.5, "bootstrap": False, "bootstrap_features": True},
    }[family]
    chosen = choices.draw(st.sets(st.sampled_from(list(options))))
    models = ladder(family, sizes, labels, **{name: options[name] for name in chosen})
    recipes = [Recipe(model, fit_rows=np.arange(90) % 7 > 0) for model in models]
    # With column sampling, LightGBM may drop a round, and the shortcut must then decline.
    may_decline = family == "LGBM" and chosen - {"max_bin"}
    assert data.check_shortcut(recipes) == 0 or may_decline
