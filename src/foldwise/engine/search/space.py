"""The settings that a search tries, from lists of values and distributions."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import qmc
from sklearn.model_selection import ParameterGrid

from foldwise.data import limits
from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Array, python_value
from foldwise.data.text import is_literal, to_text, unused_name
from foldwise.engine.variants import Setting

Draw = dict[int, Setting]
"""Settings that one fit per fold serves, each by its place among the search's trials."""

_SHARED = 5
"""How many values of a shared parameter are read off one fit."""
_BLOCK = 64
_MOST_SHARED_FROM_A_LIST = 12
_MOST_REPEATED_DRAWS = 500
_DIGITS = 4


class Space:
    """What scikit-learn's searches take: a dict, or a list of dicts, of lists and distributions.

    `share_a_fit` says whether one fit serves two settings, and refuses unknown parameters.
    """

    def __init__(self, given: Any, share_a_fit: Callable[[Setting, Setting], bool]) -> None:
        self._grids = _read_grids(given)
        self._shared = [_shared_parameter(grid, share_a_fit) for grid in self._grids]
        self._object_texts: dict[str, dict[int, tuple[str, Any]]] = {}
        sizes = ([_count(values) for values in grid.values()] for grid in self._grids)
        self.size = sum(map(math.prod, sizes))
        """The number of settings, which is infinite if there is a distribution."""

    @property
    def shared(self) -> list[str]:
        """The parameters whose values are read off one fit."""
        return list(dict.fromkeys(filter(None, self._shared)))

    @property
    def n_varying(self) -> int:
        """The number of parameters that have more than one value, in all the dicts."""
        return sum(_count(values) > 1 for grid in self._grids for values in grid.values())

    def outline(self) -> list[dict[str, str]]:
        """Text that differs between any two spaces. A distribution is known by a few values."""

        def describe(values: Any) -> str:
            return to_text(values if isinstance(values, Sequence) else _spread(values))

        return [{name: describe(values) for name, values in grid.items()} for grid in self._grids]

    def texts(self, setting: Setting) -> dict[str, str]:
        """The values as a study stores them. Objects that read alike are numbered."""
        return {name: self._text(name, value) for name, value in setting.items()}

    def whole_grid(self) -> list[Draw]:
        """Every setting, numbered in the order of `GridSearchCV`."""
        draws: dict[object, Draw] = {}
        places = itertools.count()
        for number, (grid, shared) in enumerate(zip(self._grids, self._shared, strict=True)):
            for setting in ParameterGrid({name: list(values) for name, values in grid.items()}):
                setting = {name: python_value(value) for name, value in setting.items()}
                fit = number, *self.texts(_without(setting, shared)).values()
                draws.setdefault(fit, {})[next(places)] = setting
        return list(draws.values())

    def sample(self, seed: int) -> Iterator[Draw]:
        """Distinct settings from each dict in turn, spread evenly by a Sobol sequence."""
        samplers = [
            self._sample_grid(grid, shared if len(grid) > 1 else None, seed + number)
            for number, (grid, shared) in enumerate(zip(self._grids, self._shared, strict=True))
        ]
        places = itertools.count()
        in_turn = itertools.chain.from_iterable(itertools.zip_longest(*samplers))
        for settings in filter(None, in_turn):
            yield {next(places): setting for setting in settings}

    def _sample_grid(self, grid: Setting, shared: str | None, seed: int) -> Iterator[list[Setting]]:
        """A distribution of a few whole numbers never ends, but soon gives nothing new."""
        seen, n_repeated = set[tuple[str, ...]](), 0
        most_repeated = _MOST_REPEATED_DRAWS if self.size == math.inf else limits.SWEEP_VALUES
        for settings in _settings(grid, shared, np.random.RandomState(seed % 2**32)):
            by_text = {tuple(self.texts(each).values()): each for each in settings}
            new = [setting for text, setting in by_text.items() if text not in seen]
            seen.update(by_text)
            n_repeated = 0 if new else n_repeated + 1
            if new:
                yield new
            elif n_repeated > most_repeated:
                return

    def _text(self, name: str, value: Any) -> str:
        text = to_text(python_value(value))
        if is_literal(text):
            return text
        known = self._object_texts.setdefault(name, {})
        if id(value) not in known:
            # The object is kept too, so that no other can come to have its id.
            known[id(value)] = unused_name(text, {each for each, _ in known.values()}), value
        return known[id(value)][0]


def _read_grids(given: Any) -> list[Setting]:
    grids = [given] if isinstance(given, Mapping) else given
    if not isinstance(grids, list | tuple) or not all(isinstance(g, Mapping) for g in grids):
        raise FoldwiseError(
            f"The space is a {type(given).__name__}. Give a dict, or a list of dicts, from "
            "parameter names to lists or SciPy distributions."
        )
    if not any(grids):
        raise FoldwiseError(
            "The space is empty. Name some parameters, as in {'max_depth': [2, 4, 8]}, or leave "
            "it out for the built-in one."
        )
    return [{name: _read_values(name, values) for name, values in grid.items()} for grid in grids]


