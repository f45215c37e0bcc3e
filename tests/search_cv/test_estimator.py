import pickle

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy import stats
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Lasso, LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RepeatedStratifiedKFold,
    cross_val_score,
)
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import foldwise as fw
from tests.models import labelled, table

REPEATED = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
OPEN_STEP = Pipeline([("scale", StandardScaler()), ("model", "passthrough")])


@parametrize_with_checks(
    [
        fw.SearchCV(Ridge(), n_iter=3, cv=2, n_jobs=1),
        fw.SearchCV(LogisticRegression(), {"C": [0.1, 1.0]}, cv=2, n_jobs=1),
    ]
)
@pytest.mark.filterwarnings("ignore")
def test_it_passes_scikit_learns_checks(estimator, check):
    check(estimator)


def assert_same_results(ours, theirs):
    assert list(ours.cv_results_) and set(ours.cv_results_) == set(theirs.cv_results_)  # noqa: PT018
    for name, expected in theirs.cv_results_.items():
        found = ours.cv_results_[name]
        if name.startswith("param"):
            assert repr(list(found)) == repr(list(expected))
        elif not name.endswith("_time"):
            np.testing.assert_allclose(found, expected, atol=1e-9, err_msg=name)
    assert (ours.best_index_, ours.n_splits_) == (theirs.best_index_, theirs.n_splits_)
    assert ours.best_score_ == pytest.approx(theirs.best_score_)


@pytest.mark.parametrize(
    ("model", "grid", "options"),
    [
        (KNeighborsClassifier(), {"n_neighbors": range(1, 12), "p": [1, 2]}, {}),
        (SVC(), [{"kernel": ["linear"], "C": [1, 10]}, {"gamma": [0.1, "scale"]}], {}),
        (
            RandomForestClassifier(random_state=3),
            {"n_estimators": [2, 5], "max_depth": [2, None], "class_weight": [None, {"no": 2}]},
            {"scoring": ["roc_auc", "f1_macro", "neg_log_loss"], "refit": "f1_macro"},
        ),
        (
            LGBMClassifier(subsample=0.5, subsample_freq=1, verbose=-1, n_jobs=1),
            {"n_estimators": [2, 9, 30], "min_child_samples": [5, 20]},
            {"scoring": "neg_log_loss"},
        ),
        (LogisticRegression(), {"C": [0.01, 1.0]}, {"return_train_score": True}),
    ],
    ids=["neighbours", "list of grids", "several metrics", "rounds without a split", "train"],
)
def test_a_grid_gives_what_grid_search_gives(model, grid, options):
    X, y = labelled()
    ours = fw.SearchCV(model, grid, cv=REPEATED, blend=False, n_jobs=1, **options).fit(X, y)
    theirs = GridSearchCV(model, grid, cv=REPEATED, **options).fit(X, y)
    assert_same_results(ours, theirs)
    assert ours.best_params_ == theirs.best_params_
    assert type(ours.best_estimator_) is type(model)
    assert ours.predict(X).tolist() == theirs.predict(X).tolist()
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y))
    assert len(pd.DataFrame(ours.cv_results_)) == len(theirs.cv_results_["params"])


