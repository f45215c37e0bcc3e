"""One fold's tables, shared by the models that are fitted on it in one task."""

from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any, Self

import numpy as np

from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array
from foldwise.data.table import Table
from foldwise.fitting.adapters.base import Model
from foldwise.fitting.copying import deep_copy
from foldwise.fitting.predict import predict
from foldwise.fitting.sample import Coding, Sample
from foldwise.fitting.seeds import seeded_copy
from foldwise.fitting.train import train

_MOST_KEPT = 2


class Stopwatch:
    """Tells the time spent predicting from all other time, which counts as fitting."""

    def __init__(self) -> None:
        self._predicting = 0.0

    def read(self) -> Array:
        """The seconds of fitting and of predicting, from an arbitrary start."""
        return np.array([perf_counter() - self._predicting, self._predicting])

    @contextmanager
    def predicting(self) -> Iterator[None]:
        start = perf_counter()
        yield
        self._predicting += perf_counter() - start


@dataclass(frozen=True, eq=False)
class FoldTables:
    """Implements the `Fold` that shortcuts are given, where its methods are described."""

    train: Sample
    X_test: Table
    needed: Collection[str]
    """The responses of which a classifier must give at least one."""
    is_shared: bool
    """Whether another model will use these same tables."""
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    _kept: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def copy_of(self, model: Model) -> Model:
        return seeded_copy(model, self.train)

    def fit(self, model: Model) -> tuple[Model, Coding | None]:
        return train(model, self.train)

    def fit_and_predict(self, model: Model, may_write: bool = True) -> Predictions:
        own = self.writable() if may_write else self
        fitted, coding = own.fit(model)
        with self.predicting():
            return predict(fitted, coding, own.X_test, self.needed, one_thread=True)

    def predicting(self) -> AbstractContextManager[None]:
        return self.stopwatch.predicting()

    def once(self, key: Hashable, build: Callable[[], Any]) -> Any:
        if key not in self._kept:
            if len(self._kept) == _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
            self._kept[key] = build()
        return self._kept[key]

    def writable(self) -> Self:
        """The fold for code that may write into its input."""
        if not self.is_shared:
            return self
        sample = replace(self.train, X=deep_copy(self.train.X))
        return replace(self, train=sample, X_test=deep_copy(self.X_test), is_shared=False)
