"""What every shortcut provides. A shortcut gives a plain fit's predictions, or declines."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np

from foldwise.data.predictions import Predictions
from foldwise.data.table import Table
from foldwise.fitting.conversion import Conversion
from foldwise.fitting.responses import Responses, to_predictions
from foldwise.fitting.sample import Coding, Sample
from foldwise.keys import fingerprint

Model = Any
"""Any object with `fit` and `predict`, or a part of one."""


class InexactError(Exception):
    """On these rows the shortcut might not equal plain fits, so those are made instead."""


class Fold(Protocol):
    """One fold's rows, and the ways to fit on them. A shortcut must not write into the tables."""

    @property
    def train(self) -> Sample: ...

    @property
    def X_test(self) -> Table: ...

    @property
    def is_shared(self) -> bool:
        """Whether another model will use these same tables."""

    def copy_of(self, model: Model) -> Model:
        """A copy of the model with this fold's seeds."""

    def fit(self, model: Model) -> tuple[Model, Coding | None]:
        """Fit such a copy, of a model that leaves its input unchanged."""

    def fit_and_predict(self, model: Model, may_write: bool = True) -> Predictions:
        """A plain fit's predictions. A model that may write into its input gets its own tables."""

    def predicting(self) -> AbstractContextManager[None]:
        """Time spent in this block counts as predicting, and all other time as fitting."""

    def once(self, key: Hashable, build: Callable[[], Any]) -> Any:
        """Build something that later series can reuse, such as binned rows."""


class Shortcut:
    """Predicts for a *series*: models that are alike enough to share a fit."""

    shares_fold = False
    """Whether different series gain from running on one `Fold`, one after the other."""

    def series(self, model: Model) -> Hashable | None:
        """A value that is equal within a series, or None where the shortcut does not apply.

        It must not apply to a subclass, which may do anything.
        """
        raise NotImplementedError

    def conversion(self, model: Model) -> Conversion | None:
        """The array that the whole table may be converted to beforehand."""
        return None

    def predict(self, models: Sequence[Model], fold: Fold) -> list[Predictions]:
        """Raise `InexactError` to have the models fitted plainly."""
        raise NotImplementedError

    def time_shares(self, models: Sequence[Model]) -> list[float]:
        """About what share of the series' time each model would take on its own."""
        return [1.0] * len(models)

    def settings(self, model: Model) -> dict[str, Any]:
        return public_attributes(model)

    def key_without(self, model: Model, name: str) -> str:
        """A key for the model apart from one parameter."""
        others = {key: value for key, value in sorted(self.settings(model).items()) if key != name}
        if all(isinstance(value, str | int | float | None) for value in others.values()):
            return f"{type(model)} {others}"  # Much quicker, and a sweep asks thousands of times.
        return fingerprint(type(model), others)


class Ladder(Shortcut):
    """A shortcut for ensembles whose smaller sizes are the first members of the largest."""

    def applies(self, model: Model) -> bool:
        raise NotImplementedError

    def stages(self, fitted: Model, sizes: Sequence[int], X: Table) -> Iterator[Responses]:
        """The responses at each of the increasing sizes, in time that is linear in the largest."""
        raise NotImplementedError

    def size_name(self, model: Model) -> str:
        return "n_estimators"

    def size(self, model: Model) -> Any:
        return getattr(model, self.size_name(model), None)

    def series(self, model: Model) -> Hashable | None:
        if not self.applies(model):
            return None
        size = self.size(model)
        if not np.issubdtype(type(size), np.integer) or size < 1:
            return None
        return self.key_without(model, self.size_name(model))

    def fit(self, model: Model, fold: Fold) -> tuple[Model, Coding | None]:
        return fold.fit(model)

    def predict(self, models: Sequence[Model], fold: Fold) -> list[Predictions]:
        wanted = [int(self.size(model)) for model in models]
        fitted, coding = self.fit(models[wanted.index(max(wanted))], fold)
        with fold.predicting():
            by_size = dict(self.predict_sizes(fitted, coding, wanted, fold.X_test))
        return [by_size[size] for size in wanted]

    def time_shares(self, models: Sequence[Model]) -> list[float]:
        sizes = np.array([self.size(model) for model in models])
        return (sizes / sizes.max()).tolist()

    def predict_sizes(
        self, fitted: Model, coding: Coding | None, wanted: Sequence[int], X: Table
    ) -> Iterator[tuple[int, Predictions]]:
        sizes = sorted(set(wanted))
        coding = coding and coding.in_order_of(fitted)
        for size, responses in zip(sizes, self.stages(fitted, sizes, X), strict=True):
            yield size, to_predictions(responses, X.shape[0], coding)


def public_attributes(model: Model) -> dict[str, Any]:
    own = getattr(model, "__dict__", {})
    return {name: value for name, value in own.items() if name[0] != "_"}
