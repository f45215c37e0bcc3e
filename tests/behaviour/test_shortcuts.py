"""A shortcut gives the scores of plain fits, and a broken one does not go unnoticed."""

import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score

import foldwise as fw
from tests.models import table


@pytest.mark.parametrize(("n_rows", "sampled"), [(1000, 100), (30_000, 200_000)])
def test_lightgbm_on_nearly_exclusive_and_repeated_columns(n_rows, sampled):
    kind = pytest.importorskip("lightgbm").LGBMRegressor
    model = kind(n_estimators=10, subsample_for_bin=sampled, n_jobs=1, verbose=-1)
    for seed in range(3):
        random = np.random.default_rng(seed)
        X = np.eye(12)[random.integers(0, 12, n_rows)]
        X = np.maximum(X, random.random(X.shape) < 4 / n_rows)
        X = np.column_stack([X, X[:, :2]])
        y = X @ random.normal(size=14) + random.normal(size=n_rows)
        study = fw.Study(X, y, cv=2, repeats=1, holdout=None, vary_seeds=False, n_jobs=1)
        expected = cross_val_score(model, X, y, cv=study.folds)
        np.testing.assert_allclose(study.add("model", model).scores("model"), expected, atol=1e-9)


def sweep_alphas(X, y):
    study = fw.Study(X, y, cv=3, repeats=1, holdout=None, n_jobs=1).add("ridge", Ridge())
    scores = study.sweep("ridge", alpha=[10, 100]).to_frame()["score"]
    expected = [cross_val_score(Ridge(alpha), X, y, cv=study.folds).mean() for alpha in (10, 100)]
    np.testing.assert_allclose(scores, expected)


def test_a_shortcut_that_crashes_is_reported_and_replaced_by_plain_fits(monkeypatch):
    # The shortcut decomposes a matrix with one row for each of the four features.
    eigh = np.linalg.eigh
    monkeypatch.setattr(
        np.linalg, "eigh", lambda matrix: 1 / 0 if len(matrix) == 4 else eigh(matrix)
    )
    with pytest.warns(fw.FoldwiseWarning, match="shortcut for Ridge failed.*ZeroDivisionError"):
        sweep_alphas(*table())


def test_a_shortcut_that_cannot_be_exact_declines_silently():
    X, y = table()
    with warnings.catch_warnings(action="error"):
        sweep_alphas(sparse.csr_matrix(X), y)
