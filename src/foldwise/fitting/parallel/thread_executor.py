"""Threads that do not hold up Ctrl-C."""

import atexit
import contextvars
import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

from foldwise.data.threads import limit_threads

_SECONDS_TO_STOP = 0.5
_INTERRUPTED_STATUS = 130


class ThreadExecutor(Executor):
    """Unlike with `ThreadPoolExecutor`, Python can exit while a fit is still in compiled code."""

    def __init__(self, workers: int):
        self._context = contextvars.copy_context()  # It holds NumPy's error handling.
        self._queue: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._is_shut_down = False
        self._threads = [
            threading.Thread(target=self._serve, name="foldwise", daemon=True)
            for _ in range(workers)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self._queue.put((future, partial(self._context.copy().run, fn, *args, **kwargs)))
        return future

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Let the threads end. After an exception, also interrupt the fits that are running."""
        self._is_shut_down = True
        if kind is not None:
            for thread in self._threads:
                _interrupt(thread)
        for _thread in self._threads:
            self._queue.put(None)
        if kind is not None:
            deadline = time.monotonic() + _SECONDS_TO_STOP
            for thread in self._threads:
                thread.join(max(0, deadline - time.monotonic()))
            if "catboost" in sys.modules:
                atexit.register(_avoid_crash_at_exit, self._threads, kind is KeyboardInterrupt)

    def _serve(self) -> None:
        with suppress(KeyboardInterrupt):
            limit_threads(1, "openmp")
            while (item := self._queue.get()) and not self._is_shut_down:
                future, call = item
                try:
                    result = call()
                except BaseException as error:
                    future.set_exception(error)
                else:
                    future.set_result(result)


def _interrupt(thread: threading.Thread) -> None:
    """Raise KeyboardInterrupt in the thread, as soon as it next runs Python code."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread.ident or 0), ctypes.py_object(KeyboardInterrupt)
    )


def _avoid_crash_at_exit(threads: list[threading.Thread], was_interrupted: bool) -> None:
    """CatBoost cannot be interrupted in a thread, and segfaults if Python shuts down around it."""
    if was_interrupted and any(thread.is_alive() for thread in threads):
        atexit.unregister(_avoid_crash_at_exit)
        atexit._run_exitfuncs()
        with suppress(OSError, ValueError):
            sys.stdout.flush()
        os._exit(_INTERRUPTED_STATUS)
    for thread in threads:
        thread.join()
