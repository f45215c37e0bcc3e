"""The time that a search has, and what further fits are expected to cost."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from statistics import fmean

from foldwise.engine.clock import monotonic
from foldwise.engine.scoring import View
from foldwise.engine.search.job import Series
from foldwise.engine.search.ranking import first_fold_scores
from foldwise.engine.session import Session

_KEPT_BACK = 0.03
"""The share of a budget that is left for what is not estimated."""
_SCORES_TO_RANK = 10
"""Ranking a trial, and likewise reporting on it, costs about as much as scoring it so often."""
_SCORES_TO_BLEND = 1000
"""About the calls of the metric that learning a blend takes, if it has no simpler loss."""
_FINAL_FITS = 7
"""The usual cost of fitting a blend and its best member on all rows, in fits on one fold."""


class Budget:
    """It started `spent` seconds ago. With `covers_final_fits`, it leaves time for those too."""

    def __init__(
        self, seconds: float | None, covers_final_fits: bool = False, spent: float = 0.0
    ) -> None:
        self.seconds, self.covers_final_fits = seconds, covers_final_fits
        self.deadline = math.inf if seconds is None else monotonic() + seconds - spent

    @property
    def is_limited(self) -> bool:
        return self.seconds is not None

    @property
    def left(self) -> float:
        """The seconds that fits may still take."""
        return self.deadline - monotonic() - _KEPT_BACK * (self.seconds or 0)


class Costs:
    """Estimates from the fits so far. Folds that were stored earlier have no time, and count 0."""

    def __init__(self, session: Session, view: View) -> None:
        self._session, self._view, self._seconds = session, view, session.runner.seconds
        self._elapsed = self._in_fits = self._one_score = 0.0

    def time_scoring(self, key: str, n_folds: int) -> None:
        """For a quick model, scoring the trials can take longer than fitting them."""
        times = []
        for _ in range(2):
            start = monotonic()
            first_fold_scores(self._session, self._view, None, [key] * 3, n_folds)
            times.append((monotonic() - start) / 3)
        self._one_score = min(times)

    def of_ranking(self, series: Iterable[Series]) -> float:
        return self._one_score * _SCORES_TO_RANK * sum(len(each.keys) for each in series)

    def of_result(self, series: Iterable[Series]) -> float:
        blending = 0 if self._view.metric.ranks_like else _SCORES_TO_BLEND
        return self.of_ranking(series) + self._one_score * blending

    @contextmanager
    def measuring(self, keys: list[str]) -> Iterator[None]:
        """Learn how the clock's time relates to that of fits, which may run side by side."""
        start, before = monotonic(), self._total(keys)
        yield
        if spent := self._total(keys) - before:
            # Earlier batches count less, since they include starting the workers.
            self._elapsed = self._elapsed / 2 + monotonic() - start
            self._in_fits = self._in_fits / 2 + spent

    def per_fold(self, series: Iterable[Series]) -> float:
        """The time on the clock that one more fold of all these would take."""
        return sum(map(self._one_fit, series)) * (self._elapsed / (self._in_fits or math.inf))

    def of_final_fits(self, likely: list[Series]) -> float:
        """These run one after another."""
        each = fmean(map(self._one_fit, likely)) if likely else 0.0
        return each * min(_FINAL_FITS, 1.5 * len(likely))

    def _one_fit(self, series: Series) -> float:
        timed = (self._seconds.get(key) for key in series.keys)
        return sum(sum(folds.values()) / len(folds) for folds in timed if folds)

    def _total(self, keys: list[str]) -> float:
        return sum(sum(self._seconds.get(key, {}).values()) for key in keys)
