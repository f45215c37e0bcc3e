"""Whatever a script has set up, worker processes give what a plain loop gives."""

import os
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from joblib import cpu_count
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score

import foldwise as fw

pytestmark = pytest.mark.skipif(cpu_count() < 2, reason="needs two cores")

FOLDS = KFold(8)
X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=list("abc"))
y = X.a + X.b**2


class Shifted(RegressorMixin, BaseEstimator):
    """A ridge plus `shift(X)`, slow enough to be sent to workers. It logs its process."""

    def __init__(self, shift=len, log=None, seconds=0.05):
        self.shift, self.log, self.seconds = shift, log, seconds

    def fit(self, X, y):
        time.sleep(self.seconds)
        if self.log:
            Path(self.log, str(os.getpid())).touch()
        self.ridge_ = Ridge().fit(X, y)
        return self

    def predict(self, X):
        return self.ridge_.predict(X) + self.shift(X)


def in_parallel(model, **options):
    study = fw.Study(X, y, cv=FOLDS, holdout=None, n_jobs=2, progress=False)
    return study.add("model", model, **options).scores("model")


def in_a_loop(model, table=X):
    return cross_val_score(sklearn.clone(model).set_params(seconds=0), table, y, cv=FOLDS)


def used_workers(log):
    return any(path.name != str(os.getpid()) for path in log.iterdir())


@pytest.fixture
def log(tmp_path_factory):
    """An empty folder, once workers are running that started before the test's settings."""
    folder = tmp_path_factory.mktemp("started")
    for _ in range(100):
        in_parallel(Shifted(log=str(folder)))
        if used_workers(folder):
            return tmp_path_factory.mktemp("log")
    pytest.fail("The workers never started.")


@pytest.fixture
def accessor(log):
    @pd.api.extensions.register_dataframe_accessor("powers")
    class Powers:
        def __init__(self, frame):
            self.square = frame.b**2

    yield
    del pd.DataFrame.powers


def test_a_model_can_use_a_registered_accessor(accessor):
    model = Shifted(lambda X: X.powers.square.to_numpy())
    np.testing.assert_allclose(in_parallel(model), in_a_loop(model))


def test_features_can_use_a_registered_accessor(accessor):
    def features(X):
        return X.assign(square=X.powers.square)

    expected = in_a_loop(Shifted(), features(X))
    np.testing.assert_allclose(in_parallel(Shifted(), features=features), expected)


def test_an_accessor_that_only_a_late_fold_needs(accessor):
    model = Shifted(lambda X: X.powers.square.to_numpy() if 79 in X.index else 0)
    np.testing.assert_allclose(in_parallel(model), in_a_loop(model))


def test_a_patched_library_is_never_bypassed(log, monkeypatch):
    monkeypatch.setattr(Ridge, "predict", lambda self, X: X.c.to_numpy())
    np.testing.assert_allclose(in_parallel(Shifted()), in_a_loop(Shifted()))


def test_workers_take_on_the_scripts_settings(log, monkeypatch, tmp_path):
    (tmp_path / "shift.txt").write_text("1")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend("a folder")
    monkeypatch.setenv("SHIFT", "2")
    monkeypatch.setattr(sys, "argv", ["script.py", "4"])

    def shift(X):
        numbers = Path("shift.txt").read_text(), os.environ["SHIFT"], sys.argv[-1]
        flags = (
            sys.path[0] == "a folder",
            pd.get_option("compute.use_bottleneck"),
            sklearn.get_config()["assume_finite"],
            np.geterr()["under"] == "warn",
        )
        # Only on a late fold, so that comparing the first one could not reveal a difference.
        return (79 in X.index) * (sum(map(int, numbers)) + sum(np.multiply(flags, [8, 16, 32, 64])))

    model = Shifted(shift, str(log))
    with (
        pd.option_context("compute.use_bottleneck", False),
        sklearn.config_context(assume_finite=True),
        np.errstate(under="warn"),
    ):
        np.testing.assert_allclose(in_parallel(model), in_a_loop(model))
    assert used_workers(log)


def test_a_warning_that_the_script_made_an_error_fails_the_model(log):
    def shift(X):
        if 79 in X.index:
            warnings.warn("too late", RuntimeWarning, stacklevel=1)
        return 0

    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        with pytest.raises(fw.FitError, match="too late"):
            in_parallel(Shifted(shift))
