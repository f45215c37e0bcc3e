"""What a study knows about each row, apart from its features."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Rows:
    """The target, groups, times and weights, one entry per row."""

    target: Array
    """Floats for regression; for classes, positions in `classes`."""
    classes: Array | None = None
    """The user's labels, sorted; None for regression."""
    positive: Any = None
    """The label that binary metrics treat as positive; None unless there are two classes."""
    groups: Array | None = None
    """Integers that identify each row's group."""
    time: Array | None = None
    """Numbers or `datetime64`, in the rows' order, which need not be sorted."""
    weights: Array | None = None
    given: Any = None
    """The target in the user's own type, dtype and index: a pandas Series or a NumPy array.

    Their models and scorers may rely on those. None in a study that was opened without its data.
    """

    gap: Any = None
    """The time to leave between training and test rows, in a model's own splits too."""

    def __len__(self) -> int:
        return len(self.target)

    @property
    def labels(self) -> Array:
        """The target as the user gave it."""
        return self.target if self.classes is None else self.classes[self.target]

    @property
    def positive_position(self) -> int:
        """In `classes`. The last one, if there is no positive class."""
        labels = [] if self.classes is None else list(self.classes)
        return labels.index(self.positive) if self.positive in labels else len(labels) - 1

    @property
    def task(self) -> Literal["regression", "classification"]:
        return "regression" if self.classes is None else "classification"

    @property
    def n_classes(self) -> int:
        """0 for regression."""
        return 0 if self.classes is None else len(self.classes)

    def counted(self, ignore: Array | None) -> Array:
        """True for the rows that have weight and are not ignored."""
        has_weight = np.ones(len(self), dtype=bool) if self.weights is None else self.weights > 0
        return has_weight if ignore is None else has_weight & ~ignore

    def take(self, positions: Array) -> Self:
        """Those rows alone, with the same classes."""
        columns = {name: getattr(self, name) for name in ("target", "groups", "time", "weights")}
        kept = {name: values[positions] for name, values in columns.items() if values is not None}
        if self.given is not None:
            kept["given"] = self.given.take(positions)
        return replace(self, **kept)

    def without_absent_classes(self) -> Self:
        """The same rows, with only the classes that occur in them."""
        if self.classes is None:
            return self
        present, target = np.unique(self.target, return_inverse=True)
        return replace(self, target=target, classes=self.classes[present])


def evenly_spaced(count: int, most: int) -> list[int]:
    """Up to `most` of the positions below `count`, with the first and the last."""
    return np.linspace(0, count - 1, min(most, count)).round().astype(int).tolist()


def python_value(value: Any) -> Any:
    """A NumPy scalar as Python's own type, and anything else as it is."""
    return value.item() if isinstance(value, np.generic) else value
