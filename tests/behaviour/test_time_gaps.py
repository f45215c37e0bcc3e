"""`gap` and `window` are in real time, and hold for the folds, the holdout and the final fit."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

import foldwise as fw

RANDOM = np.random.default_rng(0)
DAY = RANDOM.permutation(np.repeat(np.sort(RANDOM.choice(400, 150, replace=False)), 4))
DATES = pd.Timestamp("2022-01-01") + pd.to_timedelta(DAY, "D")
SHOP = RANDOM.integers(30, size=len(DAY))
X, y = pd.DataFrame({"day": DAY, "x": RANDOM.normal(size=len(DAY))}), RANDOM.normal(size=len(DAY))
TRAINED = []


class Recording(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.is_fitted_ = True
        TRAINED.append(set(X["day"]))
        return self

    def predict(self, X):
        return X["x"].to_numpy()


@pytest.mark.parametrize(
    ("time", "gap", "window"),
    [(DAY, 14, 70), (DATES, "14D", "10 weeks"), (DATES.tz_localize("UTC"), "336h", "70d")],
)
def test_a_panel_with_missing_days(time, gap, window):
    def allowed(first_tested):
        return {day for day in DAY if first_tested - 84 <= day < first_tested - 14}

    study = fw.Study(X, y, time=time, gap=gap, window=window, n_jobs=1)
    for train, test in study.folds:
        assert set(np.flatnonzero(np.isin(DAY, list(allowed(DAY[test].min()))))) == set(train)
    study.add("m", Recording()).holdout.look("m")
    assert TRAINED[-1] == allowed(DAY[study.holdout.mask].min())
    study.fit("m")
    assert TRAINED[-1] == {day for day in DAY if day > DAY.max() - 70}


def test_months_follow_the_calendar():
    months = pd.date_range("2010-01-01", periods=len(y), freq="MS")
    for train, test in fw.Study(X, y, time=months, gap="2 months", window="1 year").folds:
        assert (test.min() - train.max(), len(train)) == (3, 12)


def test_time_with_groups_follows_what_new_rows_will_be():
    later = fw.Study(X, y, time=DATES, groups=SHOP, new_rows="later")
    assert all(DAY[train].max() < DAY[test].min() for train, test in later.folds)
    assert DAY[later.holdout.mask].min() > DAY[~later.holdout.mask].max()
    new = fw.Study(X, y, time=DATES, groups=SHOP, new_rows="groups")
    assert not any(set(SHOP[train]) & set(SHOP[test]) for train, test in new.folds)
    assert not set(SHOP[new.holdout.mask]) & set(SHOP[~new.holdout.mask])


@pytest.mark.parametrize("groups", [None, SHOP])
def test_a_gap_in_rows_that_splits_a_day_points_to_gap(groups):
    with pytest.warns(fw.FoldwiseWarning, match="gap="):
        fw.Study(X, y, time=DATES, groups=groups, cv=TimeSeriesSplit(gap=1, test_size=50))


def test_a_stored_study_keeps_its_gap(tmp_path):
    def script(gap):
        return fw.Study(X, y, time=DATES, gap=gap, path=tmp_path / "s").add("m", Ridge())

    np.testing.assert_array_equal(script("7D").scores("m"), script("7D").scores("m"))
    with pytest.raises(fw.FoldwiseError, match="folds"):
        script("30D")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"gap": "7D"}, "need time"),
        ({"time": DATES, "gap": "900D"}, "No training rows are left"),
        ({"time": DATES, "gap": 7}, "such as '7D'"),
        ({"time": DATES, "gap": "3m"}, "'3 months'"),
        ({"time": DAY, "gap": "7D"}, "Give a number"),
        ({"time": DAY, "gap": -1}, "above 0"),
        ({"time": DAY, "window": 0}, "above 0"),
        ({"time": DAY, "groups": SHOP}, "new_rows="),
        ({"time": DAY, "groups": SHOP, "new_rows": "soon"}, "'later'"),
    ],
)
def test_bad_input(options, cause):
    with pytest.raises(fw.FoldwiseError, match=cause):
        fw.Study(X, y, **options)


def test_a_models_own_splits_keep_the_gap():
    class Checking(Recording):
        def predict(self, X):
            assert X["day"].min() - max(TRAINED[-1]) > 20
            return super().predict(X)

    TRAINED.clear()
    search = GridSearchCV(Checking(), {}, cv=2, error_score="raise")
    fw.Study(X, y, time=DATES, gap="20D", cv=2, n_jobs=1).add("search", search)
    assert len(TRAINED) > 4
