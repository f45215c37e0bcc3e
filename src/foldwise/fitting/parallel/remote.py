"""Send work to another process, on this machine or in a Dask cluster, and do it there."""

import hashlib
import pickle
import sys
import threading
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from io import BytesIO
from types import ModuleType
from typing import IO, Any, NamedTuple

import cloudpickle
from joblib.parallel import get_active_backend

from foldwise.data.predictions import Failure
from foldwise.data.threads import limit_threads
from foldwise.fitting.parallel.todo import keys_of
from foldwise.fitting.plan import Task
from foldwise.fitting.tables import Tables
from foldwise.fitting.work import Outcome, Work
from foldwise.keys import release

_LRU_CACHE = type(lru_cache(len))
_PACKING = threading.Lock()
_UNPACKING = threading.Lock()
_unpacked: dict[str, tuple[str, Any]] = {}
_recorded = threading.local()


class UnsendableError(Exception):
    """The work cannot be pickled here, or unpickled there."""


class Reply(NamedTuple):
    """What a worker returns for a task."""

    outcome: Outcome
    warned: Sequence[tuple[Any, ...]] = ()
    """The arguments of `warnings.warn_explicit` for each warning."""


@dataclass(frozen=True)
class Payload:
    """Where a worker can fetch something large, which it then keeps."""

    kind: str
    digest: str
    fetch: Callable[[], IO[bytes]]

    def open(self) -> Any:
        with _UNPACKING:
            if self.kind not in _unpacked or _unpacked[self.kind][0] != self.digest:
                _unpacked.pop(self.kind, None)
                try:
                    with self.fetch() as file:
                        _unpacked[self.kind] = self.digest, pickle.load(file)
                except MemoryError:
                    raise
                except Exception as error:
                    raise UnsendableError(f"{type(error).__name__}: {error}") from error
            return _unpacked[self.kind][1]


def pack(*values_and_files: tuple[object, Any]) -> None:
    """Pickle into files. The user's code goes by value, since a worker's import may differ."""
    with _PACKING:
        already = cloudpickle.list_registry_pickle_by_value()
        modules = [module for module in users_modules() if module.__name__ not in already]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            for value, file in values_and_files:
                _Pickler(file).dump(value)
        except MemoryError:
            raise
        except Exception as error:
            raise UnsendableError(f"{type(error).__name__}: {error}") from error
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


def digest_of(file: Any) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()


def users_modules() -> list[ModuleType]:
    """The imported Python modules that belong to no installed library."""
    packages = {name.partition(".")[0] for name in list(sys.modules)} - {"__main__", "foldwise"}
    own = {package for package in packages if release(package) is None}
    return [
        module
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] in own
        and isinstance(module, ModuleType)
        and vars(module).get("__name__") == name
        and str(vars(module).get("__file__")).endswith(".py")
        and release(name) is None
    ]


class _Pickler(cloudpickle.Pickler):
    """Also sends the user's `lru_cache` functions by value, which cloudpickle does not."""

    def reducer_override(self, value: Any) -> Any:
        if type(value) is _LRU_CACHE and release(value.__module__) is None:
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Callable[..., Any]:
    return lru_cache(**options)(function)


def do_remotely(work: Payload, tables: Payload, task: Task) -> Reply:
    """Do a task in a worker."""
    opened_work, opened_tables = work.open(), tables.open()
    if not isinstance(warnings.showwarning, _WarningRecorder):
        warnings.showwarning = _WarningRecorder(warnings.showwarning)  # type: ignore[assignment]
    _recorded.warnings = {}
    try:
        with limit_threads():
            return Reply(opened_work.do(task, opened_tables), list(_recorded.warnings.values()))
    except MemoryError:
        raise
    except Exception as error:  # As from a `features` function. The caller will try it itself.
        failure = Failure(task.fold, str(error), "")
        return Reply((task.fold, dict.fromkeys(keys_of(task), failure)))
    finally:
        del _recorded.warnings


class _WarningRecorder:
    """Records a task's warnings. Unlike `catch_warnings`, it is safe in a worker with threads."""

    def __init__(self, show: Callable[..., None]):
        self._show = show

    def __call__(self, message: Any, category: Any, filename: str, lineno: int, *rest: Any) -> None:
        if not hasattr(_recorded, "warnings"):
            self._show(message, category, filename, lineno, *rest)
            return
        # The caller cannot unpickle a category that the user's code defined in this worker.
        known = next(kind for kind in category.__mro__ if release(kind.__module__))
        place = known, filename, lineno
        _recorded.warnings.setdefault(place, (str(message), *place))


def active_dask_client() -> Any:
    """The client of joblib's Dask backend, if that is the active one."""
    client = getattr(get_active_backend()[0], "client", None)
    distributed = sys.modules.get("distributed")
    return client if distributed and isinstance(client, distributed.Client) else None


@contextmanager
def publishing(client: Any, work: Work, tables: Tables) -> Iterator[tuple[Payload, Payload]]:
    """Leave the work and the table with the scheduler, from which each worker takes them once.

    Scattered data would be lost with the workers that hold it, and Dask would favour those.
    """
    with ExitStack() as stack:

        def publish(kind: str, value: object) -> Payload:
            name, file = f"foldwise-{kind}-{uuid.uuid4().hex}", BytesIO()
            pack((value, file))
            client.publish_dataset(file.getvalue(), name=name)
            stack.callback(_unpublish, client, name)
            return Payload(
                kind, digest_of(file) if kind == "tables" else name, partial(_fetch, name)
            )

        yield publish("work", work), publish("tables", tables)


def _unpublish(client: Any, name: str) -> None:
    with suppress(OSError, RuntimeError, AttributeError):  # The cluster may be gone.
        client.unpublish_dataset(name)


def _fetch(name: str) -> BytesIO:
    from distributed import get_client

    return BytesIO(get_client().get_dataset(name))
