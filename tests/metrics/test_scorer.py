import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, PoissonRegressor, RidgeClassifier
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Folds
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Rows
from foldwise.engine.evaluator import Evaluator
from foldwise.metrics import resolve_metric, row_losses, task_of_scoring

N = 90
NAMES = [name for name in metrics.get_scorer_names() if not name.endswith("_samples")]


class Fitted:
    """A model fitted on three folds, with what a study would store of it."""

    def __init__(self, n_classes, model=None, labels=None, dtype=np.float64):
        random = np.random.default_rng(n_classes)
        self.X = random.normal(size=(N, 3)).astype(dtype)
        signal = self.X[:, 0] + random.normal(size=N)
        self.weights = random.lognormal(size=N) * (np.arange(N) % 17 > 0)
        if n_classes:
            target = signal.argsort().argsort() * n_classes // N
            classes = np.array(labels or range(n_classes))
            self.rows = Rows(target, classes, classes[-1] if n_classes == 2 else None)
        else:
            self.rows = Rows(np.exp(signal / 2))
        self.model = model or (LogisticRegression() if n_classes else PoissonRegressor())
        self.y = self.rows.labels
        splitter = (StratifiedKFold if n_classes else KFold)(3, shuffle=True, random_state=0)
        self.folds = Folds.from_splits(splitter.split(self.X, self.y), N)
        self.models = [clone(self.model).fit(self.X[t], self.y[t]) for t, _ in self.folds]
        self.predictions = Predictions.concatenate(
            [self._respond(m, self.X[test]) for m, (_, test) in self.pairs()]
        )

    def pairs(self):
        return zip(self.models, self.folds, strict=True)

    def _respond(self, model, X):
        if self.rows.classes is None:
            return Predictions(model.predict(X))
        methods = [getattr(model, name, None) for name in ("predict_proba", "decision_function")]
        predicted = np.searchsorted(self.rows.classes, model.predict(X))
        return Predictions(predicted, *(method and method(X) for method in methods))

    def scorer(self, scoring, weights=None, **options):
        rows = replace(self.rows, weights=weights)
        metric = resolve_metric(scoring, rows, options.get("table"))
        return Evaluator(metric, rows, self.folds, **options)

    def plain_loop(self, scoring, weights=None, ignore=None):
        scores = []
        for model, (_, test) in self.pairs():
            test = test if ignore is None else test[~ignore[test]]
            options = {} if weights is None else {"sample_weight": weights[test]}
            scores.append(metrics.get_scorer(scoring)(model, self.X[test], self.y[test], **options))
        return np.array(scores)


@pytest.fixture(scope="module")
def fitted():
    return {
        "regression": [Fitted(0)],
        "classification": [Fitted(2), Fitted(2, KNeighborsClassifier(3)), Fitted(3)],
    }


@pytest.mark.parametrize("name", NAMES)
def test_every_named_scorer_equals_scikit_learn(fitted, name):
    compared = 0
    for case in fitted[task_of_scoring(name)]:
        for options in ({}, {"weights": case.weights, "ignore": np.arange(N) % 7 == 0}):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                try:
                    expected = case.plain_loop(name, **options)
                except (ValueError, TypeError):
                    continue
                if np.isfinite(expected).all():
                    scores = case.scorer(name, **options).scores(case.predictions)
                    assert scores == pytest.approx(expected, abs=1e-9)
                    compared += 1
    assert compared


