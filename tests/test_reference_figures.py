"""The figures of the method's own examples, through the public API."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import foldwise as fw

xgboost = pytest.importorskip("xgboost")
pytestmark = pytest.mark.skipif(
    int(xgboost.__version__.split(".")[0]) < 3, reason="the figures are those of XGBoost 3"
)


def old_xgboost(**changes):
    """The defaults of 2017."""
    settings = {"max_depth": 3, "learning_rate": 0.1, "base_score": 0.5, "tree_method": "exact"}
    return xgboost.XGBRegressor(**settings | {"n_estimators": 100} | changes)


def peak(frame, column):
    return frame.set_index("n_estimators")[column].idxmax()


@pytest.fixture(scope="module")
def mercedes(data_dir):
    table = pd.read_csv(data_dir / "mercedes-train.csv")
    return table.drop(columns="y").select_dtypes("number"), table["y"]


def test_mercedes_fold_scores(mercedes):
    study = fw.Study(*mercedes, cv=KFold(5), holdout=None).add("m", old_xgboost())
    published = [0.37630003, 0.43968909, 0.5886552, 0.54800137, 0.55752035]
    np.testing.assert_allclose(study.scores("m"), published, atol=1e-6)


def test_mercedes_t_values_and_peaks(mercedes):
    study = fw.Study(*mercedes, holdout=None).add("m", old_xgboost(n_estimators=1))
    sweep = study.sweep("m", n_estimators=[*range(50, 101), 110])
    result = study.keep("100", sweep, [100]).keep("110", sweep, [110]).compare("100", "110")
    assert result.paired_t.statistic == pytest.approx(5.821, abs=5e-4)
    assert result.difference == pytest.approx(0.000805, abs=5e-7)
    assert result.corrected_t.statistic == pytest.approx(1.584, abs=5e-4)
    assert result.corrected_t.pvalue == pytest.approx(0.120, abs=5e-4)
    frame = study.sweep("100", n_estimators=range(50, 100)).to_frame()
    assert (peak(frame, "paired_t"), peak(frame, "score")) == (84, 57)


def test_sine_peaks_and_plateau():
    X, y, X_test, y_test = fw.datasets.noisy_sine()
    held = np.arange(2000) >= 1000
    study = fw.Study(np.r_[X, X_test], np.r_[y, y_test], holdout=held)
    study.add("m", old_xgboost(min_child_weight=2))
    sweep = study.sweep("m", n_estimators=range(30, 100))
    assert (peak(sweep.to_frame(), "paired_t"), peak(sweep.to_frame(), "score")) == (86, 54)
    assert 45 <= sweep.best["n_estimators"] <= 65
    assert sweep.best in sweep.plateau
    assert {"n_estimators": 85} not in sweep.plateau
    assert peak(study.holdout.look(sweep).to_frame(), "holdout_score") == 51


def test_sine_outliers_and_trimming():
    X, y, X_test, y_test = fw.datasets.noisy_sine()
    model = old_xgboost(min_child_weight=2)
    study = fw.Study(X, y, cv=KFold(5), holdout=None).add("m", model)
    assert study.outliers("m", threshold=1.5).fraction == 0.045
    study.add("trimmed", fw.Trimmed(model, fraction=0.045))
    assert study.fit("trimmed").score(X_test, y_test) > study.fit("m").score(X_test, y_test)


def test_diamond_outliers_are_predictable_and_trimming_them_does_harm(data_dir):
    table = pd.read_csv(data_dir / "diamonds.csv").sample(2000, random_state=0)
    model = xgboost.XGBRegressor(n_estimators=40, max_depth=3)
    study = fw.Study(pd.get_dummies(table.drop(columns="price")), table["price"], repeats=2)
    study.add("m", model).add("trimmed", fw.Trimmed(model, fraction=0.045))
    assert study.outliers("m", fraction=0.045).predictability > 0.85
    assert study.compare("trimmed").difference < 0
