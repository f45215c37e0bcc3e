"""Find a scorer's traits by calling it on made-up predictions for the study's own rows."""

import math
import warnings
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from foldwise.data.errors import FoldwiseError
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array, Rows, python_value
from foldwise.data.table import Table
from foldwise.metrics.metric import Aggregation, Metric
from foldwise.metrics.stand_in import ScorerCaller, UnknownRowsError

_MOST_ROWS = 300
_CERTAIN, _NEARLY_CERTAIN = 30.0, 6.0
"""Margins. The first gives a probability just short of 1, so that log(1 - p) stays finite."""


class _Outputs(NamedTuple):
    """Made-up outputs of a model: values, or for classes one margin per class."""

    exact: Array
    nearly_exact: Array
    noisy: Array
    wrong: Array


class Probe:
    def __init__(self, metric: Metric, rows: Rows, table: Table | None) -> None:
        if rows.weights is not None:
            rows = replace(rows, weights=np.ones(len(rows)))
        self._metric, self._rows, self._table = metric, rows, table
        random = np.random.default_rng(0)
        self._sample = _sample_rows(rows, random)
        self._target = rows.target[self._sample]
        self._exact, self._nearly_exact, self._noisy, self._wrong = (
            _made_up_values(self._target, random)
            if rows.classes is None
            else _made_up_margins(self._target, len(rows.classes), random)
        )
        self._jitter = 1e-7 * self._noisy.std() * random.normal(size=self._noisy.shape)
        self._usual, self._best = self._score(self._noisy), self._score(self._exact)
        if math.isnan(self._best):  # A deviance rejects predictions of exactly 0.
            self._exact = self._exact + 1e-100
            self._best = self._score(self._exact)

    def check(self) -> None:
        """Refuse a scorer that cannot take these rows. Other failures may be due to the probe."""
        if math.isfinite(self._usual):
            return
        rows, name = self._rows, self._metric.name
        if rows.weights is not None and self._works_on(replace(rows, weights=None)):
            raise FoldwiseError(
                f"The scoring {name!r} fails when it is given weights. This study has weights, so "
                "choose a scorer that takes sample_weight."
            )
        if rows.positive is not None and self._works_on(_with_numbered_classes(rows)):
            positive = python_value(rows.positive)
            raise FoldwiseError(
                f"The scoring {name!r} fails on these labels, but works on 0 and 1. In your own "
                f"function, compare the labels with {positive!r}. For one of scikit-learn's, use "
                f"make_scorer(..., pos_label={positive!r})."
            )

    def with_traits(self) -> Metric:
        """The metric with every trait that the probe can establish."""
        if not math.isfinite(self._usual):
            return replace(self._metric, aggregation=Aggregation.SUMMARY)
        perfect, responses = self._perfect(), self._responses()
        uniform, uneven = _partitions(self._target)
        fails = any(math.isnan(self._score(self._exact, part)) for part in uniform)
        aggregation = self._aggregation(perfect, [uniform, uneven])
        if fails and self._aggregation(perfect, [uneven]) == Aggregation.TOTAL:
            aggregation = Aggregation.TOTAL
        hits_among = self._hits_among(aggregation)
        return replace(
            self._metric,
            responses=responses,
            calls_score=self._calls_score(),
            perfect=perfect,
            aggregation=aggregation,
            fails_on_one_class=fails and aggregation == Aggregation.TOTAL,
            hits_among=hits_among,
            hit_scale=self._hit_scale(aggregation, perfect) if hits_among else 1.0,
            ignores_row_identity=responses == ("predict",) and self._ignores_row_identity(),
        )

    def _calls_score(self) -> bool:
        caller = ScorerCaller(self._metric, self._rows, self._table)
        _try(caller, self._predictions(self._noisy), self._sample)
        return caller.has_called_score

    def _responses(self) -> tuple[str, ...]:
        """Take away what it reads, one response at a time, to find its order of preference."""
        offered = self._predictions(self._noisy).responses
        preferred: list[str] = []
        while True:
            caller = ScorerCaller(self._metric, self._rows, self._table)
            if not math.isfinite(_try(caller, Predictions(**offered), self._sample)):
                return tuple(preferred)
            if len(caller.responses_read) != 1:
                return ()
            (response,) = caller.responses_read
            preferred.append(response)
            if response == "predict":
                return tuple(preferred)
            del offered[response]

    def _perfect(self) -> float | None:
        """The score of exact predictions, if it is the best and does not depend on the rows."""
        on_half = self._score(self._exact, np.argsort(self._target, kind="stable")[::2])
        is_perfect = _close(self._best, on_half) and self._best > self._usual
        return round(self._best, 9) + 0.0 if is_perfect else None

    def _aggregation(self, perfect: float | None, partitions: list[list[Array]]) -> Aggregation:
        is_mean = is_total = True
        for parts in partitions:
            sizes = [len(part) for part in parts]
            for outputs, whole in ((self._noisy, self._usual), (self._exact, self._best)):
                scores = [self._score(outputs, part) for part in parts]
                is_mean &= _close(whole, np.average(scores, weights=sizes))
                is_total &= _close(whole, sum(scores))
        if is_mean or is_total:
            return Aggregation.MEAN if is_mean else Aggregation.TOTAL
        if self._only_ranks():
            return Aggregation.RANKING
        is_relative = self._rows.classes is not None or perfect == 1
        return Aggregation.RELATIVE if is_relative else Aggregation.SUMMARY

    def _only_ranks(self) -> bool:
        """Whether the score survives squeezing all predictions towards one end of their range."""
        usual = self._predictions(self._noisy)
        if usual.proba is None or usual.decision is None:
            squeezed = Predictions(0.01 * usual.predict + 0.99 * self._target.max())
        else:
            first_class = np.arange(usual.proba.shape[1]) == 0
            shift = -1 if usual.decision.ndim == 1 else first_class
            squeezed = Predictions(
                np.zeros_like(usual.predict),
                0.01 * usual.proba + 0.99 * first_class,
                0.01 * usual.decision + shift,
            )
        caller = ScorerCaller(self._metric, self._rows, self._table)
        return _close(self._usual, _try(caller, squeezed, self._sample))

    def _hits_among(self, aggregation: Aggregation) -> Literal["rows", "classes", "ranks"] | None:
        if aggregation == Aggregation.RANKING:
            return "ranks"
        # A smooth metric that is merely rounded passes the first test, but not the second.
        ignores_jitter = self._score(self._noisy + self._jitter) == self._usual
        if not ignores_jitter or self._score(self._nearly_exact) != self._best:
            return None
        return "rows" if aggregation in (Aggregation.MEAN, Aggregation.TOTAL) else "classes"

    def _hit_scale(self, aggregation: Aggregation, perfect: float | None) -> float:
        falls = np.abs(self._best - np.array([self._score(self._wrong), self._usual]))
        fall = float(np.nanmax(falls)) if np.isfinite(falls).any() else abs(self._usual)
        if aggregation == Aggregation.TOTAL:
            return fall / len(self._target)
        return 1.0 if perfect == 1 else fall  # Named metrics that peak at 1 have a scale of 1.

    def _ignores_row_identity(self) -> bool:
        if self._rows.classes is None:
            return False
        order = np.argsort(self._target, kind="stable")
        shuffled = np.lexsort([np.random.default_rng(1).random(len(order)), self._target])
        swapped = self._noisy.copy()
        swapped[order] = self._noisy[shuffled]
        return _close(self._usual, self._score(swapped))

    def _works_on(self, rows: Rows) -> bool:
        caller = ScorerCaller(self._metric, rows, self._table)
        return math.isfinite(_try(caller, self._predictions(self._noisy), self._sample))

    def _score(self, outputs: Array, part: Array | slice = slice(None)) -> float:
        caller = ScorerCaller(self._metric, self._rows, self._table)
        return _try(caller, self._predictions(outputs[part]), self._sample[part])

    def _predictions(self, outputs: Array) -> Predictions:
        if self._rows.classes is None:
            return Predictions(outputs)
        decision = outputs[:, 1] - outputs[:, 0] if outputs.shape[1] == 2 else outputs
        return Predictions(outputs.argmax(axis=1), softmax(outputs, axis=1), decision)