@pytest.mark.parametrize("n_classes", [2, 3])
def test_float32_probabilities_of_zero_are_clipped_as_scikit_learn_does(n_classes):
    case = Fitted(n_classes)
    proba = np.eye(n_classes, dtype=np.float32)[case.predictions.predict]
    scores = case.scorer("neg_log_loss").scores(replace(case.predictions, proba=proba))
    expected = [
        -metrics.log_loss(case.y[test], proba[case.folds.slots(j)])
        for j, (_, test) in enumerate(case.folds)
    ]
    assert scores == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "n_classes"),
    [
        *[(name, 0) for name in ("neg_mean_gamma_deviance", "neg_root_mean_squared_error")],
        ("d2_absolute_error_score", 0),
        *[(name, 2) for name in ("neg_log_loss", "roc_auc", "average_precision")],
        *[(name, 3) for name in ("average_precision", "roc_auc_ovr", "roc_auc_ovr_weighted")],
    ],
)
def test_influence_is_the_slope_of_the_score_in_a_rows_weight(name, n_classes):
    case = Fitted(n_classes)
    case.folds = Folds.from_splits(case.folds[:1], N)
    case.models, predictions = case.models[:1], case.predictions[: N // 3]
    scores, influence = case.scorer(name, case.weights).scores_and_influence(predictions)
    for slot, row in enumerate(case.folds.tested[:8]):
        heavier = case.weights * np.where(np.arange(N) == row, 1 + 1e-6, 1)
        slope = (case.plain_loop(name, heavier)[0] - scores[0]) / 1e-6
        assert influence[slot] == pytest.approx(slope, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "n_classes"),
    [
        ("r2", 0),
        ("f1", 2),
        ("precision_macro", 3),
        ("jaccard_weighted", 3),
        ("matthews_corrcoef", 3),
    ],
)
def test_influence_on_a_ratio_is_the_jackknife(name, n_classes):
    case = Fitted(n_classes)
    scores, influence = case.scorer(name, case.weights).scores_and_influence(case.predictions)
    for slot, row in enumerate(case.folds.tested[:8]):
        without = case.plain_loop(name, case.weights, ignore=np.arange(N) == row)[0]
        assert influence[slot] == pytest.approx(scores[0] - without, abs=1e-12)


def test_a_custom_scorer_has_the_influence_of_the_same_formula():
    case, ignore = Fitted(0), np.arange(N) < 30  # So few rows are left that each is a bundle.
    custom = metrics.make_scorer(lambda y, p: -np.mean(np.abs(y - p)))
    _, found = case.scorer(custom, ignore=ignore).scores_and_influence(case.predictions)
    named = case.scorer("neg_mean_absolute_error", ignore=ignore)
    assert found == pytest.approx(named.scores_and_influence(case.predictions)[1])
    assert not found[ignore[case.folds.tested]].any()


def test_a_scorer_that_needs_every_row_has_no_influence():
    case = Fitted(0)
    fussy = metrics.make_scorer(lambda y, p: (y - p).reshape(3, 10).max())
    scores, influence = case.scorer(fussy).scores_and_influence(case.predictions)
    assert len(scores) == 3
    assert influence is None


def test_a_custom_scorer_gets_the_test_rows_and_the_users_labels():
    def profit(model, X, y):
        return np.sum(np.asarray(X)[:, 1] * ((model.predict(X) == "yes") & (y == "yes")))

    case = Fitted(2, labels=["no", "yes"])
    scores = case.scorer(profit, table=pd.DataFrame(case.X)).scores(case.predictions)
    expected = cross_val_score(case.model, case.X, case.y, cv=list(case.folds), scoring=profit)
    assert scores == pytest.approx(expected)
    with pytest.raises(FoldwiseError, match=r"Study\.open"):
        case.scorer(profit).scores(case.predictions)
    with pytest.raises(FoldwiseError, match="takes sample_weight"):
        case.scorer(profit, case.weights, table=case.X)


@pytest.mark.parametrize("name", ["f1", "recall", "average_precision", "roc_auc"])
def test_the_positive_class_may_be_the_first(name):
    case = Fitted(2, labels=[1, 2])
    case.rows = replace(case.rows, positive=1)
    assert case.scorer(name).scores(case.predictions) == pytest.approx(case.plain_loop(name))


