"""Where a run's tasks are done: right here, in threads, in processes or on a cluster."""

import multiprocessing
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ThreadPoolExecutor, wait
from functools import partial
from statistics import median_low
from time import perf_counter
from typing import Any
from weakref import WeakSet

from foldwise.core.errors import FitError
from foldwise.core.predictions import Failure
from foldwise.fitting.cluster import active_client, publishing
from foldwise.fitting.plan import Task
from foldwise.fitting.pool import Pool
from foldwise.fitting.remote import Report, UnsendableError, do_remotely
from foldwise.fitting.tables import Tables
from foldwise.fitting.threads import is_native, single_threaded
from foldwise.fitting.work import Outcome, Work

Outcomes = Generator[Outcome, None, None]

LARGE_TABLE = 1_000_000
"""From this many cells on, scikit-learn spends most of its time outside Python's lock."""
SMALL_TABLE = 20_000
POOL_START_SECONDS = 2.0
POOL_USE_SECONDS = 0.1
"""What is left of a job must take this long, for a ready pool to be worth its overhead."""
_BATCH_SECONDS = 0.03


class Execution:
    """One run. A candidate that has failed gets no further work."""

    _seconds_missed = 0.0
    """How long this process has worked alone on jobs that a ready pool would have sped up."""

    def __init__(self, work: Work, tables: Tables, tasks: Iterable[Task], workers: int):
        self._work, self._tables, self._workers = work, tables, workers
        self._tasks = deque(tasks)
        self._failed: set[Any] = set()

    def outcomes(self) -> Outcomes:
        cells = self._tables.cells
        if client := active_client():
            yield from self._on_cluster(client)
        elif self._workers == 1 or len(self._tasks) == 1:
            yield from self._here(lambda seconds: False)
        elif self._suits_threads(cells):
            yield from self._in_threads()
        else:
            yield from self._here_or_in_processes(cells)

    def _suits_threads(self, cells: int) -> bool:
        models = (candidate.model for candidate in self._work.candidates.values())
        return self._work.is_thread_safe and (cells >= LARGE_TABLE or all(map(is_native, models)))

    def _here(self, should_leave: Callable[[list[float]], bool]) -> Outcomes:
        seconds: list[float] = []
        with single_threaded():
            while tasks := self._take(1):
                report = self._do(tasks)
                seconds.append(report.seconds)
                yield from self._accept(report)
                if self._tasks and should_leave(seconds):
                    return

    def _in_threads(self) -> Outcomes:
        stop = threading.Event()
        threads = ThreadPoolExecutor(self._workers, "foldwise", partial(single_threaded, "openmp"))
        submitted: WeakSet[Future[Report]] = WeakSet()

        def submit(tasks: list[Task]) -> Future[Report]:
            submitted.add(future := threads.submit(self._do, tasks, stop.is_set))
            return future

        with single_threaded():
            try:
                yield from self._pump(submit, self._workers)
            finally:
                stop.set()
                threads.shutdown(wait=False, cancel_futures=True)
                # A fit in a thread cannot be interrupted, and Ctrl-C must not wait for a long one.
                wait([future for future in submitted if future.running()], timeout=1)

    def _here_or_in_processes(self, cells: int) -> Outcomes:
        """Work here until a pool is ready and worth its overhead, so that no job waits for one."""
        if not multiprocessing.current_process().daemon:
            pool = Pool.running(self._workers)
            if not (pool and pool.is_ready and cells >= SMALL_TABLE):
                yield from self._here(self._wants_pool)
            if self._tasks:
                yield from self._in_processes(
                    Pool.running(self._workers) or Pool.start(self._workers)
                )
        yield from self._here(lambda seconds: False)  # Whatever could not be sent.

    def _wants_pool(self, seconds: list[float]) -> bool:
        left = len(self._tasks) * median_low(seconds[-5:])
        # The first short tasks tell little: they may have paid for an import.
        is_unsure = len(seconds) < 4 and min(seconds) < POOL_START_SECONDS / 8
        if is_unsure or len(self._tasks) < 2 or left < POOL_USE_SECONDS:
            return False
        pool = Pool.running(self._workers)
        if pool is None:
            Execution._seconds_missed += seconds[-1]
            if left + Execution._seconds_missed / 2 < 2 * POOL_START_SECONDS:
                return False
            pool, Execution._seconds_missed = Pool.start(self._workers), 0.0
        return pool.is_ready or seconds[-1] > POOL_START_SECONDS

    def _in_processes(self, pool: Pool) -> Outcomes:
        if not pool.answers():
            return
        try:
            with pool.sending(self._work, self._tables) as parcels:
                yield from self._pump(
                    partial(pool.executor.submit, do_remotely, *parcels), pool.workers
                )
        except (UnsendableError, OSError):
            pass
        except BaseException as error:
            pool.kill()
            if isinstance(error, BrokenExecutor):
                raise _dead_worker(error) from error
            raise

    def _on_cluster(self, client: Any) -> Outcomes:
        from distributed import KilledWorker

        executor = client.get_executor(pure=False)
        threads = max(self._workers, sum(client.nthreads().values()))
        try:
            with publishing(client, self._work, self._tables) as parcels:
                yield from self._pump(partial(executor.submit, do_remotely, *parcels), threads)
        except UnsendableError as error:
            raise FitError(
                f"The model cannot be sent to the cluster ({error}). Install its packages on the "
                "workers, or run it outside the Dask backend."
            ) from error
        except KilledWorker as error:
            raise _dead_worker(error) from error
        finally:
            executor.shutdown(wait=False)

    def _pump(self, submit: Callable[[list[Task]], Future[Report]], workers: int) -> Outcomes:
        """Keep the workers busy, with few enough tasks out that results cannot pile up."""
        out: dict[Future[Report], list[Task]] = {}
        size = 1
        try:
            while True:
                while len(out) < 2 * workers and (tasks := self._take(size)):
                    out[submit(tasks)] = tasks
                if not out:
                    return
                future = wait(out, return_when=FIRST_COMPLETED).done.pop()
                report = future.result()
                # Very short tasks travel together, but not so many that a worker is left idle.
                each = report.seconds / len(out.pop(future))
                size = max(1, min(int(_BATCH_SECONDS / each), len(self._tasks) // (2 * workers)))
                yield from self._accept(report)
        finally:
            self._tasks.extendleft(task for tasks in out.values() for task in tasks)

    def _do(self, tasks: Sequence[Task], is_stopped: Callable[[], bool] = bool) -> Report:
        start = perf_counter()
        outcomes = [self._work.do(task, self._tables, is_stopped) for task in tasks]
        return Report(outcomes, perf_counter() - start)

    def _take(self, count: int) -> list[Task]:
        taken: list[Task] = []
        while self._tasks and len(taken) < count:
            fold, series = self._tasks.popleft()
            if self._failed:
                left = (tuple(key for key in keys if key not in self._failed) for keys in series)
                series = tuple(filter(None, left))
            if series:
                taken.append(Task(fold, series))
        return taken

    def _accept(self, report: Report) -> Outcomes:
        for warning in report.warned:
            warnings.warn_explicit(*warning)
        for fold, results in report.outcomes:
            fresh = {key: result for key, result in results.items() if key not in self._failed}
            self._failed.update(key for key, each in fresh.items() if isinstance(each, Failure))
            if fresh:
                yield fold, fresh


def _dead_worker(error: BaseException) -> FitError:
    return FitError(
        f"A worker process died ({type(error).__name__}): the model crashed, or the system ran out "
        "of memory. Finished folds are kept; run it again, with a lower n_jobs if memory is short."
    )
