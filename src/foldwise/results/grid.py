"""The values of a sweep, and the record of it that a study keeps."""

import ast
import itertools
import math
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np

from foldwise.data.text import without_addresses
from foldwise.fitting import is_seed
from foldwise.results.phrases import value_text

Setting = dict[str, Any]
"""One value for each swept parameter."""


@dataclass(frozen=True)
class Axis:
    """One parameter and its values, in the order given."""

    LEFT_OUT: ClassVar[str] = "without"
    """The name of an ablation's axis, whose values are columns, even where they are numbers."""

    name: str
    values: tuple[Any, ...]

    @property
    def is_seed(self) -> bool:
        return is_seed(self.name)

    @property
    def is_ordered(self) -> bool:
        """Whether neighbouring values can be expected to score alike."""
        numbers = all(type(value) in (int, float) for value in self.values)
        has_order = not self.is_seed and self.name != self.LEFT_OUT
        return has_order and numbers and all(map(math.isfinite, self.values))

    @property
    def is_logarithmic(self) -> bool:
        """Whether the values are spread more evenly on a log scale."""
        if not self.is_ordered or len(self.values) < 3 or min(self.values) <= 0:
            return False
        values = np.sort(np.array(self.values, dtype=float))
        plain, logged = np.diff(values), np.diff(np.log(values))
        return bool(logged.max() / logged.sum() < 0.75 * plain.max() / plain.sum())

    def matches(self, setting: Setting) -> list[bool]:
        """For each value, whether the setting has it. One that names no value has them all."""
        if self.name not in setting:
            return [True] * len(self.values)
        wanted = setting[self.name]
        # Ever looser, so that 1 is not 1.0 where both are there, and 0.3 finds 0.30000000000000004.
        for is_same in (operator.is_, _reads_the_same, _is_close):
            found = [is_same(value, wanted) for value in self.values]
            if any(found):
                break
        return found


@dataclass(frozen=True)
class Grid:
    """A sweep as it was fitted. It holds keys, so a name given to another model changes nothing."""

    label: str
    base_name: str
    base_key: str
    axes: tuple[Axis, ...]
    keys: tuple[str, ...]
    """One for each of `settings`."""
    raced_by: str | None = None
    """The metric and mask that a race went by."""
    stopped: Mapping[str, int] = field(default_factory=dict)
    """For each key that a race stopped, after how many repeats."""
    failures: Mapping[str, str] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(axis.values) for axis in self.axes)

    @property
    def race(self) -> bool:
        return self.raced_by is not None

    @property
    def is_ablation(self) -> bool:
        return self.axes[0].name == Axis.LEFT_OUT

    @property
    def settings(self) -> list[Setting]:
        return settings_of(self.axes)

    @property
    def names(self) -> list[str]:
        """What each value is called. These work wherever a candidate's name does."""
        texts = (", ".join(map(value_text, each.values())) for each in self.settings)
        names: dict[str, None] = {}
        for text in texts:
            names[unused_name(f"{self.label} = {text}", names)] = None
        return list(names)

    @property
    def finished_keys(self) -> list[str]:
        return [key for key in self.keys if key not in self.stopped and key not in self.failures]

    def to_stored(self) -> dict[str, Any]:
        return vars(self) | {"axes": axes_to_stored(self.axes)}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        axes = axes_from_stored(stored["axes"])
        return replace(cls(**stored), axes=axes, keys=tuple(stored["keys"]))


def axes_to_stored(axes: Iterable[Axis]) -> dict[str, list[str]]:
    return {axis.name: list(map(to_text, axis.values)) for axis in axes}


def axes_from_stored(stored: Mapping[str, list[str]]) -> tuple[Axis, ...]:
    return tuple(Axis(name, tuple(map(from_text, texts))) for name, texts in stored.items())


def settings_of(axes: Iterable[Axis]) -> list[Setting]:
    """Every combination, the last axis moving fastest."""
    choices = ([(axis.name, value) for value in axis.values] for axis in axes)
    return [dict(pairs) for pairs in itertools.product(*choices)]


def unused_name(name: str, used: Mapping[str, Any]) -> str:
    numbered = (f"{name} ({number})" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in used)


def to_text(value: Any) -> str:
    return " ".join(without_addresses(repr(value)).splitlines())


def from_text(text: str) -> Any:
    """The value if it is a literal. An object, such as an estimator, stays its description."""
    try:
        return float(text) if text in ("inf", "-inf", "nan") else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def _reads_the_same(a: Any, b: Any) -> bool:
    return to_text(a) == to_text(b.item() if isinstance(b, np.generic) else b)


def _is_close(a: Any, b: Any) -> bool:
    return isinstance(a, Real) and isinstance(b, Real) and math.isclose(a, b, rel_tol=1e-5)
