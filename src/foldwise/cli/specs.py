"""A SPEC names a model: `[NAME=]stock[:parameter=value,...]` or `[NAME=]file.py:variable`."""

import importlib.util
import re
import sys
import traceback
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import cloudpickle
import pandas as pd

from foldwise.cli.stock import STOCK, stock_model
from foldwise.cli.values import assignments, parse_value, split_list
from foldwise.data.errors import FoldwiseError, unknown

_NAMED = re.compile(r"([^:=]+)=(.*)", re.DOTALL)
_IN_FILE = re.compile(r"(.+\.py):(\w+)")


@dataclass(frozen=True)
class Spec:
    name: str
    text: str
    """The SPEC without its NAME=."""

    @classmethod
    def parse(cls, typed: str) -> Self:
        named = _NAMED.fullmatch(typed)
        name, text = named.groups() if named else (typed, typed)
        spec = cls(name.strip(), text.strip())
        if spec.file is None:
            spec._stock()
        elif not spec.file.is_file():
            raise FoldwiseError(f"There is no file {spec.file}, for the model {spec.text}.")
        return spec

    @property
    def file(self) -> Path | None:
        """The user's own file, which building this model runs."""
        match = _IN_FILE.fullmatch(self.text)
        return Path(match[1]) if match else None

    @property
    def stock_name(self) -> str | None:
        return None if self.file else self._stock()[0]

    def build(self, X: pd.DataFrame, task: str) -> Any:
        if self.file is None:
            return stock_model(*self._stock(), X, task)
        return _own_model(self.file, self.text.rpartition(":")[2])

    def _stock(self) -> tuple[str, dict[str, Any]]:
        stock, _, settings = self.text.partition(":")
        if stock not in STOCK:
            raise FoldwiseError(
                f"{unknown('model', stock, STOCK)} Parameters follow a colon, as in ridge:alpha=3; "
                "a model of your own is written models.py:candidate."
            )
        texts = assignments(split_list(settings) if settings else [])
        return stock, {name: parse_value(text) for name, text in texts.items()}


def parse_specs(typed: Iterable[str]) -> list[Spec]:
    specs = [Spec.parse(each) for each in typed]
    for name, count in Counter(spec.name for spec in specs).items():
        if count > 1:
            raise FoldwiseError(f"Two models are named {name!r}. Put NAME= in front of one.")
    return specs


def _own_model(file: Path, variable: str) -> Any:
    public = {name: value for name, value in vars(_run(file)).items() if not name.startswith("__")}
    models = {
        name: value
        for name, value in public.items()
        if hasattr(value, "fit") and hasattr(value, "predict") and not isinstance(value, type)
    }
    if variable in models:
        return models[variable]
    if variable in public:
        raise FoldwiseError(
            f"{file}:{variable} is no object with fit and predict. Name a variable that holds "
            "one, as in: candidate = Ridge()"
        )
    raise unknown(f"model in {file}", variable, models)


def _run(file: Path) -> ModuleType:
    """Run the file once, as a module whose classes can travel to worker processes."""
    path = file.resolve()
    name = f"user_{path.stem}".replace(".", "_")
    while name in sys.modules:
        if sys.modules[name].__file__ == str(path):
            return sys.modules[name]
        name += "_"  # Another folder's file has this name.
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))  # It may import its neighbours.
    try:
        # Compiled afresh: cached bytecode misses an edit of equal length within one second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" on line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise FoldwiseError(
            f"{file} stopped{''.join(lines[-1:])} with {type(error).__name__}: {error}"
        ) from error
    cloudpickle.register_pickle_by_value(module)
    return module
