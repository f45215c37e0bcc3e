"""XGBoost takes only the classes 0, 1, 2 and so on. Everything around it keeps the user's."""

from functools import cache
from typing import Any

import numpy as np

from foldwise.data.rows import Array
from foldwise.fitting.models import Model, booster_of, parts, task_of_model


def teach_labels(model: Model, labels: Array) -> None:
    """Let each XGBoost classifier in a private copy take and give any labels.

    Recoding `y` for the whole model would turn a `pos_label`, a `class_weight` or a sampler's
    strategy to the wrong class.
    """
    if labels.dtype.kind in "iu" and np.array_equal(labels, np.arange(len(labels))):
        return
    for part in parts(model):
        is_xgboost = booster_of(part) == "xgboost" and not hasattr(part, "takes_any_labels")
        if is_xgboost and task_of_model(part) == "classification":
            part.__class__ = _with_any_labels(part.__class__)


@cache
def _with_any_labels(base: Any) -> type:
    """A subclass and not a wrapper, so that a search around it still finds its parameters."""

    class AnyLabels(base):
        takes_any_labels = True

        def fit(self, X: Any, y: Any, *, sample_weight: Any = None, **params: Any) -> Any:
            labels, codes = np.unique(np.asarray(y), return_inverse=True)
            if params.get("eval_set"):
                code = {label: at for at, label in enumerate(labels.tolist())}
                pairs = params["eval_set"]
                params["eval_set"] = [(A, np.array([code[each] for each in b])) for A, b in pairs]
            if sample_weight is not None:
                params["sample_weight"] = sample_weight
            plain = self._plain()
            plain.fit(X, codes, **params)
            self.__dict__.update(vars(plain), labels_=labels)
            return self

        def predict(self, X: Any, **params: Any) -> Array:
            answer = self._plain().predict(X, **params)
            return answer if params.get("output_margin") else self.labels_[answer]

        @property
        def classes_(self) -> Array:
            return self.labels_

        def _plain(self) -> Any:
            plain = object.__new__(base)
            plain.__dict__.update(vars(self))
            return plain

        def __reduce__(self) -> tuple[Any, ...]:
            return _empty, (base,), vars(self)

    AnyLabels.__name__ = base.__name__
    return AnyLabels


def _empty(base: type) -> Any:
    return object.__new__(_with_any_labels(base))
