"""The time that a search has, and what further fits are expected to cost."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from statistics import fmean
from time import monotonic

from foldwise.engine.runner import Runner
from foldwise.engine.search.job import Series

_KEPT_BACK = 0.04
"""The share of a budget that is left for working out the result."""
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

    def __init__(self, runner: Runner) -> None:
        self._seconds = runner.seconds
        self._elapsed = self._in_fits = 0.0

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