def _try(caller: ScorerCaller, predictions: Predictions, tested: Array) -> float:
    """The score, or NaN if the scorer fails."""
    try:
        with warnings.catch_warnings(action="ignore"):
            score = caller.score(predictions, tested)
    except UnknownRowsError:
        raise
    except FoldwiseError:
        return math.nan
    return score if math.isfinite(score) else math.nan


def _sample_rows(rows: Rows, random: np.random.Generator) -> Array:
    """Positions of a few hundred rows, with several rows of every class."""
    order = random.permutation(len(rows))
    if rows.classes is None:
        return np.union1d(order[:_MOST_ROWS], [rows.target.argmin(), rows.target.argmax()])
    of_each = [order[rows.target[order] == k][:10] for k in range(len(rows.classes))]
    return np.union1d(order[:_MOST_ROWS], np.concatenate(of_each))


def _made_up_values(target: Array, random: np.random.Generator) -> _Outputs:
    """They stay within the range of the target, where every regression metric is defined."""
    share = random.uniform(0.1, 0.9, len(target))
    others = (random.permutation(target) + target.mean()) / 2
    noisy = share * target + (1 - share) * others
    return _Outputs(target, 0.98 * target + 0.02 * others, noisy, others)


def _made_up_margins(target: Array, n_classes: int, random: np.random.Generator) -> _Outputs:
    """The noisy ones have hits and errors in every class."""
    is_actual = np.eye(n_classes)[target]
    is_next = np.roll(is_actual, 1, axis=1)
    is_hit = np.empty(len(target), dtype=bool)
    is_hit[np.argsort(target, kind="stable")] = np.arange(len(target)) % 5 % 2 == 0
    favoured = np.where(is_hit[:, np.newaxis], is_actual, is_next)
    noisy = favoured * random.uniform(0, 3, (len(target), 1)) + random.random(favoured.shape)
    return _Outputs(_CERTAIN * is_actual, _NEARLY_CERTAIN * is_actual, noisy, _CERTAIN * is_next)


def _partitions(target: Array) -> list[list[Array]]:
    """Two ways to split the rows: into parts as uniform as the smallest folds, and unevenly."""
    order, places = np.argsort(target, kind="stable"), np.arange(len(target))
    n_lowest = np.count_nonzero(target == target.min())
    uniform = [np.sort(part) for part in np.split(order, [1, n_lowest]) if len(part)]
    is_first = places % np.where(places < n_lowest, 3, 2) == 0
    return [uniform, [np.sort(order[is_first]), np.sort(order[~is_first])]]


def _with_numbered_classes(rows: Rows) -> Rows:
    assert rows.classes is not None
    is_series = isinstance(rows.given, pd.Series)
    given = pd.Series(rows.target, rows.given.index) if is_series else None
    return replace(rows, classes=np.arange(len(rows.classes)), given=given)


def _close(a: float, b: float) -> bool:
    """Loose enough for a scorer that computes in float32."""
    return math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-12)
