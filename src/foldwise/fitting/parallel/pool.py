"""The worker processes, which start in the background and serve one job after another."""

import importlib
import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
import uuid
import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import pandas as pd
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.backend import resource_tracker

from foldwise.fitting.adapters import BOOSTERS
from foldwise.fitting.parallel.remote import Payload, digest_of, pack, users_modules
from foldwise.fitting.tables import Tables
from foldwise.fitting.work import Work

_IDLE_SECONDS = 300
_ONE_THREAD = dict.fromkeys(
    (
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
        *("NUMBA_NUM_THREADS", "NUMEXPR_NUM_THREADS", "POLARS_MAX_THREADS"),
    ),
    "1",
)


class Pool:
    """Worker processes of our own, so that killing them spares those of the user's other calls."""

    def __init__(self, workers: int):
        self.workers = workers
        self.executor: Any = None
        self.seconds_forgone = 0.0
        """What running workers would have saved so far. Many small jobs can justify them."""
        self.checked: set[Hashable] = set()
        """The library code that was worth sending to these workers, and gave our predictions."""
        self._last_used = 0.0
        self._lock = threading.RLock()

    @property
    def is_running(self) -> bool:
        with self._lock:
            return self.executor is not None and time.monotonic() - self._last_used < _IDLE_SECONDS

    @property
    def is_ready(self) -> bool:
        return self.is_running and self._started.done()

    def start(self) -> None:
        """Start the workers, if the system allows it, and return without waiting for them."""
        with self._lock, suppress(RuntimeError, OSError):
            if self.is_running:
                return
            executor = ProcessPoolExecutor(
                self.workers,
                timeout=_IDLE_SECONDS,
                initializer=_start_worker,
                initargs=(os.getpid(), _libraries_in_use()),
                env=_ONE_THREAD,
            )
            self._started, self.executor = executor.submit(int), executor
            self._last_used, self.seconds_forgone = time.monotonic(), 0.0
            self.checked.clear()

    def responds(self) -> bool:
        """Wait for the workers. They may have failed to start, or have died while idle."""
        self.start()
        try:
            return self.is_running and self.executor.submit(bool, True).result()
        except RuntimeError:
            self.kill()
            return False

    def kill(self) -> None:
        executor, self.executor = self.executor, None
        if executor is not None:
            executor.shutdown(kill_workers=True)

    @contextmanager
    def sending(self, work: Work, tables: Tables) -> Iterator[tuple[Payload, Payload]]:
        """Put the work and the table where each worker can read them once."""
        with _shared_file() as work_path, _shared_file() as table_path:
            with work_path.open("r+b") as work_file, table_path.open("r+b") as table_file:
                pickle.dump(_ScriptState.capture(), work_file)
                pack((warnings.filters, work_file), (work, work_file), (tables, table_file))
                digest = digest_of(table_file)
            try:
                yield (
                    Payload("work", uuid.uuid4().hex, partial(_open_work, work_path)),
                    Payload("tables", digest, lambda: table_path.open("rb")),
                )
            finally:
                self._last_used = time.monotonic()


def shared_pool(workers: int) -> Pool:
    """This process's pool of that size. A forked child cannot use its parent's."""
    return _pool_of(os.getpid(), workers)


@cache
def _pool_of(_process: int, workers: int) -> Pool:
    return Pool(workers)


@contextmanager
def _shared_file() -> Iterator[Path]:
    """An empty file that the workers can open, and that is removed even if we are killed."""
    with ExitStack() as stack:
        unnamed = stack.enter_context(tempfile.TemporaryFile())
        path = Path(f"/proc/{os.getpid()}/fd/{unnamed.fileno()}")
        if not path.exists():  # Outside Linux it needs a name, which loky's tracker cleans up.
            # Windows cannot delete a file while another program, such as a scanner, has it open.
            folder = tempfile.TemporaryDirectory(prefix="foldwise-", ignore_cleanup_errors=True)
            with suppress(ValueError):  # The tracker may refuse a path that is not ASCII.
                resource_tracker.register(folder.name, "folder")
                stack.callback(resource_tracker.unregister, folder.name, "folder")
            path = Path(stack.enter_context(folder), "job")
            path.touch()
        yield path


@dataclass(frozen=True)
class _ScriptState:
    """The settings of the user's process that a worker takes on for each job.

    scikit-learn's configuration is not here, because `Work` applies it in threads too.
    """

    argv: list[str]
    path: list[str]
    folder: Path
    environment: dict[str, str]
    numpy_errors: dict[str, Any]
    pandas_options: dict[str, Any]

    @classmethod
    def capture(cls) -> Self:
        environment = os.environ | _ONE_THREAD
        return cls(
            sys.argv, sys.path, Path.cwd(), environment, dict(np.geterr()), _pandas_options()
        )

    def apply(self) -> None:
        sys.argv[:], sys.path[:] = self.argv, self.path
        os.chdir(self.folder)
        for name in os.environ.keys() - self.environment.keys():
            del os.environ[name]
        os.environ.update(self.environment)
        np.seterr(**self.numpy_errors)
        with warnings.catch_warnings(action="ignore"):  # Some options are deprecated.
            for name, value in self.pandas_options.items():
                pd.set_option(name, value)
        # The user may have edited these since the last job.
        for module in users_modules():
            del sys.modules[module.__name__]
        importlib.invalidate_caches()


def _pandas_options() -> dict[str, Any]:
    """The options that can change a computation."""
    groups = ("compute", "future", "mode")
    names = [f"{group}.{name}" for group in groups for name in dir(getattr(pd.options, group))]
    with warnings.catch_warnings(action="ignore"):
        return {name: pd.get_option(name) for name in names}


def _open_work(path: Path) -> IO[bytes]:
    """Take on the caller's settings, which precede the work because unpickling it needs them."""
    file = path.open("rb")
    pickle.load(file).apply()
    filters = pickle.load(file)
    warnings.resetwarnings()
    warnings.filters[:] = filters  # type: ignore[index]
    return file


def _start_worker(parent: int, libraries: Sequence[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent gets Ctrl-C too, and kills us.
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    for library in libraries:
        importlib.import_module(library)
    users_modules()  # The first call is slow, and a ready worker should be quick.


def _libraries_in_use() -> list[str]:
    public = [f"sklearn.{name}" for name in sys.modules["sklearn"].__all__]
    return [name for name in (*BOOSTERS, *public) if name in sys.modules]


def _exit_with(parent: int) -> None:
    """loky's workers would otherwise keep fitting after their parent was killed."""
    process = multiprocessing.parent_process()
    if process and process.sentinel is not None:
        process.join()  # loky gives a sentinel only on Windows, where `getppid` never changes.
    else:
        while os.getppid() == parent:
            time.sleep(0.2)
    os._exit(1)
