"""One search in progress: what it may still draw, and how far each of its trials has come."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.data import limits
from foldwise.data.digests import digest_of_json
from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import message
from foldwise.engine.adding import check_recipe
from foldwise.engine.room import check_room, room_for_trials
from foldwise.engine.search.built_in import built_in_space
from foldwise.engine.search.space import Draw, Space
from foldwise.engine.session import Session
from foldwise.engine.trials import register_variants
from foldwise.engine.variants import Setting, Variant, variant_of
from foldwise.fitting import Recipe, one_fit_serves
from foldwise.store.records import Candidate, SearchRecord, SweepRecord, Trial

_DEFAULT_DRAWS, _DEFAULT_DRAWS_OF_SEVERAL_TRIALS = 32, 24
_MOST_DRAWS_OF_ONE_PARAMETER = 60


@dataclass(frozen=True)
class Request:
    """What to search around, and in which space. None stands for the built-in one."""

    base: Candidate
    recipe: Recipe
    space: Any = None
    n_iter: int | None = None
    time_share: float = 1.0
    """How much of a budget it gets, relative to the other searches that share it."""


@dataclass(frozen=True, eq=False)
class Series:
    """Trials that one fit per fold serves."""

    job: "Job"
    keys: list[str]

    @property
    def working_keys(self) -> list[str]:
        """Those that have not failed."""
        return [key for key in self.keys if key not in self.job.failures]


def keys_of(series: Iterable[Series]) -> list[str]:
    """Those that have not failed, each once."""
    return list(dict.fromkeys(key for each in series for key in each.working_keys))


class Job:
    """Making one refuses a space that cannot be searched, before any fit."""

    def __init__(self, session: Session, request: Request, has_budget: bool) -> None:
        self._session, self.request, recipe = session, request, request.recipe
        self.failures, given = session.runner.failures, request.space
        if given is None:
            given = built_in_space(recipe, session.table, session.setup)
        self._space = Space(given, self._share_a_fit)
        n_iter, size = request.n_iter, self._space.size
        is_sampled = (n_iter or math.inf) < size or (has_budget and size > limits.SWEEP_VALUES)
        is_large_built_in = request.space is None and size > _DEFAULT_DRAWS
        self.is_whole_grid = size < math.inf and not is_sampled and not is_large_built_in
        self._draws = self._plan_draws(has_budget)
        first = next(self._draws)
        self._draws = itertools.chain([first], self._draws)
        check_recipe(session, recipe.with_params(next(iter(first.values()))))
        self._description = recipe.describe()
        self._room = min(limits.SWEEP_VALUES, room_for_trials(session, session.setup.folds_in(1)))
        self._trials: dict[int, Trial] = {}
        self._settings: Draw = {}
        self.series: list[Series] = []
        self.is_exhausted = False
        self.seconds = 0.0
        """The time that its first folds have taken."""

    @property
    def settings(self) -> list[Setting]:
        """Those of the trials, with the user's own objects."""
        return [self._settings[place] for place in sorted(self._settings)]

    @property
    def keys(self) -> list[str]:
        return [self._trials[place].key for place in sorted(self._trials)]

    def draw(self, count: float = math.inf, n_trials: float = math.inf) -> list[Series]:
        """Register the next settings: so many series, or until there are so many trials."""
        draws: list[Draw] = []
        total = len(self._trials)
        while len(draws) < count and total < n_trials and not self.is_exhausted:
            draw = next(self._draws, None)
            self.is_exhausted = draw is None or (total > 0 and total + len(draw) > self._room)
            if draw and not self.is_exhausted:
                draws.append(draw)
                total += len(draw)
        settings = {place: setting for draw in draws for place, setting in draw.items()}
        variants = list(map(self._variant, settings.values()))
        labels = [f"{self._label} #{place + 1}" for place in settings]
        keys = register_variants(self._session, self.request.base, variants, labels)
        for place, variant, key in zip(settings, variants, keys, strict=True):
            self._trials[place] = Trial(variant.parameters, key)
        self._settings |= settings
        new = [Series(self, [self._trials[place].key for place in draw]) for draw in draws]
        self.series += new
        return new

    def record(self, asked: Any) -> SweepRecord:
        """The trials so far, none of them marked. `asked` tells this search from similar ones."""
        request = digest_of_json([self._space.outline(), self.request.n_iter, asked])
        trials = [self._trials[place] for place in sorted(self._trials)]
        search = SearchRecord(request, len(trials) == self._space.size, self._space.shared)
        base = self.request.base
        return SweepRecord(self._label, base.label, base.key, trials, search=search)

    @property
    def _label(self) -> str:
        return f"{self.request.base.label}: search"

    def _plan_draws(self, has_budget: bool) -> Iterator[Draw]:
        session, size = self._session, self._space.size
        if not self.is_whole_grid:
            count = self.request.n_iter or self._usual_draws(has_budget)
            check_room(session, self.request.n_iter or 1, session.setup.folds_in(1))
            return itertools.islice(self._space.sample(session.setup.seed), count)
        if size > limits.SWEEP_VALUES:
            template = (
                "The grid has {size:,} settings, and the limit is {limit:,}. Make it smaller, or "
                "give {n_iter} or a time budget to try a sample of it."
            )
            raise FoldwiseError(message(template, size=size, limit=limits.SWEEP_VALUES))
        draws = self._space.whole_grid()
        if not has_budget:
            check_room(session, int(size))
            return iter(draws)
        order = np.random.default_rng(session.setup.seed).permutation(len(draws))
        return (draws[place] for place in order)  # So that any first part is a fair sample.

    def _usual_draws(self, has_budget: bool) -> int:
        n_varying = max(1, self._space.n_varying)
        if has_budget:  # More would find nothing new, and would only widen the study's intervals.
            return _MOST_DRAWS_OF_ONE_PARAMETER * n_varying**2
        has_several = self._space.shared and n_varying > 1
        return _DEFAULT_DRAWS_OF_SEVERAL_TRIALS if has_several else _DEFAULT_DRAWS

    def _share_a_fit(self, a: Setting, b: Setting) -> bool:
        recipe = self.request.recipe
        return one_fit_serves(
            recipe.with_params(a), recipe.with_params(b), self._session.setup.rows
        )

    def _variant(self, setting: Setting) -> Variant:
        texts = self._space.texts(setting)
        return variant_of(self.request.recipe, self._description, texts, setting)
