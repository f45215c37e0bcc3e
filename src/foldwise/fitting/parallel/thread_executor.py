"""Threads that do not hold up Ctrl-C."""

import contextvars
import ctypes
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

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Let the threads end. `cancel_futures` also interrupts the fits that are running."""
        self._is_shut_down = True
        for thread in self._threads:
            if cancel_futures:
                _interrupt(thread)
        for _ in self._threads:
            self._queue.put(None)
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()) if wait else 0)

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
