"""Commit quick folds together, since each commit waits for the disk."""

from collections.abc import Mapping
from time import perf_counter

from foldwise.data.predictions import Predictions, TimedPredictions
from foldwise.store.store import Store

_MOST_SECONDS, _MOST_BYTES = 0.25, 4_000_000
_WORK_PER_COMMIT, _SLOW_SECONDS = 20, 0.01


class FoldWriter:
    """Commits take about a twentieth of the time. A kill loses under a quarter second of work."""

    def __init__(self, store: Store) -> None:
        self._store, self._bytes = store, 0
        self._waiting: list[tuple[int, Mapping[str, Predictions]]] = []
        self._due = 0.0

    def put(self, fold: int, predictions: Mapping[str, TimedPredictions]) -> None:
        self._waiting.append((fold, predictions))
        self._bytes += sum(each.predict.nbytes for each in predictions.values())
        is_slow = sum(each.seconds for each in predictions.values()) > _SLOW_SECONDS
        if is_slow or self._bytes > _MOST_BYTES or perf_counter() > self._due:
            self._commit()

    def close(self) -> None:
        if self._waiting:
            self._commit()

    def _commit(self) -> None:
        start = perf_counter()
        with self._store.transaction():
            for fold, predictions in self._waiting:
                self._store.put_fold(fold, predictions)
        wait = min(_WORK_PER_COMMIT * (perf_counter() - start), _MOST_SECONDS)
        self._waiting, self._bytes, self._due = [], 0, perf_counter() + wait
