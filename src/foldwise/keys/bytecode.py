"""Which names a function's compiled code reads, and which it only writes to."""

import dis
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from types import CodeType
from typing import Any

from foldwise.keys.instructions import (
    Steps,
    nested_code,
    source_start,
    steps_of,
    strings_of,
    text_of,
    variables_of,
)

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
    rebinds: frozenset[str]
    """The globals that it assigns to."""
    outputs: frozenset[str]
    """The names and strings that go into opening a file for writing."""
    opens_to_read: bool


@lru_cache(maxsize=4096)
def summarize(code: CodeType) -> Summary:
    bodies = [steps_of(each) for each in nested_code(code)]
    steps = [step for body in bodies for step in body]
    imports = list(_imports(steps))
    uses = [use for body in bodies for use in _uses(body, imports)]
    strings = frozenset(text for step in steps for text in strings_of(step))
    # pandas looks up the `@name` in a query among its caller's variables.
    quoted = sorted({name for text in strings for name in re.findall(r"@(\w+)", text)})
    uses += [Use("global", name) for name in quoted]
    uses += [
        Use("module", module)
        for call, argument in pairwise(step for step in steps if step.opname != "PUSH_NULL")
        if call.argval in ("import_module", "__import__")
        for module in strings_of(argument)
    ]
    written = [_written_file(steps, at) for at, step in enumerate(steps) if _is_open(step)]
    return Summary(
        text=text_of(code),
        uses=tuple(dict.fromkeys(uses)),
        strings=strings,
        words=frozenset(name for each in nested_code(code) for name in each.co_names),
        rebinds=frozenset(step.argval for step in steps if step.opname == "STORE_GLOBAL"),
        outputs=frozenset(word for words in written for word in words),
        opens_to_read=not all(written),
    )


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
            yield variables_of(steps[at + 1])[0], use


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
        only_writes = appends or source_start(step) in targets
        attributes = attributes[: len(attributes) - appends]
        *others, name = ("",) if is_attribute else variables_of(step)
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


def _targets(steps: Steps) -> set[tuple[Any, Any]]:
    """Where in the source each expression starts that is assigned or appended to.

    The load of `calls` in `calls["fit"] += 1` starts at the same column as the store.
    """
    stores = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR", "STORE_SUBSCR")
    assigned = {source_start(step) for step in steps if step.opname in stores}
    appended = {
        source_start(s) for s in steps if s.opname in _ATTRIBUTE_LOADS and s.argval in _APPENDS
    }
    discarded = {source_start(steps[at - 1]) for at, s in enumerate(steps) if s.opname == "POP_TOP"}
    return {start for start in assigned | (appended & discarded) if start[1] is not None}


def _is_open(step: dis.Instruction) -> bool:
    return step.argval == "open" and step.opname in (*_SCOPES, *_ATTRIBUTE_LOADS)


def _written_file(steps: Steps, at: int) -> list[str]:
    """The words that name the file, if the `open` at this step is given a mode that writes."""
    words = [steps[at - 1].argval] if steps[at].opname in _ATTRIBUTE_LOADS else []
    for step in steps[at + 1 :]:
        ends_call = step.opname.startswith("CALL") and source_start(step) == source_start(steps[at])
        if ends_call or step.opname.startswith("STORE_"):
            break
        if isinstance(step.argval, str) and _is_write_mode(step):
            return ["open", *(word for word in words if isinstance(word, str))]
        words += _assigned(steps, step.argval) if "LOAD_FAST" in step.opname else [step.argval]
    return []


def _is_write_mode(step: dis.Instruction) -> bool:
    is_flag = step.argval in ("O_WRONLY", "O_APPEND")
    return is_flag or any(map(_WRITE_MODE.fullmatch, strings_of(step)))


def _assigned(steps: Steps, variable: str) -> list[Any]:
    """The names and constants on the lines that assign to a local variable."""
    lines = {source_start(s)[0] for s in steps if s.opname == "STORE_FAST" and s.argval == variable}
    return [s.argval for s in steps if source_start(s)[0] in lines and "FAST" not in s.opname]
