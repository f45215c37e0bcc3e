"""Metrics of probabilities and rankings, for all folds at once."""

from functools import partial

import numpy as np

from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array
from foldwise.metrics.slots import Slots, ratio


def _proba(predictions: Predictions) -> Array:
    assert predictions.proba is not None
    return predictions.proba


def log_loss(slots: Slots, predictions: Predictions) -> tuple[Array, Array]:
    # As scikit-learn does: two classes use one column, and the clip follows the model's precision.
    proba = _proba(predictions)
    if slots.n_classes == 2:
        given = np.where(slots.target == 1, proba[:, 1], 1 - proba[:, 1])
    else:
        given = proba[np.arange(len(proba)), slots.target]
    tiny = np.finfo(proba.dtype).eps
    return slots.mean(np.log(np.clip(given, tiny, 1 - tiny), dtype=np.float64))


def brier(slots: Slots, predictions: Predictions) -> tuple[Array, Array]:
    errors = _proba(predictions).astype(np.float64)
    errors[np.arange(len(errors)), slots.target] -= 1
    return slots.mean(-(errors[:, 1] ** 2 if slots.n_classes == 2 else (errors**2).sum(axis=1)))


def _placements(level: Array, positives: Array, negatives: Array) -> tuple[Array, Array]:
    """For each level, what a positive and a negative row there are worth to the AUC: the share of
    the other class that they are correctly ranked against (DeLong et al. 1988)."""
    up, down = (np.bincount(level, each) / each.sum() for each in (positives, negatives))
    return np.cumsum(down) - down / 2, 1 - np.cumsum(up) + up / 2


def _one_against_rest(slots: Slots, ranked: Array, is_positive: Array) -> tuple[Array, Array]:
    positives, negatives = slots.weights * is_positive, slots.weights * ~is_positive
    values = np.empty(len(ranked))
    for fold in slots.by_fold():
        level = np.unique(ranked[fold], return_inverse=True)[1]
        of_positive, of_negative = _placements(level, positives[fold], negatives[fold])
        values[fold] = np.where(is_positive[fold], of_positive[level], of_negative[level])
    positives, negatives = (w / slots.spread(slots.totals(w)) for w in (positives, negatives))
    scores = slots.totals(positives * values)
    # Centred on the mean of all folds: a fold's lone positive row would otherwise seem to have
    # no influence, though it decides the score.
    centre = np.where(is_positive, scores.mean(), slots.spread(scores))
    return scores, (positives + negatives) * (values - centre)


def _ranked(predictions: Predictions, positive: int) -> Array:
    if predictions.decision is None:
        return _proba(predictions)[:, positive]
    if predictions.decision.ndim == 2:
        return predictions.decision[:, positive]
    return predictions.decision if positive == 1 else -predictions.decision


def auc(slots: Slots, predictions: Predictions) -> tuple[Array, Array]:
    return _one_against_rest(slots, _ranked(predictions, 1), slots.target == 1)


def _auc_of_each_class(
    weighted: bool, slots: Slots, predictions: Predictions
) -> tuple[Array, Array]:
    proba = _proba(predictions)
    if slots.n_classes == 2:
        return auc(slots, Predictions(predictions.predict, proba))
    shares = slots.tally(slots.target, slots.shares)
    if not weighted:
        shares = np.full_like(shares, 1 / slots.n_classes)
    each, influence = np.empty_like(shares), np.zeros(len(proba))
    for k in range(slots.n_classes):
        each[:, k], part = _one_against_rest(slots, proba[:, k], slots.target == k)
        influence += slots.spread(shares[:, k]) * part
    if weighted:
        influence += slots.mean(each.ravel()[slots.cells(slots.target)])[1]
    return (shares * each).sum(axis=1), influence


def _precision_of_class(slots: Slots, ranked: Array, is_positive: Array) -> tuple[Array, Array]:
    scores, influence = np.empty(len(slots.sizes)), np.empty(len(ranked))
    positives = slots.weights * is_positive
    for j, fold in enumerate(slots.by_fold()):
        level = np.unique(-ranked[fold], return_inverse=True)[1]
        found, weights = np.bincount(level, positives[fold]), slots.weights[fold]
        flagged = np.cumsum(np.bincount(level, weights))
        precision = ratio(np.cumsum(found), flagged)
        scores[j] = found @ precision / found.sum()
        # A row also moves the precision at every positive row that is ranked no higher.
        pull = ratio(found, flagged)
        up, down = (np.cumsum(each[::-1])[::-1][level] for each in (pull, pull * precision))
        influence[fold] = weights * (is_positive[fold] * (precision[level] + up) - down)
    return scores, (influence - positives * scores.mean()) / slots.spread(slots.totals(positives))


def average_precision(slots: Slots, predictions: Predictions) -> tuple[Array, Array]:
    """Of the positive class or, with more than two classes, the mean over all of them."""
    classes = [slots.positive] if slots.n_classes == 2 else range(slots.n_classes)
    each = [_precision_of_class(slots, _ranked(predictions, k), slots.target == k) for k in classes]
    scores, influence = zip(*each, strict=True)
    return np.mean(scores, axis=0), np.mean(influence, axis=0)


macro_auc = partial(_auc_of_each_class, False)
weighted_auc = partial(_auc_of_each_class, True)
