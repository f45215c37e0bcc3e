"""Doing one task, in whichever thread or process."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from joblib import parallel_config
from sklearn import config_context, get_config

from foldwise.data.folds import Folds
from foldwise.data.predictions import Failure, Predictions
from foldwise.data.rows import Rows
from foldwise.data.table import take_rows
from foldwise.fitting.failures import explain, trace
from foldwise.fitting.plan import Candidate, Task
from foldwise.fitting.seeds import fold_seed, seeded_globals
from foldwise.fitting.shortcuts.pipeline import Stages
from foldwise.fitting.shortcuts.protocol import Fold
from foldwise.fitting.tables import Tables
from foldwise.fitting.training import Sample

Outcome = tuple[int, dict[Any, Predictions | Failure]]


@dataclass(frozen=True, eq=False)
class Work:
    """All that a run's tasks need, apart from the table."""

    candidates: Mapping[Any, Candidate]
    rows: Rows
    folds: Folds
    seed: int
    is_thread_safe: bool
    """If not, a model may draw from the global generators, which are then seeded for it."""
    vary_seeds: bool = False
    config: dict[str, Any] = field(default_factory=get_config)

    def do(self, task: Task, tables: Tables, is_stopped: Callable[[], bool] = bool) -> Outcome:
        first = self.candidates[task.series[0][0]]
        seed = fold_seed(self.seed, task.fold) if self.vary_seeds else self.seed
        seeding = nullcontext() if self.is_thread_safe else seeded_globals(seed)
        results: dict[Any, Predictions | Failure] = {}
        with config_context(**self.config), parallel_config("sequential"), seeding:
            stages = Stages(self._fold(first, task, tables), not self.is_thread_safe)
            for keys in task.series:
                if is_stopped():
                    break
                outcomes = _attempt([self.candidates[key] for key in keys], stages)
                for key, outcome in zip(keys, outcomes, strict=True):
                    if isinstance(outcome, BaseException):
                        table = tables.get(first.recipe.features)
                        message = explain(outcome, table, self.folds[task.fold])
                        results[key] = Failure(task.fold, message, trace(outcome))
                    else:
                        results[key] = outcome
        return task.fold, results

    def _fold(self, candidate: Candidate, task: Task, tables: Tables) -> Fold:
        original, table = tables.in_form(candidate.recipe.features, candidate.form)
        train, test = self.folds[task.fold]
        sample = Sample.of(candidate.recipe, table, self.rows, train, self.seed)
        if self.vary_seeds:
            sample = replace(sample, fold=task.fold)
        if candidate.form and table is not original:
            sample = replace(sample, X=candidate.form.arrange(sample.X, table))
        return Fold(sample, take_rows(table, test), is_shared=sum(map(len, task.series)) > 1)


def _attempt(series: Sequence[Candidate], stages: Stages) -> Sequence[Predictions | BaseException]:
    first = series[0]
    fold = _caught(stages.after, first.steps)
    if isinstance(fold, BaseException):
        return [fold] * len(series)
    if first.shortcut:
        shared = _caught(first.shortcut.predict, [each.model for each in series], fold)
        if not isinstance(shared, BaseException):
            return shared
    # After a shortcut has raised, plain fits tell which of the models is at fault, if any is.
    return [_caught(fold.fit_plainly, candidate.model) for candidate in series]


def _caught(function: Callable[..., Any], *arguments: Any) -> Any:
    """The function's result, or the error that the model is to blame for."""
    try:
        return function(*arguments)
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        if "bad_alloc" in str(error):  # As the boosters report a lack of memory.
            raise MemoryError(str(error)) from error
        traceback.clear_frames(error.__traceback__)  # They hold the fold's tables.
        return error
