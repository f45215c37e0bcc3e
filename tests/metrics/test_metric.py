import numpy as np
import pytest
from sklearn import metrics

from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Rows
from foldwise.metrics import resolve_metric, task_of_scoring

VALUES = Rows(np.arange(4.0))
TWO = Rows(np.array([0, 1]), np.array(["no", "yes"]), "yes")
THREE = Rows(np.arange(3), np.arange(3))


@pytest.mark.parametrize(
    ("scoring", "rows", "name"),
    [
        (None, VALUES, "r2"),
        (None, THREE, "neg_log_loss"),
        (metrics.mean_absolute_error, VALUES, "neg_mean_absolute_error"),
        (metrics.f1_score, TWO, "f1"),
        (metrics.roc_auc_score, TWO, "roc_auc"),
        (metrics.get_scorer("f1_macro"), THREE, "f1_macro"),
        (metrics.make_scorer(metrics.r2_score), VALUES, "r2"),
    ],
)
def test_what_means_a_named_scorer_gets_its_name(scoring, rows, name):
    metric = resolve_metric(scoring, rows)
    assert (metric.name, metric.is_named) == (name, True)


def test_a_namesake_of_scikit_learns_function_is_the_users_own():
    def r2_score(y, predicted):
        return 0.0

    metric = resolve_metric(metrics.make_scorer(r2_score), VALUES)
    assert (metric.is_named, metric.perfect, metric.task) == (False, None, None)
    with pytest.raises(FoldwiseError, match=r"make_scorer\(r2_score\)"):
        resolve_metric(r2_score, VALUES)


@pytest.mark.parametrize(
    ("scoring", "rows", "message"),
    [
        ("r22", VALUES, "Did you mean 'r2'"),
        ("accuracy", VALUES, "regression study.*'r2'"),
        ("r2", TWO, "classification study.*'accuracy'"),
        (metrics.make_scorer(metrics.f1_score, average="macro"), VALUES, "regression study"),
        ("f1", THREE, "two classes.*'f1_macro'"),
        (["r2"], VALUES, "one scorer"),
        (metrics.cohen_kappa_score, TWO, r"make_scorer\(cohen_kappa_score\)"),
        (lambda y, p, sample_weight=None: 0, VALUES, "make_scorer"),
    ],
)
def test_bad_scoring_is_refused_with_the_remedy(scoring, rows, message):
    with pytest.raises(FoldwiseError, match=message):
        resolve_metric(scoring, rows)


def test_what_is_known_of_a_metric():
    auc, loss, f1 = (resolve_metric(name, TWO) for name in ("roc_auc", "neg_log_loss", "f1"))
    assert (auc.perfect, auc.responses, auc.uses_positive) == (1, ("decision", "proba"), False)
    assert (loss.perfect, loss.responses) == (0, ("proba",))
    assert f1.uses_positive
    scorings = ("neg_max_error", metrics.log_loss, None, "typo", lambda model, X, y: 0)
    assert [*map(task_of_scoring, scorings)] == ["regression", "classification", None, None, None]


def test_a_scorer_is_labelled_by_its_function():
    def cost(y, predicted):
        return 0.0

    scorers = [
        metrics.make_scorer(cost, greater_is_better=False),
        metrics.make_scorer(lambda y, p: 0),
    ]
    assert [resolve_metric(each, VALUES).name for each in scorers] == ["neg_cost", "custom_score"]
