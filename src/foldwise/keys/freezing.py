"""Copies of functions that go on meaning what they mean today."""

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

from foldwise.keys import scope
from foldwise.keys.bytecode import summarize
from foldwise.keys.origin import is_library_class, is_users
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
    read = first.shared & first.copies.keys()
    return _Freezer(read).copy(function) if read else frozen


def is_cached(value: object) -> bool:
    return type(value) in (_LRU_CACHE, _Cached)


def _is_tied(function: FunctionType) -> bool:
    """Whether it uses a lock, file or connection of its module, so that only its name pickles."""
    module = function.__module__
    found = getattr(sys.modules.get(module), function.__qualname__, None)
    if module == "__main__" or found is not function:
        return False
    names = {use.name for use in scope.outside_uses(function) if use.scope == "global"}
    return any(isinstance(function.__globals__.get(name), _HANDLES) for name in names)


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
    def __init__(self, read: set[object] | None = None) -> None:
        self.copies: dict[object, Any] = {}
        """By the id of a value or cell. The globals that are read are noted here by name."""
        self.shared: set[object] = set()
        self._read = read or set()
        self._namespaces: dict[int, dict[str, Any]] = {}

    def copy(self, value: Any) -> Any:
        if id(value) in self.copies:
            return self.copies[id(value)]
        if isinstance(value, FunctionType):
            return self._function(value) if is_users(value) and not _is_tied(value) else value
        if is_cached(value):
            cached = self.copies[id(value)] = _Cached(value, value.cache_parameters())
            cached.__wrapped__ = self.copy(value.__wrapped__)
            return cached
        if type(value) is partial:
            keywords = {name: self.copy(each) for name, each in value.keywords.items()}
            frozen = partial(self.copy(value.func), *map(self.copy, value.args), **keywords)
            vars(frozen).update(vars(value))
            return frozen
        return tuple(map(self.copy, value)) if type(value) is tuple else self._data(value)

    def _data(self, value: Any) -> Any:
        if is_table(value):
            return self.copies.setdefault(id(value), copy.deepcopy(value))
        is_record = isinstance(value, SimpleNamespace) or dataclasses.is_dataclass(type(value))
        is_plain = isinstance(value, list | dict | set | deque | bytearray)
        if not is_record and not (is_plain and is_library_class(type(value))):
            return value
        twin = self.copies[id(value)] = copy.copy(value)
        if isinstance(value, list):
            twin[:] = map(self.copy, value)
        elif isinstance(value, dict):
            for key, item in value.items():
                twin[key] = self.copy(item)
        elif is_record and hasattr(value, "__dict__"):
            vars(twin).update({name: self.copy(item) for name, item in vars(value).items()})
        return twin

    def _function(self, function: FunctionType) -> FunctionType:
        uses = scope.outside_uses(function)
        read = {(use.scope, use.name) for use in uses if not use.only_writes}
        source = function.__globals__
        namespace = self._namespace(function, {name for kind, name in read if kind == "global"})
        cells = scope.cells(function)
        own = [cell for name, cell in cells.items() if self._copies(cell, ("cell", name) in read)]
        unfilled = [cell for cell in own if id(cell) not in self.copies]
        self.copies.update({id(cell): CellType() for cell in unfilled})
        closure = tuple(self.copies.get(id(cell), cell) for cell in cells.values())
        # The copy exists before its variables do, because they may lead back to it.
        frozen = FunctionType(function.__code__, namespace, function.__name__, None, closure)
        self.copies[id(function)] = frozen
        for cell in unfilled:
            if (value := scope.contents(cell)) is not scope.UNBOUND:
                self.copies[id(cell)].cell_contents = self.copy(value)
        names = {use.name for use in uses if use.scope == "global" and namespace is not source}
        for name in names & source.keys():
            value = source[name]
            is_input = self._copies(value, ("global", name) in read or callable(value))
            namespace[name] = self.copy(value) if is_input else value
        self._copy_attributes(function, frozen)
        return frozen

    def _namespace(self, function: FunctionType, read: set[str]) -> dict[str, Any]:
        """The copy's globals. One that needs no data from the real ones counts in them."""
        source = function.__globals__
        self.copies.update(dict.fromkeys((id(source), name) for name in read))
        counters = {(id(source), name) for name in summarize(function.__code__).rebinds}
        needs_data = not all(
            isinstance(source[name], ModuleType | type) for name in read & source.keys()
        )
        if counters and not needs_data and not counters & self._read:
            self.shared |= counters
            return source
        basics = {name: source[name] for name in _MODULE_NAMES if name in source}
        return self._namespaces.setdefault(id(source), basics)

    def _copy_attributes(self, function: FunctionType, frozen: FunctionType) -> None:
        inputs = {id(value) for _, value in scope.defaults(function)}

        def default(value: object) -> object:
            return self.copy(value) if self._copies(value, id(value) in inputs) else value

        frozen.__defaults__ = tuple(map(default, function.__defaults__ or ())) or None
        keywords = (function.__kwdefaults__ or {}).items()
        frozen.__kwdefaults__ = {name: default(value) for name, value in keywords} or None
        frozen.__qualname__, frozen.__module__ = function.__qualname__, function.__module__
        vars(frozen).update({name: self.copy(value) for name, value in vars(function).items()})

    def _copies(self, value: object, is_read: bool) -> bool:
        """Whether to copy a variable, taking note of those that stay shared."""
        if is_read or id(value) in self._read:
            return True
        self.shared.add(id(value))
        return False
