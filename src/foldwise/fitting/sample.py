"""The rows that one fit trains on, and their target as a model gets it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from foldwise.data.errors import FitError, listing
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table, as_table, take_rows

WEIGHT = "sample_weight"
# Fit parameters with these words in their names are never about the training rows, although
# their length may match by chance.
_NOT_PER_ROW = ("eval_", "feature", "callbacks", "classes")


@dataclass(frozen=True, eq=False)
class Sample:
    X: Table
    rows: Rows
    seed: int
    """The study's seed."""
    fit_params: Mapping[str, Any] = field(default_factory=dict)
    fold: int | None = None
    """The fold from which every seed is derived, or None to use the seeds as they are."""

    def take(self, positions: Array) -> Self:
        """Those rows alone, in a new table that a model may overwrite."""
        return replace(
            self,
            X=take_rows(self.X, positions),
            rows=self.rows.take(positions),
            fit_params=take_params(self.fit_params, positions, len(self.rows)),
        )


def take_params(params: Mapping[str, Any] | None, positions: Array, n_rows: int) -> dict[str, Any]:
    """Take those rows from the fit parameters that have one entry per row."""
    return {
        name: take_rows(as_table(value), positions) if is_per_row(name, value, n_rows) else value
        for name, value in (params or {}).items()
    }


def keyword_of(path: str) -> str:
    """A parameter's own name, without the steps that lead to it: "alpha" for "ridge__alpha"."""
    return path.rpartition("__")[2]


def is_per_row(name: str, value: Any, n_rows: int) -> bool:
    shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
    keyword = keyword_of(name)
    return tuple(shape[:1]) == (n_rows,) and not any(word in keyword for word in _NOT_PER_ROW)


@dataclass(frozen=True, eq=False)
class Coding:
    """How a model's classes map to the study's."""

    labels: Array
    """The classes in its training rows, in the model's order."""
    positions: Array
    """The position of each of them in the study's classes."""
    n_classes: int

    def codes(self, rows: Rows) -> Array:
        """The rows' classes as positions in `labels`, for a library's native training call."""
        code_of_class = np.zeros(self.n_classes, dtype=np.intp)
        code_of_class[self.positions] = np.arange(len(self.positions))
        return code_of_class[rows.target]

    def positions_of(self, labels: Array) -> Array:
        """The positions of a model's labels in the study's classes."""
        known = dict(zip(self.labels.tolist(), self.positions.tolist(), strict=True))
        known = {str(label): at for label, at in known.items()} | known  # Some models give text.
        try:
            return np.array([known[label] for label in labels.tolist()], dtype=np.intp)
        except KeyError as error:
            raise FitError(
                f"The model gave the label {error.args[0]!r}, which is none of the classes that "
                f"it was trained on: {listing(self.labels.tolist())}."
            ) from None

    def in_order_of(self, fitted: Any) -> Self:
        """The coding of a fitted model's columns of probabilities, if it lists its classes."""
        if (labels := getattr(fitted, "classes_", None)) is None:
            return self
        labels = np.asarray(labels)
        return replace(self, labels=labels, positions=self.positions_of(labels))


def targets(rows: Rows) -> tuple[Array, Coding | None]:
    """The `y` to fit on, as an array of the user's own values and dtype."""
    dtype = _numeric_dtype(rows.given)
    if rows.classes is None:
        return rows.target.astype(np.float64 if dtype is None else dtype), None
    present = np.flatnonzero(np.bincount(rows.target))
    classes = rows.classes if dtype is None else rows.classes.astype(dtype)
    if not _are_usable(classes):
        classes = np.searchsorted(present, np.arange(len(classes)))
    # Models sort their classes, whereas a study keeps ordered classes in their own order.
    present = present[np.argsort(classes[present])]
    return classes[rows.target], Coding(classes[present], present, len(classes))


def _numeric_dtype(given: Any) -> np.dtype[Any] | None:
    dtype = getattr(given, "dtype", None)
    dtype = getattr(dtype, "numpy_dtype", dtype)  # Nullable dtypes have a NumPy counterpart.
    return dtype if isinstance(dtype, np.dtype) and dtype.kind in "biuf" else None


def _are_usable(classes: Array) -> bool:
    """scikit-learn takes labels such as 0.5, or mixed objects, for a continuous target."""
    if classes.dtype.kind == "f":
        return bool((classes % 1 == 0).all())
    return classes.dtype.kind in "biuU" or all(isinstance(label, str) for label in classes)
