"""What a candidate predicted, from which everything else is derived."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Array

METHODS = {"predict": "predict", "proba": "predict_proba", "decision": "decision_function"}
"""The model's method behind each field of `Predictions`."""
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Predictions:
    """Every response that a model offers, on one fold's test rows or on all slots.

    All values are finite, and classes are in the study's order.
    """

    predict: Array
    """float64 values, or for classes integer positions in `Rows.classes`."""
    proba: Array | None = None
    """One column per class, in the model's own precision; 0 for a class it was not trained on."""
    decision: Array | None = None
    """As `decision_function` gives it: one value for two classes, else one per class."""
    threshold: Array | None = None
    """For two classes: the probability at which the second is predicted, if the model sets one."""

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
        """Every array that is there. Each has one entry per row, and a study stores them all."""
        if self.proba is None and self.decision is None and self.threshold is None:
            return {"predict": self.predict}
        return {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}

    def timed(self, seconds: float, alone: "Times") -> "TimedPredictions":
        arrays = self.predict, self.proba, self.decision, self.threshold
        return TimedPredictions(*arrays, seconds, alone)

    @classmethod
    def concatenate(cls, parts: Sequence["Predictions"]) -> Self:
        """Join folds end to end, keeping the responses that all of them have."""
        responses = [part.arrays for part in parts]
        shared = [name for name in responses[0] if all(name in each for each in responses)]
        return cls(**{name: np.concatenate([each[name] for each in responses]) for name in shared})


class Times(NamedTuple):
    """The seconds that a candidate takes on its own, on one fold and one core."""

    fit: float = 0.0
    predict: float = 0.0
    shared_fit: str | None = None
    """Equal for ensembles that differ only in size, so that the largest one's fit serves all."""


@dataclass(frozen=True, eq=False)
class TimedPredictions(Predictions):
    """Those of a fold that has just been fitted."""

    seconds: float = 0.0
    """The time spent. Candidates that share a fit share it equally."""
    alone: Times = field(default_factory=Times)


def average(
    members: Iterable[Predictions], weights: Iterable[float | Array], classify: bool
) -> Predictions:
    """Blend predictions row by row, with weights that sum to 1. Each may have a value per row.

    Classifiers average their probabilities and their thresholds. On a row where a member does not
    follow its own probabilities, its rule is unknown, so the members vote.
    """
    pairs = zip(members, weights, strict=True)
    if not classify:
        return Predictions(sum((weight * each.predict for each, weight in pairs), np.zeros(())))
    total: Array = np.zeros(())
    votes = threshold = total
    has_threshold, needs_vote = False, np.zeros((), dtype=bool)
    for member, weight in pairs:
        column = np.reshape(weight, (-1, 1))
        total = total + column * check_has_probabilities(member).astype(np.float64, copy=False)
        votes = votes + column * (member.predict[:, np.newaxis] == np.arange(total.shape[1]))
        threshold = threshold + weight * (0.5 if member.threshold is None else member.threshold)
        has_threshold |= member.threshold is not None
        needs_vote = needs_vote | ((weight > 0) & overrides_probabilities(member))
    mean_threshold = np.broadcast_to(threshold, len(total)).copy() if has_threshold else None
    is_unanimous = np.count_nonzero(votes, axis=1) == 1
    # The probabilities only break a tied vote.
    by_vote = (votes + _ROUNDING * total).argmax(axis=1)
    labels = np.where(needs_vote | is_unanimous, by_vote, decide(total, mean_threshold))
    # The members' float32 rounding would otherwise show as rows that do not sum to 1.
    return Predictions(labels, total / total.sum(axis=1, keepdims=True), threshold=mean_threshold)


def check_has_probabilities(member: Predictions) -> Array:
    if member.proba is None:
        raise FoldwiseError(
            "Classifiers are averaged by their probabilities, and one of these has no "
            "predict_proba, or its values were unusable. Wrap it in CalibratedClassifierCV, "
            "or leave it out."
        )
    return member.proba


def decide(proba: Array, threshold: Array | None) -> Array:
    """The class that each row's probabilities call for."""
    return proba.argmax(axis=1) if threshold is None else (proba[:, 1] >= threshold).astype(np.intp)


def overrides_probabilities(predictions: Predictions) -> Array:
    """True for each row whose predicted class is not the one that `decide` gives, ties apart."""
    proba, labels = predictions.proba, predictions.predict
    assert proba is not None
    if predictions.threshold is not None:
        proba = np.column_stack([predictions.threshold, proba[:, 1]])
    return proba[np.arange(len(labels)), labels] < proba.max(axis=1) - _ROUNDING


@dataclass(frozen=True)
class Failure:
    """Why a candidate has no predictions."""

    fold: int
    message: str
    trace: str = field(default="", compare=False)
    """Where in the model's code it happened."""
    is_type_error: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        return f"failed on fold {self.fold}: {self.message}"
