"""What each kind of object consists of, as far as a prediction can depend on it."""

import copyreg
import inspect
import io
import logging
import os
import sys
import threading
import types
import weakref
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from functools import cached_property, partial
from pathlib import PurePath
from typing import Any

import numpy as np
from scipy import special
from sklearn.utils import check_random_state
from tqdm import tqdm

from foldwise.keys.freezing import is_cached
from foldwise.keys.functions import can_be_log, code_text, contents, names_in, variables_read
from foldwise.keys.origin import is_self_contained, is_users, library_name, release

_STATELESS = (
    *(logging.Filterer, logging.LoggerAdapter, tqdm, type(os.environ)),
    *(type(threading.Lock()), type(threading.RLock())),
    *(threading.Condition, threading.Event, threading.Semaphore),
    *(weakref.WeakKeyDictionary, types.GetSetDescriptorType, types.MemberDescriptorType),
)
_BOOKKEEPING = frozenset(
    """__module__ __doc__ __dict__ __weakref__ __firstlineno__ __static_attributes__ __slotnames__
    __annotations__ __annotate_func__ __annotations_cache__ __orig_bases__ __parameters__
    __builtins__ __cached__ __file__ __loader__ __path__ __spec__ __warningregistry__
    _abc_impl _value2member_map_ _stop_words_id""".split()  # noqa: SIM905
)
"""Attributes that say where code lies, or that Python or a library fills in as it runs."""


class Parts:
    """Takes objects apart, one level at a time, and notes what kind of code it meets.

    Labels are bytes, so that they are never mistaken for the object's own strings.
    """

    def __init__(self, logs: frozenset[str] = frozenset()) -> None:
        self.has_user_code = False
        self._logs = logs
        self._written: set[str] = set()
        self._read: set[str] = set()

    def logs(self) -> frozenset[str]:
        """The attributes that the code met so far appends to or increments, and never reads."""
        return frozenset(self._written - self._read)

    def of(self, value: Any) -> Iterable[object]:
        """The parts of a value. It raises an error if the value cannot be looked into."""
        if type(value) in (list, tuple):
            return type(value).__name__.encode(), *value
        if type(value) in (dict, types.MappingProxyType):
            return b"dict", *(each for item in value.items() for each in item)
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, types.FunctionType):
            return self._function(value)
        if isinstance(value, types.ModuleType):
            self.has_user_code = True
            version = release(value.__name__)
            return value.__name__, *([version] if version else self._attributes(vars(value)))
        if is_cached(value):
            self.has_user_code = True
            return b"cached", value.__wrapped__
        if type(value) is partial:
            return partial, value.func, value.args, *self._keywords(value)
        return type(value), *(_wrapped(value) or self._instance(value))

    def _library(self, value: object, module: str, name: str) -> bytes:
        self.has_user_code |= not is_self_contained(value, module)
        return name.encode()

    def _class(self, kind: type) -> Iterable[object]:
        if name := library_name(kind):
            return [self._library(kind, str(kind.__module__), name)]
        self.has_user_code = True
        return b"class", kind.__name__, type(kind), kind.__bases__, *self._attributes(vars(kind))

    def _function(self, function: types.FunctionType) -> Iterable[object]:
        code = function.__code__
        if is_users(function):
            self.has_user_code = True
            self._written |= names_in(code).written_attributes
            self._read |= names_in(code).read_attributes
            variables = _labelled(variables_read(function))
            text = code_text(code).encode()
            return function.__name__, text, *variables, *self._attributes(vars(function))
        if name := library_name(function):
            return [self._library(function, function.__module__, name)]
        # A lambda, or a function made by another, such as a decorator's wrapper.
        module = function.__globals__["__name__"]
        name = f"{module}.{code.co_qualname}:{code.co_firstlineno} {release(module)}"
        closure = map(contents, function.__closure__ or ())
        defaults = function.__defaults__, function.__kwdefaults__
        return self._library(function, module, name), defaults, *closure

    def _keywords(self, bound: partial[Any]) -> Iterator[object]:
        is_own = isinstance(bound.func, types.FunctionType) and is_users(bound.func)
        logs = names_in(bound.func.__code__).written_variables if is_own else frozenset()
        yield from _labelled(_without_logs(bound.keywords, logs))
        yield from self._attributes(vars(bound))

    def _instance(self, value: Any) -> Iterable[object]:
        """An object consists of what pickle would rebuild it from."""
        if _is_stateless(value):
            return ()
        if (plain := _plain_contents(value)) is not None:
            return [plain]
        reducer: Any = copyreg.dispatch_table.get(type(value))
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(recipe, str):
            return [self._global(value, recipe)]
        build, arguments, state, items, pairs = (*recipe, None, None, None)[:5]
        if inspect.isroutine(build) and (name := library_name(build)):
            build = name.encode()  # What an object can read depends on its class, not on this.
        members = items and list(items), pairs and list(pairs)
        return build, arguments, *members, *self._state(value, state)

    def _state(self, value: object, state: Any) -> Iterator[object]:
        if type(state) is not dict or not all(isinstance(name, str) for name in state):
            yield state
            state = {}
        if library_name(type(value)) and type(value) is not types.SimpleNamespace:
            yield from self._attributes(state, kept=state)
        else:
            # The user's `__getstate__` may leave out what cannot be pickled.
            state = getattr(value, "__dict__", {}) | state
            yield from self._attributes(state, kept=_set_by_library(type(value)))

    def _global(self, value: object, name: str) -> bytes:
        """An object that pickle knows only by name, such as a compiled function."""
        homes = (each.__name__ for each in (np, special) if vars(each).get(name) is value)
        module = getattr(value, "__module__", None) or next(homes, "")  # A ufunc may name none.
        if release(module) is None or not name.replace(".", "_").isidentifier():
            raise TypeError(f"{name} has no code to read and no version.")
        code = value if callable(value) else type(value)
        return self._library(code, module, f"{module}.{name} {release(module)}")

    def _attributes(self, state: Mapping[str, object], kept: Iterable[str] = ()) -> list[object]:
        own = {name: state[name] for name in sorted(state) if name not in _BOOKKEEPING}
        return _labelled(_without_logs(own, self._logs and self._logs.difference(kept)))


