"""Copies of functions that later changes to their variables do not affect."""

import copy
import dataclasses
import io
import sqlite3
import sys
import threading
from collections import deque
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, TypeVar

from foldwise.keys.functions import cells_of, contents, defaults_of, globals_of, names_in
from foldwise.keys.origin import is_users, library_name
from foldwise.keys.tables import is_table

Function = TypeVar("Function")

_MODULE_NAMES = ("__name__", "__package__", "__file__", "__builtins__")
_LRU_CACHE = type(lru_cache(len))
_HANDLES = (type(threading.Lock()), type(threading.RLock()), io.IOBase, sqlite3.Connection)


def freeze(function: Function) -> Function:
    """A copy of a user's function that keeps the present values of the variables it uses.

    Plain data is copied and helpers are frozen in turn. Modules, classes, other objects and
    call logs are shared. So is a global counter, unless its function also reads global data or
    helpers. Any other callable is returned as it is.
    """
    if not isinstance(function, FunctionType | partial) and not is_cached(function):
        return function
    first = _Freezer()
    frozen = first.copy(function)
    # What one helper only writes to, another may read. Then both need the same copy.
    return _Freezer(first.read).copy(function) if first.shared & first.read else frozen


def is_cached(value: object) -> bool:
    return type(value) in (_LRU_CACHE, _Cached)


class _Cached:
    """An `lru_cache` that is pickled with its function; the original is pickled by name."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self.__wrapped__ = function
        self._options = options

    @cached_property
    def _cache(self) -> Callable[..., Any]:
        return lru_cache(**self._options)(self.__wrapped__)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._cache(*args, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        return {"__wrapped__": self.__wrapped__, "_options": self._options}

    def cache_parameters(self) -> dict[str, Any]:
        return self._options


class _Freezer:
    """Copies values, and notes which are read and which stay shared as call logs.

    A value or a closure cell is known by its id, and a global by its namespace's id and its name.
    """

    def __init__(self, read: set[object] | None = None) -> None:
        self.read = read or set()
        self.shared: set[object] = set()
        self._copies: dict[int, Any] = {}
        self._namespaces: dict[int, dict[str, Any]] = {}

    def copy(self, value: Any) -> Any:
        self.read.add(id(value))
        if id(value) in self._copies:
            return self._copies[id(value)]
        if isinstance(value, FunctionType):
            return self._function(value) if is_users(value) and not _uses_handle(value) else value
        if is_cached(value):
            cached = self._copies[id(value)] = _Cached(value, value.cache_parameters())
            cached.__wrapped__ = self.copy(value.__wrapped__)
            return cached
        if type(value) is partial:
            keywords = self._variables(value.func, value.keywords)
            frozen = partial(self.copy(value.func), *map(self.copy, value.args), **keywords)
            vars(frozen).update(vars(value))
            return frozen
        return tuple(map(self.copy, value)) if type(value) is tuple else self._data(value)

    def _data(self, value: Any) -> Any:
        if is_table(value):
            return self._copies.setdefault(id(value), copy.deepcopy(value))
        is_record = isinstance(value, SimpleNamespace) or dataclasses.is_dataclass(type(value))
        is_container = isinstance(value, list | dict | set | deque | bytearray)
        if not is_record and not (is_container and library_name(type(value))):
            return value
        twin = self._copies[id(value)] = copy.copy(value)
        if isinstance(value, list):
            twin[:] = map(self.copy, value)
        elif isinstance(value, dict):
            for key, item in value.items():
                twin[key] = self.copy(item)
        elif is_record and hasattr(value, "__dict__"):
            vars(twin).update({name: self.copy(item) for name, item in vars(value).items()})
        return twin

    def _function(self, function: FunctionType) -> FunctionType:
        cells = cells_of(function)
        new_cells = [
            cell
            for name, cell in cells.items()
            if not self._shares(function, name, contents(cell), id(cell))
            and id(cell) not in self._copies
        ]
        self._copies.update({id(cell): CellType() for cell in new_cells})
        closure = tuple(self._copies.get(id(cell), cell) for cell in cells.values())
        namespace = self._namespace(function)
        # The copy exists before its variables do, because they may lead back to it.
        frozen = FunctionType(function.__code__, namespace, function.__name__, None, closure)
        self._copies[id(function)] = frozen
        for cell in new_cells:
            self._copies[id(cell)].cell_contents = self.copy(contents(cell))
        if namespace is not function.__globals__:
            namespace.update(self._variables(function, globals_of(function)))
        defaults = self._variables(function, defaults_of(function))
        keywords = {name: defaults.pop(name) for name in function.__kwdefaults__ or ()}
        frozen.__defaults__ = tuple(defaults.values()) or None
        frozen.__kwdefaults__ = keywords or None
        frozen.__qualname__, frozen.__module__ = function.__qualname__, function.__module__
        vars(frozen).update({name: self.copy(value) for name, value in vars(function).items()})
        return frozen

    def _namespace(self, function: FunctionType) -> dict[str, Any]:
        """The copy's globals: the real ones, if it counts its calls there and reads no data."""
        source = function.__globals__
        shares = [
            self._shares(function, name, value, (id(source), name))
            or isinstance(value, ModuleType | type)
            for name, value in globals_of(function).items()
        ]
        if names_in(function.__code__).assigned_globals and all(shares):
            return source
        basics = {name: source[name] for name in _MODULE_NAMES if name in source}
        return self._namespaces.setdefault(id(source), basics)

    def _variables(self, function: object, values: dict[str, Any]) -> dict[str, Any]:
        return {
            name: value if self._shares(function, name, value, id(value)) else self.copy(value)
            for name, value in values.items()
        }

    def _shares(self, function: object, name: str, value: object, identity: object) -> bool:
        """Whether a variable stays shared, because it is written to and nothing reads it."""
        is_shared = (
            isinstance(function, FunctionType)
            and name in names_in(function.__code__).written_variables
            and identity not in self.read
            and not is_table(value)
        )
        (self.shared if is_shared else self.read).add(identity)
        return is_shared


def _uses_handle(function: FunctionType) -> bool:
    """Whether it uses a lock, file or connection of its module, so that only its name pickles."""
    module = function.__module__
    found = getattr(sys.modules.get(module), function.__qualname__, None)
    if module == "__main__" or found is not function:
        return False
    return any(isinstance(value, _HANDLES) for value in globals_of(function).values())
