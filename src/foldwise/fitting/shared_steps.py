"""A pipeline's leading steps are fitted once per fold, for all candidates that have them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline

from foldwise.data.rows import Array, Rows
from foldwise.fitting.adapters.base import Model, classes
from foldwise.fitting.fold import FoldTables
from foldwise.fitting.inner_splits import splitting_parts
from foldwise.fitting.models import Step, steps_of
from foldwise.fitting.seeds import global_random_state, set_global_random_state
from foldwise.fitting.train import target_for
from foldwise.keys import fingerprint


@dataclass(frozen=True, order=True)
class SharedStep:
    """A leading step. Two are equal if they do the same to the same rows."""

    key: str
    step: Step = field(compare=False)


def split_pipeline(
    model: Model, rows: Rows, is_weighted: bool
) -> tuple[tuple[SharedStep, ...], Model]:
    """The leading steps and the last one, or no steps if they cannot run outside the pipeline."""
    *leading, last = steps_of(model)
    is_routed = is_weighted and get_config()["enable_metadata_routing"]
    if not leading or is_routed or not _is_ordinary(leading, last):
        return (), model
    has_row_data = is_weighted or rows.groups is not None or rows.time is not None
    for step in leading:
        if splitting_parts(step.estimator, rows) or (has_row_data and step.is_sampler):
            return (), model
    return tuple(SharedStep(fingerprint(s.estimator), s) for s in leading), last.estimator


def _is_ordinary(leading: Sequence[Step], last: Step) -> bool:
    """Whether the pipelines are of the libraries' own classes, and would accept their steps."""
    samples = classes("imblearn.pipeline", "Pipeline")
    return (
        all(type(pipeline) in (Pipeline, *samples) for pipeline in last.pipelines)
        and all(type(step.pipelines[-1]) in samples for step in leading if step.is_sampler)
        and all(step.is_sampler or hasattr(step.estimator, "transform") for step in leading)
        and hasattr(last.estimator, "predict")
    )


class StepCache:
    """Keeps a fold as it is after each of the steps that were last asked for."""

    def __init__(self, fold: FoldTables, keeps_random_state: bool):
        self._keeps_random_state = keeps_random_state
        self._steps: list[SharedStep] = []
        self._folds = [(fold, self._random_state(), np.zeros(2))]
        self.stopwatch = fold.stopwatch

    @property
    def seconds(self) -> Array:
        """What the latest steps took to fit and to predict, when they were first run."""
        return self._folds[-1][2]

    def after(self, steps: Sequence[SharedStep]) -> FoldTables:
        """The fold after those steps, with the global generators as the steps left them."""
        while tuple(self._steps) != tuple(steps[: len(self._steps)]):
            del self._steps[-1], self._folds[-1]
        fold, state, seconds = self._folds[-1]
        if state:
            set_global_random_state(state)
        for shared in steps[len(self._steps) :]:
            apply = _resample if shared.step.is_sampler else _transform
            start = self.stopwatch.read()
            changed = apply(fold.copy_of(shared.step.estimator), fold.writable())
            seconds = seconds + self.stopwatch.read() - start
            fold = replace(changed, is_shared=fold.is_shared)
            if not fold.is_shared:
                self._folds.clear()  # Nothing else needs the earlier tables.
            self._steps.append(shared)
            self._folds.append((fold, self._random_state(), seconds))
        return fold

    def _random_state(self) -> tuple | None:
        return global_random_state() if self._keeps_random_state else None


def _resample(sampler: Model, fold: FoldTables) -> FoldTables:
    y, coding = target_for(sampler, fold.train.rows)
    X, y = sampler.fit_resample(fold.train.X, y)
    target = coding.positions_of(np.asarray(y)) if coding else np.asarray(y)
    rows = replace(fold.train.rows, target=target, given=y)
    return replace(fold, train=replace(fold.train, X=X, rows=rows))


def _transform(transformer: Model, fold: FoldTables) -> FoldTables:
    y, _ = target_for(transformer, fold.train.rows)
    # `fit_transform` may differ from `fit` and then `transform`: a target encoder cross-fits.
    if hasattr(transformer, "fit_transform"):
        X = transformer.fit_transform(fold.train.X, y)
    else:
        X = transformer.fit(fold.train.X, y).transform(fold.train.X)
    with fold.predicting():
        X_test = transformer.transform(fold.X_test)
    return replace(fold, train=replace(fold.train, X=X), X_test=X_test)
