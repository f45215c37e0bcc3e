"""The one type in the middle: what a candidate predicted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Array

METHODS = {"predict": "predict", "proba": "predict_proba", "decision": "decision_function"}
"""The model's method behind each field of `Predictions`."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """Every response that a model offers, on one fold's test rows or on all slots.

    All values are finite, and classes stand in the study's order.
    """

    predict: Array
    """float64 values, or for classes whole positions in `Rows.classes`."""
    proba: Array | None = None
    """A column a class, float32 or float64 as the model gave it; 0 for a class not trained on."""
    decision: Array | None = None
    """As `decision_function` gives it: one value for two classes, else a column a class."""
    threshold: Array | None = None
    """For two classes: the second one's probability from which it is predicted, if not 0.5."""

    def __len__(self) -> int:
        return len(self.predict)

    def __getitem__(self, slots: slice | Array) -> Self:
        return type(self)(**{name: values[slots] for name, values in self.arrays.items()})

    @property
    def responses(self) -> dict[str, Array]:
        """What the model's methods returned, by field name."""
        return {name: values for name, values in self.arrays.items() if name in METHODS}

    @property
    def arrays(self) -> dict[str, Array]:
        """Every field that is there. Each has one entry a row, and a study stores them all."""
        return {name: values for name, values in vars(self).items() if values is not None}

    @classmethod
    def concatenate(cls, parts: Sequence["Predictions"]) -> Self:
        """Lay folds end to end, keeping the responses that all of them have."""
        responses = [part.arrays for part in parts]
        shared = [name for name in responses[0] if all(name in each for each in responses)]
        return cls(**{name: np.concatenate([each[name] for each in responses]) for name in shared})


def average(
    members: Iterable[Predictions], weights: Iterable[float], classify: bool
) -> Predictions:
    """Blend predictions with weights that sum to 1. Classifiers average their probabilities."""
    total = np.zeros(())
    for member, weight in zip(members, weights, strict=True):
        values = member.proba if classify else member.predict
        if values is None:
            raise FoldwiseError(
                "Classifiers are averaged by their probabilities, and one of these has no "
                "predict_proba. Wrap it in CalibratedClassifierCV, or leave it out."
            )
        total = total + weight * values.astype(np.float64, copy=False)
    if not classify:
        return Predictions(total)
    # The members' float32 rounding would otherwise show as rows that do not sum to 1.
    return Predictions(total.argmax(axis=1), proba=total / total.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Failure:
    """Why a candidate has no predictions."""

    fold: int
    message: str
    trace: str = field(default="", compare=False)
    """Where in the model's code it happened."""

    def __str__(self) -> str:
        return f"failed on fold {self.fold}: {self.message}"
