"""The folds that a job still lacks."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from foldwise.data.predictions import Failure
from foldwise.fitting.plan import Task
from foldwise.fitting.work import Outcome


class Todo:
    """Lets each fold of a candidate be delivered once, and nothing after its failure."""

    def __init__(self, tasks: Iterable[Task]):
        self.tasks = list(tasks)
        self.postponed: set[Any] = set()
        """Candidates that are left for the end, when they are fitted as with `n_jobs=1`."""
        self._folds: dict[Any, set[int]] = defaultdict(set)
        self._lock = threading.Lock()
        for task in self.tasks:
            for key in keys_of(task):
                self._folds[key].add(task.fold)

    def pending(self, skip: Collection[tuple[int, Any]] = ()) -> Iterator[Task]:
        """The tasks that are needed when they are reached. `skip` holds (fold, key) pairs."""
        return filter(None, (self.remainder(task, skip) for task in self.tasks))

    def remainder(self, task: Task, skip: Collection[tuple[int, Any]] = ()) -> Task | None:
        """The part of the task that is still needed, if any."""
        fold = task.fold
        needed = (
            tuple(key for key in keys if self._needs(fold, key) and (fold, key) not in skip)
            for keys in task.series
        )
        series = tuple(filter(None, needed))
        return Task(fold, series) if series else None

    def accept(self, outcome: Outcome, *, failures_are_final: bool) -> Outcome:
        """Mark the results as done, and return those to deliver."""
        fold, results = outcome
        accepted = {}
        with self._lock:
            for key, result in results.items():
                if not self._needs(fold, key):
                    continue
                if isinstance(result, Failure) and not failures_are_final:
                    self.postponed.add(key)
                    continue
                self._folds[key] -= self._folds[key] if isinstance(result, Failure) else {fold}
                accepted[key] = result
        return fold, accepted

    def postpone_all(self) -> None:
        self.postponed.update(self._folds)

    def _needs(self, fold: int, key: Any) -> bool:
        return fold in self._folds[key] and key not in self.postponed


def keys_of(task: Task) -> list[Any]:
    return [key for keys in task.series for key in keys]
