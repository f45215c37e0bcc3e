"""The values that a function would find under the names that it uses."""

import importlib
from collections import deque
from collections.abc import Iterator
from numbers import Number
from types import CellType, FunctionType, ModuleType
from typing import Any

from foldwise.keys.bytecode import Use, summarize
from foldwise.keys.origin import is_library_class, is_users, release

UNBOUND = Ellipsis
"""Stands for a built-in name, an empty cell or a module that is not there."""


def outside_uses(function: FunctionType) -> list[Use]:
    """Every use of a global, a closure cell or a module imported inside the function."""
    code = function.__code__
    every = summarize(code).uses
    uses = [
        use
        for use in every
        if use.scope != "local" and (use.scope != "cell" or use.name in code.co_freevars)
    ]
    named = {use.name for use in uses if use.scope == "cell"}
    uses += [Use("cell", name) for name in code.co_freevars if name not in named]
    if any(use.scope == "global" and use.name in ("globals", "eval", "exec") for use in every):
        # Such code may reach any global.
        uses += [Use("global", name) for name in sorted(function.__globals__) if name[0] != "_"]
    return uses


def inputs(function: FunctionType) -> Iterator[tuple[str, object]]:
    """The name and value of everything outside the function that may change its result."""
    for use in outside_uses(function):
        name, value = use.name, root(function, use)
        for attribute in use.attributes:
            if not is_users_module(value) or attribute not in vars(value):
                break
            name, value = attribute, vars(value)[attribute]
        if not (use.only_writes and is_tally(value)):
            yield name, value


def defaults(function: FunctionType) -> Iterator[tuple[str, object]]:
    """The name and default of each parameter, other than call logs."""
    code = function.__code__
    positional = zip(
        code.co_varnames[: code.co_argcount][::-1],
        (function.__defaults__ or ())[::-1],
        strict=False,
    )
    for name, value in (*positional, *(function.__kwdefaults__ or {}).items()):
        is_log = False
        if isinstance(value, list | dict | set | deque) and is_users(function):
            uses = [use.only_writes for use in summarize(code).uses if use.name == name]
            is_log = bool(uses) and all(uses) and is_tally(value)
        if not is_log:
            yield name, value


def root(function: FunctionType, use: Use) -> Any:
    """The value of the name that a use starts from."""
    if use.scope == "global":
        return function.__globals__.get(use.name, UNBOUND)
    if use.scope == "cell":
        return contents(cells(function)[use.name])
    package = function.__globals__.get("__package__")
    try:
        module = importlib.import_module(use.name, package)
        if use.scope == "package":
            return importlib.import_module(use.name.partition(".")[0])
        if (
            use.attributes
            and hasattr(module, "__path__")
            and not hasattr(module, use.attributes[0])
        ):
            importlib.import_module(f"{module.__name__}.{use.attributes[0]}")
    except ImportError:
        return UNBOUND
    return module


def cells(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return UNBOUND


def is_users_module(value: object) -> bool:
    return isinstance(value, ModuleType) and release(value.__name__) is None


def is_tally(value: object) -> bool:
    """Whether this could be a call log or a counter: writing to it runs no code of the user's."""
    return isinstance(value, list | dict | set | deque | Number) and is_library_class(type(value))
