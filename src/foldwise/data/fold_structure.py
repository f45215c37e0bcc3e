"""What the user's own folds say about the rows, so that the holdout can follow them.

A random holdout would leak whatever the folds were made to keep apart: later rows, or groups.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import model_selection

from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Folds, keep_apart
from foldwise.data.rows import Array, Rows
from foldwise.data.setup import TrainingWindow, time_order
from foldwise.data.splitting import draw_holdout

_ROW_BY_ROW = (
    model_selection.KFold,
    model_selection.LeaveOneOut,
    model_selection.LeavePOut,
    model_selection.RepeatedKFold,
    model_selection.RepeatedStratifiedKFold,
    model_selection.ShuffleSplit,
    model_selection.StratifiedKFold,
    model_selection.StratifiedShuffleSplit,
)
_BY_GROUP = (
    model_selection.GroupKFold,
    model_selection.GroupShuffleSplit,
    model_selection.LeaveOneGroupOut,
    model_selection.LeavePGroupsOut,
    model_selection.StratifiedGroupKFold,
)


def holdout_for_splitter(cv: Any, rows: Rows, share: float, seed: int) -> Array | None:
    """The holdout where the kind of splitter settles it; None where its folds must be examined."""
    if rows.time is not None and rows.groups is None:
        return draw_holdout(rows, share, seed)
    if type(cv) in _BY_GROUP:
        return draw_holdout(replace(rows, time=None), share, seed)
    if type(cv) not in _ROW_BY_ROW:
        return None
    is_in_blocks = not getattr(cv, "shuffle", True) and rows.groups is None
    return _last_of_each_class(rows, share) if is_in_blocks else draw_holdout(rows, share, seed)


def holdout_for_folds(folds: Folds, rows: Rows, share: float, seed: int) -> Array:
    """A holdout that relates to the other rows as these test rows do to their training rows."""
    if rows.time is not None:
        assert rows.groups is not None
        tests_new_groups = keep_apart(folds, rows.groups) and not _run_forward(folds, rows.time)
        return draw_holdout(replace(rows, time=None) if tests_new_groups else rows, share, seed)
    if folds.runs_forward and (len(folds) > 1 or rows.groups is None):
        mask = draw_holdout(replace(rows, time=np.arange(len(rows))), share, seed)
        mask = mask if rows.groups is None else np.isin(rows.groups, rows.groups[mask])
    elif rows.groups is not None:
        return draw_holdout(rows, share, seed)
    elif _run_forward_in_another_order(folds):
        mask = np.zeros(len(rows), dtype=bool)  # Only `time` can tell which rows are the latest.
    else:
        mask = draw_holdout(replace(rows, groups=_never_separated(folds)), share, seed)
    if not 0 < mask.sum() <= max(1, 2 * share * len(rows)) or mask[folds.tested].all():
        raise FoldwiseError(
            "These folds do not show which rows can be set aside as a holdout without a leak. "
            "Give time= or groups= if the rows have them, or else holdout= a mask or None."
        )
    return mask


def window_of(cv: Any, folds: Folds, rows: Rows) -> TrainingWindow:
    """The gap and the window that the folds use, if they run forward."""
    if isinstance(cv, model_selection.TimeSeriesSplit):
        return TrainingWindow(cv.gap, cv.max_train_size or None)
    rank = np.argsort(time_order(rows))
    if (rows.time is None and len(folds) == 1) or not _run_forward(folds, rank):
        return TrainingWindow()
    gap = min(rank[test].min() - rank[train].max() - 1 for train, test in folds)
    slides = any(rank[train].min() > 0 for train, _ in folds)
    return TrainingWindow(int(gap), int(folds.train_sizes.max()) if slides else None)


def _last_of_each_class(rows: Rows, share: float) -> Array:
    """Unshuffled folds test runs of neighbouring rows. Two rows of each class always stay."""
    strata = pd.Series(0, range(len(rows))) if rows.classes is None else pd.Series(rows.target)
    by_class = strata.groupby(strata)
    sizes = by_class.transform("size")
    wanted = np.minimum((share * sizes).round(), sizes - 2)
    return (by_class.cumcount(ascending=False) < wanted).to_numpy()


def _run_forward(folds: Folds, time: Array) -> bool:
    return all(time[train].max() <= time[test].min() for train, test in folds)


def _run_forward_in_another_order(folds: Folds) -> bool:
    """Whether the rows can be given times under which every fold tests on later rows."""
    for sequence in (range(len(folds)), reversed(range(len(folds)))):
        time = np.zeros(folds.n_rows, dtype=int)
        for fold in sequence:
            train, test = folds[fold]
            time[test] = np.maximum(time[test], time[train].max() + 1)
        if all(time[train].max() < time[test].min() for train, test in folds):
            return True
    return False


def _never_separated(folds: Folds) -> Array:
    """Number the sets of rows that every fold tests together. No group can span two of them."""
    codes = np.random.default_rng(0).integers(2**63, size=len(folds), dtype=np.uint64)
    signatures = np.zeros(folds.n_rows, dtype=np.uint64)
    np.bitwise_xor.at(signatures, folds.tested, np.repeat(codes, folds.test_sizes))
    return pd.factorize(signatures)[0]