def test_steps_may_be_swapped_and_groups_and_fit_parameters_reach_the_fits():
    X, y = table()
    grid = {
        "model": [Ridge(), Lasso()],
        "model__alpha": [0.1, 1],
        "scale": [StandardScaler(), None],
    }
    given = {"groups": np.arange(120) // 5, "model__sample_weight": 1 + np.arange(120) % 4}
    options = {"cv": GroupKFold(3), "scoring": "r2"}
    ours = fw.SearchCV(OPEN_STEP, grid, blend=False, n_jobs=1, **options).fit(X, y, **given)
    theirs = GridSearchCV(OPEN_STEP, grid, **options).fit(X, y, **given)
    assert_same_results(ours, theirs)
    assert ours.predict(X) == pytest.approx(theirs.predict(X))


def test_weights_reach_the_fit_and_the_score():
    X, y = table()
    weights = np.random.default_rng(0).lognormal(size=120)
    search = fw.SearchCV(Ridge(), {"alpha": [50]}, cv=KFold(2), n_jobs=1).fit(
        X, y, sample_weight=weights
    )
    fitted = Ridge(50).fit(X[60:], y[60:], weights[60:])
    expected = fitted.score(X[:60], y[:60], weights[:60])
    assert search.cv_results_["split0_test_score"] == pytest.approx([expected])


def test_it_predicts_with_the_blend_and_survives_a_pickle():
    X, y = labelled()
    search = fw.SearchCV(KNeighborsClassifier(), scoring="neg_log_loss", n_jobs=1).fit(X, y)
    weights = search.study_.weights("blend")
    expected = sum(w * search.study_.fit(name).predict_proba(X) for name, w in weights.items())
    copy = pickle.loads(pickle.dumps(search))
    assert len(weights) > 1
    assert copy.predict_proba(X) == pytest.approx(expected)
    assert (copy.best_params_, copy.study_) == (search.best_params_, None)
    assert search.study_.leaderboard().tried > 20


def test_it_nests_in_a_pipeline_in_cross_val_score_and_in_a_study():
    X, y = table()
    search = fw.SearchCV(
        Ridge(), param_distributions={"alpha": stats.loguniform(0.1, 99)}, n_iter=4, n_jobs=1
    )
    model, folds = make_pipeline(StandardScaler(), search), KFold(2)
    expected = [clone(model).fit(X.iloc[a], y[a]).score(X.iloc[b], y[b]) for a, b in folds.split(X)]
    assert cross_val_score(model, X, y, cv=folds) == pytest.approx(expected)
    study = fw.Study(X, y, cv=folds, holdout=None, vary_seeds=False, n_jobs=1).add("nested", model)
    assert study.scores("nested") == pytest.approx(expected)


def test_a_text_pipeline_takes_a_list_of_documents():
    texts, y = [f"{word} film {n}" for n in range(15) for word in ("fine", "dull")], [1, 0] * 15
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    search = fw.SearchCV(model, {"multinomialnb__alpha": [0.1, 1]}, n_jobs=1).fit(texts, y)
    assert search.predict(["a dull one", "so fine"]).tolist() == [0, 1]


def test_dropped_and_failed_trials_never_rank():
    X, y = labelled()
    space = {"C": stats.uniform(-0.2, 1)}
    with pytest.warns(FitFailedWarning, match="trials failed, and do not rank"):
        search = fw.SearchCV(LogisticRegression(), space, error_score=2, n_jobs=1).fit(X, y)
    results = pd.DataFrame(search.cv_results_)
    failed, dropped = results["param_C"] < 0, results["mean_test_score"].isna()
    assert (results["mean_test_score"][failed] == 2).all()
    assert results["split0_test_score"][dropped].notna().sum() > 10
    assert set(results["rank_test_score"][failed | dropped]) == {1 + sum(~(failed | dropped))}
    with pytest.raises(fw.FitError, match="A trial failed"):
        search.set_params(error_score="raise").fit(X, y)


def test_refit_may_be_false_or_a_function():
    X, y = table()
    search = fw.SearchCV(Ridge(), {"alpha": [1, 500]}, refit=lambda _: 1, n_jobs=1).fit(X, y)
    assert search.predict(X) == pytest.approx(Ridge(500).fit(X, y).predict(X))
    search.set_params(refit=False).fit(X, y)
    assert search.best_params_ == {"alpha": 1}
    assert not hasattr(search, "predict")
    assert not hasattr(search, "best_estimator_")


def test_a_stored_search_is_not_fitted_twice(tmp_path, fits):
    search = fw.SearchCV(Ridge(), n_iter=9, n_jobs=1, path=tmp_path / "s")
    first = search.fit(*table()).best_params_
    fits.clear()
    assert (clone(search).fit(*table()).best_params_, fits) == (first, [])


def test_on_noise_the_expected_score_is_not_optimistic_and_no_blend_is_called_better():
    space = {"max_depth": stats.randint(1, 8), "max_features": stats.uniform(0.1, 0.9)}
    best, expected, verdicts = [], [], []
    for seed in range(24):
        X, y = np.random.default_rng(seed).normal(size=(100, 5)), np.arange(100) % 2
        search = fw.SearchCV(
            DecisionTreeClassifier(), space, n_iter=16, scoring="roc_auc", n_jobs=1
        )
        study = search.fit(X, y).study_.add("constant", DummyClassifier())
        study.baseline = "constant"
        best.append(search.best_score_ - 0.5)
        expected.append(search.expected_score_ - 0.5)
        verdicts.append(study.compare("blend").verdict)
    assert np.mean(best) > 0.05
    assert abs(np.mean(expected)) < np.mean(best) / 3
    assert "better" not in verdicts


@pytest.mark.parametrize(
    ("model", "options", "said"),
    [
        (Ridge(), {"scoring": ["r2", "mae"]}, "refit must name"),
        (Ridge(), {"scoring": {"a": "r2", "b": "accuracy"}, "refit": "a"}, "does not suit"),
        (Ridge(), {"param_grid": {"alpha": [1]}, "param_distributions": {}}, "only one"),
        (Ridge(), {"refit": lambda _: 99}, "must give an index"),
        (PoissonRegressor(), {}, "Name the metric"),
    ],
)
def test_bad_arguments_are_refused(model, options, said):
    with pytest.raises(fw.FoldwiseError, match=said):
        fw.SearchCV(model, n_iter=2, n_jobs=1, **options).fit(*table())


def test_a_scorer_may_call_score_and_one_that_reads_the_model_says_why_not():
    X, y = table()
    search = fw.SearchCV(Ridge(), {"alpha": [1]}, scoring=lambda m, X, y: m.score(X, y), n_jobs=1)
    assert search.fit(X, y).score(X, y) == pytest.approx(Ridge().fit(X, y).score(X, y))
    with pytest.raises(fw.FoldwiseError, match="not the model itself"):
        search.set_params(scoring=lambda m, X, y: m.coef_.sum()).fit(X, y)


def test_nested_in_a_study_it_gets_the_weights_and_keeps_groups_apart():
    X, y = table()
    weights, groups = np.random.default_rng(0).lognormal(size=120), np.arange(120) // 6
    search = fw.SearchCV(Ridge(), {"alpha": [30]}, cv=2, n_jobs=1)
    study = fw.Study(X, y, sample_weight=weights, groups=groups, repeats=1, n_jobs=1)
    study.add("nested", search).add("plain", Ridge(30))
    assert study.scores("nested") == pytest.approx(study.scores("plain"))


def test_under_metadata_routing_groups_arrive_and_half_requested_weights_are_refused():
    X, y = table()
    with config_context(enable_metadata_routing=True):
        search = fw.SearchCV(Ridge(), {"alpha": [1]}, cv=GroupKFold(2), n_jobs=1)
        params = {"groups": np.arange(120) // 6}
        assert cross_val_score(search, X, y, cv=GroupKFold(2), params=params).min() > 0.8
        search.set_params(estimator=Ridge().set_fit_request(sample_weight=False), cv=2)
        with pytest.raises(fw.FoldwiseError, match="Request it in both"):
            search.fit(X, y, sample_weight=np.ones(120))


def test_random_draws_on_a_splitter_all_have_a_mean():
    search = fw.SearchCV(
        Ridge(), {"alpha": stats.loguniform(0.1, 999)}, n_iter=15, cv=KFold(5), n_jobs=1
    )
    means = search.fit(*table()).cv_results_["mean_test_score"]
    assert (len(means), means.argmax(), means.max()) == (15, search.best_index_, search.best_score_)
