"""Settle the task, and encode the target for it."""

from typing import Any

import numpy as np
import pandas as pd

from foldwise.data import limits
from foldwise.data.columns import RowArguments, is_numeric
from foldwise.data.errors import FoldwiseError, listing, unknown
from foldwise.data.messages import message
from foldwise.data.rows import Array, Rows

_TASKS = ("regression", "classification")
_MOST_WHOLE_NUMBERS_THAT_MAY_BE_CLASSES = 20


def read_target(
    y: Any, columns: RowArguments, task: str | None, positive: Any, visible: Array
) -> Rows:
    """`visible` masks the rows that may decide anything: not those of a given holdout."""
    target = columns.series(y, "The target y")
    if task is not None and task not in _TASKS:
        raise unknown("task", task, _TASKS)
    if target[visible].nunique() < 2:
        raise FoldwiseError("The target y has a single value, so there is nothing to predict.")
    task = task or _task_of_target(target[visible])
    if task == "regression":
        if positive is not None:
            raise FoldwiseError(
                message("{positive} names a class, and this is a regression. Leave it out.")
            )
        return Rows(columns.numbers(y, "The target y of a regression"), given=_copy(y))
    codes, classes = _encode(target)
    seen = classes[np.unique(codes[visible])].tolist()
    return Rows(codes, classes, _positive_class(seen, positive), given=_copy(y))


def class_order(rows: Rows) -> tuple[int, ...] | None:
    """The positions of the classes in an ordered Categorical's order, if that is not sorted."""
    dtype = getattr(rows.given, "dtype", None)
    if rows.classes is None or not isinstance(dtype, pd.CategoricalDtype) or not dtype.ordered:
        return None
    order = np.argsort(dtype.categories.get_indexer(rows.classes)).tolist()
    return None if order == sorted(order) else tuple(order)


def _copy(y: Any) -> pd.Series | Array:
    if isinstance(y, pd.Series | pd.Categorical):
        return pd.Series(y, copy=True)
    return np.array(y).reshape(-1)


def _task_of_target(target: pd.Series) -> str:
    if not is_numeric(target):
        return "classification"
    values = target.unique().astype(float)
    if (values != np.round(values)).any() or len(values) > _MOST_WHOLE_NUMBERS_THAT_MAY_BE_CLASSES:
        return "regression"
    if len(values) == 2:
        return "classification"
    raise FoldwiseError(
        message(
            "The target has {count} distinct whole numbers, which could be classes or amounts. "
            "Say which: {as_classification} or {as_regression}.",
            count=len(values),
        )
    )


def _encode(target: pd.Series) -> tuple[Array, Array]:
    codes, found = pd.factorize(target)
    limits.check_count(
        len(found), limits.CLASSES, "classes", "If y holds amounts, convert it to numbers."
    )
    labels = pd.Series(found.tolist())
    if is_numeric(labels):
        labels = pd.to_numeric(labels)
        if (labels.astype(float) % 1 != 0).any():
            raise FoldwiseError(
                f"The target holds amounts such as {listing(labels[:3])}, not classes. Use "
                "regression models and scorers, or turn the labels into text."
            )
    elif pd.api.types.infer_dtype(labels) != "string":
        raise FoldwiseError(
            f"Class labels must be all text or all whole numbers, and these are "
            f"{listing(labels, 5)}. Convert them with .astype(str)."
        )
    if len(labels) > max(_MOST_WHOLE_NUMBERS_THAT_MAY_BE_CLASSES, len(target) / 2):
        raise FoldwiseError(
            f"The target has {len(labels):,} classes in {len(target):,} rows, such as "
            f"{listing(labels[:3])}. If those are amounts, convert them to numbers."
        )
    classes, ranks = np.unique(labels.to_numpy(), return_inverse=True)
    return ranks[codes], classes


def _positive_class(classes: list[Any], positive: Any) -> Any:
    if positive is None:
        # scikit-learn's scorers take 1 as positive, also among the labels 1 and 2.
        return None if len(classes) > 2 else classes[0 if classes[0] == 1 else 1]
    if len(classes) > 2:
        raise FoldwiseError(
            message(
                "{positive} needs two classes, and there are {count}. Leave it out.",
                count=len(classes),
            )
        )
    if positive not in classes:
        raise unknown("positive class", positive, classes)
    return classes[classes.index(positive)]
