import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from foldwise.data.errors import FoldwiseError, FoldwiseWarning
from foldwise.fitting import Recipe


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([Ridge], r"is a class.*Ridge\(\)"),
        ([make_pipeline(StandardScaler, Ridge())], "StandardScaler is a class"),
        ([StandardScaler()], "has no predict"),
        ([Pipeline([StandardScaler(), Ridge()])], r"\(name, estimator\) pairs"),
        ([GridSearchCV(Ridge(), {}, refit=False)], "has no predict"),
        (["ridge"], "has no fit"),
        ([None], "has no fit"),
        ([LogisticRegression()], "is a classifier, but this is a regression study"),
        ([SVR(kernel="precomputed")], "precomputed kernel"),
        ([Ridge(), ["a", "bb"]], "Unknown column 'bb'"),
        ([Ridge(), None, np.zeros(90, dtype=bool)], "no row to train on"),
        ([Ridge(), None, np.arange(90)], "True or False"),
        ([Ridge(), None, None, {"sample_weight": -np.ones(90)}], "0 or more"),
        ([Ridge(), None, None, {"sample_weight": np.ones(9)}], "for each row"),
    ],
)
def test_refusals(problem, arguments, message):
    with pytest.raises(FoldwiseError, match=message):
        problem().fitter().check(Recipe(*arguments))


def test_a_classifier_must_offer_what_the_metric_needs(problem):
    fitter = problem(["no", "yes"]).fitter()
    problem(["a", "b"]).fitter(responses=("decision", "proba")).check(Recipe(SVC()))
    with pytest.raises(FoldwiseError, match="needs predict_proba, which SVC"):
        problem(["a", "b"]).fitter(responses=("proba",)).check(Recipe(SVC()))
    with pytest.raises(FoldwiseError, match="is a regressor, but this is a classification"):
        fitter.check(Recipe(Ridge()))


def with_text_and_a_gap(data):
    data.X["town"] = list("pqrst") * 18
    data.X.loc[71, "d"] = np.nan
    return data


@pytest.mark.parametrize(
    "features",
    [
        lambda X: X[["a"]] - X.a.mean(),
        lambda X: X.assign(e=1e-12 * (X.a - X.a.mean())),
        lambda X: X.assign(e=X.a.rank()),
        lambda X: X.assign(e=X.a.shift()),
        lambda X: X.assign(e=X.a.cumsum()),
        lambda X: X.assign(e=X.a / X.a.max()),
        lambda X: X.assign(e=X.town.astype("category").cat.codes),
        lambda X: X.assign(e=X.groupby("town").a.transform("size")),
        lambda X: X.assign(e=np.arange(90)),
        lambda X: X.assign(e=np.random.default_rng().random(len(X))),
        lambda X: X.assign(d=X.d.fillna(X.d.median())),
        lambda X: X.sort_values("a"),
        lambda X: X.sort_index(),
        lambda X: X.dropna(),
        lambda X: X.nothing,
        lambda X: None,
        pd.get_dummies,
    ],
)
def test_features_that_do_not_work_row_by_row(problem, features):
    with pytest.raises(FoldwiseError, match="features function"):
        with_text_and_a_gap(problem()).fitter().check(Recipe(Ridge(), features))


def test_only_a_function_that_fails_on_part_of_the_table_is_told_to_go_row_by_row(problem):
    for features, is_told in [(lambda X: X.typo, False), (lambda X: X.assign(e=range(90)), True)]:
        with pytest.raises(FoldwiseError) as caught:
            problem().fitter().check(Recipe(Ridge(), features))
        assert ("row by row" in str(caught.value)) == is_told


def test_features_that_do_work_row_by_row(problem):
    def in_place(X):
        X["a"] *= 2
        return X

    data = with_text_and_a_gap(problem())
    before, fitter = data.X.copy(), data.fitter()
    for features in (
        in_place,
        lambda X: X.assign(e=X[["a", "d"]].sum(axis=1), f=X.town.str.upper()).fillna(0),
        lambda X: X.astype({"town": "category"}).reset_index(drop=True),
        lambda X: X[["a", "b", "c"]].to_numpy() @ np.full((3, 2), 0.1),
        lambda X: sparse.csr_matrix(X[["a", "b"]]),
        lambda X: X.town,
    ):
        fitter.check(Recipe(Ridge(), features))
    pd.testing.assert_frame_equal(data.X, before)


def test_sparse_and_polars_features_are_checked_too(problem):
    polars, data = pytest.importorskip("polars"), problem()
    frame = polars.from_pandas(data.X)
    for data.X, good, bad in [
        (sparse.csr_matrix(frame.to_numpy()), lambda X: X * 2, lambda X: X / X.max()),
        (frame, lambda X: X * 2, lambda X: X.with_columns(polars.col("a").rank())),
    ]:
        data.fitter().check(Recipe(Ridge(), good))
        with pytest.raises(FoldwiseError, match="row by row"):
            data.fitter().check(Recipe(Ridge(), bad))


def test_an_eval_set_may_not_hold_the_studys_rows(problem):
    model = pytest.importorskip("xgboost").XGBRegressor(n_estimators=3, early_stopping_rounds=2)
    data, outside = problem(), problem(seed=1)
    for X in (data.X[:9], data.X[:9].to_numpy("float32"), pd.concat([outside.X, data.X[:1]])):
        with pytest.raises(FoldwiseError, match="holds rows of the study"):
            data.fitter().check(Recipe(model, fit_params={"eval_set": [(X, data.y[:9])]}))
    recipe = Recipe(model, fit_params={"eval_set": [(outside.X, outside.y)], "verbose": False})
    data.fitter().check(recipe)
    assert len(data.one(recipe)) == 3


def test_a_model_that_is_already_fitted_gets_a_notice(problem):
    data = problem()
    with pytest.warns(FoldwiseWarning, match="already fitted"):
        data.fitter().check(Recipe(FrozenEstimator(Ridge().fit(data.X, data.y))))
