"""Doing one task, in any thread or process."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn import config_context, get_config

from foldwise.data.errors import notice
from foldwise.data.folds import Folds
from foldwise.data.predictions import Failure, Predictions, Times
from foldwise.data.rows import Rows
from foldwise.data.table import take_rows
from foldwise.fitting.adapters.shortcut import InexactError, Model, Shortcut
from foldwise.fitting.failures import failure_of
from foldwise.fitting.fold import FoldTables
from foldwise.fitting.models import name_of
from foldwise.fitting.plan import PlannedModel, Task
from foldwise.fitting.seeds import fold_seed, seeded_globals
from foldwise.fitting.shared_steps import StepCache
from foldwise.fitting.tables import Tables

Outcome = tuple[int, dict[Any, Predictions | Failure]]


@dataclass(frozen=True, eq=False)
class Work:
    """Everything that a run's tasks need, apart from the table."""

    candidates: Mapping[Any, PlannedModel]
    rows: Rows
    folds: Folds
    seed: int
    is_thread_safe: bool
    """If not, a model may draw from the global generators, which are then seeded for it."""
    vary_seeds: bool = False
    needed: Collection[str] = ("predict",)
    """The responses of which a classifier must give at least one."""
    config: dict[str, Any] = field(default_factory=get_config)

    def do(self, task: Task, tables: Tables, is_stopped: Callable[[], bool] = bool) -> Outcome:
        fold = self._fold(task, tables)
        seed = fold_seed(self.seed, fold.train.fold)
        seeding = nullcontext() if self.is_thread_safe else seeded_globals(seed)
        results: dict[Any, Predictions | Failure] = {}
        with config_context(**self.config), parallel_config("sequential"), seeding:
            steps = StepCache(fold, keeps_random_state=not self.is_thread_safe)
            del fold  # The cache frees its tables as soon as no model needs them.
            for keys in task.series:
                if is_stopped():
                    break
                done = _do_series([self.candidates[key] for key in keys], steps, task.fold)
                results.update(zip(keys, done, strict=True))
        return task.fold, results

    def _fold(self, task: Task, tables: Tables) -> FoldTables:
        first = self.candidates[task.series[0][0]]
        original, table = tables.converted(first.recipe.features, first.conversion)
        train, test = self.folds[task.fold]
        sample = first.recipe.sample(table, self.rows, train, self.seed)
        if self.vary_seeds:
            sample = replace(sample, fold=task.fold)
        if first.conversion and table is not original:
            sample = replace(sample, X=first.conversion.arrange(sample.X, table))
        is_shared = sum(map(len, task.series)) > 1
        return FoldTables(sample, take_rows(table, test), self.needed, is_shared)


def _do_series(
    series: Sequence[PlannedModel], steps: StepCache, number: int
) -> Sequence[Predictions | Failure]:
    """Each model's predictions with their times."""
    shortcut, models, start = series[0].shortcut, [each.model for each in series], perf_counter()
    fold = _attempt(number, steps.after, series[0].steps)
    if isinstance(fold, Failure):
        return [fold] * len(series)
    after_steps = steps.stopwatch.read()
    done, shares = _predict(shortcut, models, fold, number)
    own, spent = steps.stopwatch.read() - after_steps, (perf_counter() - start) / len(series)
    alone = (steps.seconds + np.outer(shares, own)).tolist()
    times = (Times(fit, predict, series[0].shared_fit) for fit, predict in alone)
    return [
        each if isinstance(each, Failure) else each.timed(spent, t)
        for each, t in zip(done, times, strict=True)
    ]


def _predict(
    shortcut: Shortcut | None, models: Sequence[Model], fold: FoldTables, number: int
) -> tuple[Sequence[Predictions | Failure], list[float]]:
    """Each model's predictions, and the share of the time that it would take on its own."""
    shared = shortcut and _attempt(number, shortcut.predict, models, fold)
    if shortcut and isinstance(shared, list):
        return shared, shortcut.time_shares(models)
    plain = [_attempt(number, fold.fit_and_predict, model) for model in models]
    # A shortcut also raises for a bad model or bad rows, but then a plain fit fails too.
    if isinstance(shared, Failure) and not any(isinstance(each, Failure) for each in plain):
        notice(
            f"The shortcut for {name_of(models[0])} failed ({shared.message}), so plain fits were "
            "made instead. The results are right, but took longer. Please report this as a bug."
        )
    return plain, [1 / len(models)] * len(models)


def _attempt(fold_number: int, function: Callable[..., Any], *arguments: Any) -> Any:
    """The function's result, None if it was a shortcut that declined, or a `Failure`."""
    try:
        return function(*arguments)
    except InexactError:
        return None
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        return failure_of(error, fold_number)
