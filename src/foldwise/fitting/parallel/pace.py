"""Judging, from a run's first tasks, whether worker processes would finish it sooner."""

from statistics import median_low
from time import perf_counter, process_time

from foldwise.fitting.parallel.pool import Pool

_START_SECONDS = 2.0
"""About what it costs to start a pool."""
_USE_SECONDS = 0.08
"""About what it costs to use one that is ready."""
_BUSY_ENOUGH = 0.8


class Pace:
    """Watches work that is done in this process, on `threads` of the `workers` cores."""

    _seconds_missed = 0.0
    """What a ready pool would have saved so far. Many small jobs can pay for one together."""

    def __init__(self, workers: int, threads: int):
        self._workers, self._threads = workers, threads
        self._seconds: list[float] = []
        self._start = perf_counter(), process_time()

    def wants_pool(self, seconds: float, tasks_left: int) -> bool:
        """Note a task's time. If a pool would pay, start it, and say whether to move there now."""
        self._seconds.append(seconds)
        pool = Pool.running(self._workers)
        # The first short tasks tell little: they may have paid for an import.
        if len(self._seconds) < (2 if pool else 4) and min(self._seconds) < _START_SECONDS / 8:
            return False
        saved_on_each = median_low(self._seconds[-5:]) / self._threads * self._idle_share()
        if tasks_left < 2 or tasks_left * saved_on_each < _USE_SECONDS:
            return False
        if pool is None:
            Pace._seconds_missed += saved_on_each
            if tasks_left * saved_on_each + Pace._seconds_missed < _START_SECONDS:
                return False
            pool, Pace._seconds_missed = Pool.start(self._workers), 0.0
        return pool.is_ready or saved_on_each > _START_SECONDS

    def _idle_share(self) -> float:
        """How much of the cores goes unused, as when threads wait for Python's lock."""
        if self._threads == 1:
            return 1 - 1 / self._workers
        elapsed, used = perf_counter() - self._start[0], process_time() - self._start[1]
        busy = used / (elapsed * self._workers)
        return 0.0 if busy >= _BUSY_ENOUGH else 1 - busy
