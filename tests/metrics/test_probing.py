import json
import warnings
from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from foldwise.data.rows import Rows
from foldwise.metrics import Aggregation, Metric, resolve_metric
from foldwise.metrics.table import METRICS

VALUES = Rows(np.random.default_rng(0).gamma(2, size=40))
CLASSES = [
    Rows(np.arange(40) % 2, np.arange(2), 1),
    Rows(1 * (np.arange(60) < 3), np.arange(2), 1),
    Rows(np.arange(45) % 3, np.arange(3)),
]


def hidden(name):
    """A named scorer, wrapped so that only probing can tell what it is."""
    scorer = metrics.get_scorer(name)
    return lambda model, X, y: scorer(model, X, y)


def test_the_table_has_every_scorer_for_one_label_per_row():
    theirs = {name for name in metrics.get_scorer_names() if not name.endswith("_samples")}
    assert theirs <= {metric.name for metric in METRICS}


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        *[(name, VALUES) for name in ("r2", "explained_variance", "neg_mean_poisson_deviance")],
        *[(name, VALUES) for name in ("neg_root_mean_squared_error", "neg_median_absolute_error")],
        *[
            (name, rows)
            for name in ("accuracy", "balanced_accuracy", "matthews_corrcoef", "f1_macro")
            for rows in CLASSES
        ],
        *[(name, rows) for name in ("recall", "precision", "roc_auc") for rows in CLASSES[:2]],
        *[(name, CLASSES[2]) for name in ("roc_auc_ovr", "average_precision")],
    ],
)
def test_probing_finds_what_the_table_says(name, rows):
    with warnings.catch_warnings(action="error"):
        probed = resolve_metric(hidden(name), rows).traits()
    expected = resolve_metric(name, rows).traits() | {"task": None}
    assert probed == expected


def test_a_total_has_no_perfect_score_and_steps_in_its_own_units():
    profit = metrics.make_scorer(lambda y, p: np.sum(p * np.where(y == 1, 100, -20)))
    metric = resolve_metric(profit, CLASSES[0])
    assert (metric.aggregation, metric.perfect) == (Aggregation.TOTAL, None)
    assert (metric.hits_among, metric.hit_scale) == ("rows", 60)


def test_a_threshold_on_probabilities_counts_hits_and_a_correlation_only_ranks():
    cut = metrics.make_scorer(
        lambda y, p: metrics.f1_score(y, p > 0.3), response_method="predict_proba"
    )
    metric = resolve_metric(cut, CLASSES[0])
    assert (metric.responses, metric.hits_among) == (("proba",), "classes")
    correlation = metrics.make_scorer(lambda y, p: np.corrcoef(y, p)[0, 1])
    assert resolve_metric(correlation, VALUES).aggregation == Aggregation.RANKING


def test_a_deviance_of_counts_with_zeros_has_a_perfect_score():
    scorer = metrics.make_scorer(partial(metrics.d2_tweedie_score, power=1))
    metric = resolve_metric(scorer, Rows(np.arange(30.0) % 4))
    assert (metric.name, metric.perfect) == ("custom_score", 1)


def test_rounding_a_score_is_not_counting_hits():
    rounded = metrics.make_scorer(lambda y, p: round(metrics.r2_score(y, p), 4))
    assert resolve_metric(rounded, VALUES).hits_among is None
    within = metrics.make_scorer(lambda y, p: np.mean(np.abs(y - p) < 0.5))
    assert resolve_metric(within, VALUES).hits_among == "rows"


def test_a_log_loss_without_a_clip_is_a_mean():
    def likelihood(y, p):
        return np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))

    scorer = metrics.make_scorer(likelihood, response_method="predict_proba")
    metric = resolve_metric(scorer, CLASSES[1])
    assert (metric.aggregation, metric.perfect, metric.hits_among) == (Aggregation.MEAN, 0, None)


def test_traits_survive_json():
    traits = resolve_metric(hidden("f1"), CLASSES[0]).traits()
    stored = Metric.without_code("f", json.loads(json.dumps(traits)))
    assert (stored.traits(), stored.has_code) == (traits, False)
    assert Metric.without_code("f", {}).traits() == {}