@pytest.mark.parametrize("name", ["roc_auc_ovo", "top_k_accuracy"])
def test_classes_need_not_stand_in_sorted_order(name):
    case = Fitted(3, labels=["a", "b", "c"])
    case.rows = Rows(2 - case.rows.target, case.rows.classes[::-1])
    predict, proba, decision = case.predictions.responses.values()
    backwards = Predictions(2 - predict, proba[:, ::-1], decision[:, ::-1])
    assert case.scorer(name).scores(backwards) == pytest.approx(case.plain_loop(name))


def test_a_class_absent_from_a_fold_leaves_log_loss_finite_and_refuses_auc():
    rows = Rows(np.array([0, 0, 1, 0]), np.array(["a", "b"]), "b")
    folds = Folds.from_splits(KFold(2).split(rows.target), 4)
    predictions = Predictions(np.zeros(4, int), np.tile([0.75, 0.25], (4, 1)))
    scores = Evaluator(resolve_metric(None, rows), rows, folds).scores(predictions)
    assert scores == pytest.approx([np.log(0.75), np.log(0.75 * 0.25) / 2])
    with pytest.raises(FoldwiseError, match="fold 0, which has no row of class 'b'"):
        Evaluator(resolve_metric("roc_auc", rows), rows, folds)


def test_ignoring_every_row_is_refused():
    with pytest.raises(FoldwiseError, match=r"no test row.*Ignore fewer"):
        Fitted(0).scorer("r2", ignore=np.ones(N, dtype=bool))


def test_a_missing_response_or_an_infinite_score_is_an_error():
    case = Fitted(2, RidgeClassifier())
    with pytest.raises(FoldwiseError, match="needs predict_proba"):
        case.scorer("neg_log_loss").scores(case.predictions)
    with pytest.raises(FoldwiseError, match="gives -inf on fold 0"):
        Fitted(0).scorer("neg_mean_squared_error").scores(Predictions(np.full(N, 1e200)))
    with pytest.raises(FoldwiseError, match="predictions above -1"):
        Fitted(0).scorer("neg_mean_squared_log_error").scores(Predictions(np.full(N, -2.0)))


def test_row_losses_average_the_repeats_first():
    folds = Folds.from_splits([([2], [0, 1]), ([2], [0, 1])], 3, repeats=2)
    values = row_losses(Rows(np.array([1.0, 2, 3])), folds, Predictions(np.array([0.0, 5, 2, 3])))
    assert values == pytest.approx([0, 2, np.nan], nan_ok=True)
    rows = Rows(np.array([0, 1, 1]), np.array(["a", "b"]))
    losses = row_losses(rows, folds, Predictions(np.array([0, 0, 0, 1])))
    assert losses == pytest.approx([0, np.log(2), np.nan], nan_ok=True)


def test_a_scorer_that_lacks_its_positive_label_is_refused_with_the_remedy():
    case = Fitted(2, labels=["no", "yes"])
    with pytest.raises(FoldwiseError, match=r"make_scorer\(\.\.\., pos_label='yes'\)"):
        case.scorer(metrics.make_scorer(metrics.fbeta_score, beta=2))
    named = metrics.make_scorer(metrics.fbeta_score, beta=2, pos_label="yes")
    assert case.scorer(named).scores(case.predictions) == pytest.approx(case.plain_loop(named))


def test_a_custom_metric_of_labels_has_every_rows_exact_influence():
    case = Fitted(2, labels=["no", "yes"])
    custom = metrics.make_scorer(metrics.fbeta_score, beta=1, pos_label="yes")
    _, found = case.scorer(custom).scores_and_influence(case.predictions)
    assert found == pytest.approx(case.scorer("f1").scores_and_influence(case.predictions)[1])
    ranking = metrics.make_scorer(
        metrics.roc_auc_score, response_method=("predict_proba", "predict")
    )
    assert case.scorer(ranking).scores_and_influence(case.predictions)[1].dtype.names
