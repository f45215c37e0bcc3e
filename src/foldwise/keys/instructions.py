"""A function's compiled instructions, in one form on every supported Python."""

import dis
from bisect import bisect_left
from collections.abc import Iterator
from types import CodeType
from typing import Any

_JUMPS = frozenset(dis.hasjrel + dis.hasjabs)

Steps = list[dis.Instruction]


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def steps_of(code: CodeType) -> Steps:
    return [s for s in dis.get_instructions(code) if s.opname not in ("NOP", "EXTENDED_ARG")]


def text_of(code: CodeType) -> str:
    steps = steps_of(code)
    offsets = [step.offset for step in steps]

    def argument(step: dis.Instruction) -> object:
        if step.opcode in _JUMPS:
            return bisect_left(offsets, step.argval)
        if step.opcode in dis.hasconst:
            return _constant(code.co_consts[step.arg or 0])
        return step.argval, step.argrepr

    handlers = [
        [bisect_left(offsets, offset) for offset in (entry.start, entry.end, entry.target)]
        for entry in dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    ]
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    flags = [name for bit, name in dis.COMPILER_FLAG_NAMES.items() if code.co_flags & bit]
    stars = [name for name in flags if name.startswith("VAR")]
    lines = [(step.opname, argument(step)) for step in steps]
    return repr((counts, stars, code.co_varnames, lines, handlers))


def _constant(value: object) -> object:
    if isinstance(value, CodeType):
        return ["code", text_of(value)]
    if isinstance(value, frozenset):
        return ["set", sorted(repr(_constant(item)) for item in value)]
    return tuple(map(_constant, value)) if isinstance(value, tuple) else value


def strings_of(step: dis.Instruction) -> list[str]:
    if step.opname != "LOAD_CONST":
        return []
    values = step.argval if isinstance(step.argval, tuple | frozenset) else [step.argval]
    return [value for value in values if isinstance(value, str)]


def variables_of(step: dis.Instruction) -> tuple[str, ...]:
    """From Python 3.13, one instruction may handle two local variables."""
    return step.argval if isinstance(step.argval, tuple) else (step.argval,)


def source_start(step: dis.Instruction) -> tuple[Any, Any]:
    return (step.positions.lineno, step.positions.col_offset) if step.positions else (None, None)
