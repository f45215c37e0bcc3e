"""Check the small arguments of a study's methods."""

import math
import numbers
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from foldwise.data.errors import FoldwiseError
from foldwise.data.record import Record
from foldwise.data.rows import Array
from foldwise.results import Outliers
from foldwise.results.derive.archive import Archive
from foldwise.results.derive.masks import Ignore, check_share, drawn_from
from foldwise.study.setup.columns import Columns

_LONGEST_NAME = 500


def check_name(name: Any) -> None:
    if not isinstance(name, str):
        raise FoldwiseError(
            f"A candidate's name comes first and is text, not a {type(name).__name__}, as in "
            "study.add('ridge', model)."
        )
    if not name.strip() or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise FoldwiseError(
            f"{name[:60]!r} will not do as a name. Give one line of up to {_LONGEST_NAME} "
            "printable characters."
        )


def is_finite_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)


def check_margin(margin: Any) -> float | None:
    if margin is not None and not (is_finite_number(margin) and margin >= 0):
        raise FoldwiseError(
            f"margin is {margin!r}. Give the largest difference in score that does not matter "
            "to you: a number, 0 or more."
        )
    return None if margin is None else float(margin)


def check_n_jobs(n_jobs: Any) -> int:
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        raise FoldwiseError(f"n_jobs is {n_jobs!r}. Give a number of cores, or -1 for all.")
    return int(n_jobs or 1)


def read_ignore(ignore: Any, record: Record) -> Ignore:
    if ignore is None:
        return None
    if isinstance(ignore, Outliers):
        return ignore.fraction
    if isinstance(ignore, numbers.Real | str):
        return check_share(ignore, "ignore") or None
    return _mask(ignore, "ignore", record)[record.positions]


def read_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise FoldwiseError(f"path is {path!r}. Give the name of a file.")
    return Path(path).expanduser()


def read_fit_rows(fit_rows: Any, archive: Archive) -> Array | None:
    if fit_rows is None:
        return None
    mask = (
        fit_rows.mask
        if isinstance(fit_rows, Outliers)
        else _mask(fit_rows, "fit_rows", archive.record)
    )
    _refuse_outliers(mask, "fit_rows", archive)
    return mask


def check_fit_params(fit_params: Any, archive: Archive) -> None:
    record = archive.record
    for name, value in fit_params.items() if isinstance(fit_params, Mapping) else ():
        Columns(len(record.holdout), record.index).check_order(value, f"fit_params[{name!r}]")
        if str(name).endswith("sample_weight") and np.shape(value) == record.holdout.shape:
            weights = np.asarray(value)
            _refuse_outliers(weights == weights.min(), name, archive)


def _refuse_outliers(mask: Array, name: str, archive: Archive) -> None:
    outside_holdout = mask[archive.record.positions]
    if drawn_from(archive, ~outside_holdout) or drawn_from(archive, outside_holdout):
        raise FoldwiseError(
            f"This {name} comes from study.outliers(), which has seen the targets of the test "
            "rows, so the scores would mislead. Use fw.Trimmed(model, fraction=...), which finds "
            "the outliers within each training fold."
        )


def _mask(values: Any, name: str, record: Record) -> Array:
    return Columns(len(record.holdout), record.index).mask(values, name)
