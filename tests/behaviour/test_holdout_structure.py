"""The holdout, the look and the final fit follow the structure of the user's folds."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GroupKFold, GroupShuffleSplit, KFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor

import foldwise as fw

N = 500
STEPS = np.arange(N)
X = STEPS[:, np.newaxis].astype(float)
WALK = np.random.default_rng(0).normal(size=N).cumsum()
GROUPS = np.random.default_rng(1).permutation(N) // 5


class Forward:
    """A splitter of the user's own, which foldwise knows only by its folds."""

    def split(self, X, y=None, groups=None):
        return TimeSeriesSplit(4).split(X)


class Remembering(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.rows_ = np.sort(X[:, 0])
        return self

    def predict(self, X):
        """Gives away which rows it was trained on."""
        return np.full(len(X), self.rows_[0] + 1000 * self.rows_[-1])


@pytest.mark.parametrize(
    "cv", [TimeSeriesSplit(5), list(TimeSeriesSplit(5).split(X)), Forward(), KFold(5)], ids=type
)
def test_folds_in_row_order_get_the_last_rows_as_their_holdout(cv):
    study = fw.Study(X, WALK, cv=cv).add("near", KNeighborsRegressor(3))
    assert np.flatnonzero(study.holdout.mask).tolist() == list(range(400, 500))
    by_hand = KNeighborsRegressor(3).fit(X[:400], WALK[:400]).predict(X[400:])
    assert study.holdout.look("near").score == pytest.approx(r2_score(WALK[400:], by_hand))


@pytest.mark.parametrize("order", [STEPS[::-1], np.random.default_rng(2).permutation(N)])
def test_forward_pairs_over_rows_in_another_order_need_their_times(order):
    pairs = [(order[train], order[test]) for train, test in TimeSeriesSplit(4).split(X)]
    with pytest.raises(fw.FoldwiseError, match="time="):
        fw.Study(X, WALK, cv=pairs)
    study = fw.Study(X, WALK, cv=pairs, time=np.argsort(order), progress=False)
    assert set(np.flatnonzero(study.holdout.mask)) == set(order[400:])


@pytest.mark.parametrize(
    "splitter", [GroupKFold(5), GroupShuffleSplit(8, random_state=0)], ids=type
)
@pytest.mark.parametrize("container", [list, iter])
def test_pairs_that_keep_groups_apart_get_a_holdout_of_whole_groups(splitter, container):
    study = fw.Study(X, WALK, cv=container(splitter.split(X, groups=GROUPS)))
    mask = study.holdout.mask
    assert 0.1 < mask.mean() < 0.3
    assert not set(GROUPS[mask]) & set(GROUPS[~mask])


@pytest.mark.parametrize("n_folds", [1, 2])
def test_folds_that_show_no_safe_holdout_are_refused(n_folds):
    pairs = list(GroupKFold(2).split(X, groups=GROUPS))[:n_folds]
    with pytest.raises(fw.FoldwiseError, match=r"time=.*groups=.*holdout="):
        fw.Study(X, WALK, cv=pairs)
    assert len(fw.Study(X, WALK, cv=pairs, holdout=None).folds) == n_folds


@pytest.mark.parametrize("time", [None, STEPS])
@pytest.mark.parametrize("as_pairs", [False, True])
def test_the_look_and_the_final_fit_use_the_gap_and_the_window(time, as_pairs):
    cv = TimeSeriesSplit(3, gap=50, max_train_size=100, test_size=60)
    cv = list(cv.split(X[:400])) if as_pairs else cv
    study = fw.Study(X, WALK, cv=cv, time=time, scoring="neg_mean_absolute_error", progress=False)
    look = study.add("rows", Remembering()).holdout.look("rows")
    assert look.score == pytest.approx(-np.abs(250 + 1000 * 349 - WALK[400:]).mean())
    assert study.fit("rows").rows_.tolist() == list(range(400, 500))


def test_without_a_window_the_final_fit_takes_every_row():
    study = fw.Study(X, WALK, cv=TimeSeriesSplit(3, gap=50)).add("rows", Remembering())
    assert len(study.fit("rows").rows_) == N


def test_equal_labels_do_not_make_two_classifiers_equivalent():
    random = np.random.default_rng(0)
    features = random.normal(size=(3000, 3))
    y = (features[:, 0] + 0.5 * random.normal(size=3000) > 2.1).astype(int)
    study = fw.Study(features, y, scoring="roc_auc", repeats=1)
    look = (
        study.add("dummy", DummyClassifier()).add("ridge", RidgeClassifier()).holdout.look("ridge")
    )
    held = study.holdout.mask
    ridge = RidgeClassifier().fit(features[~held], y[~held])
    assert not ridge.predict(features[held]).any()
    auc = roc_auc_score(y[held], ridge.decision_function(features[held]))
    assert look.comparison.difference == pytest.approx(auc - 0.5)
    assert look.comparison.verdict == "better"


@pytest.mark.parametrize("argument", ["fit_rows", "fit_params"])
def test_each_name_keeps_its_own_recipe_for_the_holdouts_rows(argument):
    study = fw.Study(X, WALK, repeats=1)
    masks = {"all": np.ones(N, dtype=bool), "some": ~study.holdout.mask}
    for name, mask in masks.items():
        value = mask if argument == "fit_rows" else {"sample_weight": 1.0 * mask}
        study.add(name, Ridge(), **{argument: value}).keep(
            f"kept {name}", study.sweep(name, alpha=[5])
        )
    for name, mask in masks.items():
        for fitted, alpha in ((name, 1), (f"kept {name}", 5)):
            by_hand = Ridge(alpha).fit(X[mask], WALK[mask])
            np.testing.assert_allclose(study.fit(fitted).predict(X), by_hand.predict(X))
    assert study.leaderboard().tried == 2


def test_a_name_never_borrows_the_recipe_of_one_that_differs_in_the_holdout(tmp_path):
    study = fw.Study(X, WALK, repeats=1, path=tmp_path / "a.study")
    study.add("all", Ridge(), fit_rows=STEPS >= 0).add(
        "some", Ridge(), fit_rows=~study.holdout.mask
    )
    again = fw.Study(X, WALK, repeats=1, path=tmp_path / "a.study").add(
        "all", Ridge(), fit_rows=STEPS >= 0
    )
    with pytest.raises(fw.FoldwiseError, match="add 'some' again"):
        again.fit("some")
