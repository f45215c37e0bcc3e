"""What each kind of object consists of, as far as a prediction can depend on it."""

import copyreg
import io
import logging
import os
import sys
import threading
import types
import weakref
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import PurePath
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from foldwise.keys import scope
from foldwise.keys.bytecode import summarize
from foldwise.keys.origin import is_library_class, is_users, release
from foldwise.keys.surroundings import Surroundings

_INERT = (
    logging.Filterer,
    logging.LoggerAdapter,
    type(threading.Lock()),
    type(threading.RLock()),
    threading.Condition,
    threading.Event,
    threading.Semaphore,
    type(os.environ),
    weakref.WeakKeyDictionary,
    types.GetSetDescriptorType,
    types.MemberDescriptorType,
)
_BOOKKEEPING = frozenset(
    """__module__ __doc__ __dict__ __weakref__ __firstlineno__ __static_attributes__ __slotnames__
    __annotations__ __annotate_func__ __annotations_cache__ __orig_bases__ __parameters__
    __builtins__ __cached__ __file__ __loader__ __path__ __spec__ __warningregistry__
    _abc_impl _value2member_map_ _stop_words_id""".split()  # noqa: SIM905
)
"""Attributes that say where code lies, or that Python or a library fills in as it runs."""


@dataclass
class Parts:
    """Takes objects apart, one level at a time. Raises where an object cannot be seen into."""

    tallies: frozenset[str] = frozenset()
    """The names of attributes that the code only writes to."""
    met: Surroundings = field(default_factory=Surroundings)

    def __call__(self, value: Any) -> Iterable[object]:
        if type(value) in (list, tuple):
            return (type(value).__name__, *value)
        if type(value) in (dict, types.MappingProxyType):
            return ("dict", *(each for item in value.items() for each in item))
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, types.FunctionType):
            return self._function(value)
        if isinstance(value, types.ModuleType):
            version = release(value.__name__)
            return ("module", value.__name__, *([version] if version else self._own(vars(value))))
        return (type(value), *(_wrapped(value) or self._instance(value)))

    def _class(self, kind: type) -> Iterable[object]:
        if is_library_class(kind):
            module = str(kind.__module__)
            return "class", module, kind.__qualname__, release(module)
        return "class", kind.__name__, type(kind), kind.__bases__, *self._own(vars(kind))

    def _function(self, function: types.FunctionType) -> Iterator[object]:
        code = function.__code__
        yield from ("function", function.__name__)
        yield from self._pairs(scope.defaults(function))
        if is_users(function):
            summary = summarize(code)
            self.met.code.append(summary)
            yield summary.text
            yield from self._pairs(scope.inputs(function))
            yield from self._own(vars(function))
        else:
            module = function.__globals__["__name__"]
            self.met.library_calls.add(function.__name__)
            # The line tells a module's lambdas apart.
            line = code.co_firstlineno if code.co_name == "<lambda>" else None
            yield from (module, code.co_qualname, line, release(module))
            yield from map(scope.contents, function.__closure__ or ())

    def _instance(self, value: Any) -> Iterator[object]:
        """An object is what pickle would rebuild it from, with its classes and functions opened."""
        if _is_inert(value):
            return
        if (contents := _plain_contents(value)) is not None:
            yield contents
            return
        reducer: Any = copyreg.dispatch_table.get(type(value))
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(recipe, str):
            yield from _global(value, recipe)
            return
        build, arguments, state, items, pairs = (*recipe, None, None, None)[:5]
        yield from (build, arguments, items and list(items), pairs and list(pairs))
        if type(state) is not dict or not all(isinstance(name, str) for name in state):
            yield state
            state = {}
        if not is_library_class(type(value)):
            # The user's `__getstate__` may leave out what cannot be pickled.
            state = getattr(value, "__dict__", {}) | state
        yield from self._own(state, _read_by_library(value, state) if self.tallies else ())

    def _own(self, attributes: Mapping[str, object], kept: Iterable[str] = ()) -> Iterator[object]:
        tallies = self.tallies.difference(kept)
        return self._pairs(
            (name, attributes[name])
            for name in sorted(attributes)
            if name not in _BOOKKEEPING
            and not (name in tallies and scope.is_tally(attributes[name]))
        )

    def _pairs(self, pairs: Iterable[tuple[str, object]]) -> Iterator[object]:
        for name, value in pairs:
            self.met.note(name, value)
            yield from (name.encode(), value)


def _wrapped(value: object) -> tuple[object, ...]:
    """The functions inside a method, partial or descriptor, for which pickle has no steady form."""
    if isinstance(value, types.MethodType):
        return value.__func__, value.__self__
    if type(value) is partial:
        return value.func, value.args, value.keywords, vars(value)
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


def _global(value: object, name: str) -> tuple[object, ...]:
    """An object that pickle knows only by name, such as a compiled function."""
    # SciPy's ufuncs name no module.
    module = getattr(value, "__module__", None) or "scipy"
    if hasattr(value, "__wrapped__") and release(module) is None:
        return name, value.__wrapped__
    if release(module) is None or not name.replace(".", "_").isidentifier():
        raise TypeError(f"{name} has no code to read and no version.")
    return module, name, release(module)


def _is_inert(value: object) -> bool:
    """Loggers, locks, progress bars, caches and output streams, on which no prediction depends."""
    if isinstance(value, io.IOBase):
        return value in (sys.stdout, sys.stderr) or value.closed or not value.readable()
    if str(type(value).__module__).startswith(("multiprocessing.synchronize", "tqdm.")):
        return True
    # SciPy's distributions all hold NumPy's global generator.
    return isinstance(value, _INERT) or value is check_random_state(None)


def _read_by_library(value: Any, state: Iterable[str]) -> Iterable[str]:
    """The attributes that a library's class may read, though the user's code only writes them."""
    bases = set(filter(is_library_class, type(value).__mro__)) - {object, types.SimpleNamespace}
    if not bases:
        return ()
    is_own_estimator = type(value) not in bases and hasattr(value, "get_params")
    return value.get_params(deep=False) if is_own_estimator else state
