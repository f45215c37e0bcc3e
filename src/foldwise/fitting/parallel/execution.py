"""Choose where a job's tasks run: in this process, in worker processes or on a cluster.

The aim is always what `n_jobs=1` would give. A candidate that fails anywhere else, cannot be
pickled, or predicts differently in a worker is postponed, and fitted that way at the end.
"""

import multiprocessing
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import ExitStack, closing
from functools import cached_property, partial
from itertools import chain, takewhile
from time import perf_counter
from typing import Any

from foldwise.data.errors import FitError
from foldwise.data.messages import message
from foldwise.data.threads import limit_threads
from foldwise.fitting.models import is_native, parts
from foldwise.fitting.parallel.dispatch import dispatch
from foldwise.fitting.parallel.pace import Pace
from foldwise.fitting.parallel.pool import Pool, shared_pool
from foldwise.fitting.parallel.probes import (
    agree,
    choose_probes,
    code_of,
    has_failure,
    is_library_code,
)
from foldwise.fitting.parallel.remote import (
    Reply,
    UnsendableError,
    active_dask_client,
    do_remotely,
    publishing,
)
from foldwise.fitting.parallel.thread_executor import ThreadExecutor
from foldwise.fitting.parallel.todo import Todo, keys_of
from foldwise.fitting.plan import Task
from foldwise.fitting.tables import Tables
from foldwise.fitting.work import Outcome, Work

Outcomes = Generator[Outcome, None, None]

SMALL_TABLE = 100_000
"""Below this many cells, a job may be over before it could be sent to the workers."""
LARGE_TABLE = 300_000
"""From here on, scikit-learn spends much of its time without the GIL."""
HUGE_TABLE = 5_000_000
"""From here on, a copy in each process would cost more than the GIL does."""

_PREDICTIONS_IN_A_BATCH = 500_000

_DEAD_WORKER = message(
    "A worker process died: the model crashed, or the system ran out of memory. Finished folds "
    "are kept; run it again, with a lower {jobs} if memory is short."
)


