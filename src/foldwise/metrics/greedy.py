"""The weights of a blend, by greedy selection with replacement (Caruana et al. 2004)."""

from collections.abc import Callable, Iterable

import numpy as np

from foldwise.data.predictions import Predictions, decide
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table
from foldwise.metrics.metric import Metric
from foldwise.metrics.scorer import pooled_scorer

MOST_MEMBERS = 8
_STEPS = 20
_ROUNDING = 1e-10
_SMALLEST_PROBABILITY = 1e-15
# A metric without a simpler loss costs one call per candidate and step, so it gets fewer of both.
_SLOW_STEPS = 10
_SHORTLIST = 6

_Losses = Callable[[Array, Array], Array]
"""From how often each candidate was picked, the loss after one more pick of each of some."""


class GreedySelection:
    """Candidates' predictions for the rows at the positions `tested`, where rows may recur.

    Classifiers must all have probabilities. `table` holds the features, for a custom scorer.
    """

    def __init__(
        self,
        metric: Metric,
        rows: Rows,
        tested: Array,
        predictions: Iterable[Predictions],
        table: Table | None = None,
    ) -> None:
        self._metric, self._rows, self._tested, self._table = metric, rows, tested, table
        values, thresholds = [], []
        for each in predictions:
            values.append(each.predict if each.proba is None else each.proba)
            thresholds.append(each.threshold)
        self._values = np.array(values, dtype=np.float64)
        self._thresholds = None
        if any(each is not None for each in thresholds):
            usual = np.full(len(tested), 0.5)
            self._thresholds = np.array([usual if each is None else each for each in thresholds])

    def weights(self, slots: Array, allowed: Array) -> Array:
        """One weight per candidate, learned from these places in `tested` alone.

        Only the candidates at the places `allowed` may have any.
        """
        squared = self._squared_error(slots) if self._metric.ranks_like != "log loss" else None
        if self._metric.ranks_like:
            return self._select(squared or self._log_loss(slots), allowed, _STEPS)
        return self._select(self._by_metric(slots), allowed, _SLOW_STEPS, breaks_ties=squared)

    def central_weights(self, slots: Array, allowed: Array) -> Array:
        """Equal weights for the half nearest to the median prediction. It reads no target."""
        values = self._values[allowed][:, slots].reshape(len(allowed), -1 if len(slots) else 0)
        distances = np.abs(values - np.median(values, axis=0)).sum(axis=1)
        chosen = allowed[distances <= np.median(distances) * (1 + _ROUNDING)]
        return np.bincount(chosen, minlength=len(self._values)) / len(chosen)

    def _select(
        self, losses_of: _Losses, allowed: Array, steps: int, breaks_ties: _Losses | None = None
    ) -> Array:
        """Pick one candidate per step, and return the shares after the best of the steps."""
        picks = np.zeros(len(self._values))
        history, leaders = [], []
        for step in range(steps):
            losses = losses_of(picks, allowed)
            tied = allowed[_lowest(losses)]
            second = breaks_ties(picks, tied) if breaks_ties else np.zeros(len(tied))
            picks[tied[_lowest(second)[0]]] += 1
            history.append((losses.min(), second.min(), picks / picks.sum()))
            if breaks_ties and step < 2:  # Those that are best alone, and best beside the first.
                leaders += list(allowed[np.argsort(losses, kind="stable")[:_SHORTLIST]])
                allowed = np.union1d(leaders, picks.nonzero()[0]) if step else allowed
            if np.count_nonzero(picks) == MOST_MEMBERS:
                allowed = picks.nonzero()[0]
        first, second, shares = map(np.array, zip(*history, strict=True))
        best = _lowest(first)
        return shares[best[_lowest(second[best])[0]]]

    def _squared_error(self, slots: Array) -> _Losses:
        """For classes, this is the Brier score."""
        target = self._rows.target[self._tested[slots]]
        root = np.sqrt(self._shares(slots))
        if self._rows.classes is not None:
            target = target[:, np.newaxis] == np.arange(len(self._rows.classes))
            root = root[:, np.newaxis]
        errors = ((self._values[:, slots] - target) * root).reshape(len(self._values), -1)
        own = np.einsum("ij,ij->i", errors, errors)

        def losses(picks: Array, among: Array) -> Array:
            total = _sum_of_picked(picks, errors)
            squares = np.sum(total**2) + 2 * np.einsum("ij,j->i", errors, total) + own
            return squares[among] / (picks.sum() + 1) ** 2

        return losses

    def _log_loss(self, slots: Array) -> _Losses:
        given = self._values[:, slots, self._rows.target[self._tested[slots]]]
        given, shares = np.maximum(given, _SMALLEST_PROBABILITY), self._shares(slots)

        def losses(picks: Array, among: Array) -> Array:
            logs = np.log(given[among] + _sum_of_picked(picks, given))
            return np.log(picks.sum() + 1) - np.einsum("ij,j->i", logs, shares)

        return losses

    def _by_metric(self, slots: Array) -> _Losses:
        """Where the metric is undefined on these rows, all candidates tie."""
        scorer = pooled_scorer(self._metric, self._rows, self._tested[slots], self._table)
        values = self._values[:, slots]
        thresholds = None if self._thresholds is None else self._thresholds[:, slots]

        def blend(shares: Array) -> Predictions:
            mean = _sum_of_picked(shares, values)
            if self._rows.classes is None:
                return Predictions(mean)
            threshold = None if thresholds is None else _sum_of_picked(shares, thresholds)
            return Predictions(decide(mean, threshold), mean / mean.sum(axis=1, keepdims=True))

        def losses(picks: Array, among: Array) -> Array:
            places = np.arange(len(picks))
            tried = ((picks + (places == each)) / (picks.sum() + 1) for each in among)
            return -np.array([scorer.mean_or_worst(blend(shares)) for shares in tried])

        return losses

    def _shares(self, slots: Array) -> Array:
        weights = self._rows.weights
        by_slot = np.ones(len(slots)) if weights is None else weights[self._tested[slots]]
        return by_slot / by_slot.sum()


def _sum_of_picked(picks: Array, values: Array) -> Array:
    """`einsum` uses no threads, so the result does not depend on the number of cores."""
    picked = picks.nonzero()[0]
    return np.einsum("i,i...->...", picks[picked], values[picked])


def _lowest(losses: Array) -> Array:
    """The places of the lowest loss, and of those that only rounding sets apart from it."""
    lowest = losses.min()
    return np.flatnonzero(losses <= lowest + _ROUNDING * abs(lowest))
