"""Hand tasks to an executor through `joblib.Parallel`, and read the results as they finish.

joblib batches and dispatches the tasks. Its own backends are not used, since each one lost when
it was measured on joblib 1.6:

- All of them poll for results every 10 ms, which added 2 to 17 ms to a job of 32 ms, and they
  run ahead of the reader without limit: 500 tasks finished while one result was read.
- With "loky", a dead worker discards the results that are still unread (4 of 5). Stopping a job
  also kills the workers that scikit-learn shares.
- With "dask", a task that keeps killing its workers never returns.
"""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from itertools import chain, islice
from queue import Empty, SimpleQueue
from typing import Any

from joblib import Parallel, delayed
from joblib.parallel import AutoBatchingMixin, ParallelBackendBase


@contextmanager
def dispatch(
    function: Callable[[Any], Any],
    tasks: Iterable[Any],
    executor: Executor,
    workers: int,
    largest_batch: int = sys.maxsize,
) -> Iterator[Iterator[Any]]:
    """Start at once, and give each task's result, or the exception that it raised."""
    backend = _ExecutorBackend(executor, workers, largest_batch)
    calls = map(delayed(function), tasks)

    def start(calls: Iterator[Any]) -> Any:
        options = {"verbose": 0, "prefer": None, "require": None}  # Not from `parallel_config`.
        parallel = Parallel(backend=backend, return_as="generator_unordered", **options)
        return parallel(backend.until_backlog(calls))

    results = start(calls)

    def read() -> Iterator[Any]:
        nonlocal results
        yield from backend.without_polling(results)
        for call in calls:  # The reader fell behind, and has now caught up.
            results = start(chain([call], calls))
            yield from backend.without_polling(results)

    try:
        yield read()
    finally:
        if results.gi_frame:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of unread results.
                results.close()


class _ExecutorBackend(AutoBatchingMixin, ParallelBackendBase):
    """A joblib backend for any executor. An exception becomes a result, so that none is lost."""

    supports_retrieve_callback = True
    # Shorter than joblib's, so that the workers finish together and a kill loses little.
    MIN_IDEAL_BATCH_DURATION, MAX_IDEAL_BATCH_DURATION = 0.03, 0.3

    def __init__(self, executor: Executor, workers: int, largest_batch: int):
        super().__init__()
        self._executor, self._workers, self._largest_batch = executor, workers, largest_batch
        self._n_submitted = self._n_read = 0
        self._finished_sizes: SimpleQueue[int] = SimpleQueue()

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(2, self._workers)  # With 1, joblib would bypass the executor.

    def compute_batch_size(self) -> int:
        return min(super().compute_batch_size(), self._largest_batch)

    def submit(self, func: Any, callback: Any = None) -> Future[Any]:
        def finish(future: Future[Any]) -> None:
            try:
                results = future.result()
            except BaseException as error:
                results = [error] * len(func)
            callback(results)
            self._finished_sizes.put(len(func))

        self._n_submitted += 1
        try:
            future = self._executor.submit(func)
        except Exception as error:  # A worker has died.
            future = Future()
            future.set_exception(error)
        future.add_done_callback(finish)
        return future

    apply_async = submit  # Its name before joblib 1.5.

    def retrieve_result_callback(self, out: list[Any]) -> list[Any]:
        return out

    def until_backlog(self, calls: Iterator[Any]) -> Iterator[Any]:
        """End early if results pile up, as they do when storing is slower than fitting."""
        while self._finished_sizes.qsize() <= 2 * self._workers and (call := next(calls, None)):
            yield call

    def without_polling(self, results: Iterator[Any]) -> Iterator[Any]:
        """Ask joblib only for results that have arrived."""
        while self._n_read < self._n_submitted:
            try:
                size = self._finished_sizes.get(timeout=0.1)  # Ctrl-C cannot end every wait.
            except Empty:
                continue
            self._n_read += 1
            yield from islice(results, size)
        yield from results
