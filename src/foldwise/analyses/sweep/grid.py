"""A list of trials, seen as a curve or a grid."""

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from foldwise.data.rows import Array, python_value
from foldwise.data.text import are_numbers, from_text, to_text
from foldwise.engine.variants import ParameterValues, Setting
from foldwise.fitting import is_seed


@dataclass(frozen=True)
class Axis:
    """One parameter and its values: sorted if they have an order, and otherwise as given."""

    name: str
    values: tuple[Any, ...]
    is_ordered: bool
    """Whether neighbouring values can be expected to score alike."""

    @property
    def is_seed(self) -> bool:
        return is_seed(self.name)

    @property
    def is_logarithmic(self) -> bool:
        """Whether the values are spread more evenly on a log scale."""
        if not self.is_ordered or len(self.values) < 3 or self.values[0] <= 0:
            return False
        values = np.array(self.values, dtype=float)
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


@dataclass(frozen=True, eq=False)
class Grid:
    axes: tuple[Axis, ...]
    settings: tuple[Setting, ...]
    """Each trial's values, in the order of the trials."""
    trial_at: Array
    """The number of the trial at each point, with one dimension per axis."""

    @classmethod
    def of(
        cls,
        trials: Sequence[Mapping[str, str]],
        is_ablation: bool = False,
        given: ParameterValues | None = None,
    ) -> Self:
        """From the parameters of trials that cover every combination.

        `given` holds the user's own objects, which a stored text can only describe.
        """
        values = given or {
            name: {text: from_text(text) for text in dict.fromkeys(each[name] for each in trials)}
            for name in trials[0]
        }
        axes, coordinates = [], []
        for name, by_text in values.items():
            is_ordered = not is_ablation and not is_seed(name) and are_numbers(by_text.values())
            texts = sorted(by_text, key=by_text.__getitem__) if is_ordered else list(by_text)
            axes.append(Axis(name, tuple(by_text[text] for text in texts), is_ordered))
            places = {text: place for place, text in enumerate(texts)}
            coordinates.append([places[each[name]] for each in trials])
        trial_at = np.empty([len(axis.values) for axis in axes], dtype=int)
        trial_at[tuple(coordinates)] = range(len(trials))
        settings = ({name: values[name][text] for name, text in each.items()} for each in trials)
        return cls(tuple(axes), tuple(settings), trial_at)

    @property
    def is_list_of_choices(self) -> bool:
        return len(self.axes) == 1 and not self.axes[0].is_ordered

    def arrange(self, by_trial: Any) -> Array:
        """Values that have one entry per trial, with one dimension per axis."""
        return np.asarray(by_trial)[self.trial_at]

    def trials_with(self, settings: Sequence[Setting]) -> list[int]:
        """The trials that agree with any of these settings, which may be partial."""
        chosen = np.zeros(self.trial_at.shape, dtype=bool)
        for setting in settings:
            chosen[np.ix_(*(axis.matches(setting) for axis in self.axes))] = True
        return sorted(self.trial_at[chosen].tolist())


def _reads_the_same(a: Any, b: Any) -> bool:
    return to_text(a) == to_text(python_value(b))


def _is_close(a: Any, b: Any) -> bool:
    return isinstance(a, Real) and isinstance(b, Real) and math.isclose(a, b, rel_tol=1e-5)
