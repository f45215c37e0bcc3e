"""What every shortcut provides. A shortcut gives a plain fit's predictions, or declines."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array
from foldwise.data.table import Table
from foldwise.fitting.forms import Form
from foldwise.fitting.models import Model, attributes, deep_copy
from foldwise.fitting.responses import checked, one_thread, respond
from foldwise.fitting.training import Coding, Sample, train
from foldwise.keys import fingerprint

_MOST_KEPT = 2

Answers = dict[str, Array]
"""A model's raw responses, by the field names of `Predictions`."""


class InexactError(Exception):
    """On these rows the shortcut might not equal plain fits, so those are made instead."""


@dataclass(frozen=True, eq=False)
class Fold:
    """One fold's rows, as a model gets them."""

    train: Sample
    X_test: Table
    is_shared: bool = False
    """Whether another model will use these very tables."""
    _kept: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, build: Callable[[], Any]) -> Any:
        """What one series leaves for the next, such as binned rows. The latest few are kept."""
        if key not in self._kept:
            if len(self._kept) == _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
            self._kept[key] = build()
        return self._kept[key]

    def writable(self) -> "Fold":
        """The fold for code that may write into its input."""
        if not self.is_shared:
            return self
        return Fold(replace(self.train, X=deep_copy(self.train.X)), deep_copy(self.X_test))

    def fit_plainly(self, model: Model) -> Predictions:
        fold = self.writable()
        fitted, coding = train(model, fold.train)
        return respond(fitted, coding, fold.X_test, **one_thread(fitted))


class Shortcut:
    """Predicts for a *series*: models so alike that they can share a fit."""

    shares_fold = False
    """Whether different series gain from running on one `Fold`, one after the other."""

    def series(self, model: Model) -> Hashable | None:
        """A value that is equal within a series; None where the shortcut does not apply."""
        raise NotImplementedError

    def form(self, model: Model) -> Form | None:
        """The array that the whole table may be turned into beforehand."""
        return None

    def predict(self, models: Sequence[Model], fold: Fold) -> list[Predictions]:
        """Must not write into the fold's tables. If it raises, the models are fitted plainly."""
        raise NotImplementedError


class Ladder(Shortcut):
    """A shortcut for ensembles whose smaller sizes are the first members of the largest."""

    def applies(self, model: Model) -> bool:
        raise NotImplementedError

    def stages(self, fitted: Model, sizes: Sequence[int], X: Table) -> Iterator[Answers]:
        """The answers at each of the rising sizes, in time that is linear in the largest."""
        raise NotImplementedError

    def size_name(self, model: Model) -> str:
        return "n_estimators"

    def size(self, model: Model) -> Any:
        return attributes(model).get(self.size_name(model))

    def series(self, model: Model) -> Hashable | None:
        if not self.applies(model):
            return None
        size = self.size(model)
        if not np.issubdtype(type(size), np.integer) or size < 1:
            return None
        return all_but(model, self.size_name(model))

    def fit(self, model: Model, fold: Fold) -> tuple[Model, Coding | None]:
        return train(model, fold.train)

    def predict(self, models: Sequence[Model], fold: Fold) -> list[Predictions]:
        wanted = [int(self.size(model)) for model in models]
        fitted, coding = self.fit(models[wanted.index(max(wanted))], fold)
        by_size = dict(self.predict_sizes(fitted, coding, wanted, fold.X_test))
        return [by_size[size] for size in wanted]

    def predict_sizes(
        self, fitted: Model, coding: Coding | None, wanted: Sequence[int], X: Table
    ) -> Iterator[tuple[int, Predictions]]:
        sizes = sorted(set(wanted))
        columns = getattr(fitted, "classes_", None) if coding else None
        for size, answers in zip(sizes, self.stages(fitted, sizes, X), strict=True):
            yield size, checked(X.shape[0], coding, columns, **answers)


class Trained(NamedTuple):
    """A library's native booster, trained on shared rows as its wrapper would have."""

    booster: Any
    model: Model


def boosted_answers(model: Model, values: Array) -> Answers:
    """A booster's output, which for two classes is the second one's probability."""
    if not hasattr(model, "predict_proba"):
        return {"predict": values}
    return {"proba": values if values.ndim == 2 else np.column_stack([1 - values, values])}


def all_but(model: Model, name: str) -> str:
    """A key for the model apart from one parameter."""
    others = {key: value for key, value in sorted(attributes(model).items()) if key != name}
    if all(isinstance(value, str | int | float | None) for value in others.values()):
        return f"{type(model)} {others}"  # Much quicker, and a sweep asks thousands of times.
    return fingerprint(type(model), others)


def is_exactly(model: Model, library: str, *names: str) -> bool:
    """Whether the model is of one of these very classes; a subclass may do anything."""
    kind = type(model)
    return kind.__name__ in names and kind.__module__.partition(".")[0] == library
