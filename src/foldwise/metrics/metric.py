"""A way to score predictions, and what the intervals need to know about it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, Self

from foldwise.metrics.slots import Formula

TaskKind = Literal["regression", "classification"]

_STORED_TRAITS = (
    "task",
    "responses",
    "perfect",
    "aggregation",
    "hits_among",
    "hit_scale",
    "fails_on_one_class",
)


class Aggregation(StrEnum):
    """How a metric combines its rows, which decides what a fold must hold to be scored alone."""

    MEAN = "mean"
    """The mean of a value per row, like MSE. It suits any fold."""
    TOTAL = "total"
    """The sum of a value per row, like a profit. It suits any fold."""
    SUMMARY = "summary"
    """Another summary of a value per row, like RMSE. It changes its meaning on uniform folds."""
    RELATIVE = "relative"
    """Relative to the target's spread or classes, like R² and F1. Undefined on uniform folds."""
    RANKING = "ranking"
    """Compares rows with each other, like AUC. They must be predicted by the same fit."""


@dataclass(frozen=True)
class Metric:
    """Higher is always better. Named metrics are listed in `table`; custom ones are probed."""

    name: str
    formula: Formula | None = field(default=None, repr=False)
    """Scores all folds at once. Without it, `scorer` is called for each fold."""
    scorer: Callable[..., float] | None = field(default=None, repr=False)
    is_named: bool = True
    """Whether `name` alone gives this metric again."""
    title: str | None = None
    """What people call it, where its name without `neg_` and underscores would not do."""
    aliases: tuple[str, ...] = ()
    task: TaskKind | None = None
    responses: tuple[str, ...] = ()
    """It reads the first of these fields of `Predictions` that a model has. Empty if unknown."""
    perfect: float | None = None
    """The best possible score, if there is one."""
    worst: float | None = None
    """The worst possible score, if it is known."""
    aggregation: Aggregation | None = None
    """None only for a custom scorer stored without traits, whose scores are all per fold."""
    fails_on_one_class: bool = False
    """Whether a total fails on a fold of one class, as an unpacked confusion matrix does."""
    hits_among: Literal["rows", "classes", "ranks"] | None = None
    """For a metric that moves in steps: whether it weighs all rows alike, weighs the classes, or
    counts correctly ranked pairs."""
    hit_scale: float = 1.0
    """How far the score falls from all hits to none. For a total, this is per row."""
    ignores_row_identity: bool = False
    """Whether rows with the same true class and the same predicted class are interchangeable."""
    calls_score: bool = False
    """Whether a custom scorer calls the model's own `score` method."""
    ranks_like: Literal["squared error", "log loss"] | None = None
    """A simpler loss that puts predictions for the same rows in the same order."""
    needs_every_class: bool = False
    needs_two_classes: bool = False
    uses_positive: bool = False
    """Whether the score depends on which class is the positive one."""
    last_class_is_positive: bool = False
    """Whether scikit-learn gives no way to choose the positive class."""

    @classmethod
    def without_code(cls, name: str, traits: dict[str, Any]) -> Self:
        """A custom scorer as a stored study knows it. `traits` is empty for format version 1."""
        if not traits:
            return cls(name, is_named=False)
        typed: dict[str, Any] = {
            "responses": tuple(traits["responses"]),
            "aggregation": Aggregation(traits["aggregation"]),
        }
        return cls(name, is_named=False, **traits | typed)

    def traits(self) -> dict[str, Any]:
        """What `without_code` needs to give the same intervals, as JSON values."""
        if self.aggregation is None:
            return {}
        plain = {"responses": list(self.responses), "aggregation": self.aggregation.value}
        return {name: getattr(self, name) for name in _STORED_TRAITS} | plain

    @property
    def has_code(self) -> bool:
        return self.scorer is not None or self.formula is not None

    @property
    def ignores_labels(self) -> bool:
        """Whether it is known to read only probabilities or decision values."""
        return bool(self.responses) and "predict" not in self.responses

    @property
    def largest_difference(self) -> float:
        return math.inf if self.perfect is None or self.worst is None else self.perfect - self.worst

    def within_range(self, low: float, high: float) -> tuple[float, float]:
        """An interval for a score, without the values that no model can have."""
        low = low if self.worst is None else max(low, self.worst)
        return low, high if self.perfect is None else min(high, self.perfect)

    @property
    def is_additive(self) -> bool:
        return self.aggregation in (Aggregation.MEAN, Aggregation.TOTAL)
