"""Decide, from a job's first tasks, whether worker processes would finish it sooner."""

from statistics import median_low
from time import perf_counter, process_time

from foldwise.fitting.parallel.pool import Pool

_START_SECONDS = 2.0
"""About what it costs to start the workers."""
_USE_SECONDS = 0.012
"""About what it costs to send a job to workers that are ready."""
_BUSY_ENOUGH = 0.88


class Pace:
    """Times the tasks that this process does in `threads` threads."""

    def __init__(self, pool: Pool, threads: int, n_tasks: int):
        self._pool, self._threads, self._n_tasks = pool, threads, n_tasks
        self._seconds: list[float] = []
        self._start = perf_counter(), process_time()
        self.should_move = False

    def record(self, seconds: float) -> None:
        """Note a task's time. Start the workers if they would pay off, and move once they do."""
        self._seconds.append(seconds)
        pool, n_left = self._pool, self._n_tasks - len(self._seconds)
        # The first short tasks tell little, since they may have included an import.
        n_needed, long = (2, _USE_SECONDS) if pool.is_running else (4, _START_SECONDS / 8)
        if len(self._seconds) < n_needed and min(self._seconds) < long:
            return
        saved_on_each = median_low(self._seconds[-5:]) / self._threads * self._idle_share()
        # One task is done twice, to check that the workers agree with this process.
        saved = (n_left - self._threads) * saved_on_each
        if n_left < 2 or saved < _USE_SECONDS:
            return
        if not pool.is_running:
            pool.seconds_forgone += saved_on_each
            if saved + pool.seconds_forgone < _START_SECONDS:
                return
            pool.start()
        self.should_move |= pool.is_ready or saved_on_each > _START_SECONDS

    def _idle_share(self) -> float:
        """How much of the cores goes unused, as when threads wait for the GIL."""
        if self._threads == 1:
            return 1 - 1 / self._pool.workers
        elapsed, used = perf_counter() - self._start[0], process_time() - self._start[1]
        busy = used / (elapsed * self._pool.workers)
        return 0.0 if busy >= _BUSY_ENOUGH else 1 - busy