def _labelled(pairs: Iterable[tuple[str, object]]) -> list[object]:
    return [each for name, value in pairs for each in (name.encode(), value)]


def _without_logs(values: Mapping[str, object], logs: frozenset[str]) -> list[tuple[str, object]]:
    return [(k, value) for k, value in values.items() if not (k in logs and can_be_log(value))]


def _set_by_library(kind: type) -> Iterator[str]:
    """The attributes that a library's base class sets, and so may read without our seeing it."""
    for base in filter(library_name, kind.__mro__):
        if isinstance(constructor := vars(base).get("__init__"), types.FunctionType):
            yield from inspect.unwrap(constructor).__code__.co_names


def _wrapped(value: object) -> tuple[object, ...]:
    """What is inside a method or descriptor, for which pickle has no stable form."""
    if isinstance(value, types.MethodType):
        return value.__func__, value.__self__
    if isinstance(value, property):
        return value.fget, value.fset, value.fdel
    if isinstance(value, staticmethod | classmethod):
        return (value.__func__,)
    if isinstance(value, cached_property):
        return (value.func,)
    return (value(),) if isinstance(value, weakref.ref) else ()


def _plain_contents(value: object) -> object:
    """The content of objects that pickle refuses, or stores along with something arbitrary."""
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, np.random.RandomState):
        return value.get_state(legacy=False)
    return list(value) if isinstance(value, KeysView | ValuesView | ItemsView) else None


def _is_stateless(value: object) -> bool:
    """Loggers, locks, progress bars and output streams, whose state changes no prediction."""
    if isinstance(value, io.IOBase):
        return value in (sys.stdout, sys.stderr) or value.closed or not value.readable()
    # SciPy's distributions all hold NumPy's global generator.
    return isinstance(value, _STATELESS) or value is check_random_state(None)