class Execution:
    """One job. A candidate that has failed gets no further work."""

    def __init__(self, work: Work, tables: Tables, tasks: Iterable[Task], workers: int):
        self._work, self._tables, self._workers = work, tables, workers
        self._todo, self._is_stopped = Todo(tasks), False
        self._known: dict[Task, Outcome] = {}
        """The first fit made in this process, to compare with a worker's."""
        largest = max(len(keys_of(each)) for each in self._todo.tasks) * work.folds.test_sizes.max()
        self._dispatch = partial(dispatch, largest_batch=max(1, _PREDICTIONS_IN_A_BATCH // largest))
        models = [each.model for each in work.candidates.values()]
        is_large = tables.cells >= LARGE_TABLE
        self._are_native = all(map(is_native, models))
        self._is_threaded = work.is_thread_safe and (is_large or self._are_native)
        self._may_block_signals = is_large or any(map(is_native, parts(models)))
        """A long call to compiled code would keep Ctrl-C from the calling thread."""

    def outcomes(self) -> Outcomes:
        """Each fold's results, as they finish."""
        with closing(self._run()) as outcomes:
            yield from (outcome for outcome in outcomes if outcome[1])

    def _run(self) -> Outcomes:
        if client := active_dask_client():
            yield from self._on_cluster(client)
        elif self._workers > 1:
            yield from self._on_this_machine(shared_pool(self._workers))
        self._todo.postponed.clear()
        # The user's own code stays in the calling thread, where a debugger expects it.
        in_thread = self._may_block_signals and self._work.is_thread_safe
        yield from self._locally(self._do_finally, self._todo.pending(), int(in_thread))

    def _on_this_machine(self, pool: Pool) -> Outcomes:
        """Start in this process, and move to the workers if they would finish sooner."""
        cells, n_tasks = self._tables.cells, len(self._todo.tasks)
        threads = self._workers if self._is_threaded else int(self._may_block_signals)
        is_too_large = self._is_threaded and cells >= HUGE_TABLE
        may_move = n_tasks > 1 and not (is_too_large or multiprocessing.current_process().daemon)
        pace = Pace(pool, max(1, threads), n_tasks) if may_move else None
        try:
            if not (pace and pool.is_ready and self._surely_pays(pool)):
                tasks = takewhile(lambda _: not (pace and pace.should_move), self._todo.pending())
                yield from self._locally(partial(self._do_timed, pace, threads), tasks, threads)
            if any(self._todo.pending()) and pool.responds():
                yield from self._in_processes(pool)
        except KeyboardInterrupt:
            pool.kill()  # Python would otherwise wait at exit for workers that are starting.
            raise

    def _surely_pays(self, pool: Pool) -> bool:
        if not self._is_threaded and self._tables.cells >= SMALL_TABLE:
            return True
        return (
            bool(pool.checked) and not self._are_native and pool.checked >= set(self._code.values())
        )

    @cached_property
    def _code(self) -> dict[Any, frozenset[Any]]:
        return {key: code_of(each.recipe) for key, each in self._work.candidates.items()}

    def _locally(self, do: Callable[[Task], Any], tasks: Iterator[Task], threads: int) -> Outcomes:
        """Do the tasks in that many new threads, or in the calling thread if it is 0."""
        if (first := next(tasks, None)) is None:
            return
        tasks = chain([first], tasks)
        with limit_threads():
            if not threads:
                yield from map(do, tasks)
                return
            with (
                ThreadExecutor(threads) as executor,
                self._dispatch(do, tasks, executor, threads) as done,
            ):
                try:
                    yield from map(_unless_error, done)
                except BaseException:
                    self._is_stopped = True
                    raise

    def _do(self, task: Task) -> Outcome:
        return self._work.do(task, self._tables, lambda: self._is_stopped)

    def _do_finally(self, task: Task) -> Outcome:
        """Fit as `n_jobs=1` does."""
        needed = self._todo.remainder(task)  # It may have waited in a queue.
        outcome = self._do(needed) if needed else (task.fold, {})
        return self._todo.accept(outcome, failures_are_final=True)

    def _do_timed(self, pace: Pace | None, threads: int, task: Task) -> Outcome:
        """Fit, unless the job is moving to the workers, and note what that move depends on."""
        needed, start = self._todo.remainder(task), perf_counter()
        if not needed or (pace and pace.should_move):
            return task.fold, {}
        fold, results = self._do(needed)
        if pace:
            pace.record(perf_counter() - start)
        if not self._known and not has_failure((fold, results)):
            keys = needed.series[0]
            self._known[Task(fold, (keys,))] = fold, {key: results[key] for key in keys}
        return self._todo.accept((fold, results), failures_are_final=not threads)

    def _in_processes(self, pool: Pool) -> Outcomes:
        with ExitStack() as stack:
            try:
                payloads = stack.enter_context(pool.sending(self._work, self._tables))
            except (UnsendableError, OSError):
                return  # The work cannot be pickled or written, so it is done in this process.
            try:
                yield from self._check_and_receive(pool, partial(do_remotely, *payloads))
            except BaseException as error:
                pool.kill()
                if isinstance(error, BrokenExecutor):
                    raise FitError(_DEAD_WORKER) from error
                raise

    def _check_and_receive(self, pool: Pool, do: Callable[[Task], Reply]) -> Outcomes:
        """The workers start on everything at once, but no result counts before the checks."""
        unchecked = {key: code for key, code in self._code.items() if code not in pool.checked}
        probes = choose_probes(unchecked, chain(self._known, self._todo.pending()))
        futures = {probe: pool.executor.submit(do, probe) for probe in probes}
        probed = {(probe.fold, key) for probe in probes for key in keys_of(probe)}
        tasks = self._todo.pending(skip=probed)
        with self._dispatch(do, tasks, pool.executor, pool.workers) as replies:
            for probe, keys in probes.items():
                yield self._check(probe, futures[probe], keys)
                code = self._code[keys_of(probe)[0]]
                if is_library_code(code) and keys.isdisjoint(self._todo.postponed):
                    pool.checked.add(code)
            yield from map(self._receive, replies)

    def _check(self, probe: Task, future: Future[Reply], keys: set[Any]) -> Outcome:
        """Postpone `keys` if the workers' predictions for the probe differ from ours."""

        def fit_here() -> Outcome:
            (outcome,) = self._locally(self._do, iter([probe]), int(self._may_block_signals))
            return outcome

        ours = self._known.get(probe) or fit_here()
        accepted = self._todo.accept(ours, failures_are_final=False)
        if has_failure(ours) or _has_raised(future):
            self._todo.postponed |= keys  # There is nothing to compare.
        elif not agree(ours, future.result().outcome):
            # A model that differs from run to run anyway may be fitted anywhere.
            is_repeatable = agree(ours, fit_here())
            if is_repeatable:
                self._todo.postponed |= keys
        return accepted

    def _on_cluster(self, client: Any) -> Outcomes:
        from distributed import KilledWorker

        executor = client.get_executor(pure=False)
        threads = max(self._workers, sum(client.nthreads().values()))
        try:
            with publishing(client, self._work, self._tables) as payloads:
                send = partial(do_remotely, *payloads)
                with self._dispatch(send, self._todo.pending(), executor, threads) as replies:
                    yield from map(self._receive, map(_unless_error, replies))
        except UnsendableError as error:
            raise FitError(
                f"The model cannot be sent to the cluster ({error}). Install its packages on the "
                "workers, or run it outside the Dask backend."
            ) from error
        except KilledWorker as error:
            raise FitError(_DEAD_WORKER) from error
        finally:
            executor.shutdown(wait=False)

    def _receive(self, reply: Reply | BaseException) -> Outcome:
        if isinstance(reply, UnsendableError):
            self._todo.postpone_all()
            return 0, {}
        outcome, warned = _unless_error(reply)
        try:
            for warning in warned:
                warnings.warn_explicit(*warning)
        except Warning:  # The user's filters make it an error, which the fit has to raise.
            self._todo.postponed.update(outcome[1])
        return self._todo.accept(outcome, failures_are_final=False)


def _has_raised(future: Future[Reply]) -> bool:
    while not future.done():
        wait([future], timeout=0.1)  # On Windows, Ctrl-C cannot end a wait.
    return future.exception() is not None


def _unless_error(result: Any) -> Any:
    if isinstance(result, BaseException):
        raise result
    return result
