"""What a function's compiled code does, and which outside names it uses."""

import dis
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from types import CodeType
from typing import Any

_SCOPES = {
    "LOAD_GLOBAL": "global",
    "LOAD_NAME": "global",
    "LOAD_FROM_DICT_OR_GLOBALS": "global",
    "LOAD_DEREF": "cell",
    "LOAD_CLASSDEREF": "cell",
    "LOAD_FROM_DICT_OR_DEREF": "cell",
}
_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
_APPENDS = ("append", "appendleft", "extend")
_WRITE_MODE = re.compile(r"[awx][bt+]{0,2}")
_JUMPS = frozenset(dis.hasjrel + dis.hasjabs)

Steps = list[dis.Instruction]


@dataclass(frozen=True)
class Use:
    """A name and the attributes taken from it, as in `helpers.scale`."""

    scope: str
    """One of "global", "cell" and "local"; or, for an import, "module" or its top "package"."""
    name: str
    attributes: tuple[str, ...] = ()
    only_writes: bool = False
    """True where the code appends, increments or assigns, and does not see the value."""


@dataclass(frozen=True)
class Summary:
    """A function's code, with that of the functions defined inside it."""

    text: str
    """The instructions, free of line numbers, file names and docstrings."""
    uses: tuple[Use, ...]
    strings: frozenset[str]
    words: frozenset[str]
    """Every global and attribute name that occurs."""
    outputs: frozenset[str]
    """The names and strings that go into opening a file for writing."""
    opens_to_read: bool


@lru_cache(maxsize=4096)
def summarize(code: CodeType) -> Summary:
    bodies = [_steps(each) for each in _nested(code)]
    steps = [step for body in bodies for step in body]
    imports = list(_imports(steps))
    uses = [use for body in bodies for use in _uses(body, imports)]
    strings = frozenset(text for step in steps for text in _strings(step))
    # pandas looks up the `@name` in a query among its caller's variables.
    quoted = sorted({name for text in strings for name in re.findall(r"@(\w+)", text)})
    uses += [Use("global", name) for name in quoted]
    written = [_written_file(steps, at) for at, step in enumerate(steps) if _is_open(step)]
    return Summary(
        text=_text(code),
        uses=tuple(dict.fromkeys(uses)),
        strings=strings,
        words=frozenset(name for each in _nested(code) for name in each.co_names),
        outputs=frozenset(word for words in written for word in words),
        opens_to_read=not all(written),
    )


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _steps(code: CodeType) -> Steps:
    return [s for s in dis.get_instructions(code) if s.opname not in ("NOP", "EXTENDED_ARG")]


def _text(code: CodeType) -> str:
    steps = _steps(code)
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
        return ["code", _text(value)]
    if isinstance(value, frozenset):
        return ["set", sorted(repr(_constant(item)) for item in value)]
    return tuple(map(_constant, value)) if isinstance(value, tuple) else value


def _strings(step: dis.Instruction) -> list[str]:
    if step.opname != "LOAD_CONST":
        return []
    values = step.argval if isinstance(step.argval, tuple | frozenset) else [step.argval]
    return [value for value in values if isinstance(value, str)]


def _variables(step: dis.Instruction) -> tuple[str, ...]:
    """From Python 3.13, one instruction may handle two local variables."""
    return step.argval if isinstance(step.argval, tuple) else (step.argval,)


def _imports(steps: Steps) -> Iterator[tuple[str, Use]]:
    """Each variable that an import statement binds, with what it stands for."""
    module, whole = "", True
    for at, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            module = "." * steps[at - 2].argval + step.argval
            whole = steps[at - 1].argval is None
        if step.opname.startswith("IMPORT_") and steps[at + 1].opname.startswith("STORE_"):
            if step.opname == "IMPORT_NAME":
                # `import a.b` loads the part and binds the package.
                use = Use("package", module)
            else:
                use = Use("module", module, () if whole else (step.argval,))
            yield _variables(steps[at + 1])[0], use


def _uses(steps: Steps, imports: list[tuple[str, Use]]) -> Iterator[Use]:
    steps = [step for step in steps if step.opname != "COPY"]
    targets = _targets(steps)
    for at, step in enumerate(steps):
        is_attribute = step.opname in _ATTRIBUTE_LOADS
        if is_attribute and (
            _loads_name(steps[at - 1]) or steps[at - 1].opname in _ATTRIBUTE_LOADS
        ):
            continue
        if not is_attribute and not _loads_name(step):
            continue
        attributes = _attributes(steps, at + (not is_attribute))
        appends = bool(attributes) and attributes[-1] in (*_APPENDS, "add")
        only_writes = appends or _start(step) in targets
        attributes = attributes[: len(attributes) - appends]
        *others, name = ("",) if is_attribute else _variables(step)
        yield Use(_SCOPES.get(step.opname, "local"), name, attributes, only_writes)
        yield from (Use("local", other) for other in others)
        for variable, source in imports:
            if variable == name:
                path = source.attributes + attributes
                yield replace(source, attributes=path, only_writes=only_writes)
            if variable in others:
                yield source


def _loads_name(step: dis.Instruction) -> bool:
    return step.opname in _SCOPES or "LOAD_FAST" in step.opname


def _attributes(steps: Steps, start: int) -> tuple[str, ...]:
    stop = start
    while steps[stop].opname in _ATTRIBUTE_LOADS:
        stop += 1
    return tuple(step.argval for step in steps[start:stop])


def _start(step: dis.Instruction) -> tuple[Any, Any]:
    return (step.positions.lineno, step.positions.col_offset) if step.positions else (None, None)


def _targets(steps: Steps) -> set[tuple[Any, Any]]:
    """Where in the source each expression starts that is assigned or appended to.

    The load of `calls` in `calls["fit"] += 1` starts at the same column as the store.
    """
    stores = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR", "STORE_SUBSCR")
    assigned = {_start(step) for step in steps if step.opname in stores}
    appended = {_start(s) for s in steps if s.opname in _ATTRIBUTE_LOADS and s.argval in _APPENDS}
    discarded = {_start(steps[at - 1]) for at, s in enumerate(steps) if s.opname == "POP_TOP"}
    return {start for start in assigned | (appended & discarded) if start[1] is not None}


def _is_open(step: dis.Instruction) -> bool:
    return step.argval == "open" and step.opname in (*_SCOPES, *_ATTRIBUTE_LOADS)


def _written_file(steps: Steps, at: int) -> list[str]:
    """The words that name the file, if the `open` at this step is given a mode that writes."""
    words = [steps[at - 1].argval] if steps[at].opname in _ATTRIBUTE_LOADS else []
    for step in steps[at + 1 :]:
        ends_call = step.opname.startswith("CALL") and _start(step) == _start(steps[at])
        if ends_call or step.opname.startswith("STORE_"):
            break
        if any(_WRITE_MODE.fullmatch(text) for text in _strings(step)):
            return ["open", *(word for word in words if isinstance(word, str))]
        if "LOAD_FAST" not in step.opname:
            words.append(step.argval)
    return []
