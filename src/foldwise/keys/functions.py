"""A function's code, the variables that it names, and which of them are only call logs."""

import dis
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from numbers import Number
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from foldwise.keys.origin import release

_GLOBALS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS", "STORE_GLOBAL")
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
_STORES = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR", "STORE_SUBSCR")
_VARIABLES = frozenset(dis.haslocal + dis.hasfree + [dis.opmap.get(name) for name in _GLOBALS])


@dataclass(frozen=True)
class Names:
    """The names in a function's code, including the functions defined inside it."""

    globals: frozenset[str]
    assigned_globals: frozenset[str]
    written_variables: frozenset[str]
    """Variables that are appended to, incremented or assigned, and never read otherwise."""
    written_attributes: frozenset[str]
    read_attributes: frozenset[str]


def variables_read(function: FunctionType) -> Iterator[tuple[str, object]]:
    """The name and value of each global, closure variable and default, other than call logs.

    One of the user's own modules is replaced by those of its members that the code names.
    """
    names = names_in(function.__code__)
    variables = [*globals_of(function).items(), *defaults_of(function).items()]
    variables += [(name, contents(cell)) for name, cell in cells_of(function).items()]
    pending = deque(
        (name, value)
        for name, value in variables
        if not (name in names.written_variables and can_be_log(value))
    )
    opened = set()
    while pending:
        name, value = pending.popleft()
        if not isinstance(value, ModuleType) or release(value.__name__):
            yield name, value
        elif value not in opened:
            opened.add(value)
            pending += _members(value, names)


def _members(module: ModuleType, names: Names) -> Iterator[tuple[str, object]]:
    for name, value in sorted(vars(module).items()):
        is_changed = name in names.written_attributes and not can_be_log(value)
        if is_changed or name in names.read_attributes:
            yield name, value


def can_be_log(value: object) -> bool:
    """Whether the value is of a type that serves as a call log or a counter."""
    return isinstance(value, list | dict | set | deque | Number)


def globals_of(function: FunctionType) -> dict[str, Any]:
    """The globals that the function names. With `eval` and the like, that may be any of them."""
    namespace, names = function.__globals__, names_in(function.__code__).globals
    if names & {"globals", "eval", "exec"}:
        names |= {name for name in namespace if not name.startswith("_")}
    return {name: namespace[name] for name in sorted(names) if name in namespace}


def defaults_of(function: FunctionType) -> dict[str, Any]:
    code, values = function.__code__, function.__defaults__ or ()
    names = code.co_varnames[code.co_argcount - len(values) : code.co_argcount]
    return dict(zip(names, values, strict=False)) | (function.__kwdefaults__ or {})


def cells_of(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def contents(cell: CellType) -> Any:
    """The value of a closure variable, or Ellipsis if it has none yet."""
    try:
        return cell.cell_contents
    except ValueError:
        return ...


@lru_cache(maxsize=4096)
def code_text(code: CodeType) -> str:
    """The compiled code, without its line numbers, file name and docstring."""
    steps = [
        (step.opname, _constant(code.co_consts[step.arg or 0]))
        if step.opcode in dis.hasconst
        else (step.opname, step.arg)
        for step in dis.get_instructions(code)
    ]
    signature = code.co_argcount, code.co_kwonlyargcount, code.co_varnames
    return repr((signature, code.co_names, code.co_freevars, code.co_exceptiontable, steps))


def _constant(value: object) -> object:
    if isinstance(value, CodeType):
        return ["code", code_text(value)]
    if isinstance(value, frozenset):
        return ["set", sorted(map(repr, value))]
    return value


@lru_cache(maxsize=4096)
def names_in(code: CodeType) -> Names:
    steps = list(_instructions(code))
    targets = _write_targets(steps)
    writes = [step for step in steps if _start(step) in targets]
    reads = [step for step in steps if _start(step) not in targets]
    strings = {s.argval for s in steps if s.opname == "LOAD_CONST" and isinstance(s.argval, str)}
    # pandas looks up the `@name` in a query among its caller's variables.
    queried = {name for text in strings for name in re.findall(r"@(\w+)", text)}
    return Names(
        globals=_arguments(steps, _GLOBALS) | queried,
        assigned_globals=_arguments(steps, ("STORE_GLOBAL",)),
        written_variables=_variables(writes) - _variables(reads) - queried,
        written_attributes=_arguments(writes, _ATTRIBUTES),
        read_attributes=_arguments(reads, _ATTRIBUTES) | strings,  # `getattr` takes strings.
    )


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    ignored = ("EXTENDED_ARG", "MAKE_CELL", "LOAD_CLOSURE")
    yield from (step for step in dis.get_instructions(code) if step.opname not in ignored)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _write_targets(steps: list[dis.Instruction]) -> set[tuple[int, int] | None]:
    """Where each expression that is assigned or appended to starts in the source.

    In `calls["fit"] += 1`, the load of `calls` starts at the same column as the store.
    """
    targets = set()
    for before, step in pairwise(steps):
        method = step.argval if step.opname in _ATTRIBUTES else None
        # Tables have an `add` too, so it counts only on a name, whose type can be checked.
        adds = method == "add" and (before.opcode in _VARIABLES or before.opname in _ATTRIBUTES)
        if adds or method in ("append", "appendleft", "extend") or step.opname in _STORES:
            targets.add(_start(step))
    return targets - {None}


def _start(step: dis.Instruction) -> tuple[int, int] | None:
    line, _, column, _ = step.positions or (None,) * 4
    return None if line is None or column is None else (line, column)


def _arguments(steps: list[dis.Instruction], opnames: tuple[str, ...]) -> frozenset[str]:
    return frozenset(step.argval for step in steps if step.opname in opnames)


def _variables(steps: list[dis.Instruction]) -> frozenset[str]:
    found = [step.argval for step in steps if step.opcode in _VARIABLES]
    # From Python 3.13, one instruction may load two local variables.
    return frozenset(n for each in found for n in (each if isinstance(each, tuple) else [each]))
