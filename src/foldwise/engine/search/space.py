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
from foldwise.data.text import is_literal, to_text, unused_name
from foldwise.engine.variants import Setting

Draw = dict[int, Setting]
"""Settings that one fit per fold serves, each by its place among the search's trials."""

_SHARED_QUANTILES = (0.1, 0.3, 0.5, 0.75, 0.999)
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

    def texts(self, setting: Setting) -> dict[str, str]:
        """The values as a study stores them. Objects that read alike are numbered."""
        return {name: self._text(name, value) for name, value in setting.items()}

    def whole_grid(self) -> list[Draw]:
        """Every setting, numbered in the order of `GridSearchCV`."""
        draws: dict[object, Draw] = {}
        places = itertools.count()
        for number, (grid, shared) in enumerate(zip(self._grids, self._shared, strict=True)):
            for setting in ParameterGrid({name: list(values) for name, values in grid.items()}):
                setting = {name: _plain(value) for name, value in setting.items()}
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
        random = np.random.RandomState(seed % 2**32)
        extras = [{shared: each} for each in _spread(grid[shared], random)] if shared else [{}]
        seen, repeated = set(), 0
        # A distribution of a few whole numbers never ends, but soon gives nothing new.
        most_repeated = _MOST_REPEATED_DRAWS if self.size == math.inf else limits.SWEEP_VALUES
        for setting in _settings(_without(grid, shared), random):
            if (text := tuple(self.texts(setting).values())) in seen:
                if (repeated := repeated + 1) > most_repeated:
                    return
                continue
            seen.add(text)
            repeated = 0
            yield [{name: (setting | extra)[name] for name in grid} for extra in extras]

    def _text(self, name: str, value: Any) -> str:
        text = to_text(_plain(value))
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
    random = np.random.RandomState(0)
    spreads = {name: _spread(values, random) for name, values in grid.items()}
    example = {name: values[0] for name, values in spreads.items()}
    share_a_fit(example, example)
    for name in sorted(grid, key=lambda name: -len(spreads[name])):
        neighbours = list(itertools.pairwise(spreads[name]))
        pairs = neighbours[:1] + neighbours[1:][-1:]
        if any(share_a_fit(example | {name: a}, example | {name: b}) for a, b in pairs):
            return name
    return None


def _settings(grid: Setting, random: np.random.RandomState) -> Iterator[Setting]:
    """Endless draws. A small finite grid ends with all its settings, so that none is missed."""
    sobol = qmc.Sobol(max(1, len(grid)), seed=random.randint(2**31))
    size = math.prod(map(_count, grid.values()))
    is_small = size <= limits.SWEEP_VALUES
    for _ in range(math.ceil(size / 64)) if is_small else itertools.repeat(0):
        points = sobol.random(64).T
        columns = [_at(values, at, random) for values, at in zip(grid.values(), points)]  # noqa: B905
        yield from (dict(zip(grid, row, strict=True)) for row in zip(*columns, strict=True))
    if is_small:
        everything = list(itertools.product(*grid.values()))
        for place in random.permutation(len(everything)):
            yield dict(zip(grid, map(_plain, everything[place]), strict=True))


def _spread(values: Any, random: np.random.RandomState) -> list[Any]:
    """A few distinct values from all over the range."""
    if _count(values) <= _MOST_SHARED_FROM_A_LIST:
        return list(map(_plain, values))
    found = _at(values, np.array(_SHARED_QUANTILES), random)
    return list({to_text(value): value for value in found}.values())


def _at(values: Any, quantiles: Any, random: np.random.RandomState) -> list[Any]:
    """The values at these quantiles. A distribution that has only `rvs` is drawn from."""
    if isinstance(values, Sequence):
        return [_plain(values[int(each * len(values))]) for each in quantiles]
    if not hasattr(values, "ppf"):
        return [_plain(values.rvs(random_state=random)) for _ in quantiles]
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


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
