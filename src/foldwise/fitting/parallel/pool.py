"""The worker processes, which start in the background and serve one run after another."""

import importlib
import os
import re
import shutil
import signal
import sys
import tempfile
import threading
import time
import uuid
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from joblib.externals.loky import ProcessPoolExecutor

from foldwise.fitting.models import BOOSTERS
from foldwise.fitting.parallel.remote import Parcel, pack, users_modules
from foldwise.fitting.tables import Tables
from foldwise.fitting.work import Work

_IDLE_SECONDS = 300
_THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("NUMBA_NUM_THREADS", "NUMEXPR_NUM_THREADS", "POLARS_MAX_THREADS"),
)


class Pool:
    """Not joblib's shared pool: stopping a run kills these workers, and must spare the user's."""

    current: "Pool | None" = None

    def __init__(self, workers: int):
        self.workers = workers
        self._folder = Path(tempfile.mkdtemp(prefix="foldwise-"))
        self._clean = weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self.executor = ProcessPoolExecutor(
            workers,
            timeout=_IDLE_SECONDS,
            initializer=_start_worker,
            initargs=(
                os.getpid(),
                self._folder,
                _libraries_in_use(),
            ),
            env=dict.fromkeys(_THREAD_VARIABLES, "1"),
        )
        self._owner, self._last_used = os.getpid(), time.monotonic()
        self._started = self.executor.submit(int)

    @classmethod
    def running(cls, workers: int) -> "Pool | None":
        """The pool of that size, if it has been started and its workers have not left."""
        pool = cls.current
        if pool is None or pool._owner != os.getpid():
            return None
        if pool.workers == workers and time.monotonic() - pool._last_used < _IDLE_SECONDS:
            return pool
        return None

    @classmethod
    def start(cls, workers: int) -> "Pool":
        if cls.current and cls.current._owner == os.getpid():
            cls.current.executor.shutdown(wait=False)
        cls.current = cls(workers)
        return cls.current

    @property
    def is_ready(self) -> bool:
        return self._started.done()

    def answers(self) -> bool:
        """Wait for the workers. They may have failed to start, or have died while idle."""
        try:
            self.executor.submit(int).result()
        except RuntimeError:
            self.kill()
            return False
        return True

    def kill(self) -> None:
        if Pool.current is self:
            Pool.current = None
        self.executor.shutdown(kill_workers=True)
        self._clean()

    @contextmanager
    def sending(self, work: Work, tables: Tables) -> Iterator[tuple[Parcel, Parcel]]:
        """Leave the work and the table where each worker can read them once."""
        run = uuid.uuid4().hex
        work_file, table_file = self._folder / f"{run}.work", self._folder / f"{run}.table"
        try:
            with work_file.open("w+b") as file:
                pack(work, file)
            with table_file.open("w+b") as file:
                digest = pack(tables, file)
            place = list(sys.path), Path.cwd(), dict(os.environ)
            yield (
                Parcel("work", run, partial(_fetch_work, work_file, *place)),
                Parcel("tables", digest, lambda: table_file.open("rb")),
            )
        finally:
            self._last_used = time.monotonic()
            work_file.unlink(missing_ok=True)
            table_file.unlink(missing_ok=True)


def _fetch_work(
    file: Path, path: list[str], folder: Path, environment: dict[str, Any]
) -> IO[bytes]:
    """A new run: stand where the parent stands, and forget the user's modules of the last one."""
    sys.path[:] = path
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment | dict.fromkeys(_THREAD_VARIABLES, "1"))
    for module in users_modules():
        del sys.modules[module.__name__]
    importlib.invalidate_caches()
    return file.open("rb")


def _start_worker(parent: int, folder: Path, libraries: Sequence[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C too, and kills us.
    threading.Thread(target=_follow, args=(parent, folder), daemon=True).start()
    for library in libraries:
        importlib.import_module(library)
    users_modules()  # The first call is slow, and a ready worker should be quick.


def _libraries_in_use() -> list[str]:
    return [
        name
        for name in list(sys.modules)
        if name in BOOSTERS or re.fullmatch(r"sklearn\.[a-z]\w+", name)
    ]


def _follow(parent: int, folder: Path) -> None:
    """If the parent is killed, leave neither a busy process nor a copy of the data behind."""
    while os.getppid() == parent or sys.platform == "win32":
        time.sleep(0.5)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)
