"""Pipelines: leading steps are fitted once a fold, for all candidates that have them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn import get_config

from foldwise.data.rows import Rows
from foldwise.data.table import Table
from foldwise.fitting.inner_splits import splitting_parts
from foldwise.fitting.labels import teach_labels
from foldwise.fitting.models import Model, library_of
from foldwise.fitting.seeds import global_random_state, set_global_random_state
from foldwise.fitting.shortcuts.protocol import Fold, is_exactly
from foldwise.fitting.training import as_given, targets
from foldwise.keys import fingerprint


@dataclass(frozen=True, order=True)
class Step:
    """A leading step; two are equal if they do the same to the same rows."""

    key: str
    transformer: Model = field(compare=False)


def split_pipeline(model: Model, rows: Rows, is_weighted: bool) -> tuple[tuple[Step, ...], Model]:
    """The leading steps and the last one; no steps unless they can run apart from the pipeline."""
    *leading, last = steps_of(model)
    if not leading or (is_weighted and get_config()["enable_metadata_routing"]):
        return (), model
    is_tied = is_weighted or rows.groups is not None or rows.time is not None
    if any(splitting_parts(step, rows) or (is_tied and _samples(step)) for step in leading):
        return (), model
    return tuple(Step(fingerprint(step), step) for step in leading), last


def steps_of(model: Model) -> list[Model]:
    """The working steps of a well-formed pipeline, in order; for anything else, the model."""
    library = library_of(model)
    if library not in ("sklearn", "imblearn") or not is_exactly(model, library, "Pipeline"):
        return [model]
    *leading, last = [step for _, step in model.steps]
    leading = [step for step in leading if step is not None and not _is_passthrough(step)]
    is_well_formed = all(
        library == "imblearn" if _samples(step) else hasattr(step, "transform") for step in leading
    )
    return [*leading, *steps_of(last)] if is_well_formed and hasattr(last, "predict") else [model]


def transform(fitted_steps: Sequence[Model], X: Table) -> Table:
    for step in fitted_steps:
        X = X if _samples(step) else step.transform(X)
    return X


class Stages:
    """A fold after each of the steps that were last asked for."""

    def __init__(self, fold: Fold, keeps_random_state: bool):
        self._keeps_random_state = keeps_random_state
        self._steps: list[Step] = []
        self._folds = [(fold, self._random_state())]

    def after(self, steps: Sequence[Step]) -> Fold:
        """The fold after those steps, with the global generators where they left them."""
        while tuple(self._steps) != tuple(steps[: len(self._steps)]):
            del self._steps[-1], self._folds[-1]
        fold, state = self._folds[-1]
        if state:
            set_global_random_state(state)
        for step in steps[len(self._steps) :]:
            fold = _fit_step(fold.train.copy_of(step.transformer), fold)
            if not fold.is_shared:
                self._folds.clear()  # Nothing else needs the earlier tables.
            self._steps.append(step)
            self._folds.append((fold, self._random_state()))
        return fold

    def _random_state(self) -> tuple | None:
        return global_random_state() if self._keeps_random_state else None


def _fit_step(step: Model, fold: Fold) -> Fold:
    own = fold.writable()
    rows, X_test = own.train.rows, own.X_test
    y, coding = targets(rows)
    # A sampler hands y on to the later steps, which may rely on its type.
    y = rows.given.copy() if _samples(step) and rows.given is not None else y
    y = as_given(y, own.train, step)
    if coding:
        teach_labels(step, coding.labels)
    if _samples(step):
        X, y = step.fit_resample(own.train.X, y)
        target = np.asarray(y)
        if coding:
            target = coding.positions[np.searchsorted(coding.labels, target)]
        rows = replace(rows, target=target, given=y)
    else:
        # Not fit, then transform: a target encoder cross-fits its training rows.
        if hasattr(step, "fit_transform"):
            X = step.fit_transform(own.train.X, y)
        else:
            X = step.fit(own.train.X, y).transform(own.train.X)
        X_test = step.transform(X_test)
    return Fold(replace(own.train, X=X, rows=rows), X_test, fold.is_shared)


def _samples(step: Model) -> bool:
    return hasattr(step, "fit_resample")


def _is_passthrough(step: Model) -> bool:
    return isinstance(step, str) and step == "passthrough"
