"""Settle the task, and encode the target for it."""

from typing import Any

import numpy as np
import pandas as pd

from foldwise.data import limits
from foldwise.data.errors import FoldwiseError, listing, unknown
from foldwise.data.rows import Array, Rows
from foldwise.metrics import task_of_scoring
from foldwise.study.setup.columns import Columns, is_numeric

_TASKS = ("regression", "classification")
_MOST_WHOLE_NUMBERS_THAT_MAY_BE_CLASSES = 20


def read_target(
    y: Any, columns: Columns, task: str | None, scoring: Any, positive: Any, visible: Array
) -> Rows:
    """`visible` masks the rows that may decide anything: not those of a given holdout."""
    target = columns.series(y, "The target y")
    if task is not None and task not in _TASKS:
        raise unknown("task", task, _TASKS)
    if target[visible].nunique() < 2:
        raise FoldwiseError("The target y has a single value, so there is nothing to predict.")
    task = task or task_of_scoring(scoring) or _task_of_target(target[visible])
    if task == "regression":
        if positive is not None:
            raise FoldwiseError("positive= names a class, and this is a regression. Leave it out.")
        return Rows(columns.numbers(y, "The target y of a regression"))
    codes, classes = _encode(target)
    seen = classes[np.unique(codes[visible])].tolist()
    return Rows(codes, classes, _positive_class(seen, positive))


def _task_of_target(target: pd.Series) -> str:
    if not is_numeric(target):
        return "classification"
    values = target.unique().astype(float)
    if (values != np.round(values)).any() or len(values) > _MOST_WHOLE_NUMBERS_THAT_MAY_BE_CLASSES:
        return "regression"
    if len(values) == 2:
        return "classification"
    raise FoldwiseError(
        f"The target has {len(values)} distinct whole numbers, which could be classes or "
        "amounts. Say which: task='classification' or task='regression'."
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
            f"positive= needs two classes, and there are {len(classes)}. Leave it out."
        )
    if positive not in classes:
        raise unknown("positive class", positive, classes)
    return classes[classes.index(positive)]
