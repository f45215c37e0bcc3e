"""Quick, seeded simulations with real fits. benchmarks/calibration is the full version."""

import numpy as np
import pytest

from foldwise.data.predictions import Predictions
from foldwise.data.rows import Rows
from foldwise.data.splitting import draw_folds
from foldwise.inference import Design, contrast, corrected_t, paired_t
from foldwise.metrics import Scorer, resolve_metric

N, DRAWS = 120, 200
FOLDS = draw_folds(Rows(np.zeros(N)), 5, 10, 0)
SPLITS = list(FOLDS)


def line(x, y, splits):
    predictions = []
    for train, test in splits:
        centred = x - x[train].mean()
        slope = centred[train] @ y[train] / (centred[train] @ centred[train])
        predictions.append(y[train].mean() + slope * centred[test])
    return Predictions(np.concatenate(predictions))


def intervals(rows, folds, predictions, scoring):
    """Ours, the corrected t-test's and the paired t-test's."""
    scorer, design = Scorer(resolve_metric(scoring, rows), rows, folds), Design(rows, folds)
    a, b = (design.evidence(*scorer.scores_and_influence(each)) for each in predictions)
    ours = contrast(design, a, b)
    others = corrected_t(design, a, b), paired_t(a, b)
    return [(ours.low, ours.high), *(each.interval for each in others)]


def error_rate(found, truth):
    return ((found[..., 0] > truth) | (found[..., 1] < truth)).mean(axis=0)


def test_it_covers_a_known_difference_more_tightly_than_the_corrected_test():
    found = []
    for draw in range(DRAWS):
        random = np.random.default_rng(draw)
        a, b, noise = random.normal(size=(3, N))
        y = a + 0.7 * b + noise
        # Each fit adds noise of its own, as a forest's does. It costs both models the same.
        fits = [line(x, y, SPLITS).predict + random.normal(size=10 * N) for x in (a, b)]
        predictions = [Predictions(each) for each in fits]
        found.append(intervals(Rows(y), FOLDS, predictions, "neg_mean_squared_error"))
    # A line fitted to m normal rows has an expected loss of (1 + 1/m)(m - 2)/(m - 3) times the
    # variance that it cannot explain.
    truth = (2 - 1.49) * (1 + 1 / 96) * 94 / 93
    ours, _, paired = error_rate(np.array(found), truth)
    widths = np.ptp(found, axis=2).mean(axis=0)
    assert ours <= 0.06
    assert paired > 0.3
    assert widths[0] < 0.85 * widths[1]


@pytest.mark.parametrize("grouped", [False, True])
def test_a_tie_is_seldom_called_a_win(grouped):
    groups = np.arange(N) // 6 if grouped else np.arange(N)
    folds = draw_folds(Rows(np.zeros(N), groups=groups), 5, 4, 0)
    found, splits = [], list(folds)
    for draw in range(DRAWS):
        random = np.random.default_rng(draw)
        a, b, noise = random.normal(size=(3, N))[:, groups] + 0.5 * random.standard_t(4, (3, N))
        rows = Rows(a + b + noise, groups=groups if grouped else None)
        found.append(intervals(rows, folds, [line(x, rows.target, splits) for x in (a, b)], "r2"))
    assert error_rate(np.array(found), 0)[0] <= 0.06


def test_a_training_row_that_moves_every_prediction_widens_the_interval():
    """One model predicts the mean of a very skewed target, and is scored by absolute error."""
    found = []
    for draw in range(DRAWS):
        y = np.random.default_rng(draw).lognormal(sigma=1.5, size=N)
        means = np.repeat([y[train].mean() for train, _ in SPLITS], N // 5)
        predictions = [Predictions(means), Predictions(np.full(len(means), 3.0))]
        found.append(intervals(Rows(y), FOLDS, predictions, "neg_mean_absolute_error"))
    ours, corrected, _ = error_rate(np.array(found), np.mean(found))
    assert ours < corrected / 2
