"""One fold's tables, shared by the models that are fitted on it in one task."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from foldwise.data.predictions import Predictions
from foldwise.data.table import Table
from foldwise.fitting.adapters.base import Model
from foldwise.fitting.copying import deep_copy
from foldwise.fitting.predict import predict
from foldwise.fitting.sample import Coding, Sample
from foldwise.fitting.seeds import seeded_copy
from foldwise.fitting.train import train

_MOST_KEPT = 2


@dataclass(frozen=True, eq=False)
class FoldTables:
    """Implements the `Fold` that shortcuts are given, where its methods are described."""

    train: Sample
    X_test: Table
    needed: Collection[str]
    """The responses of which a classifier must give at least one."""
    is_shared: bool
    """Whether another model will use these same tables."""
    _kept: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def copy_of(self, model: Model) -> Model:
        return seeded_copy(model, self.train)

    def fit(self, model: Model) -> tuple[Model, Coding | None]:
        return train(model, self.train)

    def fit_and_predict(self, model: Model, may_write: bool = True) -> Predictions:
        own = self.writable() if may_write else self
        return predict(*own.fit(model), own.X_test, self.needed, one_thread=True)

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
