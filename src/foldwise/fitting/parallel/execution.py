"""Where a run's tasks are done: right here, in threads, in processes or on a cluster."""

import multiprocessing
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ThreadPoolExecutor, wait
from functools import partial
from time import perf_counter
from typing import Any
from weakref import WeakSet

from foldwise.data.errors import FitError
from foldwise.data.predictions import Failure
from foldwise.data.threads import limit_threads
from foldwise.fitting.parallel.cluster import active_client, publishing
from foldwise.fitting.parallel.pace import Pace
from foldwise.fitting.parallel.pool import Pool
from foldwise.fitting.parallel.remote import Report, UnsendableError, do_remotely
from foldwise.fitting.plan import Task
from foldwise.fitting.tables import Tables
from foldwise.fitting.threads import is_native
from foldwise.fitting.work import Outcome, Work

Outcomes = Generator[Outcome, None, None]

SMALL_TABLE = 100_000
"""Below this many cells, a job may be over before it could be sent to a pool."""
LARGE_TABLE = 300_000
"""From here on, scikit-learn spends much of its time outside Python's lock."""
HUGE_TABLE = 5_000_000
"""From here on, a copy in each process would cost more than the lock does."""
_BATCH_SECONDS = 0.03


class Execution:
    """One run. A candidate that has failed gets no further work."""

    def __init__(self, work: Work, tables: Tables, tasks: Iterable[Task], workers: int):
        self._work, self._tables, self._workers = work, tables, workers
        self._tasks = deque(tasks)
        self._failed: set[Any] = set()

    def outcomes(self) -> Outcomes:
        if client := active_client():
            return self._on_cluster(client)
        if self._workers == 1 or len(self._tasks) == 1:
            return self._here(None)
        return self._on_this_machine()

    def _on_this_machine(self) -> Outcomes:
        """Start in this process, and move to a pool once one is ready and would pay."""
        cells, models = self._tables.cells, [each.model for each in self._work.candidates.values()]
        suits_threads = cells >= LARGE_TABLE or all(map(is_native, models))
        is_threaded = self._work.is_thread_safe and suits_threads
        locally = self._in_threads if is_threaded else self._here
        may_have_children = not multiprocessing.current_process().daemon
        if may_have_children and not (is_threaded and cells >= HUGE_TABLE):
            pool = Pool.running(self._workers)
            if is_threaded or cells < SMALL_TABLE or not (pool and pool.is_ready):
                yield from locally(Pace(self._workers, self._workers if is_threaded else 1))
            if self._tasks:
                yield from self._in_processes()
        if self._tasks:  # A pool was out of the question, or the work could not be sent to it.
            yield from locally(None)

    def _here(self, pace: Pace | None) -> Outcomes:
        with limit_threads():
            while tasks := self._take(1):
                report = self._do(tasks)
                yield from self._accept(report)
                if pace and pace.wants_pool(report.seconds, len(self._tasks)):
                    return

    def _in_threads(self, pace: Pace | None) -> Outcomes:
        stop = threading.Event()
        threads = ThreadPoolExecutor(self._workers, "foldwise", partial(limit_threads, 1, "openmp"))
        submitted: WeakSet[Future[Report]] = WeakSet()

        def submit(tasks: list[Task]) -> Future[Report]:
            submitted.add(future := threads.submit(self._do, tasks, stop.is_set))
            return future

        with limit_threads():
            try:
                yield from self._pump(submit, self._workers, pace)
            finally:
                stop.set()
                threads.shutdown(wait=False, cancel_futures=True)
                # A fit in a thread cannot be interrupted, and Ctrl-C must not wait for a long one.
                wait([future for future in submitted if future.running()], timeout=1)

    def _in_processes(self) -> Outcomes:
        pool = Pool.running(self._workers) or Pool.start(self._workers)
        if not pool.answers():
            return
        try:
            with pool.sending(self._work, self._tables) as parcels:
                submit = partial(pool.executor.submit, do_remotely, *parcels)
                yield from self._pump(submit, pool.workers)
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

    def _pump(
        self, submit: Callable[[list[Task]], Future[Report]], workers: int, pace: Pace | None = None
    ) -> Outcomes:
        """Keep the workers busy, with few enough tasks out that results cannot pile up."""
        out: dict[Future[Report], list[Task]] = {}
        size, is_leaving = 1, False
        try:
            while True:
                while not is_leaving and len(out) < 2 * workers and (tasks := self._take(size)):
                    out[submit(tasks)] = tasks
                if not out:
                    return
                future = wait(out, return_when=FIRST_COMPLETED).done.pop()
                report = future.result()
                # Very short tasks travel together, but not so many that a worker is left idle.
                each = report.seconds / len(out.pop(future))
                size = max(1, min(int(_BATCH_SECONDS / each), len(self._tasks) // (2 * workers)))
                if pace and not is_leaving:
                    is_leaving = pace.wants_pool(each, len(self._tasks))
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