def _read_values(name: Any, given: Any) -> Any:
    if not isinstance(name, str):
        raise FoldwiseError(f"A parameter's name is text, not {name!r}. Correct the space.")
    if hasattr(given, "rvs"):
        if callable(given):
            raise FoldwiseError(
                f"{name} has a distribution without its range. Call it, as in uniform(0, 1)."
            )
        return given
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise FoldwiseError(
            f"{name} is {given!r}. Give a list of values, even for one, or a SciPy distribution."
        )
    values = given
    if not isinstance(given, range | list | tuple):
        values = list(itertools.islice(given, limits.VALUES_OF_A_PARAMETER + 1))
        remedy = "Give a range or a distribution."
        limits.check_count(len(values), limits.VALUES_OF_A_PARAMETER, f"values of {name}", remedy)
    if not values:
        raise FoldwiseError(f"{name} has no values. Give at least one.")
    return sorted(values, key=to_text) if isinstance(given, set | frozenset) else values


def _shared_parameter(grid: Setting, share_a_fit: Callable[[Setting, Setting], bool]) -> str | None:
    """The parameter with the most values, of those whose values one fit serves."""
    spreads = {name: _spread(values) for name, values in grid.items()}
    example = {name: values[0] for name, values in spreads.items()}
    share_a_fit(example, example)
    for name in sorted(grid, key=lambda name: -len(spreads[name])):
        neighbours = list(itertools.pairwise(spreads[name]))
        pairs = neighbours[:1] + neighbours[1:][-1:]
        if any(share_a_fit(example | {name: a}, example | {name: b}) for a, b in pairs):
            return name
    return None


def _settings(
    grid: Setting, shared: str | None, random: np.random.RandomState
) -> Iterator[list[Setting]]:
    """For each point, one setting for each of several values of the shared parameter."""
    for points in _points(grid, random):
        columns = {
            name: (_several_at if name == shared else _one_at)(values, quantiles, random)
            for (name, values), quantiles in zip(grid.items(), points.T, strict=True)
        }
        for place in range(len(points)):
            choices = itertools.product(*(column[place] for column in columns.values()))
            yield [dict(zip(grid, each, strict=True)) for each in choices]


def _points(grid: Setting, random: np.random.RandomState) -> Iterator[Array]:
    """Blocks of quantiles, the centre first. A small grid ends with all its points."""
    yield np.full((1, len(grid)), 0.5)
    if not grid:
        return
    sobol, sizes = (
        qmc.Sobol(len(grid), seed=random.randint(2**31)),
        list(map(_count, grid.values())),
    )
    is_small = math.prod(sizes) <= limits.SWEEP_VALUES
    for _ in range(math.ceil(math.prod(sizes) / _BLOCK)) if is_small else itertools.repeat(0):
        yield sobol.random(_BLOCK)
    if is_small:
        yield random.permutation((np.array(list(np.ndindex(*map(int, sizes)))) + 0.5) / sizes)


def _one_at(values: Any, quantiles: Array, random: np.random.RandomState) -> list[list[Any]]:
    return [[value] for value in _at(values, quantiles, random)]


def _several_at(values: Any, quantiles: Array, random: np.random.RandomState) -> list[list[Any]]:
    """All of a short list. Otherwise one value from each fifth of the range, the drawn one too."""
    if _count(values) <= _MOST_SHARED_FROM_A_LIST:
        return [list(map(python_value, values))] * len(quantiles)
    spread = ((quantiles[:, np.newaxis] * _SHARED) % 1 + np.arange(_SHARED)) / _SHARED
    found = _at(values, spread.ravel(), random)
    return [found[start : start + _SHARED] for start in range(0, len(found), _SHARED)]


def _spread(values: Any) -> list[Any]:
    """A few distinct values from all over the range."""
    [found] = _several_at(values, np.array([0.5]), np.random.RandomState(0))
    return list({to_text(value): value for value in found}.values())


def _at(values: Any, quantiles: Any, random: np.random.RandomState) -> list[Any]:
    """The values at these quantiles. A distribution that has only `rvs` is drawn from."""
    if isinstance(values, Sequence):
        return [python_value(values[int(each * len(values))]) for each in quantiles]
    if not hasattr(values, "ppf"):
        return [python_value(values.rvs(random_state=random)) for _ in quantiles]
    quantiles = np.clip(quantiles, 1e-9, 1 - 1e-9)
    exact = values.ppf(quantiles)
    if not np.isfinite(exact).all():
        raise FoldwiseError("A distribution of the space gives no numbers. Check its range.")
    if hasattr(values, "pmf") and np.array_equal(exact, exact.round()):
        return [int(each) for each in exact]
    # Short numbers are easier to read and to type, where the range is wide enough for them.
    short = np.array([float(f"{each:.{_DIGITS}g}") for each in exact])
    reached = values.cdf(short)
    is_close = (np.abs(reached - quantiles) < 0.002) & (reached > 0) & (reached < 1)
    return np.where(is_close, short, exact).tolist()


def _count(values: Any) -> float:
    return len(values) if isinstance(values, Sequence) else math.inf


def _without(setting: Setting, name: str | None) -> Setting:
    return {other: value for other, value in setting.items() if other != name}
